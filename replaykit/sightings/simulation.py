"""A stream of sightings as a simulation, so that whatever can record, seek, verify or film a match can do so to it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from replaykit.core.columns import Floats, Ints
from replaykit.core.errors import CorruptError
from replaykit.core.match import Command, Setup
from replaykit.replay.records import SIGHTINGS
from replaykit.scene.batches import Actors, Cues
from replaykit.scene.stage import Stage, Terrain
from replaykit.scene.view import View, with_others
from replaykit.sightings import scales
from replaykit.sightings.header import CELL, StreamHeader
from replaykit.sightings.packets import ID_BITS, Columns, unpack
from replaykit.sightings.table import OWN_COLOR, SightingTable

DURATION_STEPS = 50
STRENGTH_SCALE = (6, 6)

_STRIDE_SIZES = 1.39
"""How far a figure walks in one cycle, for its height."""
_SPREAD_STEPS = 8


class Sightings:
    """Each tick's one command holds that tick's packets, and the readouts and the winner when they change."""

    name = SIGHTINGS
    rules_version = 1

    def __init__(self, setup: Setup) -> None:
        self._readouts: dict[str, float] = {}
        self.winner: int | None = None
        self._runs: dict[str, Columns] = {}
        self._known_ground: tuple[int, Terrain | None] = (-1, None)
        with _reading("its header"):
            self.tick_rate = Fraction(*setup.options["tick_rate"])
            self.header = StreamHeader.read(setup.options, self.tick_rate)
            self.table, self.controls = SightingTable(self.header), self.header.controls
            self._apply(setup.options["opening"])

    def step(self, commands: Sequence[Command]) -> None:
        with _reading(f"tick {self.table.tick + 1}"):
            self._apply(commands[0].args if commands else {})

    def state(self) -> dict[str, Any]:
        return self.table.state() | {"readouts": list(self._readouts.items()), "winner": self.winner}

    def restore(self, state: Mapping[str, Any]) -> None:
        with _reading("a keyframe"):
            self.table.restore(state)
            self._read_results(state)
        self._runs, self._known_ground = {}, (-1, None)

    def readouts(self) -> dict[str, float]:
        return self._readouts

    def stage(self) -> Stage:
        """Its terrain is what has been explored so far, and a guess beyond that."""
        return replace(self.header.stage, terrain=self._terrain())

    def scene(self) -> list[Actors]:
        return [*self._actors(own=1), *self._actors(own=0)]

    def view(self, player: int) -> View:
        """Return what the stream's own player sees, whoever is asked for."""
        view = View(self.header.cell_size, self.table.visible.copy(), self._actors(own=1), readouts=self._readouts)
        # One that is drawn a little behind its place may stand just out of sight.
        return with_others(view, self._actors(own=0))

    def cues(self) -> list[Cues]:
        batches = []
        for run in (self._runs[name] for name in ("cue", "flight") if name in self._runs):
            starts = self._points(self.header.place(run["x"], run["z"]), run["lift"])
            ends = (
                self._points(self.header.place(run["to_x"], run["to_z"]), run["to_lift"]) if "to_x" in run else starts
            )
            columns = {
                "ends": ends,
                "strengths": scales.size(run["strength"], *STRENGTH_SCALE),
                "teams": run["team"] - 1,
            }
            columns |= {
                "offsets": run["offset"] / 8,
                "durations": run.get("duration", 0 * run["kind"]) / DURATION_STEPS,
            }
            for kind in np.unique(run["kind"]).tolist():
                rows = run["kind"] == kind
                batches.append(
                    Cues(
                        self.header.cue_kinds[kind], starts[rows], **{key: each[rows] for key, each in columns.items()}
                    )
                )
        return batches

    def _apply(self, message: Mapping[str, Any]) -> None:
        self._runs = unpack(self.header.kinds, message.get("packets", b""))
        if any(run["kind"].max() >= len(self.header.cue_kinds) for run in self._runs.values() if "kind" in run):
            raise ValueError("it names a kind of cue that the header does not")
        self.table.play(self._runs)
        self._read_results(message)

    def _read_results(self, message: Mapping[str, Any]) -> None:
        if "readouts" in message:
            self._readouts = {str(name): float(value) for name, value in message["readouts"]}
        self.winner = self.winner if message.get("winner") is None else int(message["winner"])

    def _actors(self, own: int) -> list[Actors]:
        table, header = self.table, self.header
        ids = np.flatnonzero((table["present"] != 0) & (table["own"] == own))
        groups = 2 * table["model"][ids] + (table["color"][ids] >= OWN_COLOR)
        batches = []
        for group in np.unique(groups).tolist():
            row = {name: column[..., ids[groups == group]] for name, column in table.columns.items()}
            sizes = scales.size(np.column_stack([row["width"], row["size"], row["depth"]]))
            cycles = row["stride"] * (header.cell_size / CELL / _STRIDE_SIZES) / sizes[:, 1] % 1
            actors = Actors(
                header.models[group // 2],
                ids[groups == group] + (row["life"].astype(np.int64) << ID_BITS),
                self._points(row["at"] - row["lag"], row["lift"]),
                headings=row["facing"] * (2 * np.pi / 2**16),
                scales=sizes,
                colors=scales.color(row["color"]) if group % 2 else None,
                teams=row["team"] - 1,
                phases=np.where((np.abs(row["lag"]) > CELL // 100).any(axis=0), cycles, np.round(2 * cycles) / 2),
                jumped=row["jumped"],
                healths=row["health"] & 255,
                items=row["item"] & 255,
            )
            batches.append(actors)
        return batches

    def _points(self, places: Ints, lifts: Ints) -> Floats:
        x, z = self.header.metres(places)
        return np.column_stack(
            [x, surface(self._terrain(), self.header.stage.sea_level, x, z) + self.header.lift(lifts), z]
        )

    def _terrain(self) -> Terrain | None:
        codes, colors = self.table.ground
        known = codes >= 0
        if (land := self.header.land) and (count := int(known.sum())) != self._known_ground[0]:
            sea = self.header.stage.sea_level
            heights = self.header.height(codes)
            guess = np.where(known, heights, sea - land[2] if sea is not None else heights[known].min() if count else 0)
            for _ in range(_SPREAD_STEPS):  # the unknown slopes away from the known
                near = np.pad(guess, 1, "edge")
                guess = np.where(
                    known, heights, (near[:-2, 1:-1] + near[2:, 1:-1] + near[1:-1, :-2] + near[1:-1, 2:]) / 4
                )
            self._known_ground = (
                count,
                Terrain(guess, land[2], colors=scales.color(colors * known) if land[3] else None),
            )
        return self._known_ground[1]


def surface(terrain: Terrain | None, sea_level: float | None, x: Floats, z: Floats) -> Floats | float:
    """Return the height that a lift is counted from."""
    if terrain is None:
        return sea_level or 0.0
    return terrain.height_at(x, z) if sea_level is None else np.maximum(terrain.height_at(x, z), sea_level)


@contextmanager
def _reading(place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        raise CorruptError(f"the stream of sightings is damaged at {place}: {error}") from None
