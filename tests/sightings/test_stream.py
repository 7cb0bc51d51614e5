import contextlib
import dataclasses
import random
from pathlib import Path

import numpy as np
import pytest

import replaykit as rk
from games import Maze, record
from replaykit.core.checksum import fingerprint
from replaykit.core.errors import ContractError, CorruptError
from replaykit.replay.recorder import header_of
from replaykit.sightings.encoder import SightingsEncoder
from replaykit.sightings.packets import unpack
from replaykit.sightings.simulation import Sightings
from replaykit.simulation.game import Game
from replaykit_sim import Skirmish


class Pair:
    """Both ends of a stream. Each step holds them to the same table."""

    def __init__(self, game, setup=None, **options):
        self.setup = setup or rk.Setup(0, 2)
        self.sim = game(self.setup)
        self.game = Game(self.sim)
        self.encoder = SightingsEncoder(self.game, header_of(self.game, self.setup), 0, **options)
        self.stream = Sightings(self.encoder.replay_header.setup)
        self.sent = [self.encoder.replay_header.setup.options["opening"]["packets"]]

    def run(self, ticks):
        for _ in range(ticks):
            self.game.step([each for player in range(self.setup.players) for each in self.sim.bot(player)])
            command = self.encoder.report(self.game)
            self.stream.step([command])
            self.sent.append(command.args["packets"])
            assert fingerprint(self.stream.table.state()) == fingerprint(self.encoder.table.state())
        return self

    def kinds(self, first=1, last=None):
        runs = [unpack(self.encoder.header.kinds, data) for data in self.sent[first:last]]
        return [name for tick in runs for name, run in tick.items() for _ in next(iter(run.values()))]

    def errors(self):
        """Return how far each actor that is truly in view is drawn from its place, in cells; NaN if it is not drawn."""
        view, drawn = self.sim.view(0), {}
        for batch in self.stream.scene():
            for unit, place in zip(batch.ids.tolist(), batch.positions, strict=True):
                drawn[self.encoder.in_game_terms(rk.Gesture("click", unit=unit)).unit] = place
        true = {
            unit: place
            for batch in view.own + view.others
            for unit, place in zip(batch.ids, batch.positions, strict=True)
        }
        assert drawn.keys() <= true.keys()
        return (
            np.array([np.linalg.norm(drawn.get(unit, np.nan) - place) for unit, place in true.items()]) / view.cell_size
        )


def maze(actors, **members):
    return type("Variant", (Maze,), {"actors": lambda self: actors(self.tick), **members})


def test_a_step_is_24_bits_standing_is_free_and_walking_out_of_sight_needs_no_packet():
    pair = Pair(Maze).run(160)
    assert pair.kinds() == ["appearance", *["step"] * 16]
    assert {len(data) for data in pair.sent[40:]} == {0, 3}
    assert all(data[0] >> 7 for data in pair.sent[40:] if data)
    assert pair.stream.table["present"].sum() == 1


def test_signatures_are_a_prefix_code_and_the_commonest_is_one_bit():
    kinds = Pair(Maze).encoder.header.kinds
    signatures = [kind.signature for kind in kinds.values()]
    assert not any(a != b and b.startswith(a) for a in signatures for b in signatures)
    assert kinds["step"] == ("1", {"id": 18, "direction": 3, "pace": 2})


def test_when_vision_draws_back_only_the_change_in_vision_is_sent():
    def view(self, player):
        visible = self.VISIBLE & (np.arange(40) < (28 if self.tick < 5 else 24))
        return rk.View(1, visible, *self.batches())

    pair = Pair(maze(lambda tick: ([], [(1, 6.5, 0.5)]), view=view)).run(10)
    assert (set(pair.kinds()), pair.stream.scene()) == ({"vision"}, [])
    assert pair.stream.table.explored.sum() == 256


