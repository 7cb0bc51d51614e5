"""The arguments that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)

replay = click.argument("file", type=PATH)
sim = click.option("--sim", metavar="S", help="The simulation: an installed name, module:Class or file.py:Class.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
force = click.option("--force", is_flag=True, help="Replace the output if it exists.")


def output(description: str, default: str | None = None) -> Callable[[F], F]:
    given: dict[str, Any] = {"default": default, "show_default": True} if default else {"required": True}
    return click.option("-o", "--output", "out", type=PATH, metavar="OUT", help=description, **given)


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


size = click.option("--size", metavar="WxH", help="Or 720p, 1080p, 4k, 8k, vertical, square.  [default: 1080p]")
fps = click.option("--fps", metavar="F", help="Such as 60 or 30000/1001.  [default: 30]")
allow_divergence = click.option(
    "--allow-divergence", is_flag=True, help="Go on if the match does not play as recorded."
)

picture = together(
    click.option(
        "--camera", metavar="NAME|FILE", help="A camera script, or one of `replaykit camera list`.  [default: directed]"
    ),
    size,
    fps,
    click.option("--quality", metavar="draft|standard|high", help="[default: standard]"),
    click.option("--look", metavar="day|dusk|night", help="[default: the game's]"),
    click.option("--hud/--no-hud", default=None, help="Show the scores and the clock, or not.  [default: show]"),
    sim,
    allow_divergence,
)
