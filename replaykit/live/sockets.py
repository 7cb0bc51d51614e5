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

from replaykit.core.errors import MachineError
from replaykit.live.desyncs import Desync
from replaykit.live.host import Host
from replaykit.live.messages import MAX_PLAYER_BYTES
from replaykit.live.peers import Peer
from replaykit.live.settings import GREETING_SECONDS

QUIET = logging.Logger("replaykit.live", logging.CRITICAL)
"""For websockets, which would print a traceback for every stray connection."""

_CLOSING_SECONDS = 2
_MACHINE_FAULTS = (MachineError, OSError, MemoryError)


class SocketServer:
    """Each connection has a task that reads and one that writes, so that a slow one holds up only itself."""

    def __init__(self, host: Host, save: Callable[[Desync], None]) -> None:
        self.stopping = False
        self._host, self._save = host, save
        self._nudge = asyncio.Event()
        self._connections: dict[Peer, _PeerConnection] = {}
        self._failure: BaseException | None = None

    async def run(self, listener: socket.socket, tls: ssl.SSLContext | None, origins: Sequence[str]) -> None:
        host, connections = self._host, self._connections

        class Counted(_PeerConnection):
            """The host learns of a connection before its handshake, so that its limits cover that too."""

            def connection_made(self, transport: asyncio.BaseTransport) -> None:
                super().connection_made(transport)
                self.peer, self.wake = host.connect(time.perf_counter()), asyncio.Event()
                connections[self.peer] = self

            def connection_lost(self, error: Exception | None) -> None:
                super().connection_lost(error)
                if not self.served:
                    host.disconnect(connections.pop(self.peer).peer)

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
            except BaseException as error:
                host.end("interrupted" if isinstance(error, _MACHINE_FAULTS) else "crashed", time.perf_counter())
                raise
            finally:
                await self._hang_up()

    async def _pace(self) -> None:
        host, saving = self._host, []
        while not (host.done or self.stopping):
            if self._failure:
                raise self._failure
            self._nudge.clear()
            deadline = host.advance(now := time.perf_counter())
            self._wake_writers(now)
            while host.desyncs.found:
                saving.append(asyncio.create_task(asyncio.to_thread(self._save, host.desyncs.found.pop())))
            await asyncio.sleep(0)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._nudge.wait(), deadline - time.perf_counter())
        host.end("stopped", time.perf_counter())
        await asyncio.gather(*saving, *(asyncio.to_thread(self._save, each) for each in host.desyncs.found))

    def _wake_writers(self, now: float) -> None:
        for peer, connection in sorted(
            self._connections.items(), key=lambda each: each[0].seat is None
        ):  # players first
            if peer.closing and (not connection.served or now > connection.closing_since + _CLOSING_SECONDS):
                connection.transport.abort()
            elif not peer.closing:
                connection.closing_since = now
            if peer.closing or peer.has_news(now, self._host.ending):
                connection.wake.set()

    async def _hang_up(self) -> None:
        """Give the last letters a moment to leave, those held back from spectators too."""
        for peer in self._connections:
            peer.delay = 0
        deadline = time.perf_counter() + _CLOSING_SECONDS
        while any(peer.feed for peer in self._connections) and (now := time.perf_counter()) < deadline:
            self._wake_writers(now)
            await asyncio.sleep(0.01)
        for connection in list(self._connections.values()):
            connection.transport.abort()

    async def _serve(self, connection: ServerConnection) -> None:
        assert isinstance(connection, _PeerConnection)
        if (peer := connection.peer) not in self._connections:
            return
        connection.served, writer = True, asyncio.create_task(self._write(connection))
        try:
            async for data in connection:
                self._host.receive(peer, data, time.perf_counter())
                connection.wake.set()
                if peer.seat:
                    self._nudge.set()
                await asyncio.sleep(0)  # a flood from one client must leave the others their turn
        except ConnectionClosed:
            pass
        except Exception as error:
            self._failure = error
        finally:
            writer.cancel()
            del self._connections[peer]
            self._host.disconnect(peer)

    async def _write(self, connection: "_PeerConnection") -> None:
        with suppress(ConnectionClosed):
            while not connection.peer.closing or connection.peer.notes:
                connection.wake.clear()
                if data := connection.peer.outgoing(time.perf_counter(), self._host.ending):
                    await connection.send(data)
                else:
                    await connection.wake.wait()
            await connection.close()


class _PeerConnection(ServerConnection):
    peer: Peer
    wake: asyncio.Event
    served = False
    closing_since = float("inf")
