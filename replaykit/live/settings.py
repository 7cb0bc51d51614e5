"""How a match is hosted, and the limits that protect its host."""

from dataclasses import dataclass
from fractions import Fraction

from replaykit.replay.records import KIB, MIB

PACINGS = ("clock", "confirm")
GREETING_SECONDS = 5
READYING_SECONDS = 120
"""For a seated player to build the game, which may mean compiling it."""
MAX_UNGREETED = 256
MAX_BACKLOG_BYTES = 8 * MIB
MAX_QUEUED_BYTES = 256 * KIB
MAX_RESYNCS = 5
SPECTATOR_MESSAGES_PER_SECOND = 10
MAX_SAVED_DESYNCS = 8


@dataclass(frozen=True, kw_only=True)
class HostSettings:
    """`rk.host` explains these. Times are in seconds, and a token of None lets anyone in."""

    last_tick: int | None = None
    bots: int = 0
    fog: bool = False
    pacing: str = "clock"
    interval: Fraction = Fraction(1, 10)
    adaptive: bool = True
    speed: float = 1.0
    timeout: float = 10.0
    token: str | None = None
    spectator_token: str | None = None
    spectator_delay: float = 0.0
    max_spectators: int = 256


class TokenBucket:
    """A token bucket, which starts full."""

    def __init__(self, per_second: float, burst: float) -> None:
        self._per_second, self._burst = per_second, burst
        self._left, self._since = burst, 0.0

    def spend(self, now: float, cost: float = 1) -> bool:
        self._left, self._since = min(self._left + max(now - self._since, 0) * self._per_second, self._burst), now
        if self._left < cost:
            return False
        self._left -= cost
        return True
