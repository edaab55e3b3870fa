"""What the scheduler does next: after a restart, a failed write, or the setting of the clock."""

import pytest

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
)

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("Recovery involves no session.")

SERIES = {"every": {"seconds": 100, "start": at(100)}}
FAR = {"id": "far", "at": at(99_999)}


def wake_early(scheduler, seconds):
    scheduler.schedule(FAR)
    scheduler.restart(-seconds).one(READY, clock="unsynchronized")


@clause("SCHEDULER-1/4/exactly-one-response")
def test_only_the_new_scheduler_answers_after_a_restart(scheduler):
    scheduler.schedule(FAR)
    scheduler.restart()

    record = {"id": "x", "event": TICK, **SERIES}
    for verb, data in {"schedule": record, "get": record, "list": {}, "cancel": record}.items():
        scheduler.request(verb, data).one(f"ovos.scheduler.{verb}.response")


@clause("SCHEDULER-1/5.1/store-in-state-directory")
@pytest.mark.needs(SERVICE)
def test_store_is_made_on_a_device_that_has_no_state_yet(bench):
    state = bench.folder / "new" / "state"
    start_with_own_store(bench, state=state, config=bench.folder / "config")

    bench.emit("ovos.scheduler.schedule", {**SERIES, "id": "zebra", "event": TICK}, skill_id=OWNER)

    assert seen(any(b"zebra" in file.read_bytes() for file in state.rglob("*") if file.is_file()))


@clause("SCHEDULER-1/4/internal-error-changes-nothing")
def test_requests_that_failed_are_not_saved_with_the_next_that_works(scheduler):
    for name in "xy":
        scheduler.schedule({**SERIES, "id": name})
    with scheduler.store_unwritable():
        scheduler.offer_record({"at": at(5)})
        scheduler.offer_record({"id": "new", "at": at(6)})
        scheduler.ask("cancel", {"id": "y"})

    scheduler.schedule(FAR)
    scheduler.restart()

    assert dues(scheduler.elapse(101)) == [100, 100]


@clause("SCHEDULER-1/4/response-envelope")
def test_cancel_that_cannot_be_saved_gives_a_reason(scheduler):
    scheduler.schedule(SERIES)

    with scheduler.store_unwritable():
        answer = scheduler.ask("cancel", {"id": "x"})

    assert answer["ok"] is False
    assert isinstance(answer["reason"], str)


@clause("SCHEDULER-1/5.4/restore-on-start")
def test_ephemeral_schedule_does_not_keep_later_ones_from_being_restored(scheduler):
    for name in "wxyz":
        scheduler.schedule({**SERIES, "id": name, "ephemeral": name in "wy"})

    scheduler.restart()

    assert {"x", "z"} <= set(scheduler.listed())


@clause("SCHEDULER-1/4.3/dropped-occurrences-are-consumed")
def test_dropped_occurrences_are_not_reported_again_after_a_restart(scheduler):
    scheduler.schedule({**SERIES, "misfire": "skip", "grace_s": 10})
    scheduler.stall(250).one(MISSED)

    trace = scheduler.restart(100)

    assert [second(due) for due in trace.one(MISSED).data["missed"]] == [300]


@clause("SCHEDULER-1/5.4/ready-after-load")
def test_ready_counts_over_all_owners(scheduler):
    for owner in (OWNER, "b.test"):
        scheduler.schedule(FAR, skill_id=owner)
        scheduler.schedule({"at": at(5), "misfire": "skip"}, skill_id=owner)
    scheduler.schedule({"id": "late", "at": at(5)})

    scheduler.restart(500).one(READY, schedules=5, missed=3)
    scheduler.restart(1).one(READY, schedules=2, missed=0)


@clause("SCHEDULER-1/7.2/unsynchronized-is-detected")
@pytest.mark.parametrize(
    ("moved", "verdict"), [(0, "synchronized"), (-1, "unsynchronized")], ids=["level", "behind"]
)
def test_clock_is_held_against_a_write_that_is_later_than_the_last_fire(scheduler, moved, verdict):
    scheduler.schedule(SERIES)
    scheduler.stall(150)
    scheduler.schedule(FAR)

    scheduler.restart(moved).one(READY, clock=verdict)


@clause("SCHEDULER-1/7.2/sync-triggers-replay")
def test_time_that_passes_the_last_write_brings_one_replay(scheduler):
    wake_early(scheduler, 100)

    scheduler.stall(99).none(READY)
    scheduler.stall(2).one(READY, clock="synchronized")
    scheduler.stall(2).none(READY)


@clause("SCHEDULER-1/7.2/sync-triggers-replay")
def test_schedules_run_after_the_signal_though_the_clock_is_still_behind(scheduler):
    wake_early(scheduler, 1000)
    scheduler.schedule({"at": at(-900)})

    scheduler.signal_synchronized().one(READY, clock="synchronized")

    assert dues(scheduler.elapse(200)) == [-900]


