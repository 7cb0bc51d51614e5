"""The script of `compare`: several replays side by side, or as ghosts."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from replaykit.analysis.scale import measure_world
from replaykit.camera.loading import CameraLike, ParsedScript, read_script
from replaykit.camera.script import MAX_PANES, Overlay, Pane
from replaykit.camera.script_marks import Ghost, Hud, Title
from replaykit.core.errors import UsageError
from replaykit.director.kinds import kind_of
from replaykit.director.outline import outline_match
from replaykit.director.robot_rig import robot_rig
from replaykit.film.replays import sim_for
from replaykit.replay.reader import Replay
from replaykit.sampling.match import Match
from replaykit.simulation.contract import SimLike

_MOST_PLOTS = 4
_MOST_SCORED = 6
"""More panes have room only for their clocks."""


def comparison(
    files: Sequence[Path],
    plots: Sequence[str],
    camera: CameraLike | None,
    sim: SimLike,
    *,
    ghost: bool,
    hud: bool | None,
) -> ParsedScript:
    """Return a script for the first file that shows all of them in each shot of `camera`."""
    if not 2 <= len(files) <= MAX_PANES:
        raise UsageError(f"compare takes from 2 to {MAX_PANES} replays, and was given {len(files)}")
    if len(plots) > _MOST_PLOTS:
        raise UsageError(f"there is room for {_MOST_PLOTS} plots, and --plot names {len(plots)}")
    replays = [Replay(file) for file in files]
    parsed = read_script(camera or {"shots": [_usual_rig(replays, sim, ghost)]})
    if not parsed.document.path:
        parsed.document.name, parsed.document.names_keys = "compare", False
    script = parsed.whole()
    if any(shot.split or shot.replay or shot.ghosts for shot in script.shots):
        raise UsageError(f"{parsed.document.name} names replays of its own; film it with `render`")
    named = list(zip(_names(files), (replay.path for replay in replays), strict=True))
    keys: dict[str, Any] = {"split": [Pane(replay=path, title=[Title(text=name)]) for name, path in named]}
    if ghost:
        keys = {"ghosts": [Ghost(replay=path, name=name) for name, path in named[1:]]}
    shots = [shot if shot.card else shot.model_copy(update=keys) for shot in script.shots]
    overlays = [*(script.video.overlays or ()), *(Overlay(plot=name, beside=True) for name in plots)]  # type: ignore[arg-type]
    video: dict[str, Any] = {"overlays": overlays}
    if len(files) > _MOST_SCORED and not (ghost or hud) and "hud" not in script.video.model_fields_set:
        video["hud"] = Hud.model_validate({"show": [], "tick": False})
    return parsed.changed(shots=shots, video=script.video.model_copy(update=video))


def replays_in(paths: Iterable[Path]) -> list[Path]:
    """Return some files, with each folder's replays in its place. `run-2` comes before `run-10`."""

    def order(file: Path) -> list[object]:
        return [int(part) if number % 2 else part for number, part in enumerate(re.split(r"([0-9]+)", file.name))]

    return [file for path in paths for file in (sorted(path.glob("*.rkr"), key=order) if path.is_dir() else [path])]


def _usual_rig(replays: Sequence[Replay], sim: SimLike, ghost: bool) -> dict[str, Any]:
    """A board or a grid is seen from above. A robot is followed. Anything else is seen whole."""
    match = Match.open(replays[0], sim, allow_divergence=True, quiet=True)
    if match.info.draws_itself:
        return {}
    world = measure_world(match)
    if match.info.stage.kind == "robot":
        runs = [Match.open(each, sim_for(each, replays[0], sim), allow_divergence=True, quiet=True) for each in replays]
        return robot_rig([outline_match(run, world) for run in runs if not run.info.draws_itself], together=ghost)
    if not world.upright and (
        world.grids or (match.info.stage.kind or kind_of(outline_match(match, world))) == "board"
    ):
        return {"top": "map"}
    return {"overview": "all"}


def _names(files: Sequence[Path]) -> list[str]:
    """Return the files' names, each with as many of its folders as tell them apart."""
    paths = [file.absolute().with_suffix("").parts for file in files]
    for depth in range(1, max(map(len, paths))):
        if len({path[-depth:] for path in paths}) == len(set(paths)):
            break
    return ["/".join(path[-depth:]) for path in paths]
