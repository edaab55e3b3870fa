"""The limit on handlers, and their terminal events, when several run in several sessions."""

import time

import pytest

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("It names the sessions that it compares."),
    pytest.mark.in_process("it skips the time for which the handlers wait"),
    pytest.mark.needs("module:ovos_core.intent_services.dispatcher"),
]

COMPLETE, ERROR = "ovos.intent.handler.complete", "ovos.intent.handler.error"
LIMIT = 5
ROOMS = ["hall", "hall", "porch"]


def run_side_by_side(core, seconds, outcome=None):
    """Starts a handler of its own skill in each of `ROOMS`; gives each claim with its turn."""
    core.configure({"intents": {"handler_timeout": LIMIT}})
    claims = [
        core.skill().handles(f"work{n}", lambda _, s=s: time.sleep(s) or outcome)
        for n, s in enumerate(seconds)
    ]
    core.stage(lambda said, *_: claims[int(said[0])])
    for n, room in enumerate(ROOMS):
        core.begin_saying(str(n), session_id=room, context={"source": f"client{n}", "turn": n})
        core.elapse(1)
    core.elapse(20)
    trace = core.everything()
    return [
        (claim, trace.where(lambda message, n=n: message.context.get("turn") == n))
        for n, claim in enumerate(claims)
    ]


@clause("PIPELINE-1/8.3/handler-timeout-emits-error")
def test_each_overrun_is_an_error_at_its_own_limit(core):
    for claim, turn in run_side_by_side(core, [12, 12, 12]):
        assert turn.one(ERROR).at - turn.one(claim.topic).at == pytest.approx(LIMIT, abs=0.2)


@clause("PIPELINE-1/8.3/handler-timeout-then-handled")
def test_each_overrun_ends_its_own_turn(core):
    for _, turn in run_side_by_side(core, [12, 12, 12]):
        turn.in_order(turn.one(ERROR), turn.end)


@clause("PIPELINE-1/8/trio-is-forward-of-dispatch")
def test_error_of_each_overrun_is_routed_like_its_dispatch(core):
    for claim, turn in run_side_by_side(core, [12, 12, 12]):
        for key in ("source", "destination"):
            assert turn.one(ERROR).context[key] == turn.one(claim.topic).context[key]


@clause("PIPELINE-1/8.1/one-start-one-terminal")
@pytest.mark.parametrize("outcome", [None, RuntimeError("boom")], ids=["returns", "raises"])
def test_timely_and_late_handlers_have_one_terminal_event_each(core, outcome):
    turns = run_side_by_side(core, [5.5, 4.8, 12], outcome)

    assert [len(turn.all(COMPLETE) + turn.all(ERROR)) for _, turn in turns] == [1, 1, 1]


@clause("PIPELINE-1/8.1/complete-on-return")
def test_older_handler_completes_after_a_newer_one_of_its_session(core):
    seconds = [4, 1, 2]

    turns = run_side_by_side(core, seconds)

    took = [turn.one(COMPLETE).at - turn.one(claim.topic).at for claim, turn in turns]
    assert took == pytest.approx(seconds, abs=0.2)


@clause("PIPELINE-1/8.2/trio-payload")
def test_each_error_names_its_own_dispatch(core):
    for claim, turn in run_side_by_side(core, [3, 12, 1], RuntimeError("boom")):
        turn.one(ERROR, skill_id=claim.skill_id, intent_name=claim.intent)


@clause("PIPELINE-1/8.1/complete-on-return")
def test_names_in_the_clients_context_do_not_hide_the_handlers_return(core):
    core.stage(core.skill().handles("work"))

    core.say("hello", context={"intent_name": "other", "skill_id": "other.test"}).one(COMPLETE)
