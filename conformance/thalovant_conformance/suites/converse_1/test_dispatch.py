"""The plugin's Matches, and what the orchestrator does with them."""

import time
from dataclasses import replace

import pytest

from pytest_thalovant.rig import packaged_config
from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.components import matching, polled_skills
from thalovant_conformance.drivers.dialects import registrations, versions
from thalovant_conformance.drivers.dialects.outcomes import speeches, unmatched
from thalovant_conformance.drivers.dialects.polls import (
    WEEK,
    converse_pings,
    first,
    holders,
    listing,
    owners,
    takers,
)

from ...drivers.calls import seen
from ...drivers.core import CONVERSE, PADACIOSO

clause = pytest.mark.clause
both_kinds = pytest.mark.parametrize("kind", ["converse", "response"])
no_session = pytest.mark.one_session("no session is involved")
needs_context = pytest.mark.needs("session:intent_context")


def turn_of(kind, skill):
    """Session options under which a willing owner gets the utterance as `kind`."""
    return {**listing(skill), "awaiting": skill if kind == "response" else None}


@clause("CONVERSE-1/4.3/converse-match-fields")
def test_converse_match_is_well_formed(core, owner):
    skill = owner(True)

    match = matching.claimed(core, CONVERSE, ["one", "two"], **listing(skill))

    assert (match.skill_id, match.intent_name) == (skill.id, "converse")
    assert (match.lang, match.slots) == ("en-US", {})
    assert match.utterance in ("one", "two")


@clause("CONVERSE-1/5.2/response-match-fields")
def test_response_match_is_well_formed(core, owner):
    skill = owner()

    match = matching.claimed(core, CONVERSE, ["one", "two"], **turn_of("response", skill))

    assert (match.skill_id, match.intent_name) == (skill.id, "response")
    assert (match.lang, match.slots, match.utterance) == ("en-US", {}, "one")


@clause("CONVERSE-1/4/pure-matcher")
@both_kinds
def test_match_names_the_owner(core, owner, kind):
    skill = owner(True)

    assert matching.claimed(core, CONVERSE, "hello", **turn_of(kind, skill)).skill_id == skill.id


@clause("CONVERSE-1/4/pure-matcher")
@no_session
def test_plugin_takes_no_dispatch_itself(core):
    topics = versions.topics_heard_by(core.bus, core.stack.pipelines[CONVERSE])

    assert seen([topic for topic in topics if ":" in topic]) == []


@clause("CONVERSE-1/9.2/plugin-never-dispatches")
@both_kinds
def test_matching_alone_dispatches_nothing(core, owner, kind):
    skill = owner(True)

    matching.claimed(core, CONVERSE, "hello", **turn_of(kind, skill))

    core.everything().none(skill.ran, f"{skill.id}:*")


@clause("CONVERSE-1/9.2/loads-as-pipeline-plugin")
@both_kinds
def test_plugin_runs_only_where_the_pipeline_lists_it(core, owner, kind):
    skill = owner(True)

    listed = core.say("hello", **turn_of(kind, skill), pipeline=[CONVERSE])
    left_out = core.say("hello", **turn_of(kind, skill), pipeline=[f"{PADACIOSO}-high"])

    assert takers(listed, kind) == [skill.id]
    unmatched(left_out)
    assert (takers(left_out, kind), converse_pings(left_out)) == ([], [])


@clause("CONVERSE-1/9.2/no-cross-utterance-state")
@both_kinds
@pytest.mark.one_session("the core itself remembers the fields of `default`")
def test_plugin_remembers_nothing_of_a_session(core, owner, kind):
    skill = owner(True)

    for _ in range(2):
        assert takers(core.say("hello", **turn_of(kind, skill)), kind) == [skill.id]
        assert core.say("hello").all(skill.ran) == []


@clause("CONVERSE-1/4/publishes-reserved-names")
@no_session
def test_plugin_publishes_its_two_names(core):
    trace = core.emit(f"ovos.pipeline.{CONVERSE}.intents.list")

    intents = trace.one(f"ovos.pipeline.{CONVERSE}.intents.list.response").data["intents"]
    assert {"converse", "response"} <= {intent["intent_name"] for intent in intents}


@clause("CONVERSE-1/4/at-most-one-converse-plugin")
@no_session
def test_shipped_pipeline_has_one_converse_stage_at_most(core):
    stages = seen(packaged_config()["intents"]["pipeline"])

    assert stages
    assert len([stage for stage in stages if "converse" in stage]) <= 1


