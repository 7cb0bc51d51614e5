"""Draws the gallery from the sample replays. `make gallery` runs it."""

import tempfile
from pathlib import Path

from PIL import Image

import replaykit as rk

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
    "night-wide": (
        "caldera",
        "standard",
        {"from": "1:17", "look": "night", "overview": {"pitch": -20, "yaw": 20, "zoom": 1.2}},
    ),
}

for name, (sample, quality, shot) in STILLS.items():
    with tempfile.TemporaryDirectory() as folder:
        still, camera = Path(folder, "still.png"), {"shots": [{"duration": 1, "speed": 0, **shot}]}
        rk.still(SAMPLES / f"{sample}.rkr", still, at=0, camera=camera, quality=quality, size="1440x810")
        Image.open(still).save(HERE / f"{name}.jpg", quality=86, subsampling=0, optimize=True)
    print(f"{name}.jpg")
