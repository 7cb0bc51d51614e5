"""A binary glTF file, as it is put together."""

import json
import struct
from collections.abc import Sequence
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from replaykit.assets.gltf.document import Json
from replaykit.core.errors import UsageError

VERTICES, INDICES = 34962, 34963
"""What a view of the buffer is for."""

_MAX_BYTES = 2**32 - 1
_COMPONENTS = {"uint16": 5123, "uint32": 5125, "float32": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class GlbWriter:
    """It has one scene. Each method that adds something returns its number."""

    def __init__(self) -> None:
        self.scene: Json = {"nodes": []}
        self._json: Json = {"asset": {"version": "2.0", "generator": "replaykit"}, "scene": 0, "scenes": [self.scene]}
        self._buffer = bytearray()

    def add(self, kind: str, item: Json) -> int:
        """Append to one of glTF's lists, such as `meshes`."""
        if "name" in item:
            item["name"] = valid_text(item["name"])
        self._json.setdefault(kind, []).append(item)
        return len(self._json[kind]) - 1

    def add_node(self, name: str, parent: int | None = None, **keys: Any) -> int:
        number = self.add("nodes", {"name": name, **keys})
        siblings = self.scene["nodes"] if parent is None else self.node(parent).setdefault("children", [])
        siblings.append(number)
        return number

    def node(self, number: int) -> Json:
        found: Json = self._json["nodes"][number]
        return found

    def use_extension(self, name: str, content: Json | None = None) -> None:
        """Declare an extension. `content` is what it holds for the whole file."""
        if name not in self._json.setdefault("extensionsUsed", []):
            self._json["extensionsUsed"].append(name)
        if content:
            self._json.setdefault("extensions", {})[name] = content

    def add_view(self, data: bytes, target: int | None = None) -> int:
        view = {"buffer": 0, "byteOffset": len(self._buffer), "byteLength": len(data)}
        self._buffer += data
        self._buffer += bytes(-len(data) % 4)
        _check_size(len(self._buffer))
        return self.add("bufferViews", view | {"target": target} if target else view)

    def add_array(self, rows: NDArray[Any], target: int | None = None, *, bounded: bool = False, **keys: Any) -> int:
        """Add an accessor. Floats are stored in 32 bits. Positions and times must be `bounded`."""
        rows = rows.astype("<f4") if rows.dtype.kind == "f" else rows
        return self._add_accessor(rows, {"bufferView": self.add_view(rows.tobytes(), target), **keys}, bounded=bounded)

    def add_arrays(self, arrays: Sequence[NDArray[Any]], *, bounded: bool = False) -> list[int]:
        """Add accessors of floats that share one view, which keeps the JSON short."""
        arrays = [rows.astype("<f4") for rows in arrays]
        view = self.add_view(b"".join(rows.tobytes() for rows in arrays))
        starts = np.cumsum([0, *(rows.nbytes for rows in arrays[:-1])]).tolist()
        return [
            self._add_accessor(rows, {"bufferView": view, "byteOffset": start}, bounded=bounded)
            for rows, start in zip(arrays, starts, strict=True)
        ]

    def write(self, file: IO[bytes]) -> None:
        document = self._json | {"buffers": [{"byteLength": len(self._buffer)}]}
        text = json.dumps(document, separators=(",", ":"), allow_nan=False).encode()
        text += b" " * (-len(text) % 4)
        _check_size(size := 28 + len(text) + len(self._buffer))
        file.write(struct.pack("<4sIII4s", b"glTF", 2, size, len(text), b"JSON"))
        file.write(text)
        file.write(struct.pack("<I4s", len(self._buffer), b"BIN"))
        file.write(self._buffer)

    def _add_accessor(self, rows: NDArray[Any], keys: Json, *, bounded: bool) -> int:
        rows = rows.reshape(len(rows), -1)
        keys |= {"componentType": _COMPONENTS[rows.dtype.name], "count": len(rows), "type": _TYPES[rows.shape[1]]}
        if bounded:
            keys |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        return self.add("accessors", keys)


def valid_text(text: str) -> str:
    """Replace what UTF-8 cannot hold, such as a stray byte of a file's name."""
    return text.encode(errors="replace").decode()


def _check_size(size: int) -> None:
    if size > _MAX_BYTES:
        raise UsageError(
            "the export would pass 4 GiB, which is the limit of a .glb file; give a shorter --from and --to"
        )
