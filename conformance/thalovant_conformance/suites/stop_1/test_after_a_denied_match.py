"""The target of a stop, when an earlier stage's match was denied."""

import pytest

from thalovant_conformance.drivers.core import STOP
from thalovant_conformance.drivers.dialects.denied_match import after_denied_match
from thalovant_conformance.drivers.dialects.stopping import stopped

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
