"""Which container and codec a name asks for, and how ffmpeg is told so."""

import os
import platform
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np

from replaykit.core.errors import MachineError, UsageError, suggest, warn
from replaykit.core.options import Size, parse_choice
from replaykit.encode.ffmpeg import Ffmpeg, listed_encoders
from replaykit.encode.frame_files import FRAME_ENDINGS, FRAME_NUMBER

PRESETS = ("ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow")
THREADS_VARIABLE = "REPLAYKIT_ENCODER_THREADS"
QUICK_X264 = "bframes=1:b-adapt=0:partitions=i8x8,i4x4:me=dia:subme=1:weightp=0"
"""For when no preset is given. With these, `veryfast` takes 60% of the time for the same quality, in a larger file."""
_USUAL_PRESET = "veryfast"
_BITS_A_PIXEL_AT_18 = 0.3
_REORDERED_FRAMES = 4
_NVENC_ADVICE = (
    "for an NVIDIA card, each ffmpeg needs a driver about as new as itself (610 for ffmpeg 9), so update the driver or "
    "use an older ffmpeg; in a container, NVIDIA_DRIVER_CAPABILITIES must have video and compute"
)


class Codec(NamedTuple):
    """`encoders` and `hardware` are in order of preference. `crf` is the default and the highest, if it has one.

    `alpha_pixels` is its pixel format with an alpha, if it has one.
    """

    encoders: tuple[str, ...]
    pixels: str
    crf: tuple[int, int] | None = None
    hardware: tuple[str, ...] = ()
    alpha_pixels: str = ""


def _chips(codec: str) -> tuple[str, ...]:
    return tuple(f"{codec}_{maker}" for maker in ("nvenc", "videotoolbox", "qsv", "amf"))


CODECS = {
    "h264": Codec(("libx264",), "yuv420p", (18, 51), _chips("h264")),
    "hevc": Codec(("libx265",), "yuv420p", (20, 51), _chips("hevc")),
    "av1": Codec(("libsvtav1", "libaom-av1"), "yuv420p", (26, 63), _chips("av1")),
    "vp9": Codec(("libvpx-vp9",), "yuv420p", (24, 63), alpha_pixels="yuva420p"),
    "prores": Codec(("prores_ks",), "yuv422p10le", alpha_pixels="yuva444p10le"),
    "ffv1": Codec(("ffv1",), "bgr0", alpha_pixels="bgra"),
}
_OTHER_NAMES = {"h.264": "h264", "x264": "h264", "avc": "h264", "h.265": "hevc", "h265": "hevc", "x265": "hevc"}


class Container(NamedTuple):
    """`codecs` starts with the default."""

    muxer: str
    codecs: tuple[str, ...] = ()
    sound: str = ""


CONTAINERS = {
    ".mp4": Container("mp4 -movflags +faststart", ("h264", "hevc", "av1"), "aac -b:a 256k"),
    ".webm": Container("webm", ("vp9", "av1"), "libopus -b:a 192k"),
    ".mov": Container("mov -movflags +faststart", ("prores", "h264", "hevc"), "pcm_s16le"),
    ".mkv": Container("matroska", ("ffv1", "h264", "hevc", "av1", "vp9"), "flac"),
    # A GIF's palette needs the whole film, so that is first made losslessly.
    ".gif": Container("nut", ("ffv1",)),
    ".wav": Container("wav -rf64 auto", sound="pcm_s16le"),
    **dict.fromkeys(FRAME_ENDINGS, Container("")),
}


