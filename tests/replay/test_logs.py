from pathlib import Path

import numpy as np
import pytest

import replaykit as rk
from games import Counter, Restorable, record
from replaykit.replay import logs
from replaykit.replay.logs import LogReader
from replaykit.replay.reader import Replay

SIM = ("--sim", "games:Restorable")


def logged(path="a.rkr", ticks=100):
    with rk.Recorder(path, Restorable, players=2, seed=5, metadata={"by": "me"}) as recorder:
        for tick in range(ticks):
            recorder.log("value", np.float32(tick / 2))
            if tick % 30 == 5:
                recorder.log("plan", None if tick == 65 else f"from {tick}")
                recorder.log("aim", rk.Lines([[(0, 0, 0), (tick, 0, 0)]]))
            recorder.step([command for player in (0, 1) for command in recorder.sim.bot(player)])
    return path


def expected(tick):
    latest = tick - (tick - 5) % 30
    return {"value": tick / 2} | ({} if latest in (-25, 65) else {"plan": f"from {latest}"})


def test_a_value_stands_until_it_is_logged_again_in_any_order_of_ticks(monkeypatch):
    monkeypatch.setattr(logs, "_MOST_BOOKMARKS", 4)
    reader = LogReader(Replay(logged(ticks=400)))
    for tick in [*range(400), *np.random.default_rng(0).integers(0, 400, 100).tolist()]:
        assert reader.readouts(tick) == expected(tick)
        ends = [(each.layer, each.points[1, 0]) for each in reader.drawings(tick)]
        assert ends == ([("aim", tick - (tick - 5) % 30)] if tick >= 5 else [])


def test_logs_change_no_checksum_and_are_listed(cli):
    assert rk.verify(logged(), Restorable)
    paths = "a.rkr", record("b.rkr", Restorable)
    with_logs, without = ([expected.checksum for _, expected in Replay(path).steps()] for path in paths)
    assert with_logs == without
    assert "value, plan, aim" in cli("info", "a.rkr").stdout
    assert cli("dump", "a.rkr").stdout.count('"type": "log"') == 100


@pytest.mark.parametrize("command", [("strip",), ("repair",), ("trim", "--end", 7), ("bless", *SIM)])
def test_rewriting_keeps_logs(cli, command):
    assert cli(command[0], logged(), "-o", "b.rkr", *command[1:]).exit_code == 0
    assert rk.verify("b.rkr", Restorable)
    with rk.Playback("b.rkr", Restorable) as playback:
        assert [playback.readouts for tick in playback if tick < 70] == list(map(expected, range(70)))


def test_a_truncated_replay_keeps_the_logs_that_were_written():
    data = Path(logged()).read_bytes()
    Path("cut.rkr").write_bytes(data[: len(data) * 2 // 3])
    with pytest.warns(rk.ReplaykitWarning, match="using its first"), rk.Playback("cut.rkr", Restorable) as playback:
        playback.seek(playback.ticks - 11)
        assert playback.tick > 30 and playback.readouts == expected(playback.tick)


@pytest.mark.parametrize(("name", "value"), [("", 1), (3, 1), ("a", [1, 2]), ("a", {"b": 1}), ("a", np.zeros(3))])
def test_a_wrong_log_is_refused_and_harms_nothing(name, value):
    with rk.Recorder("a.rkr", Counter) as recorder:
        with pytest.raises(rk.ReplaykitError, match="log"):
            recorder.log(name, value)
        recorder.step()
    assert rk.verify("a.rkr", Counter)


def test_a_playback_is_iterated_and_gives_its_setup_and_each_ticks_commands():
    def commands(tick):
        return [rk.Command((tick - 1) % 4, "add", {"n": tick - 1})] if tick and (tick - 1) % 4 < 2 else []

    with rk.Playback(logged(), Restorable) as playback:
        assert (playback.setup.seed, playback.setup.players, playback.metadata) == (5, 2, {"by": "me"})
        assert [(tick, playback.sim.tick, playback.commands) for tick in playback] == [
            (tick, tick, commands(tick)) for tick in range(101)
        ]
        for tick in (30, 2, 90, 61, 0):
            playback.seek(tick)
            assert playback.commands == commands(tick)


def test_a_logged_grid_that_a_film_would_refuse_is_refused_at_once():
    with rk.Recorder("a.rkr", Counter) as recorder:
        recorder.log("map", rk.Grid([[1, 2]]))
        with pytest.raises(rk.ReplaykitError, match=r"log\('map'\) at tick 0: the grid's shape is \(1, 1\)"):
            recorder.log("map", rk.Grid([[1]]))
        with pytest.raises(rk.ReplaykitError, match="there is no colormap 'nope'"):
            recorder.log("other", rk.Grid([[1]], colormap="nope"))
