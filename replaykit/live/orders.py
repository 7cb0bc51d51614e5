"""The way of a command through the host: from its seat, past the checks, into a letter."""

from collections.abc import Iterator, Sequence

from replaykit.core.errors import ContractError, CrashedError
from replaykit.core.match import Command, Gesture
from replaykit.core.simulation import ask, can
from replaykit.live import messages as wire
from replaykit.live.feed import Feed
from replaykit.live.peers import Queued, Seat
from replaykit.live.terms import MAX_QUEUED_BYTES
from replaykit.replay.bots import bot_commands, commands_of
from replaykit.replay.recorder import stored_command
from replaykit.replay.records import MIB

_LETTER_BYTES = MIB // 2
_MAX_CHARS = 300


class Orders:
    def __init__(self, feed: Feed, seats: Sequence[Seat], per_second: float) -> None:
        self._feed, self._seats, self._per_second = feed, seats, per_second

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
        elif not seat.allowance.spend(now) or sum(each.size for each in seat.queue) > MAX_QUEUED_BYTES:
            reason = f"too many commands; the limit is {self._per_second:g} a second"
        elif over:
            reason = "the match is over"
        elif isinstance(given, Command) and given.player != seat.player:
            reason = f"you are player {seat.player}, and cannot speak for player {given.player}"
        else:
            try:
                for command in self._meaning(seat, given) if isinstance(given, Gesture) else [given]:
                    seat.queue.append(Queued(stored_command(command, len(self._seats)), seat.played, size))
            except (ContractError, CrashedError) as error:
                reason = _unreadable(error)
        if reason:
            _tell(seat, wire.Refused(order.kind[:_MAX_CHARS], reason))

    def ask_bots(self) -> None:
        sim = self._feed.sim
        players = [seat.player for seat in self._seats if seat.vacant or seat.assisted]
        for command in () if getattr(sim, "finished", False) else bot_commands(sim, players, self._feed.tick):
            stored = stored_command(command, len(self._seats))
            self._seats[stored.player].queue.append(Queued(stored, -1))

    def gather(self, needed: float) -> Iterator[Command]:
        """Yield the next letter's commands. The game is asked now, since this is the state that they will meet."""
        for seat in self._seats:
            room = _LETTER_BYTES // len(self._seats)
            while seat.queue and seat.queue[0].tick < needed and room > 0:
                command, _, size = seat.queue.popleft()
                room -= size
                if reason := self._objection(command):
                    _tell(seat, wire.Refused(command.kind[:_MAX_CHARS], str(reason)[:_MAX_CHARS]))
                else:
                    yield command

    def _meaning(self, seat: Seat, gesture: Gesture) -> list[Command]:
        sim = self._feed.sim
        if not (seat.lookout and can(sim, "control")):
            return []
        return commands_of(sim, "control", self._feed.tick, seat.player, seat.lookout.in_game_terms(gesture))

    def _objection(self, command: Command) -> object:
        try:
            return can(self._feed.sim, "refuse") and ask(self._feed.sim, "refuse", self._feed.tick, command)
        except CrashedError as error:
            return _unreadable(error)


def _unreadable(error: Exception) -> str:
    """What the game cannot even judge must not end everyone's match, nor tell its sender of the state."""
    return f"the game cannot read it ({type(error.__cause__ or error).__name__})"


def _tell(seat: Seat, message: wire.FromHost) -> None:
    if seat.peer:
        seat.peer.notes.append(message)
