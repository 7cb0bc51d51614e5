"""What each frame of an export shows: its replay time, its camera, and whether a cut leads to it."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from replaykit.camera.edit import Edit, ShotLayer
from replaykit.camera.panes import PanePlan
from replaykit.camera.shot_cameras import ShotCameras
from replaykit.camera.timeline import Take
from replaykit.sampling.annotations import Annotations
from replaykit.sampling.match import Match
from replaykit.sampling.sampler import Sampler
from replaykit.scene.camera import Camera
from replaykit.scene.frame import Frame


class FilmMoment(NamedTuple):
    """One frame. Since the one before, the camera has `cut`, and the match has `skipped` to another time or replay."""

    number: int
    pane: PanePlan
    replay_time: Fraction
    camera: Camera
    cut: bool
    skipped: bool


def replay_time_of(edit: Edit, layer: ShotLayer) -> Fraction:
    """Return what a take's first pane shows."""
    return edit.scene_time(ShotLayer(edit.pane(layer.take).take, layer.time, 1))


def moments_of(cameras: ShotCameras, layers: Sequence[ShotLayer]) -> Iterator[FilmMoment]:
    edit = cameras.edit
    for number, layer in enumerate(layers):
        pane, before = edit.pane(layer.take), layers[max(number - 1, 0)].take
        is_new = before.number != layer.take.number
        camera = cameras.at(pane.take, layer.time)
        cut, skipped = is_new and not edit.glides(layer.take), is_new and not _runs_on(edit, before, layer.take)
        yield FilmMoment(number, pane, replay_time_of(edit, layer), camera, cut, skipped)


def frames_of(
    moments: Sequence[FilmMoment], matches: Sequence[Match], cameras: ShotCameras
) -> Iterator[tuple[FilmMoment, Frame]]:
    """Yield the frames in order of replay time, so that each match is played once, however the film jumps about."""
    ordered = sorted(moments, key=lambda moment: (repr(moment.pane.source), moment.replay_time))
    for source, run in groupby(ordered, key=lambda moment: moment.pane.source):
        with Sampler(matches[source.replay], cameras.worlds[source.replay], source.viewer) as sampler:
            for moment in run:
                annotations = Annotations(hidden=moment.pane.annotations.hidden)
                yield moment, sampler.frame(moment.replay_time, cameras.surveys[source].traces, annotations)


def _runs_on(edit: Edit, before: Take, take: Take) -> bool:
    first, second, time_of = edit.pane(before), edit.pane(take), edit.timeline.replay_time
    same_time = time_of(first.take, before.duration) == time_of(second.take, Fraction(0))
    return same_time and first.source == second.source
