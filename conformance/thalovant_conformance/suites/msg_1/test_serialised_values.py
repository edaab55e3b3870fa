"""Values that the library documents as fit to send, and the forms in which it reads a frame."""

import json
import string

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import Session

from thalovant_conformance.drivers.calls import call

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("each test builds a message of its own")

PLAIN = {
    "empty": [[], {}, ""],
    "falsy": [None, False, 0, 0.0],
    "nested": [{"a": [{"b": [1, -2.5, True]}]}, ["x", ["y"]]],
    "text": "olá \\ 世界",
}


def sent(message):
    return call(lambda: json.loads(message.serialize()))


@clause("MSG-1/6/single-utf8-json-object")
def test_message_with_the_clients_own_session_in_its_context_is_one_object(bench):
    bench.start()

    session = sent(Message("a.b", {}, {"session": Session("hall")}))["context"]["session"]

    assert isinstance(session, dict)
    assert session["session_id"] == "hall"


@clause("MSG-1/6/single-utf8-json-object")
def test_session_deep_in_a_payload_is_serialised_with_it(bench):
    bench.start()
    data = {"one": {"held": Session("hall")}, "several": [1, Session("porch")]}

    found = sent(Message("a.b", data))["data"]

    held = [found["one"]["held"], found["several"][1]]
    assert [session["session_id"] for session in held] == ["hall", "porch"]


@clause("MSG-1/6/single-utf8-json-object")
def test_each_kind_of_json_value_is_sent_as_it_is():
    frame = sent(Message("a.b", {"in_data": PLAIN}, {"in_context": PLAIN}))

    assert (frame["data"], frame["context"]) == ({"in_data": PLAIN}, {"in_context": PLAIN})


@clause("MSG-1/6/single-utf8-json-object")
def test_topic_of_any_allowed_characters_is_sent():
    topics = ["a", "7", string.ascii_letters, string.digits, "my-skill.Some_One:go.2"]

    assert [sent(Message(topic))["type"] for topic in topics] == topics


@clause("BUS-MESSAGE/serialisation/round-trip")
@pytest.mark.needs("session:intent_context")
def test_frame_is_read_alike_as_text_as_bytes_and_parsed():
    frame = {"type": "a.b", "data": PLAIN, "context": {"source": "a"}}
    text = call(Message("a.b", PLAIN, {"source": "a"}).serialize)

    for given in (text, text.encode(), bytearray(text.encode()), frame):
        read = call(lambda given=given: Message.deserialize(given).as_dict)

        assert read == frame, type(given)
