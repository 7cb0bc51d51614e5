import json
import logging
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import replaykit as rk
from chunking import wait_until
from games import Changed, Crashing, Fast, Restorable
from replaykit.core.errors import CrashedError, IncompatibleError, MachineError, UsageError
from replaykit.replay.reader import Replay
from replaykit_sim import Skirmish
from systems import IS_WINDOWS, needs_program, needs_signals


def play(url, game=Restorable, **options):
    with rk.join(url, game, **options) as connection:
        connection.wait()
    return connection


def wait_for_ticks(path, ticks):
    wait_until(lambda: Replay(path).summary.ticks >= ticks)


def test_two_bots_and_a_late_spectator_leave_recordings_that_verify_and_agree(spawn, cli):
    Skirmish(rk.Setup(players=2))  # loading its rules could take the spectator longer than the rest of the match
    host = spawn("host", "-o", "host.rkr", "--port", 0, "--set", "units=200", "--duration", 70, "--speed", 12, "--json")
    url = json.loads(host.stdout.readline())["url"]
    clients = [spawn("join", url, "--bot", "--headless", "-o", f"{name}.rkr") for name in "ab"]
    wait_for_ticks("host.rkr", 320)
    with rk.join(url, spectate=True, record="late.rkr") as late:
        assert late.tick > 250
        late.wait()
    for process in (*clients, host):
        assert process.wait(60) == 0, process.stderr.read()
    for name in ("a", "b", "late"):
        assert rk.verify(f"{name}.rkr").ticks == 700
        assert json.loads(cli("diff", "host.rkr", f"{name}.rkr", "--json").stdout)["kind"] == "same"
    assert rk.verify("host.rkr")
    assert Replay("host.rkr").summary.commands > 20


@needs_signals
def test_a_killed_host_leaves_a_playable_replay_and_its_client_says_so(spawn):
    host = spawn(
        "host", "-o", "host.rkr", "--port", 0, "--sim", "games:Restorable", "--bots", 1, "--speed", 5, "--json"
    )
    url = json.loads(host.stdout.readline())["url"]
    with rk.join(url, Restorable, record="mine.rkr", patience=0.5) as connection:
        while connection.tick < 30:
            connection.update()
        host.send_signal(signal.SIGKILL)
        with pytest.raises(MachineError, match="lost ws://"):
            connection.wait()
    with pytest.warns(rk.ReplaykitWarning), rk.Playback("host.rkr", Restorable) as playback:
        playback.seek(connection.tick)
    assert rk.verify("mine.rkr", Restorable).ticks == connection.tick


def test_a_desync_is_saved_so_that_diff_gives_the_field_and_the_row(cli):
    lines = []
    with rk.host("match.rkr", Restorable, bots=1, port=0, duration=9, speed=20, log=lines.append) as server:
        play(server.url, Changed, record="mine.rkr")
        server.wait()
    [advice] = [line for line in lines if "replaykit diff" in line]
    parting = json.loads(cli("diff", *advice.split()[-2:], "--json").stdout)
    assert (parting["tick"], parting["values_tick"]) == (57, 57)
    assert [each["place"] for each in parting["values"]] == ["cells[3]"]
    assert rk.verify("mine.rkr", Restorable).ticks == 90


def test_a_game_that_finishes_within_a_letter_is_not_stepped_again():
    class Brief(Fast):
        finished = property(lambda self: self.tick >= 100)

        def step(self, commands):
            assert not self.finished
            super().step(commands)

    with rk.host("match.rkr", Brief, bots=1, port=0, speed=20, interval="7 ticks") as server:
        play(server.url, Brief, record="mine.rkr")
        server.wait()
    for name in ("match.rkr", "mine.rkr"):
        assert rk.verify(name, Brief).ticks == 100
        assert Replay(name).summary.reason == "finished"


def test_a_crash_on_the_host_ends_the_match_and_is_in_its_replay():
    server = rk.host("match.rkr", Crashing, bots=1, port=0, speed=20)
    with pytest.raises(CrashedError, match="the host's game crashed after tick 22"):
        play(server.url)
    with pytest.raises(CrashedError, match="the planted fault"):
        server.wait()
    assert (rk.verify("match.rkr", Crashing).status, Replay("match.rkr").summary.ticks) == ("crashed", 23)


def test_commands_and_refusals_cross_a_broken_connection():
    with rk.host("match.rkr", Restorable, players=1, port=0, speed=5, pacing="Confirm") as server:
        with rk.join(server.url, Restorable) as connection:
            for number in range(6):
                connection.send(rk.Command(0, "add", {"n": number}))
                goal = connection.tick + 15
                connection.update()
                if number == 3:
                    connection._socket.close_socket()
                while connection.tick < goal:
                    connection.update()
            connection.send(rk.Command(1, "add", {"n": 0}))
            while not (refusals := connection.refusals()):
                connection.update()
        assert refusals == [("add", "you are player 0, and cannot speak for player 1")]
    steps = Replay("match.rkr").steps()
    assert [command.args["n"] for commands, _ in steps for command in commands if command.args["n"] < 6] == [*range(6)]


def test_a_command_that_is_given_just_before_leaving_arrives():
    with rk.host("match.rkr", Restorable, players=1, port=0, speed=10) as server:
        with rk.join(server.url, Restorable) as connection:
            while not connection.tick:
                connection.update()
            connection.send(rk.Command(0, "add", {"n": -7}))
        goal = server.tick + 30
        wait_until(lambda: server.tick >= goal)
    assert -7 in [command.args["n"] for commands, _ in Replay("match.rkr").steps() for command in commands]


