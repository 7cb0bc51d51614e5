"""Draws the actors: each in view, at the level of detail that its size on screen needs."""

from collections.abc import Mapping
from typing import NamedTuple

import moderngl
import numpy as np

from replaykit.core.columns import Floats
from replaykit.gl.figure import figure_levels
from replaykit.gl.meshes import VERTEX_LAYOUT, Level, model_levels, solid_levels
from replaykit.gl.programs import Programs, set_uniforms, stream, vertex_array
from replaykit.gl.view import View
from replaykit.survey.actors import POSITION, SIZE
from replaykit.survey.setting import Scenery

ROW_LAYOUT = "place:3 phase:1 rotation:4 scale:3 size:1 color:3 _:1"


class _Squad:
    """The actors of one model that share a mesh."""

    def __init__(self, programs: Programs, level: Level, walks: bool) -> None:
        context = programs.context
        self.low, self.high, self._grown = level.low, level.high, level.grown
        self.count = 0
        self.rows = context.buffer(reserve=64, dynamic=True)
        self._programs, self._switches = programs, ["WALKS"] * walks
        self._mesh = context.buffer(level.mesh.vertices), context.buffer(level.mesh.triangles)
        self._arrays: dict[str, moderngl.VertexArray] = {}

    def draw(self, role: str) -> None:
        if not self.count:
            return
        if role not in self._arrays:
            program = self._programs.get("actor", role, *self._switches)
            streams = (self._mesh[0], VERTEX_LAYOUT), (self.rows, ROW_LAYOUT + " /i")
            self._arrays[role] = vertex_array(program, *streams, indices=self._mesh[1])
        set_uniforms(self._arrays[role].program, growth=(self.low, self._grown))
        self._arrays[role].render(instances=self.count)


class _Dots:
    """The actors of one model that are too small for a mesh. A soft dot has no edges to flicker."""

    def __init__(self, programs: Programs, first: Level, girth: float) -> None:
        self.count = 0
        self.rows = programs.context.buffer(reserve=64, dynamic=True)
        self._array = vertex_array(programs.get("dot"), (self.rows, ROW_LAYOUT))
        vertices = first.mesh.vertices
        self.low, self.high = 0.0, first.grown
        self._uniforms = {
            "growth": (first.low, first.grown),
            "span": (float(vertices[:, 1].min()), float(vertices[:, 1].max())),
            "girth": girth * float(np.ptp(vertices[:, 0:3:2], axis=0).mean()) / 2,
            "paint": (*(vertices[:, 9:12] * (1 - vertices[:, 12:13])).mean(axis=0), vertices[:, 12].mean()),
        }

    def draw(self) -> None:
        if self.count:
            set_uniforms(self._array.program, **self._uniforms)
            self._array.render(moderngl.POINTS, vertices=self.count)


class _Troupe(NamedTuple):
    dots: _Dots
    squads: list[_Squad]
    reach: float
    """How far the model stretches from its origin, in its own longest sides."""


class Cast:
    """`detail` scales the pixel sizes at which levels change: above 1, finer meshes go further off."""

    def __init__(self, programs: Programs, scenery: Scenery, *, detail: float, shadow_length: float) -> None:
        self._programs, self._scenery = programs, scenery
        self._detail, self._shadow_length = detail, shadow_length
        self._troupes: dict[str, _Troupe] = {}
        self._present: list[_Troupe] = []

    def load(self, actors: Mapping[str, Floats], view: View) -> None:
        """Choose and upload what a view needs."""
        self._present = [self._troupe(model) for model in actors]
        for troupe, rows in zip(self._present, actors.values(), strict=True):
            inside, depths = view.measure(rows[:, POSITION])
            sizes = np.ascontiguousarray(rows[:, SIZE])
            # An actor out of view may still cast its shadow into it.
            seen = inside > sizes * np.float32(-troupe.reach - self._shadow_length) - depths * np.float32(
                2 / view.focal
            )
            pixels = np.where(seen, sizes * np.float32(view.focal * self._detail) / depths, 0)
            groups: list[_Dots | _Squad] = [troupe.dots, *troupe.squads]
            for group in groups:
                chosen = np.flatnonzero((pixels > group.low) & (pixels <= group.high))
                group.count = len(chosen)
                if group.count:
                    stream(group.rows, rows.take(chosen, axis=0))

    def draw_meshes(self, role: str) -> None:
        """Draw as `BODY`, as `GROUND_SHADOW`, or into the shadow map as `CASTER`."""
        for troupe in self._present:
            for squad in reversed(troupe.squads):
                squad.draw(role)

    def draw_dots(self) -> None:
        for troupe in self._present:
            troupe.dots.draw()

    def _troupe(self, model: str) -> _Troupe:
        if model not in self._troupes:
            own = self._scenery.models.get(model)
            walks = own is None and model == "figure"
            levels = model_levels(own) if own else figure_levels() if walks else solid_levels(model)
            reach = float(np.linalg.norm(levels[-1].mesh.vertices[:, :3], axis=1).max())
            self._troupes[model] = _Troupe(
                _Dots(self._programs, levels[0], 0.7 if walks else 1.0),
                [_Squad(self._programs, level, walks) for level in levels],
                reach / (self._scenery.bounds(model)[2] or 1),
            )
        return self._troupes[model]
