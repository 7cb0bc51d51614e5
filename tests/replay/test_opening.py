"""Replays that begin at a keyframe."""

from dataclasses import replace
from pathlib import Path

import pytest

import replaykit as rk
from games import Changed, Counter, Restorable, record
from replaykit.replay.building import build_for
from replaykit.replay.journal import Journal
from replaykit.replay.reader import Replay
from replaykit.replay.writer import Writer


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
