"""How a game of Halite looks: salt as columns, and ships that fly over them."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

import replaykit as rk

if TYPE_CHECKING:
    from halite import Halite

CELL_METRES, TALLEST_METRES, FLYING_METRES = 8.0, 7.0, 9.0
HEADINGS = {"S": 0.0, "E": math.pi / 2, "N": math.pi, "W": -math.pi / 2}
STYLES = {
    "mining": rk.CueStyle(sound="hit", effect="hit", interest=0.3),
    "deposit": rk.CueStyle(sound="order", effect="death", interest=8),
    "capture": rk.CueStyle(sound="capture", effect="order", interest=40),
}


class Event(NamedTuple):
    kind: str
    cell: int
    team: int
    strength: float = 1.0


def _lathe(sides: int, profile: Sequence[tuple[float, float]], **bands: Sequence[object]) -> rk.Model:
    """Turn radii and heights about y. Each of `bands` has a value for each step of the profile."""
    turn = np.arange(sides) * math.tau / sides + math.pi / sides
    vertices = [(radius * math.sin(angle), y, radius * math.cos(angle)) for radius, y in profile for angle in turn]
    corners = [
        (ring * sides + side, ring * sides + (side + 1) % sides)
        for ring in range(len(profile) - 1)
        for side in range(sides)
    ]
    triangles = [triangle for a, b in corners for triangle in ((a, b, b + sides), (a, b + sides, a + sides))]
    return rk.Model(
        vertices, triangles, **{name: np.repeat(values, 2 * sides, axis=0) for name, values in bands.items()}
    )


def stage(names: Sequence[str], size: int) -> rk.Stage:
    dark = (0.1, 0.1, 0.16)
    column = _lathe(
        6, [(0.5, 0), (0.5, 0.88), (0.42, 1), (0, 1)], tints=(0.75, 1, 1), glows=(0, 0.5, 0), colors=[dark] * 3
    )
    yard = _lathe(
        8,
        [(3.8, 0), (3.4, 1), (3.2, 1.5), (1.1, 2), (0.7, 5.5), (2.6, 6.5), (2.6, 7), (0, 7)],
        colors=[dark] * 7,
        tints=(0.1, 1, 0.1, 0.3, 0.1, 1, 0.3),
        glows=(0, 1, 0, 0, 0, 1, 0),
    )
    ship = rk.Model(
        [(0, 0, 3.4), (-2.6, 0, -2.4), (0, 0, -1.2), (2.6, 0, -2.4), (0, 1.3, -0.9), (0, -0.6, -0.9)],
        [(0, 4, 1), (0, 3, 4), (1, 4, 2), (2, 4, 3), (0, 1, 5), (0, 5, 3), (1, 2, 5), (2, 3, 5)],
        glows=(0.25, 0.25, 1, 1, 0, 0, 1, 1),
    )
    board = rk.Terrain(np.pad(np.zeros((size + 1, size + 1)), 1, constant_values=-14), CELL_METRES)
    models = {"column": column, "yard": yard, "ship": ship}
    return rk.Stage(terrain=board, sea_level=-4, teams=names, sky="night", models=models, cues=STYLES)


def _places(game: "Halite", cells: Sequence[int], y: object) -> np.ndarray:
    rows, columns = np.divmod(np.array(cells, int), game.size)
    x, z = ((each - (game.size - 1) / 2) * CELL_METRES for each in (columns, rows))
    return np.column_stack([x, np.broadcast_to(y, x.shape), z])


def _id(name: str) -> int:
    turn, number = map(int, name.split("-"))
    return 10**6 + 1000 * turn + number


def scene(game: "Halite") -> list[rk.Actors]:
    cells, share = range(len(game.cells)), np.array(game.cells) / game.rules["maxCellHalite"]
    widths = 3.6 + 3 * np.sqrt(share)
    scales = np.column_stack([widths, 0.15 + TALLEST_METRES * share**0.7, widths])
    colors = (0.13, 0.13, 0.3) + np.sqrt(share)[:, None] * (0.7, 0.55, 0.7)
    batches = [rk.Actors("column", cells, _places(game, cells, 0), scales=scales, colors=colors.clip(0, 1))]
    for team, player in enumerate(game.players):
        yards, ships = player.yards.values(), player.ships.values()
        batches += [
            rk.Actors(
                "yard", list(map(_id, player.yards)), _places(game, [yard.cell for yard in yards], 0), teams=team
            ),
            rk.Actors(
                "ship",
                list(map(_id, player.ships)),
                _places(game, [ship.cell for ship in ships], FLYING_METRES),
                # A ship that is mining turns on the spot, and one with cargo is larger.
                headings=[HEADINGS.get(ship.order, 0.8 * game.turn) for ship in ships],
                scales=[[0.8 + min(ship.cargo, 800) / 1600] for ship in ships],
                teams=team,
                jumped=[name in game.wrapped for name in player.ships],
            ),
        ]
    return batches


def cues(game: "Halite") -> list[rk.Cues]:
    return [
        rk.Cues(
            kind,
            _places(game, [cell], 0 if kind == "capture" else FLYING_METRES - 2),
            teams=team,
            strengths=strength * (0.6 if kind == "explosion" else 1),
            offsets=cell * 0.618 % 1 if kind == "mining" else 0,
        )
        for kind, cell, team, strength in game.events
    ]
