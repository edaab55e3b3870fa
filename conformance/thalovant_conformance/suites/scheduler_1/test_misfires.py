"""Occurrences that come too late, and clocks that cannot be trusted."""

from datetime import datetime, timezone

import pytest

from thalovant_conformance.drivers.components.scheduler import (
    MISSED,
    OWNER,
    READY,
    TICK,
    at,
    dues,
    second,
)

clause = pytest.mark.clause

HOUR = 3600
YEAR = 365 * 24 * HOUR
#: A stall of 350 s misses the first three occurrences.
SERIES = {"every": {"seconds": 100, "start": at(100)}, "grace_s": 10}
SKIPPING = {**SERIES, "misfire": "skip"}
ONCE = {"at": at(100), "grace_s": 10}

every_cause = pytest.mark.parametrize("cause", ["stall", "step", "restart"])


def seconds(instants):
    return [second(instant) for instant in instants]


@clause("SCHEDULER-1/4.3/misfire-is-lateness-past-grace")
@every_cause
def test_fire_inside_the_grace_is_ordinary(scheduler, cause):
    scheduler.schedule({**ONCE, "misfire": "skip"})

    trace = getattr(scheduler, cause)(105)

    assert dues(trace) == [100]
    # After a restart it may be a repeat, and 5.1 wants those reported.
    if cause != "restart":
        trace.none(MISSED)


@clause("SCHEDULER-1/4.3/misfire-is-lateness-past-grace")
@pytest.mark.parametrize(
    ("cause", "timing"),
    [
        *(pytest.param(cause, {}, id=cause) for cause in ("stall", "step", "restart")),
        pytest.param("stall", {"at": None, "in": {"seconds": 100}}, id="stalled-delay"),
    ],
)
def test_occurrence_past_the_grace_is_missed(scheduler, cause, timing):
    scheduler.schedule({**ONCE, "misfire": "skip", **timing})

    trace = getattr(scheduler, cause)(115)

    trace.some(MISSED, id="x")
    trace.none(TICK)


@clause("SCHEDULER-1/3.1/field-defaults")
def test_bare_record_is_kept_and_fires_late_after_a_minute(scheduler):
    scheduler.schedule({"every": {"seconds": 1000}})
    scheduler.restart()

    in_time, too_late = scheduler.stall(1059), scheduler.stall(1002)

    assert in_time.one(TICK).data == {}
    in_time.none(MISSED)
    too_late.some(MISSED)
    too_late.one(TICK)


@clause("SCHEDULER-1/3.1/field-defaults")
def test_bare_replacement_inherits_no_field(scheduler):
    every = {"every": {"seconds": 1000}}
    chosen = {"data": {"old": 1}, "misfire": "skip", "grace_s": 5, "ephemeral": True}
    scheduler.schedule({**every, **chosen})
    scheduler.schedule(every)
    scheduler.restart()

    in_time, too_late = scheduler.stall(1059), scheduler.stall(1002)

    assert in_time.one(TICK).data == {}
    in_time.none(MISSED)
    too_late.one(TICK)


@clause("SCHEDULER-1/4.3/late-fires-latest-once")
@every_cause
@pytest.mark.parametrize(("record", "due"), [(SERIES, 300), (ONCE, 100)], ids=["series", "once"])
def test_only_the_newest_missed_occurrence_fires(scheduler, cause, record, due):
    scheduler.schedule({**record, "misfire": "late"})

    getattr(scheduler, cause)(350)
    scheduler.elapse(10)

    assert dues(scheduler.everything()) == [due]


@clause("SCHEDULER-1/4.3/late-fires-latest-once", "SCHEDULER-1/4.3/missed-is-reported-once")
def test_week_of_missed_minutes_is_one_report_and_one_fire(scheduler):
    scheduler.schedule({"every": {"seconds": 60}, "grace_s": 10})

    scheduler.restart(7 * 24 * HOUR + 30)
    scheduler.elapse(5)

    trace = scheduler.everything()
    assert (len(trace.all(MISSED)), dues(trace)) == (1, [7 * 24 * HOUR])


