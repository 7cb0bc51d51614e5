"""Cameras for a crowd. Each cut tries some hundreds of moves, and takes the one that sees most and cuts best."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from replaykit.analysis.action import fight_radius
from replaykit.analysis.obstacles import scenery_of
from replaykit.analysis.sight import over_ground
from replaykit.assets.looks import look_of
from replaykit.camera.composition import Area, places_of, with_target_at
from replaykit.core.columns import Floats
from replaykit.director.choices import Choice, clear_area, inside, on_third, staleness
from replaykit.director.crowd_content import ONLOOKERS, Content, content_of, fireballs
from replaykit.director.crowd_moves import SIZES, STYLES, Move, Moves, move_keys, moves_of, soldier_move
from replaykit.director.cuts import Cut
from replaykit.director.outline import Outline
from replaykit.scene.camera import Camera, framed_from

LARGE_SHARE = 0.035
"""Slow motion is for shots in which an actor spans this share of the picture's shorter side."""

_RHYTHM = ("mid", "close", "wide", "close", "mid", "close")
_ROLE_STYLES = {"opening": ("crane",), "result": ("orbit",), "climax": ("orbit", "low dolly")}
_STYLES_TRIED = 3
_GOOD_SHARE = 0.07
_MEMORY_SHOTS = 8
_LEAST_TURN = math.radians(30)
_EVERYONE = ("orbit", "overview", "follow", "orbit", "top")


class MoveChoice(NamedTuple):
    """A cut's choice, and unless that is of everyone, its move and what it is of."""

    choice: Choice
    move: Move | None = None
    content: Content | None = None


