"""The list of passes that draws one exposure of one world, in one look.

Surfaces are shaded in linear light and tone-mapped as they are drawn, so there is no floating-point buffer
and no full-size pass to pay for. Alpha carries two things. Below a half, it is how much darker a surface would
be in shadow. Above a half, it is how much a pixel blooms.

For a script's background, the world is drawn on nothing, with a matte. So a transparent picture and one on a colour
differ only in their last step.
"""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import partial
from typing import Any, NamedTuple

import moderngl
import numpy as np

from replaykit.assets.looks import Look, is_light, look_of
from replaykit.assets.terrain_mesh import TerrainMesh, build_terrain_mesh
from replaykit.core.options import MEASURES
from replaykit.rendering.actor_pass import ActorPass
from replaykit.rendering.canvas import Canvas
from replaykit.rendering.effect_pass import EffectPass
from replaykit.rendering.glyph_atlas import GlyphAtlas
from replaykit.rendering.grid_pass import GridPass
from replaykit.rendering.ground_pass import GroundPass
from replaykit.rendering.label_pass import LabelPass
from replaykit.rendering.line_pass import LinePass
from replaykit.rendering.part_plan import ALPHA_MODES
from replaykit.rendering.passes import COVER, DARKEN, GLOW, MULTIPLY, Pass, run_passes
from replaykit.rendering.programs import BLOCK_BINDINGS, TEXTURE_UNITS, Programs, set_uniforms, upload, vertex_array
from replaykit.rendering.quality import QualityPreset
from replaykit.rendering.shadow_map import ShadowMap
from replaykit.rendering.shadow_windows import ShadowWindows, sun_axes
from replaykit.rendering.textures import TABLE_WIDTH, ImageCache, RecentTextures
from replaykit.rendering.tile_view import FRAME_FLOATS, MAX_LIGHTS, TileView
from replaykit.scene.color import Background
from replaykit.scene.fog import Fog
from replaykit.scene.frame import Frame
from replaykit.scene.world import World

OCCLUSION_SHARE = 0.04
"""Ambient occlusion looks at most this far, as a share of the picture's shorter side."""

LIGHT_INK, DARK_INK = (1.0, 1.0, 1.0), (0.1, 0.11, 0.15)


class Device(NamedTuple):
    """What the pipelines of one renderer share. `shadow_texels` is the side of a window of the shadow map."""

    context: moderngl.Context
    images: ImageCache
    recent: RecentTextures
    glyphs: GlyphAtlas
    on_gpu: bool
    largest_point: float
    shadow_texels: int


