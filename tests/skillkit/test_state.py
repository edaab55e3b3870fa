import random
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thalovant_skillkit.selection import ShuffleBag, ShuffleBagPool
from thalovant_skillkit.sessions import SessionStateStore
from thalovant_skillkit.workers import PeriodicWorker

quick = settings(max_examples=80, derandomize=True, deadline=None, database=None)


@pytest.fixture
def together():
    """Run a function in four threads that switch as often as Python allows."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    barrier = threading.Barrier(4)

    def run(work):
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(lambda _: (barrier.wait(30), work())[1], range(4)))

    yield run
    sys.setswitchinterval(interval)


@quick
@given(st.lists(st.integers(0, 6), min_size=1), st.integers())
def test_a_bag_deals_whole_cycles_and_never_repeats(items, seed):
    bag, size = ShuffleBag(items, rng=random.Random(seed)), len(set(items))
    drawn = [bag.draw() for _ in range(size * 4)]
    assert all(set(drawn[at : at + size]) == set(items) for at in range(0, size * 4, size))
    assert size == 1 or all(a != b for a, b in pairwise(drawn))
    again = ShuffleBagPool(rng=random.Random(seed))
    assert again.draw(items, size * 4) == drawn


@quick
@given(st.lists(st.integers(0, 3)), st.integers())
def test_what_is_to_be_avoided_is_not_drawn(avoided, seed):
    bag, pool = (
        ShuffleBag(range(3), rng=random.Random(seed)),
        ShuffleBagPool(rng=random.Random(seed)),
    )
    for item in avoided:
        assert bag.draw(avoid=item) != item
        assert pool.draw(range(3), avoid=item) != [item]
        pool.remember(item)
        assert pool.draw(range(3)) != [item]


def test_bag_edges():
    with pytest.raises(ValueError, match="nothing to draw"):
        ShuffleBag([])
    assert ShuffleBag([[1], [1]]).draw(avoid=[1]) == [1]
    bag = ShuffleBag("ab")
    assert [bag.draw(avoid="a") for _ in range(3)] == ["b"] * 3


def test_pools_keep_apart_replace_and_evict():
    pool = ShuffleBagPool(max_pools=2)
    letters = [pool.draw(order)[0] for order in ("abcd", "dcba") * 2 if pool.draw("xy")]
    assert sorted(letters) == list("abcd")
    pool.draw([{"old": 1}, {"old": 2}], key="k")
    assert pool.draw([{"new": 1}], 2, key="k") == [{"new": 1}] * 2
    assert len(pool._bags) == 2


def test_threads_share_a_bag_fairly(together):
    bag, pool = ShuffleBag(range(5)), ShuffleBagPool()
    for draw in (bag.draw, lambda: pool.draw(range(5))[0]):
        batches = together(lambda draw=draw: [draw() for _ in range(500)])
        assert Counter(item for batch in batches for item in batch) == dict.fromkeys(range(5), 400)


steps = st.tuples(
    st.sampled_from(["set", "set", "get", "pop", "wait"]),
    st.sampled_from("abcd"),
    st.sampled_from([None, 0, 1, 3]),
)


@quick
@given(st.lists(steps, max_size=40))
def test_the_store_follows_a_simple_model(script):
    now, model = 0, []
    store = SessionStateStore(2, clock=lambda: now)
    for value, (action, key, ttl) in enumerate(script):
        held = next((entry[1] for entry in model if entry[0] == key), None)
        if action == "wait":
            now += 1
        elif action == "get":
            assert store.get(key) == held
        else:
            model = [entry for entry in model if entry[0] != key]
            if action == "pop":
                assert store.pop(key, None) == held
            else:
                store.set(key, value, ttl=ttl)
                model.append((key, value, 999 if ttl is None else now + ttl))
        model = [entry for entry in model if entry[2] > now][-2:]
    assert store.items() == tuple(entry[:2] for entry in model)
    assert len(store) == len(model)


def test_expiry_and_removal():
    now = 0
    store = SessionStateStore[list](9, default_ttl=10, clock=lambda: now)
    first = store.setdefault("a", [])
    store.update(b=[], c=[])
    store.set("d", [], expires=11)
    store.set("e", [5], ttl=None)
    assert store.setdefault("a", [1]) is first
    assert not store.remove("a", expected=[])
    assert store.remove("a", expected=first)
    now = 10
    assert "b" not in store
    assert store.prune() == {"c": []}
    assert store.popitem() == ("e", [5])
    assert (list(store), store.values()) == (["d"], ([],))
    store.clear()
    for missing in (store.popitem, lambda: store.pop("d"), lambda: store.__delitem__("d")):
        with pytest.raises(KeyError):
            missing()


@pytest.mark.parametrize(
    "options",
    [{"ttl": -1}, {"ttl": float("inf")}, {"ttl": "1"}, {"expires": None}, {"ttl": 1, "expires": 1}],
)
def test_a_bad_lifetime_is_refused_and_loses_nothing(options):
    store = SessionStateStore(1)
    store["a"] = 1
    with pytest.raises(ValueError):
        store.set("a", 2, **options)
    assert store["a"] == 1


@pytest.mark.parametrize(("size", "error"), [(0, ValueError), (1.5, TypeError), (True, TypeError)])
def test_a_bad_size(size, error):
    with pytest.raises(error, match="max_entries"):
        SessionStateStore(size)


def test_store_operations_are_atomic(together):
    # The clock hands the processor to another thread in the middle of every operation.
    now, never = 0, threading.Event()
    store = SessionStateStore(200, default_ttl=1, clock=lambda: never.wait(1e-6) or now)
    keys = [str(number) for number in range(40)]
    winners = together(lambda: [store.setdefault(key, object()) for key in keys])
    assert winners == [winners[0]] * 4
    removed = together(lambda: [key for key in keys[:20] if store.remove(key)])
    assert sorted(key for batch in removed for key in batch) == sorted(keys[:20])
    now = 1
    assert sorted(key for batch in together(store.prune) for key in batch) == keys[20:]

    def count():
        for _ in range(25):
            with store.lock:
                store["n"] = store.get("n", 0) + 1

    together(count)
    assert store["n"] == 100


def test_a_worker_survives_a_failed_pass(caplog):
    passes, third = [], threading.Event()

    def refresh(stop_event):
        passes.append(stop_event)
        if len(passes) < 3:
            raise OSError("offline")
        third.set()

    worker = PeriodicWorker(refresh, interval=0.001, name="catalogue")
    assert worker.start()
    assert third.wait(30)
    assert worker.stop(timeout=30)
    assert caplog.text.count("catalogue failed") == 2


def test_passes_never_overlap_and_the_interval_is_interruptible(together):
    entered, release = threading.Semaphore(0), threading.Event()
    worker = PeriodicWorker(lambda _: (entered.release(), release.wait(30)), interval=999, name="w")
    assert worker.stop()
    assert sorted(together(worker.start)) == [False, False, False, True]
    assert entered.acquire(timeout=30)
    assert (worker.stop(timeout=0), worker.running, worker.start()) == (False, True, False)
    release.set()
    assert worker.stop(timeout=30)
    assert worker.start()
    assert entered.acquire(timeout=30)
    assert worker.stop(timeout=30)
