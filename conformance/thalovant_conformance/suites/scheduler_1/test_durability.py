"""What outlasts a crash. A restart here never lets the old service save on its way out."""

from contextlib import suppress

import pytest

from thalovant_conformance.drivers.base.skills import write_files
from thalovant_conformance.drivers.calls import seen
from thalovant_conformance.drivers.components.scheduler import (
    MISSED,
    OWNER,
    READY,
    SERVICE,
    TICK,
    at,
    dues,
    second,
    start_with_own_store,
    writes_cut_off,
)

clause = pytest.mark.clause

SERIES = {"every": {"seconds": 100, "start": at(100)}}
KINDS = {
    "at": {"at": at(10)},
    "in": {"in": {"seconds": 20}},
    "every": {"every": {"seconds": 1000, "start": at(30)}},
    "local": {"local": {"time": "12:01", "days": ["wed"], "zone": "Europe/Lisbon"}},
}


def fired_ids(trace):
    return [fire.context["scheduler"]["id"] for fire in trace.all(TICK)]


@clause("SCHEDULER-1/5.1/schedule-saved-before-answer")
def test_schedule_is_on_disk_when_it_is_acknowledged(scheduler):
    stores = scheduler.stores_at("ovos.scheduler.schedule.response")
    scheduler.schedule(SERIES)

    scheduler.restart(store=stores[0])

    assert scheduler.listed() == ["x"]


@clause("SCHEDULER-1/5.1/schedule-saved-before-answer")
def test_replacement_is_on_disk_when_it_is_acknowledged(scheduler):
    stores = scheduler.stores_at("ovos.scheduler.schedule.response")
    for due in (10, 20):
        scheduler.schedule({"at": at(due)})

    scheduler.restart(store=stores[1])

    assert dues(scheduler.elapse(30)) == [20]


@clause("SCHEDULER-1/5.1/cancel-saved-before-answer")
def test_cancellation_is_on_disk_when_it_is_acknowledged(scheduler):
    stores = scheduler.stores_at("ovos.scheduler.cancel.response")
    for name in "xy":
        scheduler.schedule({**SERIES, "id": name})
    scheduler.ask("cancel", {"id": "x"})

    scheduler.restart(store=stores[0])

    assert scheduler.listed() == ["y"]


@clause("SCHEDULER-1/5.1/cancel-saved-before-answer")
def test_cancellation_is_on_disk_although_an_earlier_write_failed(scheduler):
    stores = scheduler.stores_at("ovos.scheduler.cancel.response")
    scheduler.schedule({"at": at(5), "misfire": "skip"})
    # The service's own thread logs this error and goes on.
    with scheduler.store_unwritable(), suppress(OSError):
        scheduler.stall(100)
    assert scheduler.ask("cancel", {"id": "x"})["ok"] is True

    scheduler.restart(store=stores[0]).none(MISSED)


@clause("SCHEDULER-1/5.1/fire-saved-after-emission")
def test_fire_is_saved_between_its_emission_and_the_next(scheduler):
    stores = scheduler.stores_at(TICK)
    for name in "xy":
        scheduler.schedule({**SERIES, "id": name})
    order = fired_ids(scheduler.elapse(101))
    assert sorted(order) == ["x", "y"]

    assert sorted(fired_ids(scheduler.restart(store=stores[0]))) == ["x", "y"]
    assert fired_ids(scheduler.restart(store=stores[1])) == order[1:]


@clause("SCHEDULER-1/5.1/no-refire-after-restart")
def test_restart_inside_the_grace_repeats_nothing(scheduler):
    scheduler.schedule(SERIES)
    scheduler.schedule({"id": "y", "at": at(99)})
    scheduler.elapse(101)

    scheduler.restart(1)
    scheduler.elapse(100)

    assert dues(scheduler.everything()) == [99, 100, 200]


@clause("SCHEDULER-1/5.1/no-refire-after-restart")
def test_owner_that_asks_again_after_a_restart_gets_no_repeat(scheduler):
    scheduler.schedule(SERIES)
    scheduler.elapse(101)

    scheduler.restart(1)
    scheduler.schedule(SERIES)
    scheduler.restart(1)
    scheduler.elapse(100)

    assert dues(scheduler.everything()) == [100, 200]


