"""`join` beside a system's proxy. The proxies here are on loopback, and names are looked up in a table."""

import select
import socket
import socketserver
import threading

import pytest

import replaykit as rk
from games import Restorable
from replaykit.core.errors import MachineError
from replaykit.live.proxies import is_private, proxy_for

NAMES = {"desk.office.example": "10.1.2.3", "far.example": "93.184.216.34"}


@pytest.fixture(autouse=True)
def _own_network(monkeypatch):
    look_up = socket.getaddrinfo

    def from_table(name, port, *_, **options):
        return look_up(NAMES.get(name, name), port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)

    monkeypatch.setattr(socket, "getaddrinfo", from_table)
    for scheme in ("http", "https", "ws", "wss", "socks", "all", "no"):
        monkeypatch.delenv(f"{scheme}_proxy", raising=False)
        monkeypatch.delenv(f"{scheme}_proxy".upper(), raising=False)


class Socks(socketserver.BaseRequestHandler):
    """Notes the name that it is asked for, and connects to that port on loopback."""

    def handle(self):
        client = self.request
        client.recv(3)
        client.sendall(b"\5\0")
        request = client.recv(300)
        self.server.asked.append(request[5:-2].decode())
        with socket.create_connection(("127.0.0.1", int.from_bytes(request[-2:]))) as host:
            client.sendall(b"\5\0\0\1" + bytes(6))
            while data := (ready := select.select([client, host], [], [])[0][0]).recv(4096):
                (host if ready is client else client).sendall(data)


@pytest.fixture
def proxy(monkeypatch):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as server:
        server.asked, server.daemon_threads = [], True
        monkeypatch.setenv("https_proxy", f"socks5h://127.0.0.1:{server.server_address[1]}")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "host",
    "localhost desk Desk.LOCAL. 192.168.1.9 172.16.0.1 100.64.0.1 169.254.1.1 ::1 fd00::1 desk.office.example".split(),  # noqa: SIM905
)
def test_a_lan_address_is_private(host):
    assert is_private(host)


@pytest.mark.parametrize("host", ["93.184.216.34", "2606:2800::1", "far.example", "unknown.example"])
def test_any_other_is_not(host):
    assert not is_private(host)


@pytest.mark.parametrize(("name", "asked"), [("unknown.example", ["unknown.example"]), ("own.example", [])])
def test_only_a_far_host_is_joined_through_a_socks_proxy(name, asked, proxy, monkeypatch):
    monkeypatch.setitem(NAMES, "own.example", "127.0.0.1")
    with (
        rk.host("a.rkr", Restorable, bots=1, port=0, duration=1, speed=20) as host,
        rk.join(host.url.replace("127.0.0.1", name), Restorable) as connection,
    ):
        connection.wait()
    assert (connection.tick, proxy.asked) == (10, asked)


@pytest.mark.parametrize(
    ("variable", "given", "used"),
    [
        ("all_proxy", "socks5://p:1", "socks5://p:1"),
        ("ALL_PROXY", "socks://p:1/", "socks5h://p:1/"),
        ("http_proxy", "p:1", "http://p:1"),
    ],
)
def test_a_proxy_is_read_as_people_write_it(variable, given, used, monkeypatch):
    monkeypatch.setenv(variable, given)
    assert proxy_for("ws://far.example:7557") == used
    monkeypatch.setenv("no_proxy", "far.example")
    assert proxy_for("ws://far.example:7557") is None


@pytest.mark.parametrize("scheme", ["socks5h", "http", "gopher"])
def test_a_proxy_that_does_not_work_is_named_without_its_password(scheme, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("https_proxy", f"{scheme}://ann:secret@127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(MachineError, match=r"the system's proxy .*no_proxy") as caught:
            rk.join("ws://unknown.example:7557", Restorable)
    assert "secret" not in str(caught.value)