@clause("SCHEDULER-1/4.3/skip-fires-nothing")
@every_cause
def test_skipping_series_resumes_with_the_next_occurrence(scheduler, cause):
    scheduler.schedule(SKIPPING)

    getattr(scheduler, cause)(350)
    scheduler.elapse(60)

    assert dues(scheduler.everything()) == [400]


@clause("SCHEDULER-1/4.3/skip-fires-nothing")
@pytest.mark.parametrize("cause", ["stall", "restart"], ids=["stalled-delay", "restored-delay"])
def test_skipping_delay_does_not_fire_past_its_grace(scheduler, cause):
    scheduler.schedule({"in": {"seconds": 100}, "grace_s": 10, "misfire": "skip"})
    assert scheduler.listed() == ["x"]

    assert dues(getattr(scheduler, cause)(115)) == []


@clause("SCHEDULER-1/4.3/dropped-occurrences-are-consumed")
@pytest.mark.parametrize(
    ("policy", "fired"), [("skip", [400, 500]), ("late", [300, 400, 500])], ids=["skip", "late"]
)
def test_dropped_occurrences_use_up_the_count(scheduler, policy, fired):
    scheduler.schedule({**SERIES, "count": 5, "misfire": policy})

    scheduler.stall(350)
    scheduler.restart()
    scheduler.elapse(1000)

    assert dues(scheduler.everything()) == fired


@clause("SCHEDULER-1/4.3/missed-is-reported-once")
@every_cause
def test_each_schedule_with_misses_gets_one_report(scheduler, cause):
    scheduler.schedule({**SERIES, "id": "late"})
    scheduler.schedule({**SKIPPING, "id": "skip"})
    scheduler.schedule({"id": "later", "at": at(HOUR)})

    getattr(scheduler, cause)(350)
    scheduler.elapse(10)

    reports = scheduler.everything().all(MISSED)
    assert sorted(report.data["id"] for report in reports) == ["late", "skip"]


@clause("SCHEDULER-1/4.3/missed-payload")
def test_report_lists_the_misses_and_what_comes_next(scheduler):
    scheduler.schedule({**SKIPPING, "id": "series"})
    scheduler.schedule({**ONCE, "id": "once", "misfire": "skip"})

    trace = scheduler.stall(350)

    series, once = (trace.one(MISSED, id=name, skill_id=OWNER).data for name in ("series", "once"))
    assert (seconds(series["missed"]), second(series["next"])) == ([100, 200, 300], 400)
    assert (seconds(once["missed"]), once["next"]) == ([100], None)
    assert not series.get("fired_late")


@clause("SCHEDULER-1/4.3/missed-payload")
def test_report_names_the_instant_fired_late(scheduler):
    scheduler.schedule(SERIES)

    assert second(scheduler.stall(350).one(MISSED).data["fired_late"]) == 300


@clause("SCHEDULER-1/4.3/missed-precedes-late-fire")
@every_cause
@pytest.mark.parametrize("record", [SERIES, ONCE], ids=["series", "once"])
def test_report_comes_before_the_late_fire(scheduler, cause, record):
    scheduler.schedule(record)

    getattr(scheduler, cause)(350).in_order(MISSED, TICK)


@clause("SCHEDULER-1/4.3/one-shot-is-deleted")
def test_one_shot_is_gone_once_fired_or_missed(scheduler):
    scheduler.schedule({"id": "fired", "at": at(5)})
    scheduler.schedule({**ONCE, "id": "missed", "misfire": "skip"})
    scheduler.schedule({**ONCE, "id": "late"})
    scheduler.schedule({"id": "delay", "in": {"seconds": 5}})
    scheduler.schedule({"id": "later", "at": at(HOUR)})

    scheduler.elapse(6)
    scheduler.stall(350)

    assert scheduler.listed() == ["later"]
    scheduler.restart()
    assert scheduler.listed() == ["later"]


