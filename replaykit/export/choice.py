"""Which actors an export holds, and the limit on their count."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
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


class _Nearness:
    """Each actor's nearness to the camera, summed over the frames of one shot: in the picture, and in all."""

    def __init__(self) -> None:
        self._ids: Ints = np.zeros(0, np.int64)
        self._shown: Floats = np.zeros(0)
        self._all: Floats = np.zeros(0)

    def add(self, ids: Ints, nearness: Floats, shows: Bools) -> None:
        self._ids, places = np.unique(np.append(self._ids, ids), return_inverse=True)
        self._shown = np.bincount(places, np.append(self._shown, nearness * shows)).astype(np.float64)
        self._all = np.bincount(places, np.append(self._all, nearness)).astype(np.float64)

    def ranked(self) -> Iterator[tuple[bool, int, int]]:
        """Yield for each actor whether it is never in the picture, its rank, and its id."""
        order = np.lexsort((-self._all, -self._shown))
        return zip((self._shown[order] == 0).tolist(), range(len(order)), self._ids[order].tolist(), strict=True)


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
        """From now on, choose only those that stay nearest to the camera. The shots take turns to pick one."""
        shots: dict[int, _Nearness] = defaultdict(_Nearness)
        for moment, frame in frames:
            rows, camera = self.rows(frame.actors), moment.camera
            places, sizes = frame.actors.positions[rows], frame.actors.sizes[rows]
            # A `top` camera has them all at much the same distance, and a long lens brings things near.
            apart = np.maximum(np.linalg.norm(places - camera.nearby.position, axis=1), 1e-9)
            nearness = 1 / (apart * np.tan(camera.nearby.fov / 2))
            shows = _may_show(camera, moment.pane.aspect, places, sizes)
            shots[moment.pane.take.number].add(frame.actors.ids[rows], nearness, shows)
        picks = sorted(pick for shot in shots.values() for pick in islice(shot.ranked(), self._nearest))
        self._kept = np.array(list(dict.fromkeys(number for _, _, number in picks))[: self._nearest], np.int64)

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


def _may_show(camera: Camera, aspect: float, places: Floats, sizes: Floats) -> Bools:
    """Return which actors are within their own size of the picture, as one is whose head alone shows."""
    seen = camera.relative(places)
    reach = (seen[:, 2:] + sizes[:, None]) * camera.half_extents(aspect) + sizes[:, None]
    return np.asarray((np.abs(seen[:, :2]) < reach).all(axis=1) & (seen[:, 2] > -sizes))
