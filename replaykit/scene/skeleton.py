"""What moves within a model: its bones, its clips, and the poses of many actors at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from replaykit.core.columns import Floats, Ints
from replaykit.core.errors import ContractError, suggest
from replaykit.scene.rotations import placements

REST = -1
"""The clip number of an actor that plays none."""

BONE_FLOATS = 10
TRANSLATION, ROTATION, SCALE = slice(0, 3), slice(3, 7), slice(7, 10)

PLAYING = np.dtype(
    [("clip", "<i4"), ("time", "<f8"), ("seconds", "<f8"), ("last_clip", "<i4"), ("last_time", "<f8"), ("fade", "<f4")]
)
"""What an actor plays. `seconds` is the clip's length, and `fade` the last clip's share of its pose."""


class Clip(NamedTuple):
    """A loop from time 0. `keys` has a row for each of `times`, and they are close enough to join by straight lines."""

    name: str
    times: Floats
    keys: Floats

    @property
    def seconds(self) -> float:
        return float(self.times[-1])

    def at(self, times: Floats) -> Floats:
        if not self.seconds:
            return self.keys[np.zeros(len(times), np.intp)]
        # A time that stops at the clip's length holds its end.
        times = np.where(np.isclose(times, self.seconds, rtol=1e-4, atol=0), self.seconds, times % self.seconds)
        before = (self.times.searchsorted(times, "right") - 1).clip(0, len(self.times) - 2)
        shares = (times - self.times[before]) / np.maximum(self.times[before + 1] - self.times[before], 1e-12)
        first = self.keys[before]
        return np.asarray(first + (self.keys[before + 1] - first) * shares[:, None].astype(np.float32))


class Poses(NamedTuple):
    """For each actor, a matrix for each joint and a weight for each morph target."""

    joints: Floats
    weights: Floats


@dataclass(frozen=True, eq=False)
class Skeleton:
    """A bone is a node that some clip moves. A joint is what vertices follow, and is fixed to a bone.

    A key holds each bone's translation, rotation and scale, and then the weights of the morph targets.

    Attributes:
        parents: each bone's, which comes before it; or -1.
        offsets: from each bone's own parent node to its parent bone.
        rest: the key of an actor that plays no clip.
        joint_bones, joint_offsets: each joint's bone or -1, and the way from its vertices to that bone.
    """

    parents: Ints
    offsets: Floats
    rest: Floats
    joint_bones: Ints
    joint_offsets: Floats
    clips: Sequence[Clip]

    def clip_number(self, name: str) -> int:
        """Letter case counts only where it tells two clips apart."""
        names = [clip.name for clip in self.clips]
        if name in names:
            return names.index(name)
        alike = [number for number, each in enumerate(names) if each.casefold() == name.casefold()]
        if len(alike) != 1:
            raise ContractError(f"it has no clip {name!r}; {suggest(name, names)}")
        return alike[0]

    def mixed_keys(self, playing: NDArray[np.void]) -> Floats:
        """Return a key for each row of `PLAYING`, with its share of the clip that is fading out."""
        keys = self._keys(playing["clip"], playing["time"])
        if len(fading := np.flatnonzero(playing["fade"])):
            last, now = self._keys(playing["last_clip"][fading], playing["last_time"][fading]), keys[fading]
            # q and -q are the same rotation; the nearer one turns the short way.
            rotations = self._bones(last)[..., ROTATION]
            rotations *= np.where((rotations * self._bones(now)[..., ROTATION]).sum(axis=-1, keepdims=True) < 0, -1, 1)
            keys[fading] = now + (last - now) * playing["fade"][fading, None]
        return keys

    def poses(self, playing: NDArray[np.void]) -> Poses:
        """Pose rows of `PLAYING`. It loops over clips and bones, and never over actors."""
        keys = self.mixed_keys(playing)
        bones = self._bones(keys).swapaxes(0, 1)
        placed = np.empty((len(bones) + 1, len(keys), 4, 4), np.float32)
        placed[:-1] = self.offsets[:, None] @ placements(
            bones[..., TRANSLATION], bones[..., ROTATION], bones[..., SCALE]
        )
        placed[-1] = np.eye(4)
        for bone in np.flatnonzero(self.parents >= 0):
            placed[bone] = placed[self.parents[bone]] @ placed[bone]
        joints = placed[self.joint_bones] @ self.joint_offsets[:, None]
        return Poses(joints.swapaxes(0, 1), keys[:, BONE_FLOATS * len(bones) :])

    def _keys(self, clips: Ints, times: Floats) -> Floats:
        keys = np.tile(self.rest, (len(clips), 1))
        for number in np.unique(clips[clips != REST]):
            keys[clips == number] = self.clips[number].at(times[clips == number])
        return keys

    def _bones(self, keys: Floats) -> Floats:
        count = len(self.parents)
        return keys[:, : BONE_FLOATS * count].reshape(len(keys), count, BONE_FLOATS)


def playing(clips: Ints, times: Floats) -> NDArray[np.void]:
    """Return rows of `PLAYING` that do not fade."""
    rows = np.zeros(len(clips), PLAYING)
    rows["clip"], rows["time"] = clips, times
    return rows
