"""Text with readouts in it, such as `Lap {lap}` or `{speed:.1f} m/s`."""

import re
from typing import NamedTuple

from replaykit.core.errors import UsageError
from replaykit.core.readouts import Readouts
from replaykit.core.text import format_number
from replaykit.core.times import format_time

BUILT_IN_NAMES = ("tick", "time")
ABSENT = "\u2013"

_BRACES = re.compile(r"\{\{|\}\}|\{([^{}]+?)(?::([<>^]?[-+ ]?\d{0,2},?(?:(?:\.\d\d?)?[efg%]|\.\d\d?|d)|,))?\}|[{}]")


class Blank(NamedTuple):
    """A readout's name, and how its number is written, as in Python."""

    name: str
    form: str = ""


class Template(NamedTuple):
    parts: tuple[str | Blank, ...]

    @classmethod
    def parse(cls, text: str) -> "Template":
        parts: list[str | Blank] = []
        start = 0
        for match in _BRACES.finditer(text):
            if len(match[0]) == 1:
                raise UsageError(
                    f"it has a lone {match[0]}; put a readout between braces, and double a brace to show it"
                )
            parts += [text[start : match.start()], Blank(match[1].strip(), match[2] or "") if match[1] else match[0][0]]
            start = match.end()
        return cls((*parts, text[start:]))

    @property
    def names(self) -> list[str]:
        return [part.name for part in self.parts if isinstance(part, Blank)]

    def filled_at(self, tick: int, seconds: float, readouts: Readouts) -> str:
        """Fill it with a tick's readouts, and with the `BUILT_IN_NAMES` that those lack."""
        return self.filled({"tick": tick, "time": format_time(int(seconds + 1e-9)), **readouts})

    def filled(self, readouts: Readouts) -> str:
        return "".join(part if isinstance(part, str) else _written(part, readouts) for part in self.parts)


def _written(blank: Blank, readouts: Readouts) -> str:
    value = readouts.get(blank.name, ABSENT)
    if isinstance(value, str):
        return value
    if not blank.form:
        return format_number(value)
    if blank.form.endswith("d"):  # a readout that is whole at one tick may not be at the next
        return format(value, f"{blank.form[:-1]}.0f")
    return format(value if blank.form == "," else float(value), blank.form)
