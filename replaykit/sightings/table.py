"""The table of sightings, which both ends keep by applying the same packets in whole numbers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from replaykit.core.columns import Bools, Ints
from replaykit.scene.view import look_up
from replaykit.sightings.header import CELL, PACES, StreamHeader
from replaykit.sightings.packets import TILE, Columns

EDGES = np.array([(0, 1, 1, 1, 0, -1, -1, -1), (1, 1, 0, -1, -1, -1, 0, 1)], np.int32)
"""The x and z of each direction, an eighth of a turn apart from +z."""
SAME, FASTER, SLOWER, AT_ONCE = range(4)
OWN_COLOR = 2**24
MAX_WAYPOINTS = 2**20
ID, DUE, WAYPOINT_PLACE = 0, 1, slice(2, 4)

_PACE_CHANGES = np.array([0, 1, -1, 2])
_MOST_LAG = CELL // 3
_QUARTER = (0, 50, 98, 142, 181, 213, 237, 251)
_SINES = np.array([*_QUARTER, 256, *_QUARTER[:0:-1], *(-each for each in (*_QUARTER, 256, *_QUARTER[:0:-1]))])
_COMPASS = np.array([_SINES, np.roll(_SINES, -8)]).T
_VECTORS = ("node", "at", "lag")
_NUMBERS = (
    *("present", "life", "left", "stride", "facing", "jumped"),
    *("own", "model", "team", "item", "health", "lift", "heading", "locked", "pace", "width", "size", "depth", "color"),
)


class SightingTable:
    """A sighting walks from `at` to its `node` in `left` ticks, and is drawn `lag` behind that, to round its corners.

    Each column has an entry for each id. `life` counts an id's uses, and `facing` turns toward `heading`. Within a
    tick the order is: `apply` up to the waypoints, `glide`, up to the gone, `lose_sight`, and the rest.
    """

    def __init__(self, header: StreamHeader) -> None:
        self.header, self.tick = header, -1
        self.columns: dict[str, Ints] = {name: np.zeros((2, 0), np.int32) for name in _VECTORS}
        self.columns |= {name: np.zeros(0, np.int32) for name in _NUMBERS}
        self.waypoints = np.zeros((4, 0), np.int32)
        self.tiled = np.zeros((header.tiles[0], TILE, header.tiles[1], TILE), np.bool_)
        self.explored = np.zeros(header.shape, np.bool_)
        corners = header.land[:2] if header.land else (0, 0)
        self.ground = np.full((2, *corners), -1, np.int32)

    def __getitem__(self, name: str) -> Ints:
        return self.columns[name]

    @property
    def visible(self) -> Bools:
        rows, columns = self.header.shape
        return self.tiled.reshape(len(self.tiled) * TILE, -1)[:rows, :columns]

    def play(self, runs: Mapping[str, Columns]) -> None:
        """Apply a tick's packets. Raises ValueError for those that make no sense."""
        self.tick += 1
        for name in self.header.kinds:
            if name in runs:
                self.apply(name, runs[name])
            if name == "waypoint":
                self.glide()
            elif name == "gone":
                self.lose_sight()

    def apply(self, name: str, run: Columns) -> None:
        if "id" in run:
            self._check_ids(name, run["id"])
        if name in ("turn", "lift", "health", "status", "dress"):
            self._set(run)
        elif name not in ("cue", "flight"):
            getattr(self, f"_{name}")(run)

    def glide(self) -> None:
        node, at, lag, left = (self[name] for name in ("node", "at", "lag", "left"))
        if self.waypoints.size:
            self._follow_paths()
        move, following_lag = self.glided(node, at, lag, left)
        at += move
        move += lag
        move -= following_lag
        lag[:] = following_lag
        np.maximum(left - 1, 0, out=left)
        np.abs(move, out=move)
        self["stride"][:] += np.maximum(*move) + (np.minimum(*move) >> 1)
        turn = (((self["heading"] << 11) - self["facing"] + 2**15) & 0xFFFF) - 2**15
        self["facing"][:] = (self["facing"] + (turn * (256 - self.header.lag_kept) >> 8)) & 0xFFFF
        self["jumped"][:] = 0

    def glided(self, node: Ints, at: Ints, lag: Ints, left: Ints) -> tuple[Ints, Ints]:
        """Return how far sightings walk in a tick, and their lag after it."""
        move = np.floor((node - at) / np.maximum(left, 1)).astype(np.int32)  # as exact as //, and far quicker
        kept = (lag + move) * self.header.lag_kept
        kept += (kept >> 31) & 255  # so that it rounds toward zero
        kept >>= 8
        return move, np.clip(kept, -_MOST_LAG, _MOST_LAG, out=kept)

    def path_moves(self) -> tuple[Ints, Ints]:
        """Return the ids that have a path, and how far it takes each in this tick."""
        nearest = self.waypoints[:, np.diff(self.waypoints[ID], prepend=-1) != 0]
        ids = nearest[ID]
        return ids, (nearest[WAYPOINT_PLACE] - self["node"].take(ids, axis=1)) // np.maximum(
            nearest[DUE] - self.tick + 1, 1
        )

    def after_step(self, ids: Ints, directions: Ints, codes: Ints) -> tuple[Ints, Ints, Ints]:
        """Return the node, the pace and the ticks left that steps give."""
        node = self["node"].take(ids, axis=1) + CELL * EDGES.take(directions, axis=1)
        pace = np.clip(self["pace"][ids] + _PACE_CHANGES[codes], 0, PACES - 1)
        way = np.abs(node - self["at"].take(ids, axis=1)).astype(np.int64)
        ticks = ((way.max(axis=0) + 3 * way.min(axis=0) // 8) * self.header.ticks_an_edge[pace] + 128 * CELL) // (
            256 * CELL
        )
        return node, pace, np.where(codes == AT_ONCE, 1, np.clip(ticks, 1, 2**15)).astype(np.int32)

    def in_sight(self, places: Ints) -> Bools:
        return look_up(self.visible, places // CELL)

    def lose_sight(self) -> None:
        """Both ends free the id of any stranger whose node is out of sight, so that costs no packet."""
        self._gone({"id": np.flatnonzero((self["present"] > self["own"]) & ~self.in_sight(self["node"]))})

    def state(self) -> dict[str, Any]:
        grids = {"waypoints": self.waypoints, "tiled": self.tiled, "explored": self.explored, "ground": self.ground}
        return {"tick": self.tick, **grids, **self.columns}

    def restore(self, state: Mapping[str, Any]) -> None:
        ids = np.shape(state["present"])[0]
        lengths = {"waypoints": np.shape(state["waypoints"])[-1], **dict.fromkeys(self.columns, ids)}
        for name, ours in self.state().items():
            if name != "tick":
                shape = (*ours.shape[:-1], lengths.get(name, ours.shape[-1]))
                if not isinstance(theirs := state[name], np.ndarray) or (theirs.dtype, theirs.shape) != (
                    ours.dtype,
                    shape,
                ):
                    raise ValueError(f"the keyframe's {name} has the wrong form")
        limits = {"model": len(self.header.models), "pace": PACES, "size": 1024, "width": 1024, "depth": 1024}
        checked = [(state["waypoints"][ID], ids), *((state[name], limit) for name, limit in limits.items())]
        if any(((column < 0) | (column >= limit)).any() for column, limit in checked):
            raise ValueError("the keyframe has a number out of range")
        self.tick, self.columns = int(state["tick"]), {name: state[name].copy() for name in self.columns}
        self.waypoints, self.tiled = state["waypoints"].copy(), state["tiled"].copy()
        self.explored, self.ground = state["explored"].copy(), state["ground"].copy()

    def _follow_paths(self) -> None:
        ids, along = self.path_moves()
        for name in _VECTORS:
            self[name][:, ids] += along
        going = ids[along.any(axis=0) & (self["locked"][ids] == 0)]
        self["heading"][going] = (_COMPASS @ along[:, np.searchsorted(ids, going)]).argmax(axis=0)
        self.waypoints = self.waypoints[:, self.waypoints[DUE] > self.tick]

    def _check_ids(self, name: str, ids: Ints) -> None:
        if (np.diff(ids) < (name != "waypoint")).any() or ids[-1] >= self.header.ids:
            raise ValueError(f"its {name} packets' ids are out of order or out of range")
        if name == "appearance" and (short := int(ids[-1]) + 1 - len(self["present"])) > 0:
            room = min(-(-short // 256) * 256, self.header.ids - len(self["present"]))
            self.columns = {
                key: np.pad(each, [(0, 0)] * (each.ndim - 1) + [(0, room)]) for key, each in self.columns.items()
            }
        if ids[-1] >= len(self["present"]) or (self["present"][ids] == (name == "appearance")).any():
            raise ValueError(
                f"one of its {name} packets has an id that is {'in use' if name == 'appearance' else 'free'}"
            )

    def _set(self, run: Columns) -> None:
        if "model" in run and run["model"].max() >= len(self.header.models):
            raise ValueError("it names a model that the header does not")
        for field in run.keys() & self.columns.keys():
            self[field][run["id"]] = run[field]

    def _vision(self, run: Columns) -> None:
        if run["tile"].max() >= self.tiled.size // TILE**2:
            raise ValueError("its vision lies beyond the grid")
        row, column = np.divmod(run["tile"], self.header.tiles[1])
        self.tiled[row, :, column] ^= (run["flips"][:, None] >> np.arange(TILE**2) & 1).reshape(-1, TILE, TILE) != 0
        band = slice(TILE * row.min(), TILE * (row.max() + 1))
        self.explored[band] |= self.visible[band]

    def _step(self, run: Columns) -> None:
        ids = run["id"]
        self["node"][:, ids], self["pace"][ids], self["left"][ids] = self.after_step(ids, run["direction"], run["pace"])
        self["heading"][ids] = np.where(self["locked"][ids], self["heading"][ids], 4 * run["direction"])
        self._drop_paths(ids)

    def _waypoint(self, run: Columns) -> None:
        """One that is due now says where the sighting is, and begins its path afresh."""
        places, now = self.header.place(run["x"], run["z"]), run["ticks"] == 0
        self._drop_paths(ids := run["id"][now])
        self["node"][:, ids], self["left"][ids] = places[:, now], self.header.ticks_an_edge[self["pace"][ids]] // 256
        added = np.array([run["id"], self.tick + run["ticks"], *places], np.int32)[:, ~now]
        waypoints = np.hstack([self.waypoints, added])
        if waypoints.shape[1] > MAX_WAYPOINTS:
            raise ValueError("it has too many waypoints")
        self.waypoints = waypoints[:, np.lexsort((waypoints[DUE], waypoints[ID]))]

    def _leap(self, run: Columns) -> None:
        ids = run["id"]
        self["node"][:, ids] = self["at"][:, ids] = self.header.place(run["x"], run["z"])
        self["lag"][:, ids] = self["left"][ids] = 0
        self["jumped"][ids] = run.get("jumped", 0)
        self._drop_paths(ids)

    def _gone(self, run: Columns) -> None:
        self["present"][run["id"]] = 0
        self._drop_paths(run["id"])

    def _appearance(self, run: Columns) -> None:
        ids = run["id"]
        self._set({**run, "width": run["size"], "depth": run["size"], "facing": run["heading"] << 11})
        self._leap(run)
        self["present"][ids], self["color"][ids], self["stride"][ids] = 1, 0, ids * (CELL // 3)
        self["life"][ids] += 1

    def _ground(self, run: Columns) -> None:
        if run["corner"].max() >= self.ground[0].size:
            raise ValueError("its ground lies beyond the terrain")
        self.ground.reshape(2, -1)[:, run["corner"]] = run["height"], run["color"]

    def _drop_paths(self, ids: Ints) -> None:
        if len(ids) and self.waypoints.size:
            self.waypoints = self.waypoints.compress(~np.isin(self.waypoints[ID], ids, kind="table"), axis=1)
