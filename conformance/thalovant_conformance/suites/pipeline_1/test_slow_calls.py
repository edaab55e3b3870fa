"""Calls to a plugin beside and after its slow ones, under each setting of the limits."""

import time

import pytest

from thalovant_conformance.drivers.components.matching import need_match_bound
from thalovant_conformance.drivers.core import STOP

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("Match calls are timed alike for each id."),
    pytest.mark.in_process("it skips the time for which plugins wait"),
    pytest.mark.usefixtures("match_bound"),
]

is_called = clause("PIPELINE-1/6.2/plugins-called-in-order")


@pytest.fixture
def match_bound(core):
    need_match_bound()


def sleeper(core, **options):
    """A plugin that declines after as many seconds as the utterance says."""
    return core.stage(lambda said, *_: time.sleep(float(said[0])), **options)


def overrun_elsewhere(core, sessions, seconds, **fields):
    for _ in range(sessions):
        core.say(str(seconds), session_id=core.fresh("room"), **fields)


@is_called
@pytest.mark.parametrize(
    ("common", "own", "stuck"),
    # No machine gives a pool of unstated size more than 32 threads.
    [(None, None, 1), (2, None, 1), (34, None, 33), (1, 6, 5)],
    ids=["shipped", "two", "many", "its-own"],
)
def test_plugin_with_a_worker_left_is_asked(core, common, own, stuck):
    stage = sleeper(core, tiered=True)
    core.use_pipeline(f"{stage.id}-low")
    core.configure({"intents": {"match_timeout": 1}})
    if common:
        core.configure({"intents": {"match_workers": common}})
    if own:
        core.configure({"intents": {stage.id: {"match_workers": own}}})
    overrun_elsewhere(core, stuck, 100)

    core.say("0").one(stage.asked, utterances=["0"])


@is_called
def test_plugin_is_asked_after_each_call_that_outlasted_its_round(core):
    core.configure({"intents": {"match_timeout": 1}})
    stage = sleeper(core)
    core.use_pipeline(stage)

    for _ in range(6):
        core.begin_saying("5")
        core.elapse(10)

    assert len(core.everything().all(stage.asked)) == 6


@is_called
def test_plugin_is_asked_once_all_its_stuck_workers_are_back(core):
    core.configure({"intents": {"match_timeout": 1, "match_workers": 2}})
    stage = sleeper(core)
    core.use_pipeline(stage)

    for _ in range(2):
        overrun_elsewhere(core, 3, 20)
        core.elapse(60)

        core.say("0").one(stage.asked)


@is_called
def test_plugin_is_asked_though_another_has_no_worker_left(core):
    core.configure({"intents": {"match_timeout": 1, "match_workers": 1}})
    sleeper(core, tiered=True, plugin_id="stuck")
    second = core.stage(tiered=True)
    core.use_pipeline("stuck-high", f"{second.id}-high")
    overrun_elsewhere(core, 2, 100)

    core.say("0").one(second.asked)


@is_called
def test_lower_tiers_are_asked_after_a_higher_one_overran(core):
    core.configure({"intents": {"match_timeout": 1}})
    waits = [100]
    stage = core.stage(lambda *_: time.sleep(waits.pop()) if waits else None, tiered=True)
    tiers = ["high", "medium", "low"]
    core.use_pipeline(*(f"{stage.id}-{tier}" for tier in tiers))

    assert [call.data["tier"] for call in core.say("hello").all(stage.asked)] == tiers


@is_called
def test_sessions_that_share_one_worker_are_each_served(core):
    core.configure({"intents": {"match_timeout": 20, "match_workers": 1}})
    stage = sleeper(core)
    core.use_pipeline(stage)
    rooms = [core.fresh("room") for _ in range(3)]

    for room in rooms:
        core.begin_saying("2", session_id=room)
    core.elapse(30)

    assert [call.session["session_id"] for call in core.everything().all(stage.asked)] == rooms


@clause("PIPELINE-1/4.4/default-bound-ten-seconds")
def test_call_of_six_seconds_is_in_time_for_each_of_five_sessions(core, claim):
    core.use_pipeline(core.stage(lambda *_: time.sleep(6) or claim))
    rooms = [core.fresh("room") for _ in range(5)]

    for room in rooms:
        core.begin_saying("hello", session_id=room)
    core.elapse(40)

    assert len(core.everything().all(claim.topic)) == len(rooms)


@clause("PIPELINE-1/6.2/first-surviving-match-wins")
@pytest.mark.parametrize(("common", "own"), [(30, None), (1, 30)], ids=["common", "its-own"])
def test_slow_match_within_a_raised_limit_wins(core, claim, rival, common, own):
    slow = core.stage(lambda *_: time.sleep(12) or claim, tiered=True)
    core.use_pipeline(f"{slow.id}-medium", core.stage(rival))
    limits = {slow.id: {"match_timeout": own}} if own else {}
    core.configure({"intents": {"match_timeout": common, **limits}})

    core.say("hello").one(claim.topic)


@clause("PIPELINE-1/6.2/first-surviving-match-wins")
def test_limit_of_one_plugin_does_not_bind_the_next(core, claim):
    first = sleeper(core)
    core.use_pipeline(first, core.stage(lambda *_: time.sleep(3) or claim))
    core.configure({"intents": {"match_timeout": 5, first.id: {"match_timeout": 1}}})

    core.say("2").one(claim.topic)


@clause("PIPELINE-1/4.4/late-match-not-dispatched")
def test_plugins_own_limit_holds_under_an_older_name(core, claim, rival):
    core.stage(lambda *_: time.sleep(3) or claim, tiered=True, plugin_id=STOP)
    after = core.stage(rival)
    core.use_pipeline(f"{STOP}-high")
    core.configure({"intents": {STOP: {"match_timeout": 1}}})

    core.say("hello", pipeline=["stop_high", after])
    core.elapse(5)

    core.everything().none(claim.topic)
    core.everything().one(rival.topic)
