"""A page's picture is the film's, within the tolerance that docs/sharing.md states."""

import json
from pathlib import Path

import numpy as np
import pytest
import robots
from fairs import Fair, make_art
from PIL import Image

import replaykit as rk
from artwork import QUARTERS, SQUARE_UVS, Gltf, arm, paint
from browsing import SWIFTSHADER
from explained import Explained, Runner
from games import Maze, Restorable, Showcase, Swatches, record
from gardens import Garden
from pictures import looking
from racing import Board
from replaykit.simulation.loading import locate

ROOT = Path(__file__).parents[2]
DRIVER = SWIFTSHADER
SIZE = 384, 216
MEAN_LEVELS, FAR_LEVELS, FAR_SHARE = 2.5, 32, 0.01


def script(*shots, **video):
    Path("script.yaml").write_text(json.dumps({"video": {"hud": False, **video}, "shots": shots}))
    return "script.yaml"


def differences(one, other):
    """They are compared at half size, since the two smooth their edges in different ways."""
    apart = np.abs(np.subtract(one, other).reshape(SIZE[1] // 2, 2, -1, 2, 3).mean(axis=(1, 3)))
    return apart.mean(), (apart.max(axis=2) > FAR_LEVELS).mean()


def agree(one, other):
    mean, far = differences(one, other)
    return mean < MEAN_LEVELS and far < FAR_SHARE


@pytest.fixture
def compare(share, new_tab):
    """Check a page against `still` at some times. The stills must differ from each other, or that would be no check."""

    def run(replay, game, camera, times, *flags, **options):
        page = share(replay, game, *(["--camera", camera] if camera else []), *flags)
        tab, stills = new_tab(SIZE).open(page, f"t={times[0]}&hide=scores").fit(*SIZE), []
        for time in times:
            tab.ask(t=time)
            stills.append(np.array(rk.image(replay, at=time, sim=game, camera=camera, size=SIZE, hud=False, **options)))
            assert agree(tab.picture(), stills[-1]), (time, differences(tab.picture(), stills[-1]))
        assert not agree(stills[0].astype(int), stills[-1])
        assert len(tab.requests) == 1
        return tab

    return run


def test_skirmish_as_the_director_cuts_it(compare):
    compare(ROOT / "sample_replays/duel.rkr", None, None, [22.35, 40], "--from", "0:20", "--to", "0:45")


def test_the_courier_with_its_textures_clips_and_scenery(compare):
    game = locate(f"{ROOT / 'examples/courier/courier.py'}:Courier")
    replay = "run.rkr"
    with rk.Recorder(replay, game, players=1) as recorder:
        for _ in range(200):
            recorder.step(recorder.sim.bot(0))
    compare(replay, game, script({"chase": {"target": {"unit": "Pip"}}}), [1, 5.02])


def test_a_robot(compare):
    replay = robots.record("run.rkr", *robots.load())
    compare(replay, None, script({"orbit": {"around": "all", "degrees": 100}}), [0.1, 0.9])


def test_a_board_from_above(compare, replay_of):
    compare(replay_of(Board, 50), Board, script({"top": {"of": [0, 0, 0], "span": 6, "yaw": 170}}), [0, 24])


def test_every_effect_and_a_dissolve_between_two_looks(compare, replay_of):
    near = looking((-2, 14, 30), (2, 2, 0), to=2.1, **{"from": 1.5})
    far = looking((30, 40, 60), (0, 0, 0), look="night", duration=1, transition={"dissolve": 0.4}, fade_out=0.4)
    compare(replay_of(Showcase, 40), Showcase, script(near, far), [0.47, 0.75, 1.45])


def test_drawings_names_and_trails_across_two_chunks(compare, replay_of):
    shot = looking((8, 16, 22), (6, 0, 0), names=True, trails={"length": 8, "width": 25}, hide="legend")
    compare(replay_of(Explained, 130), Explained, script(shot), [0.35, 4.05, 11.5])


def test_a_world_with_z_up(compare):
    make_art()
    compare(record("fair.rkr", Fair, 35), Fair, script(looking((4, -6, 3), (0, 0, 1))), [0.55, 1.3, 3.25])


class Gallery(Restorable):
    """Every kind of map, a morph target, and crowds of each sprite, on a large terrain under a panorama."""

    def stage(self):
        z, x = np.mgrid[:301, :301]
        terrain = rk.Terrain(np.sin(x / 20) + np.cos(z / 14), 0.2)
        return rk.Stage(terrain=terrain, sea_level=-0.5, sky="sky.png", models={"mapped": "a.glb", "arm": "b.glb"})

    def scene(self):
        rows = np.arange(2000)
        places = np.column_stack([rows % 50 - 25, np.full(2000, 2.5), -8 - rows // 50])
        return [
            rk.Actors("box", rows, places, scales=0.4, teams=0),
            rk.Actors("sphere", rows + 2000, places + 0.5, scales=0.4, teams=1),
            rk.Actors("mapped", [-1], [(-2, 4, 4)], scales=(-1.5, 1.5, 1.5), headings=self.tick / 8),
            rk.Actors("arm", [2**63 - 1], [(1, 3, 4)], scales=1.5, clips="grow"),
            rk.Actors("capsule", [-(2**63)], [(3, 4 + self.tick / 8, 4)], scales=(1, 2, 1), teams=2),
        ]


def test_materials_morphs_crowds_and_a_large_terrain(compare):
    roles = {f"{role}Texture": {"index": 0} for role in ("normal", "occlusion", "emissive")}
    material = paint(texture=True, alphaMode="MASK", doubleSided=True, emissiveFactor=[0.3, 0.3, 0.3], **roles)
    material["pbrMetallicRoughness"]["metallicRoughnessTexture"] = {"index": 0}
    Gltf(material, TEXCOORD_0=SQUARE_UVS).texture(QUARTERS).save("a.glb")
    morphing = arm(paint(1, 0.5, 1, 0.5, unlit=True, alphaMode="BLEND"))
    morphing.primitive["targets"] = [{"POSITION": 0}]
    morphing.clip("grow", 1, "weights", [0, 1], [0, 1]).save("b.glb")
    Image.fromarray(QUARTERS[:8]).save("sky.png")
    camera = script(looking((0, 7, 11), (0, 3, 0)))
    tab = compare(record("gallery.rkr", Gallery, 10), Gallery, camera, [0.1, 0.85], "--tolerance", 0.001)
    for unit in (2**63 - 1, -(2**63)):
        tab.ask(follow=str(unit))
        assert tab.text("#actor").startswith(f"id {unit} ")


def test_a_change_of_clip_fades_and_a_ghost_shows(compare):
    arm().save("arm.glb")
    record("a.rkr", Garden, 30)
    compare("a.rkr", Garden, script(looking((1, 1.5, 4), (1, 1, 0))), [0.5, 1.05, 1.9])
    record("slow.rkr", Runner, 30, seed=1)
    shot = looking((-4, 3, 9), (-5, 0, 2), ghosts="slow.rkr", trails={"width": 20}, hide="legend")
    compare(record("fast.rkr", Runner, 30, seed=3), Runner, script(shot), [1, 2.5])


def test_fog(compare, replay_of):
    camera = script({"orbit": {"around": [0, 0, 0], "radius": 14, "height": 9, "degrees": 70}})
    compare(replay_of(Maze), Maze, camera, [1, 7.05], "--view", 0, view=0)


def test_a_games_own_picture_steps_by_ticks_and_pans(compare, replay_of):
    shot = {"pan": [{"at": 0, "zoom": 1}, {"at": 5, "zoom": 1}, {"at": 9, "zoom": 2, "center": [1, 1]}]}
    card = {"card": "white", "duration": 1, "title": "The end"}
    tab = compare(replay_of(Swatches), Swatches, script(shot, card), [0.5, 1.7, 9.2])
    tab.press("End", "Control+d")
    assert tab.picture().min() < 60 and "names" not in tab.page.url
    assert "has no camera" in tab.ask(follow=1)["message"]
    tab.settled()
    tab.ask(t=2)
    for key, grey in ((".", 210), (",", 200), (",", 190)):
        tab.press(key)
        assert tab.picture()[-20, -20] == pytest.approx([grey] * 3, abs=4)
    tab.ask(playing=True)
    tab.page.wait_for_function("() => document.querySelector('video').currentTime > 1")
    assert tab.ask(playing=False)["t"] > 2.2


DROPPING = """{
    const {get, set} = Object.getOwnPropertyDescriptor(HTMLMediaElement.prototype, "currentTime");
    let claimed = null;
    Object.defineProperty(HTMLMediaElement.prototype, "currentTime", {
        get() { return claimed ?? get.call(this); },
        set(time) { claimed = window.drops-- > 0 ? time : void set.call(this, time); },
    });
}"""
"""A browser that gives the new time and keeps the old picture, as Chromium does now and then on a busy machine."""


def test_a_games_own_picture_is_right_at_rest_though_the_browser_dropped_it(share, new_tab, replay_of):
    tab = new_tab(SIZE, before=DROPPING).open(share(replay_of(Swatches), Swatches), "t=2&hide=scores").fit(*SIZE)
    assert tab.picture()[-20, -20] == pytest.approx([200] * 3, abs=4)
    tab.page.evaluate("window.drops = 1")
    tab.press(".")
    assert tab.picture()[-20, -20] == pytest.approx([210] * 3, abs=4)
    assert tab.page.evaluate("window.drops") <= 0
