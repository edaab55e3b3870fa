"""Sections 8.6 and 10: listing and describing."""

import itertools

import pytest

from thalovant_conformance.drivers.components.manifest import column
from thalovant_conformance.drivers.dialects.registrations import KEYWORD, TEMPLATE, Intent

pytestmark = pytest.mark.one_session("Each message names the session that it is about.")

LIST, DESCRIBE, SKILLS = "ovos.intent.list", "ovos.intent.describe", "ovos.skills.list"
GO, FOREIGN = Intent("a.test", "go"), Intent("b.test", "go")
ENTRY = ("a.test", "go", "en-US", TEMPLATE, "default")
#: The keys of a.test's sixteen entries, in the order that the spec recommends.
SIXTEEN = [
    ("a.test", name, lang, method, session_id)
    for session_id, name, lang, method in itertools.product(
        ["default", "attic"], ["go", "halt"], ["de-DE", "en-US"], [KEYWORD, TEMPLATE]
    )
]


@pytest.fixture
def filled(manifest):
    for skill_id, name, lang, method, session_id in reversed(SIXTEEN):
        manifest.register(Intent(skill_id, name), method, lang, session_id)
    manifest.register(FOREIGN)
    return manifest


def announce(manifest, skill_id, *capabilities, under="default"):
    data = {"skill_id": skill_id, "capabilities": list(capabilities)}
    manifest.send("ovos.skill.loaded", data, under)


def assert_refusal(answer):
    assert answer["ok"] is False
    assert isinstance(answer["error"], str)
    assert not answer.get("definitions")


@pytest.mark.clause("INTENT-4/10/manifest-indexes-observed-registrations")
def test_a_latecomer_learns_what_was_registered(manifest):
    manifest.register(GO, KEYWORD)
    manifest.register(FOREIGN, TEMPLATE)

    assert column(manifest.listed(), "skill_id") == ["a.test", "b.test"]
    assert len(manifest.definitions(GO)) == len(manifest.definitions(FOREIGN)) == 1


@pytest.mark.clause("INTENT-4/10/manifest-indexes-observed-registrations")
def test_a_tagalog_registration_is_kept_beside_a_filipino_one(manifest):
    tagalog = manifest.register(GO, lang="tl-PH")
    manifest.register(GO, lang="fil-PH")

    assert tagalog in manifest.definitions(GO, "tl-PH")


@pytest.mark.clause("INTENT-4/10/queries-are-read-only")
def test_queries_change_nothing(filled):
    before = filled.listed(), filled.definitions(GO)
    assert all(before)

    for topic in (LIST, DESCRIBE):
        for filters in ({}, {"skill_id": "c.test"}, {"skill_id": "a.test", "session_id": "cellar"}):
            filled.ask(topic, **filters)

    assert (filled.listed(), filled.definitions(GO)) == before


@pytest.mark.clause("INTENT-4/10.1/list-response-shape")
def test_a_list_entry_has_its_key_and_state_but_no_definition(manifest):
    manifest.register(GO)

    answer = manifest.ask(LIST)

    assert answer["ok"] is True
    assert column(answer["intents"]) == [ENTRY]
    assert answer["intents"][0]["enabled"] is True
    assert "definition" not in answer["intents"][0]


@pytest.mark.clause("INTENT-4/10.1/list-unfiltered-is-global")
def test_an_unfiltered_list_has_everything(filled):
    assert column(filled.listed()) == sorted([*SIXTEEN, ("b.test", *ENTRY[1:])])


@pytest.mark.clause("INTENT-4/10.1/list-unfiltered-is-global")
def test_the_askers_own_skill_and_session_are_no_filter(manifest):
    manifest.register(GO, under="attic")
    manifest.register(FOREIGN, lang="de-DE", under="cellar")

    trace = manifest.send(LIST, {}, "attic", skill_id=GO.skill_id, lang="en-US")

    assert column(trace.one(f"{LIST}.response").data["intents"], "skill_id") == ["a.test", "b.test"]


@pytest.mark.clause("INTENT-4/10.1/list-unfiltered-is-global")
def test_kindred_languages_are_both_listed(manifest):
    for lang in ("tl-PH", "fil-PH"):
        manifest.register(GO, lang=lang)

    assert column(manifest.listed(), "lang") == ["fil-PH", "tl-PH"]