@clause("SCHEDULER-1/5.1/crash-repeats-one-fire-at-most")
@pytest.mark.parametrize("downtime", [5, 80], ids=["inside-grace", "past-grace"])
def test_crash_during_a_fire_repeats_only_that_one(scheduler, downtime):
    stores = scheduler.stores_at(TICK)
    scheduler.schedule(SERIES)
    scheduler.elapse(301)

    trace = scheduler.restart(downtime, store=stores[2])

    assert dues(trace) == [300]
    assert [second(due) for due in trace.one(MISSED).data["missed"]] == [300]


@clause("SCHEDULER-1/5.1/store-writes-are-atomic")
@pytest.mark.parametrize("share", [0, 0.5, 1.2])
def test_write_that_is_cut_short_spoils_nothing(scheduler, share):
    scheduler.schedule(SERIES)
    size = max(map(len, scheduler.stored().values()))

    with writes_cut_off(after_bytes=int(size * share)):
        scheduler.request("schedule", {**SERIES, "id": "y", "event": TICK})
    scheduler.restart()

    assert scheduler.listed() in (["x"], ["x", "y"])


@clause("SCHEDULER-1/4/internal-error-changes-nothing")
def test_request_that_cannot_be_saved_changes_nothing(scheduler):
    scheduler.schedule(SERIES)
    before = scheduler.ask("list")["schedules"]

    with scheduler.store_unwritable():
        answers = [
            scheduler.offer_record({**SERIES, "id": "y"}),
            scheduler.offer_record({"at": at(5)}),
            scheduler.ask("cancel", {"id": "x"}),
        ]

    assert [(answer["ok"], answer["error"]) for answer in answers] == [(False, "internal")] * 3
    assert scheduler.ask("list")["schedules"] == before


@clause("SCHEDULER-1/5.1/store-in-state-directory")
@pytest.mark.needs(SERVICE)
def test_store_is_state_and_not_configuration(bench):
    state, config = bench.folder / "state", bench.folder / "config"
    # As on a device that has run before.
    write_files(state, {"mycroft/skills.log": ""})
    start_with_own_store(bench, state=state, config=config)

    bench.emit("ovos.scheduler.schedule", {**SERIES, "id": "zebra", "event": TICK}, skill_id=OWNER)

    def holds_it(folder):
        return any(b"zebra" in file.read_bytes() for file in folder.rglob("*") if file.is_file())

    assert seen([holds_it(state), holds_it(config)]) == [True, False]


@clause("SCHEDULER-1/5.1/store-keeps-records-unchanged")
def test_successor_reads_the_same_records(scheduler):
    options = {"data": {"deep": ["é", None]}, "misfire": "skip", "grace_s": 2.5}
    for name, timing in KINDS.items():
        bounds = {"count": 4, "until": at(9999)} if name in ("every", "local") else {}
        scheduler.schedule({"id": name, **timing, **options, **bounds}, custom={"n": 1})
    before = [scheduler.ask("get", {"id": name})["record"] for name in KINDS]

    scheduler.restart(1)

    assert [scheduler.ask("get", {"id": name})["record"] for name in KINDS] == before


@clause("SCHEDULER-1/5.2/no-duplicates")
def test_repeating_a_request_adds_nothing(scheduler):
    for _ in range(3):
        scheduler.schedule(SERIES)
    scheduler.restart(1)
    scheduler.schedule(SERIES)

    assert scheduler.listed() == ["x"]
    assert dues(scheduler.elapse(250)) == [100, 200]


@clause("SCHEDULER-1/5.3/ephemeral-is-never-saved")
def test_ephemeral_schedule_lives_in_memory(scheduler):
    scheduler.schedule({**SERIES, "id": "zebra", "ephemeral": True})
    scheduler.schedule({"id": "kept", "at": at(9999)})

    assert dues(scheduler.elapse(101)) == [100]
    assert not any(b"zebra" in content for content in scheduler.stored().values())
    scheduler.restart(500).none(TICK, MISSED)
    assert scheduler.listed() == ["kept"]


@clause("SCHEDULER-1/5.3/ephemeral-is-never-saved")
def test_ephemeral_replacement_leaves_nothing_saved(scheduler):
    scheduler.schedule({"id": "kept", "at": at(9999)})
    scheduler.schedule(SERIES)

    scheduler.schedule({**SERIES, "ephemeral": True})
    scheduler.restart(1)

    assert scheduler.listed() == ["kept"]


@clause("SCHEDULER-1/5.3/ephemeral-is-never-saved")
def test_replay_once_the_clock_is_set_leaves_out_an_ephemeral_schedule(scheduler):
    scheduler.schedule({"id": "kept", "at": at(9999)})
    scheduler.restart(-600)
    scheduler.schedule({"at": at(9999), "ephemeral": True})

    assert scheduler.step(601).one(READY).data["schedules"] == 1


