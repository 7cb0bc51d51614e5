"""Cameras for a few subjects. Each cut tries some thirty with the real rigs, and takes the best that is fresh."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from replaykit.analysis.survey import Need, Survey, run_survey
from replaykit.camera.composition import Area, with_target_at
from replaykit.camera.edit import Edit
from replaykit.camera.loading import read_script
from replaykit.camera.replays import ScriptReplays
from replaykit.camera.shot_cameras import ShotCameras
from replaykit.camera.steady import SteadyRig
from replaykit.core.columns import Floats
from replaykit.core.options import Size
from replaykit.core.progress import Progress
from replaykit.director.choices import Choice, clear_area, on_third, staleness
from replaykit.director.cuts import Cut
from replaykit.director.events import FINISH, LEAD, LEAP, PASS
from replaykit.director.outline import Outline
from replaykit.director.performers import CutSubjects, Lineup, cut_subjects
from replaykit.director.subject_offers import Offers
from replaykit.director.visibility import SAMPLES, Visibility, restlessness
from replaykit.sampling.match import Match, Source
from replaykit.scene.camera import Camera
from replaykit.scene.rotations import normalised

_HEIGHT, _SLOW_HEIGHT, _RIVAL_HEIGHT = 0.13, 0.2, 0.06
"""Shares of the picture's height that a subject should span."""
_MAIN_WORTH, _RIVAL_WORTH, _BYSTANDER_WORTH, _FAR_PLACE_WORTH = 4, 2.5, 0.6, 6
_LOST_COST, _CLUTTER_COST, _ENGULFED_COST, _AGAIN_COST = 6, 5, 1.5, 1.5
_CALM = 0.6
"""Restlessness that costs nothing."""
_BLAST_SIZES = 1.6
_OF_GROUPS = (
    "two shot",
    "on the ball",
    "over the shoulder",
    "reverse angle",
    "crane",
    "low wide",
    "high wide",
    "top down",
)
_SUITED: dict[str, dict[str, float]] = {
    PASS: {"two shot": 0.5, "head on": 0.5, "onboard": 0.5, "trackside": 0.3, "chase": 0.3},
    LEAP: {"alongside": 0.7, "trackside": 0.6, "head on": 0.3, "aerial": -1, "onboard": -1},
    FINISH: {"trackside": 3, "head on": 1.5, "onboard": -3},
    "any": {"on the ball": 0.8, "wide orbit": 0.5, "onboard": 0.5, "orbit": -0.5, "low wide": 0.5, "high wide": 0.5},
    "long": {"aerial": -0.8, "onboard": -0.3},
    "blast": {"trackside": 0.6, "head on": 0.4, "alongside": 0.3, "onboard": -2, "aerial": -0.3},
    "hook": {"head on": 0.5, "alongside": 0.4, "aerial": -1},
    "result": {"orbit": 1.5, "head on": 1.6, "onboard": -3, "aerial": -1, "chase": -1},
}
"""What a style gains on each occasion."""
_SUITED[LEAD] = _SUITED[PASS]


class _Trial(NamedTuple):
    """A choice that has been judged.

    Attributes:
        drift: how far its subject heads to the right of the picture; or in an arena, stands right of its opponent.
    """

    choice: Choice
    score: float
    drift: float


class _Sampled(NamedTuple):
    """A choice's cameras at some replay times, and how much each of those counts."""

    cameras: list[Camera]
    times: Floats
    weights: Floats

    def rightward(self, ways: Floats) -> float:
        """Return how far a vector for each time points to the right of the picture."""
        return float(np.einsum("i,ij,ij", self.weights, [camera.axes[0] for camera in self.cameras], ways))


