"""Each capture and each recording has one result: an utterance or a failure."""

import pytest

from thalovant_conformance.drivers.actors.recogniser import ScriptedRecogniser
from thalovant_conformance.drivers.components.listener import VOICE, WAKE_WORD, Listener
from thalovant_conformance.drivers.components.recordings import send_recording
from thalovant_conformance.drivers.dialects.spellings import signal, signals

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The listener acts for the device."),
    pytest.mark.any_spelling("The plain capture judges the topics."),
]

UTTERANCE, FAILED = "ovos.utterance.handle", "ovos.stt.failed"
#: Not the microphone's format.
OTHER_FORMAT = {"sample_rate": 22050, "sample_width": 4}
UNUSABLE = [[], [("", 1.0)], [(None, 1.0)], [("", 0.9), (" ", 0.8)], RuntimeError("it broke")]
SETTINGS = {
    "saves": {"save_utterances": True},
    "trims-silence": {"remove_silence": True},
    "several-transcripts": {"max_transcripts": 3},
}
each_setting = pytest.mark.parametrize("settings", SETTINGS.values(), ids=list(SETTINGS))


def failing_captures(bench, listener, settings):
    bench.configure({"listener": {**settings, "save_path": str(bench.folder)}})
    first, second = ScriptedRecogniser(bench), ScriptedRecogniser(bench, "fallback_module")
    for answer in UNUSABLE:
        first.transcripts = second.transcripts = answer
        trace = listener.hear(WAKE_WORD)
        trace.some(first.asked)
        yield trace


@clause("AUDIO-IN-1/5/emit-stt-failed")
@each_setting
def test_capture_that_both_recognisers_fail_is_reported(bench, listener, settings):
    for trace in failing_captures(bench, listener, settings):
        signal(trace, FAILED)


@clause("AUDIO-IN-1/5/no-utterance-on-failure")
def test_capture_that_both_recognisers_fail_is_no_utterance(bench, listener):
    for trace in failing_captures(bench, listener, SETTINGS["several-transcripts"]):
        assert not signals(trace, UTTERANCE)


@clause("AUDIO-IN-1/5/emit-stt-failed")
@pytest.mark.parametrize("mode", ["hybrid_listen", "continuous_listen"])
def test_failure_is_reported_where_speech_needs_no_wake_word(bench, listener, mode):
    bench.configure({"listener": {mode: True}})
    listener.transcripts = []

    listener.ask("ovos.mic.listen")

    signal(listener.hear(), FAILED)


@clause("AUDIO-IN-1/5/emit-stt-failed")
def test_transcript_that_the_listener_may_reject_has_one_result(listener):
    for doubtful in (("Thanks for watching!", 1.0), ("so", 1.0), ('""', 1.0), ("hello", 0.0)):
        listener.transcripts = [doubtful]

        trace = listener.hear(WAKE_WORD)

        assert len(signals(trace, UTTERANCE)) + len(signals(trace, FAILED)) == 1, doubtful


@clause("AUDIO-IN-1/5/emit-utterance")
@pytest.mark.parametrize(
    "settings",
    [{"filter_hallucinations": False}, {"hallucination_list": ["subtitles by"]}],
    ids=["no-filter", "own-list"],
)
def test_phrase_that_the_deployer_does_not_filter_is_emitted(bench, listener, settings):
    bench.configure(settings)

    for phrase in ("so", "thanks for watching!", "subtitles by whom"):
        listener.transcripts = [(phrase, 1.0)]

        assert signal(listener.hear(WAKE_WORD), UTTERANCE).data["utterances"] == [phrase]


@clause("AUDIO-IN-1/5/emit-utterance")
@pytest.mark.parametrize("most", [1, 2, 5])
def test_candidates_are_the_recognisers_with_the_primary_first(bench, listener, most):
    bench.configure({"listener": {"max_transcripts": most}})
    listener.transcripts = [("hello", 0.9), ("yellow", 0.8), ("", 0.7), ("aloe", 0.1)]

    utterances = signal(listener.hear(WAKE_WORD), UTTERANCE).data["utterances"]

    assert utterances[:1] == ["hello"]
    assert set(utterances) <= {"hello", "yellow", "aloe"}


@clause("AUDIO-IN-1/5/emit-utterance")
def test_transcript_is_emitted_though_its_audio_cannot_be_saved(bench, listener):
    taken = bench.folder / "a-file"
    taken.touch()
    bench.configure({"listener": {"save_utterances": True, "save_path": str(taken)}})

    assert signal(listener.hear(WAKE_WORD), UTTERANCE).data["utterances"] == ["hello there"]


@clause("AUDIO-IN-1/5/emit-utterance")
@pytest.mark.parametrize("least", [0.25, 0.75])
def test_primary_transcript_that_just_meets_the_threshold_comes_first(bench, listener, least):
    bench.configure({"listener": {"min_stt_confidence": least, "max_transcripts": 2}})
    listener.transcripts = [("hello", least), ("yellow", least), ("aloe", 0.1)]

    for trace in (listener.hear(WAKE_WORD), send_recording(bench, **OTHER_FORMAT)):
        assert signal(trace, UTTERANCE).data["utterances"][:1] == ["hello"]


@clause("AUDIO-IN-1/5/emit-utterance")
@pytest.mark.parametrize("least", [None, 0.25], ids=["shipped", "lowered"])
def test_recording_is_transcribed_after_the_settings_change(bench, least):
    listener = Listener(bench)
    listener.transcripts = [("hello", 0.3 if least else 1.0)]
    if least:
        bench.configure({"listener": {"min_stt_confidence": least}})

    for _ in range(2):
        listener.save_settings({"listener": {"silence_end": 0.5}})
        signal(listener.hear(WAKE_WORD), UTTERANCE)

    assert signal(send_recording(bench, **OTHER_FORMAT), UTTERANCE).data["utterances"] == ["hello"]


@clause("AUDIO-IN-1/3/has-stt")
def test_recogniser_is_given_a_recording_in_its_own_format(bench, listener):
    recogniser = ScriptedRecogniser(bench)

    given = send_recording(bench, **OTHER_FORMAT).one(recogniser.asked).data

    assert VOICE in given["sounds"]
    assert (given["rate"], given["width"]) == (22050, 4)


@clause("AUDIO-IN-1/5/emit-utterance")
def test_transcript_of_a_fallback_that_the_service_is_handed_is_emitted(bench, listener):
    fallback = ScriptedRecogniser(bench, None, streams=True)
    listener.own_parts = lambda: {"fallback_stt": fallback.plugin_class()}
    listener.transcripts = []

    assert signal(listener.hear(WAKE_WORD), UTTERANCE).data["utterances"] == ["hello there"]
