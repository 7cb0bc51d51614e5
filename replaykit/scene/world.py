"""What stays the same in every frame of a match: its stage, and the scale of its action."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from replaykit.core.columns import Floats, Ints
from replaykit.core.errors import ContractError, UsageError, suggest
from replaykit.scene.axes import Axes
from replaykit.scene.batches import Actors
from replaykit.scene.material import Texture
from replaykit.scene.mesh import Bounds, Mesh
from replaykit.scene.stage import CueStyle, Terrain

BUILT_IN_MODELS = {
    **dict.fromkeys(["box", "sphere", "cone", "cylinder", "capsule"], Bounds(np.full(3, -0.5), np.full(3, 0.5))),
    "figure": Bounds(np.array([-0.16, 0, -0.16]), np.array([0.16, 1, 0.16])),
}

PANORAMA = "panorama"
"""The look of a stage whose sky is a file."""

_NO_FLOOR_RADII = 1e4


@dataclass(frozen=True, eq=False, kw_only=True)
class LoadedStage:
    """A `Stage` that has been checked, with its defaults filled in and its models' files read.

    All of it is in replaykit's coordinates, with y up. `axes` leads there from the game's.

    Attributes:
        cue_styles: the built-in ones too.
        own_sounds: the names in `Stage.cues` that have a sound.
        palette: a colour for each team, and last the one for no team.
    """

    terrain: Terrain | None
    sea_level: float | None
    look: str
    sun: Floats | None
    panorama: Texture | None
    models: Mapping[str, Mesh]
    cue_styles: Mapping[str, CueStyle]
    own_sounds: Sequence[str]
    team_names: Sequence[str]
    palette: Floats
    scenery: Sequence[Actors]
    floor: float | Literal["none"] | None
    axes: Axes
    actor_size: float | None
    kind: str | None
    floor_texture: Texture | None
    floor_tile: tuple[float, float]
    cameras: Mapping[str, float]
    hidden: tuple[str, ...]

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

    def camera_name(self, name: str) -> str:
        """Letter case counts only where it tells two cameras apart."""
        alike = [each for each in self.cameras if each.casefold() == name.strip().casefold()]
        if name not in self.cameras and len(alike) != 1:
            near = suggest(name, self.cameras) if self.cameras else "it has none of its own"
            raise UsageError(f"the game has no camera {name!r}; {near}")
        return name if name in self.cameras else alike[0]

    @cached_property
    def bounds(self) -> Mapping[str, Bounds]:
        """Of every model, built in or not. A camera counts as a box."""
        cameras = dict.fromkeys(self.cameras, BUILT_IN_MODELS["box"])
        return BUILT_IN_MODELS | cameras | {name: mesh.bounds for name, mesh in self.models.items()}

    def moving_bounds(self, model: str) -> Bounds:
        """Return a model's bounds, with room for every clip."""
        return self.models[model].moving_bounds if model in self.models else self.bounds[model]

    @cached_property
    def has_clips(self) -> bool:
        return any(mesh.skeleton for mesh in self.models.values())

    def check_model(self, model: str) -> None:
        if model not in self.bounds:
            raise ContractError(
                f"there is no model {model!r} built in or in Stage.models; {suggest(str(model), self.bounds)}"
            )


GridKey = tuple[str, int]
"""A grid's layer, and its place among the grids of that layer."""


class GridFacts(NamedTuple):
    """The shape that a grid had at a tick, and the least and the greatest number that it was seen to hold."""

    shape: tuple[int, ...]
    tick: int
    span: tuple[float, float]


@dataclass(frozen=True, eq=False)
class World:
    """A stage, and the measures that floors, effects, cameras and sound are fitted to.

    Attributes:
        actor_size: the longest side of a typical actor.
        centre, radius: a sphere round the action.
        floor: the height of the ground where there is no terrain, or None for no floor.
        upright: whether the action lies in an upright plane, so that it is best seen from the front.
        scenery_radius: how far from `centre` the scenery reaches.
        holds_all: whether the sphere was measured over the whole match, and not only its start.
        has_names, has_drawings: whether any actor was seen to have a name, and the game to draw anything.
        grid_box: the lowest and the highest corner of its grids.
    """

    stage: LoadedStage
    actor_size: float
    centre: Floats
    radius: float
    floor: float | None
    upright: bool = False
    scenery_radius: float = 0.0
    holds_all: bool = False
    has_names: bool = False
    has_drawings: bool = False
    grids: Mapping[GridKey, GridFacts] = field(default_factory=dict)
    grid_box: Floats | None = None

    @property
    def extent(self) -> float:
        """How far from `centre` there is something to see."""
        return max(self.radius, self.scenery_radius)

    @property
    def front(self) -> float:
        """The bearing from which a camera sees the game's x run to the right."""
        return self.stage.axes.front

    def ground(self, x: ArrayLike, z: ArrayLike) -> Floats:
        """Return the height of the land, the sea or the floor, whichever is on top. With none, it is far below."""
        terrain, sea = self.stage.terrain, self.stage.sea_level
        if terrain is None:
            floor = self.centre[1] - _NO_FLOOR_RADII * self.radius if self.floor is None else self.floor
            return np.full(np.shape(x), floor if sea is None else sea)
        land = terrain.height_at(x, z)
        return land if sea is None else np.maximum(land, sea)
