"""Registrations in several scopes at once, or in none, and the stages that share them out."""

import pytest
from ovos_bus_client.message import Message

from thalovant_conformance import probes
from thalovant_conformance.drivers.core import FALLBACK
from thalovant_conformance.drivers.dialects.polls import heard

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("It names the sessions that it compares.")


@clause("FALLBACK-1/3.4/default-scope-inherited")
def test_registration_that_names_no_session_serves_every_session(core, fallback, chosen):
    skill = fallback(None)
    topic = heard(core, "ovos.fallback.register", "ovos.skills.fallback.register")

    core.emit(Message(topic, {"skill_id": skill.id, "priority": 60}, {"session": {}}))

    assert chosen() == [skill.id]


def with_unusable_id(send):
    """SESSION-1 section 2 has the receiver read such a session id as omitted."""
    try:
        send()
    except (TypeError, ValueError):
        probes.guard("wrongly typed session id", "this stack's bus does not deliver the message")


@pytest.mark.parametrize(
    "unusable",
    [
        pytest.param(None, id="null", marks=clause("FALLBACK-1/3.4/default-scope-inherited")),
        pytest.param(7, id="number", marks=clause("FALLBACK-1/3.4/default-scope-inherited")),
        pytest.param(["hall"], id="array", marks=clause("FALLBACK-1/3.1/registration-adds-skill")),
    ],
)
@pytest.mark.any_spelling("It is about the scope.")
def test_registration_with_an_unusable_session_id_is_the_defaults(fallback, chosen, unusable):
    skill = fallback(None)

    with_unusable_id(lambda: skill.register(60, scope=unusable))

    assert chosen(session_id="hall") == [skill.id]


@clause("FALLBACK-1/3.2/deregistration-removes-skill")
@pytest.mark.parametrize("unusable", [None, 7], ids=["null", "number"])
@pytest.mark.any_spelling("It is about the scope.")
def test_removal_with_an_unusable_session_id_is_the_defaults(fallback, chosen, unusable):
    gone, kept = fallback(55), fallback(60)

    with_unusable_id(lambda: gone.deregister(scope=unusable))

    assert chosen() == [kept.id]


@clause("FALLBACK-1/3.2/unknown-deregistration-is-no-op")
def test_removals_from_a_named_scope_leave_its_other_skill(fallback, chosen):
    gone, kept, stranger = fallback(None), fallback(None), fallback(None, None)
    for skill in (gone, kept):
        skill.register(60, scope="hall")

    for skill in (gone, gone, stranger):
        skill.deregister(scope="hall")

    assert chosen(session_id="hall") == [kept.id]


@clause("PIPELINE-1/8.1/complete-on-return")
@pytest.mark.needs("module:ovos_core.intent_services.dispatcher")
@pytest.mark.parametrize(("kept", "left"), [("hall", "default"), ("default", "hall")])
def test_handler_completes_in_the_scope_that_it_has_not_left(core, fallback, kept, left):
    skill = fallback(None)
    for scope in (left, kept):
        skill.register(60, scope=scope)
    skill.deregister(scope=left)

    trace = core.say("flibber", session_id=kept)

    assert len(trace.all("ovos.intent.handler.complete")) == len(trace.all(skill.ran))
    trace.one("ovos.utterance.handled")


@clause("FALLBACK-1/5/stage-range-filters-pool")
def test_first_and_last_stage_leave_out_the_others_skills(fallback, chosen):
    skill = fallback(None)
    high, low = ([f"{FALLBACK}-{tier}"] for tier in ("high", "low"))

    for priority, own, other in ((3, high, low), (95, low, high)):
        skill.register(priority)
        assert (chosen(pipeline=own), chosen(pipeline=other)) == ([skill.id], [])
