"""Section 5, on each template engine, in the newest dialect that it takes."""

import pytest

from thalovant_conformance.drivers.components.engines import dispatch_topic
from thalovant_conformance.drivers.components.templates import filling

pytestmark = [
    pytest.mark.engines("template"),
    pytest.mark.one_session("The turns of INTENT-4's engine tests are the device's."),
]

TRIP = "please book a trip to {city} today"
GREETING = "could you send greetings for {person} now"
ZEBRA = "feed my zebra"
HATCH = "open that hatch"


@pytest.mark.clause("INTENT-3/5.1/templates-follow-training-contract")
def test_every_expansion_is_trained_on(engine):
    intent = engine.register(samples=["(open|shut) my [big] garage", TRIP])

    for said in ("open my garage", "shut my big garage", "please book a trip to oslo today"):
        engine.matches(intent, said)


@pytest.mark.clause("INTENT-3/5.2/named-slots-captured")
def test_the_best_templates_slots_are_captured(engine):
    engine.entity("city", ["oslo"])
    engine.entity("person", ["ana", "oslo"])
    intent = engine.register(samples=[TRIP, GREETING])

    slots = engine.matches(intent, "please book a trip to oslo today").data

    assert "oslo" in slots["city"]
    assert "person" not in slots


@pytest.mark.clause("INTENT-3/5.2/slot-fills-without-entity")
def test_a_slot_fills_without_an_entity(engine):
    intent = engine.register(samples=[TRIP])

    assert engine.matches(intent, "please book a trip to oslo today").data["city"] == "oslo"


@pytest.mark.clause("INTENT-3/5.2/entity-is-not-closed-set")
def test_a_value_outside_the_entity_still_matches(engine):
    engine.entity("city", ["oslo"])
    intent = engine.register(samples=[TRIP])

    engine.matches(intent, "please book a trip to lima today")


@pytest.mark.clause(
    "INTENT-3/5.2/entity-is-not-closed-set", "INTENT-1/5.4/value-set-is-not-allow-list"
)
def test_a_value_outside_the_entity_fills_the_slot_as_one_inside_does(engine):
    engine.entity("city", ["oslo"])
    intent = engine.register(samples=[TRIP])
    filling(engine, intent, "please book a trip to oslo today", "city")

    assert "lima" in engine.matches(intent, "please book a trip to lima today").data["city"]


@pytest.mark.clause("INTENT-3/5.3/no-match-while-required-slot-unbound")
def test_no_match_is_reported_without_a_required_slot(engine):
    intent = engine.register(samples=[ZEBRA, TRIP], required_slots=["city"])
    control = engine.teach(HATCH, "control")

    assert dispatch_topic(engine.ask(HATCH)) == control.topic
    match = engine.ask(ZEBRA)
    assert dispatch_topic(match) != intent.topic or match.match_data.get("city")


@pytest.mark.clause("INTENT-3/5.3/no-declaration-no-required-slots")
@pytest.mark.engine_variants
def test_slots_are_optional_unless_declared(engine):
    engine.matches(engine.register(samples=[ZEBRA, TRIP]), ZEBRA)


@pytest.mark.clause("INTENT-3/5.3/undeclared-required-slot-rejected")
def test_requiring_a_slot_of_no_template_is_refused(engine):
    malformed = engine.register(samples=[ZEBRA], required_slots=["place"])
    control = engine.teach(HATCH, "control")

    assert dispatch_topic(engine.ask(HATCH)) == control.topic
    assert dispatch_topic(engine.ask(ZEBRA)) != malformed.topic


@pytest.mark.clause("INTENT-3/5.3/template-without-required-slot-valid")
@pytest.mark.engine_variants
def test_one_template_may_lack_the_required_slot(engine):
    intent = engine.register(samples=[ZEBRA, TRIP], required_slots=["city"])

    # Asked directly, since the core would drop the match of an engine that fills no slot.
    assert dispatch_topic(engine.ask("please book a trip to oslo today")) == intent.topic


@pytest.mark.clause("INTENT-3/5.5/blacklist-suppresses")
def test_the_blacklist_beats_an_exact_sample(engine):
    intent = engine.register(samples=["show the news", "show the weather"], blacklist=["news"])

    engine.matches(intent, "show the weather")
    engine.misses(intent, "show the news")


@pytest.mark.clause("INTENT-3/7/slot-values-are-text")
def test_a_number_stays_text(engine):
    engine.entity("amount", ["12"])
    plain = engine.register("plain", samples=["please count up to {amount} now"])
    assert isinstance(filling(engine, plain, "please count up to 12 now", "amount")["amount"], str)

    typed = engine.register("typed", samples=["kindly weigh out some {number:amount} here"])
    for dispatch in engine.say("kindly weigh out some 12 here").all(typed.topic):
        assert isinstance(dispatch.data.get("amount", ""), str)
