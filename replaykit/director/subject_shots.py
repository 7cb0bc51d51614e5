"""Cameras for a few subjects. Each cut tries some twenty with the real rigs, and takes the best that is fresh."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from replaykit.camera.composition import with_target_at
from replaykit.camera.edit import Edit
from replaykit.camera.loading import read_script
from replaykit.camera.shot_cameras import ShotCameras, survey_film
from replaykit.camera.timeline import Take
from replaykit.core.columns import Floats
from replaykit.core.options import Size
from replaykit.core.progress import Progress
from replaykit.director.auditions import Judge, restlessness
from replaykit.director.cast import Cast, Performer
from replaykit.director.cuts import Cut
from replaykit.director.events import FINISH, LEAD, LEAP, PASS
from replaykit.director.outline import Outline
from replaykit.director.setups import Setup, clear_area, metres, on_third, point, staleness, way
from replaykit.sampling.match import Match
from replaykit.scene.camera import Camera
from replaykit.scene.rotations import normalised

_SAMPLES = 11
_HEIGHT, _SLOW_HEIGHT, _RIVAL_HEIGHT = 0.13, 0.2, 0.06
"""Shares of the picture's height that a subject should span."""
_TRIPODS = 3
_BLAST_SIZES = 1.6
_OF_GROUPS = ("two shot", "crane", "low wide", "high wide", "top down")
_SUITED: dict[str, dict[str, float]] = {
    PASS: {"two shot": 0.5, "head on": 0.5, "onboard": 0.5, "trackside": 0.3, "chase": 0.3},
    LEAP: {"alongside": 0.7, "trackside": 0.6, "head on": 0.3, "aerial": -1, "onboard": -1},
    FINISH: {"trackside": 3, "head on": 1.5},
    "any": {"onboard": 0.5, "orbit": -0.5, "low wide": 0.5, "high wide": 0.5},
    "long": {"aerial": -0.8, "onboard": -0.3},
    "blast": {"trackside": 0.6, "head on": 0.4, "alongside": 0.3, "onboard": -2, "aerial": -0.3},
    "hook": {"head on": 0.5, "alongside": 0.4, "aerial": -1},
    "result": {"orbit": 1.5, "head on": 1.2, "onboard": -3, "aerial": -1, "chase": -1},
}
_SUITED[LEAD] = _SUITED[PASS]


class _Scene(NamedTuple):
    """A cut, who it is of, and who should be seen with them."""

    cut: Cut
    main: Performer
    rival: Performer | None

    @property
    def duel(self) -> bool:
        return bool(self.cut.moments) and len(self.cut.moments[0].performers) > 1


class _Trial(NamedTuple):
    """A setup that has been judged.

    Attributes:
        drift: how far its subject heads to the right of the picture; or in an arena, stands right of its opponent.
    """

    setup: Setup
    score: float
    drift: float