@pytest.mark.parametrize("tick_rate", [1, 10, 60])
def test_wanderers_of_any_pace_are_drawn_within_a_cell_and_a_half(tick_rate):
    dice = np.random.default_rng(tick_rate)
    speeds = np.geomspace(0.05, 30, 60)[:, None] / tick_rate
    turns = np.cumsum(dice.normal(0, 0.4, (201, 60)), axis=0)
    ways = np.stack([np.sin(turns), np.cos(turns)], axis=2) * speeds * (dice.random((201, 60, 1)) < 0.9)
    places = np.abs((np.cumsum(ways, axis=0) + dice.uniform(0, 30, (60, 2))) % 60 - 30) - 15

    def actors(tick):
        rows = [(unit, *place) for unit, place in enumerate(places[tick].tolist())]
        return rows[::4], [row for row in rows if row[0] % 4]

    pair = Pair(maze(actors, tick_rate=tick_rate))
    assert max(pair.run(1).errors().max() for _ in range(200)) <= 1.5


def test_in_skirmish_both_ends_agree_and_soldiers_are_drawn_within_a_cell_and_a_half():
    pair = Pair(Skirmish, rk.Setup(7, 4, {"units": 600}))
    assert max(pair.run(3).errors().max() for _ in range(160)) <= 1.5
    assert {"step", "waypoint", "health", "gone", "flight", "cue", "ground", "vision"} <= set(pair.kinds())
    assert 0 < (pair.stream.table.ground[0] >= 0).mean() < 0.7


def test_an_own_path_is_sent_once_and_again_only_when_it_changes_or_is_left():
    def place(tick):
        return -6.5 + tick / 10 if tick < 100 else 3.5, 0.5 + 3 * (tick >= 120)

    def view(self, player):
        later = [(0, 10, 3.5, 0.5)] if self.tick < 40 else [(0, 6, -0.5, 0.5), (0, 10, 3.5, 0.5)]
        turning = [(0, 5, -1.5, 7.5)] if 45 <= self.tick < 46 else later
        enemy = [(9, 10, 5, 5)]
        return rk.View(1, self.VISIBLE, *self.batches(), paths=[*turning, *enemy] if self.tick < 100 else enemy)

    pair = Pair(maze(lambda tick: ([(0, *place(tick))], [(9, 2.5, 2.5)]), view=view))
    assert pair.run(44).kinds() == ["waypoint"] * 2
    assert pair.errors().max() < 0.3
    assert pair.run(1).kinds(45) == ["waypoint"] * 2
    assert max(pair.run(1).errors().max() for _ in range(90)) <= 1.5
    assert pair.kinds(60, 119) == []
    assert pair.stream.table.waypoints.size == 0


def test_health_items_teleports_deaths_and_cues_in_sight_get_through():
    def batches(self):
        rows = {"positions": [(3, 2 * (self.tick > 7), -4 if self.tick < 5 else 5)], "jumped": self.tick == 5}
        looks = {
            "healths": 200 - 50 * (self.tick >= 2),
            "items": 4 * (self.tick >= 3),
            "colors": (1, 0, 0.2),
            "scales": (1, 2, 4),
        }
        return [], [rk.Actors("cone", [5], teams=3, **rows, **looks)] * (self.tick < 10)

    def cues(self):
        shots = rk.Cues("shot", [(1, 1, 1), (2, 1, 2), (15, 1, 0)], ends=[(5, 1, 5), (15, 1, 0), (0, 1, 0)], teams=1)
        return [shots, rk.Cues("order", [(0, 0, 0)] * 2, ends=[(18, 0, 0), (3, 0, 3)], teams=[0, 1])] * (self.tick == 9)

    pair = Pair(maze(None, batches=batches, cues=cues)).run(5)
    [seen] = pair.stream.view(0).others
    assert (seen.model, seen.teams[0], seen.healths[0], seen.items[0], seen.jumped[0]) == ("cone", 3, 150, 4, True)
    assert [*seen.scales[0], *seen.colors[0]] == pytest.approx([1, 2, 4, 1, 0, 0.2])
    heard = sorted((each.kind, *np.round(end).tolist()) for each in pair.run(4).stream.cues() for end in each.ends)
    assert heard == [("order", 18, 0, 0), ("shot", 2, 1, 2), ("shot", 5, 1, 5)]
    assert pair.run(1).kinds() == ["health", "status", "leap", "lift", "cue", "flight", "flight", "gone"]


