"""Keeps what intent engines computed, between tests, workers and runs.

An entry is JSON behind its checksum, named by a digest of all that it was computed from. So
projects can share the folder, loading runs no code, and a damaged entry is computed again.
"""

from __future__ import annotations

import functools
import hashlib
import json
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pytest_thalovant._home import users_folder

# The conformance commands reach this module, and those on reports work without pytest.
if TYPE_CHECKING:
    import pytest

#: Bytes of the folder. The least recently used entries go first.
MAX_BYTES = 512 * 2**20
#: Bytes of JSON that a process keeps decoded.
MAX_BYTES_IN_MEMORY = 64 * 2**20
_BLOCK = 4096

T = TypeVar("T")


def digest(*inputs: Any) -> str:
    found = hashlib.sha256()
    for one in inputs:
        text = _text_of(one).encode(errors="surrogatepass")
        found.update(b"%d:%b" % (len(text), text))
    return found.hexdigest()


def _text_of(value: Any) -> str:
    """Most inputs are thousands of lines, which join much faster than they encode."""
    if isinstance(value, list):
        with suppress(TypeError):
            if (lines := "\n".join(value)).count("\n") == len(value) - 1:
                return f"\n{lines}"
    return json.dumps(value, sort_keys=True, default=repr)


class Recent(Generic[T]):
    """The most recently used values, up to a total size."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._size = 0
        self._values: dict[Any, tuple[T, int]] = {}
        self._lock = threading.Lock()

    def get(self, key: Any) -> T | None:
        with self._lock:
            if (entry := self._values.pop(key, None)) is None:
                return None
            self._values[key] = entry
            return entry[0]

    def put(self, key: Any, value: T, size: int) -> T:
        with self._lock:
            self._size += size - self._values.pop(key, (None, 0))[1]
            self._values[key] = (value, size)
            while self._size > self._limit:
                self._size -= self._values.pop(next(iter(self._values)))[1]
        return value


class EngineCache:
    """Values are shared, so callers must not change them. A folder that fails only costs time."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._decoded: Recent[Any] = Recent(MAX_BYTES_IN_MEMORY)
        self._room = 0

    def get(self, key: str) -> Any:
        if (value := self._decoded.get(key)) is not None or self.folder is None:
            return value
        with suppress(OSError, ValueError):
            checksum, _, content = (self.folder / key).read_bytes().partition(b"\n")
            if checksum == _checksum(key, content):
                value = self._decoded.put(key, json.loads(content), len(content))
                os.utime(self.folder / key)
        return value

    def put(self, key: str, value: Any) -> Any:
        """Gives the value as every later reader gets it."""
        content = json.dumps(value).encode()
        if self.folder is not None:
            with suppress(OSError):
                self._write(self.folder, key, content)
        return self._decoded.put(key, json.loads(content), len(content))

    def remembered(self, key: str, compute: Callable[[], Any]) -> Any:
        return self.put(key, compute()) if (value := self.get(key)) is None else value

    @contextmanager
    def alone_with(self, key: str, waiting: Callable[[], object]) -> Iterator[None]:
        """One process at a time. The system frees the lock of one that dies."""
        with ExitStack() as held:
            with suppress(OSError, ImportError):
                import fcntl

                if self.folder is not None:
                    self.folder.mkdir(0o700, parents=True, exist_ok=True)
                    lock = held.enter_context(open(self.folder / f"{key}.lock", "w"))
                    try:
                        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    except BlockingIOError:
                        waiting()
                        fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _write(self, folder: Path, key: str, content: bytes) -> None:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, prefix=".", delete=False) as draft:
            draft.write(_checksum(key, content) + b"\n" + content)
        os.replace(draft.name, folder / key)
        self._room -= len(content) + _BLOCK
        if self._room < 0:
            # Listing the folder is slow, so make room for the next few entries too.
            self._room = MAX_BYTES // 16
            _prune(folder, MAX_BYTES - self._room)


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).hexdigest().encode()


def _prune(folder: Path, limit: int) -> None:
    files = []
    for file in folder.iterdir():
        with suppress(OSError):  # Another process may be pruning too.
            status = file.stat()
            files.append((status.st_mtime_ns, status.st_size + _BLOCK, file))
    for _, size, file in sorted(files, reverse=True):
        if (limit := limit - size) < 0:
            file.unlink(missing_ok=True)


@functools.lru_cache(maxsize=2)
def cache_in(folder: Path | None) -> EngineCache:
    return EngineCache(folder)


def folder_of(config: pytest.Config) -> Path | None:
    """Outside the checkout, so that `git clean` spares it. None with `-p no:cacheprovider`."""
    if not config.pluginmanager.has_plugin("cacheprovider"):
        return None
    return users_folder("XDG_CACHE_HOME").absolute() / "pytest-thalovant" / "engines"


def clear_if_asked(config: pytest.Config) -> None:
    # Each xdist worker sees the flag too, when the others may have begun.
    asked = config.getoption("cacheclear", False) and not hasattr(config, "workerinput")
    if asked and (folder := folder_of(config)):
        shutil.rmtree(folder, ignore_errors=True)
        cache_in.cache_clear()
