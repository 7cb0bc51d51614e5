import json
import math
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from planted import HARBOUR, ZOO, Planted

import replaykit as rk
from replaykit.check.cases import Case
from replaykit.core.commands import join_command
from replaykit.fuzzing.shrinking import simpler_values
from replaykit.replay.reader import Replay
from systems import needs_program

SOUND = f"{HARBOUR}:Harbour"
REPAY = 'me.debt -= args["gold"]'
DEBTS = {100: ("borrow", {"gold": 250, "note": "x"}), 400: ("repay", {"gold": 90})}
CHECK = """
import sys
from replaykit.replay.reader import Replay
kinds = {each.kind for commands, _ in Replay(sys.argv[1]).steps() for each in commands}
sys.exit(7 if "rename" in kinds else 3 * bool(kinds))
"""


def faulty(line):
    return Planted("", "", {REPAY: f"{REPAY}\n        {line}"}).plant(Path.cwd())


def record(sim, extra=DEBTS, ticks=500):
    """Bots play, and player 1 gives some more commands."""
    with suppress(ZeroDivisionError), rk.Recorder("long.rkr", sim, seed=9, players=2) as recorder:
        for tick in range(ticks):
            commands = [rk.Command(1, *extra[tick])] if tick in extra else []
            recorder.step(commands + [each for player in (0, 1) for each in recorder.sim.bot(player)])


def commands_in(path="small.rkr"):
    return [(tick, each.player, each.kind, each.args) for tick, each in Case.read(Replay(path)).commands]


@pytest.fixture
def shrink(cli):
    def run(sim, *flags):
        result = cli("shrink", "long.rkr", "--sim", sim, "-o", "small.rkr", "--json", *flags)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return run


def test_a_crash_shrinks_to_the_two_commands_and_the_least_numbers_that_it_needs(shrink):
    record(sim := faulty('1 / (args["gold"] < 37)'))
    report = shrink(sim)
    assert commands_in() == [(1, 1, "borrow", {"gold": 37}), (2, 1, "repay", {"gold": 37})]
    assert (report["kind"], report["done"], Replay("small.rkr").header.setup.seed) == ("crash", True, 0)
    assert "ZeroDivisionError" in rk.verify("small.rkr", sim).traceback and rk.verify("small.rkr", SOUND)


def test_it_does_not_slip_to_another_fault(shrink):
    record(sim := faulty('assert args["gold"] > 50\n        1 / 0'))
    assert "ZeroDivisionError" in shrink(sim)["cause"] and commands_in()[1][3] == {"gold": 51}


def test_a_violation_is_found_in_a_replay_that_verifies(shrink):
    record(sim := ZOO["insurance"].plant(Path.cwd()), {0: ("insure", {}), 300: ("scuttle", {}), 301: ("scuttle", {})})
    assert rk.verify("long.rkr", sim) and shrink(sim)["kind"] == "violation"
    assert [kind for _, _, kind, _ in commands_in()] == ["insure", "sail", "scuttle"]


def test_a_late_fault_keeps_its_ticks_unless_it_may_begin_at_a_keyframe(shrink):
    record(sim := faulty("1 / (self.tick < 350)"))
    assert shrink(sim)["ticks"] == 350
    assert (shrink(sim, "--from-keyframe", "--force")["ticks"], commands_in()) == (1, [(401, 1, "repay", {"gold": 1})])
    assert (Replay("small.rkr").header.first_tick, rk.verify("small.rkr", sim).tick) == (400, 401)


def test_a_difference_from_another_build_shrinks_to_a_plain_replay(shrink, cli):
    record(SOUND)
    other = join_command([sys.executable, "-m", "replaykit", "serve", "--sim", faulty('me.debt += args["gold"] // 10')])
    assert shrink(SOUND, "--against", other)["kind"] == "difference"
    assert [args for *_, args in commands_in()] == [{"gold": 10}] * 2 and rk.verify("small.rkr", SOUND)
    assert cli("diff", "small.rkr", "--sim", SOUND, "--against", other).exit_code == 1


def test_a_command_of_the_users_says_what_fails(shrink):
    record(SOUND, {7: ("rename", {"name": "a; b"})}, ticks=8)
    Path("check.py").write_text(CHECK)
    assert shrink(SOUND, "--run", f"{join_command([sys.executable])} check.py")["cause"] == "the command exits with 7"
    assert commands_in() == [(1, 0, "rename", {})] and rk.verify("small.rkr", SOUND)


def test_at_the_time_limit_it_saves_its_best(shrink):
    record(sim := faulty("1 / 0"))
    assert shrink(sim, "--time", "0")["done"] is False and rk.verify("small.rkr", sim).tick == 401


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "nothing to shrink"),
        pytest.param("--run true", "passes that command", marks=needs_program("true")),
        ("--run nosuchprogram", "cannot run"),
        ("--run a --against b", "not both"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(flags, words, cli):
    record(SOUND, ticks=5)
    result = cli("shrink", "long.rkr", "--sim", SOUND, "-o", "small.rkr", *flags.split())
    assert result.exit_code == 2 and words in result.stderr and not Path("small.rkr").exists()


def test_a_damaged_find_is_damaged(shrink):
    record(sim := faulty("1 / 0"))
    shrink(sim)
    Path("small.rkr").write_bytes(Path("small.rkr").read_bytes()[:-30])
    assert rk.verify("small.rkr", SOUND).status == "truncated"


@pytest.mark.parametrize(
    "value", [999, -7, -0.0, math.nan, -math.inf, 0.123456, "word", b"ab", [[1, "a"], {"k": 2.5}], np.arange(5.0)]
)
def test_simplifying_comes_to_an_end_whichever_way_it_goes(value):
    for choice in (0, -1):
        now = value
        for _ in range(5000):
            if not (simpler := list(simpler_values(now))):
                break
            now = simpler[choice]
        assert not simpler