def test_ids_are_reused_safely_and_those_without_one_wait():
    def actors(tick):
        return [(0, 0.5, 0.5)], [(100 + n, n % 10 - 4.5, 3.5) for n in range(tick, tick + (6 if tick < 30 else 2))]

    pair, places = Pair(maze(actors), ids=4), {}
    for _ in range(29):
        errors = pair.run(1).errors()
        assert (np.isfinite(errors[0]), np.isfinite(errors).sum(), np.nanmax(errors) < 0.1) == (True, 4, True)
        for batch in pair.stream.scene():
            for unit, place in zip(batch.ids.tolist(), batch.positions.tolist(), strict=True):
                assert places.setdefault(unit, place) == place  # so nothing is drawn sliding from one use to the next
    assert len(places) > 10
    assert np.isfinite(pair.run(2).errors()).all()


def test_more_than_fits_in_a_letter_comes_over_the_next_ticks():
    def batches(self):
        places = np.random.default_rng(0).uniform(-7, 7, (120_000, 3))
        return [], [rk.Actors("box", np.arange(120_000), places)] * (self.tick > 0)

    pair = Pair(maze(None, batches=batches)).run(2)
    assert max(map(len, pair.sent)) <= 1_000_000 < sum(map(len, pair.sent))
    assert pair.stream.table["present"].sum() == 120_000


def test_more_ground_than_fits_in_a_letter_comes_over_the_next_ticks_and_each_corner_once():
    heights = np.random.default_rng(0).uniform(0, 1, (601, 601))
    terrain = rk.Terrain(heights, max(Maze.VISIBLE.shape) / 600)
    everywhere = np.ones_like(Maze.VISIBLE)
    pair = Pair(maze(lambda tick: ([], []), VISIBLE=everywhere, stage=lambda self: rk.Stage(terrain=terrain))).run(4)
    assert max(map(len, pair.sent)) <= 1_000_000 < sum(map(len, pair.sent))
    assert pair.encoder.packets["ground"] == heights.size
    assert np.array_equal(pair.stream.table.ground[0], pair.encoder.header.code_height(terrain.heights))


class Twin(Maze):
    """All that player 0 cannot see depends on the seed."""

    def __init__(self, setup):
        super().__init__(setup)
        self.dice = lambda salt: np.random.default_rng([setup.seed, salt])

    def stage(self):
        heights = np.where(np.pad(np.ones((9, 9)), 6), np.arange(21) / 9, self.dice(0).uniform(0, 90, (21, 21)))
        return rk.Stage(terrain=rk.Terrain(heights, 2, colors=np.clip(heights / 90, 0, 1)[..., None].repeat(3, 2)))

    def actors(self):
        dice, walked = self.dice(self.tick + 1), -12.5 + self.tick / 4
        crossing = [
            (walked, z) if abs(walked + 0.01) < 8 else (dice.uniform(8, 9), z + dice.uniform(-1, 1))
            for z in (-3.5, 2.5)
        ]
        lurking = [(dice.uniform(8, 19), dice.uniform(-19, 19)) for _ in range(dice.integers(9))]
        ids = self.dice(0).permutation(1000)[:20].tolist()
        others = [(unit + 1, *place) for unit, place in zip(ids, [*crossing, *lurking], strict=False)]
        return [(2000 + self.setup.seed, 0.5, 0.5)], [others[row] for row in dice.permutation(len(others))]

    def cues(self):
        dice = self.dice(self.tick + 1)
        hidden = [(dice.uniform(9, 19), 0, 0)]
        return [
            rk.Cues("shot", hidden, ends=[(0, 0, 0)]),
            rk.Cues("shot", [(1, 0, 1)], ends=hidden),
            rk.Cues("order", [(2, 0, 2)], ends=[(dice.uniform(-5, 5), 0, 0)], teams=1),
            rk.Cues("explosion", [(3, 0, 3), (4, 0, 4)][:: dice.choice([1, -1])]),
        ]

    def readouts(self):
        return {"secret": self.setup.seed}

    def view(self, player):
        paths = [(unit, 99, *self.dice(5).uniform(-7, 7, 2)) for unit, _, _ in self.actors()[1]]
        return rk.View(1, self.VISIBLE, *self.batches(), paths=paths)


