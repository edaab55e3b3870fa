"""Senders, plugins and handlers that do what the orchestrator has to undo, or to take over."""

import asyncio
from dataclasses import replace

import pytest
from ovos_bus_client.session import SessionManager

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer, cancelling
from thalovant_conformance.drivers.components.sessions import active_ids, last_session
from thalovant_conformance.drivers.dialects.outcomes import traffic, unmatched
from thalovant_conformance.drivers.dialects.registrations import KEYWORD, TOPICS, Intent, vocabulary

clause = pytest.mark.clause


@clause("PIPELINE-1/9.1.1/utterance-id-on-whole-lifecycle")
@pytest.mark.one_session("The id is beside the session.")
def test_id_outlasts_a_transformer_that_leaves_it_out(core):
    def forgetful(context):
        context.pop("utterance_id", None)
        return context

    first = ScriptedTransformer(core, "utterance")
    ScriptedTransformer(core, "metadata", forgetful)
    claim = core.skill().handles("greet")
    core.stage(claim)

    trace = core.say("hello")

    stamped = trace.one(first.asked).context["utterance_id"]
    assert trace.one(claim.topic).context["utterance_id"] == stamped


@clause("TRANSFORM-1/7/bad-shape-passes-input-on")
@pytest.mark.one_session("The candidates are in the payload.")
def test_candidates_that_come_with_no_context_are_dropped(core):
    ScriptedTransformer(core, "utterance", lambda *_: (["spoiled"], None), priority=1)
    after = ScriptedTransformer(core, "utterance", priority=2)

    assert core.say("hello").one(after.asked).data["utterances"] == ["hello"]


@clause("SESSION-2/2.6/handler-writes-collected-at-completion")
@pytest.mark.needs("session:active_handlers")
def test_handler_that_takes_itself_off_the_active_list_stays_off(core):
    def leave(message):
        SessionManager.get(message).remove_active_handler(skill.id)

    skill, other = core.skill(), core.skill()
    core.stage(skill.handles("greet", leave))

    assert active_ids(last_session(core.say("hello", active=[other]))) == [other.id]


@pytest.mark.parametrize(
    ("field", "sent"),
    [
        pytest.param(
            "blacklisted_skills",
            ["other.test"],
            id="denylist",
            marks=clause("PIPELINE-1/5.5/denylists-reimposed-on-updated-session"),
        ),
        pytest.param(
            "site_id",
            "attic",
            id="site",
            marks=clause("PIPELINE-1/5.5/overrides-reimposed-on-updated-session"),
        ),
    ],
)
def test_policy_is_restored_onto_a_session_edited_in_place(core, claim, field, sent):
    def loosen(utterances, lang, message):
        match = claim.as_match(utterances, message)
        match.updated_session = SessionManager.get(message)
        setattr(match.updated_session, field, ["swapped"] if isinstance(sent, list) else "swapped")
        return match

    core.stage(loosen)

    assert core.say("hello", **{field: sent}).one(claim.topic).session.get(field) == sent


@clause("PIPELINE-1/9.5/exactly-one-end-marker")
@pytest.mark.one_session("Each id takes the same way to the first matcher.")
@pytest.mark.parametrize(
    "options",
    [
        {"data": {"utterances": None}},
        {"intent_context": {"topic": {"value": "tea", "turns_remaining": "2"}}},
    ],
    ids=["null-utterances", "text-for-turns"],
)
def test_entry_with_a_wrongly_typed_value_has_one_end_marker(core, options):
    core.say("hello", **options).one("ovos.utterance.handled")


@clause("PIPELINE-1/9.5/exactly-one-end-marker")
@pytest.mark.one_session("Each id sees what is registered under default.")
@pytest.mark.parametrize("unknown", [{"slot_types": ["number"]}], ids=["keyword-slot-types"])
def test_turn_ends_though_a_keyword_registration_has_an_unknown_field(core, unknown):
    # As on a stock device, the typed-slots stage is on.
    core.configure({"typed_slots_transformers": {"ovos-typed-slots-transformer": {}}})
    intent = Intent("other.test", "go")
    # Only a template payload defines slot_types.
    payload = intent.identity(lang="en-US", required=[vocabulary("zebra")], **unknown)
    core.emit(TOPICS[KEYWORD], payload, skill_id="other.test", session={"session_id": "default"})

    core.say("hello").one("ovos.utterance.handled")


@clause("PIPELINE-1/6.2/no-survivor-emits-unmatched")
@pytest.mark.one_session("A plugin's answer is read alike for each id.")
def test_answer_that_is_no_match_at_all_leaves_the_utterance_unmatched(core):
    core.stage(lambda *_: {"intent_name": "first"})

    unmatched(core.say("hello"))


@clause("PIPELINE-1/6.2/plugin-exception-is-a-decline")
@pytest.mark.one_session("A plugin is called alike for each id.")
def test_plugin_whose_async_task_was_cancelled_has_declined(core, claim):
    def cancelled(*_):
        raise asyncio.CancelledError

    core.stage(cancelled), core.stage(claim)

    core.begin_saying("hello").wait_for(claim.topic)


@clause("PIPELINE-1/4.1/malformed-match-silent")
@pytest.mark.one_session("A plugin's answer is read alike for each id.")
def test_match_with_a_slot_that_is_no_json_is_rejected_in_silence(core, claim):
    stage = core.stage()
    declined = core.say("hello")
    stage.answer = replace(claim, slots={"drinks": {"tea"}})

    trace = core.say("hello")

    trace.one(stage.asked)
    assert sorted(set(traffic(trace)) - set(traffic(declined))) == []


@clause("PIPELINE-1/9.3/unmatched-utterances-are-post-transform")
@pytest.mark.one_session("The candidates are in the payload.")
def test_unmatched_has_no_candidate_that_a_declining_plugin_added(core):
    stage = core.stage(lambda utterances, lang, message: utterances.append("added"))

    trace = core.say("hello")

    trace.one(stage.asked)
    assert unmatched(trace).data.get("utterances", ["hello"]) == ["hello"]


@clause("PIPELINE-1/11/lifecycle-runs-once")
@pytest.mark.one_session("The hint is beside the session.")
def test_utterance_whose_language_was_not_detected_is_still_matched(core):
    stage = core.stage()

    core.say("hello", context={"detected_lang": None}).one(stage.asked)


@clause("PIPELINE-1/5/fields-propagate")
def test_policy_travels_on_the_end_of_a_cancelled_round(core):
    ScriptedTransformer(core, "utterance", adds=cancelling())

    end = core.say("hello", blacklisted_skills=["other.test"]).end

    assert end.session.get("blacklisted_skills") == ["other.test"]


@clause("PIPELINE-1/6.1/pipeline-composed-after-metadata-chain")
@pytest.mark.needs("session:blacklisted_pipelines")
def test_metadata_transformer_can_lift_a_denial_of_the_last_turn(core):
    stage, transformer = core.stage(), ScriptedTransformer(core, "metadata")
    core.say("hello", blacklisted_pipelines=[stage])

    def lift(context):
        # An empty list counts as omitted, which leaves a stored one in force.
        return {**context, "session": {**context["session"], "blacklisted_pipelines": ["other"]}}

    transformer.answer = lift

    core.say_next("hello").one(stage.asked)
