"""A host and its clients on a seeded fake network, with a fake clock."""

import heapq
import random
from collections import Counter
from itertools import count
from typing import NamedTuple

import msgpack

import replaykit as rk
from replaykit.core.checksum import fingerprint
from replaykit.core.log import logger_for
from replaykit.live import messages as wire
from replaykit.live.client import Client
from replaykit.live.feed import Feed
from replaykit.live.host import Host
from replaykit.live.settings import HostSettings
from replaykit.replay.building import build_for, factory_of
from replaykit.replay.recorder import header_of
from replaykit.simulation.game import Game

PACINGS = ["clock", "confirm"]


class Weather(NamedTuple):
    """Seconds each way, and chances in each second."""

    delay: float = 0.0
    jitter: float = 0.0
    stalls: float = 0.0
    cuts: float = 0.0


class Network:
    """Like TCP, a link keeps its order, and loses only what is in flight when it is cut."""

    def __init__(self, game, seed=0, players=2, options=None, **settings):
        self.game, self.dice, self.now, self.log = game, random.Random(seed), 0.0, []
        setup = rk.Setup(seed, players, options or {}, game.rules_version)
        self.sim = game(setup)
        handle = Game(self.sim)
        self.host = Host(
            Feed(handle, header_of(handle, setup)), HostSettings(**settings), logger_for("test", self.log.append)
        )
        self.members, self._events, self._order, self._alarm = [], [], count(), 0.0
        self.at(0, self._wake_host)

    def at(self, time, action, *arguments):
        heapq.heappush(self._events, (time, next(self._order), action, arguments))

    def join(self, game=None, weather=Weather(), at=0.0, record=None, **hello):  # noqa: B008
        self.members.append(member := Member(self, game or self.game, weather, record, hello))
        self.at(at, member.dial)
        self.at(at, member.live)
        return member

    def run(self, until=600.0):
        while self._events and self._events[0][0] <= until:
            self.now, _, action, arguments = heapq.heappop(self._events)
            action(*arguments)
            if self.host.done and all(member.gone for member in self.members):
                return
        self.now = until

    def said(self, words):
        return [line for line in self.log if words in line]

    def nudge(self):
        deadline = self.host.advance(self.now)
        if deadline < self._alarm or self._alarm <= self.now:
            self._alarm = max(deadline, self.now + 1e-6)
            self.at(self._alarm, self._wake_host)
        for member in self.members:
            member.drain()

    def _wake_host(self):
        if self.now >= self._alarm:
            self.nudge()


class Member:
    def __init__(self, network, game, weather, record, hello):
        self.network, self.weather, self.log = network, weather, []
        given = {"name": "", "token": "", "key": f"{len(network.members):016}", "spectate": False, "bot": False} | hello
        greeting = wire.Hello(**{"protocol": wire.PROTOCOL_VERSION, "records": bool(record), "letters": None} | given)
        self.client = Client(
            greeting,
            lambda header: build_for(header, factory_of(header, game)),
            record,
            logger_for("test", self.log.append),
        )
        self.peer, self.error, self.gone, self.frozen = None, None, False, False
        self.heard, self.connections = Counter(), 0
        self._free = {"up": 0.0, "down": 0.0}

    def dial(self):
        self.peer = self.network.host.connect(self.network.now)
        self.connections += 1
        self.client.connect()
        self._step()

    def cut(self, outage=None):
        """The host finds out late, perhaps after the client is back."""
        network, peer, self.peer = self.network, self.peer, None
        if peer:
            network.at(network.now + network.dice.uniform(0, 2), network.host.disconnect, peer)
            if outage is not None:
                network.at(network.now + outage, self.dial)

    def live(self):
        network, dice = self.network, self.network.dice
        if self.gone:
            return
        if dice.random() < self.weather.stalls / 4:
            self._free = dict.fromkeys(self._free, max(*self._free.values(), network.now + dice.uniform(0, 2)))
        if dice.random() < self.weather.cuts / 4:
            self.cut(dice.uniform(0.1, 2))
        self._step()
        network.at(network.now + 0.25, self.live)

    def say(self, *messages):
        self._carry("up", self._to_host, wire.encode(messages))

    def drain(self):
        peer, network = self.peer, self.network
        if peer and not self.frozen:
            while data := peer.outgoing(network.now, network.host.ending):
                self._carry("down", self._to_client, data)
            if peer.closing:
                self._carry("down", lambda _: self.cut(None if self.gone else 0.25), None)

    def _carry(self, way, deliver, data):
        network, peer = self.network, self.peer
        arrival = network.now + self.weather.delay + network.dice.uniform(0, self.weather.jitter)
        self._free[way] = max(arrival, self._free[way])
        network.at(self._free[way], lambda: peer and peer is self.peer and deliver(data))

    def _to_host(self, data):
        self.network.host.receive(self.peer, data, self.network.now)
        self.network.nudge()

    def _to_client(self, data):
        self.heard.update(type(message).__name__ for message in wire.decode(data, wire.FromHost))
        self.heard["bytes"] += len(data)
        self._step(data)

    def _step(self, data=None):
        if self.gone or self.frozen:
            return
        try:
            if data:
                self.client.receive(data)
            self.client.advance(self.network.now)
        except rk.ReplaykitError as error:
            self.error = error
        if self.error or self.client.done:
            self.gone = True
            self.client.leave(str(self.error or ""))
            self.client.close()
        for outgoing in self.client.outgoing():
            self._carry("up", self._to_host, outgoing)


def assert_in_step(network, *members):
    expected = fingerprint(network.sim.state()).checksum
    for member in members or network.members:
        assert member.error is None
        assert member.client.done
        assert fingerprint(member.client.game.state()).checksum == expected


def array_with_no_checksum():
    """Its column has more dimensions than numpy allows."""
    head = msgpack.packb([[["a", "|u1", [1] * 32]], [1] * 64])
    return msgpack.ExtType(1, len(head).to_bytes(4, "little") + head + b"\0")
