"""Sections 2, 3.2, 8 and 11 in the orchestrator's manifest."""

import itertools

import pytest

from thalovant_conformance.drivers.components.manifest import column
from thalovant_conformance.drivers.core import PADACIOSO
from thalovant_conformance.drivers.dialects.registrations import KEYWORD, TEMPLATE, TOPICS, Intent

pytestmark = pytest.mark.one_session("Each message names the session that it is about.")

DEREGISTER, DEREGISTER_SKILL = "ovos.intent.deregister", "ovos.skill.deregister"
ENABLE, DISABLE = "ovos.intent.enable", "ovos.intent.disable"
GO, OTHER, FOREIGN = Intent("a.test", "go"), Intent("a.test", "other"), Intent("a.test.b", "go")
RESERVED = ["stop", "converse", "response", "fallback", "common_query"]
METHODS, LANGS = [KEYWORD, TEMPLATE], ["de-DE", "en-US"]


def register_every_way(manifest, intent=GO, under="default"):
    for method, lang in itertools.product(METHODS, LANGS):
        manifest.register(intent, method, lang, under)


def flags(manifest):
    return column(manifest.listed(), "enabled")


@pytest.mark.clause("INTENT-4/2/manifest-independent-of-plugins")
@pytest.mark.parametrize("plugins", [[], [f"{PADACIOSO}-high"]], ids=["none", "one-method"])
def test_intents_are_listed_whichever_plugins_are_loaded(core, manifest, plugins):
    core.use_pipeline(*plugins)
    manifest.register(GO, KEYWORD)
    manifest.register(OTHER, TEMPLATE)

    assert column(manifest.listed(), "intent_name") == ["go", "other"]


@pytest.mark.clause("INTENT-4/2/manifest-indexes-malformed-payloads")
def test_malformed_payloads_are_kept(manifest):
    hollow = manifest.register(GO, TEMPLATE, samples=[])
    mistyped = manifest.register(OTHER, KEYWORD, required=5, optional=[{"name": "pace"}])

    assert column(manifest.listed(), "intent_name") == ["go", "other"]
    assert (manifest.definitions(GO), manifest.definitions(OTHER)) == ([hollow], [mistyped])


@pytest.mark.clause("INTENT-4/3.2/manifest-lang-ignores-case")
def test_language_tags_compare_without_case(manifest):
    manifest.register(GO, lang="en-US")
    manifest.register(GO, lang="en-us")

    assert len(manifest.listed()) == len(manifest.listed(lang="EN-US")) == 1
    manifest.send(DISABLE, GO.identity(lang="En-uS"))
    assert flags(manifest) == [False]
    manifest.send(DEREGISTER, GO.identity(lang="EN-US"))
    assert manifest.listed() == []


@pytest.mark.clause("INTENT-4/3.2/manifest-acts-on-payload-target")
def test_the_payload_names_the_target(manifest):
    manifest.register(Intent("admin.test", "go"))
    for intent, sender in ((GO, "admin.test"), (OTHER, None)):
        payload = intent.identity(lang="en-US", samples=["feed my zebra"])
        manifest.send(TOPICS[TEMPLATE], payload, skill_id=sender)

    assert column(manifest.listed(), "skill_id") == ["a.test", "a.test", "admin.test"]
    manifest.send(DEREGISTER, GO.identity(), skill_id="admin.test")
    assert column(manifest.listed(), "skill_id") == ["a.test", "admin.test"]
    manifest.send(DEREGISTER_SKILL, {"skill_id": "a.test"}, skill_id="admin.test")
    assert column(manifest.listed(), "skill_id") == ["admin.test"]


@pytest.mark.clause("INTENT-4/3.2/manifest-acts-on-payload-target")
def test_a_removal_needs_no_sender(manifest):
    for intent in (GO, OTHER, FOREIGN):
        manifest.register(intent)

    manifest.send(DEREGISTER, GO.identity(), skill_id=None)
    assert column(manifest.listed(), "skill_id") == ["a.test", "a.test.b"]
    manifest.send(DEREGISTER_SKILL, {"skill_id": "a.test"}, skill_id=None)
    assert column(manifest.listed(), "skill_id") == ["a.test.b"]


