"""Kaggle's Kore 2022, from its published rules: shipyards launch fleets, which mine along their flight plans.

Cells count along rows from the north-west corner: `row, column = divmod(cell, size)`. North is towards row 0, and
east is towards higher columns. The board wraps round.

A shipyard obeys one command a step: `spawn` (yard, ships) or `launch` (yard, ships, plan). In a plan, N, E, S or W
turns the fleet and moves it one cell, a number moves it that many cells more, and C converts it into a shipyard.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import kore_look as look

import replaykit as rk

MOVES = {"N": (0, -1), "E": (1, 0), "S": (0, 1), "W": (-1, 0)}
DIRECTIONS = "NESW"
ARGUMENTS = {"spawn": {"yard": str, "ships": int}, "launch": {"yard": str, "ships": int, "plan": str}, "forfeit": {}}
VALID_PLAN = re.compile("[NESW][NESWC0-9]*")
UPGRADE_AGES = (2, 7, 17, 34, 60, 97, 147, 212, 294)  # at each, a shipyard can spawn one more ship a step


class Event(NamedTuple):
    """A `conversion`, `capture` or `deposit` by a team, or a `battle` in which that team lost a fleet."""

    kind: str
    cell: int
    team: int


@dataclass
class Yard:
    name: str
    team: int
    cell: int
    ships: int = 0
    age: int = 0

    @property
    def spawn_limit(self) -> int:
        return 1 + sum(self.age >= age for age in UPGRADE_AGES)


@dataclass
class Fleet:
    name: str
    team: int
    cell: int
    cargo: float
    ships: int
    direction: str
    plan: str

    def converts(self, cost: int) -> bool:
        return self.plan.lstrip("0").startswith("C") and self.ships >= cost

    def steer(self) -> tuple[int, int]:
        """Use up one step of the plan, and return the move in columns and rows."""
        self.plan = self.plan.lstrip("0").lstrip("C")
        if number := re.match("[0-9]+", self.plan):
            left, rest = int(number[0]) - 1, self.plan[number.end() :]
            self.plan = f"{left}{rest}" if left > 0 else rest
        elif self.plan:
            self.direction, self.plan = self.plan[0], self.plan[1:]
        return MOVES[self.direction]


@dataclass
class Player:
    bank: float
    yards: dict[str, Yard] = field(default_factory=dict)
    fleets: dict[str, Fleet] = field(default_factory=dict)


Unit = TypeVar("Unit", Yard, Fleet)


class Kore:
    name, rules_version, tick_rate = "kore", 1, 3

    def __init__(self, setup: rk.Setup) -> None:
        self.rules, self.names = setup.options["rules"], setup.options["names"]
        self.size = self.rules["size"]
        self.cells = [float(amount) for amount in setup.options["cells"]]
        self.players = [
            Player(float(bank), {name: Yard(name, team, cell)})
            for team, (bank, name, cell) in enumerate(setup.options["starts"])
        ]
        self.turn = self._built = 0
        self.events: list[Event] = []
        self.wrapped: set[str] = set()

    @property
    def finished(self) -> bool:
        return self.turn >= self.rules["episodeSteps"] - 1 or len(self._survivors()) < min(2, len(self.players))

    @property
    def winner(self) -> int | None:
        if not self.finished:
            return None
        return max(self._survivors(), key=lambda team: self.players[team].bank, default=None)

    def refuse(self, command: rk.Command) -> str | None:
        if command.player >= len(self.players):
            return f"there is no player {command.player}"
        if {name: type(value) for name, value in command.args.items()} != ARGUMENTS.get(command.kind):
            return f"give one of {', '.join(ARGUMENTS)}, with just its arguments"
        return None

    def step(self, commands: Sequence[rk.Command]) -> None:
        self.turn, self._built, self.events, self.wrapped = self.turn + 1, 0, [], set()
        orders = {(each.player, each.args["yard"]): each for each in commands if each.kind in ("spawn", "launch")}
        for team, player in enumerate(self.players):
            for yard in player.yards.values():
                if order := orders.get((team, yard.name)):
                    self._obey(yard, order)
                yard.age += 1
            for fleet in list(player.fleets.values()):
                self._fly(fleet)
            self._merge(player)
        self._collide()
        self._attack_yards()
        self._dock()
        self._attack_neighbours()
        self._mine()
        for command in commands:
            if command.kind == "forfeit":
                self.players[command.player] = Player(0.0)

    def route(self, fleet: Fleet) -> list[tuple[int, int]]:
        """The fleet's path from its present cell if it meets no other fleet, as (column, row) pairs that do not wrap.

        It ends at a shipyard, at a conversion, or `size` steps after the plan. It is never longer than a whole match.
        """
        fleet, yards = replace(fleet), {yard.cell for yard in self._yards()}
        row, column = divmod(fleet.cell, self.size)
        path, unplanned = [(column, row)], 0
        while unplanned < self.size and len(path) < self.rules["episodeSteps"]:
            if self._cell_at(column, row) in yards or fleet.converts(self.rules["convertCost"]):
                break
            if not fleet.plan:
                unplanned += 1
            east, south = fleet.steer()
            column, row = column + east, row + south
            path.append((column, row))
        return path

    def _obey(self, yard: Yard, order: rk.Command) -> None:
        """Spawn or launch. An order that cannot be carried out in full is ignored, but a long plan is cut short."""
        player, ships = self.players[yard.team], order.args["ships"]
        cost = ships * self.rules["spawnCost"]
        if order.kind == "spawn" and 0 < ships <= yard.spawn_limit and cost <= player.bank:
            player.bank -= cost
            yard.ships += ships
        elif order.kind == "launch" and 0 < ships <= yard.ships and VALID_PLAN.fullmatch(order.args["plan"]):
            name, plan = self._new_name(), order.args["plan"][: int(2 * math.log(ships)) + 1]
            player.fleets[name] = Fleet(name, yard.team, yard.cell, 0.0, ships, plan[0], plan)
            yard.ships -= ships

    def _fly(self, fleet: Fleet) -> None:
        if fleet.converts(self.rules["convertCost"]):
            self._found_yard(fleet, fleet.ships - self.rules["convertCost"], age=0)
            self.events.append(Event("conversion", fleet.cell, fleet.team))
            return
        row, column = divmod(fleet.cell, self.size)
        east, south = fleet.steer()
        fleet.cell = self._cell_at(column + east, row + south)
        if not (0 <= column + east < self.size and 0 <= row + south < self.size):
            self.wrapped.add(fleet.name)

    def _merge(self, player: Player) -> None:
        """Of a player's fleets in a cell, the largest takes in the others and keeps its own plan."""
        for crowd in by_cell(player.fleets.values()).values():
            leader, *others = sorted(crowd, key=lambda f: (-f.ships, -f.cargo, DIRECTIONS.index(f.direction)))
            for fleet in others:
                leader.ships += fleet.ships
                leader.cargo += fleet.cargo
                del player.fleets[fleet.name]

    def _collide(self) -> None:
        """In each cell the largest fleet loses as many ships as the next has. If it survives, it takes all cargo."""
        yards = {yard.cell: yard for yard in self._yards()}
        for cell, crowd in by_cell(self._fleets()).items():
            largest, *others = sorted(crowd, key=lambda fleet: -fleet.ships)
            largest.ships -= others[0].ships if others else 0
            for fleet in [fleet for fleet in crowd if fleet is not largest or largest.ships == 0]:
                if largest.ships > 0:
                    largest.cargo += fleet.cargo
                elif cell in yards:
                    self.players[yards[cell].team].bank += fleet.cargo
                else:
                    self.cells[cell] += fleet.cargo
                self._destroy(fleet)

    def _attack_yards(self) -> None:
        """A fleet captures another's shipyard if it has more ships. If not, the defender banks its cargo."""
        for yard, fleet in self._arrivals():
            if fleet.team == yard.team:
                continue
            if fleet.ships > yard.ships:
                del self.players[yard.team].yards[yard.name]
                self._found_yard(fleet, fleet.ships - yard.ships, age=1)
                self.events.append(Event("capture", yard.cell, fleet.team))
            else:
                yard.ships -= fleet.ships
                self.players[yard.team].bank += fleet.cargo
                self._destroy(fleet)

    def _dock(self) -> None:
        for yard, fleet in self._arrivals():
            yard.ships += fleet.ships
            self.players[yard.team].bank += fleet.cargo
            del self.players[yard.team].fleets[fleet.name]
            self.events.append(Event("deposit", yard.cell, yard.team))

    def _attack_neighbours(self) -> None:
        """Each fleet hits all enemies beside it at once. A destroyed fleet drops half its cargo; the rest is loot."""
        fleets = {fleet.cell: fleet for fleet in self._fleets()}
        hits: dict[int, dict[int, int]] = defaultdict(dict)  # by the target's cell, then by the attacker's
        for cell, fleet in fleets.items():
            row, column = divmod(cell, self.size)
            for east, south in MOVES.values():
                beside = self._cell_at(column + east, row + south)
                if beside in fleets and fleets[beside].team != fleet.team:
                    hits[beside][cell] = fleet.ships
        loot: dict[int, dict[int, float]] = defaultdict(dict)  # by the attacker's cell, then by the target's
        for cell, attacks in hits.items():
            target, damage = fleets[cell], sum(attacks.values())
            target.ships -= damage
            if target.ships <= 0:
                self.cells[cell] += target.cargo / 2
                for attacker, ships in attacks.items():
                    loot[attacker][cell] = target.cargo / 2 * ships / damage
                self._destroy(target)
        for attacker, shares in loot.items():
            self._take_loot(fleets[attacker], shares)

    def _take_loot(self, fleet: Fleet, shares: Mapping[int, float]) -> None:
        """If the attacker was destroyed too, each share stays in the cell that it came from."""
        taken = 0.0  # not sum(), which rounds differently since Python 3.12
        for cell, share in shares.items():
            if fleet.ships > 0:
                taken += share
            else:
                self.cells[cell] += share
        fleet.cargo += taken

    def _mine(self) -> None:
        """A larger fleet mines a larger part of its cell. Kore grows in empty cells, and a shipyard's has none."""
        fleets = {fleet.cell: fleet for fleet in self._fleets()}
        for cell, amount in enumerate(self.cells):
            if fleet := fleets.get(cell):
                mined = round(amount * min(math.log(fleet.ships) / 20, 0.99), 3)
                fleet.cargo += mined
                self.cells[cell] -= mined
            elif amount < self.rules["maxRegenCellKore"]:
                self.cells[cell] = round(amount * (1 + self.rules["regenRate"]), 3)
        for yard in self._yards():
            self.cells[yard.cell] = 0.0

    def _found_yard(self, fleet: Fleet, ships: int, age: int) -> None:
        player, name = self.players[fleet.team], self._new_name()
        player.yards[name] = Yard(name, fleet.team, fleet.cell, ships, age)
        player.bank += fleet.cargo
        del player.fleets[fleet.name]

    def _destroy(self, fleet: Fleet) -> None:
        del self.players[fleet.team].fleets[fleet.name]
        self.events.append(Event("battle", fleet.cell, fleet.team))

    def _new_name(self) -> str:
        self._built += 1
        return f"{self.turn}-{self._built}"

    def _cell_at(self, column: int, row: int) -> int:
        return row % self.size * self.size + column % self.size

    def _survivors(self) -> list[int]:
        return [team for team, player in enumerate(self.players) if player.yards or player.fleets]

    def _arrivals(self) -> list[tuple[Yard, Fleet]]:
        fleets = {fleet.cell: fleet for fleet in self._fleets()}
        return [(yard, fleets[yard.cell]) for yard in self._yards() if yard.cell in fleets]

    def _yards(self) -> list[Yard]:
        return self._new_last(yard for player in self.players for yard in player.yards.values())

    def _fleets(self) -> list[Fleet]:
        return self._new_last(fleet for player in self.players for fleet in player.fleets.values())

    def _new_last(self, units: Iterable[Unit]) -> list[Unit]:
        """Kaggle's order, which decides the names of captured shipyards and the last digits of sums."""
        return sorted(units, key=lambda unit: unit.name.startswith(f"{self.turn}-"))

    def state(self) -> Mapping[str, Any]:
        """As Kaggle's observation has it."""
        players = [
            [
                player.bank,
                {name: [yard.cell, yard.ships, yard.age] for name, yard in player.yards.items()},
                {
                    name: [fleet.cell, fleet.cargo, fleet.ships, DIRECTIONS.index(fleet.direction), fleet.plan]
                    for name, fleet in player.fleets.items()
                },
            ]
            for player in self.players
        ]
        return {"step": self.turn, "kore": self.cells, "players": players}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.turn, self.cells = state["step"], list(state["kore"])
        self.players = [Player(bank) for bank, _, _ in state["players"]]
        for team, (_, yards, fleets) in enumerate(state["players"]):
            for name in sorted(yards, key=built_at):
                self.players[team].yards[name] = Yard(name, team, *yards[name])
            for name in sorted(fleets, key=built_at):
                cell, cargo, ships, direction, plan = fleets[name]
                self.players[team].fleets[name] = Fleet(name, team, cell, cargo, ships, DIRECTIONS[direction], plan)

    def readouts(self) -> dict[str, float]:
        return {name: player.bank for name, player in zip(self.names, self.players, strict=True)}

    def stage(self) -> rk.Stage:
        return look.stage(self)

    def scene(self) -> list[Any]:
        return list(look.scene(self))

    def cues(self) -> list[rk.Cues]:
        return list(look.cues(self))


def by_cell(fleets: Iterable[Fleet]) -> dict[int, list[Fleet]]:
    found = defaultdict(list)
    for fleet in fleets:
        found[fleet.cell].append(fleet)
    return found


def built_at(name: str) -> list[int]:
    """The step in which a shipyard or fleet was made, and its place in that step."""
    return [int(part) for part in name.split("-")]
