"""A write of context travels in the session, and in no message of its own."""

import pytest

from thalovant_conformance.drivers.components.intent_context import entries, entry

pytestmark = pytest.mark.needs("session:intent_context")

ANNOUNCEMENTS = ("add_context", "remove_context", "clear_context", "ovos.session.sync")


def is_announcement(topic):
    return topic in ANNOUNCEMENTS or topic.startswith("ovos.context.") or "cross_context" in topic


@pytest.mark.clause("CONTEXT-1/5.0/no-context-mutation-topic")
@pytest.mark.parametrize("scope", ["private", "shared"])
def test_handlers_writes_are_not_announced(core, handled_by, scope):
    def write(skill, dispatch):
        if scope == "private":
            skill.set_context("milk", "oat")
            skill.remove_context("room")
        else:
            skill.set_cross_skill_context("milk", "oat")
            skill.remove_cross_skill_context("room")

    skill = handled_by(write)
    prefix = f"{skill.id}:" if scope == "private" else ""

    trace = core.say("go", intent_context={f"{prefix}room": entry("hall")})

    assert f"{prefix}milk" in entries(trace.end)
    assert sorted({message.topic for message in trace if is_announcement(message.topic)}) == []
