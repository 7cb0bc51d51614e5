"""A film's options as people type them, in a flag or a script."""

import re
from collections.abc import Callable, Collection, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from replaykit.core.errors import UsageError, suggest

MATCH_KINDS = ("crowd", "subjects", "board", "robot")
LOOKS = ("day", "dusk", "night", "studio", "space")
QUALITIES = ("draft", "standard", "high")
MEASURES = ("depth", "ids", "normals")
PASSES = (*MEASURES, "clean", "overlays")
"""What `--pass` draws in place of the whole picture. `MEASURES` are numbers, and the others are parts of it."""
MAX_SIDE = 32_768
MAX_FPS = 1000

SIZE_NAMES = {
    "360p": (640, 360),
    "480p": (854, 480),
    "720p": (1280, 720),
    "1080p": (1920, 1080),
    "1440p": (2560, 1440),
    "2160p": (3840, 2160),
    "4k": (3840, 2160),
    "8k": (7680, 4320),
    "vertical": (1080, 1920),
    "square": (1080, 1080),
}
# These decimals are how people write the NTSC rates, which are not quite those numbers.
_NTSC = {"23.976": 24, "23.98": 24, "29.97": 30, "47.952": 48, "59.94": 60, "119.88": 120}

Size = tuple[int, int]


class Box(NamedTuple):
    """A rectangle of a picture, in pixels from its top left."""

    left: int
    top: int
    width: int
    height: int

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    def overlaps(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


def parse_size(size: object) -> Size:
    text = ("x".join(map(str, size)) if isinstance(size, tuple | list) else str(size)).strip().lower()
    if text in SIZE_NAMES:
        return SIZE_NAMES[text]
    if not (sides := re.fullmatch(r"(\d{1,9})\s*[x\u00d7*]\s*(\d{1,9})", text)):
        raise UsageError(f"{size!r} is not a size; write it like 1920x1080, or choose from {', '.join(SIZE_NAMES)}")
    width, height = int(sides[1]), int(sides[2])
    if not (min(width, height) >= 16 and max(width, height) <= MAX_SIDE):
        raise UsageError(f"the size is {width}x{height}; give sides from 16 to {MAX_SIDE}")
    return width, height


def parse_fps(fps: object) -> Fraction:
    text = str(fps).lower().removesuffix("fps").strip()
    if not re.fullmatch(r"\d{1,9}(\.\d{1,9}|\s*/\s*[1-9]\d{0,8})?", text):
        hint = "write decimals with a point" if "," in text else "write it like 30, 29.97 or 30000/1001"
        raise UsageError(f"{fps!r} is not a frame rate; {hint}")
    decimal = text.rstrip("0") if "." in text else text
    rate = Fraction(_NTSC[decimal] * 1000, 1001) if decimal in _NTSC else Fraction(re.sub(r"\s", "", text))
    if not 1 <= rate <= MAX_FPS:
        raise UsageError(f"the frame rate is {fps}; give from 1 to {MAX_FPS}")
    return rate


def parse_video(given: Mapping[str, object]) -> dict[str, Any]:
    """Read those of a script's `video` keys that flags or arguments give."""
    readers: dict[str, Callable[[object], object]] = {
        "size": parse_size,
        "fps": parse_fps,
        "quality": lambda value: parse_choice(value, QUALITIES, "quality"),
        "look": lambda value: parse_choice(value, LOOKS, "look"),
        "hud": bool,
        "view": str,
    }
    return {name: read(value) for name, read in readers.items() if (value := given.get(name)) is not None}


def parse_choice(value: object, choices: Collection[str], noun: str) -> str:
    word = re.sub(r"[\s-]+", "_", str(value).strip().lower())
    if word not in choices:
        raise UsageError(f"there is no {noun} {value!r}; {suggest(word, choices)}")
    return word
