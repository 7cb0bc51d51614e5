"""The commands that make pictures and sound."""

import time
from contextlib import AbstractContextManager
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from replaykit.cli import flags
from replaykit.cli.batches import each_replay
from replaykit.cli.terminal import print_result, print_table, progress_bar
from replaykit.core.errors import UsageError
from replaykit.core.output import check_output
from replaykit.core.stopwatch import Stopwatch
from replaykit.core.times import format_time

if TYPE_CHECKING:
    from replaykit.workers.pool import Pool

_SECTIONS = {
    "simulation": "stepping the game and checking it",
    "scene": "reading the scene and interpolating it",
    "camera": "the edit and the rigs",
    "culling": "choosing and uploading actors and cues",
    "drawing": "OpenGL, with read-back",
    "drawings": "choosing and uploading lines and labels",
    "overlays": "laying out scores, overlays and titles",
    "encoder": "waiting for ffmpeg",
    "survey": "the first pass",
    "sound": "synthesis and mixing",
    "baking": "the ground's mesh, light and shaders",
    "other": "opening the replay and the game, and trying the tools",
}
_delivery = flags.together(
    flags.render_pass,
    click.option(
        "--codec", metavar="C", help="h264, hevc, av1, vp9, prores or ffv1.  [default: by the file's extension]"
    ),
    click.option(
        "--preset",
        metavar="P",
        help="The encoder's effort, from ultrafast to veryslow.  [default: veryfast, and faster settings for h264]",
    ),
    click.option(
        "--crf", type=int, metavar="N", help="The encoder's quality; lower is better.  [default: 18 for h264]"
    ),
    click.option("--hardware", is_flag=True, help="Encode on a GPU or a media chip."),
    click.option(
        "--jobs",
        type=int,
        metavar="N",
        help="How many processes draw.  [default: one for each GPU, or one for every 4 cores]",
    ),
    flags.scheduler,
    click.option(
        "--chunk",
        metavar="T",
        help="Draw the film in chunks of up to this length; 0 draws it in one piece.  "
        "[default: 6s, or 2s at high quality]",
    ),
    click.option(
        "--keep-chunks", is_flag=True, help="Keep OUT.chunks, so that the next run draws only what has changed."
    ),
    click.option("--stems", is_flag=True, help="Write effects, ambience and music too, as WAV files beside OUT."),
    click.option("--shots", is_flag=True, help="Write a file for each shot too, and an OpenTimelineIO timeline."),
    click.option(
        "--handles", metavar="T", help="With --shots: the extra time before and after each shot.  [default: 1s]"
    ),
    click.option("--profile", is_flag=True, help="Print how long each step of a frame took. It uses one process."),
)


@click.command()
@click.argument("files", metavar="FILE...", type=flags.PATH, nargs=-1, required=True)
@flags.output(
    "The file to write. Its extension picks the format: .mp4, .webm, .mov, .mkv, .gif, .wav or %05d.png; "
    "for --pass depth, ids or normals, %05d.exr or %05d.npy. For several replays, a folder."
)
@flags.picture
@flags.part
@_delivery
@click.option(
    "--format",
    "ending",
    metavar="ENDING",
    help="With several replays: the file extension of each film.  [default: mp4; exr for depth, ids and normals]",
)
def render(
    files: tuple[Path, ...], out: Path, ending: str | None, jobs: int | None, scheduler: str | None, **options: Any
) -> None:
    """Film a replay, with sound. After a crash or Ctrl-C, run the same command again to continue.

    \b
    Example:
      replaykit render match.rkr --camera orbit --from 1:00 --to 1:20 -o match.mp4
      replaykit render replays/ --camera orbit --jobs 4 -o films/
    """
    several = len(files) > 1 or files[0].is_dir()
    if ending and not several:
        raise UsageError("--format is for several replays; for one, the extension of -o picks the format")
    with _pool(jobs, scheduler, profile=options["profile"]) as pool:
        if not several:
            _film(files[0], out, pool=pool, **options)
            return
        from replaykit.camera.loading import find_script
        from replaykit.film.batch import batch_ending, batch_output, receipts_in

        suffix = batch_ending(out, ending, options["render_pass"])
        options["camera"] = options["camera"] and find_script(options["camera"])
        with receipts_in(out) as receipts:
            each_replay(
                files,
                out,
                lambda file, name: _film(file, batch_output(name, suffix), pool=pool, receipts=receipts, **options),
            )


