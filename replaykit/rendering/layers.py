"""What a picture is put together from: views of the match, sprites over them, and layers that are mixed."""

from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image

from replaykit.core.options import Box
from replaykit.scene.camera import Camera, Crop
from replaykit.scene.color import TRANSPARENT, Background
from replaykit.scene.frame import Frame

BLACK = (0, 0, 0)


class Exposure(NamedTuple):
    """A frame and how it is seen: through a `Camera`, or through a `Crop` if the frame is a ready-made picture."""

    frame: Frame
    camera: Camera | Crop


class PaneView(NamedTuple):
    """What one box of the picture shows.

    Attributes:
        exposures: one for each of the renderer's `moments`, or one that stands for all.
        look: by default, the stage's own.
        background: takes the place of the sky and the floor, or of the bars beside a ready-made picture.
        aperture: how much that is out of focus is blurred, at `high` quality.
    """

    box: Box
    exposures: Sequence[Exposure]
    look: str | None = None
    background: Background | None = None
    aperture: float = 1.0

    @property
    def is_3d(self) -> bool:
        return self.exposures[0].frame.picture is None

    @property
    def is_cut_out(self) -> bool:
        """Whether its picture has an alpha, by which its colours are multiplied. Any other's alpha means nothing."""
        return self.background == TRANSPARENT


class Sprite(NamedTuple):
    """An RGBA image, or its first `columns`. One that lasts should stay the same object, which is uploaded once."""

    image: Image.Image
    left: int
    top: int
    opacity: float = 1.0
    columns: int | None = None

    @property
    def box(self) -> Box:
        return Box(self.left, self.top, self.image.width if self.columns is None else self.columns, self.image.height)

    def moved(self, right: int, down: int) -> "Sprite":
        return self._replace(left=self.left + right, top=self.top + down)


class Layer(NamedTuple):
    """Views on a colour, and then sprites, each over those before.

    What the layers' weights lack of 1 is black, or in a picture with alpha, transparent.
    """

    views: Sequence[PaneView]
    sprites: Sequence[Sprite] = ()
    weight: float = 1.0
    color: Background = BLACK
