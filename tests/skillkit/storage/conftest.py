from uuid import uuid4

import pytest

from tests.skillkit.storage.servers import OLD, Postgres, Redis
from thalovant_skillkit.storage import JsonStateStore

VARIABLES = ("REDIS_URL", "REDIS_SENTINEL_URLS", "REDIS_SENTINEL_SERVICE_NAME", "DATABASE_URL")


@pytest.fixture(scope="module")
def cache():
    with Redis('save ""').running() as server:
        yield server


@pytest.fixture(scope="module")
def database():
    with Postgres().running() as server:
        yield server


@pytest.fixture
def open_store(monkeypatch):
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
    # A busy machine must not pass for a dead Redis.
    monkeypatch.setattr("thalovant_skillkit._runtime.backends._REDIS_TIMEOUT", 10)
    monkeypatch.setattr("thalovant_skillkit._runtime.backends._STATEMENT_TIMEOUT", 30)
    key = f"it's {uuid4().hex}"
    return lambda scope="home", **settings: JsonStateStore(
        scope, settings, env_prefix="KIT", default_key=key
    )


@pytest.fixture
def store(open_store, cache, database):
    both = open_store(redis_url=cache.url, database_url=database.url)
    both.save(OLD)
    return both
