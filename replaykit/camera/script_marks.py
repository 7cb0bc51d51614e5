"""The keys of what a script draws on its shots: titles, scores, trails and ghosts."""

from fractions import Fraction
from typing import Annotated

from replaykit.camera.fields import (
    SHARE,
    Color,
    Content,
    File,
    Group,
    Length,
    Named,
    NamesOrSwitch,
    Switch,
    Text,
    choice,
    ranged,
)
from replaykit.camera.script_part import ScriptPart
from replaykit.core.times import NO_TIME, Span

PLACES = ("center", "top", "bottom", "top_left", "top_right", "bottom_left", "bottom_right")

PlaceName = Annotated[str, *choice("place", PLACES)]
TextSize = Annotated[float, *ranged(0.005, 0.5, SHARE)]


class Title(ScriptPart):
    """Text over a shot. `size` is its height as a share of the picture's shorter side."""

    SHORT = "text"
    text: Text
    at: Length = NO_TIME
    duration: Length | None = None
    place: PlaceName | None = None
    size: TextSize | None = None
    color: Color | None = None
    font: Content | None = None


class Hud(ScriptPart):
    """The scores. `show` is on, off, or the readouts to show. `size` is a row's height, as for a title."""

    SHORT = "show"
    show: NamesOrSwitch = True
    place: PlaceName = "top"
    size: TextSize = 0.04
    font: Content | None = None
    clock: Switch = True
    tick: Switch = True

    def over(self, usual: "Hud") -> "Hud":
        """Return this with the keys that it leaves out taken from another. To switch it on keeps a list of readouts."""
        given = {name: getattr(self, name) for name in self.model_fields_set}
        if self.show is True and usual.show is not False:
            given.pop("show", None)
        return usual.model_copy(update={"show": True} | given if usual.show is False else given)


class Trails(ScriptPart):
    """Lines behind some actors. `length` is replay time, and `width` is pixels at 1080p."""

    SHORT = "of"
    of: Group = Named("all")
    length: Length = Span(Fraction(3))
    width: Annotated[float, *ranged(0.1, 200, "px|pixels?")] = 4
    color: Color | None = None


class Ghost(ScriptPart):
    """Another replay's actors, seen through and in one colour."""

    SHORT = "replay"
    replay: File
    name: Text | None = None
    color: Color | None = None
    opacity: Annotated[float, *ranged(0.05, 0.95, SHARE)] = 0.55
