"""How soon `fuzz` finds each planted fault, beside blind commands, and how soon `shrink` cuts a long match.

The blind hunt makes up commands in the same way, but keeps no run and learns no command from one sortie to the next.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext, suppress
from pathlib import Path
from unittest.mock import patch

from measuring import replaykit, run
from planted import HARBOUR, ZOO, Planted

import replaykit as rk
from replaykit.fuzzing.corpus import Corpus
from replaykit.fuzzing.hunt import HuntFiles, hunt
from replaykit.fuzzing.planning import HuntPlan
from replaykit.replay.reader import Replay

SECONDS, JOBS, SKIRMISH_OPTIONS = 60, 2, {"units": 200}


class FoundError(Exception):
    pass


def seconds_to_find(sim: str, fault: Planted, out: Path, seed: int, *, is_blind: bool) -> float:
    """Starting the workers and confirming the find count. What shows only between processes is found at the end."""

    def stop_at_a_find(*_: object) -> None:
        if any(out.glob(f"{fault.kind}-*")):
            raise FoundError

    out.mkdir()
    options, seconds = SKIRMISH_OPTIONS if fault.is_skirmish else {}, SECONDS - 10 * (fault.kind == "hash_order")
    plan, began = HuntPlan(seed=seed, seconds=seconds, runs=math.inf, players=[2], options=options), time.monotonic()
    with patch.object(Corpus, "add") if is_blind else nullcontext(), suppress(FoundError):
        hunt(sim, plan, HuntFiles(out), stop_at_a_find, JOBS)
    return time.monotonic() - began if any(out.glob(f"{fault.kind}-*")) else math.inf


def check_bots_miss(sim: str, fault: Planted, folder: Path) -> None:
    """This also compiles a copy of skirmish."""
    options = [f"--set={key}={value}" for key, value in SKIRMISH_OPTIONS.items() if fault.is_skirmish]
    run(replaykit("record", "--sim", sim, *options, "--duration", "3:00", "-o", folder / "bots.rkr"))
    command = replaykit("shrink", folder / "bots.rkr", "--sim", sim, "-o", folder / "none.rkr")
    assert "nothing to shrink" in subprocess.run(command, capture_output=True, text=True).stderr


def zoo(names: list[str], seed: int, rivals: list[str]) -> None:
    found = dict.fromkeys(rivals, 0)
    for name in names:
        with tempfile.TemporaryDirectory() as temporary, patch.dict(os.environ, PYTHONPATH=temporary):
            folder, fault = Path(temporary), ZOO[name]
            sys.path.insert(0, temporary)
            check_bots_miss(sim := fault.plant(folder), fault, folder)
            print(f"{name:18}", end="")
            for rival in rivals:
                seconds = seconds_to_find(sim, fault, folder / rival, seed, is_blind=rival == "blind")
                found[rival] += seconds <= SECONDS
                print(f"{rival} {seconds:5.1f} s   ", end="")
            print(fault.needs, flush=True)
    print(f"of {len(names)}, within {SECONDS} s: {found}")


def long_match(folder: Path) -> None:
    """Among ten minutes of the bots' commands, a player hires a guard at 2:00 and dismisses the guard at 9:50."""
    fault = Planted("crash", "", {'me.crew.remove(args["role"])': 'del me.crew[args["role"]]'})
    sim = fault.plant(folder)
    recorder, pending = rk.Recorder(folder / "long.rkr", sim, seed=7, players=4), {1200: "hire", 5900: "fire"}
    with suppress(TypeError), recorder:
        game = recorder.sim
        for tick in range(6000):
            commands = [each for player in range(4) for each in game.bot(player)]
            due = [at for at in pending if at <= tick and not game.merchants[1].miles]
            recorder.step([rk.Command(1, pending.pop(at), {"role": "guard"}) for at in due] + commands)
    began, before = time.monotonic(), Replay(folder / "long.rkr").summary
    after = json.loads(run(replaykit("shrink", folder / "long.rkr", "--sim", sim, "-o", folder / "s.rkr", "--json")))
    print(
        f"shrink: {before.commands:,} commands in {before.ticks:,} ticks to {after['commands']} in {after['ticks']}, "
        f"in {time.monotonic() - began:.1f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of: sound, shrink, {', '.join(ZOO)}")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rivals", nargs="+", choices=["fuzz", "blind"], default=["fuzz", "blind"])
    arguments = parser.parse_args()
    names = arguments.names or ["sound", "shrink", *ZOO]
    with tempfile.TemporaryDirectory() as folder:
        if "sound" in names:
            print(run(replaykit("fuzz", "--sim", f"{HARBOUR}:Harbour", "--seed", arguments.seed, "-o", folder)), end="")
        if "shrink" in names:
            long_match(Path(folder))
    zoo([name for name in names if name in ZOO], arguments.seed, arguments.rivals)


if __name__ == "__main__":
    main()
