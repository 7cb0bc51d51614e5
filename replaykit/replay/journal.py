"""Keeps the account of a match while it is played: its letters, its checksums, and a keyframe now and then."""

import math
import time
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from replaykit.core.errors import UsageError, warn
from replaykit.core.match import Command, Letter
from replaykit.core.values import plain_state
from replaykit.replay.records import Keyframe, Letters
from replaykit.replay.writer import Writer, encode, encode_body
from replaykit.simulation.contract import ask, fingerprint_at

KEYFRAME_BYTES_PER_SECOND = 1_000_000 / 60
MIN_KEYFRAME_GAP_SECONDS = 3


class ResumePoint(NamedTuple):
    """A point that a match can be taken up from: the ticks and letters before it, and its keyframe's frame."""

    tick: int = 0
    letters: int = 0
    frame: bytes = b""


BEGINNING = ResumePoint()


def keyframe_of(sim: object, tick: int) -> bytes:
    """Return the frame of a keyframe of a game as it stands."""
    state = plain_state(ask(sim, "state", tick))
    return encode(Keyframe(tick, fingerprint_at(state, tick).checksum, state), level=1)


class Journal:
    """Without a writer it touches neither a file nor a clock.

    Args:
        start: where the match stands. Unless that is the beginning, the writer holds all up to there.
        synced: whether to sync the file each second, which makes its bytes depend on the clock.

    Attributes:
        tick: that of the last state reached; -1 before the opening one.
        bookmark: the latest keyframe.
    """

    def __init__(
        self,
        writer: Writer | None,
        tick_rate: Fraction,
        *,
        keyframes: bool,
        start: ResumePoint = BEGINNING,
        synced: bool = True,
    ) -> None:
        self.writer, self.resume_point = writer, start
        self.tick, self.letters = start.tick if start.frame else -1, start.letters
        self._covered, self._tick_rate = start.tick, float(tick_rate)
        self._keyframe_due = start.tick + MIN_KEYFRAME_GAP_SECONDS * self._tick_rate if keyframes else math.inf
        self._sync_due = time.monotonic() + 1 if writer and synced else math.inf

    def begin(self, commands: Sequence[Command], ticks: int = 1) -> None:
        """Store the next letter, before the step that applies it."""
        if self.writer:
            record = Letters([Letter(self.letters, ticks, tuple(commands))])
            self.writer.letters(record, encode_body(record))
        self.letters += 1
        self._covered += ticks

    def reach(self, state: Mapping[str, object]) -> int:
        """Take the state of the next tick, and return its checksum."""
        reached = fingerprint_at(state, self.tick + 1)
        self.tick += 1
        if writer := self.writer:
            writer.checksum(reached)
            if (now := time.monotonic()) >= self._sync_due:
                writer.sync()
                self._sync_due = now + 1
            elif writer.waiting_ticks >= self._tick_rate or not self.tick:
                writer.flush()
        if self._covered == self.tick >= self._keyframe_due:
            self._keyframe(Keyframe(self.tick, reached.checksum, plain_state(state)))
        return reached.checksum

    def _keyframe(self, keyframe: Keyframe) -> None:
        """Keep a keyframe if the time since the last one has earned its size, and say when to try again."""
        try:
            frame = encode(keyframe, level=1)
        except UsageError as error:
            warn(f"{error}; recording goes on without keyframes")
            self._keyframe_due = math.inf
            return
        seconds = len(frame) / KEYFRAME_BYTES_PER_SECOND
        if keyframe.tick - self.resume_point.tick >= seconds * self._tick_rate:
            self.resume_point = ResumePoint(self.tick, self.letters, frame)
            if self.writer:
                self.writer.keyframe(frame)
        # The margin saves packing a slowly growing state twice for each keyframe.
        self._keyframe_due = self.resume_point.tick + max(1.05 * seconds, MIN_KEYFRAME_GAP_SECONDS) * self._tick_rate
