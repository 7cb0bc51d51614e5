"""A match's stage with every default filled in, and the scale of its action."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from replaykit.assets.gltf import load_model
from replaykit.core.columns import Floats, Ints, Vector, floats, fractions
from replaykit.core.errors import ContractError, UsageError, suggest, warn
from replaykit.core.options import LOOKS
from replaykit.scene.batches import Actors
from replaykit.scene.stage import CueStyle, Model, Stage, Team, Terrain
from replaykit.simulation.contract import ask, can

# The lowest and highest y of each built-in model.
BUILT_IN_MODELS = {**dict.fromkeys(["box", "sphere", "cone", "cylinder"], (-0.5, 0.5)), "figure": (0.0, 1.0)}
_INTERESTS = {
    "shot": 1,
    "throw": 2,
    "hit": 0.5,
    "explosion": 60,
    "death": 3,
    "spawn": 0.1,
    "order": 0.5,
    "capture": 200,
}
BUILT_IN_CUES = {kind: CueStyle(sound=kind, effect=kind, interest=weight) for kind, weight in _INTERESTS.items()}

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
_FARTHEST_SIZES = 300_000
NO_TEAM_COLOR: Vector = (0.80, 0.82, 0.86)


class Scenery:
    """What `stage()` gave, checked."""

    def __init__(self, stage: Stage) -> None:
        if not isinstance(stage, Stage):
            raise ContractError(f"it returned a {type(stage).__name__}; return an rk.Stage")
        for name, values, kind in (
            ("terrain", [stage.terrain] if stage.terrain is not None else [], Terrain),
            ("cues", stage.cues.values(), CueStyle),
        ):
            if not all(isinstance(value, kind) for value in values):
                raise ContractError(f"Stage.{name} takes rk.{kind.__name__}")
        self.terrain = stage.terrain
        self.sea_level = None if stage.sea_level is None else float(floats("Stage.sea_level", stage.sea_level))
        self.look = _choice("Stage.sky", stage.sky or LOOKS[0], LOOKS)
        self.sun = None if stage.sun is None else floats("Stage.sun", stage.sun, 3)
        if self.sun is not None and self.sun[1] <= 0:
            raise ContractError("Stage.sun points below the horizon; give the direction toward the sun, with y above 0")
        self.models = {name: _model(name, model) for name, model in stage.models.items()}
        self.cue_styles: Mapping[str, CueStyle] = {**BUILT_IN_CUES, **stage.cues}
        for cue, style in stage.cues.items():
            for part, like in (("effect", style.effect), ("sound", style.sound)):
                if isinstance(like, str) and like not in BUILT_IN_CUES and not (part == "sound" and sound_file(style)):
                    raise ContractError(f"Stage.cues[{cue!r}].{part} is {like!r}; {suggest(like, BUILT_IN_CUES)}")
        teams = [team if isinstance(team, Team) else Team(str(team)) for team in stage.teams]
        self.team_names = [team.name for team in teams]
        self._team_colors = np.array([*TEAM_COLORS] * (len(teams) // len(TEAM_COLORS) + 1) + [NO_TEAM_COLOR], "f4")
        for number, team in enumerate(teams):
            if team.color is not None:
                self._team_colors[number] = fractions(f"the colour of team {team.name!r}", team.color, 3)

    @classmethod
    def of(cls, sim: Any) -> "Scenery":
        stage = ask(sim, "stage", 0) if can(sim, "stage") else Stage()
        try:
            return cls(stage)
        except ContractError as error:
            raise ContractError(f"stage(): {error}") from None

    def team_colors(self, teams: Ints) -> Floats:
        return self._team_colors.take(np.where(teams < 0, -1, teams % (len(self._team_colors) - 1)), axis=0)

    def team_number(self, team: str) -> int:
        """Read a team's number or name."""
        names, team = [name.casefold() for name in self.team_names], team.strip()
        if team.isascii() and team.isdecimal() and len(team) < 18:
            return int(team)
        if team.casefold() not in names:
            raise UsageError(f"there is no team {team!r}; give its number, or a name: {suggest(team, names)}")
        return names.index(team.casefold())

    def bounds(self, model: str) -> tuple[float, float, float]:
        """Return a model's lowest y, its highest y, and its longest side."""
        return self._bounds[model]

    def check_model(self, model: str) -> None:
        if model not in self._bounds:
            raise ContractError(
                f"there is no model {model!r} built in or in Stage.models; {suggest(str(model), self._bounds)}"
            )

    @cached_property
    def _bounds(self) -> dict[str, tuple[float, float, float]]:
        bounds = {name: (low, high, 1.0) for name, (low, high) in BUILT_IN_MODELS.items()}
        for name, model in self.models.items():
            heights = model.vertices[:, 1]
            bounds[name] = (float(heights.min()), float(heights.max()), float(np.ptp(model.vertices, axis=0).max()))
        return bounds


