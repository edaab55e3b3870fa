"""When occurrences fall, and what a fire carries."""

from datetime import datetime, timedelta

import pytest

from thalovant_conformance.drivers.components.scheduler import (
    OWNER,
    SERVICE,
    TICK,
    at,
    dues,
    moment,
    second,
    serve_on,
)

clause = pytest.mark.clause

DAY = 86400
REMOTE = {
    "skill_id": OWNER,
    "source": "sat-7",
    "destination": "hub",
    "session": {"session_id": "kitchen", "lang": "pt-PT", "x": [1]},
    "custom": {"deep": [1, None]},
}
LOCAL = {"skill_id": OWNER, "session": {"session_id": "default", "lang": "pt-PT", "x": [1]}}
instant = datetime.fromisoformat

each_asker = pytest.mark.parametrize("context", [REMOTE, LOCAL], ids=["named", "default"])


def due_moments(trace):
    return [moment(fire.context["scheduler"]["due"]) for fire in trace.all(TICK)]


@clause("SCHEDULER-1/3.1/at-fires-once")
def test_at_fires_once_and_not_early(scheduler):
    scheduler.schedule({"at": at(10)})

    scheduler.elapse(9.9).none(TICK)
    assert dues(scheduler.elapse(0.2)) == [10]
    scheduler.elapse(2 * DAY).none(TICK)


@clause("SCHEDULER-1/3.4.3/delay-from-acceptance")
def test_delay_counts_from_the_request(scheduler):
    scheduler.elapse(100)
    scheduler.schedule({"in": {"seconds": 2}})

    scheduler.elapse(1.9).none(TICK)
    scheduler.elapse(0.2).one(TICK)
    scheduler.elapse(100).none(TICK)


@clause("SCHEDULER-1/3.1/until-ends-series")
def test_series_ends_at_until(scheduler):
    scheduler.schedule({"every": {"seconds": 10, "start": at(10)}, "until": at(30)})

    assert dues(scheduler.elapse(100)) == [10, 20, 30]


@clause("SCHEDULER-1/3.1/until-ends-series")
def test_wall_clock_series_ends_at_until_across_a_restart(scheduler):
    scheduler.schedule({"local": {"time": "13:00", "zone": "UTC"}, "until": at(2 * DAY + 3599)})
    scheduler.restart()

    assert dues(scheduler.elapse(4 * DAY)) == [3600, DAY + 3600]


@clause("SCHEDULER-1/3.1/count-limits-series")
def test_series_ends_after_count(scheduler):
    scheduler.schedule({"every": {"seconds": 10}, "count": 3})

    assert len(scheduler.elapse(100).all(TICK)) == 3


@clause("SCHEDULER-1/3.1/count-limits-series")
def test_wall_clock_series_keeps_count_across_a_restart(scheduler):
    scheduler.schedule({"local": {"time": "13:00", "zone": "UTC"}, "count": 2})
    scheduler.elapse(7200)
    scheduler.restart()
    scheduler.elapse(4 * DAY)

    assert dues(scheduler.everything()) == [3600, DAY + 3600]


@clause("SCHEDULER-1/3.2/offset-fixes-the-moment")
def test_one_moment_in_two_offsets(scheduler):
    for name, text in (("x", "2031-01-15T12:01:00+00:00"), ("y", "2031-01-15T21:01:00+09:00")):
        assert second(scheduler.schedule({"id": name, "at": text})["next"]) == 60

    assert dues(scheduler.elapse(61)) == [60, 60]


@clause("SCHEDULER-1/3.2/offset-fixes-the-moment")
def test_start_and_until_have_offsets_of_their_own(scheduler):
    every = {"seconds": 60, "start": "2031-01-15T17:46:00+05:45"}
    scheduler.schedule({"every": every, "until": "2031-01-15T08:32:30-03:30"})
    scheduler.restart()

    assert dues(scheduler.elapse(300)) == [60, 120]


@clause("SCHEDULER-1/3.4.1/period-occurrences")
def test_period_counts_from_start(scheduler):
    scheduler.schedule({"every": {"seconds": 10, "start": at(25)}})

    assert dues(scheduler.elapse(50)) == [25, 35, 45]


