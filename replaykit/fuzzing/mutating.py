"""Makes commands that no bot would give, from those that were seen and from the words and numbers in a game's code."""

import math
import re
from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np

from replaykit.check.cases import Timed
from replaykit.core.match import Command

_WORD = re.compile(r"[A-Za-z_][\w-]{0,23}", re.ASCII)
_QUOTED = re.compile(f"""["'`]({_WORD.pattern})["'`]""", re.ASCII)
_NUMBER = re.compile(r"\b\d{1,18}(?:_\d{3}){0,4}(?:\.\d{1,9})?\b", re.ASCII)
_MOST_SOURCE_BYTES = 2**20
_EXTREMES: Sequence[Any] = (
    *(0, 1, -1, 255, 256, 65_535, 65_536, 10**6, -(10**6), 2**31 - 1, 2**31, -(2**31), 2**63 - 1, -(2**63), 2**64),
    *(0.5, -0.0, 1e-12, 1e308, math.inf, -math.inf, math.nan),
)
_STRANGERS: Sequence[Any] = (None, True, False, "", "1", "x" * 300, "\u00e9\0\U0001f600", b"\xff", [], [[]], [None], {})
_WILD_FROM = 1000
_MOST_ITEMS = 64


class Vocabulary(NamedTuple):
    words: tuple[str, ...] = ()
    numbers: tuple[float, ...] = ()


@lru_cache(maxsize=4)
def vocabulary_of(files: tuple[Path, ...]) -> Vocabulary:
    """Return the quoted words and the numbers in code of any language. They name the commands that no bot gives."""
    sources = (file.read_bytes() for file in files if file.stat().st_size < _MOST_SOURCE_BYTES)
    text = b"\n".join(source for source in sources if b"\0" not in source).decode(errors="replace")
    numbers = (float(each) if "." in each else int(each) for each in _NUMBER.findall(text))
    return Vocabulary(tuple(dict.fromkeys(_QUOTED.findall(text))), tuple(dict.fromkeys(numbers)))


def words_in(text: str) -> list[str]:
    return _WORD.findall(text)[:_MOST_ITEMS]


def wild_parts(command: Command) -> set[str]:
    """Name a command's huge numbers, which may be why a game hangs or dies."""
    numbers = {key: each for key, each in command.args.items() if isinstance(each, int | float)}
    return {f"{command.kind} {key} {each}" for key, each in numbers.items() if not abs(each) < _WILD_FROM}


