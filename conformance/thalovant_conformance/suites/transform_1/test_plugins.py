"""What binds a transformer, judged on published plugins and on the base classes."""

import copy
import re
import sys
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.stage import Claim
from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.calls import call, seen
from thalovant_conformance.drivers.components import shipped_transformers
from thalovant_conformance.drivers.components.listener import WAKE_WORD, Listener
from thalovant_conformance.drivers.dialects.registrations import (
    LEGACY,
    TEMPLATE,
    Intent,
    entity,
    messages,
)

pytestmark = pytest.mark.one_session("The plugin is called outside any turn.")

CLAIM = Claim("finder.test", "find", {"place": "attic"})
RESERVED_KEYS = {"canceled", "cancel_reason", "cancel_by", "session", "lang"}


def of(*chains):
    return pytest.mark.parametrize("shipped", shipped_transformers.cases(*chains), indirect=True)


@pytest.fixture
def shipped(request, bench):
    plugin = shipped_transformers.load(bench, request.param)
    if plugin.chain == "intent":
        definition = {"samples": ["find {thing} in the {place}"]}
        intent = Intent(CLAIM.skill_id, CLAIM.intent)
        for topic, data in messages(LEGACY, TEMPLATE, intent, "en-US", definition):
            bench.emit(topic, data, skill_id=CLAIM.skill_id)
        places = entity(LEGACY, CLAIM.skill_id, "place", "en-US", ["cellar"])
        bench.emit(*places, skill_id=CLAIM.skill_id)
    return plugin


@pytest.fixture
def cancel(bench):
    """What the published cancel-word plugin returns for a sentence: the list, and the context."""
    plugin = shipped_transformers.load(bench, "cancel")

    def transform(said):
        result = call(plugin.transform, [said], context())
        return result[0], result[-1]

    return transform


def context(session_id="room"):
    session = {"session_id": session_id, "lang": "en-US"}
    return {"source": "client", "destination": "core", "lang": "en-US", "session": session}


def sentence(number):
    return f"find {number} socks in the cellar"


def run(shipped, number=1):
    """One call, with an artifact and a session of that number's own."""
    said = sentence(number)
    if shipped.chain == "typed_slots":
        return shipped.compute([said], {"number"})
    artifact = CLAIM.as_match([said], None) if shipped.chain == "intent" else said
    artifact = {"audio": said.encode(), "utterance": [said]}.get(shipped.chain, artifact)
    return shipped.transform(artifact, context(f"room{number}"))


@of()
@pytest.mark.clause("TRANSFORM-1/1.1/id-syntax")
def test_id_can_stand_in_a_topic(shipped):
    assert re.fullmatch(r"[A-Za-z0-9._-]+", seen(shipped.plugin.name) or "")


@pytest.mark.clause("TRANSFORM-1/1.1/id-syntax")
def test_id_of_a_language_model_can_stand_in_a_topic(bench):
    rewriter = shipped_transformers.load_rewriter(bench, "Ahoy")

    assert re.fullmatch(r"[A-Za-z0-9._-]+", seen(rewriter.plugin.name) or "")


@of()
@pytest.mark.clause("TRANSFORM-1/4/declares-integer-priority")
def test_priority_is_an_integer(shipped):
    assert type(seen(shipped.plugin.priority)) is int


@pytest.mark.clause("TRANSFORM-1/4/declares-integer-priority")
def test_priority_of_a_language_model_is_an_integer(bench):
    rewriter = shipped_transformers.load_rewriter(bench, "Ahoy")

    assert type(seen(rewriter.plugin.priority)) is int


@of("audio", "utterance", "dialog", "tts")
@pytest.mark.clause("TRANSFORM-1/3.0/transformer-returns-lang")
def test_lang_is_taken_and_returned(shipped):
    assert seen(shipped.takes_lang), "expected transform() to have a lang parameter"
    assert len(call(run, shipped)) == 3


@of("audio")
@pytest.mark.clause("TRANSFORM-1/3.1/audio-output-shape")
def test_audio_output(shipped):
    audio, *_, metadata = call(run, shipped)

    assert isinstance(audio, bytes)
    assert isinstance(metadata, Mapping)


