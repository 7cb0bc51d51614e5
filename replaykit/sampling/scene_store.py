"""What a small game shows at each tick, kept on disk, so that all the passes of a film play each tick only once."""

import math
import os
import pickle
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, NamedTuple, Self, cast

from replaykit.core.readouts import Readout
from replaykit.core.temporary import temporary_file_errors
from replaykit.replay.playback import Seeker
from replaykit.scene.batches import Cues
from replaykit.simulation.contract import Simulation
from replaykit.simulation.game import Game, Scene

MOST_BYTES = 128 * 2**20
"""A large scene takes about as long to store and to read as to play again."""
MOST_TICKS_A_SECOND = 100
"""Of a faster game, a film looks at too few of the ticks."""
SPARE_SECONDS = 2.0
"""The most that storing may cost a film beyond what it saves."""
_PLAYS_SAVED = 2


class _StoredTick(NamedTuple):
    cues: list[Cues]
    scene: Scene
    readouts: dict[str, Readout]
    lead: int | None
    winner: int | None
    finished: bool


class SceneStore:
    """It plays forward as far as it is asked. It stops for good once the rest would not fit, or a tick cannot be kept.

    Args:
        for_a_part: whether the film may need only a few ticks. It then also stops if storing costs more than playing.
    """

    def __init__(self, playback: Seeker, file: IO[bytes], *, for_a_part: bool) -> None:
        self.first_tick, self.last_tick, self.logs = playback.first_tick, playback.ticks, playback.logs
        self._playback, self._file = playback, file
        self._offsets: list[int] = []
        self._has_stopped = False
        self._spare_seconds = SPARE_SECONDS if for_a_part else math.inf

    def holds(self, tick: int) -> bool:
        while not self._has_stopped and (following := self.first_tick + len(self._offsets)) <= tick:
            began = time.perf_counter()
            while self._playback.tick < following:
                self._playback.step()
            stepped = time.perf_counter()
            self._add(self._playback.game)
            self._spare_seconds += _PLAYS_SAVED * (stepped - began) - (time.perf_counter() - stepped)
            self._has_stopped |= self._spare_seconds < 0
        return tick < self.first_tick + len(self._offsets)

    def read(self, tick: int) -> _StoredTick:
        self._file.seek(self._offsets[tick - self.first_tick])
        # The file has no name, so what is unpickled is only ever what was pickled here.
        return _StoredTick(pickle.load(self._file), *pickle.load(self._file))

    def _add(self, game: Game) -> None:
        try:
            cues = pickle.dumps(game.cues() if game.has_method("cues") else [])  # `scene` may use the same arrays
            rest = pickle.dumps((game.scene(), game.readouts(), game.lead_actor(), game.winner, game.finished))
        except Exception:  # if the film needs this tick, it plays the game and meets any fault there
            self._has_stopped = True
            return
        with temporary_file_errors():
            self._offsets.append(self._file.seek(0, os.SEEK_END))
            self._file.write(cues + rest)
            self._file.flush()
        whole_bytes = self._file.tell() / len(self._offsets) * (self.last_tick + 1 - self.first_tick)
        self._has_stopped = whole_bytes > MOST_BYTES


@contextmanager
def open_scene_store(playback: Seeker, *, for_a_part: bool) -> Iterator[SceneStore]:
    with playback, ExitStack() as resources:
        with temporary_file_errors():
            file = resources.enter_context(tempfile.TemporaryFile())
        yield SceneStore(playback, file, for_a_part=for_a_part)


class _StoredGame(Game):
    """One stored tick, which answers as the game did."""

    def __init__(self, shown: _StoredTick, tick: int) -> None:
        super().__init__(cast(Simulation, shown))  # which has `winner` and `finished`
        self._shown, self.tick = shown, tick

    def scene(self) -> Scene:
        return self._shown.scene

    def cues(self) -> list[Cues]:
        return self._shown.cues

    def readouts(self, view: object = None) -> dict[str, Readout]:
        return self._shown.readouts

    def lead_actor(self) -> int | None:
        return self._shown.lead


class StoredPlayback:
    """It offers what a `Seeker` does. For a tick that the store does not hold, it opens one."""

    def __init__(self, store: SceneStore, open_playback: Callable[[], Seeker]) -> None:
        self.tick, self.logs = store.first_tick, store.logs
        self._store, self._open = store, open_playback
        self._live: Seeker | None = None

    @property
    def game(self) -> Game:
        if self._store.holds(self.tick):
            return _StoredGame(self._store.read(self.tick), self.tick)
        live = self._playback()
        if live.tick != self.tick:  # by a step, so that it has its cues
            live.seek(self.tick - 1)
            live.step()
        return live.game

    def seek(self, tick: int) -> None:
        self.tick = tick

    def step(self) -> bool:
        if has_next := self.tick < self._store.last_tick:
            self.tick += 1
        return has_next

    def nearest_start(self, tick: int) -> int:
        return tick if self._store.holds(tick) else self._playback().nearest_start(tick)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.close()

    def _playback(self) -> Seeker:
        self._live = self._live or self._open()
        return self._live
