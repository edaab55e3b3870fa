"""From a wake word to an utterance, or to a failure."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.base.trace import Trace
from thalovant_conformance.drivers.components.listener import (
    FORMAT,
    TRANSCRIBED,
    VOICE,
    WAKE_WORD,
    Listener,
)
from thalovant_conformance.drivers.dialects.spellings import signal, signals

UTTERANCE = "ovos.utterance.handle"
STARTED = "ovos.listener.record.started"
ENDED = "ovos.listener.record.ended"
WAKEWORD = "ovos.listener.wakeword"
FAILED = "ovos.stt.failed"

FAILURES = {
    "empty": [("", 1.0)],
    "nothing": [],
    "raises": RuntimeError("the decoder broke"),
}
each_failure = pytest.mark.parametrize("failure", FAILURES.values(), ids=list(FAILURES))
each_opening = pytest.mark.parametrize("opening", ["wake-word", "request"])


def capture(listener, opening, **options):
    """One capture, with what its opening made the listener send."""
    if opening == "wake-word":
        return listener.hear(WAKE_WORD, **options)
    return Trace([*listener.ask("ovos.mic.listen"), *listener.hear(**options)])


@pytest.mark.clause("AUDIO-IN-1/3/has-stt")
def test_configured_recogniser_is_given_the_speech(listener):
    trace = listener.hear(WAKE_WORD)

    assert VOICE in trace.one(TRANSCRIBED).data["audio"]


@pytest.mark.clause(
    "AUDIO-IN-1/4/transformers-run-before-stt",
    "TRANSFORM-1/3.1/audio-chain-output-used",
    "TRANSFORM-1/1/last-output-goes-on",
)
def test_recogniser_is_given_what_the_chain_returned(bench, listener):
    def marking(mark):
        return lambda audio: (audio + bytes([mark, mark]), {})

    ScriptedTransformer(bench, "audio", marking(1))
    ScriptedTransformer(bench, "audio", marking(2))

    trace = listener.hear(WAKE_WORD)

    assert {VOICE, 1, 2} <= set(trace.one(TRANSCRIBED).data["audio"])


@pytest.mark.clause("AUDIO-IN-1/4/chain-gets-audio-format", "TRANSFORM-1/3.1/audio-chain-input")
def test_chain_is_told_the_format(bench, listener):
    transformer = ScriptedTransformer(bench, "audio")

    trace = listener.hear(WAKE_WORD)

    asked = trace.some(transformer.asked)[0]
    trace.in_order(asked, TRANSCRIBED)
    assert asked.data["size"] > 0
    # The spec names the three facts and not their keys.
    assert all(value in asked.context.values() for value in FORMAT.values()), asked.context


@pytest.mark.clause("AUDIO-IN-1/5/emit-utterance")
def test_transcript_enters_the_lifecycle(bench, listener):
    bench.configure({"listener": {"max_transcripts": 2}})
    listener.transcripts = [("hello", 0.9), ("hallo", 0.8)]

    trace = listener.hear(WAKE_WORD)

    assert trace.one(UTTERANCE).data["utterances"] in (["hello"], ["hello", "hallo"])


@pytest.mark.clause("AUDIO-IN-1/5/no-utterance-on-failure")
@each_failure
def test_failed_transcription_is_no_utterance(listener, failure):
    listener.transcripts = failure

    trace = listener.hear(WAKE_WORD)

    trace.some(TRANSCRIBED)
    assert not signals(trace, UTTERANCE)


@pytest.mark.clause("AUDIO-IN-1/5/no-utterance-on-failure")
@pytest.mark.parametrize("blank", [" ", "\n"], ids=["space", "line-break"])
def test_blank_transcript_after_a_good_one_is_no_utterance(listener, blank):
    signal(listener.hear(WAKE_WORD), UTTERANCE)
    listener.transcripts = [(blank, 1.0)]

    trace = listener.hear(WAKE_WORD)

    trace.some(TRANSCRIBED)
    assert not signals(trace, UTTERANCE)


@pytest.mark.clause("AUDIO-IN-1/5/emit-stt-failed")
@each_failure
def test_failed_capture_is_reported(listener, failure):
    listener.hear(WAKE_WORD).none(FAILED)
    listener.transcripts = failure

    failed = listener.hear(WAKE_WORD).one(FAILED)

    assert failed.context.get("session", {}).get("session_id", "default") == "default"


@pytest.mark.clause("AUDIO-IN-1/5/stt-failed-is-terminal")
@each_failure
def test_nothing_follows_a_failed_capture(core, failure):
    listener = Listener(core)
    listener.transcripts = failure

    trace = listener.hear(WAKE_WORD)

    signal(trace, FAILED)
    assert not signals(trace, UTTERANCE)
    assert not signals(trace, "ovos.intent.unmatched")
    trace.none("ovos.intent.handler.start", "ovos.utterance.handled")


@pytest.mark.clause("AUDIO-IN-1/5.2/held-session-on-every-emission")
@pytest.mark.parametrize(
    ("transcripts", "result"), [([("hello", 1.0)], UTTERANCE), ([], FAILED)], ids=["good", "failed"]
)
def test_capture_stays_in_the_session_that_opened_it(bench, listener, transcripts, result):
    listener.transcripts = transcripts

    listener.ask("ovos.mic.listen", session_id=bench.session_id)
    listener.hear()

    sent = [m for topic in (STARTED, ENDED, result) for m in signals(bench.everything(), topic)]
    held = [m.context.get("session", {}).get("session_id") == bench.session_id for m in sent]
    # The spec does not make a listen request hand its session over.
    if sent and not any(held):
        probes.guard("feature:listener-session", "this listener acts for the default session alone")
    assert held == [True] * 3


@pytest.mark.clause("AUDIO-IN-1/5.2/missing-session-becomes-default")
def test_utterance_with_no_session_is_handled_in_the_default_one(core):
    utterance = core.utterance("gibberish")
    del utterance.context["session"]

    trace = core.say(utterance)

    assert signal(trace, "ovos.intent.unmatched").session["session_id"] == "default"


@pytest.mark.clause("AUDIO-IN-1/5.2/missing-session-becomes-default")
def test_handler_runs_in_the_default_session_though_another_spoke_last(core):
    claim = core.skill().handles("greet")
    core.stage(claim)
    core.say("hello")
    utterance = core.utterance("hello")
    del utterance.context["session"]

    assert core.say(utterance).one(claim.topic).session["session_id"] == "default"


@pytest.mark.clause("AUDIO-IN-1/6.1/record-started")
@each_opening
def test_start_of_capture_is_announced(listener, opening):
    for _ in range(2):
        trace = capture(listener, opening)

        assert trace.one(STARTED).data == {}
        trace.in_order(STARTED, TRANSCRIBED)


@pytest.mark.clause("AUDIO-IN-1/6.1/record-started")
def test_capture_that_speech_alone_opens_is_announced(bench, listener):
    bench.configure({"listener": {"continuous_listen": True}})

    trace = listener.hear()

    if not trace.all(TRANSCRIBED):
        probes.guard("continuous-listening", "this listener captures nothing without a wake word")
    trace.in_order(signal(trace, STARTED), TRANSCRIBED)


@pytest.mark.clause("AUDIO-IN-1/6.2/record-ended")
@pytest.mark.parametrize(
    ("speech", "transcripts"),
    [(True, [("hello", 1.0)]), (False, []), (True, FAILURES["raises"])],
    ids=["speech", "silence", "raises"],
)
def test_end_of_capture_is_announced(listener, speech, transcripts):
    listener.transcripts = transcripts

    trace = listener.hear(WAKE_WORD, speech=speech)

    assert trace.one(ENDED).data == {}
    trace.in_order(signal(trace, STARTED), ENDED)


@pytest.mark.clause("AUDIO-IN-1/6.2/record-ended")
def test_end_of_a_requested_capture_is_announced(listener):
    assert capture(listener, "request").one(ENDED).data == {}


@pytest.mark.clause("AUDIO-IN-1/6.5/wakeword-is-announced")
def test_wake_word_is_announced_as_a_phrase(listener):
    assert listener.hear(WAKE_WORD).one(WAKEWORD).data["wake_word"] == "hey mycroft"


@pytest.mark.clause("AUDIO-IN-1/6.5/wakeword-precedes-record-started")
def test_wake_word_is_announced_before_the_capture(listener):
    trace = listener.hear(WAKE_WORD)

    trace.in_order(signal(trace, WAKEWORD), signal(trace, STARTED))


@pytest.mark.clause("AUDIO-IN-1/6.5/no-wakeword-without-detection")
def test_requested_capture_announces_no_wake_word(listener):
    signal(listener.hear(WAKE_WORD), WAKEWORD)

    trace = capture(listener, "request")

    trace.one(TRANSCRIBED)
    assert not signals(trace, WAKEWORD)


@pytest.mark.clause("AUDIO-IN-1/6.6/mic-listen-opens-capture")
def test_listen_request_opens_a_capture(bench, listener):
    listener.hear().none(TRANSCRIBED)

    bench.emit("ovos.mic.listen", session={"session_id": "default"})

    assert signal(listener.hear(), UTTERANCE).data["utterances"] == ["hello there"]


@pytest.mark.clause("AUDIO-IN-1/7/colocated-listener-uses-default")
def test_local_listener_works_in_the_default_session(listener):
    utterance = signal(listener.hear(WAKE_WORD), UTTERANCE)

    assert utterance.context.get("session", {}).get("session_id", "default") == "default"
