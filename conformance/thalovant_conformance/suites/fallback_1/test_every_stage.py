"""The whole scale of priorities, and what each of the three stages asks and hands on."""

import itertools

import pytest

from thalovant_conformance.drivers.actors.candidates import OMITTED
from thalovant_conformance.drivers.components.matching import claimed
from thalovant_conformance.drivers.core import FALLBACK
from thalovant_conformance.drivers.dialects.polls import fallback_pings, first
from thalovant_conformance.drivers.dialects.versions import PLUGGABLE_CORE

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The pool is the same for each id.")

STAGES = {f"{FALLBACK}-high": 3, f"{FALLBACK}-medium": 60, f"{FALLBACK}-low": 95}
#: On both sides of each place where the spec or ovos-core divides the scale.
EDGES = [1, 2, 5, 6, 7, 49, 50, 74, 75, 90, 91, 92, 100]


@clause("FALLBACK-1/6.2/first-willing-in-pool-selected")
def test_lone_willing_skill_is_chosen_at_any_priority(fallback, chosen):
    skill = fallback(None)

    for priority in EDGES:
        skill.register(priority)
        assert chosen() == [skill.id], priority


@clause("FALLBACK-1/5/priority-order-by-default")
def test_lower_of_two_neighbouring_priorities_goes_first(fallback, chosen):
    worse, better = fallback(None, skill_id="a.test"), fallback(None, skill_id="b.test")

    for low, high in itertools.pairwise(EDGES):
        worse.register(high)
        better.register(low)
        assert chosen() == [better.id], low


@clause("FALLBACK-1/5/stage-range-filters-pool")
def test_no_stage_reaches_over_the_edge_of_the_next(fallback, chosen):
    skill = fallback(None)

    for priority in EDGES:
        skill.register(priority)
        assert sum(len(chosen(pipeline=[stage])) for stage in STAGES) == 1, priority


@clause("FALLBACK-1/6.1/ping-payload")
def test_each_stage_asks_with_the_candidates_and_the_language(core, fallback):
    core.configure({"secondary_langs": ["pt-PT"]})
    skill = fallback(None, False)

    for stage, priority in STAGES.items():
        skill.register(priority)
        trace = core.say(["um", "dois"], lang="pt-PT", pipeline=[stage])
        ping = first(fallback_pings(trace), "a ping")
        assert (ping.data["utterances"], ping.data["lang"]) == (["um", "dois"], "pt-PT")


@clause("FALLBACK-1/6.3/match-fields")
@pytest.mark.needs(PLUGGABLE_CORE)
def test_each_stage_matches_the_first_candidate(core, fallback):
    skill = fallback(None)

    for stage, priority in STAGES.items():
        skill.register(priority)
        assert claimed(core, stage, ["one", "two"]).utterance == "one"


@clause("FALLBACK-1/7/fallback-is-ordinary-dispatch")
@pytest.mark.any_spelling("It is about the payload.")
@pytest.mark.needs(PLUGGABLE_CORE)
def test_handler_is_given_the_utterance_and_its_language(core, fallback):
    core.configure({"secondary_langs": ["pt-PT"]})
    skill = fallback(60)

    core.say(["um", "dois"], lang="pt-PT").one(skill.ran, utterance="um", lang="pt-PT")


@clause("FALLBACK-1/6.1/arrival-order-irrelevant")
def test_answers_of_others_do_not_close_the_window_on_the_best_claim(fallback, chosen):
    talkative, best = fallback(65), fallback(55, after=0.3)
    talkative.answers(True, after=0.05)
    talkative.answers(False, after=0.1, skill_id=OMITTED)
    _, _, barred = fallback(95), fallback(None), fallback(50)

    assert chosen(blacklisted_skills=[barred], pipeline=[f"{FALLBACK}-medium"]) == [best.id]


@clause("FALLBACK-1/3.4/named-scope-extends-own-pool-only")
def test_each_of_two_skills_in_each_of_two_scopes_serves_its_own(fallback, chosen):
    skills = {room: (fallback(None), fallback(None)) for room in ("hall", "porch")}
    for room, (best, second) in skills.items():
        best.register(55, scope=room)
        second.register(60, scope=room)

    for room, (best, second) in skills.items():
        assert chosen(session_id=room) == [best.id]
        best.now_answers(False)
        assert chosen(session_id=room) == [second.id]


@clause("FALLBACK-1/6.2/first-willing-in-pool-selected")
def test_lists_of_a_policy_that_is_not_in_force_bar_nobody(core, fallback, chosen):
    skill = fallback(60)
    policy = {"fallback_whitelist": ["other.test"], "fallback_blacklist": [skill.id]}
    core.configure({"skills": {"fallbacks": policy}, "intents": {FALLBACK: policy}})

    assert chosen() == [skill.id]


@clause("FALLBACK-1/6.2/first-willing-in-pool-selected")
@pytest.mark.parametrize("mode", ["whitelist", "blacklist"])
def test_skill_that_the_deployment_bars_does_not_end_the_search(core, fallback, chosen, mode):
    barred, allowed = fallback(55), fallback(60)
    lists = {"fallback_whitelist": [allowed.id], "fallback_blacklist": [barred.id]}
    policy = {"fallback_mode": mode, **lists}
    core.configure({"skills": {"fallbacks": policy}, "intents": {FALLBACK: policy}})

    # A plugin need not have such a policy.
    assert chosen() in ([allowed.id], [barred.id])
