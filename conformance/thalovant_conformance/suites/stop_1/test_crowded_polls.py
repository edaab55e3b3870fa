"""Polls with several and repeated pongs, and with a skill that awaits an answer."""

import itertools

import pytest

from thalovant_conformance.drivers.actors.busy_skill import busy_skill
from thalovant_conformance.drivers.core import STOP
from thalovant_conformance.drivers.dialects.stopping import stop_of, stopped

clause = pytest.mark.clause
needs = pytest.mark.needs
pytestmark = pytest.mark.one_session("Pongs are counted alike for each id.")

TIERS = [f"{STOP}-{tier}" for tier in ("high", "medium", "low")]


def answering(core, *pongs):
    """A skill that sends each (verdict, delay)."""
    skill = core.skill(can_stop=None)
    for verdict, after in pongs:
        skill.answers_stop_poll({"skill_id": skill.id, "can_handle": verdict}, after=after)
    return skill


@clause("STOP-1/4.2/first-valid-pong-wins")
def test_consent_after_everyone_has_answered_does_not_undo_a_refusal(core):
    wavering, willing = answering(core, (False, 0), (True, 0.3)), answering(core, (True, 0.1))

    assert stopped(core.say("stop", active=[wavering, willing]))[:1] == [willing.id]


@clause("STOP-1/4.1/newest-positive-responder-stopped")
def test_newest_of_three_wins_in_any_order_of_arrival(core):
    skills = [answering(core, (True, after)) for after in (0, 0.1, 0.2)]

    for active in itertools.permutations(skills):
        assert stopped(core.say("stop", active=active))[:1] == [active[0].id]


@clause("STOP-1/4.1/newest-positive-responder-stopped")
def test_repeated_consent_does_not_close_the_poll_on_a_newer_handler(core):
    slow, prompt = answering(core, (True, 0.3)), answering(core, (True, 0), (True, 0.1))

    assert stopped(core.say("stop", active=[slow, prompt]))[:1] == [slow.id]


@clause("STOP-1/4.1/positive-responder-outranks-newer-others")
@pytest.mark.any_spelling("Which topics a real skill hears is judged on its own.")
def test_real_skill_is_found_behind_two_that_refuse(core):
    refusing, busy = [core.skill(can_stop=False) for _ in range(2)], busy_skill(core)

    assert stopped(core.say("stop", active=[*refusing, busy]))[:1] == [busy.skill_id]


@clause("STOP-1/4.1/silent-handlers-fall-back-to-recency")
@needs("session:active_handlers")
def test_each_tier_takes_the_newest_of_handlers_stamped_within_a_second(core):
    oldest, newest, middle = (core.skill(can_stop=False) for _ in range(3))
    active = [(oldest, 0.3), (newest, 0.1), (middle, 0.2)]

    for tier in TIERS:
        assert stopped(core.say("stop", active=active, pipeline=[tier])) == [newest.id], tier


@clause("STOP-1/4.1/response-mode-holder-is-first-candidate")
@needs("session:response_mode")
def test_each_tier_stops_the_holder_whether_or_not_it_is_active(core):
    newer, holder = core.skill(can_stop=True), core.skill(can_stop=True)

    for tier, active in itertools.product(TIERS, ([], [newer, holder])):
        trace = core.say("stop", active=active, awaiting=holder, pipeline=[tier])
        assert stopped(trace) == [holder.id], tier


@clause("STOP-1/6.1/other-response-mode-kept")
@needs("session:response_mode")
def test_each_tier_leaves_the_window_of_a_holder_that_refuses(core):
    holder, willing = core.skill(can_stop=False), core.skill(can_stop=True)

    for tier in TIERS:
        trace = core.say("stop", active=[holder, willing], awaiting=holder, pipeline=[tier])
        assert stop_of(trace, willing.id).session["response_mode"]["skill_id"] == holder.id, tier


@clause("STOP-1/6.3/blacklisted-skill-never-targeted")
@needs("session:active_handlers")
def test_each_tier_passes_over_each_denied_skill(core):
    *denied, allowed = (core.skill(can_stop=True) for _ in range(3))
    session = {"active": [*denied, allowed], "blacklisted_skills": denied}

    for tier in TIERS:
        assert stopped(core.say("stop", **session, pipeline=[tier])) == [allowed.id], tier
