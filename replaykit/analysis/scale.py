"""Measures a match's world: how large its actors are, how far they go, and where its floor is."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from replaykit.analysis.drawn import DrawingMeter
from replaykit.analysis.floor import ExtentMeter, falling, under_scenery
from replaykit.analysis.strays import strayed
from replaykit.core.columns import Bools
from replaykit.core.errors import warn
from replaykit.replay.logs import LogReader
from replaykit.sampling.match import Match, Viewer
from replaykit.sampling.ticks import walk
from replaykit.scene.actors import ActorTable
from replaykit.scene.batches import Actors, subset
from replaykit.scene.world import LoadedStage, World

_SAMPLES, _GRID_SAMPLES = 40, 600
_MOST_SLOW_TICKS = 2000
"""A game that cannot seek is sampled only this far."""
_AFTER_KEYFRAME_TICKS = 7
_MOST_ACTORS = 2000
_LEVEL_SIZES = 2.5
_GAP_RADII = 1e-4
_FARTHEST_SIZES = 300_000


def uneven_ticks(match: Match, last: int, count: int) -> list[int]:
    """Return some ticks up to `last`, in steps that a game's own rhythm cannot fall in with.

    Where there are more keyframes than that, most of them lie just after one, and so take few steps to reach.
    """
    first, index = match.info.first_tick, match.replay.summary.index
    ticks = sorted({first + round((last - first) * share**1.5) for share in np.linspace(0, 1, count)})
    if len(index) <= count:
        return ticks
    for number in range(1, len(ticks) - 1):
        if (keyframe := index.before(ticks[number])) and keyframe.tick > ticks[number - 1]:
            ticks[number] = min(keyframe.tick + 1 + number % _AFTER_KEYFRAME_TICKS, ticks[number])
    return ticks


def measure_world(*matches: Match, viewer: Viewer = None) -> World:
    """Play to some ticks across a match. They do not depend on what is filmed, so every film has the same floor.

    Matches that have one stage may be measured together, so that they are seen alike. With a `viewer`, only what that
    player saw counts.
    """
    stage, seen, meter, holds_all = matches[0].info.stage, list[ActorTable](), DrawingMeter(), True
    for match in matches if viewer is None else ():
        for tick, drawings in LogReader(match.replay).all_drawings():
            meter.add(tick, list(map(stage.axes.drawing, drawings)))
    if matches[0].info.draws_itself:
        return replace(fit_world(stage, seen), has_drawings=meter.box is not None)
    for match in matches:
        last = (
            match.info.ticks
            if match.seeks_quickly
            else match.info.nearest_tick(match.info.first_tick + _MOST_SLOW_TICKS)
        )
        holds_all &= last == match.info.ticks
        seen += _sample(match, viewer, last, meter)
    world = _with_drawings(fit_world(stage, seen), meter, alone=not seen)
    return replace(world, holds_all=holds_all, has_names=any(each.names is not None for each in seen))


def _sample(match: Match, viewer: Viewer, last: int, meter: DrawingMeter) -> list[ActorTable]:
    """Return some of the actors of some ticks. Grids whose colours must be fitted are measured at more ticks."""
    first = match.info.first_tick
    seen, sampled = [], uneven_ticks(match, last, _SAMPLES)
    finer = range(first, last + 1, (last - first) // _GRID_SAMPLES + 1)
    ticks = (tick for tick in sorted({*sampled, *finer}) if tick in sampled or meter.fits_colors)
    with match.playback() as playback:
        for reader in walk(playback, match.info, viewer, ticks):
            drawings = reader.drawings()
            with reader.errors_of("scene"):
                meter.add(reader.tick, drawings)
            if reader.tick not in sampled:
                continue
            reader.loops()  # so that a wrong one is named even in a film that will not ask for it
            if batches := list(filter(len, map(_thinned, reader.batches()))):
                seen.append(reader.table_of(batches))
            if seen and match.info.stage.terrain and not meter.grids:  # the terrain tells all but an actor's size
                break
    return seen


def _with_drawings(world: World, meter: DrawingMeter, *, alone: bool) -> World:
    """Widen a world to hold its grids, or all its drawings if they are `alone`. A fitted floor goes under those."""
    if meter.box is None:
        return world
    stage, box = world.stage, meter.box if alone else meter.grid_box
    world = replace(world, has_drawings=True, grids=meter.grids, grid_box=meter.grid_box)
    if stage.terrain:
        return world
    if box is not None:
        centre, radius = box.mean(axis=0), math.dist(*box) / 2 or 1.0
        if alone:
            size = stage.actor_size or float(np.clip(meter.cell_size, radius / 200, radius / 20))
            world = replace(world, actor_size=size, floor=np.inf if stage.floor is None else world.floor)
        elif (apart := math.dist(centre, world.centre)) + world.radius > 1.2 * radius:
            centre, radius = world.centre, max(world.radius, apart + radius)
        world = replace(world, centre=centre, radius=radius, upright=False)
    if stage.floor is None and world.floor is not None and box is not None:
        world = replace(world, floor=min(world.floor, float(box[0, 1]) - _GAP_RADII * world.radius))
    return world


def fit_world(stage: LoadedStage, samples: Sequence[ActorTable]) -> World:
    samples = samples or [ActorTable.of([Actors("figure", [0], [(0, 0, 0)])], stage)]
    positions = np.concatenate([each.positions for each in samples]).astype(np.float64)
    size = stage.actor_size or _typical_size(samples) or 1.0
    if np.abs(positions).max() > _FARTHEST_SIZES * size:
        warn("scene() has actors so far from the origin that 32-bit floats are too coarse; move them nearer")
    meter = ExtentMeter(stage)
    scenery = meter.measure(ActorTable.of(stage.scenery, stage))
    floor: float | None
    if terrain := stage.terrain:
        centre, upright = np.array([0, np.median(positions[:, 1]), 0]), False
        radius, floor = terrain.cell_size * (max(terrain.heights.shape) - 1) / 2, float(terrain.heights.min())
    else:
        bottoms = np.concatenate([meter.measure(each).low[:, 1] for each in samples])
        kept = ~falling(samples, bottoms, size)
        floor = under_scenery(float(bottoms[kept].min()), positions[kept], scenery)
        floor = floor if stage.floor is None else None if stage.floor == "none" else stage.floor
        low, high = np.quantile(positions[kept & _in_company(samples)], [0.002, 0.998], axis=0)
        centre, radius = (low + high) / 2, max(math.dist(low, high) / 2 + size, 3 * size)
        height, depth = (high - low)[1], abs((high - low) @ (math.sin(stage.axes.front), 0, math.cos(stage.axes.front)))
        upright = bool(height > size and depth < 0.05 * height)
    reach = np.linalg.norm(np.maximum(scenery.high - centre, centre - scenery.low), axis=1).max(initial=0)
    return World(stage, size, centre, radius, floor, upright, float(reach))


def _moving(samples: Sequence[ActorTable]) -> Bools:
    """Return which rows are of actors that are not always at one place."""
    ids, positions = (np.concatenate([getattr(each, name) for each in samples]) for name in ("ids", "positions"))
    _, firsts, actors = np.unique(ids, return_index=True, return_inverse=True)
    return np.asarray(np.bincount(actors, (positions != positions[firsts][actors]).any(axis=1))[actors] > 0)


def _typical_size(samples: Sequence[ActorTable]) -> float:
    """Where most actors stand still and are far larger than those that move, they are the level."""
    sizes, moving = np.concatenate([each.sizes for each in samples]), _moving(samples)
    typical = float(np.median(sizes))
    movers = float(np.median(sizes[moving])) if moving.any() else typical
    return movers if moving.mean() < 0.5 and 0 < _LEVEL_SIZES * movers < typical else typical


def _in_company(samples: Sequence[ActorTable]) -> Bools:
    """Return which rows are not of strays.

    One that goes far from others that mostly stand still is the action, and so is one of a few that have names.
    """
    near = np.concatenate([strayed(each.positions, each.sizes) < 1 for each in samples])
    named = np.concatenate(
        [np.zeros(len(each.ids), bool) if each.names is None else each.names != "" for each in samples]
    )
    if _moving(samples).mean() <= 0.5:
        return np.ones_like(near)
    return near | named if named.mean() <= 0.5 else near


def _thinned(batch: Actors) -> Actors:
    """Return a copy of some rows, evenly spread. An actor that is not seen may be parked anywhere."""
    chosen = np.arange(len(batch)) % (len(batch) // _MOST_ACTORS + 1) == 0
    return subset(batch, chosen if batch.opacities is None else chosen & (batch.opacities > 0), copy=True)
