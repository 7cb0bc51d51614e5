"""The way of a command through the host: from its seat, past the checks, into a letter."""

from collections.abc import Iterator, Sequence

from replaykit.core.errors import ContractError, CrashedError, UsageError
from replaykit.core.match import Command, Gesture
from replaykit.core.values import canonical
from replaykit.live import messages as wire
from replaykit.live.feed import Feed
from replaykit.live.peers import Queued, Seat
from replaykit.live.settings import MAX_QUEUED_BYTES
from replaykit.replay.recorder import stored_command
from replaykit.replay.records import KIB, MIB
from replaykit.simulation.bots import WatchedBots

_LETTER_BYTES = MIB - KIB
_BY_A_BOT = -1
_OVER = "the match is over"
_FAULTS = (CrashedError, UsageError)


class Orders:
    def __init__(self, feed: Feed, seats: Sequence[Seat], per_second: float) -> None:
        self._feed, self._seats, self._per_second = feed, seats, per_second
        self._bots = WatchedBots(feed.game)
        self._first = 0

    def take(self, seat: Seat, order: wire.Order | wire.Signal, now: float, *, over: bool) -> None:
        """Raises ValueError for one that breaks the protocol."""
        if order.number != seat.orders:
            raise ValueError(f"order {order.number} is out of turn")
        given = order.open() if isinstance(order, wire.Signal) else Command(*order[1:])
        seat.orders += 1
        _tell(seat, wire.Receipt(seat.orders))
        size, reason = len(wire.packed(order)), None
        if size > wire.MAX_COMMAND_BYTES:
            reason = f"a command may take {wire.MAX_COMMAND_BYTES:,} bytes"
        elif not seat.bucket.spend(now) or sum(each.size for each in seat.queue) > MAX_QUEUED_BYTES:
            reason = f"too many commands; the limit is {self._per_second:g} a second"
        elif over:
            reason = _OVER
        elif isinstance(given, Command) and given.player != seat.player:
            reason = f"you are player {seat.player}, and cannot speak for player {given.player}"
        else:
            try:
                for command in self._meaning(seat, given) if isinstance(given, Gesture) else [given]:
                    canonical(command.args)  # the game may keep them, and some arrays have no checksum
                    self._queue(command, seat.played)
            except (*_FAULTS, ValueError) as error:
                reason = _unreadable(error)
        if reason:
            _refuse(seat, order.kind, reason)

    def ask_bots(self) -> None:
        game = self._feed.game
        players = [seat.player for seat in self._seats if seat.vacant or seat.assisted]
        for command in () if game.finished else self._bots.commands(players, self._feed.checksum(game.tick)):
            self._queue(command, _BY_A_BOT)

    def gather(self, needed: float) -> Iterator[Command]:
        """Yield the next letter's commands. The game is asked now, since this is the state that they will meet."""
        room = _LETTER_BYTES
        for seat in (*self._seats[self._first :], *self._seats[: self._first]):
            while seat.queue and seat.queue[0].tick < needed:
                if (room := room - seat.queue[0].size) < 0:
                    self._first = (seat.player + 1) % len(self._seats)  # so that each has its turn at a full letter
                    return
                command = seat.queue.popleft().command
                if reason := self._objection(command):
                    _refuse(seat, command.kind, reason)
                else:
                    yield command
        self._first = 0

    def refuse_the_rest(self) -> None:
        for seat in self._seats:
            while seat.queue:
                if (queued := seat.queue.popleft()).tick != _BY_A_BOT:
                    _refuse(seat, queued.command.kind, _OVER)

    def _queue(self, command: Command, tick: int) -> None:
        stored = stored_command(command, len(self._seats))
        if (size := len(wire.packed(wire.Order.of(0, stored)))) > _LETTER_BYTES:
            raise ContractError(f"a command of {size:,} bytes does not fit in a letter")
        self._seats[stored.player].queue.append(Queued(stored, tick, size))

    def _meaning(self, seat: Seat, gesture: Gesture) -> list[Command]:
        return self._feed.game.control(seat.player, seat.encoder.in_game_terms(gesture)) if seat.encoder else []

    def _objection(self, command: Command) -> str:
        try:
            return self._feed.game.refuse(command)
        except _FAULTS as error:
            return _unreadable(error)


def _unreadable(error: Exception) -> str:
    """What the game cannot even judge must not end everyone's match, nor tell its sender of the state."""
    return f"the game cannot read it ({type(error.__cause__ or error).__name__})"


def _refuse(seat: Seat, kind: str, reason: str) -> None:
    _tell(seat, wire.Refused(kind[: wire.MAX_REASON_CHARS], reason[: wire.MAX_REASON_CHARS]))


def _tell(seat: Seat, message: wire.FromHost) -> None:
    if seat.peer:
        seat.peer.notes.append(message)
