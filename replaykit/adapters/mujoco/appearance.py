"""How a model looks: its stage, and the actors that stand for its bodies and its cameras."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np
from mujoco import MjModel
from xxhash import xxh3_128

from replaykit.adapters.mujoco.contacts import CONTACT, FORCES, contact_style
from replaykit.adapters.mujoco.floor import floor_among, floor_keys
from replaykit.adapters.mujoco.geoms import GEOM_FIELDS, Geom, MeshMaker, geoms_of
from replaykit.assets.stage import load_stage
from replaykit.baking.limits import MAX_NAME_CHARACTERS
from replaykit.core.columns import Bools, Ints
from replaykit.core.errors import warn
from replaykit.scene.actors import ActorTable
from replaykit.scene.batches import Actors
from replaykit.scene.stage import Stage
from replaykit.scene.world import BUILT_IN_MODELS

_SEEN_FIELDS = (
    *(f"{what}_{name}" for what in ("geom", "site") for name in GEOM_FIELDS),
    *(f"mat_{name}" for name in ("rgba", "texid", "texrepeat", "texuniform", "emission", "specular", "shininess")),
    *("mat_metallic", "mat_roughness"),
    *("geom_dataid", "mesh_vert", "hfield_data", "hfield_size", "tex_data", "cam_fovy"),
    *("tendon_rgba", "tendon_width"),
)
"""What a run may change that bears on the stage."""

_kept: dict[tuple[bytes, ...], "ModelAppearance"] = {}
_MOST_KEPT = 4
_SUN = (0.55, -0.25, 0.8)
"""It lights the front of a robot that faces +x, and is well to one side of a camera that looks along +y."""


@dataclass(frozen=True)
class ModelAppearance:
    """An actor's id is its body's number. The ids of cameras follow those, and then those of sites.

    A site on the scenery is an actor, since it is mostly a goal that a run moves. Any other is part of its body.

    Attributes:
        actors: all of them, at the origin.
        size: that of a typical body.
        lead: the root of the robot that has the most joints.
    """

    stage: Stage
    actors: Sequence[Actors]
    size: float
    lead: int | None

    def table(self, more: Sequence[Actors] = ()) -> ActorTable:
        return ActorTable.of([*self.actors, *more], load_stage(self.stage))


def seen_digests(model: MjModel) -> dict[str, bytes]:
    """Return a digest of each field that a stage is made from."""
    digests = {name: xxh3_128(getattr(model, name)).digest() for name in _SEEN_FIELDS}
    is_scenery = np.array(_is_scenery(model))
    bodies = np.hstack([model.body_pos, model.body_quat])[is_scenery & _bears_geoms(model)]
    sites = model.site_pos[~is_scenery[model.site_bodyid]]
    return digests | {"body_pos": xxh3_128(bodies.tobytes()).digest(), "site_pos": xxh3_128(sites.tobytes()).digest()}


def appearance_of(model: MjModel) -> ModelAppearance:
    """The last few are kept, since every episode asks."""
    layout = np.concatenate([model.body_parentid, model.body_jntnum, model.body_mocapid, [model.stat.extent]])
    key = (*seen_digests(model).values(), model.names, layout.tobytes())
    _kept[key] = _kept.pop(key) if key in _kept else _make(model)
    if len(_kept) > _MOST_KEPT:
        del _kept[next(iter(_kept))]
    return _kept[key]


def _make(model: MjModel) -> ModelAppearance:
    for count, what in ((model.nflex, "flexes"), (model.nskin, "skins")):
        if count:
            warn(f"the MuJoCo model has {what}, which cannot be drawn and are left out")
    maker, is_scenery = MeshMaker(model), _is_scenery(model)
    shown, floor = _shown_geoms(model, maker, is_scenery)
    meshes = {geoms: mesh for geoms in dict.fromkeys(shown.values()) if (mesh := maker.mesh(geoms))}
    names = {geoms: f"body:{number}" for number, geoms in enumerate(meshes)}
    models = {names[geoms]: mesh for geoms, mesh in meshes.items()}
    drawn = {actor: names[geoms] for actor, geoms in shown.items() if geoms in names}
    fixed = {body: name for body, name in drawn.items() if body < model.nbody and is_scenery[body]}
    moving = {actor: name for actor, name in drawn.items() if actor not in fixed}
    bodies = [body for body in moving if body < model.nbody]
    size = float(np.median([models[moving[body]].bounds.size for body in bodies] or model.stat.meansize))
    cameras = _cameras(model)
    stage = Stage(
        sky="studio",
        sun=_SUN,
        up="z",
        kind="robot",
        actor_size=size,
        teams=["robot"],
        models=models,
        scenery=list(_scenery(model, fixed)),
        cues={CONTACT: contact_style()},
        cameras=cameras,
        hidden=[FORCES],
        **floor,
    )
    riders = [Actors(name, [model.nbody + number], [(0, 0, 0)], scales=size) for number, name in enumerate(cameras)]
    return ModelAppearance(stage, [*_actors(model, moving, size), *riders], size, _lead(model, bodies))


def _shown_geoms(
    model: MjModel, maker: MeshMaker, is_scenery: Sequence[bool]
) -> tuple[dict[int, tuple[Geom, ...]], dict[str, Any]]:
    """Return what each id shows, less the floor; and the floor's part of the stage."""
    geoms, shown = list(geoms_of(model, "geom")), defaultdict[int, list[Geom]](list)
    for body, geom, is_shown in geoms:
        if is_shown:
            shown[body].append(geom)
    for actor, (body, site, is_shown) in enumerate(geoms_of(model, "site"), model.nbody + model.ncam):
        if is_shown and is_scenery[body]:
            shown[actor].append(site._replace(position=(0, 0, 0)))
        elif is_shown:
            shown[body].append(site)
    keys: dict[str, Any] = {"floor": "none"}
    if floor := floor_among(model, shown[0]) or floor_among(model, (geom for body, geom, _ in geoms if body == 0)):
        keys = floor_keys(maker, floor, is_shown=floor in shown[0])
        shown[0] = [geom for geom in shown[0] if geom != floor]
    return {actor: tuple(each) for actor, each in shown.items()}, keys


