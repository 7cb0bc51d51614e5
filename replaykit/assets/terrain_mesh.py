"""The ground as a mesh that runs to the horizon, with its colours, sun shadow and ambient occlusion baked."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from replaykit.assets.geometry import face_normals
from replaykit.assets.looks import MOST_FACETED_HEIGHTS, Look
from replaykit.assets.terrain_levels import TerrainLevels, rim_of
from replaykit.assets.terrain_light import LandPaint, TerrainLight, bake_light, facing, speckle
from replaykit.core.columns import Floats, Ints
from replaykit.scene.color import linear
from replaykit.scene.rotations import normalised
from replaykit.scene.stage import Terrain
from replaykit.scene.world import World

_LAND_VERTEX = np.dtype(
    [("position", "<f4", 3), ("sunshine", "<f4"), ("openness", "<f4"), ("facing", "<f4"), ("albedo", "<f4", 3)]
)
_SEA_VERTEX = np.dtype([("position", "<f4", 3), ("sunshine", "<f4"), ("depth", "<f4")])

_MOST_FLOOR_CELLS = 48
_CHUNKS = 12
_SKIRT_GROWTHS = (*(0.05 * 1.7 ** np.arange(12)), 40, 120, 500, 5000)


@dataclass(frozen=True)
class ChunkedMesh:
    """Triangles sorted into chunks. `boxes` has the lowest and the highest corner of each."""

    vertices: NDArray[np.void]
    starts: Ints
    boxes: Floats

    @classmethod
    def of(cls, corners: Floats, chunks: Ints, layout: np.dtype[np.void]) -> "ChunkedMesh | None":
        if not len(corners):
            return None
        order = np.argsort(chunks, kind="stable")
        vertices = corners[order].reshape(-1, corners.shape[2]).astype(np.float32)
        starts = 3 * np.unique(chunks[order], return_index=True)[1]
        boxes = np.stack([bound.reduceat(vertices[:, :3], starts) for bound in (np.minimum, np.maximum)], axis=1)
        return cls(vertices.reshape(-1).view(layout), np.append(starts, len(vertices)), boxes)


@dataclass(frozen=True)
class TerrainMesh:
    """The baked ground.

    Attributes:
        levels: a large terrain. `land` and `sea` are then only what lies beyond it.
        field: on a regular grid, the height, and the height up to which hills hide the sun.
        window: multiply world x and z by its first two, and add its last two, to look `field` up.
        grid: the distance between grid lines, and the x and z of one crossing.
        endless: whether it runs to the horizon.
    """

    land: ChunkedMesh | None
    sea: ChunkedMesh | None
    levels: TerrainLevels | None
    field: Floats
    window: Floats
    grid: Floats
    endless: bool


def build_terrain_mesh(world: World, look: Look) -> TerrainMesh | None:
    """Return None for a world with no ground at all."""
    stage = world.stage
    bare = stage.floor == "none" or not look.has_floor
    if stage.terrain is None and stage.sea_level is None and (world.floor is None or (bare and stage.floor is None)):
        return None
    return _LightBaker(world, look).mesh(endless=stage.terrain is None or not (bare or look.backdrop))


class _LightBaker:
    def __init__(self, world: World, look: Look) -> None:
        stage = world.stage
        self._world, self._look = world, look
        self._terrain = terrain = stage.terrain or _floor(world)
        self._origin = np.zeros(2) if stage.terrain else world.centre[::2]
        self._level = -np.inf if stage.sea_level is None else stage.sea_level
        self._deep = 2 * max(min(terrain.cell_size, 3 * world.actor_size), world.radius / 150)
        self._surface = Terrain(np.maximum(terrain.heights, self._level), terrain.cell_size)
        self._light: TerrainLight = bake_light(self._surface, look.sun)
        by_height = terrain.colors is None and np.ptp(terrain.heights)
        self._paint = LandPaint(terrain, stage.sea_level, world.radius, look) if by_height else None

    def mesh(self, *, endless: bool) -> TerrainMesh:
        terrain, world = self._terrain, self._world
        rows, columns = shape = terrain.heights.shape
        large = terrain.heights.size > MOST_FACETED_HEIGHTS
        numbers = np.arange(terrain.heights.size, dtype=np.int32).reshape(shape)
        cells = _cells(self._points(numbers[:1, :1] if large else numbers))
        sea_bed = None if world.stage.sea_level is None else self._level - 2 * self._deep
        skirt = _skirt(self._points(rim_of(numbers)), sea_bed, walled=large) if endless else cells[:0]
        sides = terrain.cell_size * (np.array([columns, rows]) - 1)
        land, sea = self._facets(np.concatenate([cells, skirt]), len(cells), sides)

        scale = 1 / (terrain.cell_size * np.array([columns, rows]))
        spacing = _round_length(max(2 * world.actor_size, world.radius / 24))
        return TerrainMesh(
            land,
            sea,
            TerrainLevels(terrain, self._light, self._look.sun, self._strip_colors, self._depths) if large else None,
            field=np.dstack([self._surface.heights, self._light.shade]),
            window=np.concatenate([scale, 0.5 - self._origin * scale]),
            grid=np.array([terrain.cell_size, *-sides / 2] if world.stage.terrain else [spacing, 0, 0]),
            endless=endless,
        )

    def _points(self, numbers: Ints) -> Floats:
        """Return x, y, z, sunshine, openness and colour, at some heights counted row by row."""
        terrain, (rows, columns) = self._terrain, self._terrain.heights.shape
        at = row, column = np.divmod(numbers, columns)
        x, z = (column - (columns - 1) / 2) * terrain.cell_size, (row - (rows - 1) / 2) * terrain.cell_size
        colors = self._look.floor if terrain.colors is None else linear(terrain.colors[at])
        known = np.stack([x, terrain.heights[at], z, self._light.sunshine[at], self._light.openness[at]], axis=-1)
        return np.concatenate([known, np.broadcast_to(colors, (*numbers.shape, 3))], axis=-1, dtype=np.float32)

    def _facets(self, corners: Floats, on_grid: int, sides: Floats) -> tuple[ChunkedMesh | None, ChunkedMesh | None]:
        """Return the land and the sea. The first so many triangles are the terrain's own, and the rest its skirt."""
        places = corners[..., :3].astype(np.float64)
        normals, albedo = normalised(face_normals(places)), corners[..., 5:].mean(axis=1)
        if self._paint:
            noise = np.pad(speckle(np.arange(on_grid)), (0, len(corners) - on_grid))
            albedo = self._paint.at(places[..., 1].mean(axis=1), normals, noise)
        corners[..., 0:3:2] += self._origin
        flat = np.column_stack([facing(normals, self._look.sun), albedo])[:, None].repeat(3, axis=1)
        land = np.concatenate([corners[..., :5], flat], axis=2)
        levels = np.full(corners.shape[:2], self._level)
        sea = np.dstack([corners[..., 0], levels, corners[..., 2:4], self._depths(corners[..., 1])])
        # The skirt falls into the ring of chunks round the terrain's own.
        chunks = np.floor((places[:, :, ::2].mean(axis=1) / sides + 0.5) * _CHUNKS).clip(-1, _CHUNKS).astype(int)
        chunks[on_grid:] = np.where(chunks[on_grid:] < 0, -1, np.where(chunks[on_grid:] < _CHUNKS, 0, _CHUNKS))
        numbers = chunks @ (1, _CHUNKS + 2)
        dry, wet = places[..., 1].max(axis=1) > self._level, places[..., 1].min(axis=1) <= self._level
        return ChunkedMesh.of(land[dry], numbers[dry], _LAND_VERTEX), ChunkedMesh.of(
            sea[wet], numbers[wet], _SEA_VERTEX
        )

    def _depths(self, heights: Floats) -> Floats:
        return (self._level - heights) / self._deep

    def _strip_colors(self, rows: slice, normals: Floats) -> Floats:
        terrain = self._terrain
        if self._paint:
            return self._paint.at(terrain.heights[rows], normals, np.zeros(normals.shape[:2]))
        return (
            np.broadcast_to(self._look.floor, normals.shape) if terrain.colors is None else linear(terrain.colors[rows])
        )


