"""The runs that `selftest` compares. Each is a job for a `Worker`, and plays the same letters in its own way."""

import dataclasses
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from copy import deepcopy
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from replaykit.adapters.remote import RemoteSimulation
from replaykit.core.checksum import Fingerprint
from replaykit.core.errors import ContractError, CrashedError
from replaykit.core.match import Command, Setup
from replaykit.core.packing import pack, unpack
from replaykit.core.times import Span
from replaykit.core.values import plain, plain_state
from replaykit.replay.building import game_for, restore_opening
from replaykit.replay.records import Keyframe
from replaykit.simulation.bots import bot_commands
from replaykit.simulation.contract import OPTIONAL_METHODS, Factory
from replaykit.simulation.game import Game, build_sim, sim_errors
from replaykit.simulation.loading import locate
from replaykit.workers.process import report_tick

OBSERVERS = tuple(method for method in OPTIONAL_METHODS if method not in ("control", "restore", "close"))
"""The methods that must only look, and that a trial can call."""

_RESTORE_POINTS = 24
_TICKS_PAST_RESTORE = 600
_EVERY_TICK_SECONDS = 60


Trace = Mapping[int, Fingerprint]
"""A run's states, by rising tick."""


class TrialMatch(NamedTuple):
    """A match to try: for each tick after the first, the commands that lead to it."""

    sim: Factory | str
    setup: Setup
    letters: Sequence[Sequence[Command]] = ()
    opening: Keyframe | None = None

    @property
    def first_tick(self) -> int:
        return self.opening.tick if self.opening else 0

    @property
    def last_tick(self) -> int:
        return self.first_tick + len(self.letters)

    def build(self, resources: ExitStack) -> Game:
        """Return a game at the first tick."""
        game = self.build_new(resources)
        restore_opening(game, self.opening)
        return game

    def build_new(self, resources: ExitStack, seed_shift: int = 0) -> Game:
        """Return a game that has not been restored."""
        setup = dataclasses.replace(deepcopy(self.setup), seed=self.setup.seed + seed_shift)
        with sim_errors("__init__"):
            sim = build_sim(locate(self.sim), setup)
        return resources.enter_context(closing(game_for(sim, self.opening)))

    def step(self, game: Game) -> None:
        report_tick(game.tick + 1)
        game.step(deepcopy(self.letters[game.tick - self.first_tick]))


class Mismatch(NamedTuple):
    """The first tick at which a run left the reference."""

    tick: int
    fields: list[str]
    detail: str = ""


class Reference(NamedTuple):
    """What the reference run learnt of the game."""

    trace: Trace
    methods: list[str]
    float_fields: list[str]
    is_program: bool


def first_mismatch(reference: Trace, trace: Iterator[Fingerprint], first_tick: int | None = None) -> Mismatch | None:
    for tick, actual in enumerate(trace, min(reference) if first_tick is None else first_tick):
        if actual.checksum != reference[tick].checksum:
            return Mismatch(tick, actual.fields_unlike(reference[tick]))
    return None


def with_bots(match: TrialMatch, duration: Span | None) -> TrialMatch:
    """Let the bots write the letters."""
    with ExitStack() as resources:
        game, letters = match.build(resources), list[Sequence[Command]]()
        rate = game.identity.tick_rate
        ticks = round(duration.at_rate(rate) * rate) if duration else min(max(round(60 * rate), 600), 3600)
        while len(letters) < ticks and not game.finished:
            commands = bot_commands(game, range(match.setup.players))
            letters.append([Command(**plain(command, "a bot's command")) for command in commands])
            match._replace(letters=letters).step(game)
        return match._replace(letters=letters)


def reference_run(match: TrialMatch) -> Reference:
    with ExitStack() as resources:
        game = match.build(resources)
        trace = dict(enumerate(_trace(match, game), match.first_tick))
        floats = [name for name, value in game.state().items() if _has_floats(plain(value, name))]
        methods = [method for method in OPTIONAL_METHODS if game.has_method(method)]
        return Reference(trace, methods, floats, isinstance(game.sim, RemoteSimulation))


def plain_run(match: TrialMatch, reference: Trace) -> Mismatch | None:
    with ExitStack() as resources:
        return first_mismatch(reference, _trace(match, match.build(resources)))


