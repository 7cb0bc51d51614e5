from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import replaykit as rk
from games import Counter, Fast, Restorable
from network import PACINGS, Network, Weather, array_with_no_checksum, assert_in_step
from replaykit.core.errors import IncompatibleError
from replaykit.live import messages as wire
from replaykit.replay.writer import Writer


class Diary(Restorable):
    """Remembers every command, and has no bot."""

    bot = None

    def __init__(self, setup):
        super().__init__(setup)
        self.seen = []

    def step(self, commands):
        super().step(commands)
        self.seen += [(each.player, each.args["n"], self.tick) for each in commands]

    def refuse(self, command):
        return "thirteen is unlucky" if command.args["n"] == -13 else None


class Heavy(Restorable):
    """Its keyframes are larger than its early history."""

    def state(self):
        return super().state() | {"ballast": np.random.default_rng(0).bytes(20_000)}


def add(player, n):
    return rk.Command(player, "add", {"n": n})


@pytest.mark.parametrize("pacing", PACINGS)
@pytest.mark.parametrize("batch", range(4))
def test_on_a_bad_network_every_client_ends_on_the_hosts_checksum_and_no_command_is_lost_or_doubled(pacing, batch):
    reconnections = 0
    for seed in range(50 * batch, 50 * batch + 50):
        network = Network(Diary, seed, 3, pacing=pacing, last_tick=150, timeout=30)
        dice = network.dice

        def weather(dice=dice):
            delay = dice.uniform(0, 0.5)
            return Weather(delay, dice.uniform(0, 0.5 - delay), stalls=0.1, cuts=0.1)

        players = [network.join(weather=weather()) for _ in range(3)]
        network.join(weather=weather(), at=dice.uniform(0, 12), spectate=True)
        while not (network.host.feed.tick and all(each.client.ready for each in players)):
            network.run(network.now + 0.5)
        for number in range(20):
            for each in players:
                each.client.give(add(each.client.player, number))
            network.run(network.now + 0.1)
        network.run()
        assert_in_step(network)
        for each in players:
            obeyed = [n for player, n, _ in network.sim.seen if player == each.client.player]
            assert obeyed == list(range(20)), seed
        assert not network.said("desync")
        reconnections += sum(each.connections - 1 for each in network.members)
    assert reconnections > 100


@pytest.mark.parametrize(("game", "letters"), [(Restorable, 100), (Fast, 100)])
def test_letters_keep_to_the_clock_whatever_the_tick_rate(game, letters):
    network = Network(game, players=1)
    network.join()
    network.run(9.95)
    assert network.host.feed.letters == letters
    assert network.host.feed.tick == pytest.approx(10 * game.tick_rate, abs=1)


def test_a_slow_game_gets_a_letter_for_each_tick():
    network = Network(type("Slow", (Restorable,), {"tick_rate": Fraction(1, 2)}), players=1)
    network.join()
    network.run(9.9)
    assert (network.host.feed.letters, network.host.feed.tick) == (5, 5)


def test_the_match_starts_when_its_seats_are_full():
    network = Network(Restorable, players=3, bots=1)
    first = network.join()
    network.join(at=5)
    network.join(spectate=True)
    network.run(4.9)
    assert network.host.feed.tick == 0
    assert "waiting for 1 more player" in first.log
    network.run(8)
    assert first.client.tick > 25
    assert network.sim.total != network.sim.setup.seed  # the host's bot has played


def test_with_the_clock_a_stalled_client_holds_up_no_one_and_catches_up():
    network = Network(Restorable, last_tick=100)
    network.join(bot=True)
    stalled = network.join(bot=True)
    network.run(2)
    stalled.frozen, reached = True, stalled.client.tick
    network.run(7)
    assert stalled.client.tick == reached
    assert network.host.feed.tick == pytest.approx(70, abs=1)
    stalled.frozen = False
    network.run()
    assert_in_step(network)


def test_with_confirm_the_match_waits_for_a_silent_player_and_then_drops_them():
    network = Network(Restorable, pacing="confirm", last_tick=100, timeout=5)
    patient, silent = network.join(), network.join(name="Ann")
    network.run(2)
    silent.frozen = True
    network.run(6)
    assert network.host.feed.tick <= silent.client.tick + 3
    assert "waiting for player 1 (Ann)" in patient.log
    network.run(9)
    assert network.said("player 1 (Ann) is dropped")
    assert network.host.feed.tick > silent.client.tick + 10
    silent.frozen = False
    network.run()
    assert silent.client.player == 1
    assert_in_step(network)


def test_with_confirm_a_command_takes_effect_about_300_ms_ahead_on_the_first_tick_of_a_turn():
    network = Network(type("Quick", (Diary,), {"tick_rate": 50}), players=1, pacing="confirm")
    member = network.join()
    network.run(3.03)
    member.client.give(add(0, 1))
    shown = member.client.tick
    network.run(4)
    [(_, _, tick)] = network.sim.seen
    assert (tick - 1) % 5 == 0
    assert 15 <= tick - shown <= 20


