"""A pong that outlasts its round, and a broadcast that the bus mirrors."""

import pytest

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


@pytest.mark.clause("STOP-1/3.1/one-broadcast-per-global-stop")
@pytest.mark.any_spelling("which topic carries the broadcast is judged on its own")
def test_subscriber_hears_one_broadcast_with_the_mirrored_copies_counted(core):
    signal(core.say("stop everything"), "ovos.stop")
