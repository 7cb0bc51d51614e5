"""Each kind of match gets its own kind of film."""

import json
import shutil
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

import racing
import replaykit as rk
from flying import Flown
from games import Restorable, Swatches, record
from pictures import frames
from racing import Board, Duel, Race, Snake, WalledRace
from reels import click_track, cutting_of, frames_off_beat, moments_of, subject_share
from replaykit.camera.composition import places_of

SAMPLES = Path(__file__).parents[2] / "sample_replays"


@pytest.fixture
def direct(cli, replay_of):
    """Write a.yaml, check it strictly, and return what was printed and the shots."""

    def run(game, ticks, *flags):
        sim = "--sim", f"{game.__module__}:{game.__name__}"
        result = cli("direct", replay_of(game, ticks), "-o", "a.yaml", "--force", *sim, *flags)
        assert result.exit_code == 0, result.stderr
        report = cli("camera", "check", "a.yaml", "--replay", replay_of(game, ticks), "--json", *sim).stdout
        assert json.loads(report)["warnings"] == []
        return result.output, YAML(typ="safe").load(Path("a.yaml"))["shots"]

    return run


def test_a_race_has_its_overtake_and_its_finish_and_its_cars_in_view(direct, replay_of):
    said, shots = direct(WalledRace, 500, "--highlights", "22s")
    replay, moments = replay_of(WalledRace, 500), moments_of("a.yaml")
    cutting = cutting_of(replay, WalledRace, "a.yaml")
    assert "filmed as a few subjects" in said
    assert (cutting.missed, cutting.distinct_names) == (0, True) and cutting.rigs >= 3 and cutting.length_ratio >= 2
    assert (moments[0], moments[-2]) == ([("explosion", 5)], [("finish", 22)])
    (turn,) = (number for number, shot in enumerate(shots) if shot["name"] == "the turning point")
    assert shots[turn]["title"]["text"] == "Bo takes the lead" and abs(moments[turn][0][1] - 10) <= 0.1
    assert shots[-1]["title"]["text"] == "Bo wins"
    assert subject_share(replay, WalledRace, "a.yaml", [10, 11, 12]) > 0.85


class Unranked(Race):
    lead_actor = None


def test_an_overtake_is_seen_in_the_paths_of_a_game_that_names_no_leader(direct):
    direct(Unranked, 500)
    assert [float(time) for shot in moments_of("a.yaml") for kind, time in shot if kind == "overtake"] == pytest.approx(
        [10], abs=0.6
    )


def test_a_duel_keeps_both_fighters_in_the_picture(direct, replay_of):
    assert "a few subjects" in direct(Duel, 300, "--highlights", "20s")[0]
    assert min(subject_share(replay_of(Duel, 300), Duel, "a.yaml", [each]) for each in (0, 1)) > 0.85


def test_a_robot_of_many_parts_is_one_subject_and_is_framed_whole(direct, replay_of):
    said, shots = direct(Snake, 200)
    flown = Flown(replay_of(Snake, 200), Snake, shots, 2)
    ends = [[(x, 0.2, np.sin(x)) for x in (1.37 * time, 1.37 * time - 5.7)] for time in flown.times]
    assert "a few subjects" in said
    assert np.mean([pose.frames(each, 16 / 9).all() for pose, each in zip(flown.poses, ends, strict=True)]) > 0.9


class UpBoard(Board):
    up = "z"