@clause("SCHEDULER-1/3.4.1/period-occurrences")
def test_period_need_not_be_whole_seconds(scheduler):
    scheduler.schedule({"every": {"seconds": 1.1, "start": at(10)}, "count": 5})

    assert dues(scheduler.elapse(20)) == [10, 11.1, 12.2, 13.3, 14.4]


@clause("SCHEDULER-1/3.4.1/default-start")
def test_first_occurrence_is_one_period_away(scheduler):
    scheduler.elapse(7)
    scheduler.schedule({"every": {"seconds": 600}})

    scheduler.elapse(700)

    assert dues(scheduler.everything()) == [607]


@clause("SCHEDULER-1/3.4.1/late-fire-does-not-shift-series")
def test_late_fire_leaves_the_grid_alone(scheduler):
    scheduler.schedule({"every": {"seconds": 10, "start": at(10)}})

    scheduler.stall(14).one(TICK)

    assert dues(scheduler.elapse(17)) == [20, 30]


@clause("SCHEDULER-1/3.4.1/late-fire-does-not-shift-series")
def test_fire_past_its_grace_after_a_restart_leaves_the_grid_alone(scheduler):
    scheduler.schedule({"every": {"seconds": 100}})

    scheduler.restart(275).one(TICK)

    assert dues(scheduler.elapse(200)) == [300, 400]


@clause("SCHEDULER-1/3.4.1/replacement-keeps-anchor")
def test_same_period_keeps_its_phase(scheduler):
    scheduler.schedule({"every": {"seconds": 600}})
    scheduler.elapse(50)

    assert second(scheduler.schedule({"every": {"seconds": 600}})["next"]) == 600
    scheduler.restart()
    assert second(scheduler.schedule({"every": {"seconds": 600}})["next"]) == 600
    assert second(scheduler.schedule({"every": {"seconds": 601}})["next"]) == 651


@clause("SCHEDULER-1/3.4.2/local-occurrences")
@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({"time": "07:30"}, [f"{day}T07:30:00" for day in range(16, 23)]),
        ({"time": "07:30", "days": ["mon", "sat"]}, ["18T07:30:00", "20T07:30:00"]),
        ({"time": "07:30:15", "days": ["mon"]}, ["20T07:30:15"]),
    ],
    ids=["daily", "listed-days", "with-seconds"],
)
def test_local_time_is_read_in_its_zone(scheduler, rule, expected):
    scheduler.schedule({"local": {**rule, "zone": "Asia/Tokyo"}})

    trace = scheduler.elapse(7 * DAY)

    assert due_moments(trace) == [instant(f"2031-01-{text}+09:00") for text in expected]


@clause("SCHEDULER-1/3.4.2/dst-gap")
def test_skipped_time_occurs_when_the_gap_ends(scheduler):
    scheduler.starts_at = instant("2031-03-29T12:00:00+00:00")
    scheduler.schedule({"local": {"time": "01:30", "zone": "Europe/Lisbon"}})

    assert due_moments(scheduler.elapse(DAY)) == [instant("2031-03-30T02:00:00+01:00")]


@clause("SCHEDULER-1/3.4.2/dst-gap-into-unlisted-day")
def test_gap_that_ends_on_another_day_drops_the_occurrence(scheduler):
    # Nuuk's clocks go from Saturday 23:00 to Sunday 00:00.
    scheduler.starts_at = instant("2031-03-29T12:00:00+00:00")
    scheduler.schedule({"local": {"time": "23:30", "days": ["sat"], "zone": "America/Nuuk"}})

    assert due_moments(scheduler.elapse(8 * DAY)) == [instant("2031-04-05T23:30:00-01:00")]


@clause("SCHEDULER-1/3.4.2/dst-overlap")
def test_repeated_time_occurs_the_first_time(scheduler):
    scheduler.starts_at = instant("2031-10-25T12:00:00+00:00")
    scheduler.schedule({"local": {"time": "01:30", "zone": "Europe/Lisbon"}})

    assert due_moments(scheduler.elapse(DAY)) == [instant("2031-10-26T01:30:00+01:00")]


