import json
import math
from itertools import pairwise
from pathlib import Path

import pytest

import replaykit as rk
from games import Restorable, Swatches, Walkers, record
from judging import judge, plain_orbit, strongest_moments
from replaykit.analysis.scale import measure_world
from replaykit.director import cuts
from replaykit.director.crowd_moves import SIZES
from replaykit.director.crowd_shots import CrowdShots
from replaykit.director.outline import outline_match
from replaykit.film.inputs import open_film
from replaykit.replay.reader import Replay
from replaykit.replay.recorder import GameRecorder
from replaykit.sampling.match import Match

HIGHLANDS = Path(__file__).parents[2] / "sample_replays/highlands.rkr"


@pytest.mark.parametrize("seed", (1, 2))
def test_the_strongest_moments_are_seen_from_above_ground_and_no_shot_is_empty(seed):
    options = {"units": 1200, "length": 120, "map": ("highlands", "caldera", "atoll")[seed % 3]}
    with GameRecorder("a.rkr", "skirmish", seed=seed, players=4, options=options) as recorder:
        recorder.play_bots(1200)
    moments = strongest_moments("a.rkr")
    directed = judge("a.rkr", None, moments)
    assert (directed.underground, directed.empty) == (0, 0)
    assert directed.seen >= 16
    assert judge("a.rkr", plain_orbit("action", directed.distance), moments).seen <= directed.seen - 3


def test_shots_vary_keep_to_one_side_of_the_line_and_never_jump():
    match = Match.open(Replay(HIGHLANDS))
    outline = outline_match(match, measure_world(match))
    plan = cuts.in_real_time(outline.moments, cuts.marks_of(match.info.start + 3, match.info.end, ()), 36)
    chosen = CrowdShots(outline, 16 / 9, whole_match=True).choose(plan)
    assert all(3 <= cut.duration <= 8 for cut in plan)
    assert all(cut.start + 0.3 <= moment.time <= cut.end - 0.2 for cut in plan for moment in cut.moments)
    assert {each.move.size for each in chosen} == set(SIZES) and len({each.move.style for each in chosen}) >= 5
    same_fight = [(a, b) for a, b in pairwise(chosen) if math.dist(a.content.centre, b.content.centre) < 50]
    assert len(same_fight) >= 3
    for a, b in same_fight:
        leaving, arriving = a.move.bearings[-1], b.move.bearings[0]
        if "top down" not in (a.move.style, b.move.style):
            assert math.sin(leaving - a.content.line) * math.sin(arriving - a.content.line) > 0
        turned = abs(math.remainder(arriving - leaving, math.tau))
        assert turned >= math.radians(29.9) or not 1 / 1.2 < b.move.span / a.move.span < 1.2


@pytest.mark.parametrize(("length", "seconds"), [("45s", 45), ("7.3", 7.3), ("1:59.999", 119.999)])
def test_a_reel_is_exactly_as_long_as_asked(length, seconds, cli):
    assert cli("direct", HIGHLANDS, "--highlights", length, "-o", "reel.yaml").exit_code == 0
    with open_film(HIGHLANDS, camera="reel.yaml") as film:
        assert float(film.edit.timeline.length) == seconds
        assert any(key.speed < 0.5 for shot in film.edit.script.shots for key in shot.speed or ())


def test_the_same_replay_gives_the_same_commented_script_which_render_uses(spawn, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "1")  # this process has another
    assert spawn("direct", HIGHLANDS, "-o", "1.yaml").wait() == 0
    text = Path("1.yaml").read_text()
    assert text.count("  # ") == text.count("- name:") and "Red wins" in text
    with open_film(HIGHLANDS, camera="1.yaml") as written, open_film(HIGHLANDS) as unscripted:
        assert unscripted.plan().edit.script.shots == written.edit.script.shots
        timeline = written.edit.timeline
        assert all(timeline.replay_time(take, 0) == take.start for take in timeline.takes)


def test_without_cues_it_follows_motion(cli):
    class Runner(Restorable):
        def scene(self):
            return [rk.Actors("box", range(50), [(200 + self.tick % 20, 0, 0), *((-n, 0, n % 7) for n in range(49))])]

    match = Match.open(Replay(record("a.rkr", Runner, 200)), Runner)
    moments = outline_match(match, measure_world(match)).moments
    assert len(moments) >= 4
    assert all(moment.kind == "motion" and moment.place[0] >= 200 for moment in moments)


@pytest.mark.parametrize(("game", "ticks"), [(Walkers, 1), (Walkers, 95), (Walkers, 333), (Swatches, 200)])
def test_any_match_gets_a_script_of_its_own_length(game, ticks, cli):
    record("a.rkr", game, ticks)
    sim = ("--sim", f"games:{game.__name__}")
    assert cli("direct", "a.rkr", "-o", "a.yaml", *sim).exit_code == 0
    report = json.loads(cli("camera", "check", "a.yaml", "--replay", "a.rkr", "--json", *sim).stdout)
    assert (report["seconds"], report["warnings"]) == (ticks / 10, [])


def test_a_script_that_may_hold_edits_is_kept(cli, replay_of):
    Path("a.yaml").write_text("mine")
    assert cli("direct", replay_of(Walkers), "-o", "a.yaml", "--sim", "games:Walkers").exit_code == 2
    assert Path("a.yaml").read_text() == "mine"
