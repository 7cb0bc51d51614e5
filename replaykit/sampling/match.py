"""A replay together with its game: the facts about it, and a way to play it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple, TypedDict

from replaykit.assets.stage import load_stage
from replaykit.core.errors import UsageError
from replaykit.core.options import Size
from replaykit.replay.baked import BakedPlayback, announce_bake, baked_stage, last_baked_tick, shows_bake
from replaykit.replay.playback import PlayHistory, Seeker, factory_for
from replaykit.replay.reader import Replay
from replaykit.replay.records import MAX_TICK, SCENES, SIGHTINGS
from replaykit.sampling.scene_store import MOST_TICKS_A_SECOND, SceneStore, StoredPlayback, open_scene_store
from replaykit.scene.world import LoadedStage
from replaykit.simulation.contract import Factory, SimLike
from replaykit.simulation.game import Game, check_viewable

Viewer = int | None
"""The player through whose fog of war a match is seen, or None to see all that the replay holds."""


class Source(NamedTuple):
    """One of a film's replays by its number, where 0 is the one that is filmed, as one viewer sees it."""

    replay: int = 0
    viewer: Viewer = None


@dataclass(frozen=True, kw_only=True)
class MatchInfo:
    """What is known of a match without playing it. It holds no game, so it can be sent to another process.

    Attributes:
        name: the replay's, for messages.
        first_tick: the first that can be shown. It is 0 unless the replay begins at a keyframe.
        ticks: the last tick that can be shown.
        named_times: the replay times of `start`, `end`, and of each name's first marker.
        markers: the name and the replay time of every marker.
        draws_itself: whether the game's `picture` is shown, and not a `scene`.
        picture_size: that at which the game is asked to draw, if it can be asked.
        sighted_by: for a replay of sightings, whose they are.
        controls: as `Game.controls`.
        logged: the names that were logged.
        baked: the methods whose baked results stand in for the game, or none if the game is played.
    """

    name: str
    simulation: str
    players: int
    tick_rate: Fraction
    first_tick: int
    ticks: int
    named_times: Mapping[str, Fraction]
    markers: Sequence[tuple[str, Fraction]]
    stage: LoadedStage
    draws_itself: bool
    picture_size: Size | None
    has_cues: bool
    has_view: bool
    has_leader: bool
    sighted_by: int | None
    controls: Mapping[str, str] | None
    logged: Sequence[str]
    baked: Sequence[str] = ()

    @property
    def start(self) -> Fraction:
        return self.named_times["start"]

    @property
    def end(self) -> Fraction:
        return self.named_times["end"]

    def nearest_tick(self, tick: int) -> int:
        """Return the tick itself if it can be shown, and else the first or the last."""
        return min(max(tick, self.first_tick), self.ticks)

    def viewer(self, view: object) -> Viewer:
        """Read what a user gave as `view`: a player's number, a team's name, `all` or None."""
        if view is None or str(view).strip().lower() == "all":
            return None
        player = self.stage.team_number(str(view))
        if self.sighted_by is not None:
            if player != self.sighted_by:
                raise UsageError(f"{self.name} holds only what player {self.sighted_by} saw")
            return None
        if self.baked:
            raise UsageError(f"{self.name}: baked scenes have no fog of war")
        check_viewable(self.simulation, player, self.players, has_view=self.has_view)
        if self.draws_itself:
            raise UsageError(f"{self.simulation} draws its own picture, which fog cannot hide; give it a scene()")
        return player


class Wishes(NamedTuple):
    """What a film asks of a match beyond its scenes.

    Attributes:
        fog: some player's view.
        picture: the game's own picture, if it has one, in place of its scene.
        size: that at which a game should draw, if it can. With `keeps_shape`, the largest that fits in it.
    """

    fog: bool = False
    picture: bool = False
    size: Size | None = None
    keeps_shape: bool = False


NO_WISHES = Wishes()

TickSource = Seeker | BakedPlayback | StoredPlayback