def _cells(grid: Floats) -> Floats:
    """Split each cell in two, as `Terrain` says."""
    here, south, east, beyond = grid[:-1, :-1], grid[1:, :-1], grid[:-1, 1:], grid[1:, 1:]
    return np.stack([south, east, here, east, south, beyond], axis=2).reshape(-1, 3, grid.shape[2])


def _skirt(rim: Floats, sea_bed: float | None, *, walled: bool) -> Floats:
    """Return ever larger and coarser rings, which carry the ground down to a plain or a sea bed, and out of sight.

    If `walled`, it also dips under the terrain's edge, to hide the gap where that is drawn coarsely.
    """
    plain = rim.mean(axis=0)
    plain[1], plain[3:5] = rim[:, 1].min() if sea_bed is None else sea_bed, 1
    inner, triangles = rim.copy(), []
    if walled:
        inner[:, 0:3:2] *= 0.99
        inner[:, 1] -= 0.03 * np.abs(rim[:, 0:3:2]).max()
    for growth in (0,) * walled + _SKIRT_GROWTHS:
        step = 2 if len(rim) > 48 and growth else 1
        rim = rim[::step]
        outer = rim + (plain - rim) * min(growth / 0.5, 1)
        outer[:, 0:3:2] = rim[:, 0:3:2] * (1 + growth)
        each, spokes = np.arange(len(inner)), np.arange(1, len(outer) + 1)
        triangles.append(np.stack([inner, np.roll(inner, -1, axis=0), outer[each // step]], axis=1))
        meeting = inner[np.minimum(spokes * step, len(inner)) % len(inner)]
        triangles.append(np.stack([outer, meeting, np.roll(outer, -1, axis=0)], axis=1))
        inner = outer
    return np.concatenate(triangles)


def _floor(world: World) -> Terrain:
    height = float(world.ground(0, 0)) - (
        0 if world.stage.sea_level is None else max(20 * world.actor_size, world.radius)
    )
    # Fires light it at its corners, which need be only a few actors apart.
    side = 2.6 * world.extent
    cells = min(_CHUNKS * math.ceil(side / (4 * world.actor_size) / _CHUNKS), _MOST_FLOOR_CELLS)
    return Terrain(np.full((cells + 1, cells + 1), height), side / cells)


def _round_length(length: float) -> float:
    decade = 10 ** float(np.floor(np.log10(length)))
    return min((step * decade for step in (1, 2, 5, 10)), key=lambda each: abs(np.log(each / length)))
