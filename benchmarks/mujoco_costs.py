"""MuJoCo: frames a second beside `mujoco.Renderer`, as in `film_speed`; what recording adds to a step; and sizes.

REPLAYKIT_DATA names a folder whose `mujoco/` has humanoid.xml and 22_humanoids.xml from MuJoCo's own repository.
"""

import argparse
import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

os.environ.setdefault("MUJOCO_GL", "egl")

import gymnasium as gym
import imageio_ffmpeg
import mujoco
import numpy as np
from art_scenes import art_folder
from film_speed import frames_a_second
from measuring import interleaved, report, run
from peer_encoding import X264_FLAGS

from replaykit.adapters.gymnasium import RecordReplay
from replaykit.adapters.mujoco import MujocoRecorder

MODELS = ("humanoid", "22_humanoids")
WIDTH, HEIGHT, FPS, FRAMES = 1920, 1080, 30, 120
PEERS_STRIDE = 8
"""The peer is slow, so it draws every so many of the frames."""
STEPS = 4000


def load(name: str) -> mujoco.MjModel:
    return mujoco.MjModel.from_xml_path(str(art_folder() / "mujoco" / f"{name}.xml"))


def controls(model: mujoco.MjModel, steps: int) -> np.ndarray:
    """New random controls at every step are the worst case, since nothing moves smoothly."""
    return np.random.default_rng(0).uniform(-0.4, 0.4, (steps, model.nu))


def record(name: str, folder: Path) -> None:
    """Keep a replay for replaykit, and the positions at each frame for the peer."""
    data, poses = mujoco.MjData(model := load(name)), []
    with MujocoRecorder(folder / f"{name}.rkr", model, data) as recorder:
        for data.ctrl[:] in controls(model, round(FRAMES / FPS / model.opt.timestep) + 10):
            if data.time >= len(poses) / FPS:
                poses.append(data.qpos.copy())
            recorder.step()
    np.save(folder / f"{name}.npy", poses[:FRAMES])


def kits_speed(name: str, folder: Path) -> float:
    """It films from where MuJoCo's free camera stands by default."""
    model = load(name)
    turn, rise = np.radians([model.vis.global_.azimuth, model.vis.global_.elevation])
    forward = np.array([np.cos(rise) * np.cos(turn), np.cos(rise) * np.sin(turn), np.sin(rise)])
    position = model.stat.center - 1.5 * model.stat.extent * forward
    fixed = {"position": position.tolist(), "look_at": model.stat.center.tolist(), "fov": model.vis.global_.fovy}
    return frames_a_second(folder / f"{name}.rkr", 0, FRAMES, camera={"shots": [{"fixed": fixed}]})


def peers_speed(name: str, folder: Path) -> float:
    data, poses = mujoco.MjData(model := load(name)), np.load(folder / f"{name}.npy")[::PEERS_STRIDE]
    model.vis.global_.offwidth, model.vis.global_.offheight = WIDTH, HEIGHT
    options = [*X264_FLAGS]
    writer = imageio_ffmpeg.write_frames(
        folder / "out.mp4", (WIDTH, HEIGHT), fps=FPS, quality=None, macro_block_size=1, output_params=options
    )
    with mujoco.Renderer(model, HEIGHT, WIDTH) as renderer:

        def draw(pose: np.ndarray) -> np.ndarray:
            data.qpos[:] = pose
            mujoco.mj_forward(model, data)
            renderer.update_scene(data)
            return renderer.render()

        draw(poses[0])
        began = time.perf_counter()
        writer.send(None)
        for pose in poses:
            writer.send(np.ascontiguousarray(draw(pose)))
        writer.close()
        return len(poses) / (time.perf_counter() - began)


def step_microseconds(folder: Path, bake: bool | None) -> float:
    """With None, nothing is recorded. Closing the file counts, and making its meshes at the start does not."""
    data = mujoco.MjData(model := load("humanoid"))
    recorder = None if bake is None else MujocoRecorder(folder / "steps.rkr", model, data, bake=bake, overwrite=True)
    step = recorder.step if recorder else partial(mujoco.mj_step, model, data)
    step()
    actions, began = controls(model, STEPS), time.perf_counter()
    for data.ctrl[:] in actions:
        step()
    if recorder:
        recorder.close()
    return (time.perf_counter() - began) / STEPS * 1e6


def step_costs(folder: Path) -> None:
    ways = {"bare": None, "recorded": False, "recorded and baked": True}
    runs = interleaved({name: partial(step_microseconds, folder, bake) for name, bake in ways.items()}, 15)
    bare = runs.pop("bare")
    report({"mj_step alone": bare}, "microseconds")
    report({name: np.subtract(each, bare).tolist() for name, each in runs.items()}, "microseconds added to a step")
    report({"humanoid.xml, baked": [(folder / "steps.rkr").stat().st_size / STEPS]}, "KB for 1,000 steps")


def episode_sizes(folder: Path) -> None:
    with RecordReplay(gym.make("Humanoid-v5", terminate_when_unhealthy=False), folder / "runs") as env:
        for seed in range(3):
            env.reset(seed=seed)
            env.action_space.seed(seed)
            while not any(env.step(env.action_space.sample())[2:4]):
                pass
    report({"Humanoid-v5": [each.stat().st_size / 1000 for each in folder.glob("runs/*")]}, "KB for 1,000 steps")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(MODELS)}, steps, sizes")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        print((kits_speed if args.child[0] == "kit" else peers_speed)(args.parts[0], Path(args.child[1])))
        return

    def measure(name: str, who: str) -> float:
        return float(run([sys.executable, __file__, name, "--child", who, folder]).split()[-1])

    with tempfile.TemporaryDirectory() as folder:
        for part in args.parts or (*MODELS, "steps", "sizes"):
            if part in MODELS:
                record(part, Path(folder))
                rivals = {part: partial(measure, part, "kit"), f"Renderer {part}": partial(measure, part, "peer")}
                report(interleaved(rivals, args.rounds), "frames a second", (part, f"Renderer {part}"))
            else:
                {"steps": step_costs, "sizes": episode_sizes}[part](Path(folder))


if __name__ == "__main__":
    main()
