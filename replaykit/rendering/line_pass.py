"""Draws lines and their arrowheads, a quad for each segment."""

from collections.abc import Sequence

import moderngl
import numpy as np

from replaykit.core.columns import Bools, Floats, Ints, Vector
from replaykit.rendering.programs import Programs, Stream, set_uniforms, upload, vertex_array
from replaykit.rendering.tile_view import TileView
from replaykit.scene.drawing_tables import LineTable

_SEGMENT = np.dtype([(name, "<f4", 4) for name in ("start_width", "start_color", "end_width", "end_color")])
_POSITION, _WIDTH, _COLOR, _OPACITY = slice(0, 3), 3, slice(4, 7), 7
_ERROR_PIXELS = 0.12
_THINNINGS = 3


class LinePass:
    def __init__(self, programs: Programs, ink: Vector) -> None:
        self._programs, self._ink = programs, ink
        self._rows = programs.context.buffer(reserve=64, dynamic=True)
        self._arrays: dict[str, moderngl.VertexArray] = {}

    def draw(self, tables: Sequence[LineTable], view: TileView) -> None:
        for table in sorted(tables, key=lambda table: table.on_top):
            points = table.points.view(np.float32).reshape(-1, 8)
            paths = np.arange(len(table.counts)).repeat(table.counts)
            kept = _needed(points, paths, view)
            points, paths = points.take(kept, axis=0), paths[kept]
            seen = points[:-1, _OPACITY] + points[1:, _OPACITY] > 0
            firsts = np.flatnonzero((paths[:-1] == paths[1:]) & seen)
            segments, paths = np.hstack([points.take(firsts, axis=0), points.take(firsts + 1, axis=0)]), paths[firsts]
            pointed = table.arrows[paths] & (paths != np.append(paths[1:], -1))
            uniforms = {"pixel_scale": view.pixel_scale, "ink": self._ink, "on_top": table.on_top}
            self._draw("SHAFT", segments[~pointed] if pointed.any() else segments, uniforms)
            self._draw("ARROW", segments[pointed], uniforms)

    def _draw(self, switch: str, segments: Floats, uniforms: dict[str, object]) -> None:
        if not len(segments):
            return
        if switch not in self._arrays:
            stream = Stream(self._rows, _SEGMENT, per_instance=True)
            self._arrays[switch] = vertex_array(self._programs.get("line", switch), stream)
        upload(self._rows, segments)
        set_uniforms(self._arrays[switch].program, **uniforms)
        self._arrays[switch].render(moderngl.TRIANGLE_STRIP, vertices=4, instances=len(segments))


def _needed(points: Floats, paths: Ints, view: TileView) -> Ints:
    """Return the rows of the points that give the paths their shapes on screen. Each takes two triangles to draw."""
    positions = np.ascontiguousarray(points[:, _POSITION].T)
    moved = np.ones(len(paths), np.bool_)
    moved[1:] = (paths[1:] != paths[:-1]) | (positions[:, 1:] != positions[:, :-1]).any(axis=0)
    kept = np.flatnonzero(moved)
    forward, eye = view.camera.axes[2].astype(np.float32), view.eye.astype(np.float32)
    slack = np.maximum(forward @ positions - forward @ eye, 0) * (_ERROR_PIXELS / view.focal)
    for _ in range(_THINNINGS):
        before, middle, after = kept[:-2:2], kept[1:-1:2], kept[2::2]
        idle = (paths[before] == paths[after]) & _near_chords(positions, before, middle, after, slack[middle])
        kept = np.delete(kept, 1 + 2 * np.flatnonzero(idle))
    return kept


def _near_chords(positions: Floats, before: Ints, middle: Ints, after: Ints, slack: Floats) -> Bools:
    start = positions.take(before, axis=1)
    chord, offset = positions.take(after, axis=1) - start, positions.take(middle, axis=1) - start
    along = np.clip((chord * offset).sum(axis=0) / ((chord * chord).sum(axis=0) + 1e-30), 0, 1)
    offset -= chord * along
    return np.asarray((offset * offset).sum(axis=0) < slack * slack)
