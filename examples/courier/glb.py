"""Just enough of a glTF writer for this game's art: nodes with meshes, textures, and clips that turn and move nodes."""

import io
import json
import struct
from pathlib import Path

import numpy as np
from PIL import Image

_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4"}


class Glb:
    def __init__(self):
        self._json = {"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"name": "root"}]}
        self._data = bytearray()

    def material(self, color, *, name="", texture=None, roughness=1.0, metallic=0.0, glow=False):
        """`color` is a name or #rrggbb, and `texture` a Pillow image."""
        light = [(level / 255) ** 2.2 for level in Image.new("RGB", (1, 1), color).getpixel((0, 0))]
        surface = {"baseColorFactor": [*light, 1], "roughnessFactor": roughness, "metallicFactor": metallic}
        if texture:
            texture.save(file := io.BytesIO(), "PNG", optimize=True)
            image = self._add("images", {"bufferView": self._view(file.getvalue()), "mimeType": "image/png"})
            surface["baseColorTexture"] = {"index": self._add("textures", {"source": image})}
        emitted = light if glow else [0, 0, 0]
        return self._add("materials", {"name": name, "pbrMetallicRoughness": surface, "emissiveFactor": emitted})

    def node(self, parent, place, *pieces):
        """Add a node that holds some pieces, each a shape and a material. Node 0 is the root."""
        primitives = []
        for shape, material in pieces:
            columns = {"POSITION": shape.positions, "NORMAL": shape.normals, "TEXCOORD_0": shape.uvs}
            attributes = {name: self._accessor(rows) for name, rows in columns.items()}
            indices = self._accessor(shape.triangles.reshape(-1, 1), "<u2")
            primitives.append({"attributes": attributes, "indices": indices, "material": material})
        mesh = self._add("meshes", {"primitives": primitives})
        number = self._add("nodes", {"translation": list(place), "mesh": mesh})
        self._json["nodes"][parent].setdefault("children", []).append(number)
        return number

    def clip(self, name, seconds, *, turns, lifts=None):
        """`turns` gives nodes an axis and evenly spaced angles about it. `lifts` gives them heights to rise by."""
        tracks = []
        for node, (axis, angles) in turns.items():
            halves = np.array(angles)[:, None] / 2
            tracks.append(
                (node, "rotation", np.hstack([np.sin(halves) * np.eye(3)["xyz".index(axis)], np.cos(halves)]))
            )
        for node, heights in (lifts or {}).items():
            tracks.append(
                (node, "translation", np.outer(heights, (0, 1, 0)) + self._json["nodes"][node]["translation"])
            )
        samplers = [
            {"input": self._accessor(np.linspace(0, seconds, len(rows))[:, None]), "output": self._accessor(rows)}
            for _, _, rows in tracks
        ]
        channels = [
            {"sampler": at, "target": {"node": node, "path": path}} for at, (node, path, _) in enumerate(tracks)
        ]
        self._add("animations", {"name": name, "samplers": samplers, "channels": channels})

    def save(self, path: Path):
        text = json.dumps(self._json | {"buffers": [{"byteLength": len(self._data)}]}).encode()
        text += b" " * (-len(text) % 4)
        chunks = (
            struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self._data), b"BIN") + self._data
        )
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)

    def _add(self, kind, item):
        self._json.setdefault(kind, []).append(item)
        return len(self._json[kind]) - 1

    def _view(self, data):
        view = {"buffer": 0, "byteOffset": len(self._data), "byteLength": len(data)}
        self._data += data + bytes(-len(data) % 4)
        return self._add("bufferViews", view)

    def _accessor(self, rows, kind="<f4"):
        rows = np.asarray(rows, kind)
        accessor = {"bufferView": self._view(rows.tobytes()), "count": len(rows), "type": _TYPES[rows.shape[1]]}
        accessor |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        return self._add("accessors", accessor | {"componentType": 5126 if kind == "<f4" else 5123})
