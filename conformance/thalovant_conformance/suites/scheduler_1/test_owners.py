"""A minimal ovos-workshop skill as the owner of a schedule."""

import os
import time
from contextlib import suppress
from datetime import datetime
from unittest import mock

import pytest

from thalovant_conformance.drivers.base import skills
from thalovant_conformance.drivers.components.scheduler import (
    LIBRARY,
    OWNER,
    SERVICE,
    ThreadedScheduler,
    fire_again,
    moment,
)
from thalovant_conformance.drivers.dialects.outcomes import speeches

clause = pytest.mark.clause

SCHEDULE = "ovos.scheduler.schedule"
RANG = "@rang"


def start_owner(bench, on_start=lambda: None):
    """It asks for a ring every 100 s each time that it starts."""
    from ovos_workshop.skills import OVOSSkill

    class Chime(OVOSSkill):
        def initialize(self):
            on_start()
            self.schedule_repeating_event(self.ring, None, 100, {"tune": "dong"}, name="ring")

        def ring(self, message):
            bench.note(RANG, message.data)
            self.speak("dong")

    return skills.load(bench, Chime, skill_id=OWNER, files={})


@pytest.fixture
def served(bench, threaded):
    threaded.start()
    return bench


def first_fire(bench):
    start_owner(bench)
    return bench.elapse(101).one(f"{OWNER}.ring")


def restart_owner(bench):
    first = start_owner(bench)
    bench.do(first.default_shutdown)
    start_owner(bench)


@clause("SCHEDULER-1/9/owner-uses-stable-ids")
def test_restarted_owner_replaces_its_schedule(served):
    restart_owner(served)

    trace = served.everything()

    ids = [request.data["id"] for request in trace.some(SCHEDULE)]
    assert ids == ids[:1] * 2
    trace.none("ovos.scheduler.cancel")


@clause("SCHEDULER-1/5.4/owner-does-not-assume-empty")
def test_restarted_owner_rings_once(served):
    restart_owner(served)

    served.elapse(120).one(RANG)


@clause("SCHEDULER-1/9/owner-uses-stable-ids", "SCHEDULER-1/5.4/owner-does-not-assume-empty")
def test_owner_that_starts_just_before_the_scheduler_keeps_one_schedule(served, threaded):
    first = start_owner(served)
    served.do(first.default_shutdown)
    threaded.stop()

    start_owner(served, lambda: threaded.start_in(0.2))
    served.elapse(5)

    listed = served.emit("ovos.scheduler.list", skill_id=OWNER).one("ovos.scheduler.list.response")
    ids = sorted(pair["record"]["id"] for pair in listed.data["schedules"])
    assert ids == ["ring"]


@clause("SCHEDULER-1/9/owner-subscribes-first")
def test_owner_hears_a_fire_that_comes_at_once(bench, threaded):
    bench.on(SCHEDULE, lambda request: bench.send(request.forward(request.data["event"])))
    threaded.start()

    start_owner(bench)

    bench.everything().one(RANG)


@clause("SCHEDULER-1/9/owner-subscribes-first")
@pytest.mark.needs(LIBRARY)
@pytest.mark.parametrize("event", ["other", "ring"], ids=["own_event", "shared_event"])
def test_owner_still_listens_when_it_changes_one_schedule_after_cancelling_another(served, event):
    skill = start_owner(served)
    served.do(
        lambda: skill.event_scheduler.schedule(event, skill.ring, in_seconds=50, schedule_id="y")
    )
    served.do(lambda: skill.cancel_scheduled_event("y"))
    served.on(SCHEDULE, lambda request: served.send(request.forward(request.data["event"])))

    trace = served.do(lambda: skill.update_scheduled_event("ring", {"tune": "ding"}))

    trace.one(SCHEDULE, id="ring")
    trace.one(RANG)


@clause("SCHEDULER-1/9/owner-state-goes-in-data")
def test_owners_state_needs_no_context(served):
    fire = fire_again(first_fire(served), "skill_id", "session", "scheduler")
    fire.context["scheduler"] = {**fire.context["scheduler"], "due": "2099-01-01T00:00:00+00:00"}

    served.emit(fire).one(RANG, tune="dong")


@clause("SCHEDULER-1/4.4/fire-does-not-revive-session")
def test_fire_into_an_unknown_session_is_handled_like_any_message(served):
    fire = fire_again(first_fire(served), "skill_id", "scheduler")
    fire.context["scheduler"] = {**fire.context["scheduler"], "due": "2099-01-01T00:00:00+00:00"}

    def session_spoken_in(session_id, **context):
        session = {"session_id": session_id, "lang": "pt-PT"}
        spoken = speeches(served.emit(fire.msg_type, fire.data, session=session, **context))
        assert [speech.session["session_id"] for speech in spoken] == [session_id]
        return {**spoken[0].session, "session_id": None}

    assert session_spoken_in("gone-1", **fire.context) == session_spoken_in(
        "gone-2", skill_id=OWNER
    )


