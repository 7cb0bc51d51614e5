"""Turns a Kaggle Kore 2022 episode into a replay, checking every step against the episode's own record.

python import_episode.py EPISODE.json[.gz] match.rkr
replaykit render match.rkr --sim kore.py:Kore --camera board.yaml -o match.mp4
"""

import gzip
import json
import re
import sys
from pathlib import Path
from typing import Any

from kore import Kore

import replaykit as rk

RULES = ("size", "episodeSteps", "spawnCost", "convertCost", "regenRate", "maxRegenCellKore")
SPAWN = re.compile(r"SPAWN_(\d+)(?:\.\d*)?")
LAUNCH = re.compile(r"LAUNCH_(\d+)(?:\.\d*)?_(\w+)")


def commands(agents: list[dict[str, Any]]) -> list[rk.Command]:
    found = []
    for team, agent in enumerate(agents):
        for yard, action in (agent["action"] or {}).items():
            if spawn := SPAWN.fullmatch(str(action)):
                found.append(rk.Command(team, "spawn", {"yard": yard, "ships": int(spawn[1])}))
            elif launch := LAUNCH.fullmatch(str(action)):
                args = {"yard": yard, "ships": int(launch[1]), "plan": launch[2].upper()}
                found.append(rk.Command(team, "launch", args))
        if agent["status"] not in ("ACTIVE", "DONE"):
            found.append(rk.Command(team, "forfeit"))
    return found


def convert(source: Path, out: Path) -> None:
    with (gzip.open if source.suffix.lower() == ".gz" else open)(source, "rb") as file:
        episode = json.load(file)
    steps, opening = episode["steps"], episode["steps"][0][0]["observation"]
    count = len(opening["players"])
    options = {
        "rules": {rule: episode["configuration"][rule] for rule in RULES},
        "names": episode.get("info", {}).get("TeamNames") or [f"Player {team + 1}" for team in range(count)],
        "cells": opening["kore"],
        "starts": [(bank, name, cell) for bank, yards, _ in opening["players"] for name, (cell, *_) in yards.items()],
    }
    with rk.Recorder(out, Kore, players=count, options=options, metadata={"episode": episode.get("id")}) as recorder:
        for tick, agents in enumerate(steps):
            if tick > 0:
                recorder.step(commands(agents))
            recorded = agents[0]["observation"]
            if wrong := [name for name, value in recorder.sim.state().items() if value != recorded[name]]:
                raise ValueError(f"at step {tick} these rules differ from the episode in {', '.join(wrong)}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        convert(Path(sys.argv[1]), Path(sys.argv[2]))
    except KeyError as error:
        sys.exit(f"{sys.argv[1]} is not a Kore 2022 episode: it lacks {error}")
    except (OSError, ValueError, rk.ReplaykitError) as error:
        sys.exit(f"{sys.argv[1]}: {error}")
