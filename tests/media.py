"""Reads films back with real ffmpeg."""

import re
import subprocess
from fractions import Fraction

import imageio_ffmpeg
import numpy as np


def ffmpeg(*arguments):
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-hide_banner", "-nostdin", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True)


def streams(path):
    """Return what ffmpeg says of a file's streams."""
    return ffmpeg("-i", f"file:{path}", "-t", "0", "-f", "null", "-").stderr.decode().partition("Stream mapping")[0]


def frames(path, *, alpha=False):
    """Decode as a player would, trusting the file's own colour tags. Only libvpx reads the alpha of VP9."""
    width, height = map(int, re.search(r"Video:.*, (\d+)x(\d+)", streams(path)).groups())
    exact = "-fps_mode passthrough -sws_flags accurate_rnd+full_chroma_int -f rawvideo -pix_fmt"
    decoder = ["-c:v", "libvpx-vp9"] if alpha and "vp9" in streams(path) else []
    data = ffmpeg(*decoder, "-i", f"file:{path}", *exact.split(), "rgba" if alpha else "rgb24", "-").stdout
    return np.frombuffer(data, np.uint8).reshape(-1, height, width, 3 + alpha).astype(np.int32)


def times(path):
    """Return when each frame is shown, in exact seconds."""
    listing = ffmpeg("-i", f"file:{path}", "-map", "0:v", "-c", "copy", "-f", "framecrc", "-").stdout.decode()
    base = Fraction(re.search(r"#tb 0: (\S+)", listing)[1])
    return sorted(int(line.split(",")[2]) * base for line in listing.splitlines() if not line.startswith("#"))


def samples(path):
    return np.frombuffer(ffmpeg("-i", f"file:{path}", "-f", "f32le", "-").stdout, "<f4").reshape(-1, 2)


def onsets(sound, threshold=0.1):
    """Return the times at which separate sounds begin."""
    loud = np.flatnonzero(np.abs(sound).max(axis=1) > threshold * np.abs(sound).max())
    return loud[np.diff(loud, prepend=-(10**9)) > 9600] / 48_000


def loudness(path):
    """Return integrated LUFS and the true peak in dB, as ffmpeg's ebur128 measures them."""
    log = ffmpeg("-i", f"file:{path}", "-vn", "-af", "ebur128=peak=true", "-f", "null", "-").stderr.decode()
    summary = log.rpartition("Summary:")[2]
    return tuple(float(re.search(rf"{name}:\s+(\S+)", summary)[1]) for name in ("I", "Peak"))
