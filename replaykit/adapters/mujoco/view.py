"""Shows a MuJoCo model as its data stands. It changes neither."""

from collections.abc import Callable
from copy import copy
from typing import Any

import mujoco
import numpy as np
from mujoco import MjData, MjModel

from replaykit.adapters.mujoco.appearance import appearance_of, seen_digests
from replaykit.adapters.mujoco.contacts import FORCES, Contacts
from replaykit.adapters.mujoco.geoms import AXES
from replaykit.adapters.mujoco.tendons import Tendons
from replaykit.core.columns import Ints
from replaykit.core.packing import pack
from replaykit.scene.actors import ACTOR, ActorTable
from replaykit.scene.batches import Actors
from replaykit.scene.codec import Drawable
from replaykit.scene.drawings import Lines

_FORCE_STYLE: dict[str, Any] = {
    "colors": (0.95, 0.2, 0.1),
    "widths": 5,
    "arrows": True,
    "on_top": True,
    "layer": FORCES,
}
_BAKED_FORCES_PER_SECOND = 34

_POSE_COLUMNS = np.array([0, 1, 2, 4, 5, 6, 7])
"""Where an `ACTOR` has its position and its rotation."""
_CAMERA_TO_ACTOR = np.array([[0.0, -1, 0], [0, 0, 1], [-1, 0, 0]])
"""A camera looks along its -z with y up, and an actor along its x with z up."""

Prepare = Callable[[MjModel, MjData], None]
"""Changes copies of a model and its data, as a run would change its own just before it draws them."""


class ModelView:
    """After a step, MuJoCo's data has the places of bodies as they were before it. So this works them out in a copy."""

    def __init__(self, run_model: MjModel, data: MjData, tick_rate: float, prepare: Prepare | None) -> None:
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
        self._camera_turns = np.zeros((model.ncam, 4))
        self._camera_frames = np.zeros((model.ncam, 9))
        self._cameras = list(zip(self._camera_turns, self._camera_frames, strict=True))
        self._camera_rows = posed.cam_xmat.reshape(-1, 3), self._camera_frames.reshape(-1, 3)
        places = posed.xpos, posed.cam_xpos, posed.site_xpos
        self._numbers = [each.ravel() for each in (*places, posed.xquat, self._camera_turns)]
        self._numbers.append(self._table.rows.view(np.float32).astype(np.float64))
        self._sources = self._sources_of_rows()
        self._force_stride = max(int(tick_rate / _BAKED_FORCES_PER_SECOND), 1)
        self._baked_forces: list[bytes] = []

    def scene(self, jumped: bool) -> list[Drawable]:
        table = self.actors(jumped)
        return [
            *(_batch(table, model, span) for model, span in table.spans.items()),
            Lines(self.contacts.arrows(), **_FORCE_STYLE),
        ]

    def baked_forces(self, tick: int) -> list[bytes]:
        """Where ticks are very short, one tick's forces stand for a few."""
        if tick % self._force_stride == 0:
            self._baked_forces = [pack({"type": "lines", "paths": self.contacts.arrows(), **_FORCE_STYLE})]
        return self._baked_forces

    def changed_fields(self) -> list[str]:
        """Return the model's fields that have changed, and that this still shows as they were."""
        return [name for name, digest in seen_digests(self._run_model).items() if digest != self._digests[name]]

    def actors(self, jumped: bool) -> ActorTable:
        model, posed, table = self._model, self._posed, self._table
        self._pose()
        if self._cameras or self._tendons.actors:
            mujoco.mj_comPos(model, posed)
            mujoco.mj_camlight(model, posed)
            np.dot(self._camera_rows[0], _CAMERA_TO_ACTOR, out=self._camera_rows[1])
            for turn, frame in self._cameras:
                mujoco.mju_mat2Quat(turn, frame)
        rows = np.concatenate(self._numbers, dtype=np.float32).take(self._sources).view(ACTOR)
        if self._tendons.actors:
            self._tendons.place(posed, rows[table.spans["capsule"]])
        jumps = self._all_jumped if jumped else table.jumped
        return ActorTable(rows, table.ids, table.teams, jumps, table.spans, table.by_id, None, table.names)

    def _pose(self) -> None:
        for own, original in self._copies:
            own[:] = original
        mujoco.mj_kinematics(self._model, self._posed)
        if self._prepare:
            self._prepare(self._model, self._posed)
            mujoco.mj_kinematics(self._model, self._posed)

    def _sources_of_rows(self) -> Ints:
        """Return where in `_numbers`, joined, each number of the actors' rows is found. A site turns with its body."""
        model, ids = self._model, self._table.ids
        turners = np.append(np.arange(model.nbody + model.ncam), model.site_bodyid)
        first_turn, first_fixed = 3 * len(turners), sum(map(len, self._numbers[:-1]))
        sources = first_fixed + np.arange(len(self._numbers[-1])).reshape(len(ids), ACTOR.itemsize // 4)
        posed = np.flatnonzero(ids < len(turners))[:, None]
        places, turns = 3 * ids[posed] + (1, 2, 0), first_turn + 4 * turners[ids[posed]] + (2, 3, 1, 0)
        sources[posed, _POSE_COLUMNS] = np.hstack([places, turns])
        return np.ravel(sources)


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
        jumped=table.jumped[span],
        names=None if table.names is None else table.names[span],
    )
