"""Actors and scenery as animated nodes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from replaykit.assets.geometry import distinct
from replaykit.assets.stage import mesh_of
from replaykit.core.columns import Bools, Floats, Ints
from replaykit.export import built_in
from replaykit.export.glb import GlbWriter, valid_text
from replaykit.export.keys import AnimationWriter, FrameValues, spikes
from replaykit.export.materials import MaterialWriter
from replaykit.export.meshes import ActorPaint, MeshWriter
from replaykit.export.moments import FilmMoment
from replaykit.export.samples import ActorHistory
from replaykit.export.skins import SkinWriter
from replaykit.scene.mesh import MeshPart
from replaykit.scene.skeleton import BONE_FLOATS
from replaykit.scene.world import LoadedStage

MAX_PAINTS = 12
"""For one model of one actor. glTF cannot animate a material, so each paint is a node that shows in its turn."""

_SIZE_SHARE, _PIXELS = 1 / 500, 0.2
"""Thinned keys leave an actor within this share of its size, and within so many pixels through the film's camera."""
_FLAT_THICKNESS = 0.001
"""What stands for a scale of 0 along one axis. A small actor gets less."""


class _Group(NamedTuple):
    """The parts of a model that move alike. `weights` is where their morph targets' lie among all of the model's."""

    mesh: MeshWriter
    is_skinned: bool
    weights: range


class _WrittenModel(NamedTuple):
    groups: Sequence[_Group]
    skin: SkinWriter | None


