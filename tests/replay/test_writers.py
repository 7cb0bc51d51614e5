"""Two writers of one file, and a disk that fills."""

from pathlib import Path

import pytest

import replaykit as rk
import zoo
from games import Counter, Restorable, interruptions, record
from replaykit.core.locks import is_locked_in_place
from replaykit.core.output import atomic_write
from systems import limit_to, needs_rlimits, needs_symlinks


@pytest.mark.parametrize(
    "words",
    [
        "record --sim games:Counter -o a.rkr",
        pytest.param("record --sim games:Counter -o link.rkr", marks=needs_symlinks),
        "host --sim games:Counter --bots 2 --port 0 --duration 0.1 -o a.rkr",
        "strip other.rkr -o a.rkr",
        "bless other.rkr --sim games:Counter -o a.rkr",
    ],
)
def test_a_file_that_is_being_recorded_cannot_be_forced(words, cli):
    record("other.rkr", Counter)
    if "link.rkr" in words:
        Path("link.rkr").symlink_to("a.rkr")
    with rk.Recorder("a.rkr", Counter) as recorder:
        recorder.step(ticks=5)
        result = cli(*words.split(), "--force")
        recorder.step(ticks=5)
    assert result.exit_code == 2 and "is in use" in result.stderr
    assert rk.verify("a.rkr", Counter).ticks == 10
    assert cli(*words.split(), "--force").exit_code == 0
    assert rk.verify("a.rkr", Counter)


def test_a_game_that_fails_as_its_recording_ends_leaves_the_file_closed():
    recorder = rk.Recorder("a.rkr", zoo.CannotSayIfOver)
    with pytest.raises(ZeroDivisionError), recorder:
        recorder.step(ticks=30)
    assert not is_locked_in_place(Path("a.rkr"))


def test_a_copy_that_ends_during_a_recording_of_its_name_is_kept_beside_it():
    with pytest.raises(rk.ReplaykitError, match=r"a-finished\.rkr"), atomic_write(Path("a.rkr")) as draft:
        draft.write_text("the copy")
        recorder = rk.Recorder("a.rkr", Counter)
    recorder.close()
    assert rk.verify("a.rkr", Counter) and Path("a-finished.rkr").read_text() == "the copy"


@pytest.mark.parametrize(
    ("words", "room", "plays"),
    [
        ("record --sim games:Restorable", 2000, True),
        ("record --sim games:Restorable", 50, False),
        ("repair a.rkr", 2000, False),
        ("bless a.rkr --sim games:Restorable", 4200, False),
    ],
)
@needs_rlimits
def test_a_full_disk_says_that_a_file_plays_only_if_it_does(words, room, plays, spawn):
    record("a.rkr", Restorable, 600)
    process = spawn(*words.split(), "-o", "out.rkr", preexec_fn=limit_to("RLIMIT_FSIZE", room))
    said = process.communicate()[1]
    assert (process.returncode, "still plays" in said, Path("out.rkr").exists()) == (5, plays, plays)
    assert "out.rkr: " in said and ".part" not in said


def test_ctrl_c_at_any_line_of_a_step_never_corrupts_the_file():
    statuses = set()
    for interrupting in interruptions():
        with rk.Recorder("a.rkr", Restorable, overwrite=True) as recorder:
            for _ in range(29):
                recorder.step()
            with interrupting:
                recorder.step()  # this one flushes checksums, and keeps a keyframe
        statuses.add(rk.verify("a.rkr", Restorable).status)
    assert statuses == {"ok", "truncated"}


def test_a_program_may_record_over_its_own_unclosed_recording():
    first = rk.Recorder("a.rkr", Counter)
    first.step(ticks=50)
    with rk.Recorder("a.rkr", Counter, overwrite=True) as second:
        second.step(ticks=3)
        with pytest.raises(rk.ReplaykitError, match="closed"):
            first.step()
    assert rk.verify("a.rkr", Counter).ticks == 3
