"""An episode's metadata, logs and return, and how `info` shows them."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import replaykit as rk
from environments import Dice, run
from games import Counter, record
from replaykit.adapters.gymnasium import RecordReplay
from replaykit.replay.reader import Replay
from replaykit.replay.records import End
from replaykit.replay.rewrite import bless
from systems import native


def recorded(*arguments, **options):
    return RecordReplay(gym.make("test/Dice-v0"), "runs", *arguments, check=False, **options)


def result_of(path):
    replay = Replay(path)
    assert replay.scan() == replay.summary
    return replay.summary.result


def test_metadata_is_read_at_each_reset():
    metadata = {"checkpoint": "a"}
    run(recorded(metadata=metadata), 2, after=lambda *_: metadata.update(checkpoint="b"))
    run(env := recorded(lambda number: number == 2, metadata=lambda number: {"number": number}))
    found = [Replay(f"runs/episode-{number}.rkr").header.metadata for number in range(3)]
    assert found == [{"checkpoint": "a"}, {"checkpoint": "b"}, {"number": 2}]
    assert env.metadata is env.unwrapped.metadata


def test_bad_metadata_is_refused_at_once_or_is_a_warning_later():
    for metadata in ("name", {"path": Path()}, {"notes": "x" * 300_000}):
        with pytest.raises(rk.ReplaykitError, match="metadata"):
            recorded(metadata=metadata)
    with pytest.warns(rk.ReplaykitWarning, match="episode-0.rkr has no metadata: ZeroDivisionError"):
        run(recorded(metadata=lambda number: 1 / number), 1)
    assert rk.verify("runs/episode-0.rkr").ticks == 6


def test_metadata_that_is_too_large_does_not_cost_the_episode():
    with pytest.warns(rk.ReplaykitWarning, match="episode-0.rkr has no metadata: metadata would take 2,000,0"):
        run(recorded(metadata=lambda _: {"notes": "x" * 2_000_000}), 1)
    assert result_of("runs/episode-0.rkr") == {"return": 6}


def test_logs_stand_at_their_ticks_even_after_the_last_step():
    with recorded(lambda number: number != 1) as env:
        env.log("early", 1)
        env.reset()
        for tick in range(1, 7):
            env.step(0)
            env.log("value", np.float32(tick))
        env.log("verdict", "won")
        assert Replay("runs/episode-0.rkr").summary.index.logged == ("value", "verdict")
        env.reset(), env.log("unrecorded", 1)
        env.reset(), env.step(0), env.log("unfinished", 1)
    env.log("closed", 1)
    with rk.Playback("runs/episode-0.rkr") as playback:
        playback.seek(5)
        assert playback.readouts == {"reward": 1, "return": 5, "value": 5}
        playback.seek(6)
        assert playback.readouts == {"reward": 1, "return": 6, "value": 6, "verdict": "won"}
    assert rk.verify("runs/episode-0.rkr") and result_of("runs/episode-0.rkr") == {"return": 6}
    assert Replay("runs/episode-2.rkr").summary.index.logged == ("unfinished",)


def test_a_fault_in_a_log_is_a_warning_and_the_recording_goes_on():
    with recorded() as env:
        env.reset()
        with pytest.warns(rk.ReplaykitWarning, match=r"episode-0.rkr lacks a log: log\('x'\) takes a number"):
            env.log("x", object())
        for _ in range(6):
            env.step(0)
        Path("runs/episode-0.rkr").rename("moved.rkr")
        with pytest.warns(rk.ReplaykitWarning, match="episode-0.rkr lacks a log"):
            env.log("x", 1)
    assert rk.verify("moved.rkr").ticks == 6 and not list(Path("runs").iterdir())


def test_rewriting_keeps_a_return_only_while_it_is_right(cli, monkeypatch):
    run(recorded(), 1)
    for name, words, result in [
        ("strip", [], {"return": 6}),
        ("repair", [], {"return": 6}),
        ("trim", ["--start", "0.1"], {"return": 6}),
        ("trim", ["--end", "0.1"], {}),
    ]:
        assert cli(name, "runs/episode-0.rkr", "-o", "out.rkr", "--force", *words).exit_code == 0
        assert result_of("out.rkr") == result
    monkeypatch.setattr(Dice, "step", lambda env, _: (0, 0.5, False, False, {}))
    bless(Replay("runs/episode-0.rkr"), Path("out.rkr"), None)  # the command's worker would lack the patch
    assert result_of("out.rkr") == {"return": 3}


def test_a_step_that_was_interrupted_leaves_no_return(monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    with recorded() as env:
        env.reset(), env.step(0)
        monkeypatch.setattr(Dice, "extra", interrupt)
        with pytest.raises(KeyboardInterrupt):
            env.step(0)
    assert result_of("runs/episode-0.rkr") == {}


@pytest.mark.parametrize("result", [[1], {"return": "1"}, {1: 1}, {"return": 10**400}])
def test_an_end_has_a_result_only_of_named_numbers(result):
    body = End("stopped", 0, 0, 0).encode()
    assert "result" not in body
    with pytest.raises(ValueError, match="result"):
        End.decode(body | {"result": result})


def test_info_shows_the_return_and_lists_a_folder_from_best_to_worst(cli, monkeypatch):
    rewards = [-1, float("nan"), 2.5, 0]
    step = Dice.step
    monkeypatch.setattr(Dice, "step", lambda env, action: (0, env.reward, *step(env, action)[2:]))
    env = recorded(metadata=lambda number: {"note\x1b[2J": f"[red]{number}\n"})
    run(env, 4, before=lambda bare, number: setattr(bare, "reward", rewards[number]))
    record("runs/match.rkr", Counter)
    Path("runs/cut.rkr").write_bytes(Path("runs/episode-0.rkr").read_bytes()[:-3])
    Path("runs/bad.rkr").write_text("no replay")

    assert ["return", "15"] in [line.split() for line in cli("info", "runs/episode-2.rkr").stdout.splitlines()]
    assert json.loads(cli("info", "runs/episode-2.rkr", "--json").stdout)["return"] == 15
    listed = cli("info", "runs")
    head, *rows = map(str.split, listed.stdout.splitlines())
    order = [
        native(f"runs/{name}.rkr") for name in ("episode-2", "episode-3", "episode-0", "cut", "episode-1", "match")
    ]
    assert head == ["replay", "of", "ticks", "length", "return", "ending", "metadata"]
    assert [row[0] for row in rows] == order and "truncated" in rows[3]
    assert rows[0][1:] == ["test/Dice-v0", "6", "0:00.2", "15", "finished", r'note\x1b[2J="[red]2\n"']
    assert (
        listed.exit_code == cli("info", "runs/bad.rkr").exit_code != 0
        and native("runs/bad.rkr: no replay") in listed.stderr
    )
    assert native("the best is runs/episode-2.rkr (15) and the worst is runs/episode-0.rkr (-6)") in listed.stderr
    *found, bad = json.loads(cli("info", "runs", "--json").stdout)
    assert [each["path"] for each in found] == order and bad.keys() == {"path", "error"}
    several = cli("info", "runs/episode-0.rkr", "runs/episode-3.rkr", "--json")
    assert several.exit_code == 0 and [each["return"] for each in json.loads(several.stdout)] == [0, -6]


def test_info_names_a_best_episode_only_among_those_that_can_be_compared(cli):
    def note_after(name, limit, outer_limit=99):
        env = RecordReplay(gym.make(name, max_episode_steps=limit), "runs", check=False)
        run(gym.wrappers.TimeLimit(env, outer_limit), 1)
        return " ".join(cli("info", "runs").stderr.split())

    assert note_after("test/Dice-v0", 2) == note_after("test/Dice-v0", 2) == ""
    assert native("the best is runs/episode-0-3.rkr (3)") in note_after("test/Dice-v0", 3)
    assert note_after("test/Dice-v0", 9, 4).endswith("leaves out 1 episode that the environment did not end itself.")
    assert note_after("CartPole-v1", 5) == ""


def test_info_on_a_folder_with_no_replays_says_so(cli):
    Path("runs").mkdir()
    assert "a folder with no .rkr file" in cli("info", "runs").stderr
