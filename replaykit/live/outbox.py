"""A client's commands, from when they are given until the host owns to them."""

from collections import deque
from collections.abc import Iterator

from replaykit.core.errors import UsageError
from replaykit.core.match import Command, Gesture
from replaykit.live import messages as wire
from replaykit.live.settings import TokenBucket
from replaykit.replay.recorder import stored_command
from replaykit.replay.records import MAX_PLAYERS


class Outbox:
    """It numbers them, so the host gets each exactly once, however often the connection breaks."""

    def __init__(self) -> None:
        self._unsent: deque[Command | Gesture] = deque()
        self._unanswered: deque[Command | Gesture] = deque()
        self._answered: int | None = None
        self._bucket = TokenBucket(0, 0)

    def add(self, order: Command | Gesture) -> None:
        self._unsent.append(order)

    def reopen(self, welcome: wire.Welcome) -> None:
        """Whatever the host has not had goes again. Past its rate a host refuses, and far past it hangs up."""
        self._answered = welcome.orders if self._answered is None else self._answered
        self.acknowledge(welcome.orders)
        self._unsent.extendleft(reversed(self._unanswered))
        self._unanswered.clear()
        self._bucket = TokenBucket(2 * welcome.rate, 20 * welcome.rate)

    def acknowledge(self, orders: int) -> None:
        if self._answered is None or not 0 <= orders - self._answered <= len(self._unanswered):
            raise ValueError("it counts commands that were never sent")
        for _ in range(orders - self._answered):
            self._unanswered.popleft()
        self._answered = orders

    def due(self, now: float) -> Iterator[wire.Order | wire.Signal]:
        while self._unsent and self._answered is not None:
            message = _numbered(self._answered + len(self._unanswered), self._unsent[0])
            if not self._bucket.spend(now, wire.cost(len(wire.packed(message)) + 1)):
                return
            self._unanswered.append(self._unsent.popleft())
            yield message


def checked(order: Command | Gesture) -> Command | Gesture:
    """Return a command or a gesture as the host will get it."""
    if isinstance(order, Gesture):
        try:
            order = wire.Signal.of(0, order).open()
        except (ValueError, TypeError) as error:
            raise UsageError(f"the gesture cannot be sent: {error}") from None
    else:
        order = stored_command(order, MAX_PLAYERS)
    if len(wire.packed(_numbered(2**32, order))) > wire.MAX_COMMAND_BYTES:
        raise UsageError(f"a command in a live match may take {wire.MAX_COMMAND_BYTES:,} bytes")
    return order


def _numbered(number: int, order: Command | Gesture) -> wire.Order | wire.Signal:
    return wire.Signal.of(number, order) if isinstance(order, Gesture) else wire.Order.of(number, order)
