"""Muting, modes and wake words that are switched one way and back by another."""

import pytest

from thalovant_conformance.drivers.components.listener import TRANSCRIBED, VOICE, WAKE_WORD
from thalovant_conformance.drivers.dialects.spellings import signal, signals

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The listener acts for the device."),
    pytest.mark.any_spelling("The plain capture judges the topics."),
]

LISTEN, SET_STATE = "ovos.mic.listen", "recognizer_loop:state.set"
MUTE, UNMUTE, TOGGLE = "mycroft.mic.mute", "mycroft.mic.unmute", "mycroft.mic.mute.toggle"


@clause("AUDIO-IN-1/6.6/mic-listen-opens-capture")
def test_request_captures_however_a_mute_was_lifted(listener):
    for switches in ([MUTE, TOGGLE], [TOGGLE, UNMUTE], [MUTE, MUTE, UNMUTE], [UNMUTE]):
        for topic in (*switches, "mycroft.mic.get_status", LISTEN):
            listener.ask(topic)

        assert VOICE in listener.hear().one(TRANSCRIBED).data["audio"], switches


@clause("AUDIO-IN-1/6.6/mic-listen-opens-capture")
def test_request_captures_once_the_wake_word_is_switched_off(listener):
    # Twice: ovos-dinkum-listener sees a change only once a capture has refreshed its settings.
    for _ in range(2):
        listener.save_settings({"hotwords": {WAKE_WORD: {"active": False}}})
        listener.hear(WAKE_WORD)

    listener.ask(LISTEN)

    listener.hear().one(TRANSCRIBED)


@clause("AUDIO-IN-1/5/emit-stt-failed")
@pytest.mark.parametrize("mode", ["wakeword", "hybrid"])
def test_failure_is_reported_once_continuous_listening_is_switched_off(bench, listener, mode):
    bench.configure({"listener": {"continuous_listen": True}})
    listener.transcripts = []

    bench.emit(SET_STATE, {"mode": mode})
    listener.ask(LISTEN)

    signal(listener.hear(), "ovos.stt.failed")


@clause("AUDIO-IN-1/5/emit-utterance")
@pytest.mark.parametrize("mode", ["continuous", "hybrid"])
def test_follow_up_is_heard_in_a_mode_that_is_set_on_the_bus(bench, listener, mode):
    bench.emit(SET_STATE, {"mode": mode})
    listener.hear(WAKE_WORD)
    listener.ask("intent.service.skills.activated")

    sent = signals(listener.hear(), "ovos.utterance.handle")

    assert {each.data["utterances"][0] for each in sent} == {"hello there"}


@clause("AUDIO-IN-1/6.3/sleep-suspends-capture")
def test_sleep_outlasts_muting_output_and_a_missed_chunk(bench, listener):
    bench.configure({"listener": {"mute_during_output": True}})
    listener.hear(WAKE_WORD).one(TRANSCRIBED)
    listener.ask("ovos.listener.sleep")

    for topic in (MUTE, UNMUTE, "ovos.audio.output.started", "ovos.audio.output.ended"):
        listener.ask(topic)
    listener.miss_a_chunk()

    listener.hear(WAKE_WORD).none(TRANSCRIBED)
