"""The pages on sightings and on the live protocol, held against golden files and a real host."""

import json
import re
import struct
from collections import deque
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import msgpack
import numpy as np
import pytest
from by_the_book import DOCS, PACKETS, Sightings, checksum, records, ticks_of, unpack
from websockets.sync.client import connect

import replaykit as rk
from games import Restorable

GOLDEN = Path(__file__).with_name("golden")
MESSAGES = {
    name: (int(code), dict(re.findall(r"`(\w+)` (\w+\??)", fields)))
    for code, name, fields in re.findall(
        r"^\| (\d+) \| (\w+) \| \w+ \| (.+) \|$", (DOCS / "live-protocol.md").read_text("utf-8"), re.M
    )
}
TYPES = {"count": int, "text": str, "boolean": bool, "mapping": dict, "binary": bytes, "float": float}
TYPES["letter"] = int | list


def played(path):
    """Yield a file's sightings at each tick, once their checksum has been found right."""
    found = list(records(path.read_bytes()[12:]))
    sums = b"".join(value[1] for kind, value in found if kind == 3)
    ticks = [tick for kind, value in found if kind == 2 for letter in value[1] for tick in ticks_of(letter)]
    assert len(sums) == 8 * (len(ticks) + 1)
    sightings = Sightings(found[0][1]["options"])
    for tick in range(len(ticks) + 1):
        if tick:
            sightings.step(ticks[tick - 1])
        assert checksum(sightings.state()) == sums[8 * tick : 8 * tick + 8], tick
        yield sightings


def test_the_golden_sightings_play_with_every_checksum_and_show_what_was_seen():
    for sightings in played(GOLDEN / "sightings.rkr"):
        if sightings.tick == 300:
            table = {name: column.copy() for name, column in sightings.table.items()}
    assert sightings.tick == 450
    x, z = sightings.metres(*(table["at"] - table["lag"]))
    seen = {}
    for own, (number, model) in product((1, 0), enumerate(sightings.models)):
        if (rows := (table["present"] == 1) & (table["own"] == own) & (table["model"] == number)).any():
            seen[f"{model}{table['team'][rows][0] - 1}"] = x[rows].mean(), z[rows].mean()
    expected = json.loads((GOLDEN / "sightings.json").read_text())
    assert seen == {name: pytest.approx(place[::2], abs=0.01) for name, place in expected.items()}


