"""Gathers all that one page holds. player/types.d.ts describes it."""

import math
from dataclasses import replace
from fractions import Fraction
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from replaykit.analysis.scale import measure_world
from replaykit.camera.edit import Edit, FilmSpan
from replaykit.camera.shot_cameras import ShotCameras
from replaykit.core.times import TimeLike
from replaykit.director.moments import TIME, WEIGHT
from replaykit.director.outline import Outline, outline_match
from replaykit.film.inputs import FilmInputs
from replaykit.replay.baker import check_tolerance
from replaykit.sampling.match import Match, MatchInfo, Viewer
from replaykit.sampling.ticks import walk
from replaykit.scene.color import series_color
from replaykit.scene.cues import EFFECT_SECONDS, LINGER_SECONDS, USUAL_DURATIONS
from replaykit.scene.fog import Fog
from replaykit.scene.world import World
from replaykit.web import art, media
from replaykit.web.chunks import ChunkSource, ChunkWriter, Usage
from replaykit.web.hiding import explore
from replaykit.web.parcels import Parcels, as_text, floats, table
from replaykit.web.takes import TakeWriter, check_edit, css_color, templates_of

_FEW_ACTORS = 100
_CROWD, _CROWD_SHARE = 4000, 1 / 7
"""By default, so many actors may each be off by this share of their size, and fewer by less."""
_HEAT_BARS = 240


class Excerpt(NamedTuple):
    """How much of a match a page holds. `start` and `end` are film times, and `tolerance` is in metres."""

    start: TimeLike | None = None
    end: TimeLike | None = None
    tolerance: float | None = None


class Contents(NamedTuple):
    """`root` is the name of the parcel that names all the others. `tolerance` is None if it is `bake`'s."""

    root: str
    title: str
    simulation: str
    seconds: Fraction
    teams: list[str]
    tolerance: float | None
    is_video: bool


def gather(inputs: FilmInputs, excerpt: Excerpt, parcels: Parcels) -> Contents:
    check_tolerance(excerpt.tolerance)
    progress, info = inputs.progress, inputs.match.info
    viewer = info.viewer(inputs.video.view)
    if inputs.edit:
        check_edit(inputs.edit, viewer)
    span = _film_span(inputs, excerpt)
    times = _times_held(inputs, span, whole=excerpt.start is None and excerpt.end is None)
    ticks, exploration = _ticks_of(info, times), None
    if viewer is not None:
        match, exploration = explore(inputs.match, viewer, ticks[-1], progress)
        inputs = replace(inputs, matches=[match, *inputs.matches[1:]])
    match, worlds = inputs.match, _worlds(inputs, viewer)
    world, stage = worlds[0], worlds[0].stage
    outline = None if info.draws_itself else outline_match(match, world, viewer, progress)
    plan = inputs.plan(worlds, outline)
    tolerance = excerpt.tolerance or (outline and _usual_tolerance(outline)) or None

    usage = Usage(models=dict.fromkeys(batch.model for batch in stage.scenery))
    writer = TakeWriter(ShotCameras(plan.edit, worlds, inputs.survey(plan, [span])), parcels, usage.characters)
    takes = list(writer.takes(span, progress))
    sources = [ChunkSource(match, world, viewer, ticks, tolerance, exploration, templates_of(plan.edit))]
    for ghost in (inputs.matches[number] for number in writer.ghosts):
        sources.append(ChunkSource(ghost, world, viewer, _ticks_of(ghost.info, times), tolerance, ghostly=True))
    replays = [_extent(each) | ChunkWriter(each, parcels, usage).write(progress) for each in sources]
    title = as_text(PurePath(info.name).stem)
    root = {
        "title": title,
        "origin": 0.0 if inputs.edit else float(info.start),
        "scripted": bool(inputs.edit),
        "takes": takes,
        "replays": replays,
        "markers": [] if viewer is not None else _markers(info, ticks),
        "heat": _heat(outline, ticks, info),
        "layers": [{"name": name, "key": name.casefold()} for name in usage.layers],
        "teams": list(stage.team_names),
        "palette": floats(stage.palette),
        "plotColor": css_color(series_color(0)),
        "cues": [_cue_style(world, kind) for kind in usage.cues],
        "sounds": media.sounds_parcel(parcels, stage, usage.cues, usage.loops),
        "font": media.font_parcel(parcels, usage.characters),
        "world": _world(parcels, world),
        "video": media.video_entry(parcels, match, ticks, progress) if info.draws_itself else None,
        "art": None if info.draws_itself else _art(parcels, sources[0], writer, usage),
    }
    teams = list(stage.team_names[: info.players])
    return Contents(parcels.add(root), title, info.simulation, span[1] - span[0], teams, tolerance, info.draws_itself)


