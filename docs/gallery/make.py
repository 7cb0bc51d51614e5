"""Draws the gallery from the sample replays and from the examples. `make gallery` runs it."""

import os
import random
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import pygame
from PIL import Image
from playwright.sync_api import sync_playwright

import replaykit as rk
from replaykit.adapters.gymnasium import RecordReplay
from replaykit.player.session import Notices, PlayerOptions, Session
from replaykit.player.viewpoint import Viewpoint
from replaykit.player.window import Window

HERE = Path(__file__).parent
SAMPLES = HERE.parents[1] / "sample_replays"
EXAMPLES = HERE.parents[1] / "examples"
COURIER = EXAMPLES / "courier"
KORE_SIM = f"{EXAMPLES / 'kore/kore.py'}:Kore"
COURIER_SIM = f"{COURIER / 'courier.py'}:Courier"
STRIKE = {"around": [-76, 8, -158], "radius": 50, "height": 11, "start": 235, "degrees": 14, "fov": 41}
HERO_FPS = 20
STILLS = {
    "day-wide": ("atoll", "standard", {"from": "0:30", "overview": {"pitch": -24, "zoom": 0.9}}),
    "dusk-wide": (
        "highlands",
        "standard",
        {"from": "0:30", "look": "dusk", "overview": {"pitch": -9, "yaw": 262, "zoom": 0.75, "fov": 55}},
    ),
    "day-mid": (
        "highlands",
        "standard",
        {"from": "1:00", "orbit": {"around": [-65, 7, -154], "radius": 52, "height": 16, "start": 247}},
    ),
    "night-mid": (
        "highlands",
        "standard",
        {"from": "1:32.3", "look": "night", "orbit": {"around": [14, 22, 30], "radius": 58, "height": 17}},
    ),
    "close": (
        "highlands",
        "high",
        {"from": "0:04", "hud": False, "follow": {"target": {"unit": 17}, "distance": 11, "height": 3, "angle": 140}},
    ),
    "fog": (
        "highlands",
        "standard",
        {"from": "1:00", "view": "Gold", "overview": {"of": {"team": "Gold"}, "pitch": -35, "zoom": 1.25}},
    ),
    "night-wide": (
        "caldera",
        "standard",
        {"from": "1:17", "look": "night", "overview": {"pitch": -20, "yaw": 20, "zoom": 1.2}},
    ),
}


COURIER_STILLS = {
    "courier-wide": ("standard", {"from": 3, "orbit": {"around": [0, 1, 2], "radius": 25, "height": 12, "start": -25}}),
    "courier-close": (
        "high",
        {"from": 7.55, "follow": {"target": {"unit": 0}, "distance": 5.2, "height": 1.3, "angle": 158}},
    ),
    "courier-dusk": (
        "standard",
        {"from": 8.45, "look": "dusk", "follow": {"target": {"unit": 0}, "distance": 7, "height": 1, "angle": 135}},
    ),
}


class LineUp:
    """The courier in each of its clips, beside some built-in models."""

    name, rules_version, tick_rate = "line-up", 1, 10

    def __init__(self, setup: rk.Setup) -> None: ...

    def step(self, commands: object) -> None: ...

    def state(self) -> dict[str, int]:
        return {"nothing": 0}

    def stage(self) -> rk.Stage:
        return rk.Stage(models={"robot": COURIER / "art/robot.glb"}, sky="studio")

    def scene(self) -> list[rk.Actors]:
        places, clips = [(1.3 * number - 2, 0, 0) for number in range(4)], ["idle", "run", "run", "cheer"]
        return [
            rk.Actors(
                "robot",
                range(4),
                places,
                headings=0.5,
                teams=range(4),
                clips=clips,
                clip_times=[2.8, 0.06, 0.3, 0],
                opacities=[1, 1, 0.45, 1],
            ),
            rk.Actors(
                "capsule", [4], [(-1.2, 0.15, 1.2)], scales=(0.3, 1, 0.3), rotations=[(0.2, 0, 0.68, 0.707)], teams=1
            ),
            rk.Actors("sphere", [5], [(0.2, 0.2, 1.4)], scales=0.4, teams=0),
            rk.Actors("box", [6], [(1.3, 0.18, 1.2)], scales=0.36, headings=0.6, teams=2),
        ]


