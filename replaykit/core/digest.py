"""Names for contents: two things have the same digest only if all that they hold is the same."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
from xxhash import xxh3_128

_BLOCK_BYTES = 2**20


def digest(*values: object) -> str:
    """Hash values through and through, so that an attribute which is added later cannot be forgotten.

    Unlike a checksum, this is never stored in a replay, and may change between releases.
    """
    hasher = xxh3_128()
    for part in _parts(values):
        hasher.update(len(part).to_bytes(8, "little"))
        hasher.update(part)
    return hasher.hexdigest()


def digest_of_files(files: Iterable[Path]) -> str:
    hasher = xxh3_128()
    for path in files:
        with path.open("rb") as file:
            for block in iter(partial(file.read, _BLOCK_BYTES), b""):
                hasher.update(block)
        hasher.update(b"\0")
    return hasher.hexdigest()


def _parts(value: object) -> Iterator[bytes]:
    if isinstance(value, np.ndarray):
        yield f"array {value.dtype} {value.shape}".encode()
        yield value.tobytes()
    elif isinstance(value, list | tuple):
        yield f"list {len(value)}".encode()
        for item in value:
            yield from _parts(item)
    elif isinstance(value, Mapping):
        yield from _parts(list(value.items()))
    elif dataclasses.is_dataclass(value):
        names = [each.name for each in dataclasses.fields(value) if each.compare]
        yield from _parts({name: getattr(value, name) for name in names})
    elif hasattr(value, "__dict__") and not isinstance(value, PathLike | str | int | float):
        yield from _parts(vars(value))
    else:
        yield ascii(value).encode()
