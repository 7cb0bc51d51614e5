"""Checks a game's `Stage`, fills in its defaults and reads its models."""

from collections.abc import Sequence
from copy import deepcopy
from os import PathLike
from pathlib import Path

import numpy as np

from replaykit.assets.gltf import load_model
from replaykit.core.columns import Floats, Vector, floats, fractions
from replaykit.core.errors import ContractError, suggest
from replaykit.core.options import LOOKS
from replaykit.scene.cues import BUILT_IN_CUES
from replaykit.scene.stage import CueStyle, Model, Stage, Team, Terrain
from replaykit.scene.world import LoadedStage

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


def sound_file(style: CueStyle) -> Path | None:
    """A file is told from a built-in kind by its ending."""
    sound = style.sound
    return Path(sound) if isinstance(sound, PathLike) or (isinstance(sound, str) and "." in sound) else None


def _load(stage: Stage) -> LoadedStage:
    if not isinstance(stage.terrain, Terrain | None):
        raise ContractError("Stage.terrain takes rk.Terrain")
    sun = None if stage.sun is None else floats("Stage.sun", stage.sun, 3).copy()
    if sun is not None and sun[1] <= 0:
        raise ContractError("Stage.sun points below the horizon; give the direction toward the sun, with y above 0")
    look = str(stage.sky or LOOKS[0]).lower()
    if look not in LOOKS:
        raise ContractError(f"Stage.sky is {stage.sky!r}; {suggest(look, LOOKS)}")
    teams = [team if isinstance(team, Team) else Team(str(team)) for team in stage.teams]
    return LoadedStage(
        terrain=deepcopy(stage.terrain),
        sea_level=None if stage.sea_level is None else float(floats("Stage.sea_level", stage.sea_level)),
        look=look,
        sun=sun,
        models={name: _model(name, model) for name, model in stage.models.items()},
        cue_styles=BUILT_IN_CUES | {kind: _cue_style(kind, style) for kind, style in stage.cues.items()},
        team_names=[team.name for team in teams],
        palette=_palette(teams),
    )


def _model(name: str, model: object) -> Model:
    if not isinstance(model, Model | str | PathLike):
        raise ContractError(f"Stage.models[{name!r}] is a {type(model).__name__}; give an rk.Model or a glTF file")
    return deepcopy(model) if isinstance(model, Model) else load_model(model)


def _cue_style(kind: str, style: object) -> CueStyle:
    if not isinstance(style, CueStyle):
        raise ContractError("Stage.cues takes rk.CueStyle")
    for part, like in (("effect", style.effect), ("sound", None if sound_file(style) else style.sound)):
        if isinstance(like, str) and like not in BUILT_IN_CUES:
            raise ContractError(f"Stage.cues[{kind!r}].{part} is {like!r}; {suggest(like, BUILT_IN_CUES)}")
    return style


def _palette(teams: Sequence[Team]) -> Floats:
    palette = np.array([*TEAM_COLORS] * (len(teams) // len(TEAM_COLORS) + 1) + [NO_TEAM_COLOR], np.float32)
    for number, team in enumerate(teams):
        if team.color is not None:
            palette[number] = fractions(f"the colour of team {team.name!r}", team.color, 3)
    return palette
