"""Reads Wavefront OBJ, with its materials' colours, gloss, opacity and colour textures."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from replaykit.assets.geometry import check_triangle_count, merged, part_of_corners, smooth_normals
from replaykit.assets.gltf.materials import is_team
from replaykit.assets.textures import beside, decoded, read_art, texture_of
from replaykit.core.columns import Floats, Ints
from replaykit.core.errors import ContractError
from replaykit.scene.color import linear
from replaykit.scene.material import SATIN, Material, TextureMap
from replaykit.scene.mesh import Mesh, MeshPart

_WIDTHS = {"v": 3, "vt": 2, "vn": 3}
_MOST_CONCAVE_CORNERS = 1000
_NOT_DRAWN = {"l": "lines", "p": "points", "curv": "curves", "surf": "curved surfaces"}
_MAP_OPTIONS = re.compile(r"^(-\w+(\s+(on|off|[-+.\d]+)(?=\s))+\s+)+")


class _Paint(NamedTuple):
    material: Material = SATIN
    color: tuple[float, ...] = (1, 1, 1, 1)
    is_team: bool = False


def read_obj(path: Path, data: bytes) -> tuple[Mesh, list[str]]:
    """Return the mesh, and what was left out of it. A face with no material takes the actor's colour."""
    check_triangle_count(data.count(b"\nf "))
    rows: dict[str, list[list[str]]] = {name: [] for name in _WIDTHS}
    faces: dict[str, list[list[list[int]]]] = {}
    library: dict[str, dict[str, str]] = {}
    material, left_out = "", list[str]()
    for word, rest in _statements(data):
        if word in rows:
            rows[word].append(rest.partition("#")[0].split())
        elif word == "f":
            corners = [_corner(each, rows) for each in rest.partition("#")[0].split()]
            faces.setdefault(material, []).append(corners)
        elif word == "usemtl":
            material = rest
        elif word == "mtllib":
            library |= _read_library(path, rest, left_out)
        elif word in _NOT_DRAWN:
            left_out.append(_NOT_DRAWN[word])
    check_triangle_count(sum(len(face) - 2 for group in faces.values() for face in group))
    rows["vt"] = [[*row, "0"] for row in rows["vt"]]  # v may be left out
    positions, uvs, normals = (_table(rows[name], width) for name, width in _WIDTHS.items())
    painted = all(len(row) >= 6 for row in rows["v"])
    colors = _table([row[3:] for row in rows["v"]], 3) if painted else None
    colors = None if colors is None else linear(colors / (255 if colors.max(initial=0) > 1 else 1))
    parts = []
    for name, group in faces.items():
        if name and name not in library and not is_team(name):
            left_out.append(f"the material {name!r:.80}, which none of its .mtl files defines")
        paint = _paint(path, library[name], left_out) if name in library else _Paint(is_team=not painted)
        if len(triangles := _triangles(group, positions)):
            paint = paint._replace(is_team=paint.is_team or is_team(name))
            parts.append(_part(triangles, paint, positions, uvs, normals, colors, left_out))
    return Mesh(merged(parts)), left_out


def _statements(data: bytes) -> Iterator[tuple[str, str]]:
    for line in re.sub(r"\\\r?\n", " ", data.decode("utf-8-sig", "replace")).splitlines():
        if words := line.split(maxsplit=1):
            yield words[0].lower(), words[1].strip() if len(words) > 1 else ""


def _corner(text: str, rows: dict[str, list[list[str]]]) -> list[int]:
    """Return the row numbers of a position, a UV and a normal. -1 stands for none."""
    numbers = [-1, -1, -1]
    for place, (written, table) in enumerate(zip(text.split("/"), rows.values(), strict=False)):
        if written or not place:
            numbers[place] = int(written) + (len(table) if written.startswith("-") else -1)
            if numbers[place] < 0:
                raise ValueError(f"a face has the corner {text:.40}")
    return numbers


def _table(rows: list[list[str]], width: int) -> Floats:
    return np.array([row[:width] for row in rows], np.float32).reshape(len(rows), width)


def _triangles(faces: list[list[list[int]]], positions: Floats) -> Ints:
    """Return the corners of some faces' triangles. Convex faces are fanned out, all of one size at once."""
    by_size: dict[int, list[list[list[int]]]] = {}
    for face in faces:
        by_size.setdefault(len(face), []).append(face)
    triangles = [np.zeros((0, 3, 3), np.intp)]
    for size, alike in ((size, np.array(each)) for size, each in by_size.items() if size >= 3):
        dented = _turns(positions[alike[..., 0]])[0].min(axis=1) < 0 if size > 3 else np.zeros(len(alike), np.bool_)
        if dented.any() and size > _MOST_CONCAVE_CORNERS:
            raise ContractError(
                f"it has a concave face of over {_MOST_CONCAVE_CORNERS:,} corners; export it as triangles"
            )
        fan = np.column_stack([np.zeros(size - 2, np.intp), np.arange(1, size - 1), np.arange(2, size)])
        triangles += [alike[~dented][:, fan].reshape(-1, 3, 3), *(_ears(face, positions) for face in alike[dented])]
    return np.concatenate(triangles)


