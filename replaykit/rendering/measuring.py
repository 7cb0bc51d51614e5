"""Draws what lies at each pixel's centre, in place of how it looks: its depth, its actor's id or its normal.

The surfaces and their vertex shaders are those of the picture. There are no sprites, effects, lines or labels.
"""

from dataclasses import replace

import numpy as np

from replaykit.assets.looks import look_of
from replaykit.assets.terrain_mesh import build_terrain_mesh
from replaykit.core.columns import Floats, Raster
from replaykit.core.errors import warn
from replaykit.core.options import MEASURES, Size
from replaykit.rendering.actor_pass import ActorPass
from replaykit.rendering.grid_pass import GridPass
from replaykit.rendering.ground_pass import GroundPass
from replaykit.rendering.passes import Pass, run_passes
from replaykit.rendering.pipeline import Device, device_constants, world_constants
from replaykit.rendering.programs import BLOCK_BINDINGS, Programs, upload
from replaykit.rendering.quality import QualityPreset
from replaykit.rendering.tile_view import FRAME_FLOATS, TileView, near_plane
from replaykit.rendering.tiles import largest_side, tiles_of
from replaykit.scene.camera import Camera
from replaykit.scene.color import Background
from replaykit.scene.frame import Frame
from replaykit.scene.world import World

NO_ID = -1


def unmeasured(measure: str, size: Size) -> Raster:
    """Return a frame that shows nothing."""
    if measure == "normals":
        return np.zeros((size[1], size[0], 3), np.float32)
    return np.full(size[::-1], NO_ID, np.int64) if measure == "ids" else np.full(size[::-1], np.inf, np.float32)


class MeasurePipeline:
    """One of `MEASURES`, in one world. The look and the background decide only how much ground there is."""

    def __init__(
        self,
        device: Device,
        world: World,
        look: str,
        background: Background | None,
        quality: QualityPreset,
        measure: str,
    ) -> None:
        self._context, self._measure, self.world = device.context, measure, world
        seen = look_of(world.stage, look, background)
        mesh = build_terrain_mesh(world, seen)
        world = world if mesh else replace(world, floor=None)
        constants = world_constants(world, mesh, None, seen) | device_constants(device, quality)
        programs = Programs(device.context, constants | {"measure": MEASURES.index(measure) + 1})
        self._ground = GroundPass(programs, mesh, world.stage.sea_level, on_gpu=device.on_gpu)
        self._actors = ActorPass(programs, device.images, world, quality, seen.sun, device.largest_point)
        self._grids = GridPass(programs, device.recent, on_gpu=device.on_gpu)
        self._uniforms = device.context.buffer(reserve=4 * FRAME_FLOATS, dynamic=True)

    def draw(self, frame: Frame, camera: Camera, size: Size) -> Raster:
        context, measured = self._context, unmeasured(self._measure, size)
        tiles = tiles_of(size, largest_side(context), overlap=0)
        sides = tiles[0].width, tiles[0].height
        target = context.framebuffer(context.renderbuffer(sides, dtype="f4"), context.depth_renderbuffer(sides))
        written = np.empty((sides[1], sides[0], 4), np.float32)
        for tile in tiles:
            self._load(frame, TileView(camera, size, tile, near_plane(camera, frame)))
            run_passes(self._passes(), target)
            target.read_into(written, components=4, dtype="f4")
            part = measured[tile.y : tile.y + tile.height, tile.x : tile.x + tile.width]
            part[:] = self._decoded(written[: part.shape[0], : part.shape[1]], frame)
        return measured

    def _load(self, frame: Frame, view: TileView) -> None:
        self._actors.load_numbered(frame, view)
        self._grids.load(frame.drawings.grids, None)
        self._ground.load(view, None, np.zeros((0, 4)))
        upload(self._uniforms, view.block(frame.time, np.zeros((0, 8))))
        self._uniforms.bind_to_uniform_block(BLOCK_BINDINGS["Frame"])

    def _passes(self) -> list[Pass]:
        return [
            Pass("meshes", self._actors.draw_surfaces, {"color", "depth"}),
            Pass("grids", self._grids.draw_opaque, {"color", "depth"}),
            Pass("translucent grids", self._grids.draw_translucent, {"color", "depth"}),
            Pass("ground", self._ground.draw_ground, {"color", "depth"}, culls=True),
        ]

    def _decoded(self, written: Floats, frame: Frame) -> Raster:
        """Read what `write_measures` in shaders/output.glsl wrote. Where nothing did, there are zeros."""
        if self._measure == "normals":
            return self.world.stage.axes.outward(written[..., :3])
        if self._measure == "depth":
            return np.where(written[..., 3] > 0, written[..., 3], np.inf)
        if NO_ID in frame.actors.ids:
            warn(f"an actor has the id {NO_ID}, which in the ids pass also means no actor; give it another")
        return np.append(NO_ID, frame.actors.ids).take(written[..., 3].astype(np.intp))