class Pipeline:
    """Its shaders have the world's measures, the look and the fog's grid compiled in."""

    def __init__(
        self,
        device: Device,
        world: World,
        fog: Fog | None,
        look: str,
        background: Background | None,
        quality: QualityPreset,
    ) -> None:
        self._context = context = device.context
        self._on_gpu = device.on_gpu
        self.world, self.look, self._quality = world, look_of(world.stage, look, background), quality
        mesh = build_terrain_mesh(world, self.look)
        world = world if mesh else replace(world, floor=None)
        constants = world_constants(world, mesh, fog, self.look) | device_constants(device, quality)
        programs = Programs(context, constants | {"matte": self.look.plain})
        self._ground = GroundPass(programs, mesh, world.stage.sea_level, on_gpu=device.on_gpu)
        self._actors = ActorPass(
            programs, device.images, world, quality, self.look.sun, device.largest_point, on_gpu=device.on_gpu
        )
        self._effects = EffectPass(programs, world.actor_size)
        ink = DARK_INK if is_light(world.stage, look, background) else LIGHT_INK
        self._grids, self._lines = GridPass(programs, device.recent, on_gpu=device.on_gpu), LinePass(programs, ink)
        self._labels = LabelPass(programs, device.glyphs, ink)
        self._shadows = None
        if quality.finish:
            self._shadows = ShadowMap(programs, world, device.shadow_texels, self._actors.scenery)
        self._occlusion = vertex_array(programs.get("occlusion")) if quality.occlusion else None
        self._uniforms = context.buffer(reserve=4 * FRAME_FLOATS, dynamic=True)
        self._next_mesh: Future[TerrainMesh | None] | None = None
        self._panorama = None
        if self.look.panoramic and world.stage.panorama:
            self._panorama = device.images.get(world.stage.panorama)
        self._floor = None
        if self.look.patterned and world.stage.floor_texture:
            self._floor = device.images.get(world.stage.floor_texture)
        if fog:
            self._fog = context.texture(fog.levels.shape[::-1], 1)
            self._fog.repeat_x = self._fog.repeat_y = False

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

    def load(self, frame: Frame, view: TileView, *, again: bool = False) -> None:
        """Choose and upload what a view needs of a frame. It is `again` if it lies within the last view's leeway."""
        actors = self._actors
        if not (again and actors.still_serves(frame)):
            actors.load(frame, view)
        lights = self._effects.load(frame.effects, frame.time, view)
        casters = [*actors.casters, *actors.scenery] if self._shadows else []
        stippled = any(each.translucent for each in casters)
        actors.windows = None
        if casters:
            actors.windows = ShadowWindows.of(view, self.world, self.look.sun, stippled=stippled, on_gpu=self._on_gpu)
        actors.firelit = len(lights) > 0
        self._grids.load(frame.drawings.grids, actors.windows)
        self._ground.load(view, actors.windows, np.concatenate([np.zeros((0, 4)), *(each.spheres for each in casters)]))
        upload(self._uniforms, view.block(frame.time, lights, frame.fraction))
        self._uniforms.bind_to_uniform_block(BLOCK_BINDINGS["Frame"])
        if frame.fog:
            self._fog.write(frame.fog.levels)
            self._fog.use(TEXTURE_UNITS["fog"])
        if self._panorama:
            self._panorama.use(TEXTURE_UNITS["panorama"])
        if self._floor:
            self._floor.use(TEXTURE_UNITS["floor_map"])
        if self._occlusion:
            set_uniforms(self._occlusion.program, most_pixels=OCCLUSION_SHARE * min(view.size))

    def draw(self, canvas: Canvas) -> None:
        """Draw the world that was last loaded."""
        run_passes(self._passes(canvas), canvas.drawn)

    def annotate(self, canvas: Canvas, frame: Frame, view: TileView) -> None:
        """Draw a frame's lines and labels over its world. They come after all exposures, so that no lens blurs them."""
        drawings = frame.drawings
        if not drawings.has_marks:
            return
        upload(self._uniforms, view.block(frame.time, np.zeros((0, 8))))
        self._uniforms.bind_to_uniform_block(BLOCK_BINDINGS["Frame"])
        passes = [
            Pass("lines", partial(self._lines.draw, drawings, view), {"color"}, COVER),
            Pass("labels", partial(self._labels.draw, frame, view), {"color"}, COVER),
        ]
        run_passes(passes, canvas.drawn, clear=False)

    def _passes(self, canvas: Canvas) -> Iterator[Pass]:
        ground, actors, effects = self._ground, self._actors, self._effects
        if self._shadows and actors.windows:
            yield Pass("shadows", partial(self._shadows.draw, actors.windows, actors.casters), {"shadow_map"})
        if self.look.plain:
            yield Pass("background", canvas.clear_matte, {"color"})
        yield Pass("meshes", actors.draw_meshes, {"color", "depth"})
        # A grid covers a floor, and hills cover a grid. The one in front goes first, so that less is shaded in vain.
        level = [
            Pass("grids", self._grids.draw_opaque, {"color", "depth"}),
            Pass("ground", ground.draw_ground, {"color", "depth"}, culls=True),
        ]
        yield from reversed(level) if self.world.stage.terrain else level
        if not self.look.plain:
            yield Pass("sky", ground.draw_sky, {"color", "depth"})
        yield Pass("translucent grids", self._grids.draw_translucent, {"color"}, COVER)
        if actors.touches or self._occlusion:
            yield Pass("copy", partial(canvas.copy, depths=True), set())
            yield Pass("contact shadows", actors.draw_contacts, {"color"}, DARKEN)
        if self._occlusion:
            yield Pass("ambient occlusion", partial(self._occlusion.render, vertices=3), {"color"}, MULTIPLY)
        yield Pass("fire and debris", partial(effects.draw, "solid"), {"color", "depth"}, culls=True)
        # What is translucent gets smooth edges, unless there are sprites that it must be drawn over.
        translucent = Pass("translucent meshes", actors.draw_translucent, {"color"}, COVER)
        if not actors.has_sprites:
            yield translucent
        if self._quality.finish:
            yield Pass("anti-aliasing", canvas.smooth_edges, {"color"})
        yield Pass("sketched shadows", actors.draw_shades, {"color"}, DARKEN)
        yield Pass("scorch marks", partial(effects.draw, "stain"), {"color"}, MULTIPLY)
        yield Pass("rings on the ground", partial(effects.draw, "mark"), {"color"}, GLOW)
        yield Pass("mixed sprites", partial(actors.draw_sprites, with_depth=True), {"color", "depth"}, COVER)
        yield Pass("sprites", partial(actors.draw_sprites, with_depth=False), {"color"}, COVER)
        if actors.has_sprites:
            yield translucent
        yield Pass("smoke", partial(effects.draw, "smoke"), {"color"}, COVER)
        yield Pass("streaks", partial(effects.draw, "glow"), {"color"}, GLOW)
        yield Pass("grids on top", self._grids.draw_on_top, {"color"}, COVER)


def device_constants(device: Device, quality: QualityPreset) -> dict[str, Any]:
    supersampled = quality.exposures > 1
    return {
        "finish": quality.finish,
        "largest_point": device.largest_point,
        "texture_bias": -1.0 if supersampled else 0.0,
        "shadow_texel": 0.5 / device.shadow_texels,
        "shadow_taps": 1 if supersampled else 4 if device.on_gpu else 0,
    }


def world_constants(world: World, mesh: TerrainMesh | None, fog: Fog | None, look: Look) -> dict[str, Any]:
    """Return what is compiled into every shader of a world, on any device and at any quality."""
    terrain = world.stage.terrain
    return {
        **{name: value for name, value in asdict(look).items() if name != "land"},
        **ALPHA_MODES,
        "matte": False,
        "measure": 0,
        "measure_ids": MEASURES.index("ids") + 1,
        "max_lights": MAX_LIGHTS,
        "table_width": TABLE_WIDTH,
        "sun_across": sun_axes(look.sun)[0],
        "actor_size": float(world.actor_size),
        "world_radius": float(world.extent),
        "world_centre": world.centre,
        "endless": bool(mesh and mesh.endless),
        "hilly": terrain is not None,
        "hill_shadow_edge": 0.5 * terrain.cell_size if terrain else 1.0,
        "field_window": mesh.window if mesh else np.ones(4),
        "grid": mesh.grid if mesh else np.ones(3),
        "ground_level": float(mesh.field[..., 0].min() if mesh else world.ground(0, 0)),
        "floor_tile": np.array(world.stage.floor_tile),
        "sea_level": float(world.stage.sea_level or 0),
        "fogged": fog is not None,
        "fog_scale": 1 / (fog.cell_size * np.array(fog.levels.shape[::-1])) if fog else 0,
    }
