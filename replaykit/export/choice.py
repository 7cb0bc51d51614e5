"""Which actors an export holds, and the limit on their count."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from replaykit.core.columns import Bools, Floats, Ints
from replaykit.core.errors import UsageError, suggest
from replaykit.export.moments import FilmMoment
from replaykit.scene.actors import ActorTable
from replaykit.scene.camera import Camera
from replaykit.scene.frame import Frame
from replaykit.scene.subjects import EVERYONE, Subject, names_in, rows_of
from replaykit.scene.world import LoadedStage

MAX_ACTORS = 10_000
"""Each is an object with its own keys, and the time that Blender takes to import them grows faster than their count."""

_MOST_NAMES = 200


class ActorChoice(NamedTuple):
    """The actors of any of `teams` and `units`, or if there are none, all; and of those only the `nearest` so many."""

    teams: Sequence[str] = ()
    units: Sequence[str] = ()
    nearest: int | None = None


class _Ranking(NamedTuple):
    """Actors that are `outside` the picture come last, and otherwise a lower score comes first."""

    ids: Ints
    outside: Bools
    scores: Floats

    @classmethod
    def empty(cls) -> "_Ranking":
        return cls(np.zeros(0, np.int64), np.zeros(0, bool), np.zeros(0))


class ActorFilter:
    """It applies a choice to one frame after another."""

    def __init__(self, choice: ActorChoice, stage: LoadedStage) -> None:
        if choice.nearest is not None and not 1 <= choice.nearest <= MAX_ACTORS:
            raise UsageError(f"--nearest is {choice.nearest}; give from 1 to {MAX_ACTORS:,}")
        self._stage, self._nearest = stage, choice.nearest
        self._flags = {Subject("team", stage.team_number(team)): f"--team {team}" for team in choice.teams}
        for unit in choice.units:
            name = int(unit) if re.fullmatch(r"\s*-?[0-9]{1,18}\s*", unit) else unit
            self._flags[Subject("units", units=(name,))] = f"--unit {unit}"
        self._unseen, self._names = dict(self._flags), set[str]()
        self._kept: Ints | None = None

    def rows(self, actors: ActorTable) -> Ints:
        """Return the rows of the chosen actors that can be seen."""
        rows = rows_of(EVERYONE, actors)
        if self._flags:
            found = {subject: rows_of(subject, actors) for subject in self._flags}
            self._unseen = {subject: flag for subject, flag in self._unseen.items() if not len(found[subject])}
            if self._unseen and len(self._names) < _MOST_NAMES:
                self._names |= names_in(actors)
            rows = np.intersect1d(rows, np.concatenate(list(found.values())))
        return rows if self._kept is None else rows[np.isin(actors.ids[rows], self._kept)]

    def keep_nearest(self, frames: Iterable[tuple[FilmMoment, Frame]]) -> None:
        """From now on, choose only those that come nearest to the camera. The shots take turns to pick one."""
        shots: dict[int, _Ranking] = defaultdict(_Ranking.empty)
        for moment, frame in frames:
            rows, camera, shot = self.rows(frame.actors), moment.camera, moment.pane.take.number
            places = frame.actors.positions[rows]
            # A long lens brings things near, and a `top` camera has them all at much the same distance.
            apart = np.linalg.norm(places - camera.nearby.position, axis=1) * np.tan(camera.nearby.fov / 2)
            outside = ~_may_show(camera, moment.pane.aspect, places, frame.actors.sizes[rows])
            shots[shot] = _best([shots[shot], _Ranking(frame.actors.ids[rows], outside, apart)], self._nearest)
        turns = [each._replace(scores=np.arange(float(len(each.ids)))) for _, each in sorted(shots.items())]
        self._kept = _best(turns, self._nearest).ids

    def check_count(self, count: int) -> None:
        if count > MAX_ACTORS:
            team = next(iter(self._stage.team_names), "0")
            raise UsageError(
                f"there are at least {count:,} actors to export, and the limit is {MAX_ACTORS:,}; choose fewer with "
                f"--nearest 500 (those nearest to the camera), --team {team} or --unit ID, or with --from and --to"
            )

    def check_all_found(self) -> None:
        for subject, flag in self._unseen.items():
            hint = ""
            if self._names and subject.units and isinstance(subject.units[0], str):
                hint = f"; {suggest(subject.units[0], sorted(self._names))}"
            raise UsageError(f"{flag}: there is no such actor in the frames to export{hint}")


def _best(rankings: Sequence[_Ranking], count: int | None) -> _Ranking:
    """Return the first so many actors of them all, in order, each once."""
    ids, outside, scores = map(np.concatenate, zip(*rankings, strict=True))
    order = np.lexsort((scores, outside))
    best = order[np.sort(np.unique(ids[order], return_index=True)[1])[:count]]
    return _Ranking(ids[best], outside[best], scores[best])


def _may_show(camera: Camera, aspect: float, places: Floats, sizes: Floats) -> Bools:
    """Return which actors are within their own size of the picture, as one is whose head alone shows."""
    seen = camera.relative(places)
    reach = (seen[:, 2:] + sizes[:, None]) * camera.half_extents(aspect) + sizes[:, None]
    return np.asarray((np.abs(seen[:, :2]) < reach).all(axis=1) & (seen[:, 2] > -sizes))