def test_matches_that_differ_only_in_what_a_player_cannot_see_give_identical_bytes(cli, monkeypatch):
    monkeypatch.setattr("games.Twin", Twin, raising=False)
    for seed in (1, 2, 3):
        record(
            f"{seed}.rkr", Twin, 120, seed=seed, options={"plot": seed}, metadata={"m": seed}, marks={f"m{seed}": seed}
        )
        assert (
            cli("sightings", f"{seed}.rkr", "--sim", "games:Twin", "--player", 0, "-o", f"seen{seed}.rkr").exit_code
            == 0
        )
    assert Path("seen1.rkr").read_bytes() == Path("seen2.rkr").read_bytes() == Path("seen3.rkr").read_bytes()
    assert {"appearance", "step", "cue"} <= set(Pair(Twin).run(120).kinds())


def test_in_skirmish_what_goes_on_out_of_sight_changes_no_byte():
    def with_orders(shift):
        def bot(self, player):
            args = {"x": 0, "z": 0, "radius": 500, "to_x": int(home[0]) + shift, "to_z": int(home[2]) - shift}
            return [rk.Command(1, "move", args)] * (player == 1 and self.state()["tick"] == 0)

        return Pair(type("Ordered", (Skirmish,), {"bot": bot}), setup).run(60)

    setup = rk.Setup(3, 2, {"units": 400})
    home = Skirmish(setup).view(1).own[0].positions[0]
    one, other = with_orders(10), with_orders(-10)
    assert fingerprint(one.sim.state()) != fingerprint(other.sim.state())
    assert one.sent == other.sent


def test_a_damaged_stream_gives_a_clear_error_or_plays_harmlessly():
    pair, dice, errors = Pair(Twin).run(40), random.Random(0), 0
    state, setup = pair.stream.state(), pair.encoder.replay_header.setup
    good = pair.run(1).sent[-1] + pair.sent[0]
    for attempt in range(400):
        stream, data = Sightings(setup), bytearray(pair.sent[dice.randrange(42)] or good)
        stream.restore(state)
        data[dice.randrange(len(data))] ^= 1 << dice.randrange(8)
        try:
            stream.step([rk.Command(0, "sightings", {"packets": bytes(data[: len(data) - attempt % 2])})])
        except CorruptError as error:
            assert str(error).startswith("the stream of sightings is damaged at tick")
            errors += 1
        else:
            stream.scene(), stream.cues(), stream.stage()
    assert errors > 150
    for key in setup.options:
        for value in (None, -1, "x", [10**9, 10**9], {}):
            with contextlib.suppress(CorruptError):
                Sightings(dataclasses.replace(setup, options={**setup.options, key: value}))
    with pytest.raises(CorruptError, match="keyframe"):
        Sightings(setup).restore(state | {"model": state["model"] + 50})
    with pytest.raises(CorruptError, match="names a file"):
        Sightings(dataclasses.replace(setup, options={**setup.options, "stage": {"models": {"box": "/secret.glb"}}}))


def test_a_view_that_breaks_the_contract_is_named():
    with pytest.raises(ContractError, match="two actors have the id 1"):
        Pair(maze(lambda tick: ([(1, 0, 0)], [(1, 2, 2)])))
    with pytest.raises(ContractError, match="a different grid"):
        Pair(maze(Maze.actors, view=lambda self, player: rk.View(1 + self.tick, self.VISIBLE))).run(1)
