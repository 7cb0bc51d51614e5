"""The terrain, the sea and the floor, in their own colours and with no light baked in."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from replaykit.assets.geometry import pack_vertices, part_of_corners
from replaykit.assets.looks import Look
from replaykit.assets.terrain_levels import TerrainLevels
from replaykit.assets.terrain_mesh import build_terrain_mesh
from replaykit.assets.textures import texture_of_pixels
from replaykit.core.columns import Floats, Ints, Pixels
from replaykit.scene.color import srgb
from replaykit.scene.material import CLAMP, MATTE, Material, Texture, TextureMap
from replaykit.scene.mesh import MeshPart
from replaykit.scene.rotations import normalised
from replaykit.scene.world import World

MAX_TERRAIN_CELLS = 1024
"""Along each side. A larger terrain is made coarser."""
FLOOR = "Floor"

_WATER = Material(roughness=0.35)
_FLOOR_EXTENTS = 200
_FLOOR_DROP = 0.002
"""In actor sizes. It lets what lies flat on the floor show over it."""


def ground_parts(world: World, look: Look) -> dict[str, list[MeshPart]]:
    """Return the meshes by name."""
    if (ground := build_terrain_mesh(world, look)) is None:
        return {}
    if world.stage.terrain is None and world.stage.sea_level is None:
        return {FLOOR: [_floor(world, look)]}
    land, sea = [], []
    if ground.land:
        corners = ground.land.vertices.reshape(-1, 3)
        land.append(part_of_corners(corners["position"], paint=_opaque(corners["albedo"])))
    if ground.sea:
        corners = ground.sea.vertices.reshape(-1, 3)
        sea.append(part_of_corners(corners["position"], _WATER, paint=_opaque(_sea_colors(corners["depth"], look))))
    if ground.levels:
        land.append(_large_land(ground.levels))
        sea += _large_sea(ground.levels, world.stage.sea_level, look)
    return {name: parts for name, parts in (("Terrain", land), ("Sea", sea)) if parts}


def terrain_stride(heights: Floats) -> int:
    """Return how many of a terrain's cells become one, along each side."""
    return math.ceil((int(max(heights.shape)) - 1) / MAX_TERRAIN_CELLS)


def _floor(world: World, look: Look) -> MeshPart:
    height = float(world.ground(0, 0)) - _FLOOR_DROP * world.actor_size
    x, z = np.meshgrid(*(world.centre[::2, None] + np.array([-1, 1]) * _FLOOR_EXTENTS * world.extent))
    points = np.dstack([x, np.full_like(x, height), z])
    if look.patterned and world.stage.floor_texture:
        return _sheet(
            points, _textured(MATTE, world.stage.floor_texture), uv0=points[..., ::2] / world.stage.floor_tile
        )
    return _sheet(points, MATTE, paint=_opaque(np.tile(look.floor, (2, 2, 1))))


def _large_land(levels: TerrainLevels) -> MeshPart:
    heights, stride = levels.terrain.heights, terrain_stride(levels.terrain.heights)
    rows, columns = (np.append(np.arange(0, side - 1, stride), side - 1) for side in heights.shape)
    points, uvs = _grid_points(levels, rows, columns)
    down, across = np.gradient(points[..., 1], points[:, 0, 2], points[0, :, 0])
    normals = normalised(np.dstack([-across, np.ones_like(across), -down]))
    return _sheet(points, _textured(MATTE, _clamped(levels.colors[..., :3])), uv0=uvs, normal=normals)


def _large_sea(levels: TerrainLevels, level: float | None, look: Look) -> Iterator[MeshPart]:
    if level is not None:
        rows, columns = (np.array([0, side - 1]) for side in levels.terrain.heights.shape)
        points, uvs = _grid_points(levels, rows, columns)
        points[..., 1] = level
        palette = np.rint(255 * srgb(_sea_colors(np.arange(256) / 255, look))).astype(np.uint8)
        yield _sheet(points, _textured(_WATER, _clamped(palette[levels.light[..., 2]])), uv0=uvs)


def _grid_points(levels: TerrainLevels, rows: Ints, columns: Ints) -> tuple[Floats, Floats]:
    """Return some of a terrain's points, and their UVs in an image that has a pixel for each height."""
    terrain, places = levels.terrain, np.dstack(np.meshgrid(columns, rows))
    sides = np.array(terrain.heights.shape[::-1])
    flat = (places - (sides - 1) / 2) * terrain.cell_size
    return np.dstack([flat[..., 0], terrain.heights[np.ix_(rows, columns)], flat[..., 1]]), (places + 0.5) / sides


def _sheet(points: Floats, material: Material, **columns: Floats) -> MeshPart:
    """Join a grid of points whose rows follow z. Its cells are split as a `Terrain`'s are."""
    numbers = np.arange(points[..., 0].size, dtype=np.int32).reshape(points.shape[:2])
    corners = numbers[1:, :-1], numbers[:-1, 1:], numbers[:-1, :-1], numbers[1:, 1:]
    triangles = np.dstack(corners)[..., [0, 1, 2, 1, 0, 3]].reshape(-1, 3)
    rows = {name: each.reshape(numbers.size, -1) for name, each in columns.items()}
    return MeshPart(pack_vertices(points.reshape(-1, 3), rows), triangles, material)


def _sea_colors(depths: Floats, look: Look) -> Floats:
    """As shaders/sea.glsl has them, before waves and reflections."""
    return np.asarray(look.deep_sea + (look.shallow_sea - look.deep_sea) * (1 - depths[..., None]).clip(0, 1) ** 2)


def _opaque(colors: Floats) -> Floats:
    return np.concatenate([colors, np.ones_like(colors[..., :1])], axis=-1)


def _clamped(pixels: Pixels) -> Texture:
    return replace(texture_of_pixels(np.ascontiguousarray(pixels)), wraps=(CLAMP, CLAMP))


def _textured(material: Material, texture: Texture) -> Material:
    return replace(material, maps=(TextureMap("color", texture, "uv0"),))
