"""A game with some of all that a bake keeps, and ways to look into a baked replay and to tamper with it."""

import math
import wave
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

import replaykit as rk
from artwork import arm
from games import Restorable
from replaykit.core.packing import pack, unpack
from replaykit.replay import rewrite
from replaykit.replay.reader import Replay
from replaykit.replay.record_order import RecordOrder
from replaykit.replay.records import BakedScenes, BakedStage

TICKS = 35
STILL = {"size": "160x90", "camera": {"shots": [{"fixed": {"position": [5, -7, 4], "look_at": [0, 0, 1]}}]}}


def make_art():
    """Write the fair's files in the current folder, and return them."""
    Path(arm().save()).rename("arm.glb")
    Image.fromarray(np.uint8([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]])).save("check.png")
    with wave.open("bell.wav", "wb") as file:
        file.setparams((1, 2, 48_000, 0, "NONE", ""))
        file.writeframes((12_000 * np.sin(np.arange(4800) / 8)).astype("<i2").tobytes())
    return list(map(Path, ("arm.glb", "check.png", "bell.wav")))


class Fair(Restorable):
    """It has z up, and its art is in the current folder."""

    name = "fair"

    def stage(self):
        corners, uvs = [(-1, 0, 0), (1, 0, 0), (1, 0, 2), (-1, 0, 2)], [(0, 1), (1, 1), (1, 0), (0, 0)]
        return rk.Stage(
            up="z",
            teams=["Red", rk.Team("Teal", (0, 0.6, 0.6))],
            models={"arm": "arm.glb", "sign": rk.Model(corners, [(0, 1, 2), (0, 2, 3)], uvs=uvs, texture="check.png")},
            scenery=[rk.Actors("sign", [0], [(-2, 2, 0)], headings=0.3)],
            cues={"bell": rk.CueStyle(sound="bell.wav", effect="spawn"), "hum": rk.CueStyle(sound=np.full(480, 0.1))},
            floor_texture="check.png",
            floor_tile=(3, 5),
            sun=(1, -2, 3),
        )

    def scene(self):
        time = self.tick / 10
        place = (2 * math.cos(time), 2 * math.sin(time), 0)
        tilt = (math.sin(time / 2), 0, 0, math.cos(time / 2))
        return [
            rk.Actors("figure", [3], [place], headings=time, scales=1.8, teams=1, phases=time, names=["Ann"]),
            rk.Actors("arm", [8], [(0, 0, 0)], clips="bend" if self.tick > 4 else None),
            rk.Actors("box", [5], [(2, 1, 1)], rotations=tilt, scales=(1, 0.5, 2), opacities=min(time / 2, 1), teams=0),
            rk.Labels([self.tick], [(0, 0, 3)], sizes=120),
            rk.Lines([[(0, 0, 0.1), place]], widths=20, colors=(1, 0, 1)),
            rk.Grid(np.arange(6).reshape(2, 3) + self.tick, center=(-1, -2, 0.05), legend=False),
            rk.Loops("hum", [3], pitches=1 + time),
        ]

    def cues(self):
        return [rk.Cues("bell", [(1, -1, 0.5)], teams=0)] if self.tick == 12 else []

    def readouts(self):
        return {"Red": self.tick // 3, "pace": self.tick / 7, "mood": "calm" if self.tick < 20 else "wild"}

    def lead_actor(self):
        return 3


def record_fair(path, **options):
    with rk.Recorder(path, Fair, **options) as recorder:
        for tick in range(TICKS):
            recorder.log("thought", f"plan {tick // 10}")
            recorder.step(recorder.sim.bot(0))
    return Path(path).absolute()


def records_of(path, kind):
    """Return the heads and the records of one kind."""
    return [each for each in Replay(path).records(RecordOrder(), thorough=True) if isinstance(each[1], kind)]


def baked_spans(path):
    return [(first, last) for first, last, _ in Replay(path).summary.index.baked_chunks]


def tampered(path, *, stage=None, chunk=None):
    """Write a copy whose stage or chunks a function has changed in place, with all checks on its bytes right."""

    def changed(record):
        if change := {BakedStage: stage, BakedScenes: chunk}.get(type(record)):
            change(data := unpack(record.content))
            return replace(record, content=pack(data))
        return record

    records = (changed(record) for _, record in records_of(path, object))
    rewrite._copy(records, Path("tampered.rkr"), Replay(path).header, level=1)
    return Path("tampered.rkr")


def with_flipped_byte(path, head):
    """Write a copy in which one record is damaged."""
    data = bytearray(Path(path).read_bytes())
    data[head.end - 6] ^= 1
    Path("damaged.rkr").write_bytes(data)
    return Path("damaged.rkr")
