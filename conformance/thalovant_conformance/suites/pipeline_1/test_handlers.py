"""Handler events, and handlers that take their time (sections 6.5 and 8)."""

import time

import pytest

from thalovant_conformance.drivers.actors.stage import Claim
from thalovant_conformance.drivers.base.topics import off_spec

clause = pytest.mark.clause
needs = pytest.mark.needs

START, COMPLETE, ERROR = (f"ovos.intent.handler.{e}" for e in ("start", "complete", "error"))
END = "ovos.utterance.handled"
BOOM = RuntimeError("boom")

either_ending = pytest.mark.parametrize(
    ("outcome", "terminal"), [(None, COMPLETE), (BOOM, ERROR)], ids=["returns", "raises"]
)
limits_handlers = needs("module:ovos_core.intent_services.dispatcher")


def handling(core, handler=None):
    """Give every utterance to `handler`."""
    claim = core.skill().handles("first", handler)
    core.stage(claim)
    return claim


def taking(seconds, outcome=None):
    return lambda message: time.sleep(seconds) or outcome


def remembering(outcome=None):
    def handler(message):
        from ovos_bus_client.session import SessionManager

        session = SessionManager.get(message)
        session.intent_context = {"drink": {"value": "tea"}}
        message.context["session"] = session.serialize()
        return outcome

    return handler


@clause("PIPELINE-1/8.1/start-before-handler")
def test_start_comes_before_the_handler(core):
    claim = handling(core)

    trace = core.say("hello")

    trace.in_order(START, f"@{claim.skill_id}.ran")


@clause("PIPELINE-1/8.1/complete-on-return")
def test_complete_comes_when_the_handler_returns(core):
    claim = handling(core, taking(3))

    trace = core.say("hello")

    assert trace.one(COMPLETE).at - trace.one(claim.topic).at == pytest.approx(3, abs=0.1)


@clause("PIPELINE-1/8.1/complete-on-return")
@pytest.mark.parametrize("room", ["same", "other"], ids=["same-session", "other-session"])
def test_overlapping_runs_each_complete_on_their_own_return(core, room):
    claim = handling(core, taking(3))
    first = core.begin_saying("hello", context={"run": 1})
    core.elapse(1)
    core.say("hello", context={"run": 2}, session_id=core.session_id if room == "same" else "hall")

    trace = first.finish()

    began = {dispatch.context["run"]: dispatch.at for dispatch in trace.some(claim.topic)}
    took = {e.context["run"]: e.at - began[e.context["run"]] for e in trace.some(COMPLETE)}
    assert took == pytest.approx({1: 3, 2: 3}, abs=0.1)


@clause("PIPELINE-1/8.1/error-on-exception")
def test_error_comes_when_the_handler_raises(core):
    claim = handling(core, taking(3, BOOM))

    trace = core.say("hello")

    assert trace.one(ERROR).at - trace.one(claim.topic).at == pytest.approx(3, abs=0.1)
    trace.none(COMPLETE)


@clause("PIPELINE-1/8.1/one-start-one-terminal")
@pytest.mark.parametrize(
    "handler", [None, BOOM, taking(3)], ids=["returns", "raises", "returns-too-late"]
)
def test_one_start_and_one_terminal_event(core, handler):
    core.configure({"intents": {"handler_timeout": 2}})
    handling(core, handler)

    trace = core.say("hello")

    trace.one(START)
    assert len(trace.all(COMPLETE) + trace.all(ERROR)) == 1


@clause("PIPELINE-1/8.1/one-start-one-terminal")
def test_overlapping_runs_each_have_their_events(core):
    handling(core, taking(1))

    first = core.begin_saying("hello", context={"run": 1})
    core.elapse(0.25)
    core.say("hello", context={"run": 2})
    trace = first.finish()

    for topic in (START, COMPLETE):
        assert sorted(event.context["run"] for event in trace.all(topic)) == [1, 2]


@clause("PIPELINE-1/8.2/trio-payload")
@either_ending
def test_events_name_the_dispatch(core, outcome, terminal):
    claim = handling(core, outcome)

    trace = core.say("hello")

    for topic in (START, terminal):
        trace.one(topic, skill_id=claim.skill_id, intent_name=claim.intent)


@clause("PIPELINE-1/8.2/error-has-exception")
def test_error_describes_the_exception(core):
    handling(core, BOOM)

    exception = core.say("hello").one(ERROR).data["exception"]

    assert isinstance(exception, str)
    assert "boom" in exception


@clause("PIPELINE-1/8.2/error-has-exception")
def test_exception_without_a_text_is_still_described(core):
    handling(core, RuntimeError())

    assert any(map(str.isalpha, core.say("hello").one(ERROR).data["exception"]))


@clause("PIPELINE-1/8/trio-is-forward-of-dispatch")
@either_ending
def test_events_are_forwards_of_the_dispatch(core, outcome, terminal):
    claim = handling(core, outcome)

    trace = core.say("hello", context={"trace": "kept"})

    for topic in (START, terminal):
        for key in ("source", "destination", "trace"):
            assert trace.one(topic).context[key] == trace.one(claim.topic).context[key]


@clause("PIPELINE-1/8/start-carries-dispatch-session")
def test_start_has_the_dispatchs_session(core):
    claim = handling(core, remembering())

    trace = core.say("hello", site_id="attic")

    assert trace.one(START).session == trace.one(claim.topic).session


