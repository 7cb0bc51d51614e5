"""Plays a case in this process, as a host would, and says what goes wrong."""

import faulthandler
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from replaykit.check.cases import Case, Timed
from replaykit.check.faults import Examination, FaultKind, GameFault
from replaykit.core.checksum import Fingerprint
from replaykit.core.errors import ContractError, CrashedError, UsageError
from replaykit.core.match import Command
from replaykit.core.values import plain
from replaykit.replay.building import RefusedSetupError, build_for, factory_of
from replaykit.replay.journal import keyframe_of
from replaykit.replay.reader import read_keyframe
from replaykit.replay.recorder import stored_command
from replaykit.replay.records import Header
from replaykit.simulation.contract import SimLike
from replaykit.simulation.game import Game
from replaykit.workers.process import report_tick


class FaultError(Exception):
    def __init__(self, fault: GameFault) -> None:
        self.fault = fault


class Examined(NamedTuple):
    """`case` is what was played: it ends at any fault, and lacks what was refused. `states` begin at its first tick."""

    case: Case
    fault: GameFault | None
    states: Sequence[Fingerprint] = ()


@contextmanager
def playing(header: Header, sim: SimLike, keyframe: bytes = b"") -> Iterator[Game]:
    """Yield a new game, perhaps restored. Whatever it raises becomes a `FaultError`."""
    factory, game = factory_of(header, sim), None
    header = replace(header, opening=read_keyframe(keyframe)) if keyframe else header
    try:
        report_tick(header.first_tick)
        yield (game := build_for(header, factory, any_rules=True))
    except (CrashedError, ContractError) as error:
        raise FaultError(GameFault.of_error(error, game.tick if game else header.first_tick)) from None
    finally:
        with suppress(CrashedError):
            if game:
                game.close()


def refusal(game: Game, command: Command) -> str:
    """As a host does, it drops a command that the game cannot even judge."""
    try:
        return game.refuse(command)
    except (CrashedError, UsageError):
        return "?"


def step(game: Game, commands: Iterable[Command]) -> None:
    """The game gets copies, since it may keep or change what it is given."""
    report_tick(game.tick + 1)
    game.step(Command(each.player, each.kind, plain(each.args, "a command")) for each in commands)


def check_violations(game: Game) -> None:
    if texts := game.violations():
        raise FaultError(GameFault.of_violations(texts, game.tick))


def play_beside(
    game: Game, commands: Mapping[int, Sequence[Command]], states: Sequence[Fingerprint], kind: FaultKind, who: str
) -> None:
    """Play on, and compare with the states of another run, which begin at the game's present tick."""
    for number, state in enumerate(states):
        if number:
            step(game, commands.get(game.tick + 1, ()))
        if (own := game.fingerprint()).checksum != state.checksum:
            raise FaultError(GameFault.of_parting(kind, who, own, state, game.tick))


def play_restored(
    header: Header,
    sim: SimLike,
    keyframe: bytes,
    commands: Mapping[int, Sequence[Command]],
    states: Sequence[Fingerprint],
) -> None:
    """As `play_beside`, on a new game from a keyframe. A crash then is a fault of `restore` too."""
    tick = read_keyframe(keyframe).tick
    try:
        with playing(header, sim, keyframe) as game:
            play_beside(game, commands, states, "restore", f"the game and one restored from its tick {tick}")
    except FaultError as error:
        fault = error.fault
        cause = fault.cause if fault.kind == "restore" else f"restored from its tick {tick}, {fault.cause}"
        raise FaultError(replace(fault, kind="restore", cause=cause, restored=tick)) from None


def examine(case: Case, sim: SimLike, examination: Examination) -> Examined:
    played: list[Timed] = []
    states: list[Fingerprint] = []
    case = _under_newest_rules(case, sim) if examination.upgrades else case
    try:
        keyframes = _play(case, sim, examination, played, states)
        case = replace(case, commands=tuple(played))
        if examination.twice:
            with playing(case.header, sim) as game:
                play_beside(game, case.by_tick(), states, "desync", "two runs in one process")
        for tick, keyframe in keyframes.items():
            play_restored(case.header, sim, keyframe, case.by_tick(), states[tick - case.header.first_tick :])
    except FaultError as error:
        fault = error.fault
        restores = () if fault.restored is None else (fault.restored,)
        case = replace(case, commands=tuple(played), restores=restores).up_to(fault.tick)
        return Examined(case, fault, states[: len(case.ticks) + 1])
    return Examined(case, None, states)


def keyframe_at(case: Case, sim: SimLike, examination: Examination) -> bytes:
    """Return the keyframe of a case's last tick, or nothing if the game cannot restore one or does not get there."""
    case = _under_newest_rules(case, sim) if examination.upgrades else case
    with suppress(FaultError):
        return _play(replace(case, restores=(case.last_tick,)), sim, examination, [], []).get(case.last_tick, b"")
    return b""


def warm_up(header: Header, sim: SimLike) -> None:
    """Load a game and play a tick, which may take far longer than any later one."""
    faulthandler.disable()  # or a hunt would print one segfault's trace a hundred times
    with suppress(RefusedSetupError):
        examine(Case(header, header.first_tick + 1), sim, Examination(looks=True))


def _under_newest_rules(case: Case, sim: SimLike) -> Case:
    newest = getattr(factory_of(case.header, sim), "rules_version", None)
    if not isinstance(newest, int):
        return case
    setup = replace(case.header.setup, rules_version=newest)
    return replace(case, header=replace(case.header, rules_version=newest, setup=setup))


def _play(
    case: Case, sim: SimLike, examination: Examination, played: list[Timed], states: list[Fingerprint]
) -> dict[int, bytes]:
    """Add to the two lists as it goes, and return the keyframes of the case's `restores`."""
    commands, keyframes = case.by_tick(), {}
    with playing(case.header, sim) as game:
        while True:
            if examination.checksums:
                states.append(game.fingerprint())
            check_violations(game)
            if game.tick in case.restores and game.has_method("restore"):
                keyframes[game.tick] = keyframe_of(game)
            if examination.looks:
                _look(game, case.header.setup.players)
            if game.tick >= case.last_tick or (examination.obeys and game.finished):
                return keyframes
            report_tick(tick := game.tick + 1)
            given = [each for each in commands.get(tick, ()) if not (examination.obeys and refusal(game, each))]
            played += [Timed(tick, each) for each in given]
            step(game, given)


def _look(game: Game, players: int) -> None:
    game.cues()
    game.readouts()
    for player in range(0 if game.finished else players):
        for command in game.bot(player):
            stored_command(command, players)
