"""Trial matches that overhear a late pong."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.dialects.polls import converse_pings, heard, listing

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("Pongs are told apart alike for each id.")

REQUEST = "intent.service.intent.get"


def named_by_trial(core, *listed):
    if not heard(core, REQUEST, ""):
        probes.guard(f"topic:{REQUEST}", "this core offers no trial match")
    data = {"utterance": "second", "lang": "en-US"}
    trace = core.emit(REQUEST, data, session=core.session(**listing(*listed)))
    if not converse_pings(trace):
        probes.guard(f"topic:{REQUEST}", "this core's trial match holds no poll")
    return (trace.one(off_spec("intent.service.intent.reply")).data["intent"] or {}).get("skill_id")


@clause("CONVERSE-1/4.1/tie-goes-to-head")
def test_tie_goes_to_the_head_though_it_refused_another_utterance(core, owner):
    head, tail = owner(None), owner(True)
    core.say("first", **listing(head), session_id=core.fresh("room"))
    head.answers(False, stale=True)
    head.answers(True, after=0.1)

    assert named_by_trial(core, (head, 5), (tail, 5)) == head.id


@clause("CONVERSE-1/4.2/ceiling-selects-from-pongs-in-hand")
def test_owner_that_only_claimed_another_utterance_has_declined_at_the_ceiling(core, owner):
    laggard, silent, willing = owner(None), owner(None), owner(True, after=0.1)
    core.say("first", **listing(laggard), session_id=core.fresh("room"))
    laggard.answers(True, stale=True)

    assert named_by_trial(core, laggard, silent, willing) == willing.id
