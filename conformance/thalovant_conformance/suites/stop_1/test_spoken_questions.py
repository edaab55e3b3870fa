"""A stop that follows a question which has been spoken to its end."""

import pytest

from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.dialects.polls import heard


@pytest.mark.clause("STOP-1/5.3/skills-obey-broadcast")
@pytest.mark.in_process("its skill shares the core's store of sessions")
def test_broadcast_ends_a_question_that_has_just_been_spoken(core):
    from ovos_workshop.skills import OVOSSkill

    def ask(message):
        core.note("@answer", {"is": skill.get_response("which colour")})

    skill = core.load(OVOSSkill, files={})
    skill.add_event("test.ask", ask)
    asking = core.begin_emit("test.ask", session=core.session())
    asking.wait_for(off_spec("skill.converse.get_response.enable"))
    core.elapse(1)
    spoken = heard(core, "recognizer_loop:audio_output_end", "ovos.audio.output.ended")

    for topic in (spoken, "ovos.stop"):
        core.begin_emit(topic, session=core.session())
        core.elapse(2)

    assert [answer.data["is"] for answer in core.everything().all("@answer")] == [None]
