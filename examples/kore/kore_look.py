"""How Kore looks: the kore as a grid, and each fleet with its ships, its flight plan, and where that leads."""

import numpy as np

import replaykit as rk

CUES = {"battle": "death", "conversion": "spawn", "capture": "order"}
DART = [(0, 0.1, 0.6), (-0.5, 0.1, -0.5), (0.5, 0.1, -0.5), (0, 0.3, -0.3)], [(0, 3, 1), (0, 2, 3), (1, 3, 2)]


def stage(game):
    return rk.Stage(teams=game.names, sky="studio", models={"dart": rk.Model(*DART, tints=1)}, kind="board")


def at(game, cells, shift=0.0):
    rows, columns = np.array(np.divmod(cells, game.size)) - (game.size - 1) / 2 + shift
    return np.column_stack([columns, 0 * rows, rows])


def scene(game):
    kore = np.array(game.cells)
    yield rk.Grid(kore.reshape(game.size, -1), colormap=["ivory", "#cfe3b8", "#5fae8b"], limits=(0, 500), layer="kore")
    for team, player in enumerate(game.players):
        for model, units in (("box", player.yards.values()), ("dart", player.fleets.values())):
            ids, cells = [int(unit.name.replace("-", "000")) for unit in units], [unit.cell for unit in units]
            turns = ["SENW".index(getattr(unit, "direction", "S")) * np.pi / 2 for unit in units]
            places, wrapped, kore[cells] = at(game, cells), [unit.name in game.wrapped for unit in units], 0
            yield rk.Actors(model, ids, places, headings=turns, scales=[[0.9, 0.3, 0.9]], teams=team, jumped=wrapped)
            yield rk.Labels([unit.ships for unit in units], places, ids=ids, colors=(1, 1, 1), pinned=True)
        plans = [fleet.plan for fleet in units]
        yield rk.Labels(plans, places, ids=ids, teams=team, sizes=21, offsets=(0, 27), layer="plans")
        for route in map(np.array, map(game.route, units)):  # it is cut where it wraps round the board
            legs = np.split(route % game.size, np.flatnonzero(np.diff(route // game.size, axis=0).any(axis=1)) + 1)
            paths = [at(game, leg @ (1, game.size), 0.3 - 0.6 * (team % 2)) for leg in legs]
            yield rk.Lines(paths, teams=team, widths=2.5, opacities=0.7, arrows=True, layer="routes")
    rich = np.flatnonzero(kore >= 1)
    yield rk.Labels(kore[rich].astype(int), at(game, rich), sizes=17, pinned=True, layer="amounts")


def cues(game):
    for kind, cell, team in game.events:
        if kind in CUES:
            yield rk.Cues(CUES[kind], at(game, [cell]), teams=team, strengths=0.5)
