"""Seeded fuzzing of the live host's message handling, in this process and with no sockets.

    python scripts/fuzz_host.py SECONDS [FIRST_SEED]

A run is one short match. One sound client plays it, while others send a real client's messages, wrong ones and
damaged ones, in any order. The host must not raise or hang, the sound client must reach the end, and the replay must
verify. Each distinct fault is printed once with its seed. With 0 seconds, only the first seed runs.
"""

import logging
import math
import random
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import Any

import msgpack
import numpy as np

import replaykit as rk
from replaykit.core.packing import pack, unpack
from replaykit.live import messages as wire
from replaykit.live.client import Client
from replaykit.live.feed import Feed
from replaykit.live.host import Host
from replaykit.live.settings import PACINGS, HostSettings
from replaykit.live.transcripts import save_desync
from replaykit.replay.building import build_for, factory_of
from replaykit.replay.journal import keyframe_of
from replaykit.replay.recorder import header_of
from replaykit.replay.records import Keyframe
from replaykit.replay.writer import Writer, encode
from replaykit.simulation.game import Game

TICKS, TURN_SECONDS, NOISY_TURNS, MOST_TURNS = 45, 0.1, 70, 3000
HANG_SECONDS = 20
QUIET = logging.Logger("fuzz", logging.CRITICAL)
NUMBERS = (0, 1, 2, -1, 255, 2**18, 2**31, 2**32, 2**63 - 1, 2**63, -(2**63), 2**64 - 1, 2**64, -(2**200))
FLOATS = (0.0, -0.0, 1.5, 9e11, 1e308, math.nan, math.inf)
TEXTS = ("", "move", "note", "click", "é\0\n\x1b[2J", "../../x", "%s{0}", "k" * 16, "x" * 4000, "x" * 16_300)
DTYPES = ("|b1", "|u1", "<i4", "<f2", "<f8", "<f16", "<c8", "<c32", "<U1", "|S2", "<M8", "<m8[s]", "<M8[0s]", "|O8")


class Notes:
    """A game that keeps any `note` in its state, so that whatever the host lets in is stored and checksummed."""

    name, rules_version, tick_rate = "notes", 1, 10

    def __init__(self, setup: rk.Setup) -> None:
        self.places = [0] * setup.players
        self.note: Mapping[str, Any] = {}

    def refuse(self, command: rk.Command) -> str | None:
        if command.kind == "note" or (type(command.args["by"]) is int and abs(command.args["by"]) < 3):
            return None
        return f"cannot {command.kind}"

    def step(self, commands: Sequence[rk.Command]) -> None:
        for command in commands:
            if command.kind == "note":
                self.note = command.args
            else:
                self.places[command.player] = (self.places[command.player] + command.args["by"]) % 4

    def state(self) -> dict[str, Any]:
        return {"places": self.places, "note": self.note}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.places, self.note = state["places"], state["note"]

    def bot(self, player: int) -> list[rk.Command]:
        return [rk.Command(player, "move", {"by": 1})]

    def control(self, player: int, gesture: rk.Gesture) -> list[rk.Command]:
        return [rk.Command(player, "note", vars(gesture))]

    def view(self, player: int) -> rk.View:
        return rk.View(1, np.ones((8, 8), bool), [rk.Actors("box", [player], [(self.places[player], 0, 0)])])


def any_array(dice: random.Random) -> msgpack.ExtType:
    def shape() -> list[int]:
        return dice.choice([[], [1], [2], [0], [2, 1], [0, 2**40], [2**30, 0], [1] * 32, [1] * 64])

    def size(dtype: str) -> int:
        with suppress(TypeError, ValueError):
            return np.dtype(dtype).itemsize
        return 8

    layout: Any = dice.choice(DTYPES)
    item_bytes = size(layout)
    if dice.random() < 0.4:
        layout = [[dice.choice(["a", "b", "", 7]), dice.choice(DTYPES), shape()] for _ in range(dice.randrange(3))]
        item_bytes = sum(size(dtype) * math.prod(inner) for _, dtype, inner in layout)
    head = msgpack.packb([layout, lengths := shape()])
    return msgpack.ExtType(1, len(head).to_bytes(4, "little") + head + dice.randbytes(item_bytes * math.prod(lengths)))


