"""Schedules that came by the older protocol, or from its store, are schedules like any other."""

import json
from pathlib import Path

import pytest
from ovos_bus_client.message import Message

from thalovant_conformance import patches
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.components.scheduler import OWNER, READY, SERVICE, START, dues

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("Schedules are told apart without their sessions."),
    pytest.mark.needs(f"{SERVICE}.legacy"),
]

OTHER = "b.test"
RING, OTHERS_RING = off_spec(f"{OWNER}:ring"), off_spec(f"{OTHER}:ring")
ROUTE = {"skill_id": OWNER, "source": "sat-7", "destination": ["audio"]}


def epoch(seconds):
    return START.timestamp() + seconds


def tell(scheduler, verb, event=RING, **data):
    context = {**ROUTE, "skill_id": event.partition(":")[0]}
    request = Message(f"mycroft.scheduler.{verb}_event", {"event": str(event), **data}, context)
    scheduler.do(lambda: scheduler.send(request))


def schedule(scheduler, seconds, event=RING, *, repeat=None, data=None):
    tell(scheduler, "schedule", event, time=epoch(seconds), repeat=repeat, data=data or {})


@pytest.fixture
def upgrade(scheduler):
    """Start for the first time, beside what the older scheduler saved."""
    from ovos_config.locations import get_xdg_config_save_path

    def start(entries, own=()):
        scheduler.start()
        home = {"XDG_CONFIG_HOME": str(scheduler.folder / "config")}
        scheduler.cleanup.enter_context(patches.environment(home))
        folder = Path(get_xdg_config_save_path())
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "schedule.json").write_text(json.dumps(entries))
        return scheduler.restart(store=dict(own))

    return start


@clause("SCHEDULER-1/3.1/at-fires-once")
def test_one_shot_fires_once_at_its_instant(scheduler):
    schedule(scheduler, 30)

    assert dues(scheduler.elapse(100), RING) == [30]


@clause("SCHEDULER-1/3.4.1/period-occurrences")
def test_series_counts_from_its_first_instant(scheduler):
    schedule(scheduler, 7, repeat=30)

    assert dues(scheduler.elapse(100), RING) == [7, 37, 67, 97]


@clause("SCHEDULER-1/4.1/list-returns-own-pairs")
def test_each_owner_lists_its_own(scheduler):
    for event in (RING, f"{OWNER}:alarm:07:30", OTHERS_RING):
        schedule(scheduler, 30, event)

    assert [len(scheduler.listed(skill_id=owner)) for owner in (OWNER, OTHER)] == [2, 1]


@clause("SCHEDULER-1/4.1/cancel-deletes")
def test_owner_cancels_it_by_the_listed_id(scheduler):
    schedule(scheduler, 30)
    schedule(scheduler, 30, OTHERS_RING)

    for name in scheduler.listed():
        scheduler.ask("cancel", {"id": name})

    trace = scheduler.elapse(40)
    trace.one(OTHERS_RING)
    trace.none(RING)


@clause("SCHEDULER-1/5.1/cancel-saved-before-answer")
def test_removal_outlasts_a_crash(scheduler):
    schedule(scheduler, 30, repeat=30)
    schedule(scheduler, 30, OTHERS_RING)
    tell(scheduler, "remove")

    scheduler.restart()

    trace = scheduler.elapse(70)
    trace.one(OTHERS_RING)
    trace.none(RING)


@clause("SCHEDULER-1/5.2/no-duplicates")
def test_second_request_replaces_the_first(scheduler):
    for seconds in (30, 50, 50):
        schedule(scheduler, seconds)

    assert dues(scheduler.elapse(100), RING) == [50]


@clause("SCHEDULER-1/4.2/fire-has-event-and-data")
def test_changed_data_reaches_its_own_schedule_alone(scheduler):
    for event in (RING, OTHERS_RING):
        schedule(scheduler, 10, event, repeat=20, data={"n": 1})

    for data in ({"n": 2}, {}):
        tell(scheduler, "update", data=data)
        trace = scheduler.elapse(20)
        assert (trace.one(RING).data, trace.one(OTHERS_RING).data) == (data, {"n": 1})


@clause("SCHEDULER-1/3.5/context-survives-restart")
def test_context_is_replayed_after_a_restart(scheduler):
    schedule(scheduler, 30)
    scheduler.restart()

    context = scheduler.elapse(40).one(RING).context

    assert {key: context[key] for key in ROUTE} == ROUTE


@clause("SCHEDULER-1/5.4/restore-on-start")
def test_each_schedule_of_the_older_store_goes_on_firing(scheduler, upgrade):
    upgrade({RING: [[epoch(7), 30, {}, {}]], OTHERS_RING: [[epoch(20), None, {}, {}]]})

    trace = scheduler.elapse(70)

    assert (dues(trace, RING), dues(trace, OTHERS_RING)) == ([7, 37, 67], [20])


@clause("SCHEDULER-1/5.4/ready-after-load")
def test_schedules_of_the_older_store_count_as_restored(upgrade):
    trace = upgrade({RING: [[epoch(7), 30, {}, {}]], OTHERS_RING: [[epoch(20), None]]})

    trace.one(READY, schedules=2)


@clause("SCHEDULER-1/4.2/fire-has-event-and-data")
def test_schedules_of_the_older_store_keep_their_data(scheduler, upgrade):
    upgrade({RING: [[epoch(7), None, {"n": 1}, ROUTE]], OTHERS_RING: [[epoch(8), None, {"n": 2}]]})

    trace = scheduler.elapse(10)

    assert [trace.one(event).data for event in (RING, OTHERS_RING)] == [{"n": 1}, {"n": 2}]


@clause("SCHEDULER-1/3.5/context-survives-restart")
def test_schedule_of_the_older_store_keeps_its_context(scheduler, upgrade):
    upgrade({RING: [[epoch(7), None, {"n": 1}, ROUTE]]})

    context = scheduler.elapse(10).one(RING).context

    assert {key: context[key] for key in ROUTE} == ROUTE


@clause("SCHEDULER-1/5.1/no-refire-after-restart")
def test_fired_schedule_of_the_older_store_does_not_come_back(scheduler, upgrade):
    upgrade({RING: [[epoch(7), None, {}, {}]]})
    scheduler.elapse(10)

    scheduler.restart()
    scheduler.elapse(10)

    scheduler.everything().one(RING)


@clause("SCHEDULER-1/5.4/restore-on-start")
def test_event_that_names_no_owner_fires_after_a_restart(scheduler):
    bare = off_spec("ring")
    schedule(scheduler, 30, bare)

    scheduler.restart()

    assert dues(scheduler.elapse(40), bare) == [30]


@clause("SCHEDULER-1/5.4/restore-on-start")
def test_older_store_does_not_take_the_place_of_the_schedulers_own(scheduler, upgrade):
    schedule(scheduler, 30)

    upgrade({OTHERS_RING: [[epoch(20), None]]}, own=scheduler.stored())

    assert dues(scheduler.elapse(40), RING) == [30]


@clause("SCHEDULER-1/5.4/ready-after-load")
def test_start_beside_an_unreadable_older_store_is_announced(upgrade):
    upgrade({RING: "soon"}).one(READY, schedules=0)
