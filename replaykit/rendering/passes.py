"""A pass: one kind of drawing, what it writes, and how that is blended."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

import moderngl
from moderngl import DST_ALPHA, FUNC_ADD, MAX, ONE, ONE_MINUS_DST_ALPHA, ONE_MINUS_SRC_ALPHA, SRC_COLOR, ZERO

Attachment = Literal["color", "depth", "shadow_map"]


class Blend(NamedTuple):
    """OpenGL's factors for source and destination, and its equations; each first for colour, then for alpha."""

    factors: tuple[int, int, int, int]
    equations: tuple[int, int] = (FUNC_ADD, FUNC_ADD)


SPEND_SHADOW = Blend((DST_ALPHA, ONE_MINUS_DST_ALPHA, ZERO, ZERO))
MULTIPLY = Blend((ZERO, SRC_COLOR, ZERO, ONE))
COVER = Blend((ONE, ONE_MINUS_SRC_ALPHA, ZERO, ONE_MINUS_SRC_ALPHA))
GLOW = Blend((ONE, ONE_MINUS_SRC_ALPHA, ONE, ONE_MINUS_SRC_ALPHA), (FUNC_ADD, MAX))


class Pass(NamedTuple):
    """`culls` is whether the backs of triangles are left out. Every pass is hidden by what is nearer."""

    name: str
    draw: Callable[[], None]
    writes: set[Attachment]
    blend: Blend | None = None
    culls: bool = False


def run_passes(
    passes: Iterable[Pass], target: moderngl.Framebuffer, shadow_map: moderngl.Framebuffer | None = None
) -> None:
    """Clear the framebuffers, and draw each pass into what it says that it writes, and nothing else."""
    context: Any = target.ctx  # its stubs lack the forms that blend colour and alpha apart
    context.front_face, context.depth_func = "cw", "<="
    target.depth_mask = True
    for framebuffer in filter(None, (shadow_map, target)):
        framebuffer.use()
        framebuffer.clear()
    writing = {"color", "depth"}
    for each in passes:
        if each.writes != writing:
            writing = set(each.writes)
            target.depth_mask = "depth" in writing
            (shadow_map if shadow_map and "shadow_map" in writing else target).use()
        flags = moderngl.DEPTH_TEST | moderngl.PROGRAM_POINT_SIZE
        if each.culls:
            flags |= moderngl.CULL_FACE
        if each.blend:
            flags |= moderngl.BLEND
            context.blend_func, context.blend_equation = each.blend
        context.enable_only(flags)
        each.draw()
    context.blend_equation = FUNC_ADD
