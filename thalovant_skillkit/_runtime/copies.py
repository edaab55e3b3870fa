"""Keeping Redis's and PostgreSQL's copies of a document in step, through failures of either.

Both are written under PostgreSQL's lock on the row, so stores that save at once agree on an order.
"""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from thalovant_skillkit._runtime.backends import Copy, PostgresBackend, Refused, to_document
from thalovant_skillkit._runtime.log import LOG

_FAILED: Any = object()


def _reason(error: Exception) -> str:
    # Of a driver's error only the kind: its text can hold a password or a record.
    return str(error) if isinstance(error, Refused) else type(error).__name__


class Link:
    """A backend that is set up on first use, and whose failures are logged instead of raised."""

    def __init__(self, label: str, connect: Callable[[], Any] | None) -> None:
        self._label = label
        self._connect = connect
        self.backend: Any = None

    def open(self, *, is_trial: bool = False) -> bool:
        """A failure turns the backend off for good, unless this is a trial."""
        if self._connect is not None:
            connect, self._connect = self._connect, None
            try:
                self.backend = connect()
            except ImportError as error:
                LOG.warning("%s is off: install the package %s", self._label, error.name)
            except Refused as error:
                LOG.warning("%s is off: %s", self._label, error)
            except Exception as error:
                self._connect = connect if is_trial else None
                state = "" if is_trial else " is off"
                LOG.warning("%s%s: connecting failed (%s)", self._label, state, _reason(error))
        return self.backend is not None

    def call(self, purpose: str, operation: Callable[[Any], Any]) -> Any:
        if not self.open():
            return _FAILED
        try:
            return operation(self.backend)
        except Exception as error:  # the drivers raise errors of every family
            LOG.warning("%s: a %s failed (%s)", self._label, purpose, _reason(error))
            return _FAILED


@dataclass
class _Save:
    """This store's last save, kept until PostgreSQL, or Redis where it is alone, has taken it."""

    document: str
    at: float
    in_cache: bool = False