@clause("SCHEDULER-1/3.4.2/dst-overlap")
def test_request_between_the_two_times_waits_for_the_next_day(scheduler):
    scheduler.starts_at = instant("2031-10-26T01:10:00+00:00")
    scheduler.schedule({"local": {"time": "01:30", "zone": "Europe/Lisbon"}})

    assert due_moments(scheduler.elapse(DAY + 3600)) == [instant("2031-10-27T01:30:00+00:00")]


@clause("SCHEDULER-1/3.4.2/zone-rule-changes-apply")
def test_new_zone_rules_move_the_occurrences(scheduler):
    scheduler.define_zone("Test/Island", hours=1)
    scheduler.schedule({"local": {"time": "20:00", "zone": "Test/Island"}})

    scheduler.define_zone("Test/Island", hours=3)
    scheduler.restart()

    assert due_moments(scheduler.elapse(DAY)) == [instant("2031-01-15T20:00:00+03:00")]


@clause("SCHEDULER-1/7.3/device-zone-is-irrelevant")
def test_moving_the_device_moves_no_schedule(scheduler):
    scheduler.configure({"location": {"timezone": {"code": "Europe/Lisbon"}}})
    scheduler.schedule({"id": "x", "at": at(3600)})
    scheduler.schedule({"id": "y", "local": {"time": "14:00", "zone": "Europe/Lisbon"}})

    scheduler.move_device_to("Asia/Tokyo")
    scheduler.restart()

    assert dues(scheduler.elapse(DAY)) == [3600, 7200]


@clause("SCHEDULER-1/7.3/device-zone-is-irrelevant")
def test_moving_the_device_under_a_running_scheduler_moves_no_series(scheduler):
    scheduler.configure({"location": {"timezone": {"code": "Europe/Lisbon"}}})
    scheduler.schedule({"id": "x", "every": {"seconds": DAY, "start": at(3600)}})
    scheduler.schedule({"id": "y", "local": {"time": "14:00", "zone": "Europe/Lisbon"}})

    scheduler.move_device_to("Asia/Tokyo")

    assert dues(scheduler.elapse(2 * DAY)) == [3600, 7200, DAY + 3600, DAY + 7200]


@clause("SCHEDULER-1/4.2/fire-has-event-and-data")
def test_each_occurrence_is_one_message_with_the_data(scheduler):
    data = {"deep": {"list": [1, "é", None]}}
    scheduler.schedule({"every": {"seconds": 10}, "data": data})

    assert [fire.data for fire in scheduler.elapse(25).all(TICK)] == [data, data]


@clause("SCHEDULER-1/4.2/fire-has-event-and-data")
def test_occurrence_of_a_fractional_period_is_one_message(scheduler):
    scheduler.schedule({"every": {"seconds": 1.1, "start": at(10)}, "count": 5})

    assert dues(scheduler.elapse(20)).count(13.3) == 1


@clause("SCHEDULER-1/3.5/context-stored-verbatim")
@each_asker
def test_record_holds_the_requests_context(scheduler, context):
    scheduler.schedule({"at": at(10)}, stale=True)

    scheduler.schedule({"at": at(10)}, **context)

    assert scheduler.ask("get", {"id": "x"})["record"]["context"] == context


@clause("SCHEDULER-1/4.2/fire-replays-context")
@each_asker
def test_fire_has_the_requests_context(scheduler, context):
    scheduler.schedule({"every": {"seconds": 10}}, **context)

    for fire in scheduler.elapse(25).some(TICK):
        assert fire.context == {**context, "scheduler": fire.context["scheduler"]}


@clause("SCHEDULER-1/3.5/context-not-from-body")
def test_body_cannot_aim_the_fire(scheduler):
    answer = scheduler.offer_record({"at": at(10), "context": REMOTE})

    sessions = [fire.session["session_id"] for fire in scheduler.elapse(20).all(TICK)]

    assert sessions == ([scheduler.session_id] if answer["ok"] else [])


@clause("SCHEDULER-1/3.5/context-survives-restart")
@each_asker
def test_fire_after_a_restart_still_finds_the_asker(scheduler, context):
    scheduler.schedule({"at": at(10)}, **context)
    scheduler.restart(5)

    fire = scheduler.elapse(10).one(TICK)

    assert {key: fire.context[key] for key in context} == context