def assert_ordinary(trace, claim):
    trace.one("ovos.intent.matched")
    trace.in_order(
        trace.one("ovos.intent.handler.start"),
        trace.one(claim.topic),
        trace.one("ovos.intent.handler.complete"),
    )
    trace.none("ovos.intent.handler.error")


@clause("CONVERSE-1/4.3/converse-is-ordinary-dispatch")
def test_converse_match_is_dispatched_like_any_other(owner, dispatch):
    skill = owner()

    assert_ordinary(dispatch(skill.converse), skill.converse)


@clause("CONVERSE-1/5.2/response-is-ordinary-dispatch")
def test_response_match_is_dispatched_like_any_other(core, owner):
    skill = owner()
    core.stage(skill.response)
    later = core.stage(skill.handles("go"))

    trace = core.say("go")

    assert_ordinary(trace, skill.response)
    trace.none(later.asked)


@clause("CONVERSE-1/5.2/response-payload")
def test_response_dispatch_has_the_standard_payload(owner, dispatch):
    claim = owner().response

    data = dispatch(claim, ["one", "two"]).one(claim.topic).data

    assert (data["lang"], data["utterance"], data["slots"]) == ("en-US", "one", {})


@clause("CONVERSE-1/9.1/plugin-session-edits-applied")
@pytest.mark.needs("session:converse_handlers")
def test_updated_session_of_a_converse_match_is_committed(core, owner, dispatch):
    skill = owner()
    without = {**core.session(**listing(skill)), "response_mode": None, "utterance_states": {}}
    claim = replace(skill.converse, session_edits=without)

    trace = dispatch(claim, **listing("other.test", skill), awaiting="other.test")

    for message in (trace.one(claim.topic), trace.end):
        assert (owners(message), holders(message)) == ([skill.id], [])


@clause("CONVERSE-1/9.1/plugin-session-edits-applied")
@pytest.mark.needs("session:converse_handlers")
def test_updated_session_outlasts_a_transformer_that_builds_a_new_match(core, owner, dispatch):
    skill = owner()
    ScriptedTransformer(core, "intent", lambda match: replace(match, updated_session=None))
    claim = replace(skill.converse, session_edits=core.session(**listing(skill)))

    trace = dispatch(claim, **listing("other.test", skill))

    assert owners(trace.one(claim.topic)) == [skill.id]


@clause("CONVERSE-1/7/context-decays-on-converse-turns")
@both_kinds
@needs_context
def test_context_decays_on_both_kinds_of_turn(core, owner, kind):
    skill, context = owner(True), {"topic": {"value": "tea", "turns_remaining": 3}}

    trace = core.say("hello", **turn_of(kind, skill), intent_context=context)

    assert takers(trace, kind) == [skill.id]
    assert trace.end.session["intent_context"]["topic"]["turns_remaining"] == 2


@clause("CONVERSE-1/7/context-decays-on-converse-turns")
@needs_context
@pytest.mark.in_process("it judges a question that its own skill sends")
def test_context_decays_on_the_answer_to_a_real_question(core):
    skill, context = core.skill(), {"topic": {"value": "tea", "turns_remaining": 5}}
    skill.handles("ask", lambda _: skill.shell.get_response("which", wait=False), samples=["ask"])
    asking = core.begin_saying("ask", intent_context=context)
    core.elapse(1)
    question = first(speeches(asking.so_far), "the question")

    core.say("blue", session=question.raw_context["session"])
    asking.finish()

    sessions = (question.session, core.last_session())
    assert [s["intent_context"]["topic"]["turns_remaining"] for s in sessions] == [4, 3]


@clause("CONVERSE-1/7/independent-of-intent-context")
@needs_context
def test_owner_and_its_context_expire_apart(core, owner):
    fresh, stale = owner(False), owner(False)
    live, dead = {"value": "tea"}, {"value": "tea", "expires_at": 1}
    context = {f"{stale.id}:topic": live, f"{fresh.id}:topic": dead}

    end = core.say("hello", **listing(fresh, (stale, WEEK)), intent_context=context).end

    assert fresh.id in owners(end)
    assert end.session["intent_context"][f"{stale.id}:topic"] == live


@clause("CONVERSE-1/7/independent-of-intent-context")
@needs_context
@pytest.mark.needs("session:converse_handlers")
def test_context_prune_sets_off_no_prune_of_the_owners(core):
    core.use_pipeline(f"{PADACIOSO}-high")
    context = {"topic": {"value": "tea", "expires_at": 1}}

    end = core.say("hello", **listing(("stale.test", WEEK)), intent_context=context).end

    assert owners(end) == ["stale.test"]