@clause("SCHEDULER-1/4.4/fire-does-not-revive-session")
def test_fire_leaves_nothing_of_its_session_behind(served):
    owner = start_owner(served)
    event, session = f"{OWNER}.once", {"session_id": "gone", "site_id": "attic"}
    served.do(
        lambda: owner.schedule_event(owner.ring, 10, name="once", context={"session": session})
    )
    served.do(lambda: owner.add_event(f"{OWNER}.plain", owner.ring))

    fired = served.elapse(11)
    later = served.emit(f"{OWNER}.plain", session={"session_id": "gone"})

    fired.one(event)
    sites = [speech.session.get("site_id") for speech in (*speeches(fired), *speeches(later))]
    assert [site == "attic" for site in sites] == [True, False]


@clause("SCHEDULER-1/8/one-event-name-per-schedule")
def test_two_unnamed_schedules_get_two_events(served):
    from ovos_workshop.skills import OVOSSkill

    class Kitchen(OVOSSkill):
        def initialize(self):
            self.schedule_event(self.stir, 100)
            self.schedule_event(self.serve, 200)

        def stir(self, message):
            pass

        def serve(self, message):
            pass

    skills.load(served, Kitchen, skill_id=OWNER, files={})

    assert len({request.data["event"] for request in served.everything().some(SCHEDULE)}) == 2


@clause("SCHEDULER-1/8/library-handles-naive-datetimes")
@pytest.mark.needs(SERVICE)
@pytest.mark.parametrize("zone", ["Asia/Tokyo", "No/Where", ""], ids=["known", "unknown", "blank"])
def test_skills_naive_datetime_is_never_read_in_the_processs_zone(bench, zone):
    from dateutil.tz import gettz

    bench.configure({"location": {"timezone": {"code": zone}}})
    ThreadedScheduler(bench).start()
    skill = start_owner(bench)
    bench.cleanup.callback(time.tzset)
    bench.cleanup.enter_context(mock.patch.dict(os.environ, TZ="Asia/Kathmandu"))
    time.tzset()
    # dateutil remembers what a name meant under another TZ.
    gettz.cache_clear()
    bench.cleanup.callback(gettz.cache_clear)
    naive = datetime.fromisoformat("2040-05-06T07:08:00")

    def offer():
        with suppress(TypeError, ValueError):
            skill.schedule_event(skill.ring, naive, name="naive")
        skill.schedule_event(skill.ring, 500, name="control")

    trace = bench.do(offer)

    trace.one(SCHEDULE, id="control")
    sent = [moment(request.data["at"]) for request in trace.all(SCHEDULE, id="naive")]
    is_read_in_kathmandu = datetime.fromisoformat("2040-05-06T07:08:00+05:45") in sent
    assert not is_read_in_kathmandu


@clause("SCHEDULER-1/8/cancel-removes-handler")
@pytest.mark.parametrize("name", ["once", f"{OWNER}.once"], ids=["bare", "prefixed"])
def test_skill_that_cancels_by_name_hears_no_more(served, name):
    skill = start_owner(served)
    asked = served.do(lambda: skill.schedule_event(skill.ring, 50, name=name)).one(SCHEDULE)

    served.do(lambda: skill.cancel_scheduled_event(name)).one("ovos.scheduler.cancel")

    served.emit(asked.data["event"], skill_id=OWNER).none(RANG)


@clause("SCHEDULER-1/8/replacement-leaves-one-handler")
def test_skill_that_uses_a_name_again_is_left_with_the_new_handler(served):
    skill = start_owner(served)
    for note in ("@old", "@new"):
        served.do(lambda n=note: skill.schedule_event(lambda fire: served.note(n), 5, name="once"))

    trace = served.elapse(7)

    trace.one("@new")
    trace.none("@old")


@clause("SCHEDULER-1/8/replacement-leaves-one-handler")
def test_skill_that_started_just_before_the_scheduler_is_left_with_the_new_handler(bench, threaded):
    skill = start_owner(bench, lambda: threaded.start_in(0.2))
    bench.elapse(5)
    for note in ("@old", "@new"):
        bench.do(lambda n=note: skill.schedule_event(lambda fire: bench.note(n), 5, name="once"))

    trace = bench.elapse(7)

    trace.none("@old")
    trace.one("@new")