@pytest.mark.parametrize(("game", "flags"), [(Board, ()), (UpBoard, ("--highlights", "25s", "--size", "vertical"))])
def test_a_board_is_whole_upright_and_steady_but_for_a_few_moves_in(game, flags, direct, replay_of):
    said, shots = direct(game, 80, *flags)
    aspect, area = (9 / 16, (0.1, 0.12, 0.9, 0.8)) if flags else (16 / 9, (0, 0.07, 1, 1))
    flown = Flown(replay_of(game, 80), game, shots, 4, size="vertical" if flags else "1080p")
    corners = [(x, 0, z) for x, z in product((-4.45, 4.45), repeat=2)]
    places = np.array([places_of(pose, corners, aspect) for pose in flown.poses])
    whole = ((places >= area[:2]) & (places <= area[2:])).all(axis=(1, 2))
    assert "filmed as a board" in said and 0.45 < whole.mean() < 0.9 and whole[-1]
    assert np.ptp(places[whole], axis=1).max(axis=1).min() > 0.6
    np.testing.assert_allclose(flown.world.stage.axes.outward([pose.axes[0] for pose in flown.poses])[:, 0], 1)
    assert (flown.speeds == 0).mean() > 0.7
    cutting = cutting_of(replay_of(game, 80), game, "a.yaml")
    assert cutting.moments >= 2 and cutting.missed == 0
    assert np.diff(flown.times[9 if flags else 0 :]).min() > 0


class ToldRace(Race):
    def stage(self):
        return rk.Stage(kind=" Board")


def test_a_game_or_a_flag_says_what_kind_of_match_it_is(direct, cli, replay_of):
    assert "as a board" in direct(ToldRace, 200)[0]
    assert "as a crowd" in direct(ToldRace, 200, "--kind", "CROWD")[0]
    assert "a few subjects" in direct(Board, 30, "--kind", "subjects")[0]
    assert "did you mean 'board'" in cli("direct", replay_of(Race), "-o", "b.yaml", "--kind", "bord").stderr
    wrong = type("Wrong", (Race,), {"stage": lambda _: rk.Stage(kind="race")})
    with pytest.raises(rk.ReplaykitError, match=r"Stage\.kind is 'race'; choose from crowd, subjects, board"):
        rk.still(record("a.rkr", wrong, 5), "a.png", at=0, sim=wrong)


@pytest.mark.parametrize("sample", ["duel", "highlands"])
def test_a_crowds_reel_is_varied_and_spends_slow_motion_on_what_is_large(sample, cli):
    replay = SAMPLES / f"{sample}.rkr"
    cli("direct", replay, "--highlights", "45s", "-o", "a.yaml")
    cutting, shots = cutting_of(replay, None, "a.yaml"), YAML(typ="safe").load(Path("a.yaml"))["shots"]
    assert (cutting.missed, cutting.distinct_names) == (0, True)
    assert cutting.rigs >= 3 and cutting.length_ratio >= 2 and cutting.commonest <= 0.5
    assert [shots[number]["name"] for number in (0, 1, -2, -1)] == [
        "the hook",
        "the opening",
        "the climax",
        "the result",
    ]
    assert sum("title" in shot for shot in shots) == 2 and moments_of("a.yaml")[0][0][0] == "explosion"
    ramps = [str(shot["speed"]) for shot in shots if "speed" in shot]
    assert 1 <= len(ramps) == len(set(ramps)) <= 3
    flown = Flown(replay, None, shots, 4)
    slow = [
        pose for pose, (now, then) in zip(flown.poses, pairwise(flown.times), strict=False) if 0 < then - now < 0.15
    ]
    assert min(1.8 / (2 * pose.focus * np.tan(pose.fov / 2)) for pose in slow) > 0.03


@pytest.mark.parametrize(
    ("game", "ticks", "flags"),
    [
        (Race, 500, ("--highlights", "20s")),
        (Duel, 200, ()),
        (Board, 80, ("--highlights", "24s")),
        (Swatches, 200, ("--highlights", "15s")),
    ],
)
def test_cuts_land_on_the_clicks_of_the_music_which_the_script_then_plays(game, ticks, flags, direct, replay_of):
    Path("my music").mkdir()
    clicks = click_track("my music/click: 1.wav", 103, 0.17, 25)
    direct(game, ticks, "--music", "my music/click: 1.wav", *flags)
    cutting = cutting_of(replay_of(game, ticks), game, "a.yaml")
    assert cutting.missed == 0 and len(cutting.cuts) >= 3 and frames_off_beat(cutting.cuts, clicks) < 1
    assert YAML(typ="safe").load(Path("a.yaml"))["audio"]["music"]["file"] == "my music/click: 1.wav"


