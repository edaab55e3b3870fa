"""Whole turns, with real skills, and the stage's place in the pipeline."""

import pytest

from pytest_thalovant.rig import packaged_config
from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.contestant import NEVER
from thalovant_conformance.drivers.calls import seen
from thalovant_conformance.drivers.components.common_query import (
    LOOKED_UP,
    PLUGIN,
    QUESTION,
    load_skill,
    openings,
    requests,
)
from thalovant_conformance.drivers.core import FALLBACK, PADACIOSO
from thalovant_conformance.drivers.dialects import outcomes
from thalovant_conformance.drivers.dialects.registrations import (
    KEYWORD,
    TEMPLATE,
    TOPICS,
    Intent,
    of_phrase,
)

clause = pytest.mark.clause

UNKNOWN = "who wrote don quixote"
TRIO = [f"ovos.intent.handler.{step}" for step in ("start", "complete", "error")]
has_dispatcher = pytest.mark.needs("module:ovos_core.intent_services.dispatcher")


def spoken(trace):
    return [speech.data["utterance"] for speech in outcomes.speeches(trace)]


def positions(*words):
    stages = packaged_config()["intents"]["pipeline"]
    return [n for n, stage in enumerate(stages) if any(word in stage for word in words)]


def shipped_position():
    if not (found := positions("common_qa", "common-query")):
        probes.guard("stage:common-query", "the shipped pipeline has no common query stage")
    return seen(found) or []


@clause("COMMON-QUERY-1/2.1/match-timeout-covers-collection-ceiling")
def test_shipped_limits_let_the_longest_contest_finish(contest, core):
    contest.contestant("never", after=NEVER, pong={"latency_ms": 5_000})
    load_skill(core)

    assert spoken(core.say(QUESTION)) == ["Paris"]


@clause("COMMON-QUERY-1/2.2/one-pipeline-id-per-instance")
@has_dispatcher
def test_every_entry_leads_to_one_pipeline_id(contest, core):
    load_skill(core)

    traces = [core.say(QUESTION, pipeline=[entry]) for entry in (PLUGIN, f"{PLUGIN}-low")]

    plain, tiered = (trace.one("ovos.intent.matched").data for trace in traces)
    assert (plain["pipeline_id"], plain["skill_id"]) == (tiered["pipeline_id"], tiered["skill_id"])


@clause("COMMON-QUERY-1/3/common-query-name-is-reserved")
@pytest.mark.needs("module:ovos_core.intent_services.manifest")
@pytest.mark.parametrize("method", [KEYWORD, TEMPLATE])
@pytest.mark.one_session("no session is involved")
def test_reserved_name_is_not_registered(core, method):
    for name in ("common_query", "lookup"):
        definition = of_phrase(method, f"run the {name} job", name)
        fields = Intent("atlas.test", name).identity(lang="en-US", **definition)
        core.emit(TOPICS[method], fields, skill_id="atlas.test")

    listing = core.emit("ovos.intent.list", {"skill_id": "atlas.test"})

    intents = listing.one("ovos.intent.list.response").data["intents"]
    assert [intent["intent_name"] for intent in intents] == ["lookup"]


@clause("COMMON-QUERY-1/3/common-query-name-is-reserved")
@pytest.mark.needs("module:ovos_core.intent_services.manifest")
@pytest.mark.one_session("no session is involved")
@pytest.mark.parametrize("plugin_id", [PADACIOSO], ids=["padacioso"])
def test_reserved_name_is_never_dispatched_to_its_registrant(core, plugin_id):
    core.use_pipeline(f"{plugin_id}-high")
    for name, phrase in (("common_query", "purple banana"), ("lookup", "orange melon")):
        definition = of_phrase(TEMPLATE, phrase, name)
        fields = Intent("atlas.test", name).identity(lang="en-US", **definition)
        core.emit(TOPICS[TEMPLATE], fields, skill_id="atlas.test")

    core.say("orange melon").some("atlas.test:lookup*")
    core.say("purple banana").none("atlas.test:common_query*")


@clause("COMMON-QUERY-1/7.1/orchestrator-emits-no-trio-for-requests")
def test_requests_are_no_dispatches(contest, core):
    load_skill(core)

    trace = core.say(UNKNOWN)

    trace.one(LOOKED_UP)
    trace.none(*TRIO)


@clause("COMMON-QUERY-1/9/no-survivor-gives-none")
def test_contest_without_a_winner_goes_on_to_the_end(contest, core):
    core.use_pipeline(PLUGIN, f"{FALLBACK}-low")
    load_skill(core)

    trace = core.say(UNKNOWN)

    trace.in_order(LOOKED_UP, outcomes.unmatched(trace))
    trace.none("*:common_query")
    assert contest.offer(UNKNOWN) is None


@clause("COMMON-QUERY-1/9/no-survivor-gives-none")
def test_next_stage_runs_when_the_only_answer_is_filtered_out(contest, core):
    later = core.stage()
    core.use_pipeline(PLUGIN, later)
    unsure = contest.contestant("Atlantis", 0.1)

    core.say(QUESTION).in_order(unsure.gave, later.asked)


@clause("COMMON-QUERY-1/9/no-survivor-gives-none")
@pytest.mark.one_session("Contests overlap alike for each id.")
def test_overlapping_contests_without_a_winner_both_give_none(contest, core):
    contest.contestant("Atlantis", 0.1, after=0.75)

    earlier = contest.begin("u1")
    core.elapse(0.25)
    later = contest.begin("u2")
    core.elapse(30)

    assert [contest.winner_of(earlier), contest.winner_of(later)] == [None, None]
    assert len(openings(core.everything())) == 2


@clause("COMMON-QUERY-1/10/handler-speaks-the-answer")
def test_handler_speaks_the_slot(contest, core):
    payload = {"lang": "en-US", "utterance": QUESTION, "slots": {"answer": "Paris"}}

    trace = core.emit(f"{PLUGIN}:common_query", payload)

    speech = trace.one("ovos.utterance.speak", utterance="Paris")
    assert speech.session["session_id"] == core.session_id


@clause("COMMON-QUERY-1/10/dispatch-has-lifecycle-trio")
def test_answer_is_framed_by_start_and_complete(contest, core):
    load_skill(core)

    core.say(QUESTION)
    core.elapse(30)

    won = core.everything()
    won.some(LOOKED_UP)
    if not won.all(f"{PLUGIN}:common_query"):
        probes.guard("feature:own-dispatch", "this plugin dispatches to the skill, not to itself")
    won.in_order(won.one(TRIO[0]), "ovos.utterance.speak", won.one(TRIO[1]))
    core.say(UNKNOWN)
    core.everything().none(TRIO[2])


@clause("COMMON-QUERY-1/10/handler-does-not-collect-again")
def test_nothing_goes_to_skills_after_the_contest(contest, core):
    skill = load_skill(core)

    trace = core.say(QUESTION)

    later = trace.after(trace.one(LOOKED_UP))
    assert spoken(later) == ["Paris"]
    assert openings(later) + requests(later) == []
    assert [m.topic for m in later.all("*:*") if skill.skill_id in m.topic] == []


@clause("COMMON-QUERY-1/12/stage-between-intents-and-fallback")
def test_stage_lies_between_the_engines_and_fallback():
    stage = shipped_position()

    assert positions("adapt", "padatious", "padacioso")[-1:] < stage < positions("fallback")[:1]


@clause("COMMON-QUERY-1/12/stage-before-persona")
def test_stage_precedes_personas():
    if not positions("persona"):
        probes.guard("stage:persona", "the shipped pipeline has no persona stage")

    assert [] < shipped_position() < positions("persona")[:1]
