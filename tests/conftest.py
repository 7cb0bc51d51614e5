import gc
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

import games
from replaykit.cli.main import replaykit
from systems import IS_LINUX

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's `&` would leave children deaf to Ctrl-C
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")
# Mesa's software renderer then compiles shaders in half the time, and draws small pictures as quickly.
os.environ.setdefault("GALLIVM_PERF", "nopt")


OPTIONAL_PACKAGES = {
    *("ale_py", "Box2D", "cloudpickle", "distributed", "DracoPy", "gymnasium", "imageio", "jsonschema", "mesa"),
    *("meshoptimizer", "minigrid", "mpe2", "mujoco", "opentimelineio", "pettingzoo", "playwright", "pymunk"),
    *("rlcard", "trimesh"),
}


@contextmanager
def _skipping_if_absent():
    """Not every optional package has a wheel for every system. Linux has them all, so there this is a failure."""
    try:
        yield
    except (ModuleNotFoundError, pytest.Collector.CollectError) as error:
        cause = error if isinstance(error, ModuleNotFoundError) else error.__cause__
        if not IS_LINUX and isinstance(cause, ModuleNotFoundError) and cause.name in OPTIONAL_PACKAGES:
            pytest.skip(f"{cause.name} is not installed", allow_module_level=True)
        raise


class _Module(pytest.Module):
    def collect(self):
        with _skipping_if_absent():
            return super().collect()


def pytest_pycollect_makemodule(module_path, parent):
    return _Module.from_parent(parent, path=module_path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    with _skipping_if_absent():
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    with _skipping_if_absent():
        return (yield)


def pytest_collection_finish():
    """Spare the garbage collector from scanning all that the tests have imported, over and over."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SDL_VIDEODRIVER", "offscreen" if IS_LINUX else "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    monkeypatch.setenv("PYTHONPATH", str(Path(games.__file__).parent))


@pytest.fixture
def cli():
    """Run a command in this process."""
    return lambda *arguments: CliRunner().invoke(replaykit, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def spawn():
    """Start a command in a process of its own, as a user does."""
    started = []

    def start(*arguments, **options):
        command = [sys.executable, "-m", "replaykit", *map(str, arguments)]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture(scope="session")
def replay_of(tmp_path_factory):
    """Return a shared, read-only recording of a game."""
    made = {}

    def replay(game, ticks=100):
        if (game, ticks) not in made:
            path = tmp_path_factory.mktemp("replays") / f"{game.name}.rkr"
            made[game, ticks] = games.record(path, game, ticks, marks={"First blood": 40})
        return made[game, ticks]

    return replay
