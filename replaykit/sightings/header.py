"""What both ends of a stream know before it begins."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Self, TypeGuard

import numpy as np

from replaykit.assets.models import flat_model
from replaykit.assets.stage import sound_file
from replaykit.core.columns import Floats, Ints
from replaykit.core.errors import warn
from replaykit.core.packing import pack
from replaykit.core.values import plain
from replaykit.scene.codec import decode_value, encode_value
from replaykit.scene.stage import Model, Stage, Team
from replaykit.scene.view import MAX_SIDE_CELLS, View
from replaykit.scene.world import PANORAMA, LoadedStage
from replaykit.sightings import scales
from replaykit.sightings.packets import ID_BITS, TILE, PacketKind, kinds_for
from replaykit.simulation.game import Game

CELL = 4096
"""Both ends count places in these parts of a cell, so that they agree on every machine."""
EIGHTH = CELL // 8
PACES = 32
USUAL_PACE = 6

_MAX_STAGE_BYTES = 500_000
_MAX_CORNERS = 2**23
_LIFTS_A_CELL, _HEIGHTS_A_CELL = 32, 128
_BUILT_IN_MODELS = ("box", "cone", "cylinder", "figure", "sphere")
"""Those of format 1. A stream numbers its models by their place among these and its own."""
_NEAREST_LOOKS = {"studio": "day", "space": "night", PANORAMA: "day"}
_STAND_IN = Model([(-0.5, 0, -0.5), (0.5, 0, -0.5), (0, 0, 0.5), (0, 1, 0)], [(0, 3, 1), (1, 3, 2), (2, 3, 0)])


@dataclass(frozen=True, eq=False)
class StreamHeader:
    """It travels as the options of a replay's header. It holds no seed, no heights, and no name of a file.

    Attributes:
        game: the name of the simulation that was seen.
        shape: of the view's grid.
        ids: how many sightings there may be at once.
        land: the rows, columns and cell size of the terrain, and whether it has colours; or None.
        controls: the game's help, or None if it takes no gestures.
    """

    game: str
    player: int
    tick_rate: Fraction
    cell_size: float
    shape: tuple[int, int]
    ids: int
    stage: Stage
    land: tuple[int, int, float, bool] | None
    controls: Mapping[str, str] | None

    @classmethod
    def of(cls, game: Game, loaded: LoadedStage, view: View, player: int, ids: int = 2**ID_BITS) -> Self:
        terrain = loaded.terrain
        land = terrain and (*terrain.heights.shape, terrain.cell_size, terrain.colors is not None)
        options = {
            "game": game.identity.name,
            "player": player,
            "cell_size": view.cell_size,
            "shape": view.visible.shape,
        }
        options |= {"ids": ids, "stage": _portable(game.stage(), loaded), "land": land}
        options["controls"] = game.controls if game.has_method("control") else None
        return cls.read(plain(options, "the stage"), game.identity.tick_rate)

    @classmethod
    def read(cls, options: Mapping[str, Any], tick_rate: Fraction) -> Self:
        """Raises ValueError, TypeError, KeyError or AttributeError for what is no such header."""
        (rows, columns), cell_size, ids = map(int, options["shape"]), float(options["cell_size"]), int(options["ids"])
        stage, land, controls = decode_value(Stage, options["stage"]), options["land"], options["controls"]
        land = land and (int(land[0]), int(land[1]), float(land[2]), bool(land[3]))
        if not (0 < min(rows, columns) <= max(rows, columns) <= MAX_SIDE_CELLS and 1e-9 < cell_size < 1e9):
            raise ValueError("its grid is out of range")
        if not 0 < ids <= 2**ID_BITS or (land and not (min(land[:2]) > 1 and 1e-9 < land[2] < 1e9)):
            raise ValueError("its ids or its terrain are out of range")
        if land and land[0] * land[1] > _MAX_CORNERS:
            raise ValueError(f"its terrain has more than {_MAX_CORNERS:,} heights")
        if _names_file(stage):
            raise ValueError("its stage names a file")
        controls = None if controls is None else {str(key): str(job) for key, job in controls.items()}
        return cls(
            str(options["game"]),
            int(options["player"]),
            tick_rate,
            cell_size,
            (rows, columns),
            ids,
            stage,
            land,
            controls,
        )

    def options(self) -> dict[str, Any]:
        named = ("game", "player", "cell_size", "shape", "ids", "land", "controls")
        return {**{name: getattr(self, name) for name in named}, "stage": encode_value(self.stage)}

    @cached_property
    def models(self) -> list[str]:
        return sorted({*_BUILT_IN_MODELS, *self.stage.models})

    def model_number(self, model: str) -> int:
        return self.models.index("cylinder" if model == "capsule" and model not in self.models else model)

    @cached_property
    def cue_kinds(self) -> list[str]:
        return sorted(self.stage.cues)

    @cached_property
    def tiles(self) -> tuple[int, int]:
        return math.ceil(self.shape[0] / TILE), math.ceil(self.shape[1] / TILE)

    @cached_property
    def kinds(self) -> dict[str, PacketKind]:
        rows, columns, _, colored = self.land or (0, 0, 0, False)
        counts = {"models": len(self.models), "cues": len(self.cue_kinds), "corners": rows * columns}
        return kinds_for(side=max(self.shape), tiles=math.prod(self.tiles), colored=colored, **counts)

    @cached_property
    def margin(self) -> int:
        """How many cells beyond the grid a place may lie, on every side."""
        return max(self.shape) // 2

    @cached_property
    def ticks_an_edge(self) -> Ints:
        """By pace, in 256ths. Pace 0 is half a cell a second, and three more double it."""
        rate = self.tick_rate
        return np.array([int(2 * 256 * 256 * rate / ((256, 323, 406)[pace % 3] << pace // 3)) for pace in range(PACES)])

    @cached_property
    def lag_kept(self) -> int:
        """The 256ths of its lag that a drawn sighting keeps from one tick to the next."""
        return int(256 * self.tick_rate / (self.tick_rate + 10))

    def code_place(self, places: Ints) -> Ints:
        return np.asarray(places // EIGHTH + 8 * self.margin)

    def place(self, x: Ints, z: Ints) -> Ints:
        return np.asarray((np.array([x, z]) - 8 * self.margin) * EIGHTH + EIGHTH // 2)

    def metres(self, places: Ints) -> Floats:
        return np.asarray((places / CELL - np.array(self.shape[::-1])[:, None] / 2) * self.cell_size)

    def code_lift(self, metres: Floats) -> Ints:
        return scales.code(metres * (_LIFTS_A_CELL / self.cell_size), 16)

    def lift(self, codes: Ints) -> Floats:
        return np.asarray((codes - 2**15) * (self.cell_size / _LIFTS_A_CELL))

    def code_height(self, metres: Floats) -> Ints:
        return scales.code(metres * (_HEIGHTS_A_CELL / self.cell_size), 24)

    def height(self, codes: Ints) -> Floats:
        return np.asarray((codes - 2**23) * (self.cell_size / _HEIGHTS_A_CELL))


def _names_file(stage: Stage) -> bool:
    plain_models = all(isinstance(model, Model) and model.texture is None for model in stage.models.values())
    has_files = any(map(sound_file, stage.cues.values())) or "." in str(stage.sky)
    return not plain_models or has_files or stage.floor_texture is not None


def _is_flat(model: object) -> TypeGuard[Model]:
    """Whether format 1 can hold it as it is."""
    return isinstance(model, Model) and model.normals is None and model.uvs is None and not model.smooth


def _warn_of_losses(loaded: LoadedStage) -> None:
    losses = {
        "its scenery": bool(loaded.scenery),
        "its floor": loaded.floor is not None or loaded.floor_texture is not None,
        "its actor_size": loaded.actor_size is not None,
        "its sky": loaded.look in _NEAREST_LOOKS,
        "its textures": any(part.material.maps for mesh in loaded.models.values() for part in mesh.parts),
        "its clips": loaded.has_clips,
        "its `up` (their x, y and z are the game's y, z and x)": loaded.axes.up != "y",
    }
    if lost := [name for name, has in losses.items() if has]:
        warn(f"sightings cannot hold all of this stage, and leave out {', '.join(lost)}; `render --view` shows it all")


def _portable(given: Stage, loaded: LoadedStage) -> dict[str, Any]:
    """Return a stage of format 1 with no terrain and no files, small enough for a header."""
    _warn_of_losses(loaded)
    colors = loaded.team_colors(np.arange(len(loaded.team_names))).tolist()
    teams = [Team(name, tuple(each)) for name, each in zip(loaded.team_names, colors, strict=True)]
    sun = None if loaded.sun is None else tuple(loaded.sun.tolist())
    models = {
        name: model if _is_flat(model) and loaded.axes.up == "y" else flat_model(loaded.models[name])
        for name, model in given.models.items()
    }
    sky, cues = _NEAREST_LOOKS.get(loaded.look, loaded.look), dict(loaded.cue_styles)
    for kind, style in cues.items():
        if sound_file(style):
            cues[kind] = replace(style, sound=style.effect)
    while True:
        stage = Stage(sea_level=loaded.sea_level, sky=sky, sun=sun, teams=teams, models=models, cues=cues)
        data: dict[str, Any] = plain(encode_value(stage), "the stage")
        sizes = {(part, name): len(pack(each)) for part in ("models", "cues") for name, each in data[part].items()}
        if sum(sizes.values()) <= _MAX_STAGE_BYTES or max(sizes.values()) < 1000:
            return data
        part, name = max(sizes, key=sizes.__getitem__)
        warn(f"Stage.{part}[{name!r}] is too large to send under fog, so a built-in one replaces it")
        if part == "models":
            models[name] = _STAND_IN
        else:
            cues[name] = replace(cues[name], sound=cues[name].effect)
