"""A keyword intent with more than required words, on the older topics."""

import pytest

from thalovant_conformance.drivers.dialects.registrations import LEGACY, vocabulary

pytestmark = [
    pytest.mark.engines("keyword"),
    pytest.mark.one_session("The older topics know no session."),
]


@pytest.fixture
def intent(engine):
    return engine.register(
        dialect=LEGACY,
        required=[vocabulary("feed")],
        one_of=[[vocabulary("zebra"), vocabulary("horse")]],
        optional=[vocabulary("gently")],
        excluded=[vocabulary("never")],
    )


@pytest.mark.clause("LEGACY-INTENTS/register/becomes-matchable")
@pytest.mark.engine_variants(judges_matching=True)
def test_intent_with_a_vocabulary_in_each_role_matches(engine, intent):
    for said in ("feed zebra", "feed horse gently"):
        engine.matches(intent, said)


@pytest.mark.clause("INTENT-3/4.2/each-one-of-group-must-occur")
def test_group_with_no_member_present_keeps_it_from_matching(engine, intent):
    engine.matches(intent, "feed zebra gently")

    engine.misses(intent, "feed gently")


@pytest.mark.clause("INTENT-3/4.3/occurring-vocabularies-become-slots")
def test_optional_word_that_was_said_is_a_slot(engine, intent):
    data = engine.matches(intent, "feed zebra gently").data

    assert {**data, **data.get("slots", {})}.get("gently") == "gently"
