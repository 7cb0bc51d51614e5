"""Live matches on loopback: bytes a client, the time to join late, spectators' effect on letters, and pauses."""

import asyncio
import json
import random
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from queue import SimpleQueue

import numpy as np
from measuring import interleaved, replaykit, report
from websockets.asyncio.client import connect

import replaykit as rk
from replaykit.live import messages as wire
from replaykit.simulation.bots import bot_commands

NAMES = count()


class Relay:
    """Counts the bytes of TCP payload each way, and may hold each back for a random time."""

    def __init__(self, url: str, jitter: float = 0.0, seed: int = 0) -> None:
        self._target, self._jitter, self._dice = int(url.rpartition(":")[2]), jitter, random.Random(seed)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"ws://127.0.0.1:{self._listener.getsockname()[1]}"
        self.bytes = {"up": 0, "down": 0}
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        near, far = self._listener.accept()[0], socket.create_connection(("127.0.0.1", self._target))
        for way, source, sink in (("up", near, far), ("down", far, near)):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            held: SimpleQueue[tuple[float, bytes]] = SimpleQueue()
            threading.Thread(target=self._take, args=(way, source, held), daemon=True).start()
            threading.Thread(target=self._pass_on, args=(held, sink), daemon=True).start()

    def _take(self, way: str, source: socket.socket, held: SimpleQueue) -> None:
        with suppress(OSError):
            while data := source.recv(2**16):
                self.bytes[way] += len(data)
                held.put((time.monotonic() + self._dice.uniform(0, self._jitter), data))
        held.put((0, b""))

    def _pass_on(self, held: SimpleQueue, sink: socket.socket) -> None:
        with suppress(OSError):
            for due, data in iter(held.get, (0, b"")):
                time.sleep(max(due - time.monotonic(), 0))
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


def start(stack: ExitStack, command: list[str]) -> subprocess.Popen:
    process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
    stack.callback(process.kill)
    return process


def hosted(stack: ExitStack, folder: Path, *flags: object) -> str:
    command = replaykit("host", "-o", folder / f"{next(NAMES)}.rkr", "--port", 0, "--players", 4, "--json", *flags)
    return json.loads(start(stack, command).stdout.readline())["url"]


def traffic(folder: Path, seconds: int = 60) -> None:
    """Everything counts, from the handshake to the close."""
    with ExitStack() as stack:
        relays, clients = {}, []
        for pacing in ("clock", "confirm"):
            url = hosted(stack, folder, "--duration", seconds, "--pacing", pacing)
            relays[pacing] = [Relay(url) for _ in range(4)]
            clients += [start(stack, replaykit("join", each.url, "--bot", "--headless")) for each in relays[pacing]]
        assert not any(client.wait() for client in clients)
    for pacing, four in relays.items():
        rates = {way: [each.bytes[way] / seconds for each in four] for way in ("down", "up")}
        report({f"{pacing}, {way}": values for way, values in rates.items()}, "bytes a second")


def host_from_minute(path: str, minute: int) -> None:
    """Let the bots play the first minutes at full speed, while the host waits for its last player."""
    with rk.host(path, "skirmish", players=4, bots=3, port=0, options={"length": 3600}) as server:
        feed = server._host.feed
        while feed.tick < 600 * minute:
            list(feed.play(bot_commands(feed.game, range(4)), 1, 0))
        with rk.join(server.url) as player:
            print(server.url, flush=True)
            player.wait()


def joining(folder: Path) -> None:
    def join(url: str, **options: object) -> float:
        time.sleep(random.random())
        began = time.perf_counter()
        with rk.join(url, spectate=True, **options) as connection:
            while connection.tick < connection._client.latest:
                connection.update()
            return time.perf_counter() - began

    with ExitStack() as stack:
        urls = {
            minute: start(stack, [sys.executable, __file__, str(folder / f"from{minute}.rkr"), str(minute)])
            .stdout.readline()
            .decode()
            for minute in (30, 1)
        }
        join(urls[1])
        rivals = {f"joining at minute {minute}": lambda url=url: join(url) for minute, url in urls.items()}
        rivals["the same at 30, recording"] = lambda: join(urls[30], record=folder / "late.rkr", overwrite=True)
        report(interleaved(rivals, 9), "s", ("joining at minute 30", "joining at minute 1"))


def crowd(url: str, size: int) -> None:
    """Spectators that read everything and play nothing, since 200 games would need more cores than the host does."""

    async def watch(ready: asyncio.Barrier) -> None:
        async with connect(url, proxy=None, compression=None, max_size=None) as line:
            await line.send(wire.encode([wire.Hello(wire.PROTOCOL_VERSION, "", "", "", True, False, False, None)]))
            await line.recv()
            await ready.wait()
            letters = 0
            async for _ in line:
                if (letters := letters + 1) % 10 == 0:
                    await line.send(wire.encode([wire.Confirm(0)]))

    async def watch_all() -> None:
        ready = asyncio.Barrier(size + 1)
        watchers = [asyncio.create_task(watch(ready)) for _ in range(size)]
        await ready.wait()
        print(flush=True)
        await asyncio.gather(*watchers)

    asyncio.run(watch_all())


def lateness(folder: Path, spectators: int) -> float:
    """Return the 99th percentile of how long after its time a player has played a letter, in milliseconds."""
    with ExitStack() as stack:
        url = hosted(stack, folder, "--bots", 3, "--duration", 15)
        start(stack, [sys.executable, __file__, url, str(spectators)]).stdout.readline()
        arrivals = {}
        with rk.join(url, bot=True) as player:
            while player.update():
                arrivals.setdefault(player.tick, time.perf_counter() - player.tick / 10)
    late = np.array([arrival for tick, arrival in arrivals.items() if tick > 5])
    return 1000 * float(np.percentile(late - late.min(), 99))


def paused(folder: Path, *, adaptive: bool, seed: int) -> float:
    """Two players, each with up to 300 ms of jitter each way."""
    path = folder / f"{next(NAMES)}.rkr"
    with ExitStack() as stack, rk.host(path, "skirmish", port=0, duration=20, pacing="confirm") as server:
        object.__setattr__(server._host.settings, "adaptive", adaptive)
        for number in range(2):
            start(stack, replaykit("join", Relay(server.url, 0.3, 2 * seed + number).url, "--bot", "--headless"))
        server.wait()
        return server._host.pacing.paused_seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, seeds = Path(name), count()
        traffic(folder)
        joining(folder)
        rivals = {
            f"letters' lateness, {size} spectators": lambda size=size: lateness(folder, size) for size in (0, 200)
        }
        report(interleaved(rivals, 3), "ms")
        rivals = {
            name: lambda name=name: paused(folder, adaptive=name == "adaptive turns", seed=next(seeds) // 2)
            for name in ("adaptive turns", "fixed turns")
        }
        report(interleaved(rivals, 3), "s paused in 20", ("adaptive turns", "fixed turns"))


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        (crowd if sys.argv[1].startswith("ws:") else host_from_minute)(sys.argv[1], int(sys.argv[2]))
