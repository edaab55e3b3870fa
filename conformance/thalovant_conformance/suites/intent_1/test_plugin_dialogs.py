"""The dialogs of ovos-workshop's base skill, and of the pipeline plugins that are built on it."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import seen
from thalovant_conformance.drivers.components import personas
from thalovant_conformance.drivers.components.shipped_skills import shipped_by, slots
from thalovant_conformance.drivers.dialects import outcomes

pytestmark = pytest.mark.one_session("The files are the same for every session.")


def dialogs(distribution):
    return [seen(file) for file in shipped_by(distribution) if file.role == ".dialog"]


@pytest.mark.clause(
    "INTENT-1/5.5/dialog-phrases-share-slot-set", "INTENT-2/4.2/phrases-share-slot-set"
)
@pytest.mark.parametrize(
    "distribution", ["ovos-workshop", "ovos-ocp-pipeline-plugin", "ovos-persona"]
)
def test_phrases_of_a_dialog_have_the_same_slots(distribution):
    files = dialogs(distribution)
    if not files:
        probes.guard("dialogs", f"{distribution} ships no dialog")

    assert [file.path for file in files if len(set(map(slots, file.lines))) > 1] == []


@pytest.mark.clause(
    "INTENT-1/5.1/caller-supplies-every-slot", "INTENT-2/4.2/caller-fills-all-slots"
)
def test_unknown_persona_is_named_with_the_slots_of_every_translation(core):
    personas.Personas(core)

    trace = core.say(personas.SUMMON.format("zxqv"))

    said = [speech.data.get("meta", {}) for speech in outcomes.speeches(trace)]
    given = next((meta["data"] for meta in said if meta.get("dialog") == "unknown_persona"), None)
    if given is None:
        probes.guard(
            "dialog:unknown_persona", "ovos-persona does not say that it knows no such one"
        )
    files = [file for file in dialogs("ovos-persona") if file.name == "unknown_persona"]
    assert files
    assert {slot for file in files for slot in slots(*file.lines)} - set(given) == set()
