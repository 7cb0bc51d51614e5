"""Reads STL, as text or binary. It has no colour, so it takes the actor's."""

import re
from pathlib import Path

import numpy as np

from replaykit.assets.geometry import build_mesh, check_triangle_count, smooth_normals
from replaykit.scene.material import SATIN
from replaykit.scene.mesh import Mesh

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def read_stl(_path: Path, data: bytes) -> tuple[Mesh, list[str]]:
    count = int.from_bytes(data[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    count = count or max(len(data) - _HEADER_BYTES, 0) // _FACET.itemsize  # one that was streamed may say 0
    left_out: list[str] = []
    # A binary file may begin with "solid" too, so its length tells it.
    if len(data) >= _HEADER_BYTES + count * _FACET.itemsize:
        check_triangle_count(count)
        facets = np.frombuffer(data, _FACET, count, _HEADER_BYTES)
        corners, left_out = facets["corners"], ["its facets' colours"] * (len(np.unique(facets["spare"])) > 1)
    elif b"endsolid" in (text := data.lower()):
        check_triangle_count(text.count(b"endfacet"))
        corners = np.array(re.findall(rb"\bvertex\s+(\S+)\s+(\S+)\s+(\S+)", text), np.float32).reshape(-1, 3, 3)
    else:
        raise ValueError("it is cut short, or is not STL")
    return build_mesh(corners, SATIN, normals=smooth_normals(corners, creased=True)) if len(corners) else Mesh(
        []
    ), left_out
