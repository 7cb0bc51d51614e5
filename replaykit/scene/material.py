"""How a surface takes the light, in glTF's terms."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from replaykit.core.columns import Vector

# glTF and OpenGL share these numbers.
NEAREST, LINEAR, TRILINEAR = 9728, 9729, 9987
REPEAT, CLAMP, MIRROR = 10497, 33071, 33648


@dataclass(frozen=True)
class Texture:
    """An image as its file holds it, which is small to send to a worker, and how it is sampled.

    Attributes:
        filters: for where it is shrunk, and for where it is enlarged.
        wraps: along u and along v.
    """

    data: bytes = field(compare=False, repr=False)
    digest: str
    filters: tuple[int, int] = (TRILINEAR, LINEAR)
    wraps: tuple[int, int] = (REPEAT, REPEAT)


class TextureMap(NamedTuple):
    """A texture in one role. It is laid out by the vertex column named `uvs`.

    The role is `color`, `metal` (roughness in green and metalness in blue), `normal`, `occlusion` or `emissive`.
    """

    role: str
    texture: Texture
    uvs: str


@dataclass(frozen=True, kw_only=True)
class Material:
    """Its base colour is in the vertices, so that parts which differ only in that are drawn together.

    Attributes:
        emissive: linear light.
        cutoff: the least alpha that shows, where `alpha` is `MASK`.
    """

    metallic: float = 0.0
    roughness: float = 1.0
    emissive: Vector = (0.0, 0.0, 0.0)
    normal_scale: float = 1.0
    occlusion_strength: float = 1.0
    unlit: bool = False
    alpha: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    cutoff: float = 0.5
    double_sided: bool = False
    maps: tuple[TextureMap, ...] = ()

    def map(self, role: str) -> TextureMap | None:
        return next((each for each in self.maps if each.role == role), None)


MATTE = Material()
SATIN = Material(roughness=0.55)
