"""The art direction: each look is a palette, a sun and some air. Shaders see its fields as constants."""

import math
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from replaykit.assets.models import commonest, ground_color
from replaykit.assets.textures import decoded
from replaykit.core.columns import Floats
from replaykit.scene.color import TRANSPARENT, Background, linear, luminance, srgb
from replaykit.scene.material import Texture
from replaykit.scene.world import PANORAMA, LoadedStage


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
        scatter: how much of the sun comes back off the ground, into the shadows.
        land: ground colours from the shore to the peaks, at `LAND_STOPS`.
        grid_tint: multiplies the ground's colour on a grid line; `grid_glow` is added there, or high up, `peak_glow`.
        actor_glow: how much of its own colour an actor gives off, so that teams read in the dark.
        haze: how thick the air is.
        backdrop: whether the sky and the floor are one plain colour, `horizon`, on which only shadows show.
        plain: whether that backdrop is a script's background, which is `paper` on screen.
        transparent: whether a terrain and the sea are left out too, and only take shadows.
        grid_lines: whether the ground has grid lines.
        has_floor: whether a fitted floor is drawn, and a terrain runs on to the horizon.
        panoramic: whether the sky is the stage's own picture.
        patterned: whether the floor has the stage's own texture, whose mean is then `floor`.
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
    scatter: float = 1.0
    land: tuple[Floats, ...]
    cliff: Floats
    floor: Floats
    grid_tint: float
    grid_glow: Floats
    peak_glow: Floats
    deep_sea: Floats
    shallow_sea: Floats
    foam: Floats
    smoke: Floats
    actor_glow: float
    haze: float
    bloom: float
    backdrop: bool = False
    plain: bool = False
    paper: tuple[float, ...] = (0.0, 0.0, 0.0)
    transparent: bool = False
    grid_lines: bool = True
    has_floor: bool = True
    panoramic: bool = False
    patterned: bool = False


MOST_FACETED_HEIGHTS = 300**2
"""A terrain of more heights is shaded smoothly, with no grid, and has levels of detail."""

LAND_STOPS = (0.0, 0.02, 0.05, 0.25, 0.5, 0.75, 0.95)

PALETTES = {
    "day": Look(
        sun=_toward(-55, 30),
        sun_light=_light("ffefd2", 2.5),
        sky_light=_light("8fb4ff", 0.66),
        bounce_light=_light("8fb0a8", 0.45),
        zenith=_light("1458d8", 0.9),
        horizon=_light("9ed2ff", 1.25),
        glare=_light("fff0d8", 2.0),
        cloud=_light("ffffff", 2.0),
        land=tuple(map(_light, ("c0ac80", "7c8662", "35594b", "234846", "2e4552", "6a7686", "e6edf2"))),
        cliff=_light("43465e"),
        floor=_light("4a5a70"),
        grid_tint=1.7,
        grid_glow=_light("70ffe0", 0.05),
        peak_glow=_light("d0e0ff", 0.06),
        deep_sea=_light("05407e"),
        shallow_sea=_light("1fc4c0"),
        foam=_light("ffffff", 1.4),
        smoke=_light("a5a2a6"),
        actor_glow=0.16,
        haze=0.8,
        bloom=1.1,
    ),
    "dusk": Look(
        sun=_toward(-115, 14),
        sun_light=_light("ffa860", 5.0),
        sky_light=_light("7888e8", 0.72),
        bounce_light=_light("b08088", 0.45),
        zenith=_light("151c5c"),
        horizon=_light("b8648c", 0.8),
        glare=_light("ff9440", 2.0),
        cloud=_light("ff8468", 1.0),
        stars=0.15,
        land=tuple(map(_light, ("7c6860", "524a5c", "363858", "2a3056", "38386a", "76739a", "dcd6e6"))),
        cliff=_light("383654"),
        floor=_light("474a68"),
        grid_tint=1.5,
        grid_glow=_light("ffb890", 0.06),
        peak_glow=_light("ff90a0", 0.12),
        deep_sea=_light("101c4c"),
        shallow_sea=_light("1c7890"),
        foam=_light("ffd8c8", 0.8),
        smoke=_light("8c8490"),
        actor_glow=0.32,
        haze=0.7,
        bloom=1.4,
    ),
    "night": Look(
        sun=_toward(150, 20),
        sun_light=_light("88a0ff", 1.5),
        sky_light=_light("6a6ad8", 0.55),
        bounce_light=_light("40a0c0", 0.3),
        zenith=_light("03030e"),
        horizon=_light("2c1060"),
        glare=_light("8a2490", 0.6),
        cloud=_light("46307a", 0.6),
        stars=1.0,
        land=tuple(map(_light, ("44506c", "38435e", "242f48", "232842", "302a52", "463668", "7a64a8"))),
        cliff=_light("242040"),
        floor=_light("262c44"),
        grid_tint=1.0,
        grid_glow=_light("10b0ff", 0.42),
        peak_glow=_light("ff30c8", 0.7),
        deep_sea=_light("040818"),
        shallow_sea=_light("083c60"),
        foam=_light("40e0ff", 1.0),
        smoke=_light("8886a0"),
        actor_glow=0.75,
        haze=1.1,
        bloom=1.7,
    ),
}
PALETTES["studio"] = replace(
    PALETTES["day"],
    sun=_toward(-40, 52),
    sun_light=_light("fffaf2", 1.45),
    sky_light=_light("f0f5ff", 0.36),
    bounce_light=_light("ffffff", 0.07),
    zenith=_light("ffffff", 1.3),
    horizon=_light("fdfeff", 2.9),
    glare=_light("fdfeff", 2.9),
    land=tuple(map(_light, ("d8d2c0", "c2c8b4", "aebcaa", "a4b0a8", "a9aeb2", "c4c7cc", "f0f2f4"))),
    cliff=_light("94949c"),
    floor=_light("d8dade"),
    grid_lines=False,
    deep_sea=_light("4a86b4"),
    shallow_sea=_light("8ccfd8"),
    actor_glow=0.0,
    haze=0.0,
    bloom=0.6,
    scatter=0.2,
    backdrop=True,
)
PALETTES["space"] = replace(
    PALETTES["studio"],
    sun=_toward(-65, 28),
    sun_light=_light("fff6ea", 2.4),
    sky_light=_light("8090c8", 0.26),
    bounce_light=_light("7870b0", 0.22),
    zenith=_light("020309"),
    horizon=_light("020309"),
    glare=_light("0c0e1c"),
    cloud=_light("34305c", 0.5),
    stars=1.0,
    land=tuple(map(_light, ("6a6866", "646260", "5c5b5c", "666568", "747276", "86848a", "a4a2a8"))),
    cliff=_light("48464c"),
    floor=_light("3a3c46"),
    smoke=_light("8886a0"),
    actor_glow=0.14,
    bloom=1.5,
    backdrop=False,
    scatter=0.0,
    has_floor=False,
)


