"""The renderer's one entrance: draw this frame from this camera."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from PIL import Image

from replaykit.core.columns import Pixels, Raster
from replaykit.core.options import Box, Size
from replaykit.core.stopwatch import Stopwatch
from replaykit.rendering.gl_renderer import GlRenderer
from replaykit.rendering.image_mixer import mix_images
from replaykit.rendering.layers import Exposure, Layer, PaneView
from replaykit.rendering.letterbox import letterboxed
from replaykit.rendering.measuring import unmeasured
from replaykit.rendering.quality import QUALITY_PRESETS


class Outputs(NamedTuple):
    """What was drawn, by name. `color` has rows of pixels from the top: RGBX, or from a renderer with alpha, RGBA."""

    color: Pixels


Pending = Callable[[], Outputs]
"""A picture on its way. Call it once. A GPU goes on drawing until then."""


class Renderer:
    """Use it in a `with` block. It opens OpenGL for its first picture.

    Args:
        growing_ground: whether each new `World` is only the last one with other heights, as in a live match under
            fog. The ground then changes a moment late, and no frame waits for it.
        flat: whether every view is a ready-made picture. It then needs no OpenGL.
        alpha: whether pictures have an alpha. It is straight: their colours are not multiplied by it.
        may_give_yuv: whether pictures, whose sides are then even, may come as NV12: one channel, and 3/2 as many rows.

    Attributes:
        size: may be changed between pictures.
        moments: when each exposure is taken, from -0.5 to 0.5 of the time that the shutter is open.
    """

    def __init__(
        self,
        size: Size,
        quality: str,
        stopwatch: Stopwatch | None = None,
        *,
        growing_ground: bool = False,
        flat: bool = False,
        alpha: bool = False,
        may_give_yuv: bool = False,
    ) -> None:
        self.size = size
        self._quality, self._stopwatch = QUALITY_PRESETS[quality], stopwatch or Stopwatch()
        self._growing_ground, self._flat, self._alpha = growing_ground, flat, alpha
        self._may_give_yuv = may_give_yuv
        self._gl: GlRenderer | None = None
        count = self._quality.exposures
        self.moments = [(number + 0.5) / count - 0.5 for number in range(count)]

    def draw(self, exposures: Sequence[Exposure], look: str | None = None, aperture: float = 1.0) -> Pending:
        """Begin a picture of one view. The arguments are as in `PaneView`."""
        return self.draw_layers([Layer([PaneView(Box(0, 0, *self.size), exposures, look, aperture=aperture)])])

    def draw_layers(self, layers: Sequence[Layer]) -> Pending:
        size = self.size
        collect = partial(mix_images, layers, size, _own_copy) if self._flat else self._opened().draw(layers, size)
        return lambda: Outputs(_straight(collect()) if self._alpha else collect())

    def measure(self, views: Sequence[PaneView], measure: str) -> Raster:
        """Return one of `MEASURES` at each pixel, from each view's first exposure. A ready-made picture has none."""
        measured = unmeasured(measure, self.size)
        for view in views:
            if view.is_3d:
                box = view.box
                measured[box.top : box.bottom, box.left : box.right] = self._opened().measure(view, measure)
        return measured

    def _opened(self) -> GlRenderer:
        self._gl = self._gl or GlRenderer(
            self.size,
            self._quality,
            self._stopwatch,
            growing_ground=self._growing_ground,
            alpha=self._alpha,
            may_give_yuv=self._may_give_yuv,
        )
        return self._gl

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._gl:
            self._gl.close()


def _own_copy(view: PaneView) -> Pixels:
    pixels = letterboxed(view)
    return pixels.copy() if pixels is view.exposures[0].frame.picture else pixels


def _straight(multiplied: Pixels) -> Pixels:
    return np.array(Image.frombytes("RGBa", multiplied.shape[1::-1], multiplied.data).convert("RGBA"))
