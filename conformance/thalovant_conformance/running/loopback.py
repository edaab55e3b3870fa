"""Keeps a Python process on loopback.

The runner copies this file into its folder as `sitecustomize`, so that the servers which a
suite starts are held to it too. It may import nothing but the standard library.
"""

from __future__ import annotations

import errno
import ipaddress
import os
import socket
from collections.abc import Callable
from typing import Any

#: Names the one outside peer that may be reached, as `IP PORT`: the bus of `run --bus`.
PEER_SETTING = "THALOVANT_CONFORMANCE_PEER"

_REFUSAL = "conformance runs are loopback-only"
_INTERNET = (socket.AF_INET, socket.AF_INET6)


def _address(host: Any) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    text = host.decode(errors="replace") if isinstance(host, bytes) else host or "0.0.0.0"
    try:
        address = ipaddress.ip_address("127.0.0.1" if text.lower() == "localhost" else text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def is_local(host: Any) -> bool:
    address = _address(host)
    return address is not None and (address.is_loopback or address.is_unspecified)


def _may_reach(sender: socket.socket, peer: Any) -> bool:
    is_named = os.environ.get(PEER_SETTING) == f"{peer[0]} {peer[1]}"
    return is_local(peer[0]) or (is_named and sender.type == socket.SOCK_STREAM)


def guard_sending(send: Callable[..., Any]) -> Callable[..., Any]:
    """Guard a socket method whose last argument, if a tuple, is the peer."""

    def guarded(self: socket.socket, *args: Any) -> Any:
        peer = args[-1] if args else None
        is_address = isinstance(peer, tuple) and len(peer) > 1 and isinstance(peer[1], int)
        if self.family in _INTERNET and is_address and not _may_reach(self, peer):
            raise OSError(errno.ENETUNREACH, f"{_REFUSAL}: {args[-1][0]}")
        return send(self, *args)

    return guarded


def guard_binding(bind: Callable[..., Any]) -> Callable[..., Any]:
    """OVOS servers listen on every interface by default: give them loopback instead."""

    def guarded(self: socket.socket, address: Any) -> Any:
        if self.family in _INTERNET:
            host = _address(address[0])
            if host is None or not is_local(address[0]):
                raise OSError(errno.EADDRNOTAVAIL, f"{_REFUSAL}: {address[0]}")
            if host.is_unspecified:
                address = ("127.0.0.1" if self.family == socket.AF_INET else "::1", *address[1:])
        return bind(self, address)

    return guarded


def guard_lookup(lookup: Callable[..., Any]) -> Callable[..., Any]:
    def guarded(host: Any, *args: Any, **kwargs: Any) -> Any:
        if host == socket.gethostname():
            host = "localhost"
        if not is_local(host):
            raise socket.gaierror(socket.EAI_NONAME, f"{_REFUSAL}: {host}")
        return lookup(host, *args, **kwargs)

    return guarded


def install() -> None:
    for name in ("connect", "connect_ex", "sendto", "sendmsg"):
        setattr(socket.socket, name, guard_sending(getattr(socket.socket, name)))
    socket.socket.bind = guard_binding(socket.socket.bind)  # type: ignore[method-assign]
    for name in ("getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr"):
        setattr(socket, name, guard_lookup(getattr(socket, name)))


if __name__ == "sitecustomize":
    install()