class Mutator:
    """Its choices depend only on its generator, and on what it has been shown.

    Attributes:
        examples: commands that the game has taken, by their kind.
        amounts: the numbers that the game shows just now. All of a player's gold is a likely edge.
    """

    def __init__(self, random: Random, players: int, vocabulary: Vocabulary, examples: Collection[Command]) -> None:
        self._random, self._players, self._numbers = random, players, vocabulary.numbers or (0,)
        self.words = list(vocabulary.words) or ["x"]
        self.examples: dict[str, list[Command]] = {}
        self.amounts: Sequence[float] = ()
        self._resting: set[str] = set()
        self._values: dict[str, deque[Any]] = defaultdict(partial(deque, maxlen=32))
        for command in examples:
            self.show(command)

    def show(self, command: Command) -> None:
        """The latest few of each kind are kept, so a rare kind is chosen as often as a common one."""
        kept = self.examples.setdefault(command.kind, [])
        kept.append(command)
        del kept[:-8]
        for key, value in command.args.items():
            self._values[key].append(value)

    def rest_some_kinds(self) -> None:
        """Do without some kinds until the next call. One kind may keep undoing what others build up."""
        share = self._random.choice((0, 0.3, 0.6))
        self._resting = {kind for kind in self.examples if self._random.random() < share}

    def learn(self, reason: str, command: Command) -> list[str]:
        """Return the new words in a reason for a refusal, apart from any that only repeat the command."""
        new = [word for word in words_in(reason) if word not in self.words]
        new = [word for word in dict.fromkeys(new) if word not in repr(command)]
        self.words += new
        return new

    def command(self) -> Command:
        random = self._random
        if not self.examples or random.random() < 0.25:
            keys = random.sample(self.words, min(random.choice((0, 0, 1, 2)), len(self.words)))
            args = {key: self.plain_value(key) for key in keys} if random.random() < 0.7 else dict(self._example().args)
            return Command(random.randrange(self._players), random.choice(self.words), args)
        command = self._example()
        for _ in range(random.choice((0, 1, 1, 1, 2, 3))):
            command = self.mutated(command)
        return command

    def mutated(self, command: Command) -> Command:
        random = self._random
        if random.random() < 0.25:
            return replace(command, player=random.randrange(self._players))
        return replace(command, args=self._changed_mapping(dict(command.args)))

    def reworked(self, commands: Sequence[Timed], ticks: range) -> list[Timed]:
        """Return a case's commands with a few dropped, repeated, moved or changed."""
        random, changed = self._random, list(commands)
        for _ in range(random.choice((1, 2, 4))):
            if not changed:
                break
            tick, command = changed.pop(random.randrange(len(changed)))
            near = min(max(tick + random.randint(-3, 3), ticks[0]), ticks[-1])
            ways = [[], [(tick, command), (near, command)], [(near, command)], [(random.choice(ticks), command)]]
            changed += map(Timed._make, random.choice([*ways, *[[(tick, self.mutated(command))]] * 3]))
        return sorted(changed, key=lambda each: each.tick)

    def plain_value(self, key: str = "") -> Any:
        """Return what a command might well hold, perhaps under a key that other commands have."""
        random = self._random
        if key in self._values and random.random() < 0.6:
            return random.choice(self._values[key])
        number = random.choice(self._numbers)
        return random.choice([random.randrange(4), random.randrange(16), number, number, random.choice(self.words)])

    def _example(self) -> Command:
        kinds = [examples for kind, examples in self.examples.items() if kind not in self._resting]
        return self._random.choice(self._random.choice(kinds or [[Command(0, "")]]))

    def _changed_mapping(self, mapping: dict[Any, Any]) -> dict[Any, Any]:
        random, chance = self._random, self._random.random()
        if not mapping or chance < 0.06:
            return mapping | {random.choice(self.words): self.plain_value()}
        key = random.choice(list(mapping))
        if chance < 0.1:
            return {other: value for other, value in mapping.items() if other != key}
        return mapping | {key: self._changed(mapping[key], mapping)}

    def _changed(self, value: Any, siblings: dict[Any, Any]) -> Any:
        random, chance = self._random, self._random.random()
        if chance < 0.08:
            return random.choice([*_STRANGERS, [value], str(value)[:40], self.plain_value()])
        if chance < 0.14:
            return random.choice([value, *siblings.values(), *self._example().args.values()])
        if isinstance(value, dict):
            return self._changed_mapping(value)
        if isinstance(value, list):
            return self._changed_list(value)
        if isinstance(value, np.ndarray):
            return self._changed_array(value)
        if isinstance(value, str):
            word, near = random.choice(self.words), self._word_near(value)
            spoilt = random.choice([value + word, value[:-1], value[:_MOST_ITEMS] * 2, value.upper()])
            return random.choice([word, near, spoilt])
        if isinstance(value, bool) or not isinstance(value, int | float):
            return not value if isinstance(value, bool) else self.plain_value()
        return self._changed_number(value)

    def _word_near(self, word: str) -> str:
        """Words that stand together in the code are often choices for one argument."""
        place = self.words.index(word) if word in self.words else self._random.randrange(len(self.words))
        return self.words[(place + self._random.choice((-2, -1, 1, 2))) % len(self.words)]

    def _changed_number(self, value: float) -> float:
        random = self._random
        known = random.choice(self.amounts if self.amounts and random.random() < 0.5 else self._numbers)
        small = random.randrange(-2, 17)
        steps = [value + random.choice((-1, 1)), value + random.randint(-16, 16), -value, 2 * value]
        chosen = random.choice([known, known, known + random.choice((-1, 1)), -known, small, small, *steps, None, None])
        if chosen is None or not abs(chosen) <= 2**64:
            return random.choice(_EXTREMES)  # type: ignore[no-any-return]
        return float(chosen) if isinstance(value, float) else chosen

    def _changed_list(self, items: list[Any]) -> list[Any]:
        random = self._random
        if not items:
            return [self.plain_value()]
        place = random.randrange(len(items))
        before, item, after = items[:place], items[place], items[place + 1 :]
        changed = [*before, self._changed(item, {}), *after]
        longer = items[:_MOST_ITEMS] * random.choice((2, 8))
        return random.choice([changed, changed, changed, before + after, [*items, item], items[::-1], longer, []])

    def _changed_array(self, array: Any) -> Any:
        random = self._random
        if not array.size or array.dtype.kind not in "biuf" or random.random() < 0.2:
            return random.choice([array.ravel()[1:], array.reshape(1, -1), np.zeros(array.shape), np.zeros(0)])
        changed, place = array.copy(), random.randrange(array.size)
        with suppress(OverflowError, ValueError), np.errstate(all="ignore"):
            changed.flat[place] = self._changed_number(array.flat[place].item())
        return changed
