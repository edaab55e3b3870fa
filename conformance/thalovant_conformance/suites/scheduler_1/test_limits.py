"""The least and the greatest values that a record, a report and a calendar allow."""

import json
from datetime import datetime, timedelta

import pytest

from thalovant_conformance.drivers.components.scheduler import (
    MISSED,
    OWNER,
    TICK,
    at,
    dues,
    moment,
    second,
)

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("A record is judged without its session.")

DAY = 86400
SERIES = {"every": {"seconds": 100, "start": at(100)}}
SKIPPING = {**SERIES, "misfire": "skip", "grace_s": 10}
IN_RANGE = [
    *({**SERIES, "grace_s": grace} for grace in (0, 0.0, 0.25, 1, DAY)),
    *({**SERIES, "count": count} for count in (1, 2, 1000)),
    *({**SERIES, "misfire": policy} for policy in ("late", "skip")),
    *({**SERIES, "ephemeral": flag} for flag in (True, False)),
    *({kind: {"seconds": seconds}} for kind in ("in", "every") for seconds in (0.25, 1, 1.0)),
    {**SERIES, "data": {}},
    {**SERIES, "id": "0"},
    {"local": {"time": "00:00:00", "zone": "UTC", "days": ["sun"]}},
]
instant = datetime.fromisoformat


def seconds(instants):
    return [second(one) for one in instants]


def due_moments(trace):
    return [moment(fire.context["scheduler"]["due"]) for fire in trace.all(TICK)]


def whole_seconds(moments):
    return [one.replace(microsecond=0) for one in moments]


@clause("SCHEDULER-1/3.1/optional-fields-are-validated")
def test_value_at_the_edge_of_its_range_is_accepted(scheduler):
    assert [fields for fields in IN_RANGE if not scheduler.offer_record(fields)["ok"]] == []


@clause("SCHEDULER-1/3.1/optional-fields-are-validated")
def test_value_just_outside_its_range_is_refused(scheduler):
    outside = [{**SERIES, "grace_s": -0.25}, {**SERIES, "count": -1}, {"in": {"seconds": 0}}]

    assert [fields for fields in outside if scheduler.offer_record(fields)["ok"]] == []


@clause("SCHEDULER-1/3.1/at-fires-once")
def test_one_shot_with_no_grace_fires(scheduler):
    scheduler.schedule({"at": at(10), "grace_s": 0})

    assert dues(scheduler.elapse(20)) == [10]


@clause("SCHEDULER-1/4.3/misfire-is-lateness-past-grace")
def test_no_grace_is_not_the_default_grace(scheduler):
    for name, grace in (("none", 0), ("half", 0.5)):
        scheduler.schedule({**SKIPPING, "id": name, "grace_s": grace})

    trace = scheduler.stall(100.25)

    assert trace.one(TICK).context["scheduler"]["id"] == "half"
    assert trace.one(MISSED).data["id"] == "none"


@clause("SCHEDULER-1/3.1/field-defaults")
def test_default_grace_is_a_minute_to_the_second(scheduler):
    scheduler.schedule({"id": "just", "at": at(10.5)})
    scheduler.schedule({"id": "past", "at": at(10)})

    assert scheduler.stall(70.5).one(MISSED).data["id"] == "past"


@clause("SCHEDULER-1/3.4.1/period-occurrences")
def test_period_may_be_under_a_second(scheduler):
    scheduler.schedule({"every": {"seconds": 0.25, "start": at(5)}, "count": 4})

    assert dues(scheduler.elapse(10)) == [5, 5.25, 5.5, 5.75]


@clause("SCHEDULER-1/3.4.1/period-occurrences")
def test_start_that_is_given_outranks_the_stored_one(scheduler):
    scheduler.schedule(SERIES)

    scheduler.schedule({"every": {"seconds": 100, "start": at(30)}})

    assert dues(scheduler.elapse(150)) == [30, 130]


@clause("SCHEDULER-1/3.1/until-ends-series")
def test_until_may_be_the_first_occurrence_of_any_series(scheduler):
    scheduler.schedule({"every": {"seconds": 50}, "until": at(50)})
    scheduler.schedule({"id": "y", "local": {"time": "12:01", "zone": "UTC"}, "until": at(60)})

    assert dues(scheduler.elapse(2 * DAY)) == [50, 60]


@clause("SCHEDULER-1/6.1/event-name-part")
def test_name_may_be_one_letter_or_have_dots(scheduler):
    events = [f"{OWNER}.{name}" for name in ("x", "x.y", OWNER)]

    answers = [scheduler.offer_record({**SERIES, "event": event}) for event in events]

    assert [answer.get("error") for answer in answers] == [None] * 3


