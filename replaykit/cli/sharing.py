"""The command that makes web pages."""

from pathlib import Path
from typing import Any

import click

from replaykit.cli import flags
from replaykit.cli.batches import each_replay
from replaykit.cli.terminal import kilobytes, print_result, progress_bar
from replaykit.core.errors import UsageError
from replaykit.core.options import LOOKS
from replaykit.core.times import format_time


@click.command()
@click.argument("files", metavar="FILE...", type=flags.PATH, nargs=-1, required=True)
@flags.output("The page, ending in .html. For a folder or several replays, the folder of a site.")
@flags.camera(
    "A camera script's file, or a name from `replaykit camera list`.  [default: the director chooses the shots]"
)
@click.option("--view", metavar="PLAYER", help="Keep only what this player saw, by number or team name.")
@click.option(
    "--ghost", is_flag=True, help="Make one page, and draw the other replays' actors translucent in the first replay."
)
@flags.part
@click.option(
    "--tolerance",
    type=float,
    metavar="METRES",
    help="How far an actor may be from its true place.  [default: by the size of the crowd]",
)
@flags.words("--look", LOOKS, help="The sky and the light.  [default: the game's]")
@flags.own_picture
@click.option(
    "--size",
    metavar="WxH",
    help="Shots are framed for this shape. It is also the largest size of a game's own picture.  [default: 1080p]",
)
@flags.sim
@flags.allow_divergence
def share(
    files: tuple[Path, ...],
    out: Path,
    ghost: bool,
    start: str | None,
    end: str | None,
    tolerance: float | None,
    **options: Any,
) -> None:
    """Write a match as one web page. It plays offline in any browser.

    \b
    Example:
      replaykit share match.rkr --from 1:00 --to 1:20 -o match.html
    """
    from replaykit.camera.loading import find_script
    from replaykit.film.comparing import comparison, replays_in
    from replaykit.web.contents import Excerpt
    from replaykit.web.share import Site, write_page

    excerpt, path = Excerpt(start, end, tolerance), out.absolute()
    if ghost:
        files = tuple(replays_in(files))
        if len(files) < 2:
            raise UsageError("--ghost needs a second replay, to show in the first")
        options["camera"] = comparison(files, (), options["camera"], options["sim"], ghost=True, hud=None)
    if ghost or (len(files) == 1 and not files[0].is_dir()):
        with progress_bar() as progress:
            contents = write_page(files[0], out, excerpt, progress=progress, **options)
        within = f", with actors within {contents.tolerance:g} m" if contents.tolerance else ""
        print_result(f"{out}: {format_time(contents.seconds)} in {kilobytes(path.stat().st_size)}{within}")
        return

    def add(file: Path, name: Path) -> None:
        with progress_bar() as progress:
            site.add(file, name, excerpt, progress=progress, **options)
        print_result(str(name.with_suffix(".html")))

    site = Site(out)
    options["camera"] = options["camera"] and find_script(options["camera"])
    try:
        each_replay(files, out, add)
    finally:
        if site.pages:
            print_result(f"{out / site.index.name}: {len(site.pages)} of them, in {kilobytes(site.nbytes)}")


COMMANDS = [share]
