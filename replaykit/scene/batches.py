"""What a simulation shows at one tick: actors, looping sounds and cues, in batches of columns."""

from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from replaykit.core.columns import Floats, floats, fractions, ints, octets, texts
from replaykit.core.errors import ContractError, warn


class Actors:
    """A batch of things that share a model, with a row for each. In an optional column one row may stand for all.

    Args:
        model: `box`, `sphere`, `cone`, `cylinder`, `capsule`, `figure`, or a name in `Stage.models`.
        ids: integers, unique across batches. Between ticks replaykit interpolates by id.
        positions: x, y, z in metres, with y up unless `Stage.up` says otherwise.
        headings: radians about y; 0 faces +z. With z up they turn about z, and 0 faces +x.
        rotations: x, y, z, w quaternions, in place of headings.
        scales: a number or x, y, z for each actor; or one number or one x, y, z for all. For three actors, a tuple
            of three numbers is one x, y, z, and a list or an array is a number for each.
        colors: sRGB from 0 to 1. By default, the team's.
        teams: from 0; -1 for none.
        phases: walk cycles so far. At a whole number a figure's feet are together. A count that falls by over
            half from one tick to the next has wrapped round, as from 0.9 to 0.1. So has one that goes from 0.1 to 0.9,
            rising by over three quarters between 0 and 1.
        jumped: true for an actor that did not travel to where it is.
        healths, items: from 0 to 255, meaning what the game likes. Under fog they reach whoever sees the actor.
        names: what each is called.
        clips: the name of the animation in its model's file that each plays, in a loop; None or "" for none.
        clip_times: seconds into the clip. By default, replay time.
        opacities: from 0, unseen, to 1.
    """

    def __init__(
        self,
        model: str,
        ids: ArrayLike,
        positions: ArrayLike,
        *,
        headings: ArrayLike | None = None,
        rotations: ArrayLike | None = None,
        scales: ArrayLike = 1.0,
        colors: ArrayLike | None = None,
        teams: ArrayLike = -1,
        phases: ArrayLike = 0.0,
        jumped: ArrayLike = False,
        healths: ArrayLike = 0,
        items: ArrayLike = 0,
        names: ArrayLike | None = None,
        clips: ArrayLike | None = None,
        clip_times: ArrayLike | None = None,
        opacities: ArrayLike | None = None,
    ) -> None:
        name = f"Actors({model!r})"
        if headings is not None and rotations is not None:
            raise ContractError(f"{name} has both headings and rotations; give one")
        self.model = model
        self.positions = floats(f"{name}.positions", positions, None, 3)
        count = len(self.positions)
        self.ids = ints(f"{name}.ids", ids, count)
        self.headings = None if headings is None else floats(f"{name}.headings", headings, count)
        self.rotations = None if rotations is None else floats(f"{name}.rotations", rotations, count, 4)
        self.scales = _scales(f"{name}.scales", scales, count, zipped=isinstance(positions, tuple))
        self.colors = None if colors is None else fractions(f"{name}.colors", colors, count, 3)
        self.teams = ints(f"{name}.teams", teams, count)
        self.phases = floats(f"{name}.phases", phases, count)
        self.jumped = ints(f"{name}.jumped", jumped, count) != 0
        self.healths, self.items = octets(f"{name}.healths", healths, count), octets(f"{name}.items", items, count)
        if clips is None and clip_times is not None:
            raise ContractError(f"{name} has clip_times and no clips; say which clip each plays")
        self.names = None if names is None else texts(f"{name}.names", names, count)
        self.clips = None if clips is None else texts(f"{name}.clips", clips, count)
        self.clip_times = None if clip_times is None else floats(f"{name}.clip_times", clip_times, count)
        self.opacities = None if opacities is None else fractions(f"{name}.opacities", opacities, count)

    def __len__(self) -> int:
        return len(self.ids)