@click.command()
@click.argument("files", metavar="A B...", type=flags.PATH, nargs=-1, required=True)
@flags.output("The film, as for render; or with --at, a PNG.")
@click.option(
    "--ghost",
    is_flag=True,
    help="Draw the other replays' actors translucent in the first replay, and not side by side.",
)
@click.option(
    "--plot", "plots", metavar="NAME", multiple=True, help="Plot this readout for every replay, under the picture."
)
@click.option("--at", metavar="T", help="Save only the frame at this film time.")
@flags.camera(
    "A camera script's file, or a name from `replaykit camera list`.  [default: a camera that sees all the replays]"
)
@flags.picture_but_camera
@flags.part
@_delivery
def compare(
    files: tuple[Path, ...],
    out: Path,
    ghost: bool,
    plots: tuple[str, ...],
    at: str | None,
    jobs: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Film up to 16 replays together.

    They share one camera and one clock. A replay that ends early stays at its last tick.

    \b
    Example:
      replaykit compare before.rkr after.rkr --plot Red -o out.mp4
    """
    from replaykit.film.comparing import comparison, replays_in
    from replaykit.film.options import FrameOptions
    from replaykit.film.render import still

    if at is not None and flags.given("stems", "shots", "handles"):
        raise UsageError("--at saves one frame, which has no stems and no shots")
    replays = replays_in(files)
    options["camera"] = comparison(replays, plots, options["camera"], options["sim"], ghost=ghost, hud=options["hud"])
    if at is None:
        with _pool(jobs, scheduler, profile=options["profile"]) as pool:
            _film(replays[0], out, pool=pool, **options)
        return
    with progress_bar() as progress:
        picture = {name: value for name, value in options.items() if name in FrameOptions.__optional_keys__}
        still(replays[0], out, at=at, progress=progress, **picture)
    print_result(str(out))


def _pool(jobs: int | None, scheduler: str | None, *, profile: bool) -> "AbstractContextManager[Pool | None]":
    from replaykit.film.pools import open_pool

    if profile and (scheduler or (jobs or 1) > 1):
        raise UsageError("--profile times one process; leave out --jobs and --scheduler")
    return open_pool(1 if profile else jobs, scheduler)


def _film(file: Path, out: Path, profile: bool = False, **options: Any) -> None:
    from dataclasses import fields

    from replaykit.film.job import Delivery, make_film

    began = time.perf_counter()
    delivery = Delivery(**{each.name: options.pop(each.name) for each in fields(Delivery) if each.name in options})
    with progress_bar() as progress:
        frame_range, stopwatch = make_film(file, out, delivery, progress=progress, **options)
    seconds = time.perf_counter() - began
    print_result(
        f"{out}: {format_time(frame_range.seconds)}, made in {seconds:.1f}s" if frame_range else f"{out}: made before"
    )
    if frame_range and profile:
        _print_profile(stopwatch, frame_range.frames, seconds)


@click.command()
@flags.replay
@flags.output("The PNG to write; for --pass depth, ids or normals, .exr or .npy.")
@click.option(
    "--at",
    metavar="T",
    required=True,
    help="The frame's time. With --camera it counts from the film's start, and without, from the match's start.",
)
@flags.picture
@flags.render_pass
def still(file: Path, out: Path, **options: Any) -> None:
    """Save one frame.

    \b
    Example:
      replaykit still match.rkr --at 1:10 --size 4k --quality high -o poster.png
    """
    from replaykit.film.render import still

    with progress_bar() as progress:
        still(file, out, progress=progress, **options)
    print_result(str(out))


@click.command()
@flags.replay
@flags.output("The PNG to write.")
@flags.picture
@flags.part
def storyboard(file: Path, out: Path, **options: Any) -> None:
    """Save the middle frame of every shot, on one sheet.

    \b
    Example:
      replaykit storyboard match.rkr --camera trailer.yaml -o board.png
    """
    from replaykit.film.storyboard import storyboard

    with progress_bar() as progress:
        storyboard(file, out, progress=progress, **options)
    print_result(str(out))


@click.command()
@flags.output("The film to write.", "demo.mp4")
def demo(out: Path) -> None:
    """Record a battle, and film its highlights.

    \b
    Example:
      replaykit demo -o demo.mp4
    """
    from replaykit.analysis.scale import measure_world
    from replaykit.core.temporary import scratch_folder
    from replaykit.director.direct import DirectorOptions, direct
    from replaykit.director.outline import outline_match
    from replaykit.replay.reader import Replay
    from replaykit.replay.recorder import GameRecorder
    from replaykit.sampling.match import Match

    check_output(out)
    with scratch_folder() as folder:
        replay = folder / "demo.rkr"
        with progress_bar() as progress:
            with GameRecorder(replay, "skirmish", seed=7, players=4, options={"length": 60}) as recorder:
                recorder.play_bots(600, progress)
            match = Match.open(Replay(replay))
            outline = outline_match(match, measure_world(match), progress=progress)
        shots = direct(match, outline, DirectorOptions((1280, 720), Fraction(18))).shots
        _film(replay, out, camera={"shots": shots}, size="720p", look="dusk")


def _print_profile(stopwatch: Stopwatch, frames: int, seconds: float) -> None:
    def row(name: str, wall: int, cpu: int, meaning: str) -> list[str]:
        return [name, f"{wall / frames / 1e6:10.2f}", f"{cpu / frames / 1e6:10.2f}", meaning]

    rows = [row(name, stopwatch.wall[name], stopwatch.cpu[name], meaning) for name, meaning in _SECTIONS.items()]
    wall = round(seconds * 1e9)
    total = row("total", wall, stopwatch.cpu.total(), f"by the clock: {frames / seconds:.1f} frames a second")
    print_table([["", "ms a frame", "own CPU ms", ""], *rows, total])


COMMANDS = [render, compare, still, storyboard, demo]
