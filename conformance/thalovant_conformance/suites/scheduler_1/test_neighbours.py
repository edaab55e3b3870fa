"""A schedule among others: of other kinds, of other owners, and its own successor."""

import pytest

from thalovant_conformance.drivers.components.scheduler import (
    MISSED,
    OWNER,
    TICK,
    at,
    dues,
    second,
)

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("Schedules are told apart without their sessions.")

DAY = 86400
ADMIN = "admin.test"
OTHER = "b.test"
SERIES = {"every": {"seconds": 100, "start": at(100)}, "grace_s": 10}
KINDS = {
    "at": {"at": at(10)},
    "in": {"in": {"seconds": 20}},
    "every": {"every": {"seconds": 30}},
    "local": {"local": {"time": "12:00:40", "zone": "UTC"}},
}


@clause("SCHEDULER-1/4.1/schedule-response-fields")
def test_answer_names_the_first_occurrence_of_each_kind(scheduler):
    answers = [scheduler.schedule({"id": k, **v}, skill_id=OTHER) for k, v in KINDS.items()]

    assert [second(answer["next"]) for answer in answers] == [10, 20, 30, 40]
    assert [(a["skill_id"], a["id"]) for a in answers] == [(OTHER, name) for name in KINDS]


@clause("SCHEDULER-1/4.1/schedule-response-fields")
def test_answer_names_no_occurrence_where_all_are_long_past(scheduler):
    answer = scheduler.schedule({"at": at(-500), "misfire": "skip"})

    assert answer["next"] is None


@clause("SCHEDULER-1/4.1/get-returns-record-and-state")
def test_record_of_each_kind_holds_every_field_that_was_sent(scheduler):
    options = {"data": {"n": 1}, "misfire": "skip", "grace_s": 2.5, "ephemeral": True}
    local = {"time": "13:00:05", "zone": "Asia/Tokyo", "days": ["fri", "mon"]}
    bounds = {"count": 3, "until": at(30 * DAY)}
    for timing in (KINDS["at"], KINDS["in"], {**SERIES, **bounds}, {"local": local, **bounds}):
        sent = {"id": "x", "event": TICK, **timing, **options}
        scheduler.schedule(sent)

        record = scheduler.ask("get", {"id": "x"})["record"]

        assert {field: record[field] for field in sent} == sent


@clause("SCHEDULER-1/4.1/get-returns-record-and-state")
def test_next_of_each_kind_holds_as_time_passes(scheduler):
    for name, timing in KINDS.items():
        scheduler.schedule({"id": name, **timing})

    scheduler.elapse(5)
    assert [second(scheduler.state(name)["next"]) for name in KINDS] == [10, 20, 30, 40]
    scheduler.elapse(40)
    assert [second(scheduler.state(name)["next"]) for name in ("every", "local")] == [60, DAY + 40]


@clause("SCHEDULER-1/4.3/missed-payload")
def test_each_owners_report_is_about_its_own_series(scheduler):
    scheduler.schedule(SERIES)
    scheduler.schedule(KINDS["local"], skill_id=OTHER)

    trace = scheduler.stall(350)

    reports = [trace.one(MISSED, id="x", skill_id=owner).data for owner in (OWNER, OTHER)]
    assert [[second(due) for due in r["missed"]] for r in reports] == [[100, 200, 300], [40]]
    assert [second(report["next"]) for report in reports] == [400, DAY + 40]


@clause("SCHEDULER-1/4.3/missed-payload")
def test_report_tells_the_late_fire_from_the_one_in_time(scheduler):
    scheduler.schedule(SERIES)

    report = scheduler.stall(405).one(MISSED).data

    # Its type is judged by test_report_names_the_instant_fired_late.
    late = (
        report["fired_late"] if isinstance(report["fired_late"], list) else [report["fired_late"]]
    )
    assert [second(due) for due in late] == [300]
    assert [second(due) for due in report["missed"]] == [100, 200, 300]
    assert second(report["next"]) == 500