class Copies:
    """Not safe between threads."""

    def __init__(self, cache: Link, database: Link) -> None:
        self._cache = cache
        self._database = database
        self._unsaved: _Save | None = None
        self._cache_is_behind = False
        # What this store last saw of each, to tell whether another has saved since.
        self._version: float | None = None
        self._cached: bytes | None = None

    def save(self, document: str) -> None:
        self._unsaved = save = _Save(document, time.time())
        self._cache.open()
        version = self._database.call(
            "write", lambda database: database.exclusively(lambda row: self._write(row, document))
        )
        if version is _FAILED:
            self._write_alone(save)
        else:
            self._unsaved, self._version = None, version

    def load(self) -> list | None:
        cached = self._read_cache()
        if self._is_current(cached):
            self._cached = cached.document
            return cached.records
        if cached is _FAILED and self._unsaved and self._unsaved.in_cache:
            # Redis was the one that took saves, and may have taken another since.
            return None
        is_hit = cached is not _FAILED and cached.records is not None
        if is_hit and not self._database.open(is_trial=True):
            # PostgreSQL may only be slower to start, and the first save will need it.
            self._cache.backend.reconnected.clear()
            return self._from_cache_alone(cached)
        newest = self._database.call(
            "read",
            lambda database: database.exclusively(
                lambda row: self._reconcile(row, use_cache=cached is not _FAILED)
            ),
        )
        if newest is _FAILED:
            return self._from_cache_alone(cached)
        self._unsaved, self._version = None, newest.version
        return newest.records

    def _read_cache(self) -> Any:
        return self._cache.call("read", lambda cache: cache.read())

    def _is_current(self, cached: Any) -> bool:
        if cached is _FAILED or cached.records is None or cached.missed_at:
            return False
        if self._database.backend and self._database.backend.may_have_news():
            return False
        # A new connection may be to a Redis that came back with older records.
        return not (
            self._unsaved or self._cache_is_behind or self._cache.backend.reconnected.is_set()
        )

    def _write(self, row: PostgresBackend, document: str) -> float:
        version = row.write(document)
        self._refill(document, version)
        if self._cache_is_behind:
            row.announce_missed_cache()
        return version

    def _refill(self, document: str, version: float | None, only_if_missing: bool = False) -> None:
        written = self._cache.call(
            "write", lambda cache: cache.write(document, version, only_if_missing)
        )
        self._cache_is_behind = written is _FAILED
        if self._cache_is_behind:
            # A full Redis refuses writes but not deletions, and other readers then miss.
            self._cache.call("delete", lambda cache: cache.delete())
        else:
            self._cache.backend.reconnected.clear()
            self._cached = document.encode()

    def _write_alone(self, save: _Save) -> None:
        written = self._cache.call("write", lambda cache: cache.write_alone(save.document, save.at))
        save.in_cache = written is not _FAILED
        if save.in_cache:
            self._cache_is_behind = False
            self._cached = save.document.encode()
            if self._database.backend is None:
                self._unsaved = None

    def _reconcile(self, row: PostgresBackend, *, use_cache: bool) -> Copy:
        """Find the newest copy, and bring the others up to date."""
        stored = row.read()
        # Read again, now that no save can come between.
        cached = self._read_cache() if use_cache else _FAILED
        has_cached = cached is not _FAILED and cached.records is not None

        unsaved = self._unsaved
        missed = [cached] if has_cached and _is_ahead(cached, stored) else []
        if unsaved:
            own = Copy(json.loads(unsaved.document), self._version, unsaved.at)
            if _is_ahead(own, stored):
                missed.append(own)
                # Redis took this save too. Unless it restarted or was refilled, it has none older.
                is_later = has_cached and (cached.version is None or cached.missed_at)
                if unsaved.in_cache and is_later and not self._cache.backend.reconnected.is_set():
                    missed = [cached]
        if missed:
            records = max(missed, key=lambda copy: copy.missed_at or 0).records or []
            return Copy(records, self._write(row, to_document(records)))

        lacks_note = has_cached and cached.version is None and cached.records == stored.records
        if has_cached and not (self._cache_is_behind or lacks_note or _is_behind(cached, stored)):
            self._cache.backend.reconnected.clear()
            self._cached = cached.document
            return Copy(cached.records, stored.version)
        if stored.records is not None and cached is not _FAILED:
            # A store that cannot reach PostgreSQL may have saved since the miss.
            self._refill(to_document(stored.records), stored.version, cached.document is None)
        return stored

    def _from_cache_alone(self, cached: Any) -> list | None:
        if cached is _FAILED:
            return None
        unsaved = self._unsaved
        if unsaved and (cached.records is None or not unsaved.in_cache):
            is_unchanged = self._cached in (None, cached.document)
            if cached.records is None or is_unchanged or self._cache_is_behind:
                self._write_alone(unsaved)
                return json.loads(unsaved.document) if unsaved.in_cache else None
            self._unsaved = None  # another store has saved since
        if self._cache_is_behind:
            # The skill would save these older records back over the newer ones.
            return None
        self._cached = cached.document
        return cached.records


def _is_ahead(copy: Copy, stored: Copy) -> bool:
    """Whether `copy` holds a save that PostgreSQL's row lacks, and that no later one replaced."""
    if stored.version is None:
        return copy.missed_at is not None
    if copy.version is not None and copy.version >= stored.version:
        # A higher version is one whose commit was lost.
        return copy.missed_at is not None or copy.version > stored.version
    # Each has a save that the other lacks, and only the clocks can order them.
    return copy.missed_at is not None and copy.missed_at > stored.version


def _is_behind(cached: Copy, stored: Copy) -> bool:
    """Without a note there is no telling, and the cache is believed."""
    if stored.version is None or stored.records is None:
        return False
    if cached.version is None:
        return cached.missed_at is not None
    return cached.version < stored.version
