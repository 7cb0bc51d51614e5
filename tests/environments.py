"""Small Gymnasium environments for the tests, and a run that notes all that it sees."""

import os
import pickle
import random
import time
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from xxhash import xxh32_intdigest

from replaykit.core.values import canonical

SPACES = {
    "Box": spaces.Box(-1, 1, (2, 3), np.float16),
    "Scalar": spaces.Box(-1, 1, (), np.float64),
    "Discrete": spaces.Discrete(5, start=-2),
    "MultiBinary": spaces.MultiBinary([2, 2]),
    "MultiDiscrete": spaces.MultiDiscrete([3, 4], np.uint8),
    "Text": spaces.Text(9, charset="ab/.$é"),
    "Tuple": spaces.Tuple([spaces.Discrete(3), spaces.Tuple([spaces.Box(0, 1, (1,))])]),
    "Dict": spaces.Dict({"$tuple": spaces.Dict({(1, 2): spaces.Discrete(3)})}),
    "Sequence": spaces.Sequence(spaces.Discrete(4)),
    "Stacked": spaces.Sequence(spaces.Box(0, 1, (2,)), stack=True),
    "Graph": spaces.Graph(spaces.Box(0, 1, (2,)), spaces.Discrete(3)),
    "OneOf": spaces.OneOf([spaces.Discrete(2), spaces.Box(0, 1, (2,))]),
}


class Dice(gym.Env):
    """Each observation is a throw, plus whatever `extra` gives."""

    action_space, observation_space = spaces.Discrete(2), spaces.Discrete(2**40)

    def __init__(self, **arguments):
        self.arguments, self.steps = arguments, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.options = 0, options
        return self.throw(options), {}

    def step(self, action):
        self.steps += 1
        return self.throw(action), 1.0, self.steps == 6, False, {}

    def throw(self, given):
        """The repr shows every type in what it was given."""
        return (
            int(self.np_random.integers(1000)) + xxh32_intdigest(repr((given, self.arguments)).encode()) + self.extra()
        )

    def extra(self):
        return 0


class AnySpace(Dice):
    def __init__(self, space):
        super().__init__()
        self.action_space = pickle.loads(pickle.dumps(SPACES[space]))


@dataclass(frozen=True)
class Tuning:
    wind: float
    rng: random.Random


class Remembers(Dice):
    """It is made at random, and carries much from one episode to the next."""

    bonus = 0

    def __init__(self):
        super().__init__()
        self.coin = random.randrange(2)
        self.legacy, self.tuning = np.random.RandomState(), Tuning(1.0, random.Random())
        self.deck, self.episodes, self.goal, self.connection = list(range(9)), 0, None, -1
        self.settings = {"driver": "cars.Careful", "lanes": 2}

    def reset(self, *, seed=None, options=None):
        if self.connection < 0:
            self.connection, self.engine = 0, iter(range(10**6))
        self.episodes += 1
        self.goal = self.goal or self.legacy.randint(1, 10**6)
        self.tuning.rng.shuffle(self.deck)
        return super().reset(seed=seed, options=options)

    def extra(self):
        assert self.engine
        kept = self.coin, self.episodes, self.goal, self.deck, self.bonus, self.tuning.wind, self.settings
        return xxh32_intdigest(canonical([kept, self.legacy.normal(), self.tuning.rng.random()]))


class Bridge(Dice):
    """Its generator is a RandomState, deep in another library's object, and a seed must fit 32 bits."""

    def __init__(self):
        super().__init__()
        self.simulator = [SimpleNamespace(random=np.random.RandomState())]

    @property
    def np_random(self):
        return self.simulator[0].random

    def reset(self, *, seed=None, options=None):
        if seed is not None:
            self.np_random.seed(seed)
        return super().reset()

    def throw(self, given):
        return self.np_random.randint(10**6)


class Global(Dice):
    def extra(self):
        return random.getrandbits(30) if self.steps == 3 else 0


class SeedsGlobal(Dice):
    def reset(self, *, seed=None, options=None):
        if seed is not None:
            np.random.seed(seed)  # noqa: NPY002
        return super().reset(seed=seed)

    def extra(self):
        return np.random.randint(10**9)  # noqa: NPY002


class RarelySlips(Dice):
    def extra(self):
        return random.random() < 1e-9


class Logs(Dice):
    def __init__(self):
        super().__init__()
        Path("env.log").write_text(str(os.getpid()))


class Curriculum(Dice):
    def __init__(self):
        super().__init__()
        self.level, self.has_won, self.surrender_cost, self.history = 0, False, 0, []

    def reset(self, *, seed=None, options=None):
        self.level = self.level + 1 if self.has_won else 1
        return super().reset(seed=seed)

    def extra(self):
        self.has_won = self.steps == 6
        self.history += [np.float64(self.steps)] * 100
        return self.level + self.surrender_cost


class Clock(Dice):
    def extra(self):
        return time.time_ns() % 2**30


class Hoards(Dice):
    """It keeps an iterator across resets."""

    def __init__(self):
        super().__init__()
        self.numbers = iter(range(10**6))

    def extra(self):
        return next(self.numbers)


class Tunable(Dice):
    def __init__(self):
        super().__init__()
        self.gravity, self.level_file, self.terrain = 1, "a", np.zeros(10**5, int)

    def extra(self):
        return self.gravity + len(self.level_file) + self.terrain[0]


class Opaque(Dice):
    """Its third observation cannot be stored."""

    def throw(self, given):
        return object() if self.steps == 3 else 0


class DiesElsewhere(Dice):
    def extra(self):
        return os._exit(7) if "REPLAYKIT_CHECKING" in os.environ and self.options == {"die": self.steps} else 0


class OnlyOne(Dice):
    def __init__(self):
        super().__init__()
        assert "REPLAYKIT_CHECKING" not in os.environ, "the robot is busy"


for kind in (Dice, *Dice.__subclasses__()):
    gym.register(f"test/{kind.__name__}-v0", kind, disable_env_checker=True)


def run(env, episodes=3, *, seed=7, before=None, after=None, **reset):
    """Seed once and play at random. Return each episode's outcomes, each with the state of every generator."""
    env.action_space.seed(1)
    seen = []

    def note(outcome):
        shared = random.getstate(), np.random.get_state()  # noqa: NPY002
        seen[-1].append(canonical([outcome, env.unwrapped.np_random, hash(shared[0][1]), shared[1]]))
        return outcome

    with env:
        for episode in range(episodes):
            seen.append([])
            if before:
                before(env.unwrapped, episode)
            note(env.reset(seed=None if episode else seed, **reset)[0])
            if after:
                after(env.unwrapped, episode)
            while not any(note(env.step(env.action_space.sample())[:4])[2:]):
                pass
    return seen