@of("utterance")
@pytest.mark.clause("TRANSFORM-1/3.2/utterance-output-shape")
def test_utterance_output(shipped):
    for said in (["it's time"], ["it's time", "its thyme"]):
        result = call(shipped.transform, said, context())

        assert isinstance(result, tuple | list)
        assert isinstance(result[0], list)
        assert all(isinstance(text, str) for text in result[0])
        assert isinstance(result[-1], Mapping)


HARD_SENTENCES = {
    "azerbaijani": ("az-AZ", "saat neçədir"),
    "zero-divisor": ("en-US", "what is 1/0"),
    "no-word": ("pt-PT", "?"),
}


@of("utterance")
@pytest.mark.parametrize("case", HARD_SENTENCES)
@pytest.mark.clause("TRANSFORM-1/3.2/utterance-output-shape")
def test_utterance_output_for_any_sentence(shipped, case):
    lang, said = HARD_SENTENCES[case]
    given = {"lang": lang, "session": {"session_id": "room", "lang": lang}}

    assert isinstance(call(shipped.transform, [said], given)[0], list)


@of("metadata")
@pytest.mark.clause("TRANSFORM-1/3.3/metadata-output-shape")
def test_metadata_output(shipped):
    result = call(run, shipped)

    assert isinstance(result, Mapping)
    assert result["session"]["session_id"] == "room1"


@of("metadata")
@pytest.mark.clause("TRANSFORM-1/3.3/leave-routing-keys-alone")
def test_routing_is_left_alone(shipped):
    result = call(run, shipped)

    assert (result["source"], result["destination"]) == ("client", "core")


@of("intent")
@pytest.mark.clause("TRANSFORM-1/3.4/intent-output-shape")
def test_intent_output(shipped):
    result = call(run, shipped)

    assert type(result) is type(CLAIM.as_match(["x"], None))
    assert isinstance(result.match_data, Mapping)


@of("intent")
@pytest.mark.clause("TRANSFORM-1/3.4/keep-others-slots")
def test_slots_that_are_already_set_are_kept(shipped):
    written = run(shipped).match_data.keys() - CLAIM.slots.keys()
    if not written:
        probes.guard("slot-filling", f"{shipped.plugin.name} writes no slot here")
    slots = {**CLAIM.slots, **dict.fromkeys(written, "earlier")}
    match = Claim(CLAIM.skill_id, CLAIM.intent, dict(slots)).as_match([sentence(1)], None)

    assert call(shipped.transform, match, context()).match_data == slots


@of("intent")
@pytest.mark.clause("TRANSFORM-1/3.4/identity-not-changed")
def test_identity_is_kept(shipped):
    result = call(run, shipped)

    assert (result.skill_id, result.match_type) == (CLAIM.skill_id, CLAIM.topic)


def is_text_and_context(result):
    return isinstance(result, tuple) and isinstance(result[0], str) and isinstance(result[-1], dict)


@of("dialog")
@pytest.mark.clause("TRANSFORM-1/3.5/dialog-output-shape")
def test_dialog_output(shipped):
    assert is_text_and_context(call(run, shipped))


@pytest.mark.clause("TRANSFORM-1/3.5/dialog-output-shape")
@pytest.mark.parametrize("content", ["Ahoy", None], ids=["answer", "refusal"])
def test_dialog_output_of_a_language_model(bench, content):
    rewriter = shipped_transformers.load_rewriter(bench, content)

    text = call(rewriter.transform, "Hello", context())[0]

    assert text == content if content else isinstance(text, str)


@of("tts")
@pytest.mark.clause("TRANSFORM-1/3.6/tts-output-shape")
def test_tts_output(shipped):
    assert is_text_and_context(call(run, shipped))


@of("typed_slots")
@pytest.mark.clause("TRANSFORM-1/3.7/producer-leaves-input-alone")
def test_producer_changes_nothing(shipped):
    from ovos_bus_client.session import Session

    said, session = ["Buy Twelve eggs Tomorrow"], Session("room", lang="en-US")
    before = copy.deepcopy(session.serialize())

    assert call(shipped.plugin.transform, said, frozenset({"number", "date"}), session)

    assert seen(said) == ["Buy Twelve eggs Tomorrow"]
    assert session.serialize() == before


