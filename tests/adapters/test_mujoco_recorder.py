import json
import sys
from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest
from robots import HOPPER, load, record

import replaykit as rk
from pictures import frame_at
from replaykit.adapters.mujoco import MujocoRecorder
from replaykit.adapters.mujoco.physics import Physics
from replaykit.adapters.mujoco.stored_model import model_options
from replaykit.core.errors import ContractError, UsageError
from replaykit.replay.reader import Replay

PLUGGED = HOPPER.replace(
    "<actuator>",
    '<extension><plugin plugin="mujoco.pid"/></extension><actuator>'
    '<plugin joint="knee" plugin="mujoco.pid"><config key="kp" value="4"/></plugin>',
)


def meddle(model, data, number):
    data.ctrl[:] = np.sin(number / 9)
    data.xfrc_applied[model.body("torso").id, 0] = 30 * (40 < number < 50)
    data.qfrc_applied[-1] = number > 150
    data.mocap_pos[0, 0] = number / 200
    if number == 70:
        data.qpos[0] += 0.01
        mujoco.mj_forward(model, data)
    if number == 120:
        mujoco.mj_resetData(model, data)


def place_of(name, path, time, sim=None):
    """Return where an actor is, in MuJoCo's coordinates."""
    actors = frame_at(path, sim, time).actors
    return np.roll(actors.positions[actors.names == name][0], 1)


@pytest.mark.parametrize("integrator", ["Euler", "RK4", "implicitfast"])
def test_a_run_is_the_same_when_recorded_and_replays_with_every_poke(integrator):
    xml = HOPPER.replace("<option", f'<option integrator="{integrator}"')
    (model, data), (_, bare) = load(xml), load(xml)
    for each in (data, bare):
        each.qvel[:] = 0.3
        mujoco.mj_step(model, each, 5)
    record("run.rkr", model, data, before=lambda number: meddle(model, data, number))
    for number in range(200):
        meddle(model, bare, number)
        mujoco.mj_step(model, bare)
    for name in ("qpos", "qvel", "act", "xpos", "qacc_warmstart", "efc_force"):
        assert getattr(data, name).tobytes() == getattr(bare, name).tobytes()
    assert rk.verify("run.rkr").ticks == 200
    with rk.Playback("run.rkr") as playback:
        playback.seek(200)
        assert playback.sim.data.qpos.tolist() == bare.qpos.tolist()


def test_bodies_stand_where_the_last_step_left_them_baked_or_not():
    model, data = load()
    record("run.rkr", model, data, 60, lambda number: meddle(model, data, number))
    lagging = data.body("foot").xpos.copy()
    mujoco.mj_forward(model, data)
    assert np.abs(lagging - data.body("foot").xpos).max() > 0.005
    for sim in (None, "mujoco"):
        for name in ("foot", "hip", "hand", "post"):
            assert place_of(name, "run.rkr", 0.3, sim) == pytest.approx(data.body(name).xpos, abs=3e-4)
        assert place_of("goal", "run.rkr", 0.3, sim) == pytest.approx((1, 0, 0.1))


def test_it_starts_from_what_was_set_before_the_first_step_and_a_leap_is_no_motion():
    model, data = load()
    with MujocoRecorder("run.rkr", model, data) as recorder:
        data.qpos[0], model.opt.gravity[2] = 5, 0
        recorder.step(2)
        data.qpos[0] = 9
        recorder.step(2)
    assert rk.verify("run.rkr")
    for sim in (None, "mujoco"):
        assert [place_of("torso", "run.rkr", time, sim)[0] for time in (0, 0.0125, 0.015)] == [5, 5, 9]


def test_very_short_steps_share_a_tick():
    model, data = load(HOPPER.replace("0.005", "0.00025"))
    record("run.rkr", model, data, 42, lambda number: meddle(model, data, number))
    assert (rk.verify("run.rkr").ticks, Replay("run.rkr").header.tick_rate) == (10, 1000)
    with rk.Playback("run.rkr") as playback:
        playback.seek(10)
        assert playback.readouts == {"step": 40}


def test_rewards_logs_and_markers_fall_on_their_ticks_and_info_is_short(cli):
    with MujocoRecorder("run.rkr", *load(), metadata={"checkpoint": "a"}) as recorder:
        for number in range(1, 251):
            recorder.step()
            recorder.reward(np.float32(2))
            if number == 230:
                recorder.mark("late")
    facts = json.loads(cli("info", "run.rkr", "--json").stdout)
    assert (facts["return"], facts["markers"], facts["baked_ticks"]) == (500, [{"tick": 230, "name": "late"}], 251)
    assert facts["options"]["version"] == mujoco.__version__ and len(cli("info", "run.rkr").stdout) < 2000
    assert cli("table", "run.rkr", "-o", "run.csv").exit_code == 0
    assert Path("run.csv").read_text().splitlines()[101] == "100,0.5,100,2.0,200.0"


def test_a_run_that_is_killed_loses_about_a_second():
    with MujocoRecorder("run.rkr", *load()) as recorder:
        recorder.step(590)
        Path("killed.rkr").write_bytes(Path("run.rkr").read_bytes())
    summary = Replay("killed.rkr").summary
    assert summary.ticks >= 390 and summary.index.baked_chunks[-1].last >= 390


def test_a_changed_model_and_a_callback_are_named_and_the_film_is_of_the_run():
    model, data = load()

    def lighten(number):
        model.opt.gravity[2] = 9 if number > 3 else -9

    with pytest.warns(rk.ReplaykitWarning, match="opt.gravity changed after the first step"):
        record("run.rkr", model, data, 100, lighten)
    assert not rk.verify("run.rkr") and place_of("torso", "run.rkr", 0.5)[2] > 1.5
    model, data = load()
    mujoco.set_mjcb_control(lambda model, data: None)
    try:
        with pytest.warns(rk.ReplaykitWarning, match="mjcb_control"):
            record("called.rkr", model, data, 2)
    finally:
        mujoco.set_mjcb_control(None)


