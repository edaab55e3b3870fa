"""Each part of a record has its effect when it is given through the client library."""

from datetime import timedelta
from functools import partial

import pytest

from thalovant_conformance.drivers.calls import call, refused
from thalovant_conformance.drivers.components.scheduler import (
    LIBRARY,
    MISSED,
    OWNER,
    START,
    TICK,
    at,
    client_library,
    dues,
    second,
)
from thalovant_conformance.probes import guard

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.needs(LIBRARY),
    pytest.mark.one_session("An option is passed on without the session."),
]

DAY = 86400
EVERY = {"seconds": 100, "start": at(100)}
#: Each kind of timing, and when it falls due in the first 250 s.
TIMINGS = {
    "at": ({"at": START + timedelta(seconds=30)}, [30]),
    "in": ({"in_seconds": 40}, [40]),
    "every": ({"every": EVERY}, [100, 200]),
    "local": ({"local": {"time": "21:01", "zone": "Asia/Tokyo"}}, [60]),
}
REMOTE = {"source": "sat-7", "destination": "hub", "custom": {"deep": [1]}}


def changer(library):
    if not hasattr(library, "reschedule"):
        guard("reschedule", "the library cannot change one part of a schedule")
    return library.reschedule


@pytest.fixture
def library(scheduler):
    return client_library(scheduler)


@pytest.fixture(params=["given", "kept", "changed"])
def schedule(request, library):
    """The options come with the schedule, outlast a change of its data, or are the change."""

    def make(**options):
        if request.param == "given":
            call(library.schedule, "tick", schedule_id="x", **options)
        elif request.param == "kept":
            call(library.schedule, "tick", schedule_id="x", **options)
            call(changer(library), "x", data=options.get("data", {"n": 2}))
        else:
            call(library.schedule, "tick", schedule_id="x", in_seconds=7)
            call(changer(library), "x", **options)

    return make


@pytest.mark.parametrize(
    "kind",
    [
        pytest.param("at", marks=clause("SCHEDULER-1/3.1/at-fires-once")),
        pytest.param("in", marks=clause("SCHEDULER-1/3.4.3/delay-from-acceptance")),
        pytest.param("every", marks=clause("SCHEDULER-1/3.4.1/period-occurrences")),
        pytest.param("local", marks=clause("SCHEDULER-1/3.4.2/local-occurrences")),
    ],
)
def test_timing_decides_the_occurrences(scheduler, schedule, kind):
    timing, expected = TIMINGS[kind]
    schedule(**timing)

    assert dues(scheduler.elapse(250)) == expected


@clause("SCHEDULER-1/4.3/skip-fires-nothing")
def test_skip_drops_what_was_missed(scheduler, schedule):
    schedule(every=EVERY, misfire="skip")

    assert dues(scheduler.stall(290)) == []
    assert dues(scheduler.elapse(20)) == [300]


@clause("SCHEDULER-1/4.3/late-fires-latest-once")
def test_late_fires_the_newest_miss(scheduler, schedule):
    schedule(every=EVERY, misfire="late")

    assert dues(scheduler.stall(290)) == [200]


@clause("SCHEDULER-1/4.3/misfire-is-lateness-past-grace")
@pytest.mark.parametrize(("grace", "reports"), [(0, 1), (95, 0)], ids=["none", "long"])
def test_grace_decides_what_is_missed(scheduler, schedule, grace, reports):
    schedule(every=EVERY, grace_s=grace)

    trace = scheduler.stall(100.5 if reports else 190)

    assert (dues(trace), len(trace.all(MISSED))) == ([100], reports)


@clause("SCHEDULER-1/3.1/until-ends-series")
def test_until_ends_the_series(scheduler, schedule):
    schedule(every=EVERY, until=START + timedelta(seconds=250))

    assert dues(scheduler.elapse(500)) == [100, 200]


@clause("SCHEDULER-1/3.1/count-limits-series")
def test_count_ends_the_series(scheduler, schedule):
    schedule(every=EVERY, count=2)

    assert dues(scheduler.elapse(500)) == [100, 200]


@clause("SCHEDULER-1/5.3/ephemeral-is-never-saved")
def test_ephemeral_schedule_is_gone_after_a_restart(scheduler, schedule):
    schedule(every=EVERY, ephemeral=True)
    assert scheduler.listed() == ["x"]

    scheduler.restart()

    assert scheduler.listed() == []


@clause("SCHEDULER-1/3.1/field-defaults")
def test_options_that_are_left_out_have_their_defaults(scheduler, library):
    call(library.schedule, "tick", every={"seconds": 1000})
    scheduler.restart()

    in_time, too_late = scheduler.stall(1060), scheduler.stall(1000.5)

    assert in_time.one(TICK).data == {}
    in_time.none(MISSED)
    too_late.some(MISSED)
    too_late.one(TICK)


@clause("SCHEDULER-1/4.2/fire-has-event-and-data")
def test_data_comes_with_the_fire(scheduler, schedule):
    schedule(every=EVERY, data={"deep": [1]})

    assert scheduler.elapse(101).one(TICK).data == {"deep": [1]}


@clause("SCHEDULER-1/4.2/fire-has-event-and-data")
def test_change_of_timing_leaves_the_data(scheduler, library):
    call(library.schedule, "tick", schedule_id="x", in_seconds=500, data={"n": 1})

    call(changer(library), "x", in_seconds=5)

    assert scheduler.elapse(6).one(TICK).data == {"n": 1}


