"""A real skill that activates or deactivates itself, and the sessions that this leaves alone."""

import pytest

from thalovant_conformance.drivers.components import polled_skills
from thalovant_conformance.drivers.components.sessions import active_ids, hear
from thalovant_conformance.drivers.dialects.polls import listing

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("Each test names the sessions that it is about."),
    pytest.mark.in_process("the default session's store"),
]

either_policy = pytest.mark.parametrize("crossing", [True, False], ids=["any-skill", "only-itself"])


def acting(core, crossing, work):
    core.configure({"skills": {"converse": {"cross_activation": crossing}}})
    return polled_skills.conversing(core, lambda said, lang: said[0] == "act", work)


@clause("SESSION-2/2.2/no-state-for-named-sessions")
@either_policy
def test_activation_in_a_named_session_leaves_nothing_for_a_later_round(core, crossing):
    skill = acting(core, crossing, lambda skill: skill.activate())
    core.say("act", **listing(skill)).one(polled_skills.HANDLED)

    for session_id in ("default", core.session_id):
        assert active_ids(hear(core, {"session_id": session_id}).end.session) == [], session_id


@clause("SESSION-1/3.1/state-keyed-on-session-id")
@pytest.mark.needs("session:converse_handlers")
@either_policy
@pytest.mark.parametrize("request_name", ["activate", "deactivate"])
def test_request_in_a_named_session_leaves_the_default_lists_alone(core, crossing, request_name):
    skill = acting(core, crossing, lambda skill: getattr(skill, request_name)())
    stored = core.say("hello", session_id="default", **listing("other.test", skill)).end.session
    assert active_ids(stored) == ["other.test", skill.skill_id]

    core.say("act", **listing(skill)).one(polled_skills.HANDLED)

    later = hear(core).end.session
    for name in ("active_handlers", "converse_handlers"):
        assert later.get(name) == stored.get(name), name


@clause("SESSION-1/3.1/state-keyed-on-session-id")
@pytest.mark.needs("session:intent_context")
def test_context_calls_in_a_named_session_leave_the_default_entries_alone(core):
    def work(skill):
        skill.set_context("tea", "green")
        skill.remove_context("milk")

    skill = acting(core, True, work)
    held = {f"{skill.skill_id}:milk": {"value": "oat"}}
    core.say("hello", session_id="default", intent_context=held)

    core.say("act", intent_context=held, **listing(skill)).one(polled_skills.HANDLED)

    assert hear(core).end.session.get("intent_context") == held
