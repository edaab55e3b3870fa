"""The client library, against the real scheduler."""

import pytest

from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.scheduler import LIBRARY, OWNER, client_library
from thalovant_conformance.probes import guard

clause = pytest.mark.clause
pytestmark = pytest.mark.needs(LIBRARY)


@pytest.fixture
def library(bench, threaded):
    threaded.start()
    return client_library(bench)


@clause("SCHEDULER-1/8/library-subscribes-first")
def test_handler_hears_every_occurrence_of_a_series(bench, library):
    def schedule():
        library.schedule("tick", lambda fire: bench.note("@ran"), every={"seconds": 2})

    call(bench.result_of, schedule)

    assert len(bench.elapse(7).all("@ran")) == 3


@clause("SCHEDULER-1/8/library-awaits-responses")
def test_request_is_the_owners_wherever_it_is_made(bench, library):
    def schedule(name, **options):
        library.schedule(name, in_seconds=500, schedule_id=name, **options)

    bench.bus.on("test.ask", lambda message: schedule("handler"))
    bench.emit("test.ask", skill_id="b.test")
    call(bench.result_of, lambda: schedule("bare"))
    call(bench.result_of, lambda: schedule("given", context={"source": "sat-7"}))

    for name in ("handler", "bare", "given"):
        assert call(bench.result_of, lambda name=name: library.get(name)), name
        assert call(bench.result_of, lambda name=name: library.cancel(name)), name
        assert not call(bench.result_of, lambda name=name: library.get(name)), name


@clause("SCHEDULER-1/8/library-subscribes-first")
def test_handler_given_with_another_event_is_subscribed_to_it(bench, library):
    if not hasattr(library, "reschedule"):
        guard("reschedule", "the library cannot change one part of a schedule")

    def schedule():
        library.schedule("tick", lambda fire: None, in_seconds=5, schedule_id="x")
        library.reschedule("x", event="tock", handler=lambda fire: bench.note("@ran"))

    call(bench.result_of, schedule)

    trace = bench.elapse(7)
    trace.one(f"{OWNER}.tock")
    trace.one("@ran")


@clause("SCHEDULER-1/8/library-keeps-routing-out-of-body")
def test_stored_context_does_not_go_back_in_the_body_of_a_change(bench, library):
    if not hasattr(library, "reschedule"):
        guard("reschedule", "the library cannot change one part of a schedule")
    route = {"source": "sat-7", "destination": "hub", "session": {"session_id": bench.session_id}}
    bench.do(lambda: library.schedule("tick", in_seconds=500, schedule_id="x", context=route))

    bench.do(lambda: library.reschedule("x", data={"n": 1}))

    for request in bench.everything().some("ovos.scheduler.schedule", data={"n": 1}):
        assert [key for key in ("context", *route) if key in request.data] == []
