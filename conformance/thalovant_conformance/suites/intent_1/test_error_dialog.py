"""The dialog that a skill speaks when a handler raises, which it reads by a way of its own."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.defining_skill import DefiningSkill
from thalovant_conformance.drivers.dialects.outcomes import speeches

pytestmark = pytest.mark.one_session("No turn is taken.")


def fail(message):
    raise RuntimeError("broken")


@pytest.fixture
def apology(bench):
    """What a skill with this error dialog says when its handler raises."""

    def spoken(phrase, **vocabularies):
        files = {f"{name}.voc": line for name, line in vocabularies.items()}
        skill = DefiningSkill(bench, {**files, "skill.error.dialog": phrase})
        topic = f"{skill.id}.fail"
        bench.do(lambda: skill.shell.add_event(topic, fail, speak_errors=True))
        return [message.data["utterance"] for message in speeches(bench.emit(topic))]

    def checked(phrase, **vocabularies):
        if spoken("My fault") != ["My fault"]:
            probes.guard("feature:error-dialog", "a skill cannot word its own error dialog")
        return spoken(phrase, **vocabularies)

    return checked


@pytest.mark.clause("INTENT-1/3.2/one-branch-per-group")
def test_error_dialog_is_spoken_with_one_branch(apology):
    assert apology("(Oops|Sorry), I failed") in (["Oops, I failed"], ["Sorry, I failed"])


@pytest.mark.clause("INTENT-1/3.3/optional-equals-empty-alternative")
def test_optional_in_an_error_dialog_is_spoken_or_left_out(apology):
    assert apology("I failed [again]") in (["I failed again"], ["I failed"])


@pytest.mark.clause("INTENT-1/3.6/reject-cyclic-vocabulary")
def test_error_dialog_with_a_cyclic_reference_is_not_spoken(apology):
    spoken = apology("I stumbled <often>", often="again <often>")

    assert [text for text in spoken if "stumbled" in text] == []
