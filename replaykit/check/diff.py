"""Finds where two runs of a match part: two recordings, a recording and this build, or two builds."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any, Literal

from replaykit.adapters.connection import ProgramConnection
from replaykit.adapters.remote import RemoteSimulation
from replaykit.check.differences import Difference, differences
from replaykit.core.checksum import differing_fields, fingerprint
from replaykit.core.errors import DivergedError, IncompatibleError, ReplaykitError, UsageError
from replaykit.core.match import Command
from replaykit.core.packing import pack, unpack
from replaykit.core.values import canonical, plain, plain_state
from replaykit.replay.building import restore_opening
from replaykit.replay.playback import Run, Seeker, factory_for
from replaykit.replay.reader import Replay, Step
from replaykit.simulation.contract import SimLike
from replaykit.simulation.game import Game

_RECENT_COMMANDS = 5
_BATCH_TICKS, _BATCH_BYTES = 100, 2**26


@dataclass(frozen=True)
class DiffResult:
    """Where runs `a` and `b` part, or that they are the `same` up to `tick`.

    Attributes:
        values_tick: the tick that `values` are of, which is later than `tick` if they come from a keyframe.
        counts: how many places differ in each field. `values` has only the first few.
        commands: the last few up to `tick`, each with the tick that it led to.
    """

    a: str
    b: str
    kind: Literal["same", "setup", "commands", "state"]
    tick: int
    fields: Sequence[str] = ()
    values_tick: int | None = None
    values: Sequence[Difference] = ()
    counts: Mapping[str, int] = field(default_factory=dict)
    commands: Sequence[tuple[int, Command]] = ()

    def with_values(self, tick: int, a: Mapping[str, Any], b: Mapping[str, Any], most: int) -> "DiffResult":
        values, counts = differences(a, b, most)
        return replace(self, fields=self.fields or list(counts), values_tick=tick, values=values, counts=counts)


def diff_recordings(a: Replay, b: Replay, sim: SimLike, most: int) -> DiffResult:
    """It needs no simulation, but with one it can give values where only one file has a keyframe."""
    last = min(a.usable().ticks, b.usable().ticks)
    setups = [
        {key: each.header.encode()[key] for key in ("simulation", "tick_rate", "seed", "players", "options")}
        for each in (a, b)
    ]
    if canonical(setups[0]) != canonical(setups[1]):
        return DiffResult(a.name, b.name, "setup", 0).with_values(0, setups[0], setups[1], most)
    first = max(a.header.first_tick, b.header.first_tick)
    if first > last:
        raise UsageError(
            f"{a.name} and {b.name} share no tick: one ends at {last:,}, and the other begins at {first:,}"
        )
    pairs = enumerate(zip(steps_between(a, first, last), steps_between(b, first, last), strict=False), first)
    for tick, ((ours, left), (theirs, right)) in pairs:
        if tick > first and (ours or theirs) and canonical(ours) != canonical(theirs):
            values = [{"commands": plain(commands, "commands")} for commands in (ours, theirs)]
            result = DiffResult(a.name, b.name, "commands", tick, commands=commands_up_to(a, tick - 1))
            return result.with_values(tick, values[0], values[1], most)
        if left and right and left.checksum != right.checksum:
            # Digests are not on every tick of a fast game.
            later = islice(((x, y) for _, ((_, x), (_, y)) in pairs), int(a.header.tick_rate))
            digested = (
                (x, y)
                for x, y in chain([(left, right)], later)
                if x and y and x.digests is not None and y.digests is not None
            )
            fields = next(
                (differing_fields(x.fields, x.digests or b"", y.fields, y.digests or b"") for x, y in digested), []
            )
            return _at_next_keyframe(
                DiffResult(a.name, b.name, "state", tick, fields, commands=commands_up_to(a, tick)), a, b, sim, most
            )
    return DiffResult(a.name, b.name, "same", last)


def diff_with_recording(replay: Replay, sim: SimLike, most: int) -> DiffResult:
    """Play a replay on this build, and on past a divergence to the next keyframe."""
    summary, names = replay.usable(), ("this build", "the recording")
    with closing(Run(replay, factory_for(replay, sim), any_rules=True)) as run:
        try:
            run.begin()
            while run.tick < summary.ticks and run.step():
                pass
            return DiffResult(*names, "same", run.tick)
        except DivergedError as first:
            tick, place = first.tick, summary.index.from_tick(first.tick)
        goal = place.tick if place else min(tick + int(replay.header.tick_rate), summary.ticks)
        with suppress(ReplaykitError):
            while run.tick < goal and run.step():
                pass
        result = DiffResult(
            *names,
            "state",
            tick,
            run.divergence.fields if run.divergence else (),
            commands=commands_up_to(replay, tick),
        )
        if place is None or run.tick != place.tick:
            return result
        return result.with_values(place.tick, plain_state(run.game.state()), replay.keyframe(place).state, most)


def diff_builds(replay: Replay, sim: SimLike, command: str, timeout: float, most: int) -> DiffResult:
    """Give this build and another the same letters. What was recorded plays no part."""
    last, header, names = replay.usable().ticks, replay.header, ("this build", "the other")
    with (
        closing(ProgramConnection(command, timeout)) as connection,  # before this game can change the current folder
        closing(Run(replay, factory_for(replay, sim), any_rules=True)) as run,
    ):
        other = start_build(connection, replay)
        tick, ours = header.first_tick, plain_state(run.game.state())
        if fingerprint(ours).checksum == fingerprint(other.state()).checksum:
            for batch in _batches(run.game, steps_between(replay, tick + 1, last)):
                agreed = other.play([(commands, checksum) for commands, checksum, _ in batch])
                if agreed < len(batch):
                    tick, ours = tick + agreed + 1, unpack(batch[agreed][2])
                    break
                tick += agreed
            else:
                return DiffResult(*names, "same", tick)
        return DiffResult(*names, "state", tick, commands=commands_up_to(replay, tick)).with_values(
            tick, ours, other.state(), most
        )


def start_build(connection: ProgramConnection, replay: Replay) -> RemoteSimulation:
    """Return another process's game, at a replay's first tick."""
    header, command = replay.header, connection.command
    other = RemoteSimulation(connection, header.setup, header.simulation)
    if other.name != header.simulation:
        raise IncompatibleError(f"`{command}` offers {other.name!r}, and {replay.name} is of {header.simulation!r}")
    if header.opening and not hasattr(other, "restore"):
        raise IncompatibleError(f"{replay.name} begins at a keyframe, and `{command}` has no restore()")
    restore_opening(Game(other), header.opening)
    return other


def steps_between(replay: Replay, first: int, last: int) -> Iterator[Step]:
    """Yield the steps that lead to the ticks from `first` to `last`."""
    return islice(replay.steps(), first - replay.header.first_tick, last + 1 - replay.header.first_tick)


def _batches(game: Game, steps: Iterable[Step]) -> Iterator[list[tuple[list[Command], int, bytes]]]:
    """Play ahead, keeping states, so that a far machine need not be asked about each tick in turn."""
    batch: list[tuple[list[Command], int, bytes]] = []
    size = 0
    for commands, _ in steps:
        sent = deepcopy(list(commands))
        try:
            game.step(commands)
        except ReplaykitError:
            yield batch  # the builds may have parted before this crash
            raise
        state = plain_state(game.state())
        batch.append((sent, fingerprint(state).checksum, pack(state)))
        if (size := size + len(batch[-1][2])) > _BATCH_BYTES or len(batch) == _BATCH_TICKS:
            yield batch
            batch, size = [], 0
    yield batch


def _at_next_keyframe(result: DiffResult, a: Replay, b: Replay, sim: SimLike, most: int) -> DiffResult:
    ticks = [{place.tick for place in each.summary.index if place.tick >= result.tick} for each in (a, b)]
    for tick in sorted({min(each) for each in (*ticks, ticks[0] & ticks[1]) if each}):
        with suppress(ReplaykitError):
            return result.with_values(tick, _recorded_state(a, tick, sim), _recorded_state(b, tick, sim), most)
    return result


def _recorded_state(replay: Replay, tick: int, sim: SimLike) -> Mapping[str, Any]:
    """Take a state from a keyframe, or else from this build if that plays the replay as it was recorded."""
    if (place := replay.summary.index.before(tick)) and place.tick == tick:
        return replay.keyframe(place).state
    with Seeker(replay, sim) as playback:
        playback.seek(tick)
        return plain_state(playback.game.state())


def commands_up_to(replay: Replay, last: int) -> list[tuple[int, Command]]:
    first = replay.header.first_tick
    steps = enumerate(steps_between(replay, first, last), first)
    return list(deque(((tick, command) for tick, (commands, _) in steps for command in commands), _RECENT_COMMANDS))
