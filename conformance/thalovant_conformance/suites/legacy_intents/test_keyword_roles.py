"""A keyword intent with more than required words, on the older topics."""

import pytest

from thalovant_conformance.drivers.dialects.registrations import LEGACY, vocabulary


@pytest.mark.engines("keyword")
@pytest.mark.clause("LEGACY-INTENTS/register/becomes-matchable")
@pytest.mark.one_session("The older topics know no session.")
@pytest.mark.engine_variants(judges_matching=True)
def test_intent_with_a_vocabulary_in_each_role_matches(engine):
    intent = engine.register(
        dialect=LEGACY,
        required=[vocabulary("feed")],
        one_of=[[vocabulary("zebra"), vocabulary("horse")]],
        optional=[vocabulary("gently")],
        excluded=[vocabulary("never")],
    )

    for said in ("feed zebra", "feed horse gently"):
        engine.matches(intent, said)
