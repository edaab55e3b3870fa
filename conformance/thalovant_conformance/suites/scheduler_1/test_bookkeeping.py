"""Counts, reports and state when several occurrences fall due at once, or a request is repeated."""

import pytest

from thalovant_conformance.drivers.components.scheduler import MISSED, TICK, at, dues, second

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The books are kept without the session.")

SERIES = {"every": {"seconds": 100, "start": at(100)}, "grace_s": 10}
SKIPPING = {**SERIES, "misfire": "skip"}


def seconds(instants):
    return [second(instant) for instant in instants]


def remaining(trace):
    return [fire.context["scheduler"]["remaining"] for fire in trace.all(TICK)]


@clause("SCHEDULER-1/4.2/scheduler-block")
def test_each_fire_of_a_backlog_counts_all_that_came_before_it(scheduler):
    scheduler.schedule({**SERIES, "count": 9, "grace_s": 180})
    scheduler.elapse(101)

    # Two occurrences are dropped, one fires late, and two are inside their grace.
    trace = scheduler.stall(549)

    assert sorted(zip(dues(trace), remaining(trace), strict=True)) == [(400, 5), (500, 4), (600, 3)]


@clause("SCHEDULER-1/4.2/scheduler-block")
def test_nothing_remains_after_a_one_shot(scheduler):
    scheduler.schedule({"at": at(5)})
    scheduler.schedule({"id": "y", "in": {"seconds": 5}})

    assert [left or 0 for left in remaining(scheduler.elapse(6))] == [0, 0]


@clause("SCHEDULER-1/3.1/count-limits-series")
def test_backlog_ends_with_the_count(scheduler):
    scheduler.schedule({**SERIES, "count": 4, "grace_s": 9999})
    scheduler.elapse(101)

    assert dues(scheduler.stall(950)) == [200, 300, 400]
    assert dues(scheduler.elapse(300)) == []


@clause("SCHEDULER-1/4.3/missed-payload")
def test_report_has_a_next_only_while_the_series_has_one(scheduler):
    bounds = {"spent": {"count": 4}, "going": {"count": 5}, "over": {"until": at(499)}}
    for name, bound in bounds.items():
        scheduler.schedule({**SKIPPING, "id": name, **bound})
    scheduler.elapse(101)

    trace = scheduler.stall(349)

    reports = [trace.one(MISSED, id=name).data for name in bounds]
    assert [seconds(report["missed"]) for report in reports] == [[200, 300, 400]] * 3
    assert [report["next"] and second(report["next"]) for report in reports] == [None, 500, None]


@clause("SCHEDULER-1/4.3/misfire-is-lateness-past-grace")
def test_grace_includes_its_last_moment(scheduler):
    scheduler.schedule({**SKIPPING, "id": "just"})
    scheduler.schedule({**SKIPPING, "id": "past", "grace_s": 9.5})

    trace = scheduler.stall(110)

    assert trace.one(TICK).context["scheduler"]["id"] == "just"
    assert trace.one(MISSED).data["id"] == "past"


@clause("SCHEDULER-1/4.1/state-tracks-fires-and-misses")
def test_misses_add_up_until_the_next_fire(scheduler):
    scheduler.schedule({**SKIPPING, "id": "skip"})
    scheduler.schedule({**SERIES, "id": "late"})

    scheduler.stall(250)
    scheduler.stall(200)

    skip, late = scheduler.state("skip"), scheduler.state("late")
    assert (skip["last_fired"], seconds(skip["missed"])) == (None, [100, 200, 300, 400])
    assert (second(late["last_fired"]), late["missed"]) == (400, [])


@clause("SCHEDULER-1/4.1/state-tracks-fires-and-misses")
def test_last_fire_of_a_backlog_is_the_one_remembered(scheduler):
    scheduler.schedule({**SKIPPING, "grace_s": 180})

    scheduler.stall(450)

    state = scheduler.state()
    assert (second(state["last_fired"]), state["missed"]) == (400, [])


@clause("SCHEDULER-1/5.2/no-duplicates")
@pytest.mark.parametrize("restarts", [False, True], ids=["running", "restarted"])
def test_repeating_a_request_leaves_the_series_where_it_was(scheduler, restarts):
    record = {**SKIPPING, "count": 5}
    scheduler.schedule(record)
    scheduler.elapse(101)
    scheduler.stall(249)
    before = scheduler.state()
    if restarts:
        scheduler.restart()

    scheduler.schedule(record)

    assert scheduler.state() == before
    trace = scheduler.elapse(1000)
    assert dues(trace) == [400, 500]
    trace.none(MISSED)


@clause("SCHEDULER-1/4.1/replacement-is-atomic")
@pytest.mark.parametrize("timing", ["at", "every"])
def test_replacement_may_fall_due_before_the_old_timing_would_have(scheduler, timing):
    def due_at(when):
        return {"at": when} if timing == "at" else {"every": {"seconds": 900, "start": when}}

    scheduler.schedule(due_at(at(500)))

    scheduler.schedule(due_at(at(20)))

    assert dues(scheduler.elapse(600)) == [20]


@clause("SCHEDULER-1/4.1/cancel-of-unknown-id-succeeds")
def test_unknown_id_is_no_error_among_other_schedules(scheduler):
    scheduler.schedule({**SERIES, "id": "ours"})
    scheduler.schedule({**SERIES, "id": "theirs"}, skill_id="b.test")

    trace = scheduler.request("cancel", {"id": "nothing"})

    trace.one("ovos.scheduler.cancel.response", ok=True, existed=False)


@clause("SCHEDULER-1/7.2/unsynchronized-is-detected")
@pytest.mark.parametrize("starts", [(100, 300), (300, 100)], ids=["newest-last", "newest-first"])
def test_newest_fire_of_all_schedules_is_the_one_that_counts(scheduler, starts):
    for start in starts:
        scheduler.schedule({"id": str(start), "every": {"seconds": 9999, "start": at(start)}})
    scheduler.elapse(350)
    scheduler.restart(-340)
    scheduler.schedule({"id": "written", "at": at(9999)})

    scheduler.restart(190).one("ovos.scheduler.ready", clock="unsynchronized")
