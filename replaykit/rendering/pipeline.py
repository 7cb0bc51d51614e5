"""The list of passes that draws one exposure of one world, in one look.

Surfaces are shaded in linear light and tone-mapped as they are drawn, so there is no floating-point buffer
and no full-size pass to pay for. Alpha carries two things. Below a half, it is how much darker the ground would
be in shadow; a shadow spends it, so that shadows never double up. Above a half, it is how much a pixel blooms.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import moderngl
import numpy as np

from replaykit.assets.looks import PALETTES, Look
from replaykit.assets.terrain_mesh import TerrainMesh, build_terrain_mesh
from replaykit.rendering.actor_pass import ActorPass, Detail
from replaykit.rendering.effect_pass import EffectPass
from replaykit.rendering.ground_pass import GroundPass
from replaykit.rendering.passes import COVER, GLOW, MULTIPLY, SPEND_SHADOW, Pass, run_passes
from replaykit.rendering.programs import FRAME_BINDING, TEXTURE_UNITS, Programs, upload
from replaykit.rendering.quality import QualityPreset
from replaykit.rendering.tile_view import FRAME_FLOATS, MAX_LIGHTS, TileView
from replaykit.scene.fog import Fog
from replaykit.scene.frame import Frame
from replaykit.scene.world import World

_SHADOW_MAP_SIDE = 2048


class Pipeline:
    """Its shaders have the world's measures, the look and the fog's grid compiled in.

    Args:
        antialias: smooths the edges of what has been drawn so far.
    """

    def __init__(
        self,
        context: moderngl.Context,
        world: World,
        fog: Fog | None,
        look: str,
        quality: QualityPreset,
        antialias: Callable[[], None],
    ) -> None:
        self._context, self.world, self.look = context, world, PALETTES[look]
        if (sun := world.stage.sun) is not None:
            self.look = replace(self.look, sun=sun / np.linalg.norm(sun))
        mesh = build_terrain_mesh(world, self.look)
        programs = Programs(context, _constants(world, mesh, fog, self.look, quality))
        shadow_length = min(1 / float(self.look.sun[1]), 8) if quality.finish else 0
        self._ground = GroundPass(programs, mesh)
        self._actors = ActorPass(programs, world.stage, Detail(quality.sprites, shadow_length, quality.shadow_map))
        self._effects = EffectPass(programs, world.actor_size)
        self._passes = list(self._list_passes(quality, antialias))
        self._uniforms = context.buffer(reserve=4 * FRAME_FLOATS, dynamic=True)
        self._next_mesh: Future[TerrainMesh] | None = None
        if fog:
            self._fog = context.texture(fog.levels.shape[::-1], 1)
            self._fog.repeat_x = self._fog.repeat_y = False
        self._shadow_map: moderngl.Framebuffer | None = None
        if quality.shadow_map:
            self._shadow_depths = context.depth_texture((_SHADOW_MAP_SIDE, _SHADOW_MAP_SIDE))
            self._shadow_map = context.framebuffer(depth_attachment=self._shadow_depths)

    @property
    def glows(self) -> bool:
        """Whether anything in the last drawing could bloom."""
        return self._actors.glows or self._effects.showing

    def follow_ground(self, world: World) -> None:
        """Take up a world that differs only in its heights. Its mesh is built on a thread, and shows when ready."""
        if self._next_mesh and self._next_mesh.done():
            self._ground.set_mesh(self._next_mesh.result())
            self._next_mesh = None
            self._context.gc()
        if world is not self.world and not self._next_mesh:
            thread = ThreadPoolExecutor(1)
            self.world, self._next_mesh = world, thread.submit(build_terrain_mesh, world, self.look)
            thread.shutdown(wait=False)

    def load(self, frame: Frame, view: TileView) -> None:
        """Choose and upload what a view needs of a frame."""
        self._ground.load(view)
        self._actors.load(frame.actors, view)
        lights = self._effects.load(frame.effects, frame.time, view)
        # Each exposure gets a slightly different shadow map, and their mean has no steps.
        shadow_reach = max(0.8 * view.camera.focus, 6 * self.world.actor_size) * (1 + 0.1 * view.jitter[0])
        upload(self._uniforms, view.block(frame.time, lights, shadow_reach))
        self._uniforms.bind_to_uniform_block(FRAME_BINDING)
        if frame.fog:
            self._fog.write(frame.fog.levels)
            self._fog.use(TEXTURE_UNITS["fog"])
        if self._shadow_map:
            self._shadow_depths.use(TEXTURE_UNITS["shadow_map"])

    def draw(self, target: moderngl.Framebuffer) -> None:
        """Draw what was last loaded."""
        run_passes(self._passes, target, self._shadow_map)

    def _list_passes(self, quality: QualityPreset, antialias: Callable[[], None]) -> Iterator[Pass]:
        ground, actors, effects = self._ground, self._actors, self._effects
        if quality.shadow_map:
            yield Pass("shadow casters", partial(actors.draw_meshes, "CASTER"), {"shadow_map"})
        yield Pass("ground", ground.draw_ground, {"color", "depth"}, culls=True)
        yield Pass("sky", ground.draw_sky, {"color", "depth"})
        if quality.finish and not quality.shadow_map:
            shadows = partial(actors.draw_meshes, "GROUND_SHADOW")
            yield Pass("meshes' shadows", shadows, {"color"}, SPEND_SHADOW, culls=True)
        yield Pass("meshes", partial(actors.draw_meshes, "BODY"), {"color", "depth"}, culls=True)
        yield Pass("fire and debris", partial(effects.draw, "solid"), {"color", "depth"}, culls=True)
        yield Pass("anti-aliasing", antialias, {"color"})
        yield Pass("sprites' shadows", actors.draw_shades, {"color"}, MULTIPLY)
        yield Pass("scorch marks", partial(effects.draw, "stain"), {"color"}, MULTIPLY)
        yield Pass("rings on the ground", partial(effects.draw, "mark"), {"color"}, GLOW)
        yield Pass("mixed sprites", partial(actors.draw_sprites, with_depth=True), {"color", "depth"}, COVER)
        yield Pass("sprites", partial(actors.draw_sprites, with_depth=False), {"color"}, COVER)
        yield Pass("smoke", partial(effects.draw, "smoke"), {"color"}, COVER)
        yield Pass("streaks", partial(effects.draw, "glow"), {"color"}, GLOW)


def _constants(world: World, mesh: TerrainMesh, fog: Fog | None, look: Look, quality: QualityPreset) -> dict[str, Any]:
    return {
        **{name: value for name, value in asdict(look).items() if name != "land"},
        "finish": quality.finish,
        "shadow_mapped": quality.shadow_map,
        "max_lights": MAX_LIGHTS,
        "actor_size": float(world.actor_size),
        "world_radius": float(world.radius),
        "world_centre": world.centre,
        "hilly": world.stage.terrain is not None,
        "field_window": mesh.window,
        "grid": mesh.grid,
        "ground_level": float(mesh.field[..., 0].min()),
        "fogged": fog is not None,
        "fog_scale": 1 / (fog.cell_size * np.array(fog.levels.shape[::-1])) if fog else 0,
    }
