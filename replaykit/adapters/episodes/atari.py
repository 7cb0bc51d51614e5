"""What the Atari emulator carries into an episode that is reset with no seed: two generators, and the console's RAM.

A replay does not hold the emulator's whole state. That changes between versions, and its reader trusts its input.
"""

import re
import struct
from typing import Any

import numpy as np

from replaykit.adapters.episodes.layers import held_object
from replaykit.core.errors import SetupError

# In the emulator's state, a string follows its length. A generator is a string of numbers, as C++ prints an mt19937.
# They stand inside one long string, which starts with the string of the game's MD5.
_LENGTH = struct.Struct("<i")
_GENERATOR = re.compile(rb"..\0\0((?:\d{1,10} ){623,624}\d{1,10})", re.DOTALL)
_LONG_STRING = re.compile(rb".{4} \0\0\0[0-9a-f]{32}", re.DOTALL)


def emulator_state(env: Any) -> dict[str, Any] | None:
    """Return None if the environment has no emulator."""
    if (emulator := held_object(env, "ALEInterface")) is None:
        return None
    texts = _GENERATOR.findall(emulator.cloneState(include_rng=True).serialize())
    return {
        "generators": np.array([list(map(int, text.split())) for text in texts], np.uint32),
        "ram": emulator.getRAM(),
    }


def restore_emulator(env: Any, stored: Any) -> None:
    own = emulator_state(env)
    if not own or not isinstance(stored, dict) or not all(_is_like(stored.get(key), own[key]) for key in own):
        raise SetupError("its emulator's state is not for this environment, or is from another kind of system")
    emulator, rows = held_object(env, "ALEInterface"), iter(stored["generators"])

    def next_generator(_found: re.Match[bytes]) -> bytes:
        text = " ".join(map(str, next(rows))).encode()
        return _LENGTH.pack(len(text)) + text

    state = emulator.cloneState(include_rng=True)
    before = state.serialize()
    after = bytearray(_GENERATOR.sub(next_generator, before))
    if not (long_string := _LONG_STRING.search(before)):
        raise SetupError("this version of the Atari emulator keeps its state in an unknown way")
    (length,) = _LENGTH.unpack_from(before, long_string.start())
    _LENGTH.pack_into(after, long_string.start(), length + len(after) - len(before))
    emulator.restoreState(type(state)(bytes(after)))
    for address, value in enumerate(stored["ram"].tolist()):
        emulator.setRAM(address, value)


class Rewinder:
    """Puts one of ale-py's own environments back as it was made. Loading a game takes longer than most episodes."""

    def __init__(self, env: Any) -> None:
        self._env, self._attributes = env, dict(vars(env.unwrapped))
        self._state = env.unwrapped.ale.cloneState(include_rng=True)

    @staticmethod
    def suits(env: Any) -> bool:
        return type(env.unwrapped).__module__ == "ale_py.env" and not env.spec.additional_wrappers

    def rewound(self) -> Any:
        core = self._env.unwrapped
        vars(core).clear()
        vars(core).update(self._attributes)
        core.ale.restoreState(self._state)
        return self._env


def _is_like(value: object, array: Any) -> bool:
    return isinstance(value, np.ndarray) and (value.dtype, value.shape) == (array.dtype, array.shape)