def _turns(points: Floats) -> tuple[Floats, Floats]:
    """Return how sharply polygons turn at each corner, which is negative at a dent, and their normals."""
    points = points.astype(float) - points[..., :1, :]
    before, after = np.roll(points, 1, axis=-2), np.roll(points, -1, axis=-2)
    normals = np.cross(points, after).sum(axis=-2)
    return np.einsum("...ij,...j->...i", np.cross(points - before, after - points), normals), normals


def _ears(face: Ints, positions: Floats) -> Ints:
    """Cut triangles off a concave polygon, each with no other corner in it."""
    triangles = []
    while len(face) > 3:
        points = positions[face[:, 0]]
        turns, normal = _turns(points)
        tips = (np.arange(tip - 1, tip + 2) % len(face) for tip in np.flatnonzero(turns > 0))
        ear = next((each for each in tips if not _holds(points[each], points[turns < 0], normal)), np.arange(3))
        triangles.append(face[ear])
        face = np.delete(face, ear[1], axis=0)
    return np.array([*triangles, face])


def _holds(triangle: Floats, points: Floats, normal: Floats) -> bool:
    """Whether any point but its own corners lies in a triangle."""
    offsets = points[:, None] - triangle
    inside = (np.cross(np.roll(triangle, -1, axis=0) - triangle, offsets) @ normal >= 0).all(axis=1)
    return bool(np.any(inside & (np.abs(offsets).sum(axis=2).min(axis=1) > 0)))


def _part(
    triangles: Ints,
    paint: _Paint,
    positions: Floats,
    uvs: Floats,
    normals: Floats,
    colors: Floats | None,
    left_out: list[str],
) -> MeshPart:
    places, uv_rows, normal_rows = np.moveaxis(triangles, -1, 0)
    corners, material = positions[places], paint.material
    if material.maps and uv_rows.min() < 0:
        left_out.append("textures on faces that have no UVs")
        material = replace(material, maps=())
    paints = np.tile((1, 1, 1, paint.color[3]) if paint.is_team else paint.color, (*places.shape, 1)).astype("f4")
    if colors is not None:
        paints[..., :3] *= colors[places]
    lacks_normals = normal_rows.min() < 0 or not np.isfinite(normals[normal_rows]).all()
    return part_of_corners(
        corners,
        material,
        normal=smooth_normals(corners, creased=True) if lacks_normals else normals[normal_rows],
        uv0=uvs[uv_rows] * (1, -1) + (0, 1) if material.maps else None,  # OBJ counts v from the bottom
        paint=paints,
        tint=paint.is_team,
    )


def _read_library(model: Path, names: str, left_out: list[str]) -> dict[str, dict[str, str]]:
    """`names` is one file, which may have spaces in it, or several."""
    library: dict[str, dict[str, str]] = {}
    for name in re.split(r"(?i)(?<=\.mtl)\s+", names):
        material: dict[str, str] = {}
        try:
            for word, rest in _statements(read_art(beside(model, name))):
                if word == "newmtl":
                    library[rest] = material = {"library": name}
                else:
                    material[word] = rest
        except ContractError as error:
            left_out.append(f"the materials of {name!r:.200} ({error})")
    return library


def _paint(model: Path, given: dict[str, str], left_out: list[str]) -> _Paint:
    def numbers(word: str, *usual: float) -> list[float]:
        written = given.get(word, "").partition("#")[0].removeprefix("-halo").split()[: len(usual)]
        return [float(each) for each in (written * len(usual))[: len(usual)]] if written else list(usual)

    maps: tuple[TextureMap, ...] = ()
    cut_out = False
    if "map_kd" in given:
        name = _MAP_OPTIONS.sub("", given["map_kd"])
        left_out += [f"the options of the texture {name!r:.200}"] * (name != given["map_kd"])
        try:
            texture = texture_of(read_art(beside(beside(model, given["library"]), name)))
            maps, cut_out = (TextureMap("color", texture, "uv0"),), np.asarray(decoded(texture))[..., 3].min() < 128
        except ContractError as error:
            left_out.append(f"the texture {name!r:.200} ({error})")
    others = (word for word in given if re.match("map_(?!kd$)|bump|norm|disp", word))
    left_out += [f"the {word} texture {given[word]!r:.200}" for word in others if given[word] != given.get("map_kd")]
    (alpha,) = numbers("d", 1 - numbers("tr", 0)[0] or 1)  # some exporters mean opaque by `Tr 1`
    red, green, blue = numbers("ke", 0, 0, 0)
    material = Material(
        metallic=numbers("pm", 0)[0],
        roughness=numbers("pr", math.sqrt(math.sqrt(2 / (max(numbers("ns", 10)[0], 0) + 2))))[0],
        emissive=(red, green, blue),
        alpha="BLEND" if alpha < 1 else "MASK" if cut_out else "OPAQUE",
        maps=maps,
    )
    # Beside a texture, exporters write any colour, black too.
    return _Paint(material, (*((1, 1, 1) if maps else numbers("kd", 0.8, 0.8, 0.8)), alpha))
