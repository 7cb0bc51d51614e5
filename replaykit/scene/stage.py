"""What stays the same for a whole match: land, scenery, sky, teams, models and the styles of cues."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike, fspath

import numpy as np
from numpy.typing import ArrayLike

from replaykit.core.columns import Floats, Pixels, Vector, floats, fractions, ints, octets
from replaykit.core.errors import ContractError
from replaykit.scene.batches import Actors
from replaykit.scene.material import Texture
from replaykit.scene.mesh import Mesh


class Terrain:
    """A grid of `heights[z, x]`, `cell_size` metres apart, centred on the origin.

    Each cell is two flat triangles, split from its (+x, -z) corner to its (-x, +z) corner.
    `colors[z, x]` is sRGB; by default the look colours the ground by height and slope.
    With z up, y takes the place of z.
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
    """A mesh in the game's own coordinates, facing a heading of 0. Its triangles run anticlockwise seen from outside.

    `colors`, `tints` and `glows` have a row for each triangle, or one row for all.

    Args:
        colors: sRGB from 0 to 1.
        tints: how far the actor's colour replaces the triangle's own, from 0 to 1. By default
            0 with `colors` or a `texture`, and else 1.
        glows: how much light the triangle gives off, from 0 to 1.
        normals: a row for each vertex. Without them, each triangle is flat.
        smooth: whether to work out normals that round off every edge.
        uvs: a row for each vertex, from 0, 0 at the texture's top left to 1, 1. Beyond that it repeats.
        texture: an image's file, or its rows of RGB or RGBA from 0 to 255. It multiplies the colour, and cuts
            holes where its alpha is under a half.
    """

    def __init__(
        self,
        vertices: ArrayLike,
        triangles: ArrayLike,
        *,
        colors: ArrayLike | None = None,
        tints: ArrayLike | None = None,
        glows: ArrayLike = 0.0,
        normals: ArrayLike | None = None,
        smooth: bool = False,
        uvs: ArrayLike | None = None,
        texture: str | PathLike[str] | ArrayLike | None = None,
    ) -> None:
        self.vertices = floats("Model.vertices", vertices, None, 3).copy()
        self.triangles = ints("Model.triangles", triangles, None, 3).copy()
        count = len(self.triangles)
        if not count or self.triangles.min() < 0 or self.triangles.max() >= len(self.vertices):
            raise ContractError(f"Model.triangles needs rows of vertex numbers from 0 to {len(self.vertices) - 1}")
        self.colors = fractions("Model.colors", (1, 1, 1) if colors is None else colors, count, 3).copy()
        plain = colors is None and texture is None
        self.tints = fractions("Model.tints", plain if tints is None else tints, count).copy()
        self.glows = fractions("Model.glows", glows, count).copy()
        if texture is not None and uvs is None:
            raise ContractError("Model has a texture and no uvs; give a u and a v for each vertex")
        self.normals = None if normals is None else floats("Model.normals", normals, len(self.vertices), 3).copy()
        self.smooth = bool(smooth)
        self.uvs = None if uvs is None else floats("Model.uvs", uvs, len(self.vertices), 2).copy()
        self.texture = None if texture is None else image_or_file("Model.texture", texture)


def image_or_file(name: str, texture: str | PathLike[str] | ArrayLike) -> str | Pixels:
    if isinstance(texture, str | PathLike):
        return str(fspath(texture))
    pixels = np.array(octets(name, texture, None, None, None), np.uint8)
    if pixels.shape[2] not in (3, 4) or not pixels.size:
        raise ContractError(f"{name} has shape {pixels.shape}; give a file, or shape (height, width, 3 or 4)")
    return pixels


@dataclass(frozen=True)
class Team:
    """A team's name, and its sRGB colour if replaykit's own will not do."""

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
        sky: the look that suits the game: `day`, `dusk`, `night`, `studio` or `space`; or the file of a
            panorama, twice as wide as it is high. A script may choose another look.
        sun: the direction toward the sun. By default, the look's.
        teams: a `Team` or a name for each team.
        models: the game's own models, or glTF, OBJ or STL files, by the name that `Actors` gives.
        cues: the game's own kinds of cue, or other styles for built-in ones.
        scenery: what never moves. It casts and takes shadows, and is no part of the action. Its ids are not used.
        floor: its height, or "none". By default it is fitted under the actors.
        up: "y" or "z", in this game's coordinates and in its scripts.
        actor_size: in metres, the scale of effects, hearing and cameras. By default, that of a typical actor.
        kind: how the director should film it: as a "crowd", a few "subjects", or a "board". By default it finds out.
            A "robot" is followed in one steady shot.
        floor_texture: an image that covers the floor, as for `Model`. Its top left lies at the origin.
        floor_tile: the metres that one copy of that spans along x, and along z (or with z up, y).
        cameras: the game's own, each with its `fov` as in a script. An actor whose model is one of these
            names is that camera. It is not drawn, and it looks the way that it faces.
        hidden: the layers that are left out unless a script shows them.
    """

    terrain: Terrain | None = None
    sea_level: float | None = None
    sky: str | PathLike[str] | Texture | None = None
    sun: Vector | None = None
    teams: Sequence[Team | str] = ()
    models: Mapping[str, Model | Mesh | str | PathLike[str]] = field(default_factory=dict)
    cues: Mapping[str, CueStyle] = field(default_factory=dict)
    scenery: Sequence[Actors] = ()
    floor: float | str | None = None
    up: str = "y"
    actor_size: float | None = None
    kind: str | None = None
    floor_texture: str | PathLike[str] | ArrayLike | Texture | None = None
    floor_tile: float | tuple[float, float] = 1.0
    cameras: Mapping[str, float] = field(default_factory=dict)
    hidden: Sequence[str] = ()
