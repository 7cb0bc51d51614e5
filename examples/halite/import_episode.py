"""Turns a Kaggle Halite IV episode into a replay, checking every step against the episode's own record.

python import_episode.py EPISODE.json[.gz] match.rkr
replaykit render match.rkr --sim halite.py:Halite -o match.mp4
"""

import gzip
import json
import sys
from pathlib import Path
from typing import Any

from halite import CONVERT, SPAWN, WAIT, Halite

import replaykit as rk

RULES = ("size", "episodeSteps", "spawnCost", "convertCost", "moveCost", "collectRate", "regenRate", "maxCellHalite")
LETTERS = {"NORTH": "N", "EAST": "E", "SOUTH": "S", "WEST": "W", "CONVERT": CONVERT, "SPAWN": SPAWN}


def commands(game: Halite, agents: list[dict[str, Any]]) -> list[rk.Command]:
    found = []
    for team, (player, agent) in enumerate(zip(game.players, agents, strict=True)):
        actions = agent["action"] or {}
        orders = "".join(LETTERS.get(actions.get(name), WAIT) for name in (*player.yards, *player.ships)).rstrip(WAIT)
        found += [rk.Command(team, "orders", {"to": orders})] if orders else []
        found += [rk.Command(team, "forfeit")] if agent["status"] not in ("ACTIVE", "DONE") else []
    return found


def convert(source: Path, out: Path) -> None:
    with (gzip.open if source.suffix.lower() == ".gz" else open)(source, "rb") as file:
        episode = json.load(file)
    steps, opening = episode["steps"], episode["steps"][0][0]["observation"]
    count = len(opening["players"])
    options = {
        "rules": {rule: episode["configuration"][rule] for rule in RULES},
        "names": episode.get("info", {}).get("TeamNames") or [f"Player {team + 1}" for team in range(count)],
        "cells": opening["halite"],
        "starts": [(bank, name, cell) for bank, _, ships in opening["players"] for name, (cell, _) in ships.items()],
    }
    with rk.Recorder(out, Halite, players=count, options=options, metadata={"episode": episode.get("id")}) as recorder:
        for agents in steps[1:]:
            recorder.step(commands(recorder.sim, agents))
            if wrong := [
                name for name, value in recorder.sim.state().items() if value != agents[0]["observation"][name]
            ]:
                raise ValueError(f"at step {recorder.ticks} these rules differ from the episode in {', '.join(wrong)}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        convert(Path(sys.argv[1]), Path(sys.argv[2]))
    except KeyError as error:
        sys.exit(f"{sys.argv[1]} is not a Halite IV episode: it lacks {error}")
    except (OSError, ValueError, rk.ReplaykitError) as error:
        sys.exit(f"{sys.argv[1]}: {error}")
