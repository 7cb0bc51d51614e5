"""RecordReplay beside Gymnasium's RecordVideo, and replaykit's cost for a tick of a 5,000-actor game in C."""

import argparse
import json
import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import gymnasium as gym
from measuring import interleaved, peak_megabytes, report, run

import replaykit as rk
from replaykit.adapters.gymnasium import RecordReplay
from replaykit.adapters.remote import Program
from replaykit.core.checksum import fingerprint

WAYS = ("none", "replay", "video")
RUNS = (
    ("CartPole-v1", 3),
    ("CartPole-v1", 100),
    ("Pendulum-v1", 10),
    ("LunarLander-v3", 20),
    ("Hopper-v5", 10),
    ("ale_py:ALE/Breakout-v5", 50),
)
TICKS = 1000


def episodes(name: str, count: int, way: str) -> list[float]:
    """Return seconds, seconds of CPU, peak megabytes and kilobytes written. The checking process counts too."""
    with tempfile.TemporaryDirectory() as folder:
        env = gym.make(name, render_mode="rgb_array" if way == "video" else None)
        began, cpu = time.perf_counter(), cpu_seconds()
        if way != "none":
            wrapper = RecordReplay if way == "replay" else gym.wrappers.RecordVideo
            env = wrapper(env, f"{folder}/out", episode_trigger=lambda _: True)
        env.action_space.seed(0)
        with env:
            for episode in range(count):
                env.reset(seed=None if episode else 0)
                while not any(env.step(env.action_space.sample())[2:4]):
                    pass
        seconds, size = time.perf_counter() - began, sum(path.stat().st_size for path in Path(folder).glob("out/*"))
    return [seconds, cpu_seconds() - cpu, sum(map(peak_megabytes, ["self", *children()])), size / 1000]


def children() -> list[str]:
    return [pid for path in Path("/proc/self/task").glob("*/children") for pid in path.read_text().split()]


def cpu_seconds() -> float:
    """Count this process, its children that have ended, and those that still run."""
    stats = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in children()]
    return sum(os.times()[:4]) + sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")


def compare(name: str, count: int) -> None:
    def measure(way: str) -> list[float]:
        return json.loads(run([sys.executable, __file__, name, str(count), way]).splitlines()[-1])

    runs = interleaved({way: partial(measure, way) for way in WAYS}, 3)
    for column, unit in enumerate(("s", "s of CPU", "MB", "KB")):
        added = {
            way: [each[column] - bare[column] for each, bare in zip(runs[way], runs["none"], strict=True)]
            for way in WAYS[1:]
        }
        report(added, f"{unit} added to {count} episodes of {name}", ("replay", "video"))


def tick_cost() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run(["cc", "-O2", "-o", f"{folder}/bounce", str(Path(__file__).parents[1] / "examples/c/bounce.c")])
        game, costs = (
            Program(f"{folder}/bounce")(rk.Setup(options={"balls": 5000})),
            {"replaykit's CPU": [], "wall, with the game": []},
        )
        for _ in range(5):
            began = time.process_time(), time.perf_counter()
            for _ in range(TICKS):
                game.step([])
                fingerprint(game.state())
                game.scene()
            for values, before, now in zip(
                costs.values(), began, (time.process_time(), time.perf_counter()), strict=True
            ):
                values.append((now - before) * 1000 / TICKS)
        game.close()
    report(costs, "ms for a step, a checksum and a scene")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("one", nargs="*", help=argparse.SUPPRESS)
    if one := parser.parse_args().one:
        print(json.dumps(episodes(one[0], int(one[1]), one[2])))
        return
    os.environ.setdefault("MUJOCO_GL", "egl")
    for name, count in RUNS:
        compare(name, count)
    tick_cost()


if __name__ == "__main__":
    main()
