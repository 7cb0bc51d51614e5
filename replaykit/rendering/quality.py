"""What each quality turns on."""

from typing import NamedTuple


class QualityPreset(NamedTuple):
    """One quality.

    Attributes:
        exposures: sub-frames, each with its own instant, point on the lens and place within the pixel.
        smooth: whether a single exposure is anti-aliased.
        finish: whether there are grid lines, waves, shadows, bloom and dither.
        sprites: see `Detail`.
    """

    exposures: int
    smooth: bool
    finish: bool
    shadow_map: bool
    sprites: float


QUALITY_PRESETS = {
    "draft": QualityPreset(exposures=1, smooth=False, finish=False, shadow_map=False, sprites=1.3),
    "standard": QualityPreset(exposures=1, smooth=True, finish=True, shadow_map=False, sprites=1.0),
    "high": QualityPreset(exposures=16, smooth=False, finish=True, shadow_map=True, sprites=0.3),
}
