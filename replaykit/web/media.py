"""What a browser decodes for itself: sounds, the video of a game's own pictures, and the font."""

import math
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import uharfbuzz as hb

from replaykit.assets.fonts import STRONG, own_font
from replaykit.audio.mixer import load_instruments
from replaykit.core.columns import Floats, Pixels
from replaykit.core.options import Size
from replaykit.core.progress import Progress
from replaykit.core.sound import RATE
from replaykit.core.temporary import scratch_folder
from replaykit.encode.ffmpeg import Ffmpeg, url
from replaykit.encode.sound_files import with_samples
from replaykit.rendering.letterbox import fitted_picture
from replaykit.sampling.match import Match
from replaykit.sampling.ticks import walk
from replaykit.scene.world import LoadedStage
from replaykit.web.parcels import Parcels

VIDEO_FPS = 30
"""A video has a picture for each tick at this rate, and the player sets its speed."""

_MOST_VARIATIONS = 3
_GAP_SECONDS = 0.06
_LEAST_VIDEO_SIDE = 640
"""A smaller picture is enlarged by a whole number first, since browsers take only video whose colours run."""
_BARE = ["-map_metadata", "-1", "-fflags", "+bitexact"]


def sounds_parcel(parcels: Parcels, stage: LoadedStage, cues: Iterable[str], loops: Collection[str]) -> str | None:
    """Add the sounds of some kinds of cue and of loop, end to end in one MP3."""
    instruments = load_instruments(with_samples({kind: stage.cue_styles[kind] for kind in (*cues, *loops)}))
    if not instruments:
        return None
    gap, parts, listed = round(_GAP_SECONDS * RATE), list[Floats](), []
    for kind, instrument in instruments.items():
        spans = []
        for sound in map(instrument.sound, range(min(instrument.variations, _MOST_VARIATIONS))):
            spans.append(((sum(map(len, parts)) + gap) / RATE, len(sound) / RATE))
            # MP3 smears a sudden start or end, which would make a loop click.
            parts.append(np.pad(sound, gap, "wrap" if kind in loops else "constant"))
        listed.append({"kind": kind, "spans": spans, "voices": instrument.voices, "carry": instrument.carry})
    samples = np.concatenate(parts, dtype="<f4")
    peak = max(float(np.abs(samples).max()), 1)
    source = ["-f", "f32le", "-ar", str(RATE), "-ac", "1"]
    mp3 = _encoded([samples / peak], source, ["-c:a", "libmp3lame", "-q:a", "7", "-f", "mp3"], "the sounds")
    return parcels.add({"mp3": mp3, "gain": peak, "instruments": listed})


def video_entry(parcels: Parcels, match: Match, ticks: range, progress: Progress) -> dict[str, Any]:
    """Add a game's own pictures. Any that differ in size from the first are fitted to it."""
    pictures = _pictures(match, ticks, progress)
    first = next(pictures)
    size = _video_size(first)
    source = ["-f", "rawvideo", "-pix_fmt", "rgb0", "-s", "{}x{}".format(*size), "-framerate", str(VIDEO_FPS)]
    colors = "scale=out_color_matrix=bt709:out_range=tv,format=yuv420p,"
    colors += "setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1:range=tv"
    # With a keyframe each second and no reordering, a step back is quick.
    form = ["-vf", colors, "-c:v", "libx264", "-preset", "veryfast", "-crf", "22", "-g", str(VIDEO_FPS), "-bf", "0"]
    frames = (fitted_picture(each, size) for each in chain([first], pictures))
    mp4 = _encoded(frames, source, [*form, "-movflags", "+faststart", "-f", "mp4"], "the pictures")
    return {"mp4": parcels.add(mp4), "fps": VIDEO_FPS, "size": size}


def font_parcel(parcels: Parcels, characters: set[str]) -> str:
    """Add as much of replaykit's font as some characters and ASCII need. The browser finds any that it lacks."""
    face, wanted = own_font(STRONG).face, hb.SubsetInput()
    wanted.unicode_set.update({*range(32, 127), *map(ord, characters)})
    wanted.pin_all_axes_to_default(face)
    wanted.pin_axis_location(face, "wght", STRONG)
    wanted.layout_feature_tag_set.clear()
    wanted.layout_feature_tag_set.update({int.from_bytes(tag) for tag in (b"tnum", b"mark", b"ccmp")})
    return parcels.add(hb.subset(face, wanted).blob.data)


def _pictures(match: Match, ticks: range, progress: Progress) -> Iterator[Pixels]:
    with match.playback() as playback:
        for reader in walk(playback, match.info, None, ticks):
            picture = reader.picture()
            assert picture is not None
            yield picture
            progress("picture", reader.tick - ticks.start + 1, len(ticks))


def _video_size(picture: Pixels) -> Size:
    height, width = picture.shape[:2]
    scale = math.ceil(_LEAST_VIDEO_SIDE / max(width, height))
    scale = max(scale + scale % 2, 4) if scale > 1 else 1
    return width * scale + width * scale % 2, height * scale + height * scale % 2


def _encoded(blocks: Iterable[Floats | Pixels], source: list[str], form: list[str], what: str) -> bytes:
    with scratch_folder() as folder:
        with Ffmpeg([*source, "-i", "pipe:0", *form, *_BARE, url(folder / "media")], f"encode {what}") as ffmpeg:
            for block in blocks:
                ffmpeg.feed(np.ascontiguousarray(block))
            ffmpeg.finish()
        return (folder / "media").read_bytes()
