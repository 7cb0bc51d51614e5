"""Values as a script spells them, for the director and the window, which write scripts."""

import math
from typing import Any

from ruamel.yaml.comments import CommentedMap, CommentedSeq

from replaykit.core.columns import Floats
from replaykit.scene.actors import ActorTable
from replaykit.scene.axes import Axes
from replaykit.scene.subjects import Unit


def metres(length: float, scale: float) -> float:
    """Round a length to what matters at a scale."""
    digits = 2 - math.floor(math.log10(max(scale, 1e-9)))
    return round(float(length), digits) + 0.0 if digits > 0 else round(length)


def point(position: Floats, scale: float, axes: Axes) -> list[float]:
    return [metres(each, scale) for each in axes.outward(position)]


def unit_of(actors: ActorTable, row: int) -> Unit:
    """Return how a script should name an actor: by its name if that is its alone, and else by its id."""
    names: list[str] = [] if actors.names is None else actors.names.tolist()
    name = names[row] if names else ""
    return name if name[:1].isalpha() and name == name.strip() and names.count(name) == 1 else int(actors.ids[row])


def inline(value: Any) -> Any:
    """Return a copy that is written on one line. A value that two shots share would otherwise become an anchor."""
    if not isinstance(value, dict | list):
        return value
    node = (
        CommentedMap((key, inline(each)) for key, each in value.items())
        if isinstance(value, dict)
        else CommentedSeq(map(inline, value))
    )
    node.fa.set_flow_style()
    return node
