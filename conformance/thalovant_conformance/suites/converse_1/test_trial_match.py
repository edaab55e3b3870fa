"""Trial matches that overhear a late pong, or are asked for in the middle of a round."""

import time

import pytest
from ovos_bus_client.session import SessionManager

from thalovant_conformance import probes
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.dialects.polls import converse_pings, heard, listing

from ...drivers.core import CONVERSE

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session(
    "Pongs are told apart alike for each id, and a handler shares the core's `default`."
)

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


@clause("CONVERSE-1/4.1/live-holder-gets-response")
@pytest.mark.needs("session:converse_handlers", "session:response_mode")
@pytest.mark.in_process("it skips the time for which the handler waits")
def test_running_handler_that_has_opened_a_window_is_the_trial_match(core, owner):
    def ask(message):
        SessionManager.get(message).enable_response_mode(holder.id)
        core.send(message.forward(REQUEST, {"utterance": "blue", "lang": "en-US"}))
        time.sleep(2)

    holder = owner(False)
    holder.handles("ask", ask, samples=["ask me something"])

    trace = core.say("ask me something", **listing(holder))

    match = trace.one(off_spec("intent.service.intent.reply")).data["intent"] or {}
    assert match.get("skill_id") == holder.id


@clause("CONVERSE-1/4.1/response-skips-poll")
@pytest.mark.needs("session:converse_handlers", "session:response_mode")
@pytest.mark.in_process("it skips the time for which the handler waits")
def test_nobody_is_polled_once_the_running_handler_has_opened_a_window(core, owner, dispatch):
    def ask(message):
        SessionManager.get(message).enable_response_mode(holder.id)
        core.send(message.forward(REQUEST, {"utterance": "blue", "lang": "en-US"}))
        time.sleep(2)

    holder = owner(False)
    claim = holder.handles("ask", ask)

    trace = dispatch(lambda said, *_: claim if said == ["go"] else None)

    trace.one(off_spec("intent.service.intent.reply"))
    assert len(converse_pings(trace)) == 0


@clause("CONVERSE-1/9.2/no-cross-utterance-state")
@pytest.mark.needs("session:converse_handlers", "session:response_mode")
@pytest.mark.in_process("it skips the time for which the handler waits")
def test_window_of_the_running_turn_does_not_decide_a_trial_without_it(core, owner, dispatch):
    def try_another_utterance(message):
        request = message.forward(REQUEST, {"utterance": "blue", "lang": "en-US"})
        request.context["session"] = core.session(pipeline=[CONVERSE])
        core.send(request)
        time.sleep(2)

    holder = owner(False)
    claim = core.skill().handles("try", try_another_utterance)

    trace = dispatch(claim, **listing(holder), awaiting=holder)

    match = trace.one(off_spec("intent.service.intent.reply")).data["intent"] or {}
    assert match.get("skill_id") is None


@pytest.fixture
def trial_after_relisting(core, dispatch):
    """A handler replaces its session's owners and asks for a trial; gives the turn's trace."""

    def run(relisted, **options):
        def relist_and_ask(message):
            data = {"utterance": "blue", "lang": "en-US"}
            request = message.forward(REQUEST, data)
            session = request.context["session"]
            session["pipeline"] = [CONVERSE]
            for field in ("converse_handlers", "active_handlers", "active_skills"):
                session.pop(field, None)
            if relisted:
                session.update(core.session(**listing(*relisted)))
            core.send(request)
            time.sleep(2)

        claim = core.skill().handles("relist", relist_and_ask)
        return dispatch(claim, **options)

    return run


def trial_winner(trace):
    return (trace.one(off_spec("intent.service.intent.reply")).data["intent"] or {}).get("skill_id")


@clause("CONVERSE-1/2.1/missing-list-is-empty")
@pytest.mark.needs("session:converse_handlers", "session:response_mode")
@pytest.mark.in_process("it skips the time for which the handler waits")
def test_nobody_is_polled_once_the_running_handler_has_dropped_the_list(
    owner, trial_after_relisting
):
    trace = trial_after_relisting([], **listing(owner(True)))

    assert trial_winner(trace) is None
    assert len(converse_pings(trace)) == 0


@clause("CONVERSE-1/2.2/unlisted-holder-ignored")
@pytest.mark.needs("session:converse_handlers", "session:response_mode")
@pytest.mark.in_process("it skips the time for which the handler waits")
def test_holder_that_the_running_handler_has_unlisted_gets_nothing(owner, trial_after_relisting):
    holder, listed = owner(False), owner(True)

    trace = trial_after_relisting([listed], **listing(holder, listed), awaiting=holder)

    assert trial_winner(trace) == listed.id


@clause("CONVERSE-1/4.1/eligible-set-is-converse-handlers")
@pytest.mark.needs("session:converse_handlers", "session:response_mode")
@pytest.mark.in_process("it skips the time for which the handler waits")
def test_owner_that_the_running_handler_has_listed_is_a_candidate(owner, trial_after_relisting):
    added = owner(True)

    assert trial_winner(trial_after_relisting([added])) == added.id


@clause("CONVERSE-1/4.2/foreign-pong-ignored")
@pytest.mark.needs("session:converse_handlers", "session:response_mode")
@pytest.mark.in_process("it skips the time for which the handler waits")
def test_claimer_that_the_running_handler_has_unlisted_is_ignored(owner, trial_after_relisting):
    unlisted, listed = owner(True, uninvited=True), owner(True, after=0.1)

    trace = trial_after_relisting([listed], **listing(unlisted, listed))

    assert trial_winner(trace) == listed.id
