"""A plugin whose own section names one setting and leaves out the rest."""

import pytest

from thalovant_conformance.drivers.core import FALLBACK


@pytest.mark.clause("FALLBACK-1/6.2/first-willing-in-pool-selected")
@pytest.mark.one_session("The settings are the same for each id.")
@pytest.mark.parametrize(
    "section",
    [{"fallback_mode": "blacklist"}, {"fallback_priorities": {"other.test": 50}}],
    ids=["mode-alone", "priorities-alone"],
)
def test_claim_counts_where_the_plugins_section_has_one_setting(core, fallback, chosen, section):
    core.configure({"intents": {FALLBACK: section}})
    skill = fallback(60)

    assert chosen() == [skill.id]
