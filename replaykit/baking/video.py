"""A game's own pictures as H.264, in RGB so that one pixel's colour never runs into the next."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from replaykit.baking.limits import MAX_VIDEO_BYTES, MAX_VIDEO_SIDE
from replaykit.core.columns import Pixels
from replaykit.core.errors import ContractError, MachineError
from replaykit.core.temporary import scratch_folder, temporary_file_errors

_MOST_EXACT_PIXELS = 400 * 400
"""A smaller picture is enlarged in a film, where any error would show."""
_CRF = 12


def check_picture(picture: Pixels) -> None:
    height, width, _ = picture.shape
    if max(width, height) > MAX_VIDEO_SIDE or picture.nbytes > MAX_VIDEO_BYTES:
        raise ContractError(f"its picture is {width:,} by {height:,}, which is too large")


def encode_video(pictures: Sequence[Pixels]) -> dict[str, Any]:
    """The pictures are all of one size."""
    from replaykit.encode.ffmpeg import Ffmpeg, url

    height, width, _ = pictures[0].shape
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{width}x{height}", "-i", "pipe:0"]
    quality = ["-crf", "0" if width * height <= _MOST_EXACT_PIXELS else str(_CRF)]
    # One thread gives the same bytes on every machine. The filter drops the encoder's note of its settings.
    form = ["-c:v", "libx264rgb", "-preset", "veryfast", "-threads", "1", "-bsf:v", "filter_units=remove_types=6"]
    with scratch_folder() as folder:
        with Ffmpeg([*source, *form, *quality, "-f", "h264", url(folder / "video")], "bake the pictures") as ffmpeg:
            for picture in pictures:
                ffmpeg.feed(np.ascontiguousarray(picture))
            ffmpeg.finish()
        return {"width": width, "height": height, "h264": (folder / "video").read_bytes()}


def decode_video(data: Mapping[str, Any], count: int) -> Pixels:
    """Return `count` pictures. Raises ValueError if the data does not hold them."""
    from replaykit.encode.ffmpeg import run, url

    width, height = data["width"], data["height"]
    if not all(type(side) is int and 0 < side <= MAX_VIDEO_SIDE for side in (width, height)):
        raise ValueError("their pictures have an invalid size")
    if count * width * height * 3 > MAX_VIDEO_BYTES:
        raise ValueError(f"their pictures would take more than {MAX_VIDEO_BYTES:,} bytes")
    with scratch_folder() as folder:
        with temporary_file_errors():
            (folder / "video").write_bytes(data["h264"])
        # With its format given, the stream cannot pose as a playlist that names other files.
        source = ["-max_pixels", str((width + 64) * (height + 64)), "-f", "h264", "-i", url(folder / "video")]
        form = ["-frames:v", str(count), "-fps_mode", "passthrough", "-s", f"{width}x{height}", "-pix_fmt", "rgb24"]
        try:
            run([*source, *form, "-f", "rawvideo", url(folder / "pixels")], "read the baked pictures")
        except MachineError as error:
            if "No space left" in str(error) or not str(error).startswith("ffmpeg could not"):
                raise
            raise ValueError(str(error)) from None
        pixels = np.fromfile(folder / "pixels", np.uint8)
    if len(pixels) != count * height * width * 3:
        raise ValueError(f"their video has fewer than {count:,} pictures")
    return pixels.reshape(count, height, width, 3)
