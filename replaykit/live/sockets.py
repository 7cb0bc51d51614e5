"""Carries a host's bytes over WebSockets."""

import asyncio
import logging
import socket
import ssl
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.typing import Origin

from replaykit.live.desyncs import Desync
from replaykit.live.host import Host
from replaykit.live.messages import MAX_PLAYER_BYTES
from replaykit.live.peers import Peer
from replaykit.live.settings import GREETING_SECONDS

QUIET = logging.Logger("replaykit.live", logging.CRITICAL)
"""For websockets, which would print a traceback for every stray connection."""

_CLOSING_SECONDS = 2


class SocketServer:
    """Each connection has a task that reads and one that writes, so that a slow one holds up only itself."""

    def __init__(self, host: Host, save: Callable[[Desync], None]) -> None:
        self.stopping = False
        self._host, self._save = host, save
        self._nudge = asyncio.Event()
        self._lines: dict[Peer, _PeerConnection] = {}
        self._failure: BaseException | None = None

    async def run(self, listener: socket.socket, tls: ssl.SSLContext | None, origins: Sequence[str]) -> None:
        host, lines = self._host, self._lines

        class Counted(_PeerConnection):
            """The host learns of a connection before its handshake, so that its limits cover that too."""

            def connection_made(self, transport: asyncio.BaseTransport) -> None:
                super().connection_made(transport)
                self.peer, self.wake = host.connect(time.monotonic()), asyncio.Event()
                lines[self.peer] = self

            def connection_lost(self, error: Exception | None) -> None:
                super().connection_lost(error)
                if not self.served:
                    host.disconnect(lines.pop(self.peer).peer)

        async with serve(
            self._serve,
            sock=listener,
            ssl=tls,
            origins=[None, *map(Origin, origins)],
            create_connection=Counted,
            compression=None,
            max_size=MAX_PLAYER_BYTES,
            open_timeout=GREETING_SECONDS,
            close_timeout=_CLOSING_SECONDS,
            server_header=None,
            backlog=512,
            logger=QUIET,
        ):
            try:
                await self._pace()
            except BaseException:
                host.end("crashed", time.monotonic())
                raise
            finally:
                await self._hang_up()

    async def _pace(self) -> None:
        host, saving = self._host, []
        while not (host.done or self.stopping):
            if self._failure:
                raise self._failure
            self._nudge.clear()
            deadline = host.advance(now := time.monotonic())
            self._wake_writers(now)
            while host.desyncs.found:
                saving.append(asyncio.create_task(asyncio.to_thread(self._save, host.desyncs.found.pop())))
            await asyncio.sleep(0)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._nudge.wait(), deadline - time.monotonic())
        host.end("stopped", time.monotonic())
        await asyncio.gather(*saving, *(asyncio.to_thread(self._save, each) for each in host.desyncs.found))

    def _wake_writers(self, now: float) -> None:
        for peer, line in sorted(self._lines.items(), key=lambda each: each[0].seat is None):  # players first
            if peer.closing and (not line.served or now > line.closing_since + _CLOSING_SECONDS):
                line.transport.abort()
            elif not peer.closing:
                line.closing_since = now
            if peer.closing or peer.has_news(now, self._host.ending):
                line.wake.set()

    async def _hang_up(self) -> None:
        """Give the last letters a moment to leave, those held back from spectators too."""
        for peer in self._lines:
            peer.delay = 0
        deadline = time.monotonic() + _CLOSING_SECONDS
        while any(peer.feed for peer in self._lines) and (now := time.monotonic()) < deadline:
            self._wake_writers(now)
            await asyncio.sleep(0.01)
        for line in list(self._lines.values()):
            line.transport.abort()

    async def _serve(self, line: ServerConnection) -> None:
        assert isinstance(line, _PeerConnection)
        if (peer := line.peer) not in self._lines:
            return
        line.served, writer = True, asyncio.create_task(self._write(line))
        try:
            async for data in line:
                self._host.receive(peer, data, time.monotonic())
                line.wake.set()
                if peer.seat:
                    self._nudge.set()
                await asyncio.sleep(0)  # a flood from one client must leave the others their turn
        except ConnectionClosed:
            pass
        except Exception as error:
            self._failure = error
        finally:
            writer.cancel()
            del self._lines[peer]
            self._host.disconnect(peer)

    async def _write(self, line: "_PeerConnection") -> None:
        with suppress(ConnectionClosed):
            while not line.peer.closing or line.peer.notes:
                line.wake.clear()
                if data := line.peer.outgoing(time.monotonic(), self._host.ending):
                    await line.send(data)
                else:
                    await line.wake.wait()
            await line.close()


class _PeerConnection(ServerConnection):
    peer: Peer
    wake: asyncio.Event
    served = False
    closing_since = float("inf")
