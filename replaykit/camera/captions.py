"""Captions from an SRT file."""

import json
import re
from dataclasses import dataclass
from datetime import timedelta
from fractions import Fraction
from typing import NamedTuple

import srt

from replaykit.assets.files import FileContent
from replaykit.core.errors import UsageError
from replaykit.core.paths import shortest
from replaykit.core.times import format_time

MAX_BYTES = 2_000_000

_MILLISECOND = timedelta(milliseconds=1)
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
        text = "\n".join(map(str.strip, file.data.decode(json.detect_encoding(file.data)).splitlines()))
        entries = list(srt.parse(text + "\n\n"))
    except UnicodeDecodeError:
        raise UsageError(f"{name} is not UTF-8 or UTF-16; save it as one of those") from None
    except (srt.SRTParseError, ValueError, OverflowError) as error:
        near = getattr(error, "unmatched_content", str(error)).strip()
        raise UsageError(f"{name} is not an SRT file: it goes wrong at {near[:60]!r}") from None
    captions = []
    for entry in entries:
        start, end = (Fraction(time // _MILLISECOND, 1000) for time in (entry.start, entry.end))
        # The parser takes a caption whose times it cannot read for more text of the one before.
        if stray := re.search(r"^.*\d:\d.*->.*\d:\d.*$", entry.content, re.MULTILINE):
            raise UsageError(f"{name}: write the times {stray[0][:60]!r} as 00:00:01,500 --> 00:00:04,000")
        if end < start:
            raise UsageError(f"{name}: the caption at {format_time(start)} ends before it starts")
        captions.append(Caption(start, end, _STYLES.sub("", entry.content).strip()))
    if not captions:
        raise UsageError(f"{name} has no captions")
    return CaptionFile(file, tuple(sorted(captions)))
