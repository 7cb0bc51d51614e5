"""The shape of the land: gentle ground along the roads, with ridges and bays wherever no road runs."""

from itertools import pairwise

import numpy as np

from .fixed import METRE, ONE, Ints, lengths, roll
from .maps import EDGE, Map, Place, Plan, Profile

SEA_FLOOR = -14 * METRE
HILL_HEIGHT = 6 * METRE
LOWEST_GROUND = 3 * METRE // 2
MESA_HEIGHT = 13 * METRE
FULL_SIZE = 576 * METRE  # the width of an island whose heights are as its map gives them

# In thousandths, as in a plan.
CLEARING = 70  # how much wider the open ground is round a point than along a road
FOOTHILLS = 140  # from open ground to the full height of a ridge
SHELF = 130  # from open ground to the full depth of the sea
MEANDER = 60  # how far roads and rings stray from their plan
COAST = 850  # where the land starts to sink on every side


def raise_land(kind: Map, plan: Plan, cells: int, cell_size: int, seed: int) -> Ints:
    """Return `heights[z, x]` at the corners of the cells."""
    axis = np.arange(cells + 1, dtype=np.int64) * 2 * EDGE // cells - EDGE
    x, z = axis[None, :], axis[:, None]
    bent_x = x + _noise(axis, seed + 1, 300) * MEANDER // ONE
    bent_z = z + _noise(axis, seed + 2, 300) * MEANDER // ONE
    radius = lengths(bent_x, bent_z)
    roads = [_from_road(bent_x, bent_z, *road) for road in plan.roads]
    clearings = [lengths(x - point_x, z - point_z) - CLEARING for point_x, point_z in plan.points]
    wild = np.min(roads + clearings, axis=0) - kind.road_width - np.maximum(_rough(axis, seed + 8, 330) + 30, 0) // 4

    ground = _along(kind.ground, radius, METRE) + _rough(axis, seed + 3, 260) * HILL_HEIGHT // ONE
    ground = np.maximum(ground, LOWEST_GROUND)
    outward = np.maximum(radius - 70 + _rough(axis, seed + 11, 300) // 4, np.maximum(abs(x), abs(z)))
    offshore = _ease(outward - COAST, EDGE - COAST - 10)
    wetness = _along(kind.water, radius, 2 * ONE) // 100 - ONE + _rough(axis, seed + 4, 380)
    drowned = np.maximum(_ease(wetness + 70, 190) * _ease(wild, SHELF) // ONE, offshore)

    rock = _rock(axis, seed) * _along(kind.mountains, radius, 1) * np.clip(wild, 0, FOOTHILLS) // ONE
    rock = rock * (ONE - drowned) ** 2 // ONE**2
    summit = rock.argmax()
    rock = rock * (kind.peak_metres * METRE - ground.flat[summit]) // max(int(rock.flat[summit]), 1)
    rock += (_terraced(rock) - rock) * _ease(_noise(axis, seed + 9, 420) + 40, 80) // ONE

    # The land first flattens into a beach, and only then falls away.
    shore = ground * (ONE - drowned) ** 2 // ONE**2 + SEA_FLOOR * drowned**3 // ONE**3
    return _to_scale(shore + rock, cells * cell_size)


def _to_scale(heights: Ints, width: int) -> Ints:
    """Lower a small island and raise a large one, so that their slopes are more alike."""
    scale = min(width * ONE // FULL_SIZE, ONE + (width - FULL_SIZE) * ONE // (6 * FULL_SIZE))
    return np.where(heights > 0, heights * scale // ONE, heights)


def level(heights: Ints, column: int, row: int, radius_cells: int) -> None:
    """Flatten the ground round a corner, blending into the land about it."""
    axis = np.arange(len(heights), dtype=np.int64) * ONE
    away = lengths(axis[None, :] - column * ONE, axis[:, None] - row * ONE)
    blend = ONE - _ease(away - radius_cells * ONE, 5 * ONE)
    heights += (heights[row, column] - heights) * blend // ONE


def _rock(axis: Ints, seed: int) -> Ints:
    """Noise folded at zero, which makes sharp crests."""
    crests = ONE - abs(_noise(axis, seed + 5, 280))
    spurs = ONE - abs(_noise(axis, seed + 6, 110))
    massifs = ONE + _noise(axis, seed + 10, 500) // 3
    rock = crests * crests // ONE + spurs * spurs // ONE + _noise(axis, seed + 7, 50) // 4 + ONE
    scaled: Ints = rock * massifs // ONE
    return scaled


def _terraced(rock: Ints) -> Ints:
    """Press the rock round MESA_HEIGHT flat, so that low ridges are mesas and high ones have shoulders."""
    top = max(int(rock.max()), 2 * MESA_HEIGHT)
    steps = ((0, 0), (MESA_HEIGHT * 2 // 3, MESA_HEIGHT), (MESA_HEIGHT * 3 // 2, MESA_HEIGHT + METRE))
    return _along((*steps, (top, top)), rock, 1)


def _from_road(x: Ints, z: Ints, start: Place, end: Place) -> Ints:
    run_x, run_z = end[0] - start[0], end[1] - start[1]
    x, z = x - start[0], z - start[1]
    part = np.clip((x * run_x + z * run_z) * ONE // (run_x**2 + run_z**2), 0, ONE)
    return lengths(x - run_x * part // ONE, z - run_z * part // ONE)


def _along(profile: Profile, at: Ints, unit: int) -> Ints:
    values: Ints = np.full_like(at, profile[0][1] * unit)
    for (near, low), (far, high) in pairwise(profile):
        values += np.clip(at - near, 0, far - near) * (high - low) * unit // (far - near)
    return values


def _ease(value: Ints, span: int) -> Ints:
    """Rise smoothly from 0 to ONE as `value` goes from 0 to `span`."""
    part = np.clip(value * ONE // span, 0, ONE)
    eased: Ints = part * part * (3 * ONE - 2 * part) // (ONE * ONE)
    return eased


def _noise(axis: Ints, seed: int, wavelength: int) -> Ints:
    """Return smooth noise between -ONE and ONE over the grid."""
    knot, part = np.divmod(axis + EDGE + roll(seed, -1) % wavelength, wavelength)
    count = int(knot[-1]) + 2
    knots = roll(roll(seed, 0), np.arange(count * count, dtype=np.int64)).reshape(count, count)
    knots = knots % (2 * ONE) - ONE
    blend = _ease(part, wavelength)
    rows = knots[:, knot] * (ONE - blend) + knots[:, knot + 1] * blend
    noise: Ints = (rows[knot] * (ONE - blend[:, None]) + rows[knot + 1] * blend[:, None]) // (ONE * ONE)
    return noise


def _rough(axis: Ints, seed: int, wavelength: int) -> Ints:
    return _noise(axis, seed, wavelength) * 3 // 4 + _noise(axis, seed + 100, wavelength // 3) // 3