@pytest.mark.clause("INTENT-4/10.1/list-filters-skill-and-lang")
def test_a_filipino_list_has_no_tagalog_intent(manifest):
    manifest.register(GO, lang="fil-PH")
    manifest.register(FOREIGN, lang="tl-PH")

    assert column(manifest.listed(lang="fil-PH"), "skill_id") == [GO.skill_id]


@pytest.mark.clause("INTENT-4/10.1/list-filters-skill-and-lang")
def test_skill_and_language_narrow_the_list(manifest):
    for intent, lang in itertools.product([GO, FOREIGN], ["de-DE", "en-US"]):
        manifest.register(intent, lang=lang)

    def found(**filters):
        return column(manifest.listed(**filters), "skill_id", "lang")

    assert found(skill_id="a.test") == [("a.test", "de-DE"), ("a.test", "en-US")]
    assert found(lang="de-DE") == [("a.test", "de-DE"), ("b.test", "de-DE")]
    assert found(skill_id="b.test", lang="en-US") == [("b.test", "en-US")]


@pytest.mark.clause("INTENT-4/10.1/list-session-gives-effective-pool")
def test_a_sessions_list_adds_its_own_to_the_defaults(manifest):
    for session_id in ("default", "attic", "cellar"):
        manifest.register(Intent("a.test", f"in_{session_id}"), under=session_id)

    found = column(manifest.listed(session_id="attic"), "intent_name", "session_id")

    assert found == [("in_attic", "attic"), ("in_default", "default")]


@pytest.mark.clause("INTENT-4/10.1/dual-method-lists-twice")
def test_each_method_has_its_own_entry(manifest):
    manifest.register(GO, TEMPLATE)
    manifest.register(GO, KEYWORD)

    assert column(manifest.listed(), "method") == [KEYWORD, TEMPLATE]


@pytest.mark.clause("INTENT-4/10.2/describe-needs-skill-id")
def test_describe_without_a_skill_is_refused(manifest):
    manifest.register(GO)

    assert_refusal(manifest.ask(DESCRIBE, intent_name="go", lang="en-US"))


@pytest.mark.clause("INTENT-4/10.2/describe-needs-skill-id")
def test_the_asker_does_not_stand_in_for_the_skill(manifest):
    manifest.register(GO)

    trace = manifest.send(DESCRIBE, {"intent_name": "go", "lang": "en-US"}, skill_id=GO.skill_id)

    assert_refusal(trace.one(f"{DESCRIBE}.response").data)


@pytest.mark.clause("INTENT-4/10.2/describe-no-match-is-error")
def test_describing_the_unknown_is_refused(manifest):
    manifest.register(GO)

    assert_refusal(manifest.ask(DESCRIBE, skill_id="c.test"))
    assert_refusal(manifest.ask(DESCRIBE, skill_id="a.test", intent_name="halt", lang="en-US"))
    assert_refusal(manifest.ask(DESCRIBE, skill_id="a.test", lang="de-DE"))
    assert_refusal(manifest.ask(DESCRIBE, skill_id="a.test", method=KEYWORD))


@pytest.mark.clause("INTENT-4/10.2/describe-no-match-is-error")
def test_describing_a_filipino_intent_in_tagalog_is_refused(manifest):
    manifest.register(GO, lang="fil-PH")

    assert_refusal(manifest.ask(DESCRIBE, **GO.identity(lang="tl-PH")))


@pytest.mark.clause("INTENT-4/10.2/describe-no-match-is-error")
def test_a_filter_of_the_wrong_type_finds_nothing(manifest):
    manifest.register(GO)

    # Of an unknown skill, so that ignoring the filter finds nothing either.
    for name in ("skill_id", "intent_name", "method", "session_id"):
        assert_refusal(manifest.ask(DESCRIBE, **{"skill_id": "c.test", name: 7}))


@pytest.mark.clause("INTENT-4/10.2/describe-response-shape")
def test_a_description_has_its_key_and_a_definition(manifest):
    manifest.register(GO)

    answer = manifest.ask(DESCRIBE, **GO.identity(lang="en-US"))

    assert answer["ok"] is True
    assert column(answer["definitions"]) == [ENTRY]
    assert isinstance(answer["definitions"][0]["definition"], dict)


@pytest.mark.clause("INTENT-4/10.2/definition-is-broadcast-payload")
def test_the_definition_is_the_payload_as_sent(manifest):
    sent = manifest.register(GO, phrase="(feed|groom) [my] {pet}", x_extra={"a": [1]})

    assert manifest.definitions(GO) == [sent]


