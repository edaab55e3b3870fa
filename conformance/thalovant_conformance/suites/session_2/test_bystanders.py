"""What a handler's end leaves alone: other skills' entries, and writes newer than its copy."""

import pytest
from ovos_bus_client.message import Message

from thalovant_conformance.drivers.actors.stage import Claim
from thalovant_conformance.drivers.components.intent_context import entries, entry
from thalovant_conformance.drivers.dialects.polls import listing, owners

clause = pytest.mark.clause


@clause("MSG-1/4.1/unowned-fields-carried-through")
@pytest.mark.needs("session:converse_handlers")
def test_skill_that_deactivates_itself_unlists_no_other(core):
    def leave(dispatch):
        core.send(dispatch.forward("intent.service.skills.deactivate", {"skill_id": leaver.id}))

    leaver, others = core.skill(), [core.skill().id, core.skill().id]
    core.use_pipeline(core.stage(leaver.handles("go", leave)))

    trace = core.say("hello", **listing(others[0], leaver, others[1]))

    trace.one(leaver.ran)
    active = [handler["skill_id"] for handler in trace.end.session.get("active_handlers", [])]
    for listed in (owners(trace.end), active):
        assert [skill_id for skill_id in listed if skill_id != leaver.id] == others


@clause("CONTEXT-1/5.3/merge-keeps-unmentioned-keys")
@pytest.mark.one_session("Only the default session has a store to merge into.")
@pytest.mark.needs("session:intent_context", "module:ovos_core.intent_services.dispatcher")
@pytest.mark.in_process("the default session's store")
def test_slow_handler_elsewhere_does_not_undo_a_newer_write(core):
    def say(said, **context):
        return core.utterance(said, session_id="default", intent_context=context)

    def end_later(dispatch):
        """As a skill in another process does: its session is still the one that it was sent."""
        done = Message("mycroft.skill.handler.complete", {}, dispatch.context)
        core.later(5, lambda: core.send(done))

    slow = Claim("slow.test", "go")
    core.use_pipeline(core.stage(lambda said, *_: slow if said == ["first"] else None))
    core.on(slow.topic, end_later)
    first = core.begin_saying(say("first", drink=entry("tea")))
    first.wait_for(slow.topic)

    core.begin_saying(say("second", drink=entry("coffee"))).wait_for("ovos.utterance.handled")
    first.finish().one("ovos.intent.handler.complete")

    assert entries(core.say(say("third")).end) == {"drink": entry("coffee")}
