"""Chooses the system's proxy for a host that is neither on this machine nor on its own network."""

import ipaddress
import socket
import urllib.request

from websockets.uri import parse_uri

_LOCAL_ENDINGS = (".local", ".localhost", ".localdomain", ".lan", ".internal", ".home.arpa")


def proxy_for(url: str) -> str | None:
    """Return a proxy's address in the form that websockets takes, or None to go straight there."""
    address, proxies = parse_uri(url), urllib.request.getproxies()
    kinds = ("wss", "socks", "https", "all") if address.secure else ("ws", "socks", "https", "http", "all")
    kind = next((kind for kind in kinds if kind in proxies), None)
    if not kind or urllib.request.proxy_bypass(f"{address.host}:{address.port}") or is_private(address.host):
        return None
    scheme, _, place = proxies[kind].rpartition("://")
    if scheme == "socks" or (kind == "socks" and scheme in ("", "http")):  # macOS and Windows give theirs so
        scheme = "socks5h"
    return f"{scheme or 'http'}://{place}"


def is_private(host: str) -> bool:
    """Return whether a name or an address is one that the public internet does not know."""
    name = host.lower().removesuffix(".")
    if name.endswith(_LOCAL_ENDINGS) or not ("." in name or ":" in name):
        return True
    try:
        found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):  # behind a proxy, it may be the only one that can look names up
        return False
    return not any(ipaddress.ip_address(address[0]).is_global for *_, address in found)
