"""One JSON document in Redis, and in PostgreSQL. Creating a backend connects to it."""

from __future__ import annotations

import hashlib
import json
import os
import re
import selectors
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar

from thalovant_skillkit._runtime.redis_clients import redis_client

_T = TypeVar("_T")

_REDIS_TIMEOUT = 0.2
_STATEMENT_TIMEOUT = 2.0
_CREATE_TABLE = """
    CREATE TABLE IF NOT EXISTS thalovant_skill_state (
        scope text NOT NULL,
        key text NOT NULL,
        value jsonb NOT NULL,
        updated_at timestamptz NOT NULL DEFAULT now(),
        PRIMARY KEY (scope, key)
    )"""
# Somebody else's lock must not hold up a reply, nor ours outlive a device that froze.
_BEGIN = """
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = '1s';
    SET LOCAL idle_in_transaction_session_timeout = '30s'"""
_SELECT = """
    SELECT value::text, extract(epoch FROM updated_at)::float8
    FROM thalovant_skill_state WHERE scope = %s AND key = %s"""
# `updated_at` serves as the row's version, so it rises even if the server's clock falls back.
_UPSERT = """
    INSERT INTO thalovant_skill_state AS old (scope, key, value, updated_at)
    VALUES (%s, %s, %s::jsonb, clock_timestamp())
    ON CONFLICT (scope, key) DO UPDATE SET value = excluded.value,
        updated_at = greatest(clock_timestamp(), old.updated_at + interval '10 microseconds')
    RETURNING extract(epoch FROM updated_at)::float8"""
_AS_TEXT = "records_as_json"
_SURROGATE = re.compile("[\ud800-\udfff]")
_STRING_OR_LARGE_FLOAT = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|(\d(?:\.\d+)?e\+\d+)')


class Refused(Exception):
    """A failure whose text is ours, so that it holds no password and no record."""


class Copy(NamedTuple):
    """What one backend holds."""

    # `None` if nothing is stored, or nothing that can be read.
    records: list | None
    # The `updated_at` of the row that it is, or that it was saved on top of.
    version: float | None = None
    # When it was saved, if PostgreSQL missed that save.
    missed_at: float | None = None
    # Redis's bytes, if it has the key.
    document: bytes | None = None


def to_document(records: Sequence) -> str:
    return json.dumps(records, separators=(",", ":"), allow_nan=False)


def _parsed(document: Any) -> Any:
    try:
        return json.loads(document)
    except (TypeError, ValueError, RecursionError):
        return None


def _records_in(document: Any) -> list | None:
    records = _parsed(document)
    return records if isinstance(records, list) else None


def _digest(document: bytes) -> str:
    return hashlib.sha256(document).hexdigest()


class RedisBackend:
    """With `keeps_note`, a second key says how the document stands to PostgreSQL's."""

    def __init__(
        self,
        name: str,
        url: str | None,
        sentinels: Sequence[tuple[str, int, str]],
        service_name: str,
        *,
        keeps_note: bool,
    ) -> None:
        from redis.exceptions import ResponseError

        def on_connect(connection: Any) -> None:
            connection.on_connect()
            reconnected.set()

        def key(text: str) -> str | bytes:
            return text.encode(errors="surrogatepass") if _SURROGATE.search(text) else text

        self.reconnected = reconnected = threading.Event()
        self._name = key(name)
        self._note = key(f"{name}:#version") if keeps_note else None
        # An ACL may allow the one key alone.
        self._optional = suppress(ResponseError)
        self._client = redis_client(url, sentinels, service_name, _REDIS_TIMEOUT, on_connect)
        self._client.ping()

    def read(self) -> Copy:
        document = self._client.get(self._name)
        if document is None:
            return Copy(None)
        digest, version, missed_at = self._read_note()
        if digest != _digest(document):
            # Written by a store that keeps no note.
            return Copy(_records_in(document), document=document)
        return Copy(_records_in(document), version, missed_at, document)

    def write(self, document: str, version: float | None, only_if_missing: bool = False) -> None:
        if self._client.set(self._name, document, nx=only_if_missing):
            self._write_note(document, version, None)

    def write_alone(self, document: str, missed_at: float) -> None:
        """Write what PostgreSQL has missed."""
        self._client.set(self._name, document)
        self._write_note(document, self._read_note()[1], missed_at)

    def delete(self) -> None:
        self._client.delete(self._name)

    def _read_note(self) -> tuple[str | None, float | None, float | None]:
        with self._optional:
            match self._note and _parsed(self._client.get(self._note)):
                case [str(digest), float() | None as version, float() | None as missed_at]:
                    return digest, version, missed_at
        return None, None, None

    def _write_note(self, document: str, version: float | None, missed_at: float | None) -> None:
        if self._note:
            with self._optional:
                note = [_digest(document.encode()), version, missed_at]
                self._client.set(self._note, json.dumps(note))


def _column_text(text: str) -> str:
    """A text column holds neither NUL nor half of a surrogate pair."""
    return f"json:{json.dumps(text)}" if "\0" in text or _SURROGATE.search(text) else text


