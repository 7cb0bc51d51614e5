"""Checks a game's `Stage`, fills in its defaults and reads its models."""

import math
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np

from replaykit.assets.figure import figure_mesh
from replaykit.assets.models import load_mesh
from replaykit.assets.primitives import solid_meshes
from replaykit.assets.textures import decoded, read_art, texture_of, texture_of_pixels
from replaykit.core.columns import Floats, Vector, floats, fractions
from replaykit.core.errors import ContractError, suggest, warn
from replaykit.core.options import LOOKS, MATCH_KINDS
from replaykit.scene.actors import ActorTable
from replaykit.scene.axes import Axes
from replaykit.scene.batches import Actors
from replaykit.scene.cues import BUILT_IN_CUES
from replaykit.scene.material import CLAMP, REPEAT, Texture
from replaykit.scene.mesh import Mesh
from replaykit.scene.stage import CueStyle, Model, Stage, Team, Terrain, image_or_file
from replaykit.scene.world import BUILT_IN_MODELS, PANORAMA, LoadedStage

MAX_TERRAIN_SIDE = 4097

# The first four differ in lightness as well as hue, so they stay apart under each kind of colour blindness.
TEAM_COLORS: Sequence[Vector] = (
    (0.95, 0.20, 0.13),
    (0.13, 0.45, 1.00),
    (1.00, 0.78, 0.08),
    (0.55, 1.00, 0.90),
    (0.62, 0.22, 0.75),
    (1.00, 0.60, 0.75),
    (0.10, 0.55, 0.25),
    (0.55, 0.35, 0.15),
)


NO_TEAM_COLOR: Vector = (0.80, 0.82, 0.86)


def load_stage(stage: Stage) -> LoadedStage:
    try:
        return _load(stage)
    except ContractError as error:
        raise ContractError(f"stage(): {error}") from None


def mesh_of(stage: LoadedStage, model: str) -> Mesh:
    """Return the finest mesh of any model, built in or not."""
    if model in stage.models:
        return stage.models[model]
    return figure_mesh() if model == "figure" else solid_meshes(model)[math.inf]


def sound_file(style: CueStyle) -> Path | None:
    """A file is told from a built-in kind by its ending."""
    sound = style.sound
    return Path(sound) if isinstance(sound, PathLike) or (isinstance(sound, str) and "." in sound) else None


def _load(stage: Stage) -> LoadedStage:
    if (up := str(stage.up).strip().lower()) not in ("y", "z"):
        raise ContractError(f'Stage.up is {stage.up!r}; give "y" or "z"')
    axes = Axes(up)
    sun = None if stage.sun is None else axes.inward(floats("Stage.sun", stage.sun, 3)).copy()
    if sun is not None and sun[1] <= 0:
        raise ContractError(f"Stage.sun points below the horizon; give the direction toward the sun, with {up} above 0")
    size = None if stage.actor_size is None else float(floats("Stage.actor_size", stage.actor_size))
    if size is not None and size <= 0:
        raise ContractError(f"Stage.actor_size is {size:g}; give a length above 0")
    look, panorama = _sky(stage.sky)
    teams = [team if isinstance(team, Team) else Team(str(team)) for team in stage.teams]
    loaded = LoadedStage(
        terrain=_terrain(stage.terrain, axes),
        sea_level=None if stage.sea_level is None else float(floats("Stage.sea_level", stage.sea_level)),
        look=look,
        sun=sun,
        panorama=panorama,
        models={name: _model(name, model, axes) for name, model in stage.models.items()},
        cue_styles=BUILT_IN_CUES | {kind: _cue_style(kind, style) for kind, style in stage.cues.items()},
        own_sounds=[kind for kind, style in stage.cues.items() if style.sound is not None],
        team_names=[str(team.name) for team in teams],
        palette=_palette(teams),
        scenery=_scenery(stage.scenery, axes),
        floor=_floor(stage, look),
        axes=axes,
        actor_size=size,
        kind=_kind(stage.kind),
        floor_texture=_floor_texture(stage, axes),
        floor_tile=_floor_tile(stage.floor_tile, axes),
        cameras=_cameras(stage),
        hidden=tuple(map(str, [stage.hidden] if isinstance(stage.hidden, str) else stage.hidden)),
    )
    if placed := [batch.model for batch in loaded.scenery if batch.model in loaded.cameras]:
        raise ContractError(f"Stage.scenery has the camera {placed[0]!r}; return it from scene()")
    try:
        ActorTable.of(loaded.scenery, loaded)
    except ContractError as error:
        raise ContractError(f"Stage.scenery: {error}") from None
    return loaded


def _kind(given: object) -> str | None:
    kind = None if given is None else str(given).strip().lower()
    if kind is not None and kind not in MATCH_KINDS:
        raise ContractError(f"Stage.kind is {given!r}; {suggest(kind, MATCH_KINDS)}")
    return kind


def _floor_texture(stage: Stage, axes: Axes) -> Texture | None:
    """Its columns follow replaykit's x, and its rows z."""
    if stage.floor_texture is None or isinstance(stage.floor_texture, Texture):
        return stage.floor_texture
    given = image_or_file("Stage.floor_texture", stage.floor_texture)
    if stage.terrain is not None or stage.sea_level is not None:
        warn("Stage.floor_texture is not used, since a terrain or a sea takes the floor's place")
        return None
    try:
        texture = texture_of(read_art(Path(given))) if isinstance(given, str) else texture_of_pixels(given)
    except ContractError as error:
        raise ContractError(f"Stage.floor_texture: {error}") from None
    return texture if axes.up == "y" else texture_of_pixels(np.asarray(decoded(texture)).swapaxes(0, 1))


