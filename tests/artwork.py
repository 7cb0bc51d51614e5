"""Art that the tests make for themselves, and ways to look at it."""

import base64
import io
import json
import math
import os
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import replaykit as rk
from replaykit.analysis.scale import fit_world
from replaykit.assets.models import load_mesh
from replaykit.assets.stage import load_stage
from replaykit.rendering.layers import Exposure
from replaykit.rendering.renderer import Renderer
from replaykit.scene.actors import ActorTable
from replaykit.scene.axes import Axes
from replaykit.scene.camera import Camera
from replaykit.scene.frame import Frame

DATA = Path(os.environ.get("REPLAYKIT_DATA", ""))
needs_data = pytest.mark.skipif("REPLAYKIT_DATA" not in os.environ, reason="set REPLAYKIT_DATA to the outside data")

CUBE = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)], "f4")
CUBE_FACES = np.array([int(corner) for corner in "013032467475045051237276026064157173"], "u2")
SQUARE = np.array([(-1, 1, 0), (-1, -1, 0), (1, -1, 0), (1, 1, 0)], "f4")
SQUARE_FACES = np.array([0, 1, 2, 0, 2, 3], "u2")
SQUARE_UVS = np.array([(0, 0), (0, 1), (1, 1), (1, 0)], "f4")
QUARTERS = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]], np.uint8).repeat(8, 0).repeat(8, 1)
"""Red and green over blue and yellow."""

_CODES = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}


