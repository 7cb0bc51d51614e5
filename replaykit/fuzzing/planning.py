"""Chooses a hunt's sorties, so that they do not depend on how many workers there are, or on which is quicker."""

import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from random import Random
from typing import Any, Self

from replaykit.check.cases import Case
from replaykit.fuzzing.corpus import Corpus
from replaykit.fuzzing.sorties import Entry, Haul, Sortie
from replaykit.replay.records import Header

_SORTIE_RUNS = 8
_LEAST_AHEAD, _MOST_AHEAD, _AHEAD_SHARE = 6, 512, 1 / 16
"""How many sorties may be under way. The more there are, the later a hunt uses what it has learned."""
_FRESH_SHARE = 0.15
_HASTY_SECONDS = 1.0


@dataclass(frozen=True, kw_only=True)
class HuntPlan:
    """It ends after `seconds` or `runs`, whichever is first.

    Attributes:
        players, varied: a new match takes one of the counts, and one of each option's values.
        match_seconds: the longest that a match may grow.
        timeout: the longest that a tick may take.
    """

    seed: int
    seconds: float
    runs: float
    players: Sequence[int]
    options: Mapping[str, Any] = field(default_factory=dict)
    varied: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    match_seconds: float = 600
    timeout: float = 5


class Planner:
    """An iterator of sorties, which runs dry until `take` has been given enough of their hauls, and then goes on.

    Hauls are used in the order of their sorties, and each new sortie is planned at a fixed place in that order.

    Args:
        headers: those that new matches may have, but for their seeds.
        adopted: cases to play first, just as they are.
    """

    def __init__(self, plan: HuntPlan, corpus: Corpus, headers: Sequence[Header], adopted: Sequence[Case]) -> None:
        self._plan, self._corpus, self._adopted, self._first_new = plan, corpus, deque(adopted), len(adopted)
        self._random, self._deadline = Random(plan.seed), time.monotonic() + plan.seconds
        self._headers = cycle(self._random.sample(headers, len(headers)))
        self._ready: deque[Sortie] = deque()
        self._early: dict[int, Haul] = {}
        self._avoided: frozenset[str] = frozenset()
        self._planned = self._planned_runs = self._taken = 0
        self.has_hung = False
        self._plan_ahead()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Sortie:
        if not self._ready or (seconds := self._deadline - time.monotonic()) <= 0:
            raise StopIteration
        timeout = min(self._plan.timeout, _HASTY_SECONDS) if self.has_hung else self._plan.timeout
        return self._ready.popleft()._replace(seconds=seconds, timeout=timeout)

    def take(self, haul: Haul) -> Iterator[Haul]:
        """Yield each haul whose turn has come."""
        self._early[haul.number] = haul
        while next_haul := self._early.pop(self._taken, None):
            self._corpus.add(next_haul)
            self._avoided |= next_haul.fatal
            self._taken += 1
            yield next_haul
            self._plan_ahead()

    def _plan_ahead(self) -> None:
        ahead = min(_LEAST_AHEAD + _AHEAD_SHARE * self._taken, _MOST_AHEAD)
        runs = self._plan.runs if self._taken >= self._first_new else 0  # they wait for what the adopted teach
        while self._planned - self._taken < ahead and (self._adopted or self._planned_runs < runs):
            self._ready.append(sortie := self._sortie())
            self._planned += 1
            self._planned_runs += sortie.runs

    def _sortie(self) -> Sortie:
        plan, corpus = self._plan, self._corpus
        runs = 0 if self._adopted else int(min(_SORTIE_RUNS, plan.runs - self._planned_runs))
        entry = Entry(self._adopted.popleft()) if self._adopted else self._entry()
        return Sortie(
            number=self._planned,
            seed=f"{plan.seed} {self._planned}",
            entry=entry,
            runs=runs,
            last_tick=round(plan.match_seconds * entry.case.header.tick_rate),
            known=corpus.known,
            examples=list(corpus.examples.values()),
            words=list(corpus.words),
            avoided=self._avoided,
            seconds=plan.seconds,
            timeout=plan.timeout,
        )

    def _entry(self) -> Entry:
        random = self._random
        if random.random() >= _FRESH_SHARE and (entry := self._corpus.pick(random)):
            return entry
        return Entry(Case(next(self._headers), 0))
