"""Plays a match forward, and keeps its letters, its checksums, and a keyframe now and then."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from replaykit.core.errors import UsageError, warn
from replaykit.core.match import Command, Letter
from replaykit.core.values import plain_state
from replaykit.replay.records import Keyframe, Letters
from replaykit.replay.writer import Writer, encode, encode_body
from replaykit.simulation.game import Game

KEYFRAME_BYTES_PER_SECOND = 1_000_000 / 60
MIN_KEYFRAME_GAP_SECONDS = 3


class ResumePoint(NamedTuple):
    """A point that a match can be taken up from: the ticks and letters before it, and its keyframe's frame."""

    tick: int = 0
    letters: int = 0
    frame: bytes = b""


BEGINNING = ResumePoint()


def take_keyframe(game: Game) -> Keyframe:
    """Return a keyframe of a game as it stands."""
    state = plain_state(game.state())
    return Keyframe(game.tick, game.fingerprint(state).checksum, state)


def keyframe_of(game: Game) -> bytes:
    """Return the frame of a keyframe of a game as it stands."""
    return encode(take_keyframe(game), level=1)


class Journal:
    """The one place where a letter is stored, stepped and checksummed. Without a writer it uses no file and no clock.

    Args:
        start: where the match stands. At the beginning, the opening state is checksummed at once. Anywhere else, the
            writer must hold all up to there.
        opening: the opening state, if the caller has already asked the game for it.
        synced: whether to sync the file each second, which makes its bytes depend on the clock.

    Attributes:
        tick, checksum: of the last state that was checksummed.
        resume_point: the latest keyframe.
        after_tick: is called when a tick has been checksummed.
    """

    def __init__(
        self,
        game: Game,
        writer: Writer | None,
        *,
        keyframes: bool,
        start: ResumePoint = BEGINNING,
        opening: Mapping[str, object] | None = None,
        synced: bool = True,
    ) -> None:
        if not start.frame:
            start = ResumePoint(game.tick)  # a replay may begin at a keyframe
        self.game, self.writer, self.resume_point = game, writer, start
        self.tick, self.letters, self.checksum = start.tick, start.letters, 0
        self._covered, self._tick_rate = start.tick, float(game.identity.tick_rate)
        self.after_tick: Callable[[], None] | None = None
        self._keyframe_due = math.inf
        if keyframes and game.has_method("restore"):
            self._keyframe_due = start.tick + MIN_KEYFRAME_GAP_SECONDS * self._tick_rate
        self._sync_due = time.monotonic() + 1 if writer and synced else math.inf
        if not start.frame:
            self.store_checksum(opening)

    def play(self, commands: Sequence[Command], ticks: int = 1) -> None:
        """Store a letter and play it. Its commands apply on the first tick."""
        # This does not use `play_by_tick`, since a generator would turn a game's StopIteration into a RuntimeError.
        self.store_letter(commands, ticks)
        for number in range(ticks):
            self._step(() if number else commands)

    def play_by_tick(self, commands: Sequence[Command], ticks: int) -> Iterator[int]:
        """As `play`, but yield each tick's checksum."""
        self.store_letter(commands, ticks)
        for number in range(ticks):
            self._step(() if number else commands)
            yield self.checksum

    def store_letter(self, commands: Sequence[Command], ticks: int = 1) -> None:
        """Store the next letter, before the step that applies it."""
        if self.writer:
            record = Letters([Letter(self.letters, ticks, tuple(commands))])
            self.writer.letters(record, encode_body(record))
        self.letters += 1
        self._covered += ticks

    def hold_letter(self, commands: Sequence[Command], size: int) -> None:
        """As `store_letter`, for a tick so short that a write would slow it. A crash may lose a second of these."""
        if self.writer:
            self.writer.hold_letter(Letter(self.letters, 1, tuple(commands)), size)
        self.letters += 1
        self._covered += 1

    def store_checksum(self, state: Mapping[str, object] | None = None) -> None:
        """Checksum the game's state after a step, and keep a keyframe if one is due."""
        state = self.game.state() if state is None else state
        reached = self.game.fingerprint(state)
        if writer := self.writer:
            writer.checksum(reached)
            if (now := time.monotonic()) >= self._sync_due:
                writer.sync()
                self._sync_due = now + 1
            elif writer.waiting_ticks >= self._tick_rate or not self.letters:
                writer.flush()
        self.tick, self.checksum = self.game.tick, reached.checksum
        if self._covered == self.tick >= self._keyframe_due:
            self._keyframe(Keyframe(self.tick, reached.checksum, plain_state(state)))
        if self.after_tick:
            self.after_tick()

    def _step(self, commands: Sequence[Command]) -> None:
        self.game.step(commands)
        self.store_checksum()

    def _keyframe(self, keyframe: Keyframe) -> None:
        """Keep a keyframe if the time since the last one has earned its size, and say when to try again."""
        try:
            frame = encode(keyframe, level=1)
        except UsageError as error:
            warn(f"{error}; recording continues without keyframes")
            self._keyframe_due = math.inf
            return
        seconds = len(frame) / KEYFRAME_BYTES_PER_SECOND
        if keyframe.tick - self.resume_point.tick >= seconds * self._tick_rate:
            self.resume_point = ResumePoint(self.tick, self.letters, frame)
            if self.writer:
                self.writer.keyframe(frame)
        # The margin saves packing a slowly growing state twice for each keyframe.
        self._keyframe_due = self.resume_point.tick + max(1.05 * seconds, MIN_KEYFRAME_GAP_SECONDS) * self._tick_rate
