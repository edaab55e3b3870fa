"""An orchestrator that applies gates and fills slots itself, behind a plugin that does neither."""

from dataclasses import replace

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.intent_context import PAST, entry
from thalovant_conformance.drivers.dialects.outcomes import slots
from thalovant_conformance.drivers.dialects.registrations import TEMPLATE, TOPICS, Intent

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.needs("session:intent_context", "module:ovos_core.intent_services.manifest"),
    pytest.mark.one_session("each turn has its own entries, which `default` would merge"),
    pytest.mark.in_process("it asks the installed core whether it reads gates"),
]

uses_inbound_context = clause("CONTEXT-1/4.2/inbound-context-used-as-given")
CITY = {"key": "city", "scope": "shared"}


@pytest.fixture
def claim(core):
    """The specs leave this work to the engines, so only a core that takes it on is judged."""
    from ovos_core.intent_services.manifest import IntentManifest

    if not hasattr(IntentManifest, "get_context_requirements"):
        probes.guard("feature:context-backstop", "this ovos-core leaves gates to the engines")
    core.configure({"secondary_langs": ["pt-PT"]})
    return core.skill().handles("find")


@pytest.fixture
def stage(core, claim):
    stage = core.stage(claim)
    core.use_pipeline(stage)
    return stage


def register(core, claim, lang="en-US", under="default", **fields):
    fields.setdefault("samples", ["find", "find {person} in {city}"])
    payload = Intent(claim.skill_id, claim.intent).identity(lang=lang, **fields)
    core.emit(TOPICS[TEMPLATE], payload, skill_id=claim.skill_id, session={"session_id": under})


def register_slots(core, claim, **fields):
    register(core, claim, requires_context=["person", CITY], slots=["person", "city"], **fields)


def filled(core, claim, **fields):
    context = {
        "person": entry("a shared one"),
        "other.test:person": entry("another skill's"),
        f"{claim.skill_id}:person": entry("Bob", turns_remaining=1),
        "city": entry("Porto"),
    }
    found = slots(core.say("find", intent_context=context, **fields).one(claim.topic))
    return found.get("person"), found.get("city")


@uses_inbound_context
@pytest.mark.usefixtures("stage")
@pytest.mark.parametrize("where", ["shared", "own"])
def test_open_slots_are_filled_from_the_inbound_context(core, claim, where):
    under, lang = ("default", "en-US") if where == "shared" else (core.session_id, "pt-PT")
    register_slots(core, claim, lang=lang, under=under)

    assert filled(core, claim, lang=lang) == ("Bob", "Porto")


@uses_inbound_context
def test_open_slot_is_filled_beside_one_that_was_said(core, claim, stage):
    stage.answer = replace(claim, slots={"person": "Alice"})
    register_slots(core, claim)

    assert filled(core, claim) == ("Alice", "Porto")


@uses_inbound_context
@pytest.mark.usefixtures("stage")
def test_inbound_values_stand_for_required_slots(core, claim):
    required = {"required_slots": ["person", "city"]}
    register_slots(core, claim, lang="pt-PT", under=core.session_id, **required)

    assert filled(core, claim, lang="pt-PT") == ("Bob", "Porto")


@clause("PIPELINE-1/4.3/slots-forwarded-uninterpreted")
@pytest.mark.usefixtures("stage")
def test_slots_of_a_namesake_are_not_added(core, claim):
    register_slots(core, claim, lang="pt-PT")
    register_slots(core, claim, under="elsewhere")
    register(core, claim, samples=["find"], requires_context=["person", CITY])

    assert filled(core, claim) == (None, None)


@clause("PIPELINE-1/6.2/missing-required-slot-is-a-decline")
@pytest.mark.usefixtures("stage")
def test_value_for_one_required_slot_does_not_stand_for_the_other(core, claim):
    names = ["person", "city"]
    register(core, claim, requires_context=["person"], slots=names, required_slots=names)

    trace = core.say("find", intent_context={f"{claim.skill_id}:person": entry("Bob")})

    trace.none(claim.topic)
    trace.one("ovos.utterance.handled")


@uses_inbound_context
@pytest.mark.usefixtures("stage")
@pytest.mark.parametrize("gate", ["requires_context", "excludes_context"])
def test_gate_follows_the_context_of_each_utterance(core, claim, gate):
    register(core, claim, lang="pt-PT", under=core.session_id, **{gate: ["ready"]})
    own = f"{claim.skill_id}:ready"
    contexts = {
        "live": {own: entry()},
        "none": {},
        "last turn": {own: entry(turns_remaining=1)},
        "dead": {own: entry(expires_at=PAST)},
        "not its own": {"ready": entry(), "other.test:ready": entry()},
    }

    dispatched = [
        name
        for name, context in contexts.items()
        if core.say("find", lang="pt-PT", intent_context=context).all(claim.topic)
    ]

    has_entry, lacks_it = ["live", "last turn"], ["none", "dead", "not its own"]
    assert dispatched == (has_entry if gate == "requires_context" else lacks_it)


@clause("PIPELINE-1/6.2/first-surviving-match-wins")
def test_match_behind_a_shut_gate_wins(core, claim):
    rival = core.skill().handles("other")
    core.use_pipeline(core.stage(claim), core.stage(rival))
    register(core, claim, requires_context=["ready"])

    core.say("find").one(rival.topic)
