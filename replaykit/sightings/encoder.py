"""Turns one player's views into packets. Nothing that the player cannot see gets in here, so nothing can leak."""

from collections import Counter
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from replaykit.assets.stage import load_stage
from replaykit.core.columns import Bools, Ints
from replaykit.core.errors import ContractError, warn
from replaykit.core.match import Command, Gesture, Setup
from replaykit.core.readouts import numbers_among
from replaykit.core.values import plain
from replaykit.replay.records import SIGHTINGS, Header
from replaykit.scene.view import View, cues_seen
from replaykit.sightings import quantise, walking
from replaykit.sightings.ground import GroundQueue
from replaykit.sightings.header import CELL, USUAL_PACE, StreamHeader
from replaykit.sightings.packets import ID_BITS, TILE, Columns, pack
from replaykit.sightings.quantise import NO_HEADING
from replaykit.sightings.simulation import Sightings
from replaykit.sightings.table import MAX_WAYPOINTS, SightingTable
from replaykit.sightings.walking import Movers
from replaykit.simulation.game import Game

_TICK_BYTES, _OPENING_BYTES = 1_000_000, 480_000
"""What does not fit in a letter, or in the header, waits for the next tick."""
_AMPLE_BITS = 256
_LIFT_SLACK, _TURN_SLACK, _FORWARD_SLACK = 8, 3, 5


