"""The listener goes on working when its settings, its mode or its muting change."""

import pytest

from thalovant_conformance.drivers.actors.recogniser import ScriptedRecogniser
from thalovant_conformance.drivers.components.listener import TRANSCRIBED, VOICE, WAKE_WORD
from thalovant_conformance.drivers.dialects.spellings import signal, signals

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The listener acts for the device."),
    pytest.mark.any_spelling("The plain capture judges the topics."),
]

UTTERANCE = "ovos.utterance.handle"
STARTED, ENDED = "ovos.listener.record.started", "ovos.listener.record.ended"
SET_STATE = "recognizer_loop:state.set"
OUTPUT_STARTED, OUTPUT_ENDED = "ovos.audio.output.started", "ovos.audio.output.ended"


def change(listener, settings):
    # Twice: ovos-dinkum-listener sees a change only once a capture has refreshed its settings.
    for _ in range(2):
        listener.save_settings(settings)
        listener.hear(WAKE_WORD)


def heard(trace):
    return signal(trace, UTTERANCE).data["utterances"]


@clause("AUDIO-IN-1/5/emit-utterance")
def test_command_is_heard_after_each_of_several_changes(listener):
    for settings in (
        {"confirm_listening": False},
        {"sounds": {"start_listening": "snd/acknowledge.mp3"}},
        {"hotwords": {WAKE_WORD: {"sensitivity": 0.9}}},
        {"listener": {"remove_silence": True, "utterance_chunks_to_rewind": 0}},
        {"listener": {"wakeword_chunks_to_save": 1, "max_transcripts": 2}},
        {"time_format": "full"},
    ):
        change(listener, settings)

        assert heard(listener.hear(WAKE_WORD)) == ["hello there"], settings


@clause("AUDIO-IN-1/5/emit-utterance")
@pytest.mark.parametrize("role", ["module", "fallback_module"])
def test_command_is_heard_after_a_recogniser_is_replaced(bench, listener, role):
    if role == "fallback_module":
        listener.transcripts = []
    ScriptedRecogniser(bench, role)
    other = ScriptedRecogniser(bench, None, streams=True)

    for settings in ({role: other.id}, {role: other.id, other.id: {"model": "small"}}):
        change(listener, {"stt": settings})

        assert heard(listener.hear(WAKE_WORD)) == ["hello there"]


@clause("AUDIO-IN-1/6.2/record-ended")
@pytest.mark.parametrize("changed", [False, True], ids=["as-started", "after-a-change"])
def test_free_recording_of_silence_is_closed_under_the_shipped_limit(bench, listener, changed):
    bench.configure({"listener": {"save_path": str(bench.folder)}})
    if changed:
        change(listener, {"listener": {"silence_end": 0.5}})
    listener.hear("chatter")

    bench.emit(SET_STATE, {"state": "recording", "recording_name": "memo"})
    listener.hear_sounds(VOICE, *[0] * 170)
    listener.ask("recognizer_loop:record_stop")
    listener.hear(WAKE_WORD).one(TRANSCRIBED)

    trace = bench.everything()
    assert len(signals(trace, ENDED)) >= len(signals(trace, STARTED))


@clause("AUDIO-IN-1/6.2/record-ended")
def test_captures_of_silence_and_of_endless_speech_end_after_a_change(listener):
    change(listener, {"listener": {"recording_timeout": 4, "remove_silence": True}})

    for sounds in ([0] * 60, [VOICE] * 60, [VOICE, 0] * 30):
        listener.ask("ovos.mic.listen")

        signal(listener.hear_sounds(*sounds), ENDED)


@clause("AUDIO-IN-1/5/emit-utterance")
def test_command_is_heard_in_each_mode_that_is_set_on_the_bus(bench, listener):
    for state in (
        {"mode": "continuous", "state": "continuous"},
        {"mode": "wakeword", "state": "wakeword"},
        {"mode": "no such mode", "state": "no such state"},
        {},
        {"mode": "hybrid"},
    ):
        bench.emit(SET_STATE, state)

        sent = signals(listener.hear(WAKE_WORD), UTTERANCE)

        assert {each.data["utterances"][0] for each in sent} == {"hello there"}, state


@clause("AUDIO-IN-1/6.6/mic-listen-opens-capture")
@pytest.mark.parametrize("mutes", [False, True], ids=["open", "muted-by-output"])
def test_request_after_each_spoken_question_captures_the_answer(bench, listener, mutes):
    bench.configure({"listener": {"mute_during_output": mutes}})

    for before in ([OUTPUT_ENDED], *[[OUTPUT_STARTED, OUTPUT_ENDED]] * 2):
        for topic in (*before, "ovos.mic.listen"):
            listener.ask(topic)

        assert VOICE in listener.hear().one(TRANSCRIBED).data["audio"]


@clause("AUDIO-IN-1/6.6/mic-listen-opens-capture")
def test_request_during_output_captures_where_output_does_not_mute(bench, listener):
    bench.configure({"listener": {"mute_during_output": False}})
    listener.ask(OUTPUT_STARTED)

    listener.ask("ovos.mic.listen")

    assert VOICE in listener.hear().one(TRANSCRIBED).data["audio"]


@clause("AUDIO-IN-1/6.2/record-ended")
def test_capture_ends_though_the_microphone_is_muted_in_it(listener):
    listener.ask("ovos.mic.listen")
    listener.hear_sounds(*[VOICE] * 4)

    listener.ask("mycroft.mic.mute")

    signal(listener.hear(speech=False), ENDED)