@clause("SCHEDULER-1/4.2/fire-has-event-and-data")
def test_event_that_is_named_in_full_fires_under_that_name(scheduler, library):
    call(library.schedule, TICK, in_seconds=5)

    scheduler.elapse(6).one(TICK)


@clause("SCHEDULER-1/4.2/fire-replays-context")
def test_context_comes_with_the_fire(scheduler, schedule):
    schedule(every=EVERY, context=REMOTE)

    fire = scheduler.elapse(101).one(TICK)

    assert {key: fire.context[key] for key in REMOTE} == REMOTE


@clause("SCHEDULER-1/4.2/fire-replays-context")
def test_schedule_made_in_a_handler_fires_back_at_the_asker(scheduler, library):
    scheduler.bus.on("test.ask", lambda message: library.schedule("tick", in_seconds=5))
    scheduler.emit("test.ask", **REMOTE)

    fire = scheduler.elapse(6).one(TICK)

    assert {key: fire.context[key] for key in REMOTE} == REMOTE
    assert fire.session["session_id"] == scheduler.session_id


@clause("SCHEDULER-1/4.1/replacement-is-atomic")
@pytest.mark.parametrize("new", TIMINGS)
def test_new_timing_takes_the_place_of_any_other(scheduler, library, new):
    timing, expected = TIMINGS[new]
    for old, (old_timing, _) in TIMINGS.items():
        call(library.schedule, "tick", schedule_id=old, **old_timing)
        call(changer(library), old, **timing)

    assert sorted(dues(scheduler.elapse(250))) == sorted(expected * len(TIMINGS))


@clause("SCHEDULER-1/3.4.1/replacement-keeps-anchor")
def test_change_of_data_leaves_a_period_in_phase(scheduler, library):
    call(library.schedule, "tick", schedule_id="x", every={"seconds": 100})
    scheduler.elapse(130)

    call(changer(library), "x", data={"n": 2})

    assert dues(scheduler.elapse(200)) == [200, 300]


@clause("SCHEDULER-1/3.1/at-fires-once")
def test_one_shot_that_is_changed_as_it_falls_due_still_fires(scheduler, library):
    call(library.schedule, "tick", schedule_id="x", **TIMINGS["at"][0])
    scheduler.clock.skip(30.1)

    call(changer(library), "x", data={"n": 2})

    assert dues(scheduler.stall(1)) == [30]


@clause("SCHEDULER-1/3.3/identity-is-owner-and-id")
def test_only_the_same_id_replaces_a_schedule(scheduler, library):
    for name, seconds in (("x", 10), ("y", 20), ("x", 30)):
        call(library.schedule, "tick", schedule_id=name, in_seconds=seconds)

    assert dues(scheduler.elapse(40)) == [20, 30]


@clause("SCHEDULER-1/4.1/cancel-deletes")
def test_schedule_with_no_id_of_its_own_is_cancelled_by_the_one_returned(scheduler, library):
    names = ["a", "b", "ab", "bb"]
    ids = [call(library.schedule, name, in_seconds=5) for name in names]

    call(library.cancel, ids[2])

    trace = scheduler.elapse(6)
    assert [name for name in names if trace.all(f"{OWNER}.{name}")] == ["a", "b", "bb"]


@clause("SCHEDULER-1/4.1/get-returns-record-and-state")
def test_get_hands_over_the_record_and_its_state(library):
    call(library.schedule, "tick", schedule_id="x", every=EVERY)
    call(library.schedule, "tock", schedule_id="y", in_seconds=5)

    pair = call(library.get, "x") or {}

    assert pair.get("record", {}).get("event") == TICK
    assert second(pair.get("state", {}).get("next")) == 100


@clause("SCHEDULER-1/8/library-subscribes-first")
@pytest.mark.parametrize(("kind", "fires"), [("at", 1), ("in", 1), ("local", 3)])
def test_handler_is_given_each_fire_also_after_a_change(scheduler, library, kind, fires):
    ran = partial(scheduler.note, "@ran")
    timing = TIMINGS[kind][0]
    call(library.schedule, "tick", lambda fire: ran(fire.data), schedule_id="x", **timing)

    call(changer(library), "x", data={"n": 2})

    assert len(scheduler.elapse(3 * DAY).all("@ran", n=2)) == fires


@clause("SCHEDULER-1/8/library-subscribes-first")
@pytest.mark.parametrize("cancelled", ["tock", "tick"], ids=["own_event", "shared_event"])
def test_handler_is_subscribed_for_a_change_after_another_is_cancelled(
    scheduler, library, cancelled
):
    ran = partial(scheduler.note, "@ran")
    call(library.schedule, "tick", lambda fire: ran(fire.data), schedule_id="x", in_seconds=500)
    call(library.schedule, cancelled, lambda fire: None, schedule_id="y", in_seconds=500)
    call(library.cancel, "y")

    call(changer(library), "x", in_seconds=1)

    trace = scheduler.elapse(2)
    trace.one(TICK)
    trace.one("@ran")


@clause("SCHEDULER-1/8/library-subscribes-first")
def test_handler_that_raises_stays_subscribed(scheduler, library):
    def ring(fire):
        scheduler.note("@ran")
        raise RuntimeError("as scripted")

    call(library.schedule, "tick", ring, every=EVERY)

    assert len(scheduler.elapse(250).all("@ran")) == 2


@clause("SCHEDULER-1/8/library-surfaces-failures")
def test_change_that_the_scheduler_refuses_reaches_the_caller(library):
    call(library.schedule, "tick", schedule_id="x", every=EVERY)

    assert "bad_recurrence" in str(refused(changer(library), "x", every={"seconds": 0}))
