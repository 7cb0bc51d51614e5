"""The commands that write and check camera scripts."""

import warnings
from pathlib import Path
from typing import Any

import click

from replaykit.cli import flags
from replaykit.cli.terminal import counted, print_json, print_problem, print_result, print_table, progress_bar
from replaykit.core.errors import ReplaykitWarning, UsageError
from replaykit.core.times import format_time

_KINDS = {
    "crowd": "a crowd",
    "subjects": "a few subjects",
    "board": "a board",
    "robot": "a robot",
    "picture": "it draws itself",
}
_script = click.argument("script", metavar="SCRIPT")


@click.command()
@flags.replay
@flags.output("The script to write.")
@click.option("--highlights", metavar="T", help="Show only the best moments, in a film of exactly this length.")
@click.option(
    "--kind",
    metavar="KIND",
    help="The kind of match: crowd, subjects, board or robot.  [default: the game's, or the director's guess]",
)
@click.option("--music", type=flags.PATH, metavar="FILE", help="Add this music to the film, and cut on its beats.")
@flags.size
@flags.sim
@flags.allow_divergence
@flags.force
def direct(
    file: Path,
    out: Path,
    highlights: str | None,
    kind: str | None,
    music: Path | None,
    size: str | None,
    sim: Any,
    allow_divergence: bool,
    force: bool,
) -> None:
    """Write a camera script for a replay, for you to edit.

    \b
    Example:
      replaykit direct match.rkr --highlights 45s -o reel.yaml
    """
    from replaykit.film.directing import write_script

    with progress_bar() as progress:
        direction, length = write_script(
            file, out, highlights, kind, music, size, sim, progress, allow_divergence=allow_divergence, overwrite=force
        )
    print_result(
        f"{out}: {counted(len(direction.plan), 'shot')}, {format_time(length)}, filmed as {_KINDS[direction.kind]}"
    )


@click.group()
def camera() -> None:
    """List, check and export camera scripts."""


@camera.command("list")
@flags.as_json
def list_(as_json: bool) -> None:
    """List the ready-made scripts.

    \b
    Example:
      replaykit camera list
    """
    from replaykit.camera.loading import ready_made

    scripts = [
        {
            "name": name,
            "description": path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# "),
            "path": str(path),
        }
        for name, path in ready_made().items()
    ]
    if as_json:
        print_json(scripts)
    else:
        print_table((each["name"], each["description"]) for each in scripts)


@camera.command()
def schema() -> None:
    """Print the scripts' JSON Schema, for editors.

    \b
    Example:
      replaykit camera schema > camera.schema.json
    """
    from replaykit.camera.script import json_schema

    print_json(json_schema())


@camera.command()
@_script
@click.option(
    "--replay", type=flags.PATH, metavar="FILE", help="Also check times, targets and views against this replay."
)
@click.option("--strict", is_flag=True, help="Exit with 2 on a warning.")
@flags.size
@flags.sim
@flags.allow_divergence
@flags.as_json
def check(script: str, replay: Path | None, strict: bool, as_json: bool, **options: Any) -> None:
    """Find what is wrong with a script. This does not need OpenGL.

    \b
    Example:
      replaykit camera check trailer.yaml --replay match.rkr
    """
    from replaykit.film.script_tools import check_script

    with warnings.catch_warnings(record=True) as caught, progress_bar() as progress:
        warnings.simplefilter("always", ReplaykitWarning)
        shots, length = check_script(script, replay, progress=progress, **options)
    messages = list(dict.fromkeys(str(warning.message) for warning in caught))
    for message in messages:
        print_problem("warning", message)
    if as_json:
        print_json({"shots": shots, "seconds": None if length is None else float(length), "warnings": messages})
    else:
        facts = [counted(shots, "shot"), *([] if length is None else [format_time(length)])]
        facts.append(counted(len(messages), "warning") if messages else "no warnings")
        print_result(f"{script}: {', '.join(facts)}")
    raise SystemExit(UsageError.exit_code if strict and messages else 0)


@camera.command()
@_script
@click.option("--replay", type=flags.PATH, metavar="FILE", required=True)
@flags.output("The .json or .gltf file to write.")
@flags.size
@flags.fps
@flags.view
@flags.sim
@flags.allow_divergence
def export(script: str, replay: Path, out: Path, **options: Any) -> None:
    """Write the camera at every frame, for another renderer.

    \b
    Example:
      replaykit camera export orbit --replay match.rkr -o camera.gltf
    """
    from replaykit.film.script_tools import export_camera

    with progress_bar() as progress:
        frames = export_camera(replay, out, camera=script, progress=progress, **options)
    print_result(f"{out}: {counted(frames, 'frame')}")


COMMANDS = [direct, camera]
