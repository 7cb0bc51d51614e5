import os

from replaykit.workers.process import Worker


def test_a_worker_gets_its_variables_and_this_process_sets_none(monkeypatch):
    """Setting one on a pool's thread can make another thread fail to start ffmpeg."""
    changed = []
    with monkeypatch.context() as patch, Worker(environment={"LP_NUM_THREADS": "3"}) as worker:
        patch.setattr(os, "putenv", lambda name, value: changed.append(name))
        assert worker.run(os.getenv, "LP_NUM_THREADS") == "3"
    assert changed == []
