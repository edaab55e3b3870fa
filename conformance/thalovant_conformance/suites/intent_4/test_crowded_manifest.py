"""Queries of a manifest in which other entries came first."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.manifest import column
from thalovant_conformance.drivers.dialects.registrations import Intent

pytestmark = pytest.mark.one_session("Each message names the session that it is about.")


@pytest.mark.clause("INTENT-4/10.1/list-session-gives-effective-pool")
def test_pool_is_found_behind_another_sessions_entries(manifest):
    for session_id in ("cellar", "attic", "default"):
        manifest.register(Intent("a.test", f"in_{session_id}"), under=session_id)

    assert column(manifest.listed(session_id="attic"), "session_id") == ["attic", "default"]


@pytest.mark.clause("INTENT-4/10.3/skills-list-response-shape")
def test_announcement_that_names_no_skill_lists_none(manifest):
    for data in ({}, {"skill_id": "a.test"}):
        manifest.send("ovos.skill.loaded", {**data, "capabilities": []})

    assert column(manifest.ask("ovos.skills.list")["skills"], "skill_id") == ["a.test"]


@pytest.mark.clause("INTENT-4/8.4/manifest-removes-whole-skill")
def test_deregistered_skill_is_no_longer_listed_in_that_session(manifest):
    for session_id in ("default", "attic"):
        manifest.send("ovos.skill.loaded", {"skill_id": "a.test", "capabilities": []}, session_id)
    if not manifest.core.hears("ovos.skills.list"):
        probes.guard("topic:ovos.skills.list", "this ovos-core lists no skills: upgrade it")

    manifest.send("ovos.skill.deregister", {"skill_id": "a.test"}, "attic")

    assert column(manifest.ask("ovos.skills.list")["skills"], "session_id") == ["default"]
