"""What each quality turns on."""

from typing import NamedTuple


class QualityPreset(NamedTuple):
    """One quality.

    Attributes:
        exposures: sub-frames, each with its own instant, point on the lens and on the sun, and place within the pixel.
        smooth: whether a single exposure is anti-aliased.
        finish: whether there are grid lines, waves, shadows, bloom and dither.
        occlusion: whether there is ambient occlusion.
        sprites: scales the sizes up to which sprites serve.
    """

    exposures: int
    smooth: bool
    finish: bool
    occlusion: bool
    sprites: float


QUALITY_PRESETS = {
    "draft": QualityPreset(exposures=1, smooth=False, finish=False, occlusion=False, sprites=1.3),
    "standard": QualityPreset(exposures=1, smooth=True, finish=True, occlusion=False, sprites=1.0),
    "high": QualityPreset(exposures=16, smooth=False, finish=True, occlusion=True, sprites=0.3),
}
