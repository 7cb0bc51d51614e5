"""A zoo of faults that bots never meet. Each is planted in a copy of a sound game, by replacing some of its text."""

import shutil
from pathlib import Path
from typing import NamedTuple

HARBOUR, SKIRMISH = Path(__file__).with_name("harbour.py"), Path(__file__).parents[1] / "sim"


class Planted(NamedTuple):
    """`needs` says what shows it, and `changes` has each text to replace and its replacement."""

    kind: str
    needs: str
    changes: dict[str, str]
    is_skirmish: bool = False

    def plant(self, folder: Path) -> str:
        """Write the faulty game in a folder, and return what --sim takes. Skirmish's must be on the import path."""
        if self.is_skirmish:
            file = shutil.copytree(SKIRMISH, folder / "planted_skirmish") / "commands.py"
        else:
            file = Path(shutil.copy(HARBOUR, folder))
        text = file.read_text()
        for old, new in self.changes.items():
            assert text.count(old) == 1, f"{file.name} no longer has {old!r} once"
            text = text.replace(old, new)
        file.write_text(text)
        return "planted_skirmish:Skirmish" if self.is_skirmish else f"{file}:Harbour"


def _before(line: str, added: str) -> dict[str, str]:
    """Add lines to a method, before one of its own."""
    return {f"        {line}\n": "".join(f"        {each}\n" for each in (*added.split("\n"), line))}


ZOO = {
    "negative": Planted("violation", "a count below 0", {"type(value) is int and value > 0": "type(value) is int"}),
    "wrong_type": Planted(
        "crash", "a port that is a fraction", {"type(value) is int and 0 <=": "isinstance(value, int | float) and 0 <="}
    ),
    "twice": Planted(
        "violation",
        "borrow, then repay twice in one tick",
        {"if not self.refuse(command):": 'if command.kind == "repay" or not self.refuse(command):'},
    ),
    "not_yours": Planted(
        "crash",
        "buy, offer, and another player withdraws it",
        {'self.merchants[args["seller"]] is me and bool(me.offer)': 'bool(self.merchants[args["seller"]].offer)'},
    ),
    "insurance": Planted(
        "violation", "insure, sail, scuttle", {"self._pay(me, -min(PAYOUT, self.treasury))": "me.gold += PAYOUT"}
    ),
    "adrift": Planted(
        "crash",
        "hire a pilot, sail, fire the pilot",
        _before(
            'me.crew.remove(args["role"])',
            'if me.miles and args["role"] == "pilot":\n    me.miles = me.miles * 3 // (me.crew.count("pilot") - 1)',
        ),
    ),
    "pawned": Planted(
        "violation",
        "buy, offer, borrow, and another player accepts from the same port",
        _before(
            "seller.offer = None",
            "if seller is not me and seller.debt and seller.port == me.port:\n    seller.gold -= 1",
        ),
    ),
    "mutiny": Planted(
        "crash",
        "hire a cook and a guard, borrow, sail, and give away all gold",
        _before(
            'self.merchants[args["to"]].gold += args["gold"]',
            'if "cook" in me.crew:\n    if "guard" in me.crew:\n        if me.miles and me.debt:\n'
            '            if me.gold < WAGE:\n                me.crew.remove("captain")',
        ),
    ),
    "instalments": Planted(
        "hang",
        "borrow, then repay an odd sum above 20",
        _before(
            'me.debt -= args["gold"]', 'left = args["gold"]\nwhile args["gold"] > 20 and left != 0:\n    left -= 2'
        ),
    ),
    "kraken": Planted(
        "crash",
        "one name, then scuttle in the last port, which is a segfault",
        {"import random\n": "import ctypes\nimport random\n"}
        | _before(
            "me.insured, me.miles, me.port, me.crew = False, 0, 0, []",
            'if me.name == "kraken":\n    if me.port == PORTS - 1:\n        ctypes.string_at(0)',
        ),
    ),
    "forgetful": Planted(
        "restore",
        "insure, restore, sail, scuttle",
        {"list(map(asdict, self.merchants))": '[asdict(me) | {"insured": False} for me in self.merchants]'},
    ),
    "unseeded": Planted(
        "desync",
        "hire a guard, scuttle",
        _before(
            "me.insured, me.miles, me.port, me.crew = False, 0, 0, []",
            'if "guard" in me.crew:\n    self._pay(me, -random.randrange(1000))',
        ),
    ),
    "set_order": Planted(
        "hash_order", "hire two", {'me.crew.append(args["role"])': 'me.crew = list({*me.crew, args["role"]})'}
    ),
    "skirmish_heading": Planted(
        "crash",
        "an airstrike with a heading of just 360",
        {'wrap(args["heading"] * TURN // 360)': '[wrap(each * TURN // 360) for each in range(360)][args["heading"]]'},
        is_skirmish=True,
    ),
    "skirmish_recall": Planted(
        "crash",
        "call an airstrike, and surrender within a second",
        _before(
            "state.teams[team, SURRENDERED] = 1",
            "if state.teams[team, STRIKE_READY] and tick - state.teams[team, STRIKE_CALLED] < SECOND:\n"
            "    state.teams[team, STRIKE_CALLED] = None",
        ),
        is_skirmish=True,
    ),
}