def look_of(stage: LoadedStage, name: str, background: Background | None = None) -> Look:
    """With a `background`, the sky and the floor are just that colour, and the light stays the look's."""
    look = _panorama_look(stage.panorama) if name == PANORAMA and stage.panorama else PALETTES[name]
    if stage.terrain and stage.terrain.heights.size > MOST_FACETED_HEIGHTS:
        look = replace(look, grid_lines=False)
    if stage.scenery and not stage.terrain:  # the floor carries the level's own ground on to the horizon
        look = replace(look, grid_lines=False, floor=_level_color(stage, look.floor))
    if stage.floor_texture and not background:
        mean = np.asarray(decoded(stage.floor_texture).convert("RGB").resize((1, 1), Image.Resampling.BOX))[0, 0]
        look = replace(look, grid_lines=False, patterned=True, floor=linear(np.maximum(mean, 8) / 255))
    if background:
        light = from_display(paper := np.array(background[:3]) / 255)
        look = replace(look, backdrop=True, panoramic=False, grid_lines=False, haze=0.0, horizon=light, glare=light)
        look = replace(look, plain=True, paper=tuple(paper), transparent=background == TRANSPARENT)
    return look if stage.sun is None else replace(look, sun=stage.sun / np.linalg.norm(stage.sun))


def is_light(stage: LoadedStage, name: str | None, background: Background | None) -> bool:
    """Whether a picture is mostly light, so that text on it should be dark."""
    if background and background != TRANSPARENT:
        return bool(luminance(background) > 140)
    return (name or stage.look) == "studio"


def _level_color(stage: LoadedStage, usual: Floats) -> Floats:
    """Return the commonest colour of the ground that the scenery brings with it."""
    colors, areas = [usual], [0.0]
    for model in sorted({batch.model for batch in stage.scenery} & stage.models.keys()):
        mesh = stage.models[model]
        if (color := ground_color(mesh)) is not None and not any(part.vertices["tint"].any() for part in mesh.parts):
            sides = (
                np.concatenate([batch.scales for batch in stage.scenery if batch.model == model]) * mesh.bounds.sides
            )
            colors.append(color)
            areas.append(np.abs(sides[:, 0] * sides[:, 2]).sum())
    return commonest(np.array(colors), np.array(areas))


def _panorama_look(panorama: Texture) -> Look:
    """Take the light from a picture of the whole sky: its colours, and a sun where it is brightest."""
    rows, columns = 64, 128
    light = linear(np.asarray(decoded(panorama).convert("RGB").resize((columns, rows), Image.Resampling.BOX)) / 255)
    heights, bands = 90 - 180 * (np.arange(rows) + 0.5) / rows, light.mean(axis=1)
    above, below = (np.average(bands, axis=0, weights=np.sin(np.radians(2 * way * heights)).clip(0)) for way in (1, -1))
    brightness = light[: rows // 2].sum(axis=2)
    row, column = np.nonzero(brightness >= 0.98 * brightness.max())
    turn = np.angle(np.exp(1j * math.tau * (column + 0.5) / columns).sum(), deg=True)
    day = PALETTES["day"]
    # The picture has clipped its own sun, and a dark one should not leave the actors unlit.
    tint, level = light[row, column].mean(axis=0) + 0.3, float(np.clip(np.sqrt(above.mean() / 0.35), 0.5, 1))
    horizon = from_display(srgb(bands[rows // 2 - 1]))
    return replace(
        day,
        sun=_toward(-float(turn), float(np.clip(heights[row].mean(), 15, 75))),
        sun_light=2.3 * level * tint / tint.max(),
        sky_light=0.6 * above + 0.1,
        bounce_light=0.6 * below + 0.06,
        zenith=above,
        horizon=horizon,
        glare=horizon,
        floor=0.5 * below + 0.02,
        grid_lines=False,
        panoramic=True,
    )


def from_display(shown: Floats) -> Floats:
    """Return the light that `display` in shaders/frame.glsl turns into a colour on screen."""
    squared = shown * shown
    scale = 1 - 0.83 * squared
    return np.asarray((0.34 * squared + np.sqrt((0.34 * squared) ** 2 + 0.003 * squared * scale)) / scale)
