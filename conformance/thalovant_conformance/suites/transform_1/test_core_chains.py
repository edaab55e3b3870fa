"""What the utterance, metadata, typed-slots and intent stages are given, and what they change."""

import copy

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer, build_anew
from thalovant_conformance.drivers.calls import seen
from thalovant_conformance.drivers.components.chains import CoreChain
from thalovant_conformance.drivers.components.intent_context import entries
from thalovant_conformance.drivers.dialects.registrations import TEMPLATE, TOPICS, Intent

FIVE = {"span": [0, 4], "surface": "five", "value": 5}


@pytest.fixture
def metadata(core):
    return CoreChain(core, "metadata")


@pytest.fixture
def intents(core):
    chain = CoreChain(core, "intent")
    chain.member = chain.add()
    return chain


@pytest.mark.clause("TRANSFORM-1/3.2/utterance-chain-input")
def test_utterance_chain_gets_all_candidates_and_the_context(core):
    member = ScriptedTransformer(core, "utterance")

    call = core.say(["tea", "sea"], context={"custom": 1}, site_id="hall").one(member.asked)

    assert call.data["utterances"] == ["tea", "sea"]
    assert (call.context["custom"], call.session["site_id"]) == (1, "hall")


@pytest.mark.clause("TRANSFORM-1/3.2/utterance-chain-output-used")
def test_list_and_context_go_on_whether_edited_or_replaced(utterances):
    def in_place(said, context):
        said.append("y")
        context["style"] = "in place"
        return said, context

    def anew(said, context):
        return [*said, "y"], {**context, "style": "anew"}

    member = utterances.add()
    for member.answer, style in ((in_place, "in place"), (anew, "anew")):
        given = utterances.next_stage(utterances.run())
        assert (given.data["utterances"], given.context["style"]) == (["x", "y"], style)


@pytest.mark.clause(
    "TRANSFORM-1/3.2/utterance-chain-output-used", "TRANSFORM-1/1/last-output-goes-on"
)
@pytest.mark.one_session("The key is outside the session.")
def test_key_left_out_of_a_new_context_stays_out(utterances):
    def without_secret(said, context):
        return said, {key: value for key, value in context.items() if key != "secret"}

    utterances.add(without_secret)

    given = utterances.next_stage(utterances.run(context={"secret": 1}))

    assert given.context.get("secret") is None


@pytest.mark.clause("TRANSFORM-1/3.3/metadata-chain-input")
def test_metadata_chain_gets_the_context_as_the_utterance_chain_left_it(metadata):
    ScriptedTransformer(metadata.core, "utterance", adds={"mood": "calm"})
    member = metadata.add()

    context = metadata.run(site_id="hall").one(member.asked).context

    assert (context["source"], context["destination"]) == ("client", "core")
    assert (context["mood"], context["session"]["site_id"]) == ("calm", "hall")


@pytest.mark.clause("TRANSFORM-1/3.3/metadata-chain-input")
def test_metadata_chain_runs_before_matching_on_the_context_alone(metadata):
    given = []
    member = metadata.add(lambda *arguments: given.extend(arguments) or arguments[0])

    trace = metadata.run()

    trace.before(metadata.next_stage(trace)).one(member.asked)
    assert [type(argument) for argument in given] == [dict]


@pytest.mark.clause("TRANSFORM-1/3.3/metadata-changes-take-effect")
def test_returned_context_is_used_as_it_is(core):
    usual, other = core.stage(), core.stage()

    def edit(context):
        del context["secret"]
        context.update(mood="calm", source="elsewhere")
        context["session"]["pipeline"] = [other.id]
        return context

    member = ScriptedTransformer(core, "metadata")
    for member.answer in (edit, lambda context: edit(copy.deepcopy(context))):
        trace = core.say("x", context={"secret": 1}, pipeline=[usual])
        trace.none(usual.asked)
        context = trace.one(other.asked).context
        assert (context["mood"], context["source"]) == ("calm", "elsewhere")
        assert "secret" not in context


@pytest.mark.clause("TRANSFORM-1/3.0/no-lang-for-metadata-and-intent")
@pytest.mark.parametrize("chain", ["metadata", "intent"], indirect=True)
def test_no_lang_parameter(chain):
    member = chain.add()
    chain.bench.start()
    arguments = []
    transform = member.plugin.transform
    member.plugin.transform = lambda *args, **named: (
        arguments.append(len(args) + len(named)) or transform(*args, **named)
    )

    chain.run().one(member.asked)

    assert seen(arguments) == [1]


