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
    inner_radius: int  # of the ring of points between the homes and the centre


MAPS = {
    "highlands": Map(
        ground=((0, 22), (170, 22), (290, 12), (600, 7), (800, 3)),
        mountains=((150, 0), (330, 100), (800, 100), (950, 50)),
        water=((560, 0), (760, 35), (930, 80)),
        peak_metres=64,
        road_width=75,
        inner_radius=0,
    ),
    "caldera": Map(
        ground=((0, 4), (220, 5), (430, 17), (640, 8), (800, 3)),
        mountains=((230, 0), (380, 100), (480, 100), (640, 25), (900, 30)),
        water=((600, 0), (760, 35), (930, 85)),
        peak_metres=68,
        road_width=60,
        inner_radius=0,
    ),
    "archipelago": Map(
        ground=((0, 13), (200, 9), (380, 3), (640, 6), (800, 4)),
        mountains=((150, 0), (560, 30), (780, 100)),
        water=((150, 20), (330, 95), (480, 95), (720, 35), (930, 65)),
        peak_metres=48,
        road_width=60,
        inner_radius=0,
    ),
}

HOME_RADIUS = 690
BORDER_RADIUS = 590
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
    roads = [(ring[n - 1], ring[n]) for n in range(count)] + [(point, centre) for point in ring[1::2]]
    openings = [
        [points.index(point) for point in (ring[home + gap // 2], centre, ring[home - gap // 2])]
        for home in range(0, count, gap)
    ]
    return Plan(points, roads, openings)
