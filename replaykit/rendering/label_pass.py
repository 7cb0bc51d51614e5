"""Draws labels, a quad for each glyph."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from replaykit.core.columns import Floats, Vector
from replaykit.rendering.glyph_atlas import GlyphAtlas, SetTexts
from replaykit.rendering.label_layout import shifts_of
from replaykit.rendering.programs import Programs
from replaykit.rendering.quads import Quads
from replaykit.rendering.tile_view import TileView
from replaykit.scene.color import luminance
from replaykit.scene.frame import Frame

_QUAD = np.dtype([("box", "<f4", 4), ("source", "<f4", 4), ("color_depth", "<f4", 4)])
_LEAST_PIXELS, _LEAST_PINNED_PIXELS = 10, 7
"""Pinned labels cannot make way for each other, so they shrink further."""
_OUTSIDE = 0.2
"""Labels up to this share of the picture outside it still move others, so that none jumps as they come in."""
_LIGHT_ENOUGH, _DARK_ENOUGH = 0.62, 0.5


class LabelPass:
    def __init__(self, programs: Programs, atlas: GlyphAtlas, ink: Vector) -> None:
        self._quads, self._atlas, self._ink = Quads(programs, "label", _QUAD), atlas, ink
        # A colour that is neither light nor dark takes the halo that the look's own ink has.
        self._light_halo_below = 0.3 if luminance(ink) > 0.5 else 0.65
        self._last: tuple[Sequence[NDArray[np.str_]], SetTexts] | None = None

    def draw(self, frame: Frame, view: TileView) -> None:
        if not (tables := [table for table in frame.drawings.labels if len(table.rows)]):
            return
        labels, texts = np.concatenate([table.rows for table in tables]), self._set([each.texts for each in tables])
        least = np.minimum(labels["size"], np.where(labels["pinned"], _LEAST_PINNED_PIXELS, _LEAST_PIXELS))
        pixels = np.maximum(labels["size"] * view.pixel_scale, least).astype(np.float32)
        halves = texts.halves * pixels[:, None]
        middles, scales = view.camera.project(labels["position"], view.size)
        middles += labels["offset"] * (pixels / labels["size"])[:, None]
        over = labels["radius"] > 0
        middles[over, 1] -= (1.2 * halves[:, 1] + labels["radius"] * scales * view.camera.axes[2, 1] ** 2)[over]
        beyond = np.abs(middles - np.divide(view.size, 2)) - halves - np.divide(view.size, 2)
        near = (scales > 0) & (beyond < _OUTSIDE * min(view.size)).all(axis=1) & (halves[:, 0] > 0)
        moving = near & ~labels["pinned"]
        ways = np.where(over, -1, np.sign(labels["offset"][:, 1]))  # away from what it stands beside
        middles[moving, 1] += shifts_of(middles[moving], halves[moving], ways[moving])
        depths = _depths(labels, middles[:, 1] + halves[:, 1], halves[:, 1], frame, view)
        # The earlier label lies over the later, and one that is pinned under them all.
        ranks = np.where(labels["pinned"], len(labels), 0) + np.arange(len(labels))
        chosen = np.flatnonzero(near[texts.rows])
        chosen = chosen[np.argsort(-ranks[texts.rows[chosen]], kind="stable")]
        if len(chosen):
            paints = np.column_stack([self._colors(labels), depths])
            rows = self._glyph_rows(texts, chosen, middles - view.tile[:2], pixels, paints)
            self._quads.draw(rows, light_halo_below=self._light_halo_below)

    def _set(self, texts: Sequence[NDArray[np.str_]]) -> SetTexts:
        """The frames of one tick share their texts."""
        if not (self._last and list(map(id, texts)) == list(map(id, self._last[0]))):
            self._last = texts, self._atlas.set_texts(np.concatenate(texts))
        return self._last[1]

    def _colors(self, labels: NDArray[np.void]) -> Floats:
        """A team's colour is mixed with the look's ink until it stands out from its halo."""
        colors, ink = np.where(labels["color"] < 0, self._ink, labels["color"]), luminance(self._ink)
        wanted, own = _LIGHT_ENOUGH if ink > 0.5 else _DARK_ENOUGH, luminance(colors)
        lacking = labels["of_team"] & ((wanted - own) * (ink - wanted) > 0)
        shares = (wanted - own[lacking]) / (ink - own[lacking])
        colors[lacking] += (self._ink - colors[lacking]) * shares[:, None]
        return colors

    def _glyph_rows(
        self, texts: SetTexts, chosen: NDArray[np.intp], middles: Floats, pixels: Floats, paints: Floats
    ) -> Floats:
        rows = texts.rows[chosen]
        slots = self._atlas.slots(texts.glyphs[chosen], pixels[rows])
        origins = middles[rows] + texts.origins[chosen] * pixels[rows, None]
        # A glyph's halo stops at the ink of the glyph before, which it would dim.
        cuts, inks = np.zeros(len(rows)), origins[:, :1] + slots["ink"]
        limits = np.minimum(inks[:-1, 1], inks[1:, 0]) - origins[1:, 0] - slots["corner"][1:, 0]
        cuts[1:] = np.maximum(limits, 0) * ((rows[1:] == rows[:-1]) & (origins[1:, 0] >= origins[:-1, 0]))
        columns = [origins + slots["corner"], slots["size"], slots["texel"], slots["density"], cuts, paints[rows]]
        return np.column_stack(columns).astype(np.float32)


def _depths(labels: NDArray[np.void], bottoms: Floats, heights: Floats, frame: Frame, view: TileView) -> Floats:
    """Return the metres along the view at which labels are hidden. None sinks into the ground or a grid under it."""
    (x, y, z), (_, up, forward) = labels["position"].T, view.camera.axes
    depths = view.camera.relative(labels["position"])[:, 2]
    depths -= labels["depth"] + heights * depths / view.focal
    floors = np.minimum(frame.world.ground(x, z), y)
    for grid in frame.drawings.grids:
        floors = np.where(y >= grid.center[1], np.maximum(floors, grid.center[1]), floors)
    falls, heads = forward[1] + up[1] * (view.size[1] / 2 - bottoms - 2) / view.focal, view.eye[1] - floors
    landings = np.where((falls < 0) & (heads > 0), heads / np.maximum(-falls, 1e-9), np.inf)
    return np.where(labels["on_top"], 0, np.minimum(depths, 0.999 * landings))
