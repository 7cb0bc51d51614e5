"""A script as the window plays it: the film's own edit, with tracks that are fetched as they are needed."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

import numpy as np

from replaykit.analysis.survey import Need, Survey
from replaykit.camera.edit import Edit
from replaykit.camera.shot_cameras import ShotCameras
from replaykit.core.columns import Floats
from replaykit.film.readouts import FilmSeries
from replaykit.player.background_worker import BackgroundWorker, TracksQuestion, find_tracks
from replaykit.player.open_replays import OpenReplay
from replaykit.sampling.match import Source
from replaykit.sampling.traces import Traces
from replaykit.scene.camera import Camera

_PERIOD_SECONDS = 15
_PATH_POINTS = 40


class Preview:
    """`replays` has one for each of the edit's. The first is at the length to which it has been written."""

    def __init__(
        self,
        edit: Edit,
        replays: Sequence[OpenReplay],
        series: FilmSeries,
        traces: Callable[[Source], Traces],
        worker: BackgroundWorker,
    ) -> None:
        self.edit, self.timeline, self.replays = edit, edit.timeline, replays
        self.series = series
        surveys = {source: Survey(traces(source), {}) for pane in edit.panes for source in pane.subjects}
        self.cameras = ShotCameras(edit, [each.world for each in replays], surveys)
        self._worker = worker
        self._paths: dict[int, tuple[Floats, Floats]] = {}
        self._needs: dict[int, dict[Source, tuple[Need, ...]]] = {}

    def ready(self, time: Fraction) -> bool:
        """Whether the camera at a film time is known. If not, it will be."""
        period = int(time / _PERIOD_SECONDS)
        if period not in self._needs:
            self._worker.forget_waiting()
        known = self._fetch(period)
        self._fetch(period + 1)
        return known

    def shown(self, time: Fraction) -> tuple[float, Camera | None]:
        """Return the replay time and the camera of the shot that has begun last."""
        take = self.timeline.take_at(time)
        unseen = not (self.edit.is_3d(take) and self.ready(time))
        local = time - take.start
        return float(self.timeline.replay_time(take, local)), None if unseen else self.cameras.at(take, local)

    def paths(self) -> Iterator[tuple[Floats, Floats]]:
        """Yield the way that the camera goes in each shot whose targets are known, and its keys."""
        for take in filter(self.edit.is_3d, self.timeline.takes):
            periods = range(int(take.start / _PERIOD_SECONDS), int(take.end / _PERIOD_SECONDS) + 1)
            if take.number not in self._paths:
                if len(periods) > 4 or not all(map(self._fetch, periods)):
                    continue
                times = [take.duration * step / _PATH_POINTS for step in range(_PATH_POINTS + 1)]
                keys = [self.timeline.seconds(key.at) for key in take.shot.path.keys] if take.shot.path else times[:1]
                line, dots = (
                    np.array([self.cameras.at(take, time, shake=False).position for time in some])
                    for some in (times, [min(key, take.duration) for key in keys])
                )
                self._paths[take.number] = line, dots
            if take.number in self._paths:
                yield self._paths[take.number]

    def _fetch(self, period: int) -> bool:
        if period not in self._needs:
            span = Fraction(period * _PERIOD_SECONDS), Fraction((period + 1) * _PERIOD_SECONDS)
            needs = {
                source: tuple(each for each in some if each.subjects)
                for source, some in self.edit.needs([span]).items()
            }
            self._needs[period] = {source: some for source, some in needs.items() if some}
        for source, some in list(self._needs[period].items()):
            match, world, opened_by, _ = self.replays[source.replay]
            question = TracksQuestion(opened_by.path, match.info.ticks, world, source.viewer, some)
            found = self._worker.answer(find_tracks, opened_by, question)
            if found is not None:
                del self._needs[period][source]
                for subject, parts in found.items():
                    self.cameras.surveys[source].tracks.setdefault(subject, []).extend(parts)
        return not self._needs[period]
