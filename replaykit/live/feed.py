"""A match as its host plays it, with every letter kept for whoever joins later."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from io import BytesIO

from replaykit.core.match import Command, Letter
from replaykit.core.values import plain
from replaykit.live.messages import Post, decode, envelope, packed
from replaykit.live.spool import Spool, Store
from replaykit.replay.journal import BEGINNING, Journal, ResumePoint, keyframe_of
from replaykit.replay.records import KIB, Header, sums_of
from replaykit.replay.writer import Writer
from replaykit.simulation.game import Game

_BATCH_BYTES = 256 * KIB
_SHORT_SECONDS = 30
"""So much of a match is played in about the time that a keyframe takes."""


class Feed:
    """Clients read it by letter number, so one that is slow costs no memory.

    Attributes:
        restores: whether the game has a `restore` that has not been caught out.
    """

    def __init__(
        self,
        game: Game,
        header: Header,
        writer: Writer | None = None,
        store: Store = BytesIO,
        *,
        keyframes: bool = True,
    ) -> None:
        self.game, self.header = game, header
        self.restores = keyframes and game.has_method("restore")
        self._journal = Journal(game, writer, keyframes=keyframes)
        self._sums = array("Q", [self._journal.checksum])
        self.store, self._posts = store, Spool(store)
        # For each letter: where its post ends, its last tick, and when it was played.
        self._ends, self._ticks, self._times = array("q", [0]), array("q", [0]), array("d")
        self._resume_points = [BEGINNING]

    @property
    def tick(self) -> int:
        return self._journal.tick

    @property
    def letters(self) -> int:
        return len(self._times)

    def play(self, commands: Sequence[Command], ticks: int, now: float) -> Iterator[int]:
        """Play a letter, yielding after each tick. It is cut short if the game finishes."""
        sent = [Command(each.player, each.kind, plain(each.args, "args")) for each in commands]  # step may change them
        first = self.tick + 1
        for checksum in self._journal.play_by_tick(commands, ticks):
            self._sums.append(checksum)
            yield self.tick
            if self.game.finished:
                break
        sums = sums_of(self._sums[first:])
        self._posts.append(packed(Post.of(Letter(self.letters, self.tick - first + 1, tuple(sent)), sums)))
        self._ends.append(len(self._posts))
        self._ticks.append(self.tick)
        self._times.append(now)
        if self._journal.resume_point.tick > self._resume_points[-1].tick:
            self._resume_points.append(self._journal.resume_point)

    def checksum(self, tick: int) -> int:
        return self._sums[tick]

    def tick_after(self, letters: int) -> int:
        return self._ticks[letters]

    def letters_by(self, time: float) -> int:
        return bisect_right(self._times, time)

    def bytes_between(self, first: int, end: int) -> int:
        return self._ends[end] - self._ends[first]

    def read(self, first: int, end: int) -> tuple[int, bytes]:
        """Return the count and the bytes of a batch of posts, from letter `first` up to at most `end`."""
        end = max(min(end, bisect_right(self._ends, self._ends[first] + _BATCH_BYTES) - 1), first + 1)
        return end - first, self._posts.read(self._ends[first], self._ends[end])

    def posts_up_to(self, tick: int) -> Iterator[Post]:
        """Copy the posts that cover the ticks up to one now, and open them as they are asked for."""
        count = bisect_right(self._ticks, tick - 1)
        return _decoded_later(envelope(count, [self._posts.read(0, self._ends[count])])) if count else iter(())

    def resume_point_for(self, letters: int, has: int = 0) -> ResumePoint:
        """Return where a client that has some letters should take up a match of `letters`: BEGINNING to play on."""
        resume_point = self.keyframe_within(letters)
        if resume_point.letters <= has:
            return BEGINNING
        brief = resume_point.tick - self._ticks[has] <= _SHORT_SECONDS * self.header.tick_rate
        return (
            BEGINNING
            if brief and self.bytes_between(has, resume_point.letters) <= len(resume_point.frame)
            else resume_point
        )

    def keyframe_within(self, letters: int) -> ResumePoint:
        if not self.restores:
            return BEGINNING
        return next(each for each in reversed(self._resume_points) if each.letters <= letters)

    def keep_keyframe_past(self, tick: int) -> None:
        """See that there is a keyframe at or after a tick."""
        if self.restores and self._resume_points[-1].tick < max(tick, 1) <= self._ticks[-1] == self.tick:
            self._resume_points.append(ResumePoint(self.tick, self.letters, keyframe_of(self.game)))

    def forget_keyframes_before(self, letters: int) -> None:
        while len(self._resume_points) > 2 and self._resume_points[2].letters <= letters:
            del self._resume_points[1]


def _decoded_later(posts: bytes) -> Iterator[Post]:
    yield from decode(posts, Post)
