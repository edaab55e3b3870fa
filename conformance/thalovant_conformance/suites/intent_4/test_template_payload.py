"""Section 6: what a template engine makes of a registration."""

import pytest

from thalovant_conformance.drivers.components.engines import dispatch_topic
from thalovant_conformance.drivers.components.templates import filling
from thalovant_conformance.drivers.dialects.registrations import TEMPLATE, TOPICS

pytestmark = [
    pytest.mark.engines("template"),
    pytest.mark.one_session("A payload is read alike in every session."),
]

ZEBRA = "feed my zebra"
HATCH = "open that hatch"


@pytest.mark.clause("INTENT-4/6.1/absent-optional-fields-are-empty")
@pytest.mark.engine_variants
def test_samples_alone_are_enough(engine):
    engine.matches(engine.register(samples=[ZEBRA]), ZEBRA)


@pytest.mark.clause("INTENT-4/6.1/absent-optional-fields-are-empty")
def test_no_slot_blacklist_bars_nothing_though_another_language_has_one(bilingual, engine):
    samples, said = ["tell me how old is {who}"], "tell me how old is bob"
    engine.entity("who", ["bob", "helen"])
    filling(engine, engine.register(samples=samples), said, "who")
    engine.register(lang="de-DE", samples=["wie alt ist {who}"], slot_blacklist={"who": ["bob"]})

    # Sent again, since an engine that drops it for the German one breaks another clause.
    intent = engine.register(samples=samples)

    assert engine.matches(intent, said).data.get("who")


@pytest.mark.clause("INTENT-4/8.1/plugin-replaces-same-key")
def test_a_blacklist_left_out_of_a_replacement_is_empty(engine):
    engine.register(samples=[ZEBRA], blacklist=["zebra"])

    engine.matches(engine.register(samples=[ZEBRA]), ZEBRA)


@pytest.mark.clause("INTENT-4/8.1/plugin-replaces-same-key")
def test_a_slot_blacklist_left_out_of_a_replacement_is_empty(engine):
    samples = ["tell me how old is {who}"]
    engine.entity("who", ["bob", "helen"])
    engine.register(samples=samples, slot_blacklist={"who": ["bob"]})

    intent = engine.register(samples=samples)

    engine.matches(intent, "tell me how old is helen")
    filling(engine, intent, "tell me how old is helen", "who")
    assert engine.matches(intent, "tell me how old is bob").data.get("who")


@pytest.mark.clause("INTENT-4/6.1/blacklist-suppresses")
def test_a_blacklisted_phrase_prevents_the_match(engine):
    intent = engine.register(samples=["show me bad news", "show me cats"], blacklist=["bad news"])

    engine.matches(intent, "show me cats")
    engine.misses(intent, "show me bad news")


@pytest.mark.clause("INTENT-4/6.1/required-slots-enforced")
def test_no_match_lacks_a_required_slot(engine):
    intent = engine.register(samples=[ZEBRA, "ring {who} right now"], required_slots=["who"])
    control = engine.teach(HATCH, "control")

    assert dispatch_topic(engine.ask(HATCH)) == control.topic
    match = engine.ask(ZEBRA)
    assert dispatch_topic(match) != intent.topic or match.match_data.get("who")


@pytest.mark.clause("INTENT-4/6.1/slot-blacklist-enforced")
def test_a_barred_value_is_not_bound(engine):
    engine.entity("who", ["he", "helen"])
    intent = engine.register(samples=["tell me how old is {who}"], slot_blacklist={"who": ["he"]})

    engine.matches(intent, "tell me how old is helen")
    filling(engine, intent, "tell me how old is helen", "who")
    for dispatch in engine.say("tell me how old is he").all(intent.topic):
        assert not dispatch.data.get("who")