class ActorWriter:
    """It writes each model when an actor first needs it.

    Args:
        picture_height: in pixels, which with the moments' cameras tells how exact the keys must be.
        longest_capsule: as `samples.longest_capsule` gives it, for all that will be added.

    Attributes:
        has_stepped_paints: whether an actor changed its colour or opacity more finely than `MAX_PAINTS` can follow.
    """

    def __init__(
        self,
        glb: GlbWriter,
        materials: MaterialWriter,
        animation: AnimationWriter,
        stage: LoadedStage,
        moments: Sequence[FilmMoment],
        picture_height: int,
        longest_capsule: float,
    ) -> None:
        self.has_stepped_paints = False
        self._glb, self._materials, self._animation, self._stage = glb, materials, animation, stage
        self._longest_capsule = max(longest_capsule, 1.0)
        self._model_names = list(stage.bounds)
        self._models: dict[str, _WrittenModel] = {}
        self._skips = np.array([moment.skipped for moment in moments])
        self._eyes = np.array([moment.camera.position for moment in moments])
        heights = [2 * moment.camera.half_extents(moment.pane.aspect)[1] for moment in moments]
        self._pixel_angles = np.array(heights) / picture_height

    def add(self, history: ActorHistory, parent: int, *, is_scenery: bool = False) -> None:
        """Scenery is always there, so a single sample may stand for all its frames."""
        samples, axes, animate = history.samples, self._stage.axes, self._animation.animate
        rows, frames, first = samples["actor"], samples["frame"], samples[0]
        name = history.name or f"{self._model_names[first['model']]} {first['id']}"
        node = self._glb.add_node(name, parent)
        if not is_scenery:
            self._glb.node(node)["extras"] = {"id": int(first["id"]), "team": self._team_name(int(first["team"]))}

        size = max(float(rows["size"].max()), 1e-9)
        distances = np.maximum(np.linalg.norm(rows["position"] - self._eyes[frames], axis=1), size / 2)
        share = min(_SIZE_SHARE, _PIXELS * float((distances * self._pixel_angles[frames]).min()) / size)
        track = FrameValues(frames, axes.to_gltf(rows["position"]), self._jumps(samples, size))
        animate(node, "translation", track, share * size)
        turns = np.column_stack([axes.to_gltf(rows["rotation"][:, :3]), rows["rotation"][:, 3]])
        animate(node, "rotation", track._replace(values=turns), share / 2)
        scales = track._replace(values=self._scales(samples))
        tolerance = share * max(float(np.abs(scales.values).max()), 1e-9)
        animate(node, "scale", scales if is_scenery else scales.shown_only(self._animation.frames), tolerance)

        outfits = list(self._outfits(samples))
        for model, paint, worn in outfits:
            holder, part = node, FrameValues(frames[worn], np.ones((len(worn), 3)), track.jumps[worn])
            if len(outfits) > 1:
                holder = self._glb.add_node(f"{name} {model}", node)
                animate(holder, "scale", part.shown_only(self._animation.frames), share)
            self._dress(holder, name, model, paint, part._replace(values=self._poses(model, samples[worn])), share)

    def _team_name(self, team: int) -> str:
        names = self._stage.team_names
        return valid_text(names[team]) if 0 <= team < len(names) else str(team)

    def _jumps(self, samples: NDArray[np.void], size: float) -> Bools:
        """A tick between two frames is not seen, so a teleport in one is known only by its length."""
        jumps = self._skips[samples["frame"]] | spikes(samples["actor"]["position"], size)
        ticks, jumped = np.diff(samples["tick"]), samples["jumped"]
        jumps[1:] |= ((ticks > 0) & jumped[1:]) | ((ticks < 0) & jumped[:-1]) | (np.diff(samples["model"]) != 0)
        return np.asarray(jumps)

    def _scales(self, samples: NDArray[np.void]) -> Floats:
        scales: Floats = samples["actor"]["scale"].copy()
        if "capsule" not in self._stage.models:
            capsules = samples["model"] == self._model_names.index("capsule")
            scales[capsules] = built_in.capsule_shapes(scales[capsules])[0]
        # Cycles draws a flattened model black, since each of its faces lies in the shadow of the one opposite.
        middles = np.median(np.abs(scales), axis=1, keepdims=True)
        scales = np.where(scales == 0, _FLAT_THICKNESS * np.minimum(middles, 1), scales)
        return np.asarray(scales[:, ::-1] if self._stage.axes.up == "z" else scales)

    def _outfits(self, samples: NDArray[np.void]) -> Iterator[tuple[str, ActorPaint, Ints]]:
        """Yield each model and paint that an actor has, and the rows in which it has them."""
        for number in np.unique(samples["model"]).tolist():
            model, rows = self._model_names[number], np.flatnonzero(samples["model"] == number)
            paints = np.column_stack([samples["actor"]["color"][rows], samples["actor"]["opacity"][rows]])
            if not any(group.mesh.is_tinted for group in self._model(model).groups):
                paints[:, :3] = 1
            worn = _nearest_paints(paints)
            self.has_stepped_paints |= bool((paints[worn] != paints).any())
            for row in np.unique(worn):
                red, green, blue, opacity = paints[row].tolist()
                yield model, ActorPaint((red, green, blue), opacity), rows[worn == row]

    def _poses(self, model: str, samples: NDArray[np.void]) -> Floats:
        """Return a skeleton's keys, or a built-in model's weights."""
        if model in self._stage.models:
            if skeleton := self._stage.models[model].skeleton:
                return skeleton.mixed_keys(samples["playing"])
        elif model == "figure":
            return built_in.stride_weights(samples["actor"]["phase"])
        elif model == "capsule":
            return built_in.capsule_shapes(samples["actor"]["scale"])[1][:, None] / self._longest_capsule
        return np.zeros((len(samples), 0))

    def _dress(self, node: int, name: str, model: str, paint: ActorPaint, poses: FrameValues, share: float) -> None:
        groups, skin = self._model(model)
        skin_number = skin and skin.add_copy(model, node, poses, self._animation)
        for mesh, is_skinned, weights in groups:
            holder = node
            if is_skinned:  # its joints alone place it, so glTF wants it to have no parent
                holder = self._glb.add_node(f"{name} mesh", skin=skin_number)
            elif len(groups) > 1:
                holder = self._glb.add_node(f"{name} mesh", node)
            self._glb.node(holder)["mesh"] = mesh.number(paint)
            if weights:
                values = poses.values[:, weights.start : weights.stop]
                tolerance = share * max(float(np.abs(values).max()), 1e-9)
                self._animation.animate(holder, "weights", poses._replace(values=values), tolerance)

    def _model(self, model: str) -> _WrittenModel:
        if model not in self._models:
            mesh, axes = mesh_of(self._stage, model), self._stage.axes
            first_weight = BONE_FLOATS * len(mesh.skeleton.parents) if mesh.skeleton else 0
            alike: dict[tuple[bool, range], list[MeshPart]] = {}
            for part in mesh.parts:
                if model == "figure" and model not in self._stage.models:
                    part = built_in.walking(part)
                elif model == "capsule" and model not in self._stage.models:
                    part = built_in.lengthening(part, self._longest_capsule)
                start = first_weight + part.first_weight
                weights = range(start, start + (0 if part.morphs is None else len(part.morphs)))
                alike.setdefault(("joints" in part.fields, weights), []).append(part)
            groups = [
                _Group(MeshWriter(self._glb, self._materials, axes, model, parts), *kind)
                for kind, parts in alike.items()
            ]
            skin = None
            if mesh.skeleton and any(group.is_skinned for group in groups):
                skin = SkinWriter(self._glb, mesh.skeleton, axes)
            self._models[model] = _WrittenModel(groups, skin)
        return self._models[model]


def _nearest_paints(paints: Floats) -> Ints:
    """Return for each row of RGBA the row that stands for it: the commonest, and then each that is worst served."""
    if (paints == paints[0]).all():
        return np.zeros(len(paints), np.intp)
    firsts, kinds = distinct(paints)
    unique, counts = paints[firsts], np.bincount(kinds)
    nearest, errors = np.zeros(len(unique), np.intp), np.full(len(unique), 1e9)
    for _ in range(min(MAX_PAINTS, len(unique))):
        chosen = (errors * counts).argmax()
        apart = np.linalg.norm(unique - unique[chosen], axis=1)
        nearest[apart < errors] = chosen
        errors = np.minimum(errors, apart)
    return np.asarray(firsts[nearest[kinds]])
