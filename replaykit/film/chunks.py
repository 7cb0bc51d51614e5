"""A film cut into chunks, each named by all that affects it."""

import math
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from replaykit.core.digest import digest
from replaykit.film.frame_range import FrameRange
from replaykit.film.plan import FilmPlan


class Chunk(NamedTuple):
    frame_range: FrameRange
    key: str


def usual_seconds(quality: str) -> Fraction:
    """Each chunk starts an encoder, so quicker frames need longer chunks to hide that."""
    return Fraction(2 if quality == "high" else 6)


def chunks_of(plan: FilmPlan, frame_range: FrameRange, seconds: Fraction, tools: object) -> list[Chunk]:
    """Cut where shots do, and then into equal parts of at most `seconds`.

    Args:
        tools: what else decides a chunk's bytes, such as the encoder and the GL device.
    """
    frames, fps = frame_range.frames, frame_range.fps
    takes = plan.edit.timeline.takes if frame_range.alone is None else ()
    cuts = (frame_range.frame_at(take.start) for take in takes)
    chunks = []
    for first, end in pairwise(sorted({0, frames, *(cut for cut in cuts if 0 < cut < frames)})):
        count = math.ceil((end - first) / max(seconds * fps, Fraction(1)))
        for low, high in pairwise(first + (end - first) * part // count for part in range(count + 1)):
            part = frame_range.part(low, high)
            chunks.append(Chunk(part, digest(plan.digest_of(part), tools)))
    return chunks
