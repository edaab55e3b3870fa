"""The registry of fallback skills, and the pool that is built from it."""

import pytest

from thalovant_conformance.drivers.actors.candidates import OMITTED
from thalovant_conformance.drivers.dialects.outcomes import unmatched
from thalovant_conformance.drivers.dialects.polls import fallback_pings, first, takers

from ...drivers.core import FALLBACK

clause = pytest.mark.clause
needs_preference = pytest.mark.needs("session:fallback_handlers")
own_scopes = pytest.mark.one_session("it names the sessions that it compares")
other_senders = pytest.mark.parametrize("sender", ["x.test", OMITTED], ids=["other", "unnamed"])

TIERS = [f"{FALLBACK}-{tier}" for tier in ("high", "medium", "low")]


@clause("FALLBACK-1/3.1/registration-adds-skill")
def test_registration_enters_the_skill(fallback, chosen):
    skill = fallback(None)
    assert chosen() == []

    skill.register(60, topic="ovos.fallback.register")

    assert chosen() == [skill.id]


@clause("FALLBACK-1/3.1/reregistration-replaces")
def test_second_registration_replaces_the_first(fallback, chosen):
    demoted, steady = fallback(55), fallback(60)

    demoted.register(65)

    assert chosen() == [steady.id]


@clause("FALLBACK-1/3.1/reregistration-replaces")
def test_second_registration_can_promote_and_leaves_nothing_behind(core, fallback, chosen):
    moved, steady = fallback(None), fallback(60)

    winners = []
    for priority in (65, 55, 95):
        moved.register(priority, scope=core.session_id)
        winners += chosen()

    assert winners == [steady.id, moved.id, steady.id]


@clause("FALLBACK-1/3.1/payload-id-is-registered")
@other_senders
def test_payload_names_who_is_registered(fallback, chosen, sender):
    skill = fallback(None)

    skill.register(60, sender=sender)

    assert chosen() == [skill.id]


@clause("FALLBACK-1/3.2/deregistration-removes-skill")
def test_deregistration_removes_the_skill(fallback, chosen):
    gone, kept = fallback(55), fallback(60)

    gone.deregister(topic="ovos.fallback.deregister")

    assert chosen() == [kept.id]


@clause("FALLBACK-1/3.2/payload-id-is-deregistered")
@other_senders
def test_payload_names_who_is_deregistered(fallback, chosen, sender):
    gone, kept = fallback(55), fallback(60, skill_id="x.test")

    gone.deregister(sender=sender)

    assert chosen() == [kept.id]


@clause("FALLBACK-1/3.2/unknown-deregistration-is-no-op")
def test_deregistering_a_stranger_changes_nothing(fallback, chosen):
    kept, ghost = fallback(60), fallback(None, None)

    ghost.deregister().none("@log", level="ERROR")

    assert chosen() == [kept.id]


@clause("FALLBACK-1/3.2/removal-keyed-by-context-session")
@own_scopes
def test_removal_is_scoped_by_the_context(fallback, chosen):
    skill = fallback(None)
    for scope in ("hall", "porch"):
        skill.register(60, scope=scope)

    skill.deregister(scope="hall", session_id="porch")

    assert (chosen(session_id="hall"), chosen(session_id="porch")) == ([], [skill.id])


@clause("FALLBACK-1/3.2/removal-keyed-by-context-session")
@own_scopes
def test_named_removal_spares_the_default_scope(fallback, chosen):
    skill = fallback(60)

    skill.deregister(scope="hall", session_id="default")

    assert chosen(session_id="porch") == chosen(session_id="default") == [skill.id]


@clause("FALLBACK-1/3.2/default-removal-spares-named-scopes")
@own_scopes
def test_default_removal_spares_a_named_scope(fallback, chosen):
    skill = fallback(60)
    skill.register(60, scope="hall")

    skill.deregister()

    assert (chosen(session_id="hall"), chosen(session_id="porch")) == ([skill.id], [])


@clause("FALLBACK-1/3.4/registration-keyed-by-context-session")
@own_scopes
def test_registration_is_scoped_by_the_context(fallback, chosen):
    skill = fallback(None)

    skill.register(60, scope="hall", session_id="porch")

    assert (chosen(session_id="hall"), chosen(session_id="porch")) == ([skill.id], [])


