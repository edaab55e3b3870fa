import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.hub import NOTE

FORMS = {
    "default": {"session": {"session_id": "default"}},
    "empty": {"session": {"session_id": ""}},
    "idless": {"session": {"lang": "en-US"}},
    "bare": {"session": {}},
    "absent": {},
}


@pytest.mark.clause("BRIDGE-1/3.2/translation-covers-default")
@pytest.mark.parametrize("context", FORMS.values(), ids=FORMS)
@pytest.mark.one_session("a participant brings its own session")
def test_remote_default_is_not_the_hubs(bridge, context):
    a = bridge.join()
    if a.note(session={"session_id": a.session_id}).session["session_id"] == a.session_id:
        probes.guard("translation", "this bridge does not translate session ids")

    crossed = a.send({"type": NOTE, "data": {}, "context": context}).one(NOTE)

    assert crossed.session["session_id"] not in ("default", "", None)