@of("utterance", "typed_slots", "intent", "dialog")
@pytest.mark.clause("TRANSFORM-1/7/reentrant", "TRANSFORM-1/7/shared-state-guarded")
def test_concurrent_calls_give_what_separate_ones_do(shipped):
    def artifact(number):
        result = run(shipped, number)
        return result[0] if isinstance(result, tuple) else getattr(result, "match_data", result)

    def together():
        interval = sys.getswitchinterval()
        sys.setswitchinterval(1e-5)
        try:
            with ThreadPoolExecutor(4) as pool:
                return list(pool.map(artifact, range(16)))
        finally:
            sys.setswitchinterval(interval)

    assert call(together) == [artifact(number) for number in range(16)]


@pytest.mark.clause("TRANSFORM-1/7/reentrant")
def test_audio_base_class_keeps_no_speech_on_the_instance(bench):
    listener = Listener(bench)
    # It overrides `transform` alone, so whatever it stores is the base class's doing.
    member = ScriptedTransformer(bench, "audio")

    listener.hear(WAKE_WORD).some(member.asked)

    keeps_speech = seen(len(getattr(member.plugin, "speech_feed", b"")) > 0)
    assert not keeps_speech


class SlowToLower(str):
    """Text that holds a call up half-way, as a switch of threads would."""

    def lower(self):
        time.sleep(1)
        return super().lower()


@of("intent")
@pytest.mark.clause("TRANSFORM-1/7/shared-state-guarded")
def test_entity_registered_during_a_call_does_not_spoil_it(shipped, bench):
    undisturbed = call(run, shipped).match_data
    match = CLAIM.as_match([sentence(1)], None)
    match.utterance = SlowToLower(match.utterance)
    tools = entity(LEGACY, CLAIM.skill_id, "tool", "en-US", ["hammer"])

    calling = bench.begin(
        lambda: bench.note("@returned", shipped.transform(match, context()).match_data)
    )
    bench.begin_emit(*tools, skill_id=CLAIM.skill_id)

    assert calling.finish().one("@returned").data == undisturbed


@of("utterance")
@pytest.mark.clause("TRANSFORM-1/7/namespace-context-keys")
def test_own_context_keys_are_prefixed(shipped):
    added = call(run, shipped)[-1].keys() - context().keys() - RESERVED_KEYS

    assert [key for key in added if not key.startswith(shipped.plugin.name)] == []


@of("utterance", "typed_slots", "intent", "dialog")
@pytest.mark.clause("TRANSFORM-1/9/no-blocking-bus-calls")
def test_call_waits_for_no_answer(shipped, bench):
    def timed():
        bench.note("@called")
        run(shipped)
        bench.note("@returned")

    trace = bench.do(timed)

    # Nothing answers here, so a request would last until its time-out.
    assert trace.one("@returned").at - trace.one("@called").at < 0.5


@pytest.mark.clause("TRANSFORM-1/3.2/cancel-needs-keys-not-empty-list")
def test_cancel_word_sets_the_keys(cancel):
    _, returned = cancel("order a pizza nevermind that")

    assert returned.get("canceled") is True
    assert returned.get("cancel_reason")


@pytest.mark.clause("TRANSFORM-1/8.1/both-keys-together")
def test_keys_come_together_or_not_at_all(cancel):
    for said in ("order a pizza", "order a pizza nevermind that"):
        _, returned = cancel(said)
        assert ("canceled" in returned) == isinstance(returned.get("cancel_reason"), str), said


@pytest.mark.clause("TRANSFORM-1/8.1/use-reserved-reasons")
def test_cancel_word_is_a_stop_word(cancel):
    assert cancel("order a pizza nevermind that")[1].get("cancel_reason") == "stop_word"


@pytest.mark.clause("TRANSFORM-1/8.1/namespace-cancel-metadata")
def test_further_cancellation_keys_are_prefixed(cancel):
    _, returned = cancel("order a pizza nevermind that")

    assert returned.get("canceled")
    added = returned.keys() - context().keys() - RESERVED_KEYS
    assert [key for key in added if not key.startswith("ovos-utterance-cancel")] == []
