"""Draws the gallery from the sample replays. `make gallery` runs it."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

import pygame
from PIL import Image

import replaykit as rk
from replaykit.player.session import Notices, PlayerOptions, Session
from replaykit.player.viewpoint import Viewpoint
from replaykit.player.window import Window

HERE = Path(__file__).parent
SAMPLES = HERE.parents[1] / "sample_replays"
STRIKE = {"around": [-76, 9, -158], "radius": 50, "height": 10, "start": 243}
STILLS = {
    "hero": ("highlands", "high", {"from": "0:27.5", "look": "dusk", "orbit": STRIKE}),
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


def draw_stills() -> None:
    for name, (sample, quality, shot) in STILLS.items():
        with tempfile.TemporaryDirectory() as folder:
            still, camera = Path(folder, "still.png"), {"shots": [{"duration": 1, "speed": 0, **shot}]}
            rk.still(SAMPLES / f"{sample}.rkr", still, at=0, camera=camera, quality=quality, size="1440x810")
            Image.open(still).save(HERE / f"{name}.jpg", quality=86, subsampling=0, optimize=True)
        print(f"{name}.jpg")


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


if __name__ == "__main__":
    draw_stills()
    draw_player()
