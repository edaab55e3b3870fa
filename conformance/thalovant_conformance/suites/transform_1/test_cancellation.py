import time

import pytest

from pytest_thalovant.rig import packaged_config
from thalovant_conformance.drivers.actors.transformer import (
    SHARED_RUNNERS,
    ScriptedTransformer,
    cancelling,
)
from thalovant_conformance.drivers.components import chains, shipped_transformers

CANCELLED = "ovos.utterance.cancelled"

no_session = pytest.mark.one_session("A runner reads the keys, and no session.")
with_context = pytest.mark.parametrize("chain", ["utterance", "metadata"], indirect=True)


def canceller(chain, **options):
    if chain.kind != "intent":
        return chain.add(adds=cancelling(), **options)

    # A match has no context to return, so the keys go wherever a core could look for them.
    def cancel(match):
        from ovos_bus_client.message import dig_for_message

        dig_for_message(max_records=50).context.update(cancelling())
        match.match_data.update(cancelling())
        return match

    return chain.add(cancel, **options)


def signal(event, key):
    """The spec lets the event carry it in either part. Where it is in both, they must agree."""
    (value,) = {part[key] for part in (event.data, event.context) if key in part} or {None}
    return value


@pytest.mark.clause(
    "TRANSFORM-1/8/any-chain-can-cancel",
    "TRANSFORM-1/8.2/cancelled-then-handled",
    "PIPELINE-1/6.4/cancelled-sequence",
)
@pytest.mark.parametrize("chain", chains.IN_CORE, indirect=True)
def test_flag_cancels_though_the_artifact_is_intact(chain):
    canceller(chain)

    chain.run().one(CANCELLED)


@pytest.mark.clause("TRANSFORM-1/8/any-chain-can-cancel")
@pytest.mark.parametrize("chain", ["utterance"], indirect=True)
@no_session
def test_the_two_keys_are_enough(chain):
    chain.add(adds={"canceled": True, "cancel_reason": "policy_block"})

    chain.run().one(CANCELLED)


@pytest.mark.clause("TRANSFORM-1/3.2/empty-list-with-signal-cancels")
def test_empty_list_with_the_keys_cancels(utterances):
    utterances.add(lambda _, context: ([], context | cancelling()))

    trace = utterances.run()

    trace.in_order(CANCELLED, trace.end)


@pytest.mark.clause("TRANSFORM-1/8/no-cancel-by-bus-event")
def test_third_party_cannot_cancel(utterances):
    core = utterances.core

    def interrupted(said, context):
        forged = {**context, **cancelling(), "cancel_by": "stranger"}
        core.send(core.message(CANCELLED, cancelling(), **forged))
        time.sleep(0.5)
        return said, context

    utterances.add(interrupted)

    trace = utterances.run()

    utterances.next_stage(trace)
    trace.none(CANCELLED)


@pytest.mark.clause("TRANSFORM-1/8/no-cancel-by-bus-event")
@no_session
def test_keys_that_no_transformer_set_cancel_nothing(utterances):
    for kind in ("utterance", "metadata"):
        shipped = packaged_config().get(f"{kind}_transformers") or {}
        off = {name: {"active": False} for name in shipped}
        utterances.core.configure({f"{kind}_transformers": off})
    utterances.next_stage(utterances.run())

    # As on an utterance that a client derives from the end marker of a cancelled one.
    trace = utterances.run(context=cancelling())

    trace.none(CANCELLED)


@pytest.mark.clause("TRANSFORM-1/8.1/half-signal-discarded")
@pytest.mark.parametrize(
    "keys",
    [{"canceled": True}, {"cancel_reason": "other"}, {"canceled": False, "cancel_reason": "other"}],
    ids=["flag-alone", "reason-alone", "flag-false"],
)
@no_session
def test_incomplete_signal_voids_the_output(utterances, keys):
    utterances.add(lambda _, context: (["rewritten"], context | keys))

    trace = utterances.run()

    trace.none(CANCELLED)
    assert utterances.result(trace) == "x"


@pytest.mark.clause("TRANSFORM-1/8.1/reason-not-rewritten")
@with_context
@no_session
def test_reason_is_passed_on_as_written(chain):
    chain.add(adds=cancelling(" My Odd-Reason "))

    assert signal(chain.run().one(CANCELLED), "cancel_reason") == " My Odd-Reason "


@pytest.mark.clause("TRANSFORM-1/8.1/reason-not-rewritten")
@no_session
def test_empty_reason_is_not_replaced(utterances):
    member = utterances.add(adds=cancelling(""))

    trace = utterances.run()

    trace.one(member.asked)
    # It may also count as no reason, and then nothing is cancelled.
    assert [signal(event, "cancel_reason") for event in trace.all(CANCELLED)] in ([], [""])


@pytest.mark.clause("TRANSFORM-1/8.1/cancel-by-stamped")
@with_context
@no_session
def test_canceller_is_named(chain):
    _, member, _ = chain.add(), canceller(chain), chain.add()

    assert chain.run().one(CANCELLED).context["cancel_by"] == member.id


@pytest.mark.clause("TRANSFORM-1/8.1/cancel-by-stamped")
@pytest.mark.needs(SHARED_RUNNERS)
@no_session
def test_canceller_is_named_by_the_id_that_the_deployer_lists(core):
    shipped_transformers.enable(core, "cancel")
    _, listed = shipped_transformers.TABLE["cancel"]
    core.configure({"utterance_transformers": {"order": [listed]}})

    assert core.say("order a pizza nevermind that").one(CANCELLED).context["cancel_by"] == listed


