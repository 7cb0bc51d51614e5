"""How a game of Kore looks: the kore as a grid, each fleet with its ships and its flight plan, and where that leads."""

import math

import numpy as np

import replaykit as rk

CUES = {"battle": "death", "conversion": "spawn", "capture": "order"}
HEADINGS = {"S": 0.0, "E": math.pi / 2, "N": math.pi, "W": -math.pi / 2}
DART = rk.Model(
    [(0, 0.1, 0.6), (-0.45, 0.1, -0.45), (0.45, 0.1, -0.45), (0, 0.3, -0.3)], [(0, 3, 1), (0, 2, 3), (1, 3, 2)], tints=1
)


def stage(game) -> rk.Stage:
    return rk.Stage(teams=game.names, sky="studio", models={"dart": DART}, kind="board", actor_size=1)


def at(game, cell: int) -> np.ndarray:
    return np.array([cell % game.size, 0, cell // game.size]) - (game.size - 1) / 2 * np.array([1, 0, 1])


def scene(game) -> list:
    kore, taken = np.reshape(game.cells, (game.size, game.size)), set()
    drawn = [rk.Grid(kore, colormap=["#fbfaf4", "#cfe3b8", "#5fae8b"], limits=(0, 500), layer="kore")]
    for team, player in enumerate(game.players):
        for model, units in (("box", player.yards.values()), ("dart", player.fleets.values())):
            ids, places = (
                [int(unit.name.replace("-", "000")) for unit in units],
                [at(game, unit.cell) for unit in units],
            )
            turns, jumped = (
                [HEADINGS[getattr(unit, "direction", "S")] for unit in units],
                [unit.name in game.wrapped for unit in units],
            )
            drawn += [
                rk.Actors(model, ids, places, headings=turns, scales=[[0.9, 0.3, 0.9]], teams=team, jumped=jumped)
            ]
            drawn += [
                rk.Labels([unit.ships for unit in units], places, ids=ids, colors=(1, 1, 1), pinned=True, layer="ships")
            ]
            taken |= {unit.cell for unit in units}
        plans = [fleet.plan for fleet in player.fleets.values()]
        drawn += [rk.Labels(plans, places, ids=ids, teams=team, sizes=20, offsets=(0, 27), layer="plans")]
        for fleet in player.fleets.values():
            route = np.array(game.route(fleet))
            legs = np.split(route, np.flatnonzero(np.diff(route // game.size, axis=0).any(axis=1)) + 1)
            paths = [
                np.insert(leg % game.size - (game.size - 1) / 2 + 0.3 - 0.6 * (team % 2), 1, 0, axis=1) for leg in legs
            ]
            drawn += [rk.Lines(paths, teams=team, widths=2, opacities=0.6, arrows=True, layer="routes")]
    rich = [cell for cell, amount in enumerate(game.cells) if amount >= 1 and cell not in taken]
    amounts, places = [int(game.cells[cell]) for cell in rich], [at(game, cell) for cell in rich]
    return [*drawn, rk.Labels(amounts, places, colors=(0.2, 0.3, 0.25), sizes=16, pinned=True, layer="amounts")]


def cues(game) -> list[rk.Cues]:
    return [
        rk.Cues(CUES[kind], [at(game, cell)], teams=team, strengths=0.4)
        for kind, cell, team in game.events
        if kind in CUES
    ]