class Loops:
    """A sound that goes on, such as an engine's, and rides on each of some actors. `scene()` returns it.

    Args:
        sound: a name in `Stage.cues`. Its sound is played round and round.
        ids: of actors in the same scene.
        volumes: 1 is as the sound is, and 0 is silence.
        pitches: 2 is an octave up, and 0.5 an octave down.
    """

    def __init__(self, sound: str, ids: ArrayLike, *, volumes: ArrayLike = 1.0, pitches: ArrayLike = 1.0) -> None:
        name = f"Loops({sound!r})"
        self.sound = sound
        self.ids = ints(f"{name}.ids", np.ravel(ids) if np.isscalar(ids) else ids, None)
        self.volumes = floats(f"{name}.volumes", volumes, len(self.ids))
        self.pitches = floats(f"{name}.pitches", pitches, len(self.ids))
        if (self.volumes < 0).any() or (self.pitches < 0).any():
            raise ContractError(f"{name} has volumes or pitches below 0")

    def __len__(self) -> int:
        return len(self.ids)


class Cues:
    """A batch of things that happened in the last step, to be seen and heard.

    Args:
        kind: `shot`, `throw`, `hit`, `explosion`, `death`, `spawn`, `order`, `capture`, or a name in `Stage.cues`.
        positions: where each happened.
        ends: where a shot or a throw lands, or where an order leads.
        strengths: size and loudness; 1 is ordinary. An explosion of 1 reaches three actors' heights.
        teams: from 0; -1 for none.
        offsets: how long after its tick each happens, from 0 to 1 of a tick.
        durations: seconds that a shot or a throw takes to land. By default, what looks right. With its effect, a
            cue shows for at most 20 seconds.
    """

    def __init__(
        self,
        kind: str,
        positions: ArrayLike,
        *,
        ends: ArrayLike | None = None,
        strengths: ArrayLike = 1.0,
        teams: ArrayLike = -1,
        offsets: ArrayLike = 0.0,
        durations: ArrayLike = 0.0,
    ) -> None:
        name = f"Cues({kind!r})"
        self.kind = kind
        self.positions = floats(f"{name}.positions", positions, None, 3)
        count = len(self.positions)
        self.ends = self.positions if ends is None else floats(f"{name}.ends", ends, count, 3)
        self.strengths = floats(f"{name}.strengths", strengths, count)
        self.teams = ints(f"{name}.teams", teams, count)
        self.offsets = fractions(f"{name}.offsets", offsets, count)
        self.durations = floats(f"{name}.durations", durations, count)

    def __len__(self) -> int:
        return len(self.positions)


Batch = TypeVar("Batch", Actors, Cues)


def subset(batch: Batch, chosen: NDArray[np.bool_], *, copy: bool = False) -> Batch:
    """Return some of a batch's rows. If that is all of them, it is the batch itself unless `copy`."""
    if not copy and chosen.all():
        return batch
    rows, part = np.flatnonzero(chosen), object.__new__(type(batch))
    vars(part).update(
        {name: each[rows] if isinstance(each, np.ndarray) else each for name, each in vars(batch).items()}
    )
    return part


def _scales(name: str, scales: ArrayLike, count: int, *, zipped: bool) -> Floats:
    """`zipped` is whether the positions are a tuple too, as `zip` makes them. A tuple is then no sign of x, y, z."""
    shape = np.shape(np.asarray(scales, dtype=object) if isinstance(scales, list | tuple) else scales)
    if shape == (3,) and count == 3:
        if isinstance(scales, tuple) and not zipped:
            return floats(name, scales, count, 3)
        if np.ptp(floats(name, scales, 3)):
            warn(
                f"{name} is taken as a number for each of three actors, and could be one x, y, z for all; "
                "to be clear, give [[a], [b], [c]] for the first, or [[x, y, z]] for the second"
            )
    if shape in ((), (count,)):
        return np.broadcast_to(floats(name, scales, count)[:, None], (count, 3))
    if shape in ((1, 3), (count, 1)):
        return np.broadcast_to(floats(name, scales, *shape), (count, 3))
    return floats(name, scales, count, 3)
