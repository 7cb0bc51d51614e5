"""Runs ffmpeg, and reports its own reason when it fails."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import imageio_ffmpeg
import numpy as np
from numpy.typing import NDArray

from replaykit.core.errors import MachineError
from replaykit.core.processes import Subprocess, describe_exit

_PIPE_BYTES = 2**20
_ADVICE = "reinstall imageio-ffmpeg, or set IMAGEIO_FFMPEG_EXE to a working ffmpeg"


def executable() -> str:
    try:
        name = str(imageio_ffmpeg.get_ffmpeg_exe())
    except RuntimeError:
        raise MachineError(f"there is no ffmpeg; {_ADVICE}") from None
    return str(Path(name).absolute()) if os.sep in name else name


def url(path: Path) -> str:
    """Name a file so that ffmpeg cannot take it for an option or a protocol."""
    return f"file:{path.absolute()}"


class Ffmpeg:
    """One run of ffmpeg. Leaving its `with` block stops it, if it has not finished. `job` is for messages."""

    def __init__(self, arguments: Sequence[str], job: str, folder: Path | None = None) -> None:
        command = [executable(), "-hide_banner", "-nostdin", "-loglevel", "error", "-y", *arguments]
        self._job = job
        try:
            self._process = Subprocess(command, cwd=folder, bufsize=0, pipesize=_PIPE_BYTES)
        except OSError as error:
            raise MachineError(f"cannot run ffmpeg at {command[0]}: {error.strerror}; {_ADVICE}") from None

    def feed(self, array: NDArray[np.generic]) -> None:
        data = array.data.cast("B")
        try:
            while data:
                data = data[self._process.stdin.write(data) :]
        except OSError:
            raise self._failure() from None

    def finish(self) -> str:
        """Wait for the end, and return what ffmpeg printed."""
        self._process.stdin.close()
        if self._process.wait():
            raise self._failure()
        return self._process.printed()

    def stop(self) -> None:
        self._process.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.close()
        self._process.stdin.close()

    def _failure(self) -> MachineError:
        ending = describe_exit(self._process.wait() or 0)
        printed = self._process.printed().splitlines()
        lines = dict.fromkeys(re.sub(r" @ 0x\w+", "", line) for line in printed if line.strip())
        reason = "\n".join(list(lines)[:6]) or f"it {ending}"
        return MachineError(f"ffmpeg could not {self._job}: {reason}")


def run(arguments: Sequence[str], job: str) -> str:
    with Ffmpeg(arguments, job) as ffmpeg:
        return ffmpeg.finish()


def version() -> str:
    return run(["-version"], "give its version").partition(" Copyright")[0].removeprefix("ffmpeg version ")


def major_version() -> str:
    """Return what builds for different systems share. One that is of no release has only its whole version."""
    whole = version()
    release = re.match(r"n?(\d+)\.", whole)
    return release[1] if release else whole


def listed_encoders() -> frozenset[str]:
    """Return the encoders that ffmpeg was built with. One for hardware may still not open."""
    names = re.findall(r"^ [VA][A-Z.]{5} (\w\S*)", run(["-encoders"], "list its encoders"), re.MULTILINE)
    if not names:
        raise MachineError(f"{executable()} does not answer as ffmpeg does; {_ADVICE}")
    return frozenset(names)