@clause("SCHEDULER-1/6.1/event-name-part")
def test_colon_may_neither_begin_nor_end_a_name(scheduler):
    events = [f"{OWNER}.{name}" for name in (":", ":x", "x:")]

    answers = [scheduler.offer_record({**SERIES, "event": event}) for event in events]

    assert [answer.get("error") for answer in answers] == ["bad_event"] * 3


@clause("SCHEDULER-1/3.5/context-stored-verbatim")
@pytest.mark.in_process("a context of an exact size")
def test_context_as_large_as_the_largest_data_is_stored(scheduler):
    context = {"skill_id": OWNER, "session": {"session_id": "s"}, "list": [0] * 100, "pad": ""}
    context["pad"] = "x" * (16384 - len(json.dumps(context, separators=(",", ":"))))

    scheduler.schedule(SERIES, **context)

    assert scheduler.ask("get", {"id": "x"})["record"]["context"] == context


@clause("SCHEDULER-1/4.3/missed-payload")
def test_report_lists_a_hundred_misses(scheduler):
    scheduler.schedule(SKIPPING)

    report = scheduler.stall(10_050).one(MISSED).data

    assert seconds(report["missed"]) == list(range(100, 10_001, 100))


@clause("SCHEDULER-1/4.1/state-tracks-fires-and-misses")
def test_state_lists_a_hundred_misses(scheduler):
    scheduler.schedule(SKIPPING)

    scheduler.stall(10_050)

    assert seconds(scheduler.state()["missed"]) == list(range(100, 10_001, 100))


@clause("SCHEDULER-1/3.4.2/local-occurrences")
@pytest.mark.parametrize(
    ("zone", "expected"),
    [
        ("Pacific/Kiritimati", ["2031-12-31T00:05:09+14:00", "2032-01-01T00:05:09+14:00"]),
        ("Pacific/Pago_Pago", ["2032-02-28T23:55:09-11:00", "2032-02-29T23:55:09-11:00"]),
        ("Europe/Lisbon", ["2031-03-29T07:30:09+00:00", "2031-03-30T07:30:09+01:00"]),
        ("Europe/Lisbon", ["2031-10-25T07:30:09+01:00", "2031-10-26T07:30:09+00:00"]),
    ],
    ids=["new-year", "leap-day", "short-day", "long-day"],
)
def test_time_of_day_holds_from_one_day_to_an_unusual_next(scheduler, zone, expected):
    scheduler.starts_at = instant(expected[0]) - timedelta(hours=1)
    scheduler.schedule({"local": {"time": expected[0][11:19], "zone": zone}})

    assert due_moments(scheduler.elapse(DAY + 3 * 3600)) == [instant(one) for one in expected]


@clause("SCHEDULER-1/3.4.2/dst-gap")
@pytest.mark.parametrize(
    ("zone", "times", "gap_ends"),
    [
        ("Europe/Lisbon", ["01:00", "01:00:01", "01:59:59"], "2031-03-30T02:00:00+01:00"),
        ("Australia/Lord_Howe", ["02:00", "02:10", "02:29:59"], "2031-10-05T02:30:00+11:00"),
        ("America/Nuuk", ["23:00", "23:40", "23:59:59"], "2031-03-30T00:00:00-01:00"),
    ],
    ids=["hour", "half-hour", "to-midnight"],
)
def test_every_skipped_time_occurs_in_the_second_that_ends_the_gap(
    scheduler, zone, times, gap_ends
):
    scheduler.starts_at = instant(gap_ends) - timedelta(hours=12)
    for time in times:
        rule = {"time": time, "zone": zone, "days": ["sat", "sun"]}
        scheduler.schedule({"id": time, "local": rule})

    trace = scheduler.elapse(15 * 3600)

    assert whole_seconds(due_moments(trace)) == [instant(gap_ends)] * 3


@clause("SCHEDULER-1/3.4.2/dst-overlap")
def test_first_and_last_repeated_times_occur_the_first_time(scheduler):
    scheduler.starts_at = instant("2031-11-01T23:00:00-07:00")
    times = ["01:00:00", "01:59:59"]
    for time in times:
        scheduler.schedule({"id": time, "local": {"time": time, "zone": "America/Los_Angeles"}})

    trace = scheduler.elapse(8 * 3600)

    assert due_moments(trace) == [instant(f"2031-11-02T{time}-07:00") for time in times]