def _floor_tile(given: float | tuple[float, float], axes: Axes) -> tuple[float, float]:
    x, z = floats("Stage.floor_tile", given, 2).tolist()
    if min(x, z) <= 0:
        raise ContractError(f"Stage.floor_tile is {given}; give lengths above 0")
    return (x, z) if axes.up == "y" else (z, x)


def _cameras(stage: Stage) -> dict[str, float]:
    if not isinstance(stage.cameras, Mapping):
        raise ContractError("Stage.cameras takes a mapping from names to fields of view, in degrees")
    cameras = {str(name): float(floats(f"Stage.cameras[{name!r}]", fov)) for name, fov in stage.cameras.items()}
    for name, fov in cameras.items():
        if name in stage.models or name in BUILT_IN_MODELS:
            raise ContractError(
                f"Stage.cameras has {name!r}, which is also a model's name; give the camera another name"
            )
        if not 0 < fov < 180:
            raise ContractError(f"Stage.cameras[{name!r}] is {fov:g}; give degrees between 0 and 180")
    return cameras


def _terrain(terrain: object, axes: Axes) -> Terrain | None:
    if terrain is None:
        return None
    if not isinstance(terrain, Terrain):
        raise ContractError("Stage.terrain takes rk.Terrain")
    rows, columns = terrain.heights.shape
    if rows * columns > MAX_TERRAIN_SIDE**2 or max(rows, columns) > 4 * (MAX_TERRAIN_SIDE - 1):
        raise ContractError(
            f"Stage.terrain has {rows:,} by {columns:,} heights, and the limit is {MAX_TERRAIN_SIDE:,} by "
            f"{MAX_TERRAIN_SIDE:,}; take every second one, as in heights[::2, ::2], and double its cell_size"
        )
    return axes.terrain(terrain)


def _sky(sky: object) -> tuple[str, Texture | None]:
    """A file is told from a look by its ending."""
    if isinstance(sky, Texture):
        return PANORAMA, sky
    if not isinstance(sky, PathLike) and "." not in str(sky):
        if (look := str(sky or LOOKS[0]).lower()) not in LOOKS:
            raise ContractError(f"Stage.sky is {sky!r}; {suggest(look, LOOKS)}")
        return look, None
    try:
        panorama = texture_of(read_art(Path(str(sky))))
    except ContractError as error:
        raise ContractError(f"Stage.sky is {sky}: {error}") from None
    width, height = decoded(panorama).size
    if abs(width / height - 2) > 0.1:
        warn(
            f"Stage.sky is {sky}, of {width} by {height}; a panorama is twice as wide as it is high, so it is stretched"
        )
    return PANORAMA, replace(panorama, wraps=(REPEAT, CLAMP))


def _floor(stage: Stage, look: str) -> float | Literal["none"] | None:
    if stage.floor is None:
        return "none" if look == "space" else None
    if isinstance(stage.floor, str):
        if stage.floor.strip().lower() != "none":
            raise ContractError(f'Stage.floor is {stage.floor!r}; give a height, or "none"')
        return "none"
    if isinstance(stage.floor, bool):
        raise ContractError(
            f'Stage.floor is {stage.floor}; give a height, or "none", or leave it out to have it fitted'
        )
    if stage.terrain is not None or stage.sea_level is not None:
        warn("Stage.floor is not used, since a terrain or a sea takes the floor's place")
    return float(floats("Stage.floor", stage.floor))


def _scenery(given: object, axes: Axes) -> list[Actors]:
    """Return copies, with ids of their own."""
    batches = [given] if isinstance(given, Actors) else () if given is None else given
    if not isinstance(batches, Sequence) or not all(isinstance(batch, Actors) for batch in batches):
        raise ContractError("Stage.scenery takes a list of rk.Actors")
    scenery, count = axes.actors([deepcopy(batch) for batch in batches if len(batch)]), 0
    for batch in scenery:
        batch.ids = count + np.arange(len(batch))
        count += len(batch)
    return scenery


def _model(name: str, model: object, axes: Axes) -> Mesh:
    if isinstance(model, Mesh):  # replaykit's own, and in its coordinates
        return model
    if not isinstance(model, Model | str | PathLike):
        raise ContractError(f"Stage.models[{name!r}] is a {type(model).__name__}; give an rk.Model or a model's file")
    return load_mesh(model, axes)


def _cue_style(kind: str, style: object) -> CueStyle:
    if not isinstance(style, CueStyle):
        raise ContractError("Stage.cues takes rk.CueStyle")
    for part, like in (("effect", style.effect), ("sound", None if sound_file(style) else style.sound)):
        if isinstance(like, str) and like not in BUILT_IN_CUES:
            raise ContractError(f"Stage.cues[{kind!r}].{part} is {like!r}; {suggest(like, BUILT_IN_CUES)}")
    if not isinstance(style.effect, str | None):
        raise ContractError(f"Stage.cues[{kind!r}].effect is {style.effect!r:.40}; give a built-in kind, or None")
    floats(f"Stage.cues[{kind!r}].interest", style.interest)
    return style


def _palette(teams: Sequence[Team]) -> Floats:
    palette = np.array([*TEAM_COLORS] * (len(teams) // len(TEAM_COLORS) + 1) + [NO_TEAM_COLOR], np.float32)
    for number, team in enumerate(teams):
        if team.color is not None:
            palette[number] = fractions(f"the colour of team {team.name!r}", team.color, 3)
    return palette
