"""Finds the plane that is a model's floor, and what covers it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from mujoco import MjModel, mjtGeom

from replaykit.adapters.mujoco.geoms import Geom, MeshMaker
from replaykit.core.columns import Floats, Pixels

_LEAST_EXTENTS = 3
_DARKEST = 64


def floor_among(model: MjModel, geoms: Iterable[Geom]) -> Geom | None:
    """Return the lowest level plane that is far wider than the robot. Any other, such as a table, is scenery."""
    return min((each for each in geoms if _may_be_floor(model, each)), key=lambda each: each.position[2], default=None)


def floor_keys(maker: MeshMaker, floor: Geom, *, is_shown: bool) -> dict[str, Any]:
    """Return the arguments of `Stage` that give a floor."""
    keys, texture = {"floor": floor.position[2]}, maker.texture_number(floor)
    if not is_shown:
        return keys
    color = np.array(floor.color[:3])
    if texture < 0 or maker.is_cube_map(texture):
        mean = maker.pixels(texture)[..., :3].mean(axis=(0, 1)) if texture >= 0 else 255
        return keys | {"floor_texture": _lifted(color * mean)[None, None]}
    origin, beyond = _uvs_at(maker, floor, np.array([(0.0, 0.0), (1.0, 1.0)]))
    rates = np.maximum(np.abs(beyond - origin), 1e-9)
    pixels = _lifted(maker.pixels(texture)[..., :3] * color)
    # MuJoCo's rows run against y, and the stage's run with it from the origin.
    shifts = np.rint(origin[::-1] % 1 * pixels.shape[:2]).astype(int)
    return keys | {"floor_texture": np.roll(pixels, -shifts, (0, 1))[::-1], "floor_tile": tuple(1 / rates)}


def _may_be_floor(model: MjModel, geom: Geom) -> bool:
    is_wide = all(half == 0 or half >= _LEAST_EXTENTS * model.stat.extent for half in geom.halves[:2])
    is_unturned = np.allclose(geom.rotation[1:], 0, atol=1e-6)
    return bool(geom.kind == mjtGeom.mjGEOM_PLANE and is_wide and is_unturned)


def _lifted(colors: Floats) -> Pixels:
    """Black becomes dark grey, so that shadows show on it."""
    return np.asarray(np.rint(colors + np.maximum(_DARKEST - colors.max(axis=-1, keepdims=True), 0)), np.uint8)


def _uvs_at(maker: MeshMaker, floor: Geom, points: Floats) -> Floats:
    offsets, halves = points - floor.position[:2], np.array(floor.halves[:2])
    if not halves.all():
        return maker.cast_uvs(floor, offsets)
    return np.asarray((0.5 + offsets / halves * (0.5, -0.5)) * maker.repeats(floor)[:2])
