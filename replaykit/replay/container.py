"""The container: a preamble, then frames that each check their own length and body."""

import struct
from binascii import crc32, crc_hqx
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import zstandard

from replaykit.core.errors import CorruptError, IncompatibleError, TruncatedError

FORMAT_VERSION = 1
MAGIC = b"\x89RKR\r\n\x1a\n"
PREAMBLE = MAGIC + struct.pack("<HH", FORMAT_VERSION, FORMAT_VERSION ^ 0xFFFF)

REQUIRED, COMPRESSED, TYPE_MASK = 0x80, 0x40, 0x3F
HEAD_BYTES, TAIL_BYTES = 7, 4

_HEAD = struct.Struct("<BIH")
_BLOCK_BYTES = 2**20
_WORTH_COMPRESSING_BYTES = 128
# A body unpacks to no more than its share, so a small file cannot ask for much. One that packs better is padded.
_FREE_BYTES, _MAX_EXPANSION = 2**20, 256


class RecordHead(NamedTuple):
    """A frame's head: where it starts, its type with its flags, and the length of its stored body."""

    offset: int
    tag: int
    length: int

    @property
    def end(self) -> int:
        return self.offset + HEAD_BYTES + self.length + TAIL_BYTES


def framed(tag: int, body: bytes, *, level: int = 3) -> bytes:
    """Return a whole frame, compressed at zstd's `level` if that is not 0 and makes it smaller."""
    if level and len(body) >= _WORTH_COMPRESSING_BYTES:
        packed = zstandard.compress(body, level).ljust((len(body) - _FREE_BYTES) // _MAX_EXPANSION + 1, b"\0")
        if len(packed) < len(body):
            tag, body = tag | COMPRESSED, packed
    head = struct.pack("<BI", tag, len(body))
    return b"".join((head, crc_hqx(head, 0xFFFF).to_bytes(2, "little"), body, crc32(body).to_bytes(4, "little")))


def read_preamble(file: BinaryIO) -> None:
    start = file.read(len(PREAMBLE))
    if start == PREAMBLE:
        return
    if not start:
        raise TruncatedError("no replay: the file is empty")
    if PREAMBLE.startswith(start):
        raise TruncatedError("no replay: the file stops within its first bytes")
    if start.startswith(MAGIC) and len(start) == len(PREAMBLE):
        version, check = struct.unpack("<HH", start[len(MAGIC) :])
        if version != check ^ 0xFFFF:
            raise CorruptError("the format version is damaged")
        raise IncompatibleError(
            f"it has format version {version}, and this replaykit reads version {FORMAT_VERSION}; upgrade replaykit"
        )
    raise CorruptError(f"no replay: {_guess(start)}")


def _guess(start: bytes) -> str:
    if start.startswith((b"\x89RKR\n", b"\x89RKR\r\r\n", b"\x89RKR\r\n\x1a\r\n")):
        return "its line ends were converted; put `*.rkr binary` in .gitattributes and add the original again"
    if start.startswith(b"version http"):
        return "it is a Git LFS pointer; run `git lfs pull`"
    if start[4:8] == b"ftyp" or start.startswith((b"\x1a\x45\xdf\xa3", b"GIF8", b"RIFF")):
        return "it is a video; give the .rkr file that it was made from"
    return "it does not start as a .rkr file does"


def read_head(file: BinaryIO, offset: int) -> RecordHead | None:
    """Read the head at the file's position, which is `offset`. Return None at the end of the file."""
    head = file.read(HEAD_BYTES)
    if len(head) < HEAD_BYTES:
        if head:
            raise _cut(offset)
        return None
    tag, length, check = _HEAD.unpack(head)
    if crc_hqx(head[:5], 0xFFFF) != check:
        raise CorruptError(f"the head of the record at byte {offset} is damaged")
    return RecordHead(offset, tag, length)


def read_body(file: BinaryIO, frame: RecordHead, limit: int) -> bytes:
    """Read, check and unpack the body that follows a head."""
    _check_size(frame, frame.length, limit)
    body = file.read(frame.length) if frame.length <= _BLOCK_BYTES else b"".join(_blocks(file, frame))
    _check_tail(file, frame, crc32(body))
    return _decompress(frame, body, limit) if frame.tag & COMPRESSED else body


def skip_body(file: BinaryIO, frame: RecordHead, limit: int) -> None:
    """Check the body that follows a head, without keeping it."""
    _check_size(frame, frame.length, limit)
    check = 0
    for block in _blocks(file, frame):
        check = crc32(block, check)
    _check_tail(file, frame, check)


def _blocks(file: BinaryIO, frame: RecordHead) -> Iterator[bytes]:
    """Take memory only for bytes that are really there."""
    left = frame.length
    while left and (block := file.read(min(left, _BLOCK_BYTES))):
        left -= len(block)
        yield block


def _check_tail(file: BinaryIO, frame: RecordHead, check: int) -> None:
    tail = file.read(TAIL_BYTES)
    if len(tail) < TAIL_BYTES:
        raise _cut(frame.offset)
    if int.from_bytes(tail, "little") != check:
        raise CorruptError(f"the record at byte {frame.offset} is damaged")


def _decompress(frame: RecordHead, body: bytes, limit: int) -> bytes:
    try:
        size = zstandard.frame_content_size(body)
        if size < 0:
            raise CorruptError(f"the record at byte {frame.offset} does not state its unpacked size")
        _check_size(frame, size, min(limit, _FREE_BYTES + _MAX_EXPANSION * len(body)))
        return zstandard.ZstdDecompressor().decompress(body)
    except zstandard.ZstdError as error:
        raise CorruptError(f"the record at byte {frame.offset} does not unpack: {error}") from None


def _check_size(frame: RecordHead, size: int, limit: int) -> None:
    if size > limit:
        raise CorruptError(f"the record at byte {frame.offset} claims {size:,} bytes, and the limit is {limit:,}")


def _cut(offset: int) -> TruncatedError:
    return TruncatedError(f"the file stops inside the record at byte {offset}")
