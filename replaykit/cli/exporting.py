"""The command that exports a film's scene, for Blender."""

from pathlib import Path
from typing import Any

import click

from replaykit.cli import flags
from replaykit.cli.terminal import counted, kilobytes, print_note, print_result, progress_bar
from replaykit.core.commands import join_command
from replaykit.core.options import LOOKS


@click.command()
@flags.replay
@flags.output("The .glb file to write. A script that opens it in Blender goes beside it, as OUT.py.")
@flags.camera(
    "A camera script's file, or a name from `replaykit camera list`.  [default: the director chooses the shots]"
)
@flags.part
@click.option("--team", "teams", metavar="TEAM", multiple=True, help="Keep this team's actors. May be repeated.")
@click.option("--unit", "units", metavar="ID|NAME", multiple=True, help="Keep this actor. May be repeated.")
@click.option("--nearest", type=int, metavar="N", help="Keep only the N actors that stay nearest to the camera.")
@click.option("--view", metavar="PLAYER", help="Keep only the actors that this player sees, by number or team name.")
@flags.size
@flags.fps
@flags.words("--look", LOOKS, help="The sky and the light.  [default: the game's]")
@flags.sim
@flags.allow_divergence
def export(
    file: Path,
    out: Path,
    start: str | None,
    end: str | None,
    teams: tuple[str, ...],
    units: tuple[str, ...],
    nearest: int | None,
    **options: Any,
) -> None:
    """Write a film's 3D scene as glTF, for Blender.

    The file has the stage, the camera and up to 10,000 actors, with their motion.
    Choose fewer with --nearest, --team or --unit.

    \b
    Example:
      replaykit export match.rkr --camera orbit --to 0:10 --nearest 500 -o shot.glb
    """
    from replaykit.export.choice import ActorChoice
    from replaykit.export.job import export_scene

    path, choice = out.absolute(), ActorChoice(teams, units, nearest)
    with progress_bar() as progress:
        script, frame_range, actors = export_scene(file, out, start, end, choice, progress=progress, **options)
    frames = f"{counted(frame_range.frames, 'frame')} at {float(frame_range.fps):g} a second"
    print_result(f"{out}: {counted(actors, 'actor')}, {frames}, {kilobytes(path.stat().st_size)}")
    print_note(f"to open it with its camera set up: blender --python {join_command([str(out.with_name(script.name))])}")


COMMANDS = [export]
