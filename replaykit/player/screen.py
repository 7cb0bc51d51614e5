"""Draws the window's picture with the films' renderer, as well as there is time for."""

from collections import deque
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from fractions import Fraction
from functools import lru_cache
from statistics import median
from typing import NamedTuple

from PIL import Image

from replaykit.camera.path import Crop
from replaykit.core.columns import Pixels
from replaykit.core.options import Size
from replaykit.core.stopwatch import Stopwatch
from replaykit.film.compositor import Compositor
from replaykit.film.hud import Hud
from replaykit.film.images import letterboxed
from replaykit.gl.renderer import Renderer
from replaykit.player.preview import Preview
from replaykit.player.viewpoint import Viewport
from replaykit.scene.camera import Camera
from replaykit.survey.match import Match
from replaykit.survey.source import Scene, SceneSource
from replaykit.survey.survey import Survey

FRAME_SECONDS = 1 / 30

Sources = Callable[[int | None, int], SceneSource]

_SCALES = (1, 0.85, 0.7, 0.6, 0.5, 0.4, 0.3)
_JUDGED_FRAMES = 5


class QualityLevel(NamedTuple):
    """A quality, and the share of the window's width and height that is drawn."""

    quality: str
    scale: float = 1


class AdaptiveQuality:
    """Lowers the grade of moving pictures when frames are late, and raises it once a better one would be in time."""

    def __init__(self, best: str) -> None:
        self._levels = [QualityLevel("standard")] * (best != "draft") + [
            QualityLevel("draft", scale) for scale in _SCALES
        ]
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
    """`flags` are the `look` and the `hud` that the command line gave."""

    def __init__(self, resources: ExitStack, flags: Mapping[str, object], stopwatch: Stopwatch) -> None:
        self._resources, self._flags, self._stopwatch = resources, flags, stopwatch
        self._renderers: dict[str, Renderer] = {}
        self._hud = lru_cache(maxsize=2)(Hud)
        self._picture = lru_cache(maxsize=2)(self._make_picture)

    def free(
        self, match: Match, survey: Survey, scene: Scene, pose: Camera | None, size: Size, level: QualityLevel
    ) -> Pixels:
        """Draw a scene from a camera that no script gave."""
        size = _scaled(size, level)
        if scene.picture is not None or pose is None:
            assert scene.picture is not None
            return letterboxed(scene.picture, size, Crop())
        look = str(self._flags.get("look") or match.scenery.look)
        return self._renderer(size, level).draw(lambda _: (scene, pose), survey, look)()

    def hud(self, viewport: Viewport) -> tuple[Image.Image, int, int] | None:
        """Return the scores to lay over a `free` picture. They come apart from it, to stay sharp when it is small."""
        wanted = self._flags.get("hud", True) and (viewport.scene.readouts or viewport.pose)
        return (
            self._hud(viewport.size, viewport.setting.scenery).placed(viewport.scene.time, viewport.scene.readouts)
            if wanted
            else None
        )

    def film(self, preview: Preview, sources: Sources, time: Fraction, size: Size, level: QualityLevel) -> Pixels:
        """Draw a frame of a script's film, as `render` would at this size."""
        size = _scaled(size, level)
        renderer = None if preview.edit.match.flat else self._renderer(size, level)
        return self._picture(preview, sources, size, level.quality, renderer).frame(time)

    def _make_picture(
        self, preview: Preview, sources: Sources, size: Size, quality: str, renderer: Renderer | None
    ) -> Compositor:
        video = preview.edit.script.video.model_copy(update={"size": size, "quality": quality})
        return Compositor(preview.edit, preview.cameras, video, renderer, self._stopwatch, sources)

    def _renderer(self, size: Size, level: QualityLevel) -> Renderer:
        if level.quality not in self._renderers:
            self._renderers[level.quality] = self._resources.enter_context(
                Renderer(size, level.quality, self._stopwatch)
            )
        self._renderers[level.quality].resize(size)
        return self._renderers[level.quality]


def _scaled(size: Size, level: QualityLevel) -> Size:
    return max(round(size[0] * level.scale), 16), max(round(size[1] * level.scale), 16)
