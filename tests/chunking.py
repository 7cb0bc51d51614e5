"""A short film that is rendered in chunks, for the tests of workers and clusters."""

import time
from pathlib import Path

import numpy as np

import media

SCRIPT = """\
video: {size: 96x54, fps: 10/3, quality: high}
shots:
  - {from: 0.8, duration: 1s, orbit: {around: action}, shake: {amount: 1, blasts: 1}, title: One}
  - {from: 3.2, duration: 1.4s, speed: -1, transition: {dissolve: 0.9s}, follow: {unit: 0}}
  - {from: 0.5, duration: 0.6s, transition: {glide: 0.4s}, overview: {team: 1}}
"""


def assert_same(path, expected):
    assert np.array_equal(media.frames(path), expected[0])
    assert np.array_equal(media.samples(path), expected[1])
    assert not Path(f"{path}.chunks").exists()


def command(replay_of, game, *flags):
    Path("script.yaml").write_text(SCRIPT)
    sim = f"games:{game.__name__}"
    return [
        "render",
        replay_of(game),
        "--sim",
        sim,
        "--camera",
        "script.yaml",
        "-o",
        "a.mkv",
        "--chunk",
        "0.3s",
        *flags,
    ]


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def wait_for_chunks(process, count):
    deadline = time.monotonic() + 90
    while len(list(Path().glob("*.chunks/*.chunk"))) < count:
        assert time.monotonic() < deadline
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)
