from copy import deepcopy

import pytest

import replaykit as rk
from games import Counter
from replaykit.adapters.calls import OPTIONAL_CALLS
from replaykit.core.errors import CrashedError
from replaykit.simulation.contract import OPTIONAL_METHODS
from replaykit.simulation.game import Game


def game_with(**members):
    return Game(type("Sim", (Counter,), members)(rk.Setup()))


def test_a_missing_optional_method_has_its_documented_default():
    game = game_with(restore=None)
    game.step([])
    assert (game.scene().actors, game.cues(), game.readouts(), game.refuse(rk.Command(0, "a"))) == ([], [], {}, "")
    assert (game.stage(), game.finished, game.winner, game.controls) == (rk.Stage(), False, None, None)
    assert not game.has_method("restore")


@pytest.mark.parametrize("method", ["scene", "cues", "readouts", "picture", "stage", "state"])
def test_a_crash_names_the_method_and_the_tick(method):
    lazy = method in ("scene", "cues")
    game = game_with(**{method: lambda self: (1 // 0 for _ in "a") if lazy else 1 // 0})
    game.step([])
    with pytest.raises(CrashedError, match=rf"{method}\(\) raised ZeroDivisionError at tick 1") as caught:
        getattr(game, method)()
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_every_optional_method_is_documented_and_can_be_called_in_another_process(request):
    manual = (request.config.rootpath / "docs/simulations.md").read_text(encoding="utf-8")
    assert [name for name in OPTIONAL_METHODS if f"| `{name}(" not in manual] == []
    assert set(OPTIONAL_METHODS) - set(OPTIONAL_CALLS) == {"close"}


def test_a_game_that_replaces_itself_at_each_step_is_recorded():
    with rk.Recorder.attach("a.rkr", Counter(rk.Setup()), rk.Setup()) as recorder, recorder.tick() as commands:
        recorder.sim = deepcopy(recorder.sim)
        recorder.sim.step(commands)
    assert rk.verify("a.rkr", Counter)


@pytest.mark.parametrize("controls", [[0.0, 1.0], lambda self: None])
def test_controls_that_are_no_table_of_keys_are_the_games_own_business(controls):
    assert game_with(controls=controls).controls is None


def test_what_step_returns_is_left_alone():
    events = iter("abc")
    game_with(step=lambda self, commands: events).step([])
    assert list(events) == ["a", "b", "c"]