@clause("SCHEDULER-1/6.2/foreign-schedule-is-mismatch")
def test_anothers_schedule_is_a_mismatch_among_ones_own(scheduler):
    for owner, name in ((OWNER, "first"), (OTHER, "x"), (OWNER, "last")):
        scheduler.schedule({**SERIES, "id": name}, skill_id=owner)

    errors = [scheduler.ask(verb, {"id": "x"}).get("error") for verb in ("get", "cancel")]

    assert errors == ["skill_id_mismatch"] * 2


@clause("SCHEDULER-1/3.3/identity-is-owner-and-id")
def test_each_owner_of_one_id_reads_and_cancels_its_own(scheduler):
    owners = ["a", OWNER, OTHER]
    for owner in owners:
        scheduler.schedule({**SERIES, "data": {"of": owner}}, skill_id=owner)

    for owner in owners:
        assert scheduler.ask("get", {"id": "x"}, skill_id=owner)["record"]["data"] == {"of": owner}
        assert scheduler.ask("cancel", {"id": "x"}, skill_id=owner)["existed"] is True


@clause("SCHEDULER-1/3.4.1/default-start")
def test_new_series_takes_no_phase_from_its_neighbours(scheduler):
    scheduler.schedule({"every": {"seconds": 100}}, skill_id=OTHER)
    scheduler.schedule({"id": "y", "every": {"seconds": 100}})
    scheduler.elapse(30)

    assert second(scheduler.schedule({"every": {"seconds": 100}})["next"]) == 130


@clause("SCHEDULER-1/6.2/wildcard-grant")
def test_grant_cancels_the_named_schedule_of_any_owner_for_good(scheduler):
    scheduler.grant_wildcard(ADMIN)
    for owner, name in ((OWNER, "kept"), (OWNER, "x"), (OTHER, "y"), (ADMIN, "z")):
        scheduler.schedule({**SERIES, "id": name}, skill_id=owner)

    answers = [scheduler.ask("cancel", {"id": name}, skill_id=ADMIN) for name in "xyz"]
    scheduler.restart()

    assert [(answer["ok"], answer.get("existed")) for answer in answers] == [(True, True)] * 3
    assert scheduler.listed(skill_id=ADMIN) == ["kept"]


@clause("SCHEDULER-1/4.1/cancel-of-unknown-id-succeeds")
def test_unknown_id_is_no_error_under_the_grant(scheduler):
    scheduler.grant_wildcard(ADMIN)
    scheduler.schedule(SERIES)

    trace = scheduler.request("cancel", {"id": "nothing"}, skill_id=ADMIN)

    trace.one("ovos.scheduler.cancel.response", ok=True, existed=False)


@clause("SCHEDULER-1/6.2/wildcard-grant")
def test_wildcard_owns_no_schedule(scheduler):
    scheduler.grant_wildcard(ADMIN)

    assert scheduler.offer_record(SERIES, skill_id="*")["ok"] is False
    assert scheduler.listed(skill_id=ADMIN) == []


def snooze_once(scheduler):
    """From inside the first fire, the owner sets the same id to ring at 50 s."""

    def snooze(fire):
        if not fire.data:
            record = {"id": "x", "event": TICK, "at": at(50), "data": {"snoozed": True}}
            scheduler.send(fire.forward("ovos.scheduler.schedule", record))

    scheduler.on(TICK, snooze)
    scheduler.schedule({"at": at(10)})


@clause("SCHEDULER-1/3.1/at-fires-once")
def test_one_shot_that_is_set_from_its_predecessors_fire_fires(scheduler):
    snooze_once(scheduler)

    assert dues(scheduler.elapse(100)) == [10, 50]


@clause("SCHEDULER-1/4.2/scheduler-block")
def test_block_that_came_with_the_request_is_not_replayed(scheduler):
    snooze_once(scheduler)

    block = scheduler.elapse(100).one(TICK, snoozed=True).context["scheduler"]

    assert (second(block["due"]), second(block["fired"])) == (50, 50)
