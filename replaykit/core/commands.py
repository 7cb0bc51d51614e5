"""Command lines as text, quoted as this system quotes them. On Windows a backslash is part of a path."""

import shlex
import subprocess
import sys
from collections.abc import Sequence

import mslex

from replaykit.core.errors import UsageError

_IS_WINDOWS = sys.platform == "win32"


def split_command(command: str) -> list[str]:
    """Return a command's words. No shell reads it, so only quotes and spaces mean anything."""
    try:
        words = mslex.split(command, like_cmd=False, ucrt=True) if _IS_WINDOWS else shlex.split(command)
    except ValueError:
        words = []
    if not words:
        raise UsageError(f"{command!r} is not a command; check its quotes")
    return words


def join_command(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if _IS_WINDOWS else shlex.join(words)