@pytest.mark.clause("INTENT-4/3.2/manifest-honours-cross-skill-control")
def test_another_skill_may_disable_and_enable(manifest):
    manifest.register(GO)

    manifest.send(DISABLE, GO.identity(), skill_id="admin.test")
    assert flags(manifest) == [False]
    manifest.send(ENABLE, GO.identity(), skill_id="admin.test")
    assert flags(manifest) == [True]


@pytest.mark.clause("INTENT-4/3.2/manifest-omits-reserved-names")
def test_reserved_names_are_left_out(manifest):
    manifest.register(GO)
    for name, method in itertools.product(RESERVED, METHODS):
        manifest.register(Intent("a.test", name), method)

    assert column(manifest.listed(), "intent_name") == ["go"]
    stop = Intent("a.test", "stop").identity(lang="en-US")
    assert not manifest.ask("ovos.intent.describe", **stop).get("definitions")


@pytest.mark.clause("INTENT-4/3.2/orchestrator-warns-on-reserved-name")
def test_a_reserved_name_is_logged(core, manifest):
    for name, method in itertools.product(RESERVED, METHODS):
        manifest.register(Intent(f"{method}.test", name), method)

        core.everything().logged(f"{method}.test", name)


@pytest.mark.clause("INTENT-4/8.1/manifest-replaces-same-key")
def test_registering_again_replaces(manifest):
    manifest.register(GO, phrase="open that hatch")
    manifest.register(GO, phrase="feed my zebra")

    assert len(manifest.listed()) == 1
    assert [payload["samples"] for payload in manifest.definitions(GO)] == [["feed my zebra"]]


@pytest.mark.clause("INTENT-4/8.1/manifest-replacement-is-narrow")
def test_replacement_touches_one_of_eight_entries(manifest):
    register_every_way(manifest)
    register_every_way(manifest, under="attic")

    manifest.register(GO, TEMPLATE, "en-US", "attic", x_new=True)

    assert len(manifest.listed()) == 8
    replaced = [
        (session_id, lang, method)
        for session_id, lang, method in itertools.product(["attic", "default"], LANGS, METHODS)
        for payload in manifest.definitions(GO, lang, method=method, session_id=session_id)
        if "x_new" in payload
    ]
    assert replaced == [("attic", "en-US", TEMPLATE)]


@pytest.mark.clause(
    "INTENT-4/8.1/manifest-keeps-disabled-on-replace", "INTENT-4/8.5/manifest-tracks-enabled"
)
def test_registering_again_does_not_enable(manifest):
    manifest.register(GO)
    manifest.send(DISABLE, GO.identity())

    manifest.register(GO)

    assert flags(manifest) == [False]


@pytest.mark.clause("INTENT-4/8.1/manifest-replacement-is-narrow")
def test_replacing_a_tagalog_entry_spares_the_filipino_one(manifest):
    manifest.register(GO, lang="tl-PH")
    filipino = manifest.register(GO, lang="fil-PH")

    manifest.register(GO, lang="tl-PH", phrase="open that hatch")

    assert filipino in manifest.definitions(GO, "fil-PH")


@pytest.mark.clause("INTENT-4/8.1/manifest-deregister-resets-state")
def test_deregistering_the_skill_forgets_what_was_disabled(manifest):
    manifest.register(GO)
    manifest.send(DISABLE, GO.identity())

    manifest.send(DEREGISTER_SKILL, {"skill_id": GO.skill_id})
    manifest.register(GO)

    assert flags(manifest) == [True]


@pytest.mark.clause("INTENT-4/8.1/manifest-deregister-resets-state")
def test_deregistering_forgets_that_it_was_disabled(manifest):
    manifest.register(GO)
    manifest.send(DISABLE, GO.identity())

    manifest.send(DEREGISTER, GO.identity())
    manifest.register(GO)

    assert flags(manifest) == [True]


@pytest.mark.clause("INTENT-4/8.2/manifest-removes-both-methods")
def test_deregistering_removes_both_methods_of_one_language(manifest):
    register_every_way(manifest)

    manifest.send(DEREGISTER, GO.identity(lang="en-US"))

    assert column(manifest.listed(), "lang", "method") == [("de-DE", m) for m in METHODS]


@pytest.mark.clause("INTENT-4/8.2/manifest-removes-both-methods")
def test_deregistering_in_tagalog_spares_the_filipino_entry(manifest):
    manifest.register(GO, lang="fil-PH")

    manifest.send(DEREGISTER, GO.identity(lang="tl-PH"))

    assert column(manifest.listed(), "lang") == ["fil-PH"]


