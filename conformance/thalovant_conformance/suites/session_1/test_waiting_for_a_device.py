"""A skill that waits for the end of its speech, while several sessions are speaking."""

import pytest

from thalovant_conformance.drivers.dialects.polls import heard

clause = pytest.mark.clause
pytestmark = pytest.mark.in_process("its skill shares the core's store of sessions")


def start_speaking(core, *session_ids):
    from ovos_workshop.skills import OVOSSkill

    def speak(message):
        skill.speak("a long story", wait=60)
        core.note("@resumed", {"in": message.data["in"]})

    skill = core.load(OVOSSkill, files={})
    skill.add_event("test.speak", speak)
    for session_id in session_ids:
        core.begin_emit("test.speak", {"in": session_id}, session={"session_id": session_id})
        core.elapse(1)


def resumed_after_speech_ends(core, **context):
    topic = heard(core, "recognizer_loop:audio_output_end", "ovos.audio.output.ended")
    message = core.message(topic)
    message.context = context
    core.begin_emit(message)
    core.elapse(1)
    return [note.data["in"] for note in core.everything().all("@resumed")]


@clause("SESSION-1/3.1/state-keyed-on-session-id")
def test_end_of_speech_resumes_the_handler_of_its_own_session(core):
    start_speaking(core, core.session_id, "porch")

    resumed = [
        resumed_after_speech_ends(core, session={"session_id": session_id})
        for session_id in ("attic", "porch", core.session_id)
    ]

    assert resumed == [[], ["porch"], ["porch", core.session_id]]


@clause("SESSION-1/3.1/default-forms-treated-alike")
@pytest.mark.one_session("only the default session can go without its id")
@pytest.mark.parametrize(
    "context",
    [{}, {"session": {}}, {"session": {"session_id": "default"}}],
    ids=["absent", "empty", "explicit"],
)
def test_end_of_speech_counts_in_each_form_of_the_default_session(core, context):
    start_speaking(core, "default", "porch")

    assert resumed_after_speech_ends(core, **context) == ["default"]
