"""The cameras that are worth trying for a cut of a few subjects."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from replaykit.director.auditions import SAMPLES, Judge
from replaykit.director.cast import Billing, Cast, Performer
from replaykit.director.setups import metres, point, way
from replaykit.scene.rotations import normalised
from replaykit.scene.world import World

Offer = tuple[str, dict[str, Any]]
"""A style, and its rig as a script has it."""

_TRIPODS = 3


class Offers:
    """The `judge` narrows down the places for a fixed camera."""

    def __init__(self, cast: Cast, world: World, aspect: float, judge: Judge) -> None:
        self._cast, self._world, self._aspect, self._judge = cast, world, aspect, judge

    def of(self, billing: Billing) -> Iterator[Offer]:
        cut, main, rival = billing
        path = main.at(cut.samples(SAMPLES)[1])
        travel = float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum())
        if cut.role == "opening":
            yield from self._openings(billing)
            return
        if self._cast.in_arena:
            yield from self._of_arena(billing)
        elif travel > 1.5 * main.size and not self._world.upright:
            yield from self._riding(billing)
        yield from self._tripods(billing)
        turn = (8 if self._world.upright else 9) * round(float(cut.duration))
        zoom = 1.45 if len(main.units) == 1 else 0.8
        for bearing, pitch in product(self._bearings(billing, 4), self._pitches(-12, -28)):
            orbit = {"around": main.target, "start": bearing - turn // 2, "degrees": turn, "pitch": pitch}
            yield "orbit", {"orbit": orbit | {"zoom": [round(0.9 * zoom, 2), round(1.1 * zoom, 2)]}}
        if rival:
            both = {"units": [*main.units, *rival.units]}
            for bearing, pitch in product(self._bearings(billing, 4), self._pitches(-16, -32)):
                keys = {"of": both, "yaw": (bearing + 180) % 360, "pitch": pitch, "zoom": [0.95, 1.05]}
                yield "two shot", {"overview": keys}

    def _of_arena(self, billing: Billing) -> Iterator[Offer]:
        """Show all of them at once, from cameras that do not chase what goes to and fro."""
        times, world = billing.cut.samples(SAMPLES)[1], self._world
        places = np.concatenate([each.at(times) for each in self._cast.performers])
        size = max(each.size for each in self._cast.performers)
        low, high = places.min(axis=0), places.max(axis=0)
        middle, radius = point((low + high) / 2, size, world.stage.axes), math.dist(low, high) / 2 + size / 2
        for bearing, pitch, reach in product(self._bearings(billing, 4), self._pitches(-14, -38), (1.7, 2.2)):
            out = metres(radius * reach * math.cos(math.radians(pitch)) / min(self._aspect, 1) ** 0.5, size)
            orbit = {"around": middle, "radius": out, "pitch": pitch, "start": bearing - 30, "degrees": 12}
            yield "low wide" if pitch > -30 else "high wide", {"orbit": orbit}
        if not world.upright:
            spans = (high - low + 2 * size) @ np.abs(way(world.front + np.array([math.pi / 2, 0]))).T
            span = metres(1.2 * min(self._aspect, 1) * max(spans[0] / self._aspect, spans[1]), size)
            yield "top down", {"top": {"of": middle, "span": span}}

    def _bearings(self, billing: Billing, count: int) -> list[int]:
        """Return some sides to film from, in degrees, beginning with one ahead of the subject and to its side."""
        if self._world.upright:
            return [round(math.degrees(self._world.front)) + each for each in (-15, 15)]
        x, _, z = billing.main.at(billing.cut.key_time, billing.main.velocities).tolist()
        if self._cast.in_arena and billing.rival:
            x, _, z = (billing.rival.at(billing.cut.key_time) - billing.main.at(billing.cut.key_time)).tolist()
        first = round(math.degrees(math.atan2(x, z))) + 50
        return [(first + 360 * step // count) % 360 for step in range(count)]

    def _pitches(self, *pitches: int) -> Sequence[int]:
        """A tall picture looks further down, or half of it would be sky."""
        return [-6] if self._world.upright else [pitch - 12 * (self._aspect < 1) for pitch in pitches]

    def _openings(self, billing: Billing) -> Iterator[Offer]:
        """Come down from a view of the place to the cast."""
        cut, main, _ = billing
        near = [
            each
            for each in self._cast.performers
            if each.is_there(float(cut.start), float(cut.end))
            and (self._cast.in_arena or math.dist(each.at(float(cut.end)), main.at(float(cut.end))) < 8 * main.size)
        ]
        units = [unit for each in near or [main] for unit in each.units][:256]
        target, zoom = ({"unit": units[0]}, [0.4, 1.1]) if len(units) == 1 else ({"units": units}, [0.6, 1.15])
        ends = {} if self._world.upright else {"pitch": [*self._pitches(-36, -18)]}
        for bearing in self._bearings(billing, 8):
            orbit = {"around": target, "start": bearing - 10, "degrees": 20, "zoom": zoom, **ends, "ease": "out"}
            yield "crane", {"orbit": orbit}

    def _riding(self, billing: Billing) -> Iterator[Offer]:
        _, main, rival = billing
        for rider in [main, rival] if rival and billing.contested else [main]:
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

    def _tripods(self, billing: Billing) -> Iterator[Offer]:
        """Of many places round the moment, offer those that see most of the subject's way, ahead of it if they can."""
        (cut, main, rival), world = billing, self._world
        spot, heading = main.at(cut.key_time), normalised(main.at(cut.key_time, main.velocities))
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
        passers = np.concatenate([each.at(cut.samples(40)[1]) for each in self._cast.performers])
        gaps = np.linalg.norm(passers - eyes[:, None], axis=2).min(axis=1) / main.size
        scores = 4 * self._judge.free(eyes[:, None], path).mean(axis=1) - 0.5 * swings - 3 * (gaps < 1.3)
        scores += 0.8 * np.minimum(normalised(eyes - spot) @ heading, 0.85) - 0.25 * (eyes - spot)[:, 1] / main.size
        fill = 0.5 if self._aspect < 1 else 0.26 if rival and billing.contested else 0.4 if cut.slow else 0.32
        for _ in range(min(_TRIPODS, len(eyes))):
            eye = eyes[scores.round(6).argmax()]
            scores -= 2 * (np.linalg.norm(eyes - eye, axis=1) < 2 * main.size)
            position = point(eye, min(main.size, world.actor_size), world.stage.axes)
            yield "trackside", {"fixed": {"position": position, "look_at": main.target, "fill": fill}}
