"""trim, strip, repair and bless keep baked and logged records, or say that they dropped them."""

import json
from pathlib import Path

import pytest
from fairs import Fair, baked_spans, records_of, with_flipped_byte

import replaykit as rk
from replaykit.replay import rewrite
from replaykit.replay.reader import Replay
from replaykit.replay.records import BakedScenes, BakedStage, Logs

WHOLE = [(0, 9), (10, 19), (20, 29), (30, 35)]


def rows_of(cli, path):
    assert cli("table", path, "-o", "rows.jsonl").exit_code == 0
    return list(map(json.loads, Path("rows.jsonl").read_text().splitlines()))


def test_trim_keeps_the_scenes_and_logs_up_to_its_end(fair, cli):
    cli("trim", fair.recorded, "--start", 1.2, "--end", 2.4, "-o", "part.rkr")
    assert baked_spans("part.rkr") == [(0, 9), (10, 19), (20, 24)]
    assert rows_of(cli, "part.rkr") == rows_of(cli, fair.recorded)[12:25]
    assert rk.verify("part.rkr", Fair)


def test_strip_keeps_them_unless_it_is_told_to_unbake(fair, cli):
    cli("strip", fair.recorded, "-o", "small.rkr")
    cli("strip", fair.recorded, "--unbake", "-o", "bare.rkr")
    assert rows_of(cli, "small.rkr") == rows_of(cli, fair.recorded)
    assert not records_of("bare.rkr", BakedStage | BakedScenes)
    assert (Replay("bare.rkr").summary.index.logged, rk.verify("bare.rkr", Fair).status) == (("thought",), "ok")


@pytest.mark.parametrize(
    ("kind", "number", "said", "kept"),
    [
        (BakedScenes, 1, "the baked scenes in it are left out", [WHOLE[0], *WHOLE[2:]]),
        (BakedStage, 0, "all baked scenes are left out", []),
        (Logs, 0, "the logs in it are left out", WHOLE),
    ],
)
def test_repair_says_once_what_a_damaged_record_cost(fair, cli, kind, number, said, kept):
    head, _ = records_of(fair.recorded, kind)[number]
    [warning] = cli("repair", with_flipped_byte(fair.recorded, head), "-o", "whole.rkr").stderr.splitlines()
    assert said in warning
    assert (baked_spans("whole.rkr"), rk.verify("whole.rkr", Fair).ticks) == (kept, 35)


def test_ticks_that_lost_their_scenes_are_named_and_stand_still(fair, cli):
    head, _ = records_of(fair.recorded, BakedScenes)[1]
    cli("repair", with_flipped_byte(fair.recorded, head), "-o", "gap.rkr")
    assert "ticks 10 to 19 have no baked scenes" in cli("table", "gap.rkr", "-o", "rows.csv").stderr
    assert [row["Red"] for row in rows_of(cli, "gap.rkr")[8:22]] == [2, *[3] * 11, 6, 7]


def test_repair_of_a_truncated_replay_keeps_the_whole_chunks(fair, cli):
    head, _ = records_of(fair.recorded, BakedScenes)[2]
    Path("cut.rkr").write_bytes(fair.recorded.read_bytes()[: head.end - 1])
    cli("repair", "cut.rkr", "-o", "whole.rkr")
    assert "its baked scenes end at tick 19 of 29" in cli("table", "whole.rkr", "-o", "rows.csv").stderr


def test_bless_keeps_the_scenes_only_if_the_match_is_the_same(fair):
    class Harder(Fair):
        def step(self, commands):
            super().step(commands)
            self.total += self.tick == 30

    rewrite.bless(Replay(fair.recorded), Path("same.rkr"), Fair)
    with pytest.warns(rk.ReplaykitWarning, match="baked scenes show the old match, so they are left out"):
        rewrite.bless(Replay(fair.recorded), Path("changed.rkr"), Harder)
    assert (baked_spans("same.rkr"), baked_spans("changed.rkr")) == (WHOLE, [])
    for path, sim in (("same.rkr", Fair), ("changed.rkr", Harder)):
        assert (Replay(path).summary.index.logged, rk.verify(path, sim).status) == (("thought",), "ok")
