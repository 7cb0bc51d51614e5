"""A sound trading game, in which `planted.py` plants faults. Its bots only buy, sell and sail."""

import random
from copy import deepcopy
from dataclasses import asdict, dataclass, field

import replaykit as rk

GOODS, ROLES = ("salt", "tea", "wool"), ("pilot", "cook", "guard")
PORTS, STOCK, PURSE, TREASURY = 4, 500, 200, 100_000
VOYAGE, WAGE, PREMIUM, PAYOUT, MOST_DEBT = 24, 5, 10, 40, 300
ARGUMENTS = {
    "buy": ("good", "count"),
    "sell": ("good", "count"),
    "sail": ("port",),
    "give": ("to", "gold"),
    "borrow": ("gold",),
    "repay": ("gold",),
    "hire": ("role",),
    "fire": ("role",),
    "insure": (),
    "scuttle": (),
    "offer": ("good", "count", "gold"),
    "accept": ("seller",),
    "withdraw": ("seller",),
    "rename": ("name",),
}
IN_PORT = ("buy", "sell", "sail", "hire", "insure", "offer", "accept")


@dataclass
class Merchant:
    name: str
    gold: int = PURSE
    debt: int = 0
    port: int = 0
    miles: int = 0
    insured: bool = False
    cargo: dict = field(default_factory=lambda: dict.fromkeys(GOODS, 0))
    crew: list = field(default_factory=list)
    offer: list | None = None


