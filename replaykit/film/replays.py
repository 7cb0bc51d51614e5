"""Opens the other replays that a script names, and measures the worlds of them all."""

from collections.abc import Sequence
from pathlib import Path

from replaykit.analysis.scale import measure_world
from replaykit.camera.loading import ParsedScript
from replaykit.camera.replays import ScriptReplays
from replaykit.camera.script import Inset
from replaykit.camera.script_marks import Ghost
from replaykit.core.digest import digest
from replaykit.core.errors import IncompatibleError, UsageError
from replaykit.core.progress import Progress
from replaykit.film.scripts import name_times
from replaykit.replay.reader import Replay
from replaykit.sampling.match import Match
from replaykit.scene.world import World
from replaykit.simulation.contract import SimLike
from replaykit.simulation.loading import installed

MAX_REPLAYS = 64


def sim_for(replay: Replay, filmed: Replay, sim: SimLike) -> SimLike:
    """What was given for the filmed replay serves every replay of that game. Any other game must be installed."""
    name = replay.header.simulation
    if name == filmed.header.simulation:
        return sim
    try:
        installed(name)
    except IncompatibleError:
        raise IncompatibleError(
            f"{replay.name} is of {name!r}, and {filmed.name} of {filmed.header.simulation!r}; a film can have a "
            "second game only if that is installed, in the entry-point group replaykit.simulations"
        ) from None
    return None


def other_files(parsed: ParsedScript, filmed: Path) -> tuple[list[Path], dict[Path, int]]:
    """Return the files of the replays beside the filmed one, and the number of the replay that each path leads to."""
    named = [part.replay for kind in (Inset, Ghost) for _, part in parsed.parts(kind) if part.replay]  # type: ignore[attr-defined]
    files = {filmed.resolve(): filmed}
    for path in named:
        files.setdefault(path.resolve(), path)
    if len(files) > MAX_REPLAYS:
        raise UsageError(f"{parsed.document.name} names {len(files)} replays, and the limit is {MAX_REPLAYS}")
    return list(files.values())[1:], {path: list(files).index(path.resolve()) for path in named}


def script_replays(
    parsed: ParsedScript, matches: Sequence[Match], numbers: dict[Path, int], view: str | None, progress: Progress
) -> ScriptReplays:
    stages = [digest(each.info.simulation, each.info.stage) for each in matches] if len(matches) > 1 else [""]
    names = [name_times(parsed, match, match.info.viewer(view), progress) for match in matches]
    return ScriptReplays([each.info for each in matches], names, list(map(stages.index, stages)), numbers)


def measure_worlds(matches: Sequence[Match], stages: Sequence[int]) -> list[World]:
    """Replays of one stage get one world, so that they have the same floor, scale and legends."""
    worlds = {
        first: measure_world(*(match for match, stage in zip(matches, stages, strict=True) if stage == first))
        for first in dict.fromkeys(stages)
    }
    return [worlds[stage] for stage in stages]
