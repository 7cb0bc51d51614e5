"""How a game of Halite looks: the halite as a grid, and ships that fly over it with their cargo written on them."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

import replaykit as rk

if TYPE_CHECKING:
    from halite import Halite

CELL_METRES, FLYING_METRES = 8.0, 3.0
HEADINGS = {"S": 0.0, "E": math.pi / 2, "N": math.pi, "W": -math.pi / 2}
SALT = ("#10122c", "#3b3780", "#8f7fc8", "#e8e0ff")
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


def stage(names: Sequence[str]) -> rk.Stage:
    dark = (0.1, 0.1, 0.16)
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
    return rk.Stage(teams=names, sky="night", models={"yard": yard, "ship": ship}, cues=STYLES)


def _places(game: "Halite", cells: Sequence[int], y: object) -> np.ndarray:
    rows, columns = np.divmod(np.array(cells, int), game.size)
    x, z = ((each - (game.size - 1) / 2) * CELL_METRES for each in (columns, rows))
    return np.column_stack([x, np.broadcast_to(y, x.shape), z])


def _id(name: str) -> int:
    turn, number = map(int, name.split("-"))
    return 10**6 + 1000 * turn + number


def scene(game: "Halite") -> list[rk.Actors | rk.Labels | rk.Grid]:
    amounts, limits = np.reshape(game.cells, (game.size, game.size)), (0, game.rules["maxCellHalite"])
    batches = [rk.Grid(amounts, cell_size=CELL_METRES, colormap=SALT, limits=limits, layer="halite")]
    for team, player in enumerate(game.players):
        yards, ships, ids = player.yards.values(), player.ships.values(), list(map(_id, player.ships))
        places = _places(game, [ship.cell for ship in ships], FLYING_METRES)
        batches += [
            rk.Actors(
                "yard", list(map(_id, player.yards)), _places(game, [yard.cell for yard in yards], 0), teams=team
            ),
            rk.Actors(
                "ship",
                ids,
                places,
                # A ship that is mining turns on the spot, and one with cargo is larger.
                headings=[HEADINGS.get(ship.order, 0.8 * game.turn) for ship in ships],
                scales=[[0.8 + min(ship.cargo, 800) / 1600] for ship in ships],
                teams=team,
                jumped=[name in game.wrapped for name in player.ships],
            ),
            rk.Labels(
                [int(ship.cargo) or "" for ship in ships], places, ids=ids, sizes=18, offsets=(0, 18), layer="cargo"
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
