"""The arguments that several commands share."""

import functools
import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import click
from click.shell_completion import CompletionItem

from replaykit.cli.terminal import keep_stdout_for_json
from replaykit.core.errors import UsageError
from replaykit.core.options import LOOKS, PASSES, QUALITIES
from replaykit.core.output import check_output
from replaykit.core.processes import USUAL_TIMEOUT_SECONDS
from replaykit.core.times import parse_span

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)

replay = click.argument("file", type=PATH)
force = click.option("--force", is_flag=True, help="Replace the output if it exists.")


keyframes = click.option(
    "--keyframes/--no-keyframes", default=True, help="Store states, for fast seeking.  [default: store]"
)


def _json_chosen(context: click.Context, _parameter: click.Parameter, chosen: bool) -> bool:
    if chosen and not context.resilient_parsing:
        keep_stdout_for_json(context)
    return chosen


as_json = click.option("--json", "as_json", is_flag=True, callback=_json_chosen, help="Print JSON, for programs.")


def token(description: str) -> Callable[[F], F]:
    return click.option("--token", metavar="TEXT", envvar="REPLAYKIT_TOKEN", help=description)


def given(*names: str) -> bool:
    """Whether any of these parameters was typed, and not left to its default."""
    source = click.get_current_context().get_parameter_source
    return any(source(name) is click.core.ParameterSource.COMMANDLINE for name in names)


def check_spares_sim(out: Path, sim: object) -> None:
    """Even with --force, a recording must not replace the game's own file."""
    if isinstance(sim, str) and ":" in sim:
        check_output(out, [Path(sim.rpartition(":")[0])])


def check_junit(report: Path | None, replays: Sequence[Path]) -> None:
    if report:
        check_output(report, replays)
        if report.suffix.lower() == ".rkr":
            raise UsageError(f"--junit {report} would replace a replay; give the report's name, such as replays.xml")


def output(description: str, default: str | None = None) -> Callable[[F], F]:
    need: dict[str, Any] = {"default": default, "show_default": True} if default else {"required": True}
    return click.option("-o", "--output", "out", type=PATH, metavar="OUT", help=description, **need)


