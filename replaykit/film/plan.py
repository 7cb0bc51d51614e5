"""The plan of a film: all that decides its frames, fixed before any is drawn."""

import dataclasses
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from replaykit.camera.edit import Edit
from replaykit.camera.script import Video
from replaykit.camera.timeline import Take
from replaykit.core.digest import digest
from replaykit.film.frame_range import FrameRange
from replaykit.scene.world import World
from replaykit.workers.code import kit_version

# Timing is in a take's clock, and the rest is not seen.
_UNSEEN_KEYS = dict.fromkeys(("name", "start", "to", "duration", "speed", "volume", "sound"))


@dataclass(frozen=True)
class FilmPlan:
    """It holds values only: no game, no open file and no GL. So it can be sent to workers, and cannot change.

    Attributes:
        edit: the script with the flags applied, laid out against the match. It holds the script's images and fonts.
        world: the stage as it was loaded, and its scale.
        replay_digest, code_digest: of the replay's bytes, and of the game's code.
    """

    edit: Edit
    world: World
    replay_digest: str
    code_digest: str
    allow_divergence: bool

    @property
    def video(self) -> Video:
        return self.edit.script.video

    @cached_property
    def digest(self) -> str:
        """Of all that every frame depends on. Shots are left to `digest_of`, so that an edit spares the others."""
        shared = [getattr(self, each.name) for each in dataclasses.fields(self) if each.name != "edit"]
        return digest(kit_version(), self.video, *shared)

    def digest_of(self, frame_range: FrameRange) -> str:
        """Return a name for some frames of one take. It counts time from the take's start, so a shot may move."""
        take = self.edit.timeline.take_at(frame_range.start)
        start = frame_range.start - take.start
        takes = filter(None, (take, self.edit.outgoing(take, start)))
        return digest(self.digest, start, frame_range.frames, [self._describe(each) for each in takes])

    def _describe(self, take: Take) -> list[object]:
        placeless = replace(take, number=0, start=Fraction(0), shot=take.shot.model_copy(update=_UNSEEN_KEYS))
        return [placeless, self.edit.glides(take), self.edit.ending(take)]
