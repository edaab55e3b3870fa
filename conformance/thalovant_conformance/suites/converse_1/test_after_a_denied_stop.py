"""Converse is asked after the stop stage, whose match the session's denylist has dropped."""

import pytest

from thalovant_conformance.drivers.core import CONVERSE, STOP
from thalovant_conformance.drivers.dialects.polls import listing, takers

clause = pytest.mark.clause
pytestmark = pytest.mark.needs("session:converse_handlers", "session:response_mode")

STAGES = [f"{STOP}-high", CONVERSE]
# The second entry is what older cores call the global stop.
DENIED = {"pipeline": STAGES, "blacklisted_intents": [f"{STOP}:global_stop", "stop:global"]}


@clause("CONVERSE-1/4.1/live-holder-gets-response")
def test_holder_gets_the_words_of_a_denied_stop(core, owner):
    holder = owner()

    trace = core.say("stop everything", **listing(holder), awaiting=holder, **DENIED)

    assert takers(trace, "response") == [holder.id]


@clause("CONVERSE-1/4.1/eligible-set-is-converse-handlers")
def test_owner_is_a_candidate_for_the_words_of_a_denied_stop(core, owner):
    skill = owner(True)

    trace = core.say("stop everything", **listing(skill), **DENIED)

    assert takers(trace, "converse") == [skill.id]
