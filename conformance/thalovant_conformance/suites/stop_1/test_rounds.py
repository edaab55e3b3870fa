"""A pong that outlasts its round."""

import pytest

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
