"""A case: a setup and timed commands, with nothing recorded of them. It is a match that can be edited."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

from replaykit.core.match import Command, Letter
from replaykit.core.output import atomic_write
from replaykit.replay import rewrite
from replaykit.replay.reader import Replay
from replaykit.replay.records import CHECKSUM_BYTES, MAX_LETTER_TICKS, Checksums, Header, Letters
from replaykit.replay.writer import Writer, encode_body


class Timed(NamedTuple):
    """A command of the step that leads to a tick."""

    tick: int
    command: Command


@dataclass(frozen=True)
class Case:
    """`commands` are in order of tick. `restores` are the ticks at which it tries the game's `restore`."""

    header: Header
    last_tick: int
    commands: tuple[Timed, ...] = ()
    restores: tuple[int, ...] = ()

    @classmethod
    def read(cls, replay: Replay) -> Self:
        first, last = replay.header.first_tick, replay.usable().ticks
        steps = enumerate(islice(replay.steps(), last - first + 1), first)
        return cls(replay.header, last, tuple(Timed(tick, each) for tick, (commands, _) in steps for each in commands))

    @property
    def ticks(self) -> range:
        """Those that a step leads to."""
        return range(self.header.first_tick + 1, self.last_tick + 1)

    def by_tick(self) -> dict[int, list[Command]]:
        commands = defaultdict(list)
        for tick, command in self.commands:
            commands[tick].append(command)
        return dict(commands)

    def up_to(self, tick: int) -> Self:
        commands = tuple(each for each in self.commands if each.tick <= tick)
        return replace(self, last_tick=tick, commands=commands, restores=tuple(r for r in self.restores if r <= tick))

    def retimed(self, move: Callable[[int], int]) -> Self:
        """Return it with every tick moved, by a function that never changes their order."""
        commands = tuple(Timed(move(tick), command) for tick, command in self.commands)
        return replace(
            self, last_tick=move(self.last_tick), commands=commands, restores=tuple(map(move, self.restores))
        )

    def write(self, out: Path, sums: bytes, metadata: Mapping[str, Any]) -> None:
        """Write it as a replay. `sums` has its checksums from its first tick on. If they stop short, it crashed."""
        first, commands = self.header.first_tick, self.by_tick()
        header = replace(self.header, metadata=metadata, start_tick=first)
        starts = sorted({*commands, *self.ticks[::MAX_LETTER_TICKS], self.last_tick + 1}) if sums else []
        with atomic_write(out) as draft:
            writer, reason = Writer(draft, header, overwrite=True), None
            try:
                _write_sums(writer, sums, first, range(first, first + 1))
                for number, (start, end) in enumerate(pairwise(starts)):
                    record = Letters([Letter(number, end - start, tuple(commands.get(start, ())))])
                    writer.letters(record, encode_body(record))
                    _write_sums(writer, sums, first, range(start, end))
                reason = "stopped" if len(sums) > CHECKSUM_BYTES * len(self.ticks) else "crashed"
            finally:
                writer.close(reason)
            rewrite.compact(draft)


def _write_sums(writer: Writer, sums: bytes, first: int, ticks: range) -> None:
    if part := sums[CHECKSUM_BYTES * (ticks.start - first) : CHECKSUM_BYTES * (ticks.stop - first)]:
        writer.checksums(Checksums(ticks.start, part))
