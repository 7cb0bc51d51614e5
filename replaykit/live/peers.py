"""The host's account of each connection, and of each seat."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from replaykit.core.match import Command
from replaykit.live.feed import Feed
from replaykit.live.messages import Ended, FromHost, Restart, encode, envelope
from replaykit.live.settings import MAX_BACKLOG_BYTES, TokenBucket
from replaykit.replay.journal import BEGINNING, ResumePoint
from replaykit.sightings.encoder import SightingsEncoder

_MAX_NOTES = 10_000


class Queued(NamedTuple):
    """A command that waits for its letter, the tick that its player had played when giving it, and its bytes."""

    command: Command
    tick: int
    size: int


@dataclass(eq=False)
class Seat:
    """A player's place, which outlasts their connections.

    Attributes:
        key: the secret of whoever has it; None while it is free, and for the host's own bots.
        awaited: whether its player has caught up, so that a turn needs their confirmation.
        vacant, assisted: whether the host's bot plays it for want of its player, or because they asked.
        encoder, feed: under fog, what makes its sightings, and the stream of them.
        heard: when its player last spoke.
    """

    player: int
    bucket: TokenBucket
    vacant: bool = False
    assisted: bool = False
    encoder: SightingsEncoder | None = None
    feed: Feed | None = None
    key: str | None = None
    label: str = ""
    peer: "Peer | None" = None
    awaited: bool = False
    heard: float = 0.0
    played: int = 0
    orders: int = 0
    queue: deque[Queued] = field(default_factory=deque)


@dataclass(eq=False)
class Peer:
    """One connection.

    Attributes:
        feed: what it follows; None until it has greeted.
        sent: the number of the next letter for it; None while it waits for a keyframe at or after `wrong_tick`.
        backlog_from: the letters that there were when it set out, which do not count as falling behind.
        wrong_tick: of its last desync.
        doubts_restore: whether that desync came after a keyframe.
        evidence, parts_left: its wrong state so far, if that is wanted, and how many more parts it may send.
        closing: whether to close it once its notes have gone.
    """

    since: float
    bucket: TokenBucket
    label: str = ""
    seat: Seat | None = None
    feed: Feed | None = None
    records: bool = False
    delay: float = 0.0
    notes: list[FromHost] = field(default_factory=list)
    sent: int | None = None
    backlog_from: int = 0
    told_end: bool = False
    wrong_tick: int = 0
    wrong_checksum: int = 0
    doubts_restore: bool = False
    resyncs: int = 0
    evidence: bytearray | None = None
    parts_left: int = 0
    closing: bool = False

    def released(self, now: float) -> int:
        """Return how many letters it may have by now."""
        assert self.feed
        return self.feed.letters_by(now - self.delay if self.delay else math.inf)

    def restart(self, resume_point: ResumePoint, now: float) -> None:
        """Have the client build its game afresh. One that records gets the letters before the keyframe too."""
        assert self.feed
        self.notes.append(Restart(*resume_point, self.feed.checksum(0)))
        self.resume(0 if self.records else resume_point.letters, now)
        if self.seat:
            self.seat.awaited = False

    def resume(self, letters: int, now: float) -> None:
        self.sent, self.backlog_from, self.told_end = letters, self.released(now), False

    def too_far_behind(self, now: float) -> bool:
        if self.feed is None or self.sent is None:
            return len(self.notes) > _MAX_NOTES
        behind = self.feed.bytes_between(max(self.sent, self.backlog_from), self.released(now))
        return behind > MAX_BACKLOG_BYTES or len(self.notes) > _MAX_NOTES

    def has_news(self, now: float, ending: str | None) -> bool:
        """Whether `outgoing` may have something."""
        return self.feed is not None and bool(self.notes or ending or self.sent != self.released(now))

    def outgoing(self, now: float, ending: str | None) -> bytes | None:
        """Return what to send next. The transport asks only when the socket has room."""
        following = None if self.closing else self.feed
        if following and self.sent is None:
            resume_point = following.keyframe_within(self.released(now))
            if resume_point.tick >= max(self.wrong_tick, 1) or not following.restores:
                self.restart(resume_point if following.restores else BEGINNING, now)
        if self.notes:
            notes, self.notes = self.notes, []
            return encode(notes)
        if following is None or self.sent is None:
            return None
        if self.sent < (released := self.released(now)):
            count, posts = following.read(self.sent, released)
            self.sent += count
            return envelope(count, [posts])
        if ending and self.sent == following.letters and not self.told_end:
            self.told_end = True
            return encode([Ended(ending)])
        return None
