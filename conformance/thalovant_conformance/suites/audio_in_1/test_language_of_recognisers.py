"""The language of each kind of recogniser, for tags of each form and after a change."""

import pytest

from thalovant_conformance.drivers.actors.recogniser import ScriptedRecogniser
from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.listener import TRANSCRIBED, WAKE_WORD, reporting
from thalovant_conformance.drivers.dialects.spellings import signal, signals

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The listener acts for the device."),
    pytest.mark.any_spelling("The plain capture judges the topics."),
]

UTTERANCE = "ovos.utterance.handle"
#: The configured language, then the secondary ones. Each is detected in turn.
DEPLOYMENTS = {
    "one-region": ["ca-ES", "es-ES", "gl-ES"],
    "no-regions": ["en", "pt", "de"],
    "mixed": ["de-DE", "nl", "fr-CA"],
}


def lang_of(message):
    return str(message.data["lang"]).lower()


def assert_decodes(trace, recogniser, lang):
    """A bare language may be given a region."""
    decoded = lang_of(trace.one(recogniser.asked))
    assert (decoded if "-" in lang else decoded.split("-")[0]) == lang.lower()


@clause("AUDIO-IN-1/5.1/language-precedence")
@pytest.mark.parametrize("langs", DEPLOYMENTS.values(), ids=list(DEPLOYMENTS))
def test_any_enabled_language_that_is_detected_is_decoded(bench, listener, langs):
    bench.configure({"lang": langs[0], "secondary_langs": langs[1:]})
    detector = ScriptedTransformer(bench, "audio")
    recogniser = ScriptedRecogniser(bench)

    for lang in reversed(langs):
        detector.adds = reporting(lang)

        assert_decodes(listener.hear(WAKE_WORD), recogniser, lang)


@clause("AUDIO-IN-1/5.1/language-precedence")
def test_detected_variety_of_the_configured_language_is_decoded(bench, listener):
    bench.configure({"lang": "pt-PT", "secondary_langs": ["pt-BR"]})
    ScriptedTransformer(bench, "audio", adds=reporting("pt-BR"))
    recogniser = ScriptedRecogniser(bench)

    assert_decodes(listener.hear(WAKE_WORD), recogniser, "pt-BR")


@clause("AUDIO-IN-1/5.1/language-precedence")
def test_streams_are_told_the_detected_language(bench, listener):
    detector = ScriptedTransformer(bench, "audio")
    first = ScriptedRecogniser(bench, streams=True)
    second = ScriptedRecogniser(bench, "fallback_module", streams=True)
    first.transcripts = []

    for lang in ("pt-PT", "en-US", "de-DE"):
        detector.adds = reporting(lang)

        trace = listener.hear(WAKE_WORD)

        asked = [*trace.some(first.asked), *trace.all(second.asked)]
        assert {lang_of(each) for each in asked} == {lang.lower()}


@clause("AUDIO-IN-1/5/emit-utterance")
def test_command_is_heard_whatever_language_is_detected(bench, listener):
    bench.configure({"lang": "en", "secondary_langs": []})
    detector = ScriptedTransformer(bench, "audio")

    for lang in ("en", "EN-gb", "ja", "zh-Hant-TW"):
        detector.adds = reporting(lang)

        assert signal(listener.hear(WAKE_WORD), UTTERANCE).data["utterances"] == ["hello there"]


@clause("AUDIO-IN-1/5.1/default-language-last")
@pytest.mark.parametrize("streams", [False, True], ids=["whole", "streaming"])
def test_each_recogniser_runs_in_the_configured_language(bench, listener, streams):
    bench.configure({"lang": "it-IT"})
    first = ScriptedRecogniser(bench, streams=streams)
    second = ScriptedRecogniser(bench, "fallback_module", streams=streams)
    first.transcripts = []

    woken = listener.hear(WAKE_WORD)
    listener.ask("ovos.mic.listen", lang="it-IT")

    for trace in (woken, listener.hear()):
        asked = [*trace.some(first.asked), *trace.all(second.asked)]
        assert {lang_of(each) for each in asked} == {"it-it"}


@clause("AUDIO-IN-1/5/always-set-lang")
@pytest.mark.parametrize("answering", ["first", "fallback"])
def test_utterance_names_the_language_of_a_stream_after_each_change(bench, listener, answering):
    first = ScriptedRecogniser(bench, streams=True)
    second = ScriptedRecogniser(bench, "fallback_module", streams=True)
    if answering == "fallback":
        first.transcripts = []

    for lang in ("it-IT", "en-US"):
        # Twice: ovos-dinkum-listener sees a change only once a capture has refreshed its settings.
        for _ in range(2):
            listener.save_settings({"lang": lang})
            trace = listener.hear(WAKE_WORD)

        decoder = second if answering == "fallback" else first
        assert lang_of(signal(trace, UTTERANCE)) == lang_of(trace.one(decoder.asked))


@clause("PIPELINE-1/9.1/producer-does-not-invent-lang")
def test_sentence_of_a_hot_word_with_a_blank_language_is_in_no_foreign_one(bench, listener):
    bench.configure({"lang": "de-DE"})
    listener.add_wake_word("licht", listen=False, utterance="licht an", stt_lang="")

    sent = signals(listener.hear("licht"), UTTERANCE)

    assert {str(each.data.get("lang", "de-de")).lower() for each in sent} == {"de-de"}


@clause("AUDIO-IN-1/3/has-stt")
@pytest.mark.parametrize("lang", ["en-US", "de-DE"], ids=["same", "other"])
def test_recogniser_whose_language_is_set_is_given_the_speech(bench, listener, lang):
    bench.configure({"lang": "en-US", "stt": {"lang": lang}})

    call(bench.start)

    listener.hear(WAKE_WORD).one(TRANSCRIBED)
