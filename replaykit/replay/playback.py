"""Plays a replay again, checking every tick."""

import os
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from replaykit.core.checksum import differing_fields, fingerprint
from replaykit.core.errors import (
    ContractError,
    CorruptError,
    CrashedError,
    DivergedError,
    IncompatibleError,
    UsageError,
    warn,
)
from replaykit.core.match import Command, Setup
from replaykit.core.readouts import Readout
from replaykit.core.times import format_time
from replaykit.replay.building import OtherRulesError, build_for, factory_of
from replaykit.replay.commands import CommandReader
from replaykit.replay.growing import GrowingReplay
from replaykit.replay.logs import LogReader
from replaykit.replay.platforms import compare_with_here
from replaykit.replay.reader import Expected, Replay, Step
from replaykit.replay.records import SCENES, FilePosition
from replaykit.simulation.contract import Factory, SimLike
from replaykit.simulation.game import Game

if TYPE_CHECKING:
    from replaykit.replay.baked import BakedPlayback


class Run:
    """One instance of a simulation, going forward through a replay from its first tick or from a keyframe.

    It raises `DivergedError` at the first wrong checksum, and may be stepped on after that.
    """

    def __init__(self, replay: Replay, factory: Factory, *, any_rules: bool = False) -> None:
        self.replay = replay
        self.start: FilePosition | None = None
        self.divergence: DivergedError | None = None
        self.checked_ticks = 0
        self._unchecked: dict[int, int] = {}
        self._late: DivergedError | None = None
        self._steps: Generator[Step] | None = None
        try:
            self.game = build_for(replay.header, factory, any_rules=any_rules)
        except OtherRulesError as error:
            raise IncompatibleError(
                f"{replay.name}: it was recorded under {error}; use the build that recorded it, "
                "`verify --any-rules`, or `bless`"
            ) from None
        except IncompatibleError as error:
            raise IncompatibleError(f"{replay.name}: {error}") from None

    @property
    def tick(self) -> int:
        return self.game.tick

    @property
    def verified_ticks(self) -> int:
        """How many steps of the replay lead up to the last tick that was as recorded."""
        return max(self.checked_ticks - self.replay.header.first_tick, 0)

    def begin(self, start: FilePosition | None = None, *, thorough: bool = False) -> None:
        self.start = start
        self._steps = self.replay.steps(start, thorough=thorough, late=self._check_late)
        if start is None:
            self._check(next(self._steps)[1])
        else:
            keyframe = self.replay.keyframe(start)
            self.game.restore(keyframe.state, start.tick)
            self._check_restored(start, keyframe.checksum)

    def step(self) -> bool:
        """Play one tick. Return False if there is none."""
        assert self._steps, "a run begins before it steps"
        if (step := next(self._steps, None)) is None:
            return False
        self.game.step(step[0])
        self._check(step[1])
        return True

    def close(self) -> None:
        if self._steps:
            self._steps.close()
        self.game.close()

    def _check_restored(self, start: FilePosition, checksum: int) -> None:
        actual = self.game.fingerprint()
        if actual.checksum != checksum:
            stored = self.replay.keyframe(start).state  # read again, since the game may have changed what it was given
            fields = actual.fields_unlike(fingerprint(stored))
            self.divergence = _divergence(self.replay, self.tick, fields, self.tick)
            raise self.divergence
        self.checked_ticks = self.tick

    def _check_late(self, tick: int, expected: Expected) -> None:
        if self._unchecked.pop(tick, expected.checksum) != expected.checksum:
            self._late = self._late or _divergence(self.replay, tick, [], tick)

    def _check(self, expected: Expected | None) -> None:
        first = self.divergence
        if expected is None and isinstance(self.replay, GrowingReplay):
            self._unchecked[self.tick] = self.game.fingerprint().checksum
        if late := self._late:
            self._late, self.divergence = None, first or late
            if not first:
                raise late
        if expected is None or (first and (first.fields or expected.digests is None)):
            return
        actual = self.game.fingerprint()
        if not first and actual.checksum == expected.checksum:
            self.checked_ticks = self.tick
            return
        fields = (
            []
            if expected.digests is None
            else differing_fields(actual.fields, actual.digests, expected.fields, expected.digests)
        )
        self.divergence = _divergence(self.replay, first.tick if first else self.tick, fields, self.tick)
        if not first:
            raise self.divergence