class Gltf(dict):
    """A glTF file whose first node has a mesh, by default a square two metres wide that faces +z."""

    def __init__(self, material=None, positions=SQUARE, faces=SQUARE_FACES, **attributes):
        super().__init__(asset={"version": "2.0"}, scenes=[{"nodes": [0]}], nodes=[{"mesh": 0}])
        self.data = bytearray()
        self.primitive = self.add_mesh(material, positions, faces, **attributes)

    def add(self, kind, item):
        self.setdefault(kind, []).append(item)
        return len(self[kind]) - 1

    def add_mesh(self, material, positions, faces, **attributes):
        primitive = {
            "attributes": {name: self.accessor(rows) for name, rows in {"POSITION": positions, **attributes}.items()}
        }
        if faces is not None:
            primitive["indices"] = self.accessor(faces)
        if material is not None:
            primitive["material"] = self.add("materials", material)
        self.add("meshes", {"primitives": [primitive]})
        return primitive

    def view(self, data):
        number = self.add("bufferViews", {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data)})
        self.data += data + bytes(-len(data) % 4)
        return number

    def accessor(self, rows, **more):
        rows = rows if isinstance(rows, np.ndarray) else np.array(rows, "f4")
        kind = "SCALAR" if rows.ndim == 1 else "MAT4" if rows.shape[1] == 16 else f"VEC{rows.shape[1]}"
        described = {"componentType": _CODES[rows.dtype.name], "count": len(rows), "type": kind}
        return self.add("accessors", {"bufferView": self.view(rows.tobytes()), **described, **more})

    def texture(self, pixels, kind="PNG", **sampler):
        Image.fromarray(np.array(pixels, np.uint8)).save(file := io.BytesIO(), kind, lossless=True)
        image = self.add("images", {"bufferView": self.view(file.getvalue())})
        self.add("textures", {"source": image, "sampler": self.add("samplers", sampler)})
        return self

    def clip(self, name, node, path, times, values, interpolation="LINEAR"):
        sampler = {"input": self.accessor(times), "output": self.accessor(values), "interpolation": interpolation}
        channel = {"sampler": 0, "target": {"node": node, "path": path}}
        self.add("animations", {"name": name, "samplers": [sampler], "channels": [channel]})
        return self

    def save(self, name="model.glb"):
        path, buffer = Path(name).absolute(), {"byteLength": len(self.data)}
        if path.suffix == ".gltf":
            buffer["uri"] = "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        text = json.dumps(self | {"buffers": [buffer]}).encode()
        text += b" " * (-len(text) % 4)
        chunks = (
            struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.data), b"BIN") + self.data
        )
        path.write_bytes(text if "uri" in buffer else struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
        return path

    def mesh(self):
        return mesh_in(self.save())


def mesh_in(path, up="y"):
    return load_mesh(path, Axes(up))


def paint(*color, texture=False, unlit=False, **more):
    """Return a matte material. Its texture is the file's first."""
    surface = {"baseColorFactor": [*color, 1][:4] if color else [1] * 4, "metallicFactor": 0}
    if texture:
        surface["baseColorTexture"] = {"index": 0, **(texture if isinstance(texture, dict) else {})}
    return {"pbrMetallicRoughness": surface, **({"extensions": {"KHR_materials_unlit": {}}} if unlit else {}), **more}


def arm(material=None):
    """Return a square tube from y = 0 to 2, whose clip `bend` folds its upper half toward -x by one second."""
    heights = np.linspace(0, 2, 9)
    ring = [(0.2, 0.2), (0.2, -0.2), (-0.2, -0.2), (-0.2, 0.2)]
    positions = np.array([(x, y, z) for y in heights for x, z in ring], "f4")
    here = np.arange(32)
    after = here - here % 4 + (here + 1) % 4
    faces = np.append(np.column_stack([here, after, after + 4, here, after + 4, here + 4]), [32, 33, 34, 32, 34, 35])
    upper = np.clip(2 * (positions[:, 1] - 0.75), 0, 1)
    skin = {
        "JOINTS_0": np.tile(np.uint8([0, 1, 0, 0]), (36, 1)),
        "WEIGHTS_0": np.outer(upper, (-1, 1, 0, 0)).astype("f4"),
    }
    skin["WEIGHTS_0"][:, 0] += 1
    model = Gltf(material or paint(1, 0, 0), positions, faces.astype("u2"), **skin)
    model["nodes"] = [{"children": [1, 2]}, {"mesh": 0, "skin": 0, "translation": [50, 0, 0]}, {"children": [3]}]
    model["nodes"].append({"translation": [0, 1, 0]})
    binds = np.tile(np.eye(4, dtype="f4").ravel(), (2, 1))
    binds[1, 13] = -1
    model["skins"] = [{"joints": [2, 3], "inverseBindMatrices": model.accessor(binds)}]
    return model.clip("bend", 3, "rotation", [0, 1, 2], [(0, 0, 0, 1), (0, 0, 0.5**0.5, 0.5**0.5), (0, 0, 0, 1)])


def seen_from(position, target=(0, 0, 0), fov=45):
    return Camera.toward(position, target, math.radians(fov))


FRONT = seen_from((0, 0, 1 / math.tan(math.radians(22.5))))
"""The default square just fills its picture."""


def frames_of(stage, *scenes):
    """Return a frame for each list of batches, in the world that the first one is fitted to."""
    loaded = load_stage(stage)
    tables = [ActorTable.of(loaded.axes.actors(batches), loaded) for batches in scenes]
    world = fit_world(loaded, [table for table in tables[:1] if len(table.ids)])
    return [Frame(0, world, table) for table in tables]


def drawn(views, size=(160, 160), quality="standard", look=None):
    """Return the RGB of some pairs of a frame and a camera, all from one renderer."""
    with Renderer(size, quality) as renderer:
        return [renderer.draw([Exposure(*view)], look)().color[..., :3].astype(int) for view in views]


def portrait(model, camera=FRONT, size=(64, 64), quality="draft", sky="studio", **columns):
    """Return a picture of one actor, with no floor."""
    stage = rk.Stage(models={"it": model.save() if isinstance(model, Gltf) else model}, sky=sky, floor="none")
    (frame,) = frames_of(stage, [rk.Actors("it", [0], [(0, 0, 0)], **columns)])
    return drawn([(frame, camera)], size, quality)[0]


def at(picture, camera, point):
    x, y = camera.project(point, picture.shape[1::-1])[0].astype(int)
    return picture[y, x]


def reds(picture):
    return picture[..., 0] > picture[..., 1:].max(axis=-1) + 50