def _is_scenery(model: MjModel) -> list[bool]:
    """Return which bodies are fixed to the world and bear nothing that moves. A robot's base is not among them."""
    is_fixed = (model.body_weldid == 0) & (model.body_mocapid[model.body_rootid] < 0)
    flags: list[bool] = is_fixed.tolist()
    for body in range(model.nbody - 1, 0, -1):
        flags[model.body_parentid[body]] &= flags[body]
    return [True, *flags[1:]]


def _bears_geoms(model: MjModel) -> Bools:
    """Return which bodies have a geom, or carry a body that has."""
    flags: Bools = model.body_geomnum > 0
    for body in range(model.nbody - 1, 0, -1):
        flags[model.body_parentid[body]] |= flags[body]
    return flags


def _scenery(model: MjModel, models: dict[int, str]) -> Iterator[Actors]:
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    for body, name in models.items():
        yield Actors(name, [0], [data.xpos[body]], rotations=[np.roll(data.xquat[body], -1)])


def _actors(model: MjModel, models: dict[int, str], size: float) -> Iterator[Actors]:
    """A body that has nothing to draw, or is scenery, gets an unseen actor, so that a script can still name it."""
    bodies = [model.body(body).name for body in range(model.nbody)]
    sites = [model.site(site).name for site in range(model.nsite)]
    names = [*bodies, *[""] * model.ncam, *("" if name in bodies else name for name in sites)]
    teams = np.append(np.where(_is_robot(model), 0, -1), np.full(model.ncam + model.nsite, -1))
    groups = defaultdict[str | None, list[int]](list)
    for actor in sorted({*models, *(body for body in range(1, model.nbody) if bodies[body])}):
        groups[models.get(actor)].append(actor)
    for name, ids in groups.items():
        columns: dict[str, Any] = {} if name else {"opacities": 0, "scales": size}
        columns |= {"teams": teams[ids], "names": [names[each][:MAX_NAME_CHARACTERS] for each in ids]}
        yield Actors(name or "sphere", ids, np.zeros((len(ids), 3)), **columns)


def _is_robot(model: MjModel) -> Bools:
    """Return which bodies are in a tree that has over half as many joints as any. The rest are props and goals."""
    joints = _joint_counts(model)
    return np.asarray(joints >= joints.max() // 2 + (joints.max() > 0))


def _joint_counts(model: MjModel) -> Ints:
    """Return for each body the count of joints in its tree."""
    roots: Ints = model.body_rootid
    return np.bincount(roots[model.jnt_bodyid], minlength=model.nbody)[roots]


def _cameras(model: MjModel) -> dict[str, float]:
    """Return each one's field of view, by its name or else its number."""
    cameras = {}
    for number in range(model.ncam):
        name, fov = model.camera(number).name or str(number), float(model.cam_fovy[number])
        if _is_orthographic(model, number):  # its `fovy` is a length
            warn(f"the MuJoCo camera {name!r} is orthographic, and is filmed with perspective")
            fov = math.degrees(2 * math.atan2(fov / 2, model.stat.extent))
        elif model.cam_intrinsic[number, 2:].any():
            warn(
                f"the MuJoCo camera {name!r} has a principal point off its centre, "
                "and is filmed as if that point were at the centre"
            )
        is_taken = name in cameras or name in BUILT_IN_MODELS or name.startswith("body:")
        cameras[f"camera {number}" if is_taken else name] = fov
    return cameras


def _is_orthographic(model: MjModel, camera: int) -> bool:
    """The field has had two names."""
    return bool((model.cam_projection if hasattr(model, "cam_projection") else model.cam_orthographic)[camera])


def _lead(model: MjModel, bodies: Sequence[int]) -> int | None:
    return max(sorted(bodies), key=_joint_counts(model).item, default=None)