def words(name: str, choices: Sequence[str], *aliases: str, **settings: Any) -> Callable[[F], F]:
    """An option whose word the shell can complete. Whoever uses it checks it, in any letter case."""

    def complete(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
        return [choice for choice in choices if choice.startswith(typed)]

    return click.option(name, *aliases, metavar="|".join(choices), shell_complete=complete, **settings)


def camera(description: str) -> Callable[[F], F]:
    def complete(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[CompletionItem]:
        from replaykit.camera.loading import ready_made

        names = [CompletionItem(name) for name in ready_made() if typed and name.startswith(typed)]
        return names or [CompletionItem(typed, type="file")]

    return click.option("--camera", metavar="NAME|FILE", shell_complete=complete, help=description)


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _options(_context: click.Context, parameter: click.Parameter, settings: tuple[str, ...]) -> dict[str, Any]:
    flag = parameter.opts[0]
    options: dict[str, Any] = {}
    for setting in settings:
        key, equals, text = (part.strip() for part in setting.partition("="))
        if not (key and equals):
            raise UsageError(f"{flag} {setting}: write it as key=value, such as units=5000")
        if key in options:
            raise UsageError(f"{flag} gives {key} twice")
        if re.fullmatch(r"-?\d+(,\d+)+", text):
            raise UsageError(f"{flag} {setting}: write a number without commas, or a list in brackets")
        try:
            options[key] = json.loads(text.lower() if text.lower() in ("true", "false") else text)
        except (ValueError, RecursionError):
            options[key] = text
    return options


def _seconds(_context: click.Context, _parameter: click.Parameter, text: str) -> float:
    if (span := parse_span(text)).ticks or not span.seconds:
        raise UsageError(f"--timeout is {text}; give a time above 0, such as 30s")
    return float(span.seconds)


def sim(command: F) -> F:
    """Add --sim and --sim-command, which reach the command as one argument, `sim`."""

    @click.option("--sim", metavar="S", help="The simulation: an installed name, module:Class or file.py:Class.")
    @click.option("--sim-command", metavar="'PROGRAM'", help="A simulation in another process, in any language.")
    @functools.wraps(command)
    def choosing(*, sim: str | None, sim_command: str | None, **others: Any) -> Any:
        if sim_command is None:
            from replaykit.simulation.loading import anchored

            return command(sim=anchored(sim), **others)
        if sim:
            raise UsageError("give either --sim or --sim-command, not both")
        from replaykit.adapters.remote import Program

        # A little sooner than a worker's own limit, so that the error can include the program's stderr.
        return command(sim=Program(sim_command, 0.8 * others.get("timeout", USUAL_TIMEOUT_SECONDS)), **others)

    return cast(F, choosing)


def settings(flag: str, name: str, metavar: str, description: str) -> Callable[[F], F]:
    """An option that may be given again, each time with a key and its value."""
    return click.option(flag, name, metavar=metavar, multiple=True, callback=_options, help=description)


def timeout_of(seconds: float) -> Callable[[F], F]:
    description = "The longest that one tick may take."
    return click.option(
        "--timeout", metavar="T", default=f"{seconds:g}s", show_default=True, callback=_seconds, help=description
    )


game_options = settings(
    "--set",
    "options",
    "KEY=VALUE",
    "Set an option of the game. VALUE is read as JSON, or else as text. May be repeated.",
)
setup = together(
    click.option("--seed", type=int, default=0, show_default=True, help="The seed of the game's randomness."),
    click.option("--players", type=int, default=2, show_default=True, help="The count of players."),
    game_options,
)
timeout = timeout_of(USUAL_TIMEOUT_SECONDS)
junit = click.option("--junit", type=PATH, metavar="FILE", help="Write a JUnit report too.")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Use the workers of this Dask scheduler.")
size = click.option(
    "--size",
    metavar="WxH",
    help="The picture's size in pixels, or 720p, 1080p, 4k, 8k, vertical, square.  [default: 1080p]",
)
fps = click.option("--fps", metavar="F", help="Frames a second, such as 60 or 30000/1001.  [default: 30]")
allow_divergence = click.option(
    "--allow-divergence", is_flag=True, help="Continue even if the match does not play as recorded."
)

view = click.option(
    "--view", metavar="PLAYER", help="Show only what this player can see. Give a number or a team's name."
)
render_pass = words(
    "--pass", PASSES, "render_pass", help="Draw only this part of the picture, or these numbers for each pixel."
)
own_picture = click.option("--picture", is_flag=True, help="Show the game's own picture() in place of its 3D scene.")
part = together(
    click.option(
        "--from",
        "start",
        metavar="T",
        help="Start at this time. With --camera it counts from the film's start, and without, from the match's start.",
    ),
    click.option("--to", "end", metavar="T", help="Stop at this time, which counts as --from does."),
)

_finish = together(
    words("--quality", QUALITIES, help="Higher is slower.  [default: standard]"),
    words("--look", LOOKS, help="The sky and the light.  [default: the game's]"),
    click.option("--hud/--no-hud", default=None, help="Show the scores and the clock, or not.  [default: show]"),
)
window = together(
    click.option("--size", metavar="WxH", help="The window's size when it opens.  [default: 720p]"), _finish
)
picture_but_camera = together(
    size,
    fps,
    _finish,
    click.option("--background", metavar="B", help="A colour in place of the sky and the floor, or transparent."),
    view,
    own_picture,
    sim,
    allow_divergence,
)
picture = together(
    camera(
        "A camera script's file, or a name from `replaykit camera list`.  [default: the director chooses the shots]"
    ),
    picture_but_camera,
)
