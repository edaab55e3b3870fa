"""The session class of ovos-spec-tools, which a component may use with no bus client."""

import json

import pytest

from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.sessions import LISBON, unless_refused

clause = pytest.mark.clause
pytestmark = pytest.mark.needs("module:ovos_spec_tools.session", "session:location")

CARRIER = {
    "session_id": "salão",
    "lang": "pt-PT",
    "secondary_langs": ["de-DE", "fr-FR"],
    "location": LISBON,
    "pipeline": ["b", "a"],
    "intent_context": {"b": {"value": "chá"}, "a": {"value": None, "turns_remaining": 2}},
    "response_mode": {"skill_id": "a.test", "expires_at": 4e9},
}


@pytest.fixture
def session_class():
    from ovos_spec_tools.session import Session

    return Session


@clause("SESSION-1/2/present-field-is-honoured")
def test_fields_are_read_from_an_object_from_text_and_from_bytes(session_class):
    text = json.dumps(CARRIER, ensure_ascii=False)

    for payload in (CARRIER, text, text.encode(), bytearray(text.encode())):
        assert call(call(session_class.deserialize, payload).to_dict) == CARRIER


@clause("SESSION-1/2.5/no-default-for-malformed-carrier")
def test_no_session_is_read_from_what_is_no_object(session_class):
    def read(payload):
        return unless_refused(lambda: session_class.deserialize(payload).to_dict())

    assert read(CARRIER) == CARRIER
    odd = (0, 5, False, True, [], ["room"], "", "room", "[]", "5", b"{")
    assert [payload for payload in odd if read(payload) is not None] == []


@clause("SESSION-1/2.1/missing-id-resolves-to-default")
def test_session_without_an_id_resolves_to_the_default_one(session_class):
    for payload in (None, {}, {"lang": "pt-PT"}):
        for read in (session_class.deserialize, session_class.from_dict):
            assert call(call(read, payload).resolved_session_id) == "default"


@clause("SESSION-1/3.1/session-id-opaque")
def test_only_the_exact_id_is_the_default_one(session_class):
    ids = ["default", "Default", "default ", "default:1", "None"]

    assert [each for each in ids if call(session_class, each).is_default] == ["default"]


@clause("SESSION-1/5/key-order-insignificant")
def test_sessions_compare_alike_in_any_key_order(session_class):
    def backwards(value):
        if not isinstance(value, dict):
            return value
        return {key: backwards(value[key]) for key in reversed(value)}

    one, same, other = (
        call(session_class.from_dict, carrier)
        for carrier in (CARRIER, dict(CARRIER), backwards(CARRIER))
    )

    assert (one == other, len({one, other})) == (one == same, len({one, same}))
    assert call(other.to_dict) == CARRIER


@clause("SESSION-1/5/numbers-finite")
def test_no_number_that_is_not_finite_is_written(session_class):
    def written(end):
        session = session_class("room")
        session.set_response_mode("a.test", float(end))
        return unless_refused(session.serialize) or ""

    assert "a.test" in written(4e9)
    for end in ("nan", "inf", "-inf"):
        assert [word for word in ("NaN", "Infinity") if word in written(end)] == []
