"""A film's sound: each cue is heard when film time passes it, from where the camera then is.

Of a split screen, the first pane is heard.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice

import numpy as np

from replaykit.audio import master, mixer, placing, synth
from replaykit.audio.mixer import BLOCK
from replaykit.audio.placing import Voices
from replaykit.camera.clock import Segment
from replaykit.camera.edit import FilmSpan
from replaykit.camera.shot_cameras import ShotCameras, Surveys
from replaykit.camera.timeline import Take
from replaykit.core.columns import Floats
from replaykit.core.sound import RATE
from replaykit.film.inputs import FilmInputs
from replaykit.film.loop_mixer import LoopMixer
from replaykit.film.music import Sounds, instrument_name, instrument_of
from replaykit.film.plan import FilmPlan

STEMS = ("effects", "ambience", "music")

_MASTER_BLOCKS = 3
_MATCH_LUFS, _MIX_LUFS = -13.5, -14.8
_AMBIENCE_LEVEL = 0.005
_CAMERAS_PER_BLOCK = 5
_LEVELS_PER_BLOCK = 50
_EDGE_SAMPLES = RATE // 250


def survey_for_sound(inputs: FilmInputs, plan: FilmPlan, span: FilmSpan, handles: Fraction) -> Surveys:
    """Survey all the film time that bears on the sound of a span, so that a part sounds as in the whole."""
    start, end = span[0] - (mixer.MEMORY_BLOCKS + _MASTER_BLOCKS + 1), span[1] + _MASTER_BLOCKS + 1
    surveys = inputs.survey(plan, [(start, end)], loops=True, handles=handles)
    first = min((take.start for take in plan.edit.timeline.takes_between(start, end)), default=start)
    if first < start and any(survey.traces.loops.kinds for survey in surveys.values()):
        return inputs.survey(plan, [(first - 1, end)], loops=True, handles=handles)
    return surveys


class Soundtrack:
    def __init__(self, cameras: ShotCameras, sounds: Sounds) -> None:
        self._edit, self._cameras, self._music = cameras.edit, cameras, sounds.music
        stages = self._edit.replays.stages
        kinds = {
            instrument_name(stages[source.replay], kind)
            for source, survey in cameras.surveys.items()
            for kind in survey.traces.cues.kinds
        }
        self._instruments = {kind: sounds.instruments[kind] for kind in sorted(kinds & sounds.instruments.keys())}
        self._all_instruments = sounds.instruments

    def blocks(self, start: Fraction, samples: int) -> Iterator[Floats]:
        """Yield exactly so many samples from a film time on, in blocks of shape (stems, 2, n). Their sum is the mix."""
        first = round(start * RATE)
        stretched = any(take.shot.sound == "stretched" for take in self._edit.timeline.takes)
        memory = mixer.MEMORY_BLOCKS if stretched else mixer.memory_blocks(self._instruments)
        opening = max(first // BLOCK - memory - _MASTER_BLOCKS, 0)
        loops = LoopMixer(self._cameras, self._all_instruments)
        match = master.levelled(mixer.mix(self._hear, self._instruments, opening, loops.block), _MATCH_LUFS, knee=1)
        whole = (self._finish(block, number) for number, block in enumerate(match, opening))
        mastered = master.limited(master.levelled(whole, _MIX_LUFS, knee=4))
        for number, block in enumerate(islice(mastered, math.ceil((first + samples) / BLOCK) - opening), opening):
            places = np.arange(number * BLOCK, (number + 1) * BLOCK) - first
            inside = (places >= 0) & (places < samples)
            if inside.any():  # the film's own edges must not click either
                yield (block * np.minimum(np.minimum(places, samples - 1 - places) / _EDGE_SAMPLES, 1))[..., inside]

    def _finish(self, block: Floats, number: int) -> Floats:
        """Return the `STEMS`. The match and the ambience follow the shots' fades and volumes."""
        levels = np.zeros((3, _LEVELS_PER_BLOCK + 1))  # of the match, of the wind alone, and of wind and sea
        for step in range(_LEVELS_PER_BLOCK + 1):
            for layer in self._edit.layers(number + Fraction(step, _LEVELS_PER_BLOCK)):
                levels[0, step] += (level := layer.weight * layer.take.shot.volume)
                if self._is_outdoors(layer.take):
                    levels[1 + (self._cameras.world(layer.take).stage.sea_level is not None), step] += level
        audio = self._edit.script.audio
        effects, ambience, music = stems = np.zeros((len(STEMS), *block.shape))
        effects += block * mixer.ramp(levels[0]) * audio.volume
        for sea, shares in zip((False, True), levels[1:], strict=True):
            if audio.ambience and shares.any():
                gains = mixer.ramp(shares) * (_AMBIENCE_LEVEL * audio.ambience)
                ambience += mixer.looped(synth.ambience(sea), number) * gains
        for track in self._music:
            if track.plays_in(number):
                music += track.block(number)
        return stems

    def _is_outdoors(self, take: Take) -> bool:
        pane = self._edit.pane(take)
        info = self._edit.replays.infos[pane.source.replay]
        return (
            info.has_cues
            and not pane.take.shot.card
            and (info.stage.terrain is not None or info.stage.sea_level is not None)
        )

    def _hear(self, block: int) -> dict[str, Voices]:
        heard: dict[str, list[Voices]] = {}
        for part in range(_CAMERAS_PER_BLOCK if self._instruments else 0):
            start, end = (block + Fraction(step, _CAMERAS_PER_BLOCK) for step in (part, part + 1))
            for take in (self._edit.pane(each).take for each in self._edit.timeline.takes_between(start, end)):
                if not take.shot.card and (span := take.within(start, end)) and span[0] < span[1]:
                    for kind, voices in self._voices(take, *span):
                        heard.setdefault(kind, []).append(voices)
        return {kind: np.concatenate(parts) for kind, parts in heard.items()}

    def _voices(self, take: Take, start: Fraction, end: Fraction) -> Iterator[tuple[str, Voices]]:
        middle = (start + end) / 2
        share = self._edit.sound_share(take, take.start + middle)
        camera = self._cameras.at(take, middle, shake=False) if self._edit.is_3d(take) else None
        store, size = self._cameras.survey(take).traces.cues, self._cameras.world(take).actor_size
        for segment, entry, leaving in take.clock.between(start, end):
            for kind in store.kinds if share else ():
                if (name := instrument_of(self._edit, take, kind)) not in self._instruments:
                    continue
                if len(cues := store.between(kind, *_passed(segment, entry, leaving))):
                    voices = placing.voices(cues, camera, size, self._instruments[name].carry)
                    times, speeds = segment.passing(cues["time"])
                    voices["time"] = float(take.start) + times
                    voices["gain"] *= math.sqrt(share)
                    if take.shot.sound == "stretched":
                        voices["pitch"] = np.clip(speeds, 0.25, 4)
                    yield name, voices


def _passed(segment: Segment, entry: Fraction, leaving: Fraction) -> tuple[float, float]:
    """Return the half-open span of replay time whose cues a run passes: those it enters on, not those it leaves on."""
    nudge = 1e-9 if segment.direction < 0 else -1e-9
    return float(min(entry, leaving)) + nudge, float(max(entry, leaving)) + nudge