def test_a_model_with_a_plug_in_is_filmed_and_never_stored_or_loaded(cli):
    model, data = load(PLUGGED)
    with pytest.warns(rk.ReplaykitWarning, match="not verified.*plug-ins"):
        record("run.rkr", model, data, 10)
    assert place_of("torso", "run.rkr", 0)[2] == 1
    assert "was not stored" in cli("verify", "run.rkr").stdout
    with pytest.raises(UsageError, match="plug-ins"):
        MujocoRecorder("other.rkr", model, data, bake=False)
    mujoco.mj_saveModel(model, None, content := np.empty(mujoco.mj_sizeModel(model), np.uint8))
    with pytest.raises(rk.SetupError, match="refused, since it uses plug-ins"):
        Physics(rk.Setup(options={"model": content.tobytes(), "start": {}}))


def test_a_stored_model_needs_none_of_its_files():
    Path("wedge.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    asset = f'<asset><mesh name="wedge" file="{Path("wedge.obj").absolute()}"/></asset><worldbody>'
    record("run.rkr", *load(HOPPER.replace("<worldbody>", f'{asset}<geom type="mesh" mesh="wedge"/>')), 50)
    Path("wedge.obj").unlink()
    assert rk.verify("run.rkr")


def test_a_wrong_setup_or_command_is_named():
    setup = rk.Setup(options=model_options(load()[0]) | {"start": {}})
    for changes, message in (
        ({"model": setup.options["model"][:500]}, "is damaged"),
        ({"model": b"old", "version": "3.0.0"}, "install mujoco==3.0.0"),
        ({"start": 3}, "its start"),
    ):
        with pytest.raises(rk.SetupError, match=message):
            Physics(replace(setup, options=setup.options | changes))
    for inputs in ({"ctrl": b"short"}, {"geom_type": b""}, {"qpos": [1.0] * 8}):
        with pytest.raises(ContractError, match="does not fit"):
            Physics(setup).step([rk.Command(0, "step", inputs)])
    assert not list(Path().iterdir())


def test_a_file_is_not_replaced_and_a_closed_recorder_does_not_step():
    model, data = load()
    with MujocoRecorder("run.rkr", model, data) as recorder:
        recorder.step()
    with pytest.raises(UsageError, match="closed"):
        recorder.step()
    with pytest.raises(UsageError, match="exists"):
        MujocoRecorder("run.rkr", model, data)
    assert data.time == 0.005


def test_a_baked_run_is_filmed_where_there_is_no_mujoco(spawn, monkeypatch):
    record("run.rkr", *load(), 10)
    Path("mujoco.py").write_text("raise ImportError(\"No module named 'mujoco'\")")
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    film, check = spawn("still", "run.rkr", "--at", 0, "--size", "32x18", "-o", "a.png"), spawn("verify", "run.rkr")
    assert film.wait() == 0 and "baked scenes" in film.stderr.read()
    assert check.wait() != 0 and "No module named 'mujoco'" in check.stdout.read()


def test_it_verifies_in_another_process(cli):
    record("run.rkr", *load(), 10)
    assert cli("verify", "run.rkr", "--sim-command", f"{sys.executable} -m replaykit serve --sim mujoco").exit_code == 0


def test_a_very_long_name_does_not_stop_the_run_and_a_shifted_lens_is_named():
    lens = 'resolution="64 48" sensorsize=".004 .003" focal=".008 .008" principal=".001 0"'
    with pytest.warns(rk.ReplaykitWarning, match="'track' has a principal point"):
        record("run.rkr", *load(HOPPER.replace("torso", "x" * 300).replace('fovy="30"', lens)), 2)
    assert place_of("x" * 200, "run.rkr", 0)[2] == 1


def test_the_robot_is_the_same_team_baked_or_not():
    record("run.rkr", *load(), 2)
    for sim in (None, "mujoco"):
        actors = frame_at("run.rkr", sim, 0).actors
        assert set(actors.names[actors.teams == 0]) == {"torso", "hip", "foot"}


def test_a_body_whose_place_is_not_a_number_is_left_out_and_the_rest_are_filmed():
    model, data = load()

    def lose_hand(number):
        data.mocap_pos[0, 0] = np.nan if 4 < number < 9 else 1

    with pytest.warns(rk.ReplaykitWarning, match="not a number"):
        record("run.rkr", model, data, 12, lose_hand)
    with pytest.warns(rk.ReplaykitWarning, match="not a number"):
        live = frame_at("run.rkr", "mujoco", 0.035).actors
    for actors in (live, frame_at("run.rkr", None, 0.035).actors):
        assert "hand" not in actors.names and "torso" in actors.names and np.abs(actors.positions).max() < 4
    for time in (0.01, 0.055):
        assert place_of("hand", "run.rkr", time) == pytest.approx((1, -1, 1), abs=1e-3)


@pytest.mark.parametrize("name", ["replay.baker.encode_chunk", "adapters.mujoco.model_baker.pack"])
def test_ctrl_c_while_a_chunk_is_baked_loses_no_scene(name, monkeypatch):
    def interrupt(*_):
        patch.undo()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(f"replaykit.{name}", interrupt)
        record("run.rkr", *load(), 300)
    summary = Replay("run.rkr").summary
    assert [(chunk.first, chunk.last) for chunk in summary.index.baked_chunks] == [(0, 199)] and summary.ticks == 199
