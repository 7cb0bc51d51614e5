"""Sightings: the bits and the time for 131,072 walkers, and the traffic of a four-player skirmish."""

import json
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
from live_costs import Relay, hosted, start
from measuring import interleaved, replaykit, report, run

import replaykit as rk
from replaykit.core.checksum import fingerprint
from replaykit.core.match import Letter
from replaykit.live import messages as wire
from replaykit.replay.recorder import header_of
from replaykit.sightings.encoder import SightingsEncoder
from replaykit.sightings.simulation import Sightings
from replaykit.simulation.game import Game

WALKERS, SIDE = 131_072, 512
WEBSOCKET_BYTES = 4


class Walkers:
    """Each walks an edge a second in a direction of its own, and all are in sight."""

    name, rules_version, tick_rate = "walkers", 1, 10

    def __init__(self) -> None:
        dice = np.random.default_rng(0)
        directions = dice.integers(8, size=WALKERS)
        self._headings = (directions * np.pi / 4).astype(np.float32)
        self._ways = np.round(np.column_stack([np.sin(self._headings), 0 * directions, np.cos(self._headings)]))
        self._starts = (dice.integers(-200, 200, (WALKERS, 3)) + 0.5) * (1, 0, 1)
        self._delays, self.tick = dice.integers(10, size=(WALKERS, 1)), -1
        self.step([])

    def step(self, commands: list) -> None:
        self.tick += 1
        places = self._starts + self._ways * np.maximum(self.tick - self._delays, 0) / 10
        self._actors = rk.Actors("figure", np.arange(WALKERS), places, headings=self._headings, teams=1)

    def state(self) -> dict:
        return {}

    def view(self, player: int) -> rk.View:
        return rk.View(1, np.ones((SIDE, SIDE), bool), [], [self._actors])


def walkers(settling: int = 40, seconds: int = 15) -> None:
    game = Game(Walkers())
    encoder = SightingsEncoder(game, header_of(game, rk.Setup()), 0)
    stream, sent, before = Sightings(encoder.replay_header.setup), 0, Counter()
    encoding, decoding = [], []
    for tick in range(-settling, 10 * seconds):
        before = before if tick else encoder.packets.copy()
        game.step([])
        began = time.perf_counter()
        command = encoder.report(game)
        middle = time.perf_counter()
        stream.step([command])
        if tick >= 0:
            encoding.append(0.1 / (middle - began))
            decoding.append(0.1 / (time.perf_counter() - middle))
            sent += len(wire.encode([wire.Post.of(Letter(tick, 1, (command,)), bytes(8))])) + WEBSOCKET_BYTES
    assert fingerprint(stream.table.state()) == fingerprint(encoder.table.state())
    bare = 24 * WALKERS * seconds
    print(f"packets: {dict(encoder.packets - before)}")
    print(f"{8 * sent / seconds / 1e6:.4f} Mbit/s in all, which is {8 * sent / bare - 1:.2%} over 24 bits a step")
    report({"encoding, with view()": encoding, "decoding": decoding}, "times real time")


class Scouts:
    """Four scouts, who each see 10 cells round them, walk in circles over hills, beside four strangers."""

    name, rules_version, tick_rate = "scouts", 1, 10

    def __init__(self, side: int) -> None:
        self._side, self.tick = side, 0

    def step(self, commands: list) -> None:
        self.tick += 1

    def state(self) -> dict:
        return {}

    def stage(self) -> rk.Stage:
        waves = np.sin(np.arange(self._side + 1) / 9)
        return rk.Stage(terrain=rk.Terrain(np.outer(waves, waves), 1))

    def view(self, player: int) -> rk.View:
        angles = self.tick / 100 + np.arange(8) % 4 * np.pi / 2
        radii = np.repeat([18, 20], 4)
        places = np.column_stack([radii * np.sin(angles), 0 * angles, radii * np.cos(angles)])
        visible = np.zeros((self._side, self._side), bool)
        for x, _, z in (places[:4] + self._side / 2).astype(int).tolist():
            visible[z - 10 : z + 10, x - 10 : x + 10] = True
        own, others = (
            rk.Actors("figure", ids, places[ids], headings=angles[ids]) for ids in np.arange(8).reshape(2, 4)
        )
        return rk.View(1, visible, [own], [others])


def scouts(side: int, ticks: int = 600) -> float:
    """Return the milliseconds that a tick takes to encode for one player, without the game's own `view`."""
    game = Game(Scouts(side))
    encoder, spent = SightingsEncoder(game, header_of(game, rk.Setup()), 0), 0.0
    for _ in range(ticks):
        game.step([])
        began = time.process_time()
        game.sim.view(0)
        middle = time.process_time()
        encoder.report(game)
        spent += time.process_time() - middle - (middle - began)
    return 1000 * spent / ticks


def skirmish(folder: Path) -> None:
    run(replaykit("record", "-o", match := folder / "match.rkr", "--seed", 7, "--players", 4, "--duration", "3:00"))
    rates: dict[str, list[float]] = {"vision": [], "appearance": [], "the rest": [], "all packets": []}
    for player in range(4):
        told = json.loads(
            run(replaykit("sightings", match, "--player", player, "-o", folder / f"seen{player}.rkr", "--json"))
        )
        by_kind = {each["kind"]: each["bits"] / 8000 / told["seconds"] for each in told["traffic"]}
        rates["all packets"].append(sum(by_kind.values()))
        for kind in ("vision", "appearance"):
            rates[kind].append(by_kind.pop(kind))
        rates["the rest"].append(sum(by_kind.values()))
    with ExitStack() as stack:
        url = hosted(stack, folder, "--fog", "--seed", 7, "--duration", "3:00", "--speed", 3)
        relays = [Relay(url) for _ in range(4)]
        clients = [start(stack, replaykit("join", each.url, "--bot", "--headless")) for each in relays]
        assert not any(client.wait() for client in clients)
    report(rates | {"live, on the socket, both ways": [sum(each.bytes.values()) / 180_000 for each in relays]}, "KB/s")


if __name__ == "__main__":
    walkers()
    by_side = {f"8 actors, {side} cells a side": partial(scouts, side) for side in (64, 250, 1022)}
    report(interleaved(by_side, 5), "ms a tick")
    with tempfile.TemporaryDirectory() as name:
        skirmish(Path(name))
