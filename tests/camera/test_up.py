"""A game with z up looks as its twin with y up does, and is spoken to in its own coordinates."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pytest

import replaykit as rk
from artwork import arm, reds
from games import Restorable, record
from pictures import frame_at, looking, views
from replaykit.scene.axes import Axes

DART = np.array([(2, 0, 0), (0, 0.5, 0), (0, -0.5, 0), (0, 0, 0.7)]), [(0, 1, 3), (0, 3, 2), (1, 2, 3)]
HEIGHTS = np.outer(np.arange(5), np.arange(9) % 3) / 4 - 3


def twin(up):
    """Both are written with z up. The other one's x, y and z are this one's y, z and x."""

    def own(rows):
        return np.array(rows, float) if up == "z" else np.roll(rows, -1, axis=-1)

    class Game(Restorable):
        def stage(self):
            return rk.Stage(
                up=up,
                terrain=rk.Terrain(HEIGHTS if up == "z" else HEIGHTS.T, 4),
                sun=own((1, 2, 3)),
                models={"dart": rk.Model(own(DART[0]), DART[1]), "arm": "arm.glb"},
                scenery=[rk.Actors("cone", [0], own([(-4, 3, 1)]), scales=[own((1, 2, 4))])],
            )

        def scene(self):
            return [
                rk.Actors("dart", [0], own([(1, -2, 0)]), headings=0.7, teams=0),
                rk.Actors("arm", [1], own([(3, 2, 0)]), rotations=[[*own((0.2, 0.1, 0.3)), 0.9]]),
                rk.Actors("capsule", [2], own([(-2, -3, 1)]), scales=[own((1, 1, 3))]),
            ]

        def cues(self):
            return [rk.Cues("shot", own([(0, 0, 1)]), ends=own([(5, 1, 2)]), durations=1)] * (self.tick == 5)

        def view(self, player):
            visible = np.indices((10, 20))[1] > 9
            return rk.View(1, visible if up == "z" else visible.T, [], self.scene())

    return Game, own


@pytest.fixture
def replay():
    arm().save("arm.glb")
    return record("a.rkr", Restorable, 20)


def test_the_picture_is_that_of_the_twin(replay):
    def pictures(game, own):
        rigs = [
            looking(own((3, -12, 7)).tolist(), own((1, 0, 0)).tolist()),
            {"fixed": {"position": own((-12, 0, 3)).tolist(), "yaw": 10, "pitch": -10}},
            {"orbit": {"around": own((1, 2, 0)).tolist(), "radius": 14, "start": 30}, "view": 0},
        ]
        return views(replay, game, [rig | {"from": 1} for rig in rigs])

    upright = pictures(*twin("z"))
    assert np.abs(upright - pictures(*twin("y"))).max() <= 1 and reds(upright).sum(axis=(1, 2)).min() > 20


def test_a_heading_turns_from_x_toward_y_and_an_overview_has_x_to_the_right_and_y_away(replay):
    def seen(heading):
        scene = lambda _: [rk.Actors("dart", [0], [(0, 0, 0)], headings=heading, teams=0)]  # noqa: E731
        game = type(
            "Game",
            (Restorable,),
            {"scene": scene, "stage": lambda _: rk.Stage(up="Z", models={"dart": rk.Model(*DART)})},
        )
        return np.argwhere(reds(views(replay, game, [{"overview": {"pitch": -89}}])[0])).mean(axis=0) - (89.5, 159.5)

    # The picture is centred on the dart's box, and most of a dart is behind the middle of that.
    assert np.sign(seen(0).round(-1) + 0).tolist() == [0, -1]
    assert np.sign(seen(math.pi / 2).round(-1) + 0).tolist() == [1, 0]


def test_action_in_the_xz_plane_is_upright(replay):
    scene = lambda self: [rk.Actors("box", [0], [(self.tick, 0, self.tick % 7)])]  # noqa: E731
    assert frame_at(
        replay, type("Game", (Restorable,), {"scene": scene, "stage": lambda _: rk.Stage(up="z")}), 0
    ).world.upright


class Blasts(Restorable):
    def stage(self):
        return rk.Stage(up="z")

    def scene(self):
        return [rk.Actors("figure", range(50), [(100 + n % 7, 200 + n // 7, 0) for n in range(50)])]

    def cues(self):
        return [rk.Cues("explosion", [(103, 203, 0)])] * (self.tick % 20 == 0)


def test_the_director_and_the_export_write_the_games_coordinates(cli):
    record("b.rkr", Blasts, 200)
    sim = "--sim", f"{__file__}:Blasts"
    for kind in ("crowd", "subjects", "board"):
        assert cli("direct", "b.rkr", "-o", f"{kind}.yaml", "--kind", kind, *sim).exit_code == 0
        assert cli("camera", "check", f"{kind}.yaml", "--replay", "b.rkr", "--strict", *sim).exit_code == 0
    centres = re.findall(r"(?:around|look_at|of): (\[.*?\])", Path("crowd.yaml").read_text())
    assert np.abs(np.subtract(list(map(json.loads, centres)), (103, 203, 0))).max() < 4
    Path("one.yaml").write_text(json.dumps({"shots": [looking((1, 2, 3), (1, 9, 3), duration=0.1)]}))
    for name in ("a.json", "a.gltf"):
        assert cli("camera", "export", "one.yaml", "--replay", "b.rkr", "-o", name, *sim).exit_code == 0
    first, node = json.loads(Path("a.json").read_text())[0], json.loads(Path("a.gltf").read_text())["nodes"][0]
    assert [*first["position"], *first["forward"], *first["up"]] == pytest.approx([1, 2, 3, 0, 1, 0, 0, 0, 1])
    assert [*node["translation"], *np.abs(node["rotation"])] == pytest.approx([1, 3, -2, 0, 0, 0, 1])


def test_a_gesture_is_turned_back():
    point = tuple(Axes("z").inward((1, 2, 3)))
    assert Axes("z").gesture_outward(rk.Gesture("click", point, 4, point)) == rk.Gesture(
        "click", (1, 2, 3), 4, (1, 2, 3)
    )
