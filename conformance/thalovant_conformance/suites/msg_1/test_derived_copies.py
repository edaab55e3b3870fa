"""What a derived message holds when its original, or the session read from that, is edited."""

import copy

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import SessionManager

from thalovant_conformance.drivers.calls import call

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("each test derives from a context of its own")

CONTEXT = {"source": "a", "trace": {"hops": ["first"]}, "session": {"session_id": "hall"}}


@pytest.fixture(autouse=True)
def no_stored_sessions(bench):
    bench.start()


def answers(original, added):
    return [call(original.reply, "c.d", {}, dict(added)), call(original.response, {}, dict(added))]


@clause("CONTEXT-1/5.3/forward-carries-write-as-of-derivation")
@pytest.mark.needs("session:intent_context", "module:ovos_spec_tools.session")
def test_later_edit_of_the_carrier_does_not_reach_what_was_forwarded():
    entries = {"person": {"value": "Bob"}}
    session = {"session_id": "hall", "intent_context": entries}
    dispatch = Message("a.test:go", {}, {"session": session})

    derived = call(dispatch.forward, "c.d")
    entries["person"]["value"] = "Ana"

    assert derived.context["session"]["intent_context"] == {"person": {"value": "Bob"}}


@clause("MSG-1/5.2/reply-keeps-other-context")
def test_added_key_displaces_no_other():
    original = Message("a.b", {}, copy.deepcopy(CONTEXT))

    for derived in answers(original, {"added": 1}):
        assert [derived.context.get(key) for key in ("trace", "session")] == [
            CONTEXT["trace"],
            CONTEXT["session"],
        ]


@clause("MSG-1/5.2/reply-source-from-destination", "MSG-1/5.2/reply-destination-from-source")
def test_answer_with_an_added_key_is_routed_back():
    original = Message("a.b", {}, {"source": "a", "destination": "b"})

    for derived in answers(original, {"added": 1}):
        assert (derived.context.get("source"), derived.context.get("destination")) == ("b", "a")


@clause("SESSION-2/5.1/outbound-derives-from-store")
@pytest.mark.needs("session:intent_context", "module:ovos_spec_tools.session")
def test_answer_with_an_added_key_has_the_stored_default_session():
    request = Message("a.b", {}, {"session": {"session_id": "default"}})

    SessionManager.get_default_session().site_id = "porch"

    for derived in answers(request, {"added": 1}):
        assert derived.context["session"].get("site_id") == "porch"
