"""A skill with a single intent, beside other skills. The driver adds no decoy to it."""

import pytest

from thalovant_conformance.drivers.dialects.registrations import LEGACY

pytestmark = [
    pytest.mark.engines("template"),
    pytest.mark.engine_variants,
    pytest.mark.one_session("The older topics know no session."),
]

ZEBRA = "feed my zebra"
HATCH = "open that hatch"


def neighbour_and_lone(engine):
    engine.dialect = LEGACY
    neighbour = engine.teach(HATCH, "unlock", skill_id="other.test")
    engine.pads_skills = False
    lone = engine.register("feed", samples=[ZEBRA, "give the zebra food", "my zebra is hungry"])
    engine.matches(neighbour, HATCH)
    return neighbour, lone


@pytest.mark.clause("LEGACY-INTENTS/register/becomes-matchable")
def test_a_skills_only_intent_matches(engine):
    _, lone = neighbour_and_lone(engine)

    engine.matches(lone, ZEBRA)


@pytest.mark.clause("LEGACY-INTENTS/detach/intent-removed")
def test_detaching_a_skills_last_intent_spares_other_skills(engine):
    neighbour, lone = neighbour_and_lone(engine)

    engine.remove(lone)

    engine.matches(neighbour, HATCH)
