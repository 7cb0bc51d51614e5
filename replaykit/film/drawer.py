"""From a plan and some of its frames to pixels. This process, local workers and Dask's workers all draw with this."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from fractions import Fraction
from typing import Self

from replaykit.camera.shot_cameras import ShotCameras, Surveys
from replaykit.core.columns import Raster
from replaykit.core.options import Size
from replaykit.core.stopwatch import Stopwatch
from replaykit.film.compositor import Compositor
from replaykit.film.frame_range import FrameRange
from replaykit.film.plan import FilmPlan
from replaykit.rendering.renderer import Renderer
from replaykit.sampling.match import Match, Source
from replaykit.sampling.sampler import Sampler
from replaykit.sampling.trails import trail_ticks


class FilmDrawer:
    """Use it in a `with` block. Its games and its GL context stay open from one call of `draw` to the next.

    Args:
        size: to draw at, if not the plan's own.
        may_give_yuv: as for `Renderer`.
    """

    def __init__(
        self,
        plan: FilmPlan,
        matches: Sequence[Match],
        stopwatch: Stopwatch | None = None,
        size: Size | None = None,
        *,
        may_give_yuv: bool = False,
    ) -> None:
        self._plan, self._matches, self._stopwatch = plan, matches, stopwatch or Stopwatch()
        self._resources = ExitStack()
        self._renderer = self._resources.enter_context(
            Renderer(
                size or plan.video.size,
                plan.video.quality,
                self._stopwatch,
                flat=all(match.info.draws_itself for match in matches),
                alpha=plan.has_alpha,
                may_give_yuv=may_give_yuv,
            )
        )
        self._samplers: dict[tuple[Source, int], Sampler] = {}

    def draw(self, ranges: Sequence[FrameRange], surveys: Surveys) -> Iterator[Raster]:
        """Yield the frames of some ranges, which the surveys cover, in order."""
        cameras = ShotCameras(self._plan.edit, self._plan.worlds, surveys)
        compositor = Compositor(
            cameras, self._plan.series, self._sampler, self._renderer, self._stopwatch, self._plan.render_pass
        )
        with self._stopwatch("survey"):
            self._spool(ranges, compositor.shutter / 2, surveys)
        for each in ranges:
            yield from compositor.draw(each.times(), each.alone)

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _sampler(self, source: Source, lane: int) -> Sampler:
        if (source, lane) not in self._samplers:
            number, viewer = source
            sampler = Sampler(self._matches[number], self._plan.worlds[number], viewer, self._stopwatch)
            self._samplers[source, lane] = self._resources.enter_context(sampler)
        return self._samplers[source, lane]

    def _spool(self, ranges: Sequence[FrameRange], half_shutter: Fraction, surveys: Surveys) -> None:
        """Put on disk, in one forward run, the ticks that would otherwise mean a slow step back in time."""
        edit, quick = self._plan.edit, [match.seeks_quickly for match in self._matches]
        goes_backward = any(segment.direction < 0 for pane in edit.panes for segment in pane.take.clock.segments)
        if not goes_backward and (all(quick) or len(edit.timeline.takes) == 1):
            return
        behind: dict[tuple[Source, int], set[int]] = defaultdict(set)
        reached: dict[tuple[Source, int, int], int] = {}
        for layer in (layer for each in ranges for time in each.times() for layer in edit.layers(time, each.alone)):
            for pane in edit.shot(layer.take).all_panes:
                span = pane.take.clock.span(layer.exposed(-half_shutter), layer.exposed(half_shutter))
                for source in pane.shown:
                    info, lane = self._matches[source.replay].info, edit.lane(pane)
                    first, last = (min(math.floor(pane.take.held(time) * info.tick_rate), info.ticks) for time in span)
                    # With keyframes, a jump back between shots is cheap.
                    run = source, lane, layer.take.number if quick[source.replay] else 0
                    if first < reached.get(run, 0):
                        starts = [trail_ticks(each, info.tick_rate, first).start for each in pane.annotations.trails]
                        behind[source, lane].update(range(min(starts, default=first), min(last + 1, info.ticks) + 1))
                    reached[run] = max(reached.get(run, 0), first)
        for (source, lane), ticks in behind.items():
            self._sampler(source, lane).spool(ticks, surveys[source].traces)
