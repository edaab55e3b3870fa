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


@clause("FALLBACK-1/3.4/default-scope-inherited")
def test_default_entry_still_serves_a_session_that_has_its_own(core, fallback, chosen):
    # INTENT-4 section 11.2, which this clause takes over, keeps both entries in the pool.
    core.use_pipeline(f"{FALLBACK}-medium")
    skill = fallback(60)
    assert chosen(session_id="hall") == [skill.id]

    skill.register(95, scope="hall")

    assert chosen(session_id="hall") == [skill.id], "the session's entry hid the default one"


@clause("SESSION-1/2/wrong-typed-field-does-not-reject")
@pytest.mark.parametrize("session_id", [["hall"]], ids=["fallback"])
@pytest.mark.any_spelling("It is about the scope.")
def test_registration_with_a_wrongly_typed_session_id_is_kept(fallback, chosen, session_id):
    skill = fallback(None)

    try:
        skill.register(60, scope=session_id)
    except (TypeError, ValueError):
        probes.guard("wrongly typed session id", "this stack's bus does not deliver the message")

    assert chosen(session_id="hall") == [skill.id]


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
