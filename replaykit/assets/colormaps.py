"""Colour maps, from the `cmap` package."""

from collections.abc import Hashable
from functools import lru_cache

import numpy as np

from replaykit.core.columns import Pixels
from replaykit.core.errors import ContractError, suggest

LEVELS = 255
"""An odd count gives the middle of a diverging map a colour of its own."""


@lru_cache(maxsize=64)
def color_table(colormap: str | tuple[Hashable, ...]) -> Pixels:
    """Return `LEVELS` rows of RGBA from low to high, and then a clear one."""
    import cmap

    name = _full_name(colormap) if isinstance(colormap, str) else None
    try:
        colors = cmap.Colormap(name or [cmap.Color(_as_shares(each)) for each in colormap])  # type: ignore[arg-type]
        table = np.round(255 * colors(np.linspace(0, 1, LEVELS), N=LEVELS))
    except (ValueError, TypeError, IndexError) as error:
        raise ContractError(f"the colormap {colormap!r:.80} is not a list of colours: {error}") from None
    return np.vstack([table, np.zeros(4)]).astype(np.uint8)


def _full_name(name: str) -> str:
    """Given a short name that two collections share, `cmap` would print a warning."""
    from cmap import Catalog

    word = name.strip().lower()
    try:
        return Catalog().resolve(word.removesuffix("_r")) + ("_r" if word.endswith("_r") else "")
    except KeyError:
        near = suggest(name, Catalog().short_keys())
        raise ContractError(f"there is no colormap {name!r}; {near if near.endswith('?') else 'try viridis'}") from None


def _as_shares(color: Hashable) -> Hashable:
    """replaykit's colours run from 0 to 1, where `cmap` would count whole numbers up to 255."""
    if isinstance(color, tuple) and not all(0 <= each <= 1 for each in color):
        raise ValueError("give values from 0 to 1")
    return tuple(map(float, color)) if isinstance(color, tuple) else color