@clause("SCHEDULER-1/4.1/state-tracks-fires-and-misses")
def test_state_follows_fires_and_misses(scheduler):
    def state():
        state = scheduler.state()
        return second(state["last_fired"]), state["remaining"], seconds(state["missed"])

    scheduler.schedule({**SKIPPING, "count": 5})

    scheduler.stall(105)
    assert state() == (100, 4, [])
    scheduler.stall(245)
    assert state() == (100, 2, [200, 300])
    scheduler.elapse(60)
    assert state() == (400, 1, [])


@clause("SCHEDULER-1/4.1/state-tracks-fires-and-misses")
def test_one_shot_that_is_still_to_come_is_not_used_up(scheduler):
    scheduler.schedule(ONCE)

    assert scheduler.state()["remaining"] in (1, None)


@clause("SCHEDULER-1/3.4.3/delay-ignores-clock-steps", "SCHEDULER-1/3.4.3/delay-from-acceptance")
@pytest.mark.parametrize("step", [HOUR, -HOUR], ids=["forward", "back"])
def test_delay_runs_its_length_whatever_the_wall_clock_does(scheduler, step):
    scheduler.schedule({"in": {"seconds": 3}})

    scheduler.step(step).none(TICK)
    scheduler.stall(2.9).none(TICK)
    scheduler.stall(0.2).one(TICK)
    scheduler.everything().none(MISSED)


@clause("SCHEDULER-1/7.1/forward-step-causes-misfires")
def test_occurrence_that_the_clock_jumps_over_is_a_misfire(scheduler):
    scheduler.schedule({"at": at(HOUR)})

    trace = scheduler.step(2 * HOUR)

    trace.some(MISSED, id="x")
    assert dues(trace) == [HOUR]


@clause("SCHEDULER-1/7.1/backward-step-waits")
def test_occurrence_is_awaited_after_a_step_back(scheduler):
    scheduler.schedule({"at": at(2)})

    scheduler.step(-HOUR)
    scheduler.stall(3)
    scheduler.stall(HOUR - 2)

    scheduler.everything().none(TICK, MISSED)
    assert dues(scheduler.stall(2)) == [2]


@clause("SCHEDULER-1/7.1/backward-step-never-refires")
def test_step_back_repeats_nothing(scheduler):
    scheduler.schedule(SERIES)
    scheduler.elapse(350)

    scheduler.step(-340)
    for _ in range(8):
        scheduler.elapse(50)

    assert dues(scheduler.everything()) == [100, 200, 300, 400]


@clause("SCHEDULER-1/7.2/unsynchronized-is-detected")
@pytest.mark.parametrize(
    ("moved", "verdict"), [(-YEAR, "unsynchronized"), (1, "synchronized")], ids=["behind", "right"]
)
def test_clock_is_judged_by_what_is_known_to_be_past(scheduler, moved, verdict):
    scheduler.schedule(SERIES)
    scheduler.schedule({"id": "far", "at": at(YEAR)})
    scheduler.elapse(150)

    scheduler.restart(moved).one(READY, clock=verdict)


@clause("SCHEDULER-1/7.2/write-time-is-recorded")
def test_latest_write_counts_as_past_though_nothing_fired(scheduler):
    scheduler.schedule({"at": at(YEAR)})
    scheduler.elapse(HOUR)
    scheduler.schedule({"id": "y", "at": at(YEAR)})

    scheduler.restart(-5).one(READY, clock="unsynchronized")


@clause("SCHEDULER-1/7.2/write-time-is-recorded")
def test_write_that_empties_the_store_counts_as_past(scheduler):
    scheduler.schedule({"at": at(YEAR)})
    scheduler.elapse(HOUR)
    scheduler.ask("cancel", {"id": "x"})

    scheduler.restart(-5).one(READY, clock="unsynchronized")


