"""When the next letter goes out, and how many ticks it covers."""

import math
from collections import deque
from fractions import Fraction

from replaykit.live.settings import HostSettings

LEAD_TURNS = 3
"""A player confirms a turn on playing the one this many before it."""

_MOST_LAG_SECONDS = 1.0
_LEAST_PAUSE_SECONDS = 0.01
_CALM_SECONDS = 10
_LONGEST_TURN = 4


class ClockPacing:
    """A letter each interval, whoever is behind.

    Attributes:
        due: the time of the next letter.
        needed: the next letter takes the commands that were given before this tick had been played.
        paused_since: when the match began to wait for a confirmation, if it is waiting.
    """

    def __init__(self, settings: HostSettings, tick_rate: Fraction, now: float) -> None:
        self.due, self.needed = now, math.inf
        self.paused_since: float | None = None
        self._seconds, self._ticks = float(settings.interval) / settings.speed, settings.interval * tick_rate
        self._owed = Fraction(0)

    def ticks_due(self, now: float, confirmed: float) -> int:
        """Return the ticks of a letter to send now, or 0. Every player has played up to `confirmed`."""
        if now < self.due:
            return 0
        self.due = _following(self.due, self._seconds, now)
        ticks = math.ceil(owed := self._owed + self._ticks)
        self._owed = owed - ticks
        return ticks


class ConfirmPacing:
    """A letter each turn, once every player has confirmed it. Its attributes are those of `ClockPacing`.

    Attributes:
        turn: its ticks. It doubles after a pause, and shrinks once confirmations would be in time for a shorter one.
        paused_seconds: in all.
    """

    def __init__(self, settings: HostSettings, tick_rate: Fraction, now: float) -> None:
        self.due, self.paused_seconds = now, 0.0
        self.paused_since: float | None = None
        self.turn = self._shortest = max(round(settings.interval * tick_rate), 1)
        self._longest = self._shortest * (_LONGEST_TURN if settings.adaptive else 1)
        self._tick_seconds = 1 / (float(tick_rate) * settings.speed)
        self._ends = deque([0] * LEAD_TURNS, LEAD_TURNS)
        self._unconfirmed: deque[tuple[int, float]] = deque()
        self._calm_since, self._slowest, self._settling_turns = now, 0.0, 0

    @property
    def needed(self) -> float:
        return self._ends[0]

    def ticks_due(self, now: float, confirmed: float) -> int:
        while self._unconfirmed and self._unconfirmed[0][0] <= confirmed:
            self._slowest = max(self._slowest, now - self._unconfirmed.popleft()[1])
        if now < self.due:
            return 0
        if confirmed < self.needed:
            self.paused_since = self.due
            return 0
        pause = 0.0 if self.paused_since is None else now - self.paused_since
        self.paused_since, self.paused_seconds = None, self.paused_seconds + pause
        self._adapt(now, pause)
        self.due = _following(self.due + pause, self.turn * self._tick_seconds, now)
        self._ends.append(self._ends[-1] + self.turn)
        self._unconfirmed.append((self._ends[-1], now))
        return self.turn

    def _adapt(self, now: float, pause: float) -> None:
        self._settling_turns -= 1
        if pause > _LEAST_PAUSE_SECONDS:
            if self._settling_turns <= 0:  # a longer turn helps only once the turns already under way have passed
                self.turn, self._settling_turns = min(2 * self.turn, self._longest), LEAD_TURNS
        elif now - self._calm_since < _CALM_SECONDS:
            return
        elif self._slowest < 0.9 * LEAD_TURNS * (self.turn - self._shortest) * self._tick_seconds:
            self.turn -= self._shortest
        self._calm_since, self._slowest = now, 0.0


def _following(due: float, seconds: float, now: float) -> float:
    """A host that is a little late catches up. One that was suspended does not rush through the time that it lost."""
    return (due if now - due < _MOST_LAG_SECONDS else now) + seconds
