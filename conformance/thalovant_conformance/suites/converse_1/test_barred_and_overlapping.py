"""Claims that are passed over, and converse turns of two skills at once."""

import time

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.components import polled_skills
from thalovant_conformance.drivers.dialects.outcomes import speeches
from thalovant_conformance.drivers.dialects.polls import (
    converse_pings,
    first,
    heard,
    listing,
    stamps,
    takers,
)

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("Claims are weighed alike for each id.")


@clause("CONVERSE-1/4.1/most-recent-claimer-wins")
@pytest.mark.parametrize("bar", ["session", "blacklist", "whitelist"])
def test_claimer_behind_a_barred_one_wins(core, owner, bar):
    barred, allowed = owner(True), owner(True)
    lists = {"converse_blacklist": [barred.id], "converse_whitelist": [allowed.id]}
    if bar != "session":
        core.configure({"skills": {"converse": {"converse_mode": bar, **lists}}})
    denied = {"blacklisted_skills": [barred]} if bar == "session" else {}

    trace = core.say("hello", **listing(barred, allowed), **denied)

    assert takers(trace, "converse") == [allowed.id]


@clause("CONVERSE-1/4.1/most-recent-claimer-wins")
def test_newest_claimer_wins_a_trial_match_though_it_refused_another_utterance(core, owner):
    newer, older = owner(None), owner(True)
    core.say("first", **listing(newer), session_id=core.fresh("room"))
    newer.answers(False, stale=True)
    newer.answers(True, after=0.1)
    request = "intent.service.intent.get"
    if not heard(core, request, ""):
        probes.guard(f"topic:{request}", "this core offers no trial match")

    data = {"utterance": "second", "lang": "en-US"}
    trace = core.emit(request, data, session=core.session(**listing(newer, older)))

    if not converse_pings(trace):
        probes.guard(f"topic:{request}", "this core's trial match holds no poll")
    match = trace.one(off_spec("intent.service.intent.reply")).data["intent"] or {}
    assert match.get("skill_id") == newer.id


@clause("CONVERSE-1/4.1/eligible-set-is-converse-handlers")
@pytest.mark.needs("session:converse_handlers")
@pytest.mark.in_process("it needs a wall clock that stands still")
def test_owner_exactly_as_old_as_the_lifetime_is_still_polled(core, owner):
    core.configure({"skills": {"converse": {"timeout": 10}}})
    skill = owner(True)
    core.start()

    assert takers(core.say("hello", **listing((skill, 10))), "converse") == [skill.id]


@clause("CONVERSE-1/8/one-end-marker-after-handler")
@pytest.mark.in_process("it skips the time for which the handlers wait")
def test_turns_of_two_skills_each_wait_for_their_own_handler(core):
    def taking(seconds):
        return lambda skill: time.sleep(seconds) or skill.speak("at last")

    for turn, seconds in (("slow", 5), ("quick", 1)):
        skill = polled_skills.conversing(core, work=taking(seconds))
        core.begin_saying("hello", **listing(skill), context={"turn": turn})
        core.elapse(1)
    core.elapse(10)

    trace = core.everything().where(lambda message: message.context.get("turn") == "slow")
    trace.in_order(first(speeches(trace), "speech"), trace.end)


@clause("CONVERSE-1/4.2/ping-names-nobody")
def test_ping_does_not_pass_on_a_skill_id_from_the_entry(core, owner):
    skill = owner(False)

    trace = core.say("hello", **listing(skill), data={"skill_id": skill.id})

    assert "skill_id" not in first(converse_pings(trace), "a ping").data


@clause("CONVERSE-1/3.1/poll-does-not-activate")
@pytest.mark.needs("session:converse_handlers")
def test_claim_that_loses_refreshes_nobody(core, owner):
    winner, loser = owner(True), owner(True)
    core.start()

    before = time.time()
    trace = core.say("hello", **listing((winner, 10), (loser, 200)))

    assert converse_pings(trace)
    assert dict(stamps(trace.end))[loser.id] == pytest.approx(before - 200, abs=60)
