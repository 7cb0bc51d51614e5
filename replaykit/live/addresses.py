"""Tells a host on this machine or its own network from one that a proxy should reach."""

import ipaddress
import socket

_LOCAL_ENDINGS = (".local", ".localhost", ".localdomain", ".lan", ".internal", ".home.arpa")


def is_nearby(host: str) -> bool:
    """Return whether a name or an address is one that the public internet does not know."""
    name = host.lower().removesuffix(".")
    if name.endswith(_LOCAL_ENDINGS) or not ("." in name or ":" in name):
        return True
    try:
        found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):  # behind a proxy, it may be the only one that can look names up
        return False
    return not any(ipaddress.ip_address(address[0]).is_global for *_, address in found)
