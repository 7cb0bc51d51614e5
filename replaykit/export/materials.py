"""Materials and their textures, each written once."""

import json

import numpy as np

from replaykit.assets.gltf.document import Json
from replaykit.assets.textures import decoded, texture_of_pixels
from replaykit.core.columns import Floats
from replaykit.export.glb import GlbWriter
from replaykit.scene.material import Material, Texture

_SIGNATURES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg"}
_UNLIT, _STRENGTH = "KHR_materials_unlit", "KHR_materials_emissive_strength"


class MaterialWriter:
    def __init__(self, glb: GlbWriter) -> None:
        self._glb = glb
        self._materials: dict[str, int] = {}
        self._textures: dict[Texture, int] = {}
        self._images: dict[str, int] = {}

    def number(self, name: str, material: Material, color: Floats, glow: Floats, opacity: float = 1.0) -> int:
        """Return the number of a material with a linear RGBA `color`, which also gives off the light `glow`."""
        alpha = opacity * (1.0 if material.alpha == "OPAQUE" else float(color[3]))
        surface: Json = {
            "baseColorFactor": _shares(*color[:3], alpha),
            "metallicFactor": _shares(material.metallic)[0],
            "roughnessFactor": _shares(material.roughness)[0],
        }
        entry: Json = {"pbrMetallicRoughness": surface, "doubleSided": material.double_sided}
        entry["alphaMode"] = "BLEND" if opacity < 1 else material.alpha
        if entry["alphaMode"] == "MASK":
            entry["alphaCutoff"] = max(material.cutoff, 0)
        self._add_maps(entry, material)
        self._add_light(entry, material, glow)
        if (key := json.dumps([name, entry])) not in self._materials:
            self._materials[key] = self._glb.add("materials", {"name": name, **entry})
        return self._materials[key]

    def _add_maps(self, entry: Json, material: Material) -> None:
        surface, sets = entry["pbrMetallicRoughness"], uv_sets(material)
        places: dict[str, tuple[Json, str, Json]] = {
            "color": (surface, "baseColorTexture", {}),
            "metal": (surface, "metallicRoughnessTexture", {}),
            "normal": (entry, "normalTexture", {"scale": material.normal_scale}),
            "occlusion": (entry, "occlusionTexture", {"strength": _shares(material.occlusion_strength)[0]}),
            "emissive": (entry, "emissiveTexture", {}),
        }
        for role, texture, uvs in material.maps:
            holder, key, more = places[role]
            holder[key] = {"index": self._texture(texture), "texCoord": sets.index(uvs), **more}

    def _add_light(self, entry: Json, material: Material, glow: Floats) -> None:
        light = glow + material.emissive
        strength = max(float(light.max()), 1.0)
        if light.any():
            entry["emissiveFactor"] = _shares(*light / strength)
        if glow.any() and (painted := entry["pbrMetallicRoughness"].get("baseColorTexture")):
            entry.setdefault("emissiveTexture", painted)
        if material.unlit:
            entry["extensions"] = {_UNLIT: {}}
        elif strength > 1:
            entry["extensions"] = {_STRENGTH: {"emissiveStrength": strength}}
        for name in entry.get("extensions", ()):
            self._glb.use_extension(name)

    def _texture(self, texture: Texture) -> int:
        if texture not in self._textures:
            names = "minFilter", "magFilter", "wrapS", "wrapT"
            sampler = self._glb.add("samplers", dict(zip(names, (*texture.filters, *texture.wraps), strict=True)))
            self._textures[texture] = self._glb.add("textures", {"source": self._image(texture), "sampler": sampler})
        return self._textures[texture]

    def _image(self, texture: Texture) -> int:
        """Plain glTF takes only PNG and JPEG."""
        if texture.digest not in self._images:
            data = texture.data
            if not data.startswith(tuple(_SIGNATURES)):
                data = texture_of_pixels(np.asarray(decoded(texture))).data
            kind = next(kind for start, kind in _SIGNATURES.items() if data.startswith(start))
            image = {"bufferView": self._glb.add_view(data), "mimeType": kind}
            self._images[texture.digest] = self._glb.add("images", image)
        return self._images[texture.digest]


def uv_sets(material: Material) -> list[str]:
    """Return the vertex columns that become TEXCOORD_0, TEXCOORD_1 and so on."""
    return sorted({each.uvs for each in material.maps})


def _shares(*numbers: float) -> list[float]:
    return [round(min(max(float(each), 0.0), 1.0), 5) for each in numbers]
