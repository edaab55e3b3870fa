"""Pools and running handlers while skills enter and leave several scopes."""

import itertools
import time

import pytest
from ovos_bus_client.message import Message

from thalovant_conformance import probes
from thalovant_conformance.drivers.components import polled_skills
from thalovant_conformance.drivers.core import FALLBACK
from thalovant_conformance.drivers.dialects.polls import heard

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("It names the sessions that it compares.")
reports_ends = pytest.mark.needs("module:ovos_core.intent_services.dispatcher")
skips_time = pytest.mark.in_process("it skips the time for which the handlers wait")

COMPLETE = "ovos.intent.handler.complete"


@clause("FALLBACK-1/3.2/removal-keyed-by-context-session")
def test_removal_that_names_no_session_is_from_the_default_scope(core, fallback, chosen):
    gone, kept = fallback(55), fallback(60)
    core.start()
    topic = heard(core, "ovos.fallback.deregister", "ovos.skills.fallback.deregister")

    core.emit(Message(topic, {"skill_id": gone.id}, {"session": {}}))

    assert chosen() == [kept.id]


@clause("FALLBACK-1/3.2/deregistration-removes-skill")
@pytest.mark.any_spelling("It is about the scope.")
def test_scope_is_emptied_skill_by_skill_and_filled_again(fallback, chosen):
    skills = [fallback(None) for _ in range(3)]

    for _ in range(2):
        for priority, skill in enumerate(skills, 55):
            skill.register(priority, scope="hall")
        for skill in skills:
            assert chosen(session_id="hall") == [skill.id]
            skill.deregister(scope="hall")
        assert chosen(session_id="hall") == []


@clause("FALLBACK-1/3.2/removal-keyed-by-context-session")
def test_skill_that_left_a_named_scope_still_serves_it_from_the_default_one(fallback, chosen):
    skill = fallback(60)
    skill.register(55, scope="hall")

    skill.deregister(scope="hall")

    assert chosen(session_id="hall") == [skill.id]


@clause("FALLBACK-1/5/priority-order-by-default")
def test_priorities_of_two_scopes_are_on_one_scale(fallback, chosen):
    shared, local = fallback(60), fallback(None)

    for priority, best in ((55, local), (65, shared)):
        local.register(priority, scope="hall")
        assert chosen(session_id="hall") == [best.id]


@clause("FALLBACK-1/5/priority-order-by-default")
def test_setting_for_one_skills_priority_moves_no_other(core, fallback, chosen):
    worse, best, moved = fallback(None, skill_id="a.test"), fallback(None), fallback(None)
    policy = {"fallback_priorities": {moved.id: 70}}
    core.configure({"skills": {"fallbacks": policy}, "intents": {FALLBACK: policy}})
    for skill, priority in ((worse, 60), (best, 55), (moved, 65)):
        skill.register(priority)

    assert chosen() == [best.id]


@clause("FALLBACK-1/6.1/arrival-order-irrelevant")
def test_best_of_three_claims_wins_in_any_order_of_arrival(fallback, chosen):
    skills = [fallback(None, after=after) for after in (0, 0.15, 0.3)]

    for order in itertools.permutations(skills):
        for priority, skill in enumerate(order, 55):
            skill.register(priority)
        assert chosen() == [order[0].id]


@clause("FALLBACK-1/5/blacklisted-skills-dropped")
def test_each_stage_drops_each_blacklisted_skill(fallback, chosen):
    *barred, allowed = (fallback(None) for _ in range(3))

    for lowest in (1, 55, 95):
        for priority, skill in enumerate([*barred, allowed], lowest):
            skill.register(priority)
        assert chosen(blacklisted_skills=barred) == [allowed.id], lowest


@clause("PIPELINE-1/8.1/complete-on-return")
@reports_ends
def test_handler_completes_in_the_last_of_three_named_scopes(core, fallback):
    skill, other = fallback(None), fallback(None, False)
    other.register(55, scope="attic")
    for scope in ("hall", "porch", "cellar"):
        skill.register(60, scope=scope)
    for scope in ("hall", "porch"):
        skill.deregister(scope=scope)

    trace = core.say("flibber", session_id="cellar")

    if not trace.all(skill.ran):
        probes.guard("feature:fallback-scopes", "this ovos-core has one scope: upgrade it")
    trace.one(COMPLETE, skill_id=skill.id)


@clause("PIPELINE-1/8.1/complete-on-return")
@reports_ends
@skips_time
def test_end_of_a_fallback_is_not_that_of_a_later_handler(core):
    other = core.skill().handles("work", lambda _: time.sleep(6))
    core.stage(lambda said, *_: other if said == ["work"] else None)
    polled_skills.falling_back(core, work=lambda skill: time.sleep(3))

    for said in ("flibber", "work"):
        core.begin_saying(said)
        core.elapse(1)
    core.elapse(10)

    trace = core.everything()
    took = trace.one(COMPLETE, skill_id=other.skill_id).at - trace.one(other.topic).at
    assert took == pytest.approx(6, abs=0.2)


@clause("PIPELINE-1/8.1/complete-on-return")
@reports_ends
@skips_time
def test_handler_completes_though_its_skill_withdrew_while_it_ran(core):
    skill = polled_skills.falling_back(core, work=lambda skill: time.sleep(3))
    topic = heard(core, "ovos.fallback.deregister", "ovos.skills.fallback.deregister")
    own = {"skill_id": skill.skill_id}
    core.begin_saying("flibber")
    core.elapse(1)

    core.begin_emit(topic, own, session={"session_id": "default"}, **own)
    core.elapse(10)

    core.everything().one(polled_skills.HANDLED)
    core.everything().one(COMPLETE)


def unload_a_skill_called(core, name):
    core.do(polled_skills.falling_back(core, skill_id=name).default_shutdown)


@clause("FALLBACK-1/3.1/registration-adds-skill")
@pytest.mark.in_process("a skill that shares the core's connection")
def test_plugin_still_listens_once_a_skill_called_register_is_unloaded(core, fallback, chosen):
    late = fallback(None)
    unload_a_skill_called(core, "register")

    late.register(55, topic="ovos.fallback.register")

    assert chosen() == [late.id]


@clause("FALLBACK-1/3.2/deregistration-removes-skill")
@pytest.mark.in_process("a skill that shares the core's connection")
def test_plugin_still_listens_once_a_skill_called_deregister_is_unloaded(core, fallback, chosen):
    gone, kept = fallback(55), fallback(58)
    unload_a_skill_called(core, "deregister")

    gone.deregister(topic="ovos.fallback.deregister")

    assert chosen() == [kept.id]
