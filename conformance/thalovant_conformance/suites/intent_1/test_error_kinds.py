"""Which templates a tool may call malformed, and as what."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import call, refused


@pytest.mark.clause("INTENT-1/3.6/dialog-may-have-adjacent-slots")
def test_phrase_may_have_slots_side_by_side(loader):
    values = {"a": "ten", "b": "thirty"}

    assert call(loader.renderings, "It is {a} {b}", **values) == {"It is ten thirty"}
    assert call(loader.renderings, "It is {a}{b}", **values) == {"It is tenthirty"}
    assert call(loader.renderings, "It is {a} [and] {b}", **values)


@pytest.mark.clause(
    "INTENT-1/3.6/dialog-may-be-slot-only", "INTENT-1/3.6/dialog-may-have-adjacent-slots"
)
def test_linter_accepts_a_lone_slot_and_slots_side_by_side_in_a_dialog(library):
    library.tree({"en-US/lone.dialog": "{answer}", "en-US/pair.dialog": "It is {a} {b}"})

    assert call(library.errors) == []


@pytest.mark.clause("INTENT-1/3.6/invalid-reference-not-called-undefined")
@pytest.mark.parametrize("name", ["Greeting", "1abc"])
@pytest.mark.parametrize("role", ["intent", "voc"])
def test_invalid_name_is_not_reported_like_an_unknown_one(loader, role, name):
    def report(reference):
        """Without the folder and the name, which would make any two reports differ."""
        error = refused(loader.read, f"probe.{role}", f"say <{reference}>")
        text = str(error).lower()
        for particular in (str(loader.root), loader.root.name, reference):
            text = text.replace(particular.lower(), "")
        return type(error), text

    try:
        undefined, invalid = report("unknown_words"), report(name)
    except AssertionError:
        probes.guard("refusal", "this loader lets the reference pass, so it reports nothing")

    is_called_undefined = invalid == undefined or "undefined" in invalid[1]
    assert not is_called_undefined
