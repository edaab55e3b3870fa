"""The session on what follows a real skill's request to enter or leave the lists."""

import time

import pytest

from thalovant_conformance.drivers.components import polled_skills
from thalovant_conformance.drivers.components.sessions import active_ids, on_the_bus
from thalovant_conformance.drivers.dialects.polls import listing

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.needs("session:converse_handlers", "module:ovos_core.intent_services.dispatcher"),
    pytest.mark.in_process("its skill's request must reach the core before its handler ends"),
]

COMPLETE = "ovos.intent.handler.complete"
OTHER = "other.test"


def requesting(core, name):
    def work(skill):
        # The handler has a thread of its own: let the one that dispatched it finish first.
        time.sleep(1)
        getattr(skill, name)()

    return polled_skills.conversing(core, work=work)


@clause("PIPELINE-1/8/terminal-carries-synced-session")
@pytest.mark.parametrize("crossing", [True, False], ids=["any-skill", "only-itself"])
def test_skill_that_left_is_as_active_on_its_terminal_event_as_on_the_end_marker(core, crossing):
    core.configure({"skills": {"converse": {"cross_activation": crossing}}})
    skill = requesting(core, "deactivate")

    trace = core.say("hello", **listing(skill, OTHER))

    # A stack need not honour the request in this round. If it does, it is the handler's change.
    assert active_ids(trace.one(COMPLETE).session) == active_ids(trace.end.session)


@clause("SESSION-2/3.2/assistant-messages-carry-session")
@pytest.mark.one_session("On `default`, a lost session reads as the right one.")
@pytest.mark.parametrize("name", ["activate", "deactivate"])
def test_all_that_follows_the_request_has_the_rounds_session(core, name):
    skill = requesting(core, name)

    trace = core.say("hello", **listing(skill, OTHER), site_id="attic")

    def is_astray(message):
        session = message.raw_context.get("session") or {}
        return (session.get("session_id"), session.get("site_id")) != (core.session_id, "attic")

    following = on_the_bus(trace.after(trace.one(polled_skills.HANDLED)))
    following.one(COMPLETE)
    assert [message.topic for message in following.all("*") if is_astray(message)] == []


@clause("MSG-1/4.1/unowned-fields-carried-through")
@pytest.mark.one_session("The lists are edited alike for each id.")
def test_skill_that_activates_itself_leaves_the_other_entries_as_they_were(core):
    skill = requesting(core, "activate")
    session = core.session(**listing(OTHER, skill, "third.test"))

    end = core.say("hello", session=session).end

    def others(carrier, field):
        return [entry for entry in carrier[field] if entry["skill_id"] != skill.skill_id]

    core.everything().one(polled_skills.HANDLED)
    for field in ("active_handlers", "converse_handlers"):
        assert others(end.session, field) == others(session, field), field
