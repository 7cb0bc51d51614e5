import binascii
import contextlib
import io
import json
import signal
import subprocess
import sys
from pathlib import Path

import msgpack
import numpy as np
import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import media
import replaykit as rk
from games import Counter, Restorable, Swatches, record
from replaykit.replay import container, rewrite
from replaykit.replay.describe import listing
from replaykit.replay.reader import Replay
from replaykit.replay.record_order import RecordOrder
from replaykit.replay.records import Keyframe, Letters
from replaykit.replay.writer import encode
from systems import limit_to, linux_only, needs_rlimits, needs_signals


@pytest.fixture
def whole(replay_of):
    """A replay with every kind of record: its bytes, and its records."""
    path = replay_of(Restorable, 42)
    return path.read_bytes(), list(Replay(path).records(RecordOrder(), thorough=True))


def saved(data, name="a.rkr"):
    Path(name).write_bytes(data)
    return name


@pytest.mark.filterwarnings("ignore::replaykit.ReplaykitWarning")
def test_cut_at_every_byte_it_is_truncated_and_all_its_whole_letters_play_and_repair(whole):
    data, records = whole
    for length in range(len(data)):
        verdict = rk.verify(saved(data[:length]), Restorable)
        assert verdict.status == "truncated"
        assert verdict.message.startswith("no replay") == (length < records[0][0].offset)
        if length >= records[0][0].offset:
            letters = sum(isinstance(record, Letters) and frame.end <= length for frame, record in records)
            with rk.Playback("a.rkr", Restorable) as playback:
                playback.seek(playback.ticks)
                assert playback.sim.tick == letters
            if length % 5 == 0:  # each repair syncs the disk
                assert rewrite.repair(Replay("a.rkr"), Path("b.rkr")).ticks == letters
                assert rk.verify("b.rkr", Restorable)


def test_a_truncated_replay_renders(replay_of):
    saved(replay_of(Swatches).read_bytes()[: Replay(replay_of(Swatches)).beginning.offset + 1000])
    with pytest.warns(rk.ReplaykitWarning, match="using its first"):
        rk.render("a.rkr", "a.mkv", sim=Swatches, size="32x18", fps=10)
    assert len(media.frames("a.mkv")) == Replay("a.rkr").summary.ticks > 20


def test_a_bit_flipped_in_any_byte_is_corrupt(whole):
    data, _ = whole
    for place in range(len(data)):
        for bit in {place % 8, 7}:
            damaged = data[:place] + bytes([data[place] ^ 1 << bit]) + data[place + 1 :]
            assert rk.verify(saved(damaged), Restorable).status == "corrupt", (place, bit)


def test_repair_steps_over_a_damaged_keyframe_and_stops_at_a_damaged_letter(whole, cli):
    data, records = whole
    for kind, ticks in ((Keyframe, 42), (Letters, 41)):
        place = [frame.offset + 9 for frame, record in records if isinstance(record, kind)][-1]
        result = cli("repair", saved(data[:place] + b"\xc1" + data[place + 1 :]), "-o", "b.rkr", "--force")
        assert "is damaged" in result.stderr
        assert (rk.verify("b.rkr", Restorable).status, Replay("b.rkr").summary.ticks) == ("ok", ticks)


def test_a_keyframe_that_is_not_its_ticks_state_is_found(whole):
    data, records = whole
    frame, keyframe = next(pair for pair in records if isinstance(pair[1], Keyframe))
    forged = encode(Keyframe(keyframe.tick, keyframe.checksum, keyframe.state | {"tick": 31}))
    verdict = rk.verify(saved(data[: frame.offset] + forged + data[frame.end :]), Restorable)
    assert (verdict.status, verdict.tick) == ("corrupt", 30)


def test_the_earliest_fault_wins(replay_of):
    saved(replay_of(Restorable).read_bytes()[:-5])
    assert rk.verify("a.rkr", "games:Changed").status == "diverged"


def record_apart(body, **options):
    program = f"import os, signal, replaykit as rk, games, zoo\n{body}"
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, **options)


@needs_signals
def test_a_killed_recorder_loses_no_letter_that_it_stepped():
    done = record_apart(
        "r = rk.Recorder('a.rkr', games.Counter)\nfor _ in range(37): r.step()\nos.kill(os.getpid(), signal.SIGKILL)"
    )
    assert (done.returncode, Replay("a.rkr").summary.ticks) == (-signal.SIGKILL, 37)


@needs_signals
def test_a_segfault_leaves_a_replay_that_segfaults_at_that_tick(cli):
    assert record_apart("games.record('a.rkr', zoo.Segfaults)").returncode == -signal.SIGSEGV
    (verdict,) = json.loads(cli("verify", "a.rkr", "--sim", "zoo:Segfaults", "--json").stdout)
    assert (verdict["status"], verdict["tick"]) == ("crashed", 30)


@needs_rlimits
def test_a_full_disk_leaves_a_readable_file_and_no_step_without_its_letter():
    body = """
with rk.Recorder('a.rkr', games.Counter) as r:
    for _ in range(500):
        try: r.step()
        except rk.ReplaykitError as error: code = error.exit_code
print(r.sim.tick, code)"""
    done = record_apart(body, preexec_fn=limit_to("RLIMIT_FSIZE", 2000))
    assert done.stdout.split() == [str(Replay("a.rkr").summary.ticks), "5"]
    assert rk.verify("a.rkr", Counter).status == "truncated"


