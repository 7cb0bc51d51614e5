"""From a plan and some of its frames to pixels. This process, local workers and Dask's workers all draw with this."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from fractions import Fraction
from typing import Self

from replaykit.camera.shot_cameras import ShotCameras, Surveys
from replaykit.core.columns import Pixels
from replaykit.core.options import Size
from replaykit.core.stopwatch import Stopwatch
from replaykit.film.compositor import Compositor
from replaykit.film.frame_range import FrameRange
from replaykit.film.plan import FilmPlan
from replaykit.rendering.renderer import Renderer
from replaykit.sampling.match import Match, Viewer
from replaykit.sampling.sampler import Sampler
from replaykit.sampling.traces import Traces


class FilmDrawer:
    """Use it in a `with` block. Its games and its GL context stay open from one call of `draw` to the next.

    Args:
        size: to draw at, if not the plan's own.
    """

    def __init__(
        self, plan: FilmPlan, match: Match, stopwatch: Stopwatch | None = None, size: Size | None = None
    ) -> None:
        self._plan, self._match, self._stopwatch = plan, match, stopwatch or Stopwatch()
        self._resources = ExitStack()
        self._renderer = self._resources.enter_context(
            Renderer(size or plan.video.size, plan.video.quality, self._stopwatch)
        )
        self._samplers: dict[tuple[Viewer, int], Sampler] = {}

    def draw(self, ranges: Sequence[FrameRange], surveys: Surveys) -> Iterator[Pixels]:
        """Yield the frames of some ranges, which the surveys cover, in order."""
        cameras = ShotCameras(self._plan.edit, self._plan.world, surveys)
        compositor = Compositor(cameras, self._sampler, self._renderer, self._stopwatch)
        with self._stopwatch("survey"):
            self._spool((time for each in ranges for time in each.times()), compositor, cameras)
        for each in ranges:
            yield from compositor.draw(each.times())

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _sampler(self, viewer: Viewer, lane: int) -> Sampler:
        if (viewer, lane) not in self._samplers:
            sampler = Sampler(self._match, self._plan.world, viewer, self._stopwatch)
            self._samplers[viewer, lane] = self._resources.enter_context(sampler)
        return self._samplers[viewer, lane]

    def _spool(self, times: Iterable[Fraction], compositor: Compositor, cameras: ShotCameras) -> None:
        """Put on disk, in one forward run, the ticks that would otherwise mean a slow step back in time."""
        edit, info, half_shutter = self._plan.edit, self._match.info, compositor.shutter / 2
        takes, quick = edit.timeline.takes, self._match.seeks_quickly
        goes_backward = any(segment.direction < 0 for take in takes for segment in take.clock.segments)
        if not goes_backward and (quick or len(takes) == 1):
            return
        behind: dict[tuple[Sampler, Traces], set[int]] = defaultdict(set)
        reached: dict[tuple[Sampler, int], int] = {}
        for layer in (layer for time in times for layer in edit.layers(time) if not layer.take.shot.card):
            take, sampler = layer.take, compositor.sampler(layer.take)
            span = take.clock.span(max(layer.time - half_shutter, Fraction(0)), layer.time + half_shutter)
            first, last = (math.floor(edit.timeline.held(time) * info.tick_rate) for time in span)
            run = sampler, take.number if quick else 0  # with keyframes, a jump back between shots is cheap
            if first < reached.get(run, 0):
                behind[sampler, cameras.survey(take).traces].update(range(first, min(last + 1, info.ticks) + 1))
            reached[run] = max(reached.get(run, 0), first)
        for (sampler, traces), ticks in behind.items():
            sampler.spool(ticks, traces)
