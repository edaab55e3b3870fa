"""The announcement and the handler events agree with the dispatch, however its Match came about."""

from dataclasses import replace

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.dialects.outcomes import slots

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The payloads are built alike for each id.")

MATCHED = "ovos.intent.matched"
EVENTS = ("ovos.intent.handler.start", "ovos.intent.handler.complete")
MATCHES = {
    "no-skill": {"skill_id": None},
    "slot-called-skill-id": {"match_data": {"skill_id": "other.test"}},
    "slot-called-intent-name": {"match_data": {"intent_name": "other"}},
}


def turns_with_odd_matches(core, claim, rival):
    """Each turn, and the claim that it dispatched: the rival's if the odd Match was declined."""
    stage = core.stage()
    core.use_pipeline(stage, core.stage(rival))
    for odd in MATCHES.values():
        stage.answer = lambda said, _, entry, odd=odd: replace(claim.as_match(said, entry), **odd)
        trace = core.say("hello")
        yield trace, claim if trace.all(claim.topic) else rival


@clause("PIPELINE-1/9.2/matched-payload")
def test_announcement_names_the_skill_of_whichever_match_is_dispatched(core, claim, rival):
    for trace, winner in turns_with_odd_matches(core, claim, rival):
        trace.one(MATCHED, skill_id=winner.skill_id)


@clause("PIPELINE-1/8.2/trio-payload")
def test_handler_events_name_whichever_match_is_dispatched(core, claim, rival):
    for trace, winner in turns_with_odd_matches(core, claim, rival):
        for topic in EVENTS:
            trace.one(topic, skill_id=winner.skill_id, intent_name=winner.intent)


@clause("PIPELINE-1/9.2/matched-payload")
def test_announcement_has_the_slots_as_the_intent_chain_left_them(core, claim):
    core.use_pipeline(core.stage(replace(claim, slots={"drink": "tea"})))
    ScriptedTransformer(core, "intent", adds={"drink": "mate", "size": "large"})

    trace = core.say("hello")

    sent = slots(trace.one(claim.topic))
    trace.one(MATCHED, slots={name: sent[name] for name in ("drink", "size") if name in sent})


@clause("PIPELINE-1/9.2/matched-payload")
def test_announcement_of_a_match_without_slots_has_none(core, claim):
    core.use_pipeline(core.stage(claim))

    core.say("hello", data={"volume": "loud"}).one(MATCHED, slots={})


@clause("PIPELINE-1/9.2/matched-payload")
def test_announcement_has_the_text_and_language_of_a_rewritten_utterance(core, claim):
    core.configure({"secondary_langs": ["pt-PT"]})
    core.use_pipeline(core.stage(claim))
    ScriptedTransformer(core, "utterance", lambda _, context: (["bom dia"], context))

    trace = core.say("bom diaa", lang="pt-PT")

    sent = trace.one(claim.topic).data
    trace.one(MATCHED, utterance=sent["utterance"], lang=sent["lang"])


@clause("PIPELINE-1/7.1/pipeline-id-stamped")
def test_each_turn_names_its_own_plugin_over_the_senders(core, claim):
    stages = [core.stage(claim), core.stage(claim)]
    core.use_pipeline(*stages)

    for stage in stages:
        trace = core.say("hello", pipeline=[stage], context={"pipeline_id": "stale"})

        assert trace.one(claim.topic).context["pipeline_id"] == stage.id


@clause("PIPELINE-1/4.3/slots-forwarded-uninterpreted")
def test_slot_outranks_a_namesake_in_the_entrys_payload(core, claim):
    core.use_pipeline(core.stage(replace(claim, slots={"volume": "low"})))

    assert slots(core.say("hello", data={"volume": "loud"}).one(claim.topic))["volume"] == "low"
