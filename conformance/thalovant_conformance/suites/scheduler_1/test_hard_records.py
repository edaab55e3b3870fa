"""Each way in which a record can be wrong, the values just inside, and an unset clock."""

from datetime import datetime, timedelta, timezone

import pytest

from thalovant_conformance.drivers.components.scheduler import OWNER, TICK, at, dues, second

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("A record is judged without its session.")

ONCE = {"at": at(10)}
SERIES = {"every": {"seconds": 10}}
NOON = {"time": "12:00", "zone": "UTC"}
BAD_TIMES = [730, None, "7", "1:2:3:4", "a:b", "07:30:c", "24:00", "07:60", "07:30:60", "-1:30"]
BAD_RECURRENCES = [
    *({"local": {**NOON, "time": time}} for time in BAD_TIMES),
    *({"local": {**NOON, "zone": zone}} for zone in (5, "", "No/Where")),
    *({"local": {**NOON, "days": days}} for days in ("mon", [], ["mon", "xyz"])),
    *({"every": {"seconds": seconds}} for seconds in (None, "10", True, 0, -1)),
    {"local": {**NOON, "time": "13:00"}, "until": at(60)},
]
OTHERWISE_BAD = [
    {"local": "12:00"},
    {"every": 10},
    {"every": {"seconds": 10, "start": 5}},
    {"in": 5},
    *({"in": {"seconds": seconds}} for seconds in (None, "10", True, -1)),
    *({**SERIES, "count": count} for count in (0, True, "2")),
    *({**SERIES, "grace_s": grace} for grace in (-1, True, "60")),
    *({**ONCE, "event": event} for event in ("", 5)),
    {**SERIES, "until": 5},
    {**ONCE, "misfire": "never"},
    {**ONCE, "ephemeral": 1},
    {**ONCE, "data": "text"},
    {**ONCE, "id": ""},
]
CODES = {"bad_event", "bad_instant", "bad_recurrence", "invalid_record", "skill_id_mismatch"}


def refusals(scheduler):
    answers = [scheduler.offer_record(fields) for fields in BAD_RECURRENCES + OTHERWISE_BAD]
    scheduler.schedule(ONCE)
    for verb in ("get", "cancel"):
        answers.append(scheduler.ask(verb, {"id": "x"}, skill_id="b.test"))
        answers.append(scheduler.ask(verb, {"id": ""}))
    for stranger in ("*", "", 5):
        answers.append(scheduler.ask("get", {"id": "x"}, skill_id=stranger))
        answers.append(scheduler.ask("cancel", {"id": "x"}, skill_id=stranger))
    return answers


@clause("SCHEDULER-1/4/bad-recurrence")
def test_each_ill_formed_part_of_a_recurrence_is_named_so(scheduler):
    for fields in BAD_RECURRENCES:
        assert scheduler.offer_record(fields).get("error") == "bad_recurrence", fields


@clause("SCHEDULER-1/3.1/optional-fields-are-validated")
def test_no_mistyped_field_is_stored(scheduler):
    for fields in OTHERWISE_BAD:
        assert scheduler.offer_record(fields)["ok"] is False, fields
    assert scheduler.listed() == []


@clause("SCHEDULER-1/4/response-envelope")
def test_every_refusal_gives_a_reason(scheduler):
    for answer in refusals(scheduler):
        assert answer["ok"] is False
        assert isinstance(answer["reason"], str), answer


@clause("SCHEDULER-1/4/error-codes-are-closed")
def test_every_refusal_has_a_defined_code(scheduler):
    assert {answer["error"] for answer in refusals(scheduler)} <= CODES


@clause("SCHEDULER-1/4/exactly-one-response")
def test_request_with_a_huge_context_is_answered(scheduler):
    record = {"id": "x", "event": TICK, **ONCE}

    trace = scheduler.request("schedule", record, padding="x" * 20_000)

    trace.one("ovos.scheduler.schedule.response")


@clause("SCHEDULER-1/3.4.2/local-occurrences")
def test_first_and_last_readings_of_the_clock_are_times(scheduler):
    for time, seconds in {"12:00:07": 7, "23:59:59": 43199, "00:00": 43200}.items():
        assert second(scheduler.schedule({"local": {**NOON, "time": time}})["next"]) == seconds


@clause("SCHEDULER-1/3.1/count-limits-series", "SCHEDULER-1/3.1/until-ends-series")
def test_series_may_have_a_single_occurrence(scheduler):
    scheduler.schedule({"id": "counted", "every": {"seconds": 10, "start": at(5)}, "count": 1})
    scheduler.schedule({"every": {"seconds": 10, "start": at(7)}, "until": at(7)})

    assert dues(scheduler.elapse(30)) == [5, 7]


@clause("SCHEDULER-1/3.4.1/period-occurrences")
def test_period_may_be_one_second(scheduler):
    scheduler.schedule({"every": {"seconds": 1, "start": at(1)}, "count": 3})

    assert dues(scheduler.elapse(10)) == [1, 2, 3]


@clause("SCHEDULER-1/7.2/unsynchronized-accepts-requests")
@pytest.mark.parametrize(
    "timing", [SERIES, {"local": {**NOON, "time": "12:00:30"}}], ids=["every", "local"]
)
def test_series_accepted_on_an_unset_clock_runs_once_it_is_set(scheduler, timing):
    scheduler.schedule({"id": "written", "at": at(9999)})
    scheduler.restart(-600)
    scheduler.schedule(timing)

    scheduler.step(601)

    scheduler.elapse(40).some(TICK)