@dataclass(frozen=True)
class Encoding:
    """How a film will be stored."""

    ending: str
    size: Size
    fps: Fraction
    codec: str = ""
    encoder: str = ""
    preset: str | None = None
    crf: int = 0
    alpha: bool = False

    @classmethod
    def choose(
        cls,
        out: Path,
        size: Size,
        fps: Fraction,
        codec: str | None,
        preset: str | None,
        crf: int | None,
        *,
        alpha: bool = False,
    ) -> "Encoding":
        ending = out.suffix.lower()
        if ending not in CONTAINERS:
            raise UsageError(f"{out}: the file extension picks the format; {suggest(ending, CONTAINERS)}")
        if ending in FRAME_ENDINGS and len(FRAME_NUMBER.findall(out.name)) != 1:
            raise UsageError(
                f"{out}: number the frames, as in {out.stem}%05d{ending}; for one picture, use `still` or --at"
            )
        if ending == ".gif" and fps > 50:
            raise UsageError(f"{out}: a GIF plays at up to 50 frames a second; give a lower --fps")
        allowed = CONTAINERS[ending].codecs
        if codec is not None:
            codec = parse_choice(_OTHER_NAMES.get(codec.lower(), codec), CODECS, "codec")
            if codec not in allowed:
                endings = " or ".join(name for name, each in CONTAINERS.items() if codec in each.codecs and each.sound)
                raise UsageError(f"{out}: {ending} cannot hold {codec}; end the name with {endings}")
        codec = codec or next(iter(allowed), "")
        if alpha and (ending == ".gif" or (codec and not CODECS[codec].alpha_pixels)):
            raise UsageError(
                f"{out}: {'a GIF' if ending == '.gif' else codec} cannot hold a transparent picture; "
                "use .mov (ProRes 4444), .webm (VP9), .mkv (FFV1) or %05d.png, with no --codec; "
                "for several replays, give --format"
            )
        rates = CODECS[codec].crf if codec else None
        if rates is None and (crf is not None or preset is not None):
            kind = f"{ending} files in {codec}" if len(allowed) > 1 else f"{ending} files"
            raise UsageError(f"{out}: --crf and --preset do not apply to {kind}")
        if rates and crf is not None and not 0 <= crf <= rates[1]:
            raise UsageError(f"--crf is {crf}; for {codec} give from 0 (best) to {rates[1]}")
        if codec and CODECS[codec].pixels.startswith("yuv") and (size[0] % 2 or size[1] % 2):
            even = f"{size[0] + size[0] % 2}x{size[1] + size[1] % 2}"
            raise UsageError(f"{codec} cannot store the odd size {size[0]}x{size[1]}; give even sides, such as {even}")
        if codec == "h264" and crf == 0:
            warn(
                f"{out}: --crf 0 makes H.264 lossless, in the profile High 4:4:4 Predictive, which many players, "
                "browsers and phones refuse; --crf 1 looks the same and plays everywhere"
            )
        crf = (rates[0] if rates else 0) if crf is None else crf
        preset = parse_choice(preset, PRESETS, "preset") if preset else None
        return cls(ending, size, fps, codec, preset=preset, crf=crf, alpha=alpha)

    @property
    def container(self) -> Container:
        return CONTAINERS[self.ending]

    @property
    def has_picture(self) -> bool:
        return self.ending != ".wav"

    @property
    def is_sequence(self) -> bool:
        """Whether each frame is a file."""
        return self.ending in FRAME_ENDINGS

    @property
    def takes_yuv(self) -> bool:
        """Whether NV12 holds all that it would store of a frame."""
        return bool(self.codec) and CODECS[self.codec].pixels == "yuv420p" and not self.alpha

    @property
    def has_sound(self) -> bool:
        return bool(self.container.sound)

    def tried(self, *, hardware: bool = False) -> "Encoding":
        """Return this with the first encoder that really encodes a frame."""
        if hardware and not (self.codec and CODECS[self.codec].hardware):
            raise UsageError("--hardware applies to h264, hevc and av1")
        listed = listed_encoders() if self.container.muxer else frozenset()
        if not self.codec:
            return self
        wanted = CODECS[self.codec].hardware if hardware else CODECS[self.codec].encoders
        failures = []
        for trial in (replace(self, encoder=encoder) for encoder in wanted if encoder in listed):
            try:
                with Ffmpeg(
                    [*trial.picture_input(), *trial.picture_output(), "-f", "null", "-"], f"start {trial.encoder}"
                ) as run:
                    run.feed(np.zeros(self.size[0] * self.size[1] * 4, np.uint8))
                    run.finish()
            except MachineError as error:
                failures.append(str(error))
            else:
                return trial
        way_out = "set IMAGEIO_FFMPEG_EXE to another ffmpeg"
        if hardware:
            way_out = f"leave out --hardware, or {way_out}"
            if any("nvenc" in failure for failure in failures):
                way_out += f"\n{_NVENC_ADVICE}"
        raise MachineError("\n".join([*(failures or [f"this ffmpeg has none of {', '.join(wanted)}"]), way_out]))

    def picture_input(self, *, yuv: bool = False) -> list[str]:
        pixels = "nv12 -colorspace bt709 -color_range tv" if yuv else "rgba" if self.alpha else "rgb0"
        width, height = self.size
        return f"-f rawvideo -pix_fmt {pixels} -s {width}x{height} -framerate {self.fps} -i pipe:0".split()

    def picture_output(self) -> list[str]:
        codec = CODECS[self.codec]
        pixels = codec.alpha_pixels if self.alpha else "nv12" if self.encoder.endswith("qsv") else codec.pixels
        if pixels.startswith("bgr"):
            filters = f"format={pixels},setparams=colorspace=gbr:color_primaries=bt709:color_trc=bt709:range=pc"
        else:  # ffmpeg's default is BT.601 with no tags, which players show in the wrong colours
            filters = f"scale=out_color_matrix=bt709:out_range=tv,format={pixels},"
            filters += "setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv"
        threads = os.environ.get(THREADS_VARIABLE, "")
        limit = f"-threads {threads} -filter_threads {threads}" if threads.isdecimal() else ""
        return f"-vf {filters} -c:v {self.encoder} {self._tuning()} {self._tag()} {limit}".split()

    def joined_output(self) -> list[str]:
        """Snap each frame to its exact time, which a chunk's container may have rounded."""
        frame = f"({1 / self.fps})"
        snapped = f"round(round(PTS*TB/{frame})*{frame}/TB)"
        # A chunk of a frame or two has no delay for reordering, so the times to decode at are counted afresh.
        decoded = f"round((N-{_REORDERED_FRAMES})*{frame}/TB)" if self.codec in ("h264", "hevc") else snapped
        return f"-c:v copy -bsf:v setts=pts={snapped}:dts={decoded}:duration=round({frame}/TB) {self._tag()}".split()

    def _tag(self) -> str:
        return "-tag:v hvc1" if self.codec == "hevc" and self.ending != ".mkv" else ""

    def _tuning(self) -> str:
        if self.encoder in CODECS[self.codec].hardware:
            return self._hardware_tuning()
        preset, crf = self.preset or _USUAL_PRESET, self.crf
        effort, x264 = PRESETS.index(preset), "stitchable=1" if self.preset else f"stitchable=1:{QUICK_X264}"
        mode, quality = "realtime" if effort < 3 else "good", f"-crf {crf} -b:v 0 -row-mt 1"
        return {
            "libx264": f"-preset {preset} -crf {crf} -x264-params {x264}",
            "libx265": f"-preset {preset} -crf {crf} -x265-params log-level=error",
            "libsvtav1": f"-preset {12 - effort} -crf {max(crf, 1)}",
            "libaom-av1": f"-usage {mode} -cpu-used {min(10 - effort, 8)} {quality}",
            "libvpx-vp9": f"-deadline {mode} -cpu-used {8 - effort} {quality}",
            "prores_ks": f"-profile:v {'4444' if self.alpha else 'hq'} -vendor apl0",
            "ffv1": "-level 3 -g 1",
        }[self.encoder]

    def _hardware_tuning(self) -> str:
        effort, crf, is_av1 = PRESETS.index(self.preset or _USUAL_PRESET), self.crf, self.codec == "av1"
        match self.encoder.partition("_")[2]:
            case "nvenc":
                return f"-preset p{min(effort + 2, 7)} -rc vbr -cq {max(crf, 1)} -b:v 0"
            case "qsv":  # its quality ends at 51 for every codec
                quality = max(round(crf * 51 / 63) if is_av1 else crf, 1)
                return f"-preset {PRESETS[max(effort, 2)]} -global_quality {quality}"
            case "amf":  # it counts the quantisers of AV1 to 255, and its HEVC has no B-frames
                level = round(crf * 255 / 63) if is_av1 else crf
                frames = "ip" if self.codec == "hevc" else "ipb"
                quantisers = " ".join(f"-qp_{kind} {level}" for kind in frames)
                return f"-quality {('speed', 'balanced', 'quality')[effort // 3]} -rc cqp {quantisers}"
        if platform.machine() == "arm64":
            return f"-q:v {max(100 - 2 * crf, 1)}"
        # On an Intel Mac, VideoToolbox takes only a bit rate. Six steps of CRF halve one.
        bits_a_pixel = _BITS_A_PIXEL_AT_18 * 2 ** ((18 - crf) / 6)
        return f"-b:v {round(bits_a_pixel * self.size[0] * self.size[1] * self.fps)}"
