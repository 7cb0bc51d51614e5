import base64
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from games import Hill, Walkers

SHOTS = """\
shots:
  - {duration: 1, card: black}
  - {name: in, duration: 1, speed: 2, roll: 20, orbit: {around: [1, 2, 3], radius: 30, height: 9, start: 40, fov: 50}}
"""


def test_list_describes_the_ready_made_scripts(cli):
    scripts = json.loads(cli("camera", "list", "--json").stdout)
    assert {"orbit", "overview", "flyover", "follow", "bullet-time", "vertical"} <= {each["name"] for each in scripts}
    assert all(each["description"].endswith(".") for each in scripts)


@pytest.mark.parametrize(
    ("shot", "warning"),
    [
        ("fixed: {position: [-30, 5, 0], look_at: all}", "underground"),
        ("fixed: {position: [0, 5, 40], yaw: 0}", "every actor is out of frame"),
        ("fixed: {position: [0, 5, 30], yaw: 180, fov: 10}, focus: {unit: 2}", "target is out of frame"),
        ("fixed: {position: [-70, 3, 0], look_at: {unit: 0}}", "the ground hides its target"),
    ],
)
def test_check_warns_of_bad_views_with_no_gl(shot, warning, cli, replay_of, monkeypatch):
    monkeypatch.setenv("REPLAYKIT_GL_DEVICE", "99")
    Path("a.yaml").write_text(f"shots:\n  - {{duration: 2, {shot}}}")
    arguments = ("camera", "check", "a.yaml", "--replay", replay_of(Hill), "--sim", "games:Hill")
    result = cli(*arguments)
    assert result.exit_code == 0
    assert warning in result.stderr and "a.yaml:2: shots[0]" in result.stderr
    assert cli(*arguments, "--strict").exit_code == 2


def test_check_without_a_replay_finds_what_it_can(cli):
    Path("a.yaml").write_text("shots: [{from: some marker}, {from: 50%, duration: 1}]")
    assert cli("camera", "check", "a.yaml").exit_code == 0
    Path("a.yaml").write_text("shots: [{from: some marker, duration: 1, fade_in: 2}]")
    assert cli("camera", "check", "a.yaml").exit_code == 2


def test_an_unknown_unit_is_an_error(cli, replay_of):
    Path("a.yaml").write_text("shots: [{follow: {unit: 99}}]")
    result = cli("camera", "check", "a.yaml", "--replay", replay_of(Walkers), "--sim", "games:Walkers")
    assert result.exit_code == 2
    assert "a.yaml:1: shots[0]: unit 99 is never in the scene" in result.stderr


def test_export_gives_the_same_camera_as_json_and_as_gltf(cli, replay_of):
    Path("a.yaml").write_text(SHOTS)
    for out in ("a.json", "a.gltf"):
        cli(
            "camera",
            "export",
            "a.yaml",
            "--replay",
            replay_of(Walkers),
            "--sim",
            "games:Walkers",
            "--fps",
            "10",
            "-o",
            out,
        )
    frames, gltf = (json.loads(Path(name).read_text()) for name in ("a.json", "a.gltf"))
    assert len(frames) == 20
    assert set(frames[15]) == {"replay_time", "position", "forward", "up", "fov", "intrinsics", "matches_frame"}
    assert (frames[15]["replay_time"], frames[15]["fov"], frames[15]["position"][1]) == pytest.approx((1, 50, 11))

    data = base64.b64decode(gltf["buffers"][0]["uri"].partition(",")[2])
    times, positions, rotations, fovs = (
        np.frombuffer(data, "<f4", view["byteLength"] // 4, view["byteOffset"]).reshape(20, -1)
        for view in gltf["bufferViews"]
    )

    def turned(vector):
        twist = 2 * np.cross(rotations[:, :3], vector)
        return vector + rotations[:, 3:] * twist + np.cross(rotations[:, :3], twist)

    for key, values in (("position", positions), ("forward", turned((0, 0, -1))), ("up", turned((0, 1, 0)))):
        np.testing.assert_allclose(values, [frame[key] for frame in frames], atol=1e-5)
    assert (times[15, 0], np.degrees(fovs[15, 0])) == pytest.approx((1.5, 50))


def test_a_storyboard_has_a_panel_for_each_shot(cli, replay_of):
    Path("a.yaml").write_text(
        "shots:\n" + "".join(f"- {{duration: 1, card: {color}}}\n" for color in ("red", "lime", "blue"))
    )
    assert (
        cli("storyboard", replay_of(Walkers), "--sim", "games:Walkers", "--camera", "a.yaml", "-o", "a.png").exit_code
        == 0
    )
    areas = {color: count for count, color in Image.open("a.png").getcolors(9999)}
    assert areas[255, 0, 0] == areas[0, 255, 0] == areas[0, 0, 255] == 560 * 315
