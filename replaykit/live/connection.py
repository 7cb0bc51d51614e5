"""Joins a match from Python."""

import logging
import os
import queue
import re
import secrets
import ssl
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from websockets.exceptions import InvalidProxy, InvalidURI, ProxyError, WebSocketException
from websockets.sync.client import ClientConnection, connect
from websockets.uri import parse_uri

from replaykit.core.errors import CrashedError, IncompatibleError, MachineError, ReplaykitError, UsageError, disk_errors
from replaykit.core.log import FunctionLogger, Log, logger_for
from replaykit.core.match import Command, Gesture
from replaykit.core.output import check_new, check_not_in_use
from replaykit.core.progress import Progress, no_progress
from replaykit.core.shared_files import remove_shared
from replaykit.core.times import TimeLike, parse_seconds
from replaykit.live.client import Client
from replaykit.live.messages import PROTOCOL_VERSION, Hello
from replaykit.live.outbox import checked
from replaykit.live.proxies import proxy_for
from replaykit.live.sockets import QUIET
from replaykit.replay.building import OtherRulesError, build_for, factory_of
from replaykit.replay.records import MIB, Header, Keyframe
from replaykit.replay.writer import Writer
from replaykit.simulation.contract import SimLike
from replaykit.simulation.game import Game
from replaykit.simulation.loading import locate

_OPENING_SECONDS = 10
_RETRY_SECONDS = 0.25
_SLICE_SECONDS = 0.05
_TICKS_A_SLICE = 8
_MOST_UNPLAYED_TICKS = 100_000


class Connection:
    """A place in a live match, from `join`. Use it in a `with` block. It reconnects by itself.

    Attributes:
        key: the secret that gets this seat back, from another process too.
    """

    key: str

    def __init__(
        self,
        url: str,
        client: Client,
        key: str,
        tls: ssl.SSLContext | None,
        patience: float,
        logger: logging.Logger,
        progress: Progress,
    ) -> None:
        self.key = key
        self._url, self._client, self._tls, self._patience = url, client, tls, patience
        self._logger, self._progress = logger, progress
        self._given: queue.SimpleQueue[Command | Gesture] = queue.SimpleQueue()
        self._resources = ExitStack()
        self._socket: ClientConnection | None = None
        self._lost_at: float | None = None
        self._catching_up = False
        try:
            self._dial()
            while not client.ready:
                self.update()
        except (OSError, WebSocketException) as error:
            self.close()
            raise MachineError(f"cannot reach {url}: {_cause(error)}") from None
        except BaseException as error:
            self._leave(str(error))
            raise
        # The key is a secret, so it stays out of an application's own logs.
        if client.player is not None and isinstance(logger, FunctionLogger):
            logger.info(
                f"you are player {client.player}; to come back after a crash, add --key {key}, "
                "and a new name for -o if you use it"
            )

    @property
    def player(self) -> int | None:
        """The seat's number; None for a spectator."""
        return self._client.player

    @property
    def tick(self) -> int:
        return self._client.tick

    @property
    def sim(self) -> Any:
        """The game at `tick`. Only read it. A resynchronisation replaces it with another instance."""
        return self._client.game.sim if self._client.game else None

    def send(self, command: Command | Gesture) -> None:
        """Give a command, or a gesture for `control`, from any thread. The host gets it exactly once."""
        if self.player is None:
            raise UsageError("spectators can send no commands")
        self._given.put(checked(command))

    def refusals(self) -> list[tuple[str, str]]:
        """Return the kind of each command that the host has refused since the last call, and the reason."""
        waiting = self._client.refusals
        return [waiting.popleft() for _ in range(len(waiting))]

    def update(self, timeout: float = 0.1) -> bool:
        """Send, wait up to `timeout` seconds for a letter, and play what has come. Return False at the end."""
        client = self._client
        if client.done:
            return False
        try:
            self._exchange(timeout)
        except (OSError, WebSocketException) as error:
            self._lose(error)
        self._play()
        with suppress(OSError, WebSocketException):  # the next exchange finds this out again
            self._flush()
        if client.done and client.ending == "crashed":
            raise CrashedError(f"the host's game crashed after tick {self.tick}", self.tick)
        if client.done and client.ending == "interrupted":
            raise MachineError(f"the host's machine failed after tick {self.tick}; its log says how")
        return not client.done

    def wait(self) -> None:
        """Play on until the match is over."""
        while self.update():
            pass

    def close(self) -> None:
        """Leave, and end the recording. Leaving the `with` block does this."""
        self._leave("")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, _: object) -> None:
        self._leave(str(error) if isinstance(error, ReplaykitError) else "")

    def _exchange(self, timeout: float) -> None:
        client = self._client
        if self._socket is None:
            if client.unplayed_ticks:
                return
            time.sleep(_RETRY_SECONDS)
            self._dial()
        assert self._socket
        self._play(0)
        self._flush()
        with suppress(TimeoutError):
            while client.unplayed_ticks < _MOST_UNPLAYED_TICKS:
                client.receive(self._socket.recv(0 if client.unplayed_ticks else timeout))
                timeout = 0
                if self._lost_at is not None:
                    self._lost_at = None
                    self._logger.info("reconnected")

    def _play(self, seconds: float = _SLICE_SECONDS) -> None:
        client, began = self._client, time.perf_counter()
        while not self._given.empty():
            client.give(self._given.get())
        client.advance(began, _TICKS_A_SLICE if seconds else 0)
        while client.unplayed_ticks and (now := time.perf_counter()) - began < seconds:
            client.advance(now, _TICKS_A_SLICE)
        if seconds and (client.unplayed_ticks or self._catching_up):
            self._progress("catch up", client.tick, client.latest)
            self._catching_up = client.unplayed_ticks > 0

    def _dial(self) -> None:
        proxy = proxy_for(self._url)
        try:
            socket = connect(
                self._url,
                ssl=self._tls,
                proxy=proxy,
                compression=None,
                max_size=Keyframe.LIMIT + 2 * MIB,
                open_timeout=_OPENING_SECONDS,
                close_timeout=2,
                logger=QUIET,
            )
        except InvalidProxy as error:  # its own text holds the proxy's address, and so perhaps a password
            raise ProxyError(error.msg) from None
        except (OSError, ValueError) as error:
            if proxy and not isinstance(error, ssl.SSLError):
                raise ProxyError(str(error) or type(error).__name__) from None
            raise
        self._socket = self._resources.enter_context(socket)
        self._client.connect()
        self._flush()

    def _flush(self) -> None:
        for data in self._client.outgoing():
            if self._socket:
                self._socket.send(data)

    def _lose(self, error: Exception) -> None:
        self._resources.close()
        self._socket, now = None, time.perf_counter()
        if self._client.ending and self._client.ready:
            return
        if self._lost_at is None:
            self._lost_at = now
            self._logger.info("the connection is lost; trying again")
        if now - self._lost_at >= self._patience:
            raise MachineError(f"lost {self._url} at tick {self.tick}: {_cause(error)}") from None

    def _leave(self, reason: str) -> None:
        if not reason:
            with suppress(ReplaykitError):
                self._play(0)  # commands that were given since the last update
        self._client.leave(reason)
        with suppress(OSError, WebSocketException):
            self._flush()
        self._resources.close()
        self._socket = None
        self._client.close()


