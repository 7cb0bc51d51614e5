"""State checksums: a hash of each field, and one hash over them all."""

import struct
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from replaykit.core.errors import ContractError
from replaykit.core.values import UnstorableError, canonical, plain

HASH_METHOD = "xxh3-64"
MAX_FIELDS = 256
MAX_FIELD_NAME_CHARS = 256
DIGEST_BYTES = 2


class Fingerprint(NamedTuple):
    """A state's checksum, its fields' names in order, and their hashes as 8 bytes each."""

    checksum: int
    fields: tuple[str, ...]
    hashes: bytes

    @property
    def digests(self) -> bytes:
        """The low two bytes of each field's hash."""
        return memoryview(self.hashes).cast("H")[::4].tobytes()

    def fields_unlike(self, other: "Fingerprint") -> list[str]:
        return differing_fields(self.fields, self.hashes, other.fields, other.hashes)


def differing_fields(ours: Sequence[str], our_hashes: bytes, theirs: Sequence[str], their_hashes: bytes) -> list[str]:
    """Name the fields whose hashes or digests differ, or which only one side has."""
    a, b = _by_name(ours, our_hashes), _by_name(theirs, their_hashes)
    return sorted(name for name in a.keys() | b.keys() if a.get(name) != b.get(name))


def fingerprint(state: Mapping[str, object]) -> Fingerprint:
    if type(state) is not dict and not isinstance(state, Mapping):
        raise ContractError(f"it returned a {type(state).__name__}; return a mapping from field names to values")
    fields, prefix, layout = _layout(tuple(state))
    try:
        hashes = layout.pack(*map(xxh3_64_intdigest, map(canonical, map(state.__getitem__, fields))))
    except UnstorableError:
        for name in fields:  # the slower walk knows the place
            plain(state[name], f"field {name!r}")
        raise
    return Fingerprint(xxh3_64_intdigest(prefix + hashes), fields, hashes)


@lru_cache(maxsize=64)
def _layout(names: tuple[str, ...]) -> tuple[tuple[str, ...], bytes, struct.Struct]:
    if len(names) > MAX_FIELDS:
        raise ContractError(f"it has {len(names)} fields and the limit is {MAX_FIELDS}; nest some in a mapping")
    for name in names:
        if not isinstance(name, str) or len(name) > MAX_FIELD_NAME_CHARS:
            raise ContractError(f"a field is named {name!r}; give a str of up to {MAX_FIELD_NAME_CHARS} characters")
    fields = tuple(sorted(plain(names, "the list of fields")))
    return fields, canonical(fields), struct.Struct(f"<{len(fields)}Q")


def _by_name(fields: Sequence[str], hashes: bytes) -> dict[str, bytes]:
    width = len(hashes) // max(len(fields), 1)
    return {name: hashes[row * width : (row + 1) * width] for row, name in enumerate(fields)}
