"""What goes wrong on the host's machine is not blamed on its game."""

import errno
import io
import json
import os
from pathlib import Path

import pytest

import replaykit as rk
from games import Restorable
from replaykit.core.errors import MachineError
from replaykit.live import server, spool
from replaykit.replay.reader import Replay


class SmallDisk(io.BytesIO):
    """Takes a few bytes at a time, until it is full."""

    def __init__(self, room):
        super().__init__()
        self.room = room

    def write(self, data):
        if self.tell() >= self.room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return super().write(data[:7])


def test_a_match_plays_to_its_end_after_the_readers_of_the_hosts_output_have_gone(spawn):
    Path("loud.py").write_text(
        "import games\nclass Game(games.Restorable):\n def step(self, c): print('step', flush=True); super().step(c)"
    )
    flags = "--sim", "loud.py:Game", "--port", 0, "--bots", 1, "--duration", 4, "--speed", 5
    host = spawn("host", "-o", "a.rkr", *flags)
    url = host.stdout.readline().split()[-1]
    host.stdout.close()
    host.stderr.close()
    with rk.join(url, Restorable) as connection:
        connection.wait()
    assert (connection.tick, host.wait(30), rk.verify("a.rkr", Restorable).ticks) == (40, 0, 40)
    host.stdout = host.stderr = None


def test_a_log_that_is_closed_stops_no_match():
    (log := io.StringIO()).close()
    with rk.host("a.rkr", Restorable, bots=2, port=0, duration=2, speed=50, log=log.write) as host:
        host.wait()
    assert rk.verify("a.rkr", Restorable).ticks == 20


def test_a_full_temporary_folder_is_the_machines_fault_for_host_and_client(monkeypatch):
    monkeypatch.setattr(spool, "_MEMORY_BYTES", 100)
    monkeypatch.setattr(server, "TemporaryFile", lambda buffering: SmallDisk(450))
    host = rk.host("host.rkr", Restorable, bots=1, port=0, speed=20)
    with pytest.raises(MachineError, match="the host's machine failed"):  # noqa: SIM117
        with rk.join(host.url, Restorable, record="mine.rkr") as connection:
            connection.wait()
    with pytest.raises(MachineError, match=r"temporary files in .*No space"):
        host.wait()
    assert rk.verify("host.rkr", Restorable).ticks >= rk.verify("mine.rkr", Restorable).ticks == connection.tick > 10
    assert Replay("host.rkr").summary.reason == "interrupted"


def test_a_spool_gives_back_any_part_even_after_its_disk_has_filled(monkeypatch):
    monkeypatch.setattr(spool, "_MEMORY_BYTES", 10)
    kept, whole = spool.Spool(lambda: SmallDisk(30)), b""
    with pytest.raises(MachineError):
        for number in range(50):
            kept.append(part := bytes([number] * 3))
            whole += part
    assert len(kept) == len(whole) > 30
    assert all(kept.read(start, end) == whole[start:end] for end in range(len(whole) + 1) for start in range(end + 1))


def test_what_a_game_prints_stays_out_of_the_hosts_json(spawn):
    flags = "--port", 0, "--bots", 2, "--duration", 1, "--speed", 20, "--json"
    out, err = spawn("host", "-o", "a.rkr", "--sim", "zoo:Chatters", *flags).communicate()
    assert json.loads(out)["url"].startswith("ws://") and "tick 10" in err
