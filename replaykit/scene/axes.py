"""From a game's own coordinates to replaykit's, in which y is always up."""

import math
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from replaykit.core.columns import Floats, Vector
from replaykit.core.match import Gesture
from replaykit.scene.batches import Actors, Cues
from replaykit.scene.drawings import Drawing, Labels, Lines
from replaykit.scene.stage import Terrain
from replaykit.scene.view import View, given_others


@dataclass(frozen=True)
class Axes:
    """With z up, the game's y, z and x become replaykit's x, y and z.

    That one rotation leaves every angle as it is: a heading of 0 faces the game's +x, and turns toward its +y.
    """

    up: str = "y"

    @property
    def front(self) -> float:
        """The bearing from which the game's x runs to the right."""
        return -math.pi / 2 if self.up == "z" else 0.0

    def inward(self, points: ArrayLike) -> Floats:
        return np.take(points, (1, 2, 0), axis=-1) if self.up == "z" else np.asarray(points)

    def outward(self, points: ArrayLike) -> Floats:
        return np.take(points, (2, 0, 1), axis=-1) if self.up == "z" else np.asarray(points)

    @property
    def gltf_yaw(self) -> float:
        """The angle about y by which `to_gltf` turns."""
        return math.pi / 2 if self.up == "z" else 0.0

    def to_gltf(self, points: ArrayLike) -> Floats:
        """Turn replaykit's points into glTF's. A game with z up keeps its x, so Blender has the game's coordinates."""
        return np.flip(points, axis=-1) * np.array((1, 1, -1), np.int8) if self.up == "z" else np.asarray(points)

    def actors(self, batches: list[Actors]) -> list[Actors]:
        if self.up == "y":
            return batches
        turned = list(map(copy, batches))
        for batch in turned:
            batch.positions, batch.scales = self.inward(batch.positions), self.inward(batch.scales)
            if batch.rotations is not None:
                batch.rotations = batch.rotations[:, [1, 2, 0, 3]]
        return turned

    def cues(self, batches: list[Cues]) -> list[Cues]:
        turned = list(map(copy, batches))
        for batch in turned:
            batch.positions, batch.ends = self.inward(batch.positions), self.inward(batch.ends)
        return turned

    def drawing(self, drawing: Drawing) -> Drawing:
        if self.up == "y":
            return drawing
        turned = copy(drawing)
        if isinstance(turned, Labels):
            turned.positions = self.inward(turned.positions)
        elif isinstance(turned, Lines):
            turned.points = self.inward(turned.points)
        else:
            turned.values, turned.center = turned.values.swapaxes(0, 1), self.inward(turned.center)
        return turned

    def view(self, view: View) -> View:
        """A view does not know which way is up, so it has dropped unseen actors only if that is y."""
        if self.up == "y":
            return view
        own, others = self.actors(view.own), self.actors(given_others(view))
        return View(
            view.cell_size, view.visible.T, own, others, paths=view.paths[:, [0, 1, 3, 2]], readouts=view.readouts
        )

    def terrain(self, terrain: Terrain) -> Terrain:
        """Return a copy."""
        order = (1, 0) if self.up == "z" else (0, 1)
        colors = None if terrain.colors is None else terrain.colors.transpose(*order, 2)
        return Terrain(terrain.heights.transpose(order), terrain.cell_size, colors=colors)

    def gesture_outward(self, gesture: Gesture) -> Gesture:
        return replace(gesture, point=self._vector(gesture.point), center=self._vector(gesture.center))

    def _vector(self, point: Vector | None) -> Vector | None:
        return point if point is None or self.up == "y" else (point[2], point[0], point[1])
