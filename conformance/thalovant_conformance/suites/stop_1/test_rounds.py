"""What a stop does beside other rounds, other sessions and the older topics."""

import pytest

from thalovant_conformance.drivers.actors.busy_skill import STOPPING, busy_skill
from thalovant_conformance.drivers.dialects.polls import listing
from thalovant_conformance.drivers.dialects.spellings import signal
from thalovant_conformance.drivers.dialects.stopping import stopped

pytestmark = pytest.mark.one_session("Pongs are counted alike for each id.")


@pytest.mark.clause("STOP-1/4.2/late-pongs-ignored")
@pytest.mark.in_process("it times a pong to fall into the next poll")
def test_late_pong_does_not_count_in_the_next_round(core):
    newer, late = core.skill(can_stop=None), core.skill(can_stop=None)
    late.answers_stop_poll({"skill_id": late.id, "can_handle": True}, after=2.2)

    for _ in range(2):
        core.begin_saying("stop", active=[newer, late])
        core.elapse(2)

    assert stopped(core.everything()) == [newer.id] * 2


@pytest.mark.clause("STOP-1/4.3/other-sessions-untouched")
@pytest.mark.in_process("it skips the time for which the skill waits")
def test_saying_stop_leaves_the_question_that_another_session_is_asked(core):
    skill = busy_skill(core, sessions=[core.session_id, "elsewhere"])
    skill.add_event("test.ask", lambda message: core.note("@answer", {"is": skill.get_response()}))
    core.begin_emit("test.ask", session=core.session(session_id="elsewhere"))
    core.elapse(1)

    core.begin_saying("stop", active=[skill]).wait_for(STOPPING)
    core.elapse(2)
    core.begin_saying("blue", session_id="elsewhere", **listing(skill), awaiting=skill)
    core.elapse(2)

    assert [answer.data["is"] for answer in core.everything().all("@answer")] == ["blue"]


@pytest.mark.clause("STOP-1/3.1/one-broadcast-per-global-stop")
@pytest.mark.any_spelling("which topic carries the broadcast is judged on its own")
def test_subscriber_hears_one_broadcast_with_the_mirrored_copies_counted(core):
    signal(core.say("stop everything"), "ovos.stop")
