"""Values with the exact types that an environment was given, as the plain values that a replay holds.

A replay gives a tuple back as a list, and a numpy integer as an int. An environment may act on the difference, so such
a value is stored as a mapping with one key, a tag that starts with `$`.
"""

import random
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from replaykit.core.errors import SetupError
from replaykit.core.values import MAX_NESTING, generator_state

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)

_BIT_GENERATORS: dict[str, Any] = {
    name: getattr(np.random, name) for name in ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")
}
_UNCHANGED = frozenset({type(None), bool, int, float, str, bytes, np.ndarray})
_TWISTER_WORDS, _PHILOX_WORDS = 624, 4


def encode(value: Any, depth: int = 0) -> Any:
    """Return a value with tags added. What cannot be stored is left for `plain` to refuse."""
    kind = type(value)
    if kind in _UNCHANGED or depth > MAX_NESTING:
        return value
    if isinstance(value, np.generic):
        return {"$scalar": np.asarray(value)}
    if kind in GENERATORS:
        return {f"${kind.__name__}": generator_state(value)}
    if isinstance(value, Mapping):
        if all(type(key) is int or (type(key) is str and not key.startswith("$")) for key in value):
            return {key: encode(item, depth + 1) for key, item in value.items()}
        return {"$pairs": [[encode(part, depth + 1) for part in pair] for pair in value.items()]}
    if isinstance(value, list | tuple | set | frozenset):
        items = [encode(item, depth + 1) for item in value]
        if isinstance(value, tuple):
            return {"$graph" if kind.__name__ == "GraphInstance" else "$tuple": items}
        return items if isinstance(value, list) else {"$set" if isinstance(value, set) else "$frozenset": items}
    return as_array(value)


def as_array(value: Any) -> Any:
    """Return another library's array, such as a tensor, as numpy's. Return anything else as it is."""
    if isinstance(value, np.ndarray | np.generic | type) or not hasattr(value, "__array__"):
        return value
    try:
        return np.asarray(value)
    except (TypeError, RuntimeError):  # it is on a GPU, or has a gradient
        return value


def decode(value: Any) -> Any:
    """Undo `encode` on a value from a file."""
    try:
        return _decode(value)
    except (TypeError, ValueError, LookupError, OverflowError, AttributeError) as error:
        raise SetupError(f"it holds a value that RecordReplay does not write ({error})") from None


def copy_state(source: Any, target: Any) -> None:
    """Give a generator the state of another of its kind. Raises ValueError if their bit generators differ."""
    state = generator_state(source)
    if isinstance(target, np.random.Generator):
        target.bit_generator.state = state
    elif isinstance(target, np.random.RandomState):
        target.set_state(state)
    else:
        target.setstate(state)


def _decode(value: Any) -> Any:
    if type(value) is list:
        return [_decode(item) for item in value]
    if type(value) is not dict:
        return value
    if len(value) == 1 and (tag := next(iter(value))) in _BUILDERS:
        return _BUILDERS[tag](_decode(value[tag]))
    return {key: _decode(item) for key, item in value.items()}


def _graph(parts: list[Any]) -> Any:
    from gymnasium.spaces import GraphInstance

    return GraphInstance(*parts)


def _bit_generator(state: dict[str, Any]) -> Any:
    """numpy takes these two positions on trust, and would read outside its buffers."""
    twister, philox = state["state"].get("pos", 0), state.get("buffer_pos", 0)
    if not (0 <= twister <= _TWISTER_WORDS and 0 <= philox <= _PHILOX_WORDS):
        raise ValueError("a generator's position is out of range")
    bits = _BIT_GENERATORS[state["bit_generator"]](0)
    bits.state = state
    return bits


def _random_state(state: Any) -> np.random.RandomState:
    generator = np.random.RandomState(_bit_generator(state))
    generator.set_state(state)  # it also holds a spare Gaussian
    return generator


def _random(state: list[Any]) -> random.Random:
    generator = random.Random(0)
    generator.setstate((state[0], tuple(state[1]), state[2]))
    return generator


_BUILDERS: dict[object, Callable[[Any], Any]] = {
    "$scalar": lambda array: array.reshape(())[()],
    "$tuple": tuple,
    "$set": set,
    "$frozenset": frozenset,
    "$pairs": dict,
    "$graph": _graph,
    "$Generator": lambda state: np.random.Generator(_bit_generator(state)),
    "$RandomState": _random_state,
    "$Random": _random,
}