@pytest.mark.clause("TRANSFORM-1/8.1/cancel-by-not-spoofable")
@with_context
@no_session
def test_canceller_cannot_name_another(chain):
    innocent = chain.add()
    member = chain.add(adds={**cancelling(), "cancel_by": innocent.id})

    assert signal(chain.run().one(CANCELLED), "cancel_by") == member.id


@pytest.mark.clause("TRANSFORM-1/8.1/cancel-by-not-spoofable")
@no_session
def test_canceller_cannot_name_another_by_editing_in_place(utterances):
    def forge(said, context):
        context.update(cancelling(), cancel_by="innocent")
        return said, {}

    member = utterances.add(forge)

    trace = utterances.run()

    trace.one(member.asked)
    assert "innocent" not in [signal(event, "cancel_by") for event in trace.all(CANCELLED)]


@pytest.mark.clause("TRANSFORM-1/8.1/cancel-stops-chain")
@no_session
def test_rest_of_the_chain_is_not_called(chain):
    first, second, _ = chain.add(), canceller(chain), chain.add()

    assert chain.ran(chain.run()) == [first, second]


@pytest.mark.clause("TRANSFORM-1/8.1/cancel-skips-later-chains")
def test_metadata_chain_is_skipped(utterances):
    member = canceller(utterances)
    later = ScriptedTransformer(utterances.core, "metadata")

    trace = utterances.run()

    trace.one(member.asked)
    trace.none(later.asked)


@pytest.mark.clause("TRANSFORM-1/8.1/cancel-keys-preserved")
@with_context
def test_terminal_events_keep_the_three_keys(chain):
    member = canceller(chain)
    expected = {**cancelling(), "cancel_by": member.id}

    trace = chain.run()

    for event in (trace.one(CANCELLED), trace.end):
        assert {key: event.context[key] for key in expected} == expected


@pytest.mark.clause(
    "TRANSFORM-1/8.1/cancel-by-stamped",
    "TRANSFORM-1/8.1/cancel-keys-preserved",
    "TRANSFORM-1/8.2/cancelled-carries-reason-and-by",
)
@no_session
def test_bystander_in_a_later_chain_is_not_named(utterances):
    member = canceller(utterances)
    ScriptedTransformer(utterances.core, "metadata")

    assert signal(utterances.run().one(CANCELLED), "cancel_by") == member.id


@pytest.mark.clause("TRANSFORM-1/8.2/cancelled-then-handled")
@with_context
def test_cancelled_comes_before_the_end_marker(chain):
    canceller(chain)

    trace = chain.run()

    trace.in_order(trace.one(CANCELLED), trace.end)


@pytest.mark.clause("TRANSFORM-1/8.2/cancelled-carries-reason-and-by")
@with_context
def test_event_says_why_and_by_whom(chain):
    member = chain.add(adds=cancelling("policy_block"))

    event = chain.run().one(CANCELLED)

    assert signal(event, "cancel_reason") == "policy_block"
    assert signal(event, "cancel_by") == member.id


@pytest.mark.clause("TRANSFORM-1/8.2/no-unmatched-on-cancel")
@pytest.mark.parametrize("how", ["utterance", "metadata", "emptied"])
def test_cancellation_is_no_failure_to_match(core, how):
    if how == "emptied":
        ScriptedTransformer(core, "utterance", lambda _, context: ([], context | cancelling()))
    else:
        ScriptedTransformer(core, how, adds=cancelling())

    trace = core.say("nothing takes this")

    trace.one(CANCELLED)
    trace.none("ovos.intent.unmatched", "complete_intent_failure")


def scrub(context):
    """A metadata transformer that keeps only the keys that it knows."""
    for key in context.keys() - {"session", "source", "destination", "lang"}:
        del context[key]
    return context


@pytest.mark.clause("TRANSFORM-1/8.2/no-unmatched-on-cancel")
@no_session
def test_later_chain_that_drops_the_keys_makes_it_no_failure(core):
    member = ScriptedTransformer(core, "utterance", adds=cancelling())
    ScriptedTransformer(core, "metadata", scrub)

    trace = core.say("nothing takes this")

    trace.one(member.asked)
    trace.none("ovos.intent.unmatched", "complete_intent_failure")


@pytest.mark.clause(
    "TRANSFORM-1/3.2/empty-list-with-signal-cancels",
    "PIPELINE-1/6.2/cancellation-outranks-empty-list",
)
@no_session
def test_empty_list_cancels_though_a_later_chain_drops_the_keys(core):
    ScriptedTransformer(core, "utterance", lambda _, context: ([], context | cancelling()))
    ScriptedTransformer(core, "metadata", scrub)

    core.say("nothing takes this").one(CANCELLED)


@pytest.mark.clause("TRANSFORM-1/8.2/no-dispatch-after-cancel")
def test_match_is_not_dispatched_once_cancelled(core):
    intents = chains.CoreChain(core, "intent")
    member = canceller(intents)

    trace = intents.run()

    trace.one(member.asked)
    trace.none(intents.claim.topic, "ovos.intent.handler.start")


@pytest.mark.clause("TRANSFORM-1/9/observers-do-not-cancel")
def test_skill_that_sees_the_keys_cancels_nothing(core):
    skill = core.skill()
    claim = skill.handles("go", lambda _: skill.shell.speak("going"))

    trace = core.emit(claim.topic, {"utterance": "x"}, cancel_by="someone", **cancelling())

    trace.some("*speak")
    trace.none(CANCELLED)
