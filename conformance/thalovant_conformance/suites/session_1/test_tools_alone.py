"""The sessions of ovos-spec-tools, as a process with no bus client has them."""

import copy
import importlib.util
import json

import pytest
from ovos_bus_client.message import Message

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.sessions import FIELD_TYPES, LISBON, unless_refused

clause = pytest.mark.clause
pytestmark = pytest.mark.needs("module:ovos_spec_tools.session", "session:location")

SAMPLES = {bool: True, int: 5, str: "text", list: ["text"], dict: {"a": {"value": "b"}}}
STATE = {"site_id": "hall", "location": LISBON, "intent_context": {"topic": {"value": "chá"}}}


@pytest.fixture
def tools():
    """A copy of the module, since importing the bus client changes the shared one."""
    spec = importlib.util.find_spec("ovos_spec_tools.session")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def manager(tools):
    if not hasattr(getattr(tools, "SessionManager", None), "fold_inbound"):
        probes.guard("feature:default-merge", "ovos-spec-tools merges no default session")
    return tools.SessionManager


def carrying(**session):
    return Message("a.b", {}, {"session": copy.deepcopy(session)})


def stamped(manager, source):
    """The session of a message that is derived from this one."""
    derived = Message("c.d", {}, copy.deepcopy(source.context))
    return call(manager.stamp_derived, derived, source).context.get("session")


@clause("SESSION-1/2.1/missing-id-resolves-to-default")
def test_each_form_without_an_id_is_the_default_session(manager):
    for context in ({}, {"session": {}}, {"session": {"lang": "pt-PT"}}):
        session = call(manager.get, Message("a.b", {}, context))

        assert session.resolved_session_id() == "default", context


@clause("SESSION-2/5.1/outbound-derives-from-store")
def test_each_form_of_the_default_session_is_sent_as_the_stored_one(manager):
    call(manager.fold_inbound, carrying(**STATE))

    for source in (Message("a.b"), carrying(), carrying(session_id="default")):
        sent = stamped(manager, source)

        assert {"session_id": "default", **sent} == {"session_id": "default", **STATE}


@clause("SESSION-2/5.1/inbound-omitted-field-kept")
def test_stored_fields_stay_when_another_arrives(manager):
    call(manager.fold_inbound, carrying(session_id="default", **STATE))

    stored = call(call(manager.fold_inbound, carrying(persona_id="butler")).to_dict)

    assert {name: stored.get(name) for name in STATE} == STATE


@clause("SESSION-2/5.1/store-keeps-unknown-fields")
def test_store_that_was_reset_keeps_a_made_up_field(manager):
    call(manager.reset_default_session)

    call(manager.fold_inbound, carrying(x_future=[1]))

    assert stamped(manager, carrying()).get("x_future") == [1]


@clause("SESSION-2/5.1/round-mutations-reach-store")
def test_session_that_is_written_back_is_the_stored_one(tools, manager):
    call(manager.fold_inbound, carrying(site_id="porch"))

    call(manager.update, tools.Session.from_dict(STATE))

    sent = stamped(manager, carrying())
    assert {name: sent.get(name) for name in STATE} == STATE


@clause("SESSION-1/4/every-field-propagates")
def test_named_session_that_was_read_is_carried_whole(manager):
    sent = {"session_id": "salão", "x_future": [1], **STATE}
    source = carrying(**sent)
    call(manager.get, source)

    assert stamped(manager, source) == sent


@clause("SESSION-1/4.1/named-session-fields-not-synthesized")
def test_bare_named_session_that_was_read_gains_no_field(manager):
    call(manager.fold_inbound, carrying(x_future=[1], **STATE))
    source = carrying(session_id="porch")
    call(manager.get, source)

    assert stamped(manager, source) == {"session_id": "porch"}


@clause("SESSION-1/2/no-null-fields-emitted")
def test_session_with_any_one_field_or_none_is_written_without_nulls(tools):
    for fields in ({}, *({name: value} for name, value in STATE.items())):
        written = json.loads(call(tools.Session.from_dict(fields).serialize))

        assert {name: written.get(name) for name in fields} == fields
        assert [name for name, value in written.items() if value is None] == []


@clause("SESSION-1/2/wrong-typed-field-read-as-omitted")
def test_each_wrong_type_of_each_plain_field_reads_as_missing(tools):
    sound = {"session_id": "room", **STATE}

    def read(fields):
        return call(call(tools.Session.from_dict, fields).to_dict)

    for name in sorted(set(FIELD_TYPES) - {"active_handlers", "converse_handlers"}):
        others = {key: value for key, value in sound.items() if key != name}
        for kind, value in SAMPLES.items():
            if kind is not FIELD_TYPES[name]:
                assert read({name: value, **others}) == others, (name, value)


@clause("SESSION-1/6/session-id-non-empty")
def test_id_that_arrived_empty_is_not_written(tools):
    def written(session_id):
        return unless_refused(lambda: tools.Session.from_dict({"session_id": session_id}).to_dict())

    assert written("a") == {"session_id": "a"}
    assert (written("") or {}).get("session_id") != ""


@clause("SESSION-1/3.2.2/secondary-langs-exclude-lang")
def test_language_that_arrived_among_the_secondary_ones_is_not_written_there(tools):
    def written(*tags):
        carrier = {"lang": "pt-PT", "secondary_langs": list(tags)}
        session = unless_refused(lambda: tools.Session.from_dict(carrier).to_dict()) or {}
        return session.get("secondary_langs", []) if "lang" in session else []

    assert written("de-DE") == ["de-DE"]
    for tags in (["pt-PT"], ["pt-PT", "de-DE"], ["de-DE", "pt-PT"]):
        assert "pt-PT" not in written(*tags)
