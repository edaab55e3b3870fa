"""Section 8.2 in an engine that also holds what an older skill registered."""

import pytest

from thalovant_conformance.drivers.dialects import registrations
from thalovant_conformance.drivers.dialects.registrations import KEYWORD, LEGACY, Intent

pytestmark = pytest.mark.one_session("The older topics know no session.")

ZEBRA = "feed my zebra"
HATCH = "open that hatch"


@pytest.mark.engines("keyword")
@pytest.mark.clause("INTENT-4/8.2/plugin-removes-intent")
def test_deregistering_spares_an_older_namesake_that_has_no_prefix(engine):
    gone = engine.teach(ZEBRA)
    engine.matches(gone, ZEBRA)
    theirs = Intent("other.test", gone.name)
    definition = {**registrations.of_phrase(KEYWORD, HATCH, "theirs"), "name": theirs.name}
    for topic, data in registrations.messages(LEGACY, KEYWORD, theirs, "en-US", definition):
        engine.send(topic, data, sender=theirs.skill_id)
    assert engine.ask(HATCH), "expected the older intent to match at first"

    engine.remove(gone)

    engine.misses(gone, ZEBRA)
    assert engine.ask(HATCH), "expected the older intent to go on matching"
