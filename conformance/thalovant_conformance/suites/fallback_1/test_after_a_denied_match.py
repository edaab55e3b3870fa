"""The pool, when an earlier stage's match was denied."""

import pytest

from thalovant_conformance.drivers.core import FALLBACK
from thalovant_conformance.drivers.dialects.denied_match import after_denied_match
from thalovant_conformance.drivers.dialects.polls import takers

pytestmark = pytest.mark.needs("session:converse_handlers")


@pytest.mark.clause("FALLBACK-1/5/blacklisted-skills-dropped")
def test_skill_stays_barred_though_a_denied_match_would_allow_it(core, fallback):
    barred, allowed = fallback(55), fallback(60)
    lifted = {"blacklisted_skills": ["other.test"]}

    trace = after_denied_match(
        core, f"{FALLBACK}-medium", "flibber", proposing=lifted, blacklisted_skills=[barred]
    )

    assert takers(trace, "fallback") == [allowed.id]
