import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import mujoco
import numpy as np
import pytest
from PIL import Image
from robots import HOPPER, SAMPLER, load, record

import media
import replaykit as rk
from pictures import frame_at, frames, looking, views
from replaykit.adapters.episodes.episode import fps_of
from replaykit.adapters.gymnasium import RecordReplay, Remade
from replaykit.adapters.mujoco.physics import Stepped
from replaykit.adapters.serving import RequestHandler
from replaykit.film.inputs import open_film
from replaykit.replay.reader import Replay
from replaykit.sampling.match import Match
from replaykit.sampling.ticks import walk
from systems import IS_LINUX

MUJOCOS_PICTURE = """
import mujoco, numpy
model = mujoco.MjModel.from_binary_path("model.mjb")
mujoco.mj_forward(model, data := mujoco.MjData(model))
with mujoco.Renderer(model, 360, 640) as renderer:
    renderer.update_scene(data, "eye")
    numpy.save("mujoco.npy", renderer.render())
"""
HUES = np.array([(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0), (255, 0, 255), (0, 255, 255), (255, 255, 255)])


def hues_of(picture):
    """Return which of `HUES` each pixel is, however it is lit."""
    return (picture @ (HUES / np.linalg.norm(HUES, axis=1, keepdims=True)).T).argmax(axis=-1)


def episode(name="Hopper-v5", steps=12, before=lambda env: None, **options):
    with RecordReplay(gym.make(name, max_episode_steps=steps), "runs", check=False, **options) as env:
        env.reset(seed=0)
        before(env.unwrapped)
        while not any(env.step(env.action_space.sample() * 0)[2:4]):
            pass
    return sorted(Path("runs").iterdir(), key=os.path.getmtime)[-1], env.unwrapped


def test_every_kind_of_shape_and_texture_is_where_mujoco_draws_it():
    model, data = load(SAMPLER)
    for name, count in (("flat", 1), ("cube", 6)):  # quarters that no turn or mirror of an image leaves alike
        quarters = HUES[(np.arange(count)[:, None, None] + [[0, 1], [3, 5]]) % 6].reshape(-1, 2, 3)
        model.texture(name).data[:] = quarters.repeat(64, axis=0).repeat(64, axis=1)
    mujoco.mj_saveModel(model, "model.mjb")
    backend = {"MUJOCO_GL": "egl"} if IS_LINUX else {}
    peer = subprocess.Popen([sys.executable, "-c", MUJOCOS_PICTURE], env=os.environ | backend)
    record("run.rkr", model, data, 2)
    [baked], [live] = (
        views("run.rkr", sim, [{"mount": {"camera": "eye"}}], size="640x360") for sim in (None, "mujoco")
    )
    assert peer.wait() == 0
    expected, seen = hues_of(np.load("mujoco.npy")), hues_of(baked)
    shifted = [np.roll(expected, (down, across), (0, 1)) for down in (-2, 0, 2) for across in (-2, 0, 2)]
    is_inner = (shifted == expected).all(axis=0)
    is_inner[:40] = False  # the floor fades toward the horizon
    for hue in range(len(HUES)):
        assert (seen == hue)[is_inner & (expected == hue)].mean() > 0.985, HUES[hue]
    assert np.abs(baked - live).mean() < 0.1


def test_a_translucent_geom_shows_what_is_behind_it_and_a_flex_is_named():
    pane = '<geom type="box" pos="0 -.5 1" size=".3 .01 .3" rgba="0 0 1 {}" contype="0" conaffinity="0"/><site'
    pictures = []
    for alpha in (0, 0.5, 1):
        xml = HOPPER.replace("<site", pane.format(alpha)).replace('size=".1 .15"', 'size=".1 .15" rgba="1 0 0 1"')
        record(f"{alpha}.rkr", *load(xml), 1)
        pictures.append(views(f"{alpha}.rkr", None, [looking((0, -2, 1.4), (0, 0, 1))], size="64x36")[0, 18, 32])
    clear, half, solid = pictures
    assert clear[0] > half[0] + 20 > solid[0] + 40 and clear[2] + 40 < half[2] + 20 < solid[2] + 20
    cloth = '<flexcomp name="cloth" type="grid" count="2 2 1" dim="2" pos="3 0 1"><edge equality="true"/></flexcomp>'
    with pytest.warns(rk.ReplaykitWarning, match="flexes, which cannot be drawn"):
        record("cloth.rkr", *load(HOPPER.replace("<site", f"{cloth}<site")), 150)


