"""Plays the sounds that ride on actors.

Where a loop has got to is the sum of its speed since its shot began. So a part of a film works that sum out from the
start of the shot, and sounds as it does in the whole.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from replaykit.analysis.survey import loop_stride
from replaykit.audio.mixer import BLOCK, Instrument, ramp
from replaykit.audio.placing import heard_at
from replaykit.camera.shot_cameras import ShotCameras
from replaykit.camera.timeline import Take
from replaykit.core.columns import Floats
from replaykit.film.music import instrument_of
from replaykit.scene.loops import LOOP, LoopRows

_STEPS = 25
"""In a block."""
_LEVEL = 0.5
_SOUND_SPEED = 343.0
_LARGEST_TRUE_SIZE = 20.0
"""A game of larger actors is taken not to be in metres, and its sound is faster in proportion."""
_STILL_SPEED = 0.05
"""As time slows to below this, loops fade out."""
_QUIETEST = 1e-3

_STEP = np.dtype([("gain", "f8"), ("pan", "f8"), ("far", "f8"), ("rate", "f8")])
_Key = tuple[str, int]
"""A sound, and an actor's id."""


class LoopMixer:
    """Ask for blocks in rising order."""

    def __init__(self, cameras: ShotCameras, instruments: Mapping[str, Instrument]) -> None:
        self._cameras, self._edit, self._instruments = cameras, cameras.edit, instruments
        # For each take: the next block, and how many samples each loop has played by then.
        self._reached: dict[int, tuple[int, dict[_Key, float]]] = {}

    def block(self, number: int) -> Floats:
        """Return what is near and what is far, each for the left and the right."""
        buses = np.zeros((2, 2, BLOCK), np.float32)
        takes = filter(self._edit.is_3d, self._edit.timeline.takes_between(Fraction(number), Fraction(number + 1)))
        for take in (self._edit.pane(each).take for each in takes):
            if not self._cameras.survey(take).traces.loops.kinds:
                continue
            first, played = self._reached.get(take.number, (math.floor(take.start), {}))
            for block in range(first, number + 1):
                for key, steps in self._steps(take, block).items():
                    start = played.get(key, 0.0)
                    if block == number and steps["gain"].max() > _QUIETEST:
                        buses += self._played(key, steps, start)
                    played[key] = start + _advance(steps["rate"])
            self._reached[take.number] = number + 1, played
        return buses

    def _played(self, key: _Key, steps: LoopRows, start: float) -> Floats:
        sound, rates = self._instruments[key[0]].sound(0), ramp(steps["rate"]).astype(np.float64)
        # Each actor begins somewhere else in it, so that two of them do not sound as one.
        places = start + key[1] % 9973 * 0.618034 * len(sound) + np.cumsum(rates) - rates
        whole = places.astype(np.intp)
        before, after = (sound.take(each % len(sound)) for each in (whole, whole + 1))
        samples = before + (after - before) * (places - whole).astype(np.float32)
        sides = steps["gain"] * np.sqrt((1 + np.outer((-1, 1), steps["pan"])) / 2)
        return np.asarray(
            [[ramp(side * share) for side in sides] for share in (1 - steps["far"], steps["far"])] * samples
        )

    def _steps(self, take: Take, block: int) -> dict[_Key, LoopRows]:
        """Return how each loop is heard at each step of a block, and at its end."""
        heard: dict[_Key, LoopRows] = defaultdict(lambda: np.zeros(_STEPS + 1, _STEP))
        for step in range(_STEPS + 1):
            time = block + Fraction(step, _STEPS)
            if share := self._edit.sound_share(take, time):
                for sound in self._cameras.survey(take).traces.loops.kinds:
                    for actor, row in zip(*self._hear(take, sound, time - take.start, share), strict=True):
                        heard[instrument_of(self._edit, take, sound), actor][step] = row
        for steps in heard.values():  # one that starts or stops does so at its own pitch
            known = np.flatnonzero(steps["gain"] > 0)
            for name in ("rate", "pan", "far") if len(known) else ():
                steps[name] = np.interp(np.arange(len(steps)), known, steps[name][known])
        return {key: heard[key] for key in sorted(heard) if heard[key]["gain"].any()}

    def _hear(self, take: Take, sound: str, time: Fraction, share: float) -> tuple[list[int], LoopRows]:
        """Return the ids of a sound's actors, and how each is heard at one of the take's own times."""
        times = max(time - Fraction(1, 2 * _STEPS), Fraction(0)), time + Fraction(1, 2 * _STEPS)
        first, last = (float(self._edit.timeline.replay_time(take, each)) for each in times)
        seconds, (before, after) = (
            float(times[1] - times[0]),
            (self._sample(take, sound, each) for each in (first, last)),
        )
        ids, earlier, later = np.intersect1d(before["id"], after["id"], assume_unique=True, return_indices=True)
        before, after, steps = before[earlier], after[later], np.zeros(len(ids), _STEP)
        if not len(ids):
            return [], steps
        opening, closing = (self._cameras.at(take, each, shake=False) for each in times)
        size, speed = self._cameras.world(take).actor_size, abs(last - first) / seconds
        steps["gain"], steps["pan"], steps["far"] = heard_at(
            after["position"], closing, size, self._instruments[instrument_of(self._edit, take, sound)].carry
        )
        steps["gain"] *= (
            _LEVEL * math.sqrt(share) * min(speed / _STILL_SPEED, 1) * (before["volume"] + after["volume"]) / 2
        )
        near, far = (
            np.linalg.norm(rows["position"] - at.position, axis=1) for rows, at in ((before, opening), (after, closing))
        )
        sound_speed = _SOUND_SPEED * max(size / _LARGEST_TRUE_SIZE, 1)
        receding = np.where(before["jumped"] | after["jumped"], 0, (far - near) / seconds / sound_speed)
        steps["rate"] = (before["pitch"] + after["pitch"]) / 2 / (1 + receding.clip(-0.5, 0.5))
        steps["rate"] *= np.clip(speed, 0.25, 4) if take.shot.sound == "stretched" else 1
        return ids.tolist(), steps

    def _sample(self, take: Take, sound: str, replay_time: float) -> LoopRows:
        """Return a sound's rows between two of the survey's samples. One that only the later has fades in."""
        info = self._edit.replays.infos[self._edit.pane(take).source.replay]
        stride, place = loop_stride(info.tick_rate), replay_time * float(info.tick_rate)
        ticks = math.floor(place / stride) * stride + np.array([0, stride])
        loops, fraction = self._cameras.survey(take).traces.loops, (place - ticks[0]) / stride
        start, end = (loops.between(sound, *(tick + np.array([-0.5, 0.5])) / float(info.tick_rate)) for tick in ticks)
        ids = np.union1d(start["id"], end["id"])
        ends = np.zeros((2, len(ids)), LOOP)
        for rows, own, other in zip(ends, (start, end), (end, start), strict=True):
            rows[ids.searchsorted(other["id"])] = other
            rows["volume"] = 0
            rows[ids.searchsorted(own["id"])] = own
        for name in ("position", "volume", "pitch"):
            ends[0][name] += (ends[1][name] - ends[0][name]) * fraction
        ends[0]["jumped"] = ends[1]["jumped"]
        return np.asarray(ends[0])


def _advance(rates: Floats) -> float:
    """Return the sum of `ramp(rates)`, without making it."""
    length = BLOCK // _STEPS
    return float((rates[:-1] * (length + 1) + rates[1:] * (length - 1)).sum() / 2)