def test_stopping_the_host_gives_delayed_spectators_the_rest():
    server = rk.host("match.rkr", Restorable, bots=2, port=0, speed=10, spectator_delay="1:00")
    with rk.join(server.url, Restorable, spectate=True) as spectator, ThreadPoolExecutor() as threads, server:
        watching = threads.submit(spectator.wait)
        wait_for_ticks("match.rkr", 20)
        assert spectator.tick == 0
        server.close()
        watching.result()
    assert spectator.tick == server.tick


def test_another_game_or_other_rules_are_refused_with_both_named():
    with rk.host("match.rkr", Restorable, port=0) as server:
        with pytest.raises(IncompatibleError, match=r"host plays rules version 1, and this counter plays version 2"):
            rk.join(server.url, type("Newer", (Restorable,), {"rules_version": 2}))
        with pytest.raises(IncompatibleError, match="a match of 'counter', not of 'skirmish'"):
            rk.join(server.url, "skirmish")
        with pytest.raises(IncompatibleError, match="no simulation named 'counter'"):
            rk.join(server.url)


def test_beyond_loopback_tokens_are_needed():
    with pytest.warns(rk.ReplaykitWarning, match="unencrypted"):
        server = rk.host("match.rkr", Restorable, players=1, address="0.0.0.0", port=0, duration=1, speed=10)
    with server:
        url = "127.0.0.1:" + server.url.rpartition(":")[2]
        for options in ({}, {"token": server.spectator_token}, {"spectate": True, "token": server.token}):
            with pytest.raises(UsageError, match="token"):
                rk.join(url, Restorable, **options)
        assert play(url, token=server.token).tick == 10


@needs_program("openssl")
def test_tls_with_a_given_certificate():
    request = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    )
    extensions = "basicConstraints=critical,CA:TRUE\nsubjectAltName=IP:127.0.0.1"
    Path("own.cnf").write_text(f"[req]\ndistinguished_name=name\nx509_extensions=more\n[name]\n[more]\n{extensions}\n")
    subprocess.run(["openssl", *request.split(), "-config", "own.cnf"], check=True)  # Windows may have no default one
    settings = {"certificate": "cert.pem", "private_key": "key.pem", "duration": 1, "speed": 10}
    with rk.host("match.rkr", Restorable, players=1, port=0, **settings) as server:
        assert server.url.startswith("wss://")
        with pytest.raises(MachineError, match="not trusted"):
            rk.join(server.url, Restorable)
        assert play(server.url, certificate="cert.pem").tick == 10


def test_browsers_and_oversized_messages_are_turned_away_while_the_match_goes_on():
    with (
        rk.host("match.rkr", Restorable, players=1, port=0, origins=["https://ours.test"], timeout=100) as server,
        rk.join(server.url, Restorable) as player,
    ):
        while not player.tick:
            assert player.update()
        with pytest.raises(InvalidStatus, match="403"), connect(server.url, origin="https://theirs.test", proxy=None):
            pass
        with connect(server.url, origin="https://ours.test", proxy=None) as browser, pytest.raises(ConnectionClosed):
            browser.send(bytes(100_000))
            browser.recv()
        goal = server.tick + 5
        while player.tick < goal:
            assert player.update()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--bots", 3], "give from 0 to the 2 players"),
        (["--pacing", "confrim"], "did you mean 'confirm'"),
        (["--token", "a", "--spectator-token", "a"], "different tokens"),
        (["--certificate", "missing.pem"], "cannot load"),
        (["--speed", "nan"], "above 0"),
        (["--timeout", "5 ticks"], "real time"),
    ],
)
def test_bad_flags_leave_no_file(cli, flags, words):
    result = cli("host", "-o", "match.rkr", "--sim", "games:Counter", "--port", 0, *flags)
    assert (result.exit_code, words in result.stderr) == (2, True), result.stderr
    assert not Path("match.rkr").exists()


def test_a_port_in_use_and_an_absent_host_are_the_machines_faults(cli):
    with rk.host("first.rkr", Restorable, port=0) as server:
        result = cli("host", "-o", "second.rkr", "--port", server.url.rpartition(":")[2])
        assert (result.exit_code, ("cannot listen" if IS_WINDOWS else "in use") in result.stderr) == (5, True)
    result = cli("join", server.url, "--headless")
    assert (result.exit_code, "nothing listens there" in result.stderr) == (5, True)


def test_lines_go_to_log_if_it_is_given_and_else_to_logging(caplog):
    lines = []
    with caplog.at_level(logging.INFO, "replaykit"), rk.host("a.rkr", Restorable, bots=1, port=0) as server:
        rk.join(server.url, Restorable, name="100%s", log=lines.append).close()
    assert "player 0 (100%s) joined" in caplog.messages
    assert lines[-1].startswith(("you are player 0", "the match has begun"))
    assert not any(line.startswith("you are") for line in caplog.messages)


def test_a_seats_key_stays_out_of_the_applications_logs(caplog):
    with caplog.at_level(logging.DEBUG, "replaykit"), rk.host("a.rkr", Restorable, bots=1, port=0) as server:
        (connection := rk.join(server.url, Restorable)).close()
    assert "player 0 joined" in caplog.text
    assert connection.key not in caplog.text


def test_log_gets_its_lines_though_logging_is_switched_off(request):
    lines = []
    logging.disable()
    request.addfinalizer(lambda: logging.disable(logging.NOTSET))
    with rk.host("a.rkr", Restorable, bots=1, port=0, log=lines.append) as server:
        rk.join(server.url, Restorable).close()
    assert "player 0 joined" in lines
