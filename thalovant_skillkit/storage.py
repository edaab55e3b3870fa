"""A skill's records in PostgreSQL, in Redis, or in both with Redis as the cache."""

from __future__ import annotations

import json
import os
import re
import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from thalovant_skillkit._runtime.backends import PostgresBackend, RedisBackend
from thalovant_skillkit._runtime.log import LOG

__all__ = ["JsonStateStore", "redis_sentinel_urls", "redis_url_options"]

_SENTINEL_PORT = 26379
_COMPACT = (",", ":")
_FAILED: Any = object()


def redis_sentinel_urls(value: Any) -> list[tuple[str, int]]:
    """Hosts and ports, from a list or from text split on commas and spaces.

    Raises `ValueError` for an entry that has no host, or whose port is not a number.
    """
    addresses = []
    for item in value if isinstance(value, list | tuple) else [value or ""]:
        text = ":".join(map(str, item)) if isinstance(item, list | tuple) else str(item)
        for entry in re.findall(r"[^,\s]+", text):
            parts = urlsplit(entry if "://" in entry else f"//{entry}")
            if not parts.hostname:
                raise ValueError("a sentinel address has no host")
            addresses.append((parts.hostname, parts.port or _SENTINEL_PORT))
    return addresses


def redis_url_options(redis_url: str | None) -> dict[str, Any]:
    """The `db`, `username` and `password` that a Redis URL gives, for a master found elsewhere."""
    parts = urlsplit(redis_url or "")
    options: dict[str, Any] = {}
    if database := parse_qs(parts.query).get("db", [parts.path.strip("/")])[0]:
        options["db"] = int(database)
    if parts.username:
        options["username"] = unquote(parts.username)
    if parts.password:
        options["password"] = unquote(parts.password)
    return options


def _records_in(document: Any) -> list[dict] | None:
    if document is None or document is _FAILED:
        return None
    try:
        records = json.loads(document)
    except (ValueError, RecursionError):
        return None
    return records if isinstance(records, list) else None


class _Link:
    """A backend that is set up on first use, and whose failures are logged instead of raised."""

    def __init__(self, label: str, connect: Callable[[], Any] | None) -> None:
        self._label = label
        self._connect = connect
        self._backend: Any = None
        # Whether it missed a save that the other backend took.
        self.is_behind = False

    def call(self, operation: str, *args: Any, **kwargs: Any) -> Any:
        # The drivers raise errors of every family. Only the kind is logged, since the text
        # can hold a password or a record.
        if self._connect is not None:
            connect, self._connect = self._connect, None
            try:
                self._backend = connect()
            except ImportError as error:
                LOG.warning("%s is off: install the package %s", self._label, error.name)
            except Exception as error:
                LOG.warning("%s is off: connecting failed (%s)", self._label, type(error).__name__)
        if self._backend is None:
            return _FAILED
        try:
            return getattr(self._backend, operation)(*args, **kwargs)
        except Exception as error:
            LOG.warning("%s: a %s failed (%s)", self._label, operation, type(error).__name__)
            return _FAILED

    def write(self, document: str) -> bool:
        written = self.call("write", document) is not _FAILED
        if written:
            self.is_behind = False
        return written


class JsonStateStore:
    """One list of JSON records. No failure of a backend is raised into the skill.

    A backend that misses a save is not believed again until this store has brought it up to date.
    """

    def __init__(self, scope: str, settings: dict, *, env_prefix: str, default_key: str) -> None:
        def configured(name: str, *, generic: bool = True) -> Any:
            sources = (
                (settings or {}).get(name),
                os.environ.get(f"{env_prefix}_{name.upper()}"),
                os.environ.get(name.upper()) if generic else None,
            )
            trimmed = (value.strip() if isinstance(value, str) else value for value in sources)
            return next(filter(None, trimmed), None)

        self.scope = scope
        self.key = str(configured("state_key", generic=False) or default_key)
        self.redis_url: str | None = configured("redis_url")
        self.redis_sentinel_service_name = configured("redis_sentinel_service_name") or "mymaster"
        self.database_url: str | None = configured("database_url")
        self.redis_sentinel_urls: list[tuple[str, int]] = []
        try:
            self.redis_sentinel_urls = redis_sentinel_urls(configured("redis_sentinel_urls"))
            uses_redis = bool(self.redis_sentinel_urls or self.redis_url)
        except ValueError:
            LOG.warning("%s: Redis is off: redis_sentinel_urls must list host:port pairs", scope)
            uses_redis = False
        self.enabled = uses_redis or bool(self.database_url)

        self._cache = _Link(f"{scope}: Redis", self._open_redis if uses_redis else None)
        self._database = _Link(
            f"{scope}: PostgreSQL", self._open_postgres if self.database_url else None
        )
        self._lock = threading.Lock()

    def _open_redis(self) -> RedisBackend:
        return RedisBackend(
            f"thalovant:{self.scope}:{self.key}",
            self.redis_url,
            self.redis_sentinel_urls,
            self.redis_sentinel_service_name,
            redis_url_options(self.redis_url) if self.redis_sentinel_urls else {},
        )

    def _open_postgres(self) -> PostgresBackend:
        return PostgresBackend(str(self.database_url), self.scope, self.key)

    def load(self) -> list[dict] | None:
        """The records, or `None` if none are stored or the newest copy is out of reach."""
        with self._lock:
            cached = _FAILED if self._cache.is_behind else self._cache.call("read")
            records = _records_in(cached)
            if records is not None:
                if self._database.is_behind:
                    self._database.write(cached.decode())
                return records
            if cached is _FAILED and self._database.is_behind:
                # The skill would save these older records back over the newer ones.
                return None

            records = _records_in(self._database.call("read"))
            if records is None:
                return None
            document = json.dumps(records, separators=_COMPACT)
            if cached is None:
                # Another process may have saved since the miss.
                self._cache.call("write", document, only_if_missing=True)
            elif cached is not _FAILED or self._cache.is_behind:
                self._cache.write(document)
            return records

    def save(self, value: list[dict]) -> None:
        """Write the records to each backend that can be reached."""
        try:
            if not isinstance(value, list | tuple):
                raise TypeError(f"expected a list of records, not {type(value).__name__}")
            document = json.dumps(value, separators=_COMPACT, allow_nan=False)
        except (TypeError, ValueError, RecursionError) as error:
            LOG.error("%s: nothing was saved: %s", self.scope, error)
            return
        with self._lock:
            in_database = self._database.write(document)
            in_cache = self._cache.write(document)
            if in_cache and not in_database:
                self._database.is_behind = True
            if in_database and not in_cache:
                self._cache.is_behind = True
                # A full Redis refuses writes but not deletions, and other readers then miss.
                self._cache.call("delete")
