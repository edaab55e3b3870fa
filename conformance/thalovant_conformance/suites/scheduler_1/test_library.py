"""The client library, against a scheduler that answers as told."""

import os
import time
from datetime import datetime, timedelta, timezone
from unittest import mock

import pytest

from thalovant_conformance.drivers.calls import call, refused
from thalovant_conformance.drivers.components.intent_context import need_parameter
from thalovant_conformance.drivers.components.scheduler import (
    LIBRARY,
    OWNER,
    TICK,
    client_library,
    moment,
)

clause = pytest.mark.clause
pytestmark = pytest.mark.needs(LIBRARY)

SCHEDULE = "ovos.scheduler.schedule"
ACCEPTED = {"ok": True, "existed": True, "record": {}, "state": {}, "schedules": []}
each_request = pytest.mark.parametrize("verb", ["schedule", "cancel", "get", "list"])


@pytest.fixture
def library(bench):
    return client_library(bench)


def answering(bench, answer=ACCEPTED, *, after=0):
    def react(request):
        bench.later(after, lambda: bench.send(request.response(answer)))

    for verb in ("schedule", "cancel", "get", "list"):
        bench.on(f"ovos.scheduler.{verb}", react)


def handler(bench, name):
    return lambda message: bench.note(f"@{name}")


def make(library, verb):
    if verb == "schedule":
        return library.schedule("tick", in_seconds=5)
    return library.list() if verb == "list" else getattr(library, verb)("x")


@clause("SCHEDULER-1/8/library-awaits-responses")
@each_request
def test_call_returns_only_with_the_answer(bench, library, verb):
    answering(bench, after=0.3)

    trace = bench.do(lambda: (make(library, verb), bench.note("@returned")))

    asked, returned = trace.one(f"ovos.scheduler.{verb}"), trace.one("@returned")
    assert returned.at - asked.at == pytest.approx(0.3)


@clause("SCHEDULER-1/8/library-awaits-responses", "SCHEDULER-1/8/library-exposes-list")
def test_answer_to_another_component_is_not_taken_for_ones_own(bench, library):
    theirs = {"ok": True, "skill_id": "b.test", "schedules": [{"record": {"id": "theirs"}}]}
    passing = bench.message("ovos.scheduler.list.response", theirs, skill_id="b.test")
    bench.on("ovos.scheduler.list", lambda _: bench.later(0.1, lambda: bench.send(passing)))
    answering(bench, after=0.3)

    assert call(bench.result_of, library.list) == []


@clause("SCHEDULER-1/8/library-surfaces-failures")
@each_request
def test_refusal_reaches_the_caller(bench, library, verb):
    answering(bench, {"ok": False, "error": "bad_event", "reason": "as scripted"})

    assert "bad_event" in str(refused(bench.result_of, lambda: make(library, verb)))


@clause("SCHEDULER-1/8/library-surfaces-failures")
def test_refusal_is_not_hidden_by_another_components_success(bench, library):
    theirs = {**ACCEPTED, "id": "theirs", "skill_id": "b.test"}
    passing = bench.message(f"{SCHEDULE}.response", theirs, skill_id="b.test")
    bench.on(SCHEDULE, lambda _: bench.later(0.1, lambda: bench.send(passing)))
    answering(bench, {"ok": False, "error": "bad_event", "reason": "as scripted"}, after=0.3)

    assert "bad_event" in str(refused(bench.result_of, lambda: make(library, "schedule")))


@clause("SCHEDULER-1/8/library-accepts-aware-datetimes")
def test_aware_datetime_keeps_its_moment(bench, library):
    answering(bench)
    when = datetime(2040, 5, 6, 7, 8, tzinfo=timezone(timedelta(hours=5, minutes=45)))

    trace = bench.do(lambda: call(library.schedule, "tick", at=when))

    assert moment(trace.one(SCHEDULE).data["at"]) == when


@clause("SCHEDULER-1/8/library-handles-naive-datetimes")
def test_naive_datetime_is_never_read_in_the_processs_zone(bench):
    bench.configure({"location": {"timezone": {"code": "Asia/Tokyo"}}})
    library = client_library(bench)
    answering(bench)
    bench.cleanup.callback(time.tzset)
    bench.cleanup.enter_context(mock.patch.dict(os.environ, TZ="America/Chicago"))
    time.tzset()
    naive = datetime.fromisoformat("2040-05-06T07:08:00")

    def offer():
        try:
            library.schedule("tick", at=naive)
        except (TypeError, ValueError):
            bench.note("@refused")

    trace = bench.do(offer)

    sent = [moment(request.data["at"]) for request in trace.all(SCHEDULE)]
    in_tokyo = datetime.fromisoformat("2040-05-06T07:08:00+09:00")
    assert sent == ([] if trace.all("@refused") else [in_tokyo])


