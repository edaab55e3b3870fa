"""The clauses that bind every pipeline plugin, on those that are no intent engine."""

import pytest

from thalovant_conformance.drivers.calls import seen
from thalovant_conformance.drivers.components import (
    common_query,
    media_search,
    personas,
    polled_skills,
)
from thalovant_conformance.drivers.components.matching import claimed, offer
from thalovant_conformance.drivers.core import CONVERSE, FALLBACK, STOP
from thalovant_conformance.drivers.dialects.outcomes import speeches
from thalovant_conformance.drivers.dialects.polls import listing

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("the session plays no part in it"),
    pytest.mark.needs("module:ovos_core.intent_services.service"),
]


@clause("PIPELINE-1/4/plugin-exposes-match", "PIPELINE-1/4/plugin-accepts-candidate-list")
@pytest.mark.parametrize(
    "stage", [f"{STOP}-high", CONVERSE, f"{FALLBACK}-medium"], ids=["stop", "converse", "fallback"]
)
def test_built_in_stage_takes_any_number_of_candidates(core, stage):
    session = listing(polled_skills.conversing(core))
    polled_skills.falling_back(core)
    candidates = ["stop", "top", "xylophone wombat"]

    claimed(core, stage, candidates[:1], **session)
    offer(core, stage, candidates, **session)
    offer(core, stage, candidates[::-1], **session)


@clause("PIPELINE-1/4/plugin-exposes-match", "PIPELINE-1/4/plugin-accepts-candidate-list")
@pytest.mark.parametrize("stage", [personas.MAIN, personas.CATCH_ALL], ids=["main", "catch-all"])
def test_persona_stage_takes_any_number_of_candidates(core, stage):
    plugin = personas.Personas(core)
    candidates = [personas.LIST, "", "xylophone wombat"]

    plugin.claimed(candidates[:1], stage)
    plugin.offer(candidates, stage)
    plugin.offer(candidates[::-1], stage)


@clause("PIPELINE-1/4/plugin-accepts-candidate-list")
def test_common_query_stage_takes_any_number_of_candidates(core):
    contest = common_query.Contest(core)
    contest.contestant("Paris")
    candidates = [common_query.QUESTION, "xylophone wombat", common_query.QUESTION[:-1]]

    assert contest.offer(candidates[:1]) is not None
    contest.offer(candidates)
    contest.offer(candidates[::-1])


@clause("PIPELINE-1/4.2/updated-session-keeps-session-id")
def test_fallback_stage_keeps_the_sessions_id(core):
    polled_skills.falling_back(core)

    updated = claimed(core, f"{FALLBACK}-medium", "xylophone wombat").updated_session

    assert updated is None or updated["session_id"] == core.session_id


@clause("PIPELINE-1/4.2/updated-session-keeps-session-id")
def test_persona_stage_keeps_the_sessions_id(core):
    updated = personas.Personas(core).claimed(personas.SUMMON.format("alice")).updated_session

    assert updated is None or updated["session_id"] == core.session_id


@clause("PIPELINE-1/4/plugin-exposes-match")
@pytest.mark.needs("module:ovos_padatious.fann")  # Before it, training was seeded from the clock.
@pytest.mark.in_process("it calls a plugin that is in no shipped pipeline")
def test_older_media_stage_answers_what_is_no_request_to_play(core):
    stage = f"{media_search.PLUGIN}-legacy"
    media_search.use_pipeline(core)
    core.use_pipeline(f"{media_search.PLUGIN}-high", stage)

    for said in ("what is a zebra", "ask alice", "1 2 3", "xylophone wombat", "how tall is he"):
        offer(core, stage, said)


@clause("PIPELINE-1/7.2/handler-subscribes-to-own-topic")
def test_persona_plugins_own_handler_listens_under_its_id(core):
    match = personas.Personas(core).claimed(personas.LIST)

    assert seen(core.hears(f"{personas.PLUGIN}:{match.intent_name}"))


@clause("PIPELINE-1/7.2/foreign-dispatch-not-run")
def test_dispatch_for_a_skill_called_persona_runs_no_handler_of_the_plugin(core):
    plugin = personas.Personas(core)
    skill = core.skill(skill_id="persona")
    claim = skill.handles(plugin.claimed(personas.LIST).intent_name)
    dispatch = {"lang": "en-US", "utterance": "hello", "slots": {}}

    trace = core.emit(claim.topic, dispatch, skill_id=skill.id)

    trace.one(skill.ran)
    assert [speech.context["skill_id"] for speech in speeches(trace)[:1]] == []
