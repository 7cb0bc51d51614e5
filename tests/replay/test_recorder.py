import functools
from pathlib import Path

import numpy as np
import pytest

import replaykit as rk
from games import Counter, Crashing, Restorable, record
from replaykit.replay.reader import Replay


class Listener(Counter):
    def step(self, commands):
        self.heard = list(commands)


def test_an_attached_game_writes_the_same_file_as_an_owned_one():
    record("owned.rkr", Restorable)
    setup = rk.Setup(seed=5, players=2)
    game = Restorable(setup)
    with rk.Recorder.attach("attached.rkr", game, setup) as recorder:
        for _ in range(100):
            with recorder.tick(game.bot(0) + game.bot(1)) as commands:
                game.step(commands)
    assert list(Replay("attached.rkr").steps()) == list(Replay("owned.rkr").steps())
    assert rk.verify("attached.rkr", Restorable).ticks == 100


def test_the_live_game_gets_a_command_as_it_will_be_read_back():
    action = np.array([0.1], np.float32)
    with rk.Recorder("a.rkr", Listener) as recorder:
        recorder.step([rk.Command(np.int64(0), "act", {"to": (1, {2}), "action": action, "big": 2**100})])
    with rk.Playback("a.rkr", Listener) as playback:
        playback.step()
    for (command,) in (recorder.sim.heard, playback.sim.heard):
        assert (type(command.player), command.args["to"], command.args["big"]) == (int, [1, [2]], 2**100)
        assert command.args["action"].dtype == np.float32
        assert command.args["action"] is not action


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (rk.Command(2, "add"), "from player 2"),
        (rk.Command(0, "add", {"n": print}), "cannot be stored"),
        (rk.Command(0, "add", {"n": bytes(2**20)}), "limit is 1,048,576"),
        ((0, "add"), "list of rk.Command"),
    ],
)
def test_a_bad_command_is_refused_before_the_step_and_recording_goes_on(command, message):
    with rk.Recorder("a.rkr", Counter, players=2) as recorder:
        with pytest.raises(rk.ReplaykitError, match=message):
            recorder.step([command])
        recorder.step()
    assert (recorder.sim.tick, rk.verify("a.rkr", Counter).ticks) == (1, 1)


def test_the_replay_of_a_crash_crashes_at_the_same_tick():
    with pytest.raises(ZeroDivisionError):
        record("a.rkr", Crashing)
    verdict = rk.verify("a.rkr", Crashing)
    assert (verdict.status, verdict.tick, verdict.ticks) == ("crashed", 23, 22)
    assert Replay("a.rkr").summary.reason == "crashed"
    assert rk.verify("a.rkr", Restorable).status == "ok"


def test_a_recording_is_replaced_only_on_request():
    Path("a.rkr").write_text("precious")
    with pytest.raises(rk.ReplaykitError, match="--force"):
        record("a.rkr", Counter)
    assert Path("a.rkr").read_text() == "precious"
    assert rk.verify(record("a.rkr", Counter, overwrite=True), Counter)


def test_any_callable_will_do_and_is_told_its_rules_version():
    class Versioned(Counter):
        rules_version, oldest_rules_version = 3, 2

    for number, factory in enumerate((Versioned, functools.partial(Versioned), lambda setup: Versioned(setup))):
        with rk.Recorder(f"{number}.rkr", factory) as recorder:
            assert recorder.sim.setup.rules_version == 3


@pytest.mark.parametrize(
    ("member", "value"),
    [
        ("tick_rate", 0.5),
        ("tick_rate", 1001),
        ("name", None),
        ("state", None),
        ("rules_version", -1),
        ("rules_version", 2**53 + 1),
        ("oldest_rules_version", 2),
        ("oldest_rules_version", None),
    ],
)
def test_a_broken_contract_is_named_and_writes_nothing(member, value):
    with pytest.raises(rk.ReplaykitError, match=f"Broken has.* {member}"):
        rk.Recorder("a.rkr", type("Broken", (Counter,), {member: value}))
    assert not Path("a.rkr").exists()


def test_keyframes_keep_within_a_megabyte_a_minute():
    class Heavy(Restorable):
        def state(self):
            return super().state() | {"noise": np.random.default_rng(self.tick).bytes(200_000)}

    replay = Replay(record("a.rkr", Heavy, 1200))
    assert len(replay.summary.index) >= 8
    assert replay.path.stat().st_size < 2.05e6


def test_fields_may_come_and_go():
    class Growing(Restorable):
        def state(self):
            return super().state() | {f"extra {self.tick // 7}": 1}

    assert rk.verify(record("a.rkr", Growing), Growing).ticks == 100
    assert rk.verify("a.rkr", Restorable).fields == ("extra 0",)


def test_the_state_is_asked_for_once_a_tick():
    class Asked(Counter):
        times = 0

        def state(self):
            self.times += 1
            return super().state()

    with rk.Recorder("a.rkr", Asked) as recorder:
        recorder.step(ticks=3)
    assert recorder.sim.times == 4


def test_a_games_stop_iteration_reaches_the_caller_as_it_is():
    class Scripted(Counter):
        def step(self, commands):
            next(iter(()))

    with pytest.raises(StopIteration), rk.Recorder("a.rkr", Scripted) as recorder:
        recorder.step()


@pytest.mark.parametrize("version", [-1, 2**64, 1.0])
def test_a_setup_with_a_rules_version_that_no_file_can_hold_is_refused(version):
    setup = rk.Setup(rules_version=version)
    with pytest.raises(rk.ReplaykitError, match="from 0 to 2"):
        rk.Recorder.attach("a.rkr", Counter(setup), setup)
    assert not Path("a.rkr").exists()


def test_the_highest_rules_version_verifies():
    game = type("Late", (Counter,), {"rules_version": np.int64(2**53)})
    assert rk.verify(record("a.rkr", game), game)


@pytest.mark.parametrize("command", ["record", "host --bots 2 --port 0 --speed 20"])
def test_selftest_is_pointed_to_when_a_bot_changes_the_state(command, cli):
    Path("meddler.py").write_text(
        "import games\nclass Game(games.Counter):\n    def bot(self, player): self.total += self.tick >= 7; return []"
    )
    said = cli(*command.split(), "-o", "a.rkr", "--sim", "meddler.py:Game", "--duration", "2s").stderr
    assert said.count("warning") == 1 and "changed the state at tick" in said and "replaykit selftest" in said
    assert "warning" not in cli(*command.split(), "-o", "b.rkr", "--sim", "games:Counter", "--duration", "2s").stderr