@dataclass
class PlayHistory:
    """What a game's instances have shown so far, for the playbacks of one replay to share.

    Attributes:
        played_to: the last tick that an instance has reached as recorded, from the replay's first.
    """

    played_to: int = -1
    trusts_keyframes: bool = True


class Playback:
    """Plays a replay, with seeking. Use it in a `with` block.

    Args:
        path: the replay. Of a truncated one, the whole part is used, with a warning.
        sim: as for `Recorder`. By default, the installed simulation that the replay names.
        allow_divergence: whether a state that is not the recorded one is a warning, and not an error.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | Replay,
        sim: SimLike = None,
        *,
        allow_divergence: bool = False,
    ) -> None:
        replay = path if isinstance(path, Replay) else Replay(path)
        if not isinstance(path, Replay):
            replay.usable()
        self._open(replay, sim, allow_divergence, PlayHistory())

    def _open(self, replay: Replay, sim: SimLike, allow_divergence: bool, history: PlayHistory) -> None:
        self._replay, self._factory = replay, factory_for(replay, sim)
        self._allow_divergence, self._history = allow_divergence, history
        self._run = Run(self._replay, self._factory)
        history.trusts_keyframes &= self._run.game.has_method("restore")
        self._broken = False
        self._baked: BakedPlayback | None = None
        self._logs, self._commands = LogReader(replay), CommandReader(replay)
        try:
            self._advance(0, begin=True)
        except BaseException:
            self.close()
            raise

    @property
    def tick(self) -> int:
        """How many steps lie behind the present state."""
        return self._run.tick

    @property
    def first_tick(self) -> int:
        """The tick that it begins with. That is 0, unless the replay begins at a keyframe."""
        return self._replay.header.first_tick

    @property
    def ticks(self) -> int:
        """The last tick."""
        return self._replay.summary.ticks

    @property
    def sim(self) -> Any:
        """The simulation at `tick`. Stepping or seeking may replace it with another instance."""
        return self._run.game.sim

    @property
    def setup(self) -> Setup:
        """The seed, the count of players and the options that the match was recorded with."""
        return self._replay.header.setup

    @property
    def metadata(self) -> Mapping[str, Any]:
        return self._replay.header.metadata

    @property
    def commands(self) -> list[Command]:
        """Those of the step that led to `tick`."""
        return self._commands.at(self.tick)

    @property
    def readouts(self) -> dict[str, Readout]:
        """The game's at `tick`, and the numbers and texts that were logged."""
        if self._replay.header.simulation == SCENES and self._replay.summary.index.baked_chunks:
            from replaykit.replay.baked import BakedPlayback, baked_stage  # it loads Pillow, which `verify` must not

            self._baked = self._baked or BakedPlayback(self._replay, *baked_stage(self._replay))
            self._baked.seek(self.tick)
            return self._baked.readouts
        return self._run.game.readouts() | self._logs.readouts(self.tick)

    def __iter__(self) -> Iterator[int]:
        """Yield the present tick, and then step to each later one and yield that."""
        yield self.tick
        while self.step():
            yield self.tick

    def step(self) -> bool:
        """Play one tick. At the end, do nothing and return False."""
        if self.tick >= self.ticks:
            return False
        self._go(self.tick + 1, None)
        return True

    def seek(self, tick: int) -> None:
        """Go to any tick, from the nearest keyframe before it if that is quicker."""
        check_has_tick(self._replay, tick)
        self._go(tick, self._replay.summary.index.before(tick) if self._history.trusts_keyframes else None)

    def close(self) -> None:
        self._commands.close()
        self._run.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _go(self, tick: int, keyframe: FilePosition | None) -> None:
        # A new instance costs more than a second's steps do.
        saves_time = keyframe is not None and keyframe.tick - self.tick > self._replay.header.tick_rate
        try:
            if tick < self.tick or saves_time or self._broken:
                self._restart(keyframe)
            self._advance(tick)
        except (DivergedError, CrashedError, ContractError):
            if (start := self._run.start) is None:
                raise
            failed = self.tick
            self._history.trusts_keyframes = False
            self._restart(None)
            self._advance(failed)
            if not self._run.divergence:
                warn(
                    f"{self._replay.name}: restore() is incomplete or wrong: from the keyframe at tick {start.tick} "
                    f"the game diverges at tick {failed}, and from tick {self.first_tick} it does not; "
                    "seeking will be slow"
                )
            self._advance(tick)

    def _restart(self, keyframe: FilePosition | None) -> None:
        self._run.close()
        self._run = Run(self._replay, self._factory)
        self._broken = True
        if keyframe:
            self._run.begin(keyframe)
        self._advance(self.tick, begin=not keyframe)

    def _advance(self, tick: int, *, begin: bool = False) -> None:
        """Step up to a tick. Whatever stops that, the instance is not trusted with another step."""
        run, self._broken = self._run, True
        while begin or run.tick < tick:
            try:
                if begin:
                    begin = False
                    run.begin()
                elif not run.step():
                    raise CorruptError(f"{self._replay.name}: it has {run.tick} ticks, not the {self.ticks} it claims")
            except DivergedError as error:
                if run.start:
                    raise
                explained = DivergedError(f"{error}; {self._leak_hint(error.tick)}", error.tick, error.fields)
                if not self._allow_divergence:
                    raise explained from None
                self._history.trusts_keyframes = False
                warn(str(explained))
        if not (run.start or run.divergence):
            self._history.played_to = max(self._history.played_to, run.checked_ticks)
        self._broken = False

    def _leak_hint(self, tick: int) -> str:
        """`verify` builds one instance in a fresh process. Seeking and filming build several in one."""
        if tick <= self._history.played_to:
            return (
                "an earlier instance of the game played this tick as recorded, so state probably leaks between "
                "instances, through a global or a class attribute; `replaykit selftest` looks for that"
            )
        return "if `replaykit verify` passes, state leaks between the game's instances; try `replaykit selftest`"


