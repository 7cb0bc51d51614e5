"""RecordReplay beside Gymnasium's RecordVideo, and the kit's cost for a tick of a 5,000-actor game in C."""

import argparse
import json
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
EPISODES, TICKS = 3, 1000


def episodes(name: str, way: str) -> list[float]:
    """Return seconds, peak megabytes and kilobytes written."""
    with tempfile.TemporaryDirectory() as folder:
        env = gym.make(name, render_mode="rgb_array" if way == "video" else None)
        if way != "none":
            env = (RecordReplay if way == "replay" else gym.wrappers.RecordVideo)(
                env, f"{folder}/out", episode_trigger=lambda _: True
            )
        env.action_space.seed(0)
        began = time.perf_counter()
        with env:
            for episode in range(EPISODES):
                env.reset(seed=episode)
                while not any(env.step(env.action_space.sample())[2:4]):
                    pass
        seconds, size = time.perf_counter() - began, sum(path.stat().st_size for path in Path(folder).glob("out/*"))
    return [seconds, peak_megabytes(), size / 1000]


def compare(name: str) -> None:
    runs = interleaved(
        {
            way: partial(lambda way: json.loads(run([sys.executable, __file__, name, way]).splitlines()[-1]), way)
            for way in WAYS
        },
        3,
    )
    for column, unit in enumerate(("s", "MB", "KB")):
        added = {
            way: [each[column] - bare[column] for each, bare in zip(runs[way], runs["none"], strict=True)]
            for way in WAYS[1:]
        }
        report(added, f"{unit} added to {name}", ("replay", "video"))


def tick_cost() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run(["cc", "-O2", "-o", f"{folder}/bounce", str(Path(__file__).parents[1] / "examples/c/bounce.c")])
        game, costs = (
            Program(f"{folder}/bounce")(rk.Setup(options={"balls": 5000})),
            {"the kit's CPU": [], "wall, with the game": []},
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
        print(json.dumps(episodes(*one)))
        return
    for name in ("CartPole-v1", "Pendulum-v1", "LunarLander-v3"):
        compare(name)
    tick_cost()


if __name__ == "__main__":
    main()
