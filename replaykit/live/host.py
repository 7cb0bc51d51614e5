"""The host of a live match: bytes and the time go in, and bytes come out."""

import logging
import math
from itertools import count

from replaykit.core.errors import ContractError
from replaykit.live import admission
from replaykit.live import messages as wire
from replaykit.live.desyncs import Desyncs
from replaykit.live.feed import Feed
from replaykit.live.orders import Orders
from replaykit.live.pacing import ClockPacing, ConfirmPacing
from replaykit.live.peers import Peer, Seat
from replaykit.live.settings import (
    GREETING_SECONDS,
    MAX_RESYNCS,
    MAX_UNGREETED,
    READYING_SECONDS,
    SPECTATOR_MESSAGES_PER_SECOND,
    HostSettings,
    TokenBucket,
)
from replaykit.replay.journal import BEGINNING
from replaykit.replay.records import MAX_LETTER_TICKS
from replaykit.sightings.encoder import SightingsEncoder
from replaykit.sightings.simulation import Sightings
from replaykit.simulation.game import Game

_IDLE_SECONDS = 0.1
_CAUGHT_UP_SECONDS = 2
_NOTABLE_PAUSE_SECONDS = 1


class Host:
    """The transport calls `connect`, `receive` and `disconnect` as things happen, and `advance` after them.

    Attributes:
        peers: the open connections. Each says what to send, and whether to close it then.
        pacing: None until the match starts.
        ending: why the match ended, once it has.
        done: whether everyone has had the end, or has had time to.
    """

    def __init__(self, feed: Feed, settings: HostSettings, logger: logging.Logger) -> None:
        self.feed, self.settings, self.desyncs, self._logger = feed, settings, Desyncs(logger), logger
        self._players, self._rate = feed.header.setup.players, float(feed.header.tick_rate) * settings.speed
        self._commands_per_second = max(100.0, 4 * self._rate)
        self.seats = [
            Seat(player, TokenBucket(self._commands_per_second, 10 * self._commands_per_second))
            for player in range(self._players)
        ]
        for seat in self.seats[self._players - settings.bots :]:
            seat.vacant = True
        for seat in self.seats[: self._players - settings.bots] if settings.fog else ():
            seat.encoder = SightingsEncoder(feed.game, feed.header, seat.player, opening=False)
            seat.feed = Feed(
                Game(Sightings(seat.encoder.replay_header.setup)), seat.encoder.replay_header, store=feed.store
            )
        self._orders = Orders(feed, self.seats, self._commands_per_second)
        self.peers: list[Peer] = []
        self.pacing: ClockPacing | ConfirmPacing | None = None
        self.ending: str | None = None
        self.done = False
        self._ended_at, self._announced_pause, self._arrivals = math.inf, 0.0, count(1)

    def connect(self, now: float) -> Peer:
        strangers = [peer for peer in self.peers if not (peer.feed or peer.closing)]
        if len(strangers) >= MAX_UNGREETED:  # the oldest goes, so that idlers cannot keep a player out
            self._close(strangers[0])
        self.peers.append(Peer(now, TokenBucket(SPECTATOR_MESSAGES_PER_SECOND, 10 * SPECTATOR_MESSAGES_PER_SECOND)))
        return self.peers[-1]

    def receive(self, peer: Peer, data: bytes | str, now: float) -> None:
        try:
            if len(data) > (wire.MAX_PLAYER_BYTES if peer.seat else wire.MAX_OTHER_BYTES):
                raise ValueError("it is too long")
            messages = [] if peer.closing else wire.decode(data, wire.FromClient)
            parts = sum(len(each.part) for each in messages if isinstance(each, wire.Evidence))
            if not peer.bucket.spend(now, wire.cost(len(data) - parts) + len(messages) - 1 - bool(parts)):
                raise ValueError("it sends too much")
            for message in messages:
                if not peer.closing:
                    self._handle(peer, message, now)
        except wire.OtherProtocolError as error:
            versions = f"the host speaks protocol version {wire.PROTOCOL_VERSION}, and the client {error.version}"
            self._dismiss(peer, "incompatible", f"{versions}; upgrade the older replaykit")
        except admission.AdmissionError as error:
            self._dismiss(peer, "refused", str(error))
        except ValueError as error:
            if isinstance(error, ContractError):  # the game's fault, not the client's
                raise
            self._dismiss(peer, "broken", f"a message is malformed: {error}")

    def disconnect(self, peer: Peer) -> None:
        if peer.seat and not self.ending:
            self._logger.info(f"{peer.label} lost the connection")
        self._close(peer)
        self.peers.remove(peer)

    def advance(self, now: float) -> float:
        """Do what is due, and return the time by which to be called again."""
        self._enforce_limits(now)
        if self.ending:
            waiting = any(peer.feed and not peer.closing for peer in self.peers)
            waiting |= any(seat.key and not seat.vacant for seat in self.seats)
            self.done = not waiting or now > self._ended_at + self.settings.spectator_delay + self.settings.timeout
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
            self._orders.refuse_the_rest()

    def _handle(self, peer: Peer, message: wire.FromClient, now: float) -> None:
        if (peer.feed is None) != isinstance(message, wire.Hello):
            raise ValueError("a greeting comes first, and only once")
        if peer.seat:
            peer.seat.heard = now
        match message:
            case wire.Hello():
                self._greet(peer, message, now)
            case wire.Order() | wire.Signal() if peer.seat:
                if self.pacing is None:
                    raise ValueError("the match has not begun")
                self._orders.take(peer.seat, message, now, over=self.ending is not None)
            case wire.Order() | wire.Signal():
                peer.notes.append(
                    wire.Refused(message.kind[: wire.MAX_REASON_CHARS], "spectators can send no commands")
                )
            case wire.Confirm() | wire.Report():
                self._take_progress(peer, message, now)
            case wire.Evidence():
                self.desyncs.collect(peer, message)
            case wire.Leave():
                if not self.ending:
                    reason = admission.printable(message.reason, wire.MAX_REASON_CHARS)
                    self._logger.info(f"{peer.label} left: {reason}" if reason else f"{peer.label} left")
                self._unseat(peer.seat)
                self._close(peer)

    def _greet(self, peer: Peer, hello: wire.Hello, now: float) -> None:
        spectators = sum(1 for each in self.peers if each.feed and not (each.seat or each.closing))
        seat = admission.admit(hello, self.settings, self.seats, spectators)
        feed, peer.delay = seat.feed if seat and seat.feed else self.feed, 0 if seat else self.settings.spectator_delay
        peer.feed, peer.records = feed, hello.records
        released = peer.released(now)
        if (hello.letters or 0) > released:
            raise admission.AdmissionError("this is another match than the one that was being played here")
        peer.seat, peer.label = seat, admission.label(hello, seat, 0 if seat else next(self._arrivals))
        self._logger.info(f"{peer.label} {'is back' if seat and seat.key else 'joined'}")
        if seat:
            if seat.peer:
                self._dismiss(seat.peer, "refused", "the seat's key was used from another connection")
            seat.key, seat.label, seat.peer, seat.heard, seat.vacant = hello.key, peer.label, peer, now, False
            peer.bucket = TokenBucket(3 * self._commands_per_second + 2 * self._rate, 30 * self._commands_per_second)
            seat.assisted = hello.bot and self.settings.fog
        confirms = seat is not None and self.settings.pacing == "confirm"
        player, orders = (seat.player, seat.orders) if seat else (None, 0)
        peer.notes.append(
            wire.Welcome(
                wire.PROTOCOL_VERSION,
                feed.header.encode(),
                player,
                confirms,
                orders,
                self._commands_per_second,
                feed.tick_after(released),
            )
        )
        resume_point = feed.resume_point_for(released, hello.letters or 0)
        if hello.letters is not None and resume_point == BEGINNING:
            peer.resume(hello.letters, now)
        else:
            peer.restart(resume_point, now)
        if free := sum(each.key is None and not each.vacant for each in self.seats):
            peer.notes.append(wire.News(f"waiting for {free} more {'players' if free > 1 else 'player'}"))

    def _take_progress(self, peer: Peer, progress: wire.Confirm | wire.Report, now: float) -> None:
        assert peer.feed
        if progress.tick > peer.feed.tick_after(peer.released(now)):
            raise ValueError(f"tick {progress.tick} is yet to come")
        seat = peer.seat
        if isinstance(progress, wire.Report) and not self.desyncs.agrees(peer, progress, now):
            if seat:
                seat.awaited = False
            if peer.resyncs > MAX_RESYNCS:
                self._unseat(seat)
                self._dismiss(peer, "diverged", f"it has diverged {peer.resyncs} times, last at tick {progress.tick}")
        elif seat:
            seat.played = progress.tick
            seat.awaited |= self.feed.tick - seat.played <= _CAUGHT_UP_SECONDS * max(self._rate, 1)

    def _start(self, now: float) -> None:
        kind = ConfirmPacing if self.settings.pacing == "confirm" else ClockPacing
        self.pacing = kind(self.settings, self.feed.header.tick_rate, now)
        for seat in self.seats:
            seat.heard = now
        self._announce("the match has begun")
        self._orders.ask_bots()

    def _play_letter(self, ticks: int, needed: float, now: float) -> None:
        feed, last = self.feed, self.settings.last_tick
        ticks = min(ticks, MAX_LETTER_TICKS, ticks if last is None else last - feed.tick)
        for _ in feed.play(list(self._orders.gather(needed)), ticks, now):
            self._orders.ask_bots()
            for seat in self.seats:
                if seat.feed and seat.encoder:
                    list(seat.feed.play([seat.encoder.report(feed.game)], 1, now))
                    seat.feed.forget_keyframes_before(seat.feed.letters)
        feed.forget_keyframes_before(feed.letters_by(now - self.settings.spectator_delay))
        if (finished := feed.game.finished) or feed.tick == last:
            self.end("finished" if finished else "stopped", now)

    def _wait_for(self, seats: list[Seat], now: float) -> None:
        assert self.pacing and self.pacing.paused_since is not None
        pause = now - self.pacing.paused_since
        if pause > self.settings.timeout:
            for seat in seats:
                self._drop(seat)
        elif pause > _NOTABLE_PAUSE_SECONDS and self._announced_pause != self.pacing.paused_since:
            self._announced_pause = self.pacing.paused_since
            self._announce(f"waiting for {', '.join(seat.label for seat in seats)}")

    def _enforce_limits(self, now: float) -> None:
        for peer in [peer for peer in self.peers if not peer.closing]:
            if peer.feed is None and now - peer.since > GREETING_SECONDS:
                self._dismiss(peer, "broken", f"no greeting came within {GREETING_SECONDS} seconds")
            elif peer.too_far_behind(now):
                self._logger.info(f"{peer.label} is dropped for falling too far behind")
                peer.notes.clear()
                self._close(peer)
        for seat in self.seats:
            patience = READYING_SECONDS if seat.peer and not seat.awaited else self.settings.timeout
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
            seat.key = seat.key if self.pacing else None

    def _dismiss(self, peer: Peer, fault: str, reason: str) -> None:
        self._logger.info(f"{peer.label or 'a client'} is turned away: {reason}")
        peer.notes.append(wire.Dismissed(fault, reason))
        self._close(peer)

    def _close(self, peer: Peer) -> None:
        seat, peer.seat, peer.closing = peer.seat, None, True
        if seat:
            seat.peer = None
            seat.awaited &= self.pacing is not None

    def _announce(self, text: str) -> None:
        self._logger.info(text)
        for seat in self.seats:
            if seat.peer:
                seat.peer.notes.append(wire.News(text))
