from dataclasses import replace

import numpy as np
import pytest

import replaykit as rk
from games import Hill
from pictures import frame_at
from replaykit.player.controls import HELP, Button, KeyEvent, Picked, PlayerState, PointerMove, Wheel, handle
from replaykit.player.playhead import Playhead
from replaykit.player.screen import AdaptiveQuality, QualityLevel
from replaykit.player.viewpoint import Viewpoint, Viewport
from replaykit.scene.frame import Frame

SIZE = (832, 480)
START = PlayerState(Playhead(20, 0, 100, 0.1), Viewpoint((0, 0, 0), np.pi, -0.6, 60), SIZE)


@pytest.fixture(scope="module")
def viewport(replay_of):
    frame = frame_at(replay_of(Hill), Hill, 2)
    return Viewport(frame, START.viewpoint.camera(frame.world), SIZE)


@pytest.fixture
def do(viewport):
    def apply(*events, state=START):
        requests = []
        for event in events:
            state, request = handle(state, KeyEvent(event) if isinstance(event, str) else event, viewport)
            requests += [request] if request else []
        return state, requests

    return apply


def click(pixel):
    return Button("left", True, pixel), Button("left", False, pixel)


def drag(start, end, button="left"):
    return Button(button, True, start), PointerMove(end), Button(button, False, end)


@pytest.mark.parametrize(
    ("keys", "time", "velocity"),
    [
        (["space"], 20, 0),
        (["right", "right", "left"], 25, 1),
        (["left"] * 9, 0, 1),
        ([".", ".", ","], 20.1, 0),
        (["home"], 0, 1),
        (["end"], 100, 1),
        (["="] * 9, 20, 32),
        (["-"] * 9, 20, 1 / 8),
        (["=", "b"], 20, -2),
        (["end", "space", "space"], 0, 1),
    ],
)
def test_keys_move_the_playhead(do, keys, time, velocity):
    head = do(*keys)[0].playhead
    assert (head.time, head.velocity) == (pytest.approx(time), velocity)


def test_playing_stops_at_either_end_but_waits_at_the_edge_of_a_growing_replay():
    head = START.playhead
    assert (head.after(500).time, head.after(500).playing) == (100, False)
    assert (head.reversed().after(500).time, head.reversed().after(500).playing) == (0, False)
    edge = replace(head, growing=True).after(500)
    assert edge.playing
    assert replace(edge, end=160).after(0.03).time > 159
    assert replace(edge, end=160).at(100).after(0.03).time < 101


def test_the_timeline_is_clicked_and_dragged_and_holds_the_playhead_meanwhile(do):
    state, _ = do(Button("left", True, (216, 460)))
    assert state.after(1).playhead.time == 25
    state, requests = do(PointerMove((616, 100)), Button("left", False, (616, 100)), state=state)
    assert (state.after(1).playhead.time, state.viewpoint, requests) == (76, START.viewpoint, [])


def test_the_mouse_and_keys_steer_the_camera_and_take_it_from_the_director(do):
    directed = do("tab")[0]
    orbited = do(*drag((400, 200), (500, 240)), state=directed)[0]
    assert (orbited.mode, orbited.viewpoint.target) == ("free", (0, 0, 0))
    assert orbited.viewpoint.yaw < np.pi
    assert orbited.viewpoint.pitch < -0.6
    assert do(Wheel(2))[0].viewpoint.distance < 50
    assert do(*drag((400, 200), (500, 200), "middle"))[0].viewpoint.target == pytest.approx((-10.4, 0, 0), abs=0.1)
    flying = do("w", "d")[0].after(1)
    assert flying.viewpoint.target == pytest.approx((48, 0, -48))
    assert do(KeyEvent("w", False), KeyEvent("d", False), state=flying)[0].after(1).viewpoint == flying.viewpoint


def test_a_click_follows_a_unit_or_gives_the_point_on_the_ground(do, viewport):
    state, [picked] = do(*click(tuple(viewport.camera.project([0, 0.9, 15], SIZE)[0])))
    assert state.following == picked.unit == 3
    slope = (-22, float(viewport.world.ground(-22, 6)), 6)
    assert do(*click(tuple(viewport.camera.project(slope, SIZE)[0])))[1] == [
        Picked(None, pytest.approx(slope, abs=0.1))
    ]


def test_a_seated_person_draws_a_circle_and_clicks_and_the_camera_sends_nothing(do, viewport):
    seated = replace(START, seated=True)
    centre, rim, goal = (tuple(viewport.camera.project([x, 0, 10], SIZE)[0]) for x in (5, 10, 20))
    assert (
        do(
            *drag(centre, rim, "right"), Wheel(1), "w", KeyEvent("w", False), "tab", "h", "ctrl left ctrl", state=seated
        )[1]
        == []
    )
    state, [click_, press, release] = do(
        *drag(centre, rim), *click(goal), "left", KeyEvent("left", False), state=seated
    )
    assert (click_.kind, click_.radius) == ("click", pytest.approx(5, abs=0.1))
    assert (*click_.center, *click_.point) == pytest.approx((5, 0, 10, 20, 0, 10), abs=0.1)
    assert (press, release.kind) == (rk.Gesture("press", click_.point, key="left"), "release")
    assert state.playhead == START.playhead


def test_in_a_games_own_picture_a_point_is_its_pixel_and_the_bars_are_nowhere(viewport):
    flat = viewport._replace(frame=Frame(0, viewport.world, picture=np.zeros((48, 48, 3), np.uint8)), camera=None)
    assert (flat.point_at((426, 100)), flat.point_at((100, 100))) == ((25, 10, 0), None)


def test_the_grade_falls_when_frames_are_late_and_rises_when_there_is_time():
    adaptive_quality = AdaptiveQuality("standard")
    for _ in range(300):
        adaptive_quality.note(0.07 * adaptive_quality.level.scale**2)
    assert adaptive_quality.level == QualityLevel("draft", 0.6)
    for _ in range(300):
        adaptive_quality.note(0.004)
    assert adaptive_quality.level == QualityLevel("standard")


def test_the_docs_have_the_table_of_keys(request):
    page = (request.config.rootpath / "docs/player.md").read_text()
    assert all(f"| {keys} | {job} |" in page for keys, job in HELP)
