"""What the plugin's two pipeline entries claim."""

import pytest

from thalovant_conformance.drivers.actors.solver import ASKED
from thalovant_conformance.drivers.components import matching
from thalovant_conformance.drivers.components.personas import (
    ASK,
    CATCH_ALL,
    CHAT,
    CHECK,
    LIST,
    MAIN,
    PLUGIN,
    RELEASE,
    SUMMON,
    need_session_personas,
    repliers,
)
from thalovant_conformance.drivers.dialects.versions import PLUGGABLE_CORE

clause = pytest.mark.clause
words_alone = pytest.mark.one_session("it is about the words, whichever session has them")
per_session = pytest.mark.usefixtures("session_personas")

SENTENCES = [CHAT, "how tall is mount everest", "dim every lamp upstairs"]


def form_of(match, said):
    """A command may have the name and the slots of chat, but chat passes on all that was said."""
    return match.intent_name, {name: value == said for name, value in match.slots.items()}


def persona_after(match):
    assert isinstance(match.updated_session, dict), "the match has no updated_session"
    return match.updated_session.get("persona_id")


@clause("PERSONA-1/3/one-persona-per-session")
@per_session
def test_summon_replaces_the_active_persona(personas):
    assert persona_after(personas.claimed(SUMMON.format("bob"), persona_id="alice")) == "bob"


@clause("PERSONA-1/3/empty-id-equals-absent")
@per_session
def test_empty_id_means_no_persona(personas, core):
    personas.then(CATCH_ALL)

    assert personas.offer(CHAT, persona_id="") is None
    assert repliers(core.say(CHAT, persona_id="")) == ["bob"]


@clause("PERSONA-1/4/main-stage-declines-without-persona")
def test_main_stage_takes_only_commands_without_a_persona(personas):
    assert [personas.offer(sentence) for sentence in SENTENCES] == [None] * 3
    personas.claimed(LIST)


@clause("PERSONA-1/4/main-stage-declines-without-persona")
@per_session
def test_main_stage_declines_again_after_a_release(personas, core):
    personas.summon_for_later_turns("alice")
    assert repliers(core.say_next(CHAT)) == ["alice"]

    core.say_next(RELEASE)

    assert personas.offer(CHAT, session=core.last_session()) is None


@clause("PERSONA-1/5/self-summon-sets-persona-id")
def test_summon_sets_the_id(personas):
    assert persona_after(personas.claimed(SUMMON.format("alice"))) == "alice"


@clause("PERSONA-1/5/one-off-for-unknown-persona-declines")
@words_alone
def test_nobody_answers_for_an_unknown_persona(personas, core):
    assert repliers(core.say(ASK.format("zygmunt"))) == []
    assert repliers(core.say(ASK.format("alice"))) == ["alice"]


@clause("PERSONA-1/6/release-clears-persona-id")
def test_release_clears_the_id(personas):
    assert not persona_after(personas.claimed(RELEASE, **personas.active("alice")))


@clause("PERSONA-1/7.1/commands-come-first")
@per_session
@pytest.mark.parametrize("current", [None, "bob", "ghost"], ids=["none", "hosted", "unhosted"])
def test_commands_are_found_whoever_is_active(personas, current):
    chat = personas.claimed(CHAT, persona_id="bob", session_id="elsewhere")
    fields = {"persona_id": current} if current else {}

    others = {said: personas.claimed(said, **fields) for said in (LIST, CHECK, ASK.format("alice"))}
    summon = personas.claimed(SUMMON.format("alice"), **fields)

    assert persona_after(summon) == "alice"
    for said, match in others.items():
        assert form_of(match, said) != form_of(chat, CHAT)


@clause("PERSONA-1/7.1/commands-come-first")
@per_session
@pytest.mark.parametrize("current", [None, "ghost"], ids=["none", "unhosted"])
def test_release_is_found_whoever_is_active(personas, current):
    usual = personas.claimed(RELEASE, persona_id="bob", session_id="elsewhere")
    fields = {"persona_id": current} if current else {}

    assert personas.claimed(RELEASE, **fields).intent_name == usual.intent_name


@clause("PERSONA-1/7.1/list-and-check-do-not-mutate")
@pytest.mark.parametrize("current", [None, "alice"], ids=["none", "alice"])
def test_list_and_check_leave_the_session_alone(personas, core, current):
    fields = personas.active(current) if current else {}

    for command in (LIST, CHECK):
        updated = personas.claimed(command, **fields).updated_session
        assert updated is None or updated.get("persona_id") == current
        assert matching.leaves_session_alone(core, MAIN, command, **fields)


@clause("PERSONA-1/7.1/unsupported-id-declines")
@per_session
def test_main_stage_declines_for_a_persona_that_it_does_not_host(personas):
    assert personas.offer(CHAT, persona_id="ghost") is None
    assert personas.offer(CHAT, persona_id="malice") is None
    personas.claimed(CHAT, persona_id="alice")


@clause("PERSONA-1/7.1/fallback-entry-claims-without-persona")
def test_catch_all_claims_without_a_persona(personas):
    for sentence in SENTENCES:
        personas.claimed(sentence, CATCH_ALL)
    personas.claimed(CHAT, CATCH_ALL, persona_id="")


