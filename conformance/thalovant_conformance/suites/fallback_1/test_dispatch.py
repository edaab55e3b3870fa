"""The Match, its dispatch, and the place of fallback in the shipped pipeline."""

import pytest

from pytest_thalovant.rig import packaged_config
from thalovant_conformance.drivers.components import matching, polled_skills
from thalovant_conformance.drivers.dialects.outcomes import speeches
from thalovant_conformance.drivers.dialects.polls import (
    fallback_pings,
    fallback_pongs,
    first,
    takers,
)
from thalovant_conformance.drivers.dialects.stopping import stopped

from ... import probes
from ...drivers.calls import call, seen
from ...drivers.core import FALLBACK

clause = pytest.mark.clause
no_session = pytest.mark.one_session("no session is involved")

MEDIUM = f"{FALLBACK}-medium"
CATCH_ALL = "ovos-skill-fallback-unknown"


@clause("FALLBACK-1/6.3/match-targets-selected-skill")
def test_match_is_the_skills_fallback_intent(core, fallback):
    skill = fallback(60)

    match = matching.claimed(core, MEDIUM, "flibber")

    assert (match.skill_id, match.intent_name) == (skill.id, "fallback")


@clause("FALLBACK-1/6.3/match-fields")
def test_match_has_the_language_the_first_candidate_and_no_slots(core, fallback):
    fallback(60)

    match = matching.claimed(core, MEDIUM, ["one", "two"])

    assert (match.lang, match.utterance, match.slots) == ("en-US", "one", {})


@clause("FALLBACK-1/10/exposes-match")
def test_match_gives_a_match_or_none(core, fallback):
    skill = fallback(60)
    plugin, carrier = core.stack.pipelines[FALLBACK], core.admit(core.utterance("flibber"))

    def match():
        return core.result_of(lambda: plugin.match(["flibber"], "en-US", carrier))

    assert call(match) is not None
    skill.now_answers(False)
    assert call(match) is None


@clause("FALLBACK-1/7/fallback-is-ordinary-dispatch")
def test_fallback_match_is_dispatched_like_any_other(core, fallback):
    claim = fallback(None).fallback
    core.stage(claim)

    trace = core.say("flibber")

    sent = trace.one(claim.topic)
    start, complete = (trace.one(f"ovos.intent.handler.{e}") for e in ("start", "complete"))
    trace.in_order(start, sent, complete, trace.end)
    assert [sent.data[key] for key in ("lang", "utterance", "slots")] == ["en-US", "flibber", {}]


@clause("FALLBACK-1/7/dispatch-activates-skill")
@pytest.mark.needs("session:active_handlers")
def test_fallback_skill_becomes_the_stop_target(core, fallback):
    skill, earlier = fallback(60, can_stop=True), core.skill(can_stop=True)

    sent = core.say("flibber", active=[earlier]).one(skill.ran)

    assert sent.handlers() == [skill.id, earlier.id]
    assert stopped(core.say_next("stop")) == [skill.id]


@clause("FALLBACK-1/7/dispatch-activates-skill")
@pytest.mark.needs("session:active_handlers")
@pytest.mark.one_session("The push is the same for each id.")
def test_skill_that_stood_down_during_the_poll_is_activated_by_its_dispatch(core, fallback):
    skill = fallback(60, after=0.2)
    turn = core.begin_saying("flibber")
    core.elapse(0.1)

    # As ovos-workshop's `deactivate` does, say at the end of an earlier turn's work.
    core.begin_emit("intent.service.skills.deactivate", {"skill_id": skill.id}, skill_id=skill.id)

    assert turn.finish().one(skill.ran).handlers() == [skill.id]


@clause("FALLBACK-1/6.2/first-willing-in-pool-selected")
def test_catch_all_is_polled_and_then_answers(core):
    skill = polled_skills.published(core, CATCH_ALL)

    trace = core.say("flibber")

    ping, pong = first(fallback_pings(trace), "a ping"), first(fallback_pongs(trace), "a pong")
    speech = first(speeches(trace), "speech")
    trace.in_order(ping, pong, speech)
    assert speech.context["skill_id"] == skill.skill_id


@clause("FALLBACK-1/7/handler-finishes-within-lifecycle")
def test_catch_all_speaks_before_the_one_end_marker(core):
    polled_skills.published(core, CATCH_ALL)

    trace = core.say("flibber")

    trace.in_order(first(speeches(trace), "speech"), trace.end)


@clause("FALLBACK-1/8.1/catch-all-skill-present")
def test_installed_catch_all_answers_gibberish(core):
    polled_skills.published(core, CATCH_ALL)

    trace = core.say("flibber")

    assert speeches(trace)
    trace.none("ovos.intent.unmatched", "complete_intent_failure")


@clause("FALLBACK-1/8.1/catch-all-skill-last")
def test_catch_all_yields_to_any_willing_skill(core, fallback):
    polled_skills.published(core, CATCH_ALL)
    skill = fallback(99)

    trace = core.say("flibber")

    assert (takers(trace, "fallback"), speeches(trace)) == ([skill.id], [])


@clause("FALLBACK-1/8.1/fallback-after-intent-matchers")
def test_catch_all_is_not_asked_about_a_matched_utterance(core):
    polled_skills.published(core, CATCH_ALL)
    skill = core.skill()
    skill.handles("feed", samples=["feed the zebra"])

    trace = core.say("feed the zebra")

    trace.one(skill.ran)
    assert fallback_pings(trace) == []


def last_position(stages, *words):
    return max((n for n, stage in enumerate(stages) if any(w in stage for w in words)), default=-1)


@clause("FALLBACK-1/8.1/fallback-after-intent-matchers")
@no_session
def test_shipped_pipeline_has_its_last_fallback_behind_the_matchers(core):
    stages = seen(packaged_config()["intents"]["pipeline"]) or []

    matchers = last_position(stages, "adapt", "padatious", "padacioso")

    assert last_position(stages, "fallback") > matchers >= 0


@clause("FALLBACK-1/8.1/catch-all-stage-after-persona")
@no_session
def test_shipped_pipeline_has_its_last_fallback_behind_persona(core):
    stages = packaged_config()["intents"]["pipeline"]
    if last_position(stages, "persona") < 0:
        probes.guard("stage:persona", "the shipped pipeline has no persona stage")
    stages = seen(stages) or []

    assert last_position(stages, "fallback") > last_position(stages, "persona")
