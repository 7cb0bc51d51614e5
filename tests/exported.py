"""Games that tests export, and a reader of exports that follows glTF's specification."""

from pathlib import Path

import numpy as np

import replaykit as rk
from replaykit.assets.gltf.document import GltfFile
from replaykit.scene.camera import Camera
from replaykit.scene.rotations import placements

_USUAL = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


class Staged:
    """Shows whatever `staged` last gave it."""

    name, rules_version, tick_rate = "staged", 1, 10

    def __init__(self, setup):
        self.tick, self.options = 0, setup.options

    def step(self, commands):
        self.tick += 1

    def state(self):
        return {"tick": self.tick}

    def stage(self):
        return Staged.make_stage(**self.options)

    def scene(self):
        return Staged.make_scene(self.tick)


SIM = "exported:Staged"


def staged(scene, ticks=20, **stage):
    """Record a game whose scene is a function of the tick."""
    Staged.make_scene, Staged.make_stage = scene, lambda **options: rk.Stage(**stage | options)
    return recorded("match.rkr", ticks)


def recorded(name, ticks=20, **options):
    """The options are those of its stage."""
    with rk.Recorder(name, Staged, options=options) as recorder:
        for _ in range(ticks):
            recorder.step([])
    return Path(name)


class Export:
    """`said` is what the command printed."""

    def __init__(self, path, said):
        self.path, self.said = path, said
        self.file = GltfFile(path, path.read_bytes())
        self.json, self.nodes = self.file.json, self.file.json["nodes"]
        (animation,) = self.json["animations"]
        self.channels = {
            (each["target"].get("node"), each["target"]["path"]): animation["samplers"][each["sampler"]]
            for each in animation["channels"]
        }

    def number(self, name):
        (number,) = (number for number, node in enumerate(self.nodes) if node["name"] == name)
        return number

    def children(self, name):
        return [self.nodes[each] for each in self.nodes[self.number(name)].get("children", ())]

    @property
    def actors(self):
        return [each["name"] for each in self.children("Actors")]

    def keys(self, name, path):
        sampler = self.channels[name and self.number(name), path]
        times = self.file.array(sampler["input"])[:, 0]
        return times, self.file.array(sampler["output"]).reshape(len(times), -1)

    def at(self, name, path, time):
        if (name and self.number(name), path) not in self.channels:
            return np.array(self.nodes[self.number(name)].get(path, _USUAL[path]), float)
        times, values = self.keys(name, path)
        return np.array([np.interp(time, times, column) for column in values.T])

    def matrix(self, name, time):
        return placements(*(self.at(name, path, time) for path in _USUAL))

    def camera(self, time):
        """For a picture that is wider than it is high."""
        _, up, back, place = self.matrix("Film camera", time)[:3].T
        fov = self.json["cameras"][0]["perspective"]["yfov"]
        if (None, "pointer") in self.channels:
            (fov,) = self.at(None, "pointer", time)
        return Camera.facing(place, -back, up, fov, 10.0)

    def material(self, node):
        return self.json["materials"][self.json["meshes"][node["mesh"]]["primitives"][0]["material"]]