def run_command(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "replaykit", *map(str, arguments)], check=True)


def draw_still(name: str, replay: Path, quality: str, shot: dict[str, object], sim: Any = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        still, camera = Path(folder, "still.png"), {"shots": [{"duration": 1, "speed": 0, **shot}]}
        rk.still(replay, still, at=0, sim=sim, camera=camera, quality=quality, size="1440x810")
        Image.open(still).save(HERE / f"{name}.jpg", quality=86, subsampling=0, optimize=True)
    print(f"{name}.jpg")


def draw_hero() -> None:
    """Draw README's moving picture. It is WebP, since a GIF has too few colours for the sky."""
    camera = {"shots": [{"from": "0:25.6", "duration": 3.8, "look": "dusk", "hud": False, "orbit": STRIKE}]}
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "%05d.png")
        rk.render(SAMPLES / "highlands.rkr", out, camera=camera, quality="high", size="840x400", fps=HERO_FPS)
        first, *rest = (Image.open(path).convert("RGB") for path in sorted(Path(folder).glob("*.png")))
    # Every frame is stored whole (kmax=1), since WebP's differences between frames leave blocks on the ground.
    first.save(
        HERE / "hero.webp", save_all=True, append_images=rest, duration=1000 // HERO_FPS, quality=70, method=6, kmax=1
    )
    print("hero.webp")


def draw_stills() -> None:
    for name, (sample, quality, shot) in STILLS.items():
        draw_still(name, SAMPLES / f"{sample}.rkr", quality, shot)
    with tempfile.TemporaryDirectory() as folder:
        run, line_up = Path(folder, "run.rkr"), Path(folder, "line-up.rkr")
        run_command("record", "-o", run, "--sim", COURIER_SIM, "--players", 1)
        for name, (quality, shot) in COURIER_STILLS.items():
            draw_still(name, run, quality, shot | {"hud": False}, COURIER_SIM)
        with rk.Recorder(line_up, LineUp) as recorder:
            recorder.step([])
        shot = {"hud": False, "fixed": {"position": [0, 2.2, 6.5], "look_at": [0, 0.65, 0.3], "fov": 28}}
        draw_still("studio", line_up, "high", shot, LineUp)


def draw_reel(name: str, replay: Path, *flags: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        script, board = Path(folder, "reel.yaml"), Path(folder, "board.png")
        run_command("direct", replay, "--highlights", "42s", "-o", script, *flags)
        run_command("storyboard", replay, "--camera", script, "-o", board, *flags)
        picture = Image.open(board)
        picture.thumbnail((1800, 1800))
        picture.save(HERE / f"{name}.jpg", quality=84, optimize=True)


def draw_reels() -> None:
    draw_reel("reel-battle", SAMPLES / "atoll.rkr")
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder, "run.rkr")
        run_command("record", "-o", run, "--sim", COURIER_SIM, "--players", 1, "--set", "laps=4")
        draw_reel("reel-courier", run, "--sim", COURIER_SIM)


def save_frame(name: str, *command: object) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run_command(*command, "--size", "1440x810", "-o", still := Path(folder, "still.png"))
        Image.open(still).save(HERE / f"{name}.jpg", quality=86, subsampling=0, optimize=True)