def test_music_that_is_short_silent_missing_or_not_sound_is_named(direct, cli, replay_of):
    click_track("short.wav", 120, 0, 5)
    click_track("silent.wav", 120, 30, 20)
    assert "short.wav ends at 0:05, before the film does" in direct(Duel, 200, "--music", "short.wav")[0]
    assert "silent.wav has no beat" in direct(Duel, 200, "--music", "silent.wav")[0]
    for music in ("gone.wav", shutil.copy(racing.__file__, "text.wav")):
        result = cli("direct", replay_of(Duel, 200), "--sim", "racing:Duel", "-o", "b.yaml", "--music", music)
        assert result.exit_code == 2 and music in result.stderr and not Path("b.yaml").exists()


class ScoredRace(Race):
    def readouts(self):
        return dict.fromkeys(["Red", "Blue", "Gold", "A long name", "Another"], 1000)


def test_in_a_tall_picture_scores_and_titles_keep_clear_of_a_phones_buttons(replay_of):
    def drawn(title, hud):
        shots = [{"top": "all", "title": [{"text": title, "place": each} for each in ("top_left", "bottom_right")]}]
        return frames(replay_of(ScoredRace), ScoredRace, shots, [0], size="360x640", hud=hud)[0]

    marked = np.argwhere(
        np.abs(drawn("A title that is long enough to wrap round", True) - drawn("", False)).max(axis=2) > 60
    )
    assert (marked.min(axis=0) >= (0.12 * 640 - 1, 35)).all() and (marked.max(axis=0) <= (0.8 * 640, 325)).all()


def shots_for(kind):
    """Return the shots of a.yaml that are for a kind of moment, each with the moment's time."""
    shots = YAML(typ="safe").load(Path("a.yaml"))["shots"]
    found = zip(shots, moments_of("a.yaml"), strict=True)
    return [(shot, float(time)) for shot, moments in found for each, time in moments if each == kind]


class TeamRace(Race):
    """All three are of one team, and Ann and Bo run door to door. The first of them is not the one that wins."""

    winner = property(lambda self: 0 if self.tick >= 440 else None)

    def distances(self):
        t = self.tick / 20
        return (
            [12 * t + 0.05 * (10 - t), 12 * t, 11.5 * t - 8] if t <= 22 else [264 + 30 * (t - 22), 12 * t, 11.5 * t - 8]
        )

    def scene(self):
        (cars,) = super().scene()
        cars.teams[:] = 0
        return [cars]


def test_of_a_teams_racers_the_leader_wins_and_close_rivals_stay_two(direct):
    _, shots = direct(TeamRace, 460, "--highlights", "20s")
    ((finish, _),) = shots_for("finish")
    assert shots[-1]["title"]["text"] == "Bo wins" and "Bo" in str(finish) and finish["name"] == "the climax"
    assert len(shots_for("change of lead")) == 1


class Tank(Restorable):
    name, winner = "tank", None

    def scene(self):
        return [rk.Actors("box", [0], [(0.31 * self.tick, 0.5, 0)], scales=2, headings=1.57, teams=0)]

    def cues(self):
        return [rk.Cues("explosion", [(0.31 * self.tick, 0, 25)], teams=0)] * (self.tick % 70 == 50)


def test_a_blast_far_from_its_subject_is_in_the_picture_with_it(direct, replay_of):
    direct(Tank, 200)
    assert len(shots_for("explosion")) == 3
    for shot, time in shots_for("explosion"):
        flown = Flown(replay_of(Tank, 200), Tank, [shot], 10)
        assert (
            flown.poses[np.abs(flown.times - time).argmin()]
            .frames([(3.1 * time, 0.5, z) for z in (0, 25)], 16 / 9)
            .all()
        )


