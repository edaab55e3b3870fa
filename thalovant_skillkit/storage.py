"""A skill's records in PostgreSQL, in Redis, or in both with Redis as the cache."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from thalovant_skillkit._runtime.backends import PostgresBackend, RedisBackend, to_document
from thalovant_skillkit._runtime.copies import Copies, Link
from thalovant_skillkit._runtime.log import LOG
from thalovant_skillkit._runtime.redis_clients import is_tls

__all__ = ["JsonStateStore", "redis_sentinel_urls", "redis_url_options"]

_SENTINEL_PORT = 26379


def redis_sentinel_urls(value: Any) -> list[tuple[str, int]]:
    """Hosts and ports, from a list or from text split on commas and spaces.

    Raises `ValueError` for an entry that has no host, or whose port is not a number.
    """
    return [(host, port) for host, port, _ in _sentinels(value)]


def _sentinels(value: Any) -> Iterator[tuple[str, int, str]]:
    for item in value if isinstance(value, list | tuple) else [value or ""]:
        text = ":".join(map(str, item)) if isinstance(item, list | tuple) else str(item)
        for entry in re.findall(r"[^,\s]+", text):
            url = entry if "://" in entry else f"//{entry}"
            parts = urlsplit(url)
            if not parts.hostname:
                raise ValueError("a sentinel address has no host")
            yield parts.hostname, parts.port or _SENTINEL_PORT, url


def redis_url_options(redis_url: str | None) -> dict[str, Any]:
    """The `db`, `username`, `password` and `ssl` of a Redis URL, for a master found elsewhere."""
    parts = urlsplit(redis_url or "")
    options: dict[str, Any] = {"ssl": True} if is_tls(redis_url) else {}
    if database := parse_qs(parts.query).get("db", [parts.path.strip("/")])[0]:
        options["db"] = int(database)
    if parts.username:
        options["username"] = unquote(parts.username)
    if parts.password:
        options["password"] = unquote(parts.password)
    return options


class JsonStateStore:
    """One list of JSON records. No failure of a backend is raised into the skill.

    A backend that misses a save is not believed again until it has been brought up to date.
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
        # As they were given, with their logins.
        self._sentinel_urls: dict[tuple[str, int], str] = {}
        try:
            sentinels = list(_sentinels(configured("redis_sentinel_urls")))
            self.redis_sentinel_urls = [(host, port) for host, port, _ in sentinels]
            self._sentinel_urls = {(host, port): url for host, port, url in sentinels}
            uses_redis = bool(self.redis_sentinel_urls or self.redis_url)
        except ValueError:
            LOG.warning("%s: Redis is off: redis_sentinel_urls must list host:port pairs", scope)
            uses_redis = False
        self.enabled = uses_redis or bool(self.database_url)

        self._copies = Copies(
            Link(f"{scope}: Redis", self._open_redis if uses_redis else None),
            Link(f"{scope}: PostgreSQL", self._open_postgres if self.database_url else None),
        )
        self._lock = threading.Lock()

    def _open_redis(self) -> RedisBackend:
        return RedisBackend(
            f"thalovant:{self.scope}:{self.key}",
            self.redis_url,
            [(*at, self._sentinel_urls.get(at, "")) for at in self.redis_sentinel_urls],
            self.redis_sentinel_service_name,
            keeps_note=bool(self.database_url),
        )

    def _open_postgres(self) -> PostgresBackend:
        return PostgresBackend(str(self.database_url), self.scope, self.key)

    def load(self) -> list[dict] | None:
        """The records, or `None` if none are stored or the newest copy is out of reach."""
        with self._lock:
            return self._copies.load()

    def save(self, value: list[dict]) -> None:
        """Write the records to each backend that can be reached."""
        try:
            if not isinstance(value, list | tuple):
                raise TypeError(f"expected a list of records, not {type(value).__name__}")
            document = to_document(value)
        except (TypeError, ValueError, RecursionError) as error:
            LOG.error("%s: nothing was saved: %s", self.scope, error)
            return
        with self._lock:
            self._copies.save(document)
