"""The plan of a film: all that decides its frames, fixed before any is drawn."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from replaykit.camera.edit import Edit
from replaykit.camera.panes import OverlayPlan
from replaykit.camera.script import Video
from replaykit.camera.timeline import Take
from replaykit.core.digest import digest
from replaykit.core.options import MEASURES
from replaykit.film.frame_range import FrameRange
from replaykit.film.readouts import FilmSeries
from replaykit.scene.world import World
from replaykit.workers.code import kit_version

# Timing is in a take's clock, and the rest is not seen.
_UNSEEN_KEYS = dict.fromkeys(("name", "start", "to", "duration", "speed", "volume", "sound"))


def has_alpha(render_pass: str | None, *, transparent: bool) -> bool:
    return render_pass == "overlays" or (transparent and render_pass not in MEASURES)


@dataclass(frozen=True)
class FilmPlan:
    """It holds values only: no game, no open file and no GL. So it can be sent to workers, and cannot change.

    Attributes:
        edit: the script with the flags applied, laid out against the match. It holds the script's images and fonts.
        worlds: for each replay, the stage as it was loaded, and its scale.
        series: for the script's plots.
        render_pass: one of `PASSES`, or None for the whole picture.
        replay_digest, code_digest: of the replays' bytes, and of their games' code and what that is asked to draw.
    """

    edit: Edit
    worlds: Sequence[World]
    series: FilmSeries
    replay_digest: str
    code_digest: str
    allow_divergence: bool
    render_pass: str | None = None

    @property
    def video(self) -> Video:
        return self.edit.script.video

    @property
    def has_alpha(self) -> bool:
        return has_alpha(self.render_pass, transparent=self.edit.is_transparent)

    @cached_property
    def digest(self) -> str:
        """Of all that every frame depends on. Shots are left to `digest_of`, so that an edit spares the others.

        The series follow from the replays and the code.
        """
        shared = [getattr(self, each.name) for each in dataclasses.fields(self) if each.name not in ("edit", "series")]
        return digest(kit_version(), self.video, *shared)

    def digest_of(self, frame_range: FrameRange) -> str:
        """Return a name for some frames of one take. It counts time from the take's start, so a shot may move."""
        take = self.edit.take_at(frame_range.start, frame_range.alone)
        start = frame_range.start - take.start
        takes = filter(None, (take, self.edit.outgoing(take, start)))
        described = [self._describe(each) for each in takes]
        return digest(self.digest, start, frame_range.frames, frame_range.alone is None, described)

    def _describe(self, take: Take) -> list[object]:
        shot = self.edit.shot(take)
        panes = [
            [
                _placeless(pane.take),
                self.edit.ending(pane.take),
                pane.source,
                pane.name,
                pane.ghosts,
                _captions(pane.overlays),
            ]
            for pane in shot.all_panes
        ]
        return [_placeless(take), self.edit.glides(take), _captions(shot.overlays), panes]


def _placeless(take: Take) -> Take:
    return replace(take, number=0, start=Fraction(0), shot=take.shot.model_copy(update=_UNSEEN_KEYS))


def _captions(overlays: Sequence[OverlayPlan]) -> list[object]:
    """Which of the film's captions a take shows depends on where it stands."""
    return [each.captions for each in overlays]
