"""A model's spatial tendons, as a capsule for each straight piece."""

import math

import mujoco
import numpy as np
from mujoco import MjData, MjModel, mjtGeom, mjtWrap

from replaykit.adapters.mujoco.geoms import AXES, color_of, is_shown
from replaykit.core.columns import Floats, Ints
from replaykit.scene.actors import ActorRows
from replaykit.scene.batches import Actors
from replaykit.scene.rotations import normalised

_PULLEY = -2
_ARC_PIECES = 6


class Tendons:
    """Each has as many actors as its path can have pieces. Those that it does not need at a tick are unseen.

    Attributes:
        actors: none, or one batch.
    """

    def __init__(self, model: MjModel, first_id: int) -> None:
        self._model = model
        colors = [color_of(model, *each) for each in zip(model.tendon_rgba, model.tendon_matid, strict=True)]
        counts = [
            _most_pieces(model, tendon) if is_shown(model.tendon_group[tendon], color) else 0
            for tendon, color in enumerate(colors)
        ]
        self._tendons: Ints = np.arange(model.ntendon).repeat(counts)
        self._colors = np.array(colors).reshape(-1, 4).clip(0, 1)[self._tendons]
        count = len(self._tendons)
        batch = Actors("capsule", first_id + np.arange(count), np.zeros((count, 3)), colors=self._colors[:, :3])
        self.actors = [batch] if count else []

    def place(self, data: MjData, rows: ActorRows) -> None:
        """Fill in its actors' rows. `data` has the bodies in their places."""
        mujoco.mj_tendon(self._model, data)
        owners, pieces = _pieces(self._model, data)
        is_wanted = np.isin(owners, self._tendons)
        owners, pieces = owners[is_wanted], pieces[is_wanted]
        places = self._tendons.searchsorted(owners) + np.arange(len(owners)) - owners.searchsorted(owners)
        ends = data.wrap_xpos.reshape(-1, 1, 3)[data.ten_wrapadr[self._tendons]].repeat(2, axis=1)
        ends[places] = pieces
        first, last = AXES.inward(ends).swapaxes(0, 1)
        ways = normalised(last - first)
        x, y, z = (ways * np.where(ways[:, 1:2] < 0, -1, 1)).T
        width = 2 * self._model.tendon_width[self._tendons]
        rows["position"] = (first + last) / 2
        rows["rotation"] = normalised(np.column_stack([z, 0 * y, -x, 1 + y]))
        rows["size"] = np.linalg.norm(last - first, axis=1) + width
        rows["scale"] = np.column_stack([width, rows["size"], width])
        rows["opacity"] = 0
        rows["opacity"][places] = self._colors[places, 3]


def _most_pieces(model: MjModel, tendon: int) -> int:
    kinds = model.wrap_type[model.tendon_adr[tendon] :][: model.tendon_num[tendon]].tolist()
    wraps = sum(kind in (mjtWrap.mjWRAP_SPHERE, mjtWrap.mjWRAP_CYLINDER) for kind in kinds)
    return len(kinds) - 1 + _ARC_PIECES * wraps if mjtWrap.mjWRAP_SITE in kinds else 0


def _pieces(model: MjModel, data: MjData) -> tuple[Ints, Floats]:
    """Return the tendon and the two ends of each straight piece, in order."""
    owners = np.arange(model.ntendon).repeat(data.ten_wrapnum)
    points, objects = data.wrap_xpos.reshape(-1, 3), data.wrap_obj.ravel()[: len(owners)]
    starts = np.flatnonzero((owners[:-1] == owners[1:]) & (objects[:-1] != _PULLEY) & (objects[1:] != _PULLEY))
    is_arc = (objects[starts] >= 0) & (objects[starts] == objects[starts + 1])
    counts = np.where(is_arc, _ARC_PIECES, 1)
    pieces = points[starts.repeat(counts)[:, None] + (0, 1)]
    if is_arc.any():
        arcs = _arcs(model, data, objects[starts[is_arc]], points[starts[is_arc] + np.array([[-1], [0], [1]])])
        pieces[is_arc.repeat(counts)] = np.stack([arcs[:, :-1], arcs[:, 1:]], axis=2).reshape(-1, 2, 3)
    return owners[starts].repeat(counts), pieces


def _arcs(model: MjModel, data: MjData, geoms: Ints, points: Floats) -> Floats:
    """Return points round some geoms. `points` has where each path comes from, where it arrives and where it leaves."""
    centres, is_cylinder = data.geom_xpos[geoms], model.geom_type[geoms] == int(mjtGeom.mjGEOM_CYLINDER)
    axes = data.geom_xmat[geoms][:, 2::3] * is_cylinder[:, None]
    along = np.vecdot(points - centres, axes)[..., None] * axes
    before, first, last = points - centres - along
    onward = normalised(first - before) * np.linalg.norm(first, axis=1, keepdims=True)
    shares = np.linspace(0, 1, _ARC_PIECES + 1)[:, None, None]
    angles = shares * (np.arctan2(np.vecdot(last, onward), np.vecdot(last, first)) % math.tau)[:, None]
    rounds = first * np.cos(angles) + onward * np.sin(angles)
    return np.asarray(centres + along[1] + (along[2] - along[1]) * shares + rounds).swapaxes(0, 1)
