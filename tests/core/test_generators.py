"""Random generators stand in a state as they are."""

import itertools
import random
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import replaykit as rk
from games import Counter, record
from replaykit.core.values import canonical, plain

MANUAL = (Path(__file__).parents[2] / "docs/simulations.md").read_text(encoding="utf-8")
RESTORING = dict(re.findall(r"^\| `([\w.]+)` \| `(self\.rng.*)` \|$", MANUAL, re.MULTILINE))


@pytest.mark.parametrize(
    ("kind", "make", "draw"),
    [
        ("random.Random", random.Random, lambda rng: rng.gauss()),
        ("random.Random", type("Loaded", (random.Random,), {}), lambda rng: rng.random()),
        ("np.random.RandomState", np.random.RandomState, lambda rng: rng.normal()),
        ("np.random.Generator", np.random.default_rng, lambda rng: int(rng.integers(9, dtype="i4"))),
        ("np.random.Generator", lambda seed: np.random.Generator(np.random.Philox(seed)), lambda rng: rng.random()),
        ("np.random.Generator", lambda seed: np.random.Generator(np.random.MT19937(seed)), lambda rng: rng.random()),
    ],
)
def test_the_manuals_line_restores_a_generator(kind, make, draw):
    class Dice(Counter):
        tick_rate = 7  # so that a keyframe falls between the two halves of a draw

        def __init__(self, setup):
            self.rng, self.roll = make(setup.seed), 0

        def step(self, commands):
            self.roll = draw(self.rng)

        def state(self):
            return {"rng": self.rng, "roll": self.roll}

        def bot(self, player):
            return []

        def restore(self, state):
            self.roll = state["roll"]
            exec(RESTORING[kind])

    assert rk.verify(record("a.rkr", Dice), Dice)
    with rk.Playback("a.rkr", Dice) as playback:
        first = playback.sim
        playback.seek(30)
        assert playback.sim is not first

    class Wasteful(Dice):
        def step(self, commands):
            super().step(commands)
            draw(self.rng)

    assert rk.verify("a.rkr", Wasteful).fields == ("rng",)


def test_a_generator_has_the_checksum_of_its_state():
    dice = random.Random(3)
    for _ in range(3):
        assert canonical(dice) == canonical(dice.getstate()) == canonical(plain(dice, "dice"))
        dice.gauss()


@pytest.mark.parametrize(
    ("value", "advice"),
    [
        (type("Ship", (), {})(), "make its class a dataclass"),
        (Fraction(1, 3), r"give str\(\)"),
        (print, "give a name"),
        (itertools.count(), "how far it has come"),
        (range(3), r"give list\(\)"),
        (type("Tensor", (), {"__array__": None})(), r"give np\.asarray\(\)"),
        (np.random, r"random\.Random\(setup\.seed\)"),
        (random.SystemRandom(), r"use random\.Random\(setup\.seed\)"),
    ],
)
def test_the_error_for_another_object_says_where_it_is_and_what_to_do(value, advice):
    game = type("Odd", (Counter,), {"state": lambda self: {"fleet": [1, value]}})
    with pytest.raises(rk.ReplaykitError, match=rf"field 'fleet'\[1\] is a {type(value).__name__}.*{advice}"):
        rk.Recorder("a.rkr", game)
