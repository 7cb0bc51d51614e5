"""Puts other replays' actors into a frame, as ghosts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from replaykit.camera.panes import PanePlan
from replaykit.core.columns import Bools
from replaykit.core.errors import UsageError
from replaykit.scene.actors import ActorTable
from replaykit.scene.frame import Frame


def with_ghosts(frame: Frame, others: Sequence[Frame], pane: PanePlan) -> Frame:
    """A ghost keeps its trails, and leaves its effects and drawings behind. Ready-made pictures are blended."""
    if frame.picture is not None:
        return _blended(frame, others, pane)
    tables, trails = [], []
    for other, ghost in zip(others, pane.ghosts, strict=True):
        rows, color = other.actors.rows.copy(), np.array(ghost.color) / 255
        rows["color"] = color
        rows["opacity"] *= np.where(_as_one(other.actors, frame.actors), 0, ghost.opacity)
        tables.append(replace(other.actors, rows=rows))
        trails += [replace(trail, color=tuple(color)) for trail in other.drawings.trails]
    return replace(frame, ghosts=tables, drawings=replace(frame.drawings, trails=[*trails, *frame.drawings.trails]))


def _as_one(ghosts: ActorTable, actors: ActorTable) -> Bools:
    """Return which ghosts stand just as their own actors do, such as the parts of a level. They would not show."""
    rows, same = ghosts.rows_in(actors)
    for name in ("position", "rotation", "scale") if same.any() else ():
        same &= (ghosts.rows[name] == actors.rows[name][rows]).all(axis=1)
    if same.any() and ghosts.playing is not None and actors.playing is not None:
        same &= ghosts.playing == actors.playing[rows]
    return same


def _blended(frame: Frame, others: Sequence[Frame], pane: PanePlan) -> Frame:
    assert frame.picture is not None
    total = frame.picture.astype(np.float32)
    for other, ghost in zip(others, pane.ghosts, strict=True):
        if other.picture is None or other.picture.shape != frame.picture.shape:
            raise UsageError(
                f"at tick {frame.tick}, the picture of {ghost.name} differs in size from the picture of {pane.name}"
            )
        total += ghost.opacity * other.picture
    return replace(frame, picture=np.round(total / (1 + sum(ghost.opacity for ghost in pane.ghosts))).astype(np.uint8))
