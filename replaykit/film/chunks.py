"""A film cut into chunks, each named by all that affects it."""

import math
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from replaykit.camera.edit import Edit
from replaykit.camera.timeline import Take
from replaykit.core.values import canonical
from replaykit.encode import ffmpeg
from replaykit.encode.codecs import Encoding
from replaykit.film.film import Film
from replaykit.film.frame_range import FrameRange
from replaykit.scene.codec import encode_value
from replaykit.scene.stage import Stage
from replaykit.workers.code import code_digest, digest, digest_of_files, kit_version

# Timing is in the take's clock, and the rest is not seen.
_UNSEEN = dict.fromkeys(("name", "start", "to", "duration", "speed", "volume", "sound"))


class Chunk(NamedTuple):
    frame_range: FrameRange
    key: str


def usual_seconds(quality: str) -> Fraction:
    """Each chunk starts an encoder, so quicker frames need longer chunks to hide that."""
    return Fraction(2 if quality == "high" else 6)


def chunks_of(film: Film, frame_range: FrameRange, encoding: Encoding, seconds: Fraction, device: str) -> list[Chunk]:
    """Chunks part where shots do, and count time from their shot's start. So an edit leaves other shots' alone."""
    common, edit = _common(film, encoding, device), film.edit
    cuts = (math.ceil((take.start - frame_range.start) * frame_range.fps) for take in edit.timeline.takes)
    chunks = []
    for first, end in pairwise(sorted({0, frame_range.frames, *(cut for cut in cuts if 0 < cut < frame_range.frames)})):
        take = edit.timeline.take_at(frame_range.start + first / frame_range.fps)
        count = math.ceil((end - first) / max(seconds * frame_range.fps, Fraction(1)))
        for low, high in pairwise(first + (end - first) * part // count for part in range(count + 1)):
            part = FrameRange(frame_range.start + low / frame_range.fps, high - low, frame_range.fps)
            takes = [take, edit.outgoing(take, part.start - take.start)]
            facts = [common, part.start - take.start, part.frames, *(_describe(edit, each) for each in takes if each)]
            chunks.append(Chunk(part, digest(facts)))
    return chunks


def _common(film: Film, encoding: Encoding, device: str) -> str:
    match, scenery = film.match, film.match.scenery
    assets = encode_value(Stage(terrain=scenery.terrain, models=scenery.models))
    facts = [
        kit_version(),
        ffmpeg.version(),
        device,
        encoding,
        film.video,
        match.ticks,
        *map(code_digest, (match.factory, type(match.playback().sim))),
    ]
    return digest(facts, digest_of_files([match.replay.path]), canonical(assets))


def _describe(edit: Edit, take: Take) -> list[object]:
    timing = [take.clock.segments, take.duration, take.transition, take.blend, take.overrun, edit.glides(take)]
    return [take.shot.model_copy(update=_UNSEEN), timing, digest_of_files(take.shot.files)]
