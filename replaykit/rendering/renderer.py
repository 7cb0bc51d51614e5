"""The renderer's one entrance: draw this frame from this camera."""

from collections.abc import Callable, Sequence
from itertools import cycle, islice
from typing import NamedTuple, Self, cast

from replaykit.core.columns import Pixels
from replaykit.core.options import Size
from replaykit.core.stopwatch import Stopwatch
from replaykit.rendering.gl_renderer import GlRenderer
from replaykit.rendering.letterbox import letterboxed
from replaykit.rendering.quality import QUALITY_PRESETS
from replaykit.scene.camera import Camera, Crop
from replaykit.scene.frame import Frame


class Exposure(NamedTuple):
    """A frame and how it is seen: through a `Camera`, or through a `Crop` if the frame is a ready-made picture."""

    frame: Frame
    camera: Camera | Crop


class Outputs(NamedTuple):
    """What was drawn, by name. `color` has rows of RGBX pixels from the top."""

    color: Pixels


Pending = Callable[[], Outputs]
"""A picture on its way. Call it once. A GPU goes on drawing until then."""


class Renderer:
    """Use it in a `with` block. It opens OpenGL for its first 3D frame, so ready-made pictures need none.

    Args:
        growing_ground: whether each new `World` is only the last one with other heights, as in a live match under
            fog. The ground then changes a moment late, and no frame waits for it.

    Attributes:
        size: may be changed between pictures.
        moments: when each exposure is taken, from -0.5 to 0.5 of the time that the shutter is open.
    """

    def __init__(
        self, size: Size, quality: str, stopwatch: Stopwatch | None = None, *, growing_ground: bool = False
    ) -> None:
        self.size = size
        self._quality, self._stopwatch = QUALITY_PRESETS[quality], stopwatch or Stopwatch()
        self._growing_ground = growing_ground
        self._gl: GlRenderer | None = None
        count = self._quality.exposures
        self.moments = [(number + 0.5) / count - 0.5 for number in range(count)]

    def draw(self, exposures: Sequence[Exposure], look: str | None = None, aperture: float = 1.0) -> Pending:
        """Begin a picture from an exposure for each of `moments`, or from one that stands for all.

        Args:
            look: by default, the stage's own.
            aperture: how much that is out of focus is blurred, at `high` quality.
        """
        frame, camera = exposures[0]
        if frame.picture is not None:
            assert isinstance(camera, Crop)
            picture, size = frame.picture, self.size
            return lambda: Outputs(letterboxed(picture, size, camera))
        if self._gl is None:
            self._gl = GlRenderer(self.size, self._quality, self._stopwatch, growing_ground=self._growing_ground)
        self._gl.resize(self.size)
        views = cast(list[tuple[Frame, Camera]], list(islice(cycle(exposures), len(self.moments))))
        collect = self._gl.draw(views, look or frame.world.stage.look, aperture)
        return lambda: Outputs(collect())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._gl:
            self._gl.close()