def _film_span(inputs: FilmInputs, excerpt: Excerpt) -> FilmSpan:
    frames = inputs.frame_range(excerpt.start, excerpt.end)
    return frames.start, inputs.length if excerpt.end is None else min(inputs.time("--to", excerpt.end), inputs.length)


def _times_held(inputs: FilmInputs, span: FilmSpan, *, whole: bool) -> FilmSpan:
    """A page holds the replay times that its film shows. If that is not cut short, it holds the rest of them too."""
    info = inputs.match.info
    times = _replay_times(inputs.edit, span) if inputs.edit else [info.start + time for time in span]
    times += [info.start, *(match.info.end for match in inputs.matches)] if whole else []
    return min(times), max(times)


def _replay_times(edit: Edit, span: FilmSpan) -> list[Fraction]:
    shown = [(edit.pane(take).take, take.within(*span)) for take in edit.timeline.takes_between(*span)]
    return [take.held(time) for take, part in shown if part and part[0] < part[1] for time in take.clock.span(*part)]


def _ticks_of(info: MatchInfo, times: FilmSpan) -> range:
    first, last = math.floor(times[0] * info.tick_rate), math.ceil(times[1] * info.tick_rate)
    return range(info.nearest_tick(first), info.nearest_tick(last) + 1)


def _worlds(inputs: FilmInputs, viewer: Viewer) -> list[World]:
    """Under fog, even the middle of the action would tell where the others are."""
    if viewer is None:
        return inputs.measure_worlds()
    return [measure_world(inputs.match, viewer=viewer)] * len(inputs.matches)


def _usual_tolerance(outline: Outline) -> float | None:
    count = max(layout.population for layout in outline.layouts) - int(outline.fixtures.sum())
    if count <= _FEW_ACTORS:
        return None
    return float(f"{outline.world.actor_size * _CROWD_SHARE * min(count / _CROWD, 1):.2g}")


def _extent(source: ChunkSource) -> dict[str, Any]:
    return {"rate": float(source.match.info.tick_rate), "first": source.ticks[0], "last": source.ticks[-1]}


def _markers(info: MatchInfo, ticks: range) -> list[tuple[str, float]]:
    return [(name, float(time)) for name, time in info.markers if ticks[0] <= time * info.tick_rate <= ticks[-1]]


def _heat(outline: Outline | None, ticks: range, info: MatchInfo) -> list[float]:
    """Return how fierce the action is, from 0 to 1, in bars that are no shorter than the outline's periods."""
    first, last = (float(tick / info.tick_rate) for tick in (ticks[0], ticks[-1]))
    if outline is None or last <= first:
        return []
    bars = min(math.ceil(last - first), _HEAT_BARS)
    heat = np.histogram(outline.heat[:, TIME], bars, (first, last), weights=outline.heat[:, WEIGHT])[0]
    return floats(np.round(heat / (heat.max() or 1), 2))


def _cue_style(world: World, kind: str) -> dict[str, Any]:
    effect = world.stage.cue_styles[kind].effect
    longest = LINGER_SECONDS - EFFECT_SECONDS.get(effect or "", 0)
    return {"kind": kind, "effect": effect, "usualSeconds": USUAL_DURATIONS.get(effect or "", 0.0), "longest": longest}


def _world(parcels: Parcels, world: World) -> dict[str, Any]:
    stage, terrain = world.stage, world.stage.terrain
    land = terrain and {"heights": table(terrain.heights.ravel()), "size": terrain.heights.shape[::-1]}
    return {
        "up": stage.axes.up,
        "actorSize": float(world.actor_size),
        "centre": floats(world.centre),
        "radius": float(world.radius),
        "extent": float(world.extent),
        "hasFloor": world.floor is not None,
        "level": float(terrain.heights.min() if terrain else world.ground(0, 0)),
        "seaLevel": stage.sea_level and float(stage.sea_level),
        "terrain": terrain and land and parcels.add(land | {"cellSize": float(terrain.cell_size)}),
    }


def _art(parcels: Parcels, source: ChunkSource, writer: TakeWriter, usage: Usage) -> dict[str, Any]:
    world, stage, fog = source.world, source.world.stage, _first_fog(source.match, source.viewer)
    effects = {stage.cue_styles[kind].effect for kind in usage.cues}
    return {
        "shaders": parcels.add(art.shaders()),
        "looks": [art.look_parcel(parcels, world, fog, *each) for each in writer.looks or [(stage.look, None)]],
        "models": [(name, art.model_parcel(parcels, stage, name)) for name in sorted(usage.models)],
        "scenery": parcels.add(art.scenery(stage)),
        "effects": parcels.add(art.effect_layers(effects)),
    }


def _first_fog(match: Match, viewer: Viewer) -> Fog | None:
    """Shaders need only the size of its grid."""
    with match.playback() as playback:
        vision = next(walk(playback, match.info, viewer, [match.info.first_tick])).vision()
    return vision and Fog.of(vision.cell_size, vision.visible, vision.visible)
