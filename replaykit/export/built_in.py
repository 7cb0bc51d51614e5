"""What shaders/pose.glsl does to built-in models, as morph targets: a figure walks, and a capsule's ends stay round."""

from dataclasses import replace

import numpy as np

from replaykit.core.columns import Floats
from replaykit.scene.mesh import MeshPart


def walking(figure: MeshPart) -> MeshPart:
    """Return a figure with a target for each end of its stride. The shader's walk is linear on either side of rest."""
    swing, bend = figure.vertices["gait"].T
    morphs = np.zeros((2, len(swing), 6), np.float32)
    for morph, stride in zip(morphs, (1, -1), strict=True):
        kick = np.maximum(-bend * stride, 0)
        morph[:, 1], morph[:, 2] = 1.1 * kick - 0.03 * (swing == 0), swing * stride - 0.6 * kick
    return replace(figure, morphs=morphs)


def stride_weights(phases: Floats) -> Floats:
    along = 1 - 2 * (phases % 1)
    strides = 4 * along * (1 - np.abs(along))
    return np.column_stack([strides, -strides]).clip(0)


def lengthening(capsule: MeshPart, most: float) -> MeshPart:
    """Return a capsule whose target draws its ends `most` widths apart. Blender keeps weights between 0 and 1."""
    morphs = np.zeros((1, len(capsule.vertices), 6), np.float32)
    morphs[0, :, 1] = 0.5 * most * capsule.vertices["gait"][:, 0]
    return replace(capsule, morphs=morphs)


def capsule_shapes(scales: Floats) -> tuple[Floats, Floats]:
    """Return the scales of capsules' round ends, and how many of their widths lie between those."""
    widths, ends = np.abs(scales).min(axis=1), scales.copy()
    ends[:, 1] = np.sign(scales[:, 1]) * widths
    return ends, np.abs(scales[:, 1] - ends[:, 1]) / np.where(widths > 0, widths, np.inf)
