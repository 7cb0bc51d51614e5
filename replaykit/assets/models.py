"""A game's own models, from arrays or from files, as meshes."""

import struct
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from replaykit.assets.geometry import build_mesh, check_triangle_count, distinct, face_normals, smooth_normals
from replaykit.assets.gltf.meshes import read_gltf
from replaykit.assets.obj import read_obj
from replaykit.assets.stl import read_stl
from replaykit.assets.textures import decoded, read_art, texels_at, texture_of, texture_of_pixels
from replaykit.core.columns import Floats
from replaykit.core.errors import ContractError, warn
from replaykit.scene.axes import Axes
from replaykit.scene.color import linear, srgb
from replaykit.scene.material import MATTE, TextureMap
from replaykit.scene.mesh import Mesh, MeshPart
from replaykit.scene.stage import Model

_READERS = {".gltf": read_gltf, ".glb": read_gltf, ".obj": read_obj, ".stl": read_stl}
DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError, struct.error)
"""What reading data of the wrong form may raise."""


def load_mesh(model: Model | str | PathLike[str], axes: Axes) -> Mesh:
    """glTF says which way is up. The other kinds do not, and so are in the game's own coordinates."""
    if isinstance(model, Model):
        return _upright(_model_mesh(model), axes)
    path = Path(model)
    if (reader := _READERS.get(path.suffix.lower())) is None:
        raise ContractError(f"{path} is not a .gltf, .glb, .obj or .stl file; give one, or an rk.Model")
    try:
        with np.errstate(all="ignore"):
            mesh, left_out = reader(path, read_art(path))
            check_visible(mesh, left_out)
    except ContractError as error:
        raise ContractError(f"{path}: {error}") from None
    except DAMAGE as error:
        cause = f"its {error} is missing or wrong" if isinstance(error, KeyError) else error
        raise ContractError(f"{path} is damaged: {cause!s:.200}") from None
    if left_out:
        warn(f"{path} is drawn without {_listed(left_out)}")
    return mesh if reader is read_gltf else _upright(mesh, axes)


def triangle_colors(part: MeshPart) -> Floats:
    """Return the linear colour and the alpha in the middle of each triangle."""
    colors: Floats = part.vertices["paint"][part.triangles].mean(axis=1)
    if painted := part.material.map("color"):
        texels = texels_at(painted.texture, part.vertices[painted.uvs][part.triangles].mean(axis=1))
        colors *= np.column_stack([linear(texels[:, :3]), texels[:, 3]])
    return colors


def sole_of(mesh: Mesh) -> float:
    """Return the height below which a mesh's bottom lies."""
    return float(mesh.bounds.low[1]) + 0.002 * mesh.bounds.size


def ground_color(mesh: Mesh) -> Floats | None:
    """Return the colour of the ground that a mesh brings with it, as a tile does: a bottom that faces up."""
    areas, colors = [], []
    for part in mesh.parts:
        corners = part.vertices["vertex"][part.triangles]
        if (flat := corners[..., 1].max(axis=1) <= sole_of(mesh)).any():
            areas.append(face_normals(corners[flat])[:, 1].clip(0) / 2)
            colors.append(triangle_colors(replace(part, triangles=part.triangles[flat]))[:, :3])
    if not areas or np.concatenate(areas).sum() <= 0.2 * mesh.bounds.sides[0] * mesh.bounds.sides[2]:
        return None
    return commonest(np.concatenate(colors), np.concatenate(areas))


def commonest(colors: Floats, weights: Floats) -> Floats:
    firsts, kinds = distinct(np.round(srgb(colors) * 16))
    return np.asarray(colors[firsts[np.bincount(kinds, weights).argmax()]])


def flat_model(mesh: Mesh) -> Model:
    """Return a mesh at rest, with one colour for each triangle."""
    triangles, finishes, start = [], [], 0
    for part in mesh.parts:
        tints, glows = (part.vertices[name][part.triangles[:, 0]] for name in ("tint", "glow"))
        finish = np.column_stack([srgb(triangle_colors(part)[:, :3]), tints, glows]).clip(0, 1)
        for corners in (part.triangles, part.triangles[:, ::-1])[: 1 + part.material.double_sided]:
            triangles.append(corners + start)
            finishes.append(finish)
        start += len(part.vertices)
    finish = np.concatenate(finishes)
    return Model(
        mesh.positions(), np.concatenate(triangles), colors=finish[:, :3], tints=finish[:, 3], glows=finish[:, 4]
    )


def _model_mesh(model: Model) -> Mesh:
    check_triangle_count(len(model.triangles))
    corners, material = model.vertices[model.triangles].astype(np.float64), MATTE
    normals = None if model.normals is None else model.normals[model.triangles]
    if normals is None and model.smooth:
        normals = smooth_normals(corners)
    if isinstance(given := model.texture, np.ndarray | str):
        try:
            texture = texture_of(read_art(Path(given))) if isinstance(given, str) else texture_of_pixels(given)
        except ContractError as error:
            warn(f"a model is drawn without its texture {given if isinstance(given, str) else 'array'} ({error})")
        else:
            cut_out = np.asarray(decoded(texture))[..., 3].min() < 128
            material = replace(
                MATTE, alpha="MASK" if cut_out else "OPAQUE", maps=(TextureMap("color", texture, "uv0"),)
            )
    uvs = model.uvs[model.triangles] if model.uvs is not None and material.maps else None
    return build_mesh(
        corners, material, normals=normals, paint=model.colors, tint=model.tints, glow=model.glows, uv0=uvs
    )


def _upright(mesh: Mesh, axes: Axes) -> Mesh:
    for part in mesh.parts:
        for name in ("vertex", "normal"):
            part.vertices[name] = axes.inward(part.vertices[name])
    return Mesh(mesh.parts)  # with bounds of its own


def check_visible(mesh: Mesh, left_out: list[str]) -> None:
    if not mesh.parts:
        raise ContractError(
            "it has no triangles to draw" + (f", and {_listed(left_out)} cannot be" if left_out else "")
        )
    for part in mesh.parts:
        if not all(
            np.isfinite(each).all() for each in (part.vertices.view(np.float32), part.morphs) if each is not None
        ):
            raise ValueError("its vertices hold NaN or infinity")
    if not np.isfinite(mesh.moving_bounds).all():
        raise ValueError("its joints hold NaN or infinity")
    if not (mesh.moving_bounds.size if mesh.skeleton else any(map(_has_area, mesh.parts))):
        raise ContractError("it would be invisible, since its triangles have no area; check its scale")
    if not any(map(_has_opacity, mesh.parts)):
        raise ContractError("it would be invisible, since all its materials are fully transparent")


def _has_area(part: MeshPart) -> bool:
    return bool(face_normals(part.vertices["vertex"][part.triangles].astype(float)).any())


def _has_opacity(part: MeshPart) -> bool:
    material, alpha = part.material, part.vertices["paint"][:, 3].max()
    if material.alpha == "OPAQUE":
        return True
    if painted := material.map("color"):
        alpha *= np.asarray(decoded(painted.texture))[..., 3].max() / 255
    return bool(alpha >= material.cutoff if material.alpha == "MASK" else alpha > 0)


def _listed(things: list[str]) -> str:
    *first, last = dict.fromkeys(things)
    return f"{', '.join(first)} and {last}" if first else last
