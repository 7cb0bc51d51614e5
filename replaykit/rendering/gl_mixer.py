"""Puts a picture together on the GL device, so that Python makes no pass over its pixels."""

from collections.abc import Callable, Sequence
from functools import cached_property

import moderngl
import numpy as np
from PIL import Image

from replaykit.core.columns import Pixels
from replaykit.core.options import Box, Size
from replaykit.rendering.framebuffers import bind_color, texture_framebuffer
from replaykit.rendering.layers import Layer, PaneView
from replaykit.rendering.passes import ADD, OVER, Blend, set_blend
from replaykit.rendering.programs import Programs, set_uniforms, vertex_array
from replaykit.rendering.textures import RecentTextures

Drawn = moderngl.Framebuffer | Pixels
"""A view's picture. A framebuffer is good until the next view of its size is drawn."""


class GlMixer:
    """With `alpha`, the picture has one, by which its colours are multiplied. Without, its alpha means nothing."""

    def __init__(self, programs: Programs, textures: RecentTextures, size: Size, *, alpha: bool) -> None:
        self.size, self._alpha = size, alpha
        self._context, self._programs, self._textures = programs.context, programs, textures
        self._arrays: dict[str, moderngl.VertexArray] = {}

    def mix(self, layers: Sequence[Layer], draw: Callable[[PaneView], Drawn]) -> moderngl.Framebuffer:
        if len(layers) == 1 and layers[0].weight == 1:
            return self._picture(layers[0], draw)
        self._sum.clear()
        for layer in layers:
            bind_color(self._picture(layer, draw), "image")
            self._paste("CUT_OUT", self._sum, Box(0, 0, *self.size), ADD, layer.weight)
        return self._sum

    @cached_property
    def _sheet(self) -> moderngl.Framebuffer:
        return texture_framebuffer(self._context, self.size)

    @cached_property
    def _sum(self) -> moderngl.Framebuffer:
        return texture_framebuffer(self._context, self.size)

    def _picture(self, layer: Layer, draw: Callable[[PaneView], Drawn]) -> moderngl.Framebuffer:
        """A first view that fills the picture serves as the sheet for the rest."""
        views = list(layer.views)
        fills = [view.box.size == self.size for view in views]
        if fills[:1] == [True] and not any(fills[1:]) and views[0].is_3d and self._serves_as_it_is(views[0]):
            sheet = draw(views.pop(0))
            assert isinstance(sheet, moderngl.Framebuffer)
        else:
            sheet = self._sheet
            sheet.clear(color=tuple(np.array([*layer.color, 255][:4]) / 255))
        for view in views:
            self._put(view, draw(view), sheet)
        for sprite in layer.sprites:
            self._textures.use(sprite.image, self._upload)
            self._paste("SPRITE", sheet, sprite.box, OVER, sprite.opacity)
        return sheet

    def _serves_as_it_is(self, view: PaneView) -> bool:
        """Whether a view's alpha is as the picture needs it."""
        return view.is_cut_out or not self._alpha

    def _put(self, view: PaneView, drawn: Drawn, sheet: moderngl.Framebuffer) -> None:
        box = view.box
        if not isinstance(drawn, moderngl.Framebuffer):
            self._textures.use(drawn, self._upload)
        elif box.left or box.top or view.is_cut_out or self._alpha:
            bind_color(drawn, "image")
        else:  # a plain copy is several times as quick on a software driver, and moderngl's has no offset
            self._context.copy_framebuffer(sheet, drawn)
            return
        if view.is_cut_out:
            self._paste("CUT_OUT", sheet, box, OVER)
        else:
            self._paste("PICTURE", sheet, box, None)

    def _upload(self, image: Image.Image | Pixels) -> moderngl.Texture:
        pixels = np.ascontiguousarray(image)
        return self._context.texture(pixels.shape[1::-1], 4, pixels)

    def _paste(
        self, kind: str, target: moderngl.Framebuffer, box: Box, blend: Blend | None, opacity: float = 1.0
    ) -> None:
        if kind not in self._arrays:
            self._arrays[kind] = vertex_array(self._programs.get("paste", kind))
        target.use()
        self._context.enable_only(moderngl.BLEND if blend else moderngl.NOTHING)
        set_blend(self._context, blend or ADD)
        set_uniforms(self._arrays[kind].program, box=box, picture_size=self.size, opacity=opacity)
        self._arrays[kind].render(moderngl.TRIANGLE_STRIP, vertices=4)
