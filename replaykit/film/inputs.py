"""What a film is made from, opened and checked: a replay, a script and settings."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from secrets import token_hex
from typing import Any, Unpack

from replaykit.assets.files import FileContent
from replaykit.camera.captions import CaptionFile
from replaykit.camera.edit import Edit, FilmSpan
from replaykit.camera.fields import parse_background
from replaykit.camera.loading import ParsedScript, read_script
from replaykit.camera.replays import ScriptReplays
from replaykit.camera.script import Video
from replaykit.camera.script_part import ScriptPart
from replaykit.camera.shot_cameras import Surveys, survey_film
from replaykit.core.digest import digest, digest_of_files
from replaykit.core.errors import UsageError, warn
from replaykit.core.log import logger_for
from replaykit.core.options import MEASURES, PASSES, parse_choice, parse_video
from replaykit.core.paths import shortest
from replaykit.core.progress import Progress, no_progress
from replaykit.core.temporary import scratch_folder, temporary_file_errors
from replaykit.core.times import TimeLike, format_time, parse_time
from replaykit.director.direct import DirectorOptions, direct
from replaykit.director.outline import Outline, outline_match
from replaykit.film.frame_range import FrameRange
from replaykit.film.options import FrameOptions, check_keywords
from replaykit.film.plan import FilmPlan, has_alpha
from replaykit.film.readouts import gather_series
from replaykit.film.replays import measure_worlds, other_files, script_replays, sim_for, wishes_of
from replaykit.film.scripts import check_assets
from replaykit.rendering.context import probe_device
from replaykit.replay.reader import Replay
from replaykit.sampling.match import Match
from replaykit.scene.color import TRANSPARENT
from replaykit.scene.world import World
from replaykit.simulation.contract import SimLike
from replaykit.simulation.loading import anchored
from replaykit.workers.code import CodeGuard, GameCode


@dataclass(frozen=True)
class FilmInputs:
    """Opening these plays nothing of the match, so that bad input is found at once. `plan` does play it.

    Attributes:
        matches: the one that is filmed, and then any others that the script names.
        sim: what was given for the game, by which workers find it too.
        guards: for each match, its game's code as it was when these were opened, and what keeps this process to it.
        edit: None for a film with no script, which the director will cut.
        names: the replay times that the script and `--from` may name.
        flags: the `video` keys that arguments gave.
        render_pass: one of `PASSES`, or None for the whole picture.
        files: every file that is read, which an output must not replace.
    """

    matches: Sequence[Match]
    sim: SimLike
    guards: Sequence[CodeGuard]
    edit: Edit | None
    names: Mapping[str, Fraction]
    flags: Mapping[str, Any]
    render_pass: str | None
    files: Sequence[Path]
    progress: Progress

    @property
    def match(self) -> Match:
        return self.matches[0]

    @property
    def video(self) -> Video:
        return (
            self.edit.script.video if self.edit else read_script({"shots": [{}]}).with_flags(self.flags).whole().video
        )

    @property
    def has_alpha(self) -> bool:
        transparent = self.edit.is_transparent if self.edit else self.video.background == TRANSPARENT
        return has_alpha(self.render_pass, transparent=transparent)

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
            raise UsageError(f"{flag}: no shot shows the marker {word!r}")
        try:
            moment = parse_time(time, info.tick_rate, {name: at + origin for name, at in names.items()})
        except UsageError as error:
            raise UsageError(f"{flag}: {error}") from None
        if moment < origin or (moment > origin + self.length and flag != "--to"):
            extent = f"{format_time(origin)} to {format_time(origin + self.length)}"
            if self.edit and info.start:
                extent += "; with --camera, times count from the start of the film, even on a trimmed replay"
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
        return "" if all(match.info.draws_itself for match in self.matches) else probe_device()

    def measure_worlds(self) -> list[World]:
        return measure_worlds(self.matches, self.edit.replays.stages if self.edit else [0])

    def plan(self, worlds: Sequence[World] = (), outline: Outline | None = None) -> FilmPlan:
        """Read what plots show, and let the director cut a film that has no script. What is not given is measured."""
        worlds = worlds or self.measure_worlds()
        edit = self.edit or self._direct(worlds[0], outline)
        series = gather_series(edit, self.matches, self.progress)
        _note_left_out(edit, worlds)
        # If the files may not hold the code that is running, nothing names that code, and no chunk may be shared.
        codes = [guard.code for guard in self.guards]
        code_digest = digest(
            [token_hex(8) if code.outdated or code.doubtful else code.digest for code in codes],
            [(match.info.draws_itself, match.info.picture_size) for match in self.matches],
        )
        replay_digest = digest_of_files(match.replay.path for match in self.matches)
        return FilmPlan(edit, worlds, series, replay_digest, code_digest, self.match.allow_divergence, self.render_pass)

    def survey(
        self, plan: FilmPlan, spans: Iterable[FilmSpan], *, loops: bool = False, handles: Fraction = Fraction(0)
    ) -> Surveys:
        return survey_film(plan.edit, self.matches, plan.worlds, spans, self.progress, loops=loops, handles=handles)

    def _direct(self, world: World, outline: Outline | None) -> Edit:
        info, shots = self.match.info, [dict[str, Any]()]
        if not info.draws_itself:
            outline = outline or outline_match(self.match, world, info.viewer(self.flags.get("view")), self.progress)
            shots = direct(self.match, outline, DirectorOptions(self.video.size), self.progress).shots
        return Edit(read_script({"shots": shots}).with_flags(self.flags), ScriptReplays.of(info))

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
def open_film(replay: str | os.PathLike[str], **options: Unpack[FrameOptions]) -> Iterator[FilmInputs]:
    check_keywords(options, FrameOptions.__optional_keys__)
    flags, progress = _flags_of(options), options.get("progress") or no_progress
    render_pass = None if (word := options.get("render_pass")) is None else parse_choice(word, PASSES, "pass")
    parsed = None if (camera := options.get("camera")) is None else read_script(camera)
    files, numbers = other_files(parsed, Path(replay)) if parsed else ([], {})
    originals = [Replay(replay), *(Replay(file, str(shortest(file))) for file in files)]
    sim, allow_divergence = anchored(options.get("sim")), bool(options.get("allow_divergence"))
    wishes = wishes_of(parsed, numbers, flags, picture=bool(options.get("picture")))
    with scratch_folder() as folder, ExitStack() as stores:
        matches = []
        for number, (original, wish) in enumerate(zip(originals, wishes, strict=True)):
            # The film is made from a copy, so that it cannot change while it is played several times over.
            with temporary_file_errors():
                copy = Replay(shutil.copyfile(original.path, folder / f"replay-{number}.rkr"), original.name)
            own_sim = sim_for(copy, originals[0], sim)
            matches.append(Match.open(copy, own_sim, allow_divergence=allow_divergence, wishes=wish))
        if options.get("picture") and not matches[0].info.draws_itself:
            raise UsageError(f"{matches[0].info.name} has no picture of its own; leave out --picture")
        guards = [CodeGuard(GameCode.of(match.factory, match.sim_class), match.factory) for match in matches]
        matches[0].info.viewer(flags.get("view"))
        for number, (match, wish) in enumerate(zip(matches, wishes, strict=True)):
            # The director plays the whole match, and a game that cannot seek is played from its start.
            if not wish.fog and not (parsed and match.seeks_quickly):
                matches[number] = stores.enter_context(match.storing_scenes(for_a_part=parsed is not None))
        edit, names, files = None, matches[0].info.named_times, [original.path for original in originals]
        if parsed:
            check_assets(parsed)
            edit = Edit(parsed.with_flags(flags), script_replays(parsed, matches, numbers, flags.get("view"), progress))
            names = edit.replays.names[0]
            files += _files_of(parsed)
        inputs = FilmInputs(matches, sim, guards, edit, names, flags, render_pass, files, progress)
        _check_own_pictures(inputs)
        yield inputs


def _flags_of(options: FrameOptions) -> dict[str, Any]:
    flags = parse_video(options)
    if (background := options.get("background")) is not None:
        try:
            flags["background"] = parse_background(background)
        except UsageError as error:
            raise UsageError(f"--background: {error}") from None
    return flags


def _check_own_pictures(inputs: FilmInputs) -> None:
    for info in (match.info for match in inputs.matches if match.info.draws_itself):
        if inputs.render_pass in MEASURES:
            raise UsageError(
                f"{info.name}: its game draws its own picture, and --pass {inputs.render_pass} needs a 3D scene"
            )
        if inputs.has_alpha and inputs.render_pass != "overlays":
            warn(f"{info.name}: its game draws its own picture, so only the bars beside that picture are transparent")


def _files_of(parsed: ParsedScript) -> list[Path]:
    values = [value for _, part in parsed.parts(ScriptPart) for value in vars(part).values()]
    contents = [value.file if isinstance(value, CaptionFile) else value for value in values]
    files = [
        parsed.document.path,
        *(music.file for music in parsed.whole().audio.music or ()),
        *(each.path for each in contents if isinstance(each, FileContent)),
    ]
    return [file for file in files if file]


def _note_left_out(edit: Edit, worlds: Sequence[World]) -> None:
    for source in dict.fromkeys(pane.source for pane in edit.panes if pane.subjects):
        info = edit.replays.infos[source.replay]
        if info.draws_itself and worlds[source.replay].has_drawings:
            warn(f"{info.name}: its game draws its own picture, so its logged drawings are left out")
        if source.viewer is not None and (info.logged or worlds[source.replay].has_drawings):
            logger_for(__name__).info("%s: under fog, the game's drawings and its logs are left out", info.name)