@dataclass(frozen=True)
class Setting:
    """Scenery, and the measures that floors, effects, cameras and sound are fitted to.

    Attributes:
        actor_size: the longest side of a typical actor.
        centre, radius: a sphere round the world.
        floor: the height of the ground where there is no terrain.
        upright: whether the action lies in the xy plane, so that it is best seen from the front.
    """

    scenery: Scenery
    actor_size: float
    centre: Floats
    radius: float
    floor: float
    upright: bool = False

    @classmethod
    def fitted(cls, scenery: Scenery, batches: Sequence[Actors]) -> "Setting":
        """Fit to actors sampled from across a match."""
        batches = [batch for batch in batches if len(batch)] or [Actors("figure", [0], [(0, 0, 0)])]
        positions = np.concatenate([batch.positions for batch in batches]).astype(np.float64)
        sizes = np.concatenate([batch.scales.max(axis=1) * scenery.bounds(batch.model)[2] for batch in batches])
        soles = np.concatenate([b.positions[:, 1] + b.scales[:, 1] * scenery.bounds(b.model)[0] for b in batches])
        size = float(np.median(sizes)) or 1.0
        low, high = np.quantile(positions, [0.002, 0.998], axis=0)
        if np.abs(positions).max() > _FARTHEST_SIZES * size:
            warn("scene() has actors so far from the origin that 32-bit floats are too coarse; move them nearer")
        if terrain := scenery.terrain:
            radius = terrain.cell_size * (max(terrain.heights.shape) - 1) / 2
            return cls(
                scenery, size, np.array([0, np.median(positions[:, 1]), 0]), radius, float(terrain.heights.min())
            )
        _, height, depth = high - low
        radius = max(math.dist(low, high) / 2 + size, 3 * size)
        upright = bool(height > size and depth < 0.05 * height)
        return cls(scenery, size, (low + high) / 2, radius, float(soles.min()), upright)

    def ground(self, x: ArrayLike, z: ArrayLike) -> Floats:
        """Return the height of the land, the sea or the floor, whichever is on top."""
        terrain, sea = self.scenery.terrain, self.scenery.sea_level
        if terrain is None:
            return np.full(np.shape(x), self.floor if sea is None else sea)
        land = terrain.height_at(x, z)
        return land if sea is None else np.maximum(land, sea)


def sound_file(style: CueStyle) -> Path | None:
    """A file is told from a built-in kind by its ending."""
    sound = style.sound
    return Path(sound) if isinstance(sound, PathLike) or (isinstance(sound, str) and "." in sound) else None


def _model(name: str, model: object) -> Model:
    if not isinstance(model, Model | str | PathLike):
        raise ContractError(f"Stage.models[{name!r}] is a {type(model).__name__}; give an rk.Model or a glTF file")
    return model if isinstance(model, Model) else load_model(model)


def _choice(name: str, value: str, choices: Sequence[str]) -> str:
    if str(value).lower() not in choices:
        raise ContractError(f"{name} is {value!r}; {suggest(str(value), choices)}")
    return value.lower()