class SubjectShots:
    def __init__(self, match: Match, outline: Outline, cast: Cast, size: Size, progress: Progress) -> None:
        self._match, self._outline, self._cast, self._size, self._progress = match, outline, cast, size, progress
        self._world, self._aspect = outline.world, size[0] / size[1]
        self._judge = Judge(outline, cast.performers, self._aspect)

    def shoot(self, cuts: Sequence[Cut]) -> list[Setup]:
        scenes = list(map(self._scene, cuts))
        offers = [[Setup(each.cut, *offer, each.main.name) for offer in self._offers(each)] for each in scenes]
        cameras = self._rehearse([setup for some in offers for setup in some])
        takes, chosen, drift = iter(cameras.edit.timeline.takes), list[Setup](), 0.0
        for scene, setups in zip(scenes, offers, strict=True):
            trials = [self._try(scene, setup, cameras, next(takes)) for setup in setups]
            # Across a cut, left and right should stay as they were.
            scores = [
                each.score
                - _sameness(each.setup, chosen, scene.main.size)
                + 0.7 * min(max(each.drift * drift, -1.5), 0)
                for each in trials
            ]
            setup, _, drift = trials[int(np.round(scores, 3).argmax())]
            chosen.append(setup)
            self._progress("shots", len(chosen), len(cuts))
        return chosen

    def _scene(self, cut: Cut) -> _Scene:
        """A shot with no moment is of the leader, the winner, or whoever goes farthest."""
        cast, span = self._cast, (float(cut.start), float(cut.end))
        leader = int(cast.leaders[np.abs(cast.performers[0].times - cut.key_time).argmin()])
        winner = cast.of_team(self._outline.result.winner)
        numbers = [*cut.moments[0].performers] if cut.moments else []
        numbers += [winner, leader] if cut.role == "result" else [leader, winner]  # type: ignore[list-item]
        ranked = [cast.performers[number] for number in numbers if number not in (None, -1)] + cast.performers
        main = ranked[0] if cut.moments else next((each for each in ranked if each.is_there(*span)), ranked[0])
        if cast.in_arena and main.size < max(each.size for each in ranked) / 2:  # it is the ball
            main = min(
                (each for each in ranked if each.size > 2 * main.size),
                key=lambda each: math.dist(each.at(cut.key_time), ranked[0].at(cut.key_time)),
            )
        if cut.moments and len(cut.moments[0].performers) > 1 and main is ranked[0]:
            return _Scene(cut, main, ranked[1])
        times = cut.samples(5)[1]
        gaps = {
            each: float(np.linalg.norm(each.at(times) - main.at(times), axis=1).max())
            for each in cast.performers
            if each is not main and each.is_there(*span)
        }
        rival = min(gaps, key=gaps.__getitem__, default=None)
        near = rival and (cast.in_arena or gaps[rival] < 4 * max(main.size, rival.size))
        return _Scene(cut, main, rival if near else None)

    def _offers(self, scene: _Scene) -> Iterator[tuple[str, dict[str, Any]]]:
        """Yield styles and their keys, of which the first is the rig."""
        cut, main, rival = scene
        path = main.at(cut.samples(_SAMPLES)[1])
        travel = float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum())
        if cut.role == "opening":
            yield from self._openings(scene)
            return
        if self._cast.in_arena:
            yield from self._of_arena(scene)
        elif travel > 1.5 * main.size and not self._world.upright:
            yield from self._riding(scene)
        yield from self._tripods(scene)
        turn = (8 if self._world.upright else 9) * round(float(cut.duration))
        zoom = 1.45 if len(main.units) == 1 else 0.8
        for bearing, pitch in product(self._bearings(scene, 4), self._pitches(-12, -28)):
            orbit = {"around": main.target, "start": bearing - turn // 2, "degrees": turn, "pitch": pitch}
            yield "orbit", {"orbit": orbit | {"zoom": [round(0.9 * zoom, 2), round(1.1 * zoom, 2)]}}
        if rival:
            both = {"units": [*main.units, *rival.units]}
            for bearing, pitch in product(self._bearings(scene, 4), self._pitches(-16, -32)):
                keys = {"of": both, "yaw": (bearing + 180) % 360, "pitch": pitch, "zoom": [0.95, 1.05]}
                yield "two shot", {"overview": keys}

    def _of_arena(self, scene: _Scene) -> Iterator[tuple[str, dict[str, Any]]]:
        """Show all of them at once, from cameras that do not chase what goes to and fro."""
        times, world = scene.cut.samples(_SAMPLES)[1], self._world
        places = np.concatenate([each.at(times) for each in self._cast.performers])
        size = max(each.size for each in self._cast.performers)
        low, high = places.min(axis=0), places.max(axis=0)
        middle, radius = point((low + high) / 2, size, world.stage.axes), math.dist(low, high) / 2 + size / 2
        for bearing, pitch, reach in product(self._bearings(scene, 4), self._pitches(-14, -38), (1.7, 2.2)):
            out = metres(radius * reach * math.cos(math.radians(pitch)) / min(self._aspect, 1) ** 0.5, size)
            orbit = {"around": middle, "radius": out, "pitch": pitch, "start": bearing - 30, "degrees": 12}
            yield "low wide" if pitch > -30 else "high wide", {"orbit": orbit}
        if not world.upright:
            spans = (high - low + 2 * size) @ np.abs(way(world.front + np.array([math.pi / 2, 0]))).T
            span = metres(1.2 * min(self._aspect, 1) * max(spans[0] / self._aspect, spans[1]), size)
            yield "top down", {"top": {"of": middle, "span": span}}

    def _bearings(self, scene: _Scene, count: int) -> list[int]:
        """Return some sides to film from, in degrees, beginning with one ahead of the subject and to its side."""
        if self._world.upright:
            return [round(math.degrees(self._world.front)) + each for each in (-15, 15)]
        x, _, z = scene.main.at(scene.cut.key_time, scene.main.velocities).tolist()
        if self._cast.in_arena and scene.rival:
            x, _, z = (scene.rival.at(scene.cut.key_time) - scene.main.at(scene.cut.key_time)).tolist()
        first = round(math.degrees(math.atan2(x, z))) + 50
        return [(first + 360 * step // count) % 360 for step in range(count)]

    def _pitches(self, *pitches: int) -> Sequence[int]:
        """A tall picture looks further down, or half of it would be sky."""
        return [-6] if self._world.upright else [pitch - 12 * (self._aspect < 1) for pitch in pitches]

    def _openings(self, scene: _Scene) -> Iterator[tuple[str, dict[str, Any]]]:
        """Come down from a view of the place to the cast."""
        cut, main, _ = scene
        near = [
            each
            for each in self._cast.performers
            if each.is_there(float(cut.start), float(cut.end))
            and (self._cast.in_arena or math.dist(each.at(float(cut.end)), main.at(float(cut.end))) < 8 * main.size)
        ]
        units = [unit for each in near or [main] for unit in each.units][:256]
        target, zoom = ({"unit": units[0]}, [0.4, 1.1]) if len(units) == 1 else ({"units": units}, [0.6, 1.15])
        ends = {} if self._world.upright else {"pitch": [*self._pitches(-36, -18)]}
        for bearing in self._bearings(scene, 8):
            orbit = {"around": target, "start": bearing - 10, "degrees": 20, "zoom": zoom, **ends, "ease": "out"}
            yield "crane", {"orbit": orbit}

    def _riding(self, scene: _Scene) -> Iterator[tuple[str, dict[str, Any]]]:
        _, main, rival = scene
        for rider in [main, rival] if rival and scene.duel else [main]:
            yield "chase", self._chase(rider, 1.1, -13, smoothing=0.5)
            yield "chase", self._chase(rider, 0.85, -22, smoothing=0.5)
            for side in (-1, 1):
                steady = {"smoothing": 0.9, "look_ahead": 0}
                yield "head on", self._chase(rider, 1.1, -10, angle=[side * 165, side * 148], **steady)
                yield "head on", self._chase(rider, 0.8, -16, angle=[side * 172, side * 160], **steady)
                yield "alongside", self._chase(rider, 1.1, -12, angle=[side * 70, side * 105], **steady)
            if rider.part_size > 0.7 * rider.size:
                yield "onboard", {"mount": {"target": {"unit": rider.units[0]}, "smoothing": 0.25}}
        yield "aerial", self._chase(main, 0.7, -42, angle=[15, 40], smoothing=1.5, look_ahead=0)

    def _chase(self, rider: Performer, zoom: float, pitch: int, **keys: object) -> dict[str, Any]:
        """It rides with a body's largest part, and stands back for the whole."""
        fitted = {"pitch": self._pitches(pitch)[0], "zoom": max(round(zoom * rider.part_size / rider.size, 2), 0.01)}
        return {"chase": {"target": {"unit": rider.units[0]}, **keys, **fitted}}

    def _tripods(self, scene: _Scene) -> Iterator[tuple[str, dict[str, Any]]]:
        """Of many places round the moment, offer those that see most of the subject's way, ahead of it if they can."""
        (cut, main, rival), world = scene, self._world
        spot, heading = main.at(cut.key_time), normalised(main.at(cut.key_time, main.velocities))
        bearings = np.radians(np.arange(-30, 31, 15)) + world.front if world.upright else np.radians(range(0, 360, 15))
        rounds = [
            way(bearings) * reach + np.array([0, height, 0])
            for reach, height in product((2.5, 4, 6.5), (0.25, 0.9, 2) if self._aspect > 1 else (1, 2, 3.5))
        ]
        eyes = spot + main.size * np.concatenate(rounds)
        eyes = eyes[eyes[:, 1] > world.ground(eyes[:, 0], eyes[:, 2]) + 0.15 * world.actor_size]
        times, replay_times = cut.samples(_SAMPLES)
        path = main.at(np.append(replay_times, [cut.key_time] * 3))
        sights = normalised(path[:-3] - eyes[:, None])
        swings = np.linalg.norm(np.diff(sights, axis=1), axis=2).max(axis=1) / times[1]
        passers = np.concatenate([each.at(cut.samples(40)[1]) for each in self._cast.performers])
        gaps = np.linalg.norm(passers - eyes[:, None], axis=2).min(axis=1) / main.size
        scores = 4 * self._judge.free(eyes[:, None], path).mean(axis=1) - 0.5 * swings - 3 * (gaps < 1.3)
        scores += 0.8 * np.minimum(normalised(eyes - spot) @ heading, 0.85) - 0.25 * (eyes - spot)[:, 1] / main.size
        fill = 0.5 if self._aspect < 1 else 0.26 if rival and scene.duel else 0.4 if cut.slow else 0.32
        for _ in range(min(_TRIPODS, len(eyes))):
            eye = eyes[scores.round(6).argmax()]
            scores -= 2 * (np.linalg.norm(eyes - eye, axis=1) < 2 * main.size)
            position = point(eye, min(main.size, world.actor_size), world.stage.axes)
            yield "trackside", {"fixed": {"position": position, "look_at": main.target, "fill": fill}}

    def _rehearse(self, setups: Sequence[Setup]) -> ShotCameras:
        """Make one film of every setup, so that one survey serves them all."""
        info, viewer = self._match.info, self._outline.viewer
        shots = [each.cut.timing(info.tick_rate) | each.keys for each in setups]
        script = {"video": {"size": list(self._size), "view": "all" if viewer is None else viewer}, "shots": shots}
        edit = Edit(read_script(script), info, info.named_times)
        spans = [(edit.timeline.takes[0].start, edit.timeline.length)]
        return ShotCameras(edit, self._world, survey_film(edit, self._match, self._world, spans, self._progress))

    def _try(self, scene: _Scene, setup: Setup, rehearsal: ShotCameras, take: Take) -> _Trial:
        (cut, main, rival), style, judge = scene, setup.style, self._judge
        (times, replay_times), area = cut.samples(_SAMPLES), clear_area(self._aspect, titled=bool(cut.caption))
        cameras = [rehearsal.rig_of(take)[1].unsteadied(time) for time in times.tolist()]
        weights = np.exp(-np.square((replay_times - cut.key_time) / 0.6)) * bool(cut.moments)
        weights = weights / max(weights.sum(), 1e-9) / 2 + 1 / _SAMPLES
        drift = float(weights @ _rightward(cameras, normalised(main.at(replay_times, main.velocities))))
        if style not in ("chase", "onboard"):
            lean = drift
            if rival:  # leave room for the other, or else for where the subject is going
                lean = float(weights @ _rightward(cameras, rival.at(replay_times) - main.at(replay_times))) / main.size
                lean *= -1 if setup.keys.get("chase", {}).get("target") == rival.target else 1
            side = 0 if style in _OF_GROUPS or abs(lean) < 0.15 else -lean
            place = on_third(side, area, self._aspect, 0.5 if style in _OF_GROUPS else 0.58)
            setup = setup._replace(keys=setup.keys | {"target_at": place})
            cameras = [with_target_at(camera, (place[0], place[1]), self._aspect) for camera in cameras]

        height = _SLOW_HEIGHT if cut.slow else _HEIGHT * (0.6 if style == "crane" else 1)
        showing = judge.showing(main, cameras, replay_times, area)
        if style == "onboard":  # the back of what it rides on is cut off on purpose
            showing = showing._replace(framed=np.ceil(showing.framed))
        score = 4 * float(weights @ showing.quality(height * min(self._aspect, 1) ** 0.3))
        others = [each for each in self._cast.performers if each is not main] if self._cast.in_arena else [rival]
        for other in filter(None, others):
            quality = judge.showing(other, cameras, replay_times, area).quality(_RIVAL_HEIGHT * other.size / main.size)
            worth = 2.5 if scene.duel or self._cast.in_arena else 0.6
            score += worth * float(weights @ np.sqrt(quality)) / len(others)
        score -= 5 * judge.clutter(cameras, main.at(replay_times)) + max(restlessness(cameras, times) - 0.6, 0)
        if self._cast.in_arena:
            first, second = (
                each.at(replay_times) for each in sorted(self._cast.performers, key=lambda each: -each.size)[:2]
            )
            drift = 2 * float(_rightward(cameras, normalised(first - second)).mean())
        return _Trial(setup, score + self._suitability(cut, style, cameras[int(weights.argmax())]), drift)

    def _suitability(self, cut: Cut, style: str, camera: Camera) -> float:
        """Return how well a style suits a cut's role and moment. `camera` is the one at that moment."""
        occasions, engulfed = ["any", cut.role, "long" if cut.duration > 4 else "short"], False
        if cut.moments:
            moment = cut.moments[0]
            blast = moment.spectacular and moment.kind not in _SUITED
            occasions.append("blast" if blast else moment.kind)
            engulfed = blast and math.dist(camera.position, moment.place) < _BLAST_SIZES * self._world.actor_size
        return sum(_SUITED.get(occasion, {}).get(style, 0) for occasion in occasions) - 1.5 * engulfed


def _sameness(setup: Setup, earlier: Sequence[Setup], size: float) -> float:
    """Return how like earlier shots a setup is. The same style at the same place is the same shot again."""
    again = any(
        each.style == setup.style and math.dist(moment.place, other.place) < 3 * size
        for each in earlier[-12:]
        for moment in setup.cut.moments[:1]
        for other in each.cut.moments[:1]
    )
    return staleness(setup.style, next(iter(setup.keys)), earlier) + 0.8 * again


def _rightward(cameras: Sequence[Camera], ways: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", [camera.axes[0] for camera in cameras], ways))
