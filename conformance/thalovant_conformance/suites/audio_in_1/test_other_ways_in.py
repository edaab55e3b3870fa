"""Captures under the deployer's other settings, and audio that comes over the bus."""

import pytest

from thalovant_conformance.drivers.components.listener import (
    TRANSCRIBED,
    WAKE_WORD,
    Listener,
)
from thalovant_conformance.drivers.components.recordings import send_recording
from thalovant_conformance.drivers.dialects.spellings import (
    heard_as,
    signal,
    signals,
    subscriptions,
)

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The listener acts for the device."),
    pytest.mark.any_spelling("The plain capture judges the topics."),
]

UTTERANCE = "ovos.utterance.handle"
SETTINGS = {
    "awaits-its-sound": {"instant_listen": False},
    "trims-silence": {"remove_silence": True},
    "voice-before-wake-word": {"vad_pre_wake_enabled": True},
}


@clause("AUDIO-IN-1/5/emit-utterance")
@pytest.mark.parametrize("settings", SETTINGS.values(), ids=list(SETTINGS))
def test_each_command_is_one_utterance_however_the_listener_is_set(bench, listener, settings):
    bench.configure({"listener": settings})
    listener.add_wake_word(WAKE_WORD, sound="snd/start_listening.wav")

    for _ in range(2):
        assert signal(listener.hear(WAKE_WORD), UTTERANCE).data["utterances"] == ["hello there"]


@clause("AUDIO-IN-1/5/emit-utterance")
def test_fallback_recogniser_that_fails_costs_no_transcript(listener):
    listener.add_fallback()

    assert signal(listener.hear(WAKE_WORD), UTTERANCE).data["utterances"] == ["hello there"]


@clause("AUDIO-IN-1/6.6/mic-listen-opens-capture")
@pytest.mark.parametrize("confirms", [True, False], ids=["with-sound", "silent"])
def test_request_addressed_to_the_listener_opens_a_capture(bench, listener, confirms):
    bench.configure({"confirm_listening": confirms})
    own_id = signal(listener.hear(WAKE_WORD), UTTERANCE).context.get("source")

    topic = heard_as("ovos.mic.listen", subscriptions(bench))
    bench.emit(topic, source="core", destination=own_id, session={"session_id": "default"})

    listener.hear().one(TRANSCRIBED)


@clause("AUDIO-IN-1/5/emit-utterance")
def test_transcript_of_a_recording_enters_the_lifecycle(bench, listener):
    assert signal(send_recording(bench), UTTERANCE).data["utterances"] == ["hello there"]


@clause("AUDIO-IN-1/5/always-set-lang")
def test_transcript_of_a_recording_names_the_language_of_the_decoder(bench, listener):
    for data in ({}, {"lang": "pt-PT"}):
        trace = send_recording(bench, **data)

        assert signal(trace, UTTERANCE).data["lang"] == trace.one(TRANSCRIBED).data["lang"]


@clause("AUDIO-IN-1/5/no-utterance-on-failure")
def test_recording_that_is_rejected_is_no_utterance(bench, listener):
    listener.transcripts = [("hello there", 0.1)]

    trace = send_recording(bench)

    trace.one(TRANSCRIBED)
    assert not signals(trace, UTTERANCE)


@clause("AUDIO-IN-1/6.5/wakeword-precedes-record-started")
def test_wake_word_with_a_sound_is_announced_before_the_capture(listener):
    listener.add_wake_word(WAKE_WORD, sound="snd/start_listening.wav")

    trace = listener.hear(WAKE_WORD)

    announced = signal(trace, "ovos.listener.wakeword")
    trace.in_order(announced, signal(trace, "ovos.listener.record.started"))


@clause("AUDIO-IN-1/5/emit-utterance")
def test_certain_transcript_of_a_recording_passes_the_shipped_threshold(bench):
    Listener(bench)

    assert signal(send_recording(bench), UTTERANCE).data["utterances"] == ["hello there"]


@clause("AUDIO-IN-1/5/emit-stt-failed")
def test_recording_without_a_transcript_is_reported(bench, listener):
    listener.transcripts = []

    signal(send_recording(bench), "ovos.stt.failed")


@clause("AUDIO-IN-1/5/always-set-lang")
def test_transcript_of_a_recording_that_names_no_language_has_one(bench, listener):
    assert signal(send_recording(bench), UTTERANCE).data["lang"]
