"""What the renderer prepares for its shaders, as parcels: their text, the ground, the models and the effects."""

import io
import math
from collections.abc import Collection
from importlib.resources import files
from typing import Any

import numpy as np
from PIL import Image

from replaykit.assets.looks import is_light, look_of
from replaykit.assets.terrain_levels import TerrainLevels, patch_mesh
from replaykit.assets.terrain_mesh import ChunkedMesh, TerrainMesh, build_terrain_mesh
from replaykit.core.columns import Pixels
from replaykit.rendering.effect_pass import LAYERS
from replaykit.rendering.ground_pass import dome
from replaykit.rendering.model_plan import ModelPlan
from replaykit.rendering.part_plan import PartPlan
from replaykit.rendering.pipeline import DARK_INK, LIGHT_INK, world_constants
from replaykit.rendering.programs import BLOCK_BINDINGS, TEXTURE_UNITS, defines
from replaykit.rendering.textures import pixels_of
from replaykit.scene.actors import ActorTable
from replaykit.scene.color import Background
from replaykit.scene.fog import Fog
from replaykit.scene.material import CLAMP, Texture
from replaykit.scene.skeleton import Skeleton
from replaykit.scene.world import LoadedStage, World
from replaykit.web.parcels import Parcels, floats, layout_of, table

_LONGEST_SIDE = 4096
"""Of a texture. Every phone that has WebGL2 takes this."""
_OWN_LEVEL_PIXELS = (24, 80, 256, math.inf)
"""The levels of detail that a page keeps of a game's own model."""
_LIGHT_BITS = 9
"""Of the 23 in a float's mantissa. The ground's colour and light show no more."""


def shaders() -> dict[str, Any]:
    sources = sorted(files("replaykit.rendering.shaders").iterdir(), key=lambda file: file.name)
    return {
        "sources": {file.name: file.read_text(encoding="utf-8") for file in sources if file.name.endswith(".glsl")},
        "blocks": BLOCK_BINDINGS,
        "units": TEXTURE_UNITS,
    }


def effect_layers(effects: Collection[str | None]) -> list[dict[str, Any]]:
    return [layer._asdict() | {"shape": table(layer.shape())} for layer in LAYERS if layer.effect in effects]


def look_parcel(parcels: Parcels, world: World, fog: Fog | None, name: str, background: Background | None) -> str:
    """Add a world's ground and sky in one look."""
    stage, look = world.stage, look_of(world.stage, name, background)
    mesh, light = build_terrain_mesh(world, look), is_light(stage, name, background)
    return parcels.add(
        {
            "defines": defines(world_constants(world, mesh, fog, look)),
            "sun": floats(look.sun),
            "bloom": float(look.bloom),
            "light": light,
            "ink": DARK_INK if light else LIGHT_INK,
            "dome": table(dome().reshape(-1, 3)[: 12 if mesh and mesh.endless else 24]),
            "ground": mesh and _ground(mesh),
            "panorama": _texture(parcels, stage.panorama) if look.panoramic and stage.panorama else None,
            "floor": _texture(parcels, stage.floor_texture) if look.patterned and stage.floor_texture else None,
        }
    )


def model_parcel(parcels: Parcels, stage: LoadedStage, name: str) -> str:
    plan = ModelPlan(stage, name)
    kept = [level for level, pixels in enumerate(plan.level_pixels) if not plan.is_own or pixels in _OWN_LEVEL_PIXELS]
    levels = [plan.part_plans(level) for level in kept]
    parts = list(dict.fromkeys(part for level in levels for part in level))
    return parcels.add(
        {
            "shape": plan.sketch.shape,
            "spritePixels": plan.sketch.pixels,
            "triangles": plan.mesh.triangle_count,
            "low": floats(plan.bounds.low),
            "sides": floats(plan.bounds.sides),
            "centre": floats(plan.centre),
            "radius": plan.radius,
            "reach": float(plan.reach),
            "isOwn": plan.is_own,
            "isGround": plan.is_ground,
            "glows": bool(plan.glows),
            "blends": plan.blends,
            "uniforms": {name: floats(value) for name, value in plan.uniforms.items()},
            "levelPixels": floats(plan.level_pixels[kept]),
            "levels": [list(map(parts.index, level)) for level in levels],
            "parts": [_part(parcels, part) for part in parts],
            "skeleton": plan.mesh.skeleton and _skeleton(plan.mesh.skeleton),
        }
    )


