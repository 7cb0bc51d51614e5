"""Captions from an SRT file."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import zip_longest
from typing import NamedTuple
from urllib.parse import unquote

from pysubs2 import SSAFile
from pysubs2.time import TIMESTAMP

from replaykit.assets.files import FileContent
from replaykit.core.errors import UsageError
from replaykit.core.paths import shortest
from replaykit.core.times import format_time

MAX_BYTES = 2_000_000

_TIMES = re.compile(r"\d:\d.*->.*\d:\d")
_WHOLE_TIMES = re.compile(rf"{TIMESTAMP.pattern} *-[ -] *> *{TIMESTAMP.pattern}(?!\d)")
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
        lines = [line.strip() for line in file.data.decode(json.detect_encoding(file.data)).strip().splitlines()]
    except UnicodeDecodeError:
        raise UsageError(f"{name} is not UTF-8 or UTF-16; save it as one of those") from None
    _check_times(lines, str(name))
    captions = []
    for entry in SSAFile.from_string(_escaped(lines), "srt", keep_html_tags=True):
        start, end = Fraction(entry.start, 1000), Fraction(entry.end, 1000)
        if end < start:
            raise UsageError(f"{name}: the caption at {format_time(start)} ends before it starts")
        text = unquote(entry.text.replace(r"\N", "\n"))
        captions.append(Caption(start, end, _STYLES.sub("", text).strip()))
    if not captions:
        raise UsageError(f"{name} has no captions")
    return CaptionFile(file, tuple(sorted(captions)))


def _check_times(lines: Sequence[str], name: str) -> None:
    """The parser drops all before the first times, and takes times that it cannot read for a caption's text."""
    for line in lines:
        if _TIMES.search(line) and not _WHOLE_TIMES.match(line):
            raise UsageError(f"{name}: write the times {line[:60]!r} as 00:00:01,500 --> 00:00:04,000")
    first = next((line for line in lines if line and not line.isdecimal()), None)
    if first and not _WHOLE_TIMES.match(first):
        raise UsageError(f"{name} is not an SRT file: it goes wrong at {first[:60]!r}")


def _escaped(lines: Sequence[str]) -> str:
    """Hide the captions' text from the parser, which finds times, numbers and line breaks in what only looks so."""
    escaped = []
    for line, following in zip_longest(lines, lines[1:], fillvalue=""):
        is_number = line.isdecimal() and _WHOLE_TIMES.match(following)
        if is_number:
            continue
        is_text = line and not _WHOLE_TIMES.match(line)
        escaped.append("".join(f"%{byte:02x}" for byte in line.encode()) if is_text else line)
    return "\n".join(escaped)
