"""Decodes a sound file of any format to raw samples."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from replaykit.assets.stage import sound_file
from replaykit.core.errors import ContractError, MachineError, UsageError
from replaykit.core.sound import MAX_SOUND_SECONDS, RATE
from replaykit.core.temporary import scratch_folder
from replaykit.encode import ffmpeg
from replaykit.scene.stage import CueStyle

_OGG_PAGE_BYTES = 65_307
"""The most that one page can have."""


def decode_sound(file: Path, raw: Path, channels: int, skip: Fraction, seconds: Fraction) -> None:
    """Write some seconds of a file as interleaved 32-bit floats, at the mixer's rate."""
    # With only the file protocol, a playlist that poses as sound can fetch nothing.
    source = ["-protocol_whitelist", "file", "-i", ffmpeg.url(file), "-ss", f"{float(skip):.6f}"]
    if samples := _samples_of_short_vorbis(file):
        # ffmpeg ends such a file up to a block early or late, and a loop of it clicks. So it trims nothing, and this
        # drops the first block, which only primes the decoder, and the padding after the last sample.
        trim = f"aselect=n,atrim=end_sample={samples},asetpts=N/SR/TB"
        source = ["-flags2", "+skip_manual", *source, "-af", trim]
    form = ["-t", f"{float(seconds):.6f}", "-map", "0:a:0", "-ac", str(channels), "-ar", str(RATE), "-f", "f32le"]
    try:
        ffmpeg.run([*source, *form, ffmpeg.url(raw)], f"read sound from {file}")
    except MachineError as error:
        if "No space left" in str(error):
            raise
        raise UsageError(str(error)) from None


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


def _samples_of_short_vorbis(path: Path) -> int:
    """Return the length of an Ogg Vorbis file whose sound fits on one page, about a second. For any other, 0."""
    with suppress(OSError), path.open("rb") as file:
        opening = file.read(35)
        if opening.startswith(b"OggS") and opening.endswith(b"\x01vorbis"):
            file.seek(max(file.seek(0, os.SEEK_END) - 2 * _OGG_PAGE_BYTES, 0))
            pages = file.read().split(b"OggS")
            # Each page states how many samples have been played by its end.
            played = [int.from_bytes(page[2:10], "little") for page in pages[-2:]]
            if len(played) == 2 and played[0] == 0:
                return played[1]
    return 0