def scenery(stage: LoadedStage) -> list[dict[str, Any]]:
    """A clip's time is NaN where it runs with replay time."""
    batches = []
    for batch in stage.scenery:
        actors = ActorTable.of([batch], stage, math.nan)
        playing = None if actors.playing is None else np.column_stack([actors.playing["clip"], actors.playing["time"]])
        batches.append(
            {"model": batch.model, "rows": table(actors.rows), "playing": table([] if playing is None else playing)}
        )
    return batches


def image_parcel(parcels: Parcels, pixels: Pixels, *, exact: bool = True) -> str:
    """Add pixels as WebP. A file is never passed on as it is, since it may hold a path of its author's."""
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "WEBP", lossless=exact, quality=25 if exact else 90, method=2, exact=True)
    return parcels.add(file.getvalue())


def _texture(parcels: Parcels, texture: Texture) -> dict[str, Any]:
    is_jpeg = texture.data.startswith(b"\xff\xd8")
    return {
        "image": image_parcel(parcels, pixels_of(texture, _LONGEST_SIDE), exact=not is_jpeg),
        "filters": texture.filters,
        "repeats": [wrap != CLAMP for wrap in texture.wraps],
    }


def _part(parcels: Parcels, part: PartPlan) -> dict[str, Any]:
    vertices, morphs = part.vertices(), part.morphs()
    return {
        # Levels that differ only in how they are lit share this.
        "geometry": parcels.add({"vertices": table(vertices), "indices": table(part.triangles)}),
        "layout": layout_of(vertices.dtype),
        "morphs": None if morphs is None else table(morphs),
        "raisedCorners": part.raised_corners,
        "meshSwitches": part.mesh_switches,
        "casterSwitches": part.caster_switches,
        "uniforms": {name: floats(value) for name, value in part.uniforms.items()},
        "maps": {f"{each.role}_map": _texture(parcels, each.texture) for each in part.material.maps},
        "middle": floats(part.middle),
        "isSolid": bool(part.is_solid),
        "blends": part.material.alpha == "BLEND",
        "doubleSided": part.material.double_sided,
    }


def _skeleton(skeleton: Skeleton) -> dict[str, Any]:
    return {
        "parents": skeleton.parents.tolist(),
        "offsets": table(skeleton.offsets[:, :3]),
        "rest": table(skeleton.rest),
        "jointBones": skeleton.joint_bones.tolist(),
        "jointOffsets": table(skeleton.joint_offsets[:, :3]),
        "clips": [{"times": table(clip.times), "keys": table(clip.keys)} for clip in skeleton.clips],
    }


def _ground(mesh: TerrainMesh) -> dict[str, Any]:
    return {
        "facets": [_facets(name, each) for name, each in (("land", mesh.land), ("sea", mesh.sea)) if each],
        "patches": mesh.levels and _patches(mesh.levels),
        "field": table(_rounded(mesh.field.reshape(-1, 2), 1)),
        "fieldSize": mesh.field.shape[1::-1],
    }


def _facets(shader: str, mesh: ChunkedMesh) -> dict[str, Any]:
    return {
        "shader": shader,
        "layout": layout_of(mesh.vertices.dtype),
        "vertices": table(_rounded(mesh.vertices.view(np.float32).reshape(len(mesh.vertices), -1), 3)),
        "starts": mesh.starts.tolist(),
        "boxes": table(mesh.boxes),
    }


def _patches(levels: TerrainLevels) -> dict[str, Any]:
    vertices, triangles, surface = patch_mesh()
    return {
        "colors": np.moveaxis(levels.colors, 2, 0),
        "light": np.moveaxis(levels.light, 2, 0),
        "vertices": table(vertices),
        "indices": table(triangles),
        "surfaceCorners": 3 * surface,
        "levels": [
            {"stride": stride, "size": low.shape[::-1], "bounds": table(np.dstack([low, high, error]).reshape(-1, 3))}
            for stride, low, high, error in levels.levels
        ],
    }


def _rounded(rows: Any, exact_columns: int) -> Any:
    """Return rows whose later columns have fewer bits, and so deflate well."""
    rows, dropped = rows.astype(np.float32), 23 - _LIGHT_BITS
    bits = rows.view(np.uint32)[:, exact_columns:]
    bits += 1 << (dropped - 1)
    bits &= np.uint32(2**32 - 2**dropped)
    return rows
