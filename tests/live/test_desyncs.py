"""A client whose game has parted from the host's is named, saved and mended."""

from pathlib import Path

import pytest

import replaykit as rk
from games import Changed, Counter, Restorable
from network import PACINGS, Network, Weather, array_with_no_checksum, assert_in_step
from replaykit.core.errors import DivergedError
from replaykit.live import messages as wire
from replaykit.live.transcripts import save_desync
from replaykit.replay.records import Keyframe
from replaykit.replay.writer import encode


class Unfaithful(Restorable):
    hidden = 0

    def step(self, commands):
        super().step(commands)
        self.hidden += 1
        self.total += self.hidden


@pytest.mark.parametrize("pacing", PACINGS)
def test_a_desync_is_named_and_mended(pacing):
    network = Network(Restorable, pacing=pacing, last_tick=120)
    network.join(bot=True, weather=Weather(0.1))
    network.join(Changed, bot=True, name="Ann", weather=Weather(0.2))
    network.run()
    assert network.said("desync") == ["desync: player 1 (Ann) diverged at tick 57 (0:05.7)"]
    assert [each.tick for each in network.host.desyncs.found] == [57]
    assert_in_step(network)


@pytest.mark.parametrize(("tick", "state"), [(0, {"a": 1}), (3, {"a": array_with_no_checksum()})])
def test_a_desync_is_saved_at_tick_0_and_whatever_state_the_client_sends(tick, state):
    network = Network(Restorable, players=1)
    member = network.join()
    network.run(1)
    messages = [wire.Report(tick, 5, False), wire.Evidence(encode(Keyframe(tick, 5, state)), True)]
    network.host.receive(member.peer, wire.encode(messages), network.now)
    [desync] = network.host.desyncs.found
    with rk.Recorder("a.rkr", Restorable, players=1) as recorder:
        recorder.step([], ticks=5)
    ours, theirs = save_desync(desync, Path("a.rkr"), Restorable)
    assert (rk.verify(ours, Restorable).status, rk.verify(theirs, Restorable).status) == ("ok", "diverged")


def test_a_desync_that_cannot_be_mended_ends_only_that_client():
    network = Network(Counter, last_tick=120)
    good, bad = network.join(), network.join(Changed)
    network.run()
    assert isinstance(bad.error, DivergedError)
    assert bad.error.tick == 57
    assert_in_step(network, good)


def test_an_unfaithful_restore_falls_back_on_the_whole_history():
    network = Network(Unfaithful, bots=2, last_tick=900)
    first, second = network.join(spectate=True, at=50), network.join(spectate=True, at=70)
    network.run()
    assert len(network.said("restore() may be incomplete")) == 2
    assert (first.heard["Restart"], second.heard["Restart"], network.host.feed.restores) == (2, 2, True)
    assert_in_step(network)
