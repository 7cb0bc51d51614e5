"""A client of a live match: bytes and the time go in, the game steps, and bytes come out."""

import logging
import math
import struct
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from replaykit.core.errors import (
    ContractError,
    CrashedError,
    DamagedError,
    DivergedError,
    IncompatibleError,
    MachineError,
    ReplaykitError,
    UsageError,
)
from replaykit.core.match import Command, Gesture, Letter
from replaykit.core.values import canonical
from replaykit.live import messages as wire
from replaykit.live.outbox import Outbox, checked
from replaykit.live.settings import MAX_RESYNCS
from replaykit.live.transcripts import transcribe
from replaykit.replay.journal import Journal, ResumePoint, keyframe_of
from replaykit.replay.reader import read_keyframe
from replaykit.replay.records import SIGHTINGS, Header
from replaykit.replay.writer import Writer
from replaykit.simulation.bots import bot_commands
from replaykit.simulation.game import Game

_REPORT_SECONDS = 1.0
_FAULTS: dict[str, type[ReplaykitError]] = {
    "incompatible": IncompatibleError,
    "refused": UsageError,
    "diverged": DivergedError,
}


class Client:
    """The transport calls `connect` and `receive` as things happen, `advance` after them, and sends `outgoing`.

    Args:
        hello: how it greets. It fills in `letters` itself.
        build: makes the game that a header asks for.
        record: opens its replay afresh, if it keeps one.

    Attributes:
        latest: the last tick that it has heard of.
        ending: why the match ended, once the host has said so.
    """

    def __init__(
        self,
        hello: wire.Hello,
        build: Callable[[Header], Game],
        record: Callable[[Header], Writer] | None,
        logger: logging.Logger,
    ) -> None:
        self.game: Game | None = None
        self.header: Header | None = None
        self.player: int | None = None
        self.ending: str | None = None
        self.latest = 0
        self.refusals: deque[wire.Refused] = deque(maxlen=1000)
        self._hello, self._build, self._record, self._logger = hello, build, record, logger
        self._journal: Journal | None = None
        self._writer: Writer | None = None
        self._restart: wire.Restart | None = None
        self._posts: deque[tuple[Letter, bytes]] = deque()
        self._letters: int | None = None
        self._heard_tick = 0
        self._steps: Iterator[None] = iter(())
        self._checksum, self._restored = 0, False
        self._wrong_state: bytes | None = None
        self._desyncs: list[tuple[int, bool]] = []
        self._outgoing: list[wire.FromClient] = []
        self._welcomed = self._confirms = self._begun = False
        self._confirmed, self._report_due = -1, 0.0
        self._outbox = Outbox()

    @property
    def tick(self) -> int:
        return self._journal.tick if self._journal else 0

    @property
    def ready(self) -> bool:
        """Whether it has a game that is in step with the host's, though it may be behind."""
        return self._journal is not None and self._restart is None and self._wrong_state is None

    @property
    def unplayed_ticks(self) -> int:
        """How many it could play now."""
        return self._heard_tick - self.tick if self.ready else 0

    @property
    def done(self) -> bool:
        return self.ending is not None and self.ready and not self.unplayed_ticks

    def connect(self) -> None:
        self._welcomed, self._outgoing = False, [self._hello._replace(letters=self._letters)]

    def give(self, order: Command | Gesture) -> None:
        """Queue a `checked` command or gesture. Under fog the host turns gestures into commands, and else this does."""
        if isinstance(order, Command) or (self.header and self.header.simulation == SIGHTINGS):
            self._outbox.add(order)
        elif self.game and self.player is not None:
            for command in self.game.control(self.player, order):
                self._outbox.add(checked(command))

    def receive(self, data: bytes | str) -> None:
        try:
            for message in wire.decode(data, wire.FromHost):
                self._handle(message)
        except wire.OtherProtocolError as error:
            raise IncompatibleError(
                f"the host speaks protocol version {error.version}, and this client {wire.PROTOCOL_VERSION}"
            ) from None
        except (ValueError, DamagedError) as error:
            if isinstance(error, UsageError):
                raise
            raise MachineError(f"the host sent a malformed message: {error}") from None

    def advance(self, now: float, most_ticks: int = sys.maxsize) -> None:
        """Play the ticks that there are letters for, and no others."""
        for _ in islice(self._steps, min(self.unplayed_ticks, most_ticks)):
            if not self.ready:
                break
        if not (self._welcomed and self.ready):
            return
        self._outgoing += self._outbox.due(now) if self._begun else ()
        if now >= self._report_due or self.done:
            self._outgoing.append(wire.Report(self.tick, self._checksum, self._restored))
            self._report_due = now + _REPORT_SECONDS
        elif self._confirms and self.tick != self._confirmed:
            self._outgoing.append(wire.Confirm(self.tick))
        self._confirmed = self.tick

    def leave(self, reason: str = "") -> None:
        if self._welcomed:
            self._outgoing.append(wire.Leave(reason))

    def outgoing(self) -> list[bytes]:
        messages, self._outgoing = self._outgoing, []
        return [wire.encode([message]) for message in messages]

    def close(self) -> None:
        try:
            if writer := self._writer:
                whole = self.ready and writer.record_order.ticks == self.tick
                writer.close((self.ending if self.done else "stopped") if whole else "interrupted")
        finally:
            self._writer = None
            if self.game:
                self.game.close()

    def _handle(self, message: wire.FromHost) -> None:
        if not (self._welcomed or isinstance(message, wire.Welcome | wire.Dismissed)):
            raise ValueError("a welcome comes first")
        match message:
            case wire.Welcome():
                self._welcome(message)
            case wire.Restart():
                self._restart, self.ending = message, None
                self._letters, self._heard_tick = (0, 0) if self._record else (message.letters, message.tick)
                self._posts.clear()
            case wire.Post():
                if message.number != self._letters:
                    raise ValueError(f"letter {message.number} is out of turn")
                self._posts.append((letter := message.open(), message.sums))
                self._letters, self._heard_tick, self._begun = message.number + 1, self._heard_tick + letter.ticks, True
                self.latest = max(self.latest, self._heard_tick)
            case wire.Receipt():
                self._outbox.acknowledge(message.orders)
            case wire.Refused():
                self.refusals.append(message)
                self._logger.info(f"{message.kind} is refused: {message.reason}")
            case wire.News():
                self._logger.info(message.text)
            case wire.Ended():
                self.ending = message.reason if message.reason in ("finished", "crashed", "interrupted") else "stopped"
            case wire.Dismissed():
                self._welcomed = False
                raise _FAULTS.get(message.fault, MachineError)(f"the host turned this client away: {message.reason}")
        if self._restart and self._heard_tick >= self._restart.tick:
            self._begin(self._restart)

    def _welcome(self, welcome: wire.Welcome) -> None:
        header = Header.decode(welcome.header)
        if self.header and (
            welcome.player != self.player or canonical(header.encode()) != canonical(self.header.encode())
        ):
            raise MachineError("while the connection was lost, the seat or the match has gone; join again")
        self.header, self.player, self._confirms = header, welcome.player, welcome.confirms
        self._welcomed, self._report_due, self.latest = True, 0.0, max(self.latest, welcome.tick)
        self._begun |= welcome.tick > 0
        self._outbox.reopen(welcome)
        self._report_wrong_state()

    def _begin(self, restart: wire.Restart) -> None:
        """Build the game, once the letters that a recording needs from before the keyframe have all come."""
        assert self.header
        keyframe = read_keyframe(restart.keyframe) if restart.keyframe else None
        if self._heard_tick != restart.tick or restart.tick != (keyframe.tick if keyframe else 0):
            raise ValueError("its keyframe is not where it says")
        if self.game:
            self.game.close()
            self.game = None
        self.game = game = self._build(self.header)
        if self._record:
            if self._writer:
                self._writer.close(None)
            self._writer = self._record(self.header)
            if keyframe:
                transcribe(self._writer, restart.opening, self._posts, restart.keyframe)
        self._journal = Journal(game, self._writer, keyframes=self._writer is not None, start=ResumePoint(*restart[:3]))
        self._posts.clear()
        self._restart, self._wrong_state, self._restored, self._report_due = None, None, keyframe is not None, 0.0
        self._steps = self._play(self._journal)
        if keyframe is None:
            self._check(game, self._journal.checksum, restart.opening)
            return
        checksum = 0
        with suppress(CrashedError, ContractError):  # the host then sends the whole match
            game.restore(keyframe.state, keyframe.tick)
            checksum = game.fingerprint().checksum
        self._check(game, checksum, keyframe.checksum)

    def _play(self, journal: Journal) -> Iterator[None]:
        while True:
            letter, sums = self._posts.popleft()
            checksums = journal.play_by_tick(letter.commands, letter.ticks)
            for checksum, (expected,) in zip(checksums, struct.iter_unpack("<Q", sums), strict=True):
                self._check(journal.game, checksum, expected)
                yield

    def _check(self, game: Game, checksum: int, expected: int) -> None:
        self._checksum = checksum
        if checksum == expected:
            self._ask_bot(game)
            return
        self._wrong_state = b""
        with suppress(ReplaykitError):
            frame = keyframe_of(game)
            self._wrong_state = frame if len(frame) <= wire.MAX_EVIDENCE_BYTES else b""
        self._report_wrong_state()
        self._desyncs.append((self.tick, self._restored))
        hopeless = self._desyncs.count((self.tick, False)) > 1 or len(self._desyncs) > MAX_RESYNCS
        if hopeless:
            raise DivergedError(
                f"this game diverged from the host's at tick {self.tick}, and could not be resynchronised; "
                "the host has saved both states for `replaykit diff`",
                self.tick,
            )
        self._logger.info(f"desync at tick {self.tick}; asking the host to resynchronise")

    def _report_wrong_state(self) -> None:
        if (frame := self._wrong_state) is not None and self._restart is None and self._welcomed:
            self._outgoing.append(wire.Report(self.tick, self._checksum, self._restored))
            for start in range(0, len(frame) or 1, wire.PART_BYTES):
                self._outgoing.append(
                    wire.Evidence(frame[start : start + wire.PART_BYTES], start + wire.PART_BYTES >= len(frame))
                )

    def _ask_bot(self, game: Game) -> None:
        """A bot that is catching up would answer for a match that has moved on."""
        assert self.header
        current = self.latest - self.tick <= math.ceil(self.header.tick_rate)
        if self._hello.bot and self.player is not None and current and not game.finished:
            for command in bot_commands(game, [self.player]):
                self.give(checked(command))
