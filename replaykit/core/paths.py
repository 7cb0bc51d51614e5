"""A game may change the current folder as it loads. So whatever takes a path from a user makes it absolute first."""

import os
from pathlib import Path


def shortest(path: str | os.PathLike[str]) -> Path:
    """Return a path as a message names it: from the current folder, if it lies under that."""
    try:
        return Path(path).relative_to(Path.cwd())
    except (ValueError, OSError):
        return Path(path)
