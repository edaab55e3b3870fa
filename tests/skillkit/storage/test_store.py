"""`JsonStateStore` against real servers, each started here on a free loopback port."""

import signal
import sys
from contextlib import ExitStack

import pytest

from tests.skillkit.storage.servers import NEW, OLD, Redis, until
from thalovant_skillkit.storage import redis_sentinel_urls, redis_url_options


def test_settings_win_over_prefixed_then_generic_variables(open_store, monkeypatch):
    unconfigured = open_store()
    unconfigured.save(OLD)
    assert (unconfigured.enabled, unconfigured.load()) == (False, None)
    for name in ("REDIS_URL", "KIT_REDIS_URL", "DATABASE_URL", "KIT_STATE_KEY"):
        monkeypatch.setenv(name, name.lower())
    found = open_store(database_url=" ")
    assert (found.redis_url, found.database_url) == ("kit_redis_url", "database_url")
    assert (found.key, found.redis_sentinel_service_name) == ("kit_state_key", "mymaster")
    assert open_store(redis_url="mine").redis_url == "mine"


def test_addresses():
    expected = [("a", 26379), ("b", 1), ("::1", 2)]
    assert redis_sentinel_urls("a, redis://b:1\n[::1]:2") == expected
    assert redis_sentinel_urls(["a", ("b", 1), "[::1]:2"]) == expected
    assert redis_url_options("redis://me:p%40@h/3") == {"db": 3, "username": "me", "password": "p@"}


def test_a_bad_sentinel_port_turns_redis_off_and_says_so(open_store, database, caplog):
    found = open_store(redis_sentinel_urls="127.0.0.1:abc", database_url=database.url)
    found.save(OLD)
    assert found.load() == OLD
    assert "Redis is off" in caplog.text


def test_a_missing_driver_is_named(open_store, cache, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "redis", None)
    assert open_store(redis_url=cache.url).load() is None
    assert "install the package redis" in caplog.text


def test_the_layout_that_is_written(store, cache, database):
    name = f"thalovant:home:{store.key}"
    assert cache.client.get(name) == '[{"alarm":"\\u00e9t\\u00e9 7:00"}]'
    assert cache.client.ttl(name) == -1
    stamp = "SELECT scope, updated_at FROM thalovant_skill_state WHERE key = %s", store.key
    ((scope, before),) = database.sql(*stamp)
    store.save([])
    assert (scope, database.records(store), store.load()) == ("home", [], [])
    assert database.sql(*stamp)[0][1] > before


def test_existing_records_open_unchanged_even_without_the_right_to_create(
    open_store, cache, database
):
    url = database.url.replace("kit@", "reader@") + "?options=-csearch_path%3Dold"
    found = open_store(redis_url=cache.url, database_url=url)
    database.sql(
        "CREATE ROLE reader LOGIN; CREATE SCHEMA old; GRANT USAGE ON SCHEMA old TO reader;"
        "CREATE TABLE old.thalovant_skill_state (scope text NOT NULL, key text NOT NULL,"
        " value jsonb NOT NULL, updated_at timestamptz NOT NULL DEFAULT now(),"
        " PRIMARY KEY (scope, key)); GRANT SELECT ON old.thalovant_skill_state TO reader"
    )
    insert = "INSERT INTO old.thalovant_skill_state VALUES ('home', %s, %s)"
    database.sql(insert, found.key, '[{"alarm": "été 7:00"}]')
    assert found.load() == OLD
    assert open_store(redis_url=cache.url).load() == OLD
    cache.client.set(f"thalovant:home:{found.key}", '[{"alarm":"été"}]')
    assert found.load() == [{"alarm": "été"}]


@pytest.mark.parametrize("garbage", ["{oops", '{"a": 1}', b"\xff"])
def test_a_corrupt_cache_is_refilled(store, open_store, cache, garbage):
    cache.client.set(f"thalovant:home:{store.key}", garbage)
    assert store.load() == open_store(redis_url=cache.url).load() == OLD


