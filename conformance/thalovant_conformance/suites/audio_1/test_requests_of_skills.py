"""A real skill's requests, in whichever spelling it sends them, on their way to the loudspeaker."""

import pytest

from thalovant_conformance.drivers.components.audio import CUT, FINISHED, AudioOutput, sounds
from thalovant_conformance.suites.audio_1.test_skills import skill_that

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.needs("ovos-workshop"),
    pytest.mark.one_session("The loudspeaker serves `default`."),
    pytest.mark.any_spelling("The service's own tests judge the topics."),
]


@pytest.fixture
def audio(bench):
    return AudioOutput(bench)


def go(bench, audio):
    return bench.begin_emit(audio.message("test.go")).so_far


@clause("AUDIO-1/4.1/queued-sounds-are-supported")
def test_sound_that_a_skill_queues_is_played(bench, audio):
    skill_that(bench, lambda skill: skill.play_audio(audio.file("chime")))

    go(bench, audio)

    assert sounds(audio.play_out(), FINISHED) == ["chime"]


@clause("AUDIO-1/4.2/instant-sound-plays-at-once")
def test_instant_sound_of_a_skill_starts_during_speech(bench, audio):
    skill_that(bench, lambda skill: skill.play_audio(audio.file("chime"), instant=True))
    audio.speak("hello")

    assert sounds(go(bench, audio)) == ["chime"]


@clause("AUDIO-1/6/stop-cuts-playback")
def test_stop_signal_of_a_skill_cuts_the_speech(bench, audio):
    skill_that(bench, lambda skill: skill.send_stop_signal())
    audio.speak("hello")

    go(bench, audio)

    assert sounds(audio.play_out(), CUT) == ["hello"]