def _keeping_floats(document: str) -> str:
    """jsonb would give `1e+23` back as an integer, and not an equal one."""
    return _STRING_OR_LARGE_FLOAT.sub(
        lambda found: f"{Decimal(found[1]):f}.0" if found[1] else found[0], document
    )


class PostgresBackend:
    def __init__(self, url: str, scope: str, key: str) -> None:
        import psycopg

        self._driver = psycopg
        self._url = url
        self._row = _column_text(str(scope)), _column_text(key)
        self._lock_id = int(_digest(json.dumps(self._row).encode())[:15], 16)
        self._notified = threading.Event()
        self._open()
        # Looked for first, since even IF NOT EXISTS needs the right to create tables.
        if self._execute("SELECT to_regclass('thalovant_skill_state')")[0] is None:
            errors = psycopg.errors
            # Another skill may be creating it at this moment.
            with (
                suppress(errors.UniqueViolation, errors.DuplicateTable, errors.DuplicateObject),
                self._needing("USAGE and CREATE on a schema, to create thalovant_skill_state"),
            ):
                self._execute(_CREATE_TABLE)

    def __del__(self) -> None:
        if hasattr(self, "_connection"):
            self._connection.close()

    def exclusively(self, work: Callable[[PostgresBackend], _T]) -> _T:
        """Run `work` in a transaction, while no other store does for this row."""
        try:
            self._execute(_BEGIN)
        except (self._driver.Error, Refused):
            # The server restarted, or this connection's process was dropped or is stuck.
            self._connection.close()
            self._open()
            self._execute(_BEGIN)
        try:
            self._execute("SELECT pg_advisory_xact_lock(%s)", (self._lock_id,))
            self._notified.clear()
            result = work(self)
            self._execute("COMMIT")
        except BaseException:
            # Rolls back, with no further wait for a server that may be stuck.
            self._connection.close()
            raise
        return result

    def read(self) -> Copy:
        with self._needing("SELECT on thalovant_skill_state"):
            row = self._execute(_SELECT, self._row)
        if row is None:
            return Copy(None)
        value = _parsed(row[0])
        records = _parsed(value.get(_AS_TEXT)) if isinstance(value, dict) else value
        return Copy(records if isinstance(records, list) else None, row[1])

    def write(self, document: str) -> float:
        """Gives the row's new version."""
        with self._needing("SELECT, INSERT and UPDATE on thalovant_skill_state"):
            self._execute("SAVEPOINT as_jsonb")
            try:
                return self._execute(_UPSERT, (*self._row, _keeping_floats(document)))[0]
            except (self._driver.DataError, self._driver.NotSupportedError):
                # jsonb holds no NUL, no lone surrogate, and nothing outside the database's
                # encoding. The document's own text is ASCII, which it does hold.
                self._execute("ROLLBACK TO as_jsonb")
                return self._execute(_UPSERT, (*self._row, json.dumps({_AS_TEXT: document})))[0]

    def announce_missed_cache(self) -> None:
        """Tell the other stores of this row, on commit, that Redis lacks what was written."""
        self._execute(f"NOTIFY thalovant_{self._lock_id}")

    def may_have_news(self) -> bool:
        """Whether that was announced, or could have been unheard. Waits for nothing."""
        if self._notified.is_set() or self._connection.closed:
            return True
        with selectors.DefaultSelector() as selector:
            selector.register(self._connection.fileno(), selectors.EVENT_READ)
            return bool(selector.select(0))

    def _open(self) -> None:
        self._connection = self._connect()
        notified = self._notified
        self._connection.add_notify_handler(lambda notice: notified.set())
        # A standby server cannot listen.
        with suppress(self._driver.InternalError, self._driver.NotSupportedError):
            self._execute(f"LISTEN thalovant_{self._lock_id}")

    @contextmanager
    def _needing(self, rights: str) -> Iterator[None]:
        errors = self._driver.errors
        try:
            yield
        except (errors.InsufficientPrivilege, errors.InvalidSchemaName):
            raise Refused(f"permission denied: the role needs {rights}") from None

    def _connect(self) -> Any:
        try:
            # No prepared statements: a connection pooler may not keep them.
            return self._driver.connect(
                self._url,
                autocommit=True,
                connect_timeout=2,
                tcp_user_timeout=2000,
                prepare_threshold=None,
            )
        except self._driver.OperationalError as error:
            # A failure to connect comes with no error code.
            if "CONNECT privilege" in str(error):
                raise Refused("permission denied: the role needs CONNECT on the database") from None
            raise

    def _execute(self, statement: str, parameters: tuple | None = None) -> Any:
        """The first row. A stopped server enforces no timeout, so the socket is shut from here."""
        expired = threading.Event()
        with socket.socket(fileno=os.dup(self._connection.fileno())) as line:

            def hang_up() -> None:
                expired.set()
                with suppress(OSError):
                    line.shutdown(socket.SHUT_RDWR)

            timer = threading.Timer(_STATEMENT_TIMEOUT, hang_up)
            timer.daemon = True
            timer.start()
            try:
                cursor = self._connection.execute(statement, parameters)
                return cursor.fetchone() if cursor.description else None
            except self._driver.Error:
                if expired.is_set():
                    raise Refused(f"no answer within {_STATEMENT_TIMEOUT:g} s") from None
                raise
            finally:
                timer.cancel()