@dataclass(frozen=True)
class Match:
    """It keeps no game open. Whoever asks for a playback closes it.

    Attributes:
        factory: None where baked scenes stand in for the game.
        sim_class: that of what `factory` builds.
        store: from `storing_scenes`.
    """

    replay: Replay
    factory: Factory | None
    info: MatchInfo
    allow_divergence: bool = False
    history: PlayHistory = field(default_factory=PlayHistory)
    sim_class: type | None = None
    store: SceneStore | None = None

    @classmethod
    def open(
        cls,
        replay: Replay,
        sim: SimLike = None,
        *,
        allow_divergence: bool = False,
        wishes: Wishes = NO_WISHES,
        quiet: bool = False,
    ) -> "Match":
        """Build the game once, to read its stage and to learn what it can do; or read those from what is baked."""
        replay.usable()
        if shows_bake(replay, sim, needs_game=wishes.fog):
            stage, offers = baked_stage(replay)
            if "picture" in offers or not wishes.picture or replay.header.simulation == SCENES:
                length = _filmable_length(replay, baked=True)
                if not quiet:
                    announce_bake(replay)
                info = _info_of(replay, BakedPlayback(replay, stage, offers).game, stage, length, wishes)
                return cls(replay, None, replace(info, baked=offers), history=PlayHistory(played_to=MAX_TICK))
        length, history = _filmable_length(replay, baked=False), PlayHistory()
        factory = factory_for(replay, sim, for_sake_of="fog of war" if wishes.fog else "the game's own picture")
        with Seeker(replay, factory, allow_divergence=allow_divergence, history=history) as playback:
            if replay.header.simulation == SIGHTINGS:  # they know most of the ground at their end
                playback.seek(length["ticks"])
            game = playback.game
            game.check_filmable()
            info = _info_of(replay, game, load_stage(game.stage()), length, wishes)
        return cls(replay, factory, info, allow_divergence, history, type(game.sim))

    @classmethod
    def reopen(cls, replay: Replay, sim: SimLike, info: MatchInfo, *, allow_divergence: bool) -> "Match":
        """Return a match that another process has opened."""
        return cls(replay, None if info.baked else factory_for(replay, sim), info, allow_divergence)

    @property
    def seeks_quickly(self) -> bool:
        """Whether it is baked, or has keyframes and a `restore` that has not been caught out."""
        return bool(self.info.baked) or (self.history.trusts_keyframes and len(self.replay.summary.index) > 0)

    def playback(self) -> TickSource:
        """Return a new instance of the game, at the replay's first tick."""
        if self.info.baked:
            return BakedPlayback(self.replay, self.info.stage, self.info.baked)
        return StoredPlayback(self.store, self._seeker) if self.store else self._seeker()

    @contextmanager
    def storing_scenes(self, *, for_a_part: bool) -> Iterator["Match"]:
        """Yield this match, with playbacks that share one run from its start where that helps. They have no fog."""
        info = self.info
        if info.baked or info.draws_itself or info.sighted_by is not None or info.tick_rate > MOST_TICKS_A_SECOND:
            yield self
            return
        with open_scene_store(self._seeker(), for_a_part=for_a_part) as store:
            yield replace(self, store=store) if store.holds(info.first_tick) else self

    def _seeker(self) -> Seeker:
        return Seeker(self.replay, self.factory, allow_divergence=self.allow_divergence, history=self.history)

    def grown(self) -> "Match":
        """Return this match at the length that its `GrowingReplay` has now."""
        return replace(self, info=replace(self.info, **_length_of(self.replay, baked=bool(self.info.baked))))


def _info_of(replay: Replay, game: Game, stage: LoadedStage, length: "_Length", wishes: Wishes) -> MatchInfo:
    header = replay.header
    draws_itself = game.has_method("picture") and (wishes.picture or not game.has_method("scene"))
    size = wishes.size if draws_itself and game.has_method("resize_picture") else None
    if size and wishes.keeps_shape:
        height, width, _ = game.picture().shape
        scale = min(size[0] / width, size[1] / height)
        size = max(round(width * scale), 1), max(round(height * scale), 1)
    return MatchInfo(
        name=replay.name,
        simulation=header.simulation,
        players=header.setup.players,
        tick_rate=header.tick_rate,
        first_tick=header.first_tick,
        stage=stage,
        draws_itself=draws_itself,
        picture_size=size,
        has_cues=game.has_method("cues"),
        has_view=game.has_method("view"),
        has_leader=game.has_method("lead_actor"),
        sighted_by=header.setup.options["player"] if header.simulation == SIGHTINGS else None,
        controls=game.controls,
        **length,
    )


class _Length(TypedDict):
    ticks: int
    named_times: Mapping[str, Fraction]
    markers: Sequence[tuple[str, Fraction]]
    logged: Sequence[str]


def _filmable_length(replay: Replay, *, baked: bool) -> _Length:
    length = _length_of(replay, baked=baked)
    if length["named_times"]["end"] <= length["named_times"]["start"]:
        raise UsageError(f"{replay.name} has no ticks to film")
    return length


def _length_of(replay: Replay, *, baked: bool) -> _Length:
    summary, rate = replay.summary, replay.header.tick_rate
    ticks = summary.ticks
    if summary.reason == "crashed":  # its last step never ended
        ticks = max(ticks - 1, replay.header.first_tick)
    if baked:
        ticks = last_baked_tick(replay)
    return {
        "ticks": ticks,
        "named_times": replay.named_times | {"end": ticks / rate},
        "markers": [(marker.name, marker.tick / rate) for marker in summary.index.markers],
        "logged": summary.index.logged,
    }
