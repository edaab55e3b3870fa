"""A session's own entry beside a default one of the same name, and a skill that can do all."""

import itertools

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.manifest import column
from thalovant_conformance.drivers.dialects.registrations import Intent

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("Each message names the session that it is about."),
    pytest.mark.needs("module:ovos_core.intent_services.manifest"),
]


@clause("INTENT-4/10.1/list-session-gives-effective-pool")
def test_own_entry_is_in_the_pool_whenever_its_namesakes_were_registered(manifest):
    orders = list(itertools.permutations(["attic", "default", "porch"]))
    names = [f"go_{n}" for n in range(len(orders))]
    for name, order in zip(names, orders, strict=True):
        for session_id in order:
            manifest.register(Intent("a.test", name), under=session_id)

    listed = manifest.listed(session_id="attic")

    assert column([e for e in listed if e["session_id"] == "attic"], "intent_name") == names


@clause("INTENT-4/8.6/unknown-capabilities-ignored")
def test_each_known_capability_is_kept_among_unknown_ones(manifest):
    known = ["common_query", "converse", "fallback"]
    names = [name for capability in known for name in (f"no_{capability}", capability)]
    manifest.send("ovos.skill.loaded", {"skill_id": "a.test", "capabilities": names})
    if not manifest.core.hears("ovos.skills.list"):
        probes.guard("topic:ovos.skills.list", "this ovos-core lists no skills: upgrade it")

    skills = manifest.ask("ovos.skills.list")["skills"]

    assert [sorted(skill["capabilities"]) for skill in skills] == [known]
