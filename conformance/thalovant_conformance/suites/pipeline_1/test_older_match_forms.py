"""Matches in the forms that older plugins give. Each may be declined, and the rival then wins."""

from dataclasses import replace

import pytest

from thalovant_conformance.drivers.actors.stage import Claim

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("A Match is read alike for each id.")

START, COMPLETE = "ovos.intent.handler.start", "ovos.intent.handler.complete"
BARE_TOPIC = "older.request"


def winner_over_rival(core, claim, rival):
    core.use_pipeline(core.stage(claim), core.stage(rival))
    trace = core.say("hello")
    return trace, claim if trace.all(claim.topic) else rival


@clause("PIPELINE-1/8.2/trio-payload")
def test_events_have_the_whole_of_a_name_with_colons(core, rival):
    trace, winner = winner_over_rival(core, core.skill().handles("timer:set:now"), rival)

    for topic in (START, COMPLETE):
        trace.one(topic, skill_id=winner.skill_id, intent_name=winner.intent)


@clause("PIPELINE-1/7.1/active-handler-pushed")
@pytest.mark.needs("session:active_handlers")
def test_name_whose_last_part_is_reserved_is_pushed(core, rival):
    trace, winner = winner_over_rival(core, core.skill().handles("timer:stop"), rival)

    assert trace.one(winner.topic).handlers() == [winner.skill_id]


@pytest.fixture(params=["field", "slots"], ids=["skill-in-its-field", "skill-among-the-slots"])
def bare_turn(request, core, rival):
    """A turn whose first Match has a topic that names no skill, and the skill that served it."""
    skill = core.skill()
    in_slots = {"skill_id": None, "match_data": {"skill_id": skill.id}}
    fields = {"match_type": BARE_TOPIC, **(in_slots if request.param == "slots" else {})}

    def answer(said, _, entry):
        return replace(Claim(skill.id, "go").as_match(said, entry), **fields)

    core.use_pipeline(core.stage(answer), core.stage(rival))
    core.when_started(
        lambda: skill.shell.add_event(BARE_TOPIC, lambda _: None, "mycroft.skill.handler")
    )
    trace = core.say("hello")
    return trace, rival.skill_id if trace.all(rival.topic) else skill.id


@clause("PIPELINE-1/9.2/matched-payload")
def test_announcement_names_the_skill_though_the_topic_does_not(bare_turn):
    trace, skill_id = bare_turn

    trace.one("ovos.intent.matched", skill_id=skill_id)


@clause("PIPELINE-1/8.2/trio-payload")
def test_events_name_the_skill_though_the_topic_does_not(bare_turn):
    trace, skill_id = bare_turn

    for topic in (START, COMPLETE):
        trace.one(topic, skill_id=skill_id)
