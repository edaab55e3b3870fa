"""The dispatches that the installed plugins make under reserved names, in whichever spelling."""

import pytest

from thalovant_conformance import probes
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


@pytest.mark.parametrize(
    "awaited",
    [
        False,
        pytest.param(True, marks=pytest.mark.in_process("it waits out an unanswered dispatch")),
    ],
    ids=["converse", "response"],
)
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


def start_through_older_entry(core, entry, said, **session):
    trace = core.say(said, pipeline=[entry], **session)
    if trace.all("ovos.intent.unmatched"):
        probes.guard("feature:older-entries", "this ovos-core knows no older name for an entry")
    return trace.one(START)


def test_owner_keeps_its_place_when_the_entry_has_its_older_name(core):
    owner = conversing(core)

    start = start_through_older_entry(core, "converse", "blue", **listing("newer.test", owner))

    assert start.handlers() == ["newer.test", owner.skill_id]


def test_common_query_adds_no_handler_when_the_entry_has_its_older_name(core):
    common_query.Contest(core)
    common_query.load_skill(core)

    start = start_through_older_entry(core, "common_qa", common_query.QUESTION, active=["a.test"])

    assert start.handlers() == ["a.test"]
