"""Sound from files: a script's music, and a game's own cues."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np

from replaykit.audio.mixer import BLOCK, Instrument, load_instruments
from replaykit.camera.document import Key
from replaykit.camera.edit import Edit
from replaykit.camera.script import Music
from replaykit.camera.timeline import Take
from replaykit.core.columns import Floats
from replaykit.core.digest import digest, digest_of_files
from replaykit.core.errors import UsageError, warn
from replaykit.core.sound import RATE
from replaykit.core.temporary import scratch_folder
from replaykit.core.times import format_time
from replaykit.encode.sound_files import decode_sound, with_samples
from replaykit.scene.world import LoadedStage

_FRAME_BYTES = 8
_SHORTEST_FADE = RATE // 200


class Sounds(NamedTuple):
    """All that a soundtrack plays, read before the match is. `digest` is that of their samples."""

    instruments: Mapping[str, Instrument]
    music: "Sequence[MusicTrack]"
    digest: str


@contextmanager
def load_sounds(stages: Sequence[LoadedStage], edit: Edit | None) -> Iterator[Sounds]:
    with scratch_folder() as folder:
        tracks = music_tracks(edit, folder) if edit else []
        styles = {
            number: with_samples(stages[number].cue_styles) for number in set(edit.replays.stages if edit else [0])
        }
        instruments = {
            instrument_name(number, kind): instrument
            for number, own in styles.items()
            for kind, instrument in load_instruments(own).items()
        }
        yield Sounds(instruments, tracks, digest(styles, digest_of_files(sorted(folder.iterdir()))))


def music_tracks(edit: Edit, folder: Path) -> "list[MusicTrack]":
    entries = edit.script.audio.music or []
    return [
        MusicTrack(music, edit, ("audio", "music", *([number] if len(entries) > 1 else [])), folder / f"music-{number}")
        for number, music in enumerate(entries)
    ]


def instrument_name(stage: int, kind: str) -> str:
    """Two stages may each have their own sound for one kind of cue."""
    return f"{kind}\0{stage}" if stage else kind


def instrument_of(edit: Edit, take: Take, kind: str) -> str:
    return instrument_name(edit.replays.stages[edit.pane(take).source.replay], kind)


class MusicTrack:
    """Music, decoded once to `path` and read back a block at a time. `key` is its place in the script."""

    def __init__(self, music: Music, edit: Edit, key: Key, path: Path) -> None:
        timeline, self._volume, self._path = edit.timeline, music.volume, path
        skip, at, rise, fall = (
            timeline.seconds(span) for span in (music.start, music.at, music.fade_in, music.fade_out)
        )
        wanted = max(timeline.length - at, Fraction(1, 10))
        if at >= timeline.length:
            warn(
                edit.document.describe(
                    key, f"the music would begin after the film's end, at {format_time(timeline.length)}"
                )
            )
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

    def plays_in(self, number: int) -> bool:
        return self._first < (number + 1) * BLOCK and number * BLOCK < self._last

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
