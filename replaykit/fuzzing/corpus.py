"""What a hunt has learned: the runs that reached something new, and the commands that the game takes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

from replaykit.check.batch import find_replays
from replaykit.check.cases import Case
from replaykit.core.digest import digest
from replaykit.core.errors import DamagedError, IncompatibleError, warn
from replaykit.core.match import Command
from replaykit.fuzzing.features import LINE
from replaykit.fuzzing.sorties import Entry, Haul
from replaykit.replay.reader import Replay
from replaykit.replay.records import Header

MAX_ENTRIES = 4096

_MOST_KEYFRAME_BYTES = 512 * 2**20
"""Past this, an entry is played again from its start."""
_MOST_VARIANTS = 96
"""Of one readout or field, or of the shapes of commands. A game may take any text, and show it."""
_MOST_WORDS = 200
_LINE_WORTH = 30


class Corpus:
    """`unsaved` has the last entry of each new run. The others of a run are the beginnings of that."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.known: frozenset[str] = frozenset()
        self.examples: dict[str, Command] = {}
        self.words: dict[str, None] = {}
        self.unsaved: list[Entry] = []
        self._worths: list[float] = []
        self._picks: list[int] = []
        self._variants: Counter[str] = Counter()
        self._keyframe_bytes = 0

    @property
    def lines(self) -> int:
        return sum(feature.startswith(LINE) for feature in self.known)

    def add(self, haul: Haul) -> None:
        for run in haul.entries:
            kept = [entry for entry in run if self._keeps(entry)]
            self.unsaved += kept[-1:] if haul.runs else []
        for shape, command in haul.examples.items():
            if shape in self.examples or len(self.examples) < _MOST_VARIANTS:
                self.examples[shape] = command
        self.words |= haul.words if len(self.words) < _MOST_WORDS else {}

    def pick(self, random: Random) -> Entry | None:
        """An entry that reached a new line comes first, and one that has often been picked last."""
        if not self.entries:
            return None
        weights = [worth / (1 + picks) for worth, picks in zip(self._worths, self._picks, strict=True)]
        (number,) = random.choices(range(len(weights)), weights)
        self._picks[number] += 1
        return self.entries[number]

    def save(self, folder: Path) -> None:
        for case, _, sums, _ in self.unsaved:
            case.write(folder / f"{digest(case.header.setup, case.last_tick, case.commands)[:16]}.rkr", sums, {})
        self.unsaved = []

    def _keeps(self, entry: Entry) -> bool:
        new = [feature for feature in entry.features if feature not in self.known]
        self.known = self.known.union(new) if new else self.known
        counted = [feature for feature in new if self._counts(feature)]
        if not counted or len(self.entries) >= MAX_ENTRIES:
            return False
        self._keyframe_bytes += len(entry.keyframe)
        self.entries.append(entry if self._keyframe_bytes < _MOST_KEYFRAME_BYTES else entry._replace(keyframe=b""))
        self._worths.append(_LINE_WORTH if any(feature.startswith(LINE) for feature in counted) else 1)
        self._picks.append(0)
        return True

    def _counts(self, feature: str) -> bool:
        source, name, *_ = feature.split(" ")
        group = source if source == "command" else f"{source} {name}"
        self._variants[group] += 1
        return self._variants[group] <= _MOST_VARIANTS


def case_for(header: Header, replay: Replay) -> Case:
    """Return a replay's setup and commands, to be played under the rules of a hunt."""
    if replay.header.simulation != header.simulation:
        raise IncompatibleError(
            f"{replay.name} is a match of {replay.header.simulation!r}, and not of {header.simulation!r}"
        )
    case, own = Case.read(replay), replay.header
    setup = replace(own.setup, rules_version=header.rules_version)
    return replace(case, header=replace(header, setup=setup, opening=own.opening))


def stored_cases(folder: Path, header: Header) -> Iterator[Case]:
    """One file that cannot be used does not stop a night's hunt."""
    for path in find_replays([folder]):
        try:
            if path != folder:
                yield case_for(header, Replay(path))
        except (DamagedError, IncompatibleError) as error:
            warn(f"{error}; fuzzing continues without it")
