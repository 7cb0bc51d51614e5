"""Draws the actors and the scenery: each as a mesh, or in a crowd as a sprite if it is small on screen.

A sprite works out its own shape at each pixel. So it has no edges to flicker, and costs one vertex.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from replaykit.assets.geometry import distinct
from replaykit.core.columns import Floats, Ints
from replaykit.rendering.instances import Instances, Shown, draw_solid, draw_surfaces, draw_translucent
from replaykit.rendering.model_batch import ModelBatch
from replaykit.rendering.model_plan import SPECK_PIXELS
from replaykit.rendering.motion_table import MotionTable, Reaches, numbered
from replaykit.rendering.programs import TEXTURE_UNITS, Programs
from replaykit.rendering.quality import QualityPreset
from replaykit.rendering.shadow_windows import ANY_WINDOW, ShadowWindows
from replaykit.rendering.textures import ImageCache, Table
from replaykit.rendering.tile_view import TileView
from replaykit.scene.actors import ActorMotion, ActorRows, ActorTable
from replaykit.scene.frame import Frame
from replaykit.scene.world import World

_BLEND_FROM = 0.86
"""From this share of a sprite's largest size, it fades while the mesh grows out of it."""
_CROWD_TRIANGLES = (8_000, 20_000)
"""As a model's actors come to so many triangles, they become a crowd, and their sprites serve up to their full size."""
_LEAST_SHADED_PIXELS, _LEAST_TOUCHING_PIXELS = 4.0, 64.0
_SKETCHED_FIGURE = 2.5
"""A figure's sketched shadow is good up to this many times the size of its sprite."""
_POINT_SIZES = 3.6
"""At the picture's edge, a sprite's point may be this many times as wide as its actor is long."""


class _Flat(NamedTuple):
    """Actors that are drawn as points or as quads, and the sizes on screen that their shader needs to know."""

    batch: ModelBatch
    rows: ActorRows
    pixels: tuple[float, float]


@dataclass
class _Chosen:
    """What one view needs. It `serves` every moment of that motion, if there is one."""

    eye: Floats
    serves: ActorMotion | None = None
    shown: list[Shown] = field(default_factory=list)
    casters: list[Instances] = field(default_factory=list)
    sprites: list[_Flat] = field(default_factory=list)
    shades: list[_Flat] = field(default_factory=list)
    touching: list[_Flat] = field(default_factory=list)
    poses: list[Floats] = field(default_factory=list)


