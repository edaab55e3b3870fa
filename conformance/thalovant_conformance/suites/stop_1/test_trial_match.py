"""A trial match whose poll overhears a late refusal of an earlier stop."""

import pytest
from ovos_bus_client.message import Message

from thalovant_conformance import probes
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.dialects.polls import first, heard
from thalovant_conformance.drivers.dialects.stopping import pings

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("Pongs are told apart alike for each id."),
    pytest.mark.in_process("it times a pong to fall into the next poll"),
]

REQUEST = "intent.service.intent.get"


def named_by_trial(core, laggard, **fields):
    """`laggard` refuses an earlier stop too late, and is willing in time for the trial."""
    earlier = first(pings(core.say("stop", active=[laggard])), "a ping")
    if not heard(core, REQUEST, ""):
        probes.guard(f"topic:{REQUEST}", "this core offers no trial match")
    topic = "ovos.stop.pong" if earlier.topic == "ovos.stop.ping" else "skill.stop.pong"
    ping = Message(earlier.topic, {}, dict(earlier.context))
    sender = {"skill_id": laggard.id}
    refusal = ping.reply(topic, {**sender, "can_handle": False}, sender)
    core.on(earlier.topic, lambda _: core.send(refusal))
    laggard.answers_stop_poll({**sender, "can_handle": True}, after=0.2)

    data = {"utterance": "stop", "lang": "en-US"}
    trace = core.emit(REQUEST, data, session=core.session(**fields))

    if not pings(trace):
        probes.guard(f"topic:{REQUEST}", "this core's trial match holds no poll")
    match = trace.one(off_spec("intent.service.intent.reply")).data["intent"] or {}
    if match.get("skill_id") == "stop.openvoiceos" and match.get("intent_name") == "stop:skill":
        probes.guard(f"topic:{REQUEST}", "this core's trial match does not name a stop's target")
    return match.get("skill_id")


@clause("STOP-1/4.1/tie-goes-to-head")
def test_tie_goes_to_the_head_though_it_refused_an_earlier_stop(core):
    head, tail = core.skill(can_stop=None), core.skill(can_stop=True)

    assert named_by_trial(core, head, active=[(head, 5), (tail, 5)]) == head.id


@clause("STOP-1/4.1/response-mode-holder-is-first-candidate")
@pytest.mark.needs("session:response_mode")
def test_holder_comes_first_though_it_refused_an_earlier_stop(core):
    holder, active = core.skill(can_stop=None), core.skill(can_stop=True)

    assert named_by_trial(core, holder, active=[active], awaiting=holder) == holder.id
