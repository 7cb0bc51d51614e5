"""What a worker is sent in order to draw chunks, and how it draws them."""

import threading
import warnings
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from pathlib import Path
from secrets import token_hex
from typing import Any, NamedTuple, Self

import numpy as np

from replaykit.camera.document import Document
from replaykit.camera.edit import Edit, ShotCameras, Viewer
from replaykit.camera.loading import ParsedScript
from replaykit.camera.script import Script, Shot
from replaykit.core.errors import ReplaykitWarning
from replaykit.core.output import disk_errors
from replaykit.core.stopwatch import Stopwatch
from replaykit.encode import ffmpeg
from replaykit.encode.codecs import Encoding
from replaykit.encode.encoder import encode_chunk, scratch_folder
from replaykit.film.chunk_cache import ChunkCache
from replaykit.film.chunks import Chunk
from replaykit.film.compositor import Compositor
from replaykit.film.film import Film
from replaykit.survey.cues import CUE, CueRows
from replaykit.survey.match import Match
from replaykit.survey.setting import Setting
from replaykit.survey.source import SceneSource
from replaykit.survey.survey import LINGER_SECONDS, Survey, Tracks
from replaykit.workers.code import Shipment, facts_of
from replaykit.workers.pool import Facts

_SHUTTER_SECONDS = 1


@dataclass(frozen=True)
class Brief:
    """All that a film's chunks have in common. Without a shared disk, `files` has what their paths name.

    Attributes:
        setting: its measures, without the scenery.
        shelf: where to put chunks, if the workers can reach it.
    """

    token: str
    replay: Path
    shipment: Shipment
    allow_divergence: bool
    script: Script
    names: Mapping[str, Fraction]
    setting: Mapping[str, Any]
    explorations: Mapping[int, Any]
    encoding: Encoding
    files: Mapping[Path, bytes]
    chunk_cache: Path | None

    @classmethod
    def of(cls, film: Film, cameras: ShotCameras, encoding: Encoding, chunk_cache: Path | None) -> Self:
        match, script = film.match, film.edit.script
        needed = [] if chunk_cache else [match.replay.path, *(path for shot in script.shots for path in shot.files)]
        return cls(
            token_hex(8),
            match.replay.path,
            Shipment(match.sim) if chunk_cache else Shipment.of(match.sim),
            match.allow_divergence,
            script,
            film.names,
            {name: value for name, value in vars(match.setting).items() if name != "scenery"},
            {viewer: match.through(viewer).exploration for viewer in cameras.surveys if viewer is not None},
            encoding,
            {path: path.read_bytes() for path in needed},
            chunk_cache and chunk_cache.absolute(),
        )


class Findings(NamedTuple):
    """The part of one viewer's survey that a chunk needs."""

    cues: Mapping[str, CueRows]
    tracks: Tracks


class Task(NamedTuple):
    chunk: Chunk
    findings: Mapping[Viewer, Findings]

    @classmethod
    def of(cls, chunk: Chunk, edit: Edit, cameras: ShotCameras) -> Self:
        span = (
            chunk.frame_range.start - _SHUTTER_SECONDS,
            chunk.frame_range.start + chunk.frame_range.seconds + _SHUTTER_SECONDS,
        )
        findings = {}
        for viewer, needs in edit.needs([span]).items():
            survey, spans = cameras.surveys[viewer], list[list[float]]()
            for need in sorted(needs, key=lambda need: need.start):
                if spans and need.start - LINGER_SECONDS <= spans[-1][1]:
                    spans[-1][1] = max(spans[-1][1], need.end + _SHUTTER_SECONDS)
                else:
                    spans.append([need.start - LINGER_SECONDS, need.end + _SHUTTER_SECONDS])
            cues = {
                kind: np.concatenate([np.zeros(0, CUE), *(survey.cues.between(kind, *each) for each in spans)])
                for kind in survey.cues.kinds
            }
            subjects = {subject for need in needs for subject in need.subjects}
            findings[viewer] = Findings(cues, {each: survey.tracks[each] for each in subjects & survey.tracks.keys()})
        return cls(chunk, findings)


