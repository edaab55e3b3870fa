"""Valid records at the edge of what is allowed."""

import json
from datetime import datetime

import pytest

from thalovant_conformance.drivers.components.scheduler import TICK, at, dues, moment, second

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("A record is judged without its session.")

DAY = 86400


@clause("SCHEDULER-1/3.4.2/local-occurrences")
def test_each_day_of_the_week_has_its_name(scheduler):
    # The clock starts on a Wednesday noon.
    for days_on, day in enumerate(["wed", "thu", "fri", "sat", "sun", "mon", "tue"]):
        answer = scheduler.schedule({"local": {"time": "13:00", "zone": "UTC", "days": [day]}})

        assert second(answer["next"]) == days_on * DAY + 3600, day


@clause("SCHEDULER-1/3.4.2/local-occurrences")
def test_today_is_the_zones_own_day(scheduler):
    # Thursday at Greenwich is still Wednesday evening in Los Angeles.
    scheduler.starts_at = datetime.fromisoformat("2031-01-16T02:00:00+00:00")
    rule = {"time": "20:00", "zone": "America/Los_Angeles", "days": ["wed"]}

    answer = scheduler.schedule({"local": rule})

    assert moment(answer["next"]) == datetime.fromisoformat("2031-01-15T20:00:00-08:00")


@pytest.mark.parametrize(
    "timing",
    [
        pytest.param("at", marks=clause("SCHEDULER-1/3.1/at-fires-once")),
        pytest.param("every", marks=clause("SCHEDULER-1/3.4.1/period-occurrences")),
    ],
)
def test_instant_that_has_just_come_still_fires(scheduler, timing):
    for name, when in {"now": at(0), "inside-its-grace": at(-5)}.items():
        value = when if timing == "at" else {"seconds": 900, "start": when}
        scheduler.schedule({"id": name, timing: value})

    scheduler.stall(1)

    assert sorted(dues(scheduler.everything())) == [-5, 0]


@clause("SCHEDULER-1/4.1/list-returns-own-pairs")
def test_one_shot_that_is_overdue_can_be_listed(scheduler):
    scheduler.schedule({"at": at(5)})
    scheduler.clock.skip(10)

    assert scheduler.listed() in (["x"], [])


@clause("SCHEDULER-1/3.1/request-without-skill-id-is-invalid")
def test_empty_or_mistyped_name_is_none(scheduler):
    errors = [scheduler.ask("list", skill_id=name).get("error") for name in ("", 5)]

    assert errors == ["invalid_record"] * 2


@clause("SCHEDULER-1/3.4.1/period-occurrences")
def test_series_that_started_long_ago_goes_on_in_step(scheduler):
    answer = scheduler.schedule({"every": {"seconds": 1000, "start": at(-2300)}, "misfire": "skip"})

    assert second(answer["next"]) == 700
    assert dues(scheduler.stall(701)) == [700]


@clause("SCHEDULER-1/3.4.3/delay-from-acceptance")
def test_delay_may_be_under_a_second(scheduler):
    scheduler.schedule({"in": {"seconds": 0.5}})

    scheduler.stall(0.25).none(TICK)
    scheduler.stall(0.5).one(TICK)


@clause("SCHEDULER-1/3.1/data-size-cap")
def test_commas_and_colons_count_for_one_byte_each(scheduler):
    data = {"list": [0] * 100, **{f"key{n}": n for n in range(100)}, "pad": ""}
    data["pad"] = "x" * (16384 - len(json.dumps(data, separators=(",", ":"))))

    assert scheduler.offer_record({"at": at(10), "data": data})["ok"] is True


@clause("SCHEDULER-1/4/response-envelope", "SCHEDULER-1/4/error-codes-are-closed")
def test_huge_context_is_accepted_or_refused_in_good_form(scheduler):
    answer = scheduler.offer_record({"at": at(10)}, padding="x" * 20_000)

    if not answer["ok"]:
        assert answer["error"] in ("payload_too_large", "invalid_record", "internal")
        assert isinstance(answer["reason"], str)


@clause("SCHEDULER-1/4/response-envelope")
def test_refusal_for_the_schedulers_own_fault_or_a_contradiction_gives_a_reason(scheduler):
    faulty = [{}, {"at": at(5), "count": 1}, {"at": "soon"}, {"at": "2032-01-01T07:00:00"}]
    answers = [scheduler.offer_record(fields) for fields in faulty]
    answers.append(scheduler.ask("list", skill_id=None))
    with scheduler.store_unwritable():
        answers.append(scheduler.offer_record({"at": at(5)}))

    assert [isinstance(answer["reason"], str) for answer in answers] == [True] * 6


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        pytest.param(
            {"at": at(5), "in": {"seconds": 5}},
            "invalid_record",
            id="two-timings",
            marks=clause("SCHEDULER-1/3.1/exactly-one-timing-field"),
        ),
        pytest.param(
            {"at": at(5), "count": 1},
            "invalid_record",
            id="bounded-one-shot",
            marks=clause("SCHEDULER-1/3.1/bounds-only-for-recurrences"),
        ),
        pytest.param(
            {"at": "2032-01-01T07:00:00"},
            "bad_instant",
            id="no-offset",
            marks=clause("SCHEDULER-1/3.2/instant-needs-offset"),
        ),
    ],
)
def test_huge_context_does_not_change_the_error_of_a_faulty_record(scheduler, fields, error):
    assert scheduler.offer_record(fields, padding="x" * 20_000)["error"] == error
