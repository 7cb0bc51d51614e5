"""What Windows does otherwise than Linux and macOS. Where it can be, that is imitated on them too."""

import _thread
import errno
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

import replaykit as rk
from chunking import wait_until
from games import Counter, record
from replaykit.adapters.connection import ProgramConnection
from replaykit.adapters.episodes.member_links import LinkServer
from replaykit.check.batch import verify_all
from replaykit.core import commands, streams
from replaykit.core.commands import join_command, split_command
from replaykit.core.errors import UsageError
from replaykit.core.processes import Subprocess, describe_exit
from replaykit.core.shared_files import remove_shared
from replaykit.core.waiting import wait_for
from replaykit.fuzzing.shrink import _words
from replaykit.replay.growing import GrowingReplay
from replaykit.workers.code import GameCode
from replaykit.workers.local import LocalPool
from replaykit.workers.process import Worker, WorkerDiedError

SLEEPER = "import time; open('asleep', 'w').close(); time.sleep(30); open('awake', 'w').close()"


@contextmanager
def ended_by_ctrl_c():
    """Like Ctrl-C on Windows, `interrupt_main` sets a flag and wakes no wait. It must be seen while SLEEPER sleeps."""

    def interrupt():
        wait_until(Path("asleep").exists)
        _thread.interrupt_main()

    with ThreadPoolExecutor() as threads, pytest.raises(KeyboardInterrupt):
        threads.submit(interrupt)
        yield
    assert not Path("awake").exists()


def test_ctrl_c_ends_the_wait_for_a_host():
    with (
        rk.host("a.rkr", Counter, port=0) as server,
        closing(Subprocess([sys.executable, "-c", SLEEPER])),
        ended_by_ctrl_c(),
    ):
        server.wait(60)


def test_ctrl_c_ends_a_batch():
    Path("slow.py").write_text(SLEEPER)
    path = Path(record("a.rkr", Counter, 1))
    with ended_by_ctrl_c():
        list(verify_all([path], "slow.py:Game", jobs=1, timeout=60, any_rules=False))


def test_ctrl_c_ends_the_wait_for_a_program():
    with ended_by_ctrl_c():
        ProgramConnection(join_command([sys.executable, "-c", SLEEPER]))


def test_a_program_with_a_null_character_in_its_command_is_refused():
    with pytest.raises(UsageError, match="holds a character that no command may have"):
        ProgramConnection("game --level\0one")


def test_a_pool_may_have_more_workers_than_windows_can_wait_for():
    with LocalPool([{}] * 70) as pool:
        assert pool.submit(Worker.run, abs, -1).result() == 1


def test_a_worker_that_is_killed_as_it_starts_fails_a_job_that_overfills_its_pipe():
    worker = Worker()
    thread = threading.Thread(target=run_large_job, args=[worker], daemon=True)
    thread.start()
    wait_until(lambda: worker.used)
    worker.cancel()
    wait_until(lambda: not thread.is_alive())


def run_large_job(worker):
    with suppress(WorkerDiedError):
        worker.run(len, bytes(10**6))


def test_more_members_than_windows_can_wait_for_are_each_answered():
    links = LinkServer([partial(int, number) for number in range(70)]).links
    assert [link.next_episode() for link in links] == list(range(70))
    for link in links:
        link.close()


def test_a_futures_own_timeout_is_not_taken_for_that_of_the_wait():
    future = Future()
    with pytest.raises(TimeoutError):
        wait_for(future, 0.01)
    future.set_exception(TimeoutError())
    assert wait_for(future) is future


@pytest.fixture
def windows_quoting(monkeypatch):
    monkeypatch.setattr(commands, "_IS_WINDOWS", True)


def test_a_windows_command_keeps_its_backslashes(windows_quoting):
    words = [r"C:\Program Files\game.exe", r"levels\one", "it's", 'say "a&b"', "", "ends in \\"]
    assert split_command(join_command(words)) == words
    assert _words(r"tools\check.exe --in {}", Path("a.rkr")) == [r"tools\check.exe", "--in", "a.rkr"]


def test_a_change_to_a_windows_programs_script_is_a_change_of_code(windows_quoting):
    Path("rules").mkdir()
    digests = set()
    for text in ("one", "two"):
        Path(r"rules\game.js").write_text(text)
        digests.add(GameCode.of(rk.Program(r"node rules\game.js")).digest)
    assert len(digests) == 2


def test_a_replay_that_is_being_followed_can_be_written_afresh():
    with GrowingReplay(record("ä.rkr", Counter, 5)) as replay:
        steps = replay.steps()
        next(steps), next(steps)
        remove_shared(replay.path)
        record("ä.rkr", Counter, 9)
        assert replay.refresh() and replay.summary.ticks == 9
        steps.close()
    assert [path.name for path in Path().iterdir()] == ["ä.rkr"]


def test_a_pipe_whose_reader_has_gone_is_forgiven_as_windows_reports_it(monkeypatch):
    def write(data):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(streams, "sys", SimpleNamespace(platform="win32"))
    with Path("out").open("wb") as beneath:
        file = streams.ForgivingFile(SimpleNamespace(name="", write=write, fileno=beneath.fileno), BrokenPipeError)
        assert (file.write(b"abc"), file.gone) == (3, True)


def test_a_crash_on_windows_is_named_by_its_code():
    assert "0xC0000005" in describe_exit(3221225477)
