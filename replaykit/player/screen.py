"""Draws the window's picture with the films' renderer, as well as there is time for."""

from collections import deque
from collections.abc import Mapping
from contextlib import ExitStack
from fractions import Fraction
from functools import lru_cache
from statistics import median
from typing import Any, NamedTuple

from replaykit.assets.looks import is_light
from replaykit.camera.script_marks import Hud
from replaykit.core.columns import Pixels
from replaykit.core.options import Box, Size
from replaykit.core.stopwatch import Stopwatch
from replaykit.film.compositor import Compositor, Samplers
from replaykit.film.hud import score_sprites
from replaykit.film.legends import legend_sprites
from replaykit.film.placing import Placer
from replaykit.film.theme import DARK, LIGHT
from replaykit.player.preview import Preview
from replaykit.player.viewpoint import Viewport
from replaykit.rendering.layers import Exposure, Sprite
from replaykit.rendering.renderer import Renderer
from replaykit.scene.camera import Crop

FRAME_SECONDS = 1 / 30

_SCALES = (1, 0.85, 0.7, 0.6, 0.5, 0.4, 0.3)
_JUDGED_FRAMES = 5
_HUD = Hud()


class QualityLevel(NamedTuple):
    """A quality, and the share of the window's width and height that is drawn."""

    quality: str
    scale: float = 1


class AdaptiveQuality:
    """Lowers the quality of moving pictures when frames are late, and raises it once a better one would be in time."""

    def __init__(self, best: str) -> None:
        self._levels = [QualityLevel("draft", scale) for scale in _SCALES]
        if best != "draft":
            self._levels.insert(0, QualityLevel("standard"))
        self._index = self._levels.index(QualityLevel("draft"))
        self._costs: deque[float] = deque(maxlen=6 * _JUDGED_FRAMES)

    @property
    def level(self) -> QualityLevel:
        return self._levels[self._index]

    def note(self, seconds: float) -> None:
        self._costs.append(seconds)
        recent = list(self._costs)[-_JUDGED_FRAMES:]
        if len(recent) == _JUDGED_FRAMES and median(recent) > 0.88 * FRAME_SECONDS:
            self._move(1)
        elif len(self._costs) == self._costs.maxlen:
            better = self._levels[max(self._index - 1, 0)]
            growth = 2.2 if better.quality != self.level.quality else better.scale / self.level.scale * 1.1
            if median(self._costs) * growth < 0.8 * FRAME_SECONDS:
                self._move(-1)

    def _move(self, steps: int) -> None:
        self._index = min(max(self._index + steps, 0), len(self._levels) - 1)
        self._costs.clear()


class Screen:
    """Keeps a renderer for each quality. `flags` are the `look` and the `hud` that the command line gave."""

    def __init__(self, resources: ExitStack, flags: Mapping[str, Any]) -> None:
        self._resources, self._flags = resources, flags
        self._renderers: dict[tuple[str, bool], Renderer] = {}
        self._compositor = lru_cache(maxsize=2)(self._make_compositor)

    def draw_viewport(self, viewport: Viewport, level: QualityLevel) -> Pixels:
        """Draw from a camera that no script gave."""
        exposure = Exposure(viewport.frame, viewport.camera or Crop())
        renderer = self._renderer(viewport.size, level, flat=viewport.frame.picture is not None)
        return renderer.draw([exposure], self._flags.get("look"))().color

    def sprites(self, viewport: Viewport, covered: int = 0) -> list[Sprite]:
        """Return the scores and the legends of a viewport, of which some rows at the bottom are `covered`.

        They come apart from it, to stay sharp when it is drawn small.
        """
        frame, placer, short = viewport.frame, Placer(viewport.size), min(viewport.size)
        box = Box(0, 0, viewport.size[0], max(viewport.size[1] - covered, 1))
        theme = LIGHT if viewport.camera and is_light(frame.world.stage, self._flags.get("look"), None) else DARK
        whole, shown = Box(0, 0, *viewport.size), self._flags.get("hud", True)
        scores = score_sprites(_HUD, frame, short, placer.room(whole).size, theme) if shown else []
        return [*placer.placed(scores, _HUD.place, whole), *legend_sprites(frame.drawings.legends, box, placer, theme)]

    def draw_film(self, script: Preview, samplers: Samplers, time: Fraction, size: Size, level: QualityLevel) -> Pixels:
        """Draw a frame of a script's film, as `render` would at this size."""
        renderer = self._renderer(size, level, flat=all(info.draws_itself for info in script.edit.replays.infos))
        (pixels,) = self._compositor(script, samplers, renderer, renderer.size).draw([time])
        return pixels

    def _make_compositor(self, script: Preview, samplers: Samplers, renderer: Renderer, _size: Size) -> Compositor:
        return Compositor(script.cameras, script.series, samplers, renderer, Stopwatch())

    def _renderer(self, size: Size, level: QualityLevel, *, flat: bool) -> Renderer:
        if (key := (level.quality, flat)) not in self._renderers:
            renderer = Renderer(size, level.quality, growing_ground=True, flat=flat)
            self._renderers[key] = self._resources.enter_context(renderer)
        self._renderers[key].size = _scaled(size, level)
        return self._renderers[key]


def _scaled(size: Size, level: QualityLevel) -> Size:
    return max(round(size[0] * level.scale), 16), max(round(size[1] * level.scale), 16)
