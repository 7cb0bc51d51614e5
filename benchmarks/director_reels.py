"""Measures 45 s reels of several games, each cut to a click track. tests/reels.py says how."""

import argparse
import random
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from measuring import replaykit, run

import replaykit as rk

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from reels import click_track, cutting_of, frames_off_beat, subject_share  # noqa: E402

MAPS = ("highlands", "caldera", "atoll")
COURIER = f"{ROOT / 'examples/courier/courier.py'}:Courier"
HALITE = f"{ROOT / 'examples/halite/halite.py'}:Halite"
KART_TILES = range(1_000_000, 1_000_100)


class Game(NamedTuple):
    """`subjects` are the ids of the actors that must be seen, and `level` those of actors that may hide them."""

    sim: str
    record: Callable[..., None]
    subjects: Sequence[int] = ()
    level: Sequence[int] = ()


def record_bots(*flags: object, replay: Path, sim: str, seed: int) -> None:
    run(replaykit("record", "-o", replay, "--sim", sim, "--seed", seed, *flags))


def record_skirmish(replay: Path, sim: str, seed: int) -> None:
    record_bots("--players", 4, "--set", f"map={MAPS[seed % 3]}", replay=replay, sim=sim, seed=seed)


def record_halite(replay: Path, sim: str, seed: int) -> None:
    """Halite has no bots, so ships wander and yards build at random."""
    dice = random.Random(seed)
    rules = {"size": 21, "episodeSteps": 400, "spawnCost": 500, "convertCost": 500, "moveCost": 0}
    options = {
        "rules": rules | {"collectRate": 0.25, "regenRate": 0.02, "maxCellHalite": 500},
        "names": list("ABCD"),
        "cells": [int(400 * dice.random() ** 3) for _ in range(21 * 21)],
        "starts": [(8000, f"0-{team + 1}", cell) for team, cell in enumerate((110, 120, 320, 330))],
    }
    with rk.Recorder(replay, sim, players=4, options=options) as recorder:
        while not recorder.sim.finished:
            letters = [
                "".join(dice.choices("B.", (1, 9), k=len(player.yards)))
                + "".join(dice.choices("NESW.C", (2, 2, 2, 2, 5, 0.02 if player.yards else 99), k=len(player.ships)))
                for player in recorder.sim.players
            ]
            recorder.step([rk.Command(team, "orders", {"to": each}) for team, each in enumerate(letters)])


def measure(name: str, game: Game, seed: int, size: str, folder: Path) -> str:
    replay, script, music = folder / "a.rkr", folder / "a.yaml", folder / "clicks.wav"
    game.record(replay=replay, sim=game.sim, seed=seed)
    dice = random.Random(seed)
    clicks = click_track(music, dice.uniform(70, 160), dice.random(), 50)
    began = time.monotonic()
    flags = "--sim", game.sim, "--highlights", "45s", "--music", music, "--size", size
    said = run(replaykit("direct", replay, "-o", script, *flags))
    seconds, cutting = time.monotonic() - began, cutting_of(replay, game.sim, script)
    kind = said.split(" as ")[-1].strip()
    seen = f"{subject_share(replay, game.sim, script, game.subjects, level=game.level):.0%}" if game.subjects else ""
    return (
        f"{name:9}{seed:4}  {kind:15}{cutting.shots:5}{cutting.missed:5} of {cutting.moments:2}"
        f"{cutting.rigs:6}{cutting.length_ratio:9.1f}{cutting.commonest:11.0%}{seen:>9}"
        f"{frames_off_beat(cutting.cuts, clicks):12.2f}{seconds:9.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(40, 45), metavar=("FIRST", "STOP"))
    parser.add_argument("--karts", metavar="SIM", help="a race of four karts, of ids 0 to 3, as FILE:CLASS")
    parser.add_argument("--size", default="1080p")
    given = parser.parse_args()
    games = {
        "skirmish": Game("skirmish", record_skirmish),
        "courier": Game(COURIER, partial(record_bots, "--players", 1, "--set", "laps=4"), [0]),
        "halite": Game(HALITE, record_halite),
    }
    if given.karts:
        games["karts"] = Game(given.karts, partial(record_bots, "--players", 4), range(4), KART_TILES)
    print("game     seed  kind           shots  outside   rigs  longest  commonest  subject  frames off  seconds")
    for name, game in games.items():
        for seed in range(*given.seeds):
            with tempfile.TemporaryDirectory() as folder:
                print(measure(name, game, seed, given.size, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
