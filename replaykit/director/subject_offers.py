"""The cameras that are worth trying for a cut of a few subjects."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from replaykit.camera.spelling import metres, point
from replaykit.core.columns import Floats
from replaykit.director.choices import way
from replaykit.director.performers import CutSubjects, Lineup, Performer
from replaykit.director.visibility import SAMPLES, Visibility
from replaykit.scene.rotations import normalised
from replaykit.scene.world import World

Offer = tuple[str, dict[str, Any]]
"""A style, and its rig as a script has it."""

_TRIPODS = 3


class Offers:
    """The `visibility` narrows down the places for a fixed camera."""

    def __init__(self, lineup: Lineup, world: World, aspect: float, visibility: Visibility) -> None:
        self._lineup, self._world, self._aspect, self._visibility = lineup, world, aspect, visibility
        self._closer = 1.5 if aspect < 1 else 1  # in a tall picture, a subject spans less of the height

    def of(self, subjects: CutSubjects) -> Iterator[Offer]:
        cut, main, rival, _ = subjects
        path = main.at(cut.samples(SAMPLES)[1])
        travel = float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum())
        if cut.role == "opening":
            yield from self._openings(subjects)
            return
        if self._lineup.in_arena:
            yield from self._of_arena(subjects)
        elif travel > 1.5 * main.size and not self._world.upright:
            yield from self._riding(subjects)
        yield from self._tripods(subjects)
        if (place := subjects.far_place) is not None:
            yield from self._toward(subjects, place)
        if (ball := self._lineup.ball) and not self._lineup.in_arena:
            for bearing, pitch in product(self._bearings(subjects, 4), self._pitches(-18, -30)):
                zoom = max(round(0.5 * ball.size / main.size, 3), 0.01)
                yield "on the ball", {"overview": {"of": ball.target, "yaw": bearing, "pitch": pitch, "zoom": zoom}}
        turn = (8 if self._world.upright else 9) * round(float(cut.duration))
        zoom = 1.45 * self._closer if len(main.units) == 1 else 0.8
        sizes = {"orbit": zoom, "wide orbit": 0.55 * zoom} if self._world.upright else {"orbit": zoom}
        for (style, zoom), bearing, pitch in product(
            sizes.items(), self._bearings(subjects, 4), self._pitches(-12, -28)
        ):
            orbit = {"around": main.target, "start": bearing - turn // 2, "degrees": turn, "pitch": pitch}
            yield style, {"orbit": orbit | {"zoom": [round(0.9 * zoom, 2), round(1.1 * zoom, 2)]}}
        if rival:
            both = {"units": [*main.units, *rival.units]}
            for bearing, pitch in product(self._bearings(subjects, 4), self._pitches(-16, -32)):
                keys = {"of": both, "yaw": (bearing + 180) % 360, "pitch": pitch, "zoom": [0.95, 1.05]}
                yield "two shot", {"overview": keys}

    def _toward(self, subjects: CutSubjects, place: Floats) -> Iterator[Offer]:
        """Look past a performer at a place that is far from it, or back from beyond the place."""
        world, main = self._world, subjects.main
        spot, axes = main.at(subjects.cut.key_time), world.stage.axes
        along = normalised((place - spot) * (1, 0, 1))
        aside, scale = np.cross(along, (0, 1, 0)), min(main.size, world.actor_size)
        stands = {"over the shoulder": (spot, -1, main.size), "reverse angle": (place, 1, 2 * world.actor_size)}
        for (style, (anchor, way_out, size)), side, back in product(stands.items(), (-1, 1), (2.5, 4.5)):
            eye = anchor + size * back * (way_out * along + 0.35 * side * aside + np.array([0, 0.3, 0]))
            eye[1] = max(eye[1], float(world.ground(eye[0], eye[2])) + 0.3 * world.actor_size)
            between = normalised(normalised(spot - eye) + normalised(place - eye))
            look = point(eye + between * math.dist(eye, anchor), scale, axes)
            yield style, {"fixed": {"position": point(eye, scale, axes), "look_at": look}}

    def _of_arena(self, subjects: CutSubjects) -> Iterator[Offer]:
        """Show all of them at once, from cameras that do not chase what goes to and fro."""
        times, world = subjects.cut.samples(SAMPLES)[1], self._world
        places = np.concatenate([each.at(times) for each in self._lineup.performers])
        size = max(each.size for each in self._lineup.performers)
        low, high = places.min(axis=0), places.max(axis=0)
        middle, radius = point((low + high) / 2, size, world.stage.axes), math.dist(low, high) / 2 + size / 2
        for bearing, pitch, reach in product(self._bearings(subjects, 4), self._pitches(-14, -38), (1.7, 2.2)):
            out = metres(radius * reach * math.cos(math.radians(pitch)) / min(self._aspect, 1) ** 0.5, size)
            orbit = {"around": middle, "radius": out, "pitch": pitch, "start": bearing - 30, "degrees": 12}
            yield "low wide" if pitch > -30 else "high wide", {"orbit": orbit}
        if not world.upright:
            spans = (high - low + 2 * size) @ np.abs(way(world.front + np.array([math.pi / 2, 0]))).T
            span = metres(1.2 * min(self._aspect, 1) * max(spans[0] / self._aspect, spans[1]), size)
            yield "top down", {"top": {"of": middle, "span": span}}

    def _bearings(self, subjects: CutSubjects, count: int) -> list[int]:
        """Return some sides to film from, in degrees, beginning with one ahead of the subject and to its side."""
        if self._world.upright:
            return [round(math.degrees(self._world.front)) + each for each in (-15, 15)]
        x, _, z = subjects.main.way_at(subjects.cut.key_time).tolist()
        if self._lineup.in_arena and subjects.rival:
            x, _, z = (subjects.rival.at(subjects.cut.key_time) - subjects.main.at(subjects.cut.key_time)).tolist()
        first = round(math.degrees(math.atan2(x, z))) + 50
        return [(first + 360 * step // count) % 360 for step in range(count)]

    def _pitches(self, *pitches: int) -> Sequence[int]:
        """A tall picture looks further down, or half of it would be sky."""
        if self._world.upright:
            return [-6]
        return [pitch - 12 for pitch in pitches] if self._aspect < 1 else pitches

    def _openings(self, subjects: CutSubjects) -> Iterator[Offer]:
        """Come down from a view of the place to the lineup."""
        cut, main, *_ = subjects
        near = [
            each
            for each in self._lineup.performers
            if each.is_there(float(cut.start), float(cut.end))
            and (self._lineup.in_arena or math.dist(each.at(float(cut.end)), main.at(float(cut.end))) < 8 * main.size)
        ]
        units = [unit for each in near or [main] for unit in each.units][:256]
        target, zoom = (
            ({"unit": units[0]}, [round(each * self._closer, 2) for each in (0.4, 1.1)])
            if len(units) == 1
            else ({"units": units}, [0.6, 1.15])
        )
        ends = {} if self._world.upright else {"pitch": [*self._pitches(-36, -18)]}
        for bearing in self._bearings(subjects, 8):
            orbit = {"around": target, "start": bearing - 10, "degrees": 20, "zoom": zoom, **ends, "ease": "out"}
            yield "crane", {"orbit": orbit}

    def _riding(self, subjects: CutSubjects) -> Iterator[Offer]:
        _, main, rival, contested = subjects
        for rider in [main, rival] if rival and contested and rival is not self._lineup.ball else [main]:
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
        fitted = {
            "pitch": self._pitches(pitch)[0],
            "zoom": max(round(zoom * self._closer**0.7 * rider.part_size / rider.size, 2), 0.01),
        }
        return {"chase": {"target": {"unit": rider.units[0]}, **keys, **fitted}}

    def _tripods(self, subjects: CutSubjects) -> Iterator[Offer]:
        """Of many places round the moment, offer those that see most of the subject's way, ahead of it if they can."""
        (cut, main, rival, _), world = subjects, self._world
        spot, heading = main.at(cut.key_time), main.way_at(cut.key_time)
        bearings = np.radians(np.arange(-30, 31, 15)) + world.front if world.upright else np.radians(range(0, 360, 15))
        rounds = [
            way(bearings) * reach + np.array([0, height, 0])
            for reach, height in product((2.5, 4, 6.5), (0.25, 0.9, 2) if self._aspect > 1 else (1, 2, 3.5))
        ]
        eyes = spot + main.size * np.concatenate(rounds)
        eyes = eyes[eyes[:, 1] > world.ground(eyes[:, 0], eyes[:, 2]) + 0.15 * world.actor_size]
        times, replay_times = cut.samples(SAMPLES)
        path = main.at(np.append(replay_times, [cut.key_time] * 3))
        sights = normalised(path[:-3] - eyes[:, None])
        swings = np.linalg.norm(np.diff(sights, axis=1), axis=2).max(axis=1) / times[1]
        passers = np.concatenate([each.at(cut.samples(40)[1]) for each in self._lineup.performers])
        gaps = np.linalg.norm(passers - eyes[:, None], axis=2).min(axis=1) / main.size
        scores = 4 * self._visibility.free(eyes[:, None], path).mean(axis=1) - 0.5 * swings - 3 * (gaps < 1.3)
        scores += 0.8 * np.minimum(normalised(eyes - spot) @ heading, 0.85) - 0.25 * (eyes - spot)[:, 1] / main.size
        fill = 0.5 if self._aspect < 1 else 0.26 if rival and subjects.contested else 0.4 if cut.slow else 0.32
        for _ in range(min(_TRIPODS, len(eyes))):
            eye = eyes[scores.round(6).argmax()]
            scores -= 2 * (np.linalg.norm(eyes - eye, axis=1) < 2 * main.size)
            position = point(eye, min(main.size, world.actor_size), world.stage.axes)
            yield "trackside", {"fixed": {"position": position, "look_at": main.target, "fill": fill}}
