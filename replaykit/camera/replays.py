"""The replays of one film, and the clock that those of a shot share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from replaykit.camera.script import Shot
from replaykit.core.errors import UsageError
from replaykit.core.times import format_time, parse_time
from replaykit.sampling.match import MatchInfo


class ShotTimes(NamedTuple):
    """How a shot's replay times are read.

    Attributes:
        replay: the number of the replay whose markers they may name.
        names: those markers, `start` and `end`. It is empty where no replay is at hand.
        mixed_rates: if its replays' tick rates differ, says how.
        first: the time of the earliest tick that any of its replays holds.
    """

    replay: int
    tick_rate: Fraction
    names: Mapping[str, Fraction]
    mixed_rates: str = ""
    first: Fraction = Fraction(0)

    @property
    def start(self) -> Fraction:
        return self.names.get("start", Fraction(0))

    @property
    def end(self) -> Fraction | None:
        return self.names.get("end")

    def parse(self, text: str) -> Fraction:
        time = parse_time(text, self.tick_rate, self.names)
        if self.mixed_rates and time != parse_time(text, 2 * self.tick_rate, self.names):
            raise UsageError(
                f"{self.mixed_rates}, so a count of ticks is not the same time in both; give the time in seconds"
            )
        return time


@dataclass(frozen=True)
class ScriptReplays:
    """Each sequence has an item for each replay. The first is the one that is filmed.

    Attributes:
        names: the replay times that a script may name.
        stages: the number of the first replay that has the same game and stage.
        numbers: by the files that the script names.
    """

    infos: Sequence[MatchInfo]
    names: Sequence[Mapping[str, Fraction]]
    stages: Sequence[int] = (0,)
    numbers: Mapping[Path, int] = field(default_factory=dict)

    @classmethod
    def of(cls, info: MatchInfo) -> "ScriptReplays":
        return cls([info], [info.named_times])

    def number(self, file: Path | None) -> int:
        return self.numbers[file] if file else 0

    def times_of(self, shot: Shot | None) -> ShotTimes:
        """A shot's replays share their seconds. It runs from where all have begun to where the last ends."""
        numbers = self._on_one_clock(shot) if shot else [0]
        infos = [self.infos[number] for number in numbers]
        lead, latest, shortest = (
            infos[0],
            max(infos, key=lambda each: each.start),
            min(infos, key=lambda each: each.end),
        )
        if latest.start >= shortest.end:
            raise UsageError(
                f"{latest.name} starts at {format_time(latest.start)}, and {shortest.name} ends at "
                f"{format_time(shortest.end)}, so they cannot share a clock; in a script, give a pane its own `from`"
            )
        names = {**self.names[numbers[0]], "start": latest.start, "end": max(each.end for each in infos)}
        mixed = ""
        if odd := next((each for each in infos if each.tick_rate != lead.tick_rate), None):
            mixed = f"{lead.name} has {lead.tick_rate} ticks a second and {odd.name} has {odd.tick_rate}"
        first = min(each.first_tick / each.tick_rate for each in infos)
        return ShotTimes(numbers[0], lead.tick_rate, names, mixed, first)

    def _on_one_clock(self, shot: Shot) -> list[int]:
        """Return the shot's own replay if it is shown, and then the others, but for panes that have their own times."""
        panes = [pane for pane in shot.split or () if pane.start is None]
        files = [pane.replay or shot.replay for pane in panes] or [shot.replay]
        files += [ghost.replay for part in (shot, *panes) for ghost in part.ghosts]
        return sorted(map(self.number, files), key=lambda number: number != self.number(shot.replay))
