"""Models from glTF files."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from replaykit.core.columns import Floats
from replaykit.core.errors import ContractError
from replaykit.scene.stage import Model


def load_model(path: str | os.PathLike[str]) -> Model:
    """Join a file's meshes, with one colour for each triangle. A material named `team` takes the actor's colour."""
    if Path(path).suffix.lower() not in (".gltf", ".glb") or not Path(path).is_file():
        raise ContractError(f"{path} is not a .gltf or .glb file; give one, or an rk.Model")
    try:
        import trimesh
    except ImportError:
        raise ContractError(f"reading {path} needs trimesh; install replaykit with its extra `gltf`") from None
    try:
        meshes = [each for each in trimesh.load_scene(os.fspath(path)).dump() if isinstance(each, trimesh.Trimesh)]
    except Exception as error:  # trimesh lets out whatever a bad file causes
        raise ContractError(f"{path} cannot be read as glTF: {error}") from None
    if not meshes:
        raise ContractError(f"{path} has no triangles")
    corners = np.concatenate([mesh.triangles for mesh in meshes]).reshape(-1, 3)
    finish = np.concatenate([_finish(mesh) for mesh in meshes])
    return Model(
        corners, np.arange(len(corners)).reshape(-1, 3), colors=finish[:, :3], tints=finish[:, 3], glows=finish[:, 4]
    )


def _finish(mesh: Any) -> Floats:
    """Return each triangle's sRGB, tint and glow. glTF's factors and vertex colours are linear, and textures sRGB."""
    visual, rows = mesh.visual, np.ones((len(mesh.faces), 5))
    material = getattr(visual, "material", None)
    painted = visual.vertex_colors if visual.kind == "vertex" else getattr(visual, "vertex_attributes", {}).get("color")
    if painted is not None:
        top = np.iinfo(painted.dtype).max if painted.dtype.kind == "u" else 1
        rows[:, :3] *= np.asarray(painted)[mesh.faces, :3].mean(axis=1) / top
    if (factor := getattr(material, "baseColorFactor", None)) is not None:
        rows[:, :3] *= factor[:3] / 255
    rows[:, :3] = np.where(rows[:, :3] <= 0.0031308, 12.92 * rows[:, :3], 1.055 * rows[:, :3] ** (1 / 2.4) - 0.055)
    if (texture := getattr(material, "baseColorTexture", None)) is not None and visual.uv is not None:
        texels, (u, v) = np.asarray(texture.convert("RGB")), visual.uv[mesh.faces].mean(axis=1).T
        rows[:, :3] *= (
            texels[
                ((1 - v) % 1 * len(texels)).astype(int) % len(texels),
                (u % 1 * texels.shape[1]).astype(int) % texels.shape[1],
            ]
            / 255
        )
    rows[:, 3] = (material is None and painted is None) or str(getattr(material, "name", "")).lower() == "team"
    emissive = getattr(material, "emissiveFactor", None)
    rows[:, 4] = 0 if emissive is None else np.max(emissive)
    return rows.clip(0, 1)