@pytest.mark.clause("INTENT-4/6.1/untyped-plugin-ignores-slot-types")
@pytest.mark.engine_variants
def test_a_typed_slot_fills_as_a_plain_one_does(engine):
    engine.entity("span", ["ages"])
    engine.entity("length", ["ages"])
    typed = engine.register(
        "typed", samples=["please do wait {duration:span} longer"], slot_types={"span": "duration"}
    )
    plain = engine.register("plain", samples=["kindly go walk {length} further"])

    span = engine.matches(typed, "please do wait ages longer").data.get("span")
    length = engine.matches(plain, "kindly go walk ages further").data.get("length")

    assert span == length


@pytest.mark.clause("INTENT-4/6.2/accept-differing-slot-sets")
def test_templates_may_differ_in_their_slots(engine):
    for name in ("city", "person"):
        engine.entity(name, ["oslo", "ana"])
    intent = engine.register(
        samples=["please book a trip to {city}", "could you send greetings for {person}"]
    )

    assert "person" not in engine.matches(intent, "please book a trip to oslo").data
    assert "city" not in engine.matches(intent, "could you send greetings for ana").data


def refuses(engine, name, samples):
    intent = engine.register(name, samples=samples)
    control = engine.teach(HATCH, "control")

    engine.matches(control, HATCH)
    engine.misses(intent, ZEBRA)


@pytest.mark.clause("INTENT-4/6.3/reject-reserved-name")
def test_a_reserved_name_is_refused(engine):
    refuses(engine, "stop", [ZEBRA])


@pytest.mark.clause("INTENT-4/6.3/reject-no-valid-template")
def test_a_registration_with_no_valid_template_is_refused(engine):
    refuses(engine, "go", ["feed my zebra (", ""])


@pytest.mark.clause("INTENT-4/6.3/reject-missing-samples")
@pytest.mark.engine_variants
def test_a_registration_without_samples_displaces_nothing(engine):
    intent = engine.teach(ZEBRA)

    engine.register(samples=[])
    engine.register()

    engine.matches(intent, ZEBRA)


@pytest.mark.clause("INTENT-4/6.3/reject-undeclared-required-slot")
def test_a_required_slot_must_be_in_a_valid_template(engine):
    def malformed(name, phrase):
        return engine.register(name, samples=[phrase, "ring ({who} now"], required_slots=["who"])

    earlier = engine.teach(HATCH, "earlier")
    malformed("earlier", "wash our bicycle")
    fresh = malformed("fresh", ZEBRA)

    assert dispatch_topic(engine.ask(HATCH)) == earlier.topic
    assert dispatch_topic(engine.ask(ZEBRA)) != fresh.topic


@pytest.mark.clause("INTENT-4/6.3/bad-template-skipped")
def test_a_bad_template_is_dropped_alone(engine):
    intent = engine.register(samples=[f"{HATCH} (", ZEBRA])

    engine.matches(intent, ZEBRA)
    engine.doubts(intent, HATCH)
    engine.doubts(intent, f"{HATCH} (")


@pytest.mark.clause("INTENT-4/6.3/unknown-fields-ignored")
@pytest.mark.engine_variants
def test_unknown_fields_do_no_harm(engine):
    unknown = {"x_extra": [1], "blacklisted_words": ["zebra"], "enabled": False}

    engine.matches(engine.register(samples=[ZEBRA], **unknown), ZEBRA)


@pytest.mark.clause("INTENT-4/6.3/warn-on-skipped-template")
def test_a_dropped_template_is_logged(core, engine):
    intent = engine.register("tend", samples=["open (oops", ZEBRA])

    core.everything().logged(intent.skill_id, "tend", "en-US", TOPICS[TEMPLATE], "open (oops")


@pytest.mark.clause("INTENT-4/6.3/warn-on-rejection")
def test_a_refusal_is_logged_with_its_identity(core, engine):
    intent = engine.register("tend", samples=[])

    core.everything().logged(intent.skill_id, "tend", "en-US", TOPICS[TEMPLATE])
