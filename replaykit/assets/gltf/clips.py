"""A glTF file's animations, each resampled into one table of keys."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from replaykit.assets.gltf.document import GltfFile, Json
from replaykit.core.columns import Floats
from replaykit.scene.rotations import normalised
from replaykit.scene.skeleton import Clip

_KEYS_A_SECOND = 30
_LEAST_KEYS, _MOST_EVEN_KEYS = 32, 20_000
_STEP_SECONDS = 1e-6


class _Channel(NamedTuple):
    """`values` has a row for each of `times`. A cubic spline has three: the slope in, the value, the slope out."""

    columns: slice
    times: Floats
    values: Floats
    interpolation: str
    rotates: bool

    def at(self, times: Floats) -> Floats:
        last = len(self.times) - 1
        before = (self.times.searchsorted(times, "right") - 1).clip(0, last)
        after = np.minimum(before + 1, last)
        spans = (self.times[after] - self.times[before])[:, None]
        t = ((times - self.times[before])[:, None] / np.maximum(spans, 1e-12)).clip(0, 1)
        first, second = self.values[before], self.values[after]
        if self.interpolation == "CUBICSPLINE":
            slopes = spans * t * (1 - t) * ((1 - t) * first[:, 2] - t * second[:, 0])
            values = first[:, 1] + (second[:, 1] - first[:, 1]) * t * t * (3 - 2 * t) + slopes
        elif self.interpolation == "STEP":
            values = first[:, 0]
        elif self.rotates:
            values = _slerp(normalised(first[:, 0]), normalised(second[:, 0]), t)
        else:
            values = first[:, 0] + (second[:, 0] - first[:, 0]) * t
        return _continuous(normalised(values)) if self.rotates else np.asarray(values)


def read_clips(file: GltfFile, rest: Floats, columns: Mapping[tuple[int, str], slice]) -> list[Clip]:
    """`columns` says where a node's path lies in a key. A clip with no name is named by its number."""
    clips: dict[str, Clip] = {}
    for number, animation in enumerate(file.json.get("animations", ())):
        channels = [
            _read_channel(file, animation["samplers"][channel["sampler"]], columns[target], target[1])
            for channel in animation["channels"]
            if (target := (channel["target"].get("node"), channel["target"]["path"])) in columns
        ]
        times = _key_times(channels)
        file.reserve(len(times) * len(rest))
        keys = np.tile(rest.astype(np.float32), (len(times), 1))
        for each in channels:
            keys[:, each.columns] = each.at(times)
        if not np.isfinite(keys).all():
            raise ValueError("a clip holds NaN or infinity")
        name = str(animation.get("name") or number)
        name = f"{name}.{number}" if name in clips else name
        clips[name] = Clip(name, times, keys)
    return list(clips.values())


def _read_channel(file: GltfFile, sampler: Json, columns: slice, path: str) -> _Channel:
    times, interpolation = file.array(sampler["input"])[:, 0].astype(float), sampler.get("interpolation", "LINEAR")
    if not np.isfinite(times).all() or (np.diff(times) < 0).any():
        raise ValueError("a clip's times do not rise")
    rows = {"LINEAR": 1, "STEP": 1, "CUBICSPLINE": 3}[interpolation]
    values = file.floats(sampler["output"]).reshape(len(times), rows, columns.stop - columns.start)
    return _Channel(columns, times, values, interpolation, path == "rotation")


def _key_times(channels: list[_Channel]) -> Floats:
    """Return every channel's own times, one just before each step, and enough between them to follow curves."""
    seconds = max([0.0, *(each.times[-1] for each in channels)])
    even = np.linspace(0, seconds, int(np.clip(seconds * _KEYS_A_SECOND, _LEAST_KEYS, _MOST_EVEN_KEYS)))
    steps = [each.times - _STEP_SECONDS for each in channels if each.interpolation == "STEP"]
    return np.unique(np.concatenate([even, *steps, *(each.times for each in channels)]).clip(0))


def _slerp(first: Floats, second: Floats, shares: Floats) -> Floats:
    cosines = (first * second).sum(axis=1, keepdims=True)
    angles = np.maximum(np.arccos(np.abs(cosines).clip(0, 1)), 1e-4)
    return np.asarray(first * np.sin((1 - shares) * angles) + np.copysign(np.sin(shares * angles), cosines) * second)


def _continuous(rotations: Floats) -> Floats:
    """Choose between q and -q so that a straight line from each to the next turns the short way."""
    flips = np.where((rotations[1:] * rotations[:-1]).sum(axis=1) < 0, -1, 1)
    return np.asarray(rotations * np.cumprod([1, *flips])[:, None])