class Football(Restorable):
    """Six players roam a wide pitch. The first keeps the ball at its feet."""

    name = "football"
    winner = property(lambda self: 0 if self.tick >= 300 else None)

    def places(self):
        angles = self.tick / 10 * np.array([[0.21, 0.17, 0.3, 0.13, 0.26, 0.19], [0.33, 0.29, 0.11, 0.37, 0.15, 0.4]])
        return np.column_stack([22 * np.sin(angles[0] + range(6)), np.zeros(6), 12 * np.cos(angles[1] + range(6))])

    def scene(self):
        ball = self.places()[0] + (2 * np.sin(self.tick / 9), 0.15, 2)
        players = rk.Actors("figure", range(6), self.places(), scales=1.8, teams=[0, 1] * 3)
        return [players, rk.Actors("sphere", [9], [ball], scales=0.3)]

    def stage(self):
        return rk.Stage(teams=["Reds", "Blues"])


def test_a_ball_game_is_no_race_and_keeps_its_ball_in_view(direct, replay_of):
    _, shots = direct(Football, 300, "--highlights", "25s")
    flown, game = Flown(replay_of(Football, 300), Football, shots[:-1], 2), Football(rk.Setup())
    seen = []
    for pose, game.tick in zip(flown.poses, 10 * flown.times, strict=True):
        seen.append(pose.frames(game.scene()[1].positions[0], 16 / 9))
    assert np.mean(seen) > 0.9 and not any(moments_of("a.yaml")) and shots[-1]["title"]["text"] == "Winner: Reds"


class Sliding(Restorable):
    """On a board of scenery, eight pieces of one corner slide a cell in turn, and the sixteenth move wins."""

    name, tick_rate = "sliding", 20
    winner = property(lambda self: 1 if self.tick >= 400 else None)

    def scene(self):
        steps = sum(np.clip((self.tick - 25 * (np.arange(8) + 8 * round) - 10) / 15, 0, 1) for round in (0, 1))
        places = np.column_stack([np.arange(8) % 4 - 4, np.full(8, 0.4), np.arange(8) // 4 * 3 - 4 + steps])
        return [rk.Actors("cone", range(8), places, scales=0.8, teams=np.arange(8) % 2)]

    def stage(self):
        return rk.Stage(scenery=[rk.Actors("box", [0], [(0, -0.05, 0)], scales=[(9, 0.1, 9)])])


class Guard(Restorable):
    name = "guard"

    def scene(self):
        x, z = (np.clip(np.abs((self.tick / 20 + lag) % 4 - 2) - 0.5, 0, 1) * 6 for lag in (0, 1))
        return [rk.Actors("figure", [0], [(x, 0, z)], scales=1.8)]


def test_pieces_that_slide_make_a_board_and_a_guard_on_a_square_beat_does_not(direct, replay_of):
    assert "a few subjects" in direct(Guard, 400)[0]
    said, shots = direct(Sliding, 440)
    assert "as a board" in said and shots_for("winning move") == [(shots[-1], 20)]
    (pose, *_) = Flown(replay_of(Sliding, 440), Sliding, shots, 1).poses
    assert pose.frames([(x, 0, z) for x, z in product((-4.5, 4.5), repeat=2)], 16 / 9).all()


class Glider(Restorable):
    name, jumps = "glider", False

    def scene(self):
        wave = np.sin(self.tick / 4)
        return [
            rk.Actors("box", [0], [(0.43 * self.tick, 3 * (max(wave, 0.3) if self.jumps else wave), 0.1 * self.tick)])
        ]


class Jumper(Glider):
    jumps = True


def test_a_leap_is_from_the_ground(direct):
    for game in (Glider, Jumper):
        direct(game, 120)
        assert bool(shots_for("leap")) == game.jumps
