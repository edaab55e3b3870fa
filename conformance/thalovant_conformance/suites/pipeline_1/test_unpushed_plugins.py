"""The dispatches that the installed plugins make under reserved names, in whichever spelling."""

import pytest

from thalovant_conformance.drivers.components import common_query
from thalovant_conformance.drivers.components.polled_skills import conversing
from thalovant_conformance.drivers.dialects.polls import listing

pytestmark = [
    pytest.mark.clause("PIPELINE-1/7.1/push-suppressed-for-non-activating-names"),
    pytest.mark.needs("session:active_handlers", "module:ovos_core.intent_services.dispatcher"),
    pytest.mark.one_session("The push is decided alike for each id."),
]

#: It has the session of the dispatch, whose own topic differs from stack to stack.
START = "ovos.intent.handler.start"


@pytest.mark.parametrize("awaited", [False, True], ids=["converse", "response"])
def test_owner_that_takes_a_follow_up_keeps_its_place(core, awaited):
    owner = conversing(core)
    wait = {"awaiting": owner} if awaited else {}

    trace = core.say("blue", **listing("newer.test", owner), **wait)

    assert trace.one(START).handlers() == ["newer.test", owner.skill_id]


def test_answer_to_a_common_query_adds_no_handler(core):
    common_query.Contest(core)
    common_query.load_skill(core)

    trace = core.say(common_query.QUESTION, active=["other.test"])

    assert trace.one(START).handlers() == ["other.test"]
