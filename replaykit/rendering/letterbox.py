"""Draws a ready-made picture, with no GL."""

import numpy as np
from PIL import Image

from replaykit.core.columns import Pixels
from replaykit.core.options import Size
from replaykit.rendering.layers import BLACK, PaneView
from replaykit.scene.camera import Crop
from replaykit.scene.color import Background

_CRISP_FROM = 3
_WHOLE = Crop()


def letterboxed(view: PaneView) -> Pixels:
    frame, crop = view.exposures[0]
    assert frame.picture is not None and isinstance(crop, Crop)
    return fitted_picture(frame.picture, view.box.size, crop, view.background or BLACK)


def fitted_picture(picture: Pixels, size: Size, crop: Crop = _WHOLE, background: Background = BLACK) -> Pixels:
    """Fit a picture within a frame, or zoom in on it. A pan stops at the picture's edges.

    One that fits as it is comes back itself, and must not be changed.
    """
    if picture.shape == (size[1], size[0], 4) and crop == _WHOLE:
        return picture
    image = Image.fromarray(picture)
    scale = crop.zoom * min(size[0] / image.width, size[1] / image.height)
    if (whole := min(int(scale), 8192 // max(image.size))) >= _CRISP_FROM:  # pixel art keeps its edges
        image, scale = (
            image.resize((image.width * whole, image.height * whole), Image.Resampling.NEAREST),
            scale / whole,
        )
    shown = [max(min(round(side * scale), limit), 1) for side, limit in zip(image.size, size, strict=True)]
    spans = [min(side / scale, limit) for side, limit in zip(shown, image.size, strict=True)]
    x, y = (
        min(max(centre * side - span / 2, 0), side - span)
        for centre, side, span in zip(crop[:2], image.size, spans, strict=True)
    )
    box = (x, y, min(x + spans[0], image.width), min(y + spans[1], image.height))
    frame = Image.new("RGBA", size, background)
    frame.paste(
        image.resize((shown[0], shown[1]), Image.Resampling.BICUBIC, box),
        ((size[0] - shown[0]) // 2, (size[1] - shown[1]) // 2),
    )
    return np.array(frame)
