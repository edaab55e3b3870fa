"""Sees, and may refuse, each connection and name look-up of the process."""

from __future__ import annotations

import functools
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any
from unittest import mock

#: Given the host, the port if there is one, and whether it is a look-up. It raises to refuse.
Gate = Callable[[str, Any, bool], None]


@contextmanager
def gating_sockets(gate: Gate) -> Iterator[None]:
    def sending(method: Callable[..., Any], gives_errno: bool) -> Callable[..., Any]:
        def gated(self: socket.socket, *args: Any) -> Any:
            peer = args[-1] if args else None
            if isinstance(peer, tuple) and self.family in (socket.AF_INET, socket.AF_INET6):
                try:
                    gate(os.fsdecode(peer[0]), peer[1], False)
                except OSError as error:
                    if gives_errno:
                        return error.errno
                    raise
            return method(self, *args)

        return gated

    def looking_up(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def gated(host: Any, *args: Any, **kwargs: Any) -> Any:
            gate(os.fsdecode(host or ""), args[0] if args else kwargs.get("port"), True)
            return function(host, *args, **kwargs)

        return gated

    with ExitStack() as patches:
        # By its base, since pytest-socket may have put a function in the class's place.
        python_socket = socket.SocketType.__subclasses__()[0]
        for name in ("connect", "connect_ex", "sendto"):
            gated = sending(getattr(python_socket, name), name == "connect_ex")
            patches.enter_context(mock.patch.object(python_socket, name, gated))
        for name in ("getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr"):
            patches.enter_context(
                mock.patch.object(socket, name, looking_up(getattr(socket, name)))
            )
        yield


def without_proxies() -> AbstractContextManager[Any]:
    """A proxy on loopback would carry requests out."""
    return mock.patch.dict(os.environ, no_proxy="*", NO_PROXY="*")
