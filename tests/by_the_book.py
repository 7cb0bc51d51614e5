"""Readers that follow docs/format.md and docs/sightings-format.md, and use nothing of replaykit."""

import re
import struct
from collections import Counter
from fractions import Fraction
from pathlib import Path

import msgpack
import numpy as np
import zstandard
from xxhash import xxh3_64_intdigest

DOCS = Path(__file__).parents[1] / "docs"
PACKETS = re.findall(r"^\| (\w+) \| `([01]+)` \| (.+) \|$", (DOCS / "sightings-format.md").read_text("utf-8"), re.M)
NUMBERS = (
    *("present", "life", "left", "stride", "facing", "jumped", "own", "model", "team", "item", "health"),
    *("lift", "heading", "locked", "pace", "width", "size", "depth", "color"),
)
DIRECTIONS = list(zip((0, 1, 1, 1, 0, -1, -1, -1), (1, 1, 0, -1, -1, -1, 0, 1), strict=True))
SINES = [0, 50, 98, 142, 181, 213, 237, 251, 256, 251, 237, 213, 181, 142, 98, 50]
SINES += [-each for each in SINES]


def unpack(data):
    def array(code, data):
        assert code == 1
        start = 4 + int.from_bytes(data[:4], "little")
        dtype, shape = msgpack.unpackb(data[4:start])
        return np.frombuffer(data[start:], dtype).reshape(shape).copy()

    return msgpack.unpackb(data, ext_hook=array)


def records(frames):
    """Yield each frame's type and value."""
    at = 0
    while at < len(frames):
        tag, length = struct.unpack_from("<BI", frames, at)
        body, at = frames[at + 7 : at + 7 + length], at + 11 + length
        yield tag & 0x3F, unpack(zstandard.decompress(body) if tag & 0x40 else body)


def canonical(value):
    match value:
        case None:
            return b"N"
        case int():
            return b"i" + struct.pack("<q", value)
        case float():
            return b"d" + struct.pack("<d", value)
        case str():
            return b"s" + struct.pack("<Q", len(value.encode())) + value.encode()
        case list() | tuple():
            return b"l" + struct.pack("<Q", len(value)) + b"".join(map(canonical, value))
    return b"a" + canonical(value.dtype.str) + canonical(value.shape) + hashed(value.tobytes())


def hashed(data):
    return struct.pack("<Q", xxh3_64_intdigest(data))


def checksum(state):
    """Return it as it lies in `sums`."""
    return hashed(canonical(sorted(state)) + b"".join(hashed(canonical(state[name])) for name in sorted(state)))


def ticks_of(letter):
    """Return the commands of each tick that a letter covers."""
    ticks, commands = (letter, []) if isinstance(letter, int) else letter[:2]
    return [commands] + [[]] * (ticks - 1)


