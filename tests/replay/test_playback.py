import random

import pytest

import replaykit as rk
from games import Changed, Counter, Restorable, record
from replaykit.core.errors import DivergedError
from replaykit.core.values import canonical


@pytest.mark.parametrize("game", [Counter, Restorable])
def test_seeking_equals_playing_through(game, replay_of):
    with rk.Playback(replay_of(game, 200), game) as playback:
        states = [canonical(playback.sim.state())]
        while playback.step():
            states.append(canonical(playback.sim.state()))
        assert playback.tick == playback.ticks == 200
        for tick in random.Random(1).sample(range(201), 201):
            playback.seek(tick)
            assert (playback.tick, canonical(playback.sim.state())) == (tick, states[tick])


def test_a_seek_steps_only_from_the_last_keyframe(replay_of):
    stepped = []

    class Watched(Restorable):
        def step(self, commands):
            super().step(commands)
            stepped.append(self.tick)

    with rk.Playback(replay_of(Restorable, 200), Watched) as playback:
        playback.seek(183)
    assert stepped == [181, 182, 183]


@pytest.mark.parametrize("fault", ["forgets", "raises", "hides"])
def test_an_unfaithful_restore_is_a_warning_and_not_a_divergence(fault):
    class Unfaithful(Restorable):
        hidden = 0

        def step(self, commands):
            super().step(commands)
            self.hidden += 1
            self.total += self.hidden if self.tick % 10 == 5 else 0

        def restore(self, state):
            if fault == "raises":
                raise KeyError("total")
            super().restore(state | {"total": 0} if fault == "forgets" else state)

    with rk.Playback(record("a.rkr", Unfaithful), Unfaithful) as playback:
        with pytest.warns(rk.ReplaykitWarning, match=r"restore\(\) is incomplete or wrong"):
            playback.seek(98)
        assert (playback.tick, playback.sim.hidden) == (98, 98)


def test_a_divergence_after_a_keyframe_is_confirmed_from_tick_0(replay_of):
    with rk.Playback(replay_of(Restorable), Changed) as playback:
        with pytest.raises(DivergedError, match=r"tick 57 .* in cells"):
            playback.seek(59)
        playback.seek(20)
        assert playback.sim.tick == 20


def test_a_divergence_can_be_allowed(replay_of):
    with rk.Playback(replay_of(Restorable), Changed, allow_divergence=True) as playback:
        with pytest.warns(rk.ReplaykitWarning, match="tick 57") as caught:
            playback.seek(59)
        playback.seek(100)
        assert (playback.sim.tick, len(caught)) == (100, 1)


def test_a_seek_outside_the_replay_is_refused(replay_of):
    with rk.Playback(replay_of(Counter), Counter) as playback, pytest.raises(ValueError, match="0 to 100"):
        playback.seek(101)