@clause("SCHEDULER-1/7.2/empty-store-is-synchronized")
def test_first_start_trusts_any_clock(scheduler):
    scheduler.starts_at = datetime(1970, 1, 2, tzinfo=timezone.utc)

    scheduler.everything().one(READY, clock="synchronized")


def wake_a_year_early(scheduler):
    scheduler.schedule(ONCE)
    scheduler.restart(-YEAR).one(READY, clock="unsynchronized")


@clause("SCHEDULER-1/7.2/unsynchronized-accepts-requests")
def test_request_is_saved_while_the_clock_is_wrong(scheduler):
    wake_a_year_early(scheduler)

    scheduler.schedule({"id": "y", "at": at(HOUR)})
    scheduler.restart(YEAR + 1)

    assert scheduler.listed() == ["x", "y"]


@clause("SCHEDULER-1/3.4.1/period-occurrences")
def test_start_that_was_given_holds_once_the_clock_is_set(scheduler):
    wake_a_year_early(scheduler)
    scheduler.schedule(SERIES)

    scheduler.step(YEAR + 30)

    assert dues(scheduler.elapse(190)) == [100, 200]


@clause("SCHEDULER-1/5.1/store-keeps-records-unchanged")
def test_start_that_was_given_is_still_stored_once_the_clock_is_set(scheduler):
    wake_a_year_early(scheduler)
    scheduler.schedule(SERIES)
    scheduler.step(YEAR + 30)
    scheduler.elapse(190)

    scheduler.restart(1)

    assert second(scheduler.ask("get", {"id": "x"})["record"]["every"]["start"]) == 100


@clause("SCHEDULER-1/3.4.1/replacement-keeps-anchor")
def test_owner_that_asks_again_before_the_clock_is_set_keeps_its_phase(scheduler):
    scheduler.schedule({"every": {"seconds": 100}})
    scheduler.restart(-YEAR).one(READY, clock="unsynchronized")
    scheduler.schedule({"every": {"seconds": 100}})

    scheduler.step(YEAR + 30)

    assert dues(scheduler.elapse(190)) == [100, 200]


@clause("SCHEDULER-1/7.2/unsynchronized-defers-evaluation")
def test_nothing_falls_due_by_a_wrong_clock(scheduler):
    wake_a_year_early(scheduler)
    scheduler.schedule({"id": "y", "at": at(1 - YEAR)})

    scheduler.stall(2).none(TICK, MISSED)
    scheduler.stall(HOUR).none(TICK, MISSED)
    assert scheduler.listed() == ["x", "y"]


@clause("SCHEDULER-1/7.2/sync-triggers-replay")
@pytest.mark.parametrize("ending", ["clock-set", "signal"])
def test_replay_follows_once_the_clock_is_trusted(scheduler, ending):
    wake_a_year_early(scheduler)
    scheduler.schedule({"id": "y", "at": at(1 - YEAR)})
    scheduler.stall(HOUR)

    trace = scheduler.step(YEAR) if ending == "clock-set" else scheduler.signal_synchronized()

    trace.in_order(trace.one(READY, clock="synchronized"), trace.one(MISSED, id="y"))
    assert 1 - YEAR in dues(trace)


@clause("SCHEDULER-1/7.2/unsynchronized-is-detected")
def test_last_fire_counts_as_past_after_a_write_by_a_wrong_clock(scheduler):
    scheduler.schedule(SERIES)
    scheduler.elapse(150)
    scheduler.restart(-YEAR)
    scheduler.schedule({"id": "y", "at": at(HOUR)})

    scheduler.restart(5).one(READY, clock="unsynchronized")


