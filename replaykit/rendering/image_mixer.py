"""Puts a picture together with no GL: for games that draw their own, and for pictures too large for a framebuffer."""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image

from replaykit.core.columns import Pixels
from replaykit.core.options import Size
from replaykit.rendering.layers import Layer, PaneView, Sprite


def mix_images(layers: Sequence[Layer], size: Size, draw: Callable[[PaneView], Pixels]) -> Pixels:
    """`draw` gives each view its true alpha, by which its colours are multiplied. The picture is the same."""
    pictures = [(layer.weight, _picture(layer, size, draw)) for layer in layers]
    if len(pictures) == 1 and pictures[0][0] == 1:
        return pictures[0][1]
    mixed, total = Image.new("RGBA", size), 1 - sum(weight for weight, _ in pictures)
    for weight, pixels in pictures:
        total += weight
        mixed = Image.blend(mixed, Image.fromarray(pixels), weight / total)
    return np.array(mixed)


def stamp(pixels: Pixels, sprite: Sprite) -> None:
    """Lay a sprite over a picture, cropping what falls outside. It touches only the pixels under the sprite."""
    left, top, width, height = sprite.box
    region = pixels[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    if region.size:
        mask = sprite.image
        if sprite.opacity < 1:
            mask = mask.getchannel("A").point([round(level * sprite.opacity) for level in range(256)])
        under = Image.frombytes("RGBA", region.shape[1::-1], region.tobytes())
        under.paste(sprite.image.convert("RGB"), (min(left, 0), min(top, 0)), mask)
        region[:] = np.asarray(under)


def _picture(layer: Layer, size: Size, draw: Callable[[PaneView], Pixels]) -> Pixels:
    views = list(layer.views)
    fills = views and views[0].box.size == size
    pixels = draw(views.pop(0)) if fills else np.array(Image.new("RGBA", size, layer.color))
    for view in views:
        left, top, width, height = view.box
        region, drawn = pixels[top : top + height, left : left + width], draw(view)
        region[:] = _over(drawn, region) if view.is_cut_out else drawn
    for sprite in layer.sprites:
        stamp(pixels, sprite)
    return pixels


def _over(front: Pixels, back: Pixels) -> Pixels:
    clearness = 255 - front[..., 3:].astype(np.uint16)
    return front + ((back * clearness + 127) // 255).astype(np.uint8)
