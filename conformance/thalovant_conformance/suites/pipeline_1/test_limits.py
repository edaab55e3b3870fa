"""Rounds under the deployer's limits on handlers and match calls."""

import time

import pytest

from thalovant_conformance.drivers.components.matching import need_match_bound

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("Handlers and match calls are timed alike for each id."),
    pytest.mark.in_process("it skips the time for which handlers and plugins wait"),
]

COMPLETE, ERROR = "ovos.intent.handler.complete", "ovos.intent.handler.error"
#: The seconds for which these plugins wait for answers in a match call. No setting changes them.
POLL_CEILINGS = {"stop": 0.5, "converse": 0.5, "fallback": 0.5, "ocp": 1}
limits_handlers = pytest.mark.needs("module:ovos_core.intent_services.dispatcher")


@clause("PIPELINE-1/8.2/trio-payload")
@limits_handlers
def test_error_of_an_overrun_names_the_dispatch(core):
    core.configure({"intents": {"handler_timeout": 0.5}})
    claim = core.skill().handles("work", lambda _: time.sleep(2))
    core.stage(claim)

    core.say("hello").one(ERROR, skill_id=claim.skill_id, intent_name=claim.intent)


@clause("PIPELINE-1/8.1/complete-on-return")
@limits_handlers
def test_handler_completes_though_another_of_its_session_overran(core):
    core.configure({"intents": {"handler_timeout": 4}})
    late = core.skill().handles("work", lambda _: time.sleep(10))
    timely = core.skill().handles("play", lambda _: time.sleep(3))
    core.stage(lambda said, *_: late if said == ["late"] else timely)

    for said in ("late", "timely"):
        core.begin_saying(said)
        core.elapse(3)
    core.elapse(10)

    core.everything().one(COMPLETE, skill_id=timely.skill_id)


@clause("PIPELINE-1/6.5/blocking-handler-is-no-timeout")
@limits_handlers
def test_handler_is_not_timed_out_where_the_limit_is_switched_off(core):
    core.configure({"intents": {"handler_timeout": -1}})
    core.stage(core.skill().handles("work", lambda _: time.sleep(3)))

    trace = core.say("hello")

    trace.one(COMPLETE)
    trace.none(ERROR)


@clause("PIPELINE-1/4.4/timeout-skips-plugin")
def test_plugin_that_overruns_a_limit_of_its_own_is_skipped_on_any_tier(core, claim, rival):
    need_match_bound()
    slow = core.stage(lambda *_: time.sleep(3) or claim, tiered=True)
    core.configure({"intents": {slow.id: {"match_timeout": 1}}})

    core.say("hello", pipeline=[f"{slow.id}-high", core.stage(rival)]).one(rival.topic)


@clause("PIPELINE-1/6.2/plugins-called-in-order")
def test_plugin_is_asked_again_once_its_late_call_has_returned(core, claim):
    need_match_bound()
    core.configure({"intents": {"match_timeout": 1, "match_workers": 1}})
    core.stage(lambda said, *_: time.sleep(2) if said == ["slow"] else claim)

    for _ in range(2):
        core.say("quick").one(claim.topic)
        core.say("slow")
        core.elapse(3)


@clause("PIPELINE-1/4.4/bound-covers-collection-ceiling")
@pytest.mark.parametrize("name", POLL_CEILINGS)
def test_shipped_limit_outlasts_each_other_poll(core, claim, name):
    need_match_bound()
    stand_in = core.stage(
        lambda *_: time.sleep(POLL_CEILINGS[name]) or claim,
        plugin_id=f"ovos-{name}-pipeline-plugin",
    )

    core.say("hello", pipeline=[stand_in]).one(claim.topic)