@clause("SCHEDULER-1/5.4/restore-on-start")
def test_every_kind_goes_on_after_a_restart(scheduler):
    for name, timing in KINDS.items():
        scheduler.schedule({"id": name, **timing})

    scheduler.restart(1)

    assert scheduler.listed() == sorted(KINDS)
    assert fired_ids(scheduler.elapse(100)) == list(KINDS)


@clause("SCHEDULER-1/3.4.3/delay-restored-as-instant")
def test_delay_does_not_start_over_with_the_scheduler(scheduler):
    scheduler.schedule({"in": {"seconds": 10}})

    scheduler.restart(4)

    scheduler.elapse(5.9).none(TICK)
    assert dues(scheduler.elapse(0.2)) == [10]


@clause("SCHEDULER-1/5.4/ready-after-load")
def test_ready_counts_schedules_and_not_occurrences(scheduler):
    scheduler.schedule(SERIES)
    for name in "yz":
        scheduler.schedule({"id": name, "at": at(9999)})

    scheduler.restart(290).one(READY, schedules=3, missed=1, clock="synchronized")


@clause("SCHEDULER-1/5.4/ready-precedes-replay")
def test_ready_comes_before_what_was_missed(scheduler):
    scheduler.schedule({"at": at(10)})

    trace = scheduler.restart(500)

    trace.in_order(READY, MISSED)
    trace.in_order(READY, TICK)


@clause("SCHEDULER-1/5.4/no-readiness-condition-by-default")
def test_starting_service_replays_without_waiting(bench, threaded):
    threaded.start()
    record = {"id": "x", "event": TICK, "in": {"seconds": 100}}
    bench.emit("ovos.scheduler.schedule", record, skill_id=OWNER)
    threaded.stop()
    bench.elapse(500)

    threaded.start().one(TICK)


@clause("SCHEDULER-1/6.3/absent-owner-keeps-schedules")
def test_schedule_outlasts_every_sign_of_its_owner(scheduler):
    day = 86400
    scheduler.schedule({"every": {"seconds": day}})

    for topic in ("ovos.skill.deregister", "detach_skill", "mycroft.skills.shutdown"):
        scheduler.send(scheduler.message(topic, {"skill_id": OWNER}, skill_id=OWNER))
    scheduler.elapse(10.5 * day)
    scheduler.restart(1)
    scheduler.elapse(2 * day)

    assert dues(scheduler.everything()) == [n * day for n in range(1, 13)]


@clause("SCHEDULER-1/4/internal-error-changes-nothing")
def test_request_that_cannot_be_evaluated_is_not_stored(scheduler):
    # A valid period, whose second occurrence lies beyond the year 9999.
    record = {"id": "zebra", "event": TICK, "every": {"seconds": 1e12, "start": at(-5)}}
    scheduler.schedule(SERIES)

    accepted = scheduler.request("schedule", record).all(
        "ovos.scheduler.schedule.response", ok=True
    )

    is_stored = any(b"zebra" in content for content in scheduler.stored().values())
    assert is_stored == bool(accepted)


@clause("SCHEDULER-1/5.4/ready-after-load")
def test_occurrence_inside_its_grace_is_not_counted_as_missed(scheduler):
    scheduler.schedule(SERIES)

    assert scheduler.restart(105).one(READY).data["missed"] == 0


@clause("SCHEDULER-1/5.1/crash-repeats-one-fire-at-most")
def test_repeat_after_a_long_absence_is_reported(scheduler):
    stores = scheduler.stores_at(TICK)
    scheduler.schedule({**SERIES, "misfire": "skip"})
    scheduler.restart(12_005).one(TICK)

    trace = scheduler.restart(5, store=stores[0])

    reported = [second(due) for report in trace.all(MISSED) for due in report.data["missed"]]
    assert [due for due in dues(trace) if due not in reported] == []


@clause("SCHEDULER-1/5.1/no-refire-after-restart")
def test_saved_fire_of_a_fractional_period_is_not_repeated(scheduler):
    stores = scheduler.stores_at(TICK)
    scheduler.schedule({"every": {"seconds": 1.1, "start": at(10)}, "count": 5})
    scheduler.elapse(20).some(TICK)

    # As the last fire goes out, the fourth is saved.
    assert 13.3 not in dues(scheduler.restart(store=stores[-1]))
