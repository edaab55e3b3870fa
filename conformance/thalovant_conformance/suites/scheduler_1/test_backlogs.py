"""A crash, a clock step or a signal around the work on several overdue occurrences."""

import pytest

from thalovant_conformance.drivers.components.scheduler import MISSED, TICK, at, dues, second

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The books are kept without the session.")

SERIES = {"every": {"seconds": 100, "start": at(100)}, "grace_s": 10}


def crash_at_the_third_fire(scheduler, **bounds):
    """Of four overdue occurrences, all inside their grace."""
    stores = scheduler.stores_at(TICK)
    scheduler.schedule({**SERIES, "grace_s": 9999, **bounds})
    assert dues(scheduler.stall(450)) == [100, 200, 300, 400]
    return scheduler.restart(1, store=stores[2])


@clause("SCHEDULER-1/5.1/crash-repeats-one-fire-at-most")
def test_crash_inside_a_backlog_repeats_none_of_its_earlier_fires(scheduler):
    assert dues(crash_at_the_third_fire(scheduler)) in ([300, 400], [400])


@clause("SCHEDULER-1/3.1/count-limits-series")
def test_crash_inside_a_backlog_leaves_the_count_as_it_was(scheduler):
    crash_at_the_third_fire(scheduler, count=6)

    assert dues(scheduler.elapse(500)) == [500, 600]


@clause("SCHEDULER-1/4.3/dropped-occurrences-are-consumed")
def test_long_backlog_uses_up_as_much_of_the_count(scheduler):
    scheduler.schedule({**SERIES, "misfire": "skip", "count": 252})

    scheduler.stall(25_050)

    assert dues(scheduler.elapse(500)) == [25_100, 25_200]


@clause("SCHEDULER-1/4.3/late-fires-latest-once", "SCHEDULER-1/4.3/missed-is-reported-once")
def test_long_backlog_is_one_report_and_one_fire(scheduler):
    scheduler.schedule(SERIES)

    scheduler.stall(25_050)
    scheduler.stall(1)

    trace = scheduler.everything()
    assert (len(trace.all(MISSED)), dues(trace)) == (1, [25_000])


@clause("SCHEDULER-1/4.3/dropped-occurrences-are-consumed")
def test_dropped_occurrences_are_not_tried_again_after_a_step_back(scheduler):
    scheduler.schedule({**SERIES, "misfire": "skip"})
    scheduler.stall(350)

    scheduler.step(-300)
    for _ in range(4):
        scheduler.stall(50)
        scheduler.stall(50)

    assert dues(scheduler.everything()) == [400]


@clause("SCHEDULER-1/4.1/get-returns-record-and-state")
def test_next_after_a_step_back_is_no_dropped_occurrence(scheduler):
    scheduler.schedule({**SERIES, "misfire": "skip"})
    scheduler.stall(350)

    scheduler.step(-300)

    assert second(scheduler.state()["next"]) == 400


@clause("SCHEDULER-1/3.4.1/period-occurrences")
def test_signal_for_a_clock_that_was_right_leaves_a_series_alone(scheduler):
    scheduler.schedule(SERIES)
    scheduler.elapse(105)

    scheduler.signal_synchronized()
    scheduler.elapse(200)

    assert dues(scheduler.everything()) == [100, 200, 300]
