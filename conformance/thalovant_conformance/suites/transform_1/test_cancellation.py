import time

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer, cancelling
from thalovant_conformance.drivers.components import chains

CANCELLED = "ovos.utterance.cancelled"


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


@pytest.mark.clause("TRANSFORM-1/8/any-chain-can-cancel")
@pytest.mark.parametrize("chain", chains.IN_CORE, indirect=True)
def test_flag_cancels_though_the_artifact_is_intact(chain):
    canceller(chain)

    chain.run().one(CANCELLED)


@pytest.mark.clause("TRANSFORM-1/8/any-chain-can-cancel")
@pytest.mark.parametrize("chain", ["utterance"], indirect=True)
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


@pytest.mark.clause("TRANSFORM-1/8.1/half-signal-discarded")
@pytest.mark.parametrize(
    "keys",
    [{"canceled": True}, {"cancel_reason": "other"}, {"canceled": False, "cancel_reason": "other"}],
    ids=["flag-alone", "reason-alone", "flag-false"],
)
def test_incomplete_signal_voids_the_output(utterances, keys):
    utterances.add(lambda _, context: (["rewritten"], context | keys))

    trace = utterances.run()

    trace.none(CANCELLED)
    assert utterances.result(trace) == "x"


@pytest.mark.clause("TRANSFORM-1/8.1/reason-not-rewritten")
def test_reason_is_passed_on_as_written(utterances):
    utterances.add(adds=cancelling(" My Odd-Reason "))

    assert signal(utterances.run().one(CANCELLED), "cancel_reason") == " My Odd-Reason "


@pytest.mark.clause("TRANSFORM-1/8.1/cancel-by-stamped")
def test_canceller_is_named(utterances):
    _, member, _ = utterances.add(), canceller(utterances), utterances.add()

    assert utterances.run().one(CANCELLED).context["cancel_by"] == member.id


@pytest.mark.clause("TRANSFORM-1/8.1/cancel-by-not-spoofable")
def test_canceller_cannot_name_another(utterances):
    innocent = utterances.add()
    member = utterances.add(adds={**cancelling(), "cancel_by": innocent.id})

    assert signal(utterances.run().one(CANCELLED), "cancel_by") == member.id


@pytest.mark.clause("TRANSFORM-1/8.1/cancel-stops-chain")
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
def test_terminal_events_keep_the_three_keys(utterances):
    member = canceller(utterances)
    expected = {**cancelling(), "cancel_by": member.id}

    trace = utterances.run()

    for event in (trace.one(CANCELLED), trace.end):
        assert {key: event.context[key] for key in expected} == expected


@pytest.mark.clause("TRANSFORM-1/8.2/cancelled-then-handled")
def test_cancelled_comes_before_the_end_marker(utterances):
    canceller(utterances)

    trace = utterances.run()

    trace.in_order(trace.one(CANCELLED), trace.end)


@pytest.mark.clause("TRANSFORM-1/8.2/cancelled-carries-reason-and-by")
def test_event_says_why_and_by_whom(utterances):
    member = utterances.add(adds=cancelling("policy_block"))

    event = utterances.run().one(CANCELLED)

    assert signal(event, "cancel_reason") == "policy_block"
    assert signal(event, "cancel_by") == member.id


@pytest.mark.clause("TRANSFORM-1/8.2/no-unmatched-on-cancel")
def test_cancellation_is_no_failure_to_match(core):
    ScriptedTransformer(core, "utterance", adds=cancelling())

    trace = core.say("nothing takes this")

    trace.one(CANCELLED)
    trace.none("ovos.intent.unmatched", "complete_intent_failure")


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
