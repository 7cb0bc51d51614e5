"""Draws lines and their arrowheads, a quad for each segment."""

from functools import partial

import numpy as np

from replaykit.core.columns import Bools, Floats, Ints, Vector
from replaykit.rendering.programs import Programs
from replaykit.rendering.quads import Quads
from replaykit.rendering.tile_view import TileView
from replaykit.scene.drawing_tables import Drawings

_SEGMENT = np.dtype([(name, "<f4", 4) for name in ("start_width", "start_color", "end_width", "end_color")])
_ERROR_PIXELS = 0.4
_THINNINGS = 3


class LinePass:
    def __init__(self, programs: Programs, ink: Vector) -> None:
        self._quads, self._ink = Quads(programs, "line", _SEGMENT), ink

    def draw(self, drawings: Drawings, view: TileView) -> None:
        forward = view.camera.axes[2]
        slack = (np.append(forward, -forward @ view.eye) * _ERROR_PIXELS / view.focal).astype(np.float32)
        draw = partial(self._quads.draw, pixel_scale=view.pixel_scale, ink=self._ink)
        for trails in drawings.trails:
            draw(trails.segments(slack), "SHAFT", on_top=False)
        for table in sorted(drawings.lines, key=lambda table: table.on_top):
            points = table.points.view(np.float32).reshape(-1, 8)
            paths = np.arange(len(table.counts)).repeat(table.counts)
            kept = _needed(np.ascontiguousarray(points[:, :3].T), paths, slack)
            joined = np.flatnonzero(paths[kept[:-1]] == paths[kept[1:]])
            segments = points.take(np.column_stack([kept[joined], kept[joined + 1]]), axis=0).reshape(-1, 16)
            paths = paths[kept[joined]]
            pointed = table.arrows[paths] & (paths != np.append(paths[1:], -1))
            draw(segments[~pointed], "SHAFT", on_top=table.on_top)
            draw(segments[pointed], "ARROW", on_top=table.on_top)


def _needed(positions: Floats, paths: Ints, slack: Floats) -> Ints:
    """Return the rows of the points that give the paths their shapes on screen. Each takes two triangles to draw."""
    moved = np.ones(len(paths), np.bool_)
    moved[1:] = (paths[1:] != paths[:-1]) | (positions[:, 1:] != positions[:, :-1]).any(axis=0)
    kept = np.flatnonzero(moved)
    allowed = np.maximum(slack[:3] @ positions + slack[3], 0) / _THINNINGS
    for _ in range(_THINNINGS):
        before, middle, after = kept[:-2:2], kept[1:-1:2], kept[2::2]
        idle = (paths[before] == paths[after]) & _near_chords(positions, before, middle, after, allowed[middle])
        kept = np.delete(kept, 1 + 2 * np.flatnonzero(idle))
    return kept


def _near_chords(positions: Floats, before: Ints, middle: Ints, after: Ints, slack: Floats) -> Bools:
    start = positions.take(before, axis=1)
    chord, offset = positions.take(after, axis=1) - start, positions.take(middle, axis=1) - start
    along = np.clip((chord * offset).sum(axis=0) / ((chord * chord).sum(axis=0) + 1e-30), 0, 1)
    offset -= chord * along
    return np.asarray((offset * offset).sum(axis=0) < slack * slack)