@clause("SCHEDULER-1/7.2/sync-triggers-replay", "SCHEDULER-1/7.1/forward-step-causes-misfires")
def test_series_asked_for_again_before_the_clock_is_set_has_its_miss_replayed(scheduler):
    daily = {"local": {"time": "13:00", "zone": "UTC"}}
    scheduler.schedule(daily)
    scheduler.restart(-YEAR).one(READY, clock="unsynchronized")
    scheduler.schedule(daily)

    assert dues(scheduler.step(YEAR + 2 * HOUR)) == [HOUR]


@clause("SCHEDULER-1/7.2/unsynchronized-accepts-requests")
def test_short_series_accepted_before_the_clock_is_set_is_not_lost(scheduler):
    scheduler.schedule({"id": "written", "at": at(YEAR)})
    scheduler.restart(-YEAR)
    scheduler.schedule({**SERIES, "until": at(120)})

    scheduler.step(YEAR + 30)

    assert dues(scheduler.elapse(300)) == [100]


@clause("SCHEDULER-1/3.4.1/default-start")
def test_signal_that_confirms_the_clock_leaves_the_first_occurrence_alone(scheduler):
    scheduler.schedule({"id": "written", "at": at(YEAR)})
    scheduler.restart(-HOUR)
    scheduler.schedule({"every": {"seconds": 600}})
    scheduler.stall(50)

    scheduler.signal_synchronized()

    assert dues(scheduler.elapse(700)) == [600 - HOUR]


@clause("SCHEDULER-1/7.1/backward-step-waits", "SCHEDULER-1/3.4.2/local-occurrences")
def test_time_of_day_that_a_step_back_brings_ahead_is_awaited(scheduler):
    scheduler.schedule({"local": {"time": "11:30", "zone": "UTC"}})

    scheduler.step(-HOUR)
    scheduler.stall(HOUR / 2 + 1)
    # A scheduler may distrust the clock until it has passed the last write again.
    scheduler.stall(HOUR)

    assert dues(scheduler.everything()) == [-HOUR / 2]


@clause("SCHEDULER-1/7.1/backward-step-never-refires")
def test_series_asked_for_again_after_a_step_back_repeats_nothing(scheduler):
    scheduler.schedule({"local": {"time": "13:00", "zone": "UTC"}})
    scheduler.elapse(2 * HOUR)
    scheduler.step(-2 * HOUR)

    scheduler.schedule({"local": {"time": "13:00", "zone": "UTC", "days": ["wed", "thu"]}})
    scheduler.elapse(26 * HOUR)

    assert dues(scheduler.everything()) == [HOUR, 25 * HOUR]


@clause("SCHEDULER-1/3.4.3/delay-restored-as-instant", "SCHEDULER-1/5.4/restore-on-start")
def test_delay_saved_after_a_step_back_still_fires(scheduler):
    scheduler.schedule({"in": {"seconds": 100}})
    scheduler.step(-HOUR)
    scheduler.schedule({"id": "later", "at": at(YEAR)})

    scheduler.restart(1)
    scheduler.stall(2 * HOUR)

    assert len(scheduler.everything().all(TICK)) == 1


@clause("SCHEDULER-1/4.3/missed-precedes-late-fire")
@pytest.mark.parametrize("cause", ["stall", "restart"], ids=["stalled-delay", "restored-delay"])
def test_report_comes_before_the_late_fire_of_a_delay(scheduler, cause):
    scheduler.schedule({"in": {"seconds": 100}, "grace_s": 10})

    getattr(scheduler, cause)(350).in_order(MISSED, TICK)


@clause("SCHEDULER-1/4.3/dropped-occurrences-are-consumed")
def test_occurrence_dropped_when_the_clock_is_set_uses_up_the_count(scheduler):
    twice = {"local": {"time": "13:00", "zone": "UTC"}, "count": 2, "misfire": "skip"}
    scheduler.schedule(twice)
    scheduler.restart(-YEAR).one(READY, clock="unsynchronized")
    scheduler.schedule(twice)

    scheduler.step(YEAR + 2 * HOUR)

    assert dues(scheduler.elapse(48 * HOUR)) == [25 * HOUR]
