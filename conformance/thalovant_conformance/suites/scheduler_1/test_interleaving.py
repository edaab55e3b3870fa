"""Requests that arrive while the scheduler is firing or replaying."""

import pytest

from thalovant_conformance.drivers.components.scheduler import OWNER, READY, TICK, at, dues, second

clause = pytest.mark.clause

ONCE = {"at": at(100)}
HOUR = 3600
DAILY = {"local": {"time": "13:00", "zone": "UTC"}}
SERIES = {"every": {"seconds": 100, "start": at(100)}}


def asks_on(scheduler, topic, verb, data):
    """The owner makes this request each time that it hears `topic`."""
    request = f"ovos.scheduler.{verb}"
    scheduler.on(topic, lambda _: scheduler.send(scheduler.message(request, data, skill_id=OWNER)))


@pytest.mark.parametrize(
    "timing",
    [
        pytest.param(SERIES, id="series", marks=clause("SCHEDULER-1/5.2/no-duplicates")),
        pytest.param(ONCE, id="once", marks=clause("SCHEDULER-1/3.1/at-fires-once")),
    ],
)
def test_request_repeated_on_ready_adds_no_fire(scheduler, timing):
    scheduler.schedule(timing)
    asks_on(scheduler, READY, "schedule", {"id": "x", "event": TICK, **timing})

    scheduler.restart(105)
    scheduler.elapse(10)

    trace = scheduler.everything()
    # A one-shot that had already fired and gone is created anew.
    was_there = trace.some("ovos.scheduler.schedule.response")[-1].data["replaced"]
    assert dues(trace) == ([100] if was_there else [100, 100])


@clause("SCHEDULER-1/5.1/fire-saved-after-emission")
def test_fire_is_saved_before_a_request_that_it_prompts_is_answered(scheduler):
    stores = scheduler.stores_at("ovos.scheduler.list.response")
    scheduler.schedule(SERIES)
    asks_on(scheduler, TICK, "list", {})
    scheduler.elapse(101).one("ovos.scheduler.list.response")

    assert dues(scheduler.restart(store=stores[0])) == []


@clause("SCHEDULER-1/4.3/one-shot-is-deleted")
def test_fired_one_shot_does_not_outlast_a_crash(scheduler):
    scheduler.schedule(ONCE)
    stores = scheduler.stores_at("ovos.scheduler.schedule.response")
    asks_on(scheduler, TICK, "schedule", {"id": "later", "event": TICK, "at": at(9999)})
    scheduler.elapse(101).one("ovos.scheduler.schedule.response")

    scheduler.restart(1, store=stores[0])
    scheduler.elapse(100)

    assert scheduler.listed() == ["later"]


def ask_again_during_the_first_fire(scheduler):
    """It leaves the clock an hour past that fire."""
    scheduler.schedule(DAILY)
    asks_on(scheduler, TICK, "schedule", {"id": "x", "event": TICK, **DAILY})
    scheduler.elapse(2 * HOUR).one(TICK)


@clause("SCHEDULER-1/7.1/backward-step-never-refires")
def test_fire_that_prompted_a_replacement_is_not_repeated_after_a_step_back(scheduler):
    ask_again_during_the_first_fire(scheduler)
    scheduler.step(-2 * HOUR)

    scheduler.schedule({"local": {**DAILY["local"], "days": ["wed", "thu"]}})
    scheduler.stall(HOUR + 1)

    assert dues(scheduler.everything()) == [HOUR]


@clause("SCHEDULER-1/5.1/fire-saved-after-emission")
def test_fire_that_prompted_a_replacement_is_saved(scheduler):
    ask_again_during_the_first_fire(scheduler)

    scheduler.restart()

    assert second(scheduler.state()["last_fired"]) == HOUR


@clause("SCHEDULER-1/3.1/until-ends-series")
def test_series_that_is_shortened_on_ready_fires_nothing_past_its_new_end(scheduler):
    scheduler.schedule(SERIES)
    asks_on(scheduler, READY, "schedule", {"id": "x", "event": TICK, **SERIES, "until": at(250)})

    trace = scheduler.restart(590)

    shortened = trace.some("ovos.scheduler.schedule.response", ok=True)[0]
    assert [due for due in dues(trace.after(shortened)) if due > 250] == []
