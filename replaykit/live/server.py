"""Hosts a match from Python."""

import asyncio
import ipaddress
import math
import os
import secrets
import socket
import ssl
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Self

from replaykit.core.errors import MachineError, ReplaykitError, UsageError, warn
from replaykit.core.log import Log, logger_for
from replaykit.core.match import Setup
from replaykit.core.options import parse_choice
from replaykit.core.times import TimeLike, parse_seconds, parse_span
from replaykit.core.waiting import wait_for
from replaykit.live.desyncs import Desync
from replaykit.live.feed import Feed
from replaykit.live.host import Host
from replaykit.live.settings import PACINGS, HostSettings
from replaykit.live.sockets import SocketServer
from replaykit.live.transcripts import save_desync
from replaykit.replay.recorder import header_of, stored_setup
from replaykit.replay.rewrite import finish_at
from replaykit.replay.writer import Writer
from replaykit.simulation.contract import Factory
from replaykit.simulation.game import Game, build_sim, check_viewable
from replaykit.simulation.loading import locate

USUAL_PORT = 7557

File = str | os.PathLike[str]


class Server:
    """A match that `host` is serving on a thread of its own. Use it in a `with` block.

    Attributes:
        url: where to join it.
        token, spectator_token: what players and spectators must give, or None.
    """

    url: str
    token: str | None
    spectator_token: str | None

    def __init__(self, host: Host, url: str, sockets: SocketServer, run: Callable[[], None]) -> None:
        self.url, self.token, self.spectator_token = url, host.settings.token, host.settings.spectator_token
        self._host, self._sockets = host, sockets
        thread = ThreadPoolExecutor(1, "replaykit-host")
        self._running = thread.submit(run)
        thread.shutdown(wait=False)

    @property
    def tick(self) -> int:
        """How far the match has come."""
        return self._host.feed.tick

    def wait(self, timeout: float | None = None) -> None:
        """Return when the match is over and its replay whole. Raises TimeoutError, or what stopped the host."""
        wait_for(self._running, timeout).result()

    def close(self) -> None:
        """End the match now. Leaving the `with` block does this."""
        self._sockets.stopping = True
        self.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def host(
    path: File,
    sim: Factory | str,
    *,
    seed: int = 0,
    players: int = 2,
    options: Mapping[str, Any] | None = None,
    metadata: Mapping[str, Any] | None = None,
    duration: TimeLike | None = None,
    bots: int = 0,
    fog: bool = False,
    pacing: str = "clock",
    interval: TimeLike = "100ms",
    speed: float = 1.0,
    timeout: TimeLike = 10,
    address: str = "127.0.0.1",
    port: int = USUAL_PORT,
    token: str | None = None,
    spectator_token: str | None = None,
    spectator_delay: TimeLike = 0,
    max_spectators: int = 256,
    certificate: File | None = None,
    private_key: File | None = None,
    origins: Sequence[str] = (),
    keyframes: bool = True,
    overwrite: bool = False,
    log: Log | None = None,
) -> Server:
    """Host a live match, which starts when its seats are full, and record it to `path`.

    Args:
        sim, seed, players, options, metadata, keyframes, overwrite: as for `Recorder`.
        duration: the replay time to stop at, unless the game finishes first.
        bots: how many of the last seats the game's own bot plays.
        fog: whether players get only what their `view` sees. Spectators see all, and so need their token.
        pacing: `clock` waits for no one; `confirm` waits for every player to confirm each turn.
        interval: the replay time from one letter to the next; with `confirm`, that of the shortest turn.
        speed: how much faster than real time to play.
        timeout: the silence after which a player is dropped, and the game's bot plays for them until they are back.
        address, port: where to listen. Port 0 takes any that is free.
        token, spectator_token: what clients must give. Beyond loopback, any that is left out is made up.
        spectator_delay: how far behind the match spectators are kept.
        certificate, private_key: PEM files, for TLS.
        origins: the web pages that may connect, such as `https://example.org`.
        log: called with a line for each thing that happens, on the host's thread. Without it, they go to `logging`.
    """
    path, logger = Path(path).absolute(), logger_for(__name__, log)
    tls, setup = _tls(certificate, private_key), Setup(seed, players, options or {})
    factory = locate(sim)
    with ExitStack() as resources:
        listener = resources.enter_context(_listen(address, port))
        local = ipaddress.ip_address(listener.getsockname()[0].partition("%")[0]).is_loopback
        token, spectator_token = _tokens(token, spectator_token, needed=not local)
        spectator_token = spectator_token or (secrets.token_hex(12) if fog else None)
        game = Game(build_sim(factory, stored_setup(setup)))
        resources.callback(game.close)
        header = header_of(game, setup, metadata)
        rate = header.tick_rate
        settings = HostSettings(
            last_tick=None if duration is None else round(parse_span(duration).at_rate(rate) * rate),
            bots=bots,
            fog=fog,
            pacing=parse_choice(pacing, PACINGS, "pacing"),
            interval=parse_span(interval).at_rate(rate),
            speed=speed,
            timeout=parse_seconds(timeout, "the timeout"),
            token=token,
            spectator_token=spectator_token,
            spectator_delay=parse_seconds(spectator_delay, "the spectators' delay"),
            max_spectators=max_spectators,
        )
        _check(settings, players)
        if fog:
            check_viewable(header.simulation, 0, players, has_view=game.has_method("view"))
            game.view(0)
        if not (local or tls):
            warn("without --certificate, tokens cross the network unencrypted")

        def store() -> IO[bytes]:
            return kept.enter_context(TemporaryFile(buffering=0))

        kept = resources.enter_context(ExitStack())
        game.fingerprint()  # a state that cannot be stored must leave no file
        writer = Writer(path, header, overwrite=overwrite)
        match_host = Host(Feed(game, header, writer, store, keyframes=keyframes), settings, logger)
        resources.callback(_finish, writer, match_host)
        owned = resources.pop_all()

    def save(desync: Desync) -> None:
        try:
            logger.info("to see what differs: replaykit diff {} {}".format(*save_desync(desync, path, factory)))
        except ReplaykitError as error:
            logger.info(f"the desync could not be saved: {error}")

    def run() -> None:
        with owned:
            asyncio.run(sockets.run(listener, tls, origins))

    sockets = SocketServer(match_host, save)
    return Server(match_host, _url(listener, address, secure=tls is not None), sockets, run)