def test_turns_grow_after_pauses_and_shrink_after_a_calm_spell():
    network = Network(type("Quick", (Restorable,), {"tick_rate": 50}), players=1, pacing="confirm")
    member = network.join(weather=Weather(0.2))
    network.run(30)
    member.weather = Weather(0.01)
    network.run(60)
    feed = network.host.feed
    turns = [post.open().ticks for post in feed.posts_up_to(feed.tick)]
    changes = [turn for before, turn in zip([0, *turns], turns, strict=False) if turn != before]
    assert changes == [5, 10, 5]


def test_a_client_speaks_only_for_its_own_seat_and_hears_why_a_command_is_refused():
    network = Network(Diary, last_tick=30)
    cheat, _, spectator = network.join(), network.join(), network.join(spectate=True)
    network.run(1)
    for command in (add(1, 5), add(0, -13), rk.Command(0, "add", {}), add(0, 7)):
        cheat.client.give(command)
    spectator.say(wire.Order(0, 0, "add", {"n": 1}))
    network.run()
    assert [each[:2] for each in network.sim.seen] == [(0, 7)]
    assert [each.reason for each in cheat.client.refusals] == [
        "you are player 0, and cannot speak for player 1",
        "thirteen is unlucky",
        "the game cannot read it (KeyError)",
    ]
    assert [each.reason for each in spectator.client.refusals] == ["spectators can send no commands"]
    assert_in_step(network)


def test_commands_past_the_rate_are_refused():
    network = Network(Diary, players=1, last_tick=30)
    member = network.join()
    network.run(1)
    for number in range(4000):
        member.client.give(add(0, number))
    network.run()
    assert 1000 < len(network.sim.seen) < 1250
    assert member.error is None
    assert "too many commands" in member.client.refusals[0].reason


def test_spectators_are_kept_behind_by_the_delay_even_when_they_join_late():
    network = Network(Restorable, players=1, bots=1, spectator_delay=40, last_tick=1000)
    early, late = network.join(spectate=True), network.join(spectate=True, at=80)
    network.run(81)
    assert early.client.tick == late.client.tick == pytest.approx(410, abs=2)
    assert late.heard["Post"] < 100
    network.run()
    assert_in_step(network)


def test_a_spectator_8_mib_behind_is_dropped_and_resumes():
    class Wordy(Restorable):
        def bot(self, player):
            return [rk.Command(player, "add", {"n": 1, "padding": bytes(200_000)})]

    network = Network(Wordy, players=1, bots=1, last_tick=60)
    slow = network.join(spectate=True)
    network.run(0.5)
    slow.frozen = True
    network.run(4.5)
    assert not network.said("dropped")
    network.run(5)
    assert network.said("spectator 1 is dropped for falling too far behind")
    assert network.host.feed.tick == pytest.approx(50, abs=1)
    slow.frozen = False
    network.run()
    assert slow.connections == 2
    assert_in_step(network)


@pytest.mark.parametrize(("game", "at", "whole"), [(Restorable, 200, False), (Counter, 200, True), (Heavy, 10, True)])
def test_a_late_joiner_gets_a_keyframe_unless_the_history_is_smaller_or_there_is_no_restore(game, at, whole):
    network = Network(game, bots=2, last_tick=10 * at + 20)
    late = network.join(spectate=True, at=at)
    network.run()
    assert (late.heard["Post"] == network.host.feed.letters) == whole
    assert whole or late.heard["Post"] < 60
    assert_in_step(network)


def test_a_late_joiners_recording_holds_the_whole_match():
    network = Network(Fast, bots=2, last_tick=5000)
    network.join(spectate=True, at=60, record=lambda header: Writer(Path("late.rkr"), header, overwrite=True))
    network.run()
    verdict = rk.verify("late.rkr", Fast)
    assert (verdict.status, verdict.ticks) == ("ok", 5000)


def test_a_new_process_gets_the_seat_back_with_its_key_and_no_one_else_does():
    network = Network(Diary, last_tick=300)
    network.join()
    first = network.join(key="k" * 16)
    network.run(1)
    first.client.give(add(1, 1))
    network.run(2)
    first.cut()
    first.gone = True
    thief, second = network.join(at=15), network.join(at=16, key="k" * 16)
    network.run(17)
    second.client.give(add(1, 2))
    network.run()
    assert "every seat is taken" in str(thief.error)
    assert [each[:2] for each in network.sim.seen] == [(1, 1), (1, 2)]
    assert_in_step(network, second)


