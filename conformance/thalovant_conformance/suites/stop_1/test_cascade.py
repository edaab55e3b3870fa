"""Whom a plain "stop" reaches."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.core import STOP
from thalovant_conformance.drivers.dialects.stopping import EVERYONE, pings, stop_of, stopped

clause = pytest.mark.clause
needs = pytest.mark.needs

willing_or_silent = pytest.mark.parametrize("answer", [True, None], ids=["willing", "silent"])


@clause("STOP-1/4.1/positive-responder-outranks-newer-others")
@pytest.mark.parametrize("newer_answer", [False, None], ids=["refuses", "silent"])
def test_willing_handler_wins_over_a_newer_one(core, newer_answer):
    older = core.skill(can_stop=True)
    newer = core.skill(can_stop=newer_answer)

    trace = core.say("stop", active=[newer, older])

    assert stopped(trace) == [older.id]


@clause("STOP-1/4.1/newest-positive-responder-stopped")
def test_newest_willing_handler_wins_though_it_answers_last(core):
    older = core.skill(can_stop=True)
    newer = core.skill(can_stop=None)
    newer.answers_stop_poll({"skill_id": newer.id, "can_handle": True}, after=0.1)

    trace = core.say("stop", active=[newer, older])

    assert stopped(trace)[:1] == [newer.id]


@clause("STOP-1/4.1/newest-positive-responder-stopped")
@needs("session:active_handlers")
def test_willing_handlers_are_ranked_by_time_and_not_by_place(core):
    older, newer = core.skill(can_stop=True), core.skill(can_stop=True)

    assert stopped(core.say("stop", active=[(older, 20), (newer, 10)])) == [newer.id]


@clause("STOP-1/4.1/silent-handlers-fall-back-to-recency")
@pytest.mark.parametrize("answer", [False, None], ids=["refusing", "silent"])
def test_newest_handler_is_stopped_when_none_is_willing(core, answer):
    older, newer = core.skill(can_stop=answer), core.skill(can_stop=answer)

    trace = core.say("stop", active=[newer, older])

    assert stopped(trace)[:1] == [newer.id]
    assert newer.id not in stop_of(trace, newer.id).handlers()


@clause("STOP-1/4.1/silent-handlers-fall-back-to-recency")
@needs("session:active_handlers")
def test_silent_handlers_are_ranked_by_time_and_only_the_newest_is_removed(core):
    older, newer = core.skill(can_stop=None), core.skill(can_stop=None)

    trace = core.say("stop", active=[(older, 20), (newer, 10)])

    assert stopped(trace) == [newer.id]
    assert stop_of(trace, newer.id).handlers() == [older.id]


@clause("STOP-1/4.1/silent-handlers-fall-back-to-recency")
@needs("session:response_mode")
def test_silent_target_loses_response_mode(core):
    older, asking = core.skill(can_stop=None), core.skill(can_stop=None)

    trace = core.say("stop", active=[asking, older], awaiting=asking)

    assert "response_mode" not in stop_of(trace, asking.id).session


@clause("STOP-1/4.1/tie-goes-to-head")
@willing_or_silent
def test_tie_goes_to_the_head_of_the_list(core, answer):
    one, other = core.skill(can_stop=answer), core.skill(can_stop=answer)

    assert stopped(core.say("stop", active=[(one, 5), (other, 5)]))[:1] == [one.id]
    assert stopped(core.say("stop", active=[(other, 5), (one, 5)]))[:1] == [other.id]


@clause("STOP-1/4.1/one-target-per-utterance")
def test_one_of_three_willing_handlers_is_stopped(core):
    skills = [core.skill(can_stop=True) for _ in range(3)]

    trace = core.say("stop", active=skills)

    assert stopped(trace) in [[skill.id] for skill in skills]


@clause("STOP-1/4.1/no-escalation-to-global")
@pytest.mark.parametrize("tier", ["high", "medium", "low"])
def test_silence_does_not_stop_everything(core, tier):
    for skill in (core.skill(can_stop=None), core.skill(can_stop=False)):
        trace = core.say("stop", active=[skill], pipeline=[f"{STOP}-{tier}"])

        assert pings(trace)
        assert EVERYONE not in stopped(trace)


@clause("STOP-1/4.1/no-escalation-to-global")
def test_denying_every_handler_does_not_stop_everything(core):
    denied = core.skill(can_stop=True)

    trace = core.say("stop", active=[denied], blacklisted_skills=[denied])

    assert EVERYONE not in stopped(trace)
    assert stopped(core.say("stop everything")) == [EVERYONE]


@clause("STOP-1/4.1/nothing-active-is-global-stop")
def test_stop_with_nothing_active_is_global(core):
    core.skill(can_stop=True)

    trace = core.say("stop")

    assert stopped(trace) == [EVERYONE]
    assert not pings(trace)


@clause("STOP-1/4.1/only-own-entry-is-global-stop")
def test_stop_after_a_global_stop_is_global_again(core):
    first = stop_of(core.say("stop everything"), EVERYONE)

    trace = core.say("stop", session=dict(first.session))

    assert stopped(trace) == [EVERYONE]
    assert not pings(trace)


@clause("STOP-1/4.1/own-entry-never-a-target")
@needs("session:active_handlers")
def test_plugin_passes_over_its_own_entry(core):
    skill = core.skill(can_stop=None)

    assert stopped(core.say("stop", active=[STOP, skill])) == [skill.id]


@clause("STOP-1/4.1/inactive-responders-ignored")
def test_willing_outsider_is_not_stopped(core):
    outsider = core.skill(can_stop=None)
    skill = core.skill(can_stop=None)
    skill.answers_stop_poll({"skill_id": outsider.id, "can_handle": True}, sender=outsider.id)

    assert stopped(core.say("stop", active=[skill])) == [skill.id]


@clause("STOP-1/3.1/cascade-reads-active-handlers")
@needs("session:converse_handlers")
def test_conversing_skill_is_no_candidate(core):
    active, conversing = core.skill(can_stop=True), core.skill(can_stop=True)

    trace = core.say("stop", active=[(active, 20)], conversing=[(conversing, 1)])

    assert stopped(trace) == [active.id]


@clause("STOP-1/3.1/cascade-reads-active-handlers")
@needs("session:converse_handlers")
def test_conversing_skill_is_no_candidate_when_nothing_is_active(core):
    assert stopped(core.say("stop", conversing=[core.skill(can_stop=True)])) == [EVERYONE]


@clause("STOP-1/3.1/cascade-reads-active-handlers")
@needs("session:active_handlers")
def test_skill_that_ran_last_is_no_candidate_once_unlisted(core):
    listed, last = core.skill(can_stop=True), core.skill(can_stop=True)
    last.handles("go", samples=["feed the zebra"])
    core.say("feed the zebra").one(last.ran)

    assert stopped(core.say("stop", active=[(listed, 20)])) == [listed.id]


@clause("STOP-1/4.1/response-mode-holder-is-first-candidate")
@needs("session:response_mode")
@willing_or_silent
def test_skill_that_awaits_an_answer_comes_first(core, answer):
    active, asking = core.skill(can_stop=answer), core.skill(can_stop=answer)

    assert stopped(core.say("stop", active=[active], awaiting=asking)) == [asking.id]


@clause("STOP-1/6.3/blacklisted-skill-never-targeted")
@willing_or_silent
def test_denied_skill_is_passed_over(core, answer):
    older, denied = core.skill(can_stop=answer), core.skill(can_stop=answer)

    trace = core.say("stop", active=[denied, older], blacklisted_skills=[denied])

    assert stopped(trace) == [older.id]


@clause("STOP-1/6.3/blacklisted-skill-never-targeted")
@needs("session:response_mode")
def test_denied_skill_is_passed_over_though_it_awaits_an_answer(core):
    older, denied = core.skill(can_stop=True), core.skill(can_stop=True)

    trace = core.say("stop", active=[denied, older], awaiting=denied, blacklisted_skills=[denied])

    assert stopped(trace) == [older.id]


@clause("STOP-1/4.1/no-candidate-declines")
def test_later_stages_run_when_every_handler_is_denied(core):
    denied = core.skill(can_stop=True)
    later = core.stage()

    trace = core.say("stop", active=[denied], blacklisted_skills=[denied])

    assert stopped(trace) == []
    trace.one(later.asked)
    # A plugin that raises is passed over too, and has declined nothing.
    errors = [line.data["text"] for line in trace.all("@log", level="ERROR")]
    assert not [text for text in errors if "StopService" in text]


@clause("STOP-1/3.2/stop-everything-vocabulary")
def test_stop_everything_polls_nobody(core):
    trace = core.say("stop everything", active=[core.skill(can_stop=True)])

    assert stopped(trace) == [EVERYONE]
    assert not pings(trace)


@clause("STOP-1/4.1/positive-responder-outranks-newer-others", "STOP-1/4.1/no-candidate-declines")
@needs("session:active_handlers")
@pytest.mark.one_session("The candidates are filtered alike for each id.")
def test_refusing_handler_is_not_stopped_in_place_of_a_willing_one_that_is_denied(core):
    denied, refusing = core.skill(can_stop=True), core.skill(can_stop=False)

    trace = core.say("stop", active=[denied, refusing], blacklisted_skills=[denied])

    if not trace.all("ovos.stop.ping"):
        probes.guard("feature:stop-broadcast", "this ovos-core asks no denied skill: upgrade it")
    assert stopped(trace) == []


@clause("STOP-1/3.1/cascade-reads-active-handlers", "STOP-1/4.1/nothing-active-is-global-stop")
@needs("session:active_handlers")
@pytest.mark.one_session("An empty list does not empty the one that is stored for `default`.")
def test_list_that_the_client_emptied_holds_no_candidate(core):
    skill = core.skill(can_stop=True)
    skill.handles("go", samples=["feed the zebra"])
    core.say("feed the zebra").one(skill.ran)

    trace = core.say("stop", session={**core.last_session(), "active_handlers": []})

    assert stopped(trace) == [EVERYONE]
