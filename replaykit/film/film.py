"""A replay, a script and settings, which together fix every frame and sample."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from replaykit.camera.edit import Edit, FilmSpan, ShotCameras
from replaykit.camera.loading import CameraLike, ParsedScript, read_script
from replaykit.camera.targets import viewer_named
from replaykit.core.errors import UsageError
from replaykit.core.options import Size, parse_video
from replaykit.core.progress import Progress, no_progress
from replaykit.core.stopwatch import Stopwatch
from replaykit.core.times import TimeLike, format_time, parse_time
from replaykit.director.direct import direct
from replaykit.director.outline import Outline, outline
from replaykit.film.compositor import Compositor
from replaykit.film.images import open_image
from replaykit.film.titles import title_typeface
from replaykit.simulation.contract import SimLike
from replaykit.survey.match import Match

if TYPE_CHECKING:
    from replaykit.gl.renderer import Renderer

PEAK = "peak"
"""The name of a match's strongest moment, unless a marker has it."""


class Options(TypedDict, total=False):
    """What `render` and `still` share. One that is None or left out comes from the script, or is the default.

    Attributes:
        sim: as for `Playback`.
        camera: a script's file, the name of a ready-made one, or a script's data. By default, the director's.
        size: `(1920, 1080)`, `"1920x1080"`, or a name such as `"720p"`, `"4k"` or `"vertical"`.
        fps: a number, a Fraction, or text such as `"30000/1001"`.
        quality: `draft`, `standard` or `high`.
        look: `day`, `dusk` or `night`.
        hud: whether to show the scores and the clock.
        view: the player, by number or team name, whose fog of war to film through.
        allow_divergence: whether to film on, with a warning, when the match does not play as recorded.
        progress: called with a stage's name, how much of it is done, and how much there is.
    """

    sim: SimLike
    camera: CameraLike | None
    size: str | Size | None
    fps: str | float | Fraction | None
    quality: str | None
    look: str | None
    hud: bool | None
    view: int | str | None
    allow_divergence: bool | None
    progress: Progress | None


class Film:
    """Nothing here plays the match until asked, so that bad input is found first.

    Without a script, one plain shot of the same length stands in until `direct`.
    """

    def __init__(
        self, match: Match, draft: ParsedScript | None, flags: Mapping[str, object], progress: Progress
    ) -> None:
        self.match, self.progress, self.stopwatch = match, progress, Stopwatch()
        self._flags, self._undirected = flags, draft is None
        self._origin = match.start if draft is None else Fraction(0)
        self.names = dict(match.named_times)
        self._renderer: Renderer | None = None
        self._seen = match.through(viewer_named(flags.get("view"), match.scenery))
        if draft:
            check_assets(draft)
            if PEAK not in map(str.casefold, self.names) and _mentions_peak(draft):
                best = max(self._outline.moments, key=lambda moment: moment.strength, default=None)
                self.names[PEAK] = round(Fraction(best.time), 3) if best else (match.start + match.end) / 2
        self.edit = self._edited(draft or read_script({"shots": [{}]}))
        self.video = self.edit.script.video
        self.aspect = self.video.size[0] / self.video.size[1]

    @property
    def inputs(self) -> list[Path | None]:
        shots, music = self.edit.script.shots, self.edit.script.audio.music
        assets = [path for shot in shots for path in shot.files]
        return [self.match.replay.path, self.edit.document.path, music.file if music else None, *assets]

    def time(self, flag: str, time: TimeLike) -> Fraction:
        """Read a film time. A shot's name is its start, and a marker's is when the film first passes it."""
        timeline, origin = self.edit.timeline, self._origin
        marked = [(each.name, each.tick / self.match.tick_rate) for each in self.match.replay.summary.index.markers]
        shown = [
            (at, name)
            for name, moment in (*marked, *self.names.items())
            if (at := timeline.showing(moment)) is not None
        ]
        names = {name: at for at, name in sorted(shown, reverse=True)}
        if (word := str(time).strip()) in self.names.keys() - names.keys() - {"start", "end"}:
            raise UsageError(f"{flag}: the film never passes the marker {word!r}")
        names |= {take.shot.name: take.start for take in reversed(timeline.takes) if take.shot.name}
        names |= {"start": Fraction(0), "end": timeline.length}
        try:
            moment = parse_time(time, self.match.tick_rate, {name: at + origin for name, at in names.items()})
        except UsageError as error:
            raise UsageError(f"{flag}: {error}") from None
        if moment < origin or (moment > origin + timeline.length and flag != "--to"):
            extent = f"{format_time(origin)} to {format_time(origin + timeline.length)}"
            raise UsageError(f"{flag} is {format_time(moment)}, and the film runs from {extent}")
        return moment - origin

    def direct(self) -> None:
        """Let the director cut a film that has no script."""
        if self._undirected and not self.match.flat:
            plan = direct(self.match, self._outline, self.aspect)
            self.edit = self._edited(read_script({"shots": [shot for shot, _ in plan]}))
        self._undirected = False

    def open_renderer(self) -> str:
        """Return the name of its device."""
        if not self.match.flat and self._renderer is None:
            from replaykit.gl.renderer import Renderer

            renderer = Renderer(self.video.size, self.video.quality, self.stopwatch)
            self._renderer = self.match.resources.enter_context(renderer)
        return self._renderer.device if self._renderer else ""

    def survey(self, spans: Sequence[FilmSpan]) -> ShotCameras:
        """Run the first pass for some spans of film time."""
        with self.stopwatch("survey"):
            self.direct()
            surveys = self.edit.survey(spans, self.progress)
        return ShotCameras(self.edit, surveys, self.aspect)

    def picture(self, cameras: ShotCameras) -> Compositor:
        return Compositor(self.edit, cameras, self.video, self._renderer, self.stopwatch)

    @cached_property
    def _outline(self) -> Outline:
        return outline(self._seen, self.progress)

    def _edited(self, draft: ParsedScript) -> Edit:
        return Edit(draft.with_flags(self._flags), self.match, self.names)


def check_assets(draft: ParsedScript) -> None:
    """Open each font and image, and note faults in the draft's document."""
    for number, shot in enumerate(draft.shots):
        try:
            for title in shot.title if shot else ():
                title_typeface(title)
            if shot and shot.card and shot.card.image:
                open_image(shot.card.image)
        except UsageError as error:
            draft.document.fault(("shots", number), str(error))


def _mentions_peak(draft: ParsedScript) -> bool:
    times = [time for shot in draft.shots if shot for time in (shot.start, shot.to) if time]
    return any(time.strip().casefold().startswith(PEAK) for time in times)


@contextmanager
def open_film(replay: str | os.PathLike[str], **options: Unpack[Options]) -> Iterator[Film]:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    flags = parse_video(options)
    draft = None if (camera := options.get("camera")) is None else read_script(camera)
    with Match(replay, options.get("sim"), allow_divergence=bool(options.get("allow_divergence"))) as match:
        yield Film(match, draft, flags, options.get("progress") or no_progress)