@clause("SCHEDULER-1/8/library-handles-naive-datetimes")
def test_naive_datetime_is_read_in_the_zone_given_with_it(bench, library):
    need_parameter(library.schedule, "zone")
    answering(bench)
    naive = datetime.fromisoformat("2040-05-06T07:08:00")

    def offer():
        try:
            library.schedule("tick", every={"seconds": 5}, until=naive, zone="Asia/Tokyo")
            library.schedule("tock", at=naive, zone="Asia/Tokyo")
        except (TypeError, ValueError):
            bench.note("@refused")

    trace = bench.do(offer)

    sent = [moment(r.data.get("at") or r.data["until"]) for r in trace.all(SCHEDULE)]
    in_tokyo = datetime.fromisoformat("2040-05-06T07:08:00+09:00")
    assert sent == ([] if trace.all("@refused") else [in_tokyo] * 2)


@clause("SCHEDULER-1/8/library-subscribes-first")
def test_fire_that_beats_the_answer_is_heard(bench, library):
    bench.on(SCHEDULE, lambda request: bench.send(request.forward(request.data["event"])))
    answering(bench)

    bench.do(lambda: library.schedule("tick", handler(bench, "ran"), in_seconds=5)).one("@ran")


@clause("SCHEDULER-1/8/library-exposes-list")
def test_library_lists_the_components_schedules(bench, threaded, library):
    threaded.start()
    for name in "xy":
        bench.do(lambda name=name: library.schedule(name, in_seconds=500, schedule_id=name))

    pairs = call(bench.result_of, library.list)

    assert sorted(pair["record"]["id"] for pair in pairs or []) == ["x", "y"]


@clause("SCHEDULER-1/8/library-keeps-routing-out-of-body")
def test_routing_stays_in_the_context(bench, library):
    answering(bench)
    bench.bus.on("test.ask", lambda message: library.schedule("tick", in_seconds=5, data={"n": 1}))

    body = bench.emit("test.ask", source="sat-7", destination="hub").one(SCHEDULE).data

    assert [key for key in ("context", "session", "source", "destination") if key in body] == []
    assert body["data"] == {"n": 1}


@clause("SCHEDULER-1/8/default-id-from-stable-names")
def test_default_id_does_not_depend_on_the_handler(bench):
    def old_name(message): ...
    def new_name(message): ...

    answering(bench)
    for function in (old_name, new_name):
        bench.do(lambda f=function: client_library(bench).schedule("tick", f, in_seconds=5))

    ids = [request.data["id"] for request in bench.everything().some(SCHEDULE)]
    assert ids == ids[:1] * 2


@clause("SCHEDULER-1/8/cancel-removes-handler")
def test_cancelled_handler_hears_no_more(bench, library):
    answering(bench)
    ran = handler(bench, "ran")
    schedule_id = bench.result_of(lambda: library.schedule("tick", ran, every={"seconds": 5}))
    bench.emit(TICK, skill_id=OWNER).one("@ran")

    bench.do(lambda: library.cancel(schedule_id))

    bench.emit(TICK, skill_id=OWNER).none("@ran")


@clause("SCHEDULER-1/8/cancel-removes-handler")
def test_handler_of_a_cancelled_one_shot_never_runs(bench, library):
    answering(bench)
    for name in ("tick", "tock"):
        bench.do(lambda n=name: library.schedule(n, handler(bench, n), in_seconds=5, schedule_id=n))

    bench.do(lambda: library.cancel("tick"))

    bench.emit(TICK, skill_id=OWNER).none("@tick")
    bench.emit(f"{OWNER}.tock", skill_id=OWNER).one("@tock")


@clause("SCHEDULER-1/8/replacement-leaves-one-handler")
def test_replacement_takes_over_from_the_old_handler(bench, library):
    answering(bench)
    for one in (handler(bench, "old"), handler(bench, "new")):
        bench.do(lambda f=one: library.schedule("tick", f, every={"seconds": 5}, schedule_id="x"))

    trace = bench.emit(TICK, skill_id=OWNER)

    trace.one("@new")
    trace.none("@old")


@clause("SCHEDULER-1/8/replacement-leaves-one-handler")
def test_replacement_under_another_event_drops_the_old_handler(bench, library):
    answering(bench)
    for name in ("tick", "tock"):
        bench.do(
            lambda n=name: library.schedule(n, handler(bench, n), in_seconds=5, schedule_id="x")
        )

    bench.emit(TICK, skill_id=OWNER).none("@tick")
    bench.emit(f"{OWNER}.tock", skill_id=OWNER).one("@tock")