@pytest.mark.clause("INTENT-4/8.2/manifest-no-lang-removes-all")
def test_without_a_language_it_is_removed_in_all(manifest):
    register_every_way(manifest)
    manifest.register(OTHER)
    manifest.register(FOREIGN)

    manifest.send(DEREGISTER, GO.identity())

    left = column(manifest.listed(), "skill_id", "intent_name")
    assert left == [("a.test", "other"), ("a.test.b", "go")]


@pytest.mark.clause("INTENT-4/8.2/manifest-removes-both-methods")
def test_deregistering_spares_other_intents_and_other_skills(manifest):
    for intent in (GO, OTHER, FOREIGN):
        manifest.register(intent)

    manifest.send(DEREGISTER, GO.identity(lang="en-US"))

    left = column(manifest.listed(), "skill_id", "intent_name")
    assert left == [("a.test", "other"), ("a.test.b", "go")]


@pytest.mark.clause("INTENT-4/8.4/manifest-removes-whole-skill")
def test_a_skill_goes_without_taking_its_namesake_along(manifest):
    register_every_way(manifest)
    manifest.register(OTHER)
    manifest.register(FOREIGN)

    manifest.send(DEREGISTER_SKILL, {"skill_id": "a.test"})

    assert column(manifest.listed(), "skill_id") == [FOREIGN.skill_id]


@pytest.mark.clause("INTENT-4/8.4/unknown-deregistration-is-no-op")
def test_deregistering_the_unknown_changes_nothing(manifest):
    manifest.register(GO)

    manifest.send(DEREGISTER, OTHER.identity())
    manifest.send(DEREGISTER, GO.identity(lang="de-DE"))
    manifest.send(DEREGISTER_SKILL, {"skill_id": "a"})
    manifest.send("ovos.entity.deregister", {"skill_id": "a.test", "entity_name": "go"})
    manifest.send(DEREGISTER_SKILL, {"skill_id": "nobody.test"})

    assert column(manifest.listed(), "intent_name") == ["go"]


@pytest.mark.clause("INTENT-4/8.5/enabled-by-default")
def test_a_new_intent_is_enabled(manifest):
    manifest.register(GO)

    assert flags(manifest) == [True]


@pytest.mark.clause("INTENT-4/8.5/manifest-tracks-enabled")
def test_both_methods_follow_the_latest_toggle(manifest):
    for method in METHODS:
        manifest.register(GO, method)

    manifest.send(DISABLE, GO.identity(lang="en-US"))
    assert flags(manifest) == [False, False]
    assert len(manifest.definitions(GO)) == 2
    manifest.send(ENABLE, GO.identity(lang="en-US"))
    assert flags(manifest) == [True, True]


@pytest.mark.clause("INTENT-4/8.5/manifest-tracks-enabled")
def test_a_toggle_spares_other_intents_and_other_skills(manifest):
    for intent in (GO, OTHER, FOREIGN):
        manifest.register(intent)

    manifest.send(DISABLE, GO.identity())

    disabled = [entry for entry in manifest.listed() if not entry["enabled"]]
    assert column(disabled, "skill_id", "intent_name") == [("a.test", "go")]


@pytest.mark.clause("INTENT-4/8.5/manifest-toggle-lang-scope")
def test_toggles_cover_the_named_language_or_all(manifest):
    for lang in LANGS:
        manifest.register(GO, lang=lang)

    manifest.send(DISABLE, GO.identity(lang="en-US"))
    assert column(manifest.listed(), "lang", "enabled") == [("de-DE", True), ("en-US", False)]
    manifest.send(DISABLE, GO.identity())
    assert flags(manifest) == [False, False]
    manifest.send(ENABLE, GO.identity(lang="en-US"))
    assert column(manifest.listed(), "lang", "enabled") == [("de-DE", False), ("en-US", True)]
    manifest.send(DISABLE, GO.identity())
    manifest.send(ENABLE, GO.identity())
    assert flags(manifest) == [True, True]


@pytest.mark.clause("INTENT-4/8.5/manifest-toggle-lang-scope")
def test_disabling_in_tagalog_spares_the_filipino_entry(manifest):
    manifest.register(GO, lang="fil-PH")

    manifest.send(DISABLE, GO.identity(lang="tl-PH"))

    assert flags(manifest) == [True]


