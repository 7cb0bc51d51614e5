"""Replays that begin at a keyframe."""

import json
import math
import sys
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

import media
import replaykit as rk
from games import Changed, Counter, Fast, Maze, Restorable, Steered, Swatches, record
from replaykit.analysis.scale import measure_world
from replaykit.check import trials
from replaykit.core.progress import no_progress
from replaykit.player.drivers import LocalMatch
from replaykit.player.scrub_cache import ScrubSampler, ScrubTraces
from replaykit.replay.building import build_for
from replaykit.replay.journal import Journal
from replaykit.replay.reader import Replay
from replaykit.replay.writer import Writer
from replaykit.sampling.match import Match
from replaykit.sampling.traces import Traces


@pytest.fixture
def written():
    """Ticks 30 to 100 of a.rkr, in b.rkr."""
    whole = Replay(record("a.rkr", Restorable))
    header = replace(whole.header, opening=whole.keyframe(whole.summary.index[0]))
    writer = Writer(Path("b.rkr"), header, overwrite=False)
    journal = Journal(build_for(header, Restorable), writer, keyframes=True)
    for commands, _ in list(whole.steps())[31:]:
        journal.play(commands)
    writer.close("stopped")
    return Replay("b.rkr")


def test_a_written_opening_is_read_back_and_played_from(written):
    assert (written.header.first_tick, written.header.start_tick) == (30, 30)
    assert (written.summary.ticks, written.summary.letters) == (100, 70)
    steps, whole = list(written.steps()), list(Replay("a.rkr").steps())
    assert steps[0] == ((), whole[30][1]) and steps[1:] == whole[31:]
    assert rk.verify("b.rkr", Restorable).ticks == 70
    assert (rk.verify("b.rkr", Changed).tick, rk.verify("b.rkr", Counter).status) == (57, "incompatible")


def test_playback_iterates_and_seeks_within_it(written):
    with rk.Playback("b.rkr", Restorable) as part, rk.Playback("a.rkr", Restorable) as whole:
        assert part.commands == [] and list(part) == list(range(30, 101))
        for tick in (31, 95, 33, 61):
            part.seek(tick), whole.seek(tick)
            assert (part.sim.cells.tolist(), part.commands) == (whole.sim.cells.tolist(), whole.commands)
        with pytest.raises(rk.ReplaykitError, match="no tick 29; it runs from 30 to 100"):
            part.seek(29)


def test_a_file_that_stops_before_its_opening_ends_is_no_replay(written):
    Path("c.rkr").write_bytes(Path("b.rkr").read_bytes()[: written.beginning.offset - 1])
    verdict = rk.verify("c.rkr", Restorable)
    assert verdict.status == "truncated" and "no replay" in verdict.message


def cut(cli, start, *more, source="a.rkr", out="b.rkr"):
    return cli("trim", source, "--start", f"tick {start}", "--from-keyframe", "-o", out, *more)


def held(path):
    """Return the first tick, and the commands and checksum of each later one."""
    replay = Replay(path)
    return replay.header.first_tick, [(commands, each.checksum) for commands, each in replay.steps()][1:]


def test_trim_says_where_its_file_plays_from(cli):
    record("a.rkr", Restorable, marks={"early": 20, "late": 70})
    plain = cli("trim", "a.rkr", "--start", "tick 65", "-o", "plain.rkr").stdout
    assert "still plays from tick 0" in plain and "--from-keyframe" in plain
    assert "begins at a keyframe, at tick 60" in cut(cli, 65, "--end", "tick 95").stdout
    assert held("b.rkr") == (60, held("a.rkr")[1][60:95])
    facts = json.loads(cli("info", "b.rkr", "--json").stdout)
    assert (facts["first_tick"], facts["start_tick"], facts["ticks"]) == (60, 65, 95)
    assert facts["markers"] == [{"tick": 70, "name": "late"}]
    assert "only ticks 60 to 95" in cli("info", "b.rkr").stdout
    lines = list(map(json.loads, cli("dump", "b.rkr").stdout.splitlines()))
    assert lines[1]["type"] == "opening" and min(line["tick"] for line in lines if "tick" in line) == 60
    assert "index" not in {line["type"] for line in lines}  # the first release would trust one, and not refuse
    assert "runs from 0:06 to 0:09.5" in cut(cli, 59, source="b.rkr", out="c.rkr").stderr


def test_a_keyframe_is_made_within_a_letter_and_logs_that_stand_are_kept(cli):
    with rk.Recorder("a.rkr", Fast, keyframes=False) as recorder:
        recorder.log("gone", 1), recorder.log("kept", 2)
        for n in range(4):
            recorder.step([rk.Command(0, "add", {"n": n})], ticks=50)
            recorder.log("gone", None), recorder.log("n", n)
    assert "no keyframe at or before tick 75" in cut(cli, 75).stderr
    assert cut(cli, 75, "--sim", "games:Fast").exit_code == 0
    assert held("b.rkr") == (75, held("a.rkr")[1][75:])
    assert list(Replay("b.rkr").steps())[1:] == list(Replay("a.rkr").steps())[76:]  # and the digests
    cli("table", "b.rkr", "-o", "b.jsonl", "--sim", "games:Fast")
    rows = list(map(json.loads, Path("b.jsonl").read_text().splitlines()))
    assert rows[0] == {"tick": 75, "seconds": 1.125, "kept": 2, "n": 0} and rows[-1]["n"] == 3


