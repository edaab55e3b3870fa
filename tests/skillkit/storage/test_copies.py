"""Nothing saved is lost, and no older copy is believed."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from tests.skillkit.storage.servers import NEW, OLD, until

NEWEST = [{"alarm": "9:00"}]
ODD = ["\0", "\ud800", "a\udfffb", "\\u0000", "😀\uffff\u2028", "%s'\"\\", "1e+23", " \n"]


@pytest.fixture
def another(open_store, cache, database):
    """A store of another process, or of the same one after a restart."""
    return lambda **more: open_store(redis_url=cache.url, database_url=database.url, **more)


@contextmanager
def refusing_writes(*, database=None, cache=None):
    if database:
        database.sql("ALTER TABLE thalovant_skill_state ADD CONSTRAINT no CHECK (false) NOT VALID")
    if cache:
        cache.client.config_set("min-replicas-to-write", 1)
    try:
        yield
    finally:
        if database:
            database.sql("ALTER TABLE thalovant_skill_state DROP CONSTRAINT no")
        if cache:
            cache.client.config_set("min-replicas-to-write", 0)


texts = st.lists(st.sampled_from(ODD) | st.text(max_size=3), max_size=3).map("-".join)
values = st.recursive(
    texts | st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)


@settings(
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(records=st.lists(st.dictionaries(texts, values, max_size=3), max_size=2))
@example(records=[{"a": [1e23, -1.5e300, 5e-324, "1e+23"], "records_as_json": "[]"}])
@example(records=[{text: text for text in ODD}])
def test_any_record_comes_back_from_either_backend(store, cache, caplog, records):
    store.save(records)
    assert store.load() == records
    cache.client.flushall()
    assert store.load() == store.load() == records
    assert caplog.text == ""


def test_any_scope_and_key_has_a_place_of_its_own(another, cache):
    stores = [another(scope=f"<{text}>", state_key=f"<{text}>") for text in ODD]
    for number, each in enumerate(stores):
        each.save([{"n": number}])
    expected = [[{"n": number}] for number in range(len(ODD))]
    assert [each.load() for each in stores] == expected
    cache.client.flushall()
    assert [each.load() for each in stores] == expected


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_database_that_is_not_utf8(open_store, database, encoding):
    database.sql(f"CREATE DATABASE {encoding} ENCODING '{encoding}' TEMPLATE template0")
    url = database.url.removesuffix("postgres") + encoding.lower()
    for records in (OLD, [{"tea": "茶"}]):
        open_store(database_url=url).save(records)
        assert open_store(database_url=url).load() == records


@pytest.mark.parametrize("in_redis", [None, '[{"alarm":"\\u00e9t\\u00e9 7:00"},{"a":"\\u0000"}]'])
def test_what_the_first_release_stored_still_loads(store, another, cache, database, in_redis):
    """Its statements, as it sent them. It left a record with NUL in Redis alone."""
    found = another(state_key=f"released {bool(in_redis)}")
    database.sql(
        "INSERT INTO thalovant_skill_state (scope, key, value, updated_at)"
        " VALUES (%s, %s, %s::jsonb, now())",
        *("home", found.key, '[{"alarm":"\\u00e9t\\u00e9 7:00"}]'),
    )
    if in_redis:
        cache.client.set(f"thalovant:home:{found.key}", in_redis)
    assert found.load() == ([*OLD, {"a": "\0"}] if in_redis else OLD)
    assert database.records(found) == OLD


def test_a_save_that_postgres_missed_outlives_an_emptied_redis(store, cache, database):
    with refusing_writes(database=database):
        store.save(NEW)
        cache.client.flushall()
        assert store.load() == NEW
    cache.client.flushall()
    assert store.load() == database.records(store) == NEW


def test_a_refill_with_older_records_does_not_undo_a_missed_save(store, another, cache, database):
    with refusing_writes(database=database):
        store.save(NEW)
    cache.client.flushall()
    assert another().load() == OLD  # nothing that it can reach knows better
    assert store.load() == another().load() == NEW


def test_another_store_brings_postgres_up_to_date(store, another, database):
    running = another()
    assert running.load() == OLD
    with refusing_writes(database=database):
        store.save(NEW)
    assert running.load() == database.records(store) == NEW


def test_another_store_does_not_believe_a_redis_that_missed_a_save(store, another, cache):
    running = another()
    assert running.load() == OLD
    cache.client.save()
    with cache.down():
        store.save(NEW)
    assert running.load() == NEW
    cache.stop()
    cache.start()  # from the same old snapshot
    assert another().load() == NEW


def test_a_running_store_hears_that_redis_refused_a_save(store, another, cache):
    running = another()
    assert running.load() == OLD
    with refusing_writes(cache=cache):
        store.save(NEW)
        until(lambda: running.load() == NEW, "PostgreSQL's notification")


def test_a_cache_hit_does_not_turn_off_a_postgres_that_starts_late(store, another, database):
    early = another()
    with database.down():
        assert early.load() == OLD
    early.save(NEW)
    assert database.records(early) == NEW


@pytest.mark.parametrize("uses", ["redis_url", "database_url", "redis_url database_url"])
@pytest.mark.parametrize("saved_since", [False, True])
def test_a_save_that_nothing_took_is_made_later_unless_it_is_outdated(
    store, open_store, cache, database, uses, saved_since
):
    urls = {name: getattr(store, name) for name in uses.split()}
    found = open_store(**urls)
    assert found.load() == OLD
    with refusing_writes(database=database, cache=cache):
        found.save(NEW)
        assert found.load() is None
    if saved_since:
        open_store(**urls).save(NEWEST)
    assert found.load() == open_store(**urls).load() == (NEWEST if saved_since else NEW)


@pytest.mark.parametrize("order", [("cache", "database"), ("database", "cache")])
@pytest.mark.parametrize("reader", range(3))
def test_when_each_missed_a_save_the_later_one_stands(
    store, another, cache, database, order, reader
):
    servers, stores = {"cache": cache, "database": database}, [store, another(), another()]
    for saver, refuser, records in zip(stores, order, (NEW, NEWEST), strict=False):
        with refusing_writes(**{refuser: servers[refuser]}):
            saver.save(records)
    assert stores[reader].load() == database.records(store) == NEWEST
    assert [each.load() for each in stores] == [NEWEST] * 3


def test_stores_that_save_at_once_leave_both_backends_agreed(another, open_store, cache, database):
    stores, start = [another(), another()], threading.Barrier(2)
    readers = open_store(redis_url=cache.url), open_store(database_url=database.url)

    def save(each, records):
        start.wait()
        each.save(records)

    with ThreadPoolExecutor(2) as pool:
        for turn in range(100):
            list(pool.map(save, stores, ([{"a": turn}], [{"b": turn}])))
            assert readers[0].load() == readers[1].load()


@pytest.mark.parametrize("whole_server", [False, True])
def test_a_stopped_postgres_is_given_up(store, database, monkeypatch, caplog, whole_server):
    others = "backend_type = 'client backend' AND pid <> pg_backend_pid() AND query = 'COMMIT'"
    stopped = [pid for (pid,) in database.sql(f"SELECT pid FROM pg_stat_activity WHERE {others}")]
    stopped += [database.process.pid] if whole_server else []
    monkeypatch.setattr("thalovant_skillkit._runtime.backends._STATEMENT_TIMEOUT", 1)
    for pid in stopped:
        os.kill(pid, signal.SIGSTOP)
    with ThreadPoolExecutor(1) as pool:
        try:
            assert pool.submit(store.load).result(30) == OLD
            pool.submit(store.save, NEW).result(30)
            assert ("a write failed" in caplog.text) == whole_server
        finally:
            for pid in stopped:
                os.kill(pid, signal.SIGCONT)
    assert store.load() == database.records(store) == NEW


@pytest.mark.parametrize(
    ("role", "arrange", "missing"),
    [
        ("maker", "GRANT USAGE ON SCHEMA maker TO maker", "CREATE on a schema"),
        ("stranger", "SELECT 1", "USAGE and CREATE"),
        (
            "viewer",
            "GRANT USAGE ON SCHEMA viewer TO viewer;"
            "CREATE TABLE viewer.thalovant_skill_state (LIKE thalovant_skill_state INCLUDING ALL)",
            "INSERT and UPDATE on thalovant_skill_state",
        ),
    ],
)
def test_a_missing_right_is_named(store, open_store, database, caplog, role, arrange, missing):
    database.sql(f"CREATE ROLE {role} LOGIN; CREATE SCHEMA {role}; {arrange}")
    url = database.url.replace("kit@", f"{role}:s3cret@") + f"?options=-csearch_path%3D{role}"
    open_store(database_url=url).save(OLD)
    assert missing in caplog.text
    assert "s3cret" not in caplog.text and "connecting failed" not in caplog.text


def test_a_redis_user_who_may_touch_one_key_alone(open_store, cache, database, caplog):
    rights = ("+get", "+set", "+ping", "~thalovant:home:only")
    cache.client.execute_command("ACL SETUSER narrow on >pw", *rights)
    url = cache.url.replace("//", "//narrow:pw@")
    found = open_store(redis_url=url, database_url=database.url, state_key="only")
    found.save(OLD)
    with refusing_writes(database=database):
        found.save(NEW)
    assert found.load() == database.records(found) == NEW
    assert "Redis" not in caplog.text
