"""Skills and the orchestrator, with and without an audio service."""

import pytest

from thalovant_conformance.drivers.base import skills
from thalovant_conformance.drivers.components.audio import FINISHED, AudioOutput, sounds, wav
from thalovant_conformance.drivers.dialects.spellings import signal

pytestmark = pytest.mark.needs("ovos-workshop")

each_listener = pytest.mark.parametrize("session_id", ["default", "satellite"])


def skill_that(bench, act):
    """A real skill that does `act` on `test.go`, and notes when that has returned."""
    from ovos_workshop.skills import OVOSSkill

    def handle(message):
        act(skill)
        bench.note("@returned")

    skill = skills.load(bench, OVOSSkill, files={})
    skill.add_event("test.go", handle)
    return skill


@pytest.mark.clause("AUDIO-1/2/pipeline-works-without-audio")
@pytest.mark.needs("module:ovos_core.intent_services.service")
@each_listener
def test_turn_ends_at_once_with_nobody_to_say_it(core, session_id):
    from ovos_workshop.skills import OVOSSkill

    skill = core.load(OVOSSkill, files={"en-US/greet.intent": "greet my zebra"})
    core.do(lambda: skill.register_intent_file("greet.intent", lambda message: skill.speak("hi")))

    trace = core.say("greet my zebra", session_id=session_id)

    speech = signal(trace, "ovos.utterance.speak")
    assert trace.after(speech).some("ovos.utterance.handled")[0].at - speech.at < 1


@pytest.mark.clause("AUDIO-1/2/handler-does-not-wait-for-playback")
def test_handler_returns_while_its_speech_plays(bench, audio):
    skill_that(bench, lambda skill: skill.speak("long story"))

    bench.emit("test.go", session={"session_id": "default"})

    audio.play_out().in_order("@returned", FINISHED)


@pytest.mark.clause(
    "PIPELINE-1/9.6/output-keeps-speech-order", "PERSONA-1/8.1/output-keeps-speak-order"
)
def test_responses_of_one_handler_are_said_in_order(bench):
    audio = AudioOutput(bench)
    lines = ["zebra", "a much longer line", "moose"]
    skill_that(bench, lambda skill: [skill.speak(line) for line in lines])

    bench.emit("test.go", session={"session_id": "default"})

    assert sounds(audio.play_out()) == lines


def sources_sent(bench, topic, session_id, **options):
    path = bench.folder / "chime.wav"
    path.write_bytes(wav("chime"))
    skill_that(bench, lambda skill: skill.play_audio(str(path), **options))

    request = signal(bench.emit("test.go", session={"session_id": session_id}), topic)

    return [key for key in ("uri", "audio") if key in request.data]


@pytest.mark.clause("AUDIO-1/4.1/queue-has-one-source")
@each_listener
def test_skill_queues_a_sound_from_one_source(bench, session_id):
    assert len(sources_sent(bench, "ovos.audio.queue", session_id)) == 1


@pytest.mark.clause("AUDIO-1/4.2/play-sound-has-one-source")
@each_listener
def test_skill_plays_a_sound_from_one_source(bench, session_id):
    assert len(sources_sent(bench, "ovos.audio.play_sound", session_id, instant=True)) == 1
