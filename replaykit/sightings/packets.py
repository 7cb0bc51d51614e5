"""The stream's bits. docs/sightings-format.md specifies them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from replaykit.core.columns import Ints

ID_BITS = 18
TILE = 4
"""Vision changes travel as squares of so many cells a side."""

Columns = Mapping[str, NDArray[Any]]
"""A run of packets of one kind, by field."""


class PacketKind(NamedTuple):
    signature: str
    fields: dict[str, int]

    @property
    def bits(self) -> int:
        return len(self.signature) + sum(self.fields.values())


def kinds_for(*, side: int, tiles: int, models: int, cues: int, corners: int, colored: bool) -> dict[str, PacketKind]:
    """Return the kinds of packet, in the order that they take within a tick. Some widths follow from the match."""

    def bits_for(count: int) -> int:
        return max(count - 1, 0).bit_length()

    who, along = {"id": ID_BITS}, bits_for(16 * side)
    place = {"x": along, "z": along}
    status = {"own": 1, "model": bits_for(models), "team": 8, "item": 8}
    turn = {"heading": 5, "locked": 1}
    cue = {"kind": bits_for(cues), "team": 8, **place, "lift": 16, "strength": 6, "offset": 3}
    return {
        "vision": PacketKind("0101", {"tile": bits_for(tiles), "flips": TILE * TILE}),
        "step": PacketKind("1", {**who, "direction": 3, "pace": 2}),
        "waypoint": PacketKind("0100", {**who, "ticks": 12, **place}),
        "leap": PacketKind("00101", {**who, **place, "jumped": 1}),
        "gone": PacketKind("00010", who),
        "appearance": PacketKind(
            "00011", {**who, **status, **place, "lift": 16, **turn, "pace": 5, "size": 10, "health": 8}
        ),
        "turn": PacketKind("0011", {**who, **turn}),
        "lift": PacketKind("00001", {**who, "lift": 16}),
        "health": PacketKind("00100", {**who, "health": 8}),
        "status": PacketKind("0000001", {**who, **status}),
        "dress": PacketKind("00000001", {**who, "width": 10, "size": 10, "depth": 10, "color": 25}),
        "ground": PacketKind("000001", {"corner": bits_for(corners), "height": 24, "color": 24 * colored}),
        "cue": PacketKind("0110", cue),
        "flight": PacketKind("0111", {**cue, "to_x": along, "to_z": along, "to_lift": 16, "duration": 8}),
    }


def pack(kinds: Mapping[str, PacketKind], runs: Mapping[str, Columns]) -> bytes:
    """Bits go most significant first, and zeros fill the last byte."""
    parts = [np.zeros(0, np.uint8)]
    for name, kind in kinds.items():
        if run := runs.get(name):
            bits = np.empty((len(next(iter(run.values()))), kind.bits), np.uint8)
            bits[:, : (start := len(kind.signature))] = list(map(int, kind.signature))
            for field, width in kind.fields.items():
                words = np.unpackbits(np.asarray(run[field]).astype(">u4").view(np.uint8)).reshape(-1, 32)
                bits[:, start : (start := start + width)] = words[:, 32 - width :]
            parts.append(bits.ravel())
    return np.packbits(np.concatenate(parts)).tobytes()


def unpack(kinds: Mapping[str, PacketKind], data: bytes) -> dict[str, Columns]:
    """Raises ValueError. Packets of a kind stand together, so each run is read at once."""
    bits, runs = np.unpackbits(np.frombuffer(data, np.uint8)), dict[str, Columns]()
    for name, kind in kinds.items():
        rows = bits[: len(bits) - len(bits) % kind.bits].reshape(-1, kind.bits)
        start, signature = len(kind.signature), list(map(int, kind.signature))
        if len(rows) and rows[0, :start].tolist() == signature:
            rows = rows[: int((rows[:, :start] != signature).any(axis=1).argmax()) or len(rows)]
            bits = bits[rows.size :]
            runs[name] = {
                field: _number(rows[:, start : (start := start + width)]) for field, width in kind.fields.items()
            }
    if len(bits) >= 8 or bits.any():
        raise ValueError(f"bit {8 * len(data) - len(bits)} begins no packet that may stand there")
    return runs


def _number(bits: Ints) -> Ints:
    words = np.zeros((len(bits), 32), np.uint8)
    words[:, 32 - bits.shape[1] :] = bits
    return np.packbits(words.ravel()).view(">u4").astype(np.int32)
