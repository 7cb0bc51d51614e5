"""The command that looks the machine over."""

import sys
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

from replaykit.cli import flags
from replaykit.cli.terminal import print_json, print_table
from replaykit.core.errors import MachineError


@click.command()
@flags.as_json
def doctor(as_json: bool) -> None:
    """Check OpenGL and the video encoders. It says how to get what is missing.

    \b
    Example:
      replaykit doctor
    """
    from replaykit.replay.platforms import this_machine
    from replaykit.simulation.loading import installed_names

    report: dict[str, Any] = {"platform": this_machine(), "simulations": installed_names(), "problems": []}
    report |= {"gl": None, "gl_devices": {}, "ffmpeg": None, "encoders": {}, "hardware_encoders": {}}
    for examine in (_examine_gl, _examine_ffmpeg):
        try:
            examine(report)
        except MachineError as error:
            report["problems"].append(str(error))
    if as_json:
        print_json(report)
    else:
        print_table(
            [
                *report["platform"].items(),
                ("simulations", ", ".join(report["simulations"]) or "none"),
                ("OpenGL", report["gl"] or "none"),
                *((f"  device {number}", name) for number, name in report["gl_devices"].items()),
                ("ffmpeg", report["ffmpeg"] or "none"),
                *((f"  {codec}", encoder or "missing") for codec, encoder in report["encoders"].items()),
                ("  hardware", ", ".join(filter(None, report["hardware_encoders"].values())) or "none that opens"),
                *(("PROBLEM", " ".join(problem.split())) for problem in report["problems"]),
            ]
        )
    raise SystemExit(MachineError.exit_code if report["problems"] else 0)


def _examine_gl(report: dict[str, Any]) -> None:
    from replaykit.rendering.context import devices, probe_device

    if sys.platform == "linux":
        report["gl_devices"] = dict(devices([]))
    report["gl"] = probe_device()


def _examine_ffmpeg(report: dict[str, Any]) -> None:
    from replaykit.encode import ffmpeg
    from replaykit.encode.codecs import CODECS, Encoding

    ffmpeg.listed_encoders()
    report["ffmpeg"] = f"{ffmpeg.version()} at {ffmpeg.executable()}"
    for name, codec in CODECS.items():
        encoding = Encoding.choose(
            Path("trial.mov" if name == "prores" else "trial.mkv"), (256, 256), Fraction(30), name, None, None
        )
        for key in ("encoders", "hardware_encoders")[: 1 + bool(codec.hardware)]:
            try:
                report[key][name] = encoding.tried(hardware=key != "encoders").encoder
            except MachineError as error:
                report[key][name] = None
                if (key, name) == ("encoders", "h264"):
                    report["problems"].append(str(error))


COMMANDS = [doctor]
