"""A start on a store that another release wrote, or that the disk has damaged."""

import json

import pytest

from thalovant_conformance.drivers.components.scheduler import READY, at, dues
from thalovant_conformance.probes import guard

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("A store is read without a session."),
    pytest.mark.in_process("the scheduler's files"),
]

SERIES = {"every": {"seconds": 100, "start": at(100)}}
UNUSABLE = {
    "empty": b"",
    "cut-short": b'{"version": 2, "schedules": [{"rec',
    "no-text": b"\xff\xfe\x00",
    "no-version": b"{}",
    "text-version": b'{"version": "2"}',
    "far-newer": b'{"version": 99, "schedules": 5}',
}

each_unusable_store = pytest.mark.parametrize("content", UNUSABLE.values(), ids=list(UNUSABLE))


def restart_on(scheduler, content):
    scheduler.schedule({"id": "lost", "at": at(9999)})
    return scheduler.restart(store=dict.fromkeys(scheduler.stored(), content))


def restart_after(scheduler, edit, seconds=0):
    """The layout is upstream's own, so a scheduler with another is not judged."""
    try:
        ((name, content),) = scheduler.stored().items()
        store = json.loads(content)
        edit(store)
    except (KeyError, TypeError, ValueError):
        guard("feature:store-layout", "this scheduler's store has another layout")
    return scheduler.restart(seconds, store={name: json.dumps(store).encode()})


def as_first_released(store):
    store["version"] = 1
    for entry in store["schedules"]:
        entry["record"]["owner"] = entry["record"].pop("skill_id")
        del entry["record"]["context"]


@clause("SCHEDULER-1/5.4/ready-after-load")
@each_unusable_store
def test_start_on_an_unusable_store_is_announced(scheduler, content):
    restart_on(scheduler, content).one(READY, schedules=0, missed=0)


@clause("SCHEDULER-1/5.4/restore-on-start")
@each_unusable_store
def test_schedule_saved_after_an_unusable_store_is_restored(scheduler, content):
    restart_on(scheduler, content)
    scheduler.schedule(SERIES)

    scheduler.restart()

    assert dues(scheduler.elapse(250)) == [100, 200]


@clause("SCHEDULER-1/5.4/restore-on-start")
def test_schedules_of_an_earlier_release_go_on_for_their_owners(scheduler):
    scheduler.schedule(SERIES)
    scheduler.schedule({"at": at(30)}, skill_id="b.test")

    restart_after(scheduler, as_first_released)

    assert [scheduler.listed(), scheduler.listed(skill_id="b.test")] == [["x"], ["x"]]
    trace = scheduler.elapse(250)
    assert (dues(trace), dues(trace, "b.test.tick")) == ([100, 200], [30])


@clause("SCHEDULER-1/5.4/restore-on-start")
def test_series_saved_without_its_books_has_all_its_occurrences(scheduler):
    def strip(store):
        (entry,) = store["schedules"]
        store["schedules"] = [{key: entry[key] for key in ("record", "cursor")}]

    scheduler.schedule({**SERIES, "count": 2})

    restart_after(scheduler, strip, 30)

    assert dues(scheduler.elapse(400)) == [100, 200]


@clause("SCHEDULER-1/5.4/restore-on-start")
def test_sound_schedules_among_damaged_ones_are_restored(scheduler):
    def damage(store):
        entries = {entry["record"]["id"]: entry for entry in store["schedules"]}
        del entries["1"]["record"]["skill_id"]
        del entries["3"]["cursor"]
        entries["5"]["cursor"] = "soon"
        entries["7"]["record"] = None

    for number in range(9):
        scheduler.schedule({**SERIES, "id": str(number)})

    restart_after(scheduler, damage)

    assert set("02468") <= set(scheduler.listed())


@clause("SCHEDULER-1/7.2/unsynchronized-is-detected")
@pytest.mark.parametrize("written", [None, "soon"], ids=["missing", "damaged"])
@pytest.mark.parametrize(
    ("moved", "verdict"), [(-100, "unsynchronized"), (1, "synchronized")], ids=["behind", "right"]
)
def test_last_fire_judges_the_clock_where_the_time_of_writing_is_lost(
    scheduler, written, moved, verdict
):
    scheduler.schedule({"id": "far", "at": at(9999)})
    scheduler.schedule(SERIES)
    scheduler.elapse(150)

    trace = restart_after(scheduler, lambda store: store.update(written_at=written), moved)

    trace.one(READY, clock=verdict)