class CrowdShots:
    """A film of the `whole_match` opens on all of the field, and must miss nothing. A reel may go closer."""

    def __init__(self, outline: Outline, aspect: float, *, whole_match: bool) -> None:
        self._outline, self._world, self._aspect, self._whole_match = outline, outline.world, aspect, whole_match
        self._reach, stage = fight_radius(outline.world), outline.world.stage
        x, _, z = look_of(stage, stage.look).sun
        self._sunward = math.atan2(x, z)

    def shoot(self, cuts: Sequence[Cut]) -> list[Choice]:
        return [each.choice for each in self.choose(cuts)]

    def choose(self, cuts: Sequence[Cut]) -> list[MoveChoice]:
        chosen: list[MoveChoice] = []
        for cut in cuts:
            if (content := content_of(cut, self._outline, whole_match=self._whole_match)) is None:
                chosen.append(MoveChoice(self._of_everyone(cut, len(chosen))))
                continue
            move = self._best_move(cut, content, chosen)
            if cut.slow and self._world.actor_size < LARGE_SHARE * move.span:
                cut = _at_full_speed(cut, self._outline)
            keys = move_keys(move, cut.duration, self._world) | self._composed(cut, move, content)
            if move.size == "close":
                keys["shake"] = {"blasts": 1}
            chosen.append(MoveChoice(Choice(cut, move.style, keys), move, content))
        return chosen

    def _of_everyone(self, cut: Cut, number: int) -> Choice:
        """For the field, and for a crowd that is small or that travels together."""
        world, tall = self._world, 14 if self._aspect < 1 else 0
        rig = "orbit" if cut.role in ("opening", "result") else _EVERYONE[number % len(_EVERYONE)]
        rig = "overview" if world.upright and rig == "top" else rig
        bearing = round(math.degrees(world.front)) + (0 if world.upright else 70 * number % 360)
        pitch = {} if world.upright else {"pitch": [-15 - tall, -22 - tall]}
        keys: dict[str, Any] = {
            "orbit": {"around": "all", "start": bearing, **pitch, **({"zoom": [0.8, 0.95]} if not number else {})},
            "overview": {"of": "all", "yaw": (bearing + 180) % 360, "zoom": [0.95, 1.1]},
            "follow": {"target": "all", "angle": 0 if world.upright else bearing, "zoom": 1.15},
            "top": {"of": "all", "zoom": [0.9, 1]},
        }
        radius = self._outline.layout(cut.key_time).everyone.radius
        large = world.actor_size > LARGE_SHARE * 2 * radius
        return Choice(cut if large else _at_full_speed(cut, self._outline), f"{rig} of everyone", {rig: keys[rig]})

    def _best_move(self, cut: Cut, content: Content, chosen: Sequence[MoveChoice]) -> Move:
        blasts = fireballs(cut, self._outline)
        best: tuple[float, Move] | None = None
        for moves, tiredness in self._offers(cut, content, chosen):
            scores = moves.preferences - 0.5 * tiredness + self._sight(moves, content)
            scores -= self._size_cost(cut, content, moves.size, chosen)
            scores -= _cramped(self._outline, moves, self._outline.layout(cut.key_time).landmarks)
            engulfed = np.linalg.norm(moves.eyes[:, :, None] - blasts[:, :3], axis=3) < blasts[:, 3]
            scores -= 2 * engulfed.any(axis=(1, 2))
            scores += self._continuity(cut, moves, content, chosen)
            number = int(scores.round(6).argmax())
            if best is None or scores[number] > best[0]:
                best = float(scores[number]), moves.pick(number)
        assert best
        return best[1]

    def _size_cost(self, cut: Cut, content: Content, size: str, chosen: Sequence[MoveChoice]) -> float:
        """Slow motion, small fights and the ends of a reel want close shots. Others keep to a rhythm of sizes."""
        cost = 0.3 if size == "wide" and not self._whole_match else 0
        if cut.slow or cut.role in ("hook", "result", "opening"):
            return cost + (0 if size == "close" else 1.2)
        if not (content.throng or self._whole_match):
            return {"close": 0, "mid": 0.6, "wide": 2}[size]
        if size != _RHYTHM[len(chosen) % len(_RHYTHM)]:
            cost += 0.3
        return cost + (0.2 if chosen and chosen[-1].move and chosen[-1].move.size == size else 0)

    def _offers(self, cut: Cut, content: Content, chosen: Sequence[MoveChoice]) -> Iterator[tuple[Moves, float]]:
        """Yield the moves of the freshest styles, and how tired the eye is of each. An orbit can always be had."""
        world, layout = self._world, self._outline.layout(cut.key_time)
        earlier = [each.choice for each in chosen[-_MEMORY_SHOTS:]]
        tiredness = {style: staleness(style, each.rig, earlier) + each.rarity for style, each in STYLES.items()}
        if not content.throng:
            tiredness |= dict.fromkeys(("crane", "top down"), 3)
        elif cut.duration > 3.5:
            tiredness["top down"] = 3
        styles = sorted(
            (each for each in STYLES if STYLES[each].upright or not world.upright), key=tiredness.__getitem__
        )
        if cut.role in _ROLE_STYLES and not world.upright:
            styles = list(_ROLE_STYLES[cut.role])
        for style in dict.fromkeys([*styles[:_STYLES_TRIED], *(() if cut.role == "opening" else ["orbit"])]):
            for rank, (size, fights) in enumerate(SIZES.items()):
                if size in STYLES[style].sizes:
                    radius = min(fights * self._reach, layout.everyone.radius) * (0.7 if self._aspect < 1 else 1)
                    radius *= 1 if self._whole_match or size == "close" else 0.78
                    radius = max(radius, content.least_radius * (1 + 0.2 * rank))
                    moves = moves_of(style, size, content.centre, radius, cut, len(chosen), world, self._aspect)
                    yield moves, tiredness[style]
        if cut.role not in _ROLE_STYLES and (behind := soldier_move(cut, self._outline, self._aspect)):
            yield behind, staleness(behind.style, "chase", earlier)

    def _sight(self, moves: Moves, content: Content) -> Floats:
        """Return what each move sees of the content."""
        eyes, world = moves.eyes[:, ::2], self._world
        seen = framed_from(eyes, moves.looks[:, ::2], content.points, moves.fov, self._aspect, margin=0.75)
        seen &= over_ground(world, eyes[:, :, None], content.points)
        heads = content.points + np.array([0, world.actor_size, 0])
        seen &= scenery_of(world.stage).free_shares(eyes[:, :, None], heads) >= 1
        # Actors that are large enough to be people make a shot, the more so in a reel.
        others = len(content.points) - content.onlookers
        spans = 2 * math.tan(moves.fov / 2) * np.linalg.norm(content.points[others:] - eyes[:, :, None], axis=3)
        sizes = seen[..., others:] * np.minimum(world.actor_size / spans / _GOOD_SHARE, 1)
        presence = sizes.sum(axis=2) / max(content.onlookers, ONLOOKERS / 2)
        coverage, closeness = (7, 0.3) if self._whole_match else (4, 1.2)
        return np.asarray((coverage * seen @ content.weights + closeness * presence).mean(axis=1))

    def _continuity(self, cut: Cut, moves: Moves, content: Content, chosen: Sequence[MoveChoice]) -> Floats:
        """Reward light from behind and a good slant; punish a jump cut, a crossed line and an angle that was used."""
        bearings, reaches, flat = moves.bearings, moves.reaches, self._world.upright or moves.style == "top down"
        scores: Floats = 0.12 * np.cos(bearings[:, 2] - self._sunward)
        if content.line is not None and cut.role in ("opening", "result") and not cut.moments:
            scores -= 0.5 * np.cos(bearings[:, 2] - content.line) * (1 if cut.role == "opening" else -0.5)
        elif content.line is not None and not flat and moves.style != "soldier":
            # A slant across the line shows both sides. Close up, or in a tall picture, look over one side's shoulders.
            slant = 0.45 if moves.size == "close" or self._aspect < 1 else 0.8
            scores -= 0.5 * np.abs(np.abs(np.sin(bearings[:, 2] - content.line)) - slant)
        for _, used, its in chosen[-_MEMORY_SHOTS:]:
            if used and its and used.size == moves.size and math.dist(its.centre, content.centre) < self._reach:
                scores -= 0.2 * np.maximum(np.cos(bearings[:, 2] - used.bearings[2]), 0) ** 4
        _, before, its = chosen[-1] if chosen else (None, None, None)
        if before and its and math.dist(its.centre, content.centre) < 2 * self._reach:
            line = its.line
            alike = np.abs(np.log(reaches * math.tan(moves.fov / 2) * 2 / before.span)) < math.log(1.5)
            scores -= 6 * (alike & (np.cos(bearings[:, 0] - before.bearings[-1]) > math.cos(_LEAST_TURN)))
            if line is not None and not flat and before.style != "top down":
                scores -= 6 * (np.sin(bearings[:, 0] - line) * math.sin(before.bearings[-1] - line) <= 0.02)
        return scores

    def _composed(self, cut: Cut, move: Move, content: Content) -> dict[str, Any]:
        """Put the centre on a third, with the rest of the content in the open side, unless that would lose some."""
        if move.style == "soldier":
            return {}
        area, aspect = clear_area(self._aspect, titled=bool(cut.caption)), self._aspect
        cameras = [
            Camera.toward(eye, look, move.fov, overhead_yaw=self._world.front + math.pi)
            for eye, look in zip(move.eyes[::2], move.looks[::2], strict=True)
        ]
        lean = float(content.weights @ cameras[1].relative(content.points)[:, 0])
        down = 0.5 if move.style == "top down" else 0.62
        places = [on_third(side, area, aspect, down) for side in (-lean or 1, lean or -1, 0)]
        shown = [_share_inside(cameras, place, content, area, aspect) for place in places]
        return {"target_at": places[int(np.argmax(np.add(shown, (0.05, 0.04, 0))))]}


