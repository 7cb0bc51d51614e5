"""What can be wrong with a game, and how to tell one such fault from another."""

import math
import re
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, get_args

from replaykit.core.checksum import Fingerprint
from replaykit.core.errors import CorruptError, ReplaykitError
from replaykit.core.processes import USUAL_TIMEOUT_SECONDS

FaultKind = Literal["crash", "hang", "violation", "desync", "hash_order", "restore", "difference", "command"]
"""The last two are `shrink`'s: another build differs, or a command of the user's fails."""

FIND_KEY = "replaykit_find"
"""In a replay's metadata."""

_MOST_CAUSE_CHARACTERS = 300
_PARTICULARS = re.compile(r"""-?\d[\w.+-]*|\bnan\b|-?\binf\b|'[^']*'|"[^"]*"|\[.*\]|\(.*\)|\{.*\}""", re.IGNORECASE)


@dataclass(frozen=True)
class GameFault:
    """Two faults are the same if they are of one kind, and have a mark in common.

    Attributes:
        marks: where it was raised, its words without their numbers, or the fields that differ.
        cause: one line.
        restored: for a fault of `restore`, the tick of the state that it was given.
        has_fields: whether the marks are fields.
    """

    kind: FaultKind
    marks: frozenset[str]
    tick: int
    cause: str
    traceback: str = field(default="", repr=False)
    restored: int | None = None
    has_fields: bool = False

    def is_like(self, other: "GameFault | None") -> bool:
        return other is not None and self.kind == other.kind and bool(self.marks & other.marks)

    @classmethod
    def of_error(cls, error: ReplaykitError, tick: int) -> Self:
        """Return the crash that an error from a game stands for."""
        line = one_line(str(error))
        if not error.__cause__ or not (frames := traceback.extract_tb(error.__cause__.__traceback__)):
            return cls("crash", frozenset([_gist(line)]), tick, line)
        frame = _own_frame(frames)
        mark = f"{type(error.__cause__).__name__} in {frame.name}: {frame.line}"
        cause = f"{line} ({Path(frame.filename).name}:{frame.lineno})"
        return cls("crash", frozenset([mark]), tick, cause, "".join(traceback.format_exception(error.__cause__)))

    @classmethod
    def of_violations(cls, texts: Sequence[str], tick: int) -> Self:
        cause = one_line(f"violations() at tick {tick}: {'; '.join(texts)}")
        return cls("violation", frozenset(map(_gist, texts)), tick, cause)

    @classmethod
    def of_parting(cls, kind: FaultKind, who: str, one: Fingerprint, other: Fingerprint, tick: int) -> Self:
        fields = one.fields_unlike(other)
        cause = one_line(f"{who} part at tick {tick}, in {', '.join(fields)}")
        return cls(kind, frozenset(fields), tick, cause, has_fields=True)


class Examination(NamedTuple):
    """How to play a case. A crash, a hang or a violation ends any.

    Attributes:
        looks: whether to call, and ignore, what should only look: the bots, the cues and the readouts.
        twice: whether to play it again with no such calls, and compare.
        obeys: whether to drop what the game refuses, and to stop once it has finished, as a host does.
        checksums: whether to ask for each state. That can take most of the time.
        upgrades: whether to play under the game's newest rules, and not under those of the case's header.
    """

    looks: bool = False
    twice: bool = False
    obeys: bool = True
    checksums: bool = True
    upgrades: bool = True


class Find(NamedTuple):
    """What a saved find says of itself, so that `verify` can look for its fault again.

    Attributes:
        timeout: for a hang, the seconds that its tick took at least.
    """

    kind: FaultKind
    cause: str
    examination: Examination
    restores: tuple[int, ...]
    timeout: float = USUAL_TIMEOUT_SECONDS

    def metadata(self) -> dict[str, Any]:
        how = {"looks": self.examination.looks, "obeys": self.examination.obeys, "restores": list(self.restores)}
        limit = {"timeout": self.timeout} if self.kind == "hang" else {}
        return {FIND_KEY: {"kind": self.kind, "cause": self.cause, **how, **limit}}

    @classmethod
    def in_metadata(cls, metadata: Mapping[str, Any]) -> "Find | None":
        match metadata.get(FIND_KEY):
            case None:
                return None
            case {"kind": kind, "cause": str(cause), "looks": bool(looks), "obeys": bool(obeys), "restores": [*ticks]}:
                timeout = metadata[FIND_KEY].get("timeout", USUAL_TIMEOUT_SECONDS)
                is_time = type(timeout) in (int, float) and 0 < timeout < math.inf
                if is_time and kind in get_args(FaultKind) and set(map(type, ticks)) <= {int}:
                    return cls(kind, cause, Examination(looks, kind == "desync", obeys), tuple(ticks), timeout)
        raise CorruptError(f"its metadata has a {FIND_KEY} that this replaykit cannot read")


def one_line(text: str) -> str:
    return text.strip().partition("\n")[0][:_MOST_CAUSE_CHARACTERS].encode(errors="replace").decode()


def _gist(text: str) -> str:
    return _PARTICULARS.sub("_", one_line(text).replace("()", ""))


def _own_frame(frames: traceback.StackSummary) -> traceback.FrameSummary:
    """Return the innermost frame in the folder of the method that replaykit called, and so not in a library."""
    package = Path(__file__).parents[1]
    foreign = [frame for frame in frames if not Path(frame.filename).is_relative_to(package)] or list(frames)
    folder = Path(foreign[0].filename).parent
    own = [each for each in foreign if Path(each.filename).is_relative_to(folder)]
    return [each for each in own if "site-packages" not in Path(each.filename).relative_to(folder).parts][-1]
