"""The arguments that every way of filming takes."""

from collections.abc import Mapping, Set
from fractions import Fraction
from typing import TypedDict

from replaykit.camera.loading import CameraLike, ParsedScript
from replaykit.core.options import Size
from replaykit.core.progress import Progress
from replaykit.simulation.contract import SimLike


class PageOptions(TypedDict, total=False):
    """What films and pages share. One that is None or left out comes from the script, or is the default.

    Attributes:
        sim: as for `Playback`.
        camera: a script's file, the name of a ready-made one, or a script's data. By default, the director's.
        size: `(1920, 1080)`, `"1920x1080"`, or a name such as `"720p"`, `"4k"` or `"vertical"`.
        look: `day`, `dusk` or `night`.
        background: a colour, as a name or `"#rrggbb"`, in place of the sky and the floor; or `"transparent"`.
        hud: whether to show the scores and the clock.
        view: the player, by number or team name, whose fog of war to film through.
        picture: whether to show the game's own picture, where it has a scene too.
        allow_divergence: whether to film on, with a warning, when the match does not play as recorded.
        progress: called with a stage's name, how much of it is done, and how much there is.
    """

    sim: SimLike
    camera: CameraLike | ParsedScript | None
    size: str | Size | None
    look: str | None
    background: str | tuple[float, float, float] | None
    hud: bool | None
    view: int | str | None
    picture: bool | None
    allow_divergence: bool | None
    progress: Progress | None


class Options(PageOptions, total=False):
    """What all that has frames shares.

    Attributes:
        fps: a number, a Fraction, or text such as `"30000/1001"`.
        quality: `draft`, `standard` or `high`.
    """

    fps: str | float | Fraction | None
    quality: str | None


class FrameOptions(Options, total=False):
    """What `render` and `still` share.

    Attributes:
        render_pass: what to draw in place of the whole picture: `depth`, `ids`, `normals`, `clean` or `overlays`.
    """

    render_pass: str | None


def check_keywords(options: Mapping[str, object], known: Set[str]) -> None:
    """Refuse a keyword as Python would, which it does not do for `**options`."""
    if unknown := options.keys() - known:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
