"""A real skill's keyword intent, with a vocabulary in each role, as each engine takes it."""

import pytest

from thalovant_conformance.drivers.actors.defining_skill import DefiningSkill
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.intent_context import need_parameter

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


@clause("INTENT-3/4.2/optional-absence-harmless")
@pytest.mark.engine_variants
def test_intent_that_the_skill_builds_itself_matches_without_its_optional_word(core, engine):
    from ovos_workshop.intents import IntentBuilder

    skill = DefiningSkill(core, {f"{word}.voc": word for word in ("feed", "zebra", "gently")})
    builder = IntentBuilder("feed").require("feed").one_of("zebra").optionally("gently")
    intent = call(builder.build)
    core.do(lambda: skill.shell.register_intent(intent, lambda _: core.note("@fed")))

    core.say("feed zebra").one("@fed")


@clause("INTENT-3/4.2/required-must-occur")
def test_vocabulary_is_the_one_required_whatever_its_slot_is_called(core, engine):
    from ovos_workshop.intents import IntentBuilder

    skill = DefiningSkill(core, {f"{word}.voc": word for word in ("feed", "zebra", "now")})
    builder = IntentBuilder("feed").require("feed").require("zebra", "animal")
    builder.optionally("now", "when")
    core.do(lambda: skill.shell.register_intent(builder, lambda _: core.note("@fed")))

    core.say("feed zebra").one("@fed")
    core.say("feed now").none("@fed")


@clause("INTENT-3/4.2/optional-absence-harmless")
def test_word_that_is_made_optional_by_a_flag_is_not_needed(core, engine):
    from ovos_workshop.intents import IntentBuilder

    need_parameter(IntentBuilder.require, "optional")
    skill = DefiningSkill(core, {f"{word}.voc": word for word in ("feed", "zebra", "gently")})
    builder = IntentBuilder("feed").require("feed").require("zebra")
    builder.require("gently", optional=True)
    core.do(lambda: skill.shell.register_intent(builder, lambda _: core.note("@fed")))

    for said in ("feed zebra", "feed zebra gently"):
        core.say(said).one("@fed")
