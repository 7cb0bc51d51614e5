"""Play a replay from tick 0, and say whether it is still the same match."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from traceback import format_exception
from typing import Literal

from replaykit.check.cases import Case
from replaykit.check.examining import examine
from replaykit.check.faults import FaultKind, Find, GameFault
from replaykit.check.judge import Judge
from replaykit.core.errors import (
    ContractError,
    CorruptError,
    CrashedError,
    DivergedError,
    IncompatibleError,
    MachineError,
    ReplaykitError,
    TruncatedError,
)
from replaykit.replay.building import RefusedSetupError
from replaykit.replay.journal import MIN_KEYFRAME_GAP_SECONDS
from replaykit.replay.playback import Run, factory_for
from replaykit.replay.reader import Replay
from replaykit.replay.records import SCENES, FilePosition
from replaykit.simulation.contract import SimLike
from replaykit.simulation.loading import anchored
from replaykit.workers.process import report_tick

Status = Literal["ok", "diverged", "crashed", "violated", "truncated", "corrupt", "incompatible", "unchecked"]

EXIT_CODES: dict[Status, int] = {
    "ok": 0,
    "diverged": 1,
    "crashed": 1,
    "violated": 1,
    "truncated": 3,
    "corrupt": 3,
    "incompatible": 4,
    "unchecked": 5,
}
GAME_FAILURES = frozenset(status for status, code in EXIT_CODES.items() if code == DivergedError.exit_code)
"""Those that are the game's doing, and not the file's or the machine's."""
_FIND_STATUSES: dict[FaultKind, Status] = {"crash": "crashed", "hang": "crashed", "violation": "violated"}
_STATUSES: dict[type[ReplaykitError], Status] = {
    DivergedError: "diverged",
    CrashedError: "crashed",
    ContractError: "crashed",
    TruncatedError: "truncated",
    CorruptError: "corrupt",
    IncompatibleError: "incompatible",
}
_FAULTS = tuple(_STATUSES)
_FIND_TRIES, _FIND_SECONDS = 20, 0.5
"""A fault may come and go. A desync always gets every try, and any other as many as fit in the time."""
_SURE_KEYFRAMES, _KEYFRAME_SECONDS = 8, 0.25


@dataclass(frozen=True)
class Verdict:
    """What `verify` found. It is true only if the status is `ok`.

    Attributes:
        ticks: how many ticks played as recorded.
        tick: where the first fault is.
        fields: the fields of the state that diverged.
        traceback: of the simulation's own exception, if it crashed.
    """

    path: str
    status: Status
    ticks: int
    tick: int | None = None
    fields: tuple[str, ...] = ()
    message: str = ""
    traceback: str = field(default="", repr=False)

    def __bool__(self) -> bool:
        return self.status == "ok"


def verify(path: str | os.PathLike[str], sim: SimLike = None, *, any_rules: bool = False) -> Verdict:
    """Check a replay's bytes, every tick against the simulation, and then that its keyframes can be restored.

    `sim` is as for `Playback`. The earliest fault in the replay or the simulation is returned, not raised.
    With `any_rules`, a replay of another rules version is played under the newest.
    A replay that `fuzz` or `shrink` saved is played under the newest too, and fails only if a fault shows in it.
    """
    name, run = os.fspath(path), None
    try:
        replay = Replay(path)
        if find := Find.in_metadata(replay.header.metadata):
            return _verify_find(replay, find, sim)
        start_run = partial(Run, replay, factory_for(replay, sim), any_rules=any_rules)
        with closing(start_run()) as run:
            _play(run)
    except _FAULTS as error:
        return _failure(name, error, run.verified_ticks if run else 0, run.tick if run else 0)
    keyframes = list(replay.summary.index) if run.game.has_method("restore") else []
    if found := _first_bad_keyframe(start_run, keyframes):
        place, fault = found
        verdict = _failure(name, fault, run.verified_ticks, place.tick)
        cause = verdict.message
        if isinstance(fault, DivergedError):
            cause = f"restored from it, the game differs at tick {fault.tick}"
            cause += f", in {', '.join(fault.fields)}" if fault.fields else ""
        return replace(
            verdict,
            message=f"it plays from tick {replay.header.first_tick}, but not from its keyframe at tick {place.tick}: "
            f"{cause}; `replaykit selftest` looks for what restore() leaves out",
        )
    note = "it holds only baked scenes, so only its bytes were checked" if replay.header.simulation == SCENES else ""
    return Verdict(name, "ok", run.verified_ticks, message=note)


