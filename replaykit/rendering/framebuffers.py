"""Framebuffers that a later pass reads."""

import moderngl

from replaykit.core.options import Size
from replaykit.rendering.programs import TEXTURE_UNITS


def texture_framebuffer(
    context: moderngl.Context, size: Size, dtype: str = "f1", *, matte: bool = False
) -> moderngl.Framebuffer:
    """Return a framebuffer whose colour can be sampled. With a `matte`, it keeps each pixel's clearness too."""
    textures = [context.texture(size, channels, dtype=dtype) for channels in ((4, 1) if matte else (4,))]
    for texture in textures:
        texture.repeat_x = texture.repeat_y = False
    return context.framebuffer(textures)


def depth_framebuffer(context: moderngl.Context, depths: moderngl.Texture) -> moderngl.Framebuffer:
    """Return a framebuffer for depths alone.

    Before OpenGL 4.1, it must have a colour buffer to read from, unless told otherwise, which moderngl cannot do.
    """
    if context.version_code >= 410:
        return context.framebuffer(depth_attachment=depths)
    return context.framebuffer(context.renderbuffer(depths.size, 1), depths)


def bind_color(source: moderngl.Framebuffer, name: str = "source") -> None:
    for texture, unit in zip(source.color_attachments, (name, "source_clearness"), strict=False):
        assert isinstance(texture, moderngl.Texture)
        texture.use(TEXTURE_UNITS[unit])
