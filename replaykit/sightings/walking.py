"""Chooses the steps and paths that keep sightings near their true places."""

import math
from typing import NamedTuple

import numpy as np

from replaykit.core.columns import Bools, Ints
from replaykit.scene.view import View, cells_in
from replaykit.sightings.header import CELL, PACES, StreamHeader
from replaykit.sightings.packets import Columns
from replaykit.sightings.quantise import places_of, within
from replaykit.sightings.table import AT_ONCE, DUE, EDGES, FASTER, ID, SAME, SLOWER, WAYPOINT_PLACE, SightingTable

FURTHEST = 1.3 * CELL
"""A sighting that would be drawn further than this from its true place leaps there."""

_STRAYED = int(0.6 * CELL)
_CHANGED = 3 * CELL
_MOST_WAYPOINTS, _FARTHEST_TICKS = 64, 4095
_DIRECTIONS = np.zeros((3, 3), np.int32)
_DIRECTIONS[tuple(EDGES)] = np.arange(8)


class Movers(NamedTuple):
    """Sightings by id, in order, with their true places and their last tick's moves."""

    ids: Ints
    places: Ints
    moves: Ints


def too_far(drawn: Ints, places: Ints) -> Bools:
    x, z = (drawn - places).astype(np.float32)
    return np.asarray(x * x + z * z > FURTHEST**2)


def strayed(table: SightingTable, places: Ints) -> Bools:
    """For every id, whether its true place has left its node, or where its path is about to take that."""
    offsets = places - table["node"]
    if table.waypoints.size:
        ids, along = table.path_moves()
        offsets[:, ids] -= along
    np.abs(offsets, out=offsets)
    return np.asarray(np.maximum(*offsets) > _STRAYED)


def pace_of(header: StreamHeader, moves: Ints) -> Ints:
    speeds = np.hypot(*moves) * (float(header.tick_rate) / CELL)
    return np.asarray(np.clip(np.rint(3 * np.log2(2 * speeds + 1e-9)), 0, PACES - 1).astype(np.int32))


def steps(table: SightingTable, movers: Movers) -> Columns:
    """Take the edge that a sighting's way so far leads along. It never steps out of sight while it is seen."""
    offsets = movers.places - table["node"].take(movers.ids, axis=1)
    ahead = offsets + 0.35 * CELL * movers.moves / np.maximum(np.abs(movers.moves).max(axis=0), 1)
    edges = np.where((np.abs(offsets) > _STRAYED) | (ahead * np.sign(offsets) > 0.6 * CELL), np.sign(offsets), 0)
    ids, directions = movers.ids, _DIRECTIONS[tuple(edges)]
    gap = pace_of(table.header, movers.moves) - table["pace"][ids]
    codes = np.where(gap > 0, FASTER, np.where(gap < -1, SLOWER, SAME))
    node, _, left = table.after_step(ids, directions, codes)
    at = table["at"].take(ids, axis=1)
    move, lag = table.glided(node, at, table["lag"].take(ids, axis=1), left)
    codes[too_far(at + move - lag, movers.places + movers.moves * (left > 2))] = AT_ONCE
    near = np.abs(movers.places - node).max(axis=0) < CELL
    chosen = edges.any(axis=0) & near & ((table["own"][ids] != 0) | table.in_sight(node))
    return {"id": ids[chosen], "direction": directions[chosen], "pace": codes[chosen]}


def exits(table: SightingTable, lost: Movers) -> Columns:
    """Return the steps of those that have walked out of sight, guessed from where they were last seen going."""
    ahead = lost.places + 2 * lost.moves
    nodes = table["node"][:, lost.ids, None] + CELL * EDGES[:, None]
    hidden = ~table.in_sight(nodes.reshape(2, -1)).reshape(-1, 8)
    misses = np.where(hidden, np.hypot(*(nodes - ahead[..., None])), np.inf)
    unseen = ~(table.in_sight(lost.places) & table.in_sight(lost.places + lost.moves) & table.in_sight(ahead))
    chosen = hidden.any(axis=1) & unseen
    return {"id": lost.ids[chosen], "direction": misses.argmin(axis=1)[chosen], "pace": np.full(chosen.sum(), SAME)}


def waypoints(table: SightingTable, view: View, ids: Ints, places: Ints, wanted: Bools, allowed: Bools) -> Columns:
    """Return the paths of those that are `allowed` one and either want it or hold another.

    `ids` has the sighting of each row of the view's paths, or -1. The other three have an entry for every id.
    """
    _, times, x, z = view.paths.T
    due = np.rint(np.clip(times * float(table.header.tick_rate) - table.tick, -1, _FARTHEST_TICKS + 1)).astype(np.int32)
    usable = (ids >= 0) & (due > 0) & (due <= _FARTHEST_TICKS) & within(table.header, cells_in(view, x, z))
    usable[usable] = allowed[ids[usable]]
    rows = np.vstack([ids[usable], due[usable], places_of(view, x[usable], z[usable])])
    rows = rows[:, np.lexsort((rows[DUE], rows[ID]))]
    sending = wanted.copy()
    sending[rows[ID, _departs(table, rows)]] = True
    ranks = np.arange(rows.shape[1]) - np.searchsorted(rows[ID], rows[ID])
    rows = rows[:, sending[rows[ID]] & (ranks < _MOST_WAYPOINTS)]
    senders = np.unique(rows[ID])
    rows = np.hstack([np.vstack([senders, 0 * senders, places.take(senders, axis=1)]), rows])
    rows = rows[:, np.argsort(rows[ID], kind="stable")]
    x, z = table.header.code_place(rows[WAYPOINT_PLACE])
    return {"id": rows[ID], "ticks": rows[DUE], "x": x, "z": z}


def _departs(table: SightingTable, rows: Ints) -> Bools:
    """Whether each waypoint is far from the path that is held for its time. Past the end of that, none is."""
    holders = np.unique(table.waypoints[ID])
    held = np.hstack(
        [np.vstack([holders, 0 * holders + table.tick - 1, table["node"].take(holders, axis=1)]), table.waypoints]
    )
    held = held[:, np.argsort(held[ID], kind="stable")]
    expected = table["node"][:, rows[ID]].astype(np.float64)
    ended = np.zeros(rows.shape[1], np.bool_)
    if held.size:
        span = math.ldexp(_FARTHEST_TICKS, 2)
        keys, asked = held[ID] * span + (held[DUE] - table.tick), rows[ID] * span + rows[DUE]
        holding = np.isin(rows[ID], holders)
        expected[:, holding] = [np.interp(asked[holding], keys, along) for along in held[WAYPOINT_PLACE]]
        following = np.searchsorted(keys, asked)
        ended = holding & ((following == len(keys)) | (held[ID].take(following, mode="clip") != rows[ID]))
    return np.asarray(~ended & (np.abs(expected - rows[WAYPOINT_PLACE]).max(axis=0) > _CHANGED))
