"""A command is still heard under settings, and after requests, that no spec describes."""

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.components.listener import (
    STAND_UP_WORD,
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
SOUNDS = ["snd/start_listening.wav", "snd/acknowledge.mp3"]
UNUSUAL = {
    "vad_pre_wake_enabled": False,
    "record_wake_words": True,
    "save_utterances": True,
    "fake_barge_in": True,
    "mute_during_output": True,
}


def heard(trace):
    """The transcripts of the one utterance, if the speech reached the recogniser."""
    assert VOICE in trace.one(TRANSCRIBED).data["audio"]
    return signal(trace, UTTERANCE).data["utterances"]


def sentences(trace):
    """Where a word or a capture ends is the listener's choice, so one may be heard as two."""
    return {tuple(each.data["utterances"]) for each in signals(trace, UTTERANCE)}


@pytest.fixture
def unusual(bench, listener):
    bench.configure({"listener": {**UNUSUAL, "save_path": str(bench.folder)}})
    listener.add_wake_word(WAKE_WORD, sound=SOUNDS)
    return listener


@clause("AUDIO-IN-1/6.5/wakeword-precedes-record-started")
def test_wake_word_that_is_saved_and_has_a_choice_of_sounds_is_announced(unusual):
    trace = unusual.hear(WAKE_WORD)

    announced = signal(trace, "ovos.listener.wakeword")
    trace.in_order(announced, signal(trace, "ovos.listener.record.started"))


@clause("AUDIO-IN-1/5/emit-utterance")
def test_command_is_heard_once_the_microphone_is_no_longer_muted(bench, unusual):
    assert heard(unusual.hear(WAKE_WORD)) == ["hello there"]

    for muting, unmuting in (
        ("mycroft.mic.mute", "mycroft.mic.unmute"),
        ("mycroft.mic.mute.toggle", "mycroft.mic.mute.toggle"),
        ("ovos.audio.output.started", "ovos.audio.output.ended"),
    ):
        unusual.ask(muting)
        unusual.hear("chatter")
        unusual.ask(unmuting)

        assert heard(unusual.hear(WAKE_WORD)) == ["hello there"], muting


@clause("AUDIO-IN-1/5/emit-utterance")
def test_command_is_heard_after_other_talk_and_other_hot_words(bench, listener):
    bench.configure({"listener": {"vad_pre_wake_enabled": False}})
    listener.add_wake_word("lights", listen=False, bus_event="test.lights")

    trace = listener.hear("lights", *["chatter"] * 20, WAKE_WORD)

    assert heard(trace) == ["hello there"]


@clause("AUDIO-IN-1/5/emit-utterance")
def test_command_is_heard_after_a_free_recording_however_that_ends(bench, listener):
    settings = {"save_path": str(bench.folder), "recording_mode_max_silence_seconds": 4}
    bench.configure({"listener": settings})
    listener.add_wake_word("enough", listen=False, stopword=True)

    for end in (
        lambda: listener.hear("enough"),
        lambda: listener.hear(speech=False),
        lambda: listener.ask("recognizer_loop:record_stop"),
    ):
        listener.hear("chatter")
        bench.emit("recognizer_loop:state.set", {"state": "recording"})
        end()

        assert heard(listener.hear(WAKE_WORD)) == ["hello there"]


@clause("AUDIO-IN-1/5/emit-utterance")
@pytest.mark.parametrize("mode", ["continuous_listen", "hybrid_listen"])
def test_command_that_needs_no_wake_word_is_heard(bench, listener, mode):
    bench.configure({"listener": {mode: True}})
    listener.add_fallback()

    for words in ([WAKE_WORD] if mode == "hybrid_listen" else [], []):
        assert sentences(listener.hear(*words)) == {("hello there",)}


@clause("AUDIO-IN-1/5/emit-utterance")
def test_command_is_heard_after_the_settings_change(listener):
    listener.add_fallback()

    # Twice: ovos-dinkum-listener sees a change only once a capture has refreshed its settings.
    for _ in range(2):
        listener.save_settings({"lang": "de-DE", "listener": {"silence_end": 0.5}})

        assert heard(listener.hear(WAKE_WORD)) == ["hello there"]


@clause("AUDIO-IN-1/5/emit-utterance")
def test_transcript_of_the_fallback_recogniser_enters_the_lifecycle(bench, listener):
    ScriptedTransformer(bench, "audio", adds=reporting("en-US"))
    listener.add_fallback(("second opinion", 0.9), ("second onion", 0.8))
    listener.transcripts = RuntimeError("the decoder broke")

    woken = listener.hear(WAKE_WORD)
    listener.ask("ovos.mic.listen")

    for trace in (woken, listener.hear()):
        assert signal(trace, UTTERANCE).data["utterances"][:1] == ["second opinion"]


@clause("PIPELINE-1/9.1/producer-uses-entry-topic")
def test_hot_word_that_stands_for_a_sentence_feeds_it_in(listener):
    listener.add_wake_word("lights", listen=False, utterance="turn on the lights")

    assert sentences(listener.hear("lights")) == {("turn on the lights",)}


@clause("AUDIO-IN-1/6.4/awoken-on-leaving-sleep")
def test_waking_by_voice_is_announced_after_an_attempt_that_lapsed(listener):
    listener.ask("ovos.listener.sleep")
    listener.hear(WAKE_WORD, speech=False)

    signal(listener.hear(WAKE_WORD, STAND_UP_WORD), "ovos.listener.awoken")


@clause("AUDIO-IN-1/6.2/record-ended")
def test_capture_of_speech_that_outlasts_the_limit_ends(bench, listener):
    bench.configure({"listener": {"recording_timeout": 2}})

    signal(listener.hear(WAKE_WORD, *["chatter"] * 5), "ovos.listener.record.ended")
