"""What stays the same in every frame of a match: its stage, and the scale of its action."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from replaykit.core.columns import Floats, Ints
from replaykit.core.errors import ContractError, UsageError, suggest
from replaykit.scene.stage import CueStyle, Model, Terrain

BUILT_IN_MODELS = {**dict.fromkeys(["box", "sphere", "cone", "cylinder"], (-0.5, 0.5)), "figure": (0.0, 1.0)}
"""The lowest and highest y of each."""


class Bounds(NamedTuple):
    """A model's lowest y, its highest y, and its longest side."""

    bottom: float
    top: float
    size: float


@dataclass(frozen=True, eq=False, kw_only=True)
class LoadedStage:
    """A `Stage` that has been checked, with its defaults filled in and its models' files read.

    Attributes:
        cue_styles: the built-in ones too.
        palette: a colour for each team, and last the one for no team.
    """

    terrain: Terrain | None
    sea_level: float | None
    look: str
    sun: Floats | None
    models: Mapping[str, Model]
    cue_styles: Mapping[str, CueStyle]
    team_names: Sequence[str]
    palette: Floats

    def team_colors(self, teams: Ints) -> Floats:
        return self.palette.take(np.where(teams < 0, -1, teams % (len(self.palette) - 1)), axis=0)

    def team_number(self, team: str) -> int:
        """Read a team's number or name."""
        names, team = [name.casefold() for name in self.team_names], team.strip()
        if team.isascii() and team.isdecimal() and len(team) < 18:
            return int(team)
        if team.casefold() not in names:
            raise UsageError(f"there is no team {team!r}; give its number, or a name: {suggest(team, names)}")
        return names.index(team.casefold())

    @cached_property
    def bounds(self) -> Mapping[str, Bounds]:
        """Of every model, built in or not."""
        bounds = {name: Bounds(bottom, top, 1.0) for name, (bottom, top) in BUILT_IN_MODELS.items()}
        for name, model in self.models.items():
            heights, sides = model.vertices[:, 1], np.ptp(model.vertices, axis=0)
            bounds[name] = Bounds(float(heights.min()), float(heights.max()), float(sides.max()))
        return bounds

    def check_model(self, model: str) -> None:
        if model not in self.bounds:
            raise ContractError(
                f"there is no model {model!r} built in or in Stage.models; {suggest(str(model), self.bounds)}"
            )


@dataclass(frozen=True, eq=False)
class World:
    """A stage, and the measures that floors, effects, cameras and sound are fitted to.

    Attributes:
        actor_size: the longest side of a typical actor.
        centre, radius: a sphere round the world.
        floor: the height of the ground where there is no terrain.
        upright: whether the action lies in the xy plane, so that it is best seen from the front.
    """

    stage: LoadedStage
    actor_size: float
    centre: Floats
    radius: float
    floor: float
    upright: bool = False

    def ground(self, x: ArrayLike, z: ArrayLike) -> Floats:
        """Return the height of the land, the sea or the floor, whichever is on top."""
        terrain, sea = self.stage.terrain, self.stage.sea_level
        if terrain is None:
            return np.full(np.shape(x), self.floor if sea is None else sea)
        land = terrain.height_at(x, z)
        return land if sea is None else np.maximum(land, sea)
