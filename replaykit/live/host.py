"""The host of a live match: bytes and the time go in, and bytes come out."""

import math
from collections.abc import Callable, Iterator
from itertools import count

from replaykit.core.errors import ContractError, CrashedError
from replaykit.core.match import Command
from replaykit.core.simulation import ask, can
from replaykit.live import door
from replaykit.live import messages as wire
from replaykit.live import terms as limits
from replaykit.live.desyncs import Desyncs
from replaykit.live.feed import Feed
from replaykit.live.pacing import ClockPacing, ConfirmPacing
from replaykit.live.peers import Peer, Queued, Seat
from replaykit.live.terms import Allowance, Terms
from replaykit.replay.bots import bot_commands
from replaykit.replay.journal import BEGINNING
from replaykit.replay.recorder import stored_command
from replaykit.replay.records import MAX_LETTER_TICKS, MIB

_IDLE_SECONDS = 0.1
_CAUGHT_UP_SECONDS = 2
_NOTABLE_PAUSE_SECONDS = 1
_LETTER_BYTES = MIB // 2
_MAX_REASON_CHARS = 300


class Host:
    """The transport calls `connect`, `receive` and `disconnect` as things happen, and `advance` after them.

    Attributes:
        peers: the open connections. Each says what to send, and whether to close it then.
        pacing: None until the match starts.
        ending: why the match ended, once it has.
        done: whether everyone has had the end, or has had time to.
    """

    def __init__(self, feed: Feed, terms: Terms, log: Callable[[str], None]) -> None:
        self.feed, self.terms, self.desyncs, self._log = feed, terms, Desyncs(log), log
        self._players, self._rate = feed.header.setup.players, float(feed.header.tick_rate) * terms.speed
        self._commands_per_second = max(100, 4 * self._rate)
        self.seats = [
            Seat(player, Allowance(self._commands_per_second, 10 * self._commands_per_second))
            for player in range(self._players)
        ]
        for seat in self.seats[self._players - terms.bots :]:
            seat.vacant = True
        self.peers: list[Peer] = []
        self.pacing: ClockPacing | ConfirmPacing | None = None
        self.ending: str | None = None
        self.done = False
        self._ended_at, self._announced_pause, self._arrivals = math.inf, 0.0, count(1)

    def connect(self, now: float) -> Peer:
        strangers = [peer for peer in self.peers if not (peer.feed or peer.closing)]
        if len(strangers) >= limits.MAX_UNGREETED:  # the oldest goes, so that idlers cannot keep a player out
            self._close(strangers[0])
        self.peers.append(Peer(now, Allowance(3 * self._commands_per_second, 30 * self._commands_per_second)))
        return self.peers[-1]

    def receive(self, peer: Peer, data: bytes | str, now: float) -> None:
        try:
            for message in [] if peer.closing else wire.decode(data, wire.FromClient):
                if not peer.allowance.spend(now):
                    raise ValueError("it sends too many messages")
                if not peer.closing:
                    self._handle(peer, message, now)
        except wire.OtherProtocolError as error:
            versions = f"the host speaks protocol version {wire.PROTOCOL_VERSION}, and the client {error.version}"
            self._dismiss(peer, "incompatible", f"{versions}; upgrade the older replaykit")
        except door.TurnedAwayError as error:
            self._dismiss(peer, "refused", str(error))
        except ValueError as error:
            if isinstance(error, ContractError):  # the game's fault, not the client's
                raise
            self._dismiss(peer, "broken", f"a message is malformed: {error}")

    def disconnect(self, peer: Peer) -> None:
        if peer.seat and not self.ending:
            self._log(f"{peer.label} lost the connection")
        self._close(peer)
        self.peers.remove(peer)

    def advance(self, now: float) -> float:
        """Do what is due, and return the time by which to be called again."""
        self._enforce_limits(now)
        if self.ending:
            waiting = any(peer.feed and not peer.closing for peer in self.peers)
            waiting |= any(seat.key and not seat.vacant for seat in self.seats)
            self.done = not waiting or now > self._ended_at + self.terms.spectator_delay + self.terms.timeout
            return now + _IDLE_SECONDS
        if self.pacing is None:
            if not all(seat.vacant or seat.awaited for seat in self.seats):
                return now + _IDLE_SECONDS
            self._start(now)
        assert self.pacing
        confirmed = min((seat.played for seat in self.seats if seat.awaited), default=math.inf)
        needed = self.pacing.needed
        if ticks := self.pacing.ticks_due(now, confirmed):
            self._play_letter(ticks, needed, now)
        if self.pacing.paused_since is None:
            return min(self.pacing.due, now + _IDLE_SECONDS)
        self._wait_for([seat for seat in self.seats if seat.awaited and seat.played < needed], now)
        return now + _IDLE_SECONDS

    def end(self, reason: str, now: float) -> None:
        if not self.ending:
            self.ending, self._ended_at = reason, now

    def _handle(self, peer: Peer, message: wire.FromClient, now: float) -> None:
        if (peer.feed is None) != isinstance(message, wire.Hello):
            raise ValueError("a greeting comes first, and only once")
        if peer.seat:
            peer.seat.heard = now
        match message:
            case wire.Hello():
                self._greet(peer, message, now)
            case wire.Order():
                self._take_order(peer, message, now)
            case wire.Confirm() | wire.Report():
                self._take_progress(peer, message, now)
            case wire.Evidence():
                self.desyncs.collect(peer, message)
            case wire.Leave():
                if not self.ending:
                    self._log(f"{peer.label} left" + f": {message.reason[:_MAX_REASON_CHARS]}" * bool(message.reason))
                self._unseat(peer.seat)
                self._close(peer)

    def _greet(self, peer: Peer, hello: wire.Hello, now: float) -> None:
        spectators = sum(1 for each in self.peers if each.feed and not (each.seat or each.closing))
        seat = door.admit(hello, self.terms, self.seats, spectators)
        feed, peer.delay = self.feed, 0 if seat else self.terms.spectator_delay
        peer.feed, peer.records = feed, hello.records
        released = peer.released(now)
        if (hello.letters or 0) > released:
            raise door.TurnedAwayError("this is another match than the one that was being played here")
        peer.seat, peer.label = seat, door.label(hello, seat, 0 if seat else next(self._arrivals))
        self._log(f"{peer.label} {'is back' if seat and seat.key else 'joined'}")
        if seat:
            if seat.peer:
                self._dismiss(seat.peer, "refused", "the seat's key was used from another connection")
            seat.key, seat.label, seat.peer, seat.heard, seat.vacant = hello.key, peer.label, peer, now, False
        confirms = seat is not None and self.terms.pacing == "confirm"
        player, orders = (seat.player, seat.orders) if seat else (None, 0)
        peer.notes.append(
            wire.Welcome(
                wire.PROTOCOL_VERSION, feed.header.encode(), player, confirms, orders, feed.tick_after(released)
            )
        )
        bookmark = feed.entrance(released, hello.letters or 0)
        if hello.letters is not None and bookmark == BEGINNING:
            peer.resume(hello.letters, now)
        else:
            peer.restart(bookmark, now)
        if free := sum(each.key is None and not each.vacant for each in self.seats):
            peer.notes.append(wire.News(f"waiting for {free} more player{'s' * (free > 1)}"))

    def _take_order(self, peer: Peer, order: wire.Order, now: float) -> None:
        if (seat := peer.seat) is None:
            peer.notes.append(wire.Refused(order.kind, "spectators can send no commands"))
            return
        if order.number != seat.orders or self.pacing is None:
            raise ValueError(f"order {order.number} is out of turn")
        seat.orders += 1
        peer.notes.append(wire.Receipt(seat.orders))
        size = len(wire.packed(order))
        if order.player != seat.player:
            reason = f"you are player {seat.player}, and cannot speak for player {order.player}"
        elif size > wire.MAX_COMMAND_BYTES:
            reason = f"a command may take {wire.MAX_COMMAND_BYTES:,} bytes"
        elif not seat.allowance.spend(now) or sum(each.size for each in seat.queue) > limits.MAX_QUEUED_BYTES:
            reason = f"too many commands; the limit is {self._commands_per_second:g} a second"
        elif self.ending:
            reason = "the match is over"
        else:
            try:
                seat.queue.append(Queued(stored_command(Command(*order[1:]), self._players), seat.played, size))
                return
            except ContractError as error:
                reason = str(error)
        peer.notes.append(wire.Refused(order.kind[:_MAX_REASON_CHARS], reason))

    def _take_progress(self, peer: Peer, progress: wire.Confirm | wire.Report, now: float) -> None:
        assert peer.feed
        if progress.tick > peer.feed.tick_after(peer.released(now)):
            raise ValueError(f"tick {progress.tick} is yet to come")
        seat = peer.seat
        if isinstance(progress, wire.Report) and not self.desyncs.agrees(peer, progress, now):
            if seat:
                seat.awaited = False
            if peer.resyncs > limits.MAX_RESYNCS:
                self._unseat(seat)
                self._dismiss(peer, "diverged", f"it has diverged {peer.resyncs} times, last at tick {progress.tick}")
        elif seat:
            seat.played = progress.tick
            seat.awaited |= self.feed.tick - seat.played <= _CAUGHT_UP_SECONDS * max(self._rate, 1)

    def _start(self, now: float) -> None:
        kind = ConfirmPacing if self.terms.pacing == "confirm" else ClockPacing
        self.pacing = kind(self.terms, self.feed.header.tick_rate, now)
        for seat in self.seats:
            seat.heard = now
        self._announce("the match has begun")
        self._ask_bots()

    def _play_letter(self, ticks: int, needed: float, now: float) -> None:
        feed, last = self.feed, self.terms.last_tick
        ticks = min(ticks, MAX_LETTER_TICKS, ticks if last is None else last - feed.tick)
        for _ in feed.play(list(self._gather(needed)), ticks, now):
            self._ask_bots()
        feed.forget_keyframes_before(feed.letters_by(now - self.terms.spectator_delay))
        if (finished := getattr(feed.sim, "finished", False)) or feed.tick == last:
            self.end("finished" if finished else "stopped", now)

    def _gather(self, needed: float) -> Iterator[Command]:
        """Yield the next letter's commands. The game is asked now, since this is the state that they will meet."""
        for seat in self.seats:
            room = _LETTER_BYTES // len(self.seats)
            while seat.queue and seat.queue[0].tick < needed and room > 0:
                command, _, size = seat.queue.popleft()
                room -= size
                if (reason := self._objection(command)) is None:
                    yield command
                elif seat.peer:
                    seat.peer.notes.append(wire.Refused(command.kind[:_MAX_REASON_CHARS], reason))

    def _objection(self, command: Command) -> str | None:
        try:
            reason = can(self.feed.sim, "refuse") and ask(self.feed.sim, "refuse", self.feed.tick, command)
        except CrashedError as error:  # a command that the game cannot even judge must not end everyone's match
            reason = f"the game cannot read it ({type(error.__cause__).__name__})"
        return str(reason)[:_MAX_REASON_CHARS] if reason else None

    def _ask_bots(self) -> None:
        vacant = [seat.player for seat in self.seats if seat.vacant and not getattr(self.feed.sim, "finished", False)]
        for command in bot_commands(self.feed.sim, vacant, self.feed.tick):
            stored = stored_command(command, self._players)
            self.seats[stored.player].queue.append(Queued(stored, -1))

    def _wait_for(self, seats: list[Seat], now: float) -> None:
        assert self.pacing and self.pacing.paused_since is not None
        pause = now - self.pacing.paused_since
        if pause > self.terms.timeout:
            for seat in seats:
                self._drop(seat)
        elif pause > _NOTABLE_PAUSE_SECONDS and self._announced_pause != self.pacing.paused_since:
            self._announced_pause = self.pacing.paused_since
            self._announce(f"waiting for {', '.join(seat.label for seat in seats)}")

    def _enforce_limits(self, now: float) -> None:
        for peer in [peer for peer in self.peers if not peer.closing]:
            if peer.feed is None and now - peer.since > limits.GREETING_SECONDS:
                self._dismiss(peer, "broken", f"no greeting came within {limits.GREETING_SECONDS} seconds")
            elif peer.too_far_behind(now):
                self._log(f"{peer.label} is dropped for falling too far behind")
                peer.notes.clear()
                self._close(peer)
        for seat in self.seats:
            patience = limits.READYING_SECONDS if seat.peer and not seat.awaited else self.terms.timeout
            if seat.key and not seat.vacant and now - seat.heard > patience and (self.pacing or not seat.awaited):
                self._drop(seat)

    def _drop(self, seat: Seat) -> None:
        """The player may still come back."""
        if not self.ending:
            self._announce(f"{seat.label} is dropped after a silence")
        if seat.peer:
            self._close(seat.peer)
        self._unseat(seat)

    def _unseat(self, seat: Seat | None) -> None:
        if seat:
            seat.awaited, seat.vacant = False, self.pacing is not None

    def _dismiss(self, peer: Peer, fault: str, reason: str) -> None:
        self._log(f"{peer.label or 'a client'} is turned away: {reason}")
        peer.notes.append(wire.Dismissed(fault, reason))
        self._close(peer)

    def _close(self, peer: Peer) -> None:
        seat, peer.seat, peer.closing = peer.seat, None, True
        if seat:
            seat.peer = None
            if self.pacing is None:
                seat.key, seat.awaited = None, False

    def _announce(self, text: str) -> None:
        self._log(text)
        for seat in self.seats:
            if seat.peer:
                seat.peer.notes.append(wire.News(text))
