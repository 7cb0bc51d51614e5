"""Framebuffers that a later pass reads."""

import moderngl

from replaykit.core.options import Size
from replaykit.rendering.programs import TEXTURE_UNITS


def texture_framebuffer(context: moderngl.Context, size: Size, dtype: str = "f1") -> moderngl.Framebuffer:
    """Return a framebuffer whose colour can be sampled."""
    texture = context.texture(size, 4, dtype=dtype)
    texture.repeat_x = texture.repeat_y = False
    return context.framebuffer(texture)


def bind_color(source: moderngl.Framebuffer, name: str = "source") -> None:
    texture = source.color_attachments[0]
    assert isinstance(texture, moderngl.Texture)
    texture.use(TEXTURE_UNITS[name])
