"""`voice.network`: what the skills tried to reach, and being offline."""

from __future__ import annotations

import errno
import ipaddress
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from pytest_thalovant.rig import upstream


class Network:
    __module__ = "pytest_thalovant"

    def __init__(self, *, online: bool) -> None:
        #: Each connection or look-up beyond loopback, as `host:port`, or `host` with no port.
        self.attempts: list[str] = []
        self._online = online

    def _gate(self, host: str, port: Any, lookup: bool) -> None:
        # An address needs no name server, and is refused when it is dialled.
        if is_loopback(host) or (lookup and port is not None and _address(host)):
            return
        self.attempts.append(f"{host}:{port}" if port else host)
        if self._online:
            return
        if not lookup and _address(host):
            raise OSError(errno.ENETUNREACH, os.strerror(errno.ENETUNREACH))
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")

    def __repr__(self) -> str:
        return f"<Network {'online' if self._online else 'offline'}, attempts={self.attempts}>"


@contextmanager
def network_that_is(*, online: bool) -> Iterator[Network]:
    network = Network(online=online)
    with (
        upstream.gating_sockets(network._gate),
        ExitStack() if online else upstream.without_proxies(),
    ):
        yield network


def is_loopback(host: str) -> bool:
    if address := _address(host):
        return address.is_loopback or address.is_unspecified
    name = host.lower().rstrip(".")
    return name in ("", "localhost", socket.gethostname().lower()) or name.endswith(".localhost")


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
