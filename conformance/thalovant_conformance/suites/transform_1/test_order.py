import time

import pytest

from thalovant_conformance.drivers.actors.recogniser import ScriptedRecogniser
from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.components.listener import (
    TRANSCRIBED,
    WAKE_WORD,
    Listener,
)

pytestmark = pytest.mark.one_session("The deployer's order reads no session.")


@pytest.mark.clause("TRANSFORM-1/1/every-transformer-runs")
def test_each_member_runs_on_its_predecessors_output(chain):
    members = [chain.editor("a"), chain.add(), chain.add()]

    trace = chain.run()

    assert [chain.given(trace, member) for member in members] == ["x", "x a", "x a"]


@pytest.mark.clause("TRANSFORM-1/1/last-output-goes-on")
def test_next_stage_gets_the_last_output(chain):
    chain.editor("a")
    chain.editor("b")

    assert chain.result(chain.run()) == "x a b"


@pytest.mark.clause("TRANSFORM-1/1.1/ids-unique-per-type")
def test_one_id_serves_two_chains(core):
    utterance = ScriptedTransformer(core, "utterance", plugin_id="twin")
    ScriptedTransformer(core, "metadata", plugin_id="twin")

    calls = core.say("x").all(utterance.asked)

    assert ["utterances" in call.data for call in calls] == [True, False]


@pytest.mark.clause("TRANSFORM-1/1.1/once-per-chain")
def test_member_both_enabled_and_listed_runs_once(chain):
    members = chain.add(), chain.add()
    chain.set_order(*members)

    trace = chain.run()

    for member in members:
        trace.one(member.asked)


@pytest.mark.clause("TRANSFORM-1/2/chains-in-lifecycle-order")
def test_chains_of_the_core_surround_matching(utterances):
    core = utterances.core
    intent, metadata = (
        ScriptedTransformer(core, kind, priority=1) for kind in ("intent", "metadata")
    )
    utterance = utterances.add(priority=99)

    utterances.run().in_order(
        utterance.asked,
        metadata.asked,
        utterances.stage.asked,
        intent.asked,
        utterances.claim.topic,
    )


@pytest.mark.clause("TRANSFORM-1/2/chains-in-lifecycle-order")
def test_audio_chain_runs_before_the_transcription(bench):
    listener = Listener(bench)
    member = ScriptedTransformer(bench, "audio")

    trace = listener.hear(WAKE_WORD)

    trace.in_order(trace.some(member.asked)[-1], TRANSCRIBED)


@pytest.mark.clause(
    "TRANSFORM-1/2/chains-in-lifecycle-order", "TRANSFORM-1/2/chain-finishes-before-next-stage"
)
def test_streaming_recogniser_gets_nothing_ahead_of_the_audio_chain(bench):
    listener = Listener(bench)
    recogniser = ScriptedRecogniser(bench, streams=True)
    member = ScriptedTransformer(bench, "audio")

    trace = listener.hear(WAKE_WORD)

    trace.some(recogniser.fed)
    # A listener may leave the chain out for such a recogniser, but not run it behind.
    calls = trace.all(member.asked)
    is_ahead = bool(calls and trace.before(calls[0]).all(recogniser.fed))
    assert not is_ahead


@pytest.mark.clause("TRANSFORM-1/2/chain-finishes-before-next-stage")
def test_next_stage_waits_for_a_slow_member(chain):
    slow = chain.editor("a")
    edit = slow.answer

    def slowly(*given):
        time.sleep(0.5)
        chain.bench.note("@finished")
        return edit(*given)

    slow.answer = slowly

    trace = chain.run()

    trace.in_order("@finished", chain.next_stage(trace))


@pytest.mark.clause("TRANSFORM-1/4/ascending-priority")
def test_lowest_number_runs_first(chain):
    last, second, third, first = (chain.add(priority=number) for number in (100, 1, 50, 0))

    assert chain.ran(chain.run()) == [first, second, third, last]


@pytest.mark.clause("TRANSFORM-1/4/default-priority-50")
def test_member_without_a_priority_runs_between_49_and_51(chain):
    silent, *_ = (chain.add(priority=number) for number in (None, 51, 49))

    assert chain.ran(chain.run())[1:-1] == [silent]


@pytest.mark.clause("TRANSFORM-1/4/ties-are-stable")
def test_equal_priorities_keep_one_order(chain):
    for _ in range(4):
        chain.add(priority=50)

    first, *later = (chain.ran(chain.run()) for _ in range(4))

    assert len(first) == 4
    assert later == [first] * 3


@pytest.mark.clause("TRANSFORM-1/4/explicit-order-wins")
def test_deployers_list_overrides_priorities(chain):
    low, middle, high = (chain.add(priority=number) for number in (1, 50, 99))
    chain.set_order(middle, high, low)

    assert chain.ran(chain.run()) == [middle, high, low]


@pytest.mark.clause("TRANSFORM-1/4/explicit-order-wins", "TRANSFORM-1/4/unlisted-not-run")
@pytest.mark.parametrize("kind", ["audio"])
def test_listener_hands_the_deployers_list_to_its_chain(bench, kind):
    listener = Listener(bench)
    low, unlisted, high = (ScriptedTransformer(bench, kind, priority=n) for n in (1, 50, 99))
    bench.configure({"audio_transformers": {"order": [high.id, low.id]}})

    trace = listener.hear(WAKE_WORD)

    trace.none(unlisted.asked)
    trace.in_order(high.asked, low.asked)


@pytest.mark.clause("TRANSFORM-1/4/unlisted-not-run")
def test_member_missing_from_the_list_does_not_run(chain):
    unlisted, listed = chain.add(), chain.add()
    chain.set_order(listed)

    trace = chain.run()

    trace.one(listed.asked)
    trace.none(unlisted.asked)


@pytest.mark.clause("TRANSFORM-1/1/every-transformer-runs")
def test_key_that_a_member_leaves_out_does_not_reach_the_next(core):
    def without_it(context):
        core.note("@given", {"has_it": "x_private" in context})
        return {key: value for key, value in context.items() if key != "x_private"}

    for priority in (10, 20):
        ScriptedTransformer(core, "metadata", without_it, priority=priority)

    trace = core.say("x", context={"x_private": 1})

    assert [given.data["has_it"] for given in trace.all("@given")] == [True, False]
