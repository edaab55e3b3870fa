"""Each part that a change of the settings replaces still does its job."""

import pytest

from thalovant_conformance.drivers.actors.recogniser import ScriptedRecogniser
from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.components.listener import (
    STAND_UP_WORD,
    TRANSCRIBED,
    VOICE,
    WAKE_WORD,
    Listener,
    reporting,
)
from thalovant_conformance.drivers.dialects.spellings import signal, signals

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The listener acts for the device."),
    pytest.mark.any_spelling("The plain capture judges the topics."),
]

UTTERANCE, FAILED = "ovos.utterance.handle", "ovos.stt.failed"
LISTENING = {"listener": {"recording_timeout": 12}}
each_kind = pytest.mark.parametrize("streams", [False, True], ids=["whole", "streaming"])


def change(listener, settings):
    """Gives the capture that follows the change."""
    # Twice: ovos-dinkum-listener sees a change only once a capture has refreshed its settings.
    for _ in range(2):
        listener.save_settings(settings)
        trace = listener.hear(WAKE_WORD)
    return trace


def heard(trace):
    return {each.data["utterances"][0] for each in signals(trace, UTTERANCE)}


def lang_of(message):
    return str(message.data["lang"]).lower()


@clause("AUDIO-IN-1/5/emit-utterance")
def test_command_is_heard_on_the_shipped_microphone_after_a_change(bench):
    listener = Listener(bench, names_microphone_twice=False)
    listener.stand_in_for_shipped_microphone()

    traces = [change(listener, {"listener": {"silence_end": pause}}) for pause in (0.5, 0.9)]
    # A listener whose reload failed takes this long to give up, and cannot be stopped before.
    bench.elapse(31)

    assert [heard(trace) for trace in traces] == [{"hello there"}] * 2


@clause("AUDIO-IN-1/5.1/default-language-last")
@each_kind
@pytest.mark.parametrize("answering", ["first", "fallback"])
def test_recognisers_follow_a_language_that_is_set_for_them_too(
    bench, listener, streams, answering
):
    first = ScriptedRecogniser(bench, streams=streams)
    second = ScriptedRecogniser(bench, "fallback_module", streams=streams)
    if answering == "fallback":
        first.transcripts = []

    for lang in ("pt-PT", "de-DE", "en-US"):
        trace = change(listener, {"lang": lang, "stt": {"lang": lang}})

        # A listener may wait for a restart; one that has taken up the change says so.
        asked = [*trace.some(first.asked), *trace.all(second.asked)]
        assert {lang_of(each) for each in asked} == {lang_of(signal(trace, UTTERANCE))}


@clause("AUDIO-IN-1/5.1/default-language-last")
@each_kind
def test_recogniser_that_is_swapped_in_runs_in_the_configured_language(bench, listener, streams):
    bench.configure({"lang": "it-IT"})
    old, new = ScriptedRecogniser(bench), ScriptedRecogniser(bench, None, streams=streams)

    trace = change(listener, {"stt": {"module": new.id}})

    assert [lang_of(each) for each in (*trace.all(old.asked), *trace.all(new.asked))] == ["it-it"]


@clause("AUDIO-IN-1/5.1/language-precedence")
def test_detected_language_outranks_one_that_was_just_configured(bench, listener):
    ScriptedTransformer(bench, "audio", adds=reporting("pt-PT"))

    trace = change(listener, {"lang": "de-DE", "stt": {"lang": "de-DE"}, **LISTENING})

    assert lang_of(trace.one(TRANSCRIBED)) == "pt-pt"


@clause("AUDIO-IN-1/5/emit-utterance")
def test_command_is_heard_as_a_fallback_comes_and_goes(bench, listener):
    fallback = ScriptedRecogniser(bench, None)
    fallback.transcripts = [("second opinion", 1.0)]

    for name in (fallback.id, "", "not-installed", fallback.id):
        assert heard(change(listener, {"stt": {"fallback_module": name}})) == {"hello there"}, name


