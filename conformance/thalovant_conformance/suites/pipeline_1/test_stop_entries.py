"""The stop plugin's matches on each tier, and the older names of its entries."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.matching import claimed
from thalovant_conformance.drivers.core import STOP
from thalovant_conformance.drivers.dialects.outcomes import asked
from thalovant_conformance.drivers.dialects.versions import PLUGGABLE_CORE

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("A match is built alike for each id."),
    pytest.mark.needs(PLUGGABLE_CORE),
]

SAID = ["stop", "shop"]
TIERS = ["high", "medium", "low"]


@clause("PIPELINE-1/4.1/match-utterance-is-a-candidate")
def test_stop_names_the_candidate_that_it_took_on_each_tier(core):
    skill = core.skill(can_stop=True)

    for tier in TIERS:
        for active in ([], [skill]):
            assert claimed(core, f"{STOP}-{tier}", SAID, active=active).utterance == "stop", tier


@pytest.fixture
def older_entry(core, claim):
    """An entry that ovos-core still takes for a tier of the stop plugin, here a scripted one."""
    stage = core.stage(claim, tiered=True, plugin_id=STOP)
    core.use_pipeline(f"{STOP}-high")
    if asked(core.say("hello", pipeline=["stop_high"])) != [stage.id]:
        probes.guard("feature:older-entries", "this ovos-core knows no older name for an entry")
    return "stop_high"


@clause("PIPELINE-1/3/attribution-names-plugin-not-entry")
def test_older_entry_is_attributed_to_its_plugin(core, claim, older_entry):
    assert core.say("hello", pipeline=[older_entry]).one(claim.topic).context["pipeline_id"] == STOP


@clause("PIPELINE-1/5.2/denial-covers-every-tier")
@pytest.mark.needs("session:blacklisted_pipelines")
def test_denial_covers_an_older_entry(core, older_entry):
    assert asked(core.say("hello", pipeline=[older_entry], blacklisted_pipelines=[STOP])) == []
