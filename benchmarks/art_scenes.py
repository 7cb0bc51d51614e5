"""Scenes of real art that replaykit and its peer both film: a kart race, and a herd of running foxes.

The art is not part of this repository. REPLAYKIT_DATA names a folder that has Kenney's racing and platformer starter
kits under `kenney/`, and Khronos's `Fox.glb` under `gltf/`. Coordinates have y up.
"""

import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

FPS, FOV = 30, 45.0
SUN = (-0.71, 0.5, 0.5)

_ROUTE = "NNNNEESEENEESSSWSSWWWWWN"
_WAYS = {"N": (0, 1), "S": (0, -1), "E": (1, 0), "W": (-1, 0)}
_TILE, _SPEED = 10.0, 13.0
_FOXES = 500


class Group(NamedTuple):
    """Some copies of a model. `times` are seconds into its clip."""

    file: str
    positions: np.ndarray
    headings: np.ndarray
    scale: float = 1.0
    clip: str | None = None
    times: np.ndarray | None = None


class ArtScene(NamedTuple):
    """`actors` and `camera` take a time. The camera is where it stands, and what it looks at."""

    scenery: list[Group]
    actors: Callable[[float], list[Group]]
    camera: Callable[[float], tuple[np.ndarray, np.ndarray]]
    radius: float


def art_folder() -> Path:
    if "REPLAYKIT_DATA" not in os.environ:
        raise SystemExit(f"set REPLAYKIT_DATA; see {Path(__file__).name}")
    return Path(os.environ["REPLAYKIT_DATA"])


def _track() -> tuple[list[Group], np.ndarray]:
    """Return 72 tiles of road, forest and tents, and points along the road's middle."""
    ways = np.array([_WAYS[letter] for letter in _ROUTE])
    cells = np.cumsum(ways, axis=0) - ways
    tiles, line = {}, []
    for number, (cell, before, after) in enumerate(zip(cells, np.roll(ways, 1, axis=0), ways, strict=True)):
        pivot, shares = after - before, np.linspace(0, 1, 8, endpoint=False)[:, None]
        if pivot.any():
            tiles[*cell] = "track-corner", math.atan2(*pivot) + math.pi / 4
            line.append(
                cell + (pivot - after * np.cos(shares * math.pi / 2) + before * np.sin(shares * math.pi / 2)) / 2
            )
        else:
            tiles[*cell] = "track-finish" if number == 2 else "track-straight", math.atan2(*after)
            line.append(cell + after * (shares - 0.5))
    for x, z in np.ndindex(9, 8):
        kind = "tents" if x == 2 and z < 6 else "empty" if (x + z) % 2 else "forest"
        tiles.setdefault((x - 1, z - 2), (f"decoration-{kind}", 0.0))
    groups = []
    for name in sorted({name for name, _ in tiles.values()}):
        places, headings = zip(*((cell, turn) for cell, (each, turn) in tiles.items() if each == name), strict=True)
        groups.append(Group(f"kenney/{name}.glb", _in_metres(np.array(places)), np.array(headings)))
    return groups, _in_metres(np.concatenate(line))


def _in_metres(cells: np.ndarray) -> np.ndarray:
    return np.column_stack([cells[:, 0] * _TILE - 30, np.full(len(cells), 0.01), cells[:, 1] * _TILE - 15])


_TILES, _LINE = _track()
_ALONG = np.append(0, np.linalg.norm(np.diff(_LINE, axis=0, append=_LINE[:1]), axis=1).cumsum())


def _on_road(metres: float) -> np.ndarray:
    return np.array([np.interp(metres, _ALONG[:-1], column, period=_ALONG[-1]) for column in _LINE.T])


def _racers(time: float) -> list[Group]:
    groups = []
    for number, paint in enumerate(("red", "green", "yellow", "purple")):
        metres = 12 + 4 * number + _SPEED * time
        x, _, z = _on_road(metres + 1) - _on_road(metres - 1)
        place = _on_road(metres) + np.array([z, 0, -x]) * 0.7 * (-1) ** number
        groups.append(Group(f"kenney/vehicle-truck-{paint}.glb", place[None], np.array([math.atan2(x, z)])))
    coins = np.array([_on_road(metres) + np.array([0, 0.5, 0]) for metres in (40, 100, 160)])
    return [
        *groups,
        Group("kenney/people/coin.glb", coins, np.full(3, 4 * time), 3),
        Group(
            "kenney/people/character.glb", np.array([[-24, 0.02, 12]]), np.array([-1.57]), 2, "jump", np.array([time])
        ),
        Group("gltf/Fox.glb", np.array([[-33, 0.02, 16]]), np.zeros(1), 0.022, "Run", np.array([time])),
    ]


def _chase(time: float) -> tuple[np.ndarray, np.ndarray]:
    metres = 12 + _SPEED * time
    return _on_road(metres - 8) + np.array([0, 4, 0]), _on_road(metres + 4) + np.array([0, 0.7, 0])


def _orbit(radius: float, height: float) -> Callable[[float], tuple[np.ndarray, np.ndarray]]:
    def camera(time: float) -> tuple[np.ndarray, np.ndarray]:
        bearing = 0.3 + 0.09 * time
        return np.array([radius * math.sin(bearing), height, radius * math.cos(bearing)]), np.zeros(3)

    return camera


def _herd(time: float) -> list[Group]:
    """They run round the middle in rings, each at its own point of its stride."""
    number = np.arange(_FOXES)
    radii = 1.1 * np.sqrt(number + 8)
    angles = 2.39996 * number + 3 * time / radii
    positions = np.column_stack([radii * np.sin(angles), 0 * radii, radii * np.cos(angles)])
    return [Group("gltf/Fox.glb", positions, angles + math.pi / 2, 0.01, "Run", time + 0.37 * number)]


SCENES = {
    "karts chase": ArtScene(_TILES, _racers, _chase, 62),
    "karts wide": ArtScene(_TILES, _racers, _orbit(60, 38), 62),
    "foxes": ArtScene([], _herd, _orbit(38, 17), 27),
}
