"""What stays the same for a whole match: land, sky, teams, models and the styles of cues."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from replaykit.core.columns import Floats, Vector, floats, fractions, ints
from replaykit.core.errors import ContractError


class Terrain:
    """A grid of `heights[z, x]`, `cell_size` metres apart, centred on the origin.

    Each cell is two flat triangles, split from its (+x, -z) corner to its (-x, +z) corner.
    `colors[z, x]` is sRGB; by default the look colours the ground by height and slope.
    """

    def __init__(self, heights: ArrayLike, cell_size: float, *, colors: ArrayLike | None = None) -> None:
        self.heights = floats("Terrain.heights", heights, None, None).copy()
        self.cell_size = float(floats("Terrain.cell_size", cell_size))
        rows, columns = self.heights.shape
        if min(rows, columns) < 2 or self.cell_size <= 0:
            raise ContractError("Terrain needs at least 2 by 2 heights, and a cell_size above 0")
        self.colors = None if colors is None else fractions("Terrain.colors", colors, rows, columns, 3).copy()

    def height_at(self, x: ArrayLike, z: ArrayLike) -> Floats:
        """Return the height of the surface as it is drawn. Beyond the grid, its edge goes on."""
        rows, columns = self.heights.shape
        u = np.minimum(np.maximum(np.divide(x, self.cell_size) + (columns - 1) / 2, 0), columns - 1)
        v = np.minimum(np.maximum(np.divide(z, self.cell_size) + (rows - 1) / 2, 0), rows - 1)
        i, j = np.minimum(u.astype(np.intp), columns - 2), np.minimum(v.astype(np.intp), rows - 2)
        u, v, h = u - i, v - j, self.heights
        here, east, south, beyond = h[j, i], h[j, i + 1], h[j + 1, i], h[j + 1, i + 1]
        fold = (beyond + here - east - south) * np.maximum(u + v - 1, 0)
        return np.asarray(here + (east - here) * u + (south - here) * v + fold)


class Model:
    """A flat-shaded mesh in metres, facing +z. Its triangles run anticlockwise seen from outside.

    Each optional column has a row for each triangle, or one row for all.

    Args:
        colors: sRGB from 0 to 1.
        tints: how far the actor's colour replaces the triangle's own, from 0 to 1. By default
            1 without `colors` and 0 with them.
        glows: how much light the triangle gives off, from 0 to 1.
    """

    def __init__(
        self,
        vertices: ArrayLike,
        triangles: ArrayLike,
        *,
        colors: ArrayLike | None = None,
        tints: ArrayLike | None = None,
        glows: ArrayLike = 0.0,
    ) -> None:
        self.vertices = floats("Model.vertices", vertices, None, 3).copy()
        self.triangles = ints("Model.triangles", triangles, None, 3).copy()
        count = len(self.triangles)
        if not count or self.triangles.min() < 0 or self.triangles.max() >= len(self.vertices):
            raise ContractError(f"Model.triangles needs rows of vertex numbers from 0 to {len(self.vertices) - 1}")
        self.colors = fractions("Model.colors", (1, 1, 1) if colors is None else colors, count, 3).copy()
        self.tints = fractions("Model.tints", colors is None if tints is None else tints, count).copy()
        self.glows = fractions("Model.glows", glows, count).copy()


@dataclass(frozen=True)
class Team:
    """A team's name, and its sRGB colour if the kit's own will not do."""

    name: str
    color: Vector | None = None


@dataclass(frozen=True, kw_only=True)
class CueStyle:
    """How a kind of cue sounds and looks, and how much it draws the camera.

    Args:
        sound: the built-in kind to sound like, an audio file, or mono samples at 48 kHz; None for silence.
        effect: the built-in kind to look like; None for nothing.
        interest: its weight as action. A shot is 1, and an explosion 60.
    """

    sound: str | PathLike[str] | ArrayLike | None = None
    effect: str | None = None
    interest: float = 1.0


@dataclass(frozen=True, kw_only=True)
class Stage:
    """What stays the same for a whole match.

    Args:
        terrain: by default, a floor fitted to the action.
        sea_level: the height of a sea that runs to the horizon.
        sky: the look that suits the game: `day`, `dusk` or `night`. A script may choose another.
        sun: the direction toward the sun. By default, the look's.
        teams: a `Team` or a name for each team.
        models: the game's own models or glTF files, by the name that `Actors` gives.
        cues: the game's own kinds of cue, or other styles for built-in ones.
    """

    terrain: Terrain | None = None
    sea_level: float | None = None
    sky: str | None = None
    sun: Vector | None = None
    teams: Sequence[Team | str] = ()
    models: Mapping[str, Model | str | PathLike[str]] = field(default_factory=dict)
    cues: Mapping[str, CueStyle] = field(default_factory=dict)