def test_a_landing_is_heard_and_its_force_is_a_hidden_layer():
    ball = '<mujoco><worldbody><geom type="plane" size="0 0 1"/><body pos="0 0 .6"><freejoint/><geom size=".1"/>'
    record("run.rkr", *load(f"{ball}</body></worldbody></mujoco>"), 500)
    rk.render("run.rkr", "run.mkv", size="32x18", fps=2, quality="draft")
    sound = np.abs(media.samples("run.mkv")).reshape(48_000, -1).max(axis=1)
    assert sound.argmax() / 48_000 == pytest.approx((2 * 0.5 / 9.81) ** 0.5, abs=0.02) and 0.02 < sound.max() < 0.5
    for sim in (None, "mujoco"):
        match = Match.open(Replay("run.rkr"), sim)
        with match.playback() as playback:
            [[lines]] = [reader.drawings() for reader in walk(playback, match.info, None, [500])]
        assert lines.points == pytest.approx(np.array([(0, 0, 0), (0, 1.5 * 0.2, 0)]), abs=0.004)  # its own weight
    shots = [looking((0, -1, 0.2), (0, 0, 0.2), **{"from": 0.99}, **keys) for keys in ({}, {"show": "Contact_forces"})]
    hidden, shown = (np.count_nonzero(each[..., 0] > each[..., 2] + 80) for each in views("run.rkr", None, shots))
    assert hidden == 0 and shown > 20


def test_the_default_film_follows_each_robot_and_a_misnamed_camera_is_refused(cli):
    model, data = load()
    model.site_rgba[0, 0] = 0
    model.geom_rgba[model.geom_bodyid >= model.body("torso").id] = (1, 0, 0, 1)
    model.opt.gravity[:] = 0
    record("before.rkr", model, data, 400)
    data.qvel[0] = 12
    record("after.rkr", model, data, 400)
    arguments = "before.rkr", "after.rkr", "--at", 1.9, "--size", "320x120", "-o", "a.png"
    result = cli("compare", *arguments)
    assert result.stderr.count("using its baked scenes") == 2
    picture = np.array(Image.open("a.png"), int)
    is_robot = picture[30:, :, 0] > picture[30:, :, 1] + 80
    for pane in (is_robot[:, :160], is_robot[:, 160:]):
        assert pane.any(axis=1).sum() > 30 and abs(np.nonzero(pane)[1].mean() - 80) < 15
    with pytest.raises(rk.ReplaykitError, match=r"no camera 'trak'.*track"):
        views("after.rkr", None, [{"mount": {"camera": "trak"}}])


def test_an_environment_is_baked_with_what_was_randomised_before_its_first_step():
    def randomise(env):
        env.model.geom_size[1:, 0] *= 2
        env.set_state(env.data.qpos + np.eye(6)[0] * 3, env.data.qvel)

    (plain, _), (changed, env) = episode(), episode(before=randomise)
    mujoco.mj_forward(env.model, env.data)
    first, last = frame_at(changed, None, 0), frame_at(changed, None, 12 / 125)
    assert first.actors.positions[:, 2].min() > 2.5
    assert last.actors.positions[last.actors.names == "foot"][0] == pytest.approx(
        np.roll(env.data.body("foot").xpos, -1), abs=5e-4
    )
    assert list(last.readouts) == ["step", "reward", "return"] and last.readouts["step"] == 12
    assert first.actors.sizes.sum() > frame_at(plain, None, 0).actors.sizes.sum() + 0.3
    assert rk.verify(changed) and frame_at(changed, "gymnasium", 12 / 125).readouts == last.readouts


def test_an_episode_that_is_not_baked_is_still_filmed_in_3d():
    (baked, _), (bare, _) = episode(), episode(bake=False)
    assert not Replay(bare).summary.index.baked_chunks
    one, other = (frames(path, None, [{"orbit": "all"}], [0.05]) for path in (baked, bare))
    assert one.std() > 20 and np.abs(one - other).mean() < 0.5


def test_a_colour_that_changes_during_an_episode_is_named():
    with RecordReplay(gym.make("Hopper-v5"), "runs", check=False) as env:
        env.reset(seed=0)
        env.step(np.zeros(3, np.float32))
        env.unwrapped.model.geom_rgba[1, 1] = 0  # for the next episode, so it is no fault
        env.reset()
        env.step(np.zeros(3, np.float32))
        env.unwrapped.model.geom_rgba[1, 0] = 0
        env.step(np.zeros(3, np.float32))
        with pytest.warns(rk.ReplaykitWarning, match="geom_rgba changed after step 1"):
            env.close()


def test_a_goal_that_is_placed_only_for_drawing_is_shown_and_the_run_is_left_alone():
    def place_goal(env):
        env.model.body_pos[1, 1] = 7

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(type(gym.make("Hopper-v5").unwrapped), "_render_callback", place_goal, raising=False)
        path, env = episode()
    assert frame_at(path, None, 0).actors.positions[:, 0] == pytest.approx(7) and env.model.body_pos[1, 1] == 0


class OwnPicture(Remade):
    def picture(self):
        return np.full((4, 4, 3), 9, np.uint8)


class SetPicture(Remade):
    def __init__(self, setup):
        super().__init__(setup)
        self.picture = lambda: np.full((4, 4, 3), 9, np.uint8)