class Harbour:
    name, rules_version, tick_rate = "harbour", 1, 10

    def __init__(self, setup: rk.Setup) -> None:
        dice = random.Random(setup.seed)
        self.prices = [{good: dice.randrange(2, 9) for good in GOODS} for _ in range(PORTS)]
        self.merchants = [Merchant(f"ship {player}") for player in range(setup.players)]
        self.tick, self.treasury, self.stock = 0, TREASURY, dict.fromkeys(GOODS, STOCK)

    def refuse(self, command: rk.Command) -> str | None:
        kind, args, me = command.kind, command.args, self.merchants[command.player]
        if kind not in ARGUMENTS:
            return f"there is no such command; choose from {', '.join(ARGUMENTS)}"
        if not all(self._fits(name, args.get(name)) for name in ARGUMENTS[kind]):
            return f"{kind} takes {', '.join(ARGUMENTS[kind])}"
        if me.miles and kind in IN_PORT:
            return "the ship is at sea"
        return None if self._can(me, kind, args) else f"{me.name} cannot {kind} that"

    def _fits(self, name: str, value: object) -> bool:
        if name in ("count", "gold"):
            return type(value) is int and value > 0
        if name in ("to", "seller", "port"):
            return type(value) is int and 0 <= value < (PORTS if name == "port" else len(self.merchants))
        if name == "name":
            return isinstance(value, str) and 0 < len(value) <= 20
        return isinstance(value, str) and value in (GOODS if name == "good" else ROLES)

    def _can(self, me: Merchant, kind: str, args: dict) -> bool:
        match kind:
            case "buy":
                return args["count"] <= self.stock[args["good"]] and self._cost(me, args) <= me.gold
            case "sell":
                return args["count"] <= me.cargo[args["good"]] and self._cost(me, args) <= self.treasury
            case "offer":
                return args["count"] <= me.cargo[args["good"]] and not me.offer
            case "accept":
                offer = self.merchants[args["seller"]].offer
                return bool(offer) and offer[2] <= me.gold
            case "withdraw":
                return self.merchants[args["seller"]] is me and bool(me.offer)
            case "give":
                return args["gold"] <= me.gold
            case "borrow":
                return me.debt + args["gold"] <= MOST_DEBT and args["gold"] <= self.treasury
            case "repay":
                return args["gold"] <= min(me.debt, me.gold)
            case "hire":
                return args["role"] not in me.crew and me.gold >= WAGE
            case "fire":
                return args["role"] in me.crew
            case "insure":
                return not me.insured and me.gold >= PREMIUM
        return True

    def _cost(self, me: Merchant, args: dict) -> int:
        return args["count"] * self.prices[me.port][args["good"]]

    def step(self, commands: list[rk.Command]) -> None:
        self.tick += 1
        for command in commands:
            if not self.refuse(command):
                getattr(self, f"_{command.kind}")(self.merchants[command.player], command.args)
        for me in self.merchants:
            me.miles = max(me.miles - (3 if "pilot" in me.crew else 2), 0)

    def _pay(self, me: Merchant, gold: int) -> None:
        me.gold -= gold
        self.treasury += gold

    def _buy(self, me: Merchant, args: dict) -> None:
        self._pay(me, self._cost(me, args))
        self.stock[args["good"]] -= args["count"]
        me.cargo[args["good"]] += args["count"]

    def _sell(self, me: Merchant, args: dict) -> None:
        self._buy(me, {**args, "count": -args["count"]})

    def _sail(self, me: Merchant, args: dict) -> None:
        me.miles, me.port = VOYAGE * abs(args["port"] - me.port), args["port"]

    def _give(self, me: Merchant, args: dict) -> None:
        me.gold -= args["gold"]
        self.merchants[args["to"]].gold += args["gold"]

    def _borrow(self, me: Merchant, args: dict) -> None:
        self._pay(me, -args["gold"])
        me.debt += args["gold"]

    def _repay(self, me: Merchant, args: dict) -> None:
        self._pay(me, args["gold"])
        me.debt -= args["gold"]

    def _hire(self, me: Merchant, args: dict) -> None:
        self._pay(me, WAGE)
        me.crew.append(args["role"])

    def _fire(self, me: Merchant, args: dict) -> None:
        me.crew.remove(args["role"])

    def _insure(self, me: Merchant, _: dict) -> None:
        self._pay(me, PREMIUM)
        me.insured = True

    def _scuttle(self, me: Merchant, _: dict) -> None:
        for good in GOODS:
            self.stock[good] += me.cargo[good]
            me.cargo[good] = 0
        if me.insured and me.miles:
            self._pay(me, -min(PAYOUT, self.treasury))
        me.insured, me.miles, me.port, me.crew = False, 0, 0, []

    def _offer(self, me: Merchant, args: dict) -> None:
        me.cargo[args["good"]] -= args["count"]
        me.offer = [args["good"], args["count"], args["gold"]]

    def _accept(self, me: Merchant, args: dict) -> None:
        seller = self.merchants[args["seller"]]
        good, count, gold = seller.offer
        self._give(me, {"to": args["seller"], "gold": gold})
        me.cargo[good] += count
        seller.offer = None

    def _withdraw(self, me: Merchant, _: dict) -> None:
        good, count, _ = me.offer
        me.cargo[good] += count
        me.offer = None

    def _rename(self, me: Merchant, args: dict) -> None:
        me.name = args["name"]

    def violations(self) -> list[str]:
        found = []
        if (gold := self.treasury + sum(me.gold for me in self.merchants)) != TREASURY + PURSE * len(self.merchants):
            found.append(f"there is {gold} gold in all")
        for good in GOODS:
            offered = sum(me.offer[1] for me in self.merchants if me.offer and me.offer[0] == good)
            if (count := self.stock[good] + offered + sum(me.cargo[good] for me in self.merchants)) != STOCK:
                found.append(f"there are {count} of {good!r} in all")
        if any(min(me.gold, me.debt, *me.cargo.values()) < 0 for me in self.merchants):
            found.append("a merchant has less than nothing")
        return found

    def state(self) -> dict:
        merchants = list(map(asdict, self.merchants))
        return {"tick": self.tick, "treasury": self.treasury, "stock": self.stock, "merchants": merchants}

    def restore(self, state: dict) -> None:
        self.tick, self.treasury, self.stock = state["tick"], state["treasury"], dict(state["stock"])
        self.merchants = [Merchant(**each) for each in deepcopy(state["merchants"])]

    def readouts(self) -> dict:
        return {f"Gold {player}": me.gold for player, me in enumerate(self.merchants)}

    def bot(self, player: int) -> list[rk.Command]:
        me, prices = self.merchants[player], self.prices[self.merchants[player].port]
        if me.miles:
            return []
        cheapest = min(GOODS, key=prices.get)
        orders = [("sell", {"good": good, "count": count}) for good, count in me.cargo.items() if count]
        orders += [("buy", {"good": cheapest, "count": 5}), ("sail", {"port": (me.port + 1 + player) % PORTS})]
        return [rk.Command(player, kind, args) for kind, args in orders]