class SightingsEncoder:
    """It keeps the same table as the other end, and sends whatever brings that nearer to the view.

    Attributes:
        header: what both ends know of the stream.
        replay_header: of the replay that holds the stream. It holds tick 0's view if `opening`. A host leaves
            that out, since a seat may yet change hands.
        packets: how many it has sent of each kind.
    """

    def __init__(
        self, game: Game, replay_header: Header, player: int, *, opening: bool = True, ids: int = 2**ID_BITS
    ) -> None:
        self._stage = load_stage(game.stage())
        view = self._stage.axes.view(game.view(player))
        self.header = header = StreamHeader.of(game, self._stage, view, player, ids)
        self.table = SightingTable(header)
        self.packets: Counter[str] = Counter()
        self._runs: dict[str, Columns] = {}
        self._settled: Columns = {}  # the last tick's truth, if all its changes were sent
        self._room, self._pace = 0, USUAL_PACE
        self._readouts: dict[str, float] = {}
        self._texts: set[str] = set()
        self._ground = GroundQueue(header, self._stage.terrain) if self._stage.terrain else None
        # By id: the game's own id, the last true place and move, and the tick from which it may have a new path.
        self._actors, self._path_due = np.zeros(0, np.int64), np.zeros(0, np.int64)
        self._places, self._moves = np.zeros((2, 0), np.int32), np.zeros((2, 0), np.int32)
        rate = replay_header.tick_rate
        options = header.options() | {"tick_rate": [rate.numerator, rate.denominator]}
        options["opening"] = self._encode_tick(game, view, _OPENING_BYTES) if opening else {}
        self.table.tick = 0
        setup = Setup(0, replay_header.setup.players, plain(options, "the stage"), Sightings.rules_version)
        self.replay_header = Header(SIGHTINGS, Sightings.rules_version, rate, setup, {}, {}, replay_header.start_tick)

    def report(self, game: Game) -> Command:
        """Call it after each step of the game."""
        player = self.header.player
        view = self._stage.axes.view(game.view(player))
        return Command(player, SIGHTINGS, self._encode_tick(game, view, _TICK_BYTES))

    def in_game_terms(self, gesture: Gesture) -> Gesture:
        """Give a gesture the game's own id for the sighting that it names, if that is still there."""
        life, number = divmod(gesture.unit or 0, 2**ID_BITS)
        known = number < len(self._actors) and self.table["present"][number] and self.table["life"][number] == life
        return replace(self._stage.axes.gesture_outward(gesture), unit=int(self._actors[number]) if known else None)

    def _encode_tick(self, game: Game, view: View, budget: int) -> dict[str, Any]:
        header, table = self.header, self.table
        if (view.cell_size, view.visible.shape) != (header.cell_size, header.shape):
            raise ContractError(
                f"view() at tick {table.tick + 1} has a different grid from tick 0; keep the grid the same"
            )
        table.tick += 1
        self._runs, self._room = {}, 8 * budget
        actual = quantise.actor_columns(view, header, self._stage)
        newly_seen = self._send_vision(view)
        rows = self._send_moves(view, actual)
        self._send_changes(actual, self._send_appearances(actual, rows))
        self._send_ground(newly_seen, actual)
        cues = cues_seen(self._stage.axes.cues(game.cues()), view, header.player, self._stage.cue_styles)
        for name, run in quantise.cue_runs(cues, view, header, self._stage).items() if cues else ():
            self._send(name, run)
        message: dict[str, Any] = {"packets": pack(header.kinds, self._runs)}
        known = game.readouts(view)
        readouts = numbers_among(known)
        if left_out := known.keys() - readouts.keys() - self._texts:
            warn(f"sightings hold only numbers, so the readout {min(left_out)!r} is left out")
            self._texts |= left_out
        if readouts != self._readouts:
            self._readouts, message["readouts"] = readouts, [list(each) for each in readouts.items()]
        if game.finished and game.winner is not None:
            message["winner"] = game.winner
        return message

    def _send(self, name: str, run: Columns) -> int:
        """Send as much of a run as there is room for, and return how much that is."""
        bits = self.header.kinds[name].bits
        if count := min(len(next(iter(run.values()))), self._room // bits):
            self._runs[name] = sent = {
                field: np.asarray(run[field][:count], np.int32) for field in self.header.kinds[name].fields
            }
            self.table.apply(name, sent)
            self._room -= count * bits
            self.packets[name] += count
        return count

    def _send_vision(self, view: View) -> Ints:
        """Return the cells that have come into sight."""
        flips = np.flatnonzero(view.visible != self.table.visible)
        if not len(flips):
            return flips
        row, column = np.divmod(flips, self.header.shape[1])
        tiles, which = np.unique(row // TILE * self.header.tiles[1] + column // TILE, return_inverse=True)
        masks = np.bincount(which, 1 << row % TILE * TILE + column % TILE).astype(np.int32)
        sent = self._send("vision", {"tile": tiles, "flips": masks})
        return np.asarray(flips[view.visible[row, column] & (which < sent)])

    def _send_moves(self, view: View, actual: Columns) -> Ints:
        """Move the sightings that there are, and return each id's row of `actual`, or -1."""
        table, present = self.table, self.table["present"] != 0
        rows = _find(self._actors, actual["actor"], table.tick)
        rows[~present] = -1
        seen, own = rows >= 0, table["own"] != 0
        lost = np.flatnonzero(present & ~seen & ~own)
        exits = [self._exits(lost)] if len(lost) else []
        jumped = np.zeros(len(rows), np.bool_)
        if seen.any():
            places, jumped = actual["place"].take(rows, axis=1), actual["jumped"][rows] & seen
            self._moves, self._places = (places - self._places) * ~jumped, places
        straying = walking.strayed(table, self._places) & seen & ~jumped
        paths: Columns = {"id": rows[:0]}
        if len(view.paths) and len(rows):
            holders = _find(
                view.paths[:, 0].astype(np.int64),
                np.where(seen & own, self._actors, -(2**62) - np.arange(len(rows))),
                table.tick,
            )
            allowed = (self._path_due <= table.tick) & ~jumped & (table.waypoints.shape[1] < MAX_WAYPOINTS // 2)
            paths = walking.waypoints(table, view, holders, self._places, straying, allowed)
            straying[paths["id"]] = False
            # One that strays from each path at once is cheaper to send in steps.
            self._path_due[paths["id"]] = table.tick + self.header.tick_rate
        self._send_steps(np.flatnonzero(straying), exits)
        self._send("waypoint", paths)
        table.glide()
        hidden = ~own & ~table.in_sight(table["node"])
        ids = np.flatnonzero(seen & (jumped | hidden | walking.too_far(table["at"] - table["lag"], self._places)))
        if len(ids):
            x, z = self.header.code_place(self._places.take(ids, axis=1))
            self._send("leap", {"id": ids, "x": x, "z": z, "jumped": jumped[ids]})
        self._send("gone", {"id": np.flatnonzero(present & ~seen & ~hidden)})
        table.lose_sight()
        rows[table["present"] == 0] = -1
        return rows

    def _exits(self, lost: Ints) -> Columns:
        """Return the steps that walk lost sightings out of sight, from their last true places."""
        still_in_sight = self.table.in_sight(self.table["node"].take(lost, axis=1))
        return walking.exits(self.table, self._movers(lost[still_in_sight]))

    def _send_steps(self, straying: Ints, exits: list[Columns]) -> None:
        steps = [walking.steps(self.table, self._movers(straying))] if len(straying) else []
        if not (runs := steps + exits):
            return
        joined = {field: np.concatenate([run[field] for run in runs]) for field in runs[0]}
        order = np.argsort(joined["id"], kind="stable")
        self._send("step", {field: column[order] for field, column in joined.items()})
        if steps and len(steps[0]["id"]):
            self._pace = int(np.median(self.table["pace"][steps[0]["id"]]))

    def _send_appearances(self, actual: Columns, rows: Ints) -> Ints:
        """Give the lowest free ids out in an order that follows from what is seen. Without any, the rest wait."""
        if np.count_nonzero(rows >= 0) == len(actual["actor"]):
            return rows
        table, unknown = self.table, np.ones(len(actual["actor"]), np.bool_)
        unknown[rows[rows >= 0]] = False
        new = np.flatnonzero(unknown)
        new = new[(actual["own"][new] != 0) | table.in_sight(actual["place"].take(new, axis=1))]
        if not len(new):
            return rows
        looks = [actual[name][new] for name in ("color", "size", "lift", "heading", "item", "health", "team", "model")]
        new = new[np.lexsort([*looks, *actual["place"].take(new, axis=1), -actual["own"][new]])]
        spare = np.arange(len(rows), min(len(rows) + len(new), self.header.ids))
        ids = np.concatenate([np.flatnonzero(table["present"] == 0), spare])[: len(new)]
        run = {name: column[..., new[: len(ids)]] for name, column in actual.items()}
        x, z = self.header.code_place(run["place"])
        facing = {"heading": np.maximum(run["heading"], 0), "locked": run["heading"] == NO_HEADING}
        count = self._send(
            "appearance", run | facing | {"id": ids, "x": x, "z": z, "pace": np.full(len(ids), self._pace)}
        )
        if grown := len(table["present"]) - len(rows):
            rows = np.pad(rows, (0, grown), constant_values=-1)
            self._actors, self._path_due = np.pad(self._actors, (0, grown)), np.pad(self._path_due, (0, grown))
            self._places, self._moves = (np.pad(each, ((0, 0), (0, grown))) for each in (self._places, self._moves))
        ids, new = ids[:count], new[:count]
        rows[ids], self._actors[ids], self._path_due[ids] = new, actual["actor"][new], 0
        self._places[:, ids], self._moves[:, ids] = actual["place"].take(new, axis=1), 0
        return rows

    def _send_changes(self, actual: Columns, rows: Ints) -> None:
        table, seen = self.table, rows >= 0
        if not seen.any():
            return
        self._send_turns(actual["heading"].take(rows), seen)
        before = self._settled if "appearance" not in self._runs else {}
        same = {name for name, column in before.items() if np.array_equal(column, actual[name])}
        for name in ("lift", "health", "status", "dress"):
            fields = self.header.kinds[name].fields.keys() - {"id"}
            if name != "lift" and same > fields | {"actor"}:
                continue
            true = {field: actual[field].take(rows) for field in fields}
            if name == "lift":
                changed = np.abs(true["lift"] - table["lift"]) > _LIFT_SLACK * (
                    (true["lift"] != 2**15) | self._moves.any(axis=0)
                )
            else:
                changed = reduce(np.logical_or, (true[field] != table[field] for field in true))
            if len(ids := np.flatnonzero(changed & seen)):
                self._send(name, {"id": ids, **{field: column[ids] for field, column in true.items()}})
        kept = actual.keys() - {"place", "lift", "heading", "jumped"} if self._room > _AMPLE_BITS else ()
        self._settled = {name: before[name] if name in same else actual[name].copy() for name in kept}

    def _send_turns(self, headings: Ints, seen: Bools) -> None:
        """Steps say which way a sighting faces, unless it stands or walks sideways; then its heading is locked."""
        ids = np.flatnonzero(seen & (headings != NO_HEADING) & (_apart(headings, self.table["heading"]) > _TURN_SLACK))
        if not len(ids):
            return
        x, z = self._moves.take(ids, axis=1)
        forward = ((x != 0) | (z != 0)) & (
            _apart(np.rint(np.arctan2(x, z) * (16 / np.pi)).astype(np.int32), headings[ids]) <= _FORWARD_SLACK
        )
        needed = ~forward | (self.table["locked"][ids] != 0)
        self._send("turn", {"id": ids[needed], "heading": headings[ids[needed]], "locked": ~forward[needed]})

    def _send_ground(self, newly_seen: Ints, actual: Columns) -> None:
        """Send the corners of the terrain's cells that have been seen, or that own actors have been over."""
        if self._ground is None:
            return
        rows, columns = self.header.shape
        x, z = actual["place"].compress(actual["own"] != 0, axis=1) // CELL
        under_own = np.ravel_multi_index((z, x), (rows, columns), mode="clip")
        self._ground.reach(np.concatenate([newly_seen, under_own]))
        if run := self._ground.packets(self._room // self.header.kinds["ground"].bits):
            self._send("ground", run)

    def _movers(self, ids: Ints) -> Movers:
        return Movers(ids, self._places.take(ids, axis=1), self._moves.take(ids, axis=1))


def _find(wanted: Ints, actors: Ints, tick: int) -> Ints:
    """Return where each wanted id is among the actors, or -1."""
    if not len(actors):
        return np.full(len(wanted), -1)
    order = np.argsort(actors, kind="stable")
    ordered = actors[order]
    if len(twice := ordered[1:][ordered[1:] == ordered[:-1]]):
        raise ContractError(f"view() at tick {tick}: two actors have the id {twice[0]}; give ids that are unique")
    if ordered[-1] - ordered[0] < 4 * len(actors):  # ids are often a plain range, and then a table is far quicker
        places = np.full(ordered[-1] - ordered[0] + 3, -1)
        places[actors - (ordered[0] - 1)] = np.arange(len(actors))
        return np.asarray(places.take(wanted - (ordered[0] - 1), mode="clip"))
    found = order.take(np.searchsorted(ordered, wanted), mode="clip")
    return np.where(actors[found] == wanted, found, -1)


def _apart(headings: Ints, others: Ints) -> Ints:
    return np.asarray(np.abs(((headings - others + 16) & 31) - 16))
