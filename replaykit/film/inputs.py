"""What a film is made from, opened and checked: a replay, a script and settings."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from secrets import token_hex
from typing import Any, Unpack

from replaykit.analysis.scale import measure_world
from replaykit.camera.edit import Edit, FilmSpan
from replaykit.camera.loading import read_script
from replaykit.camera.script import Video
from replaykit.camera.shot_cameras import Surveys, survey_film
from replaykit.core.digest import digest_of_files
from replaykit.core.errors import UsageError, warn
from replaykit.core.options import parse_video
from replaykit.core.progress import Progress, no_progress
from replaykit.core.temporary import scratch_folder, temporary_file_errors
from replaykit.core.times import TimeLike, format_time, parse_time
from replaykit.director.direct import DirectorOptions, direct
from replaykit.director.outline import outline_match
from replaykit.film.frame_range import FrameRange
from replaykit.film.options import Options
from replaykit.film.plan import FilmPlan
from replaykit.film.scripts import check_assets, name_times
from replaykit.rendering.context import probe_device
from replaykit.replay.reader import Replay
from replaykit.sampling.match import Match
from replaykit.scene.world import World
from replaykit.simulation.contract import SimLike
from replaykit.simulation.loading import anchored
from replaykit.workers.code import CodeGuard, GameCode


@dataclass(frozen=True)
class FilmInputs:
    """Opening these plays nothing of the match, so that bad input is found at once. `plan` does play it.

    Attributes:
        sim: what was given for the game, by which workers find it too.
        code, guard: the game's code as it was when these were opened, and what keeps this process to it.
        edit: None for a film with no script, which the director will cut.
        names: the replay times that the script and `--from` may name.
        flags: the `video` keys that arguments gave.
        files: every file that is read, which an output must not replace.
    """

    match: Match
    sim: SimLike
    code: GameCode
    guard: CodeGuard
    edit: Edit | None
    names: Mapping[str, Fraction]
    flags: Mapping[str, Any]
    files: Sequence[Path]
    progress: Progress

    @property
    def video(self) -> Video:
        return self.edit.script.video if self.edit else Video().model_copy(update=self.flags)

    @property
    def length(self) -> Fraction:
        return self.edit.timeline.length if self.edit else self.match.info.end - self.match.info.start

    def time(self, flag: str, time: TimeLike) -> Fraction:
        """Read a film time. A shot's name is its start, and a marker's is when the film first passes it.

        A film with no script runs in real time, and its times are typed as replay times.
        """
        info, names = self.match.info, self._film_names()
        origin = Fraction(0) if self.edit else info.start
        if (word := str(time).strip()) in self.names and word not in names:
            raise UsageError(f"{flag}: the film never passes the marker {word!r}")
        try:
            moment = parse_time(time, info.tick_rate, {name: at + origin for name, at in names.items()})
        except UsageError as error:
            raise UsageError(f"{flag}: {error}") from None
        if moment < origin or (moment > origin + self.length and flag != "--to"):
            extent = f"{format_time(origin)} to {format_time(origin + self.length)}"
            raise UsageError(f"{flag} is {format_time(moment)}, and the film runs from {extent}")
        return moment - origin

    def frame_range(self, start: TimeLike | None = None, end: TimeLike | None = None) -> FrameRange:
        length, fps = self.length, self.video.fps
        first = Fraction(0) if start is None else self.time("--from", start)
        last = length if end is None else self.time("--to", end)
        if last > length:
            warn(f"--to is {format_time(last)}, and the film ends at {format_time(length)}")
            last = length
        if (frames := round((last - first) * fps)) < 1:
            raise UsageError(
                f"there is no frame from {format_time(first)} to {format_time(last)} at {fps} frames a second"
            )
        return FrameRange(first, frames, fps)

    def check_gl(self) -> str:
        """Return the name of the GL device, or "" for a game that needs none. Raises if there is none."""
        return "" if self.match.info.draws_itself else probe_device()

    def plan(self) -> FilmPlan:
        """Measure the world, and let the director cut a film that has no script."""
        match = self.match
        world = measure_world(match)
        # If the files may not hold the code that is running, nothing names that code, and no chunk may be shared.
        code_digest = token_hex(8) if self.code.outdated or self.code.doubtful else self.code.digest
        edit = self.edit or self._direct(world)
        return FilmPlan(edit, world, digest_of_files([match.replay.path]), code_digest, match.allow_divergence)

    def survey(self, plan: FilmPlan, spans: Iterable[FilmSpan], *, loops: bool = False) -> Surveys:
        return survey_film(plan.edit, self.match, plan.world, spans, self.progress, loops=loops)

    def _direct(self, world: World) -> Edit:
        info, shots = self.match.info, [dict[str, Any]()]
        if not info.draws_itself:
            outline = outline_match(self.match, world, info.viewer(self.flags.get("view")), self.progress)
            shots = direct(self.match, outline, DirectorOptions(self.video.size), self.progress).shots
        return Edit(read_script({"shots": shots}).with_flags(self.flags), info, self.names)

    def _film_names(self) -> dict[str, Fraction]:
        passed = [
            (film_time, name)
            for name, replay_time in (*self.match.info.markers, *self.names.items())
            if (film_time := self._showing(replay_time)) is not None
        ]
        names = {name: film_time for film_time, name in sorted(passed, reverse=True)}
        takes = self.edit.timeline.takes if self.edit else []
        names |= {take.shot.name: take.start for take in reversed(takes) if take.shot.name}
        return names | {"start": Fraction(0), "end": self.length}

    def _showing(self, replay_time: Fraction) -> Fraction | None:
        if self.edit:
            return self.edit.timeline.showing(replay_time)
        info = self.match.info
        return replay_time - info.start if info.start <= replay_time <= info.end else None


@contextmanager
def open_film(replay: str | os.PathLike[str], **options: Unpack[Options]) -> Iterator[FilmInputs]:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    flags, progress = parse_video(options), options.get("progress") or no_progress
    parsed = None if (camera := options.get("camera")) is None else read_script(camera)
    original = Replay(replay)
    sim = anchored(options.get("sim"))
    with scratch_folder() as folder:
        # The film is made from a copy, so that it cannot change while it is played several times over.
        with temporary_file_errors():
            copy = shutil.copyfile(original.path, folder / "replay.rkr")
        allow_divergence = bool(options.get("allow_divergence"))
        match = Match.open(Replay(copy, original.name), sim, allow_divergence=allow_divergence)
        code = GameCode.of(match.factory, match.sim_class)
        guard = CodeGuard(code, match.factory)
        viewer = match.info.viewer(flags.get("view"))
        edit, names, files = None, match.info.named_times, [original.path]
        if parsed:
            check_assets(parsed)
            names = name_times(parsed, match, viewer, progress)
            edit = Edit(parsed.with_flags(flags), match.info, names)
            files += _files_of(edit)
        yield FilmInputs(match, sim, code, guard, edit, names, flags, files, progress)


def _files_of(edit: Edit) -> list[Path]:
    music = edit.script.audio.music
    files = [edit.document.path, music.file if music else None]
    return [*filter(None, files), *(path for shot in edit.script.shots for path in shot.files)]
