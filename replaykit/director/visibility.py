"""Judges how well some cameras show a few subjects, without drawing anything."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from replaykit.analysis.obstacles import Obstacles, scenery_of
from replaykit.analysis.sight import over_ground
from replaykit.camera.composition import Area, places_of
from replaykit.core.columns import Bools, Floats
from replaykit.director.choices import inside
from replaykit.director.outline import Outline
from replaykit.director.performers import Performer
from replaykit.scene.camera import Camera
from replaykit.scene.rotations import normalised

SAMPLES = 11
"""At how many times a shot is judged."""

_CORNERS = np.array(list(product((-1, 1), repeat=3)))
_PROBES = np.array([(0.5 * math.sin(2.4 * step), 0.8 - 0.1 * step, 0.5 * math.cos(2.4 * step)) for step in range(15)])
"""Points all over a box, as shares of its half sides."""
# Rays across the picture, as shares of its half sides, and how much of the way to the subject each must be free. The
# low ones would find the road if they went further.
_ROWS = {-0.7: 0.4, -0.3: 0.55, 0.2: 0.75, 0.7: 0.75}
_RAYS = np.array(list(product(np.linspace(-0.85, 0.85, 7), _ROWS)))
_REACHES = np.tile(list(_ROWS.values()), 7)[:, None]
_WHOLE = Area(0, 0, 1, 1)


class Showing(NamedTuple):
    """How one performer shows through each of some cameras.

    Attributes:
        heights: as shares of the picture's.
        framed: 1 if all of it is in the clear part of the picture, 0.4 if only its middle is in the picture, or 0.
        seen: the share of it that nothing hides.
    """

    heights: Floats
    framed: Floats
    seen: Floats

    def quality(self, height: float) -> Floats:
        """Return from 0 to 1 for each camera, where it should be at least of some height."""
        return np.asarray(self.framed * self.seen**2 * np.clip(2 * self.heights / height - 1, 0, 1))


@dataclass(frozen=True)
class Visibility:
    outline: Outline
    performers: Sequence[Performer]
    aspect: float

    @cached_property
    def _obstacles(self) -> list[Obstacles]:
        """A level that a game gives as actors hides things as scenery does."""
        outline = self.outline
        own = [unit for each in self.performers for unit in each.ids]
        fixtures = outline.fixtures & ~np.isin(outline.opening.ids, own)
        return [scenery_of(outline.world.stage), Obstacles(outline.opening, outline.world.stage, fixtures)]

    def free(self, starts: Floats, ends: Floats) -> Floats:
        """Return 1 where nothing that stands still is between two points, and else 0."""
        return np.asarray(np.prod([each.free_shares(starts, ends) >= 1 for each in self._obstacles], axis=0), float)

    def showing(self, performer: Performer, cameras: Sequence[Camera], times: Floats, area: Area) -> Showing:
        centres, halves = performer.at(times), performer.at(times, performer.halves)
        eyes = np.array([camera.position for camera in cameras])
        # A box along the world's axes is larger than what it holds.
        corners = centres[:, None] + _CORNERS * halves[:, None] * (0.75, 1, 0.75)
        places = np.array([places_of(*each, self.aspect) for each in zip(cameras, corners, strict=True)])
        middles = np.array([places_of(*each, self.aspect) for each in zip(cameras, centres, strict=True)])
        framed = np.where(inside(places, area).all(axis=1), 1, 0.4 * inside(middles, _WHOLE))
        probes = centres[:, None] + _PROBES * halves[:, None]
        seen = self.free(eyes[:, None], probes) * over_ground(self.outline.world, eyes[:, None], probes, 0)
        for other in (each for each in self.performers if each is not performer):
            seen *= ~_crosses(
                eyes[:, None], probes, other.at(times)[:, None], 0.8 * other.at(times, other.halves)[:, None]
            )
        return Showing(np.ptp(places[..., 1], axis=1), framed, seen.mean(axis=1))

    def shows(self, camera: Camera, place: Floats, area: Area) -> float:
        """Return 1 if a place is well inside the picture and nothing hides it, and else 0."""
        above = place + np.array([0, self.outline.world.actor_size / 2, 0])
        inner = Area(area.left + 0.08, area.top + 0.08, area.right - 0.08, area.bottom - 0.08)
        framed = inside(places_of(camera, above, self.aspect), inner)
        return float(
            framed * self.free(camera.position, above) * over_ground(self.outline.world, camera.position, above, 0)
        )

    def clutter(self, cameras: Sequence[Camera], subject: Floats) -> float:
        """Return how much of the picture is taken by what stands much nearer than the places of its subject."""
        eyes = np.array([camera.position for camera in cameras])[:, None]
        rays = [
            np.column_stack([_RAYS * each.half_extents(self.aspect), np.ones(len(_RAYS))]) @ each.axes
            for each in cameras
        ]
        ends = np.array(rays) * np.linalg.norm(subject[:, None] - eyes, axis=2, keepdims=True)
        blocked = 1 - self.free(eyes, eyes + _REACHES * ends).mean(axis=1)
        return float(blocked.mean() + blocked.max()) / 2


def restlessness(cameras: Sequence[Camera], times: Floats) -> float:
    """Return how many pictures a second the view swings by at its quickest, and by how much that changes."""
    forwards = normalised(np.array([camera.axes[2] for camera in cameras]))
    fovs = np.array([camera.fov for camera in cameras])
    rates = np.diff(forwards, axis=0) / (np.diff(times) * np.sqrt(fovs[1:]))[:, None]
    return float(np.linalg.norm(rates, axis=1).mean() + np.linalg.norm(np.diff(rates, axis=0), axis=1).mean()) / 2


def _crosses(starts: Floats, ends: Floats, centres: Floats, halves: Floats) -> Bools:
    """Return whether each line from a start to its end passes through the ellipsoid in a box."""
    starts, ends = ((each - centres) / np.maximum(halves, 1e-9) for each in (starts, ends))
    ways = ends - starts
    shares = np.clip(-(starts * ways).sum(axis=-1) / np.maximum(np.square(ways).sum(axis=-1), 1e-18), 0, 1)
    return np.asarray(np.square(starts + shares[..., None] * ways).sum(axis=-1) < 1)
