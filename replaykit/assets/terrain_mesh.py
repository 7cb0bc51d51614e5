"""The ground as a mesh that runs to the horizon, with its colours, sun shadow and ambient occlusion baked."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from replaykit.assets.looks import LAND_STOPS, Look
from replaykit.core.columns import Floats, Ints
from replaykit.scene.color import linear
from replaykit.scene.stage import Terrain
from replaykit.scene.world import World

_LAND_VERTEX = np.dtype(
    [("position", "<f4", 3), ("sunshine", "<f4"), ("openness", "<f4"), ("facing", "<f4"), ("albedo", "<f4", 3)]
)
_SEA_VERTEX = np.dtype([("position", "<f4", 3), ("sunshine", "<f4"), ("depth", "<f4")])

_FLOOR_CELLS = 48
_CHUNKS = 8
_SKIRT_GROWTHS = (*(0.05 * 1.7 ** np.arange(12)), 40, 120, 500, 5000)
_SHADOW_STEPS = 28


@dataclass(frozen=True)
class ChunkedMesh:
    """Triangles sorted into chunks, each with a sphere round it: x, y, z and radius."""

    vertices: NDArray[np.void]
    starts: Ints
    spheres: Floats

    @classmethod
    def of(cls, corners: Floats, chunks: Ints, layout: np.dtype[np.void]) -> "ChunkedMesh":
        order = np.argsort(chunks, kind="stable")
        vertices = corners[order].reshape(-1, corners.shape[2]).astype(np.float32)
        starts = 3 * np.unique(chunks[order], return_index=True)[1]
        low, high = (bound.reduceat(vertices[:, :3], starts) for bound in (np.minimum, np.maximum))
        spheres = np.column_stack([(low + high) / 2, np.linalg.norm(high - low, axis=1) / 2])
        return cls(vertices.reshape(-1).view(layout), np.append(starts, len(vertices)), spheres)


@dataclass(frozen=True)
class TerrainMesh:
    """The baked ground.

    Attributes:
        field: height and sunshine on a regular grid, for what stands on the ground.
        window: multiply world x and z by its first two, and add its last two, to look `field` up.
        grid: the distance between grid lines, and the x and z of one crossing.
    """

    land: ChunkedMesh | None
    sea: ChunkedMesh | None
    field: Floats
    window: Floats
    grid: Floats


def build_terrain_mesh(world: World, look: Look) -> TerrainMesh:
    stage = world.stage
    terrain, origin = (stage.terrain, np.zeros(2)) if stage.terrain else (_floor(world), world.centre[::2])
    rows, columns = terrain.heights.shape
    x, z = np.meshgrid(*((np.arange(count) - (count - 1) / 2) * terrain.cell_size for count in (columns, rows)))
    level = -np.inf if stage.sea_level is None else stage.sea_level
    deep = 2 * min(terrain.cell_size, 3 * world.actor_size)
    surface = Terrain(np.maximum(terrain.heights, level), terrain.cell_size)
    sunshine = _sunshine(surface, x, z, look.sun)
    painted = np.broadcast_to(look.floor if terrain.colors is None else linear(terrain.colors), (rows, columns, 3))
    grid = np.dstack([x, terrain.heights, z, sunshine, _openness(surface), painted]).astype(np.float32)

    cells, skirt = _cells(grid), _skirt(grid, None if stage.sea_level is None else level - 2 * deep)
    corners = np.concatenate([cells, skirt])
    places = corners[..., :3].astype(np.float64)
    normals = np.cross(places[:, 1] - places[:, 0], places[:, 2] - places[:, 0])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    albedo = corners[..., 5:].mean(axis=1)
    if terrain.colors is None and np.ptp(terrain.heights):
        albedo = _paint(places[..., 1].mean(axis=1), normals, len(cells), world, look)
    corners[..., 0:3:2] += origin
    # Light falls as if slopes were steeper than they are, which brings out the facets of gentle ground.
    bold = normals * (1.5, 1, 1.5)
    flat = np.column_stack([bold @ look.sun / np.maximum(np.linalg.norm(bold, axis=1), 1e-30), albedo])[:, None].repeat(
        3, axis=1
    )
    land = np.concatenate([corners[..., :5], flat], axis=2)
    sea = np.dstack(
        [corners[..., 0], np.full(corners.shape[:2], level), corners[..., 2:4], (level - corners[..., 1]) / deep]
    )

    across, down = (np.clip(places[:, 0, axis] / (2 * half.max()) + 0.5, 0, 0.999) for axis, half in ((0, x), (2, z)))
    chunks = (across * _CHUNKS).astype(int) + _CHUNKS * (down * _CHUNKS).astype(int)
    chunks[len(cells) :] = _CHUNKS**2
    dry, wet = places[..., 1].max(axis=1) > level, places[..., 1].min(axis=1) <= level
    scale = 1 / (terrain.cell_size * np.array([columns, rows]))
    spacing = terrain.cell_size if stage.terrain else _round_length(max(2 * world.actor_size, world.radius / 24))
    return TerrainMesh(
        ChunkedMesh.of(land[dry], chunks[dry], _LAND_VERTEX) if dry.any() else None,
        ChunkedMesh.of(sea[wet], chunks[wet], _SEA_VERTEX) if wet.any() else None,
        field=np.dstack([surface.heights, sunshine]).astype(np.float32),
        window=np.concatenate([scale, 0.5 - origin * scale]),
        grid=np.array([spacing, *((x.min(), z.min()) if stage.terrain else (0, 0))]),
    )


def _cells(grid: Floats) -> Floats:
    """Split each cell in two, as `Terrain` says."""
    here, south, east, beyond = grid[:-1, :-1], grid[1:, :-1], grid[:-1, 1:], grid[1:, 1:]
    return np.stack([south, east, here, east, south, beyond], axis=2).reshape(-1, 3, grid.shape[2])


def _skirt(grid: Floats, sea_bed: float | None) -> Floats:
    """Return ever larger and coarser rings, which carry the ground down to a plain or a sea bed, and out of sight."""
    rim = np.concatenate([grid[0, :-1], grid[:-1, -1], grid[-1, :0:-1], grid[:0:-1, 0]])
    plain = rim.mean(axis=0)
    plain[1], plain[3:5] = rim[:, 1].min() if sea_bed is None else sea_bed, 1
    inner, triangles = rim, []
    for growth in _SKIRT_GROWTHS:
        step = 2 if len(rim) > 64 else 1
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
    sea = world.stage.sea_level
    height = world.floor if sea is None else sea - 20 * world.actor_size
    return Terrain(np.full((_FLOOR_CELLS + 1, _FLOOR_CELLS + 1), height), 2.6 * world.radius / _FLOOR_CELLS)


def _round_length(length: float) -> float:
    decade = 10 ** float(np.floor(np.log10(length)))
    return min((step * decade for step in (1, 2, 5, 10)), key=lambda each: abs(np.log(each / length)))


def _sunshine(terrain: Terrain, x: Floats, z: Floats, sun: Floats) -> Floats:
    """March toward the sun. A ray that only just clears a ridge is in its penumbra."""
    lowest = np.ones(terrain.heights.shape)
    if longest := float(np.ptp(terrain.heights) / max(sun[1], 0.05)):
        for distance in np.geomspace(terrain.cell_size, max(longest, terrain.cell_size), _SHADOW_STEPS):
            room = terrain.heights + sun[1] * distance - terrain.height_at(x + sun[0] * distance, z + sun[2] * distance)
            lowest = np.minimum(lowest, room / (0.03 * distance + 0.4 * terrain.cell_size))
    return np.asarray(np.clip(0.75 + 0.75 * lowest, 0, 1))


def _openness(terrain: Terrain) -> Floats:
    """Return how much sky each point sees, from how steeply the ground rises round it."""
    heights, (rows, columns) = terrain.heights, terrain.heights.shape
    padded, blocked = np.pad(heights, 12, mode="edge"), np.zeros(heights.shape)
    for dz, dx in ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)):
        slopes = [
            (padded[12 + dz * step :, 12 + dx * step :][:rows, :columns] - heights) / (step * np.hypot(dz, dx))
            for step in (1, 2, 4, 7, 12)
        ]
        slope = np.max(slopes, axis=0).clip(0) / terrain.cell_size
        blocked += slope / np.hypot(slope, 1) / 8
    return np.asarray(np.clip(1 - 1.3 * blocked, 0.3, 1))


def _paint(heights: Floats, normals: Floats, on_grid: int, world: World, look: Look) -> Floats:
    """Colour facets by height and slope, each a little unlike its neighbours."""
    assert world.stage.terrain
    sea, everywhere = world.stage.sea_level, world.stage.terrain.heights
    low = float(everywhere.min()) if sea is None else sea
    # Low hills get no snow, and a land without a sea gets no beach.
    share = (heights - low) / max(float(everywhere.max()) - low, 0.2 * world.radius)
    share = share if sea is not None else LAND_STOPS[2] + share * 0.4
    noise = np.pad(np.arange(on_grid) ** 2 * 0.7548776662 % 1 - 0.5, (0, len(heights) - on_grid))
    share = share * (1 + 0.12 * noise)
    colors = np.stack([np.interp(share, LAND_STOPS, channel) for channel in np.transpose(look.land)], axis=1)
    steep = np.clip((0.88 - normals[:, 1:2]) / 0.16, 0, 1)
    return np.asarray((colors + (look.cliff - colors) * steep * 0.85) * (1 + 0.2 * noise[:, None]))