@clause("PIPELINE-1/8/terminal-carries-synced-session")
@needs("session:intent_context")
@either_ending
def test_terminal_event_has_the_handlers_edits(core, outcome, terminal):
    handling(core, remembering(outcome))

    assert core.say("hello").one(terminal).session["intent_context"]["drink"]["value"] == "tea"


@clause("PIPELINE-1/6.1/handled-follows-handler-end")
@either_ending
def test_end_marker_follows_the_terminal_event(core, outcome, terminal):
    handling(core, taking(3, outcome))

    trace = core.say("hello")

    trace.in_order(terminal, trace.end)
    assert trace.end.at == trace.one(terminal).at
    between = trace.after(trace.one(terminal)).before(trace.end)
    between.none("ovos.intent.*", "ovos.utterance.*")


@clause("PIPELINE-1/8.3/handler-timeout-emits-error")
@limits_handlers
def test_overrun_is_an_error(core):
    core.configure({"intents": {"handler_timeout": 2}})
    handling(core, taking(5))

    assert "time" in core.say("hello").one(ERROR).data["exception"].lower()


@clause("PIPELINE-1/8.3/handler-timeout-then-handled")
@limits_handlers
def test_overrun_ends_the_turn(core):
    core.configure({"intents": {"handler_timeout": 2}})
    handling(core, taking(5))

    trace = core.say("hello")

    trace.in_order(START, ERROR, trace.end)
    assert trace.end.at == trace.one(ERROR).at


@clause("PIPELINE-1/8.3/no-redispatch")
@pytest.mark.parametrize("fault", ["raises", "hangs", "absent"])
def test_failed_dispatch_is_not_retried(core, fault):
    core.configure({"intents": {"handler_timeout": 2}})
    if fault == "absent":
        claim = core.stage(Claim("gone.test", "first")).answer
    else:
        claim = handling(core, BOOM if fault == "raises" else taking(5))

    core.say("hello")
    core.elapse(60)

    core.everything().one(claim.topic)


@clause("PIPELINE-1/6.5/blocking-handler-is-no-timeout")
def test_long_handler_is_left_to_finish(core):
    claim = handling(core, taking(60))

    trace = core.say("hello")

    trace.none(ERROR)
    assert trace.end.at - trace.one(claim.topic).at >= 60


@clause("PIPELINE-1/6.5/accepts-utterances-while-handler-runs")
@pytest.mark.parametrize("room", ["same", "other"])
def test_utterance_is_served_while_a_handler_runs(core, rival, room):
    slow = core.skill().handles("first", taking(60))
    core.stage(lambda utterances, lang, message: slow if utterances == ["slow"] else rival)

    first = core.begin_saying("slow")
    trace = core.say("quick", session_id=core.session_id if room == "same" else "elsewhere")

    assert trace.one(rival.topic).at - first.finish().one(slow.topic).at < 60
    trace.one(f"@{rival.skill_id}.ran")


class TestQuestion:
    """A handler asks, gets its answer in a second utterance, and returns five seconds later."""

    @pytest.fixture
    def dialogue(self, core):
        skill = core.skill()

        def ask(message):
            core.note("@answer", {"is": skill.shell.get_response()})
            time.sleep(5)
            core.note("@returning")

        claim = skill.handles("first", ask)
        core.stage(lambda utterances, lang, message: claim if utterances == ["ask me"] else None)

        def hold():
            outer = core.begin_saying("ask me", context={"turn": "outer"})
            session = outer.wait_for(off_spec("skill.converse.get_response.enable")).raw_context
            core.begin_saying("blue", session=session.get("session"), context={"turn": "inner"})
            trace = outer.finish()
            trace.one("@answer", **{"is": "blue"})
            return trace

        return hold

    def of(self, trace, topic, turn):
        return [message for message in trace.all(topic) if message.context.get("turn") == turn]

    @clause("PIPELINE-1/6.5/nested-utterance-has-own-lifecycle")
    def test_answer_is_a_lifecycle_of_its_own(self, dialogue):
        trace = dialogue()

        topics = ("ovos.intent.matched", START, COMPLETE, END)
        counts = {topic: len(self.of(trace, topic, "inner")) for topic in topics}
        assert counts == dict.fromkeys(topics, 1)

    @clause("PIPELINE-1/6.5/outer-marker-waits-for-outer-handler")
    def test_outer_marker_waits(self, dialogue):
        trace = dialogue()

        returning = trace.one("@returning")
        assert not self.of(trace.before(returning), END, "outer")
        assert trace.after(returning).all(END)

    @clause("PIPELINE-1/9.1.1/answer-gets-new-id")
    def test_answer_has_a_new_id(self, dialogue):
        question, answer = dialogue().some("ovos.intent.matched")[:2]

        assert question.context["utterance_id"] != answer.context["utterance_id"]


@clause("PIPELINE-1/8/start-carries-dispatch-session")
def test_start_and_dispatch_agree_on_an_unfamiliar_field(core):
    claim = handling(core)

    trace = core.say("hello", x_future="kept")

    assert trace.one(START).session.get("x_future") == trace.one(claim.topic).session.get(
        "x_future"
    )
