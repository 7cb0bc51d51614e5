"""Files that hold one frame: a picture as PNG, and a pass of numbers as OpenEXR or as numpy's .npy."""

import io
import re
from pathlib import Path

import numpy as np
from PIL import Image

from replaykit.core.columns import Raster
from replaykit.core.errors import UsageError, disk_errors
from replaykit.core.options import MEASURES
from replaykit.core.output import atomic_write

FRAME_NUMBER = re.compile(r"%(0\d{1,2})?d")
MEASURE_ENDINGS = (".exr", ".npy")
FRAME_ENDINGS = (".png", *MEASURE_ENDINGS)

_LARGEST_EXACT_ID = 2**24


def check_holds(out: Path, render_pass: str | None) -> None:
    """Refuse a file of numbers for a picture, and any other for a pass of numbers."""
    ending = out.suffix.lower()
    if render_pass in MEASURES and ending not in MEASURE_ENDINGS:
        raise UsageError(f"{out}: --pass {render_pass} gives numbers; end the name with .exr or .npy")
    if render_pass not in MEASURES and ending in MEASURE_ENDINGS:
        raise UsageError(f"{out}: {ending} files are for --pass depth, ids or normals; a picture is a .png")


def frame_path(pattern: Path, number: int) -> Path:
    return pattern.with_name(FRAME_NUMBER.sub(lambda field: field[0] % number, pattern.name))


def save_frame(out: Path, frame: Raster, *, alpha: bool = False) -> None:
    save_bytes(out, frame_bytes(frame, out.suffix.lower(), alpha=alpha))


def save_bytes(out: Path, content: bytes) -> None:
    with atomic_write(out) as draft, disk_errors(out):
        draft.write_bytes(content)


def frame_bytes(frame: Raster, ending: str, *, alpha: bool) -> bytes:
    file = io.BytesIO()
    if ending == ".npy":
        np.save(file, frame)
    elif ending == ".exr":
        _write_exr(file, frame)
    else:
        as_image(frame, alpha=alpha).save(file, "PNG", compress_level=3)
    return file.getvalue()


def as_image(pixels: Raster, *, alpha: bool) -> Image.Image:
    return Image.fromarray(pixels).convert("RGBA" if alpha else "RGB")


def _write_exr(file: io.BytesIO, frame: Raster) -> None:
    """One number a pixel goes in the channel Y, which every reader shows as grey."""
    import OpenEXR

    if frame.dtype.kind == "i" and not -_LARGEST_EXACT_ID <= frame.min() <= frame.max() <= _LARGEST_EXACT_ID:
        largest = max(int(frame.min()), int(frame.max()), key=abs)
        raise UsageError(
            f"an actor has the id {largest}, and OpenEXR's floats are exact only up to {_LARGEST_EXACT_ID:,}; "
            "end the name with .npy"
        )
    channels = {"Y" if frame.ndim == 2 else "RGB": np.ascontiguousarray(frame, np.float32)}
    OpenEXR.File({"compression": OpenEXR.ZIP_COMPRESSION}, channels).write(file)
