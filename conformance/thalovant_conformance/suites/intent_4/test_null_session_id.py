"""A session whose id is null is the default one, for each message that changes the manifest."""

import pytest

from thalovant_conformance.drivers.components.manifest import column
from thalovant_conformance.drivers.dialects.registrations import TEMPLATE, TOPICS, Intent

pytestmark = pytest.mark.one_session("Each message names the session that it is about.")

GO = Intent("a.test", "go")
NULL = {"session_id": None}


@pytest.mark.clause("INTENT-4/2/manifest-indexes-malformed-payloads")
def test_a_malformed_payload_is_kept(manifest):
    manifest.send(TOPICS[TEMPLATE], GO.identity(lang="en-US", samples=[]), session=NULL)

    assert column(manifest.listed(), "intent_name") == ["go"]


@pytest.mark.clause("INTENT-4/8.1/manifest-replaces-same-key")
def test_registering_again_replaces(manifest):
    latest = manifest.register(GO) | {"samples": ["open that hatch"]}

    manifest.send(TOPICS[TEMPLATE], latest, session=NULL)

    assert [payload["samples"] for payload in manifest.definitions(GO)] == [latest["samples"]]


@pytest.mark.clause("INTENT-4/3.2/manifest-honours-cross-skill-control")
def test_another_skill_may_disable(manifest):
    manifest.register(GO)

    manifest.send("ovos.intent.disable", GO.identity(), skill_id="admin.test", session=NULL)

    assert column(manifest.listed(), "enabled") == [False]


@pytest.mark.clause("INTENT-4/8.2/manifest-removes-both-methods")
def test_deregistering_removes(manifest):
    for method in TOPICS:
        manifest.register(GO, method)

    manifest.send("ovos.intent.deregister", GO.identity(lang="en-US"), session=NULL)

    assert column(manifest.listed(), "method") == []


@pytest.mark.clause("INTENT-4/10/manifest-indexes-observed-registrations")
def test_a_registration_is_kept(manifest):
    manifest.register(GO, under=None)

    assert column(manifest.listed(), "intent_name") == ["go"]


@pytest.mark.clause("INTENT-4/8.2/manifest-no-lang-removes-all")
def test_deregistering_removes_every_language(manifest):
    for lang in ("de-DE", "en-US"):
        manifest.register(GO, lang=lang)

    manifest.send("ovos.intent.deregister", GO.identity(), session=NULL)

    assert column(manifest.listed(), "lang") == []


@pytest.mark.clause("INTENT-4/8.4/manifest-removes-whole-skill")
def test_deregistering_the_skill_removes(manifest):
    manifest.register(GO)

    manifest.send("ovos.skill.deregister", {"skill_id": GO.skill_id}, session=NULL)

    assert column(manifest.listed(), "intent_name") == []


@pytest.mark.clause("INTENT-4/8.6/reannouncement-replaces")
def test_announcing_again_replaces(manifest):
    skill = {"skill_id": GO.skill_id}
    manifest.send("ovos.skill.loaded", skill | {"capabilities": ["converse"]})

    manifest.send("ovos.skill.loaded", skill | {"capabilities": ["fallback"]}, session=NULL)

    assert column(manifest.ask("ovos.skills.list")["skills"], "capabilities") == [["fallback"]]
