"""The art direction: each look is a palette, a sun and some air. Shaders see its fields as constants."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from replaykit.core.columns import Floats


def linear(srgb: ArrayLike) -> Floats:
    """Decode sRGB to linear light."""
    value = np.asarray(srgb, np.float64)
    return np.asarray(np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4))


def _light(code: str, strength: float = 1.0) -> Floats:
    return linear([byte / 255 for byte in bytes.fromhex(code)]) * strength


def _toward(bearing_degrees: float, height_degrees: float) -> Floats:
    bearing, height = math.radians(bearing_degrees), math.radians(height_degrees)
    return np.array([math.sin(bearing) * math.cos(height), math.sin(height), math.cos(bearing) * math.cos(height)])


@dataclass(frozen=True, kw_only=True)
class Look:
    """Colours are linear.

    Attributes:
        sky_light: what a surface in shadow gets from above, and `bounce_light` from below.
        glare: the sky round the sun.
        land: ground colours from the shore to the peaks, at `LAND_STOPS`.
        grid_tint: multiplies the ground's colour on a grid line; `grid_glow` is added there.
        actor_glow: how much of its own colour an actor gives off, so that teams read in the dark.
        haze: how thick the air is.
    """

    sun: Floats
    sun_light: Floats
    sky_light: Floats
    bounce_light: Floats
    zenith: Floats
    horizon: Floats
    glare: Floats
    cloud: Floats
    stars: float = 0.0
    land: tuple[Floats, ...]
    cliff: Floats
    floor: Floats
    grid_tint: float
    grid_glow: Floats
    deep_sea: Floats
    shallow_sea: Floats
    foam: Floats
    smoke: Floats
    actor_glow: float
    haze: float
    bloom: float


LAND_STOPS = (0.0, 0.035, 0.07, 0.3, 0.55, 0.8, 1.0)

PALETTES = {
    "day": Look(
        sun=_toward(-55, 33),
        sun_light=_light("fff0d8", 1.75),
        sky_light=_light("a9c8ff", 0.62),
        bounce_light=_light("9fb8a8", 0.5),
        zenith=_light("2a68d0", 0.95),
        horizon=_light("bfdff2", 1.05),
        glare=_light("fff2dc", 1.5),
        cloud=_light("ffffff", 1.5),
        land=tuple(map(_light, ("c9bb94", "b5ae84", "4f7f62", "3a6a5c", "55706a", "8c979c", "e6edf2"))),
        cliff=_light("5d6273"),
        floor=_light("6b7a8c"),
        grid_tint=1.55,
        grid_glow=_light("c8fff0", 0.02),
        deep_sea=_light("0a4478"),
        shallow_sea=_light("2fb9b8"),
        foam=_light("ffffff", 1.1),
        smoke=_light("8d8a8c"),
        actor_glow=0.12,
        haze=1.0,
        bloom=0.8,
    ),
    "dusk": Look(
        sun=_toward(-115, 13),
        sun_light=_light("ffb074", 3.4),
        sky_light=_light("8a92e0", 0.72),
        bounce_light=_light("b08088", 0.5),
        zenith=_light("252a66"),
        horizon=_light("c07c98", 0.85),
        glare=_light("ffab5c", 1.7),
        cloud=_light("ff9478", 1.1),
        stars=0.15,
        land=tuple(map(_light, ("a8967e", "8f8672", "466462", "3b535e", "53566e", "83809a", "dcd6e6"))),
        cliff=_light("504a64"),
        floor=_light("5d607a"),
        grid_tint=1.4,
        grid_glow=_light("ffc9a0", 0.035),
        deep_sea=_light("17244e"),
        shallow_sea=_light("2c7f94"),
        foam=_light("ffd8c8", 0.8),
        smoke=_light("77707c"),
        actor_glow=0.25,
        haze=1.1,
        bloom=1.0,
    ),
    "night": Look(
        sun=_toward(150, 24),
        sun_light=_light("9db4ff", 1.0),
        sky_light=_light("6a6ad8", 0.5),
        bounce_light=_light("40a0c0", 0.3),
        zenith=_light("04040f"),
        horizon=_light("2c1758"),
        glare=_light("66409c", 0.8),
        cloud=_light("46307a", 0.6),
        stars=1.0,
        land=tuple(map(_light, ("44506c", "38435e", "242f48", "232842", "302a52", "463668", "7a64a8"))),
        cliff=_light("201d36"),
        floor=_light("262c44"),
        grid_tint=1.0,
        grid_glow=_light("28b4ff", 0.3),
        deep_sea=_light("040818"),
        shallow_sea=_light("0a3c5c"),
        foam=_light("40e0ff", 0.9),
        smoke=_light("6c6a80"),
        actor_glow=0.7,
        haze=1.2,
        bloom=1.25,
    ),
}
