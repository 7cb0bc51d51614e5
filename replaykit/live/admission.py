"""Who may come in, and to which seat."""

from collections.abc import Sequence
from hmac import compare_digest

from replaykit.live.messages import Hello
from replaykit.live.peers import Seat
from replaykit.live.settings import HostSettings

MIN_KEY_CHARS = 16
_MAX_NAME_CHARS = 32


class AdmissionError(Exception):
    """Its message is for the client."""


def admit(hello: Hello, settings: HostSettings, seats: Sequence[Seat], spectators: int) -> Seat | None:
    """Return the seat that a greeting earns, or None for a spectator."""
    token, role = (settings.spectator_token, "spectators'") if hello.spectate else (settings.token, "players'")
    if token is not None and not _same(hello.token, token):
        raise AdmissionError(f"this match needs the {role} token; give it with --token")
    if hello.spectate:
        if spectators >= settings.max_spectators:
            raise AdmissionError(f"the match takes no more than {settings.max_spectators} spectators")
        return None
    if len(hello.key) < MIN_KEY_CHARS:
        raise AdmissionError(f"a seat's key has at least {MIN_KEY_CHARS} characters")
    own = (seat for seat in seats if seat.key is not None and _same(hello.key, seat.key))
    free = (seat for seat in seats if seat.key is None and not seat.vacant)
    if (seat := next(own, None) or next(free, None)) is None:
        raise AdmissionError("every seat is taken; watch with --spectate, or give --key to come back to your own")
    return seat


def label(hello: Hello, seat: Seat | None, number: int) -> str:
    """Name a client for messages and logs."""
    name = printable(hello.name, _MAX_NAME_CHARS)
    return (f"player {seat.player}" if seat else f"spectator {number}") + (f" ({name})" if name else "")


def printable(text: str, most: int) -> str:
    return "".join(filter(str.isprintable, text[:most])).strip()


def _same(given: str, secret: str) -> bool:
    return compare_digest(given.encode(), secret.encode())
