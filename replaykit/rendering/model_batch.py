"""The actors of one model on the device."""

import moderngl
import numpy as np

from replaykit.rendering.model_plan import PACKED_ACTOR, ModelPlan
from replaykit.rendering.motion_table import NUMBERED_ACTOR, is_in_table, source_switches
from replaykit.rendering.part_buffers import PartBuffers
from replaykit.rendering.part_plan import PartPlan
from replaykit.rendering.programs import Programs, Stream, set_uniforms, upload, vertex_array
from replaykit.rendering.textures import ImageCache
from replaykit.scene.actors import ActorRows
from replaykit.scene.world import LoadedStage


class ModelBatch(ModelPlan):
    """Its meshes are uploaded when they are first needed."""

    def __init__(self, programs: Programs, images: ImageCache, stage: LoadedStage, model: str, *, draft: bool) -> None:
        super().__init__(stage, model, draft=draft)
        self._programs, self._images = programs, images
        self._levels: dict[int, list[PartBuffers]] = {}
        self._uploaded: dict[PartPlan, PartBuffers] = {}
        self._rows, self._numbers = (programs.context.buffer(reserve=64, dynamic=True) for _ in range(2))
        self._arrays: dict[tuple[str, ...], moderngl.VertexArray] = {}

    def parts(self, level: int) -> list[PartBuffers]:
        if level not in self._levels:
            self._levels[level] = list(map(self._buffers, self.part_plans(level)))
        return self._levels[level]

    def load(self, rows: ActorRows) -> None:
        """Give its parts the actors to draw next."""
        if is_in_table(rows):
            upload(self._numbers, np.column_stack([rows["number"], rows["phase"]]))
        else:
            upload(self._rows, rows)

    def draw_flat(self, shader: str, rows: ActorRows, *switches: str, **uniforms: object) -> None:
        """Draw a point for each actor if the shader is `sprite`, and else a quad."""
        switches += source_switches(rows)
        if (array := self._arrays.get((shader, *switches))) is None:
            program = self._programs.get(shader, self.sketch.shape, *switches)
            array = vertex_array(program, *self._streams(per_instance=shader != "sprite"))
            self._arrays[shader, *switches] = array
        self.load(rows)
        set_uniforms(array.program, **self.uniforms, **uniforms)
        if shader == "sprite":
            array.render(moderngl.POINTS, vertices=len(rows))
        else:
            array.render(moderngl.TRIANGLE_STRIP, vertices=4, instances=len(rows))

    def _buffers(self, plan: PartPlan) -> PartBuffers:
        if plan not in self._uploaded:
            self._uploaded[plan] = PartBuffers(self._programs, self._images, plan, self._streams(per_instance=True))
        return self._uploaded[plan]

    def _streams(self, *, per_instance: bool) -> list[Stream]:
        """A shader reads one of these."""
        return [Stream(self._rows, PACKED_ACTOR, per_instance), Stream(self._numbers, NUMBERED_ACTOR, per_instance)]
