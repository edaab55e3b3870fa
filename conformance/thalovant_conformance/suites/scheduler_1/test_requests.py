"""The four requests, their answers, and who may make them."""

import json
from itertools import combinations

import pytest

from thalovant_conformance.drivers.components.scheduler import OWNER, TICK, at, dues, second

clause = pytest.mark.clause

ONCE = {"at": at(10)}
SERIES = {"every": {"seconds": 10}}
DAILY = {"time": "07:30", "zone": "Asia/Tokyo"}
CODES = {
    "bad_event",
    "bad_instant",
    "bad_recurrence",
    "internal",
    "invalid_record",
    "payload_too_large",
    "skill_id_mismatch",
}
SOUND = [
    ("schedule", {"id": "x", "event": TICK, **ONCE}),
    ("get", {"id": "x"}),
    ("list", {}),
    ("cancel", {"id": "x"}),
]
FAULTY = [
    ("schedule", {}),
    ("schedule", {"id": "x", "event": "other.tick", **ONCE}),
    ("schedule", {"id": "x", "event": TICK, "at": 5}),
    ("schedule", {"id": "x", "event": TICK, "in": {"seconds": "soon"}}),
    ("schedule", {"id": "x", "event": TICK, "every": []}),
    ("schedule", {"id": "x", "event": TICK, "local": {**DAILY, "zone": "No/Where"}}),
    ("schedule", {"id": "x", "event": TICK, **ONCE, "data": {"text": "x" * 20_000}}),
    ("get", {"id": 5}),
    ("cancel", {}),
]


def cases(**by_id):
    return pytest.mark.parametrize(
        "fields", by_id.values(), ids=[k.replace("_", "-") for k in by_id]
    )


def assert_refused(answer, code):
    __tracebackhide__ = True
    assert (answer["ok"], answer.get("error")) == (False, code), answer


@clause("SCHEDULER-1/4/exactly-one-response")
@pytest.mark.parametrize(
    "requests",
    [SOUND, FAULTY, [("schedule", {"id": ["x"], "event": TICK, **ONCE})]],
    ids=["sound", "faulty", "array-id"],
)
def test_each_request_is_answered_once(any_scheduler, requests):
    for verb, data in requests:
        any_scheduler.request(verb, data).one(f"ovos.scheduler.{verb}.response")


@clause("SCHEDULER-1/4/answer-is-response-derived")
@pytest.mark.parametrize("session_id", ["kitchen", "default"])
def test_answer_goes_back_to_the_requester(scheduler, session_id):
    scheduler.session_id = session_id

    for verb, data in [*SOUND, *FAULTY]:
        trace = scheduler.request(verb, data, source="sat-7", destination="hub")

        answer = trace.some(f"ovos.scheduler.{verb}.response")[0]
        assert (answer.context["source"], answer.context["destination"]) == ("hub", "sat-7")
        assert answer.session["session_id"] == session_id


@clause("SCHEDULER-1/4/response-envelope")
def test_answer_says_whether_it_worked_and_why_not(scheduler):
    for verb, data in SOUND:
        assert scheduler.ask(verb, data)["ok"] is True
    for verb, data in FAULTY:
        answer = scheduler.ask(verb, data)
        assert answer["ok"] is False
        assert isinstance(answer["error"], str)
        assert isinstance(answer["reason"], str)


@clause("SCHEDULER-1/4/error-codes-are-closed")
def test_only_defined_codes_are_used(scheduler):
    answers = [scheduler.ask(verb, data) for verb, data in FAULTY]
    answers += [scheduler.ask(verb, data, skill_id=None) for verb, data in SOUND]

    assert {answer["error"] for answer in answers} <= CODES


@clause("SCHEDULER-1/3.1/owner-comes-from-context")
def test_body_cannot_name_the_owner(scheduler):
    answer = scheduler.offer_record({**ONCE, "skill_id": "b.test", "owner": "b.test"})

    assert scheduler.listed(skill_id="b.test") == []
    assert scheduler.listed() == (["x"] if answer["ok"] else [])


