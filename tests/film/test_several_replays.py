from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import media
import replaykit as rk
from explained import TOP, Runner, box_of, middle_of, picture, where
from games import Beeper, Swatches, record
from pictures import frames
from replaykit.scene.color import SERIES_COLORS

BOX = (220, 30, 30)
SIM = ("--sim", "explained:Runner")


@pytest.fixture(autouse=True)
def runs(_in_own_folder):
    record("slow.rkr", Runner, 19, seed=2)
    record("fast.rkr", Runner, 10, seed=8)


def box_x(pixels):
    return middle_of(where(pixels, BOX, 60))[0]


def test_each_replay_goes_on_from_where_it_was_last_shown():
    shots = [TOP | {"duration": 0.4} | more for more in ({}, {"replay": "fast.rkr"}, {}, {"replay": "fast.rkr"})]
    film = frames("slow.rkr", Runner, shots, [0.2, 0.6, 1.0, 1.4], video={"background": "black"})
    assert list(map(box_x, film)) == pytest.approx([84, 96, 92, 128], abs=1)


def test_panes_share_one_camera_that_holds_them_all_and_the_shorter_replay_holds_its_last_tick():
    def places(at):
        pixels = picture("slow.rkr", Runner, at, top="map", split=[{}, {"replay": "fast.rkr"}], size="640x180")
        return box_x(pixels[:, :320]), box_x(pixels[:, 320:])

    (start, same), (slow, fast), (later, held) = map(places, (0, 1, 1.5))
    assert start == same and fast == held < 320
    assert (fast - start) / (slow - start) == pytest.approx(4, rel=0.03) and later > slow


def test_a_pane_may_have_its_own_time_and_a_rig_follows_each_panes_own_actor():
    pixels = picture("slow.rkr", Runner, 0.2, split=[{}, {"from": 1}], size="640x180")
    assert box_x(pixels[:, 320:]) - box_x(pixels[:, :320]) == pytest.approx(20, abs=1)
    pixels = picture(
        "slow.rkr", Runner, 0.5, top={"of": "hero", "span": 9}, split=[{}, {"replay": "fast.rkr"}], size="640x180"
    )
    assert (box_x(pixels[:, :320]), box_x(pixels[:, 320:])) == pytest.approx((160, 160), abs=3)


def test_a_ghost_is_translucent_in_its_own_colour_and_leaves_an_actor_at_its_place_alone():
    ghosts = {"replay": "fast.rkr", "color": "lime", "opacity": 0.5}
    dark, light = (
        picture("slow.rkr", Runner, 1, ghosts=ghosts, hide="legend", background=on) for on in ("black", "blue")
    )
    assert dark[90, 160, 1] > 80 and not dark[90, 160, ::2].any() and light[90, 160, 2] == pytest.approx(128, abs=3)
    assert np.array_equal(picture("slow.rkr", Runner, ghosts=ghosts, hide="legend"), picture("slow.rkr", Runner))


def test_compare_needs_no_script_and_plots_a_curve_for_each(cli):
    result = cli("compare", "slow.rkr", "fast.rkr", *SIM, "--plot", "x", "--size", "360p", "--fps", 4, "-o", "a.mkv")
    assert result.exit_code == 0, result.stderr
    film = media.frames("a.mkv").astype(int)
    assert len(film) == 8 and where(film[-1, :220, :320], BOX, 60).any() and where(film[-1, :220, 320:], BOX, 60).any()
    slow, fast = (box_of(where(film[-1, 262:], color, 25)) for color in SERIES_COLORS[:2])
    assert fast[1] < slow[1] and (fast[2] - fast[0]) / (slow[2] - slow[0]) == pytest.approx(10 / 19, abs=0.03)


def test_compare_takes_a_folder_of_sixteen_and_no_more(cli):
    Path("runs").mkdir()
    for number in range(16):
        record(f"runs/{number}.rkr", Swatches, number + 1)
    command = ["compare", "runs", "--sim", "games:Swatches", "--at", 1.6, "--size", "640x480", "-o", "a.png"]
    assert cli(*command).exit_code == 0
    pixels = np.asarray(Image.open("a.png")).astype(int)
    assert all(where(pixels, [10 * ticks] * 3, 0).sum() > 1000 for ticks in range(1, 17))
    assert "from 2 to 16 replays, and was given 17" in cli(*command, "slow.rkr").stderr


def test_replays_that_cannot_share_a_clock_are_named(cli):
    assert cli("trim", "slow.rkr", "--start", 1.5, "-o", "late.rkr").exit_code == 0
    said = cli("compare", "fast.rkr", "late.rkr", *SIM, "-o", "a.mp4").stderr
    assert "late.rkr starts at 0:01.5, and fast.rkr ends at 0:01, so they cannot share a clock" in said

    def game(setup):
        return type("Rated", (Runner,), {"tick_rate": setup.options.get("rate", 10)})(setup)

    record("quick.rkr", game, 19, seed=2, options={"rate": 20})
    split = [{}, {"replay": "quick.rkr"}]
    with pytest.warns(
        rk.ReplaykitWarning, match="10 ticks a second and quick.rkr has 20, so they are shown at the same"
    ):
        pixels = picture("slow.rkr", game, 0.5, split=split, size="640x180")
    assert box_x(pixels[:, 320:]) - box_x(pixels[:, :320]) == pytest.approx(10, abs=1)
    with pytest.raises(rk.ReplaykitError, match="a count of ticks is not the same time in both"):
        picture("slow.rkr", game, split=split, **{"from": "5 ticks"})


def test_each_shots_own_replay_is_heard():
    for name, tick in (("a", 2), ("b", 5)):
        record(f"{name}.rkr", Beeper, 10, options={"at": [tick]})
    rk.render("a.rkr", "a.wav", sim=Beeper, camera={"shots": [{}, {"replay": "b.rkr"}]})
    assert media.onsets(media.samples("a.wav")) == pytest.approx([0.2, 1.5], abs=0.01)


def test_a_film_never_replaces_a_replay_that_its_script_names():
    Path("fast.png").write_bytes(Path("fast.rkr").read_bytes())
    with pytest.raises(rk.ReplaykitError, match="is also an input"):
        rk.still("slow.rkr", "fast.png", at=0, sim=Runner, camera={"shots": [{"ghosts": "fast.png"}]})