def run_beside_another(match: TrialMatch, reference: Trace) -> Mismatch | None:
    """Play twice in one process, and then taking turns with an instance of another seed."""
    if mismatch := plain_run(match, reference) or plain_run(match, reference):
        return mismatch
    with ExitStack() as resources:
        game, other = match.build(resources), match.build_new(resources, seed_shift=1)

        def trace() -> Iterator[Fingerprint]:
            for reached in _trace(match, game):
                yield reached
                if not other.finished:
                    other.step(bot_commands(other, range(match.setup.players)))

        return first_mismatch(reference, trace())


def observed_run(match: TrialMatch, reference: Trace, method: str) -> Mismatch | None:
    """Call a method at every tick. It may change the state at once, or only what a later step will do."""
    with ExitStack() as resources:
        game = match.build(resources)

        def trace() -> Iterator[Fingerprint]:
            for tick, _ in enumerate(_trace(match, game), match.first_tick):
                for arguments in _calls(match, method, tick):
                    with suppress(ContractError):  # `unusable_results` reports that
                        game.call_sim(method, *arguments)
                yield game.fingerprint()

        return first_mismatch(reference, trace())


def unusable_results(match: TrialMatch) -> dict[str, Mismatch]:
    """Return, for each method that gives something that cannot be drawn, where it first does."""
    # Each trial has a new process, and only this one needs the code that reads models and images.
    from replaykit.check.results import ResultChecker

    with ExitStack() as resources:
        game = match.build(resources)
        checker = ResultChecker(game, match.setup.players)
        for _ in _trace(match, game):
            checker.check_tick()
        return {method: Mismatch(tick, [], cause) for method, (tick, cause) in checker.faults.items()}


def restored_runs(match: TrialMatch, reference: Trace) -> Mismatch | None:
    """Restore fresh instances from states as a file holds them, at uneven ticks, and run each well on."""
    points = {
        match.first_tick + round(0.8 * len(match.letters) * share**1.5) for share in np.linspace(0, 1, _RESTORE_POINTS)
    }
    with ExitStack() as resources:
        original = match.build(resources)
        for tick, _ in enumerate(_trace(match, original), match.first_tick):
            if tick in points:
                with ExitStack() as own:
                    state = _stored_state(original)
                    if mismatch := _run_restored(
                        match, reference, match.build_new(own), state, tick, _TICKS_PAST_RESTORE
                    ):
                        return mismatch
    return None


def restored_at_every_tick(match: TrialMatch, reference: Trace) -> Mismatch | int:
    """Play each tick on a new instance, restored from the one before. If all goes well, return the tick reached.

    That is short of the end if the game is slow to build.
    """
    give_up_at = time.monotonic() + _EVERY_TICK_SECONDS
    with ExitStack() as resources:
        game = match.build(resources)
        while game.tick < match.last_tick and time.monotonic() < give_up_at:
            state, tick = _stored_state(game), game.tick
            resources.close()
            game = match.build_new(resources)
            if mismatch := _run_restored(match, reference, game, state, tick, 1):
                return mismatch
        return game.tick


def _stored_state(game: Game) -> Any:
    return unpack(pack(plain_state(game.state())))


def _run_restored(
    match: TrialMatch, reference: Trace, game: Game, state: Any, tick: int, ticks: int
) -> Mismatch | None:
    try:
        game.restore(state, tick)
        mismatch = first_mismatch(reference, islice(_trace(match, game), ticks + 1), tick)
    except (CrashedError, ContractError) as error:
        return Mismatch(game.tick, [], f"restored at tick {tick}, {error}")
    return mismatch._replace(detail=f"restored at tick {tick}") if mismatch else None


def _calls(match: TrialMatch, method: str, tick: int) -> list[tuple[object, ...]]:
    if method in ("bot", "view"):
        return [(player,) for player in range(match.setup.players)]
    if method == "refuse":
        number = tick - match.first_tick
        return [(deepcopy(command),) for letter in match.letters[number : number + 1] for command in letter]
    return [()] if method != "stage" or tick == match.first_tick else []


def _trace(match: TrialMatch, game: Game) -> Iterator[Fingerprint]:
    """Play from the game's tick to the end."""
    yield game.fingerprint()
    while game.tick < match.last_tick:
        match.step(game)
        yield game.fingerprint()


def _has_floats(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return (
            any(_has_floats(value[name]) for name in value.dtype.names)
            if value.dtype.names
            else value.dtype.kind in "fc"
        )
    if isinstance(value, dict | list):
        return any(map(_has_floats, value.values() if isinstance(value, dict) else value))
    return isinstance(value, float | np.floating)
