"""All that there is to draw at one moment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from replaykit.core.columns import Pixels
from replaykit.core.readouts import Readouts
from replaykit.scene.actors import NO_ACTORS, ActorMotion, ActorTable
from replaykit.scene.cues import CueRows
from replaykit.scene.drawing_tables import Drawings
from replaykit.scene.fog import Fog
from replaykit.scene.world import World

Effects = Mapping[str, CueRows]
"""Cues by the effect that draws them. It may hold some that do not show yet, or any more."""


@dataclass(frozen=True, eq=False)
class Frame:
    """The film, the window and every test draw from this, and from nothing else of the match.

    Attributes:
        time: replay time, in seconds. Effects and waves are functions of it.
        effects: frames that are close in time should share one object, which a renderer then sorts only once.
        picture: ready-made pixels, such as a game's own. They take the place of the world and all in it.
        readouts: the scores.
        tick: the last that `time` has reached.
        ghosts: the actors of other replays. They are drawn all in their own colour, and cast no shadows.
        motion, fraction: if given, the rows of `actors` are `motion.at(fraction)`, which a GPU works out for itself.
    """

    time: float
    world: World
    actors: ActorTable = NO_ACTORS
    effects: Effects = field(default_factory=dict)
    fog: Fog | None = None
    picture: Pixels | None = None
    readouts: Readouts = field(default_factory=dict)
    tick: int = 0
    drawings: Drawings = field(default_factory=Drawings)
    ghosts: Sequence[ActorTable] = ()
    motion: ActorMotion | None = None
    fraction: float = 0.0
