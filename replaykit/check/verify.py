"""Play a replay from tick 0, and say whether it is still the same match."""

import os
from contextlib import closing, suppress
from dataclasses import dataclass, field
from traceback import format_exception
from typing import Literal

from replaykit.core.errors import (
    ContractError,
    CorruptError,
    CrashedError,
    DivergedError,
    IncompatibleError,
    ReplaykitError,
    TruncatedError,
)
from replaykit.replay.playback import Run, factory_for
from replaykit.replay.reader import Replay
from replaykit.simulation.contract import SimLike
from replaykit.workers.process import report_tick

Status = Literal["ok", "diverged", "crashed", "truncated", "corrupt", "incompatible"]

EXIT_CODES: dict[Status, int] = {
    "ok": 0,
    "diverged": 1,
    "crashed": 1,
    "truncated": 3,
    "corrupt": 3,
    "incompatible": 4,
}
_STATUSES: dict[type[ReplaykitError], Status] = {
    DivergedError: "diverged",
    CrashedError: "crashed",
    ContractError: "crashed",
    TruncatedError: "truncated",
    CorruptError: "corrupt",
    IncompatibleError: "incompatible",
}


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
    """Check a replay's bytes, and every tick against the simulation. The earliest fault wins.

    `sim` is as for `Playback`. A fault in the replay or the simulation is returned, not raised.
    With `any_rules`, a replay of another rules version is played under the newest.
    """
    run = None
    try:
        replay = Replay(path)
        with closing(Run(replay, factory_for(replay, sim), any_rules=any_rules)) as run:
            _play(run)
    except tuple(_STATUSES) as error:
        status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
        cause = error.__cause__ if status == "crashed" else None
        return Verdict(
            os.fspath(path),
            status,
            ticks=run.checked_ticks if run else 0,
            tick=getattr(error, "tick", run.tick if run else 0),
            fields=getattr(error, "fields", ()),
            message=str(error).removeprefix(f"{os.fspath(path)}: "),
            traceback="".join(format_exception(cause)) if cause else "",
        )
    return Verdict(os.fspath(path), "ok", run.checked_ticks)


def _play(run: Run) -> None:
    try:
        run.begin(thorough=True)
        report_tick(1)
        while run.step():
            report_tick(run.tick + 1)
    except DivergedError as first:
        # Fast games have digests only on some ticks, but always within a second.
        last = run.tick + run.replay.header.tick_rate
        with suppress(ReplaykitError):
            while run.divergence and not run.divergence.fields and run.tick < last and run.step():
                pass
        raise run.divergence or first from None