def film_facts(shipment: Shipment, simulation: str) -> Facts:
    """Chunks from two versions of an encoder may not join."""
    return {**facts_of(shipment, [simulation]), "ffmpeg": ffmpeg.version()}


def draw_chunk(brief: Brief, task: Task) -> tuple[Chunk, Path | bytes]:
    """Return a chunk's place on the shelf, or else its bytes. The film stays open, for the next task."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ReplaykitWarning)  # whoever sent the brief has given them all
        studio: _Studio | None = getattr(_open, "studio", None)
        _open.studio = None
        if studio and studio.brief.token != brief.token:
            studio.resources.close()
            studio = None
        with ExitStack() as on_failure:
            studio = studio or _Studio(brief, on_failure.enter_context(ExitStack()))
            on_failure.callback(studio.resources.close)
            made = studio.draw(task)
            on_failure.pop_all()
        _open.studio = studio
        return task.chunk, made


_open = threading.local()


class _Excerpt:
    """A `CueSource` that holds one chunk's cues at a time, so that the renderer need not start afresh."""

    def __init__(self) -> None:
        self.revision = 0
        self.rows: Mapping[str, CueRows] = {}

    @property
    def kinds(self) -> Sequence[str]:
        return list(self.rows)

    def between(self, kind: str, start: float, end: float) -> CueRows:
        rows = self.rows.get(kind, np.zeros(0, CUE))
        return rows.compress((rows["time"] >= start) & (rows["time"] < end))


class _Studio:
    def __init__(self, brief: Brief, resources: ExitStack) -> None:
        self.brief, self.resources, self._stopwatch = brief, resources, Stopwatch()
        self._folder = brief.chunk_cache or resources.enter_context(scratch_folder())
        here = {path: self._folder / f"{number}{path.suffix}" for number, path in enumerate(brief.files)}
        for path, content in brief.files.items():
            with disk_errors(f"temporary files in {self._folder}"):
                here[path].write_bytes(content)
        replay, sim = here.get(brief.replay, brief.replay), brief.shipment.unpacked()
        match = resources.enter_context(Match(replay, sim, allow_divergence=brief.allow_divergence))
        match.setting = Setting(match.scenery, **brief.setting)
        for viewer, exploration in brief.explorations.items():
            match.through(viewer).exploration = exploration
        script = brief.script.model_copy(update={"shots": [_moved(shot, here) for shot in brief.script.shots]})
        self._edit = Edit(ParsedScript(Document("the script"), script, list(script.shots)), match, brief.names)
        self._cues = cache(lambda viewer: _Excerpt())
        self._sources = cache(lambda viewer, lane: SceneSource(match.through(viewer), self._stopwatch, lane))
        self._renderer = None
        if not match.flat:
            from replaykit.gl.renderer import Renderer

            self._renderer = resources.enter_context(Renderer(script.video.size, script.video.quality, self._stopwatch))

    def draw(self, task: Task) -> Path | bytes:
        edit, video, surveys = self._edit, self._edit.script.video, {}
        for viewer, findings in task.findings.items():
            cues = self._cues(viewer)
            cues.rows, cues.revision = findings.cues, cues.revision + 1
            surveys[viewer] = Survey(edit.match.setting, cues, findings.tracks)
        cameras = ShotCameras(edit, surveys, video.size[0] / video.size[1])
        picture = Compositor(edit, cameras, video, self._renderer, self._stopwatch, self._sources)
        picture.spool(task.chunk.frame_range.times())
        chunk_cache = ChunkCache(self._folder)
        encode_chunk(
            scratch := chunk_cache.scratch(), self.brief.encoding, picture.frames(task.chunk.frame_range.times())
        )
        if self.brief.chunk_cache:
            return chunk_cache.put(task.chunk.key, scratch)
        content = scratch.read_bytes()
        scratch.unlink()
        return content


def _moved(shot: Shot, here: Mapping[Path, Path]) -> Shot:
    card = shot.card and shot.card.model_copy(
        update={"image": shot.card.image and here.get(shot.card.image, shot.card.image)}
    )
    titles = [each.model_copy(update={"font": each.font and here.get(each.font, each.font)}) for each in shot.title]
    return shot.model_copy(update={"card": card, "title": titles})
