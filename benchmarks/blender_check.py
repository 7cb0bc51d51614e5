"""Holds exports, as Blender renders them, to the pictures of `still`. It needs `blender` on the path.

    python benchmarks/blender_check.py FOLDER [GAME...]

In each frame, the actors that are largest on screen are drawn alone: by Cycles from the export, and by replaykit from
the very frame and camera that `still` drew. The error is the gap between the two outlines' boxes, on their worst side.
FOLDER gets each frame from both, side by side. With REPLAYKIT_DATA set, there is a game of third-party models too.
"""

import json
import os
import sys
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import gymnasium as gym
import numpy as np
from measuring import replaykit, run
from PIL import Image

import replaykit as rk
from replaykit.adapters.gymnasium import RecordReplay
from replaykit.core.options import Box
from replaykit.rendering.layers import Exposure, Layer, PaneView
from replaykit.rendering.renderer import Renderer

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("REPLAYKIT_DATA", ""))
SIZE, FPS = (1280, 720), 30
ACTORS_A_FRAME, MOST_PIXELS = 6, 2


class Borrowed:
    """Skinned, morphing, node-animated and textured models by other people, in a game with z up."""

    name, rules_version, tick_rate = "borrowed", 1, 20

    def __init__(self, setup):
        self.tick = 0

    def step(self, commands):
        self.tick += 1

    def state(self):
        return {"tick": self.tick}

    def stage(self):
        models = {"fox": "gltf/Fox", "cube": "gltf/AnimatedMorphCube", "panes": "gltf/AlphaBlendModeTest"}
        models |= {"person": "kenney/people/character", "truck": "kenney/vehicle-truck-red"}
        return rk.Stage(models={name: DATA / f"{file}.glb" for name, file in models.items()}, up="z")

    def scene(self):
        turn, late = 0.03 * self.tick, self.tick >= 20
        return [
            rk.Actors("fox", [0], [(turn, -2, 0)], scales=0.02, headings=turn, clips="Run" if late else "Walk"),
            rk.Actors("cube", [1], [(-4, 1, 1)], scales=0.6, headings=-turn, clips="Square"),
            rk.Actors("person", [2], [(-2, -1, 0)], scales=(2, 2, 3), headings=-1, clips="jump" if late else "walk"),
            rk.Actors("truck", [3], [(4, 1 - turn, 0)], headings=-2),
            rk.Actors("panes", [4], [(0, 4, 0.1)], headings=-np.pi / 2),
        ]


def skirmish(folder):
    samples = ROOT / "sample_replays"
    return samples / "highlands.rkr", None, samples / "highlands-trailer.yaml", (6, 20), [60, 375]


def courier(folder):
    sim, replay = f"{ROOT / 'examples/courier/courier.py'}:Courier", folder / "run.rkr"
    run(replaykit("record", "-o", replay, "--force", "--sim", sim, "--players", 1))
    return replay, sim, ROOT / "examples/courier/trailer.yaml", (0, 15), [45, 210, 290]


def humanoid(folder):
    (folder / "episode-0.rkr").unlink(missing_ok=True)
    with RecordReplay(gym.make("Humanoid-v5", terminate_when_unhealthy=False), folder, check=False) as env:
        env.reset(seed=0)
        env.action_space.seed(0)
        for _ in range(120):
            env.step(env.action_space.sample())
    shots = [
        {"duration": 2, "speed": 0.25, "orbit": {"around": {"team": "robot"}, "fov": 30}},
        {"duration": 1, "top": {"of": {"team": "robot"}}},
    ]
    return folder / "episode-0.rkr", None, script_of(folder, shots), (0, 3), [31, 80]


def borrowed(folder):
    with rk.Recorder(folder / "run.rkr", Borrowed, overwrite=True) as recorder:
        for _ in range(60):
            recorder.step([])
    keys = [
        {"at": 0, "position": [0, -11, 4], "look_at": [0, 0, 1], "fov": 60},
        {"at": 3, "position": [3, -10, 3], "fov": 35},
    ]
    return (
        folder / "run.rkr",
        f"{Path(__file__).resolve()}:Borrowed",
        script_of(folder, [{"path": keys}]),
        (0, 3),
        [13, 32],
    )


def script_of(folder, shots):
    (folder / "shots.yaml").write_text(json.dumps({"shots": shots}))
    return folder / "shots.yaml"


