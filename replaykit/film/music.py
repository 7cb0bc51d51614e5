"""Sound from files: a script's music, and a game's own cues."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np

from replaykit.assets.stage import sound_file
from replaykit.audio.mixer import BLOCK, MAX_SOUND_SECONDS, Instrument, load_instruments
from replaykit.audio.signals import RATE
from replaykit.camera.edit import Edit
from replaykit.camera.script import Music
from replaykit.core.columns import Floats
from replaykit.core.digest import digest, digest_of_files
from replaykit.core.errors import ContractError, UsageError
from replaykit.core.temporary import scratch_folder
from replaykit.encode.sound_files import decode_sound
from replaykit.scene.stage import CueStyle
from replaykit.scene.world import LoadedStage

_FRAME_BYTES = 8
_SHORTEST_FADE = RATE // 200


class Sounds(NamedTuple):
    """All that a soundtrack plays, read before the match is. `digest` is that of their samples."""

    instruments: Mapping[str, Instrument]
    music: "MusicTrack | None"
    digest: str


@contextmanager
def load_sounds(stage: LoadedStage, edit: Edit | None) -> Iterator[Sounds]:
    with scratch_folder() as folder:
        music = edit and edit.script.audio.music
        track = MusicTrack(music, edit, folder) if edit and music else None
        styles = with_samples(stage.cue_styles)
        yield Sounds(load_instruments(styles), track, digest(styles, digest_of_files(folder.iterdir())))


class MusicTrack:
    """Music, decoded once to disk and read back a block at a time."""

    def __init__(self, music: Music, edit: Edit, folder: Path) -> None:
        timeline, self._volume, self._path = edit.timeline, music.volume, folder / "music"
        skip, at, rise, fall = (
            timeline.seconds(span) for span in (music.start, music.at, music.fade_in, music.fade_out)
        )
        wanted = max(timeline.length - at, Fraction(1, 10))
        key = ("audio", "music")
        try:
            decode_sound(music.file, self._path, 2, skip, wanted)
        except UsageError as error:
            raise UsageError(edit.document.describe(key, str(error))) from None
        self._length = self._path.stat().st_size // _FRAME_BYTES
        if not self._length:
            raise UsageError(edit.document.describe(key, f"{music.file} has no sound after {float(skip):g}s"))
        self._first, end = round(at * RATE), round(timeline.length * RATE)
        self._last = end if music.loop else min(self._first + self._length, end)
        self._rise, self._fall = (max(round(seconds * RATE), _SHORTEST_FADE) for seconds in (rise, fall))

    def block(self, number: int) -> Floats:
        samples = np.zeros((BLOCK, 2), np.float32)
        start = number * BLOCK
        at, end = max(start, self._first), min(start + BLOCK, self._last)
        while at < end:
            offset = (at - self._first) % self._length
            count = min(end - at, self._length - offset)
            part = np.fromfile(self._path, "<f4", 2 * count, offset=offset * _FRAME_BYTES)
            samples[at - start :][:count] = np.nan_to_num(part, posinf=0, neginf=0).reshape(-1, 2)
            at += count
        times = np.arange(start, start + BLOCK)
        fades = np.clip((times - self._first) / self._rise, 0, 1) * np.clip((self._last - times) / self._fall, 0, 1)
        return np.asarray(samples.T * fades**2 * self._volume)


def with_samples(styles: Mapping[str, CueStyle]) -> dict[str, CueStyle]:
    """Return cue styles with their sound files decoded."""
    decoded = dict(styles)
    for kind, style in styles.items():
        if file := sound_file(style):
            with scratch_folder() as folder:
                try:
                    decode_sound(file, folder / "sound", 1, Fraction(0), Fraction(MAX_SOUND_SECONDS + 1))
                except UsageError as error:
                    raise ContractError(f"stage(): Stage.cues[{kind!r}].sound: {error}") from None
                decoded[kind] = replace(style, sound=np.fromfile(folder / "sound", "<f4"))
    return decoded
