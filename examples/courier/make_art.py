"""Makes every file in art/. Run it again after a change: python make_art.py"""

from pathlib import Path

import numpy as np
from glb import Glb
from PIL import Image, ImageDraw
from shapes import ball, block, joined, lathe, sheet

ART = Path(__file__).with_name("art")


def masonry(rows, columns, colors, mortar, *, rounding=4):
    """Return a seamless texture of staggered stones, each one of some colours."""
    rng, image = np.random.default_rng(rows), Image.new("RGB", (1024, 1024), mortar)
    width, height, pen = 1024 / columns, 1024 / rows, ImageDraw.Draw(image)
    for row, column in np.ndindex(rows, columns):
        color = colors[rng.integers(len(colors))]
        for x in (column + row % 2 / 2) * width - np.array([0, 1024]):
            pen.rounded_rectangle((x + 5, row * height + 5, x + width - 5, (row + 1) * height - 5), 4 * rounding, color)
    return image.reduce(4)


def planks():
    image = Image.new("RGB", (512, 512), "#8a5a33")
    pen = ImageDraw.Draw(image)
    for number, color in enumerate(("#d9a566", "#cf9858", "#dcab70", "#d29e5e")):
        pen.rectangle((0, 128 * number + 4, 512, 128 * number + 124), color)
    pen.line((30, 482, 482, 30), "#8a5a33", 84)
    pen.line((30, 482, 482, 30), "#e6b97f", 68)
    pen.rectangle((0, 0, 511, 511), outline="#8a5a33", width=72)
    pen.rectangle((0, 0, 511, 511), outline="#e6b97f", width=64)
    return image.reduce(2)


def robot():
    art = Glb()
    shell, white = art.material("white", name="team", roughness=0.35), art.material("#f4f1ea", roughness=0.4)
    dark, steel = art.material("#1c2230", roughness=0.2), art.material("#aab2c0", roughness=0.35, metallic=1)
    light, wood = art.material("#5df2ff", glow=True), art.material("white", texture=planks())
    trunk = [(block(0.5, 0.46, 0.38, 0.14), shell), (block(0.28, 0.2, 0.06, 0.03).at(0, 0, 0.18), white)]
    body = art.node(0, (0, 0.66, 0), *trunk, (block(0.4, 0.4, 0.3).at(0, 0.06, -0.35), wood))
    head = art.node(
        body,
        (0, 0.25, 0),
        (block(0.62, 0.46, 0.48, 0.17).at(0, 0.23, 0), white),
        (block(0.46, 0.27, 0.12, 0.055).at(0, 0.23, 0.2), dark),
        (joined(ball(0.045).stretched(1, 1.5, 0.4).at(x, 0.24, 0.26) for x in (-0.1, 0.1)), light),
        (joined(ball(0.1).stretched(0.5, 1, 1).at(x, 0.23, 0) for x in (-0.31, 0.31)), shell),
        (lathe([(0.012, 0.64), (0.02, 0.44)]), steel),
        (ball(0.045).at(0, 0.66, 0), light),
    )
    arm = (lathe([(0.04, 0), (0.04, -0.26)]), steel), (ball(0.075), white), (ball(0.09).at(0, -0.3, 0), white)
    leg = (lathe([(0.05, 0), (0.05, -0.36)]), steel), (block(0.18, 0.14, 0.29, 0.06).at(0, -0.39, 0.04), shell)
    arms = [art.node(body, (x, 0.12, 0), *arm) for x in (-0.3, 0.3)]
    legs = [art.node(body, (x, -0.2, 0), *leg) for x in (-0.13, 0.13)]

    swing, hop = np.sin(np.linspace(0, 2 * np.pi, 17)), np.abs(np.sin(np.linspace(0, 2 * np.pi, 17)))

    def limbs(axis, nodes, angles):
        return {node: (axis, way * angles) for node, way in zip(nodes, (1, -1), strict=True)}

    art.clip("idle", 3, turns={head: ("y", 0.5 * swing)}, lifts={body: 0.008 * swing})
    running = limbs("x", legs, 0.95 * swing) | limbs("x", arms, -1.1 * swing) | {body: ("x", 0.16 + 0 * swing)}
    art.clip("run", 0.46, turns=running, lifts={body: 0.05 * hop})
    art.clip("jump", 1, turns=limbs("x", legs, 1 + 0.1 * swing) | limbs("z", arms, -1.9 + 0.2 * swing))
    art.clip(
        "cheer", 1, turns=limbs("z", arms, -2.4 + 0.35 * swing) | {head: ("z", 0.15 * swing)}, lifts={body: 0.2 * hop}
    )
    return art


