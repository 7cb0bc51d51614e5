"""The ground as a mesh that runs to the horizon, with its colours, sun shadow and ambient occlusion baked."""

from dataclasses import dataclass

import numpy as np

from replaykit.core.columns import Floats, Ints
from replaykit.core.stage import Terrain
from replaykit.gl.looks import LAND_STOPS, Look, linear
from replaykit.survey.setting import Setting

VERTEX_LAYOUT = "position:3 sunshine:1 openness:1 normal:3 albedo:3"

_FLOOR_CELLS = 48
_SKIRT_RINGS = 13
_SHADOW_STEPS = 28


@dataclass(frozen=True)
class Relief:
    """`land` and `water` are triangles over the same vertices; the last vertex of each carries its flat values.

    Attributes:
        field: height and sunshine on a regular grid, for what stands on the ground.
        window: multiply world x and z by its first two, and add its last two, to look `field` up.
        grid: the distance between grid lines, and the x and z of one crossing.
    """

    vertices: Floats
    land: Ints
    water: Ints
    field: Floats
    window: Floats
    grid: Floats
    sea_depth: float


def bake(setting: Setting, look: Look) -> Relief:
    scenery = setting.scenery
    terrain, origin = (scenery.terrain, np.zeros(2)) if scenery.terrain else (_floor(setting), setting.centre[::2])
    rows, columns = terrain.heights.shape
    x, z = ((np.arange(count) - (count - 1) / 2) * terrain.cell_size for count in (columns, rows))
    sea = -np.inf if scenery.sea_level is None else scenery.sea_level
    sea_depth = 2 * min(terrain.cell_size, 3 * setting.actor_size)
    surface = Terrain(np.maximum(terrain.heights, sea), terrain.cell_size)
    sunshine = _sunshine(surface, x[None, :], z[:, None], look.sun)

    # Beyond the grid, ever larger cells carry the ground down to a plain or a sea bed, and on out of sight.
    beyond = terrain.cell_size * np.cumsum(3.0 ** np.arange(_SKIRT_RINGS) * max(rows, columns) / 64)
    wide_x, wide_z = (np.concatenate([each[0] - beyond[::-1], each, each[-1] + beyond]) for each in (x, z))
    far_x, far_z = np.meshgrid(wide_x, wide_z)
    outside = np.maximum(np.abs(far_x) - x[-1], np.abs(far_z) - z[-1]).clip(0) / (0.4 * setting.radius)
    rim = np.concatenate([terrain.heights[[0, -1]].ravel(), terrain.heights[:, [0, -1]].ravel()])
    plain = rim.min() if scenery.sea_level is None else sea - 2 * sea_depth

    def widened(values: Floats, far: float | Floats) -> Floats:
        padding = [(_SKIRT_RINGS, _SKIRT_RINGS)] * 2 + [(0, 0)] * (values.ndim - 2)
        share = np.minimum(outside, 1).reshape(outside.shape + (1,) * (values.ndim - 2))
        return np.asarray(np.pad(values, padding, mode="edge") * (1 - share) + far * share)

    positions = np.stack([far_x + origin[0], widened(terrain.heights, plain), far_z + origin[1]], axis=-1).reshape(
        -1, 3
    )
    smooth = np.column_stack([positions, widened(sunshine, 1).ravel(), widened(_openness(surface), 1).ravel()])
    triangles = _triangles(*far_x.shape)
    corners = positions[triangles % len(positions)]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    if terrain.colors is not None:
        painted = linear(terrain.colors)
        albedo = (
            widened(painted, painted[[0, -1]].mean(axis=(0, 1))).reshape(-1, 3)[triangles % len(positions)].mean(axis=1)
        )
    elif np.ptp(terrain.heights):
        albedo = _paint(
            corners[..., 1].mean(axis=1),
            normals,
            outside.ravel()[triangles % len(positions)].max(axis=1),
            setting,
            look,
        )
    else:
        albedo = np.broadcast_to(look.floor, normals.shape)
    vertices = np.hstack([np.tile(smooth, (2, 1)), np.zeros((2 * len(smooth), 6))]).astype(np.float32)
    vertices[triangles[:, 2], 5:] = np.hstack([normals, albedo])

    scale = 1 / (terrain.cell_size * np.array([columns, rows]))
    spacing = terrain.cell_size if scenery.terrain else _round_length(max(2 * setting.actor_size, setting.radius / 24))
    return Relief(
        vertices,
        land=triangles[corners[..., 1].max(axis=1) > sea],
        water=triangles[corners[..., 1].min(axis=1) <= sea] % len(positions),
        field=np.stack([surface.heights, sunshine], axis=-1).astype(np.float32),
        window=np.concatenate([scale, 0.5 - origin * scale]),
        grid=np.array([spacing, *((x[0], z[0]) if scenery.terrain else (0, 0))]),
        sea_depth=sea_depth,
    )


def _floor(setting: Setting) -> Terrain:
    sea = setting.scenery.sea_level
    height = setting.floor if sea is None else sea - 20 * setting.actor_size
    return Terrain(np.full((_FLOOR_CELLS + 1, _FLOOR_CELLS + 1), height), 2.6 * setting.radius / _FLOOR_CELLS)


def _round_length(length: float) -> float:
    decade = 10 ** float(np.floor(np.log10(length)))
    return min((step * decade for step in (1, 2, 5, 10)), key=lambda each: abs(np.log(each / length)))


def _triangles(rows: int, columns: int) -> Ints:
    """Split each cell as `Terrain` says. The second triangle ends in a second copy of the grid."""
    corner = np.arange(rows * columns, dtype=np.uint32).reshape(rows, columns)[:-1, :-1].ravel()
    south, east = corner + columns, corner + 1
    return np.stack([south, east, corner, east, south, south + 1 + rows * columns], axis=1).reshape(-1, 3)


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


def _paint(heights: Floats, normals: Floats, outside: Floats, setting: Setting, look: Look) -> Floats:
    """Colour facets by height and slope, each a little unlike its neighbours."""
    assert setting.scenery.terrain
    sea, everywhere = setting.scenery.sea_level, setting.scenery.terrain.heights
    low = float(everywhere.min()) if sea is None else sea
    # Low hills get no snow, and a land without a sea gets no beach.
    share = (heights - low) / max(float(everywhere.max()) - low, 0.2 * setting.radius)
    share = share if sea is not None else LAND_STOPS[2] + share * 0.6
    noise = (np.arange(len(heights)) ** 2 * 0.7548776662 % 1 - 0.5) * (outside == 0)
    share = share * (1 + 0.12 * noise)
    colors = np.stack([np.interp(share, LAND_STOPS, channel) for channel in np.transpose(look.land)], axis=1)
    steep = np.clip((0.88 - normals[:, 1:2]) / 0.16, 0, 1)
    return np.asarray((colors + (look.cliff - colors) * steep * 0.85) * (1 + 0.13 * noise[:, None]))
