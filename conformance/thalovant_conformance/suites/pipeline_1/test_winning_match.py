"""A winning Match and its session, on their way through the intent chain to the dispatch."""

from dataclasses import replace

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.dialects.registrations import vocabulary

clause = pytest.mark.clause
needs = pytest.mark.needs

FOREIGN = {"session_id": "elsewhere"}


def rebuild_matches(core):
    """An intent transformer that returns a new Match, of the required fields alone."""
    return ScriptedTransformer(core, "intent", lambda match: replace(match, updated_session=None))


def say_in_required_context(core, claim):
    """Register the claim as a keyword intent that needs context, and speak with that set."""
    registration = {
        "skill_id": claim.skill_id,
        "intent_name": claim.intent,
        "lang": "en-US",
        "required": [vocabulary("verb", "hello")],
        "optional": [],
        "one_of": [],
        "excluded": [],
        "requires_context": ["topic"],
    }
    core.emit("ovos.intent.register.keyword", registration, skill_id=claim.skill_id)

    return core.say("hello", intent_context={f"{claim.skill_id}:topic": {"value": "tea"}})


@clause("PIPELINE-1/4.1/no-cross-plugin-ranking")
@needs("module:ovos_core.intent_services.manifest", "session:intent_context")
def test_match_for_a_keyword_intent_whose_context_is_set_is_final(core, claim, rival):
    core.stage(claim), core.stage(rival)

    trace = say_in_required_context(core, claim)

    trace.none(rival.topic)
    trace.one(claim.topic)


@clause("PIPELINE-1/9.2/matched-precedes-dispatch")
@needs("module:ovos_core.intent_services.manifest", "session:intent_context")
def test_match_for_a_keyword_intent_whose_context_is_set_is_announced(core, claim):
    stage = core.stage(claim)

    trace = say_in_required_context(core, claim)

    trace.one(stage.asked)
    trace.in_order(trace.one("ovos.intent.matched"), claim.topic)


@clause("PIPELINE-1/4.2/updated-session-adopted")
def test_updated_session_outlasts_a_rebuilt_match(core, claim):
    transformer = rebuild_matches(core)
    core.stage(replace(claim, session_edits={"system_unit": "imperial"}))

    trace = core.say("hello", system_unit="metric")

    trace.one(transformer.asked)
    assert trace.one(claim.topic).session["system_unit"] == "imperial"


@clause("PIPELINE-1/7.1/push-applied-after-updated-session")
@needs("session:active_handlers")
def test_push_lands_on_the_plugins_list_though_the_match_is_rebuilt(core, claim):
    transformer = rebuild_matches(core)
    core.stage(replace(claim, session_edits={"active_handlers": [], "active_skills": []}))

    trace = core.say("hello", active=["other.test"])

    trace.one(transformer.asked)
    assert trace.one(claim.topic).handlers() == [claim.skill_id]


@clause("PIPELINE-1/4.2/foreign-updated-session-ignored")
def test_intent_chain_is_not_given_a_foreign_session(core, claim):
    transformer = ScriptedTransformer(core, "intent")
    core.stage(replace(claim, session_edits=FOREIGN))

    given = core.say("hello").one(transformer.asked).raw_context.get("session", {})

    assert given.get("session_id") != "elsewhere", "the transformer got the foreign session"


@clause("PIPELINE-1/4.2/foreign-updated-session-logged")
def test_foreign_session_is_logged_though_the_match_is_rebuilt(core, claim):
    transformer = rebuild_matches(core)
    core.stage(replace(claim, session_edits=FOREIGN))

    trace = core.say("hello")

    trace.one(transformer.asked)
    is_logged = any("elsewhere" in line.data["text"] for line in trace.all("@log"))
    assert is_logged, "no log line names the foreign session"
