"""The message class of ovos-spec-tools, used without the bus client that builds on it."""

import copy
import json

import pytest

from thalovant_conformance.drivers.calls import call, refused

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.needs("module:ovos_spec_tools.message"),
    pytest.mark.one_session("each test builds a message of its own"),
]

CONTEXT = {"source": "a", "destination": "b", "empty": "", "none": None, "list": ["", None]}


@pytest.fixture
def message_class(bench):
    from ovos_spec_tools.message import Message

    bench.start()
    return Message


@clause("MSG-1/2/wrong-typed-envelope-is-malformed")
def test_every_wrong_kind_of_value_is_refused_beside_sound_ones(message_class):
    sound = {"type": "a.b", "data": {"x": 1}, "context": {"k": 1}}
    frames = [{**sound, "type": value} for value in (None, True, 0, ["a.b"], {})]
    for key in ("data", "context"):
        frames += [
            {**sound, key: value} for value in (False, True, 0, 1.5, "", "x", [], [["a", 1]])
        ]
    call(message_class.deserialize, json.dumps(sound))

    for frame in frames:
        for given in (json.dumps(frame), json.dumps(frame).encode(), frame):
            refused(message_class.deserialize, given)


@clause("MSG-1/6/unparseable-is-malformed-not-coerced")
def test_bytes_that_are_no_envelope_are_refused(message_class):
    call(message_class.deserialize, b'{"type": "a.b"}')

    for frame in (b'{"type": "a.b", "data": {"x": "caf\xe9"}}', b'["type"]', b'"type"', b""):
        refused(message_class.deserialize, frame)


@clause("MSG-1/5.1/forward-keeps-context")
def test_forward_keeps_values_that_look_empty(message_class):
    derived = call(message_class("a.b", {}, copy.deepcopy(CONTEXT)).forward, "c.d", {"y": 0})

    assert (derived.msg_type, derived.data) == ("c.d", {"y": 0})
    assert {key: derived.context.get(key, "lost") for key in CONTEXT} == CONTEXT


@clause("MSG-1/5.2/reply-keeps-other-context")
def test_reply_keeps_other_values_that_look_empty(message_class):
    context = call(message_class("a.b", {}, copy.deepcopy(CONTEXT)).reply, "c.d").context

    others = [context.get(key, "lost") for key in ("empty", "none", "list")]
    assert others == ["", None, ["", None]]


@clause("MSG-1/3.3/empty-identifier-read-as-absent")
def test_reply_to_two_empty_identifiers_has_neither(message_class):
    original = message_class("a.b", {}, {"source": "", "destination": "", "k": 1})

    for derived in (call(original.reply, "c.d"), call(original.response)):
        assert set(derived.context) - {"session"} == {"k"}


@clause("MSG-1/5.3/response-is-suffixed-reply")
def test_response_takes_the_same_arguments_as_reply(message_class):
    original = message_class("a.response.b", {"x": 1}, copy.deepcopy(CONTEXT))
    arguments = ({"y": 2}, {"added": 1, "session": {"session_id": "hall"}})

    response = call(original.response, *copy.deepcopy(arguments))

    reply = original.reply("a.response.b.response", *arguments)
    assert json.loads(response.serialize()) == json.loads(reply.serialize())


@clause("BUS-MESSAGE/derivation/context-argument-is-merged")
def test_session_given_to_a_reply_wins_over_the_one_that_was_read(bench):
    from ovos_bus_client.message import Message
    from ovos_bus_client.session import SessionManager

    bench.start()
    for session_id in ("hall", "default"):
        original = Message("a.b", {}, {"session": {"session_id": session_id, "site_id": "old"}})
        SessionManager.get(original)
        given = {"session_id": session_id, "site_id": "new"}

        derived = call(original.reply, "c.d", {}, {"session": dict(given)})

        assert derived.context["session"] == given