def _check(settings: HostSettings, players: int) -> None:
    for fits, fault in (
        (0 <= settings.bots <= players, f"bots is {settings.bots}; give from 0 to the {players} players"),
        (settings.last_tick is None or settings.last_tick > 0, "the duration is under one tick"),
        (Fraction(1, 1000) <= settings.interval <= 10, "give an interval from 1ms to 10s"),
        (0 < settings.speed < math.inf, f"the speed is {settings.speed}; give a number above 0"),
        (settings.timeout >= 2, "give a timeout of at least 2s, since clients report once a second"),
    ):
        if not fits:
            raise UsageError(fault)


def _tokens(token: str | None, spectator_token: str | None, *, needed: bool) -> tuple[str | None, str | None]:
    token, spectator_token = (each and each.strip() for each in (token, spectator_token))
    if any(each is not None and not (0 < len(each) <= 200 and each.isprintable()) for each in (token, spectator_token)):
        raise UsageError("give a token of 1 to 200 characters, or leave it out")
    if token is not None and token == spectator_token:
        raise UsageError("players and spectators need different tokens")
    if token is None and not needed:
        return None, spectator_token
    return token or secrets.token_hex(12), spectator_token or secrets.token_hex(12)


def _tls(certificate: File | None, private_key: File | None) -> ssl.SSLContext | None:
    if certificate is None:
        if private_key is not None:
            raise UsageError("a private key needs its certificate")
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, private_key, password="")
    except OSError as error:
        raise UsageError(
            f"{certificate}: cannot load it and its key ({error.strerror}); give PEM files with no password"
        ) from None
    return context


def _listen(address: str, port: int) -> socket.socket:
    if not 0 <= port <= 65_535:
        raise UsageError(f"the port is {port}; give from 0 to 65535")
    try:
        listener = socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except OSError as error:
        raise MachineError(f"cannot listen on {address}, port {port}: {error.strerror}; choose another") from None
    # asyncio turns off Nagle's delay only on sockets that it made itself. Accepted ones inherit this.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(listener: socket.socket, address: str, *, secure: bool) -> str:
    name = socket.gethostname() if address in ("", "0.0.0.0", "::") else f"[{address}]" if ":" in address else address
    return f"{'wss' if secure else 'ws'}://{name}:{listener.getsockname()[1]}"


def _finish(writer: Writer, match_host: Host) -> None:
    cut_short = match_host.ending == "finished" and writer.record_order.ticks > match_host.feed.tick
    writer.close("interrupted" if cut_short else match_host.ending or "interrupted")
    if cut_short:
        finish_at(writer.path, match_host.feed.tick)
