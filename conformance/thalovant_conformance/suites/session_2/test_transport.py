"""The bus and the client library."""

import json

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import Session

from thalovant_conformance.drivers.base.processes import messagebus
from thalovant_conformance.drivers.components.sessions import active_ids

pytestmark = pytest.mark.one_session("each test sends sessions of its own")
clause = pytest.mark.clause


@clause("SESSION-2/2.1/bus-delivers-sessions-as-sent")
def test_relay_hands_on_each_session_as_it_was_sent(wire):
    sender, receiver = wire.peer(), wire.peer()
    rich = {"session_id": "s", "lang": "PT-pt", "site_id": None, "x_future": [1.5, {"a": "é"}]}
    sessions = [rich, {"session_id": "s"}, {**rich, "session_id": "default"}, {}]
    contexts = [*({"session": session} for session in sessions), {}]

    sender.send(*({"type": "test.topic", "context": context} for context in contexts))
    sender.catch_up()

    delivered = [message.context for message in receiver.received().some("test.topic")]
    assert json.dumps(delivered) == json.dumps(contexts)


def sent_by(wire, client, topic="test.topic"):
    return wire.do(lambda: client.emit(Message(topic))).one(topic).context.get("session") or {}


@clause("SESSION-2/2.5/client-stores-its-named-session")
@pytest.mark.needs("ovos-core")
def test_client_still_has_its_state_when_a_new_orchestrator_has_started(wire):
    wire.start()
    session = Session("satellite", site_id="hall")
    client = wire.client(session=session)
    session.activate_skill("timer.test")

    with wire.core_running():
        pass

    sent = sent_by(wire, client)
    assert (sent["site_id"], active_ids(sent)) == ("hall", ["timer.test"])


@clause("SESSION-2/6.4/client-sends-session-every-time")
def test_each_message_of_a_client_has_its_whole_session(wire):
    wire.start()
    state = {"lang": "pt-PT", "site_id": "hall", "blacklisted_skills": ["a.test"]}
    client = wire.client(session=Session("satellite", **state))

    for topic in ("test.first", "test.second", "test.third"):
        sent = sent_by(wire, client, topic)
        assert sent["session_id"] == "satellite"
        assert {name: sent[name] for name in state} == state


@clause("SESSION-2/6.4/client-sends-session-every-time")
def test_client_that_reuses_its_routing_keys_sends_its_changed_state(wire):
    wire.start()
    session = Session("satellite", site_id="hall")
    client = wire.client(session=session)
    routing = {"source": "satellite"}
    wire.do(lambda: client.emit(Message("test.first", {}, routing))).one("test.first")

    session.site_id = "porch"
    trace = wire.do(lambda: client.emit(Message("test.second", {}, routing)))

    assert trace.one("test.second").session["site_id"] == "porch"


@clause("SESSION-2/6.5/client-does-not-synthesize-default-session")
def test_default_client_does_not_send_its_own_configuration(wire):
    wire.configure({"lang": "pt-PT", "site_id": "hall"})

    sent = sent_by(wire, wire.client())

    assert (sent.get("lang"), sent.get("site_id")) == (None, None)


@clause("SESSION-2/2.1/bus-delivers-sessions-as-sent")
def test_relay_that_logs_its_traffic_hands_on_a_session_that_it_cannot_read(wire, tmp_path):
    # Well formed, until a reader fills in the shipped language.
    session = {"session_id": "s", "secondary_langs": ["en-US"]}
    wire.relay = wire.cleanup.enter_context(messagebus(tmp_path, settings={"filter": True}))
    sender, receiver = wire.peer(), wire.peer()

    for sent in ({"session_id": "s"}, session):
        sender.send({"type": "test.topic", "context": {"session": sent}})
    sender.catch_up()

    delivered = [message.session for message in receiver.received().some("test.topic")]
    assert delivered[1:] == [session]
