from random import Random

import replaykit as rk
from replaykit.fuzzing.mutating import Mutator, vocabulary_of
from replaykit.fuzzing.probing import at_edge, discover


def test_a_number_is_pushed_to_either_end_of_what_the_game_takes():
    def refuse(command):
        return "" if -360 <= command.args["heading"] <= 725 else "no"

    command = rk.Command(0, "turn", {"heading": 5, "fast": True})
    assert {at_edge(command, refuse, Random(seed)).args["heading"] for seed in range(9)} == {-360, 725}
    assert at_edge(command, lambda _: "", Random(0)) == command


def test_a_command_is_learned_from_code_in_any_language_and_the_keys_that_refuse_reads(tmp_path):
    (code := tmp_path / "game.js").write_text("const words = ['a', 'b', 'c', 'd', `cast`, \"fire\"], most = 1_000.5")
    vocabulary = vocabulary_of((code,))
    assert vocabulary == (("a", "b", "c", "d", "cast", "fire"), (1000.5,))

    def refuse(command):
        if command.kind != "cast":
            return f"what is {command.kind}?"
        return "" if command.args.get("spell") == "fire" else "no such spell"

    found = discover(refuse, Mutator(random := Random(1), 2, vocabulary, ()), random, 1)
    assert [(each.player, each.kind, each.args["spell"]) for each in found] == [(1, "cast", "fire")]