@clause("AUDIO-IN-1/5/emit-utterance")
def test_no_part_is_used_once_it_is_shut_down(bench, listener):
    def retire(part):
        part.retired = True

    def is_silence(vad, chunk):
        return hasattr(vad, "retired") or not any(chunk)

    listener.use_voice_detector(stop=retire, is_silence=is_silence)
    bench.configure({"listener": {"recording_timeout_with_silence": 8}})
    first, second = ScriptedRecogniser(bench), ScriptedRecogniser(bench, "fallback_module")
    first.transcripts = []
    for plugin in (first.plugin_class, second.plugin_class):
        plugin.shutdown = retire
        plugin.transcribe = lambda stt, *args, live=plugin.transcribe, **kwargs: (
            [] if hasattr(stt, "retired") else live(stt, *args, **kwargs)
        )

    for settings in (LISTENING, {"stt": {first.id: {"beam": 2}}}, {"lang": "de-DE"}):
        assert heard(change(listener, settings)) == {"hello there"}, settings


@clause("AUDIO-IN-1/5/emit-utterance")
@pytest.mark.parametrize("mode", ["continuous_listen", "hybrid_listen"])
def test_command_that_needs_no_wake_word_is_heard_after_a_change(bench, listener, mode):
    bench.configure({"listener": {mode: True}})
    change(listener, LISTENING)

    assert heard(listener.hear()) == {"hello there"}


@clause("AUDIO-IN-1/5/emit-utterance")
@pytest.mark.parametrize("most", [None, 3], ids=["shipped", "several"])
def test_primary_transcript_comes_first_after_a_change(bench, listener, most):
    bench.configure({"listener": {"min_stt_confidence": 0.2}})
    if most:
        bench.configure({"listener": {"max_transcripts": most}})
    listener.transcripts = [("hello", 0.4), ("yellow", 0.3), ("aloe", 0.1)]

    assert heard(change(listener, LISTENING)) == {"hello"}


@clause("AUDIO-IN-1/5/emit-stt-failed")
def test_failed_capture_is_reported_after_each_change(listener):
    listener.transcripts = []

    for settings in (LISTENING, {"lang": "de-DE"}, {"confirm_listening": False}):
        signal(change(listener, settings), FAILED)


@clause("AUDIO-IN-1/6.6/mic-listen-opens-capture")
def test_request_opens_a_capture_after_each_kind_of_change(listener):
    listener.add_fallback()

    for settings in ({"confirm_listening": False}, LISTENING, {"lang": "de-DE"}):
        change(listener, settings)
        listener.ask("ovos.mic.listen")

        assert VOICE in listener.hear().one(TRANSCRIBED).data["audio"], settings


@clause("AUDIO-IN-1/6.4/awoken-on-leaving-sleep")
def test_waking_by_voice_is_announced_after_a_change(listener):
    change(listener, LISTENING)
    listener.ask("ovos.listener.sleep")

    signal(listener.hear(WAKE_WORD, STAND_UP_WORD), "ovos.listener.awoken")


@clause("AUDIO-IN-1/5/emit-utterance")
@pytest.mark.parametrize("part", ["mic", "vad", "hotwords"])
def test_command_is_heard_through_a_part_that_the_service_is_handed(bench, listener, part):
    def handed():
        from ovos_dinkum_listener.voice_loop.hotwords import HotwordContainer
        from ovos_plugin_manager.microphone import OVOSMicrophoneFactory
        from ovos_plugin_manager.vad import OVOSVADFactory

        makers = {
            "mic": OVOSMicrophoneFactory.create,
            "vad": OVOSVADFactory.create,
            "hotwords": lambda: HotwordContainer(bench.bus),
        }
        made = makers[part]()
        if part == "hotwords":
            # The service leaves that to the owner, and all containers share their engines.
            bench.cleanup.callback(made.shutdown)
        return {part: made}

    listener.own_parts = handed

    assert heard(listener.hear(WAKE_WORD)) == {"hello there"}
    assert heard(change(listener, LISTENING)) == {"hello there"}