class Seeker(Playback):
    """replaykit's own playback. It offers the handle, and says what a seek would cost."""

    def __init__(
        self, replay: Replay, sim: SimLike, *, allow_divergence: bool = False, history: PlayHistory | None = None
    ) -> None:
        self._open(replay, sim, allow_divergence, history or PlayHistory())

    @property
    def game(self) -> Game:
        """The game at `tick`. Stepping or seeking may replace it."""
        return self._run.game

    @property
    def logs(self) -> LogReader:
        return self._logs

    def nearest_start(self, tick: int) -> int:
        """Return the last tick, up to this one, that can be reached without playing those before it."""
        place = self._replay.summary.index.before(tick) if self._history.trusts_keyframes else None
        return place.tick if place else self.first_tick


def factory_for(replay: Replay, sim: SimLike, *, for_sake_of: str = "") -> Factory:
    """`for_sake_of` is what is wanted of the game that baked scenes would not give."""
    try:
        return factory_of(replay.header, sim)
    except IncompatibleError as error:
        is_baked = for_sake_of and sim is None and replay.summary.index.baked_chunks
        need = f"baked scenes do not hold {for_sake_of}, so it needs its game, and " if is_baked else ""
        raise IncompatibleError(f"{replay.name}: {need}{error}") from None


def check_has_tick(replay: Replay, tick: int) -> None:
    first, last = replay.header.first_tick, replay.summary.ticks
    if not first <= tick <= last:
        raise UsageError(f"{replay.name}: there is no tick {tick}; it runs from {first} to {last}")


def check_has_game(replay: Replay, consequence: str) -> None:
    if replay.header.simulation == SCENES:
        raise UsageError(f"{replay.name} holds only baked scenes, so {consequence}")


def _divergence(replay: Replay, tick: int, fields: list[str], fields_tick: int) -> DivergedError:
    message = f"{replay.name}: diverged at tick {tick} ({format_time(tick / replay.header.tick_rate)})"
    if fields:
        message += f", in {', '.join(fields)}" + (f" (as of tick {fields_tick})" if fields_tick != tick else "")
    if replay.header.opening:
        message += f"; it begins at a keyframe, at tick {replay.header.first_tick}, so restore() may be at fault"
    return DivergedError(f"{message}; {compare_with_here(replay.header.platform)}", tick, fields)
