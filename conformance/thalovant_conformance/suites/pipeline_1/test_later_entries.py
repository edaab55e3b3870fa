"""The second and third of whatever a round walks: entries, denials, slots and languages."""

from dataclasses import replace

import pytest

from thalovant_conformance.drivers.dialects.outcomes import asked, slots, unmatched
from thalovant_conformance.drivers.dialects.registrations import TEMPLATE, TOPICS, Intent

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The pipeline is walked alike for each id.")

checks_slots = pytest.mark.needs("module:ovos_core.intent_services.manifest")
announces = pytest.mark.needs("module:ovos_core.intent_services.dispatcher")


def demand_slots(core, claim, lang, *names):
    samples = ["feed it " + " and ".join(f"{{{name}}}" for name in names)]
    payload = Intent(claim.skill_id, claim.intent).identity(
        lang=lang, samples=samples, required_slots=list(names)
    )
    core.emit(TOPICS[TEMPLATE], payload, skill_id=claim.skill_id)


@clause("PIPELINE-1/5.1/unknown-id-skipped")
def test_unknown_entries_are_passed_over_on_each_turn(core):
    first, second = core.stage(), core.stage()
    pipeline = ["absent", first, "absent-high", "absent", second, "missing"]

    for _ in range(2):
        assert asked(core.say("hello", pipeline=pipeline)) == [first.id, second.id]


@clause("PIPELINE-1/6.2/plugins-called-in-order")
def test_tiers_of_two_plugins_are_asked_in_any_order(core):
    one, two = core.stage(tiered=True), core.stage(tiered=True)
    order = [(one, "low"), (two, "medium"), (one, "high"), (two, "low"), (one, "medium")]
    core.use_pipeline(*(f"{stage.id}-{tier}" for stage, tier in order))

    calls = core.say("hello").all("@*.asked")

    assert [(c.topic, c.data["tier"]) for c in calls] == [(s.asked, tier) for s, tier in order]


@clause("PIPELINE-1/6.2/first-surviving-match-wins")
@checks_slots
def test_match_behind_one_of_each_kind_of_reject_wins(core, claim, rival):
    of_skill, of_intent, lacking = (core.skill().handles("go") for _ in range(3))
    rejects = [of_skill, RuntimeError("as scripted"), of_intent, lacking, None]
    stages = [core.stage(answer) for answer in (*rejects, claim, rival)]
    core.use_pipeline(*stages)
    demand_slots(core, lacking, "en-US", "food")

    trace = core.say(
        "hello",
        blacklisted_skills=["other.test", of_skill.skill_id],
        blacklisted_intents=["other.test:go", of_intent.topic],
    )

    assert asked(trace) == [stage.id for stage in stages[:-1]]
    assert [ran.topic for ran in trace.all("@*.ran")] == [f"@{claim.skill_id}.ran"]


@clause("PIPELINE-1/6.2/missing-required-slot-is-a-decline")
@checks_slots
def test_each_required_slot_is_demanded_in_the_rounds_language(core, claim):
    core.configure({"secondary_langs": ["pt-PT"]})
    stage = core.stage()
    core.use_pipeline(stage)
    found = {"food": "hay", "drink": "water", "amount": "0"}
    demand_slots(core, claim, "pt-PT", *found)

    def is_dispatched(without):
        stage.answer = replace(claim, slots={k: v for k, v in found.items() if k != without})
        return bool(core.say("olá", lang="pt-PT").all(claim.topic))

    assert [without for without in (*found, None) if is_dispatched(without)] == [None]


@clause("PIPELINE-1/6.2/no-survivor-emits-unmatched")
@checks_slots
def test_round_whose_last_match_lacks_a_slot_is_unmatched(core, claim):
    core.use_pipeline(core.stage(claim))
    demand_slots(core, claim, "en-US", "food")

    unmatched(core.say("hello"))


@clause("PIPELINE-1/9.2/matched-payload")
@announces
def test_announcement_agrees_with_the_dispatch_of_a_later_candidate(core, claim):
    core.configure({"secondary_langs": ["pt-PT"]})
    found = {"drink": "chá", "size": "grande"}
    stage = core.stage(replace(claim, slots=found, utterance="um chá"), tiered=True)
    core.use_pipeline(f"{stage.id}-low")

    trace = core.say(["um já", "um chá"], lang="pt-PT")

    trace.one(claim.topic, lang="pt-PT", utterance="um chá")
    told = {"lang": "pt-PT", "utterance": "um chá", "slots": found}
    trace.one("ovos.intent.matched", skill_id=claim.skill_id, pipeline_id=stage.id, **told)


@clause("PIPELINE-1/4.3/slots-forwarded-uninterpreted")
def test_slots_of_a_rejected_match_do_not_reach_the_next(core, claim, rival):
    core.stage(replace(rival, slots={"drink": "tea", "size": "large"}))
    core.stage(replace(claim, slots={"drink": "milk"}))

    found = slots(core.say("hello", blacklisted_skills=[rival.skill_id]).one(claim.topic))

    assert (found["drink"], found.get("size")) == ("milk", None)


@clause("PIPELINE-1/4/entry-lang-passed-through")
def test_first_plugin_is_given_the_entrys_language_where_several_may_match(core, claim):
    languages = {"secondary_langs": ["pt-PT", "de-DE"], "intents": {"multilingual_matching": True}}
    core.configure(languages)
    stage = core.stage(claim)
    core.use_pipeline(stage)

    for lang in ("de-DE", "en-US"):
        core.say("hello", lang=lang).one(stage.asked, lang=lang)
