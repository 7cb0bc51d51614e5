"""A replay, a script and settings, which together fix every frame and sample."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from replaykit.camera.edit import Cameras, Edit, Stretch
from replaykit.camera.loading import CameraLike, Draft, read_script
from replaykit.core.errors import UsageError
from replaykit.core.options import LOOKS, QUALITIES, Size, parse_choice, parse_fps, parse_size
from replaykit.core.progress import Progress, unwatched
from replaykit.core.simulation import Factory
from replaykit.core.stopwatch import Stopwatch
from replaykit.core.times import TimeLike, format_time, parse_time
from replaykit.film.flats import open_image
from replaykit.film.picture import Picture
from replaykit.film.titles import title_typeface
from replaykit.survey.match import Match
from replaykit.survey.survey import Survey

if TYPE_CHECKING:
    from replaykit.gl.renderer import Renderer


class Options(TypedDict, total=False):
    """What `render` and `still` share. One that is None or left out comes from the script, or is the default.

    Attributes:
        sim: as for `Playback`.
        camera: a script's file, the name of a ready-made one, or a script's data.
        size: `(1920, 1080)`, `"1920x1080"`, or a name such as `"720p"`, `"4k"` or `"vertical"`.
        fps: a number, a Fraction, or text such as `"30000/1001"`.
        quality: `draft`, `standard` or `high`.
        look: `day`, `dusk` or `night`.
        hud: whether to show the scores and the clock.
        allow_divergence: whether to film on, with a warning, when the match does not play as recorded.
        progress: called with a stage's name, how much of it is done, and how much there is.
    """

    sim: Factory | str | None
    camera: CameraLike | None
    size: str | Size | None
    fps: str | float | Fraction | None
    quality: str | None
    look: str | None
    hud: bool | None
    allow_divergence: bool | None
    progress: Progress | None


class Film:
    """Nothing here runs the survey until asked, so that bad input is found first."""

    def __init__(self, match: Match, draft: Draft | None, flags: dict[str, object], progress: Progress) -> None:
        self.match, self.progress, self.stopwatch = match, progress, Stopwatch()
        self.edit = Edit((draft or read_script("orbit")).overruled(flags), match)
        self.video = self.edit.script.video
        self._renderer: Renderer | None = None
        self._check_assets()

    @property
    def inputs(self) -> list[Path | None]:
        shots, music = self.edit.script.shots, self.edit.script.audio.music
        assets = [shot.card.image for shot in shots if shot.card] + [each.font for shot in shots for each in shot.title]
        return [self.match.replay.path, self.edit.document.path, music.file if music else None, *assets]

    def time(self, flag: str, time: TimeLike) -> Fraction:
        """Read a film time. A shot's name is its start, and a marker's is when the film first passes it."""
        timeline = self.edit.timeline
        names = {
            name: at for name, moment in self.match.named_times.items() if (at := timeline.showing(moment)) is not None
        }
        names |= {take.shot.name: take.start for take in reversed(timeline.takes) if take.shot.name}
        try:
            moment = parse_time(time, self.match.tick_rate, names | {"start": Fraction(0), "end": timeline.length})
        except UsageError as error:
            raise UsageError(f"{flag}: {error}") from None
        if moment < 0 or (moment > timeline.length and flag != "--to"):
            raise UsageError(
                f"{flag} is {format_time(moment)}, and the film runs from 0:00 to {format_time(timeline.length)}"
            )
        return moment

    def open_renderer(self) -> None:
        if not self.match.flat and self._renderer is None:
            from replaykit.gl.renderer import Renderer

            renderer = Renderer(self.video.size, self.video.quality, self.stopwatch)
            self._renderer = self.match.resources.enter_context(renderer)

    def survey(self, spans: Sequence[Stretch]) -> tuple[Survey, Cameras]:
        """Run the first pass for some spans of film time."""
        with self.stopwatch("survey"):
            survey = Survey(self.match, self.edit.needs(list(spans)), self.progress)
        return survey, Cameras(self.edit, survey, self.video.size[0] / self.video.size[1])

    def picture(self, survey: Survey, cameras: Cameras) -> Picture:
        return Picture(self.edit, survey, cameras, self._renderer, self.stopwatch)

    def _check_assets(self) -> None:
        document = self.edit.document
        for take in self.edit.timeline.takes:
            try:
                for title in take.shot.title:
                    title_typeface(title)
                if take.shot.card and take.shot.card.image:
                    open_image(take.shot.card.image)
            except UsageError as error:
                document.fault(take.key, str(error))
        document.raise_problems()


@contextmanager
def open_film(replay: str | os.PathLike[str], **options: Unpack[Options]) -> Iterator[Film]:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    readers: dict[str, Callable[[object], object]] = {
        "size": parse_size,
        "fps": parse_fps,
        "quality": lambda value: parse_choice(value, QUALITIES, "quality"),
        "look": lambda value: parse_choice(value, LOOKS, "look"),
        "hud": bool,
    }
    flags = {name: read(value) for name, read in readers.items() if (value := options.get(name)) is not None}
    draft = None if (camera := options.get("camera")) is None else read_script(camera)
    with Match(replay, options.get("sim"), allow_divergence=bool(options.get("allow_divergence"))) as match:
        yield Film(match, draft, flags, options.get("progress") or unwatched)
