"""Refuses what a handler could do to the machine. It stops accidents, not hostile code."""

from __future__ import annotations

import errno
import functools
import os
import shlex
import socket
import sys
import traceback
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_thalovant._voice.network import is_loopback
from pytest_thalovant.rig import upstream

NETWORK = "network"
#: Each event with the place of the command among its arguments.
_COMMANDS = {
    "subprocess.Popen": 1,
    "os.system": 0,
    "os.exec": 0,
    "os.posix_spawn": 1,
    "os.spawn": 2,
    "os.fork": 0,
    "os.forkpty": 0,
}
_SIGNALS = frozenset({"os.kill", "os.killpg", "signal.pthread_kill"})
#: The places of each one's paths and of their folders' descriptors, and whether it follows links.
_WRITES: dict[str, tuple[dict[int, int | None], bool]] = {
    "open": ({0: None}, True),
    "os.chmod": ({0: 2}, True),
    "os.chown": ({0: 3}, True),
    "os.link": ({0: 2, 1: 3}, True),
    "os.mkdir": ({0: 2}, False),
    "os.remove": ({0: 1}, False),
    "os.removexattr": ({0: None}, True),
    "os.rename": ({0: 2, 1: 3}, False),
    "os.rmdir": ({0: 1}, False),
    "os.setxattr": ({0: None}, True),
    "os.symlink": ({1: 2}, False),
    "os.truncate": ({0: None}, True),
    "os.utime": ({0: 3}, True),
    upstream.DATABASE_WRITE: ({0: None}, True),
}
_SENDING = frozenset({"socket.connect", "socket.sendto", "socket.sendmsg"})
_LOOK_UPS = frozenset({"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"})
_EVENTS = frozenset({*_COMMANDS, *_SIGNALS, *_WRITES, *_SENDING, *_LOOK_UPS, "socket.bind"})
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
# `ctypes.util.find_library` runs it, and many a package cannot be imported without that.
_FINDING_LIBRARIES = "/sbin/ldconfig -p"
_HARMLESS = ("/dev/null", "/dev/stdout", "/dev/stderr")

_active: list[Guard] = []
#: By the folder or file of a skill's code: the guard for what it does after its voice has closed.
_lasting: dict[str, Guard] = {}
_bound: weakref.WeakSet[socket.socket] = weakref.WeakSet()


@dataclass(frozen=True)
class Refusal:
    #: `network`, `command`, `signal`, `write`, `local service` or `server`.
    kind: str
    what: str


