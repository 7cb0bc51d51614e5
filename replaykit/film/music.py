"""A script's music, decoded once to disk and read back a block at a time."""

from fractions import Fraction
from pathlib import Path

import numpy as np

from replaykit.audio.mixer import BLOCK
from replaykit.audio.signals import RATE
from replaykit.camera.edit import Edit
from replaykit.camera.script import Music
from replaykit.core.columns import Floats
from replaykit.core.errors import MachineError, UsageError
from replaykit.film import ffmpeg

_FRAME_BYTES = 8
_SHORTEST_FADE = RATE // 200


class Score:
    def __init__(self, music: Music, edit: Edit, folder: Path) -> None:
        timeline, self._volume, self._path = edit.timeline, music.volume, folder / "music"
        skip, at, rise, fall = (
            timeline.seconds(span) for span in (music.start, music.at, music.fade_in, music.fade_out)
        )
        wanted = max(timeline.length - at, Fraction(1, 10))
        # With only the file protocol, a playlist that poses as music can fetch nothing.
        source = ["-protocol_whitelist", "file", "-i", ffmpeg.url(music.file), "-ss", f"{float(skip):.6f}"]
        raw = ["-t", f"{float(wanted):.6f}", "-map", "0:a:0", "-ac", "2", "-ar", str(RATE), "-f", "f32le"]
        key = ("audio", "music")
        try:
            ffmpeg.run([*source, *raw, ffmpeg.url(self._path)], f"read sound from {music.file}")
        except MachineError as error:
            if "No space left" in str(error):
                raise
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
