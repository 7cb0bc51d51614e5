import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import replaykit_sim
from replaykit_sim import jit

PLAY = """
import hashlib, numpy as np, replaykit as rk
from replaykit_sim import Skirmish
game, digest, kinds = Skirmish(rk.Setup(-3, 3, {"units": 150, "length": 45})), hashlib.sha256(), set()
for tick in range(460):
    commands = [command for player in range(3) for command in game.bot(player)]
    game.step(commands + [rk.Command(2, "surrender")] * (tick == 400))
    kinds |= {cues.kind for cues in game.cues()}
    for value in game.state().values():
        digest.update(np.asarray(value).tobytes())
print(len(kinds), digest.hexdigest())
"""


def run(code, cwd=None, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_DISABLE_JIT"}
    command = [sys.executable, "-B", "-c", code]
    done = subprocess.run(command, cwd=cwd, env=inherited | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_compiled_and_interpreted_rules_agree_under_any_hash_seed():
    compiled = run(PLAY, PYTHONHASHSEED="1").stdout
    interpreted = run(PLAY, PYTHONHASHSEED="2", NUMBA_DISABLE_JIT="1", PYTHONWARNINGS="error::RuntimeWarning")
    assert compiled == interpreted.stdout
    assert compiled.startswith("8 "), "the match must bring every rule into play"


def test_the_state_is_small_and_holds_only_integers(match):
    state = match(players=4, units=5000).play(150).game.state()
    assert len(state) <= 12
    assert all(np.asarray(value).dtype.kind == "i" for value in state.values())
    assert sum(np.asarray(value).nbytes for value in state.values()) <= 155_000


@pytest.mark.parametrize("tick", [0, 1, 200, 331, 602])
def test_a_restored_game_plays_on_exactly_as_the_original(match, tick):
    original, copy = match(players=3).play(tick), match(players=3)
    copy.game.restore(original.game.state())
    for _ in range(30):
        assert copy.play(10).fingerprint() == original.play(10).fingerprint()


def test_looking_at_a_game_changes_nothing(match):
    watched, no_progress = match(), match()
    for _ in range(400):
        commands = watched.commands()
        assert watched.commands() == commands
        for look in (watched.game.scene, watched.game.cues, watched.game.readouts):
            look()
        watched.game.route(5)
        watched.game.step(commands)
        no_progress.game.step(commands)
    assert watched.fingerprint() == no_progress.fingerprint()


@pytest.fixture
def little_game(tmp_path):
    """A package with the game's compiler set-up and one kernel, whose constant is in another file."""
    package = tmp_path / "little"
    package.mkdir()
    shutil.copy(Path(replaykit_sim.__file__).with_name("jit.py"), package)
    (package / "numbers.py").write_text("ANSWER = 1\n")
    (package / "rules.py").write_text(
        "from .jit import kernel\nfrom .numbers import ANSWER\n@kernel\ndef answer(): return ANSWER\n"
    )
    return package


def ask(package, user_cache):
    code = "from little.rules import answer; print(answer())"
    done = run(code, cwd=package.parent, NUMBA_CACHE_DIR="", XDG_CACHE_HOME=str(user_cache))
    return int(done.stdout), done.stderr.count("Compiling")


def test_kernels_compile_once_and_again_when_any_source_changes(little_game, tmp_path):
    assert ask(little_game, tmp_path) == (1, 1)
    assert ask(little_game, tmp_path) == (1, 0)
    (little_game / "numbers.py").write_text("ANSWER = 2\n")
    assert ask(little_game, tmp_path) == (2, 1)


def test_a_package_that_cannot_be_written_to_uses_the_users_cache_or_none(little_game, tmp_path):
    obstacle = little_game / "__pycache__"
    obstacle.touch()  # unlike permissions, a file in the way stops root too
    assert ask(little_game, tmp_path) == (1, 1)
    assert ask(little_game, tmp_path) == (1, 0)
    assert ask(little_game, obstacle) == (1, 1)


def test_a_cache_folder_that_leaves_no_room_for_numbas_names_is_passed_over(little_game, tmp_path):
    deep = tmp_path
    while len(str(deep)) < jit._LONGEST_PATH - 90:
        deep /= "a-long-name"
    deep.mkdir(parents=True)
    code = "from little.rules import answer; print(answer())"
    run(code, cwd=little_game.parent, NUMBA_CACHE_DIR=str(deep), XDG_CACHE_HOME=str(tmp_path))
    assert not list(deep.iterdir())


def test_the_names_that_numba_gives_fit_the_room_that_is_left_for_them(match):
    match().play(1)
    draft_ending = ".tmp." + 16 * "0"
    longest = max(len(f"/{path.relative_to(jit._CACHE)}{draft_ending}") for path in jit._CACHE.rglob("*.nbc"))
    assert longest <= jit._LONGEST_CACHE_NAME
