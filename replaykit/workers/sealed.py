"""Values on their way between the machines of a cluster, which may not run the same system."""

import io
import pickle
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any, Generic, Self, TypeVar, cast

import cloudpickle

T = TypeVar("T")


class Sealed(Generic[T]):
    """A pickled value. Dask would look inside lists, tuples and dataclasses for tasks of its own, and rebuild them."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    @classmethod
    def of(cls, value: T) -> Self:
        file = io.BytesIO()
        _PortablePickler(file).dump(value)
        return cls(file.getvalue())

    @cached_property
    def value(self) -> T:
        return cast(T, pickle.loads(self._data))

    def __reduce__(self) -> tuple[type[Self], tuple[bytes]]:
        return type(self), (self._data,)


class _PortablePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Linux cannot unpickle a `WindowsPath`, nor Windows a `PosixPath`, and their module differs between Pythons."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, PurePath):
            return _path_here, (value.as_posix(),)
        return super().reducer_override(value)


def _path_here(text: str) -> Path:
    """Another machine's path serves only as a name, in messages and as a key."""
    return Path(text)