class Parade(Restorable):
    """Causes every kind of packet, on a grid that is neither square nor of whole tiles."""

    tick_rate = 25

    def stage(self):
        return rk.Stage(terrain=rk.Terrain(np.full((9, 7), 3.0), 4, colors=np.full((9, 7, 3), (1, 0.2, 0))))

    def view(self, player):
        tick, visible = self.tick, np.ones((21, 14), bool)
        visible[: tick // 4] = False
        places = [(tick / 8 - 5, 3 + tick // 20, 1), (4 - 8 * (tick >= 15), 3, 6), (2, 3, tick / 9 - 8), (0, 4, 0)]
        looks = {"healths": tick // 10, "items": tick // 12, "headings": min(tick // 9, 2), "teams": 1}
        own = [
            rk.Actors("box", [0], places[:1]),
            rk.Actors("cone", [1], places[1:2], scales=(1, 2, 4), colors=(0, 1, 0.2), jumped=tick == 15, **looks),
        ]
        others = [rk.Actors("figure", [2, 3][: 1 + (tick < 7)], places[2 : 3 + (tick < 7)])]
        return rk.View(2, visible, own, others, paths=[(0, 2, 1.25, 1)], readouts={"gold": tick // 10})

    def cues(self):
        start = [(1, 5, 9)]
        return [rk.Cues("hit", start, strengths=2, offsets=0.25), rk.Cues("shot", start, ends=[(3, 3, 9)], durations=1)]

    def control(self, player, gesture):
        return [rk.Command(player, "add", {"n": 1000 + gesture.unit})]


def test_every_kind_of_packet_means_what_the_page_says(cli, replay_of):
    result = cli("sightings", replay_of(Parade, 40), "--sim", f"{__file__}:Parade", "--player", 0, "-o", "a.rkr")
    assert result.exit_code == 0
    *_, last = played(Path("a.rkr"))
    assert {kind for kind, count in last.seen.items() if count} == {kind for kind, _, _ in PACKETS}
    [who] = np.flatnonzero(last.table["model"] == last.models.index("cone"))
    cone = {name: column[..., who] for name, column in last.table.items()}
    assert last.metres(*(cone["at"] - cone["lag"])) == pytest.approx((-4, 6), abs=0.2)
    assert [2 ** ((cone[name] - 512) / 32) for name in ("width", "size", "depth")] == [1, 2, 4]
    assert (cone["color"], cone["team"] - 1, cone["lift"] - 2**15) == (0x100FF33, 1, 0)
    assert cone["facing"] / 65_536 * 2 * np.pi == pytest.approx(2, abs=0.1)
    assert ((last.ground[0, 4, 3] - 2**23) / 128 * 2, last.ground[1, 4, 3]) == (3, 0xFF3300)
    [hit], [shot] = last.packets["cue"], last.packets["flight"]
    assert (last.cue_kinds[hit["kind"]], 2 ** ((hit["strength"] - 32) / 6), hit["offset"] / 8) == ("hit", 2, 0.25)
    assert ((shot["lift"] - 2**15) / 32 * 2, shot["duration"] / 50) == (2, 1)


class Client:
    """Knows the codes, fields and types of messages only from the page's table."""

    def __init__(self, socket):
        self.socket, self.unread, self.heard = socket, deque(), []

    def send(self, message, /, **fields):
        code, names = MESSAGES[message]
        self.socket.send(msgpack.packb([[code, *(fields[name] for name in names)]]))

    def until(self, *wanted):
        """Return the next message of one of some kinds."""
        while True:
            self.unread += [] if self.unread else unpack(self.socket.recv(20))
            code, *values = self.unread.popleft()
            [(name, types)] = [(name, types) for name, (each, types) in MESSAGES.items() if each == code]
            for value, kind in zip(values, types.values(), strict=True):
                assert isinstance(value, TYPES[kind.rstrip("?")]) or (value is None and kind.endswith("?"))
            self.heard.append(message := SimpleNamespace(name=name, **dict(zip(types, values, strict=True))))
            if name in wanted:
                return message

    def report(self, game, restored=False):
        self.send("Report", tick=game.tick, checksum=struct.unpack("<Q", checksum(game.state()))[0], restored=restored)

    def play(self, game, step):
        """Play the next letter, and return its Post. Return None at the end."""
        if (post := self.until("Post", "Ended")).name == "Ended":
            return None
        sums = b""
        for commands in ticks_of(post.letter):
            step(commands)
            sums += checksum(game.state())
        assert sums == post.sums
        return post


@contextmanager
def joined(host, **changes):
    hello = {"protocol": 1, "name": "Ann", "token": "", "key": "k" * 16, "letters": None}
    with connect(host.url, proxy=None, max_queue=None) as socket:
        client = Client(socket)
        client.send("Hello", **hello | dict.fromkeys(("spectate", "bot", "records"), False) | changes)
        yield client


def test_a_client_plays_in_lockstep_resumes_and_is_put_back_in_step():
    def step(commands):
        game.step([rk.Command(*each) for each in commands])

    settings = {"players": 1, "seed": 5, "pacing": "confirm", "speed": 20, "duration": 6, "timeout": 60}
    with rk.host("host.rkr", Restorable, port=0, **settings) as host:
        with joined(host, protocol=2) as client:
            assert client.until("Dismissed").fault == "incompatible"
        with joined(host) as client:
            welcome, restart = client.until("Welcome"), client.until("Restart")
            assert (welcome.player, welcome.confirms, welcome.orders, welcome.tick) == (0, True, 0, 0)
            game = Restorable(rk.Setup(welcome.header["seed"], welcome.header["players"], {}))
            assert (restart.keyframe, struct.pack("<Q", restart.opening)) == (b"", checksum(game.state()))
            client.report(game)
            assert client.play(game, step).number == 0
            client.send("Order", number=0, player=0, kind="add", args={"n": 7})
            client.send("Order", number=1, player=1, kind="cheat", args={})
            client.send("Confirm", tick=game.tick)
            posts = [client.play(game, step) for _ in range(3)]
            assert [ticks_of(post.letter)[0] for post in posts] == [[], [], [[0, "add", {"n": 7}]]]
            assert [each.orders for each in client.heard if each.name == "Receipt"] == [1, 2]
            assert [each.kind for each in client.heard if each.name == "Refused"] == ["cheat"]
        with joined(host, letters=4) as client:
            assert client.until("Welcome").orders == 2
            client.send("Confirm", tick=game.tick)
            assert client.play(game, step).number == 4
            client.send("Report", tick=game.tick, checksum=1, restored=False)
            client.send("Evidence", part=b"", last=True)
            restart = client.until("Restart")
            [(kind, keyframe)] = records(restart.keyframe)
            assert kind == 4 and keyframe["tick"] == restart.tick >= game.tick
            game.restore(keyframe["state"])
            while client.play(game, step):
                client.report(game, restored=True)
            assert (game.tick, client.heard[-1].reason) == (60, "stopped")
            client.send("Leave", reason="")
        host.wait(20)
    assert len(list(Path().glob("*.desync"))) == 2


def test_a_client_plays_under_fog_and_points_at_what_it_sees():
    settings = {"players": 1, "pacing": "confirm", "speed": 20, "duration": 3, "timeout": 60}
    with rk.host("host.rkr", Parade, port=0, fog=True, **settings) as host:
        with joined(host) as client:
            header = client.until("Welcome").header
            game = Sightings(header["options"])
            client.report(game)
            while post := client.play(game, game.step):
                if post.number == 0:
                    [who] = np.flatnonzero(game.table["model"] == game.models.index("cone"))
                    unit = int(who + 2**18 * game.table["life"][who])
                    gesture = {"point": [0.0, 3.0, 1.0], "unit": unit, "center": None, "radius": 0.0, "key": ""}
                    client.send("Signal", number=0, kind="click", **gesture)
                client.report(game)
            client.send("Leave", reason="")
        host.wait(20)
    assert (header["simulation"], game.tick) == ("sightings", 75)
    letters = [each for kind, value in records(Path("host.rkr").read_bytes()[12:]) if kind == 2 for each in value[1]]
    assert [command for each in letters for command in ticks_of(each)[0]] == [[0, "add", {"n": 1001}]]
