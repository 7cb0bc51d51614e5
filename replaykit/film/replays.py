"""Opens the other replays that a script names, and measures the worlds of them all."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from replaykit.analysis.scale import measure_world
from replaykit.camera.loading import ParsedScript
from replaykit.camera.replays import ScriptReplays
from replaykit.camera.script import Appearance, Inset, Video
from replaykit.camera.script_marks import Ghost
from replaykit.camera.script_rigs import RIGS
from replaykit.core.digest import digest
from replaykit.core.errors import IncompatibleError, UsageError
from replaykit.core.progress import Progress
from replaykit.film.scripts import name_times
from replaykit.replay.reader import Replay
from replaykit.sampling.match import Match, Wishes
from replaykit.scene.world import World
from replaykit.simulation.contract import SimLike
from replaykit.simulation.loading import installed

MAX_REPLAYS = 64


def sim_for(replay: Replay, filmed: Replay, sim: SimLike) -> SimLike:
    """What was given for the filmed replay serves every replay of that game. Any other is baked or installed."""
    name = replay.header.simulation
    if name == filmed.header.simulation:
        return sim
    if replay.summary.index.baked_chunks:
        return None
    try:
        installed(name)
    except IncompatibleError:
        raise IncompatibleError(
            f"{replay.name} is of {name!r}, and {filmed.name} of {filmed.header.simulation!r}; a film can show a "
            "second game only if its replay is baked, or if that game is installed in the entry-point group "
            "replaykit.simulations"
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


def has_fog(parsed: ParsedScript | None, flags: Mapping[str, Any]) -> bool:
    """Whether any part of a film is seen as one player sees it."""
    views = [flags.get("view"), *(part.view for _, part in (parsed.parts(Appearance) if parsed else ()))]
    return any(view is not None and str(view).strip().lower() != "all" for view in views)


def wishes_of(
    parsed: ParsedScript | None, numbers: Mapping[Path, int], flags: Mapping[str, Any], *, picture: bool = False
) -> list[Wishes]:
    """Return what a film asks of each of its replays. One that is panned over keeps the shape of its own picture."""
    script = parsed.script if parsed else None
    fog = has_fog(parsed, flags)
    size = flags.get("size") or (script.video if script else Video()).size
    panned = set()
    for shot in script.shots if script else ():
        for pane in shot.split or [shot]:
            if pane.pan or (shot.pan and not pane.model_fields_set & set(RIGS)):
                panned.add(numbers[path] if (path := pane.replay or shot.replay) else 0)
    count = max(numbers.values(), default=0) + 1
    return [Wishes(fog, picture or number in panned, size, number in panned or not picture) for number in range(count)]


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