@pytest.mark.clause("INTENT-4/8.5/repeat-toggle-is-no-op")
def test_toggles_are_not_counted(manifest):
    manifest.register(GO)

    for topic in (DISABLE, DISABLE, ENABLE, ENABLE, DISABLE):
        manifest.send(topic, GO.identity())
        assert flags(manifest) == [topic == ENABLE]


@pytest.mark.clause("INTENT-4/8.5/unknown-toggle-is-no-op")
def test_a_disable_ahead_of_the_registration_is_forgotten(manifest):
    manifest.send(DISABLE, GO.identity(lang="en-US"))
    assert manifest.listed() == []

    manifest.register(GO)

    assert flags(manifest) == [True]


@pytest.mark.clause("INTENT-4/8.5/disabled-state-lost-on-restart")
def test_a_restart_forgets_what_was_disabled(manifest):
    manifest.register(GO)
    manifest.send(DISABLE, GO.identity())
    assert flags(manifest) == [False]

    manifest.restart()
    manifest.register(GO)

    assert flags(manifest) == [True]


@pytest.mark.clause("INTENT-4/11.1/session-read-from-context")
def test_a_session_id_in_the_payload_is_disregarded(manifest):
    manifest.register(GO, under="attic", session_id="cellar")
    manifest.register(GO, under="default", session_id="cellar")

    assert column(manifest.listed(), "session_id") == ["attic", "default"]


@pytest.mark.clause("INTENT-4/11.1/no-session-means-default")
def test_no_session_means_default(manifest):
    for intent, session in ((GO, None), (OTHER, {}), (FOREIGN, {"lang": "en-US"})):
        payload = intent.identity(lang="en-US", samples=["feed my zebra"])
        manifest.send(TOPICS[TEMPLATE], payload, session=session)

    assert column(manifest.listed(), "session_id") == ["default"] * 3


@pytest.mark.clause(
    "INTENT-4/10.1/list-session-gives-effective-pool",
    "INTENT-4/11.2/default-and-session-entries-coexist",
    "INTENT-4/11.2/every-session-inherits-default",
)
def test_a_sessions_entry_does_not_shadow_the_default_one(manifest):
    manifest.register(GO)
    manifest.register(GO, under="attic", phrase="open that hatch")

    assert column(manifest.listed(session_id="attic"), "session_id") == ["attic", "default"]


each_way = pytest.mark.parametrize(
    ("acting", "spared"), [("default", "attic"), ("attic", "default")]
)


def act_on_one_scope(manifest, topic, data, acting, spared):
    for session_id in (acting, spared):
        manifest.register(GO, under=session_id)
    manifest.send(topic, {**data, "session_id": spared}, acting)
    return manifest.listed()


@each_way
@pytest.mark.clause("INTENT-4/11.3/manifest-deregister-is-session-scoped")
@pytest.mark.parametrize("lang", [{}, {"lang": "en-US"}], ids=["all-languages", "one-language"])
def test_deregistering_reaches_one_session(manifest, acting, spared, lang):
    left = act_on_one_scope(manifest, DEREGISTER, GO.identity(**lang), acting, spared)

    assert column(left, "session_id") == [spared]


@each_way
@pytest.mark.clause("INTENT-4/11.3/manifest-toggle-is-session-scoped")
def test_disabling_reaches_one_session(manifest, acting, spared):
    left = act_on_one_scope(manifest, DISABLE, GO.identity(), acting, spared)

    assert column(left, "enabled", "session_id") == [(False, acting), (True, spared)]
    manifest.send(DISABLE, GO.identity(), spared)
    manifest.send(ENABLE, GO.identity(session_id=spared), acting)
    assert column(manifest.listed(), "enabled", "session_id") == [(False, spared), (True, acting)]


@each_way
@pytest.mark.clause("INTENT-4/11.3/skill-deregister-is-session-scoped")
def test_removing_a_skill_reaches_one_session(manifest, acting, spared):
    left = act_on_one_scope(manifest, DEREGISTER_SKILL, {"skill_id": "a.test"}, acting, spared)

    assert column(left, "session_id") == [spared]


@pytest.mark.clause("INTENT-4/3.2/debug-log-cross-skill-control")
def test_acting_for_another_skill_is_logged(core, manifest):
    core.log_everything()
    manifest.register(GO)

    trace = manifest.send(DISABLE, GO.identity(), skill_id="admin.test")

    trace.logged("admin.test", "a.test", level="DEBUG")