@pytest.mark.clause("TRANSFORM-1/3.4/engine-mutation-comes-first")
@pytest.mark.needs("session:intent_context")
def test_intent_chain_sees_the_engines_session_changes(intents):
    edits = {"intent_context": {"topic": {"value": "tea"}}}
    intents.stage.answer = intents.skill.handles("order", session_edits=edits)

    session = intents.run().one(intents.member.asked).session

    assert session["intent_context"]["topic"]["value"] == "tea"


@pytest.mark.clause(
    "TRANSFORM-1/3.4/engine-mutation-comes-first",
    "CONTEXT-1/5.1/match-context-applied-before-dispatch",
)
@pytest.mark.needs("session:intent_context")
def test_engines_changes_outlast_a_match_that_the_chain_builds_anew(intents):
    edits = {"intent_context": {"topic": {"value": "tea"}}}
    intents.stage.answer = claim = intents.skill.handles("order", session_edits=edits)
    intents.member.answer = build_anew

    trace = intents.run()

    trace.one(intents.member.asked)
    assert list(entries(trace.one(claim.topic))) == ["topic"]


@pytest.mark.clause("TRANSFORM-1/3.4/intent-chain-input")
def test_intent_chain_gets_the_winning_match_before_dispatch(intents):
    claim = intents.claim

    trace = intents.run()
    intents.stage.answer = None
    unmatched = intents.run()

    expected = {"skill_id": claim.skill_id, "topic": claim.topic, "slots": claim.slots}
    trace.in_order(trace.one(intents.member.asked, utterance="x", **expected), claim.topic)
    unmatched.none(intents.member.asked)


@pytest.mark.clause("TRANSFORM-1/3.4/intent-chain-output-dispatched")
def test_dispatch_is_made_from_the_returned_match(intents):
    def enriched(match):
        match = copy.deepcopy(match)
        match.match_data["extra"] = "milk"
        return match

    intents.member.answer = enriched

    intents.run().one(intents.claim.topic, extra="milk")


@pytest.mark.clause("TRANSFORM-1/3.4/intent-chain-output-dispatched")
@pytest.mark.needs("session:intent_context")
def test_slot_that_the_chain_redacts_does_not_come_back_from_context(intents):
    def redacted(match):
        del match.match_data["person"]
        return match

    owner = intents.skill.id
    intents.stage.answer = claim = intents.skill.handles("call", slots={"person": "Bob"})
    intents.member.answer = redacted
    wanted = {"samples": ["call {person}"], "slots": ["person"], "requires_context": ["person"]}
    payload = Intent(owner, "call").identity(lang="en-US", **wanted)
    intents.core.emit(TOPICS[TEMPLATE], payload, skill_id=owner)

    trace = intents.run(intent_context={f"{owner}:person": {"value": "Bob"}})

    assert trace.one(claim.topic).data.get("person") is None


@pytest.mark.clause("TRANSFORM-1/3.4/identity-change-discarded")
@pytest.mark.parametrize("how", ["on-a-copy", "in-place"])
def test_match_with_another_identity_is_dropped_whole(intents, how):
    other = intents.skill.handles("other")

    def renamed(match):
        match = copy.deepcopy(match) if how == "on-a-copy" else match
        match.match_type = other.topic
        match.match_data["extra"] = "milk"
        return match

    intents.member.answer = renamed

    trace = intents.run()

    trace.none(other.topic)
    assert "extra" not in trace.one(intents.claim.topic).data


@pytest.mark.clause("TRANSFORM-1/3.7/runs-between-chains-and-matching")
def test_typed_slots_come_after_the_chains_and_before_matching(utterances):
    producer = ScriptedTransformer(utterances.core, "typed_slots")
    metadata = ScriptedTransformer(utterances.core, "metadata")
    utterances.editor("a")

    trace = utterances.run()

    call = trace.one(producer.asked, utterances=["x a"])
    trace.in_order(metadata.asked, call, utterances.stage.asked)


@pytest.mark.clause("TRANSFORM-1/3.7/runs-between-chains-and-matching")
@pytest.mark.one_session("The candidates are outside the session.")
def test_producer_does_not_get_a_candidate_that_was_added_and_dropped_again(utterances):
    def paraphrase(said, context):
        said.append("y")
        return said, context

    producer = ScriptedTransformer(utterances.core, "typed_slots")
    utterances.add(paraphrase)
    utterances.add(lambda said, context: (said[:1], context))

    assert utterances.run().one(producer.asked).data["utterances"] == ["x"]