@clause("SCHEDULER-1/7.2/unsynchronized-defers-evaluation")
def test_no_kind_of_schedule_runs_on_a_wrong_clock(scheduler):
    wake_early(scheduler, 3600)
    scheduler.schedule({"id": "in", "in": {"seconds": 5}})
    scheduler.schedule({"id": "every", "every": {"seconds": 5}})
    scheduler.schedule({"id": "local", "local": {"time": "11:01", "zone": "UTC"}})

    scheduler.stall(600).none(TICK, MISSED)
    assert scheduler.listed() == ["every", "far", "in", "local"]


@clause("SCHEDULER-1/7.2/unsynchronized-accepts-requests")
def test_each_kind_accepted_on_a_wrong_clock_runs_after_the_signal(scheduler):
    wake_early(scheduler, 3600)
    scheduler.schedule({"id": "at", "at": at(10 - 3600)})
    scheduler.schedule({"id": "in", "in": {"seconds": 20}})
    scheduler.schedule({"id": "every", "every": {"seconds": 50}})
    scheduler.schedule({"id": "local", "local": {"time": "11:01", "zone": "UTC"}})

    scheduler.signal_synchronized().none(TICK)

    assert [due + 3600 for due in dues(scheduler.elapse(110))] == [10, 20, 50, 60, 100]


@clause("SCHEDULER-1/3.4.1/period-occurrences")
def test_series_made_after_the_clock_is_set_keeps_its_start(scheduler):
    wake_early(scheduler, 1000)
    scheduler.step(1001)

    scheduler.schedule(SERIES)

    assert dues(scheduler.elapse(210)) == [100, 200]


@clause("SCHEDULER-1/3.4.3/delay-ignores-clock-steps")
def test_delays_of_different_ages_keep_their_lengths_over_a_step(scheduler):
    scheduler.schedule({"id": "old", "in": {"seconds": 100}})
    scheduler.stall(50)
    scheduler.schedule({"id": "new", "in": {"seconds": 20}})

    scheduler.step(3600).none(TICK)

    for name, wait in (("new", 19.5), ("old", 29)):
        scheduler.stall(wait).none(TICK)
        assert scheduler.stall(1).one(TICK).context["scheduler"]["id"] == name


@clause("SCHEDULER-1/3.1/count-limits-series")
def test_crash_at_the_first_fire_adds_no_occurrence_to_a_series_from_a_wrong_clock(scheduler):
    wake_early(scheduler, 1000)
    scheduler.schedule({"every": {"seconds": 2000}, "count": 2})
    stores = scheduler.stores_at(TICK)
    scheduler.step(1001)
    scheduler.elapse(2001).one(TICK)

    scheduler.restart(5, store=stores[0])
    scheduler.elapse(9000)

    # The crash may repeat a fire, but with the same due instant.
    assert len(set(dues(scheduler.everything()))) <= 2


@clause("SCHEDULER-1/5.4/ready-precedes-replay")
def test_second_ready_precedes_the_replay_beside_a_series_with_an_enormous_period(scheduler):
    scheduler.schedule({"at": at(10)})
    wake_early(scheduler, 1000)
    # The scheduler is free to refuse this one.
    scheduler.offer_record({"every": {"seconds": 1e12, "start": at(9999)}}, skill_id="b.test")
    scheduler.clock.step(1500)

    scheduler.signal_synchronized()
    scheduler.stall(1)

    trace = scheduler.everything()
    since = trace.after(trace.one(READY, clock="unsynchronized"))
    for replayed in (MISSED, TICK):
        since.before(since.one(replayed)).some(READY)


@clause("SCHEDULER-1/7.2/write-time-is-recorded")
def test_write_that_no_request_prompted_counts_as_past(scheduler):
    scheduler.schedule(SERIES)
    scheduler.stall(150).one(TICK)

    # After the fire's due instant, but before its saving.
    scheduler.restart(-5).one(READY, clock="unsynchronized")


@clause("SCHEDULER-1/5.1/store-in-state-directory")
@pytest.mark.needs(SERVICE)
def test_scheduler_that_the_core_starts_keeps_its_store_with_the_state(bench):
    state, config = bench.folder / "state", bench.folder / "config"
    start_with_own_store(bench, state=state, config=config, as_core=True)

    bench.emit("ovos.scheduler.schedule", {**SERIES, "id": "zebra", "event": TICK}, skill_id=OWNER)

    def holds_it(folder):
        return any(b"zebra" in file.read_bytes() for file in folder.rglob("*") if file.is_file())

    assert seen([holds_it(state), holds_it(config)]) == [True, False]
