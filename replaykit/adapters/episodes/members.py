"""Records one member of a vector environment, in whichever process it lives."""

import gc
import pickle
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from replaykit.adapters.episodes.gymnasium_library import GYMNASIUM
from replaykit.adapters.episodes.member_links import MemberLink
from replaykit.adapters.episodes.recorder import EpisodeRecorder
from replaykit.adapters.episodes.schedule import EpisodePlan
from replaykit.core.errors import ReplaykitError, SetupError, warn


class Member:
    """It takes over `reset`, `step` and `close` on the layer of a member that a replay makes again.

    A new wrapper would not do, since a worker process holds on to the member's outermost layer.
    """

    def __init__(self, env: Any, folder: Path, next_episode: Callable[[], EpisodePlan | None], *, check: bool) -> None:
        GYMNASIUM.describe(env)  # it refuses what has no id
        self._layer, self._next_episode = _remade_layer(env), next_episode
        self._recorder = EpisodeRecorder(GYMNASIUM, self._layer, GYMNASIUM.describe(self._layer), folder, check=check)
        self._reset, self._step, self._close = self._layer.reset, self._layer.step, self._layer.close

    def start(self, resets_in_step: bool) -> None:
        self._recorder.resets_in_step = resets_in_step
        self._layer.reset, self._layer.step, self._layer.close = self.reset, self.step, self.close

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        return self._recorder.reset(self._reset, seed, options, self._next_episode())

    def step(self, action: Any) -> Any:
        return self._recorder.step(self._step, action)

    def log(self, name: str, value: Any) -> None:
        self._recorder.log(name, value)

    def close(self) -> None:
        try:
            self._recorder.close()
        finally:
            self._close()


class RemoteMember:
    """Goes to a worker process by the vector's `set_attr`, and takes orders there by its `call`.

    No order may raise, since a worker ends at its first exception.
    """

    def __init__(self, attribute: str, index: int, link: MemberLink, folder: Path, check: bool) -> None:
        self._attribute, self._index, self._link = attribute, index, link
        self._folder, self._check = folder, check

    def __call__(self, order: str, *arguments: Any) -> Any:
        return getattr(self, order)(*arguments)

    def prepare(self) -> ReplaykitError | None:
        """Return why this member cannot be recorded, if it cannot."""
        try:
            self._member = Member(self._find_member(), self._folder, self._link.next_episode, check=self._check)
        except ReplaykitError as error:
            return error
        except Exception as error:
            return SetupError(f"member {self._index} cannot be recorded: {type(error).__name__}: {error}")
        return None

    def start(self, resets_in_step: bool) -> None:
        self._link.forward_warnings()
        self._member.start(resets_in_step)

    def log(self, name: str, pickles: Mapping[int, bytes]) -> None:
        try:
            if self._index in pickles:
                self._member.log(name, pickle.loads(pickles[self._index]))
        except Exception as error:
            warn(f"log({name!r}) did not reach member {self._index}: {type(error).__name__}: {error}")

    def _find_member(self) -> Any:
        """Return the outermost layer of the environment that holds this object. `call` does not pass it."""
        chains = [_layers_of(each) for each in gc.get_objects() if issubclass(type(each), gymnasium.Env)]
        holding = [chain for chain in chains if any(vars(layer).get(self._attribute) is self for layer in chain)]
        return max(holding, key=len)[-1]


def _layers_of(env: Any) -> list[Any]:
    """Return the bare environment, and then each wrapper round it."""
    layers = [env]
    while isinstance(layers[0], gymnasium.Wrapper) and "env" in vars(layers[0]):
        layers.insert(0, layers[0].env)
    return layers


def _remade_layer(env: Any) -> Any:
    """Return what `gymnasium.make` returned, before the user's wrappers went round it."""
    layers = _layers_of(env)
    kinds = [type(layer) for layer in layers]
    place = max((place for place, kind in enumerate(kinds) if kind in (PassiveEnvChecker, OrderEnforcing)), default=0)
    while kinds[place + 1 : place + 2] == [TimeLimit]:
        place += 1
    for registered in gymnasium.registry[env.unwrapped.spec.id].additional_wrappers:
        if place + 1 < len(kinds) and kinds[place + 1].__name__ == registered.name:
            place += 1
    return layers[place]
