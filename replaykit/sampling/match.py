"""A replay together with its game: the facts about it, and a way to play it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple, TypedDict

from replaykit.assets.stage import load_stage
from replaykit.core.errors import ContractError, UsageError
from replaykit.replay.playback import PlayHistory, Seeker, factory_for
from replaykit.replay.reader import Replay
from replaykit.replay.records import SIGHTINGS
from replaykit.scene.world import LoadedStage
from replaykit.simulation.contract import Factory, SimLike
from replaykit.simulation.game import check_viewable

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
        ticks: the last tick that can be shown.
        named_times: the replay times of `start`, `end`, and of each name's first marker.
        markers: the name and the replay time of every marker.
        draws_itself: whether the game has a `picture` and no `scene`.
        sighted_by: for a replay of sightings, whose they are.
        controls: as `Game.controls`.
        logged: the names that were logged.
    """

    name: str
    simulation: str
    players: int
    tick_rate: Fraction
    ticks: int
    named_times: Mapping[str, Fraction]
    markers: Sequence[tuple[str, Fraction]]
    stage: LoadedStage
    draws_itself: bool
    has_cues: bool
    has_view: bool
    has_leader: bool
    sighted_by: int | None
    controls: Mapping[str, str] | None
    logged: Sequence[str]

    @property
    def start(self) -> Fraction:
        return self.named_times["start"]

    @property
    def end(self) -> Fraction:
        return self.named_times["end"]

    def viewer(self, view: object) -> Viewer:
        """Read what a user gave as `view`: a player's number, a team's name, `all` or None."""
        if view is None or str(view).strip().lower() == "all":
            return None
        player = self.stage.team_number(str(view))
        if self.sighted_by is not None:
            if player != self.sighted_by:
                raise UsageError(f"{self.name} holds only what player {self.sighted_by} saw")
            return None
        check_viewable(self.simulation, player, self.players, has_view=self.has_view)
        if self.draws_itself:
            raise UsageError(f"{self.simulation} draws its own picture, which fog cannot hide; give it a scene()")
        return player


@dataclass(frozen=True)
class Match:
    """It keeps no game open. Whoever asks for a playback closes it. `sim_class` is that of what `factory` builds."""

    replay: Replay
    factory: Factory
    info: MatchInfo
    allow_divergence: bool = False
    history: PlayHistory = field(default_factory=PlayHistory)
    sim_class: type | None = None

    @classmethod
    def open(cls, replay: Replay, sim: SimLike = None, *, allow_divergence: bool = False) -> "Match":
        """Build the game once, to read its stage and to learn what it can do."""
        replay.usable()
        header, history = replay.header, PlayHistory()
        length = _length_of(replay)
        if length["named_times"]["end"] <= length["named_times"]["start"]:
            raise UsageError(f"{replay.name} has no ticks to film")
        factory = factory_for(replay, sim)
        with Seeker(replay, factory, allow_divergence=allow_divergence, history=history) as playback:
            is_sightings = header.simulation == SIGHTINGS
            if is_sightings:  # they know most of the ground at their end
                playback.seek(length["ticks"])
            game = playback.game
            if not (game.has_method("scene") or game.has_method("picture")):
                raise ContractError(
                    f"{header.simulation} has nothing to film; give it a method scene() "
                    "that returns a list of rk.Actors, or picture() that returns its pixels"
                )
            info = MatchInfo(
                name=replay.name,
                simulation=header.simulation,
                players=header.setup.players,
                tick_rate=header.tick_rate,
                stage=load_stage(game.stage()),
                draws_itself=not game.has_method("scene"),
                has_cues=game.has_method("cues"),
                has_view=game.has_method("view"),
                has_leader=game.has_method("lead_actor"),
                sighted_by=header.setup.options["player"] if is_sightings else None,
                controls=game.controls,
                **length,
            )
        return cls(replay, factory, info, allow_divergence, history, type(game.sim))

    @property
    def seeks_quickly(self) -> bool:
        """Whether there are keyframes, and a `restore` that has not been caught out."""
        return self.history.trusts_keyframes and len(self.replay.summary.index) > 0

    def playback(self) -> Seeker:
        """Return a new instance of the game, at tick 0."""
        return Seeker(self.replay, self.factory, allow_divergence=self.allow_divergence, history=self.history)

    def grown(self) -> "Match":
        """Return this match at the length that its `GrowingReplay` has now."""
        return replace(self, info=replace(self.info, **_length_of(self.replay)))


class _Length(TypedDict):
    ticks: int
    named_times: Mapping[str, Fraction]
    markers: Sequence[tuple[str, Fraction]]
    logged: Sequence[str]


def _length_of(replay: Replay) -> _Length:
    summary, rate = replay.summary, replay.header.tick_rate
    ticks = max(summary.ticks - 1, 0) if summary.reason == "crashed" else summary.ticks  # its last step never ended
    return {
        "ticks": ticks,
        "named_times": replay.named_times | {"end": ticks / rate},
        "markers": [(marker.name, marker.tick / rate) for marker in summary.index.markers],
        "logged": summary.index.logged,
    }
