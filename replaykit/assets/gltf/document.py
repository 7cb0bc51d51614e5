"""A glTF file's JSON, and the arrays that its accessors describe."""

import base64
import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from replaykit.assets.geometry import MAX_TRIANGLES
from replaykit.assets.gltf.compression import MESHOPT, meshopt_view
from replaykit.assets.textures import beside, read_art
from replaykit.core.columns import Floats
from replaykit.core.errors import ContractError

Json = dict[str, Any]

MAX_VALUES = 2**28
"""How many numbers a model's arrays may unpack to, in all."""

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_JSON_CHUNK, _BINARY_CHUNK = b"JSON", b"BIN\0"


class GltfFile:
    """What is wrong with it comes out as a `ContractError`, or as whatever a wrong type or a missing key raises.

    Attributes:
        left_out: what it holds that will not be drawn, for one warning.
    """

    def __init__(self, path: Path, data: bytes) -> None:
        self.path, self.left_out = path, list[str]()
        chunks = _chunks(data) if data.startswith(b"glTF") else {_JSON_CHUNK: memoryview(data)}
        self.json: Json = json.loads(bytes(chunks[_JSON_CHUNK]))
        if not str(version := self.json["asset"]["version"]).startswith("2"):
            raise ContractError(f"it is glTF {version}; export it as glTF 2.0")
        self._binary = chunks.get(_BINARY_CHUNK)
        self._buffers: dict[int, memoryview] = {}
        self._unpacked: dict[int, memoryview] = {}
        self._values = 0

    def item(self, kind: str, number: Any) -> Json:
        items: list[Json] = self.json.get(kind, [])
        if not isinstance(number, int) or not 0 <= number < len(items):
            raise ValueError(f"it refers to {kind}[{number!r:.20}], and has {len(items)}")
        return items[number]

    def reserve(self, values: int) -> None:
        """Call it before making an array whose size the file chooses."""
        self._values += values
        if values < 0 or self._values > MAX_VALUES:
            raise ContractError(f"its vertices and clips come to more than {MAX_VALUES:,} numbers; simplify it")

    def read_uri(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(unquote(uri.partition(",")[2]))
        if "://" in uri and not uri.startswith("file:"):
            raise ContractError("it is not a local file")
        decoded = beside(self.path, unquote(uri.removeprefix("file://")))
        return read_art(decoded if decoded.is_file() else beside(self.path, uri))  # some exporters do not encode

    def view(self, number: int) -> memoryview:
        view = self.item("bufferViews", number)
        packed = next(filter(None, (extension(view, name) for name in MESHOPT)), None)
        if packed is None:
            return self._bytes_of(view)
        if number not in self._unpacked:
            self.reserve(packed["count"] * packed["byteStride"] // 4)
            self._unpacked[number] = meshopt_view(packed, self._bytes_of(packed))
        return self._unpacked[number]

    def array(self, number: int, given: NDArray[Any] | None = None) -> NDArray[Any]:
        """Return an accessor's rows in its own type, or as floats if it is normalised. Draco's are `given`."""
        accessor = self.item("accessors", number)
        count, width = accessor["count"], _WIDTHS[accessor["type"]]
        if count > 3 * MAX_TRIANGLES:
            raise ContractError(
                f"it has an array of {count:,} rows, and a model may have at most {MAX_TRIANGLES:,} triangles"
            )
        self.reserve(count * width)
        rows = self._rows(accessor, accessor["componentType"], count, width) if given is None else given
        if sparse := accessor.get("sparse"):
            places = self._rows(sparse["indices"], sparse["indices"]["componentType"], sparse["count"], 1)
            rows = rows.copy()
            rows[places[:, 0]] = self._rows(sparse["values"], accessor["componentType"], sparse["count"], width)
        if accessor.get("normalized") and rows.dtype.kind in "iu":
            return np.asarray(np.maximum(rows / np.float32(np.iinfo(rows.dtype).max), -1))
        return rows

    def floats(self, number: int, given: NDArray[Any] | None = None) -> Floats:
        return self.array(number, given).astype(np.float32)

    def _rows(self, source: Json, component: int, count: int, width: int) -> NDArray[Any]:
        kind = np.dtype(_COMPONENTS[component])
        if "bufferView" not in source:
            return np.zeros((count, width), kind)
        data, start = self.view(source["bufferView"]), source.get("byteOffset", 0)
        stride = self.item("bufferViews", source["bufferView"]).get("byteStride") or width * kind.itemsize
        if min(start, stride) < 0 or start + stride * (count - 1) + width * kind.itemsize > len(data):
            raise ValueError(f"an array of {count:,} rows runs past the end of its data")
        return np.ndarray((count, width), kind, data, start, (stride, kind.itemsize))

    def _bytes_of(self, view: Json) -> memoryview:
        number, start = view["buffer"], view.get("byteOffset", 0)
        if number not in self._buffers:
            self._buffers[number] = self._read_buffer(self.item("buffers", number))
        data = self._buffers[number][start : start + view["byteLength"]]
        if start < 0 or len(data) != view["byteLength"]:
            raise ValueError("its data is cut short")
        return data

    def _read_buffer(self, buffer: Json) -> memoryview:
        if "uri" not in buffer:
            if self._binary is None:
                raise ValueError("a buffer has no data")
            return self._binary
        try:
            return memoryview(self.read_uri(buffer["uri"]))
        except ContractError as error:
            raise ContractError(f"it needs {unquote(buffer['uri'])!r:.200}, and {error}") from None


def extension(item: Json, name: str) -> Json | None:
    found: Json | None = item.get("extensions", {}).get(name)
    return found


def _chunks(data: bytes) -> dict[bytes, memoryview]:
    version, length = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise ContractError(f"it is glTF {version}; export it as glTF 2.0")
    if length > len(data):
        raise ValueError(f"it is cut short, at {len(data):,} of {length:,} bytes")
    chunks, at = dict[bytes, memoryview](), 12
    while at + 8 <= length and len(chunks) < 2 and _BINARY_CHUNK not in chunks:
        size, kind = struct.unpack_from("<I4s", data, at)
        if kind in chunks:
            break
        chunks[kind] = memoryview(data)[at + 8 : at + 8 + size]
        at += 8 + size
    return chunks | {_JSON_CHUNK: memoryview(bytes(chunks[_JSON_CHUNK]).rstrip(b"\0"))}  # some exporters pad with zeros