@clause("SCHEDULER-1/3.1/owner-comes-from-context")
def test_body_cannot_name_whose_schedule_is_read_or_cancelled(scheduler):
    scheduler.schedule(ONCE, skill_id="b.test")
    body = {"id": "x", "skill_id": "b.test", "owner": "b.test"}

    assert not scheduler.ask("list", body).get("schedules")
    assert not scheduler.ask("get", body).get("record")
    scheduler.ask("cancel", body)
    assert scheduler.listed(skill_id="b.test") == ["x"]


@clause("SCHEDULER-1/3.1/request-without-skill-id-is-invalid")
def test_nameless_request_is_invalid(scheduler):
    for verb, data in SOUND:
        answer = scheduler.ask(verb, {**data, "skill_id": OWNER}, skill_id=None)
        assert_refused(answer, "invalid_record")


@clause("SCHEDULER-1/3.1/required-fields")
@pytest.mark.parametrize(
    ("verb", "data"),
    [
        ("schedule", {"event": TICK, **ONCE}),
        ("schedule", {"id": "x", **ONCE}),
        ("cancel", {}),
        ("get", {}),
    ],
    ids=["no-id", "no-event", "cancel", "get"],
)
def test_missing_field_is_an_invalid_record(scheduler, verb, data):
    assert_refused(scheduler.ask(verb, data), "invalid_record")
    assert scheduler.listed() == []


@clause("SCHEDULER-1/3.1/exactly-one-timing-field")
def test_record_needs_one_timing(scheduler):
    kinds = {**ONCE, **SERIES, "in": {"seconds": 5}, "local": DAILY}

    for timings in ((), *combinations(kinds.items(), 2)):
        assert_refused(scheduler.offer_record(dict(timings)), "invalid_record")


@clause("SCHEDULER-1/3.1/bounds-only-for-recurrences")
def test_one_shot_takes_no_bounds(scheduler):
    for timing in (ONCE, {"in": {"seconds": 5}}):
        for bound in ({"count": 1}, {"until": at(99)}):
            assert_refused(scheduler.offer_record({**timing, **bound}), "invalid_record")


@clause("SCHEDULER-1/3.1/optional-fields-are-validated")
@cases(
    count_zero={"count": 0},
    count_fraction={"count": 1.5},
    negative_grace={"grace_s": -1},
    misfire_all={"misfire": "all"},
    misfire_never={"misfire": "never"},
    data_array={"data": [1]},
    data_empty_array={"data": []},
    ephemeral_text={"ephemeral": "yes"},
    numeric_id={"id": 7},
)
def test_field_of_the_wrong_type_or_range_is_refused(scheduler, fields):
    assert scheduler.offer_record({**SERIES, **fields})["ok"] is False
    assert scheduler.listed() == []


