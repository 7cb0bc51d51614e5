"""Small PettingZoo environments for the tests, and a run that notes all that it sees."""

import random
from typing import ClassVar

import numpy as np
import pettingzoo
from gymnasium import spaces
from gymnasium.utils import EzPickle

from replaykit.core.values import canonical


class Race(pettingzoo.ParallelEnv):
    """Runner N leaves after N + 2 steps, with a point for each. It keeps no record of its arguments."""

    metadata: ClassVar = {"name": "race"}
    render_mode = None

    def __init__(self, runners=2):
        self.possible_agents = [("runner", number) for number in range(runners)]
        self.spaces = {agent: spaces.Discrete(3) for agent in self.possible_agents}
        self.rng = np.random.default_rng()

    def action_space(self, agent):
        return self.spaces[agent]

    def reset(self, seed=None, options=None):
        if seed is not None:
            self.rng = np.random.default_rng(seed)
        self.agents, self.steps = list(self.possible_agents), 0
        return {agent: self.throw() for agent in self.agents}, {agent: {} for agent in self.agents}

    def step(self, actions):
        self.steps += 1
        ran = self.agents
        self.agents = [agent for agent in ran if self.steps < agent[1] + 2]
        observations = {agent: self.throw() + actions[agent] for agent in ran}
        left = {agent: agent not in self.agents for agent in ran}
        return observations, dict.fromkeys(ran, 1), left, dict.fromkeys(ran, False), {agent: {} for agent in ran}

    def throw(self):
        return self.rng.integers(10**6)


class Relay(Race):
    def __init__(self, legs):
        super().__init__(legs)


class Sprint(Race, EzPickle):
    def __init__(self, runners=2):
        Race.__init__(self, runners)
        EzPickle.__init__(self, runners=runners)


def sprint(runners=4):
    return Sprint(runners)


class Heat(Sprint):
    def __init__(self, pairs=1):
        super().__init__(2 * pairs)


class GlobalRace(Race):
    def throw(self):
        return random.getrandbits(30)


class Fog(pettingzoo.AECEnv):
    """Each observation draws noise from the generator that the rewards come from."""

    metadata: ClassVar = {"name": "fog"}
    possible_agents = ("a", "b")

    def __init__(self):
        self.luck, self.space = random.Random(), spaces.Discrete(2)

    def action_space(self, agent):
        return self.space

    def reset(self, seed=None, options=None):
        if seed is not None:
            self.luck.seed(seed)
        self.agents, self.agent_selection, self.steps = ["a", "b"], "a", 0
        self.rewards, self._cumulative_rewards = {"a": 0, "b": 0}, {"a": 0, "b": 0}
        self.terminations, self.truncations = {"a": False, "b": False}, {"a": False, "b": False}
        self.infos = {"a": {}, "b": {}}

    def observe(self, agent):
        return self.luck.random()

    def step(self, action):
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        self.steps += 1
        self._cumulative_rewards[self.agent_selection] = 0
        self.rewards = {agent: self.luck.random() for agent in self.agents}
        self.terminations = dict.fromkeys(self.agents, self.steps == 4)
        self.agent_selection = self.agents[self.steps % 2]
        self._accumulate_rewards()


pettingzoo.register("parallel", "test/race-v0", Race)
pettingzoo.register("parallel", "test/global_race-v0", GlobalRace)
pettingzoo.register("parallel", "test/relay-v0", Relay)
pettingzoo.register("parallel", "test/sprint-v0", sprint)
pettingzoo.register("parallel", "test/heat-v0", Heat)
pettingzoo.register("aec", "test/fog-v0", Fog)


def run(env, episodes=3, *, seed=7):
    """Seed once and play at random. Return all that was seen, and each episode's count of steps and returns."""
    for number, agent in enumerate(env.possible_agents):
        env.action_space(agent).seed(number)
    play = _play_turns if isinstance(env, pettingzoo.AECEnv) else _play_parallel
    seen, totals = [], []

    def note(*values):
        shared = hash(random.getstate()[1]), np.random.get_state()  # noqa: NPY002
        seen.append(canonical([[list(each.items()) if isinstance(each, dict) else each for each in values], shared]))

    for episode in range(episodes):
        returns = dict.fromkeys(env.possible_agents, 0.0)
        totals.append((play(env, env.reset(seed=None if episode else seed), note, returns), returns))
    env.close()
    return seen, totals


def _play_parallel(env, first, note, returns):
    note(first[0])
    steps = 0
    while env.agents:
        outcome = env.step({agent: env.action_space(agent).sample() for agent in env.agents})
        note(*outcome[:4])
        steps += 1
        for agent, reward in outcome[1].items():
            returns[agent] += float(reward)
    return steps


def _play_turns(env, _first, note, returns):
    steps = 0
    for agent in env.agent_iter():
        observation, reward, terminated, truncated, _ = env.last()
        note(agent, observation, reward, terminated, truncated)
        returns[agent] += float(reward)
        mask = [observation["action_mask"]] if isinstance(observation, dict) else []
        env.step(None if terminated or truncated else env.action_space(agent).sample(*mask))
        steps += 1
    return steps
