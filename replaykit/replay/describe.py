"""A replay as plain data, for `info` and `dump`."""

import struct
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from replaykit.replay.container import FORMAT_VERSION, PREAMBLE, TYPE_MASK
from replaykit.replay.reader import Replay
from replaykit.replay.record_order import RecordOrder
from replaykit.replay.records import (
    SIGHTINGS,
    BakedScenes,
    BakedStage,
    Checksums,
    Header,
    Index,
    Keyframe,
    Letters,
    Logs,
)


def summarise(replay: Replay) -> dict[str, Any]:
    header, summary = replay.header, replay.usable()
    rate = header.tick_rate
    seen = header.setup.options if header.simulation == SIGHTINGS else None
    return {
        "path": replay.name,
        "format_version": FORMAT_VERSION,
        "simulation": seen.get("game") if seen else header.simulation,
        "sightings_of": seen.get("player") if seen else None,
        "rules_version": header.rules_version,
        "ticks": summary.ticks,
        "tick_rate": rate.numerator if rate.denominator == 1 else float(rate),
        "seconds": float(summary.ticks / rate),
        "first_tick": header.first_tick,
        "start_tick": header.start_tick,
        "players": header.setup.players,
        "seed": None if seen else header.setup.seed,
        "options": {} if seen else _shown_options(header),
        "complete": summary.fault is None,
        "end_reason": summary.reason,
        "return": summary.result.get("return"),
        "result": summary.result,
        "letters": summary.letters,
        "commands": summary.commands,
        "keyframes": len(summary.index),
        "markers": [marker.encode() for marker in summary.index.markers],
        "logged": list(summary.index.logged),
        "baked_ticks": sum(last + 1 - first for first, last, _ in summary.index.baked_chunks),
        "bytes": replay.path.stat().st_size,
        "metadata": header.metadata,
        "platform": header.platform,
    }


def _shown_options(header: Header) -> Mapping[str, Any]:
    """MuJoCo's model and its opening state would fill pages."""
    options = header.setup.options
    if header.simulation != "mujoco":
        return options
    model = options.get("model")
    return {"version": options.get("version"), "model_bytes": len(model) if isinstance(model, bytes) else 0}


def listing(replay: Replay, *, states: bool = False) -> Iterator[dict[str, Any]]:
    """Yield a mapping for each record, and for each letter of a record that holds several."""
    yield {"type": "header", "offset": len(PREAMBLE), **replay.header.encode()}
    if opening := replay.header.opening:
        facts = {"type": "opening", "tick": opening.tick, "checksum": f"{opening.checksum:016x}"}
        yield facts | ({"state": opening.state} if states else {})
    order, tick = RecordOrder(), replay.header.first_tick
    for frame, record in replay.records(order, thorough=True):
        line = {"type": type(record).__name__.lower(), "offset": frame.offset}
        match record:
            case Letters():
                for number, ticks, commands in record.letters:
                    stored = [asdict(command) for command in commands]
                    yield line | {"type": "letter", "number": number, "tick": tick, "ticks": ticks, "commands": stored}
                    tick += ticks
            case Checksums():
                sums = [f"{checksum:016x}" for (checksum,) in struct.iter_unpack("<Q", record.sums)]
                digests = record.digests_by_tick(len(order.fields or ()))
                yield line | {"tick": record.first_tick, "checksums": sums, "fields": order.fields, "digests": digests}
            case Keyframe():
                facts = {"tick": record.tick, "checksum": f"{record.checksum:016x}", "bytes": frame.length}
                yield line | facts | ({"state": record.state} if states else {})
            case Logs():
                for logged_tick, values in record.rows:
                    yield line | {"type": "log", "tick": logged_tick, "values": values}
            case BakedStage():
                yield line | {
                    "type": "stage",
                    "offers": record.offers,
                    "tolerance": record.tolerance,
                    "bytes": frame.length,
                }
            case BakedScenes():
                yield line | {"type": "scenes", "tick": record.first, "last_tick": record.last, "bytes": frame.length}
            case Index():
                places = {"keyframes": [place._asdict() for place in record]}
                if record.baked_stage:
                    places["scenes"] = [place._asdict() for place in record.baked_chunks]
                yield line | record.encode() | places
            case None:
                yield line | {"type": "unknown", "code": frame.tag & TYPE_MASK, "bytes": frame.length}
            case _:
                yield line | record.encode()
