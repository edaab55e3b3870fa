"""Converse turns and questions that outlast a limit, or one another."""

import time

import pytest

from thalovant_conformance.drivers.components import polled_skills
from thalovant_conformance.drivers.dialects.polls import listing

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("Handlers are timed alike for each id."),
    pytest.mark.in_process("it skips the time for which the handlers wait"),
    pytest.mark.needs("module:ovos_core.intent_services.dispatcher"),
]

COMPLETE, ERROR = "ovos.intent.handler.complete", "ovos.intent.handler.error"


def taking(core, seconds, **options):
    def work(skill):
        time.sleep(seconds)
        core.note("@returning")

    return polled_skills.conversing(core, work=work, **options)


def of_turn(core, turn):
    return core.everything().where(lambda message: message.context.get("turn") == turn)


@clause("CONVERSE-1/8/one-end-marker-after-handler")
def test_turn_of_several_minutes_ends_after_its_handler(core):
    core.configure({"intents": {"handler_timeout": 290}})
    skill = taking(core, 280)

    core.begin_saying("hello", **listing(skill))
    core.elapse(320)

    trace = core.everything()
    trace.in_order("@returning", trace.end)


@clause("PIPELINE-1/8.1/one-start-one-terminal")
@pytest.mark.parametrize("limit", [2, 1000])
def test_very_long_turn_has_one_terminal_event(core, limit):
    core.configure({"intents": {"handler_timeout": limit}})
    skill = taking(core, 400)

    core.begin_saying("hello", **listing(skill))
    core.elapse(410)

    assert len(core.everything().all(COMPLETE) + core.everything().all(ERROR)) == 1


@clause("PIPELINE-1/8.1/complete-on-return")
@pytest.mark.parametrize("seconds", [1, 310], ids=["brief", "very-long"])
def test_end_of_a_converse_turn_is_not_that_of_another_skills_handler(core, seconds):
    core.configure({"intents": {"handler_timeout": 1000}})
    other = core.skill().handles("work", lambda _: time.sleep(seconds + 10))
    core.stage(other)
    skill = taking(core, seconds)

    core.begin_saying("hello", **listing(skill))
    core.elapse(0.5)
    core.begin_saying("work", context={"turn": "other"})
    core.elapse(seconds + 20)

    trace = of_turn(core, "other")
    assert trace.one(COMPLETE).at - trace.one(other.topic).at == pytest.approx(seconds + 10, abs=1)


@clause("PIPELINE-1/8.1/complete-on-return")
def test_each_of_three_turns_in_a_row_completes_on_its_own_return(core):
    skill = taking(core, 2)

    for turn in range(3):
        core.begin_saying("hello", **listing(skill), context={"turn": turn})
        core.elapse(5)

    for trace in (of_turn(core, turn) for turn in range(3)):
        took = trace.one(COMPLETE).at - trace.one(polled_skills.HANDLED).at
        assert took == pytest.approx(2, abs=0.2)
