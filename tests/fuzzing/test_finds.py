"""A fault that a hunt meets is reported, and its find fails `verify` for just as long as the fault is there."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import replaykit as rk
from counters import game_with
from replaykit.check.cases import Case, Timed
from replaykit.check.examining import Examined, examine, keyframe_at
from replaykit.check.faults import FIND_KEY, Examination, Find, GameFault
from replaykit.check.judge import Judge
from replaykit.core.commands import join_command
from replaykit.core.errors import ContractError
from replaykit.core.packing import pack, unpack
from replaykit.core.progress import no_progress
from replaykit.core.values import canonical, plain
from replaykit.fuzzing.corpus import Corpus
from replaykit.fuzzing.finds import FailingCase
from replaykit.fuzzing.hunt import _Finds
from replaykit.fuzzing.planning import HuntPlan, Planner
from replaykit.fuzzing.sorties import Suspect, fly_in
from replaykit.replay.reader import Replay, read_keyframe
from replaykit.replay.records import Header, sums_of
from replaykit.workers.pool import Shipment
from replaykit.workers.process import Worker

CASE = Case(Header("counter", 1, 10, rk.Setup(0, 1)), 3, (Timed(3, rk.Command(0, "go")),))
HANG = GameFault("hang", frozenset(["hang"]), 3, "hung")
RAISES = "def obey(self, command):\n    1 / 0\n"


def written(kind=None, case=CASE):
    """Return the path of a case's replay, which is a find if it has a kind."""
    sums = sums_of([each.checksum for each in examine(case, game_with("", "sound"), Examination()).states])
    case.write(Path("a.rkr"), sums, Find(kind, "why", Examination(), ()).metadata() if kind else {})
    return "a.rkr"


def test_a_hang_in_refuse_leaves_the_command_that_was_asked_about():
    sim = game_with("def refuse(self, command):\n    time.sleep(30)")
    plan = HuntPlan(seed=1, seconds=60, runs=1, players=[1], timeout=1)
    with Worker() as worker:
        haul = fly_in(worker, Shipment(sim), None, next(Planner(plan, Corpus(), [CASE.header], [])))
    assert [(fault.kind, len(case.commands)) for case, fault in haul.suspects] == [("hang", 1)]


def test_verify_holds_a_hang_to_the_timeout_that_it_was_found_with():
    sim = game_with("def obey(self, command):\n    time.sleep(30)")
    with Judge(game_with("", "sound"), 0.2) as judge:
        FailingCase(judge, CASE, HANG, Examination()).save(Path("a.rkr"))
    assert "hung" in rk.verify("a.rkr", sim).message


def test_a_hang_keeps_its_arguments():
    case = replace(CASE, commands=(Timed(3, rk.Command(0, "go", {"n": 999})),))
    failure = FailingCase(Judge(None, 1), case, HANG, Examination())
    failure.examine = lambda tried: Examined(tried, HANG if tried.commands else None)
    assert failure.shrink(60, no_progress) and failure.case.commands == (Timed(1, case.commands[0].command),)


def test_a_crash_that_comes_and_goes_is_tried_again():
    sim = game_with("runs = []\ndef obey(self, command):\n    self.runs.append(1)\n    assert len(self.runs) != 2")
    assert rk.verify(written("crash"), sim).status == "crashed"


def test_a_find_ends_where_the_mended_game_finishes():
    assert rk.verify(written("crash"), game_with(RAISES + "finished = property(lambda self: self.tick >= 2)"))


def test_a_bot_whose_command_cannot_be_stored_fails_again():
    sim = game_with("def bot(self, player):\n    return [rk.Command(player, 'go', {'n': object()})]")
    assert "cannot be stored" in examine(CASE, sim, Examination(looks=True)).fault.cause


def test_a_failing_bot_hides_no_other_fault():
    sim = game_with(RAISES + "def bot(self, player):\n    raise KeyError")
    with Judge(sim, 60) as judge:
        finds = _Finds(judge, Path.cwd())
        finds.confirm(Suspect(CASE, examine(CASE, sim, Examination()).fault))
    assert [each.fault.cause.split()[0] for each in finds.failures] == ["bot()", "step()"]


def test_a_crash_in_only_some_orders_of_a_set_is_saved_as_such():
    sim = game_with("def obey(self, command):\n    import os\n    assert os.environ.get('PYTHONHASHSEED') == '1'")
    with Judge(sim, 60) as judge:
        finds = _Finds(judge, Path.cwd())
        finds.confirm(Suspect(CASE, examine(CASE, game_with(RAISES, "other"), Examination()).fault))
        finds.audit([], 0)
    assert [each.name.partition("-")[0] for each in Path.cwd().glob("*.rkr")] == ["hash_order"]


def test_ticks_are_counted_from_a_replays_keyframe(cli):
    opening = read_keyframe(keyframe_at(replace(CASE, last_tick=50), game_with("", "early"), Examination()))
    late = Case(replace(CASE.header, opening=opening), 53, (Timed(53, rk.Command(0, "go")),))
    assert rk.verify(written("crash", late), game_with(RAISES, "raises")).ticks == 2
    assert rk.verify("a.rkr", game_with("", "mended")).ticks == 3
    dies = game_with("def obey(self, command):\n    import os\n    os._exit(3)")
    (verdict,) = json.loads(cli("verify", written(None, late), "--sim", dies, "--json").stdout)
    assert (verdict["ticks"], verdict["tick"]) == (2, 53)


def test_trim_will_not_cut_a_find_and_bless_keeps_it_one(cli):
    assert "is a find" in cli("trim", written("crash"), "--end", "0.2", "-o", "b.rkr").stderr
    assert cli("bless", "a.rkr", "--sim", game_with(""), "-o", "b.rkr").exit_code == 0
    assert FIND_KEY in Replay("b.rkr").header.metadata


def test_two_builds_are_compared_under_the_replays_own_rules(cli):
    versions = "rules_version, oldest_rules_version = 2, 1\n"
    sim = game_with(versions + "def obey(self, command):\n    self.total += self.setup.rules_version - 1")
    same = join_command([sys.executable, "-m", "replaykit", "serve", "--sim", sim])
    assert "plays the same" in cli("shrink", written(), "--sim", sim, "--against", same, "-o", "b.rkr").stderr
    assert examine(CASE, sim, Examination()).case.header.rules_version == 2


def test_a_record_array_of_too_many_dimensions_is_named():
    array = unpack(pack(np.zeros((1,) * 32, [("a", "u1", (1,) * 32), ("b", "u1")])[..., None]))
    for use in (canonical, lambda value: plain(value, "it")):
        with pytest.raises(ContractError, match="more dimensions"):
            use(array)
