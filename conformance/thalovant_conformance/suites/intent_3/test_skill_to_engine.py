"""A real skill's keyword intent, with a vocabulary in each role, as each engine takes it."""

import pytest

from thalovant_conformance.drivers.actors.defining_skill import DefiningSkill

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.engines("keyword"),
    pytest.mark.one_session("A definition is the same in every session."),
]


@pytest.fixture
def skill(core, engine):
    words = {"verb": "feed", "animal": "zebra", "manner": "gently", "veto": "never"}
    skill = DefiningSkill(core, {f"{name}.voc": word for name, word in words.items()})
    skill.keyword("feed", "verb", one_of=[["animal"]], optional=["manner"], excluded=["veto"])
    return skill


@clause("INTENT-3/4.2/excluded-blocks-match")
def test_skills_excluded_word_keeps_its_handler_from_running(core, skill):
    core.say("feed zebra").one(skill.ran)

    core.say("never feed zebra").none(skill.ran)