class Sightings:
    def __init__(self, options):
        self.options, self.rate = options, Fraction(*options["tick_rate"])
        self.rows, self.columns = options["shape"]
        self.side, tiles = max(options["shape"]), [(each + 3) // 4 for each in options["shape"]]
        self.models = sorted({"box", "cone", "cylinder", "figure", "sphere", *options["stage"]["models"]})
        self.cue_kinds = sorted(options["stage"]["cues"])
        *land, _, has_colors = options["land"] or (0, 0, 0, False)
        counts = {"T": tiles[0] * tiles[1], "P": 16 * self.side, "G": land[0] * land[1]}
        counts |= {"M": len(self.models), "K": len(self.cue_kinds)}
        self.widths = {letter: max(count - 1, 0).bit_length() for letter, count in counts.items()}
        self.widths["C"] = 24 if has_colors else 0
        self.tick, self.readouts, self.winner, self.waypoints, self.seen = -1, [], None, [], Counter()
        self.sight, self.explored = np.zeros((4 * tiles[0], 4 * tiles[1]), bool), np.zeros(options["shape"], bool)
        self.ground = np.full((2, *land), -1, "<i4")
        self.table = {name: np.zeros(0, "<i4") for name in NUMBERS}
        self.table |= {name: np.zeros((2, 0), "<i4") for name in ("node", "at", "lag")}
        self.step([[0, "sightings", options["opening"]]])

    def state(self):
        return self.table | {
            "tick": self.tick,
            "readouts": self.readouts,
            "winner": self.winner,
            "tiled": self.sight.reshape(len(self.sight) // 4, 4, -1, 4),
            "explored": self.explored,
            "ground": self.ground,
            "waypoints": np.array(self.waypoints, "<i4").reshape(-1, 4).T,
        }

    def step(self, commands):
        message = commands[0][2] if commands else {}
        self.tick += 1
        self.packets = self.read(message.get("packets", b""))
        self.packets["waypoint"].sort(key=lambda packet: packet["ticks"] > 0)
        for kind, packets in self.packets.items():
            self.seen[kind] += len(packets)
            for packet in packets:
                self.apply(kind, packet)
            if kind == "waypoint":
                self.follow_paths()
                self.walk()
            if kind == "gone":
                self.lose_sight()
        self.explored |= self.sight[: self.rows, : self.columns]
        self.readouts = [[name, float(value)] for name, value in message.get("readouts", self.readouts)]
        self.winner = message.get("winner", self.winner)

    def read(self, data):
        bits, at, packets = "".join(f"{byte:08b}" for byte in data), 0, {}
        for kind, signature, fields in PACKETS:
            packets[kind] = []
            while bits.startswith(signature, at):
                at += len(signature)
                packets[kind].append(packet := {})
                for name, width in map(str.split, fields.split(", ")):
                    end = at + (int(width) if width.isdigit() else self.widths[width])
                    packet[name], at = int("0" + bits[at:end], 2), end
        assert bits[at:] == "0" * (-at % 8)
        return packets

    def place(self, packet):
        return [(packet[axis] - 8 * (self.side // 2)) * 512 + 256 for axis in "xz"]

    def edge(self, pace):
        return 131_072 * self.rate // ((256, 323, 406)[pace % 3] * 2 ** (int(pace) // 3))

    def set(self, who, **fields):
        for name in fields.keys() & self.table.keys():
            self.table[name][..., who] = fields[name]

    def drop_path(self, who):
        self.waypoints = [each for each in self.waypoints if each[0] != who]

    def apply(self, kind, packet):
        who, table = packet.get("id"), self.table
        if kind in ("step", "leap", "gone") or packet.get("ticks") == 0:
            self.drop_path(who)
        match kind:
            case "vision":
                row, column = divmod(packet["tile"], self.sight.shape[1] // 4)
                for bit in range(16):
                    self.sight[4 * row + bit // 4, 4 * column + bit % 4] ^= bool(packet["flips"] >> bit & 1)
            case "step":
                node = table["node"][:, who] + 4096 * np.array(DIRECTIONS[packet["direction"]])
                pace = min(max(table["pace"][who] + (0, 1, -1, 2)[packet["change"]], 0), 31)
                b, a = sorted(abs(node - table["at"][:, who]).tolist())
                left = min(max(((a + 3 * b // 8) * self.edge(pace) + 2**19) // 2**20, 1), 32_768)
                self.set(who, node=node, pace=pace, left=1 if packet["change"] == 3 else left)
                if not table["locked"][who]:
                    self.set(who, heading=4 * packet["direction"])
            case "waypoint" if packet["ticks"] == 0:
                self.set(who, node=self.place(packet), left=self.edge(table["pace"][who]) // 256)
            case "waypoint":
                self.waypoints.append((who, self.tick + packet["ticks"], *self.place(packet)))
            case "leap":
                self.set(who, node=self.place(packet), at=self.place(packet), lag=0, left=0, jumped=packet["jumped"])
            case "gone":
                self.set(who, present=0)
            case "appearance":
                if (more := min(who // 256 * 256 + 256, self.options["ids"]) - len(table["life"])) > 0:
                    for name, column in table.items():
                        table[name] = np.concatenate([column, np.zeros((*column.shape[:-1], more), "<i4")], axis=-1)
                self.apply("leap", packet | {"jumped": 0})
                self.set(who, **packet, width=packet["size"], depth=packet["size"], facing=2048 * packet["heading"])
                self.set(who, color=0, stride=1365 * who, present=1, life=table["life"][who] + 1)
            case "turn" | "lift" | "health" | "status" | "dress":
                self.set(who, **packet)
            case "ground":
                self.ground.reshape(2, -1)[:, packet["corner"]] = packet["height"], packet["color"]

    def follow_paths(self):
        self.waypoints.sort(key=lambda each: each[:2])
        for who, due, *place in {each[0]: each for each in reversed(self.waypoints)}.values():
            x, z = along = ((place - self.table["node"][:, who]) // (due - self.tick + 1)).tolist()
            for name in ("node", "at", "lag"):
                self.table[name][:, who] += along
            if (x or z) and not self.table["locked"][who]:
                self.set(who, heading=max(range(32), key=lambda h: SINES[h] * x + SINES[(h + 8) % 32] * z))
        self.waypoints = [each for each in self.waypoints if each[1] != self.tick]

    def walk(self):
        table, keep = self.table, 256 * self.rate // (self.rate + 10)
        move = (table["node"] - table["at"]) // np.maximum(table["left"], 1)
        lag = np.trunc((table["lag"] + move) * keep / 256).clip(-1365, 1365).astype("<i4")
        smaller, larger = np.sort(abs(move + table["lag"] - lag), axis=0)
        turn = (2048 * table["heading"] - table["facing"] + 32_768) % 65_536 - 32_768
        self.set(
            slice(None),
            at=table["at"] + move,
            lag=lag,
            stride=table["stride"] + larger + smaller // 2,
            facing=(table["facing"] + turn * (256 - keep) // 256) % 65_536,
            left=np.maximum(table["left"] - 1, 0),
            jumped=0,
        )

    def lose_sight(self):
        for who in np.flatnonzero((self.table["present"] == 1) & (self.table["own"] == 0)):
            x, z = self.table["node"][:, who] // 4096
            if not (0 <= x < self.columns and 0 <= z < self.rows and self.sight[z, x]):
                self.apply("gone", {"id": who})

    def metres(self, x, z):
        size = self.options["cell_size"]
        return (x / 4096 - self.columns / 2) * size, (z / 4096 - self.rows / 2) * size