@clause("SCHEDULER-1/4.2/scheduler-block")
@pytest.mark.parametrize(
    ("bound", "remaining"),
    [({"count": 3}, [2, 1, 0]), ({}, [None] * 3)],
    ids=["count", "unbounded"],
)
def test_fire_describes_its_occurrence(scheduler, bound, remaining):
    scheduler.schedule({"every": {"seconds": 10}, **bound})
    scheduler.stall(13)
    scheduler.elapse(20)

    blocks = [fire.context["scheduler"] for fire in scheduler.everything().all(TICK)]

    assert [(block["id"], block["skill_id"]) for block in blocks] == [("x", OWNER)] * 3
    assert [second(block["due"]) for block in blocks] == [10, 20, 30]
    assert [second(block["fired"]) for block in blocks] == [13, 20, 30]
    assert [block["remaining"] for block in blocks] == remaining


@clause("SCHEDULER-1/4.2/fire-within-a-second")
def test_running_service_fires_promptly(bench, threaded):
    threaded.start()
    record = {"id": "x", "event": TICK, "every": {"seconds": 1.7}}
    bench.emit("ovos.scheduler.schedule", record, skill_id=OWNER)

    for fire in bench.elapse(6).some(TICK):
        block = fire.context["scheduler"]
        assert moment(block["fired"]) - moment(block["due"]) <= timedelta(seconds=1)


@clause("SCHEDULER-1/6.3/unheard-fire-is-no-error")
def test_series_goes_on_with_nobody_listening(scheduler):
    scheduler.schedule({"every": {"seconds": 10}})

    for expected in (10, 20):
        scheduler.elapse(11)
        assert second(scheduler.state()["last_fired"]) == expected


@clause("SCHEDULER-1/3.4.2/dst-gap")
def test_skipped_time_off_the_middle_of_the_gap_occurs_when_it_ends(scheduler):
    scheduler.starts_at = instant("2031-03-29T12:00:00+00:00")

    answer = scheduler.schedule({"local": {"time": "01:15", "zone": "Europe/Lisbon"}})

    late_by = instant(answer["next"]) - instant("2031-03-30T02:00:00+01:00")
    assert late_by.total_seconds() == 0


@clause("SCHEDULER-1/4.2/scheduler-block")
def test_remaining_leaves_out_what_until_cuts_off(scheduler):
    scheduler.schedule({"every": {"seconds": 10}, "count": 5, "until": at(25)})

    fires = scheduler.elapse(60).all(TICK)

    assert [fire.context["scheduler"]["remaining"] for fire in fires] == [1, 0]


@clause("SCHEDULER-1/3.4.2/zone-rule-changes-apply")
def test_new_zone_rules_reach_a_scheduler_that_keeps_running(scheduler):
    scheduler.define_zone("Test/Island", hours=1)
    scheduler.schedule({"local": {"time": "20:00", "zone": "Test/Island"}})

    scheduler.define_zone("Test/Island", hours=3, on_disk_only=True)
    scheduler.stall(7 * DAY)

    assert dues(scheduler.elapse(DAY)) == [7 * DAY + 5 * 3600]


@clause("SCHEDULER-1/4.2/fire-replays-context")
@pytest.mark.needs(SERVICE)
def test_fire_on_a_real_bus_gains_no_session(wire):
    service = serve_on(wire)
    record = {"id": "x", "event": TICK, "at": "2001-01-01T00:00:00+00:00"}
    wire.exchange(
        {"type": "ovos.scheduler.schedule", "data": record, "context": {"skill_id": OWNER}}
    )

    assert sorted(wire.do(service.tick).one(TICK).context) == ["scheduler", "skill_id"]


@clause("SCHEDULER-1/3.4.2/dst-gap")
@pytest.mark.parametrize(
    ("zone", "gap_ends"),
    [
        ("Australia/Sydney", "2031-10-05T03:00:00+11:00"),
        ("America/Los_Angeles", "2031-03-09T03:00:00-07:00"),
    ],
    ids=["east", "west"],
)
def test_skipped_time_far_from_greenwich_occurs_when_the_gap_ends(scheduler, zone, gap_ends):
    scheduler.starts_at = instant(gap_ends) - timedelta(hours=12)

    answer = scheduler.schedule({"local": {"time": "02:30", "zone": zone}})

    assert instant(answer["next"]) == instant(gap_ends)