@pytest.mark.clause("INTENT-4/10.2/describe-whole-skill")
def test_a_skill_id_alone_describes_all_of_that_skill(filled):
    assert column(filled.described("a.test")) == sorted(SIXTEEN)


@pytest.mark.clause("INTENT-4/10.2/describe-whole-skill")
def test_kindred_languages_are_described_apart(manifest):
    # Tagalog and Filipino each have a tag of their own, and neither is deprecated.
    for lang in ("tl-PH", "fil-PH"):
        manifest.register(GO, lang=lang)

    described = manifest.described("a.test")

    assert sorted(entry["definition"]["lang"] for entry in described) == ["fil-PH", "tl-PH"]


@pytest.mark.clause("INTENT-4/10.2/describe-filters")
def test_each_filter_narrows_the_description(filled):
    filled.register(Intent("a.test", "hide"), KEYWORD, under="cellar")

    def found(field, value):
        return column(filled.described("a.test", **{field: value}), field)

    assert found("intent_name", "halt") == ["halt"] * 8
    assert found("lang", "DE-de") == ["de-DE"] * 8
    assert found("method", TEMPLATE) == [TEMPLATE] * 8
    # Sections 10.2 and 12 differ on whether the default entries come too.
    assert [s for s in found("session_id", "attic") if s != "default"] == ["attic"] * 8


@pytest.mark.clause("INTENT-4/10.2/describe-filters")
def test_a_filipino_description_has_no_tagalog_intent(manifest):
    manifest.register(GO, lang="fil-PH")
    manifest.register(Intent("a.test", "halt"), lang="tl-PH")

    assert column(manifest.described("a.test", lang="fil-PH"), "intent_name") == ["go"]


@pytest.mark.clause("INTENT-4/10.2/describe-order")
def test_descriptions_come_in_a_stable_order(filled):
    assert [column([entry])[0] for entry in filled.described("a.test")] == SIXTEEN


@pytest.mark.clause("INTENT-4/8.6/reannouncement-replaces")
def test_announcing_again_replaces(manifest):
    announce(manifest, "a.test", "converse", under="attic")
    announce(manifest, "a.test", "converse")
    announce(manifest, "a.test", "fallback")

    found = column(manifest.ask(SKILLS)["skills"], "session_id", "capabilities")
    assert found == [("attic", ["converse"]), ("default", ["fallback"])]


@pytest.mark.clause("INTENT-4/8.6/unknown-capabilities-ignored")
def test_an_unknown_capability_does_not_void_the_announcement(manifest):
    announce(manifest, "a.test", "juggling", "fallback")

    assert column(manifest.ask(SKILLS)["skills"], "capabilities") == [["fallback"]]


@pytest.mark.clause("INTENT-4/10.3/skills-list-response-shape")
def test_a_listed_skill_has_its_capabilities_and_a_count(manifest):
    announce(manifest, "a.test", "converse")
    announce(manifest, "c.test", "common_query")
    announce(manifest, "f.test", "fallback")
    for intent in (GO, Intent("a.test", "halt"), FOREIGN):
        manifest.register(intent)

    answer = manifest.ask(SKILLS)

    assert answer["ok"] is True
    found = column(answer["skills"], "skill_id", "session_id", "capabilities", "intents")
    assert ("a.test", "default", ["converse"], 2) in found
    assert ("c.test", "default", ["common_query"], 0) in found
    assert ("f.test", "default", ["fallback"], 0) in found


@pytest.mark.clause("INTENT-4/10.3/skills-list-response-shape")
def test_a_satellites_skill_is_listed_with_its_session_and_its_own_count(manifest):
    announce(manifest, "a.test", "converse", "fallback", under="attic")
    manifest.register(GO, under="attic")
    manifest.register(Intent("a.test", "halt"), under="cellar")

    (skill,) = manifest.ask(SKILLS)["skills"]

    assert column([skill], "skill_id", "session_id", "intents") == [("a.test", "attic", 1)]
    assert sorted(skill["capabilities"]) == ["converse", "fallback"]


@pytest.mark.clause("INTENT-4/10.3/skills-list-session-filter")
def test_a_sessions_skills_add_to_the_default_ones(manifest):
    sessions = ["attic", "cellar", "default"]
    for session_id in sessions:
        announce(manifest, f"{session_id}.test", under=session_id)

    in_attic = manifest.ask(SKILLS, session_id="attic")["skills"]

    assert column(in_attic, "session_id") == ["attic", "default"]
    assert column(manifest.ask(SKILLS)["skills"], "session_id") == sessions
