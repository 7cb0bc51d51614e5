"""Files that a script names, read once."""

import io
from dataclasses import dataclass, field
from pathlib import Path

from xxhash import xxh3_128

from replaykit.core.errors import UsageError


@dataclass(frozen=True)
class FileContent:
    """A file as it was when it was read. A later change to the file cannot reach a film that has begun."""

    path: Path = field(compare=False)
    data: bytes = field(compare=False, repr=False)
    digest: str

    @classmethod
    def read(cls, path: Path) -> "FileContent":
        try:
            data = path.read_bytes()
        except OSError as error:
            raise UsageError(f"cannot read {path}: {error.strerror}") from None
        return cls(path, data, xxh3_128(data).hexdigest())

    def open(self) -> io.BytesIO:
        return io.BytesIO(self.data)
