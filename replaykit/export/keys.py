"""The file's one animation: from values at each frame to as few keys as will do."""

from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from replaykit.assets.gltf.document import Json
from replaykit.baking.curves import choose_keys
from replaykit.core.columns import Bools, Floats, Ints
from replaykit.export.glb import GlbWriter
from replaykit.scene.rotations import normalised

MAX_FRAMES = 100_000
"""Past this, times of 32 bits could not tell the two keys of a jump apart."""

JUMP_FRAMES = (0.47, 0.45)
"""A jump begins and ends so many frames before the frame that shows it.

That is outside a centred shutter of up to 0.9 frames. It avoids the half frame, on which other frame rates land, and
it is wider than the hundredth of a frame within which Blender takes two keys for one.
"""

_BATCH_NUMBERS = 2**19
_STEPS_IN_TOLERANCE = 1000
_SPIKE = 5


class FrameValues(NamedTuple):
    """A row of `values` for each of some rising frame numbers. `jumps` marks those that are not reached by gliding."""

    frames: Ints
    values: Floats
    jumps: Bools

    def shown_only(self, film_frames: int) -> "FrameValues":
        """Return scales that are 0 at each frame of the film that these lack."""
        absent = np.setdiff1d(np.concatenate([self.frames - 1, self.frames + 1]), self.frames)
        absent = absent[(absent >= 0) & (absent < film_frames)]
        places = self.frames.searchsorted(absent)
        jumps = self.jumps | np.isin(self.frames - 1, absent)
        return FrameValues(
            np.insert(self.frames, places, absent),
            np.insert(self.values, places, 0, axis=0),
            np.insert(jumps, places, True),
        )


class _Waiting(NamedTuple):
    target: Json
    track: FrameValues
    tolerance: float


class AnimationWriter:
    """It thins many channels at once, which is far quicker than one by one. Call `finish` last."""

    def __init__(self, glb: GlbWriter, fps: Fraction, frames: int) -> None:
        self.frames = frames
        self._glb, self._fps = glb, float(fps)
        self._samplers: list[Json] = []
        self._channels: list[Json] = []
        self._waiting: dict[int, list[_Waiting]] = defaultdict(list)
        self._waiting_numbers = 0

    def animate(self, node: int, path: str, track: FrameValues, tolerance: float) -> None:
        """Give a node its first value, and a channel if it ever strays from that by more than the tolerance."""
        if path == "rotation":
            track = track._replace(values=short_turns(track.values))
        self._glb.node(node)[path] = track.values[0].tolist()
        if changes(track.values, tolerance):
            self.add_channel({"node": node, "path": path}, track, tolerance)

    def add_channel(self, target: Json, track: FrameValues, tolerance: float) -> None:
        self._waiting[track.values.shape[1]].append(_Waiting(target, track, tolerance))
        self._waiting_numbers += track.values.size
        if self._waiting_numbers > _BATCH_NUMBERS:
            self._flush()

    def finish(self, name: str) -> None:
        self._flush()
        self._glb.add("animations", {"name": name, "samplers": self._samplers, "channels": self._channels})

    def _flush(self) -> None:
        for batch in self._waiting.values():
            times, values = [], []
            for (target, _, _), track in zip(batch, _thinned(batch), strict=True):
                frames, rows = _with_jump_keys(track)
                times.append(frames / self._fps)
                values.append(rows.ravel() if target["path"] == "weights" else rows)
            inputs, outputs = self._glb.add_arrays(times, bounded=True), self._glb.add_arrays(values)
            for each, source, output in zip(batch, inputs, outputs, strict=True):
                self._channels.append({"sampler": len(self._samplers), "target": each.target})
                self._samplers.append({"input": source, "output": output})
        self._waiting.clear()
        self._waiting_numbers = 0


def changes(values: Floats, tolerance: float) -> bool:
    return len(values) > 1 and bool(np.linalg.norm(values - values[0], axis=1).max() > tolerance)


def short_turns(rotations: Floats) -> Floats:
    """Return unit quaternions, each as the one of q and -q that is nearer to the one before."""
    rotations = normalised(rotations.astype(np.float64)).clip(-1, 1)
    rotations[~rotations.any(axis=1), 3] = 1
    rotations[1:] *= np.where(np.einsum("ij,ij->i", rotations[1:], rotations[:-1]) < 0, -1, 1).cumprod()[:, None]
    return rotations


def spikes(values: Floats, least: float | Floats) -> Bools:
    """Return the rows that are reached by a step of over `least`, which is also far longer than those beside it."""
    steps = np.linalg.norm(np.diff(values, axis=0, prepend=values[:1], append=values[-1:]), axis=1)
    beside = np.maximum(np.roll(steps, 1), np.roll(steps, -1))
    return np.asarray(steps[:-1] > np.maximum(_SPIKE * beside[:-1], least))


def _thinned(batch: list[_Waiting]) -> list[FrameValues]:
    edges = np.cumsum([0, *(len(each.track.frames) for each in batch)])
    frames, values, jumps = map(np.concatenate, zip(*(each.track for each in batch), strict=True))
    jumps[1:] |= np.diff(frames) != 1
    jumps[1:] &= (values[1:] != values[:-1]).any(axis=1)
    jumps[edges[:-1]] = False
    ends = jumps.copy()
    ends[1:] |= np.diff(frames) != 1
    ends[edges[:-1]] = True
    is_key = ends | np.roll(ends, -1)
    tolerances = np.repeat([each.tolerance for each in batch], np.diff(edges))
    steps = np.ascontiguousarray(values.T * (_STEPS_IN_TOLERANCE / tolerances))
    choose_keys(steps, np.full(len(frames), float(_STEPS_IN_TOLERANCE**2)), is_key)
    kept = np.flatnonzero(is_key)
    return [
        FrameValues(frames[rows], values[rows], jumps[rows]) for rows in np.split(kept, kept.searchsorted(edges[1:-1]))
    ]


def _with_jump_keys(track: FrameValues) -> tuple[Floats, Floats]:
    """Return frame numbers and values, with two more keys that make each jump between two frames."""
    frames, values, jumps = track
    if not len(rows := np.flatnonzero(jumps)):
        return frames.astype(np.float64), values
    places = rows.repeat(2)
    return (
        np.insert(frames.astype(np.float64), places, (frames[rows, None] - np.array(JUMP_FRAMES)).ravel()),
        np.insert(values, places, values[(rows[:, None] - (1, 0)).ravel()], axis=0),
    )
