"""Section 1: what one real skill registers leaves another's intent as it was."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.defining_skill import DefiningSkill
from thalovant_conformance.drivers.calls import call


@pytest.mark.clause("INTENT-3/1/one-owner")
@pytest.mark.needs("ovos-adapt-parser")
@pytest.mark.one_session("A definition is the same in every session.")
def test_a_skill_that_inherits_the_same_built_intent_does_not_redefine_the_first(core):
    from ovos_workshop.intents import IntentBuilder

    core.use_pipeline("ovos-adapt-pipeline-plugin-low")
    inherited = call(IntentBuilder("light").require("lamp").build)
    owner = DefiningSkill(core, {"lamp.voc": "lamp"}, "first.test")
    sibling = DefiningSkill(core, {"lamp.voc": "torch"}, "second.test")

    def say_once_enabled_again():
        # Enabling sends the definition as the owner now holds it.
        owner.withdraw("light")
        core.do(lambda: owner.shell.enable_intent("light"))
        return core.say("lamp", context={"test_turn": core.fresh("turn")})

    core.do(lambda: owner.shell.register_intent(inherited, lambda _: core.note("@lit")))
    try:
        comes_back = say_once_enabled_again().all("@lit")
    except ValueError:
        comes_back = []
    if not comes_back:
        probes.guard("enable", "a skill cannot enable its keyword intent again")

    core.do(lambda: sibling.shell.register_intent(inherited, print))

    say_once_enabled_again().some("@lit")