def windmill():
    art = Glb()
    wall = art.material("white", texture=masonry(8, 4, ("#f3ead8", "#e9dec8", "#f7f0e2"), "#c9bca4"))
    roof = art.material("white", texture=masonry(6, 6, ("#d4573c", "#c84d36", "#dd6647"), "#8f3525", rounding=10))
    beam, cloth = art.material("#7c5234"), art.material("#fff6e4")
    tower = art.node(
        0,
        (0, 0, 0),
        (lathe([(1.25, 5), (1.9, 0)], 24, (4, 2)), wall),
        (lathe([(0, 6.9), (0.9, 6), (1.55, 4.95)], 24, (4, 1.5)), roof),
        (lathe([(1.55, 4.95), (0, 4.95)], 24), beam),
        (joined([block(0.9, 1.6, 0.4, 0.15).at(0, 0.7, 1.68), block(0.55, 0.7, 0.3, 0.1).at(0, 3, 1.4)]), beam),
    )
    quarters = np.arange(4) * np.pi / 2
    spars = [block(0.12, 3.7, 0.12).at(0, 1.85, 0).turned("z", angle) for angle in quarters]
    sails = joined(block(0.85, 2.7, 0.04).at(0.48, 2.3, 0).turned("z", angle) for angle in quarters)
    wheel = art.node(
        tower, (0, 5.1, 2), (joined([*spars, block(0.4, 0.4, 1.2, 0.15).at(0, 0, -0.4)]), beam), (sails, cloth)
    )
    art.clip("turn", 9, turns={wheel: ("z", np.linspace(0, 2 * np.pi, 9))})
    return art


def prop(*pieces):
    """Return a model of one node, from shapes and the arguments of their materials."""
    art = Glb()
    art.node(0, (0, 0, 0), *((shape, art.material(**material)) for shape, material in pieces))
    return art


def props():
    bark, green = {"color": "#8a5c3b"}, {"color": "white", "name": "team"}
    puffs = ((1.15, 0, 2.6, 0), (0.85, 0.8, 2.1, 0.2), (0.8, -0.7, 2.15, -0.3), (0.7, 0.1, 2, 0.85))
    tiers = [[(0, top), (radius, top - 1.6)] for top, radius in ((4.6, 0.8), (3.6, 1.1), (2.6, 1.4))]
    needles = joined(lathe(each, 12) for tier in tiers for each in (tier, [tier[1], (0, tier[1][1] + 0.2)]))
    rails = [block(2, 0.09, 0.05, 0.02).at(0, y, 0) for y in (0.3, 0.6)]
    petals = joined(ball(0.05, 6).at(0.06, 0.24, 0).turned("y", angle) for angle in np.arange(5) * np.pi / 2.5)
    lawn = sheet(np.array([[(-1, 0, -1), (1, 0, -1)], [(-1, 0, 1), (1, 0, 1)]]), (0, 1, 0))
    return {
        "oak": prop(
            (lathe([(0.17, 2), (0.2, 0.4), (0.34, 0)], 10), bark),
            (joined(ball(r, 14).at(*at) for r, *at in puffs), green),
        ),
        "pine": prop((lathe([(0.15, 1.3), (0.22, 0)], 10), bark), (needles, green)),
        "fence": prop((joined([*rails, block(0.13, 0.8, 0.13, 0.04).at(1, 0.4, 0)]), {"color": "#fbf6ea"})),
        "flower": prop((petals, green), (lathe([(0.012, 0.25), (0.012, 0)], 4), {"color": "#3f8a3a"})),
        "crate": prop((block(0.7, 0.7, 0.7).at(0, 0.35, 0), {"color": "white", "texture": planks()})),
        "coin": prop((ball(0.26, 20).stretched(1, 1, 0.25), {"color": "#ffd24a", "roughness": 0.45, "metallic": 0.6})),
        "lawn": prop((lawn, {"color": "#62a03e"})),
    }


if __name__ == "__main__":
    ART.mkdir(exist_ok=True)
    for name, art in {"robot": robot(), "windmill": windmill(), **props()}.items():
        art.save(ART / f"{name}.glb")
    masonry(5, 4, ("#c9b28a", "#bda67e", "#d2bd97", "#b39c76"), "#84724f", rounding=12).save(ART / "cobbles.png")