class Guard:
    def __init__(self, writable: Iterable[Path]) -> None:
        self.refusals: list[Refusal] = []
        self._writable = tuple(os.path.join(os.path.realpath(one), "") for one in writable)

    def outlast(self, code: Iterable[str]) -> None:
        """Go on refusing wherever these files are on the stack: in workers and exit handlers."""
        _lasting.update(dict.fromkeys(code, self))

    def may_reach(self, host: str, port: Any) -> bool:
        return is_loopback(host) and any(
            isinstance(name, tuple) and name[1] == port for name in _own_addresses()
        )

    def gate(self, host: str, port: Any, lookup: bool) -> None:
        if (lookup and is_loopback(host)) or self.may_reach(host, port):
            return
        self.refusals.append(Refusal(NETWORK, f"{host}:{port}" if port else host))
        if is_loopback(host):
            raise ConnectionRefusedError(errno.ECONNREFUSED, os.strerror(errno.ECONNREFUSED))
        if lookup:
            raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")
        raise OSError(errno.ENETUNREACH, os.strerror(errno.ENETUNREACH))

    def judge(self, event: str, args: tuple[Any, ...]) -> None:
        if event in _WRITES:
            self._judge_write(event, args)
        elif event in _COMMANDS:
            command = _command(args[_COMMANDS[event]]) if args else event
            if command != _FINDING_LIBRARIES:
                self._refuse("command", command)
        elif event in _SIGNALS:
            if args[-1] != 0:
                self._refuse("signal", f"number {int(args[-1])}")
        elif event in _LOOK_UPS:
            self.gate(os.fsdecode(args[0] or ""), args[1] if len(args) > 1 else None, True)
        elif args[1] is not None:
            self._judge_socket(args[0].family, args[1], binding=event == "socket.bind")

    def _judge_socket(self, family: int, address: Any, *, binding: bool) -> None:
        if family in (socket.AF_INET, socket.AF_INET6):
            host, port = os.fsdecode(address[0]), address[1]
            if not binding:
                self.gate(host, port, False)
            elif port and (host in ("", "0.0.0.0", "::") or not is_loopback(host)):
                self._refuse("server", f"{host or '0.0.0.0'}:{port}")
        elif family == socket.AF_UNIX:
            path = os.fsdecode(address)
            if binding and not path.startswith("\0"):
                self._judge_write("os.mkdir", (path,))
            elif not binding and address not in _own_addresses():
                self._refuse("local service", path.replace("\0", "@"))
        elif family != getattr(socket, "AF_NETLINK", None):  # How a program lists interfaces.
            self._refuse("local service", str(address))

    def _judge_write(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and not args[2] & _WRITING:
            return
        places, follows = _WRITES[event]
        for place, folder_place in places.items():
            if isinstance(args[place], int):
                continue  # Judged when it was opened.
            path = os.fsdecode(args[place])
            if event == "open" and path in _HARMLESS:
                continue
            folder = args[folder_place] if folder_place and folder_place < len(args) else None
            if isinstance(folder, int) and folder >= 0:
                path = os.path.join(f"/proc/self/fd/{folder}", path)
            parent, name = os.path.split(path.rstrip(os.sep))
            real = os.path.normpath(os.path.join(os.path.realpath(parent), name))
            real = os.path.realpath(path) if follows else real
            changes_nothing = event == "os.mkdir" and os.path.exists(real)
            allowed = (real + os.sep).startswith(self._writable) or _is_plumbing(real)
            if not (allowed or changes_nothing):
                self._refuse("write", real)

    def _refuse(self, kind: str, what: str) -> None:
        self.refusals.append(Refusal(kind, what))
        raise PermissionError(errno.EACCES, f"exploring refuses this {kind}", what)


@contextmanager
def guarding(writable: Iterable[Path]) -> Iterator[Guard]:
    listen()
    guard = Guard(writable)
    with (
        upstream.gating_sockets(guard.gate),
        upstream.without_proxies(),
        upstream.auditing_silent_calls(),
        upstream.surviving_exits(),
    ):
        _active.append(guard)
        try:
            yield guard
        finally:
            _active.remove(guard)


@functools.cache
def listen() -> None:
    """From now on, a server that this process starts may be reached. A hook cannot be removed."""
    sys.addaudithook(_hear)


def _hear(event: str, args: tuple[Any, ...]) -> None:
    if event not in _EVENTS:
        return
    if guard := next(iter(_active[-1:]), None) or _lasting_guard():
        guard.judge(event, args)
    if event == "socket.bind" and isinstance(args[0], socket.socket):
        _bound.add(args[0])


def _lasting_guard() -> Guard | None:
    for frame, _ in traceback.walk_stack(sys._getframe()) if _lasting else ():
        for code, guard in _lasting.copy().items():
            file = frame.f_code.co_filename
            if file.startswith(code) and "site-packages" not in file[len(code) :]:
                return guard
    return None


def _is_plumbing(path: str) -> bool:
    """Python's bytecode, and the empty files that OVOS locks: it hangs if one is refused."""
    return not {"__pycache__", "combo_locks"}.isdisjoint(path.split(os.sep)[-2:])


def _own_addresses() -> list[Any]:
    names = []
    for bound in list(_bound):
        with suppress(OSError):
            names.append(bound.getsockname())
    return names


def _command(words: Any) -> str:
    if isinstance(words, list | tuple):
        return shlex.join(os.fsdecode(w) if isinstance(w, bytes) else str(w) for w in words)
    return os.fsdecode(words) if isinstance(words, bytes) else str(words)
