"""Handlers and match calls that outlast the next utterance."""

import time

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.dialects import default_session
from thalovant_conformance.drivers.dialects.outcomes import asked

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("Handlers and match calls are tracked alike for each id.")

COMPLETE, ERROR = "ovos.intent.handler.complete", "ovos.intent.handler.error"
END = "ovos.utterance.handled"

limits_handlers = pytest.mark.needs("module:ovos_core.intent_services.dispatcher")


@clause("PIPELINE-1/8.2/trio-payload")
@pytest.mark.parametrize("owners", ["one-skill", "two-skills"])
@pytest.mark.in_process("it skips the time for which a handler waits")
def test_older_handler_that_ends_first_is_the_one_reported(core, owners):
    first = core.skill()
    second = first if owners == "one-skill" else core.skill()
    older = first.handles("work", lambda _: time.sleep(2), samples=["older"])
    name = "play" if second is first else "work"
    newer = second.handles(name, lambda _: time.sleep(5), samples=["newer"])

    core.begin_saying("older").wait_for(first.ran)
    ends = core.say("newer").all(COMPLETE)

    reported = [f"{end.data['skill_id']}:{end.data['intent_name']}" for end in ends]
    assert reported == [older.topic, newer.topic]


@clause("PIPELINE-1/4.4/timeout-skips-plugin")
def test_plugin_that_keeps_overrunning_never_costs_an_utterance(core):
    core.configure({"intents": {"match_timeout": 1}})
    core.stage(lambda *_: time.sleep(100))
    claim = core.skill().handles("next")
    core.stage(claim)

    for session_id in [core.session_id, *(core.fresh("room") for _ in range(6))]:
        for _ in range(2):
            core.say("hello", session_id=session_id).one(claim.topic)


@clause("PIPELINE-1/8/trio-is-forward-of-dispatch")
def test_error_of_the_older_of_two_runs_is_routed_like_its_own_dispatch(core):
    def work(message):
        time.sleep(1.5)
        return RuntimeError("boom") if message.data["utterance"] == "older" else None

    core.stage(core.skill().handles("work", work))
    older = core.begin_saying("older", context={"source": "older-client"})
    core.elapse(0.25)
    core.say("newer", context={"source": "newer-client"})

    assert older.finish().one(ERROR).context["destination"] == "older-client"


@clause("PIPELINE-1/6.5/accepts-utterances-while-handler-runs")
def test_handler_that_ends_during_the_next_match_call_costs_no_utterance(core):
    older = core.skill().handles("work", lambda _: time.sleep(2))
    newer = core.skill().handles("play")
    core.stage(lambda said, *_: older if said == ["older"] else time.sleep(4) or newer)
    core.begin_saying("older").wait_for(f"@{older.skill_id}.ran")

    core.say("newer").one(newer.topic)


@clause("PIPELINE-1/6.2/plugins-called-in-order")
def test_plugin_is_asked_while_it_still_weighs_the_last_utterance(core):
    slow, second = core.stage(lambda *_: time.sleep(3)), core.stage()
    older = core.begin_saying("older")
    core.elapse(1)
    core.say("newer")

    newer = older.finish().where(lambda message: message.data.get("utterances") == ["newer"])

    assert asked(newer) == [slow.id, second.id]


@clause("PIPELINE-1/6.5/outer-marker-waits-for-outer-handler")
def test_marker_waits_though_another_handler_of_the_skill_raises(core):
    skill = core.skill()
    older = skill.handles("work", lambda _: time.sleep(5) or core.note("@returning"))
    newer = skill.handles("fail", RuntimeError("boom"))
    core.stage(lambda said, *_: older if said == ["older"] else newer)
    outer = core.begin_saying("older", context={"turn": "outer"})
    core.elapse(1)
    core.begin_saying("newer", context={"turn": "inner"})
    core.elapse(10)

    trace = outer.finish()

    early = trace.before(trace.one("@returning")).all(END)
    assert "outer" not in [marker.context["turn"] for marker in early]


@clause("PIPELINE-1/8.3/handler-timeout-emits-error")
@limits_handlers
def test_second_overrun_is_an_error_though_the_first_returns_late(core):
    core.configure({"intents": {"handler_timeout": 4}})
    core.stage(core.skill().handles("work", lambda _: time.sleep(5)))
    for turn in ("older", "newer"):
        core.begin_saying("hello", context={"turn": turn})
        core.elapse(3)
    core.elapse(10)

    errors = core.everything().all(ERROR)

    assert [error.context["turn"] for error in errors] == ["older", "newer"]


@clause("PIPELINE-1/6.1/context-decrement-once-per-round")
@pytest.mark.needs("session:intent_context")
def test_overlapping_rounds_on_the_stored_session_each_take_a_turn(core):
    if not default_session.is_merged_on_arrival():
        probes.guard(
            "feature:default-merge", "this ovos-core merges no default session: upgrade it"
        )
    core.stage(lambda said, *_: time.sleep(3) if said == ["slow"] else None)
    counted = {"topic": {"value": "tea", "turns_remaining": 9}}
    core.say("hello", session_id="default", intent_context=counted)
    slow = core.begin_saying("slow", session_id="default")
    core.elapse(1)
    core.say("quick", session_id="default")
    slow.finish()

    left = core.say("hello", session_id="default").end.session["intent_context"]

    assert left["topic"]["turns_remaining"] == 5


@clause("PIPELINE-1/9.5/exactly-one-end-marker")
@limits_handlers
@pytest.mark.in_process("it skips the time for which the handlers wait")
def test_each_of_many_rounds_under_way_at_once_ends(core):
    core.stage(core.skill().handles("work", lambda _: time.sleep(5)))
    # ovos-core remembers the sessions of 32 rounds.
    for room in range(34):
        core.begin_saying("hello", session_id=f"room-{room}")
    core.elapse(10)

    assert len(core.everything().all(END)) == 34
