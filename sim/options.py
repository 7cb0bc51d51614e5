"""A match's options, checked, since they come from files too."""

import hashlib
import re
import reprlib
from numbers import Integral
from typing import NamedTuple

import replaykit as rk

from .fixed import SECOND
from .maps import MAPS

PLAYERS = range(2, 5)
UNITS = range(4, 131_072 + 1)
LENGTH_SECONDS = range(10, 24 * 3600 + 1)
DEFAULTS = {"units": 5000, "map": "highlands", "length": 30 * 60}


class Options(NamedTuple):
    seed: int  # 31 bits, drawn from the whole of the setup's seed
    players: int
    units: int
    map: str
    length_ticks: int


def is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def brief(value: object) -> str:
    """Return a value's repr, cut to fit in a message."""
    try:
        return reprlib.repr(value)
    except ValueError:  # Python will not print an integer of thousands of digits
        return "a huge number"


def read_options(setup: rk.Setup) -> Options:
    for name in setup.options:
        if name not in DEFAULTS:
            raise rk.SetupError(f"skirmish has no option {brief(name)}; choose from {', '.join(DEFAULTS)}")
    given = {**DEFAULTS, **setup.options}
    return Options(
        seed=_fold(setup.seed),
        players=_within("players", setup.players, PLAYERS),
        units=_within("units", given["units"], UNITS),
        map=_map_name(given["map"]),
        length_ticks=SECOND * _within("length in seconds", _seconds(given["length"]), LENGTH_SECONDS),
    )


def _fold(seed: int) -> int:
    if not is_whole(seed):
        raise rk.SetupError(f"skirmish's seed must be a whole number, not {brief(seed)}")
    return int.from_bytes(hashlib.sha256(hex(seed).encode()).digest()[:4], "big") >> 1


def _within(name: str, value: object, allowed: range) -> int:
    if not (isinstance(value, Integral) and is_whole(value) and int(value) in allowed):
        raise rk.SetupError(
            f"skirmish's {name} must be a whole number from {allowed[0]} to {allowed[-1]}, not {brief(value)}"
        )
    return int(value)


def _map_name(value: object) -> str:
    if not isinstance(value, str) or value.lower() not in MAPS:
        raise rk.SetupError(f"skirmish has no map {brief(value)}; choose from {', '.join(MAPS)}")
    return value.lower()


def _seconds(value: object) -> object:
    """Turn `2:00` or `1:30:00` into seconds, and leave anything else as it is."""
    if not isinstance(value, str) or not re.fullmatch(r"[0-9]{1,4}(:[0-5][0-9]){1,2}", value):
        return value
    return sum(int(part) * 60**place for place, part in enumerate(reversed(value.split(":"))))
