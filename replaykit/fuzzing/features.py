"""What makes a run worth keeping: a line of the game's code, a cue, or a readout's size that no run has reached."""

import math
import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from replaykit.core.match import Command
from replaykit.simulation.game import Game

LINE = "line "
"""How the feature of a line begins."""

_DIGITS = re.compile(r"\d+")
_MOST_TEXT_CHARACTERS = 24
_STEPS_A_DOUBLING = 3


class FeatureWatch:
    """Gathers in `new` the features that are not among those known. A feature is a short text.

    Args:
        files: the game's code.
    """

    def __init__(self, known: Collection[str], files: Collection[Path]) -> None:
        self.new: list[str] = []
        self._known = set(known)
        self._files = {str(file): "/".join(file.parts[-2:]) for file in files}
        self._tracers: dict[CodeType, Callable[..., Any] | None] = {}

    def take(self) -> list[str]:
        new, self.new = self.new, []
        return new

    def add(self, feature: str) -> None:
        if feature not in self._known:
            self._known.add(feature)
            self.new.append(feature)

    @contextmanager
    def tracing(self) -> Iterator[None]:
        before = sys.gettrace()
        sys.settrace(self._enter)
        try:
            yield
        finally:
            sys.settrace(before)

    def note_command(self, command: Command) -> None:
        self.add(f"command {shape_of(command)}")

    def note_tick(self, game: Game, readouts: Mapping[str, object], state: Mapping[str, object]) -> None:
        """A game in compiled code or another process shows no lines, so its state's plain fields count too."""
        self.add(f"tick {int(_STEPS_A_DOUBLING * math.log2(game.tick + 1))}")
        for batch in game.cues():
            self.add(f"cue {batch.kind} {len(batch).bit_length()}")
        for source, values in (("readout", readouts), ("field", state)):
            for name, value in values.items():
                self.add(f"{source} {name} {_size_of(value)}")

    def _enter(self, frame: FrameType, _event: str, _argument: object) -> Callable[..., Any] | None:
        code = frame.f_code
        if code not in self._tracers:
            self._tracers[code] = self._tracer_of(code)
        return self._tracers[code]

    def _tracer_of(self, code: CodeType) -> Callable[..., Any] | None:
        """A function whose lines are all known runs untraced, which is several times quicker."""
        if (name := self._files.get(code.co_filename)) is None or code.co_name == "<module>":
            return None
        lines = {line for _, _, line in code.co_lines() if line and line != code.co_firstlineno}
        unseen = {line for line in lines if f"{LINE}{name}:{line}" not in self._known}

        def trace(frame: FrameType, _event: str, _argument: object) -> Callable[..., Any]:
            if frame.f_lineno in unseen:
                unseen.remove(frame.f_lineno)
                self.add(f"{LINE}{name}:{frame.f_lineno}")
                self._tracers[code] = trace if unseen else None
            return trace

        return trace if unseen else None


def shape_of(command: Command) -> str:
    return f"{command.kind[:_MOST_TEXT_CHARACTERS]}({', '.join(sorted(map(str, command.args)))})"


def _size_of(value: object) -> str:
    """Small numbers are all told apart, and larger ones by their doublings."""
    if isinstance(value, str):
        return _DIGITS.sub("", value[:_MOST_TEXT_CHARACTERS])
    if isinstance(value, list | tuple | dict):
        value = len(value)
    if isinstance(value, float):
        value = round(value) if math.isfinite(value) else None
    if not isinstance(value, int):
        return type(value).__name__
    return str(value) if abs(value) <= 8 else f"{'-' if value < 0 else ''}2^{min(value.bit_length(), 24)}"