@pytest.mark.parametrize("value", [[{"a": object()}], [{"a": float("nan")}], None])
def test_what_is_not_json_overwrites_nothing(store, value, caplog):
    store.save(value)
    assert store.load() == OLD
    assert "nothing was saved" in caplog.text


def test_redis_comes_back_with_older_records(store, open_store, cache):
    cache.client.save()
    with cache.down():
        assert store.load() == OLD
        store.save(NEW)
        assert store.load() == NEW
    assert open_store(redis_url=cache.url).load() == OLD
    assert store.load() == NEW
    assert open_store(redis_url=cache.url).load() == NEW


def test_a_frozen_redis_is_not_waited_for(open_store, cache, database, monkeypatch):
    open_store(database_url=database.url).save(OLD)
    monkeypatch.setattr("thalovant_skillkit._runtime.backends._REDIS_TIMEOUT", 0.05)
    cache.process.send_signal(signal.SIGSTOP)
    try:
        assert open_store(redis_url=cache.url, database_url=database.url).load() == OLD
    finally:
        cache.process.send_signal(signal.SIGCONT)


def test_a_full_redis_keeps_no_older_copy(store, open_store, cache, database):
    cache.client.config_set("maxmemory", 1)
    try:
        store.save(NEW)
    finally:
        cache.client.config_set("maxmemory", 0)
    assert open_store(redis_url=cache.url, database_url=database.url).load() == NEW


def test_postgres_misses_a_save_and_catches_up(store, cache, database):
    with database.down():
        store.save(NEW)
        assert store.load() == NEW
    cache.client.save()
    with cache.down():
        assert store.load() is None
    assert database.records(store) == OLD
    assert store.load() == NEW
    assert database.records(store) == NEW


def test_a_locked_table_does_not_hold_up_a_save(store, database):
    with database.connect() as other, other.transaction():
        other.execute("LOCK TABLE thalovant_skill_state")
        store.save(NEW)
    assert store.load() == database.records(store) == NEW


def test_a_failed_setup_lasts_for_that_store_and_logs_no_password(store, open_store, cache, caplog):
    cache.client.save()
    with cache.down():
        found, secretive = (
            open_store(redis_url=url) for url in (cache.url, cache.url.replace("//", "//:s3cret@"))
        )
        assert found.load() is secretive.load() is None
    assert found.load() is None
    assert open_store(redis_url=cache.url).load() == OLD
    assert "connecting failed" in caplog.text
    assert "s3cret" not in caplog.text


def test_a_sentinel_failover(open_store, cache):
    common = ('save ""', "requirepass pw", "masterauth pw", "repl-diskless-sync-delay 0")
    with ExitStack() as stack:
        master = stack.enter_context(Redis(*common, password="pw").running())
        following = f"replicaof 127.0.0.1 {master.port}"
        replica = stack.enter_context(Redis(*common, following, password="pw").running())
        until(lambda: replica.client.info()["master_link_status"] == "up", "replication")
        sentinel = Redis(
            f"sentinel monitor hub 127.0.0.1 {master.port} 1",
            "sentinel auth-pass hub pw",
            "sentinel down-after-milliseconds hub 1000",
            "sentinel failover-timeout hub 5000",
            sentinel=True,
        )
        ask = stack.enter_context(sentinel.running()).client
        until(lambda: ask.sentinel_slaves("hub")[0]["master-link-status"] == "ok", "the replica")
        found = open_store(
            redis_sentinel_urls=f"127.0.0.1:{sentinel.port}",
            redis_sentinel_service_name="hub",
            redis_url=f"redis://:pw@127.0.0.1:{cache.port}/2",
        )
        found.save(OLD)
        until(lambda: "db2" in replica.client.info("keyspace"), "the records to be replicated")

        master.stop()
        assert found.load() in (None, OLD)
        until(lambda: ask.sentinel_master("hub")["port"] == replica.port, "the failover")
        assert found.load() == OLD
        found.save(NEW)
        assert found.load() == NEW
    assert "db2" not in cache.client.info("keyspace")