class OwnScene(Remade):
    def scene(self):
        return [rk.Actors("box", [5], [(1, 2, 3 + self.outcome[1])])]


def test_a_subclass_keeps_its_own_picture_or_scene_and_so_does_a_served_episode():
    path, _ = episode()
    for sim in (OwnPicture, SetPicture):
        assert (frame_at(path, sim, 0).picture == 9).all()
    assert frame_at(path, OwnScene, 0).actors.positions.tolist() == [[1, 2, 3]]
    request = {"call": "start", "simulation": "gymnasium"} | asdict(Replay(path).header.setup)
    assert {"picture", "scene", "stage"} & set(RequestHandler(None).answer(request)["result"]["calls"]) == {"picture"}


def test_a_flag_or_a_pan_asks_for_the_environments_picture_at_the_films_size(spawn):
    path, _ = episode("InvertedPendulum-v5", 2)
    Path("pan.yaml").write_text("shots: [{pan: [{at: 0s, zoom: 1}]}]")
    flags = "still", path, "--at", 0, "--size", "160x60", "--no-hud"
    runs = spawn(*flags, "--picture", "-o", "flag.png"), spawn(*flags, "--camera", "pan.yaml", "-o", "pan.png")
    assert [(each.wait(), "baked" in each.stderr.read()) for each in runs] == [(0, False)] * 2
    wide, square = (np.array(Image.open(name)).any(axis=(0, 2)) for name in ("flag.png", "pan.png"))
    assert wide.sum() > square.sum() and not square[:50].any() and square[70:90].all()


def test_another_environment_is_baked_as_video_when_asked():
    with RecordReplay(gym.make("CartPole-v1"), "runs", bake=True) as env:
        env.reset(seed=0)
        while not any(env.step(1)[2:4]):
            pass
        env.log("late", 1)
    with open_film("runs/episode-0.rkr") as inputs:
        assert "picture" in inputs.match.info.baked and inputs.match.info.logged == ("late",)
    baked, live = (frame_at("runs/episode-0.rkr", sim, 0.1).picture.astype(int) for sim in (None, "gymnasium"))
    assert np.abs(baked - live).mean() < 0.5 and rk.verify("runs/episode-0.rkr")
    with pytest.warns(rk.ReplaykitWarning, match="is not baked: the process that checks"):
        episode("CartPole-v1", 2, bake=True)


def test_an_episode_lasts_as_long_as_its_simulated_time_whatever_rate_it_declares():
    with RecordReplay(gym.make("Hopper-v5"), "runs", check=False) as env:
        env.unwrapped.frame_skip = 10
        env.reset(seed=0)
        env.step(np.zeros(3, np.float32))
    assert Replay("runs/episode-0.rkr").header.tick_rate == 50 and rk.verify("runs/episode-0.rkr")
    robot = env.unwrapped
    maze = SimpleNamespace(model=robot.model, data=robot.data, ant_env=robot)
    shimmy = SimpleNamespace(_env=SimpleNamespace(physics=robot, control_timestep=lambda: 0.096))
    rates = [fps_of(SimpleNamespace(unwrapped=each, metadata={"render_fps": 10})) for each in (maze, shimmy)]
    assert rates == pytest.approx([50, 1 / 0.096])


def test_scenery_is_where_each_run_has_put_the_empty_body_that_carries_it():
    post = '<body name="post" pos="0 2 .5"><geom type="box" size=".1 .1 .5"/></body>'
    model, data = load(HOPPER.replace(post, f'<body name="stand">{post}</body>'))
    for x in (0, 3):
        model.body("stand").pos[0] = x
        [scenery] = Stepped(model, data).stage().scenery
        assert scenery.positions.tolist() == [[x, 2, 0.5]]


def test_a_camera_sees_through_the_back_of_a_plane():
    wall = '<geom type="plane" pos="0 -.5 1" size="2 2 1" zaxis="0 1 0" rgba="0 0 1 1"/><site'
    record("run.rkr", *load(HOPPER.replace("<site", wall).replace('".1 .15"', '".1 .15" rgba="1 0 0 1"')), 1)
    shots = [looking((0.5, y, 1.2), (0, 0, 1)) for y in (-2, 1.5)]
    behind, before = hues_of(views("run.rkr", None, shots, size="64x36"))
    assert (behind[18, 32], before[18, 32], before[18, 20]) == (0, 0, 2)


def test_a_baked_run_may_be_a_ghost_in_one_that_is_not_baked(cli):
    record("baked.rkr", *load(), 2)
    record("bare.rkr", *load(), 2, bake=False)
    result = cli("compare", "bare.rkr", "baked.rkr", "--ghost", "--at", 0, "--size", "32x18", "-o", "a.png")
    assert result.exit_code == 0 and Image.open("a.png").size == (32, 18)
