"""Kaggle's Halite IV, from its published rules: ships mine a board that wraps round, and bank at shipyards.

A player sends one command a step, `orders`, with a letter for each of their shipyards and ships, oldest first.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import halite_look as look

import replaykit as rk

MOVES = {"N": (0, -1), "E": (1, 0), "S": (0, 1), "W": (-1, 0)}
CONVERT, SPAWN, WAIT = "C", "B", "."


@dataclass
class Unit:
    """A ship or a shipyard. Cells count along rows from the north-west."""

    cell: int
    cargo: float = 0
    order: str = WAIT


@dataclass
class Player:
    bank: float
    yards: dict[str, Unit] = field(default_factory=dict)
    ships: dict[str, Unit] = field(default_factory=dict)


class Halite:
    name, rules_version, tick_rate = "halite", 1, 3

    def __init__(self, setup: rk.Setup) -> None:
        self.rules, self.names = setup.options["rules"], setup.options["names"]
        self.size = self.rules["size"]
        self.cells = [float(amount) for amount in setup.options["cells"]]
        self.players = [Player(bank, ships={name: Unit(cell)}) for bank, name, cell in setup.options["starts"]]
        self.turn = self._built = 0
        self.events: list[look.Event] = []
        self.wrapped: set[str] = set()

    @property
    def finished(self) -> bool:
        return self.turn >= self.rules["episodeSteps"] - 1

    @property
    def winner(self) -> int | None:
        return max(range(len(self.players)), key=lambda team: self.players[team].bank) if self.finished else None

    def refuse(self, command: rk.Command) -> str | None:
        if command.player >= len(self.players):
            return f"there is no player {command.player}"
        if command.kind == "forfeit" or (command.kind == "orders" and isinstance(command.args.get("to"), str)):
            return None
        return "give forfeit, or orders with letters as `to`"

    def step(self, commands: Sequence[rk.Command]) -> None:
        self.turn, self._built, self.events, self.wrapped = self.turn + 1, 0, [], set()
        orders = {command.player: command.args["to"] for command in commands if command.kind == "orders"}
        for team, player in enumerate(self.players):
            letters = iter(orders.get(team, ""))
            for unit in (*player.yards.values(), *player.ships.values()):
                unit.order = next(letters, WAIT)
            self._spawn(team, player)
            self._sail(team, player)
        self._collide()
        self._dock()
        self._mine()
        for command in commands:
            if command.kind == "forfeit":
                self.players[command.player] = Player(0)

    def _new_name(self) -> str:
        self._built += 1
        return f"{self.turn}-{self._built}"

    def _spawn(self, team: int, player: Player) -> None:
        for yard in player.yards.values():
            if yard.order == SPAWN and player.bank >= self.rules["spawnCost"]:
                player.bank -= self.rules["spawnCost"]
                player.ships[self._new_name()] = Unit(yard.cell)
                self.events.append(look.Event("spawn", yard.cell, team))

    def _sail(self, team: int, player: Player) -> None:
        """Move and convert. Cargo left over from a conversion is banked last, so it cannot pay for another."""
        cost, change = self.rules["convertCost"], 0.0
        for name, ship in list(player.ships.items()):
            if ship.order in MOVES:
                row, column = divmod(ship.cell, self.size)
                row, column = row + MOVES[ship.order][1], column + MOVES[ship.order][0]
                ship.cell = row % self.size * self.size + column % self.size
                ship.cargo *= 1 - self.rules["moveCost"]
                if not (0 <= row < self.size and 0 <= column < self.size):
                    self.wrapped.add(name)
            elif ship.order == CONVERT and ship.cargo + player.bank >= cost and ship.cell not in self._yard_cells():
                change += max(ship.cargo - cost, 0)
                player.bank -= max(cost - ship.cargo, 0)
                player.yards[self._new_name()] = Unit(ship.cell)
                self.cells[ship.cell] = 0.0
                del player.ships[name]
                self.events.append(look.Event("capture", ship.cell, team))
        player.bank += change

    def _collide(self) -> None:
        """Of the ships in a cell, the lightest takes all the cargo. If there is a tie, all sink."""
        for cell, crowd in self._ships_by_cell().items():
            crowd.sort(key=lambda each: each[2].cargo)
            survives = len(crowd) == 1 or crowd[0][2].cargo < crowd[1][2].cargo
            for team, name, ship in crowd[survives:]:
                crowd[0][2].cargo += ship.cargo
                del self.players[team].ships[name]
                self.events.append(look.Event("explosion", cell, team))

    def _dock(self) -> None:
        """A ship banks its cargo at its own shipyard, and wrecks another's along with itself."""
        ships = self._ships_by_cell()
        for owner, player in enumerate(self.players):
            for yard_name, yard in list(player.yards.items()):
                for team, name, ship in ships.get(yard.cell, ()):
                    if team != owner:
                        del player.yards[yard_name], self.players[team].ships[name]
                        self.events.append(look.Event("explosion", yard.cell, owner, 2))
                    elif ship.cargo:
                        self.events.append(look.Event("deposit", yard.cell, owner, math.sqrt(ship.cargo / 200)))
                        player.bank, ship.cargo = player.bank + ship.cargo, 0

    def _mine(self) -> None:
        ships, yards = self._ships_by_cell(), self._yard_cells()
        for cell, amount in enumerate(self.cells):
            if cell not in ships:
                self.cells[cell] = float(
                    min(round(amount * (1 + self.rules["regenRate"]), 3), self.rules["maxCellHalite"])
                )
                continue
            ((team, _, ship),) = ships[cell]
            if ship.order not in MOVES and cell not in yards and (mined := int(amount * self.rules["collectRate"])):
                ship.cargo += mined
                self.cells[cell] -= mined
                self.events.append(look.Event("mining", cell, team, math.sqrt(mined / 50)))

    def _yard_cells(self) -> set[int]:
        return {yard.cell for player in self.players for yard in player.yards.values()}

    def _ships_by_cell(self) -> dict[int, list[tuple[int, str, Unit]]]:
        found = defaultdict(list)
        for team, player in enumerate(self.players):
            for name, ship in player.ships.items():
                found[ship.cell].append((team, name, ship))
        return found

    def state(self) -> Mapping[str, Any]:
        """As Kaggle's observation has it."""
        players = [
            [
                player.bank,
                {name: yard.cell for name, yard in player.yards.items()},
                {name: [ship.cell, ship.cargo] for name, ship in player.ships.items()},
            ]
            for player in self.players
        ]
        return {"step": self.turn, "halite": self.cells, "players": players}

    def readouts(self) -> dict[str, float]:
        return {name: player.bank for name, player in zip(self.names, self.players, strict=True)}

    def stage(self) -> rk.Stage:
        return look.stage(self.names)

    def scene(self) -> list[Any]:
        return look.scene(self)

    def cues(self) -> list[rk.Cues]:
        return look.cues(self)
