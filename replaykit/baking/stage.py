"""A loaded stage as plain data, with all of its art inside it. It names no file, and so none is ever read for it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from replaykit.assets.stage import load_stage, sound_file
from replaykit.baking.limits import MAX_NAME_CHARACTERS, MAX_TICK_ROWS
from replaykit.baking.meshes import ImageList, check_images, decode_images, decode_texture
from replaykit.baking.solids import decode_models, encode_models
from replaykit.core.errors import ContractError
from replaykit.core.options import LOOKS
from replaykit.core.sound import checked_samples
from replaykit.core.values import plain
from replaykit.scene.axes import Axes
from replaykit.scene.codec import decode_value, encode_value
from replaykit.scene.cues import BUILT_IN_CUES
from replaykit.scene.stage import CueStyle, Stage, Team
from replaykit.scene.world import LoadedStage

_AS_THEY_ARE = ("terrain", "sea_level", "sun", "scenery", "actor_size", "kind", "cameras", "hidden")


def encode_stage(stage: LoadedStage) -> dict[str, Any]:
    """All of it is in replaykit's coordinates. `up` says what the game's are."""
    images = ImageList()
    colors = stage.team_colors(np.arange(len(stage.team_names))).tolist()
    own_styles = {kind: style for kind, style in stage.cue_styles.items() if style is not BUILT_IN_CUES.get(kind)}
    data = {
        **{key: encode_value(getattr(stage, key)) for key in _AS_THEY_ARE},
        "floor": None if stage.floor != "none" and (stage.terrain or stage.sea_level is not None) else stage.floor,
        "teams": [encode_value(Team(*team)) for team in zip(stage.team_names, colors, strict=True)],
        "cues": encode_value(_with_samples(own_styles)),
        "up": stage.axes.up,
        "sky": images.encode(stage.panorama) if stage.panorama else stage.look,
        "floor_texture": stage.floor_texture and images.encode(stage.floor_texture),
        "floor_tile": stage.floor_tile,
        "models": encode_models(stage.models, images),
    }
    try:
        _check_scenery(data["scenery"])
        check_images(images.files)
    except ContractError as error:
        raise ContractError(f"stage(): it cannot be baked: {error}") from None
    return dict(plain(data | {"images": images.files}, "the stage"))


def _with_samples(styles: Mapping[str, CueStyle]) -> dict[str, CueStyle]:
    """A sound file could be a playlist that names others, so only its samples are kept."""
    if any(map(sound_file, styles.values())):
        from replaykit.encode.sound_files import with_samples

        styles = with_samples(styles)
    return {
        kind: style
        if isinstance(style.sound, str | None)
        else replace(style, sound=checked_samples(kind, style.sound).astype(np.float16))
        for kind, style in styles.items()
    }


def _check_scenery(batches: Sequence[Mapping[str, Any]]) -> None:
    """It is checked as plain data, since an array of texts gives each the room of the longest."""
    if (count := sum(len(batch["positions"]) for batch in batches)) > MAX_TICK_ROWS:
        raise ContractError(f"its scenery has {count:,} actors, and the limit is {MAX_TICK_ROWS:,}")
    for texts in (batch.get(key, []) for batch in batches for key in ("names", "clips")):
        if type(texts) is not list or not all(type(each) is str and len(each) <= MAX_NAME_CHARACTERS for each in texts):
            raise ContractError(f"its scenery has a name that is not a text of up to {MAX_NAME_CHARACTERS} characters")


def decode_stage(data: Mapping[str, Any]) -> LoadedStage:
    """Raises ContractError, or one of `DAMAGE`, for data that `encode_stage` could not have given."""
    images, sky, floor_texture = decode_images(data["images"]), data["sky"], data["floor_texture"]
    _check_scenery(data["scenery"])
    given = decode_value(Stage, {key: data[key] for key in (*_AS_THEY_ARE, "floor", "floor_tile", "teams", "cues")})
    for kind, style in given.cues.items():
        if isinstance(style.sound, np.ndarray):
            checked_samples(kind, style.sound)
        elif style.sound is not None and style.sound not in BUILT_IN_CUES:
            raise ValueError("it has a sound that is neither built in nor given as samples")
    if data["up"] not in ("y", "z") or (isinstance(sky, str) and sky not in LOOKS):
        raise ValueError("it has an unknown axis or sky")
    stage = replace(
        given,
        sky=sky if sky in LOOKS else decode_texture(sky, images),
        floor_texture=None if floor_texture is None else decode_texture(floor_texture, images),
        models=decode_models(data["models"], images),
    )
    return replace(load_stage(stage), axes=Axes(data["up"]))
