"""The part of a simulation that shows a MuJoCo model, for a hand-written loop and for an environment alike."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

from mujoco import MjData, MjModel

from replaykit.adapters.mujoco.contacts import Touches
from replaykit.adapters.mujoco.geoms import AXES
from replaykit.adapters.mujoco.view import ModelView, Prepare
from replaykit.baking.cues import CueBatch
from replaykit.scene.batches import Cues
from replaykit.scene.codec import Drawable
from replaykit.scene.stage import Stage


class ShownModel:
    """Call `end_tick` after each tick's steps. It makes no mesh until it is asked to show something.

    Attributes:
        shows_mujoco_by: the methods of a simulation that it offers.
        jumped: whether the last tick began with a leap.
    """

    shows_mujoco_by: Sequence[str] = ("stage", "scene", "cues", "lead_actor")

    def __init__(self, model: MjModel, data: MjData, tick_rate: Fraction, prepare: Prepare | None = None) -> None:
        self.model, self.data, self.tick_rate, self._prepare = model, data, tick_rate, prepare
        self.jumped, self._touches = False, Touches(data, float(tick_rate))

    @cached_property
    def model_view(self) -> ModelView:
        return ModelView(self.model, self.data, self._prepare)

    def end_tick(self, *, jumped: bool = False) -> None:
        self.jumped = jumped
        self._touches.note()

    def stage(self) -> Stage:
        return self.model_view.appearance.stage

    def scene(self) -> list[Drawable]:
        return self.model_view.scene(self.jumped)

    def cues(self) -> list[Cues]:
        return [Cues(kind, AXES.outward(rows[:, :3]), strengths=rows[:, 6]) for kind, rows in self.knocks()]

    def lead_actor(self) -> int | None:
        return self.model_view.appearance.lead

    def knocks(self) -> list[CueBatch]:
        return self.model_view.contacts.knocks(self._touches.new) if self._touches.new else []
