import json
import math

import pytest
from ovos_bus_client.message import Message

from thalovant_conformance.drivers.calls import call, refused
from thalovant_conformance.drivers.components.sessions import unless_refused

clause = pytest.mark.clause


def parts(text):
    message = Message.deserialize(text)
    return [message.msg_type, message.data, message.context]


@clause("MSG-1/2/absent-data-or-context-is-empty")
@pytest.mark.parametrize(
    "given", [{}, {"data": {"x": 1}}, {"context": {"k": 1}}], ids=["neither", "data", "context"]
)
def test_missing_data_or_context_reads_as_empty(given):
    read = call(parts, json.dumps({"type": "a.b", **given}))

    assert read == ["a.b", given.get("data", {}), given.get("context", {})]


@clause("MSG-1/2/no-extra-top-level-keys")
@pytest.mark.parametrize("derived", [False, True], ids=["fresh", "derived"])
def test_only_the_three_envelope_keys_are_sent(derived):
    message = Message("a.b", {"x": 1}, {"source": "a", "destination": "b"})
    message = message.reply("c.d", {"y": 2}) if derived else message

    sent = call(lambda: json.loads(message.serialize()))

    assert {"type"} <= set(sent) <= {"type", "data", "context"}


@clause("MSG-1/2/unknown-top-level-keys-ignored")
def test_unknown_top_level_key_is_overlooked():
    assert call(parts, '{"type": "a.b", "data": {"x": 1}, "extra": 1}') == ["a.b", {"x": 1}, {}]


@clause("MSG-1/2/data-and-context-are-objects")
@pytest.mark.parametrize("key", ["data", "context"])
@pytest.mark.parametrize("value", [[1], "x"], ids=["array", "text"])
def test_no_frame_has_data_or_context_that_is_no_object(key, value):
    text = unless_refused(lambda: Message("a.b", **{key: value}).serialize())

    assert text is None or isinstance(json.loads(text).get(key, {}), dict)


WRONG_TYPES = {
    "no-type": {"data": {}},
    "empty-type": {"type": ""},
    "number-type": {"type": 5},
    "array-data": {"type": "a.b", "data": []},
    "text-data": {"type": "a.b", "data": "x"},
    "number-context": {"type": "a.b", "context": 0},
}


@clause("MSG-1/2/wrong-typed-envelope-is-malformed")
@pytest.mark.parametrize("frame", WRONG_TYPES.values(), ids=WRONG_TYPES)
def test_wrongly_typed_envelope_is_refused(frame):
    refused(Message.deserialize, json.dumps(frame))


@clause("MSG-1/2.2/no-rejection-for-key-order")
@pytest.mark.parametrize("data", ['{"a": 1, "b": 2}', '{"b": 2, "a": 1}'], ids=["ab", "ba"])
def test_data_is_read_in_any_key_order(data):
    assert call(parts, f'{{"type": "a.b", "data": {data}}}')[1] == {"a": 1, "b": 2}


@clause("MSG-1/6/single-utf8-json-object")
def test_message_is_one_json_object():
    data = {"text": 'olá "世界" 🙂\n'}

    text = call(Message("a.b", data).serialize)

    assert json.loads(text.encode())["data"] == data


@clause("MSG-1/6/valid-utf8-without-bom")
def test_frame_is_well_formed_utf8_with_no_mark():
    frame = call(lambda: Message("a.b", {"text": "olá 🙂"}).serialize().encode()).strip()

    assert frame[:1] + frame[-1:] == b"{}"


@clause("MSG-1/6/numbers-finite")
@pytest.mark.parametrize("key", ["data", "context"])
@pytest.mark.parametrize("number", [math.nan, math.inf, -math.inf])
def test_no_frame_has_a_number_that_is_not_finite(key, number):
    text = unless_refused(lambda: Message("a.b", **{key: {"n": [number]}}).serialize())

    assert text is None or json.loads(text, parse_constant=pytest.fail)


UNPARSEABLE = {
    "text": "not json",
    "array": "[]",
    "number": "5",
    "null": "null",
    "nothing": "",
    "packed": json.dumps('{"type": "a.b"}'),
    "truncated": '{"type": "a.b"',
    "two-objects": '{"type": "a.b"}{"type": "c.d"}',
}


@clause("MSG-1/6/unparseable-is-malformed-not-coerced")
@pytest.mark.parametrize("text", UNPARSEABLE.values(), ids=UNPARSEABLE)
def test_what_is_not_one_object_is_refused(text):
    refused(Message.deserialize, text)


@clause("MSG-1/6/unparseable-is-malformed-not-coerced")
def test_null_is_not_taken_for_an_empty_object():
    refused(Message.deserialize, '{"type": "a.b", "data": null}')