@pytest.mark.clause("TRANSFORM-1/3.7/one-producer-runs")
@pytest.mark.parametrize("by", ["priority", "order"])
def test_only_the_first_producer_runs(core, by):
    late, early = (ScriptedTransformer(core, "typed_slots", priority=n) for n in (20, 10))
    if by == "order":
        core.configure({"typed_slots_transformers": {"order": [late.id, early.id]}})
        late, early = early, late

    trace = core.say("x")

    trace.one(early.asked)
    trace.none(late.asked)


@pytest.mark.clause("TRANSFORM-1/3.7/given-declared-types-and-session")
def test_producer_gets_the_declared_types_and_the_session(core):
    producer = ScriptedTransformer(core, "typed_slots")
    core.skill().handles("count", samples=["count to {number:n}"])

    call = core.say("x", site_id="hall").one(producer.asked)

    assert (call.data["types"], call.session["site_id"]) == (["number"], "hall")


@pytest.mark.clause("TRANSFORM-1/3.7/given-declared-types-and-session")
@pytest.mark.one_session("Only a named session has intents of its own.")
def test_producer_gets_the_types_of_a_default_intent_and_its_namesake(core):
    producer = ScriptedTransformer(core, "typed_slots")
    for session_id, slot in (("default", "{number:n}"), (core.session_id, "{duration:span}")):
        payload = Intent("a.test", "go").identity(lang="en-US", samples=[f"wait for {slot}"])
        core.emit(TOPICS[TEMPLATE], payload, skill_id="a.test", session={"session_id": session_id})

    assert core.say("x").one(producer.asked).data["types"] == ["duration", "number"]


@pytest.mark.clause("TRANSFORM-1/3.7/map-replaces-and-reaches-dispatch")
def test_producers_map_is_the_one_dispatched(utterances):
    ScriptedTransformer(utterances.core, "typed_slots", adds={"number": [FIVE]})

    trace = utterances.core.say("five", data={"typed_slots": {"duration": [FIVE]}})

    trace.one(utterances.claim.topic, typed_slots={"number": [FIVE]})


@pytest.mark.clause("TRANSFORM-1/3.7/map-replaces-and-reaches-dispatch")
def test_producer_that_finds_nothing_still_replaces_the_map(utterances):
    ScriptedTransformer(utterances.core, "typed_slots")

    trace = utterances.core.say("five", data={"typed_slots": {"number": [FIVE]}})

    assert not trace.one(utterances.claim.topic).data.get("typed_slots")


def editing_session(**fields):
    return lambda said, context: (said, {**context, "session": context["session"] | fields})


@pytest.mark.clause("TRANSFORM-1/7/session-changes-ride-forward")
def test_session_change_reaches_every_later_stage(utterances):
    metadata = ScriptedTransformer(utterances.core, "metadata")
    utterances.add(editing_session(site_id="garden"))

    trace = utterances.run(site_id="hall")

    for message in (trace.one(metadata.asked), utterances.next_stage(trace), *trace.all("@*.ran")):
        assert message.session["site_id"] == "garden", message


@pytest.mark.clause("TRANSFORM-1/7/session-changes-ride-forward")
@pytest.mark.parametrize(("field", "value"), [("site_id", "garden"), ("lang", "de-DE")])
def test_session_edited_in_place_reaches_the_handler(core, field, value):
    def edit(context):
        context["session"][field] = value
        return context

    core.configure({"secondary_langs": ["de-DE"]})
    ScriptedTransformer(core, "metadata", edit)
    skill = core.skill()
    core.stage(skill.handles("go"))
    entry = core.utterance("x", site_id="hall")
    # The session is then the only word on the language.
    del entry.data["lang"]

    assert core.say(entry).one(skill.ran).session[field] == value


@pytest.mark.clause("TRANSFORM-1/7/read-live-session")
def test_core_reads_the_session_as_changed_not_as_last_seen(core):
    usual, other = core.stage(), core.stage()
    member = ScriptedTransformer(core, "utterance")
    core.say("x", pipeline=[usual]).one(usual.asked)
    member.answer = editing_session(pipeline=[other.id])

    trace = core.say("x", pipeline=[usual])

    trace.one(other.asked)
    trace.none(usual.asked)


@pytest.mark.clause("TRANSFORM-1/7/read-live-session")
def test_matching_is_in_the_sessions_language_as_changed(core):
    core.configure({"secondary_langs": ["de-DE"]})
    stage = core.stage()
    ScriptedTransformer(core, "utterance", editing_session(lang="de-DE"))
    entry = core.utterance("x")
    # The session is then the only word on the language.
    del entry.data["lang"]

    assert core.say(entry).one(stage.asked).data["lang"] == "de-DE"
