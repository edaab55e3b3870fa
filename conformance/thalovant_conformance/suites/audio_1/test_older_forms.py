"""Requests in the forms that ovos-workshop sends beside the spec's, and their answers."""

import pytest

from thalovant_conformance.drivers.components.audio import FINISHED
from thalovant_conformance.drivers.dialects.spellings import signal, signals

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("As shipped, the service speaks for `default` alone."),
    pytest.mark.any_spelling("The plain requests judge the topics."),
]


@clause("AUDIO-1/4.4/listen-after-output-ended")
def test_question_that_says_so_in_both_ways_reopens_the_microphone(audio):
    audio.speak("one. two", {"listen": True, "expect_response": True})

    trace = audio.play_out()

    ended, listen = signal(trace, "ovos.audio.output.ended"), signal(trace, "ovos.mic.listen")
    trace.in_order(trace.one(FINISHED, sound="two"), ended, listen)


@clause("AUDIO-1/5.3/is-speaking-is-answered")
def test_answer_on_any_topic_follows_the_playback(bench, audio):
    def answers():
        trace = bench.emit(audio.message("ovos.audio.is_speaking"))
        return {message.data["speaking"] for message in trace if "speaking" in message.data}

    assert answers() == {False}
    audio.speak("long story")
    assert answers() == {True}
    audio.play_out()
    assert answers() == {False}


@clause("AUDIO-1/4.1/queued-sound-listen")
def test_queued_sound_that_does_not_ask_leaves_the_microphone_shut(audio):
    audio.queue("chime")

    trace = audio.play_out()

    trace.one(FINISHED, sound="chime")
    assert not signals(trace, "ovos.mic.listen")
