"""Denylists of several entries, and what a round leaves behind when its last Match is refused."""

from dataclasses import replace

import pytest

from thalovant_conformance.drivers.components.intent_context import entries, entry
from thalovant_conformance.drivers.dialects.outcomes import asked, unmatched

clause = pytest.mark.clause
alike = pytest.mark.one_session("A denylist is read alike for each id.")


@alike
@clause("PIPELINE-1/5.2/denial-covers-every-tier")
@pytest.mark.needs("session:blacklisted_pipelines")
def test_each_of_several_denied_plugins_loses_all_its_tiers(core):
    one, kept, other = (core.stage(tiered=True) for _ in range(3))
    tiers = [f"{s.id}-{tier}" for tier in ("high", "medium", "low") for s in (one, kept, other)]
    core.use_pipeline(*tiers)

    trace = core.say("hello", blacklisted_pipelines=[other, one])

    assert asked(trace) == [kept.id] * 3


@alike
@clause("PIPELINE-1/5.4/denied-intent-is-a-decline")
def test_denial_of_two_intents_spares_a_third_of_the_same_skill(core):
    skill = core.skill()
    claims = [skill.handles(name) for name in ("play_all", "pause", "play")]
    core.use_pipeline(*map(core.stage, claims))

    trace = core.say("hello", blacklisted_intents=[claim.topic for claim in claims[:2]])

    assert [run.data["intent"] for run in trace.all(skill.ran)] == ["play"]


@alike
@clause("PIPELINE-1/5.3/denied-skill-is-a-decline")
def test_lower_tier_of_the_plugin_is_tried_after_a_denied_match(core, claim, rival):
    answers = iter([claim, claim, rival])
    stage = core.stage(lambda *_: next(answers), tiered=True)
    core.use_pipeline(*(f"{stage.id}-{tier}" for tier in ("high", "medium", "low")))

    trace = core.say("hello", blacklisted_skills=["other.test", claim.skill_id])

    trace.none(claim.topic)
    trace.one(rival.topic)


@clause("PIPELINE-1/6.1/context-decrement-once-per-round")
@pytest.mark.needs("session:intent_context")
def test_round_of_refused_matches_takes_one_turn(core, claim):
    core.use_pipeline(core.stage(claim), core.stage(RuntimeError("as scripted")), core.stage(claim))
    sent = {"drink": entry("tea", turns_remaining=5)}

    trace = core.say("hello", intent_context=sent, blacklisted_intents=[claim.topic])

    assert entries(trace.end) == {"drink": entry("tea", turns_remaining=4)}


@alike
@clause("PIPELINE-1/9.3/unmatched-lang-is-round-lang")
def test_miss_after_a_refused_match_has_the_rounds_language(core, claim):
    core.configure({"secondary_langs": ["pt-PT"]})
    stage = core.stage(replace(claim, slots={"lang": "de-DE"}))
    core.use_pipeline(stage)

    trace = core.say("bom dia", lang="pt-PT", blacklisted_skills=[claim.skill_id])

    assert unmatched(trace).data["lang"] == trace.one(stage.asked).data["lang"]
