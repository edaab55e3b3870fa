"""Speech that comes early, late, briefly or haltingly, and detectors that misjudge it."""

import pytest

from thalovant_conformance.drivers.actors.recogniser import ScriptedRecogniser
from thalovant_conformance.drivers.components.listener import TRANSCRIBED, VOICE, WAKE_WORD
from thalovant_conformance.drivers.dialects.spellings import signal, signals

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The listener acts for the device."),
    pytest.mark.any_spelling("The plain capture judges the topics."),
]

UTTERANCE, ENDED = "ovos.utterance.handle", "ovos.listener.record.ended"
# Values that no letter of a wake word has. A chunk lasts a fifth of a second.
COMMAND, NOISE, PAUSE = [*range(1, 9)], 20, [0] * 7
each_age = pytest.mark.parametrize("changed", [False, True], ids=["as-started", "after-a-change"])


def run_with(bench, listener, changed, **settings):
    bench.configure({"listener": settings})
    # Twice: ovos-dinkum-listener sees a change only once a capture has refreshed its settings.
    for _ in range(2 * changed):
        listener.save_settings({"listener": {"barge_in_volume": 20}})
        listener.hear_sounds(WAKE_WORD, WAKE_WORD, *COMMAND, *PAUSE * 3)


def command_in(trace, recogniser):
    sounds = [sound for asked in trace.all(recogniser.asked) for sound in asked.data["sounds"]]
    return [sound for sound in sounds if sound in COMMAND]


@clause("AUDIO-IN-1/3/has-stt")
@each_age
def test_command_after_a_cough_too_short_to_be_speech_is_given(bench, listener, changed):
    recogniser = ScriptedRecogniser(bench)
    limits = {"recording_timeout": 20, "recording_timeout_with_silence": 15}
    run_with(bench, listener, changed, speech_begin=1.1, **limits)

    for _ in range(2):
        listener.ask("ovos.mic.listen")
        trace = listener.hear_sounds(*[*[NOISE] * 4, *PAUSE] * 2, *COMMAND, *PAUSE)

        assert command_in(trace, recogniser) == COMMAND


@clause("AUDIO-IN-1/3/has-stt")
@each_age
def test_shortest_speech_that_the_deployer_allows_is_transcribed(bench, listener, changed):
    recogniser = ScriptedRecogniser(bench)
    run_with(bench, listener, changed, speech_begin=0.1, continuous_listen=True)
    listener.hear_sounds(*COMMAND, *PAUSE * 2)

    listener.hear_sounds(VOICE, *PAUSE).some(recogniser.asked)


@clause("AUDIO-IN-1/3/has-stt")
@pytest.mark.parametrize("mode", ["wake-word", "hybrid"])
def test_halting_command_is_given_whole_each_time(bench, listener, mode):
    bench.configure({"listener": {"hybrid_listen": mode == "hybrid"}})
    recogniser = ScriptedRecogniser(bench)
    halting = [sound for each in COMMAND for sound in (each, each, 0, 0)]

    for _ in range(3):
        trace = listener.hear_sounds(WAKE_WORD, WAKE_WORD, *[NOISE] * 3, *halting, *PAUSE)

        assert command_in(trace, recogniser) == COMMAND


@clause("AUDIO-IN-1/3/has-stt")
@pytest.mark.parametrize("before", [0, VOICE], ids=["silence", "endless-speech"])
def test_command_after_a_capture_that_ran_out_of_time_is_given_whole(bench, listener, before):
    recogniser = ScriptedRecogniser(bench)

    for opening in ([WAKE_WORD] * 2, []):
        listener.ask("ovos.mic.listen")
        listener.hear_sounds(*[before] * 60, *PAUSE)
        if not opening:
            listener.ask("ovos.mic.listen")

        trace = listener.hear_sounds(*(opening or PAUSE), *COMMAND, *PAUSE)

        assert command_in(trace, recogniser) == COMMAND


@clause("AUDIO-IN-1/3/has-stt")
@pytest.mark.parametrize("mode", ["continuous_listen", "hybrid_listen"])
def test_trimming_leaves_a_command_that_needs_no_wake_word(bench, listener, mode):
    bench.configure({"listener": {mode: True, "remove_silence": True}})
    recogniser = ScriptedRecogniser(bench)
    listener.hear(WAKE_WORD)

    trace = listener.hear_sounds(*PAUSE, *[NOISE] * 5, *COMMAND, *PAUSE)

    assert command_in(trace, recogniser) == COMMAND


