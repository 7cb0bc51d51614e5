"""The replays that the window has open, with their samplers: the one that is watched, and any that a script names."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from replaykit.camera.replays import ScriptReplays
from replaykit.core.paths import shortest
from replaykit.film.replays import measure_worlds, sim_for
from replaykit.player.background_worker import MatchSource
from replaykit.player.scrub_cache import ScrubSampler, ScrubTraces
from replaykit.replay.reader import Replay
from replaykit.sampling.match import Match, Viewer, Wishes
from replaykit.sampling.traces import Traces
from replaykit.scene.world import World


class OpenReplay(NamedTuple):
    """`source` is what a background worker opens it by, and `company` the replays that its world was measured with."""

    match: Match
    world: World
    source: MatchSource
    company: tuple[Path, ...] = ()


class OpenReplays:
    """A replay that a script names stays as it was when it was first opened."""

    def __init__(self) -> None:
        self._others: dict[Path, tuple[Match, MatchSource]] = {}
        self._gathered: dict[tuple[Path, Viewer], ScrubTraces] = {}
        self._samplers: dict[tuple[Path, tuple[Path, ...], Viewer, int], ScrubSampler] = {}
        self._worlds: dict[tuple[Path, ...], list[World]] = {}

    def other(self, path: Path, watched: OpenReplay, *, fog: bool) -> Match:
        if (place := path.resolve()) not in self._others or (fog and self._others[place][0].info.baked):
            replay = Replay(path, str(shortest(path)))
            sim = sim_for(replay, watched.match.replay, watched.source.sim)
            match = Match.open(replay, sim, allow_divergence=watched.match.allow_divergence, wishes=Wishes(fog))
            self._others[place] = match, MatchSource(place, sim, fog)
        return self._others[place][0]

    def of_script(self, replays: ScriptReplays, watched: OpenReplay) -> Sequence[OpenReplay]:
        """Return a script's replays, in the worlds that a film would measure for them."""
        files = {number: path.resolve() for path, number in replays.numbers.items() if number}
        if not (company := tuple(files[number] for number in sorted(files))):
            return [watched]
        opened = [(watched.match, watched.source), *(self._others[path] for path in company)]
        if company not in self._worlds:
            self._worlds[company] = measure_worlds([match for match, _ in opened], replays.stages)
        pairs = zip(opened, self._worlds[company], strict=True)
        return [OpenReplay(match, world, source, company) for (match, source), world in pairs]

    def traces(self, replay: OpenReplay, viewer: Viewer) -> ScrubTraces:
        if (seen := (replay.source.path, viewer)) not in self._gathered:
            self._gathered[seen] = ScrubTraces(Traces.empty(replay.match.info.tick_rate), set())
        return self._gathered[seen]

    def sampler(self, replay: OpenReplay, viewer: Viewer = None, lane: int = 0) -> ScrubSampler:
        if (key := (replay.source.path, replay.company, viewer, lane)) not in self._samplers:
            self._samplers[key] = ScrubSampler(replay.match, replay.world, viewer, self.traces(replay, viewer))
        return self._samplers[key]

    def follow(self, grown: OpenReplay) -> None:
        """Take up a replay at a greater length."""
        for (path, *_), sampler in self._samplers.items():
            if path == grown.source.path:
                sampler.follow(grown.match)

    def close_samplers(self) -> None:
        while self._samplers:
            self._samplers.popitem()[1].close()
