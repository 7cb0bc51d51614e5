"""Draws one instant of a match, in one look, into the framebuffer in use.

Surfaces are shaded in linear light and tone-mapped as they are drawn, so there is no floating-point buffer
and no full-size pass to pay for. Alpha carries two things. Below a half, it is how much darker the ground would
be in shadow; a shadow spends it, so that shadows never double up. Above a half, it is how much a pixel blooms.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import moderngl
import numpy as np
from moderngl import BLEND, CULL_FACE, DEPTH_TEST, ONE, ONE_MINUS_DST_ALPHA, ONE_MINUS_SRC_ALPHA, SRC_COLOR, ZERO

from replaykit.assets.looks import PALETTES
from replaykit.core.stopwatch import Stopwatch
from replaykit.gl.backdrop import Backdrop
from replaykit.gl.cast import Cast, Detail
from replaykit.gl.effects import Effects
from replaykit.gl.programs import FRAME_BINDING, TEXTURE_UNITS, Programs, stream
from replaykit.gl.relief import Relief, bake
from replaykit.gl.smoothing import Smoothing
from replaykit.gl.view import FRAME_FLOATS, MAX_LIGHTS, View
from replaykit.scene.camera import Camera
from replaykit.survey.cues import CueSource
from replaykit.survey.fog import Fog
from replaykit.survey.setting import Setting
from replaykit.survey.source import Scene

_SHADOW_MAP_SIDE = 2048


class Quality(NamedTuple):
    """What a quality turns on.

    Attributes:
        exposures: sub-frames, each with its own instant, point on the lens and place within the pixel.
        smooth: whether a single exposure is anti-aliased.
        finish: whether there are grid lines, waves, shadows, bloom and dither.
        sprites: see `Detail`.
    """

    exposures: int
    smooth: bool
    finish: bool
    shadow_map: bool
    sprites: float


QUALITIES = {
    "draft": Quality(exposures=1, smooth=False, finish=False, shadow_map=False, sprites=1.3),
    "standard": Quality(exposures=1, smooth=True, finish=True, shadow_map=False, sprites=1.0),
    "high": Quality(exposures=16, smooth=False, finish=True, shadow_map=True, sprites=0.3),
}


class World:
    def __init__(
        self,
        context: moderngl.Context,
        setting: Setting,
        cues: CueSource,
        fog: Fog | None,
        look: str,
        quality: Quality,
        stopwatch: Stopwatch,
    ) -> None:
        self._context: Any = context  # its stubs lack the forms that blend colour and alpha apart
        self._setting, self._quality, self._stopwatch = setting, quality, stopwatch
        self.look = PALETTES[look]
        if (sun := setting.scenery.sun) is not None:
            self.look = replace(self.look, sun=sun / np.linalg.norm(sun))
        relief = bake(setting, self.look)
        constants = {name: value for name, value in asdict(self.look).items() if name != "land"}
        self._programs = programs = Programs(
            context,
            constants
            | {"finish": quality.finish, "shadow_mapped": quality.shadow_map}
            | {"actor_size": setting.actor_size, "world_radius": setting.radius, "max_lights": MAX_LIGHTS}
            | {"relief_window": relief.window, "grid": relief.grid, "hilly": setting.scenery.terrain is not None}
            | {"world_centre": setting.centre, "ground_level": float(relief.field[..., 0].min())}
            | {
                "fogged": fog is not None,
                "fog_scale": 1 / (fog.cell_size * np.array(fog.levels.shape[::-1])) if fog else 0,
            },
        )
        shadow_length = min(1 / float(self.look.sun[1]), 8) if quality.finish else 0
        self._backdrop = Backdrop(programs, relief)
        self._cast = Cast(programs, setting.scenery, Detail(quality.sprites, shadow_length, quality.shadow_map))
        self._effects = Effects(programs, setting, cues)
        self._frame = context.buffer(reserve=4 * FRAME_FLOATS, dynamic=True)
        self._baking: Future[Relief] | None = None
        if fog:
            self._fog = context.texture(fog.levels.shape[::-1], 1)
            self._fog.repeat_x = self._fog.repeat_y = False
        if quality.shadow_map:
            self._shadow_map = context.depth_texture((_SHADOW_MAP_SIDE, _SHADOW_MAP_SIDE))
            self._shadow_target = context.framebuffer(depth_attachment=self._shadow_map)

    @property
    def glows(self) -> bool:
        """Whether anything in the last drawing could bloom."""
        return self._cast.glows or self._effects.showing

    def follow(self, setting: Setting) -> None:
        """In a live match under fog the known ground grows. It is baked again on a thread, and shows when ready."""
        if self._baking and self._baking.done():
            self._backdrop, self._baking = Backdrop(self._programs, self._baking.result()), None
            self._context.gc()
        if setting is not self._setting and not self._baking:
            thread = ThreadPoolExecutor(1)
            self._setting, self._baking = setting, thread.submit(bake, setting, self.look)
            thread.shutdown(wait=False)

    def near(self, pose: Camera) -> float:
        """Return a near plane as far out as is safe, for the sake of depth precision."""
        x, y, z = pose.position.tolist()
        height = y - float(self._setting.ground(x, z))
        return max(min(0.02 * pose.focus, 0.25 * height), 0.02 * self._setting.actor_size)

    def draw(self, scene: Scene, view: View, target: moderngl.Framebuffer, smoothing: Smoothing | None) -> None:
        context, cast, effects = self._context, self._cast, self._effects
        with self._stopwatch("culling"):
            cast.load(scene, view)
            lights = effects.load(scene.time, view)
        # Each exposure gets a slightly different shadow map, and their mean has no steps.
        shadow_reach = max(0.8 * view.pose.focus, 6 * self._setting.actor_size) * (1 + 0.1 * view.jitter[0])
        stream(self._frame, view.block(scene.time, lights, shadow_reach))
        self._frame.bind_to_uniform_block(FRAME_BINDING)
        self._backdrop.bind()
        if scene.fog:
            self._fog.write(scene.fog.levels)
            self._fog.use(TEXTURE_UNITS["fog"])
        context.front_face, context.depth_func = "cw", "<="
        if self._quality.shadow_map:
            self._draw_shadow_map()

        _write_depth(target, True)
        target.clear()
        self._backdrop.draw(view)
        if self._quality.finish and not self._quality.shadow_map:
            _write_depth(target, False)
            context.enable_only(DEPTH_TEST | CULL_FACE | BLEND)
            self._blend(moderngl.DST_ALPHA, ONE_MINUS_DST_ALPHA, ZERO, ZERO)
            cast.draw_meshes("GROUND_SHADOW")
            _write_depth(target, True)
        context.enable_only(DEPTH_TEST | CULL_FACE)
        cast.draw_meshes("BODY")
        effects.draw("solid")
        if smoothing:
            smoothing.apply(target)

        _write_depth(target, False)
        context.enable_only(DEPTH_TEST | BLEND | moderngl.PROGRAM_POINT_SIZE)
        self._blend(ZERO, SRC_COLOR, ZERO, ONE)
        cast.draw_shades()
        effects.draw("stain")
        self._blend_glowing()
        effects.draw("mark")
        self._blend(ONE, ONE_MINUS_SRC_ALPHA, ZERO, ONE_MINUS_SRC_ALPHA)
        _write_depth(target, cast.sprites_need_depth)
        cast.draw_sprites()
        _write_depth(target, False)
        effects.draw("smoke")
        self._blend_glowing()
        effects.draw("glow")
        context.blend_equation = moderngl.FUNC_ADD

    def _draw_shadow_map(self) -> None:
        self._shadow_target.use()
        self._shadow_target.clear()
        self._context.enable_only(DEPTH_TEST)
        self._cast.draw_meshes("CASTER")
        self._shadow_map.use(TEXTURE_UNITS["shadow_map"])

    def _blend(self, *factors: int) -> None:
        self._context.blend_func, self._context.blend_equation = factors, moderngl.FUNC_ADD

    def _blend_glowing(self) -> None:
        self._context.blend_func = ONE, ONE_MINUS_SRC_ALPHA
        self._context.blend_equation = moderngl.FUNC_ADD, moderngl.MAX


def _write_depth(target: moderngl.Framebuffer, on: bool) -> None:
    target.depth_mask = on
    target.use()
