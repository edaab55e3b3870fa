"""Skills and the orchestrator, with and without an audio service."""

import pytest

from thalovant_conformance.drivers.base import skills
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.components.audio import FINISHED, AudioOutput, sounds, wav
from thalovant_conformance.drivers.components.polled_skills import published
from thalovant_conformance.drivers.dialects.spellings import sent_as, signal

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


@pytest.mark.clause("AUDIO-1/2/pipeline-works-without-audio")
@pytest.mark.needs("module:ovos_core.intent_services.service")
@each_listener
def test_handler_is_seen_to_complete_with_nobody_to_say_it(core, session_id):
    from ovos_workshop.skills import OVOSSkill

    skill = core.load(OVOSSkill, files={"en-US/greet.intent": "greet my zebra"})
    core.do(lambda: skill.register_intent_file("greet.intent", lambda message: skill.speak("hi")))

    trace = core.say("greet my zebra", session_id=session_id)

    # In the start's spelling, or the skill's own signal would stand in for the orchestrator's.
    start = sent_as(trace, "ovos.intent.handler.start")
    complete = start.replace(".start", ".complete")
    trace.in_order(trace.one(start), trace.one(complete))


@pytest.mark.clause("AUDIO-1/2/handler-does-not-wait-for-playback")
@pytest.mark.needs("module:ovos_core.intent_services.service")
@pytest.mark.one_session("Both kinds of session wait alike.")
def test_answer_reaches_the_handler_with_nobody_to_say_the_question(core):
    from ovos_workshop.skills import OVOSSkill

    def ask(message):
        core.note("@answered", {"answer": skill.get_response("which tea", num_retries=0)})

    skill = core.load(OVOSSkill, files={"en-US/brew.intent": "brew my tea"})
    core.do(lambda: skill.register_intent_file("brew.intent", ask))
    asking = core.begin_saying("brew my tea")
    core.cleanup.callback(asking.finish)
    core.elapse(4)
    core.note("@answering")

    core.say("green", active=[skill], conversing=[skill], awaiting=skill)

    answered = asking.wait_for("@answered")
    held_up = answered.at - core.everything().one("@answering").at > 5
    assert not held_up, "the handler waits for the end of speech that nobody plays"


@pytest.mark.clause("AUDIO-1/2/handler-does-not-wait-for-playback")
@pytest.mark.needs("module:ovos_core.intent_services.service")
@pytest.mark.one_session("The speech is the device's.")
@pytest.mark.parametrize("name", ["hello-world", "parrot"])
def test_published_skills_handlers_return_while_their_speech_plays(core, name):
    audio = AudioOutput(core)
    core.session_id = "default"
    skill = published(core, f"ovos-skill-{name}")
    own = f"{skill.skill_id}:"
    said = {"utterance": "hello world", "sentence": "hello", "lang": "en-US"}
    held = []

    for topic in sorted({topic for topic, _ in skill.events if topic.startswith(own)}):
        trace = core.emit(topic, said, skill_id=skill.skill_id, session={"session_id": "default"})
        ends = trace.all(off_spec("mycroft.skill.handler.complete"))
        if ends and trace.before(ends[-1]).all(FINISHED):
            held.append(topic.removeprefix(own))
        audio.play_out()

    core.everything().some(FINISHED)
    core.everything().some(off_spec("mycroft.skill.handler.complete"))
    assert held == []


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
