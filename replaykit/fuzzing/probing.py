"""Learns commands that no bot gives, by asking a game's `refuse` about many and heeding its reasons."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from random import Random
from typing import Any

from replaykit.core.match import Command
from replaykit.fuzzing.mutating import Mutator, words_in

Refuser = Callable[[Command], str]

_MOST_KINDS, _MOST_LEADS, _LEAD_TRIES = 400, 6, 150
_FAR = 2**20


class _AskingArgs(dict[str, Any]):
    """Arguments that make up a value for any key that a game asks for."""

    def __init__(self, args: dict[str, Any], mutator: Mutator) -> None:
        super().__init__(args)
        self._mutator = mutator

    def __missing__(self, key: Any) -> Any:
        if not isinstance(key, str):
            raise KeyError(key)
        self[key] = self._mutator.plain_value(key)
        return self[key]

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if isinstance(key, str) else default

    def __contains__(self, key: Any) -> bool:
        return self.get(key) is not None


def completed(command: Command, refuse: Refuser, mutator: Mutator) -> tuple[Command, str]:
    """Return a command with each argument that `refuse` looks for, and any reason that it gave."""
    reason = refuse(replace(command, args=(asking := _AskingArgs(dict(command.args), mutator))))
    return replace(command, args=dict(asking)), reason


def discover(refuse: Refuser, mutator: Mutator, random: Random, player: int) -> list[Command]:
    """Return commands that the game would take now, of new kinds if it can.

    Most words are refused for one reason, which is that they are no command. Any other is worth many tries.
    """
    kinds = random.sample(mutator.words, min(len(mutator.words), _MOST_KINDS))
    kinds.sort(key=mutator.examples.__contains__)  # a known one may still have arguments that no bot gives
    reasons = {kind: completed(Command(player, kind), refuse, mutator)[1] for kind in kinds}
    gists = {kind: tuple(word for word in words_in(reason) if word != kind) for kind, reason in reasons.items()}
    counts = Counter(gists.values())
    leads = islice((kind for kind in kinds if 4 * counts[gists[kind]] <= len(kinds)), _MOST_LEADS)
    tried = (_tries(Command(player, kind), gists[kind], refuse, mutator, random) for kind in leads)
    return [command for taken in tried for command in islice(taken, 1)]


def at_edge(command: Command, refuse: Refuser, random: Random) -> Command:
    """Return a command that the game takes, with one of its whole numbers as high or as low as it may be."""
    if not (keys := [key for key, value in command.args.items() if type(value) is int and abs(value) < _FAR]):
        return command
    key, way = random.choice(keys), random.choice((-1, 1))

    def moved(by: int) -> Command:
        return replace(command, args={**command.args, key: command.args[key] + way * by})

    if not refuse(moved(_FAR)):
        return command
    return moved(bisect_left(range(1, _FAR), True, key=lambda by: bool(refuse(moved(by)))))


def _tries(
    bare: Command, named: tuple[str, ...], refuse: Refuser, mutator: Mutator, random: Random
) -> Iterator[Command]:
    """A reason often ends with the arguments' names, as in "rally takes point, x, z"."""
    for _ in range(_LEAD_TRIES):
        keys = named[random.randint(0, len(named)) :] if random.random() < 0.4 else ()
        args = {key: mutator.plain_value(key) for key in keys}
        command, reason = completed(replace(bare, args=args), refuse, mutator)
        if not reason:
            yield command
