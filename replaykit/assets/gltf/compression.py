"""Geometry that an optimiser has compressed, by Draco or by meshoptimizer. Each has its library in an extra."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from replaykit.core.columns import Ints
from replaykit.core.errors import ContractError

DRACO = "KHR_draco_mesh_compression"
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")

_FILTERS = {"OCTAHEDRAL": "decode_filter_oct", "QUATERNION": "decode_filter_quat", "EXPONENTIAL": "decode_filter_exp"}
_FILTER_STRIDES = {"OCTAHEDRAL": (4, 8), "QUATERNION": (8,), "EXPONENTIAL": range(4, 257, 4)}


def draco_mesh(data: memoryview, attributes: Mapping[str, int]) -> tuple[Ints, dict[str, NDArray[Any]]]:
    """Return the triangles, and the attributes by their names in glTF."""
    draco = _library("DracoPy", "Draco", "gltf")
    try:
        mesh = draco.decode(bytes(data))
    except Exception as error:  # its errors have no common base
        raise ValueError(f"its Draco data cannot be unpacked: {error}") from None
    columns = {name: np.asarray(mesh.get_attribute_by_unique_id(number)["data"]) for name, number in attributes.items()}
    return np.asarray(mesh.faces), columns


def meshopt_view(packed: Mapping[str, Any], data: memoryview) -> memoryview:
    meshopt = _library("meshoptimizer", "meshoptimizer", "meshopt")
    count, stride, mode, way = packed["count"], packed["byteStride"], packed["mode"], packed.get("filter", "NONE")
    if way != "NONE" and stride not in _FILTER_STRIDES.get(way, ()):
        raise ContractError(
            f"it uses meshoptimizer's filter {way!r:.20} on rows of {stride} bytes, which cannot be read"
        )
    try:
        if mode == "ATTRIBUTES":
            rows = meshopt.decode_vertex_buffer(count, stride, bytes(data))
            rows = rows if way == "NONE" else getattr(meshopt, _FILTERS[way])(rows, count, stride)
        else:
            decode = {"TRIANGLES": meshopt.decode_index_buffer, "INDICES": meshopt.decode_index_sequence}[mode]
            rows = decode(count, 4, bytes(data)).astype(f"<u{stride}")
    except RuntimeError as error:
        raise ValueError(f"its compressed data cannot be unpacked: {error}") from None
    return memoryview(rows.tobytes())


def _library(module: str, method: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise ContractError(
            f"it is compressed by {method}; install replaykit with its extra `{extra}`, or export it uncompressed"
        ) from None