@clause("SCHEDULER-1/3.1/data-size-cap")
@pytest.mark.parametrize("letter", ["x", "é"], ids=["ascii", "multi-byte"])
def test_data_is_capped_by_its_size_in_utf_8(scheduler, letter):
    room = 16384 - len(json.dumps({"t": ""}, separators=(",", ":")))
    text = letter * (room // len(letter.encode()))

    assert scheduler.offer_record({**ONCE, "data": {"t": text}})["ok"] is True
    assert_refused(scheduler.offer_record({**ONCE, "data": {"t": f"{text}x"}}), "payload_too_large")


@clause("SCHEDULER-1/3.2/instant-needs-offset")
@pytest.mark.parametrize(
    "text", ["2032-01-01T07:00:00", "2032-01-01", "soon"], ids=["naive", "no-time", "no-date"]
)
def test_instant_without_an_offset_is_refused(scheduler, text):
    assert_refused(scheduler.offer_record({"at": text}), "bad_instant")
    assert_refused(scheduler.offer_record({**SERIES, "until": text}), "bad_instant")
    assert scheduler.offer_record({"every": {"seconds": 10, "start": text}})["ok"] is False


@clause("SCHEDULER-1/4/bad-recurrence")
@cases(
    zero_period={"every": {"seconds": 0}},
    negative_period={"every": {"seconds": -1}},
    no_period={"every": {"start": at(5)}},
    no_time={"local": {"zone": "Asia/Tokyo"}},
    minute_60={"local": {**DAILY, "time": "07:60"}},
    no_zone={"local": {"time": "07:30"}},
    unknown_zone={"local": {**DAILY, "zone": "No/Where"}},
    hour_25={"local": {**DAILY, "time": "25:00"}},
    unknown_day={"local": {**DAILY, "days": ["xyz"]}},
    no_days={"local": {**DAILY, "days": []}},
    over_before_it_starts={**SERIES, "until": at(5)},
)
def test_recurrence_that_cannot_occur_is_refused(scheduler, fields):
    assert_refused(scheduler.offer_record(fields), "bad_recurrence")


@clause("SCHEDULER-1/6.1/event-in-owner-namespace")
def test_event_must_be_the_owners(scheduler):
    for event in ("b.tick", "ovos.stop", "a.testx.tick", OWNER):
        assert_refused(scheduler.offer_record({**ONCE, "event": event}), "bad_event")
    scheduler.schedule({**ONCE, "event": TICK})


@clause("SCHEDULER-1/6.1/event-name-part")
def test_event_needs_a_name_without_a_colon(scheduler):
    for event in (f"{OWNER}.", f"{OWNER}.x:y"):
        assert_refused(scheduler.offer_record({**ONCE, "event": event}), "bad_event")


@clause("SCHEDULER-1/4.1/schedule-response-fields")
def test_answer_describes_the_schedule(scheduler):
    first, again = scheduler.schedule(ONCE), scheduler.schedule({"at": at(20)})

    assert (first["id"], first["skill_id"], second(first["next"])) == ("x", OWNER, 10)
    assert second(again["next"]) == 20
    assert first["replaced"] is False
    assert again["replaced"] is True


@clause("SCHEDULER-1/4.1/schedule-response-fields")
def test_answer_names_no_occurrence_beyond_the_count(scheduler):
    answer = scheduler.schedule({"every": {"seconds": 100, "start": at(0)}, "count": 1})

    # The only occurrence is due at once, so it may count as past.
    named = answer["next"] and second(answer["next"])
    assert named in (0, None)


@clause("SCHEDULER-1/4.1/cancel-deletes")
def test_cancelled_schedule_never_fires(scheduler):
    scheduler.schedule(ONCE)
    scheduler.schedule({"id": "kept", "at": at(20)})

    assert scheduler.ask("cancel", {"id": "x"})["ok"] is True

    assert scheduler.listed() == ["kept"]
    assert dues(scheduler.elapse(30)) == [20]


@clause("SCHEDULER-1/4.1/cancel-deletes")
def test_schedule_cancelled_as_it_falls_due_does_not_fire_afterwards(scheduler):
    def cancel_the_other(fire):
        other = {"x": "y", "y": "x"}[fire.context["scheduler"]["id"]]
        scheduler.send(fire.forward("ovos.scheduler.cancel", {"id": other}))

    scheduler.on(TICK, cancel_the_other)
    for name in "xy":
        scheduler.schedule({"id": name, **ONCE})

    trace = scheduler.elapse(11)

    trace.after(trace.some("ovos.scheduler.cancel.response", ok=True)[0]).none(TICK)


@clause("SCHEDULER-1/4.1/cancel-of-unknown-id-succeeds")
def test_cancelling_nothing_is_no_error(scheduler):
    trace = scheduler.request("cancel", {"id": "nothing"})

    trace.some("ovos.scheduler.cancel.response", ok=True, existed=False)


@clause("SCHEDULER-1/4.1/get-returns-record-and-state")
def test_get_gives_the_record_and_its_state(scheduler):
    sent = {"id": "x", "event": TICK, "every": {"seconds": 10, "start": at(7)}, "data": {"n": 1}}
    scheduler.schedule(sent)

    answer = scheduler.ask("get", {"id": "x"})

    state = answer["state"]
    assert {field: answer["record"][field] for field in sent} == sent
    assert second(state["next"]) == 7
    assert (state["last_fired"], state["missed"], state["remaining"]) == (None, [], None)


@clause("SCHEDULER-1/4.1/list-returns-own-pairs")
def test_list_gives_what_get_gives(scheduler):
    scheduler.schedule({"id": "x", **ONCE})
    scheduler.schedule({"id": "y", **SERIES})

    pairs = sorted(scheduler.ask("list")["schedules"], key=lambda pair: pair["record"]["id"])

    got = [scheduler.ask("get", {"id": name}) for name in "xy"]
    assert [(p["record"], p["state"]) for p in pairs] == [(g["record"], g["state"]) for g in got]


@clause("SCHEDULER-1/4.1/replacement-is-atomic")
def test_replacement_leaves_nothing_of_the_old_record(scheduler):
    scheduler.schedule({"in": {"seconds": 2}, "data": {"v": "old", "stale": True}})
    scheduler.schedule({"in": {"seconds": 4}, "data": {"v": "new"}})

    trace = scheduler.elapse(10)

    assert dues(trace) == [4]
    assert trace.one(TICK).data == {"v": "new"}


@clause("SCHEDULER-1/4.1/replacement-is-atomic")
def test_fires_of_the_old_timing_do_not_count_against_the_new(scheduler):
    scheduler.schedule(SERIES)
    scheduler.elapse(35)

    scheduler.schedule({"every": {"seconds": 100, "start": at(100)}, "count": 2})

    assert dues(scheduler.elapse(300)) == [100, 200]


@clause("SCHEDULER-1/3.3/identity-is-owner-and-id")
def test_two_owners_can_use_one_id(scheduler):
    answers = [scheduler.schedule(ONCE, skill_id=owner) for owner in (OWNER, "b.test")]
    scheduler.restart()
    scheduler.ask("cancel", {"id": "x"})

    trace = scheduler.elapse(20)

    assert [answer["replaced"] for answer in answers] == [False, False]
    trace.one("b.test.tick")
    trace.none(TICK)


@clause("SCHEDULER-1/6.2/requests-are-owner-scoped")
def test_stranger_neither_sees_nor_changes_a_schedule(scheduler):
    scheduler.schedule({**ONCE, "data": {"secret": 1}})
    before = scheduler.ask("get", {"id": "x"})["record"]

    assert scheduler.listed(skill_id="b.test") == []
    assert not scheduler.ask("get", {"id": "x"}, skill_id="b.test").get("record")
    scheduler.ask("cancel", {"id": "x"}, skill_id="b.test")
    scheduler.offer_record(SERIES, skill_id="b.test")

    assert scheduler.ask("get", {"id": "x"})["record"] == before


@clause("SCHEDULER-1/6.2/foreign-schedule-is-mismatch")
def test_naming_anothers_schedule_is_a_mismatch(scheduler):
    scheduler.schedule(ONCE)

    for verb in ("get", "cancel"):
        assert_refused(scheduler.ask(verb, {"id": "x"}, skill_id="b.test"), "skill_id_mismatch")


@clause("SCHEDULER-1/6.2/wildcard-grant")
def test_grant_lists_and_cancels_for_all_and_nothing_else(scheduler):
    scheduler.grant_wildcard("admin.test")
    scheduler.schedule({"id": "x", **ONCE})
    scheduler.schedule({"id": "y", **ONCE}, skill_id="b.test")

    assert not scheduler.ask("list", skill_id="*").get("schedules")
    scheduler.ask("cancel", {"id": "x"}, skill_id="*")
    assert not scheduler.ask("get", {"id": "x"}, skill_id="admin.test").get("record")
    assert scheduler.offer_record({**ONCE, "event": TICK}, skill_id="admin.test")["ok"] is False
    assert scheduler.listed(skill_id="admin.test") == ["x", "y"]

    scheduler.ask("cancel", {"id": "x"}, skill_id="admin.test")
    assert scheduler.listed(skill_id="admin.test") == ["y"]


@clause("SCHEDULER-1/6.2/wildcard-grant")
def test_grant_to_one_component_gives_another_nothing(scheduler):
    scheduler.grant_wildcard("admin.test")
    scheduler.schedule(ONCE)

    assert scheduler.listed(skill_id="admin") == []
    scheduler.ask("cancel", {"id": "x"}, skill_id="admin")
    assert scheduler.listed() == ["x"]


@clause("SCHEDULER-1/4.1/replacement-is-atomic")
def test_series_replaces_a_schedule_of_each_other_kind(scheduler):
    others = [{"in": {"seconds": 5}}, {"at": at(5)}, {"local": {"time": "07:00", "zone": "UTC"}}]
    for other in others:
        scheduler.schedule(other)
        scheduler.schedule({"every": {"seconds": 10}})

    assert dues(scheduler.elapse(25)) == [10, 20]
