"""Slips that are easy to make, and that must not pass in silence."""

import json
from pathlib import Path

import pytest

from games import Counter, Fast, Swatches, record
from systems import IS_WINDOWS

GAMES = """
import sys, games, replaykit as rk
class Quits(games.Swatches):
    def step(self, commands): sys.exit(0)
class Asks(games.Counter):
    def finished(self): return False
class Car(games.Restorable):
    def scene(self): return [rk.Actors("box", [0], [(3.0 * self.tick, 0, 0)])]
"""


@pytest.fixture(autouse=True)
def _files(_in_own_folder):
    Path("mine.py").write_text(GAMES)
    record("a.rkr", Swatches, 20, marks={"goal": 5})
    record("none.rkr", Swatches, 0)


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("diff a.rkr --sim mine.py:Quits", 1, "raised SystemExit"),
        ("record -o b.rkr --sim mine.py:Quits", 1, "raised SystemExit"),
        ("render a.rkr -o a.mp4 --size 32x32 --sim mine.py:Quits", 1, "raised SystemExit"),
        ("record -o b.rkr --sim mine.py:Asks", 2, "finished is a method"),
        ("record -o mine.py --force --sim mine.py:Car", 2, "also an input"),
        ("verify --junit a.rkr none.rkr", 2, "would replace a replay"),
        ("selftest --replay a.rkr --sim games:Counter", 4, "not of 'counter'"),
        ("selftest --replay a.rkr --seed 4", 2, "leave out --seed"),
        ("selftest --sim games:Counter --duration 0", 2, "no tick to test"),
        ("direct none.rkr -o a.yaml --sim games:Swatches", 2, "no ticks to film"),
        (f"strip a.rkr -o {'x' * 300}.rkr", 5, "cannot write" if IS_WINDOWS else "too long"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_it_is_an_error_that_loses_nothing(arguments, code, cause, cli):
    before = {name: Path(name).read_bytes() for name in ("mine.py", "a.rkr")}
    result = cli(*arguments.split())
    assert (result.exit_code, cause in result.stderr) == (code, True), result.stderr
    assert before == {name: Path(name).read_bytes() for name in before}


def test_a_lone_fast_actor_is_kept_in_frame(cli):
    record("car.rkr", Counter, 200)
    sim = ("--sim", "mine.py:Car")
    cli("direct", "car.rkr", "-o", "directed.yaml", *sim)
    for script in ("orbit", "follow", "directed.yaml"):
        assert (
            json.loads(cli("camera", "check", script, "--replay", "car.rkr", "--json", *sim).stdout)["warnings"] == []
        )


def test_the_length_that_info_prints_can_be_typed_back(cli):
    record("odd.rkr", type("Odd", (Fast,), {"tick_rate": 7}), 36)
    assert "0:05.143" in cli("info", "odd.rkr").stdout
    assert cli("trim", "odd.rkr", "--end", "0:05.143", "-o", "b.rkr").exit_code == 0


def test_a_marker_outside_the_film_and_frames_left_over_are_named(cli):
    cli("trim", "a.rkr", "--start", "1", "-o", "b.rkr")
    small = ("--sim", "games:Swatches", "--size", "32x32", "--fps", "4")
    assert "no shot shows the marker 'goal'" in cli("still", "b.rkr", "--at", "goal", "-o", "a.png", *small).stderr
    assert cli("render", "a.rkr", "-o", "f%d.png", *small).stderr == ""
    assert "f4.png and any frames after it" in cli("render", "b.rkr", "-o", "f%d.png", *small).stderr
