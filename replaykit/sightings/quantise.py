"""A view's actors and cues in the stream's own numbers."""

from collections.abc import Sequence

import numpy as np

from replaykit.core.columns import Bools, Floats, Ints
from replaykit.core.errors import ContractError, warn
from replaykit.scene.batches import Actors, Cues, subset
from replaykit.scene.view import View, cells_in
from replaykit.scene.world import LoadedStage
from replaykit.sightings import scales
from replaykit.sightings.header import CELL, StreamHeader
from replaykit.sightings.packets import Columns
from replaykit.sightings.simulation import DURATION_STEPS, STRENGTH_SCALE, surface
from replaykit.sightings.table import OWN_COLOR

NO_HEADING = -1

_NONE = Actors("box", [], [])


def actor_columns(view: View, header: StreamHeader, stage: LoadedStage) -> dict[str, Ints]:
    """Return the table's columns as they truly are, with `place` for where, and `actor` for the game's own ids."""
    parts = [
        _columns(subset(batch, _in_range(view, header, batch.positions)) if own else batch, own, view, header, stage)
        for own, batches in ((1, view.own), (0, view.others or [_NONE]))
        for batch in batches
    ]
    return (
        parts[0] if len(parts) == 1 else {name: np.concatenate([part[name] for part in parts], -1) for name in parts[0]}
    )


def cue_runs(cues: Sequence[Cues], view: View, header: StreamHeader, stage: LoadedStage) -> dict[str, Columns]:
    """Cues are sorted, since their order might tell of what is hidden."""
    parts = []
    for batch in (
        subset(each, _in_range(view, header, each.positions) & _in_range(view, header, each.ends)) for each in cues
    ):
        if batch.kind not in header.cue_kinds:
            raise ContractError(f"cues(): there is no kind {batch.kind!r} built in or in Stage.cues")
        start, end = (_spot(points, view, header, stage) for points in (batch.positions, batch.ends))
        strength = scales.code_size(batch.strengths, *STRENGTH_SCALE)
        offset, duration = np.minimum(8 * batch.offsets, 7), _durations(batch)
        kind = np.full(len(batch), header.cue_kinds.index(batch.kind))
        parts.append(np.array([kind, _team(batch.teams), *start, strength, offset, *end, duration], np.int32))
    rows = np.hstack([np.zeros((11, 0), np.int32), *parts])
    rows = rows[:, np.lexsort(rows[::-1])]
    flies = (rows[2:5] != rows[7:10]).any(axis=0)
    return {
        name: dict(zip(header.kinds[name].fields, rows[:, chosen], strict=False))
        for name, chosen in (("cue", ~flies), ("flight", flies))
    }


def places_of(view: View, x: Floats, z: Floats) -> Ints:
    return np.floor(cells_in(view, x, z) * CELL).astype(np.int32)


def within(header: StreamHeader, cells: Floats) -> Bools:
    """Whether places, in cells, are near enough to the grid to be sent."""
    return np.asarray(((cells >= -header.margin) & (cells < max(header.shape) + header.margin)).all(axis=0))


def _columns(batch: Actors, own: int, view: View, header: StreamHeader, stage: LoadedStage) -> dict[str, Ints]:
    stage.check_model(batch.model)
    count, (x, y, z) = len(batch), batch.positions.T

    def all_of(value: int) -> Ints:
        return np.full(count, value, np.int32)

    alike = count > 0 and (batch.scales.strides[1] == 0 and not np.ptp(batch.scales[:, 0]))
    sizes = scales.code_size(batch.scales[: 1 if alike else count].T)
    return {
        "actor": batch.ids,
        "place": places_of(view, x, z),
        "lift": header.code_lift(y - surface(stage.terrain, stage.sea_level, x, z)),
        "own": all_of(own),
        "model": all_of(header.model_number(batch.model)),
        "team": _team(batch.teams),
        "item": batch.items,
        "health": batch.healths,
        "jumped": batch.jumped,
        "heading": all_of(NO_HEADING) if (headings := _headings(batch)) is None else headings,
        "color": all_of(0) if batch.colors is None else scales.code_color(batch.colors) + OWN_COLOR,
        **dict(zip(("width", "size", "depth"), sizes.repeat(count if alike else 1, axis=1), strict=True)),
    }


def _headings(batch: Actors) -> Ints | None:
    angles = batch.headings
    if batch.rotations is not None:
        x, y, z, w = batch.rotations.T
        angles = np.arctan2(2 * (x * z + w * y), w * w + z * z - x * x - y * y)
    return None if angles is None else np.rint(np.clip(angles * (16 / np.pi), -1e9, 1e9)).astype(np.int32) & 31


def _durations(batch: Cues) -> Floats:
    steps = np.rint(DURATION_STEPS * batch.durations)
    if (steps > 255).any():
        warn(f"Cues({batch.kind!r}).durations is cut to {255 / DURATION_STEPS:g}s, the most that sightings can hold")
    return np.asarray(np.clip(steps, 0, 255))


def _team(teams: Ints) -> Ints:
    return np.asarray(np.clip(teams + 1, 0, 255))


def _spot(points: Floats, view: View, header: StreamHeader, stage: LoadedStage) -> list[Ints]:
    x, y, z = points.T
    return [
        *header.code_place(places_of(view, x, z)),
        header.code_lift(y - surface(stage.terrain, stage.sea_level, x, z)),
    ]


def _in_range(view: View, header: StreamHeader, points: Floats) -> Bools:
    return within(header, cells_in(view, points[:, 0], points[:, 2]))
