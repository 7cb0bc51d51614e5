"""Times as people type and read them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from replaykit.core.errors import UsageError, suggest

_NUMBER = r"(?:\d{1,12}(?:\.\d{0,20})?|\.\d{1,20})"
_UNITS = {
    **dict.fromkeys(["ms", "msec", "millisecond", "milliseconds"], Fraction(1, 1000)),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], Fraction(1)),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], Fraction(60)),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], Fraction(3600)),
}
_AMOUNT = re.compile(rf"({_NUMBER})\s*([a-z]+)\s*")
_CLOCK = re.compile(r"(?:(\d{1,6}):)?(\d{1,6}):(\d{1,2}(?:\.\d{1,20})?)")
_TICKS = re.compile(r"ticks?\s*(\d{1,15})|(\d{1,15})\s*ticks?")
_EXAMPLES = "write it like 90, 12.5s, 250ms, 1:30 or tick 450"

TimeLike = str | float | Fraction


@dataclass(frozen=True)
class Span:
    """A time that may count ticks, so that its length waits for a tick rate."""

    seconds: Fraction = Fraction(0)
    ticks: int = 0

    def at_rate(self, tick_rate: Fraction) -> Fraction:
        return self.seconds + self.ticks / tick_rate


NO_TIME = Span()


def parse_span(time: TimeLike) -> Span:
    """Read a time that needs no replay to be understood."""
    if isinstance(time, Fraction) and time >= 0:
        return Span(time)
    text = (f"{time:.9f}" if isinstance(time, float) else str(time)).strip().lower()
    if re.fullmatch(_NUMBER, text):
        return Span(Fraction(text))
    if ticks := _TICKS.fullmatch(text):
        return Span(ticks=int(ticks[1] or ticks[2]))
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = (Fraction(part or 0) for part in clock.groups())
        if seconds >= 60 or (clock[1] and minutes >= 60):
            raise UsageError(f"{time!r} has more than 59 seconds or minutes; {_EXAMPLES}")
        return Span(hours * 3600 + minutes * 60 + seconds)
    if text and not _AMOUNT.sub("", text):
        amounts = _AMOUNT.findall(text)
        for _, unit in amounts:
            if unit not in _UNITS:
                raise UsageError(f"{time!r} has the unknown unit {unit!r}; use ms, s, min, h or ticks")
        return Span(sum((Fraction(amount) * _UNITS[unit] for amount, unit in amounts), Fraction(0)))
    if re.search(r"\d,\d", text):
        raise UsageError(f"{time!r} has a comma; write decimals with a point, as in 1.5s")
    if text.startswith("-"):
        raise UsageError(f"{time!r} is negative; to count from the end, write end - 8s")
    raise UsageError(f"{time!r} is not a time; {_EXAMPLES}")


def parse_seconds(time: TimeLike, name: str) -> float:
    """Read a length of real time, which cannot count ticks."""
    try:
        span = parse_span(time)
    except UsageError as error:
        raise UsageError(f"{name}: {error}") from None
    if span.ticks:
        raise UsageError(f"{name} is {time}; give real time, such as 30s")
    return float(span.seconds)


def parse_time(time: TimeLike, tick_rate: Fraction, names: Mapping[str, Fraction]) -> Fraction:
    """Read a time in seconds. It may also be one of `names`, or a share such as `25%`, plus or minus a span."""
    try:
        seconds = parse_span(time).at_rate(tick_rate)
        # The length that replaykit prints is rounded, and must still mean the end when it is typed back.
        return names["end"] if 0 < seconds - names.get("end", seconds) <= Fraction(1, 2000) else seconds
    except UsageError:
        text = str(time).strip()
        if (named := _named(text, names)) is not None:
            return named
        shifted = re.fullmatch(r"(.*\S)\s*([-+\u2212\u2013])\s*([\d.].*|ticks?\s*\d+)", text, re.IGNORECASE)
        if shifted and (named := _named(shifted[1], names)) is not None:
            shift = parse_span(shifted[3]).at_rate(tick_rate)
            return named + shift if shifted[2] == "+" else named - shift
        if not isinstance(time, str) or not text[:1].isalpha():
            raise
        name = shifted[1] if shifted else text
        raise UsageError(f"{name!r} is neither a time nor a marker; {suggest(name, names)}") from None


def _named(text: str, names: Mapping[str, Fraction]) -> Fraction | None:
    if text in names:
        return names[text]
    if (share := re.fullmatch(rf"({_NUMBER})\s*%", text)) and "end" in names:
        start = names.get("start", Fraction(0))
        return start + (names["end"] - start) * Fraction(share[1]) / 100
    matches = [name for name in names if name.casefold() == text.casefold()]
    if len(matches) > 1:
        raise UsageError(f"{text!r} could be any of the markers {', '.join(map(repr, matches))}")
    return names[matches[0]] if matches else None


def format_time(seconds: float | Fraction) -> str:
    """Write a time as `parse_span` reads it, to the millisecond."""
    minutes, milliseconds = divmod(abs(round(float(seconds) * 1000)), 60_000)
    hours, minutes = divmod(minutes, 60)
    tail = f"{milliseconds / 1000:06.3f}".rstrip("0").rstrip(".")
    return ("-" if seconds < 0 else "") + (f"{hours}:{minutes:02}:{tail}" if hours else f"{minutes}:{tail}")
