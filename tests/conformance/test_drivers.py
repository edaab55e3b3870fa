"""The trace vocabulary and the bench: each way in which a suite could pass or fail wrongly."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_thalovant.rig import BootError, StuckError
from thalovant_conformance.drivers.base.bench import Bench
from thalovant_conformance.drivers.base.trace import Seen, Trace
from thalovant_conformance.drivers.calls import call, refused
from thalovant_conformance.drivers.core import Core


@pytest.fixture
def bench(isolated_xdg):
    driver = Bench("a test", isolated_xdg)
    with driver.cleanup:
        driver.start()
        yield driver


def trace_of(*topics, **options):
    return Trace([Seen(topic, {"n": 1}, {}) for topic in topics], **options)


def answer(bench, topic):
    """What a component under test would do."""
    bench.bus.emit(bench.message(topic))


@pytest.mark.parametrize(
    "query",
    [
        lambda t: t.one("test.twice"),
        lambda t: t.one("test.absent"),
        lambda t: t.one("test.once", n=True),
        lambda t: t.some("test.once", n=2),
        lambda t: t.none("test.absent", "test.on*"),
        lambda t: t.every("test.absent", lambda message: True),
        lambda t: t.every("test.twice", lambda message: False),
        lambda t: t.in_order("test.twice", "test.once"),
        lambda t: t.in_order("test.once", "test.once"),
        lambda t: t.in_order("test.once", "test.absent"),
        lambda t: t.one("test.once").data["missing"],
        lambda t: t.one("test.once").session,
        lambda t: t.end,
    ],
)
def test_a_wrong_expectation_is_an_assertion_failure(query):
    with pytest.raises(AssertionError, match=r"expected .*, saw "):
        query(trace_of("test.once", "test.twice", "test.twice"))


def test_a_misspelt_topic_is_refused_rather_than_found_absent():
    trace_of().none("ovos.utterance.handled")
    with pytest.raises(ValueError, match="no catalogue has"):
        trace_of().none("ovos.utterance.handeld")


@pytest.mark.parametrize(
    "view",
    [
        lambda trace, bench: trace,
        lambda trace, bench: trace.where(lambda message: True),
        lambda trace, bench: trace.before(trace.one("test.early")),
        lambda trace, bench: trace.after(trace.one("test.early")),
        lambda trace, bench: trace.of_session(bench.session_id),
    ],
)
def test_absence_is_not_judged_before_the_trace_has_settled(bench, view):
    def slow():
        answer(bench, "test.early")
        time.sleep(1)
        answer(bench, "test.late")

    pending = bench.begin(slow)

    with pytest.raises(RuntimeError, match="settled"):
        view(pending.so_far, bench).none("test.late")
    view(pending.finish(), bench).none("test.absent")


def test_calls_fail_the_test_on_the_wrong_kind_of_answer():
    with pytest.raises(AssertionError, match="to return"):
        call(int, "x")
    with pytest.raises(AssertionError, match="to raise"):
        refused(int, "1")


def test_what_the_test_and_its_actors_send_is_not_in_the_trace(bench):
    bench.on("test.ping", lambda ping: bench.send(ping.reply("test.actor")))
    bench.bus.on("test.ping", lambda ping: answer(bench, "test.component"))

    assert [message.topic for message in bench.emit("test.ping")] == ["test.component"]


def test_a_subscriber_cannot_edit_the_senders_message(bench):
    bench.bus.on("test.ping", lambda ping: ping.data.update(edited=True))
    ping = bench.message("test.ping", {"edited": False})

    bench.emit(ping)

    assert ping.data == {"edited": False}


def test_a_trace_waits_for_threads_executors_and_timers_and_orders_them_by_their_delays(bench):
    def slowly():
        time.sleep(1)
        answer(bench, "test.thread")

    def provoke():
        threading.Thread(target=slowly).start()
        threading.Timer(0.5, answer, [bench, "test.timer"]).start()
        pool.submit(answer, bench, "test.job")

    with ThreadPoolExecutor(1) as pool:
        trace = bench.do(provoke)

    assert [(m.topic, m.at) for m in trace] == [
        ("test.job", 0),
        ("test.timer", 0.5),
        ("test.thread", 1),
    ]


@pytest.mark.parametrize(("workers", "ends"), [(1, [2, 4, 6]), (2, [2, 2, 4]), (3, [2, 2, 2])])
def test_time_passes_while_a_job_is_queued_behind_waiting_workers(bench, workers, ends):
    def slowly():
        time.sleep(2)
        answer(bench, "test.job")

    with ThreadPoolExecutor(workers) as pool:
        bench.do(lambda: [job.result() for job in [pool.submit(slowly) for _ in ends]])

    assert [message.at for message in bench.everything().all("test.job")] == ends


def test_a_trace_waits_for_a_service_thread_that_it_woke(bench):
    asked = threading.Event()

    def service():
        asked.wait()
        answer(bench, "test.served")

    bench.do(threading.Thread(target=service).start)

    bench.do(asked.set).one("test.served")


def test_a_long_timer_fires_only_when_its_time_has_passed(bench):
    before = time.time()
    assert not list(bench.do(threading.Timer(3600, answer, [bench, "test.late"]).start))
    assert not list(bench.elapse(3599))

    bench.elapse(1).one("test.late")
    assert time.time() - before >= 3600


def test_a_call_that_never_returns_is_an_error_that_shows_where(bench):
    gate = threading.Event()
    bench.cleanup.callback(gate.set)

    def wait_for_ever():
        gate.wait()

    with pytest.raises(StuckError, match="wait_for_ever"):
        bench.do(wait_for_ever)


def test_a_bug_in_an_actor_is_an_error_not_a_gap(bench):
    bench.on("test.ping", lambda ping: 1 / 0)
    bench.emit("test.ping")

    with pytest.raises(RuntimeError, match="actor's script"):
        bench.cleanup.close()


def test_the_standard_library_is_left_as_it_was(isolated_xdg):
    def patchable():
        thread = threading.Thread
        return time.sleep, time.monotonic, thread.start, thread.join, threading.Condition.wait

    before = patchable()
    driver = Bench("a test", isolated_xdg)
    with driver.cleanup:
        driver.elapse(86400)
        moved = time.time()
        assert patchable() != before

    assert patchable() == before
    assert time.time() < moved - 80000


def test_a_plugin_that_does_not_load_fails_the_boot(isolated_xdg):
    core = Core("a test", isolated_xdg)
    core.use_pipeline("no-such-plugin")

    with core.cleanup, pytest.raises(BootError, match="no-such-plugin"):
        core.say("hello")