@linux_only("it limits the address space")
def test_hostile_files_are_refused_under_a_1_gb_cap(whole, spawn, cli):
    data, records = whole
    opening = data[: records[0][0].end]

    def bomb(size):
        with zstandard.ZstdCompressor(1).stream_writer(packed := io.BytesIO(), size=size, closefd=False) as writer:
            for _ in range(size // 2**24):
                writer.write(bytes(2**24))
        return packed.getvalue()

    def claiming(tag, length):
        head = bytes([tag]) + length.to_bytes(4, "little")
        return head + binascii.crc_hqx(head, 0xFFFF).to_bytes(2, "little")

    hostile = {
        "length": (claiming(0x82, 2**32 - 1), "corrupt"),
        "keyframe-length": (claiming(0x04, 2**30), "truncated"),
        "bomb": (container.framed(0x44, bomb(2**29), level=0), "corrupt"),
        "nesting": (container.framed(0x04, b"\x91" * 900_000), "corrupt"),
        "headers": (container.framed(0x04, b"\xdd\x00\x0f\x00\x00" * 200_000), "corrupt"),
        "ticks": (container.framed(0x82, msgpack.packb([0, [65_535] * 100_000])), "corrupt"),
        "shape": (
            container.framed(0x04, msgpack.packb(msgpack.ExtType(1, b"\x0f\0\0\0" + msgpack.packb(["<f8", [2**60]])))),
            "corrupt",
        ),
    }
    for name, (tail, _) in hostile.items():
        saved(opening + tail, f"{name}.rkr")
    cap = {"preexec_fn": limit_to("RLIMIT_AS", 10**9)}
    verdicts = json.loads(spawn("verify", ".", "--sim", "games:Restorable", "--json", **cap).communicate()[0])
    assert {Path(each["path"]).stem: each["status"] for each in verdicts} == {
        name: status for name, (_, status) in hostile.items()
    }
    assert not any("memory" in each["message"] for each in verdicts)

    record("absurd.rkr", type("Fake", (Counter,), {"name": "skirmish"}), 1, options={"units": 10**15})
    (verdict,) = json.loads(spawn("verify", "absurd.rkr", "--json", **cap).communicate()[0])
    assert verdict["status"] == "incompatible" and "units" in verdict["message"]


def test_a_state_that_packs_very_well_is_still_stored():
    class Sparse(Restorable):
        def state(self):
            return super().state() | {"void": np.zeros(2**23, np.uint8)}

    assert rk.verify(record("a.rkr", Sparse, 31), Sparse)
    assert len(Replay("a.rkr").summary.index) == 1


@pytest.mark.parametrize(
    ("mangle", "status", "cause"),
    [
        (lambda data: b"", "truncated", "the file is empty"),
        (lambda data: b"\0\0\0 ftypisom" + data, "corrupt", "it is a video"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "corrupt", "git lfs pull"),
        (lambda data: data.replace(b"\r\n", b"\n"), "corrupt", "line ends were converted"),
        (lambda data: data.replace(b"\n", b"\r\n"), "corrupt", "line ends were converted"),
        (lambda data: data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"), "corrupt", "line ends were converted"),
        (lambda data: data[:8] + b"\x02\x00\xfd\xff" + data[12:], "incompatible", "format version 2"),
        (lambda data: data + data, "corrupt", "more bytes after the end"),
    ],
)
def test_each_wrong_file_gets_its_own_message(mangle, status, cause, whole):
    verdict = rk.verify(saved(mangle(whole[0])), Restorable)
    assert verdict.status == status and cause in verdict.message


leaves = (
    st.none()
    | st.integers(-2, 50)
    | st.integers(0, 2**64 - 1)
    | st.binary(max_size=24)
    | st.sampled_from(["tick", "name", "state"])
)
bodies = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner, max_size=5) | st.dictionaries(st.sampled_from(["tick", "name", "state", "checksum"]), inner)
    ),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 50), st.integers(0, 255), bodies)
def test_any_well_framed_record_anywhere_gives_a_verdict_and_not_an_exception(whole, number, tag, body):
    data, records = whole
    at = records[number][0].offset
    saved(data[:at] + container.framed(tag & 0x87, msgpack.packb(body)) + data[at:])
    assert rk.verify("a.rkr", Restorable).status in ("ok", "corrupt", "incompatible")
    with contextlib.suppress(rk.ReplaykitError):
        list(listing(Replay("a.rkr")))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.lists(st.tuples(st.integers(1, 40), st.lists(st.integers(-(2**70), 2**70), max_size=3)), max_size=12))
def test_whatever_is_recorded_is_read_back(letters):
    with rk.Recorder("a.rkr", Restorable, overwrite=True) as recorder:
        for ticks, numbers in letters:
            recorder.step([rk.Command(0, "add", {"n": n}) for n in numbers], ticks=ticks)
    replay = Replay("a.rkr")
    read = [
        letter
        for _, record in replay.records(RecordOrder())
        if isinstance(record, Letters)
        for letter in record.letters
    ]
    assert [(letter.ticks, [command.args["n"] for command in letter.commands]) for letter in read] == letters
    assert replay.summary == replay.scan()
    assert rk.verify("a.rkr", Restorable).ticks == recorder.ticks
