"""A glTF file's materials and their textures."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from replaykit.assets.gltf.document import GltfFile, Json, extension
from replaykit.assets.textures import texture_of
from replaykit.core.columns import Floats
from replaykit.core.errors import ContractError
from replaykit.scene.material import CLAMP, LINEAR, MIRROR, NEAREST, REPEAT, TRILINEAR, Material, Texture, TextureMap

IMAGE_EXTENSIONS = ("EXT_texture_webp", "EXT_texture_avif")
_SHRINKING_FILTERS = (NEAREST, LINEAR, 9984, 9985, 9986, TRILINEAR)
_GLASS_ALPHA = 0.25


class UvLayout(NamedTuple):
    """The attribute that a texture is laid out by, and KHR_texture_transform's changes to it."""

    attribute: str
    offset: tuple[float, ...] = (0, 0)
    rotation: float = 0
    scale: tuple[float, ...] = (1, 1)

    def applied(self, uvs: Floats) -> Floats:
        cosine, sine = math.cos(self.rotation), math.sin(self.rotation)
        return np.asarray((uvs * self.scale) @ np.array([(cosine, -sine), (sine, cosine)]) + self.offset)


class Surface(NamedTuple):
    """A material, and what goes into the vertices that use it. `layouts` is by the name of each column of UVs."""

    material: Material
    color: Floats
    is_team: bool
    layouts: Mapping[str, UvLayout]


PLAIN = Surface(Material(), np.ones(4), False, {})


class MaterialReader:
    def __init__(self, file: GltfFile) -> None:
        self._file = file
        self._surfaces: dict[int, Surface] = {}
        self._images: dict[int, Texture | None] = {}

    def surface(self, number: int | None) -> Surface:
        if number is None:
            return PLAIN
        if number not in self._surfaces:
            self._surfaces[number] = self._read(self._file.item("materials", number))
        return self._surfaces[number]

    def _read(self, given: Json) -> Surface:
        metal = _metallic_roughness(given)
        sources = {"color": metal.get("baseColorTexture"), "metal": metal.get("metallicRoughnessTexture")}
        sources |= {role: given.get(f"{role}Texture") for role in ("normal", "occlusion", "emissive")}
        maps, columns = [], dict[UvLayout, str]()
        for role, source in sources.items():
            if source and (texture := self._texture(source["index"])):
                maps.append(TextureMap(role, texture, columns.setdefault(_layout(source), f"uv{len(columns)}")))
        strength = (extension(given, "KHR_materials_emissive_strength") or {}).get("emissiveStrength", 1)
        if sources["emissive"] and not any(each.role == "emissive" for each in maps):
            strength = 0  # without its mask, the whole surface would glow
        red, green, blue = (float(each * strength) for each in given.get("emissiveFactor", (0, 0, 0)))
        color, alpha = np.array(metal.get("baseColorFactor", (1, 1, 1, 1)), float), given.get("alphaMode", "OPAQUE")
        if clear := (extension(given, "KHR_materials_transmission") or {}).get("transmissionFactor", 0):
            color[3], alpha = color[3] * (1 - clear * (1 - _GLASS_ALPHA)), "BLEND"
        if alpha not in ("OPAQUE", "MASK", "BLEND"):
            raise ValueError(f"a material's alphaMode is {alpha!r:.20}")
        material = Material(
            metallic=float(metal.get("metallicFactor", 1)),
            roughness=float(metal.get("roughnessFactor", 1)),
            emissive=(red, green, blue),
            normal_scale=float((sources["normal"] or {}).get("scale", 1)),
            occlusion_strength=float((sources["occlusion"] or {}).get("strength", 1)),
            unlit=extension(given, "KHR_materials_unlit") is not None,
            alpha=alpha,
            cutoff=float(given.get("alphaCutoff", 0.5)),
            double_sided=bool(given.get("doubleSided")),
            maps=tuple(maps),
        )
        return Surface(material, color, is_team(given.get("name", "")), {name: each for each, name in columns.items()})

    def _texture(self, number: int) -> Texture | None:
        given = self._file.item("textures", number)
        holders = [given, *(extension(given, name) or {} for name in IMAGE_EXTENSIONS)]
        source = next((each["source"] for each in holders if "source" in each), None)
        if source is None:
            self._file.left_out.append("textures that are not PNG, JPEG, WebP or AVIF")
            return None
        if source not in self._images:
            self._images[source] = self._image(source)
        if (image := self._images[source]) is None:
            return None
        sampler = self._file.item("samplers", given["sampler"]) if "sampler" in given else {}
        filters = sampler.get("minFilter", TRILINEAR), sampler.get("magFilter", LINEAR)
        wraps = sampler.get("wrapS", REPEAT), sampler.get("wrapT", REPEAT)
        if (
            filters[0] not in _SHRINKING_FILTERS
            or filters[1] not in (NEAREST, LINEAR)
            or {*wraps} - {REPEAT, CLAMP, MIRROR}
        ):
            raise ValueError(f"a sampler is {sampler!r:.100}")
        return replace(image, filters=filters, wraps=wraps)

    def _image(self, number: int) -> Texture | None:
        image = self._file.item("images", number)
        uri = image.get("uri", "")
        try:
            return texture_of(self._file.read_uri(uri) if uri else bytes(self._file.view(image["bufferView"])))
        except ContractError as error:
            name = unquote(uri) if uri and not uri.startswith("data:") else image.get("name", number)
            self._file.left_out.append(f"the texture {name!r:.200} ({error})")
            return None


def is_team(material_name: object) -> bool:
    """Blender numbers the copies of a material, as in `team.001`."""
    name, _, number = str(material_name).strip().lower().partition(".")
    return name == "team" and (not number or number.isdecimal())


def _metallic_roughness(material: Json) -> Json:
    """The older specular-glossiness materials keep their colour and their gloss."""
    if (older := extension(material, "KHR_materials_pbrSpecularGlossiness")) is None:
        return dict(material.get("pbrMetallicRoughness", {}))
    return {
        "baseColorFactor": older.get("diffuseFactor", (1, 1, 1, 1)),
        "baseColorTexture": older.get("diffuseTexture"),
        "metallicFactor": 0,
        "roughnessFactor": 0.6 if "specularGlossinessTexture" in older else 1 - older.get("glossinessFactor", 1),
    }


def _layout(source: Json) -> UvLayout:
    change = extension(source, "KHR_texture_transform") or {}
    return UvLayout(
        f"TEXCOORD_{change.get('texCoord', source.get('texCoord', 0))}",
        tuple(change.get("offset", (0, 0))),
        change.get("rotation", 0),
        tuple(change.get("scale", (1, 1))),
    )