@clause("PERSONA-1/7.1/fallback-entry-claims-for-own-persona")
def test_catch_all_claims_for_a_hosted_persona(personas):
    personas.claimed(CHAT, CATCH_ALL, **personas.active("alice"))


@clause("PERSONA-1/7.1/fallback-entry-declines-foreign-persona")
@per_session
def test_catch_all_leaves_another_plugins_persona_alone(personas, core):
    host = core.stage(core.skill().handles("chat"))
    personas.then(CATCH_ALL, host)
    hosted = {"pipeline_id": host.id, "personas": [{"persona_id": "carol"}]}
    core.on("ovos.persona.list", lambda asked: core.send(asked.response(hosted)))

    personas.claimed(CHAT, CATCH_ALL)
    assert personas.offer(CHAT, CATCH_ALL, persona_id="carol") is None


@clause("PERSONA-1/7.2/active-persona-claims-everything")
def test_active_persona_claims_everything(personas):
    fields = personas.active("alice")

    for sentence in SENTENCES:
        personas.claimed(sentence, **fields)


@clause("PERSONA-1/7.2/active-persona-claims-everything")
@words_alone
@pytest.mark.needs(PLUGGABLE_CORE)
def test_active_persona_claims_at_the_medium_stage_too(personas):
    personas.claimed(CHAT, f"{PLUGIN}-medium", **personas.active("alice"))


@clause("PERSONA-1/7.2/catch-all-uses-no-scoring")
@words_alone
def test_active_persona_claims_nonsense_at_the_strictest_setting(personas):
    # A spoken summon would not pass this setting.
    need_session_personas()
    personas.configure(min_intent_confidence=1.0)

    personas.claimed("florp wibble zzyzx qwop blarg snorf", **personas.active("alice"))


@clause("PERSONA-1/7.3/match-returns-at-once")
@words_alone
def test_match_generates_nothing(personas, core):
    personas.claimed(CHAT, **personas.active("alice"))

    core.everything().none(ASKED)


@clause("PERSONA-1/7.4/match-names-the-plugin")
def test_match_is_addressed_to_the_plugin(personas):
    for match in (personas.claimed(LIST), personas.claimed(CHAT, **personas.active("alice"))):
        assert match.skill_id == PLUGIN
        assert isinstance(match.intent_name, str)
        assert match.intent_name


@clause("PERSONA-1/7.4/match-lang-is-resolved")
def test_match_has_the_language_that_it_was_given(personas):
    assert personas.claimed(CHAT, tag="en-GB", **personas.active("alice")).lang == "en-GB"


@clause("PERSONA-1/7.4/match-utterance-is-a-candidate")
@words_alone
def test_match_repeats_a_candidate_exactly(personas):
    fields = personas.active("alice")

    for candidates in (["My Zebra seems gloomy!", "My Debra seems roomy"], ["List Personas", CHAT]):
        assert personas.claimed(candidates, **fields).utterance in candidates


@clause("PERSONA-1/7.4/match-utterance-is-a-candidate")
@words_alone
def test_commands_and_the_catch_all_repeat_a_candidate_exactly(personas):
    fields = personas.active("alice")

    for command in (SUMMON.format("bob"), CHECK, RELEASE):
        candidates = [command.title(), CHAT]
        assert personas.claimed(candidates, **fields).utterance in candidates
    candidates = ["My Zebra seems gloomy!", "My Debra seems roomy"]
    assert personas.claimed(candidates, CATCH_ALL).utterance in candidates


@clause("PERSONA-1/12/expose-match")
@words_alone
def test_match_gives_a_match_or_none(personas):
    assert personas.offer(CHAT) is None
    assert isinstance(personas.offer(LIST), matching.Match)


@clause("PERSONA-1/12/expose-match")
@words_alone
@pytest.mark.needs(PLUGGABLE_CORE)
def test_match_is_offered_under_the_plugins_own_id(personas):
    personas.configure(handle_fallback=False)

    assert personas.offer(CHAT, PLUGIN) is None
    assert isinstance(personas.offer(LIST, PLUGIN), matching.Match)


@clause("PERSONA-1/4/main-stage-declines-without-persona")
@per_session
def test_main_stage_declines_once_another_plugin_has_cleared_the_id(personas, core):
    clearing = core.stage()
    core.use_pipeline(clearing, MAIN)
    personas.summon_for_later_turns("alice")
    clearing.answer = core.skill().handles("clear", session_edits={"persona_id": None})
    core.say_next(CHAT)

    assert personas.offer(CHAT, session=core.last_session()) is None


@clause("PERSONA-1/7.1/unsupported-id-declines")
@per_session
@pytest.mark.one_session("it is about the id, whichever session has it")
def test_entry_without_a_tier_declines_for_a_persona_that_it_does_not_host(personas):
    personas.configure(handle_fallback=False)
    personas.claimed(CHAT, PLUGIN, persona_id="alice")

    assert personas.offer(CHAT, PLUGIN, persona_id="ghost") is None


@clause("PERSONA-1/5/self-summon-sets-persona-id")
@per_session
@words_alone
def test_summon_sets_an_id_that_has_a_word_of_release(personas):
    name = "one stop shop"
    personas.host(name)
    # The plugin chooses its commands, so first see that this is one.
    assert persona_after(personas.claimed(SUMMON.format(name))) == name

    assert persona_after(personas.claimed(SUMMON.format(name), persona_id="alice")) == name
