"""What a skill remembers about each conversation, bounded in size and age."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterator, MutableMapping
from typing import Any, TypeVar

from thalovant_skillkit._runtime.arguments import UNSET, finite, positive_int, seconds

__all__ = ["SessionStateStore"]

T = TypeVar("T")


def _lifetime(name: str, ttl: Any) -> float:
    return math.inf if ttl is None else seconds(name, ttl, allow_zero=True)


class SessionStateStore(MutableMapping[str, T]):
    """A thread-safe mapping whose entries expire, and whose oldest write makes room for a new one.

    Reading renews nothing. Hold `lock` to make several operations one.
    """

    def __init__(
        self,
        max_entries: int,
        default_ttl: float | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.max_entries = positive_int("max_entries", max_entries)
        _lifetime("default_ttl", default_ttl)
        self.default_ttl = default_ttl
        self._clock = clock
        # key: (value, deadline), oldest write first
        self._entries: dict[str, tuple[T, float]] = {}
        self.lock = threading.RLock()

    def set(
        self,
        key: str,
        value: T,
        *,
        ttl: float | object | None = UNSET,
        expires: float | object = UNSET,
    ) -> None:
        """Store a value for `ttl` seconds (`None`: for ever), or until `expires` on the clock."""
        if ttl is not UNSET and expires is not UNSET:
            raise ValueError("give ttl or expires, not both")
        lifetime = _lifetime("ttl", self.default_ttl if ttl is UNSET else ttl)
        with self.lock:
            now = self._clock()
            deadline = now + lifetime if expires is UNSET else finite("expires", expires)
            self._entries.pop(key, None)
            if deadline <= now:
                return
            if len(self._entries) >= self.max_entries and not self.prune():
                del self._entries[next(iter(self._entries))]
            self._entries[key] = value, deadline

    def prune(self) -> dict[str, T]:
        """Remove what has expired and not yet been noticed, and return it."""
        with self.lock:
            now = self._clock()
            expired = [key for key, (_, deadline) in self._entries.items() if deadline <= now]
            return {key: self._entries.pop(key)[0] for key in expired}

    def remove(self, key: str, *, expected: T | object = UNSET) -> bool:
        """Remove a live entry, but only if it is the very object `expected`, when that is given."""
        with self.lock:
            value = self.get(key, UNSET)
            if value is UNSET or (expected is not UNSET and value is not expected):
                return False
            del self._entries[key]
            return True

    def __getitem__(self, key: str) -> T:
        with self.lock:
            value, deadline = self._entries[key]
            if deadline <= self._clock():
                del self._entries[key]
                raise KeyError(key)
            return value

    def __setitem__(self, key: str, value: T) -> None:
        self.set(key, value)

    def __delitem__(self, key: str) -> None:
        if not self.remove(key):
            raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __len__(self) -> int:
        with self.lock:
            self.prune()
            return len(self._entries)

    # Snapshots in place of a mapping's views, which another thread could change midway.

    def items(self) -> tuple[tuple[str, T], ...]:  # type: ignore[override]
        with self.lock:
            self.prune()
            return tuple((key, value) for key, (value, _) in self._entries.items())

    def keys(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(key for key, _ in self.items())

    def values(self) -> tuple[T, ...]:  # type: ignore[override]
        return tuple(value for _, value in self.items())

    def pop(self, key: str, default: Any = UNSET) -> T:
        with self.lock:
            value = self.get(key, default)
            if value is UNSET:
                raise KeyError(key)
            self._entries.pop(key, None)
            return value

    def popitem(self) -> tuple[str, T]:
        """Remove and return the newest live entry, as a `dict` does."""
        with self.lock:
            self.prune()
            key, (value, _) = self._entries.popitem()
            return key, value

    def setdefault(self, key: str, default: Any = None) -> T:
        with self.lock:
            value = self.get(key, UNSET)
            if value is not UNSET:
                return value
            self.set(key, default)
            return default

    def clear(self) -> None:
        with self.lock:
            self._entries.clear()