def still(replay, at, **options):
    """Return the picture, and the exposure that it was drawn from."""
    with patch.object(Renderer, "draw_layers", autospec=True, side_effect=Renderer.draw_layers) as draw:
        picture = rk.image(replay, at=at, size=SIZE, fps=FPS, hud=False, **options)
    return picture, draw.call_args.args[1][-1].views[0].exposures[0]


def largest(exposure):
    actors = exposure.frame.actors
    _, scales = exposure.camera.project(actors.positions, SIZE)
    shown = exposure.camera.frames(actors.positions, SIZE[0] / SIZE[1], 0.95) & (actors.rows["opacity"] == 1)
    return [row for row in np.argsort(-scales * actors.sizes) if shown[row]][:ACTORS_A_FRAME]


def outlines_by_kit(exposure, rows):
    """Yield where each actor covers over half of a pixel, from pictures of it on black and on grey."""
    frame, camera = exposure
    bare = replace(frame.world.stage, terrain=None, sea_level=None, scenery=[], floor="none")
    world = replace(frame.world, stage=bare, floor=None)
    with Renderer(SIZE, "draft") as renderer:
        for row in rows:
            model = next(name for name, span in frame.actors.spans.items() if span.start <= row < span.stop)
            columns = {name: getattr(frame.actors, name) for name in ("rows", "ids", "teams", "jumped", "playing")}
            columns = {name: each[row : row + 1] for name, each in columns.items() if each is not None}
            actor = replace(frame.actors, **columns, spans={model: slice(0, 1)}, by_id=np.zeros(1, int))
            alone = [Exposure(type(frame)(frame.time, world, actor), camera)]
            dark, light = (
                renderer.draw_layers([Layer([PaneView(Box(0, 0, *SIZE), alone, background=(grey,) * 3)])])().color
                for grey in (0, 200)
            )
            yield light[..., 1].astype(int) - dark[..., 1] < 100


def box_of(outline):
    rows, columns = np.nonzero(outline)
    return np.array([columns.min(), rows.min(), columns.max(), rows.max()])


def check(game, folder):
    """Print one game's figures, and return its worst error."""
    folder.mkdir(parents=True, exist_ok=True)
    replay, sim, script, (start, end), frames = game(folder)
    flags = ["--camera", script, "--from", start, "--to", end, "--size", "{}x{}".format(*SIZE), "--fps", FPS]
    began = time.perf_counter()
    said = run(replaykit("export", replay, "-o", folder / "shot.glb", *flags, *(["--sim", sim] if sim else [])))
    exported = time.perf_counter()
    blender = ["blender", "--background", "--factory-startup", "--python-exit-code", "1"]
    run(blender := [*blender, "--python", str(folder / "shot.glb.py")])
    opening = time.perf_counter() - exported
    print(f"{game.__name__}:{said.rpartition(':')[2].rstrip()}; {exported - began:.1f} s, and {opening:.1f} s to open")

    stills = {frame: still(replay, start + frame / FPS, sim=sim, camera=script) for frame in frames}
    rows = {frame: largest(exposure) for frame, (_, exposure) in stills.items()}
    ids = {frame: stills[frame][1].frame.actors.ids[rows[frame]].tolist() for frame in frames}
    (folder / "wanted.json").write_text(json.dumps(list(ids.items())))
    run([*blender, "--python", str(Path(__file__).with_name("blender_frames.py")), "--", str(folder)])
    worst = 0
    for frame, (picture, exposure) in stills.items():
        pair = np.hstack([picture, Image.open(folder / f"blender-{frame}.png").convert("RGB")])
        Image.fromarray(pair).save(folder.parent / f"{game.__name__}-{frame}.png")
        errors, sides = [], []
        for number, ours in zip(ids[frame], outlines_by_kit(exposure, rows[frame]), strict=True):
            theirs = np.asarray(Image.open(folder / f"blender-{frame}-{number}.png"))[..., 3] >= 128
            errors.append(int(np.abs(box_of(ours) - box_of(theirs)).max()))
            sides.append(int((box_of(ours)[2:] - box_of(ours)[:2]).max()))
        print(f"  frame {frame}: errors of {errors} pixels, for actors of {sides} pixels", flush=True)
        worst = max(worst, *errors)
    return worst


if __name__ == "__main__":
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    games = [skirmish, courier, humanoid, *([borrowed] if "REPLAYKIT_DATA" in os.environ else [])]
    chosen = [game for game in games if game.__name__ in sys.argv[2:]] or games
    worst = max(check(game, Path(sys.argv[1], game.__name__).absolute()) for game in chosen)
    print(f"the worst error is {worst} pixels")
    raise SystemExit(int(worst > MOST_PIXELS))