def test_a_seat_that_is_left_before_the_start_is_free_again():
    network = Network(Restorable, last_tick=20)
    other = network.join(type("Newer", (Restorable,), {"rules_version": 2}))
    players = network.join(at=1), network.join(at=1)
    network.run()
    assert isinstance(other.error, IncompatibleError)
    assert network.said("left: rules version 1, and this counter plays version 2")
    assert_in_step(network, *players)


def test_a_seat_is_kept_through_a_cut_in_the_lobby():
    network = Network(Restorable, players=3, last_tick=20)
    first, _, _ = network.join(), network.join(at=4), network.join(at=4)
    network.at(1, first.cut, 4)
    network.run()
    assert (first.client.player, first.connections) == (0, 2)
    assert_in_step(network)


def test_commands_that_do_not_fit_in_a_letter_go_in_the_next_and_those_left_at_the_end_are_refused():
    network = Network(Diary, players=80, pacing="confirm", last_tick=12)
    members = [network.join() for _ in range(80)]
    network.run(0.25)
    for each in members:
        each.client.give(rk.Command(each.client.player, "add", {"n": 1, "padding": bytes(16_000)}))
    network.run(0.95)
    members[0].client.give(add(0, 2))
    network.run()
    assert (len(network.sim.seen), len({tick for _, _, tick in network.sim.seen})) == (80, 2)
    assert [each.reason for each in members[0].client.refusals] == ["the match is over"]


def test_a_refuse_that_raises_one_of_replaykits_own_errors_only_refuses():
    network = Network(
        type("Fussy", (Diary,), {"refuse": lambda _, each: rk.Cues("shot", each.args["n"]) and None}),
        players=1,
        last_tick=20,
    )
    member = network.join()
    network.at(1, member.client.give, add(0, "junk"))
    network.run()
    assert "cannot read it" in member.client.refusals[0].reason


def test_another_protocol_is_refused_with_both_versions_named():
    network = Network(Restorable)
    future = network.join(protocol=2)
    network.run(1)
    assert isinstance(future.error, IncompatibleError)
    assert "the host speaks protocol version 1, and the client 2" in str(future.error)


def test_a_command_whose_args_have_no_checksum_is_refused():
    network = Network(Diary, players=1, last_tick=20)
    member = network.join()
    network.run(1)
    order = wire.Order(0, 0, "add", {"n": 1, "extra": array_with_no_checksum()})
    network.host.receive(member.peer, wire.encode([order]), network.now)
    assert member.peer.notes[-1] == wire.Refused("add", "the game cannot read it (UnstorableError)")
    assert not member.peer.seat.queue


def test_tokens_are_separate():
    network = Network(Restorable, players=1, token="p", spectator_token="s", max_spectators=1, last_tick=20)
    refused = [network.join(), network.join(token="s"), network.join(spectate=True, token="p")]
    admitted = [network.join(token="p"), network.join(spectate=True, token="s")]
    surplus = network.join(spectate=True, token="s")
    network.run()
    assert all("token" in str(each.error) for each in refused)
    assert "no more than 1" in str(surplus.error)
    assert_in_step(network, *admitted)


def test_a_malformed_message_ends_that_one_connection():
    samples = [wire.Order(0, 0, "add", {"n": 1}), wire.Report(3, 5, False), wire.Confirm(2), wire.Evidence(b"x", True)]
    junk = [b"", b"\xc1", b"\x90", "text", b"\x91\x91\x63", wire.encode([wire.Ended("x")]), b"\xdd\xff\xff\xff\xff"]
    junk += [wire.encode([wire.Confirm(10**6)]), wire.encode([wire.Confirm(-1)]), wire.encode([wire.Confirm(1)] * 1000)]
    junk += [wire.encode([wire.Order(0, 0, "add", {"n": [{}] * 5000})]), wire.encode([wire.Evidence(b"x", False)])]
    network = Network(Diary, players=1, last_tick=100)
    player = network.join()
    network.run(1)
    hello = wire.encode([wire.Hello(1, "", "", "", True, False, False, None)])

    def try_out(data):
        peer = network.host.connect(network.now)
        network.host.receive(peer, hello, network.now)
        network.host.receive(peer, data, network.now)
        closed = peer.closing
        network.host.disconnect(peer)
        return closed

    assert all(map(try_out, junk))
    for _ in range(3000):
        data = bytearray(wire.encode([network.dice.choice(samples)]))
        data[network.dice.randrange(len(data))] = network.dice.randrange(256)
        try_out(bytes(data))
    network.run()
    assert_in_step(network, player)


def test_connections_that_never_greet_are_closed_and_cannot_keep_a_player_out():
    network = Network(Restorable, players=1, last_tick=100)
    idlers = [network.host.connect(0) for _ in range(300)]
    player = network.join()
    network.run(4)
    assert sum(not each.closing for each in idlers) == 255
    network.run()
    assert all(each.closing for each in idlers)
    assert_in_step(network, player)