def verify_if_possible(path: str | os.PathLike[str], sim: SimLike, any_rules: bool) -> Verdict:
    """As `verify`, for one of many: a fault of the machine's, such as a file that cannot be read, is a verdict too."""
    try:
        return verify(path, sim, any_rules=any_rules)
    except MachineError as error:
        return Verdict(os.fspath(path), "unchecked", 0, 0, message=str(error).removeprefix(f"{os.fspath(path)}: "))


def verdict_of(path: str, fault: GameFault, first_tick: int) -> Verdict:
    status = _FIND_STATUSES.get(fault.kind, "diverged")
    fields = tuple(sorted(fault.marks)) if status == "diverged" and fault.has_fields else ()
    ticks = max(fault.tick - 1 - first_tick, 0)
    return Verdict(path, status, ticks, fault.tick, fields, fault.cause, fault.traceback)


def _verify_find(replay: Replay, find: Find, sim: SimLike) -> Verdict:
    if damage := replay.scan().fault:
        raise damage
    case = replace(Case.read(replay), restores=find.restores)
    try:
        if fault := _fault_in(case, find, sim):
            return verdict_of(replay.name, fault, case.header.first_tick)
    except RefusedSetupError:
        if case.ticks:  # otherwise its setup was all that it had, and to refuse that is a mend
            raise
    return Verdict(replay.name, "ok", len(case.ticks), message=f"its fault is gone: {find.cause}")


def _fault_in(case: Case, find: Find, sim: SimLike) -> GameFault | None:
    if find.kind in ("hash_order", "hang"):
        with Judge(anchored(sim), find.timeout) as judge:
            return judge.look_for(find.kind, case, find.examination).fault
    began = time.monotonic()
    for _ in range(_FIND_TRIES):
        if fault := examine(case, sim, find.examination).fault:
            return fault
        if find.kind != "desync" and time.monotonic() - began > _FIND_SECONDS:
            break
    return None


def _failure(name: str, error: ReplaykitError, checked_ticks: int, tick: int) -> Verdict:
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    cause = error.__cause__ if status == "crashed" else None
    return Verdict(
        name,
        status,
        ticks=checked_ticks,
        tick=getattr(error, "tick", tick),
        fields=getattr(error, "fields", ()),
        message=str(error).removeprefix(f"{name}: "),
        traceback="".join(format_exception(cause)) if cause else "",
    )


def _first_bad_keyframe(
    start_run: Callable[[], Run], places: Sequence[FilePosition]
) -> tuple[FilePosition, ReplaykitError] | None:
    """Restore keyframes as a seek does, each on a new instance, and play on from them.

    Building a game can cost more than a minute of its ticks. So some are always tried, and the rest if that is quick.
    """
    began, last = time.monotonic(), len(places) - 1
    spread = {round(last * part / (_SURE_KEYFRAMES - 1)) for part in range(_SURE_KEYFRAMES)}
    for number in sorted(range(len(places)), key=lambda number: number not in spread):
        if number not in spread and time.monotonic() - began > _KEYFRAME_SECONDS:
            break
        place = places[number]
        report_tick(place.tick)
        try:
            with closing(start_run()) as run:
                run.begin(place)
                while run.tick < place.tick + MIN_KEYFRAME_GAP_SECONDS * run.replay.header.tick_rate and run.step():
                    report_tick(run.tick + 1)
        except _FAULTS as error:
            return place, error
    return None


def _play(run: Run) -> None:
    try:
        run.begin(thorough=True)
        report_tick(run.tick + 1)
        while run.step():
            report_tick(run.tick + 1)
    except DivergedError as first:
        # Fast games have digests only on some ticks, but always within a second.
        last = run.tick + run.replay.header.tick_rate
        with suppress(ReplaykitError):
            while run.divergence and not run.divergence.fields and run.tick < last and run.step():
                pass
        raise run.divergence or first from None