@clause("FALLBACK-1/3.4/default-scope-inherited")
@own_scopes
def test_default_registration_serves_every_session(fallback, chosen):
    skill = fallback(60)

    for room in ("hall", "porch", "default"):
        assert chosen(session_id=room) == [skill.id]


@clause("FALLBACK-1/3.4/named-scope-extends-own-pool-only")
@own_scopes
def test_named_registration_extends_its_own_pool(fallback, chosen):
    local, shared = fallback(None), fallback(60)
    local.register(55, scope="hall")

    assert chosen(session_id="hall") == [local.id]
    assert chosen(session_id="porch") == chosen(session_id="default") == [shared.id]
    local.now_answers(False)
    assert chosen(session_id="hall") == [shared.id]


@clause("FALLBACK-1/4/preference-rides-on-session")
@needs_preference
def test_preference_is_carried_on_the_session(core, fallback):
    skill = fallback(60)

    trace = core.say("flibber", fallback_handlers=["z.test", skill, "a.test"])

    ping = first(fallback_pings(trace), "a ping")
    for message in (ping, trace.one(skill.ran), core.say_next("flibber").one(skill.ran)):
        assert message.session["fallback_handlers"] == ["z.test", skill.id, "a.test"]


@clause("FALLBACK-1/5/pool-rebuilt-each-call")
def test_changes_show_on_the_next_utterance(fallback, chosen):
    best, second, late = fallback(55), fallback(60), fallback(None)

    assert chosen(blacklisted_skills=[best]) == [second.id]
    assert chosen(blacklisted_skills=[second]) == [best.id]
    late.register(50)
    assert chosen(blacklisted_skills=[second]) == [late.id]


@clause("FALLBACK-1/5/session-preference-leads")
@needs_preference
def test_preference_overrides_priority(fallback, chosen):
    best, preferred = fallback(55), fallback(60)

    assert chosen(fallback_handlers=[preferred, best]) == [preferred.id]


@clause("FALLBACK-1/5/unlisted-skills-appended")
@needs_preference
def test_skills_outside_the_preference_follow_by_priority(fallback, chosen):
    _, best, preferred = fallback(60), fallback(55), fallback(65)
    assert chosen(fallback_handlers=[preferred]) == [preferred.id]

    preferred.now_answers(False)

    assert chosen(fallback_handlers=[preferred]) == [best.id]


@clause("FALLBACK-1/5/priority-order-by-default")
def test_lowest_number_goes_first(fallback, chosen):
    _, best, _ = fallback(60), fallback(55), fallback(65)

    assert chosen() == [best.id]


@clause("FALLBACK-1/5/equal-priority-order-deterministic")
def test_tie_does_not_depend_on_who_registered_first(fallback, chosen):
    a, b = fallback(None), fallback(None)

    winners = []
    for order in ((a, b), (b, a)):
        for skill in order:
            skill.register(60)
        winners.append(chosen())
        for skill in order:
            skill.deregister()

    assert winners[0] == winners[1] != []


@clause("FALLBACK-1/5/tie-break-by-skill-id")
def test_tie_goes_to_the_lower_id(fallback, chosen):
    for name in ("b.test", "a.test", "c.test"):
        fallback(60, skill_id=name)

    assert chosen() == ["a.test"]


@clause("FALLBACK-1/5/stage-range-filters-pool")
def test_stage_considers_only_its_own_range(core, fallback, chosen):
    core.use_pipeline(f"{FALLBACK}-medium")
    _, inside, _ = fallback(3), fallback(60), fallback(95)

    assert chosen() == [inside.id]
    inside.now_answers(False)
    assert chosen() == []


@clause("FALLBACK-1/5/ranges-partition-priorities")
def test_each_priority_has_exactly_one_stage(fallback, chosen):
    skill = fallback(None)

    stages_at = {}
    for priority in (5, 6, 49, 50, 74, 75, 90, 91, 100, 0, -1):
        skill.register(priority)
        stages_at[priority] = sum(len(chosen(pipeline=[tier])) for tier in TIERS)

    assert {priority: n for priority, n in stages_at.items() if n != 1} == {}


