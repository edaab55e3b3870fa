"""A pipeline in the older names of its entries, which ovos-core still takes."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.dialects.versions import PLUGGABLE_CORE

pytestmark = [
    pytest.mark.one_session("An entry is read alike for each id."),
    pytest.mark.needs(PLUGGABLE_CORE),
]

#: The plugin and the tier that each older name stands for.
OLDER_NAMES = {
    "converse": ("ovos-converse-pipeline-plugin", None),
    "common_qa": ("ovos-common-query-pipeline-plugin", None),
    "ocp_legacy": ("ovos-ocp-pipeline-plugin-legacy", None),
    **{
        f"{name}_{tier}": (f"ovos-{name}-pipeline-plugin", tier)
        for tier in ("high", "medium", "low")
        for name in ("stop", "ocp", "padatious", "padacioso", "adapt", "fallback")
    },
}


@pytest.mark.clause("PIPELINE-1/6.2/plugins-called-in-order")
@pytest.mark.in_process("scripted plugins under the ids of the installed ones")
def test_each_older_name_calls_its_plugin_in_its_place(core):
    tiered = {plugin: tier is not None for plugin, tier in OLDER_NAMES.values()}
    stages = [core.stage(plugin_id=plugin, tiered=tiers) for plugin, tiers in tiered.items()]
    core.use_pipeline(stages[0])

    calls = core.say("hello", pipeline=list(OLDER_NAMES)).all("@*.asked")

    if not calls:
        probes.guard("feature:older-entries", "this ovos-core knows no older name for an entry")
    assert [(call.topic, call.data["tier"]) for call in calls] == [
        (f"@{plugin}.asked", tier) for plugin, tier in OLDER_NAMES.values()
    ]