class SubjectShots:
    def __init__(self, match: Match, outline: Outline, lineup: Lineup, size: Size, progress: Progress) -> None:
        self._match, self._outline, self._lineup, self._size, self._progress = match, outline, lineup, size, progress
        self._world, self._aspect = outline.world, size[0] / size[1]
        self._visibility = Visibility(outline, lineup.performers, self._aspect)

    def shoot(self, cuts: Sequence[Cut]) -> list[Choice]:
        offers = Offers(self._lineup, self._world, self._aspect, self._visibility)
        all_subjects = [cut_subjects(cut, self._lineup, self._outline.result) for cut in cuts]
        offered = [[Choice(each.cut, *offer, each.main.name) for offer in offers.of(each)] for each in all_subjects]
        surveys, chosen, drift = {Source(0, self._outline.viewer): self._survey(offered)}, list[Choice](), 0.0
        for subjects, choices in zip(all_subjects, offered, strict=True):
            cameras = ShotCameras(self._edit_of(choices), [self._world], surveys)
            rigs = (cameras.rig_of(take)[1] for take in cameras.edit.timeline.takes)
            trials = [self._try(subjects, choice, rig) for choice, rig in zip(choices, rigs, strict=True)]
            scores = np.array([each.score - _sameness(each.choice, chosen, subjects.main.size) for each in trials])
            # Across a cut, left and right should stay as they were.
            scores += 0.7 * np.clip([each.drift * drift for each in trials], -1.5, 0)
            choice, _, drift = trials[int(scores.round(3).argmax())]
            chosen.append(choice)
            self._progress("shots", len(chosen), len(cuts))
        return chosen

    def _edit_of(self, choices: Sequence[Choice]) -> Edit:
        """Return a film that shows one cut through each of its choices in turn."""
        info, viewer = self._match.info, self._outline.viewer
        shots = [each.cut.timing(info.tick_rate) | each.keys for each in choices]
        script = {"video": {"size": list(self._size), "view": "all" if viewer is None else viewer}, "shots": shots}
        return Edit(read_script(script), ScriptReplays.of(info))

    def _survey(self, offered: Sequence[Sequence[Choice]]) -> Survey:
        """Play the match once for the targets of every choice of every cut."""
        needs = []
        for choices in offered:
            edit, cut = self._edit_of(choices), choices[0].cut
            subjects = frozenset().union(*(pane.subjects[pane.source] for pane in edit.panes))
            needs.append(Need(float(cut.start), float(cut.end), subjects))
        return run_survey(self._match, self._world, self._outline.viewer, needs, self._progress)

    def _try(self, subjects: CutSubjects, choice: Choice, rig: SteadyRig) -> _Trial:
        cut, main, *_ = subjects
        times, replay_times = cut.samples(SAMPLES)
        cameras = [rig.unsteadied(time) for time in times.tolist()]
        # The whole shot counts for 1, and the time round its moment for half as much again.
        weights = np.exp(-np.square((replay_times - cut.key_time) / 0.6)) * bool(cut.moments)
        view = _Sampled(cameras, replay_times, weights / max(weights.sum(), 1e-9) / 2 + 1 / SAMPLES)
        area = clear_area(self._aspect, titled=bool(cut.caption))
        if choice.style not in ("chase", "onboard"):
            across, down = place = self._place(subjects, choice, view, area)
            choice = choice._replace(keys=choice.keys | {"target_at": place})
            view = view._replace(cameras=[with_target_at(each, (across, down), self._aspect) for each in cameras])
        score = self._sight(subjects, choice.style, view, area)
        score += self._suitability(cut, choice.style, view.cameras[int(view.weights.argmax())])
        if cut.role == "result":  # the winner is seen from the front
            score -= float(np.mean([each.axes[2] for each in cameras], axis=0) @ main.way_at(cut.key_time))
        score -= _CLUTTER_COST * self._visibility.clutter(view.cameras, main.at(replay_times))
        score -= max(restlessness(view.cameras, times) - _CALM, 0)
        if not self._lineup.in_arena:
            return _Trial(choice, score, view.rightward(normalised(main.at(replay_times, main.velocities))))
        first, second, *_ = (
            each.at(replay_times) for each in sorted(self._lineup.performers, key=lambda each: -each.size)
        )
        return _Trial(choice, score, 1.3 * view.rightward(normalised(first - second)))

    def _place(self, subjects: CutSubjects, choice: Choice, view: _Sampled, area: Area) -> list[float]:
        """Return where the rig's target stands: with room for the other subject, or else for where it is going."""
        _, main, rival, _ = subjects
        if choice.style in _OF_GROUPS:
            return on_third(0, area, self._aspect, 0.5)
        if rival:
            lean = view.rightward(rival.at(view.times) - main.at(view.times)) / main.size
            lean *= -1 if choice.keys.get("chase", {}).get("target") == rival.target else 1
        else:
            lean = view.rightward(normalised(main.at(view.times, main.velocities)))
        return on_third(-lean if abs(lean) > 0.15 else 0, area, self._aspect)

    def _sight(self, subjects: CutSubjects, style: str, view: _Sampled, area: Area) -> float:
        """Return how well the main subject is seen, and those that should be seen with it."""
        (cut, main, rival, _), visibility, arena = subjects, self._visibility, self._lineup.in_arena
        height = _SLOW_HEIGHT if cut.slow else _HEIGHT * (0.8 if style == "crane" else 1)
        showing = visibility.showing(main, view.cameras, view.times, area)
        if style == "onboard":  # the back of what it rides on is cut off on purpose
            showing = showing._replace(framed=np.ceil(showing.framed))
        score = _MAIN_WORTH * float(view.weights @ showing.quality(height * min(self._aspect, 1) ** 0.3))
        score -= _LOST_COST * float(np.mean((showing.framed < 1) | (showing.seen < 0.7)))
        others = [each for each in self._lineup.performers if each is not main and (arena or each is rival)]
        for other in others:
            quality = visibility.showing(other, view.cameras, view.times, area).quality(
                _RIVAL_HEIGHT * other.size / main.size
            )
            score += (
                (_RIVAL_WORTH if subjects.contested or arena else _BYSTANDER_WORTH)
                * float(view.weights @ np.sqrt(quality))
                / len(others)
            )
        if (place := subjects.far_place) is not None:
            score += _FAR_PLACE_WORTH * visibility.shows(view.cameras[int(view.weights.argmax())], place, area)
        return score

    def _suitability(self, cut: Cut, style: str, camera: Camera) -> float:
        """Return how well a style suits a cut's role and moment. `camera` is the one at that moment."""
        occasions, engulfed = ["any", cut.role, "long" if cut.duration > 4 else "short"], False
        if cut.moments:
            moment = cut.moments[0]
            blast = moment.spectacular and moment.kind not in _SUITED
            occasions.append("blast" if blast else moment.kind)
            engulfed = blast and math.dist(camera.position, moment.place) < _BLAST_SIZES * self._world.actor_size
        return sum(_SUITED.get(occasion, {}).get(style, 0) for occasion in occasions) - (
            _ENGULFED_COST if engulfed else 0
        )


def _sameness(choice: Choice, earlier: Sequence[Choice], size: float) -> float:
    """Return how like earlier shots a choice is. One style at one place is the same shot again, as is any on board."""
    cost = staleness(choice.style, next(iter(choice.keys)), earlier)
    for other in (each for each in earlier[-12:] if each.style == choice.style):
        moments = zip(choice.cut.moments, other.cut.moments, strict=False)
        if choice.style == "onboard" or any(math.dist(a.place, b.place) < 3 * size for a, b in moments):
            return cost + _AGAIN_COST
    return cost