def _share_inside(
    cameras: Sequence[Camera], place: Sequence[float], content: Content, area: Area, aspect: float
) -> float:
    composed = [with_target_at(camera, (place[0], place[1]), aspect) for camera in cameras]
    return float(
        np.mean([content.weights @ inside(places_of(each, content.points, aspect), area) for each in composed])
    )


def _at_full_speed(cut: Cut, outline: Outline) -> Cut:
    """Return a cut without any slow motion that it has."""
    return replace(cut, ramp=[]).placed(0.5, outline.start, outline.end) if cut.slow else cut


def _cramped(outline: Outline, moves: Moves, landmarks: Floats) -> Floats:
    """Return a penalty for each move whose foreground is ground, scenery or a landmark."""
    world, eyes = outline.world, moves.eyes
    ways = moves.looks - eyes
    distances = np.linalg.norm(ways, axis=-1, keepdims=True)
    aside = np.cross(ways, (0, 1, 0)) * math.tan(moves.fov / 2) / 0.41
    shares = (0, 0), (0.2, -0.12), (0.2, 0.12), (0.4, -0.2), (0.4, 0.2)
    probes = np.stack([eyes + ways * ahead + aside * side for ahead, side in shares], axis=-2)
    rooms = probes[..., 1] - world.ground(probes[..., 0], probes[..., 2])
    wanted = 0.09 * distances * math.tan(moves.fov / 2) / 0.41
    penalty = 2 * np.maximum(1 - rooms / wanted, 0).mean(axis=-1) + 20 * (rooms[..., 0] < 0.7 * world.actor_size)
    penalty += 2 * (scenery_of(world.stage).free_shares(eyes[..., None, :], probes[..., 1:, :]) < 1).mean(axis=-1)
    offsets = landmarks[:, :3] - eyes[..., None, :]
    along = (offsets * ways[..., None, :]).sum(axis=-1) / distances**2
    apart = np.linalg.norm((offsets - along[..., None] * ways[..., None, :])[..., ::2], axis=-1)
    in_front = (along > -0.1) & (along < 0.9) & (apart < 0.4 * landmarks[:, 3] + 0.25 * along * distances)
    looming = np.minimum(landmarks[:, 3] / (np.maximum(along, 0.05) * distances), 1)
    return np.asarray((penalty + 1.5 * (in_front * looming).sum(axis=-1)).max(axis=1))