def any_value(dice: random.Random) -> Any:
    match dice.randrange(11):
        case 0:
            return dice.choice(NUMBERS)
        case 1:
            return dice.choice(FLOATS)
        case 2:
            return dice.choice(TEXTS)
        case 3:
            return dice.choice([None, True, False, b"", dice.randbytes(9), msgpack.Timestamp(1)])
        case 4:
            return [any_value(dice) for _ in range(dice.randrange(4))]
        case 5:
            return {dice.choice(["by", "a", 1, 2**70]): any_value(dice) for _ in range(dice.randrange(3))}
        case 6:
            value = any_value(dice)
            for _ in range(dice.randrange(28, 37)):
                value = [value]
            return value
        case 7:
            return msgpack.ExtType(dice.randrange(5), dice.randbytes(dice.choice([0, 2, 4, 9, 3000])))
    return any_array(dice)


def damaged(dice: random.Random, data: bytes) -> bytes:
    at = dice.randrange(len(data) + 1)
    return data[:at] + dice.randbytes(dice.randrange(3)) + data[at + dice.choice([0, 1, 1, 2, len(data)]) :]


class Link:
    """A real client, and its connection to the host."""

    def __init__(self, host: Host, key: str, now: float, *, spectate: bool = False, bot: bool = False) -> None:
        self.host, self.peer = host, host.connect(now)
        self.hello = wire.Hello(wire.PROTOCOL_VERSION, "", "", key * 16, spectate, bot, False, None)
        self.client = Client(self.hello, lambda header: build_for(header, factory_of(header, Notes)), None, QUIET)
        self.client.connect()

    def exchange(self, now: float) -> None:
        while data := self.peer.outgoing(now, self.host.ending):
            self.client.receive(data)
        self.client.advance(now)
        for data in self.client.outgoing():
            self.host.receive(self.peer, data, now)


class Stranger(Link):
    """A client that also sends what no client should."""

    def __init__(self, host: Host, dice: random.Random, now: float, tally: Counter[str]) -> None:
        super().__init__(host, dice.choice("aabc"), now, spectate=dice.random() < 0.25, bot=dice.random() < 0.3)
        self.dice, self.tally, self.follows = dice, tally, dice.random() < 0.3
        if not self.follows and dice.random() < 0.9:
            letters = dice.choice([None, 0, dice.randrange(host.feed.letters + 2)])
            hello = self.hello._replace(name=dice.choice(TEXTS[:-2]), records=dice.random() < 0.5, letters=letters)
            self.send([hello], now)

    def exchange(self, now: float) -> None:
        while self.dice.random() < 0.95 and (data := self.peer.outgoing(now, self.host.ending)):
            self.tally.update(type(message).__name__ for message in wire.decode(data, wire.FromHost))
            if self.follows:
                try:
                    self.client.receive(data)
                except rk.ReplaykitError:  # the host answers what was sent in this client's name
                    self.follows = False
        if self.follows:
            self.client.advance(now)
            for data in self.client.outgoing():
                self.send(wire.decode(data, wire.FromClient), now)
        if self.host.pacing is None and self.dice.random() < 0.9:
            self.send([wire.Confirm(0)], now)
            return
        for _ in range(0 if self.peer.closing else self.dice.choice([0, 1, 1, 4])):
            self.send([self.invented() for _ in range(self.dice.choice([1, 1, 1, 2]))], now)

    def invented(self) -> wire.FromClient:
        """Return a message that is likely to pass the first checks."""
        dice, seat, feed = self.dice, self.peer.seat, self.peer.feed or self.host.feed
        number, player = (seat.orders, seat.player) if seat else (0, 0)
        tick = dice.choice([0, feed.tick, dice.randrange(feed.tick + 1)])
        if self.peer.parts_left and dice.random() < 0.5:
            state = {"note": any_value(dice)}
            forged = encode(Keyframe(self.peer.wrong_tick, self.peer.wrong_checksum, state))
            frame = dice.choice([forged, damaged(dice, forged), keyframe_of(feed.game), b""])
            return wire.Evidence(frame[: wire.PART_BYTES], dice.random() < 0.8)
        point = dice.choice([None, [dice.choice(FLOATS[:4]) for _ in range(3)]])
        unit = dice.choice([None, *NUMBERS[:-2]])
        messages: list[wire.FromClient] = [
            wire.Order(number, player, dice.choice(["note", dice.choice(TEXTS)]), {"by": any_value(dice)}),
            wire.Signal(number, dice.choice(TEXTS[:-1]), point, unit, point, 1.0, dice.choice(TEXTS[:-1])),
            wire.Confirm(tick),
            wire.Report(tick, feed.checksum(tick) ^ dice.randrange(2), dice.random() < 0.5),
            wire.Leave(dice.choice(TEXTS)),
            self.hello,
        ]
        return dice.choices(messages, [60, 20, 10, 10, 1, 1])[0]

    def send(self, messages: Sequence[wire.FromClient], now: float) -> None:
        dice, data = self.dice, wire.encode(messages)
        if dice.random() < 0.03:
            with suppress(ValueError):
                row = dice.choice(rows := unpack(data))
                at = dice.randrange(len(row) + 1)
                row[at : at + dice.choice([0, 1, 1, 1])] = [dice.choice([any_value(dice), dice.randrange(16)])]
                data = pack(rows)
        if dice.random() < 0.02:
            data = damaged(dice, data)
        for _ in range(dice.choices([1, 2, 120], [1000, 5, 1])[0]):
            self.tally["sent"] += 1
            self.host.receive(self.peer, data if dice.random() < 0.999 else data.decode("latin-1"), now)