class ActorPass:
    """Call `load`, and then draw.

    Attributes:
        scenery: that which plays no clip, and so casts the same shadow in every frame.
        windows, firelit: for the next drawing, where its shadows are if it has any, and whether it has fires.
    """

    def __init__(
        self,
        programs: Programs,
        images: ImageCache,
        world: World,
        quality: QualityPreset,
        sun: Floats,
        largest_point: float,
        *,
        on_gpu: bool = False,
    ) -> None:
        self._programs, self._images, self._world, self._quality = programs, images, world, quality
        self._sun, self._largest_point, self._on_gpu = sun, largest_point, on_gpu
        self._batches: dict[str, ModelBatch] = {}
        self._poses, self._chosen = Table(programs.context), _Chosen(np.zeros(3))
        self._motion, self._reaches = MotionTable(programs.context), lru_cache(1)(Reaches.of)
        stage = world.stage
        self._lowest = float(stage.terrain.heights.min() if stage.terrain else world.ground(0, 0))
        if world.floor is None:
            self._lowest = float(world.centre[1]) - 2 * world.extent
        self._posed_scenery = [
            each for each in stage.scenery if each.model in stage.models and stage.models[each.model].skeleton
        ]
        still = ActorTable.of([each for each in stage.scenery if each not in self._posed_scenery], stage)
        self.scenery = list(self._whole(still))
        self.windows: ShadowWindows | None = None
        self.firelit = self._hides_drawings = False

    @property
    def casters(self) -> list[Instances]:
        """What moves, and may cast a shadow into the view."""
        return self._chosen.casters

    @property
    def glows(self) -> bool:
        return any(each.instances.batch.glows for each in self._chosen.shown)

    @property
    def has_sprites(self) -> bool:
        return any(each.pixels[1] > SPECK_PIXELS for each in self._chosen.sprites)

    @property
    def touches(self) -> bool:
        return bool(self._chosen.touching)

    def load(self, frame: Frame, view: TileView) -> None:
        """Choose what a view needs. A GPU interpolates, so there one choice serves each view within its leeway."""
        self._chosen, actors = _Chosen(view.eye), frame.actors
        moves_on = any(view.leeway)
        if self._on_gpu and frame.motion and (frame.fraction or moves_on):
            self._motion.load(frame.motion)
            reaches = self._reaches(frame.motion) if moves_on else None
            actors = numbered(actors, reaches)
            if reaches and reaches.are_steady:
                self._chosen.serves = frame.motion
                view = replace(view, leeway=(view.leeway[0] + float(reaches.travels.max(initial=0)), view.leeway[1]))
        self._load_actors(actors, view)
        for ghosts in frame.ghosts:
            self._load_actors(ghosts, view, ghostly=True)
        self._hides_drawings = frame.drawings.has_marks
        self._load_scenery(frame.time, view)

    def still_serves(self, frame: Frame) -> bool:
        """Whether what was last loaded, with leeway, will do for another exposure. Poses and ghosts move in Python."""
        is_rigid = not (frame.ghosts or self._chosen.poses)
        return is_rigid and frame.motion is not None and frame.motion is self._chosen.serves

    def load_numbered(self, frame: Frame, view: TileView) -> None:
        """Choose a mesh for every actor in view, for `draw_surfaces`. Its red is its row, counted from 1."""
        self._chosen, rows = _Chosen(view.eye), frame.actors.rows.copy()
        rows["color"][:, 0] = np.arange(1, len(rows) + 1)
        for instances in self._whole(replace(frame.actors, rows=rows), ()):
            self._show(instances, view, math.inf)
        self._load_scenery(frame.time, view)

    def _load_scenery(self, time: float, view: TileView) -> None:
        """It comes last, and uploads the poses of all that was chosen."""
        chosen = self._chosen
        posed = self._whole(ActorTable.of(self._posed_scenery, self._world.stage, time)) if self._posed_scenery else ()
        for instances in posed:
            chosen.casters.append(instances)
            self._show(instances, view, _LEAST_TOUCHING_PIXELS)
        for instances in self.scenery:
            self._show(instances, view, _LEAST_TOUCHING_PIXELS)
        if chosen.poses:
            self._poses.write(np.concatenate(chosen.poses))
            self._poses.use(TEXTURE_UNITS["poses"])

    def draw_meshes(self) -> None:
        switches = ("FIRELIT",) * self.firelit
        draw_solid(self._programs.context, self._chosen.shown, switches, self.windows, on_gpu=self._on_gpu)

    def draw_surfaces(self) -> None:
        draw_surfaces(self._programs.context, self._chosen.shown)

    def draw_translucent(self) -> None:
        shown = [each for each in self._chosen.shown if each.instances.translucent]
        draw_translucent(self._programs.context, shown, ("FIRELIT",) * self.firelit + self._shadowing, self._chosen.eye)

    def draw_contacts(self) -> None:
        for batch, rows, (least, _) in self._chosen.touching:
            batch.draw_flat("contact", rows, least_pixels=least)

    def draw_shades(self) -> None:
        for batch, rows, pixels in self._chosen.shades:
            batch.draw_flat("shade", rows, sketched=pixels)

    def draw_sprites(self, *, with_depth: bool) -> None:
        """Sprites are sorted only within a model, and only by their middles. Where that will not do, they write depth.

        They do so too where they must hide drawings. Call this both ways. It draws in the call that suits the frame.
        """
        sprites = self._chosen.sprites
        large = [each.batch.sketch.shape for each in sprites if each.pixels[1] > SPECK_PIXELS]
        if with_depth == (len(large) > 1 or "BOX" in large or self._hides_drawings):
            switches = self._shadowing + ("WRITES_DEPTH",) * with_depth
            for batch, rows, pixels in sprites:
                batch.draw_flat("sprite", rows, *switches, handover=pixels)

    @property
    def _shadowing(self) -> tuple[str, ...]:
        return self.windows.switches(ANY_WINDOW) if self.windows else ()

    def _batch(self, model: str) -> ModelBatch:
        if model not in self._batches:
            stage, draft = self._world.stage, not self._quality.finish
            self._batches[model] = ModelBatch(self._programs, self._images, stage, model, draft=draft)
        return self._batches[model]

    def _whole(self, table: ActorTable, switches: tuple[str, ...] = ("SCENERY",)) -> Iterator[Instances]:
        for model, span in table.spans.items():
            instances = Instances.of(self._batch(model), table.rows[span], switches=switches)
            yield self._posed(instances, None if table.playing is None else table.playing[span])

    def _load_actors(self, actors: ActorTable, view: TileView, *, ghostly: bool = False) -> None:
        batches, sizes = [self._batch(model) for model in actors.spans], np.ascontiguousarray(actors.sizes)
        reaches = sizes * max((batch.reach for batch in batches), default=0)
        # An actor out of view may still cast its shadow into it.
        shadows = (
            (-self._sun, (actors.positions[:, 1] + reaches - self._lowest) / self._sun[1])
            if self._quality.finish
            else None
        )
        inside, depths = view.measure(actors.positions, shadows)
        seen = np.flatnonzero(inside + reaches + depths * (2 / view.focal) > 0)
        depths = depths[seen]
        pixels = sizes[seen] * view.focal / depths
        # Sprites blend, so they go from far to near. Keys of 16 bits sort fastest.
        keys = ~np.minimum(np.log2(depths / view.near) * 3000, 65_535).astype(np.uint16)
        starts = seen.searchsorted([span.start for span in actors.spans.values()]).tolist()
        for model, (start, end) in zip(actors.spans, pairwise([*starts, len(seen)]), strict=True):
            order = start + keys[start:end].argsort(kind="stable")
            (self._load_ghosts if ghostly else self._load_model)(actors, model, seen[order], pixels[order], view)

    def _load_ghosts(self, actors: ActorTable, model: str, rows: Ints, pixels: Floats, view: TileView) -> None:
        batch, span = self._batch(model), actors.spans[model]
        sprite, _ = self._limits(batch, span.stop - span.start, view, raised=True)
        if len(small := rows[pixels <= sprite]):
            self._chosen.sprites.append(_Flat(batch, actors.rows.take(small), (sprite, 1.001 * sprite)))
        if len(large := rows[pixels > sprite]):
            instances = Instances.of(batch, actors.rows.take(large), switches=("GHOST",))
            self._show(
                self._posed(instances, None if actors.playing is None else actors.playing[large]), view, math.inf
            )

    def _load_model(self, actors: ActorTable, model: str, rows: Ints, pixels: Floats, view: TileView) -> None:
        """Sort some of a model's actors into sprites, meshes and shadows, by their sizes on screen."""
        batch, span, chosen = self._batch(model), actors.spans[model], self._chosen
        sprite, sketched = self._limits(batch, span.stop - span.start, view, raised=self._is_raised(actors, model))
        handover = _BLEND_FROM * sprite, sprite
        if len(small := rows[pixels <= sprite]):
            chosen.sprites.append(_Flat(batch, actors.rows.take(small), handover))
        if sketched and len(shaded := rows[(pixels > _LEAST_SHADED_PIXELS) & (pixels <= sketched)]):
            chosen.shades.append(_Flat(batch, actors.rows.take(shaded), (_LEAST_SHADED_PIXELS, sketched)))
        casting = (pixels > max(_BLEND_FROM * sketched, _LEAST_SHADED_PIXELS)) & self._quality.finish
        showing = pixels > handover[0]
        if not len(meshes := np.flatnonzero(casting | showing)):
            return
        instances = Instances.of(batch, actors.rows.take(rows[meshes]), handover=handover)
        instances = self._posed(instances, None if actors.playing is None else actors.playing[rows[meshes]])
        if casting.any():
            chosen.casters.append(instances[casting[meshes]])
        self._show(instances[showing[meshes]], view, max(_BLEND_FROM * sketched, _LEAST_TOUCHING_PIXELS))

    def _is_raised(self, actors: ActorTable, model: str) -> bool:
        """Whether a model's actors are mostly off the floor, and so may stand on others."""
        if self._world.stage.terrain is not None or len(actors.spans) == 1:
            return False
        rows = actors.rows[actors.spans[model]]
        soles = rows["position"][:, 1] + self._batch(model).bounds.low[1] * rows["scale"][:, 1]
        return bool(np.mean(soles > self._lowest + 0.04 * rows["size"]) > 0.5)

    def _limits(self, batch: ModelBatch, count: int, view: TileView, *, raised: bool) -> tuple[float, float]:
        """Return the sizes on screen up to which a model's actors are sprites, and have sketched shadows or 0."""
        crowding = float(np.interp(count * batch.mesh.triangle_count, _CROWD_TRIANGLES, (0, 1)))
        stretch = math.hypot(1, math.hypot(*view.size) / 2 / view.focal)
        sprite = min(
            crowding * self._quality.sprites * batch.sketch.pixels, self._largest_point / (_POINT_SIZES * stretch)
        )
        # A sketch lies on the ground, where scenery or a board would cover it.
        if sprite <= SPECK_PIXELS or raised or self._world.stage.scenery or not self._quality.finish:
            return max(sprite, SPECK_PIXELS), 0
        return sprite, sprite * (_SKETCHED_FIGURE if batch.sketch.shape == "FIGURE" else 1)

    def _posed(self, instances: Instances, playing: NDArray[np.void] | None) -> Instances:
        if (skeleton := instances.batch.mesh.skeleton) is None or playing is None:
            return instances
        firsts, numbers = distinct(playing.view(np.uint8).reshape(len(playing), -1))
        joints, weights = skeleton.poses(playing[firsts])
        table = np.hstack([joints[:, :, :3].reshape(len(firsts), -1, 4), weights[..., None].repeat(4, axis=2)])
        start = sum(map(len, self._chosen.poses))
        self._chosen.poses.append(table.reshape(-1, 4))
        rows = instances.rows.copy()
        rows["phase"] = start + numbers * table.shape[1]
        return replace(instances, rows=rows)

    def _show(self, instances: Instances, view: TileView, least_touching: float) -> None:
        inside, depths = view.measure(instances.spheres[:, :3])
        batch, radii = instances.batch, instances.spheres[:, 3]
        order = depths.argsort(kind="stable")
        # What darkens the ground under an actor reaches a little beyond it. Scenery under a pixel across is left out.
        order = order[
            ((inside > -1.5 * radii) & (instances.rows["opacity"] > 0) & (radii * view.focal > 0.4 * depths))[order]
        ]
        if not len(order):
            return
        instances = instances[order]
        rows = instances.rows
        pixels = rows["size"] * view.focal / np.maximum(depths[order] - radii[order], view.near)
        self._chosen.shown.append(Shown(instances, batch.levels_at(pixels), depths[order]))
        if self._quality.finish and batch.solidity and not batch.is_ground:
            sides = np.abs(rows["scale"]) * batch.bounds.sides
            touching = (pixels > least_touching) & (rows["size"] < 4 * self._world.actor_size)
            if (touching := touching & (sides.min(axis=1) > 0.04 * rows["size"])).any():
                self._chosen.touching.append(_Flat(batch, rows.compress(touching), (least_touching, math.inf)))
