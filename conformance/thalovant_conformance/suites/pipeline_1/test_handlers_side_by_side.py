"""Whose end a handler's end is taken for, when several have run or are running."""

import time

import pytest

from thalovant_conformance.drivers.actors.busy_skill import busy_skill
from thalovant_conformance.drivers.actors.candidates import Fallback
from thalovant_conformance.drivers.components import polled_skills
from thalovant_conformance.drivers.components.intent_context import entries, entry, write
from thalovant_conformance.drivers.dialects.polls import listing
from thalovant_conformance.drivers.dialects.stopping import stopped

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("Handlers are tracked alike for each id."),
    pytest.mark.in_process("it skips the time for which the handlers wait"),
    pytest.mark.needs("module:ovos_core.intent_services.dispatcher"),
]

COMPLETE, ERROR = "ovos.intent.handler.complete", "ovos.intent.handler.error"
END = "ovos.utterance.handled"


def of_turn(core, turn):
    return core.everything().where(lambda message: message.context.get("turn") == turn)


def blocking(core, skill, seconds):
    """Gives "work" to a handler of `skill` that takes its time."""
    claim = skill.handles("work", lambda _: time.sleep(seconds) or core.note("@returning"))
    core.stage(lambda said, *_: claim if said == ["work"] else None)


def assert_outer_marker_waited(core):
    trace = core.everything()
    later = trace.after(trace.one("@returning")).all(END)
    assert "outer" in [marker.context.get("turn") for marker in later]


def delays_of_namesakes(core, outcome, terminal):
    """Of three skills' handlers of one name, the second to start ends first and the third last."""
    claims = {
        str(n): core.skill().handles("work", lambda _, n=n: time.sleep(n) or outcome)
        for n in (6, 3, 9)
    }
    core.stage(lambda said, *_: claims[said[0]])
    for said in claims:
        core.begin_saying(said)
        core.elapse(0.5)
    core.elapse(10)
    trace = core.everything()
    return [
        trace.one(terminal, skill_id=claim.skill_id).at - trace.one(claim.topic).at
        for claim in claims.values()
    ]


@clause("PIPELINE-1/8.1/complete-on-return")
def test_namesakes_of_three_skills_each_complete_on_their_own_return(core):
    assert delays_of_namesakes(core, None, COMPLETE) == pytest.approx([6, 3, 9], abs=0.1)


@clause("PIPELINE-1/8.1/error-on-exception")
def test_namesakes_of_three_skills_each_fail_on_their_own_exception(core):
    delays = delays_of_namesakes(core, RuntimeError("boom"), ERROR)

    assert delays == pytest.approx([6, 3, 9], abs=0.1)


@clause("PIPELINE-1/6.5/outer-marker-waits-for-outer-handler")
@pytest.mark.parametrize("history", ["withdrawn", "repeated", "two-scopes"])
def test_marker_outlasts_a_fallback_of_a_skill_that_registered_again(core, history):
    skill = Fallback(core, 60)
    blocking(core, skill, 5)
    core.start()
    if history == "withdrawn":
        skill.deregister()
    skill.register(60, scope=core.session_id if history == "two-scopes" else "default")

    core.begin_saying("work", context={"turn": "outer"})
    core.elapse(1)
    core.begin_saying("flibber")
    core.elapse(10)

    core.everything().one(skill.ran, intent="fallback")
    assert_outer_marker_waited(core)


@clause("PIPELINE-1/8.1/complete-on-return")
def test_fallbacks_complete_after_one_of_them_withdrew_and_came_back(core):
    returning, steady = Fallback(core, 55), Fallback(core, 60)
    core.start()

    returning.deregister()
    core.say("flibber").one(COMPLETE, skill_id=steady.id)
    returning.register(55)
    core.say("flibber").one(COMPLETE, skill_id=returning.id)


@clause("PIPELINE-1/6.5/outer-marker-waits-for-outer-handler")
@pytest.mark.parametrize("said", ["stop", "stop everything"], ids=["targeted", "global"])
def test_marker_outlasts_a_stop_that_its_handler_does_not_obey(core, said):
    blocking(core, core.skill(), 5)
    other = busy_skill(core)

    core.begin_saying("work", context={"turn": "outer"})
    core.elapse(1)
    core.begin_saying(said, active=[other])
    core.elapse(10)

    assert stopped(core.everything())
    assert_outer_marker_waited(core)


@clause("PIPELINE-1/8.1/complete-on-return")
@pytest.mark.parametrize("path", ["converse", "fallback"])
def test_slow_polled_handler_completes_when_it_returns(core, path):
    load = polled_skills.conversing if path == "converse" else polled_skills.falling_back
    skill = load(core, work=lambda skill: time.sleep(8))

    core.begin_saying("flibber", **(listing(skill) if path == "converse" else {}))
    core.elapse(10)

    trace = core.everything()
    took = trace.one(COMPLETE, skill_id=skill.skill_id).at - trace.one(polled_skills.HANDLED).at
    assert took == pytest.approx(8, abs=0.2)


@clause("PIPELINE-1/6.5/blocking-handler-is-no-timeout")
@pytest.mark.parametrize("limit", [0, 1000])
def test_finished_converse_turn_sets_no_limit_on_the_skills_next_handler(core, limit):
    core.configure({"intents": {"handler_timeout": limit}})
    skill = polled_skills.conversing(core, files={"en-US/work.intent": "count sheep"})
    core.do(lambda: skill.register_intent_file("work.intent", lambda message: time.sleep(400)))
    core.say("hello", **listing(skill)).one(polled_skills.HANDLED)

    core.begin_saying("count sheep", context={"turn": "long"})
    core.elapse(410)

    of_turn(core, "long").none(ERROR)
    of_turn(core, "long").one(COMPLETE)


@clause("PIPELINE-1/8.1/one-start-one-terminal")
@pytest.mark.parametrize("outcome", [None, RuntimeError("boom")], ids=["returns", "raises"])
def test_limit_that_passes_after_the_end_adds_no_terminal_event(core, outcome):
    core.configure({"intents": {"handler_timeout": 2}})
    core.stage(core.skill().handles("work", outcome))

    core.say("hello")
    core.elapse(5)

    assert len(core.everything().all(COMPLETE) + core.everything().all(ERROR)) == 1


@clause("SESSION-2/2.6/handler-writes-collected-at-completion")
@pytest.mark.needs("session:intent_context")
def test_write_of_each_of_many_handlers_reaches_its_own_end_marker(core):
    def remember(dispatch):
        time.sleep(5)
        write(dispatch, {"room": entry(dispatch.data["utterance"])})

    core.stage(core.skill().handles("work", remember))
    # More than the 32 rounds whose sessions ovos-core remembers.
    rooms = [f"room-{n}" for n in range(34)]
    for room in rooms:
        core.begin_saying(room, session_id=room)
    core.elapse(10)

    found = {end.session["session_id"]: entries(end) for end in core.everything().all(END)}
    assert [room for room in rooms if found.get(room) != {"room": entry(room)}] == []
