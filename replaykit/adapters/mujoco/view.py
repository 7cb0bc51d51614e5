"""Shows a MuJoCo model as its data stands. It changes neither."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any

import mujoco
import numpy as np
from mujoco import MjData, MjModel

from replaykit.adapters.mujoco.appearance import appearance_of, seen_digests
from replaykit.adapters.mujoco.contacts import FORCES, Contacts
from replaykit.adapters.mujoco.geoms import AXES
from replaykit.adapters.mujoco.tendons import Tendons
from replaykit.core.columns import Floats, Ints
from replaykit.core.errors import warn
from replaykit.scene.actors import ACTOR, ActorTable
from replaykit.scene.batches import Actors
from replaykit.scene.codec import Drawable
from replaykit.scene.drawings import Lines

FORCE_STYLE: dict[str, Any] = {
    "colors": (0.95, 0.2, 0.1),
    "widths": 5,
    "arrows": True,
    "on_top": True,
    "layer": FORCES,
}

_POSE_COLUMNS = np.array([0, 1, 2, 4, 5, 6, 7])
"""Where an `ACTOR` has its position and its rotation."""
_CAMERA_TO_ACTOR = np.array([[0.0, -1, 0], [0, 0, 1], [-1, 0, 0]])
"""A camera looks along its -z with y up, and an actor along its x with z up."""

Prepare = Callable[[MjModel, MjData], None]
"""Changes copies of a model and its data, as a run would change its own just before it draws them."""


class ModelView:
    """After a step, MuJoCo's data has the places of bodies as they were before it. So this works them out in a copy."""

    def __init__(self, run_model: MjModel, data: MjData, prepare: Prepare | None) -> None:
        self._model = model = copy(run_model) if prepare else run_model
        self._posed = posed = MjData(model)
        self._prepare, self._run_model, self._digests = prepare, run_model, seen_digests(run_model)
        self._copies = [
            (getattr(posed, name), getattr(data, name))
            for name in ("qpos", "mocap_pos", "mocap_quat")
            if getattr(data, name).size
        ]
        self._pose()
        self.appearance = appearance_of(model)
        self.contacts = Contacts(run_model, data, self.appearance.size)
        self._tendons = Tendons(model, model.nbody + model.ncam + model.nsite)
        self._table = self.appearance.table(self._tendons.actors)
        self._all_jumped = np.ones_like(self._table.jumped)
        self._moving_count = 7 * model.nbody + 3 * (model.ncam + model.nsite)
        self._fixed = self._table.rows.view(np.float32)
        self._numbers = [each.ravel() for each in (posed.cam_xmat, posed.xpos, posed.cam_xpos, posed.site_xpos)]
        self._numbers += [posed.xquat.ravel(), *([self._fixed] if self._tendons.actors else [])]
        self._needs_centres = bool(model.ncam or self._tendons.actors)
        self._sources = self._sources_of_rows()
        self._has_warned = False

    def scene(self, jumped: bool) -> list[Drawable]:
        [table], [arrows] = self.tables([self.snapshot()], [jumped]), self.contacts.arrows([self.contacts.forces()])
        return [*(_batch(table, model, span) for model, span in table.spans.items()), Lines(arrows, **FORCE_STYLE)]

    def changed_fields(self) -> list[str]:
        """Return the model's fields that have changed, and that this still shows as they were."""
        return [name for name, digest in seen_digests(self._run_model).items() if digest != self._digests[name]]

    def snapshot(self) -> Floats:
        """Copy what `tables` needs of the present moment."""
        self._pose()
        if self._needs_centres:
            mujoco.mj_comPos(self._model, self._posed)
            mujoco.mj_camlight(self._model, self._posed)
        if self._tendons.actors:
            self._tendons.place(self._posed, self._table.rows[self._table.spans["capsule"]])
        return np.concatenate(self._numbers)

    def tables(self, snapshots: Sequence[Floats], jumps: Sequence[bool]) -> list[ActorTable]:
        """Return the actors of some moments, less those that a blown-up simulation gives no place."""
        numbers, frames_end, like = np.array(snapshots), 9 * self._model.ncam, self._table
        frames = (numbers[:, :frames_end].reshape(-1, 3) @ _CAMERA_TO_ACTOR).reshape(-1, 9)
        for turn, frame in zip(turns := np.zeros((len(frames), 4)), frames, strict=True):
            mujoco.mju_mat2Quat(turn, frame)
        moving, fixed = np.split(numbers[:, frames_end:], [self._moving_count], axis=1)
        fixed = fixed if self._tendons.actors else np.broadcast_to(self._fixed, (len(numbers), len(self._fixed)))
        joined = np.hstack([moving, turns.reshape(len(numbers), 4 * self._model.ncam), fixed], dtype=np.float32)
        shared = like.spans, like.by_id, None, like.names
        tables = [
            ActorTable(rows, like.ids, like.teams, self._all_jumped if jumped else like.jumped, *shared)
            for rows, jumped in zip(joined.take(self._sources, axis=1).view(ACTOR), jumps, strict=True)
        ]
        if np.isfinite(joined).all():
            return tables
        if not self._has_warned:
            self._has_warned = True
            warn("MuJoCo gave some bodies a place that is not a number, so those bodies are not drawn at those ticks")
        return list(map(_finite_part, tables))

    def _pose(self) -> None:
        for own, original in self._copies:
            own[:] = original
        mujoco.mj_kinematics(self._model, self._posed)
        if self._prepare:
            self._prepare(self._model, self._posed)
            mujoco.mj_kinematics(self._model, self._posed)

    def _sources_of_rows(self) -> Ints:
        """Return where each number of the actors' rows is found, among places, then rotations, then the fixed rows.

        A site turns with its body.
        """
        model, ids = self._model, self._table.ids
        turners = np.append(np.arange(model.nbody + model.ncam), model.site_bodyid)
        first_turn, first_fixed = 3 * len(turners), self._moving_count + 4 * model.ncam
        sources = first_fixed + np.arange(len(self._fixed)).reshape(len(ids), ACTOR.itemsize // 4)
        posed = np.flatnonzero(ids < len(turners))[:, None]
        places, turns = 3 * ids[posed] + (1, 2, 0), first_turn + 4 * turners[ids[posed]] + (2, 3, 1, 0)
        sources[posed, _POSE_COLUMNS] = np.hstack([places, turns])
        return np.ravel(sources)


def _finite_part(table: ActorTable) -> ActorTable:
    numbers = table.rows.view(np.float32).reshape(len(table.ids), ACTOR.itemsize // 4)
    kept = np.flatnonzero(np.isfinite(numbers).all(axis=1))
    edges = {model: kept.searchsorted([span.start, span.stop]).tolist() for model, span in table.spans.items()}
    spans = {model: slice(start, stop) for model, (start, stop) in edges.items() if start < stop}
    ids, names = table.ids[kept], None if table.names is None else table.names[kept]
    return ActorTable(table.rows[kept], ids, table.teams[kept], table.jumped[kept], spans, ids.argsort(), None, names)


def _batch(table: ActorTable, model: str, span: slice) -> Actors:
    """Return some rows in the model's own coordinates."""
    rows = table.rows[span]
    return Actors(
        model,
        table.ids[span],
        AXES.outward(rows["position"]),
        rotations=rows["rotation"][:, [2, 0, 1, 3]],
        scales=AXES.outward(rows["scale"]),
        colors=rows["color"],
        opacities=rows["opacity"],
        teams=table.teams[span],
        jumped=table.jumped[span],
        names=None if table.names is None else table.names[span],
    )
