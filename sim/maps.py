"""The kinds of map, and where their spawn points and roads lie.

Places here are in thousandths of the way from the grid's centre to its edge, so one plan serves every size.
"""

from typing import NamedTuple

from .fixed import TURN, roll, turned

EDGE = 1000

Place = tuple[int, int]
Profile = tuple[tuple[int, int], ...]  # values at distances from the centre, joined by straight lines


class Map(NamedTuple):
    ground: Profile  # metres: the gentle land that roads and spawn points lie on
    mountains: Profile  # percent: how high ridges may rise, away from the roads
    water: Profile  # percent: how much of the land away from the roads is drowned
    peak_metres: int
    road_width: int  # from a road's middle to where mountains or water may begin


MAPS = {
    "highlands": Map(
        ground=((0, 22), (170, 22), (280, 11), (560, 7), (780, 2)),
        mountains=((170, 0), (300, 100), (480, 100), (640, 60), (800, 70)),
        water=((520, 0), (680, 42), (880, 62)),
        peak_metres=66,
        road_width=80,
    ),
    "caldera": Map(
        ground=((0, 3), (230, 4), (420, 19), (620, 7), (780, 2)),
        mountains=((240, 0), (340, 100), (460, 100), (600, 20)),
        water=((560, 0), (700, 60), (880, 85)),
        peak_metres=60,
        road_width=45,
    ),
    "atoll": Map(
        ground=((0, 14), (200, 8), (380, 3), (620, 7), (780, 3)),
        mountains=((480, 0), (700, 100)),
        water=((150, 60), (280, 100), (480, 100), (680, 40), (900, 62)),
        peak_metres=50,
        road_width=50,
    ),
}

HOME_RADIUS = 650
BORDER_RADIUS = 620
SCATTER = 35


class Plan(NamedTuple):
    points: list[Place]  # the players' homes come first
    roads: list[tuple[Place, Place]]
    openings: list[list[int]]  # for each player, the points that its first army is drawn up against


def draw_plan(kind: Map, players: int, seed: int) -> Plan:
    """Put the homes on a ring, with neutral points between them and one in the centre."""
    count = 6 if players == 3 else 8
    gap = count // players
    start = roll(seed, 0) % TURN

    def place(number: int, radius: int, angle: int) -> Place:
        luck = roll(seed, 1 + number)
        return turned(luck % (2 * SCATTER) - SCATTER, radius + (luck >> 12) % SCATTER, start + angle)

    ring = [place(n, BORDER_RADIUS if n % 2 else HOME_RADIUS, n * TURN // count) for n in range(count)]
    centre = (0, 0)
    points = [*ring[::gap], *(point for n, point in enumerate(ring) if n % gap), centre]
    roads = [(ring[n - 1], ring[n]) for n in range(count)] + [(point, centre) for point in ring[::2]]
    openings = [
        [points.index(point) for point in (ring[home + gap // 2], centre, ring[home - gap // 2])]
        for home in range(0, count, gap)
    ]
    return Plan(points, roads, openings)
