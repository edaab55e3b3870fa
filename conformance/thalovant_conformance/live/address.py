"""Where the bus is."""

from __future__ import annotations

import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from ..refusal import Refused

_FORM = "write it as ws://HOST:PORT/core"


@dataclass(frozen=True)
class Address:
    url: str
    #: What the name stood for at the start. The tests' processes may look up no names.
    ip: str
    port: int


def check(url: str) -> tuple[str, int]:
    """The host and the port."""
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError as error:
        raise Refused(f"--bus: {url!r} is no address ({error}); {_FORM}") from None
    if parts.scheme not in ("ws", "wss") or not parts.hostname or url != "".join(url.split()):
        raise Refused(f"--bus: {url!r} is no websocket address; {_FORM}")
    if parts.username is not None:
        raise Refused(f"--bus: a name or password in the address would go into the report; {_FORM}")
    return parts.hostname, {"ws": 80, "wss": 443}[parts.scheme] if port is None else port


def candidates(url: str) -> list[Address]:
    """One for each IP address of the host."""
    host, port = check(url)
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise Refused(f"--bus: the host {host} was not found: {error}") from None
    return [Address(url, ip, port) for ip in dict.fromkeys(str(info[4][0]) for info in found)]
