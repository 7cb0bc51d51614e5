"""Sounds each cue as the picture passes it."""

from functools import cache

import numpy as np
import pygame

from replaykit.audio import placing
from replaykit.audio.mixer import load_instruments
from replaykit.core.errors import warn
from replaykit.core.sound import RATE
from replaykit.encode.sound_files import with_samples
from replaykit.player.viewpoint import Viewport
from replaykit.sampling.cue_store import CueStore
from replaykit.scene.world import LoadedStage

_BUFFER_SAMPLES = 512
_CHANNELS = 64
_LEVEL = 0.45
_QUIETEST = 0.01
_LONGEST_PASS_SECONDS = 0.4
"""More replay time than this between two frames is a jump, or too fast to hear."""


class Speaker:
    """It has the films' sounds and placing, without their echo and mastering, which need a second of look-ahead."""

    def __init__(self, stage: LoadedStage) -> None:
        self._instruments = load_instruments(with_samples(stage.cue_styles))
        self._sound = cache(self._load)
        self._heard: float | None = None
        try:
            pygame.mixer.init(RATE, -16, 2, _BUFFER_SAMPLES, allowedchanges=0)
        except pygame.error as error:
            warn(f"there will be no sound: {error}")
            self._instruments = {}
        else:
            pygame.mixer.set_num_channels(_CHANNELS)
            for kind, instrument in self._instruments.items():
                for variation in range(instrument.variations):
                    self._sound(kind, variation)

    def hear(self, cues: CueStore, viewport: Viewport, *, audible: bool) -> None:
        before, now, self._heard = self._heard, viewport.frame.time, viewport.frame.time
        if not audible or before is None or not 0 < abs(now - before) < _LONGEST_PASS_SECONDS:
            return
        for kind, instrument in self._instruments.items():
            if len(passed := cues.between(kind, *sorted((before, now)))):
                voices = placing.voices(passed, viewport.camera, viewport.world.actor_size, instrument.carry)
                for voice in voices[np.argsort(-voices["gain"])[: instrument.voices]]:
                    if voice["gain"] > _QUIETEST and (channel := pygame.mixer.find_channel(force=True)):
                        channel.play(self._sound(kind, int(voice["seed"] * instrument.variations)))
                        sides = _LEVEL * voice["gain"] * np.sqrt((1 + voice["pan"] * np.array([-1, 1])) / 2)
                        channel.set_volume(*np.minimum(sides, 1).tolist())

    def _load(self, kind: str, variation: int) -> pygame.mixer.Sound:
        samples = np.clip(self._instruments[kind].sound(variation), -1, 1) * 32767
        return pygame.mixer.Sound(buffer=samples.astype(np.int16).repeat(2).tobytes())
