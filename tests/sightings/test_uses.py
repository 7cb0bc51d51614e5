import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import replaykit as rk
from chunking import wait_until
from games import Maze, record
from network import Network, Weather
from replaykit.adapters.remote import Program
from replaykit.core.checksum import fingerprint
from replaykit.core.errors import UsageError
from replaykit.replay.reader import Replay

FROM_ABOVE = {"duration": 1, "speed": 0, "fixed": {"position": [0, 48.3, 0], "yaw": 180, "pitch": -90}}


class Lantern(Maze):
    """Player 0's sight moves 8 m east at tick 10. A blast is in sight at tick 30, and one is not at tick 60."""

    def view(self, player):
        return rk.View(1, np.roll(self.VISIBLE, 8 * (self.tick >= 10), axis=1), *self.batches())

    def stage(self):
        return rk.Stage(terrain=rk.Terrain(np.zeros((21, 21)), 2), teams=["Red", "Blue"])

    def cues(self):
        return [rk.Cues("explosion", [(10 if self.tick == 30 else -15, 0, 0)])] * (self.tick in (30, 60))

    def control(self, player, gesture):
        return [rk.Command(player, "add", {"n": gesture.unit, "x": gesture.point[0]})]


@pytest.fixture
def lantern(cli, monkeypatch):
    monkeypatch.setattr("games.Lantern", Lantern, raising=False)
    record("full.rkr", Lantern, seed=123456789)
    result = cli("sightings", "full.rkr", "--sim", "games:Lantern", "--player", 0, "-o", "seen.rkr")
    assert "vision" in result.stdout, result.stderr


def brightness(replay, shot, **options):
    """Return that of unexplored, explored and visible ground."""
    script = {"shots": [FROM_ABOVE | {"from": 2} | shot]}
    rk.still(replay, "still.png", at=0, size="200x200", camera=script, hud=False, **options)
    picture = np.asarray(Image.open("still.png"))
    return [picture[110:130, 90 + 5 * x : 110 + 5 * x].mean() for x in (-15, -4, 10)]


def test_sightings_open_without_the_simulation(lantern, cli):
    facts = json.loads(cli("info", "seen.rkr", "--json").stdout)
    assert [facts[key] for key in ("simulation", "sightings_of", "ticks", "seed")] == ["maze", 0, 100, None]
    assert "123456789" not in cli("dump", "seen.rkr").stdout
    assert rk.verify("seen.rkr")
    with rk.Playback("seen.rkr") as playback:
        playback.seek(90)
        assert playback.sim.view(0).others[0].positions[0] == pytest.approx((2.5, 0, 2.5), abs=1.5)


@pytest.mark.parametrize("quality", ["draft", "standard"])
def test_unexplored_ground_is_dark_and_explored_ground_dim(lantern, quality):
    clear = brightness("full.rkr", {}, sim=Lantern, quality=quality)
    for levels in (
        brightness("seen.rkr", {}, quality=quality),
        brightness("full.rkr", {}, sim=Lantern, view=0, quality=quality),
        brightness("full.rkr", {"view": "Red"}, sim=Lantern, quality=quality),
    ):
        assert np.divide(levels, clear) == pytest.approx([0.12, 0.46, 1], abs=0.08)


def test_sound_is_heard_through_the_fog_too(lantern):
    def loudness(**options):
        script = {"audio": {"ambience": 0}, "shots": [{"fixed": FROM_ABOVE["fixed"]}]}
        rk.render("full.rkr", "sound.wav", sim=Lantern, camera=script, **options)
        samples = np.abs(np.frombuffer(Path("sound.wav").read_bytes()[-1_920_000:], "<i2").reshape(10, -1))
        return samples[3].max(), samples[6].max()

    assert min(loudness()) > 2000
    seen, hidden = loudness(view=0)
    assert seen > 2000 > 20 * hidden


def test_a_view_that_cannot_be_had_is_refused(lantern, cli, replay_of):
    from games import Hill

    with pytest.raises(UsageError, match="there is no player 5"):
        rk.still("full.rkr", "a.png", at=0, sim=Lantern, view=5)
    with pytest.raises(UsageError, match="hill has no fog of war"):
        rk.still(replay_of(Hill), "a.png", at=0, sim=Hill, view=0)
    with pytest.raises(UsageError, match="only what player 0 saw"):
        rk.still("seen.rkr", "a.png", at=0, view="Blue")
    assert "holds sightings already" in cli("sightings", "seen.rkr", "--player", 1, "-o", "x.rkr").stderr
    assert "no fog of war" in cli("host", "-o", "x.rkr", "--sim", "games:Hill", "--fog", "--port", 0).stderr


@pytest.mark.parametrize("pacing", ["clock", "confirm"])
def test_on_a_bad_network_fog_clients_end_on_the_hosts_table(pacing):
    for seed in range(3):
        network = Network(Lantern, seed, pacing=pacing, fog=True, last_tick=120, timeout=30)
        players = [network.join(weather=Weather(0.1, 0.3, stalls=0.1, cuts=0.2), bot=True) for _ in range(2)]
        network.run()
        assert network.sim.total != seed  # the host has played their bots
        for each in players:
            assert (each.error, each.client.tick, each.client.header.setup.seed) == (None, 120, 0)
            table = network.host.seats[each.client.player].encoder.table
            assert fingerprint(each.client.game.sim.table.state()) == fingerprint(table.state())


def test_a_fog_client_plays_by_gestures_comes_back_late_and_records_only_what_it_saw():
    with rk.host("host.rkr", Lantern, seed=5, bots=1, fog=True, port=0, speed=10) as server:
        with pytest.raises(UsageError, match="spectators' token"):
            rk.join(server.url, Lantern, spectate=True)
        with rk.join(server.url) as first:
            assert first._client.header.setup.options["opening"] == {}
            while not first.sim.view(0).others:
                first.update()
            first.send(rk.Gesture("click", np.array([1.5, 0, 0]), first.sim.view(0).others[0].ids[0]))
            while first.tick < 320:
                first.update()
        with rk.join(server.url, key=first.key, record="mine.rkr") as second, ThreadPoolExecutor() as threads:
            with server:  # the match has no duration, so it cannot end before the player is back
                playing = threads.submit(second.wait)
                wait_until(lambda: second.tick >= 400)
            playing.result()
    commands = [each.args for commands, _ in Replay("host.rkr").steps() for each in commands if "x" in each.args]
    assert commands == [{"n": 7, "x": 1.5}]
    assert rk.verify("host.rkr", Lantern)
    assert (rk.verify("mine.rkr").ticks, Replay("mine.rkr").header.simulation) == (server.tick, "sightings")


def test_a_view_crosses_from_another_process():
    import sys

    remote = Program(f"{sys.executable} -m replaykit serve --sim games:Maze")(rk.Setup())
    try:
        assert (remote.view(0).visible.sum(), len(remote.view(0).own[0]), remote.view(0).others) == (256, 1, [])
    finally:
        remote.close()


def test_a_flight_that_is_too_long_for_the_stream_is_warned_of(cli, monkeypatch):
    def cues(self):
        return [rk.Cues("throw", [(0, 0, 0)], ends=[(2, 0, 0)], teams=0, durations=8)]

    monkeypatch.setattr("games.Lobber", type("Lobber", (Maze,), {"cues": cues}), raising=False)
    result = cli("sightings", record("a.rkr", Maze, 5), "--sim", "games:Lobber", "--player", 0, "-o", "seen.rkr")
    assert result.stderr.count("Cues('throw').durations is cut to 5.1s") == 1
