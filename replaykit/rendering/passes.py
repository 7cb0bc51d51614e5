"""A pass: one kind of drawing, what it writes, and how that is blended."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

import moderngl
from moderngl import FUNC_ADD, MAX, MIN, ONE, ONE_MINUS_SRC_ALPHA, SRC_COLOR, ZERO

Attachment = Literal["color", "depth", "shadow_map"]


class Blend(NamedTuple):
    """OpenGL's factors for source and destination, and its equations; each first for colour, then for alpha."""

    factors: tuple[int, int, int, int]
    equations: tuple[int, int] = (FUNC_ADD, FUNC_ADD)


KEEP = Blend((ZERO, ONE, ZERO, ONE))
ADD = Blend((ONE, ONE, ONE, ONE))
DARKEN = Blend((ONE, ONE, ONE, ONE), (MIN, MIN))
MULTIPLY = Blend((ZERO, SRC_COLOR, ZERO, ONE))
COVER = Blend((ONE, ONE_MINUS_SRC_ALPHA, ZERO, ONE_MINUS_SRC_ALPHA))
OVER = Blend((ONE, ONE_MINUS_SRC_ALPHA, ONE, ONE_MINUS_SRC_ALPHA))
BACK = Blend((ONE, ONE, ONE, ZERO))
GLOW = Blend((ONE, ONE_MINUS_SRC_ALPHA, ONE, ONE_MINUS_SRC_ALPHA), (FUNC_ADD, MAX))


class Pass(NamedTuple):
    """`culls` is whether the backs of triangles are left out. Every pass is hidden by what is nearer."""

    name: str
    draw: Callable[[], None]
    writes: set[Attachment]
    blend: Blend | None = None
    culls: bool = False


def run_passes(passes: Iterable[Pass], target: moderngl.Framebuffer, *, clear: bool = True) -> None:
    """Clear a framebuffer, and draw each pass into what it says that it writes. The shadow map is its own target."""
    context: Any = target.ctx
    context.depth_func = "<="
    cleared = not clear
    target.use()
    for each in passes:
        if "shadow_map" not in each.writes:
            if not cleared:
                target.depth_mask, cleared = True, True
                target.use()
                target.clear()
            target.depth_mask = "depth" in each.writes
        context.enable_only(moderngl.DEPTH_TEST | moderngl.PROGRAM_POINT_SIZE | (moderngl.BLEND if each.blend else 0))
        if each.blend:
            set_blend(context, each.blend)
        set_culling(context, "back" if each.culls else None)
        each.draw()
    context.blend_equation = FUNC_ADD


def set_blend(context: Any, blend: Blend) -> None:
    """The stubs of moderngl lack the forms that blend colour and alpha apart."""
    context.blend_func, context.blend_equation = blend


def set_culling(context: moderngl.Context, hidden: str | None, *, mirrored: bool = False) -> None:
    """Leave out the `front` or the `back` of triangles. The picture is drawn upside down, so fronts run clockwise."""
    context.front_face = "ccw" if mirrored else "cw"
    if hidden:
        context.cull_face = hidden
        context.enable(moderngl.CULL_FACE)
    else:
        context.disable(moderngl.CULL_FACE)
