import json
from pathlib import Path

import numpy as np
import pytest

import media
import replaykit as rk
import zoo
from games import Changed, Counter, Fast, Restorable, Swatches, record
from replaykit.replay.reader import Replay
from systems import SEGFAULT, native


def info(cli, path):
    return json.loads(cli("info", path, "--json").stdout)


@pytest.mark.parametrize("game", [Restorable, Fast])
def test_trim_cuts_the_tail_and_sets_the_start(game, cli):
    record("a.rkr", game, 700, marks={"in": 500, "out": 563, "late": 600})
    assert cli("trim", "a.rkr", "--start", "in", "--end", "out", "-o", "b.rkr").exit_code == 0
    facts = info(cli, "b.rkr")
    assert (facts["start_tick"], facts["ticks"], len(facts["markers"])) == (500, 563, 2)
    assert list(Replay("b.rkr").steps()) == list(Replay("a.rkr").steps())[:564]
    assert rk.verify("b.rkr", game).ticks == 563


def test_a_trimmed_replay_is_filmed_from_its_start_in_its_own_times(cli, replay_of):
    cli("trim", replay_of(Swatches), "--start", "1", "--end", "2", "-o", "b.rkr")
    for start, ticks in ((None, [10, 12, 15, 20]), ("1.5", [15, 20])):
        rk.render("b.rkr", "a.mkv", sim=Swatches, size="160x90", fps=4, start=start)
        assert (media.frames("a.mkv")[:, 70, 120, 0] / 10).tolist() == ticks


def test_letters_of_several_ticks_are_kept_and_can_be_cut(cli):
    with rk.Recorder("a.rkr", Restorable) as recorder:
        for n in range(3):
            recorder.step([rk.Command(0, "add", {"n": n})], ticks=65_535 if n == 1 else 10)
    cli("trim", "a.rkr", "--end", "tick 15", "-o", "b.rkr")
    cli("strip", "a.rkr", "-o", "c.rkr")
    assert [(info(cli, name)["letters"], rk.verify(name, Restorable).ticks) for name in ("b.rkr", "c.rkr")] == [
        (2, 15),
        (3, 65_555),
    ]


def test_strip_keeps_every_checksum_and_letter(cli):
    with rk.Recorder("a.rkr", Restorable) as recorder:
        for tick in range(100):  # enough bytes to need several records
            recorder.step([rk.Command(0, "add", {"n": 1, "pad": np.random.default_rng(tick).bytes(60_000)})])
    cli("strip", "a.rkr", "-o", "b.rkr")
    verdict = rk.verify("b.rkr", Changed)
    assert (info(cli, "b.rkr")["keyframes"], verdict.tick, verdict.fields) == (0, 57, ())
    assert cli("diff", "a.rkr", "b.rkr").exit_code == 0


def test_a_stripped_ten_minute_skirmish_is_at_most_100_kb(cli):
    cli("record", "-o", "a.rkr", "--seed", 7, "--players", 4, "--duration", "10:00", "--no-keyframes")
    cli("strip", "a.rkr", "-o", "b.rkr")
    assert info(cli, "b.rkr")["ticks"] == 6000
    assert Path("a.rkr").stat().st_size <= 400_000 and Path("b.rkr").stat().st_size <= 100_000


def test_bless_says_where_each_first_changed_and_keeps_all_else(cli):
    Path("old/deep").mkdir(parents=True)
    Path("new_rules.py").write_text("from games import Changed\nclass Game(Changed): rules_version = 2")
    record("old/short.rkr", Counter, 20)
    record("old/deep/long.rkr", Restorable, marks={"go": 70}, metadata={"by": "a bot"})
    result = cli("bless", "old", "-o", "new", "--sim", "new_rules.py:Game")
    assert result.stdout.splitlines() == [
        native("new/deep/long.rkr: first changed at tick 57 (0:05.7), in cells"),
        native("new/short.rkr: unchanged"),
    ]
    assert cli("verify", "new", "--sim", "new_rules.py:Game").exit_code == 0
    before, after = (info(cli, f"{folder}/deep/long.rkr") for folder in ("old", "new"))
    assert {key for key in before if before[key] != after[key]} - {"platform"} == {"path", "rules_version", "bytes"}


@pytest.mark.parametrize("command", ["repair", "trim", "strip", "bless"])
def test_an_input_is_never_overwritten_and_a_replay_only_with_force(command, cli):
    record("a.rkr", Counter)
    Path("b.rkr").write_text("precious")
    sim = ["--sim", "games:Counter"] * (command == "bless")
    assert (
        cli(command, "a.rkr", "-o", "a.rkr", "--force", *sim).exit_code
        == cli(command, "a.rkr", "-o", "b.rkr", *sim).exit_code
        == 2
    )
    assert Path("b.rkr").read_text() == "precious"
    assert cli(command, "a.rkr", "-o", "b.rkr", "--force", *sim).exit_code == 0
    assert rk.verify("b.rkr", Counter).ticks == 100
    assert sorted(path.name for path in Path().iterdir()) == ["a.rkr", "b.rkr"]


@pytest.mark.parametrize("given", [["old"], ["old/b.rkr"]])
def test_bless_names_a_replay_whose_game_cannot_be_built_and_goes_on(given, cli):
    Path("old").mkdir()
    for name in "abc":
        record(f"old/{name}.rkr", Restorable, 5, options={"map": name})
    Path("a").touch(), Path("c").touch()
    Path("mapped.py").write_text(
        "import games\nclass Game(games.Restorable):\n"
        "    def __init__(self, setup): super().__init__(setup); open(setup.options['map']).close()"
    )
    result = cli("bless", *given, "-o", "new", "--sim", f"{Path('mapped.py').absolute()}:Game")
    assert result.exit_code == 1 and native("error: old/b.rkr: __init__() raised FileNotFoundError") in result.stderr
    assert sorted(path.name for path in Path().glob("new/*")) == (["a.rkr", "c.rkr"] if given == ["old"] else [])


@pytest.mark.parametrize(("game", "cause"), [("Segfaults", SEGFAULT), ("CannotSayIfOver", "finished")])
def test_bless_goes_on_past_a_game_that_dies(game, cause, cli):
    Path("old").mkdir()
    record("old/a.rkr", zoo.Sound, 50), record("old/b.rkr", zoo.Sound, 20)
    result = cli("bless", "old", "-o", "new", "--sim", f"zoo:{game}")
    assert result.exit_code == 1 and cause in result.stderr.partition(native("error: old/a.rkr: "))[2]
    assert [path.name for path in Path("new").iterdir()] == ["b.rkr"]


def test_bless_adds_keyframes_only_when_asked_and_if_the_game_can_use_them(cli):
    record("a.rkr", Restorable, keyframes=False)
    cli("bless", "a.rkr", "-o", "b.rkr", "--sim", "games:Restorable")
    result = cli("bless", "a.rkr", "-o", "c.rkr", "--keyframes", "--sim", "games:Restorable")
    assert result.stdout == "c.rkr: unchanged; 3 keyframes\n" and rk.verify("c.rkr", Restorable)
    assert [info(cli, name)["keyframes"] for name in ("b.rkr", "c.rkr")] == [0, 3]
    result = cli("bless", "a.rkr", "-o", "d.rkr", "--keyframes", "--sim", "games:Counter")
    assert result.exit_code == 2 and "no restore()" in result.stderr and not Path("d.rkr").exists()