@clause("SCHEDULER-1/4.1/cancel-of-unknown-id-succeeds")
def test_cancel_tells_a_known_id_from_an_unknown_one(scheduler):
    scheduler.schedule(ONCE)

    assert [scheduler.ask("cancel", {"id": "x"})["existed"] for _ in range(2)] == [True, False]


@clause("SCHEDULER-1/5.4/restore-on-start", "SCHEDULER-1/4.1/state-tracks-fires-and-misses")
def test_state_of_each_kind_of_schedule_outlasts_a_restart(scheduler):
    scheduler.schedule({"id": "fired", **SERIES, "count": 5})
    scheduler.schedule({"id": "missed", **SERIES, "misfire": "skip", "grace_s": 0})
    scheduler.schedule({"id": "delay", "in": {"seconds": 500}})
    scheduler.schedule({"id": "local", "local": {**NOON, "time": "13:00"}})
    scheduler.stall(15)
    before = {name: scheduler.state(name) for name in scheduler.listed()}
    assert before["fired"]["last_fired"]
    assert before["missed"]["missed"]

    scheduler.restart()

    assert {name: scheduler.state(name) for name in scheduler.listed()} == before


@clause("SCHEDULER-1/4/bad-recurrence")
def test_time_that_is_not_in_pairs_of_digits_is_ill_formed(scheduler):
    def error_of(time):
        return scheduler.offer_record({"local": {**NOON, "time": time}}).get("error")

    times = ["7:5", "+7:30", "007:30", "1_2:30"]

    assert [time for time in times if error_of(time) != "bad_recurrence"] == []


@clause("SESSION-1/3.4/redundant-fields-tolerated")
def test_request_with_a_heavy_session_is_accepted(scheduler):
    session = {"session_id": "s", "blacklisted_skills": [f"absent{n}.test" for n in range(1200)]}

    assert scheduler.offer_record(ONCE, session=session).get("error") is None


@clause("MSG-1/2.3/unknown-context-keys-ignored")
def test_request_with_a_long_unknown_context_key_is_accepted(scheduler):
    assert scheduler.offer_record(ONCE, x_trace="x" * 20_000).get("error") is None


@clause("SCHEDULER-1/4/answer-is-response-derived")
def test_answer_has_the_whole_named_session(scheduler):
    session = {"session_id": "kitchen", "lang": "pt-PT", "x_future": [1]}

    trace = scheduler.request("list", session=session)

    assert trace.one("ovos.scheduler.list.response").session == session


@clause("SCHEDULER-1/3.1/optional-fields-are-validated")
def test_text_that_is_no_rfc_3339_instant_is_refused(scheduler):
    texts = ["2031-01-15T13+00:00", "2031-01-15x13:00:00+00:00", "2031-01-15"]

    assert [text for text in texts if scheduler.offer_record({"at": text})["ok"]] == []


@clause("SCHEDULER-1/4/answer-is-response-derived")
def test_answer_has_the_default_session_that_was_sent(scheduler):
    trace = scheduler.request("list", session={"session_id": "default", "site_id": "hall"})

    assert trace.one("ovos.scheduler.list.response").session.get("site_id") == "hall"


@pytest.mark.parametrize(
    "verb",
    [
        pytest.param("get", marks=clause("SCHEDULER-1/4.1/get-returns-record-and-state")),
        pytest.param("list", marks=clause("SCHEDULER-1/4.1/list-returns-own-pairs")),
    ],
)
def test_accepted_series_with_an_enormous_period_can_be_read(scheduler, verb):
    scheduler.offer_record({"every": {"seconds": 1e12, "start": at(5)}})
    scheduler.clock.skip(10)

    trace = scheduler.request(verb, {"id": "x"} if verb == "get" else {})

    trace.one(f"ovos.scheduler.{verb}.response")


@clause("SCHEDULER-1/4.2/fire-has-event-and-data")
def test_anothers_schedule_fires_beside_a_series_with_an_enormous_period(bench, threaded):
    threaded.start()
    soon = (datetime.now(timezone.utc) + timedelta(seconds=1)).isoformat()
    for owner, every in (("b.test", {"seconds": 2}), (OWNER, {"seconds": 1e12, "start": soon})):
        record = {"id": "x", "event": f"{owner}.tick", "every": every}
        bench.emit("ovos.scheduler.schedule", record, skill_id=owner)

    bench.elapse(3).one("b.test.tick")


@clause("SCHEDULER-1/4.2/fire-has-event-and-data")
def test_anothers_schedule_fires_beside_an_event_that_cannot_be_sent(bench, threaded):
    threaded.start()
    # ovos-workshop names an event after its handler. The scheduler is free to refuse this one.
    for owner, name, seconds in ((OWNER, "<lambda>", 10), ("b.test", "tick", 20)):
        record = {"id": "x", "event": f"{owner}.{name}", "in": {"seconds": seconds}}
        bench.emit("ovos.scheduler.schedule", record, skill_id=owner)

    bench.elapse(30).one("b.test.tick")
