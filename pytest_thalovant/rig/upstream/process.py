"""Gives Python's audit events to the calls that have none, and keeps the process alive."""

from __future__ import annotations

import os
import sqlite3
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

#: The audit event for a write to an SQLite database. Its argument is the file.
DATABASE_WRITE = "pytest_thalovant.database_write"
_SILENT_CALLS = {
    "_posixsubprocess.fork_exec": "os.exec",
    "signal.raise_signal": "signal.pthread_kill",
    "signal.alarm": "signal.pthread_kill",
    "os.mkfifo": "os.mkdir",
}
_READING = frozenset(
    getattr(sqlite3, f"SQLITE_{name}", 0)
    for name in ("READ", "SELECT", "FUNCTION", "RECURSIVE", "TRANSACTION", "SAVEPOINT", "PRAGMA")
) | {31, 32, 33}  # Python 3.10 has no names for some of them.
_auditing: list[ExitStack] = []


def is_guarded() -> bool:
    """Whether exploring's guard is watching, which would refuse a subprocess of ours too."""
    return bool(_auditing)


@contextmanager
def auditing_silent_calls() -> Iterator[None]:
    def audited(event: str, real: Any) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            sys.audit(event, *args[:1])
            return real(*args, **kwargs)

        return call

    with ExitStack() as patches:
        _auditing.append(patches)
        patches.callback(_auditing.remove, patches)
        for target, event in _SILENT_CALLS.items():
            module, _, name = target.partition(".")
            real = getattr(__import__(module), name)
            patches.enter_context(mock.patch(target, audited(event, real)))
        connect = _connecting_to_sqlite(sqlite3.connect)
        for owner in (sqlite3, sqlite3.dbapi2):
            patches.enter_context(mock.patch.object(owner, "connect", connect))
        yield


def _connecting_to_sqlite(real: Any) -> Callable[..., Any]:
    def connect(database: Any, *args: Any, **kwargs: Any) -> Any:
        name = os.fsdecode(database)
        if not name or ":memory:" in name or "mode=memory" in name:
            return real(database, *args, **kwargs)
        file = os.path.abspath(name.removeprefix("file:").partition("?")[0])
        if not os.path.exists(file):
            sys.audit(DATABASE_WRITE, file)

        def authorize(action: int, first: Any, second: Any, schema: Any, trigger: Any) -> int:
            try:
                if action not in _READING and schema != "temp":
                    sys.audit(DATABASE_WRITE, file)
            except OSError:
                return sqlite3.SQLITE_DENY
            return sqlite3.SQLITE_OK

        connection = real(database, *args, **kwargs)
        connection.set_authorizer(authorize)
        return connection

    return connect


@contextmanager
def surviving_exits() -> Iterator[None]:
    """What would end the process at once raises `SystemExit`."""

    def leaving(name: str) -> Callable[..., None]:
        def leave(*status: Any) -> None:
            raise SystemExit(f"os.{name}({', '.join(map(repr, status))}) ends the whole core")

        return leave

    with mock.patch.multiple(os, _exit=leaving("_exit"), abort=leaving("abort")):
        yield


@contextmanager
def with_no_other_processes() -> Iterator[None]:
    """OVOS runs `ps` to look for a screen, before each media search, and fails if it cannot."""
    with (
        mock.patch("ovos_utils.system.is_process_running", lambda process: False),
        mock.patch("ovos_utils.gui.is_process_running", lambda process: False),
    ):
        yield


@contextmanager
def temporary_files_in(folder: Path) -> Iterator[None]:
    with (
        mock.patch.object(tempfile, "tempdir", str(folder)),
        mock.patch.dict(os.environ, TMPDIR=str(folder)),
    ):
        yield