def record_kore(path: Path) -> None:
    """Record two players who build ships, and send them round random loops."""
    rng, size = random.Random(3), 21
    half = [rng.choice([0, 0, rng.uniform(1, 50)]) for _ in range(size * size // 2)]
    options = {
        "rules": {
            "size": size,
            "episodeSteps": 400,
            "spawnCost": 10,
            "convertCost": 50,
            "regenRate": 0.02,
            "maxRegenCellKore": 500,
        },
        "names": ["North", "South"],
        "cells": [*half, 0, *reversed(half)],
        "starts": [(2500, "0-1", 5 * size + 5), (2500, "0-2", 15 * size + 15)],
    }
    with rk.Recorder(path, KORE_SIM, players=2, options=options) as recorder:
        while recorder.ticks < 150:
            commands = []
            for yard in (yard for player in recorder.sim.players for yard in player.yards.values()):
                (out, back), (aside, home) = rng.sample([rng.choice(["NS", "SN"]), rng.choice(["EW", "WE"])], 2)
                far, wide = rng.randint(2, 7), rng.randint(2, 7)
                order = {"ships": yard.ships, "plan": f"{out}{far}{aside}{wide}{back}{far}{home}"}
                kind, order = ("launch", order) if yard.ships >= 21 else ("spawn", {"ships": yard.spawn_limit})
                commands.append(rk.Command(yard.team, kind, {"yard": yard.name, **order}))
            recorder.step(commands)


def draw_explanations() -> None:
    with tempfile.TemporaryDirectory() as folder:
        record_kore(kore := Path(folder, "kore.rkr"))
        save_frame("kore", "still", kore, "--sim", KORE_SIM, "--camera", EXAMPLES / "kore/board.yaml", "--at", 40)
        sim, runs = f"{EXAMPLES / 'wolf_sheep.py'}:Meadow", [Path(folder, f"{count} wolves.rkr") for count in (10, 60)]
        for run in runs:
            settings = ("width=40", "height=40", "initial_sheep=300", f"initial_wolves={run.stem.split()[0]}")
            run_command("record", "-o", run, "--sim", sim, "--duration", 20, *(f"--set={each}" for each in settings))
        save_frame("compare", "compare", *runs, "--sim", sim, "--plot", "Sheep", "--plot", "Wolves", "--at", 12)


def draw_robot() -> None:
    """Gymnasium's Humanoid is thrown forward in a runner's pose, and is seen as its foot comes down."""
    angles = {"right_hip_y": -0.6, "right_knee": -0.45, "left_hip_y": 0.3, "left_knee": -1.5, "abdomen_y": -0.1}
    angles |= {"right_shoulder1": 0.9, "right_shoulder2": -0.9, "left_shoulder1": -0.3, "left_elbow": -0.3}
    with tempfile.TemporaryDirectory() as folder:
        with RecordReplay(gym.make("Humanoid-v5"), folder, check=False) as env:
            env.reset(seed=0)
            data = env.unwrapped.data
            data.qpos[2], data.qvel[0] = 1.3, 2.5
            for joint, angle in angles.items():
                data.joint(joint).qpos = angle
            for _ in range(20):
                env.step(np.zeros(17, np.float32))
        orbit = {"around": {"team": "robot"}, "start": -58, "pitch": -12, "fov": 30, "zoom": 1.12}
        shot = {"from": "11 ticks", "show": ["contact_forces"], "orbit": orbit}
        draw_still("robot", Path(folder, "episode-0.rkr"), "high", shot)


def draw_player() -> None:
    os.environ |= {"SDL_VIDEODRIVER": "offscreen", "SDL_AUDIODRIVER": "dummy"}
    player_options = PlayerOptions(camera=str(SAMPLES / "highlands-trailer.yaml"), at="0:27.6")
    with (
        Window("", player_options.size) as window,
        Session(SAMPLES / "highlands.rkr", player_options, Notices()) as session,
    ):
        session.state = replace(session.state, viewpoint=Viewpoint((-76, 7, -150), 0.5, -0.5, 135))
        while not (session.at_rest and session.view.action_profile and len(session.paths) == 8):
            window.show(session)
        window.show(session)
        picture = Image.frombytes("RGB", player_options.size, pygame.image.tobytes(window.surface, "RGB"))
    picture.save(HERE / "player.jpg", quality=86, subsampling=0, optimize=True)


def draw_page() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        run_command("share", SAMPLES / "highlands.rkr", "-o", file := Path(folder, "highlands.html"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 810})
        page.goto(f"{file.as_uri()}#t=0:27.6&camera=-62,8,-150,40,-24,75,45")
        page.click("#do-plots")
        page.wait_for_selector("body[data-state=still]")
        page.keyboard.press("f")
        page.wait_for_selector("body[data-state=still]")
        page.screenshot(path=HERE / "page.jpg", quality=86)


if __name__ == "__main__":
    draw_hero()
    draw_stills()
    draw_reels()
    draw_explanations()
    draw_robot()
    draw_player()
    draw_page()
