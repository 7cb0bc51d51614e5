"""The cross-fade of an actor that has just changed its clip.

It looks back a fixed time, so a frame does not depend on which were drawn before it.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from replaykit.sampling.match import MatchInfo
from replaykit.scene.actors import ActorTable

FADE_SECONDS = 0.15

_MOST_LOOKS_A_SECOND = 60


def earlier_ticks(info: MatchInfo, tick: int) -> range:
    """Return the ticks before one, whose clips may still show in it."""
    if not info.stage.has_clips:
        return range(tick, tick)
    stride = math.ceil(info.tick_rate / _MOST_LOOKS_A_SECOND)
    first = max(tick - math.ceil(FADE_SECONDS * info.tick_rate), 0)
    return range(first - first % stride, tick, stride)


def with_fades(
    actors: ActorTable, seconds: float, earlier: Sequence[tuple[float, ActorTable]], since: float
) -> ActorTable:
    """Return the actors at a replay time, each with a share of the last other clip that it played.

    Args:
        earlier: the replay times and the actors of `earlier_ticks`.
        since: the replay time of the tick that `actors` come from.
    """
    if actors.playing is None or not len(actors.ids):
        return actors
    playing = actors.playing.copy()
    spans = pairwise([*(time for time, _ in earlier), since])
    for (start, end), (_, then) in zip(spans, earlier, strict=True):
        rows, found = actors.rows_in(then)
        if then.playing is None or not found.any():
            continue
        for model, span in actors.spans.items():
            same = then.spans.get(model, slice(0, 0))
            found[span] &= (same.start <= rows[span]) & (rows[span] < same.stop)
        last = then.playing[rows]
        changed = found & (last["clip"] != playing["clip"])
        playing["fade"][changed] += max(end - max(start, seconds - FADE_SECONDS), 0) / FADE_SECONDS
        playing["last_clip"][changed], playing["last_time"][changed] = (
            last["clip"][changed],
            last["time"][changed] + seconds - start,
        )
    shares = np.minimum(playing["fade"], 1)
    playing["fade"] = shares * shares * (3 - 2 * shares)
    return replace(actors, playing=playing)
