"""The level: a cobbled lane round a windmill, and what stands along it. None of it moves, so all of it is scenery."""

from pathlib import Path

import numpy as np

import replaykit as rk

ART = Path(__file__).with_name("art")
LAP = 80.0
"""Metres, about."""
CRATES = (17, 36, 58)
"""How far round the lap each row of them stands."""


def on_lane(along, aside=0.0):
    """Return the places so many metres round the lane and toward its outside, and the lane's headings there."""

    def middle(metres):
        angle = np.asarray(metres, float) * 2 * np.pi / LAP
        return (12 + 2.2 * np.sin(2 * angle) + 0.9 * np.cos(3 * angle)) * np.array(
            [np.sin(angle), 0 * angle, np.cos(angle)]
        )

    x, _, z = middle(np.add(along, 0.1)) - middle(np.subtract(along, 0.1))
    return (middle(along) + np.array([-z, 0 * x, x]) / np.hypot(x, z) * aside).T, np.arctan2(x, z)


def models():
    along = np.linspace(0, LAP, 161).repeat(2)
    edges, _ = on_lane(along, np.tile([-1.3, 1.3], 161))
    triangles = (2 * np.arange(160)[:, None, None] + [(0, 1, 2), (2, 1, 3)]).reshape(-1, 3)
    uvs = np.column_stack([np.tile([0, 1.5], 161), along / 2])
    lane = rk.Model(edges + np.array([0, 0.01, 0]), triangles, uvs=uvs, texture=ART / "cobbles.png")
    return {"lane": lane, **{path.stem: path for path in sorted(ART.glob("*.glb"))}}


def scenery():
    rng = np.random.default_rng(3)

    def strewn(model, count, nearest, farthest, colors, scales=(0.8, 1.3)):
        places, _ = on_lane(rng.uniform(0, LAP, count), rng.uniform(nearest, farthest, count))
        turns, sizes = rng.uniform(0, 7, count), rng.uniform(*scales, (count, 1))
        return rk.Actors(model, range(count), places, headings=turns, scales=sizes, colors=rng.choice(colors, count))

    leaves = [(0.36, 0.66, 0.27), (0.5, 0.73, 0.25), (0.3, 0.6, 0.3), (0.95, 0.62, 0.2), (0.96, 0.66, 0.74)]
    blooms = [(1, 1, 1), (1, 0.85, 0.25), (1, 0.45, 0.5), (0.65, 0.55, 1)]
    posts, _ = on_lane(np.linspace(0, LAP, 49), 2.1)
    x, _, z = np.diff(posts, axis=0).T
    spans = np.column_stack([np.hypot(x, z) / 2, np.ones((48, 2))])
    crates, turns = on_lane(np.repeat(CRATES, 3), np.tile([-0.8, 0, 0.8], len(CRATES)))
    return [
        rk.Actors("lawn", [0], [(0, 0, 0)], scales=30),
        rk.Actors("lane", [0], [(0, 0, 0)]),
        rk.Actors("windmill", [0], [(0, 0, 0)], headings=-0.5, clips="turn"),
        rk.Actors("fence", range(48), (posts[1:] + posts[:-1]) / 2, headings=np.arctan2(-z, x), scales=spans),
        rk.Actors("crate", range(len(crates)), crates, headings=turns + rng.uniform(-0.15, 0.15, len(crates))),
        strewn("oak", 34, 5, 15, leaves),
        strewn("pine", 70, 9, 26, [(0.16, 0.48, 0.33), (0.2, 0.55, 0.34)]),
        strewn("sphere", 26, -5.5, -3, leaves[:3], (0.7, 1.5)),
        strewn("flower", 160, -5, -1.6, blooms),
        strewn("flower", 120, 1.5, 4.5, blooms),
    ]
