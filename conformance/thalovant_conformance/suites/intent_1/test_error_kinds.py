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


@pytest.mark.clause("INTENT-1/3.6/invalid-reference-not-called-undefined")
@pytest.mark.parametrize("name", ["Greeting", "1abc"])
def test_invalid_name_is_not_reported_like_an_unknown_one(loader, name):
    def report(reference):
        error = refused(loader.expand, f"say <{reference}>")
        return type(error), str(error).replace(reference, "")

    try:
        undefined, invalid = report("unknown_words"), report(name)
    except AssertionError:
        probes.guard("refusal", "this loader lets the reference pass, so it reports nothing")

    assert invalid != undefined
    is_called_undefined = "undefined" in invalid[1].lower()
    assert not is_called_undefined
