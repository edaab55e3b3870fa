"""A skill's scheduling calls, whether it starts after the scheduler or just before."""

import pytest

from thalovant_conformance.drivers.base import skills
from thalovant_conformance.drivers.components.scheduler import OWNER

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The skill schedules for itself.")

RANG = "@rang"


@pytest.fixture(params=["after", "before"])
def skill(request, bench, threaded):
    from ovos_workshop.skills import OVOSSkill

    class Chime(OVOSSkill):
        def initialize(self):
            if request.param == "before":
                threaded.start_in(0.2)
            self.schedule_event(lambda fire: None, 9999, name="far")

        def ring(self, fire):
            bench.note(RANG, {"data": fire.data, "source": fire.context.get("source")})

    if request.param == "after":
        threaded.start()
    loaded = skills.load(bench, Chime, skill_id=OWNER, files={})
    bench.elapse(2)
    return loaded


def heard(trace):
    return [ring.data["data"] for ring in trace.all(RANG)]


@clause("SCHEDULER-1/4.2/fire-has-event-and-data")
def test_each_event_is_heard_with_its_own_data(bench, skill):
    bench.do(lambda: skill.schedule_event(skill.ring, 2, {"n": 1}, name="once"))
    bench.do(lambda: skill.schedule_repeating_event(skill.ring, None, 4, {"n": 2}, name="again"))

    assert heard(bench.elapse(10)) == [{"n": 1}, {"n": 2}, {"n": 2}]


@clause("SCHEDULER-1/4.2/fire-has-event-and-data")
def test_changed_data_is_what_the_next_fires_carry(bench, skill):
    bench.do(lambda: skill.schedule_repeating_event(skill.ring, None, 4, {"n": 1}, name="again"))

    bench.do(lambda: skill.update_scheduled_event("again", {"n": 2}))

    assert heard(bench.elapse(10)) == [{"n": 2}] * 2


@clause("SCHEDULER-1/4.2/fire-replays-context")
def test_event_is_heard_in_the_context_that_was_given(bench, skill):
    bench.do(lambda: skill.schedule_event(skill.ring, 2, name="once", context={"source": "sat-7"}))

    bench.elapse(4).one(RANG, source="sat-7")


@clause("SCHEDULER-1/4.1/cancel-deletes")
def test_cancelled_event_never_reaches_the_bus(bench, skill):
    for name in ("dropped", "kept"):
        bench.do(lambda name=name: skill.schedule_event(skill.ring, 3, name=name))

    bench.do(lambda: skill.cancel_scheduled_event("dropped"))

    trace = bench.elapse(5)
    trace.one(RANG)
    trace.none(f"{OWNER}*dropped")
