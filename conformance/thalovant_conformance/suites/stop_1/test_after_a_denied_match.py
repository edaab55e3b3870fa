"""The target of a stop, when an earlier stage's match was denied."""

import time

import pytest

from thalovant_conformance.drivers.core import STOP
from thalovant_conformance.drivers.dialects.denied_match import after_denied_match, stamped
from thalovant_conformance.drivers.dialects.stopping import EVERYONE, stop_of, stopped

clause = pytest.mark.clause
pytestmark = pytest.mark.needs("session:response_mode")

HIGH = f"{STOP}-high"


@clause("STOP-1/6.3/blacklisted-skill-never-targeted")
def test_skill_stays_barred_though_a_denied_match_would_allow_it(core):
    older, barred = core.skill(can_stop=True), core.skill(can_stop=True)
    lifted = {"blacklisted_skills": ["other.test"]}

    trace = after_denied_match(
        core, HIGH, "stop", proposing=lifted, active=[barred, older], blacklisted_skills=[barred]
    )

    assert stopped(trace) == [older.id]


@clause("STOP-1/4.1/response-mode-holder-is-first-candidate")
def test_holder_comes_first_though_a_denied_match_would_end_its_wait(core):
    holder, newer = core.skill(can_stop=True), core.skill(can_stop=True)

    trace = after_denied_match(
        core,
        HIGH,
        "stop",
        proposing={"response_mode": None, "utterance_states": {}},
        active=[newer, holder],
        awaiting=holder,
    )

    assert stopped(trace) == [holder.id]


@clause("STOP-1/4.1/only-own-entry-is-global-stop")
def test_stop_is_global_though_a_denied_match_would_list_a_skill(core):
    added = {"active_handlers": stamped(core.skill(can_stop=True).id, STOP)}

    trace = after_denied_match(core, HIGH, "stop", proposing=added, active=[STOP])

    assert stopped(trace) == [EVERYONE]


@clause("STOP-1/4.1/tie-goes-to-head")
def test_tie_goes_to_the_head_though_a_denied_match_would_raise_the_tail(core):
    head, tail = core.skill(can_stop=True), core.skill(can_stop=True)
    raised = {"active_handlers": stamped(tail.id, head.id)}

    trace = after_denied_match(core, HIGH, "stop", proposing=raised, active=[(head, 5), (tail, 5)])

    assert stopped(trace)[:1] == [head.id]


@clause("STOP-1/6.1/target-response-mode-cleared")
def test_window_closes_though_a_denied_match_would_give_it_to_another(core):
    holder, other = core.skill(can_stop=True), core.skill(can_stop=False)
    window = {"skill_id": other.id, "expires_at": time.time() + 600}
    moved = {"response_mode": window, "utterance_states": {}}

    trace = after_denied_match(
        core, HIGH, "stop", proposing=moved, active=[holder], awaiting=holder
    )

    still_open = "response_mode" in stop_of(trace, holder.id).session
    assert not still_open