def play(host: Host, dice: random.Random, tally: Counter[str]) -> None:
    sound = Link(host, "s", 0, bot=True)
    strangers: list[Stranger] = []
    for turn in range(MOST_TURNS):
        now = turn * TURN_SECONDS
        sound.exchange(now)
        if sound.client.done and (turn >= NOISY_TURNS or dice.random() < 0.2):
            assert sound.client.tick == TICKS
            return
        assert not sound.peer.closing and not sound.peer.resyncs, "the sound client is dropped or out of step"
        if turn < NOISY_TURNS and len(strangers) < 4 and dice.random() < 0.5:
            strangers.append(Stranger(host, dice, now, tally))
        for stranger in dice.sample(strangers, len(strangers)):
            if turn < NOISY_TURNS:
                stranger.exchange(now)
            if dice.random() < (0.5 if stranger.peer.closing else 0.02):
                host.disconnect(stranger.peer)
                strangers.remove(stranger)
            if dice.random() < 0.3:
                host.advance(now)
        if turn >= NOISY_TURNS and host.pacing is None and any(not (each.key or each.vacant) for each in host.seats):
            Link(host, f"late{turn}", now).exchange(now)
            host.receive(host.peers[-1], wire.encode([wire.Confirm(0)]), now)
        assert host.advance(now) > now - 1, "the host is stuck in the past"
    raise AssertionError("the match never ends")


def attempt(seed: int, folder: Path, tally: Counter[str]) -> None:
    dice, path = random.Random(seed), folder / "match.rkr"
    setup = rk.Setup(seed, 3, {}, Notes.rules_version)
    settings = HostSettings(
        last_tick=TICKS,
        bots=dice.choice([0, 1, 1]),
        fog=dice.random() < 0.25,
        pacing=dice.choice(PACINGS),
        timeout=2,
        spectator_delay=dice.choice([0, 0, 1]),
    )
    with closing(Game(Notes(setup))) as game:
        writer = Writer(path, header := header_of(game, setup), overwrite=True)
        host = Host(Feed(game, header, writer, keyframes=dice.random() < 0.8), settings, QUIET)
        try:
            play(host, dice, tally)
        finally:
            writer.close(host.ending or "crashed")
    verdict = rk.verify(path, Notes)
    assert (verdict.status, verdict.ticks) == ("ok", TICKS), f"the replay is {verdict.status}"
    for desync in host.desyncs.found:
        tally["saved desyncs"] += 1
        for saved in save_desync(desync, path, Notes):
            saved.unlink()


def hung(*_: object) -> None:
    raise AssertionError(f"a run takes over {HANG_SECONDS} s of CPU time")


def main(seconds: float, first_seed: int) -> int:
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGVTALRM, hung)
    tally, faults, deadline = Counter[str](), Counter[str](), time.monotonic() + seconds
    with tempfile.TemporaryDirectory(prefix="fuzz-") as folder:
        for seed in count(first_seed):
            signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
            try:
                attempt(seed, Path(folder), tally)
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                faults[fault := f"{type(error).__name__} in {place.name}, line {place.lineno}"] += 1
                if faults[fault] == 1:
                    print(f"seed {seed}: {traceback.format_exc()}", flush=True)
            tally["runs"] += 1
            if time.monotonic() >= deadline:
                break
    print(f"{time.process_time():.0f} s of CPU time: {dict(tally)}\nfaults: {dict(faults)}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0))
