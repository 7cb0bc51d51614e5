"""The colours of what is laid over a picture."""

from typing import NamedTuple

from PIL import Image, ImageDraw

from replaykit.core.options import Size
from replaykit.scene.color import Color

LEAST_TEXT_PIXELS = 11


class Theme(NamedTuple):
    """`panel` is RGBA, and `paper` is what lies between panes."""

    panel: tuple[int, int, int, int]
    paper: Color
    ink: Color
    faint: Color
    rule: Color

    def tinted(self, color: Color) -> Color:
        """Return a colour as text on a panel can have it."""
        red, green, blue = ((2 * own + ink) // 3 for own, ink in zip(color, self.ink, strict=True))
        return red, green, blue


DARK = Theme((8, 11, 20, 190), (12, 14, 22), (255, 255, 255), (184, 193, 208), (70, 77, 94))
LIGHT = Theme((255, 255, 255, 225), (255, 255, 255), (24, 27, 36), (84, 91, 106), (214, 218, 226))


def rounded(size: Size, radius: float, color: tuple[int, ...]) -> Image.Image:
    """Return a plain panel with round corners."""
    panel, reach = Image.new("RGBA", size, color), min(round(radius), min(size) // 2)
    if reach:
        disc = Image.new("L", (8 * reach, 8 * reach))
        ImageDraw.Draw(disc).ellipse((0, 0, 8 * reach - 1, 8 * reach - 1), (*color, 255)[3])
        disc, alpha = disc.reduce(4), panel.getchannel("A")
        for right, down in ((0, 0), (0, 1), (1, 0), (1, 1)):
            corner = disc.crop((right * reach, down * reach, (right + 1) * reach, (down + 1) * reach))
            alpha.paste(corner, (right * (size[0] - reach), down * (size[1] - reach)))
        panel.putalpha(alpha)
    return panel
