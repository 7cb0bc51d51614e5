"""Captions from an SRT file."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from pysubs2 import SSAFile

from replaykit.assets.files import FileContent
from replaykit.core.errors import UsageError
from replaykit.core.paths import shortest
from replaykit.core.times import format_time

MAX_BYTES = 2_000_000

_LIKE_TIMES = re.compile(r"\d:\d.*->.*\d:\d")
_TIME = r"\d\d?:\d\d?:\d\d?[.,]\d{1,3}"
_TIMES = re.compile(rf"{_TIME} *-[ -] *> *{_TIME}(?!\d)")
_HIDDEN_BREAK = "\ud800"
"""Stands for a text's own `\\N`, which is how the parser writes a line break. No decoded file can hold it."""
_STYLES = re.compile(r"</?(?:[ibu]|font\b[^<>]*)>|\{\\an?\d+\}", re.IGNORECASE)


class Caption(NamedTuple):
    start: Fraction
    end: Fraction
    text: str


@dataclass(frozen=True)
class CaptionFile:
    file: FileContent
    captions: tuple[Caption, ...]

    def between(self, start: Fraction, end: Fraction) -> tuple[Caption, ...]:
        """Return those that show in a span, with their times counted from its start."""
        shown = (each for each in self.captions if each.start < end and each.end > start)
        return tuple(Caption(each.start - start, each.end - start, each.text) for each in shown)


def read_captions(file: FileContent) -> CaptionFile:
    """SRT's tags for style are dropped. All other text stays as it is."""
    name = shortest(file.path)
    if len(file.data) > MAX_BYTES:
        raise UsageError(f"{name}: captions may be at most {MAX_BYTES // 10**6} MB")
    try:
        lines = [line.strip() for line in file.data.decode(json.detect_encoding(file.data)).splitlines()]
    except UnicodeDecodeError:
        raise UsageError(f"{name} is not UTF-8 or UTF-16; save it as one of those") from None
    _check_times(lines, str(name))
    source = "\n".join(_numbered(lines)).replace(r"\N", _HIDDEN_BREAK)
    entries = SSAFile.from_string(source, "srt", keep_html_tags=True)
    if len(entries) > sum(1 for line in lines if _TIMES.match(line)):
        raise UsageError(f"{name}: a caption's text has two full times in one line; put them on separate lines")
    if not entries:
        raise UsageError(f"{name} has no captions")
    captions = []
    for entry in entries:
        start, end = Fraction(entry.start, 1000), Fraction(entry.end, 1000)
        if end < start:
            raise UsageError(f"{name}: the caption at {format_time(start)} ends before it starts")
        text = entry.text.replace(r"\N", "\n").replace(_HIDDEN_BREAK, r"\N")
        captions.append(Caption(start, end, _STYLES.sub("", text).strip()))
    return CaptionFile(file, tuple(sorted(captions)))


def _check_times(lines: Sequence[str], name: str) -> None:
    """The parser drops all before the first times, and takes times that it cannot read for a caption's text."""
    for line in lines:
        if _LIKE_TIMES.search(line) and not _TIMES.match(line):
            raise UsageError(f"{name}: write the times {line[:60]!r} as 00:00:01,500 --> 00:00:04,000")
    first = next((line for line in lines if line and not line.isdecimal()), None)
    if first and not _TIMES.match(first):
        raise UsageError(f"{name} is not an SRT file: it goes wrong at {first[:60]!r}")


def _numbered(lines: Sequence[str]) -> Iterator[str]:
    """The parser drops a number that ends a caption, as that of the next one. So give every caption one to drop."""
    for before, line in pairwise(["", *lines]):
        if _TIMES.match(line) and not before.isdecimal():
            yield from ("", "0")
        yield line
    yield from ("", "0")
