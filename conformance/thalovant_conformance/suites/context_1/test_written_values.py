"""A value on its way from one handler of a real skill into a slot of the next."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.intent_context import entries

pytestmark = pytest.mark.needs("session:intent_context", "ovos-adapt-parser")


@pytest.mark.clause("CONTEXT-1/7/context-value-fills-slot")
@pytest.mark.parametrize("setter", ["set_context", "set_cross_skill_context"])
def test_value_that_a_handler_wrote_is_the_one_that_fills_a_slot(core, setter):
    from ovos_workshop.intents import IntentBuilder
    from ovos_workshop.skills import OVOSSkill

    def meet(message):
        getattr(skill, setter)("person", "Bob")

    def measure(message):
        # The engines' own tests judge the slot's name and place.
        slots = {**message.data, **message.data.get("slots", {})}
        core.note("@filled", {"with": [slots[name] for name in slots if name.endswith("person")]})

    core.use_pipeline("ovos-adapt-pipeline-plugin-low")
    # A keyword that only context supplies has no file.
    skill = core.load(OVOSSkill, files={"en-US/meet.voc": "meet", "en-US/height.voc": "height"})
    height = IntentBuilder("height").require("height").require("person")
    core.do(lambda: skill.register_intent(IntentBuilder("meet").require("meet"), meet))
    core.do(lambda: skill.register_intent(height, measure))
    if not {"person", f"{skill.skill_id}:person"} & set(entries(core.say("meet").end)):
        probes.guard("feature:context-keys", "a skill's entry is not stored under the spec's key")

    assert set(core.say_next("height").one("@filled").data["with"]) == {"Bob"}
