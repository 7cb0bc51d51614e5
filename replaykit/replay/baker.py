"""Bakes a match into its replay, a tick at a time."""

import math

from replaykit.assets.stage import load_stage
from replaykit.baking.chunks import TickContent, encode_chunk
from replaykit.baking.cues import CueBatch
from replaykit.baking.limits import MAX_CHUNK_TICKS
from replaykit.baking.stage import encode_stage
from replaykit.core.errors import ContractError, UsageError
from replaykit.core.packing import pack
from replaykit.core.values import plain
from replaykit.replay.records import MIB, BakedScenes, BakedStage
from replaykit.scene.actors import ActorTable
from replaykit.scene.codec import encode_drawable
from replaykit.scene.cues import cue_rows
from replaykit.scene.loops import loop_rows
from replaykit.simulation.game import Game, sim_errors

RECORDING_CHUNK_SECONDS = 1
"""So a crash loses about this much."""

_MOST_CHUNK_BYTES = 64 * MIB
"""Of what is waiting to be encoded. With one tick more, that is still within every limit on a chunk."""


class Baker:
    """It refuses a game that cannot be shown before anything is written. Call `add` at each tick, and `flush` last.

    Args:
        tolerance: in metres, or None to scale it to each actor.
        seconds: the length of a chunk. Longer ones pack better.
    """

    def __init__(self, game: Game, tolerance: float | None = None, seconds: float = RECORDING_CHUNK_SECONDS) -> None:
        check_tolerance(tolerance)
        tolerance = None if tolerance is None else float(tolerance)
        game.check_filmable()
        self._game, self._tolerance, self._rate = game, tolerance, float(game.identity.tick_rate)
        self._chunk_ticks = min(math.ceil(seconds * self._rate), MAX_CHUNK_TICKS)
        self.stage = load_stage(game.stage())
        self._draws_itself = not game.has_method("scene")
        offers = ["picture" if self._draws_itself else "scene", *filter(game.has_method, ("cues", "lead_actor"))]
        self._ready: list[BakedStage | BakedScenes] = [BakedStage(offers, tolerance, pack(encode_stage(self.stage)))]
        self._waiting: list[TickContent] = []
        self._first = self._bytes = 0

    def take_records(self) -> list[BakedStage | BakedScenes]:
        """Return those that are ready, to be written in this order."""
        ready, self._ready = self._ready, []
        return ready

    def add(self) -> None:
        """Take the game's present tick."""
        self._add(self._game.tick, self.read())

    def _add(self, tick: int, content: TickContent) -> None:
        size = content.nbytes
        try:
            content.check_limits(size)
        except ContractError as error:
            raise ContractError(f"tick {tick} cannot be baked: {error}") from None
        if self._waiting and (size > _MOST_CHUNK_BYTES or not self._follows_on(content, tick)):
            self.flush()
        if not self._waiting:
            self._first = tick
        self._waiting.append(content)
        self._bytes += size
        if len(self._waiting) >= self._chunk_ticks or self._bytes > _MOST_CHUNK_BYTES:
            self.flush()

    def flush(self) -> None:
        waiting, self._waiting, self._bytes = self._waiting, [], 0
        if waiting:
            try:
                content = encode_chunk(waiting, self.stage, self._tolerance)
            except KeyboardInterrupt:  # closing the replay tries again
                self._waiting = waiting
                raise
            self._ready.append(BakedScenes(self._first, self._first + len(waiting) - 1, content))

    def read(self) -> TickContent:
        """Ask the game for its present tick, and check that as a film would."""
        game, stage = self._game, self.stage
        cues = stage.axes.cues(game.cues())
        with sim_errors("cues", game.tick):
            cue_rows(cues, stage, game.tick, self._rate)
        content = TickContent(
            cues=list(map(CueBatch.of, cues)),
            readouts=plain(game.readouts(), "readouts()"),
            lead=game.lead_actor(),
            winner=game.winner,
            finished=game.finished,
        )
        if self._draws_itself:
            return content._replace(picture=game.picture())
        scene = game.scene()
        with sim_errors("scene", game.tick):
            actors = ActorTable.of(stage.axes.actors(scene.actors), stage, game.tick / self._rate)
            loop_rows(scene.loops, actors, stage, 0)
            if actors.names is not None:
                plain("".join(actors.names.tolist()), "a name")
            return content._replace(actors=actors, items=list(map(pack_item, [*scene.loops, *scene.drawings])))

    def _follows_on(self, content: TickContent, tick: int) -> bool:
        before = self._waiting[-1].picture
        is_resized = before is not None and content.picture is not None and before.shape != content.picture.shape
        return tick == self._first + len(self._waiting) and not is_resized


def check_tolerance(tolerance: float | None) -> None:
    if tolerance is not None and not 0 < tolerance < math.inf:
        raise UsageError(f"the tolerance is {tolerance!r}; give metres above 0, such as 0.01")


def pack_item(item: object) -> bytes:
    """Return a drawing or some loops as a chunk holds it."""
    return pack(plain(encode_drawable(item), "it"))
