"""Puts other replays' actors into a frame, as ghosts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from replaykit.camera.panes import PanePlan
from replaykit.core.errors import UsageError
from replaykit.scene.frame import Frame


def with_ghosts(frame: Frame, others: Sequence[Frame], pane: PanePlan) -> Frame:
    """A ghost keeps its trails, and leaves its effects and drawings behind. Ready-made pictures are blended."""
    if frame.picture is not None:
        return _blended(frame, others, pane)
    tables, lines = [], list(frame.drawings.lines)
    for other, ghost in zip(others, pane.ghosts, strict=True):
        rows, color = other.actors.rows.copy(), np.array(ghost.color) / 255
        rows["color"], rows["opacity"] = color, rows["opacity"] * ghost.opacity
        tables.append(replace(other.actors, rows=rows))
        for trail in other.drawings.lines[: len(pane.annotations.trails)]:
            points = trail.points.copy()
            points["color"] = color
            lines.insert(0, replace(trail, points=points))
    return replace(frame, ghosts=tables, drawings=replace(frame.drawings, lines=lines))


def _blended(frame: Frame, others: Sequence[Frame], pane: PanePlan) -> Frame:
    assert frame.picture is not None
    total = frame.picture.astype(np.float32)
    for other, ghost in zip(others, pane.ghosts, strict=True):
        if other.picture is None or other.picture.shape != frame.picture.shape:
            raise UsageError(
                f"at tick {frame.tick}, the picture of {ghost.name} has another size than that of {pane.name}"
            )
        total += ghost.opacity * other.picture
    return replace(frame, picture=np.round(total / (1 + sum(ghost.opacity for ghost in pane.ghosts))).astype(np.uint8))