@clause("AUDIO-IN-1/3/has-stt")
@pytest.mark.parametrize("found", [None, b""], ids=["nothing", "empty"])
def test_command_is_given_though_trimming_finds_no_speech(bench, listener, found):
    bench.configure({"listener": {"remove_silence": True}})
    listener.use_voice_detector(extract_speech=lambda *_: found)

    assert VOICE in listener.hear(WAKE_WORD).one(TRANSCRIBED).data["audio"]


@clause("AUDIO-IN-1/5/emit-utterance")
@pytest.mark.parametrize("talk", [24, 26, 60])
def test_command_is_heard_after_talk_of_any_length(listener, talk):
    for _ in range(2):
        trace = listener.hear_sounds(*[NOISE] * talk, WAKE_WORD, WAKE_WORD, *COMMAND, *PAUSE)

        assert signal(trace, UTTERANCE).data["utterances"] == ["hello there"]


@clause("AUDIO-IN-1/5/emit-utterance")
def test_command_is_heard_though_the_voice_detector_fails_before_it(listener):
    def is_silence(_, chunk):
        if chunk[0] == NOISE:
            raise ValueError("a frame that it cannot judge")
        return not any(chunk)

    listener.use_voice_detector(is_silence=is_silence)
    listener.hear_sounds(NOISE, 0)
    listener.ask("ovos.mic.listen")

    trace = listener.hear_sounds(0, NOISE, *COMMAND, *PAUSE)

    assert signal(trace, UTTERANCE).data["utterances"] == ["hello there"]


@clause("AUDIO-IN-1/6.2/record-ended")
@each_age
def test_captures_end_within_the_deployers_limits(bench, listener, changed):
    limits = {"recording_timeout": 4, "recording_timeout_with_silence": 1.5, "silence_end": 0.2}
    run_with(bench, listener, changed, **limits)

    for sounds in ([VOICE] * 26, [*[VOICE] * 4, 0, 0, 0, 0], [0] * 13):
        listener.ask("ovos.mic.listen")

        assert len(signals(listener.hear_sounds(*sounds), ENDED)) == 1, sounds


@clause("AUDIO-IN-1/6.2/record-ended")
@pytest.mark.parametrize("mode", ["continuous_listen", "hybrid_listen"])
def test_each_capture_of_endless_speech_ends_without_a_wake_word(bench, listener, mode):
    bench.configure({"listener": {mode: True, "recording_timeout": 4}})
    listener.hear(WAKE_WORD)

    for _ in range(2):
        assert signals(listener.hear_sounds(*[VOICE] * 30), ENDED)


@clause("AUDIO-IN-1/6.2/record-ended")
@each_age
def test_free_recording_ends_at_the_deployers_limit_of_silence(bench, listener, changed):
    settings = {"save_path": str(bench.folder), "recording_mode_max_silence_seconds": 2}
    run_with(bench, listener, changed, **settings)

    for speech in ([], COMMAND):
        listener.hear_sounds(NOISE)
        bench.emit("recognizer_loop:state.set", {"state": "recording"})
        trace = listener.hear_sounds(*speech, *PAUSE * 3)

        signal(trace, ENDED)


@clause("AUDIO-IN-1/6.2/record-ended")
def test_capture_of_silence_ends_at_the_shorter_of_two_limits(bench, listener):
    bench.configure({"listener": {"recording_timeout": 2, "recording_timeout_with_silence": 60}})
    listener.ask("ovos.mic.listen")

    signal(listener.hear_sounds(*PAUSE * 3), ENDED)


@clause("AUDIO-IN-1/3/has-stt")
def test_trimming_leaves_the_start_of_a_long_command(bench, listener):
    bench.configure({"listener": {"remove_silence": True, "speech_begin": 0.9}})
    recogniser = ScriptedRecogniser(bench)
    listener.ask("ovos.mic.listen")

    trace = listener.hear_sounds(0, *COMMAND * 2, *PAUSE)

    assert command_in(trace, recogniser) == COMMAND * 2
