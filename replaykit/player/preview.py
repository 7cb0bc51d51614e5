"""A script as the window plays it: the film's own edit, with tracks that are fetched as they are needed."""

from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np

from replaykit.camera.edit import Edit, ShotCameras, Viewer
from replaykit.core.columns import Floats
from replaykit.player import background_worker
from replaykit.player.background_worker import BackgroundWorker, Source
from replaykit.scene.camera import Camera
from replaykit.survey.cues import CueSource
from replaykit.survey.survey import Need, Survey

_SPELL_SECONDS = 15
_PATH_POINTS = 40


class Preview:
    def __init__(
        self, edit: Edit, cues: Callable[[Viewer], CueSource], aspect: float, worker: BackgroundWorker, source: Source
    ) -> None:
        self.edit, self.timeline = edit, edit.timeline
        viewers = set(map(edit.viewer, edit.timeline.takes))
        self.cameras = ShotCameras(edit, {each: Survey(edit.match.setting, cues(each), {}) for each in viewers}, aspect)
        self._scout, self._source = worker, source
        self._paths: dict[int, tuple[Floats, Floats]] = {}
        self._needs: dict[int, dict[Viewer, tuple[Need, ...]]] = {}

    def ready(self, time: Fraction) -> bool:
        """Whether the camera at a film time is known. If not, it will be."""
        spell = int(time / _SPELL_SECONDS)
        if spell not in self._needs:
            self._scout.forget_waiting()
        known = self._fetch(spell)
        self._fetch(spell + 1)
        return known

    def shown(self, time: Fraction) -> tuple[float, Camera | None]:
        """Return the replay time and the camera of the shot that has begun last."""
        take = self.timeline.take_at(time)
        unseen = take.shot.card or self.edit.match.flat or not self.ready(time)
        local = time - take.start
        return float(self.timeline.replay_time(take, local)), None if unseen else self.cameras.pose(take, local)

    def paths(self) -> Iterator[tuple[Floats, Floats]]:
        """Yield the way that the camera goes in each shot whose targets are known, and its keys."""
        for take in [] if self.edit.match.flat else self.timeline.takes:
            spells = range(int(take.start / _SPELL_SECONDS), int(take.end / _SPELL_SECONDS) + 1)
            if take.number not in self._paths and not take.shot.card:
                if len(spells) > 4 or not all(map(self._fetch, spells)):
                    continue
                times = [take.duration * step / _PATH_POINTS for step in range(_PATH_POINTS + 1)]
                keys = [self.timeline.seconds(key.at) for key in take.shot.path.keys] if take.shot.path else times[:1]
                line, dots = (
                    np.array([self.cameras.pose(take, time, shake=False).position for time in some])
                    for some in (times, [min(key, take.duration) for key in keys])
                )
                self._paths[take.number] = line, dots
            if take.number in self._paths:
                yield self._paths[take.number]

    def _fetch(self, spell: int) -> bool:
        if spell not in self._needs:
            span = Fraction(spell * _SPELL_SECONDS), Fraction((spell + 1) * _SPELL_SECONDS)
            needs = {
                viewer: tuple(each for each in some if each.subjects)
                for viewer, some in self.edit.needs([span]).items()
            }
            self._needs[spell] = {viewer: some for viewer, some in needs.items() if some}
        for viewer, some in list(self._needs[spell].items()):
            if (found := self._scout.ask(background_worker.tracks, self._source, (viewer, some))) is not None:
                del self._needs[spell][viewer]
                for subject, stretches in found.items():
                    self.cameras.surveys[viewer].tracks.setdefault(subject, []).extend(stretches)
        return not self._needs[spell]