@clause("FALLBACK-1/8.2/last-range-open-above")
def test_last_stage_takes_any_high_number(fallback, chosen):
    skill = fallback(1000)

    assert chosen() == [skill.id]


@clause("FALLBACK-1/10/out-of-range-skill-warned")
def test_skill_in_no_range_is_warned_of(core, fallback, chosen):
    skill = fallback(1000)

    if not chosen():
        core.everything().logged(skill.id)


@clause("FALLBACK-1/5/preference-does-not-override-range")
@needs_preference
def test_preference_admits_nobody_to_a_stage(core, fallback, chosen):
    core.use_pipeline(f"{FALLBACK}-medium")
    outside, inside = fallback(95), fallback(60)

    assert chosen(fallback_handlers=[outside, inside]) == [inside.id]


@clause("FALLBACK-1/5/unavailable-skills-dropped")
@pytest.mark.parametrize("elsewhere", [False, True], ids=["unregistered", "other-session"])
@needs_preference
def test_preferred_skill_must_be_registered_here(fallback, chosen, elsewhere):
    stranger, registered = fallback(None), fallback(60)
    if elsewhere:
        stranger.register(55, scope="porch")

    assert chosen(fallback_handlers=[stranger, registered]) == [registered.id]


@clause("FALLBACK-1/5/blacklisted-skills-dropped")
def test_blacklisted_skill_is_out_of_the_pool(core, fallback, chosen):
    core.use_pipeline(f"{FALLBACK}-medium")
    barred, allowed = fallback(55), fallback(60)

    assert chosen(blacklisted_skills=[barred], fallback_handlers=[barred]) == [allowed.id]


@clause("FALLBACK-1/5/empty-pool-declines-at-once")
@pytest.mark.parametrize("priority", [None, 60], ids=["nobody-registered", "all-filtered"])
def test_empty_pool_is_not_polled(core, fallback, priority):
    skill = fallback(priority, None)
    began = core.timeline.now

    trace = core.say("flibber", blacklisted_skills=[skill])

    assert unmatched(trace).at == began
    assert (fallback_pings(trace), takers(trace, "fallback")) == ([], [])


@clause("FALLBACK-1/5/empty-pool-declines-at-once")
@pytest.mark.one_session("The stages differ only in their ranges.")
def test_skills_of_other_stages_leave_the_pool_empty(core, fallback):
    core.use_pipeline(f"{FALLBACK}-medium")
    fallback(95, None)
    began = core.timeline.now

    trace = core.say("flibber")

    assert (unmatched(trace).at - began, len(fallback_pings(trace))) == (0, 0)


@clause("FALLBACK-1/5/priority-order-by-default")
@pytest.mark.one_session("The pool is the same for each id.")
def test_priority_zero_goes_first(core, fallback, chosen):
    core.use_pipeline(FALLBACK)
    _, best = fallback(1), fallback(0)

    assert chosen() == [best.id]


@clause("FALLBACK-1/6.2/first-willing-in-pool-selected")
@pytest.mark.one_session("The stages differ only in their ranges.")
def test_willing_skill_is_chosen_at_each_stage(fallback, chosen):
    skill = fallback(None)

    for priority in (3, 60, 95):
        skill.register(priority)
        assert chosen() == [skill.id], priority


@clause("FALLBACK-1/6.2/first-willing-in-pool-selected")
@pytest.mark.one_session("The policy is the deployment's.")
@pytest.mark.parametrize("mode", ["whitelist", "blacklist"])
def test_willing_skill_that_the_deployment_admits_and_ranks_is_chosen(core, fallback, chosen, mode):
    skill = fallback(55)
    policy = {
        "fallback_mode": mode,
        "fallback_whitelist": [skill.id],
        "fallback_blacklist": ["other.test"],
        "fallback_priorities": {skill.id: 60},
    }
    core.configure({"skills": {"fallbacks": policy}, "intents": {FALLBACK: policy}})

    assert chosen() == [skill.id]