def join(
    url: str,
    sim: SimLike = None,
    *,
    spectate: bool = False,
    bot: bool = False,
    name: str = "",
    token: str | None = None,
    key: str | None = None,
    record: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    certificate: str | os.PathLike[str] | None = None,
    patience: TimeLike = 15,
    log: Log | None = None,
    progress: Progress | None = None,
) -> Connection:
    """Take part in a live match, or watch it. It returns once the game is built.

    Args:
        url: such as `ws://127.0.0.1:7557`.
        sim: as for `Playback`.
        bot: whether the game's own bot plays.
        name: for the host's log.
        token: the players' or the spectators', if the host needs one.
        key: that of an earlier connection, to get its seat back.
        record: a replay to write, which holds the match from tick 0 however late this joins.
        certificate: a PEM file to trust, for a host that signed its own.
        patience: how long to keep trying after the connection is lost.
        log: called with a line for each thing that happens. Without it, the lines go to `logging`.
        progress: as for `render`, while it catches up.
    """
    if spectate and (bot or key):
        raise UsageError("a spectator has no seat, so neither a bot nor a key applies")
    url, logger = _address(url), logger_for(__name__, log)
    tls = _trusting(certificate, url)
    path = None if record is None else Path(record).absolute()
    if path:
        check_new(path, overwrite=overwrite)
    factory = None if sim is None else locate(sim)
    key = key or secrets.token_hex(12)

    def build(header: Header) -> Game:
        try:
            return build_for(header, factory_of(header, factory))
        except OtherRulesError as error:
            raise IncompatibleError(f"{url}: the host plays {error}; use the same build as the host") from None
        except IncompatibleError as error:
            raise IncompatibleError(f"{url}: {error}") from None

    def open_replay(header: Header) -> Writer:
        assert path
        check_not_in_use(path)
        if path.is_file():  # a new file, so that a window which follows the old one can tell
            with disk_errors(path):
                remove_shared(path)
        return Writer(path, header, overwrite=True)

    hello = Hello(
        PROTOCOL_VERSION, _text(name), _text(token or ""), _text(key), spectate, bot, record is not None, None
    )
    client = Client(hello, build, None if record is None else open_replay, logger)
    return Connection(url, client, key, tls, parse_seconds(patience, "the patience"), logger, progress or no_progress)


def _address(url: str) -> str:
    url = url.strip() if "://" in url else f"ws://{url.strip()}"
    try:
        parse_uri(url)
    except (InvalidURI, ValueError):
        raise UsageError(f"{url} is not a host's address; write it like ws://127.0.0.1:7557") from None
    return re.sub(r"^\w+", lambda scheme: scheme[0].lower(), url)


def _text(given: str) -> str:
    return given.strip()[:200].encode(errors="replace").decode()


def _trusting(certificate: str | os.PathLike[str] | None, url: str) -> ssl.SSLContext | None:
    if certificate is None:
        return None
    if not url.startswith("wss:"):
        raise UsageError("a certificate is for an address that starts with wss://")
    try:
        return ssl.create_default_context(cafile=certificate)
    except OSError as error:
        raise UsageError(f"{certificate}: cannot load the certificate ({error.strerror}); give a PEM file") from None


def _cause(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"its certificate is not trusted ({error.verify_message}); if it is self-signed, give it with --certificate"
        )
    if isinstance(error, ProxyError):
        return f"the system's proxy failed ({error}); to bypass it, add the host to no_proxy"
    if isinstance(error, ConnectionRefusedError):
        return "nothing listens there; check the address, and that the host is running"
    return str(error) or type(error).__name__