@clause("CONVERSE-1/8/one-end-marker-after-handler")
@pytest.mark.parametrize("raises", [False, True], ids=["slow", "raising"])
@pytest.mark.in_process("it judges the speech of its own skill")
def test_converse_turn_ends_once_after_its_handler(core, raises):
    def work(skill):
        time.sleep(1)
        skill.speak("at last")
        if raises:
            raise RuntimeError("broken")

    skill = polled_skills.conversing(core, work=work)

    trace = core.say("hello", **listing(skill))

    trace.in_order(first(speeches(trace), "speech"), trace.end)


@clause("CONVERSE-1/8/one-end-marker-after-handler")
@pytest.mark.one_session("Turns overlap alike for each id.")
def test_overlapping_converse_turns_each_wait_for_their_own_handler(core):
    skill = polled_skills.conversing(core, work=lambda s: time.sleep(2) or s.speak("at last"))

    earlier = core.begin_saying("one", **listing(skill))
    core.elapse(1)
    later = core.begin_saying("two", **listing(skill))
    core.elapse(5)
    earlier.finish()
    later.finish()

    trace = core.everything()
    ends = trace.all("ovos.utterance.handled")
    assert [len(speeches(trace.before(end))) for end in ends] == [1, 2]


@clause("CONVERSE-1/8/one-end-marker-after-handler")
def test_parrot_turn_ends_once(core):
    core.use_pipeline(CONVERSE, f"{PADACIOSO}-high")
    parrot = polled_skills.published(core, "ovos-skill-parrot")
    core.say("start parrot mode")

    trace = core.say("pieces of eight", **listing(parrot))

    trace.in_order(first(speeches(trace), "the echo"), trace.end)


@clause("CONVERSE-1/8/one-end-marker-after-handler")
@pytest.mark.parametrize("raises", [False, True], ids=["slow", "raising"])
def test_response_turn_ends_once_after_its_handler(core, dispatch, raises):
    def work(message):
        time.sleep(1)
        skill.shell.speak("at last")
        return RuntimeError("broken") if raises else None

    skill = core.skill()

    trace = dispatch(skill.handles("response", work))

    trace.in_order(first(speeches(trace), "speech"), trace.end)


@clause("CONVERSE-1/8/one-end-marker-after-handler")
def test_answer_to_a_real_question_ends_its_turn_once(core):
    skill = core.skill()

    def ask(message):
        core.note("@answer", {"text": skill.shell.get_response("which colour", num_retries=0)})

    skill.handles("ask", ask, samples=["ask me something"])
    asking = core.begin_saying("ask me something")
    core.elapse(1)
    question = first(speeches(asking.so_far), "the question")

    core.say("blue", session=question.raw_context["session"])
    asking.finish().one("@answer", text="blue")
    core.elapse(600)

    # One for the turn that asked, and one for the turn that answered.
    assert len(core.everything().all("ovos.utterance.handled")) == 2


@clause("CONVERSE-1/9.1/reserved-registrations-rejected")
@both_kinds
@pytest.mark.needs("module:ovos_core.intent_services.manifest")
@pytest.mark.parametrize("method", [registrations.KEYWORD, registrations.TEMPLATE])
@no_session
def test_reserved_name_is_not_indexed(core, kind, method):
    for name in (kind, "feed"):
        intent = {"skill_id": "a.test", "intent_name": name, "lang": "en-US"}
        definition = registrations.of_phrase(method, name, name)
        core.emit(registrations.TOPICS[method], intent | definition, skill_id="a.test")

    answer = core.emit("ovos.intent.list").one("ovos.intent.list.response")

    assert [intent["intent_name"] for intent in answer.data["intents"]] == ["feed"]


@clause("CONVERSE-1/8/one-end-marker-after-handler")
@pytest.mark.one_session("It needs two named sessions.")
def test_converse_turns_of_two_sessions_each_wait_for_their_own_handler(core):
    skill = polled_skills.conversing(core, work=lambda s: time.sleep(2) or s.speak("at last"))

    for session_id in ("kitchen", "garden"):
        core.begin_saying("hello", **listing(skill), session_id=session_id)
        core.elapse(1)
    core.elapse(5)

    trace = core.everything().of_session("garden")
    trace.in_order(first(speeches(trace), "speech"), trace.end)
