"""What the orchestrator's own reading of gates and context may not cost a round."""

import pytest

from thalovant_conformance.drivers.components.intent_context import entry
from thalovant_conformance.drivers.dialects.outcomes import slots
from thalovant_conformance.drivers.dialects.registrations import TEMPLATE, TOPICS, Intent

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The manifest is read alike for each id."),
    pytest.mark.needs("session:intent_context", "module:ovos_core.intent_services.dispatcher"),
]


def registered(core, found, **fields):
    """A claim with the slots `found`, for an intent that is registered with these fields."""
    claim = core.skill().handles("feed", slots=found)
    core.use_pipeline(core.stage(claim))
    intent = Intent(claim.skill_id, claim.intent)
    payload = intent.identity(lang="en-US", samples=["feed {animal}"], **fields)
    core.emit(TOPICS[TEMPLATE], payload, skill_id=claim.skill_id, session={"session_id": "default"})
    return claim


@clause("PIPELINE-1/9.5/exactly-one-end-marker")
def test_turn_ends_though_a_gate_of_its_match_is_shut(core):
    registered(core, {}, requires_context=["hungry"])

    core.say("feed it").one("ovos.utterance.handled")


@clause("PIPELINE-1/4.3/slots-forwarded-uninterpreted")
def test_context_does_not_replace_a_slot_that_the_plugin_filled(core):
    claim = registered(core, {"animal": "zebra"}, requires_context=["animal"], slots=["animal"])

    trace = core.say("feed zebra", intent_context={f"{claim.skill_id}:animal": entry("horse")})

    assert slots(trace.one(claim.topic))["animal"] == "zebra"


@clause("PIPELINE-1/6.2/missing-required-slot-is-a-decline")
def test_flag_in_the_context_stands_for_no_required_slot(core):
    wanted = dict.fromkeys(("requires_context", "slots", "required_slots"), ("animal",))
    claim = registered(core, {}, **wanted)

    trace = core.say("feed it", intent_context={f"{claim.skill_id}:animal": entry()})

    trace.none(claim.topic)
    trace.one("ovos.utterance.handled")