def test_a_keyframe_that_is_far_back_is_used_with_a_warning(cli):
    with rk.Recorder("a.rkr", Restorable) as recorder:
        recorder.step(ticks=30), recorder.step(ticks=300)
    result = cut(cli, 230)
    assert "0:20 before the start" in result.stderr and held("b.rkr")[0] == 30


@pytest.mark.parametrize(
    ("command", "first"),
    [("strip", 30), ("repair", 30), ("trim --start 7", 30), ("trim --start 7 --from-keyframe", 60)],
)
def test_rewriting_keeps_it_playable(command, first, written, cli):
    assert cli(*command.split(), "b.rkr", "-o", "c.rkr").exit_code == 0
    assert held("c.rkr") == (first, held("a.rkr")[1][first:]) and rk.verify("c.rkr", Restorable)


def test_bless_and_diff_count_its_ticks_as_the_match_did(written, cli):
    assert "first changed at tick 57" in cli("bless", "b.rkr", "-o", "c.rkr", "--sim", "games:Changed").stdout
    assert rk.verify("c.rkr", Changed).ticks == 70
    assert cli("diff", "a.rkr", "b.rkr").exit_code == 0
    serve = f"{sys.executable} -m replaykit serve --sim games:Restorable"
    changed = ["b.rkr", "--sim", "games:Changed"]
    for arguments in (["a.rkr", "c.rkr"], changed, [*changed, "--against", serve]):
        found = json.loads(cli("diff", *arguments, "--json").stdout)
        assert (found["tick"], found["commands"][-1]["tick"]) == (57, 57)
    cli("trim", "a.rkr", "--end", "2", "-o", "early.rkr")
    assert "share no tick" in cli("diff", "early.rkr", "b.rkr").stderr


def test_trials_play_from_the_opening(written):
    letters = [commands for commands, _ in written.steps()][1:]
    match = trials.TrialMatch(Restorable, written.header.setup, letters, written.header.opening)
    trace = trials.reference_run(match).trace
    assert [each.checksum for each in trace.values()] == [each.checksum for _, each in written.steps()]
    assert trials.restored_runs(match, trace) is None and trials.restored_at_every_tick(match, trace) == 100
    assert trials.observed_run(match._replace(sim=Changed), trace, "bot").tick == 57


def test_it_is_filmed_in_its_own_times_with_its_game_or_baked(cli, replay_of):
    cut(cli, 30, "--end", "4", source=replay_of(Swatches))
    cli("bake", "b.rkr", "-o", "c.rkr", "--sim", "games:Swatches")
    for path, sim in (("b.rkr", Swatches), ("c.rkr", None)):
        rk.render(path, "a.mkv", sim=sim, size="160x90", fps=2)
        assert (media.frames("a.mkv")[:, 70, 120, 0] / 10 + 25).tolist() == [30, 40]


def test_fog_trails_and_cameras_do_not_look_back_past_it(cli):
    record("a.rkr", Maze, 50, keyframes=False)
    cut(cli, 33, "--sim", "games:Maze")
    Path("s.yaml").write_text("shots:\n- {from: 3, to: 4, follow: {target: all}, trails: all}")
    result = cli(
        "still",
        "b.rkr",
        "--camera",
        "s.yaml",
        "--view",
        0,
        "--at",
        0,
        "--size",
        "64x36",
        "-o",
        "a.png",
        "--sim",
        "games:Maze",
    )
    assert result.exit_code == 0 and "holds the first tick" in result.stderr
    assert cli("share", "b.rkr", "--view", 0, "-o", "a.html", "--sim", "games:Maze").exit_code == 0


def test_its_sightings_begin_at_the_same_tick(cli):
    record("a.rkr", Maze)
    cut(cli, 60)
    cli("sightings", "b.rkr", "--player", 0, "-o", "seen.rkr", "--sim", "games:Maze")
    assert rk.verify("seen.rkr").ticks == 40
    with rk.Playback("seen.rkr") as playback:
        stranger = playback.sim.scene()[-1]
        assert playback.tick == 60 and stranger.positions[0, 0] == pytest.approx(-3.5, abs=0.2)


def test_taking_over_keeps_the_opening(cli, replay_of):
    cut(cli, 30, source=replay_of(Steered))
    with closing(LocalMatch.taking_over(Path("c.rkr"), Replay("b.rkr"), Steered, 0, 45, no_progress)):
        pass
    assert held("c.rkr") == (30, held("b.rkr")[1][:15])


def test_the_window_scrubs_back_to_it_under_fog(cli):
    record("a.rkr", Maze, 50, keyframes=False)
    cut(cli, 33, "--sim", "games:Maze")
    match = Match.open(Replay("b.rkr"), Maze)
    traces = Traces.empty(match.info.tick_rate)
    with ScrubSampler(match, measure_world(match), 0, ScrubTraces(traces, set())) as sampler:
        for time, tick in ((Fraction(4), 40), (Fraction(0), 33)):
            assert sampler.explore(time, math.inf) and sampler.play_toward(time, 5, math.inf, backward=True)
            frame = sampler.frame(time, traces)
            assert frame.tick == tick and frame.fog
