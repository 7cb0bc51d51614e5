"""What the steps of a PettingZoo episode give, for each of its agents. Agents are named by `str`."""

from collections.abc import Mapping
from typing import Any

from replaykit.adapters.episodes import typed
from replaykit.adapters.episodes.library import Outcomes, reward_number
from replaykit.core.values import plain


class AgentOutcomes(Outcomes):
    """The part that parallel and turn-based environments share."""

    def __init__(self, env: Any) -> None:
        self._env = env
        self._agents = sorted(map(str, env.agents))
        self._rewards = dict.fromkeys(map(str, env.agents), 0.0)
        self._returns = dict(self._rewards)
        self._fields: dict[str, object] = {"observations": {}, "rewards": {}, "terminations": {}, "truncations": {}}
        self._done: set[str] = set()

    def state(self) -> Mapping[str, object]:
        return self._fields | {"agents": self._agents}

    def rewards(self) -> dict[str, float]:
        return {"reward": sum(self._rewards.values(), 0.0)}

    def returns(self) -> dict[str, float]:
        each = {f"return_{agent}": total for agent, total in self._returns.items()}
        return {"return": sum(self._returns.values(), 0.0), **each}

    @property
    def finished(self) -> bool:
        return not self._agents

    @property
    def is_decided(self) -> bool:
        return self._done.issuperset(self._agents)

    def _add(self, observations: Any, rewards: Any, terminations: Any, truncations: Any) -> None:
        self._agents = sorted(map(str, self._env.agents))
        self._rewards = {str(agent): reward_number(reward) for agent, reward in rewards.items()}
        for agent, reward in self._rewards.items():
            self._returns[agent] = self._returns.get(agent, 0.0) + reward
        self._done = {str(agent) for flags in (terminations, truncations) for agent, flag in flags.items() if flag}
        given = map(_by_name, (observations, rewards, terminations, truncations))
        self._fields |= zip(("observations", "rewards", "terminations", "truncations"), given, strict=True)


class ParallelOutcomes(AgentOutcomes):
    """A step returns all that it gives."""

    def __init__(self, env: Any, observations: Any) -> None:
        super().__init__(env)
        self._fields["observations"] = _by_name(observations)

    def add_step(self, outcome: Any) -> None:
        self._add(*outcome[:4])


class TurnOutcomes(AgentOutcomes):
    """A step returns nothing, and leaves what it gives in attributes.

    This never observes, since that may change the environment. A tick's observations are those that the run asked for
    before the step that led to it.
    """

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._observed: dict[Any, Any] = {}
        self._fields["agent_selection"] = str(env.agent_selection)

    def add_observation(self, agent: Any, observation: Any) -> None:
        self._observed[agent] = plain(typed.as_array(observation), "an observation")  # a copy, since it may be reused

    def add_step(self, outcome: Any) -> None:
        env = self._env
        self._add(self._observed, env.rewards, env.terminations, env.truncations)
        self._observed = {}
        self._fields["agent_selection"] = str(env.agent_selection) if self._agents else None


def _by_name(values: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(agent): typed.as_array(value) for agent, value in values.items()}
