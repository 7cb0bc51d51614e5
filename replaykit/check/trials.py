"""The runs that `selftest` compares. Each is a job for a `Worker`, and plays the same letters in its own way."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from copy import deepcopy
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from replaykit.core.checksum import Fingerprint
from replaykit.core.errors import CrashedError
from replaykit.core.match import Command, Setup
from replaykit.core.packing import pack, unpack
from replaykit.core.times import Span
from replaykit.core.values import plain, plain_state
from replaykit.replay.bots import bot_commands
from replaykit.simulation.contract import Factory, ask, build_newest, can, close, fingerprint_of, identify
from replaykit.simulation.loading import locate
from replaykit.workers.process import Pulse

OBSERVERS = ("scene", "cues", "bot", "view", "readouts", "picture", "refuse", "stage")

_RESTORE_POINTS = 24
_TICKS_PAST_RESTORE = 600


class TrialMatch(NamedTuple):
    """A match to try: for each tick after 0, the commands that lead to it."""

    sim: Factory | str
    setup: Setup
    letters: Sequence[Sequence[Command]] = ()

    def build(self, resources: ExitStack, seed_shift: int = 0) -> Any:
        setup = dataclasses.replace(deepcopy(self.setup), seed=self.setup.seed + seed_shift)
        factory = locate(self.sim)
        sim = build_newest(factory, setup) if setup.rules_version is None else factory(setup)
        resources.callback(close, sim)
        return sim

    def step(self, sim: Any, tick: int, pulse: Pulse) -> None:
        pulse(tick)
        ask(sim, "step", tick, deepcopy(list(self.letters[tick - 1])))


class Mismatch(NamedTuple):
    """The first tick at which a run left the reference."""

    tick: int
    fields: list[str]
    detail: str = ""


class Reference(NamedTuple):
    """What the reference run learnt of the game."""

    trace: list[Fingerprint]
    methods: list[str]
    float_fields: list[str]


def first_mismatch(
    reference: Sequence[Fingerprint], trace: Iterator[Fingerprint], first_tick: int = 0
) -> Mismatch | None:
    for tick, actual in enumerate(trace, first_tick):
        if actual.checksum != reference[tick].checksum:
            return Mismatch(tick, actual.fields_unlike(reference[tick]))
    return None


def with_bots(pulse: Pulse, game: TrialMatch, duration: Span | None) -> TrialMatch:
    """Let the bots write the letters."""
    with ExitStack() as resources:
        sim, letters = game.build(resources), list[Sequence[Command]]()
        rate = identify(sim).tick_rate
        ticks = round(duration.at_rate(rate) * rate) if duration else min(max(round(60 * rate), 600), 3600)
        while len(letters) < ticks and not getattr(sim, "finished", False):
            commands = bot_commands(sim, range(game.setup.players), len(letters))
            letters.append([Command(**plain(command, "a bot's command")) for command in commands])
            game._replace(letters=letters).step(sim, len(letters), pulse)
        return game._replace(letters=letters)


def reference_run(pulse: Pulse, game: TrialMatch) -> Reference:
    with ExitStack() as resources:
        sim = game.build(resources)
        trace = list(_trace(pulse, game, sim))
        floats = [name for name, value in sim.state().items() if _has_floats(plain(value, name))]
        return Reference(trace, [method for method in (*OBSERVERS, "restore") if can(sim, method)], floats)


def plain_run(pulse: Pulse, game: TrialMatch, reference: Sequence[Fingerprint]) -> Mismatch | None:
    with ExitStack() as resources:
        return first_mismatch(reference, _trace(pulse, game, game.build(resources)))


def run_beside_another(pulse: Pulse, game: TrialMatch, reference: Sequence[Fingerprint]) -> Mismatch | None:
    """Play twice in one process, and then taking turns with an instance of another seed."""
    if mismatch := plain_run(pulse, game, reference) or plain_run(pulse, game, reference):
        return mismatch
    with ExitStack() as resources:
        sim, other = game.build(resources), game.build(resources, seed_shift=1)

        def trace() -> Iterator[Fingerprint]:
            for tick, reached in enumerate(_trace(pulse, game, sim)):
                yield reached
                if not getattr(other, "finished", False):
                    ask(other, "step", tick + 1, bot_commands(other, range(game.setup.players), tick))

        return first_mismatch(reference, trace())


def observed_run(pulse: Pulse, game: TrialMatch, reference: Sequence[Fingerprint], method: str) -> Mismatch | None:
    """Call a method at every tick. It may change the state at once, or only what a later step will do."""
    with ExitStack() as resources:
        sim = game.build(resources)

        def trace() -> Iterator[Fingerprint]:
            for tick, _ in enumerate(_trace(pulse, game, sim)):
                for arguments in _calls(game, method, tick):
                    if isinstance(result := ask(sim, method, tick, *arguments), Iterator):
                        list(result)
                yield fingerprint_of(sim, tick)

        return first_mismatch(reference, trace())


def restored_runs(pulse: Pulse, game: TrialMatch, reference: Sequence[Fingerprint]) -> Mismatch | None:
    """Restore fresh instances from states as a file holds them, at uneven ticks, and run each well on."""
    last = len(game.letters)
    points = {round(0.8 * last * share**1.5) for share in np.linspace(0, 1, _RESTORE_POINTS)}
    with ExitStack() as resources:
        original = game.build(resources)
        for tick, _ in enumerate(_trace(pulse, game, original)):
            if tick not in points:
                continue
            state = unpack(pack(plain_state(original.state())))
            with ExitStack() as own:
                try:
                    ask(sim := game.build(own), "restore", tick, state)
                    mismatch = first_mismatch(
                        reference, islice(_trace(pulse, game, sim, tick), _TICKS_PAST_RESTORE), tick
                    )
                except CrashedError as error:
                    return Mismatch(error.tick, [], f"restored at tick {tick}, {error}")
            if mismatch:
                return mismatch._replace(detail=f"restored at tick {tick}")
    return None


def _calls(game: TrialMatch, method: str, tick: int) -> list[tuple[object, ...]]:
    if method in ("bot", "view"):
        return [(player,) for player in range(game.setup.players)]
    if method == "refuse":
        return [(deepcopy(command),) for letter in game.letters[tick : tick + 1] for command in letter]
    return [()] if method != "stage" or tick == 0 else []


def _trace(pulse: Pulse, game: TrialMatch, sim: Any, first_tick: int = 0) -> Iterator[Fingerprint]:
    yield fingerprint_of(sim, first_tick)
    for tick in range(first_tick + 1, len(game.letters) + 1):
        game.step(sim, tick, pulse)
        yield fingerprint_of(sim, tick)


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
