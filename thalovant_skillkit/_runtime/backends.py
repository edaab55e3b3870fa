"""One JSON document in Redis, and in PostgreSQL. Creating a backend connects to it."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

_REDIS_TIMEOUT = 0.2
_CREATE_TABLE = """
    CREATE TABLE IF NOT EXISTS thalovant_skill_state (
        scope text NOT NULL,
        key text NOT NULL,
        value jsonb NOT NULL,
        updated_at timestamptz NOT NULL DEFAULT now(),
        PRIMARY KEY (scope, key)
    )"""
_SELECT = "SELECT value::text FROM thalovant_skill_state WHERE scope = %s AND key = %s"
_UPSERT = """
    INSERT INTO thalovant_skill_state (scope, key, value, updated_at)
    VALUES (%s, %s, %s::jsonb, now())
    ON CONFLICT (scope, key) DO UPDATE SET value = excluded.value, updated_at = now()"""


class RedisBackend:
    def __init__(
        self,
        name: str,
        url: str | None,
        sentinels: list[tuple[str, int]],
        service_name: str,
        login: dict[str, Any],
    ) -> None:
        import redis
        from redis.backoff import NoBackoff
        from redis.retry import Retry

        def options() -> dict[str, Any]:
            return {
                "socket_timeout": _REDIS_TIMEOUT,
                "socket_connect_timeout": _REDIS_TIMEOUT,
                # Once, for a connection that went stale. The driver's default backs off for
                # seconds, while somebody waits for an answer.
                "retry": Retry(NoBackoff(), 1, (redis.ConnectionError,)),
            }

        self._name = name
        self._client: Any
        if sentinels:
            self._sentinel = redis.Sentinel(sentinels, sentinel_kwargs=options(), **options())
            self._client = self._sentinel.master_for(service_name, **login)
        else:
            self._client = redis.Redis.from_url(str(url), **options())
        self._client.ping()

    def read(self) -> bytes | None:
        return self._client.get(self._name)

    def write(self, document: str, *, only_if_missing: bool = False) -> None:
        self._client.set(self._name, document, nx=only_if_missing)

    def delete(self) -> None:
        self._client.delete(self._name)


class PostgresBackend:
    def __init__(self, url: str, scope: str, key: str) -> None:
        import psycopg

        self._driver = psycopg
        self._url = url
        self._row = scope, key
        self._connection = self._connect()
        # Looked for first, since even IF NOT EXISTS needs the right to create tables.
        if self._execute("SELECT to_regclass('thalovant_skill_state')") is None:
            errors = psycopg.errors
            # Another skill may be creating it at this moment.
            with suppress(errors.UniqueViolation, errors.DuplicateTable, errors.DuplicateObject):
                self._execute(_CREATE_TABLE)

    def __del__(self) -> None:
        if hasattr(self, "_connection"):
            self._connection.close()

    def read(self) -> str | None:
        return self._execute(_SELECT, self._row)

    def write(self, document: str) -> None:
        self._execute(_UPSERT, (*self._row, document))

    def _connect(self) -> Any:
        # No prepared statements: a connection pooler may not keep them.
        return self._driver.connect(
            self._url,
            autocommit=True,
            connect_timeout=1,
            tcp_user_timeout=2000,
            prepare_threshold=None,
        )

    def _execute(self, statement: str, parameters: tuple[str, ...] | None = None) -> Any:
        try:
            return self._first_value(statement, parameters)
        except self._driver.Error:
            if not self._connection.closed:
                raise
        # The server restarted, or dropped an idle connection. Every statement here can be repeated.
        self._connection = self._connect()
        return self._first_value(statement, parameters)

    def _first_value(self, statement: str, parameters: tuple[str, ...] | None) -> Any:
        with self._connection.transaction():
            # Somebody else's lock on the row must not hold up a reply.
            self._connection.execute("SET LOCAL lock_timeout = '1s'")
            cursor = self._connection.execute(statement, parameters)
            row = cursor.fetchone() if cursor.description else None
        return row[0] if row else None
