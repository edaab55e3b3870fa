"""An orchestrator that reads context itself, for an utterance not in the session's language."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.intent_context import entry
from thalovant_conformance.drivers.dialects.outcomes import slots
from thalovant_conformance.drivers.dialects.registrations import TEMPLATE, TOPICS, Intent

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.needs("session:intent_context", "module:ovos_core.intent_services.manifest"),
    pytest.mark.in_process("it asks the installed core whether it reads gates"),
]


@pytest.fixture
def claim(core):
    """A match for an intent that has a gate and a slot in Portuguese, and neither in English."""
    from ovos_core.intent_services.manifest import IntentManifest

    if not hasattr(IntentManifest, "get_context_requirements"):
        probes.guard("feature:context-backstop", "this ovos-core leaves gates to the engines")
    core.configure({"secondary_langs": ["pt-PT"]})
    claim = core.skill().handles("find")
    core.use_pipeline(core.stage(claim))
    gated = {"samples": ["procura {city}"], "requires_context": ["city"], "slots": ["city"]}
    for lang, fields in {"en-US": {"samples": ["find"]}, "pt-PT": gated}.items():
        payload = Intent(claim.skill_id, claim.intent).identity(lang=lang, **fields)
        core.emit(TOPICS[TEMPLATE], payload, skill_id=claim.skill_id)
    return claim


def city_after_saying(core, claim, lang, preferred):
    context = {f"{claim.skill_id}:city": entry("Porto")}
    trace = core.say("find", lang=preferred, data={"lang": lang}, intent_context=context)
    return slots(trace.one(claim.topic)).get("city")


@clause("CONTEXT-1/4.2/inbound-context-used-as-given")
def test_slot_of_the_utterances_language_is_filled(core, claim):
    assert city_after_saying(core, claim, "pt-PT", preferred="en-US") == "Porto"


@clause("PIPELINE-1/4.3/slots-forwarded-uninterpreted")
def test_slot_of_the_sessions_language_is_not_added(core, claim):
    assert city_after_saying(core, claim, "en-US", preferred="pt-PT") is None


@clause("CONTEXT-1/4.2/inbound-context-used-as-given")
def test_gate_is_that_of_the_utterances_language(core, claim):
    def is_dispatched(lang, preferred):
        return bool(core.say("find", lang=preferred, data={"lang": lang}).all(claim.topic))

    assert (is_dispatched("pt-PT", "en-US"), is_dispatched("en-US", "pt-PT")) == (False, True)
