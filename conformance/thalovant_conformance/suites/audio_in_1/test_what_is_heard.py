"""What the recognisers are given, and what becomes of their answers."""

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.components.listener import (
    SECOND_OPINION,
    TRANSCRIBED,
    VOICE,
    WAKE_WORD,
    reporting,
)
from thalovant_conformance.drivers.dialects.spellings import signal, signals

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The listener acts for the device."),
    pytest.mark.any_spelling("The plain capture judges the topics."),
]

UTTERANCE = "ovos.utterance.handle"


@clause("AUDIO-IN-1/3/has-stt")
def test_each_recogniser_is_given_the_whole_command(listener):
    listener.add_fallback()
    listener.transcripts = []

    trace = listener.hear(WAKE_WORD, "1", "2", "3")

    for asked in (*trace.some(TRANSCRIBED), *trace.all(SECOND_OPINION)):
        assert {*b"123", VOICE} <= set(asked.data["audio"]), asked.topic


@clause("AUDIO-IN-1/5/emit-utterance")
def test_transcript_is_emitted_letter_for_letter(listener):
    listener.transcripts = [("Xbox, Série X", 1.0)]

    assert signal(listener.hear(WAKE_WORD), UTTERANCE).data["utterances"] == ["Xbox, Série X"]


@clause("AUDIO-IN-1/5/emit-utterance")
def test_best_of_doubtful_transcripts_comes_first_if_any_is_emitted(listener):
    listener.transcripts = [("hello there", 0.3), ("yellow hair", 0.2)]

    trace = listener.hear(WAKE_WORD)

    trace.one(TRANSCRIBED)
    assert [m.data["utterances"][0] for m in signals(trace, UTTERANCE)] in ([], ["hello there"])


@clause("AUDIO-IN-1/5.1/language-precedence")
@pytest.mark.parametrize("detected", ["it-IT", "pt-PT"], ids=["the-deployments", "a-secondary"])
def test_each_recogniser_runs_in_the_detected_language(bench, listener, detected):
    bench.configure({"lang": "it-IT"})
    ScriptedTransformer(bench, "audio", adds=reporting(detected))
    listener.add_fallback()
    listener.transcripts = []

    trace = listener.hear(WAKE_WORD)

    asked = [*trace.some(TRANSCRIBED), *trace.all(SECOND_OPINION)]
    assert {str(each.data["lang"]).lower() for each in asked} == {detected.lower()}


@clause("PIPELINE-1/9.1/producer-does-not-invent-lang")
def test_sentence_of_a_hot_word_is_in_no_language_but_its_own(bench, listener):
    bench.configure({"lang": "de-DE"})
    listener.add_wake_word("licht", listen=False, utterance="licht an")
    listener.add_wake_word("luz", listen=False, utterance="liga a luz", stt_lang="pt-PT")

    for word, lang in (("licht", "de-de"), ("luz", "pt-pt")):
        sent = signals(listener.hear(word), UTTERANCE)
        assert {str(each.data.get("lang", lang)).lower() for each in sent} == {lang}


@clause("AUDIO-IN-1/6.5/wakeword-is-announced")
def test_announcement_has_the_words_apart_by_spaces(listener):
    listener.add_wake_word("good_day-computer")

    data = signal(listener.hear("good_day-computer"), "ovos.listener.wakeword").data

    assert data.get("wake_word", data.get("utterance")) == "good day computer"
