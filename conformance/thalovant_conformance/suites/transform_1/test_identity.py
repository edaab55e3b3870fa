"""The id lists in a message's context, and the queries for what is loaded."""

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.components import chains, shipped_transformers

pytestmark = pytest.mark.one_session("Stamps and listings are outside the session.")

NORMALIZER = "ovos-utterance-normalizer"

in_core = pytest.mark.parametrize("chain", chains.IN_CORE, indirect=True)


@pytest.mark.clause("TRANSFORM-1/1.3/stamp-modified-messages")
def test_rewritten_utterance_is_stamped(utterances):
    shipped_transformers.enable(utterances.core, "normalizer")

    given = utterances.next_stage(utterances.core.say("it's time!"))

    assert given.data["utterances"] != ["it's time!"]
    assert given.context["utterance_transformer_ids"][-1] == NORMALIZER


@pytest.mark.clause("TRANSFORM-1/1.3/stamp-modified-messages")
def test_enriched_match_is_stamped(core):
    shipped_transformers.enable(core, "keyword-templates")
    skill, stage = core.skill(), core.stage()
    core.use_pipeline(stage)
    stage.answer = skill.handles("find", samples=["find {thing}"])

    dispatch = core.say("find socks").one(stage.answer.topic, thing="socks")

    assert "keyword-template" in dispatch.context["intent_transformer_ids"][-1]


@pytest.mark.clause("TRANSFORM-1/1.3/append-once-in-order")
def test_stamp_is_added_once_and_disturbs_no_other(utterances):
    shipped_transformers.enable(utterances.core, "normalizer")
    others = {
        "audio_transformer_ids": ["denoise"],
        "skill_id": "asker.test",
        "pipeline_id": "asker",
    }
    context = {"utterance_transformer_ids": ["earlier"], **others}

    given = utterances.next_stage(utterances.core.say("it's time!", context=context)).context

    assert given["utterance_transformer_ids"] == ["earlier", NORMALIZER]
    assert {key: given[key] for key in others} == others
    assert "utterance_transformer_id" not in given


@pytest.mark.clause("TRANSFORM-1/1.3/append-once-in-order")
def test_each_utterance_starts_its_own_list(utterances):
    shipped_transformers.enable(utterances.core, "normalizer")

    for _ in range(2):
        given = utterances.next_stage(utterances.core.say("it's time!")).context
        assert given["utterance_transformer_ids"] == [NORMALIZER]


@pytest.mark.clause("TRANSFORM-1/1.3/append-once-in-order")
@pytest.mark.parametrize("chain", ["utterance", "metadata"], indirect=True)
def test_member_that_stamps_itself_is_listed_once(chain):
    key = f"{chain.kind}_transformer_ids"
    member = chain.add()
    member.adds = {"mood": "calm", key: [member.id]}

    assert chain.next_stage(chain.run()).context[key] == [member.id]


@pytest.mark.clause("TRANSFORM-1/1.3/loader-enforces-stamp")
def test_loader_stamps_what_a_member_edits(chain):
    ids = [chain.editor("a").id, chain.editor("b").id]

    assert chain.next_stage(chain.run()).context[f"{chain.kind}_transformer_ids"] == ids


@pytest.mark.clause("TRANSFORM-1/1.3/loader-enforces-stamp")
def test_loader_stamps_what_a_member_sends(utterances):
    def sending(said, context):
        bus = member.plugin.bus or utterances.core.bus
        bus.emit(utterances.core.message("test.telemetry"))
        return said, context

    member = utterances.add(sending)

    sent = utterances.run().one("test.telemetry")

    assert sent.context["utterance_transformer_ids"][-1] == member.id


def listing(chain):
    topic = f"ovos.transformer.{chain.kind}.list"
    return chain.bench.emit(topic).one(f"{topic}.response")


@in_core
@pytest.mark.clause("TRANSFORM-1/6/answers-list-queries")
def test_core_answers_for_its_chains(chain):
    chain.add()

    assert listing(chain).session["session_id"] == chain.bench.session_id


@in_core
@pytest.mark.clause("TRANSFORM-1/6/response-shape")
def test_answer_has_ids_and_declared_priorities(chain):
    a, b = chain.add(priority=10), chain.add(priority=70)
    chain.set_order(b, a)

    data = listing(chain).data

    assert sorted(data["loaded"]) == sorted([a.id, b.id])
    assert data["priorities"] == {a.id: 10, b.id: 70}


@pytest.mark.clause("TRANSFORM-1/6/response-is-local-slice")
def test_answer_names_only_what_is_loaded_of_that_type(utterances):
    member = utterances.add()
    ScriptedTransformer(utterances.core, "metadata")
    utterances.core.configure({"utterance_transformers": {"not-installed": {"active": True}}})

    assert listing(utterances).data["loaded"] == [member.id]
