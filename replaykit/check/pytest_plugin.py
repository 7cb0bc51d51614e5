"""Collects .rkr files as tests, when asked with --replays. It costs other test runs nothing."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from replaykit.workers.process import Worker

_WORKER: "pytest.StashKey[Worker]" = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("replaykit")
    group.addoption("--replays", action="store_true", help="verify each .rkr file as a test")
    group.addoption("--replay-sim", metavar="S", help="the replays' simulation: module:Class or file.py:Class")
    group.addoption("--replay-timeout", metavar="SECONDS", type=float, help="the longest that one tick may take")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> "ReplayFile | None":
    if parent.config.getoption("replays") and file_path.suffix.lower() == ".rkr":
        return ReplayFile.from_parent(parent, path=file_path)
    return None


class ReplayFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield ReplayItem.from_parent(self, name="verify")


class ReplayItem(pytest.Item):
    def runtest(self) -> None:
        from replaykit.check.batch import verify_in_worker
        from replaykit.core.processes import USUAL_TIMEOUT_SECONDS
        from replaykit.core.text import escape_controls
        from replaykit.workers.process import Worker

        config = self.config
        if _WORKER not in config.stash:
            config.stash[_WORKER] = Worker(config.getoption("replay_timeout") or USUAL_TIMEOUT_SECONDS)
            config.add_cleanup(config.stash[_WORKER].stop)
        if not (
            verdict := verify_in_worker(
                config.stash[_WORKER], self.path, config.getoption("replay_sim"), any_rules=False
            )
        ):
            report = f"{verdict.traceback}{verdict.status}: {verdict.message}"
            pytest.fail(escape_controls(report, lines=True), pytrace=False)

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.path.name
