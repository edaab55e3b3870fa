"""The manifest after odd queries, void messages, removals and a restart."""

import itertools

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.manifest import column
from thalovant_conformance.drivers.dialects.registrations import KEYWORD, TEMPLATE, Intent

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("Each message names the session that it is about."),
    pytest.mark.needs("module:ovos_core.intent_services.manifest"),
]

GO, HALT = Intent("a.test", "go"), Intent("a.test", "halt")
DESCRIBE, SKILLS = "ovos.intent.describe", "ovos.skills.list"


def announce(manifest, skill_id, under="default", capabilities=()):
    data = {"skill_id": skill_id, "capabilities": list(capabilities)}
    manifest.send("ovos.skill.loaded", data, under)
    if not manifest.core.hears(SKILLS):
        probes.guard(f"topic:{SKILLS}", "this ovos-core lists no skills: upgrade it")


@clause("INTENT-4/10.2/describe-no-match-is-error")
def test_language_of_the_wrong_type_finds_nothing(manifest):
    manifest.register(GO)
    session = {"session_id": "default", "lang": "en-US"}

    for lang in (5, ["en-US"], {"tag": "en-US"}):
        # Of an unknown intent, so that ignoring the filter finds nothing either.
        trace = manifest.send(DESCRIBE, HALT.identity(lang=lang), session=session)
        answer = trace.one(f"{DESCRIBE}.response").data
        assert answer["ok"] is False
        assert isinstance(answer["error"], str)


@clause("INTENT-4/10.2/describe-no-match-is-error")
def test_session_with_no_entry_of_the_skill_is_an_error(manifest):
    manifest.register(GO, under="attic")

    for session_id in ("cellar", "default"):
        answer = manifest.ask(DESCRIBE, **GO.identity(lang="en-US", session_id=session_id))
        assert answer["ok"] is False
        assert isinstance(answer["error"], str)


@clause("INTENT-4/3.2/manifest-lang-ignores-case")
def test_each_message_finds_an_entry_whose_language_is_in_another_case(manifest):
    manifest.register(GO, lang="DE-de")
    manifest.register(GO, lang="de-de")
    assert len(manifest.listed(lang="De-dE")) == len(manifest.definitions(GO, "dE-De")) == 1

    for topic, enabled in (("disable", [False]), ("enable", [True]), ("deregister", [])):
        manifest.send(f"ovos.intent.{topic}", GO.identity(lang="DE-DE"))
        assert column(manifest.listed(), "enabled") == enabled, topic


@clause("INTENT-4/3.2/manifest-acts-on-payload-target")
def test_each_control_message_spares_the_senders_namesake(manifest):
    for skill_id in ("a.test", "b.test"):
        manifest.register(Intent(skill_id, "go"))

    for topic in ("ovos.intent.deregister", "ovos.skill.deregister"):
        manifest.register(GO)
        manifest.send(topic, GO.identity(), skill_id="b.test")
        assert column(manifest.listed(), "skill_id") == ["b.test"], topic


@clause("INTENT-4/10.1/list-session-gives-effective-pool")
def test_pool_keeps_entries_that_differ_from_a_default_one_in_one_part(manifest):
    manifest.register(GO)
    manifest.register(Intent("b.test", "go"), under="attic")
    manifest.register(HALT, under="attic")
    manifest.register(GO, lang="de-DE", under="attic")
    manifest.register(GO, KEYWORD, under="attic")

    assert column(manifest.listed(session_id="attic"), "session_id") == [*["attic"] * 4, "default"]


@clause("INTENT-4/10.3/skills-list-response-shape")
def test_count_follows_registrations_and_removals(manifest):
    announce(manifest, "a.test")
    counts = []

    for intent in (GO, HALT, GO):
        manifest.register(intent)
        counts += column(manifest.ask(SKILLS)["skills"], "intents")
    manifest.send("ovos.intent.deregister", GO.identity(lang="en-US"))
    counts += column(manifest.ask(SKILLS)["skills"], "intents")

    assert counts == [1, 2, 2, 1]


@clause("INTENT-4/10.3/skills-list-response-shape")
def test_kindred_languages_are_counted_like_any_two(manifest):
    # The control leaves open whether each language of an intent counts.
    for skill_id, langs in (("a.test", ("de-DE", "en-US")), ("b.test", ("tl-PH", "fil-PH"))):
        announce(manifest, skill_id)
        for lang in langs:
            manifest.register(Intent(skill_id, "go"), lang=lang)

    counts = dict(column(manifest.ask(SKILLS)["skills"], "skill_id", "intents"))

    assert counts["b.test"] == counts["a.test"]


@clause("INTENT-4/10.3/skills-list-session-filter")
def test_each_session_sees_its_own_and_the_default_skills(manifest):
    rooms, skills = ["attic", "default", "porch"], ["a.test", "b.test"]
    for skill_id, room in itertools.product(skills, rooms):
        announce(manifest, skill_id, room)

    for room in rooms:
        found = column(manifest.ask(SKILLS, session_id=room)["skills"], "skill_id", "session_id")
        assert found == sorted(itertools.product(skills, {room, "default"})), room


@clause("INTENT-4/8.6/reannouncement-replaces")
def test_announcement_with_no_capabilities_replaces_one_with_all(manifest):
    announce(manifest, "a.test", capabilities=["fallback", "common_query", "converse"])

    announce(manifest, "a.test")

    assert column(manifest.ask(SKILLS)["skills"], "capabilities") == [[]]


@clause("INTENT-4/8.4/manifest-removes-whole-skill")
def test_unannounced_skill_is_removed_without_an_announced_one(manifest):
    announce(manifest, "b.test")
    for method in (KEYWORD, TEMPLATE):
        manifest.register(GO, method)

    manifest.send("ovos.skill.deregister", {"skill_id": "a.test"})

    assert column(manifest.listed()) == []
    assert column(manifest.ask(SKILLS)["skills"], "skill_id") == ["b.test"]


@clause("INTENT-4/10/manifest-indexes-observed-registrations")
@pytest.mark.in_process("it restarts the orchestrator")
def test_only_the_successor_answers_after_a_restart(manifest):
    announce(manifest, "a.test")
    manifest.restart()

    announce(manifest, "a.test")
    manifest.register(GO)

    assert len(manifest.described("a.test")) == len(manifest.listed()) == 1
    assert column(manifest.ask(SKILLS)["skills"], "intents") == [1]
