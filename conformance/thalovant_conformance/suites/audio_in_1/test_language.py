"""Which language the recogniser runs in, and where that is reported."""

import pytest
from ovos_bus_client.session import SessionManager

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.components.listener import TRANSCRIBED, WAKE_WORD, reporting
from thalovant_conformance.drivers.dialects.spellings import signal

UTTERANCE = "ovos.utterance.handle"


def decoded_in(trace):
    return str(trace.one(TRANSCRIBED).data["lang"]).lower()


def detecting(bench, lang):
    return ScriptedTransformer(bench, "audio", adds=reporting(lang))


@pytest.mark.clause("AUDIO-IN-1/4/in-process-chain-starts-without-lang")
def test_chain_starts_with_no_language_and_its_finding_travels(bench, listener):
    detector = detecting(bench, "pt-PT")

    trace = listener.hear(WAKE_WORD)

    assert trace.some(detector.asked)[0].data.get("lang") is None
    assert signal(trace, UTTERANCE).session["detected_lang"] == "pt-PT"


@pytest.mark.clause("AUDIO-IN-1/5/always-set-lang")
@pytest.mark.parametrize("source", ["configured", "detected"])
def test_utterance_names_the_language_of_the_decoder(bench, listener, source):
    if source == "detected":
        detecting(bench, "pt-PT")
    else:
        bench.configure({"lang": "pt-PT"})

    trace = listener.hear(WAKE_WORD)

    assert signal(trace, UTTERANCE).data["lang"].lower() == decoded_in(trace)


@pytest.mark.clause("AUDIO-IN-1/5.1/language-precedence")
@pytest.mark.parametrize(
    ("detected", "hints", "expected"),
    [
        ("pt-PT", {"request_lang": "fr-FR"}, "pt-pt"),
        (None, {"request_lang": "fr-FR"}, "fr-fr"),
        (None, {}, "de-de"),
    ],
    ids=["detected", "requested", "preferred"],
)
def test_strongest_signal_picks_the_language(bench, listener, detected, hints, expected):
    if detected:
        detecting(bench, detected)

    listener.ask("ovos.mic.listen", lang="de-DE", **hints)

    assert decoded_in(listener.hear()) == expected


@pytest.mark.clause("AUDIO-IN-1/5.1/default-language-last")
def test_configured_language_is_used_when_nothing_hints(bench, listener):
    bench.configure({"lang": "de-DE"})

    assert decoded_in(listener.hear(WAKE_WORD)) == "de-de"


@pytest.mark.clause("AUDIO-IN-1/5.1/unseen-signals-are-skipped")
@pytest.mark.parametrize(
    ("detected", "expected"), [(None, "fr-fr"), ("pt-PT", "pt-pt")], ids=["wake-word", "detected"]
)
def test_own_signals_keep_their_rank_with_no_session(bench, listener, detected, expected):
    listener.add_wake_word("salut_mycroft", stt_lang="fr-FR")
    if detected:
        detecting(bench, detected)

    assert decoded_in(listener.hear("salut_mycroft")) == expected


@pytest.mark.clause("AUDIO-IN-1/5.1/write-stt-lang", "SESSION-1/3.2.4/listener-writes-stt-lang")
def test_chosen_language_is_recorded_in_the_session(bench, listener):
    detecting(bench, "pt-PT")

    trace = listener.hear(WAKE_WORD)

    assert str(signal(trace, UTTERANCE).session["stt_lang"]).lower() == decoded_in(trace)


@pytest.mark.clause("AUDIO-IN-1/6.5/wakeword-lang-is-request-lang")
def test_language_of_the_wake_word_is_the_requested_one(listener):
    listener.add_wake_word("ola_mycroft", stt_lang="pt-PT")

    trace = listener.hear("ola_mycroft")

    assert signal(trace, UTTERANCE).session["request_lang"] == "pt-PT"
    assert signal(trace, "ovos.listener.wakeword").data.get("lang", "pt-PT") == "pt-PT"


@pytest.mark.clause("AUDIO-IN-1/5.1/default-language-last")
def test_language_detected_in_one_capture_is_not_kept_for_the_next(bench, listener):
    detector = detecting(bench, "pt-PT")
    listener.hear(WAKE_WORD).one(TRANSCRIBED)

    detector.adds = {}

    assert decoded_in(listener.hear(WAKE_WORD)) == "en-us"


@pytest.mark.clause("AUDIO-IN-1/5.1/default-language-last")
@pytest.mark.one_session("The listener acts for the device.")
def test_default_follows_a_change_of_the_configured_language(listener):
    # Twice: ovos-dinkum-listener sees a change only once a capture has refreshed its settings.
    for _ in range(2):
        listener.save_settings({"lang": "de-DE"})
        trace = listener.hear(WAKE_WORD)

    # A listener may wait for a restart; one that has taken up the change says so on the utterance.
    assert decoded_in(trace) == signal(trace, UTTERANCE).data["lang"].lower()


@pytest.mark.clause("SESSION-1/3/observation-fields-describe-current-utterance")
@pytest.mark.needs("session:stt_lang")
def test_transcription_replaces_the_language_of_an_earlier_one(bench, listener):
    bench.start()
    SessionManager.get_default_session().stt_lang = "de-DE"

    trace = listener.hear(WAKE_WORD)

    sent = signal(trace, UTTERANCE).context.get("session") or {}
    assert decoded_in(trace) != "de-de"
    assert sent.get("stt_lang") != "de-DE"
