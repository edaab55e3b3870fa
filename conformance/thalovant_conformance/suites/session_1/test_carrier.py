"""A session that is no object. The in-process bus only imitates the client, so these use it."""

import json
from contextlib import suppress

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.base.sockets import DISCONNECTED
from thalovant_conformance.drivers.base.wire import HEARD
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.sessions import HELLO, greeter, on_the_bus

pytestmark = pytest.mark.one_session("a session that is no object is of neither kind")
clause = pytest.mark.clause
needs = pytest.mark.needs

REJECTED = "ovos.session.rejected"
MALFORMED = {
    "text": "x",
    "number": 5,
    "array": [],
    "false": False,
    "true": True,
    "zero": 0,
    "empty": "",
    "packed": '{"session_id": "s"}',
}


def frame(session, topic="test.topic", data=None, **context):
    return {"type": topic, "data": data or {}, "context": {"session": session, **context}}


def utterance(session):
    return frame(session, "recognizer_loop:utterance", {"utterances": [HELLO], "lang": "en-US"})


def past_the_relay(wire, client, envelope):
    """Hand a frame to a client, as a relay that checks nothing would."""

    def deliver():
        # Whether the client survives is another clause.
        with suppress(Exception):
            client.on_message(json.dumps(envelope))

    return wire.do(deliver)


@clause("SESSION-1/2.5/malformed-carrier-dropped")
@pytest.mark.parametrize("session", MALFORMED.values(), ids=MALFORMED)
def test_client_itself_drops_the_message(wire, session):
    wire.listen("test.topic")

    past_the_relay(wire, wire.bus, frame({"session_id": "s"})).one(HEARD)
    past_the_relay(wire, wire.bus, frame(session)).none(HEARD)


@clause("SESSION-1/2.5/malformed-carrier-logged")
def test_client_logs_the_drop(wire):
    past_the_relay(wire, wire.bus, frame("x")).logged("session")


@clause("SESSION-1/2.5/malformed-carrier-does-not-break-receiver")
def test_client_raises_nothing_into_its_socket(wire):
    wire.listen("test.topic")

    for session in MALFORMED.values():
        call(wire.bus.on_message, json.dumps(frame(session)))

    wire.exchange(frame({"session_id": "s"}, data={"n": 1})).one(HEARD, data={"n": 1})


@clause("SESSION-1/2.5/malformed-carrier-does-not-break-receiver")
@needs("ovos-core")
def test_core_serves_the_next_utterance(wire):
    wire.start_core()
    skill = greeter(wire)

    wire.exchange(*map(utterance, MALFORMED.values())).none(DISCONNECTED)

    wire.exchange(utterance({"session_id": "s"})).one(skill.ran)


@clause("SESSION-1/2.5/dropped-utterance-runs-no-handler")
@needs("ovos-core")
def test_dropped_utterance_runs_no_handler(wire):
    service = wire.start_core()
    skill = greeter(wire)
    wire.exchange(utterance({"session_id": "s"})).one(skill.ran)

    trace = past_the_relay(wire, service.bus, utterance("x"))

    trace.none(skill.ran, f"{skill.id}:*", "ovos.intent.*")


@clause("SESSION-1/2.5/no-default-for-malformed-carrier")
@needs("ovos-core")
@pytest.mark.parametrize("session", [[], ""], ids=["array", "text"])
def test_empty_non_object_is_not_taken_for_no_session(wire, session):
    service = wire.start_core()
    skill = greeter(wire)
    past_the_relay(wire, service.bus, utterance({"session_id": "default"})).one(skill.ran)

    past_the_relay(wire, service.bus, utterance(session)).none(skill.ran)


@pytest.fixture
def notices(wire):
    """As transmitted. Sending one is optional."""
    wire.start()
    dropped = frame("x", utterance_id="u1")
    wire.exchange(dropped)
    if not any(record.frame.topic == REJECTED for record in wire.records):
        probes.guard(f"topic:{REJECTED}", f"this stack sends no {REJECTED}, which is optional")
    return wire.everything().all(REJECTED)


@clause("SESSION-1/2.5/rejected-payload")
def test_notice_names_the_topic_and_the_reason(notices):
    said = {(notice.data["msg_type"], notice.data["reason"]) for notice in notices}

    assert said == {("test.topic", "malformed_carrier")}


@clause("SESSION-1/2.5/rejected-context")
def test_notice_has_the_utterance_id_and_no_session(notices):
    said = {(notice.context["utterance_id"], "session" in notice.context) for notice in notices}

    assert said == {("u1", False)}


@clause("SESSION-1/2.5/rejected-context")
@pytest.mark.usefixtures("notices")
def test_notice_repeats_an_utterance_id_that_is_empty(wire):
    # The id is any string, and has no format.
    trace = wire.exchange(frame("x", utterance_id=""))

    assert {notice.context.get("utterance_id") for notice in trace.some(REJECTED)} == {""}


@clause("SESSION-1/5/session-is-embedded-object")
@needs("ovos-core")
def test_every_frame_embeds_its_session_as_an_object(wire):
    wire.start_core()
    skill = greeter(wire)

    wire.exchange(utterance({"session_id": "s"})).one(skill.ran)

    frames = on_the_bus(wire.everything())
    frames.every("*", lambda message: isinstance(message.context.get("session", {}), dict))
