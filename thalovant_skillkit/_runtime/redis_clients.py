"""A Redis client from URLs, straight to a server or to the master that sentinels name."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit


def is_tls(url: str | None) -> bool:
    return urlsplit(url or "").scheme.startswith("rediss")


def _options_of(url: str | None) -> dict[str, Any]:
    """All that a URL says except where the server is."""
    from redis.connection import parse_url

    parts = urlsplit(url or "")
    login = parts.netloc.rpartition("@")[0]
    return parse_url(f"redis://{login}@{parts.path}?{parts.query}")


def _without_tls(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if not name.startswith("ssl")}


def _sentinel_options(url: str, master: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The ways to reach one sentinel. The master's login and database are never among them."""
    shared = {name: value for name, value in master.items() if name.startswith(("ssl_", "socket_"))}
    options = shared | _options_of(url)
    options.pop("db", None)
    has_scheme = bool(urlsplit(url).scheme)
    secure = is_tls(url) if has_scheme else master["ssl"]
    if secure:
        yield options | {"ssl": True}
    # Sentinels often listen in plain text beside a TLS master. With no password to give away
    # they can be asked so: the master that they name still has to prove itself.
    if not secure or not (has_scheme or "password" in options):
        yield _without_tls(options)


def redis_client(
    url: str | None,
    sentinels: Sequence[tuple[str, int, str]],
    service_name: str,
    timeout: float,
    on_connect: Any,
) -> Any:
    """`sentinels` are hosts and ports, each with the URL that it was given as."""
    import redis
    from redis.backoff import NoBackoff
    from redis.connection import parse_url, to_bool
    from redis.retry import Retry

    def completed(options: dict[str, Any]) -> dict[str, Any]:
        return {
            "socket_timeout": timeout,
            "socket_connect_timeout": timeout,
            # Once, for a connection that went stale. The driver's default backs off for
            # seconds, while somebody waits for an answer.
            "retry": Retry(NoBackoff(), 1, (redis.ConnectionError,)),
            **options,
            "decode_responses": False,
        }

    if not sentinels:
        options = completed(parse_url(str(url)))
        pool = redis.ConnectionPool(**options, redis_connect_func=on_connect)
        return redis.Redis(connection_pool=pool)

    master = _options_of(url)
    master["ssl"] = is_tls(url) or bool(to_bool(master.get("ssl")))
    manager = redis.Sentinel([])
    # One by one, since the driver would give them all the same login.
    manager.sentinels = [
        redis.Redis(host, port, **completed(options))
        for host, port, own_url in sentinels
        for options in _sentinel_options(own_url, master)
    ]
    return manager.master_for(service_name, **completed(master), redis_connect_func=on_connect)
