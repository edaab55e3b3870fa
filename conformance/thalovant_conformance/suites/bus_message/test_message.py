import json

import pytest
from ovos_bus_client.message import GUIMessage, Message, dig_for_message

from thalovant_conformance.drivers.calls import call, refused, seen

clause = pytest.mark.clause

ENVELOPE = {"type": "a.b", "data": {"text": "olá", "n": [1, 2.5, None]}, "context": {"k": True}}


def example():
    return Message(*json.loads(json.dumps(list(ENVELOPE.values()))))


def addressed(**more):
    return Message("a.b", {"x": 1}, {"source": "a", "destination": "b", "k": [1], **more})


@clause("BUS-MESSAGE/serialisation/defaults-are-empty")
def test_data_and_context_start_empty_and_unshared():
    earlier = Message("a.b")
    earlier.data["x"] = earlier.context["x"] = 1

    message = call(Message, "a.b")

    assert (message.data, message.context) == ({}, {})


@clause("BUS-MESSAGE/serialisation/round-trip")
def test_message_survives_serialisation():
    text = call(example().serialize)

    assert json.loads(text) == ENVELOPE
    assert call(Message.deserialize, text) == example()


@clause("BUS-MESSAGE/serialisation/as-dict")
def test_dict_form_is_the_envelope():
    assert call(lambda: example().as_dict) == ENVELOPE


@clause("BUS-MESSAGE/derivation/data-is-optional")
def test_derived_message_does_not_inherit_the_payload():
    message = addressed()

    derived = [call(message.forward, "c.d"), call(message.reply, "c.d"), call(message.response)]

    assert [each.data for each in derived] == [{}, {}, {}]


@clause("BUS-MESSAGE/derivation/forward-keeps-direction")
def test_forward_keeps_the_direction():
    assert call(addressed().forward, "c.d").context == addressed().context


@clause("BUS-MESSAGE/derivation/reply-swaps-direction")
def test_reply_turns_the_direction_round():
    assert call(addressed().reply, "c.d").context == {"source": "b", "destination": "a", "k": [1]}


@clause("BUS-MESSAGE/derivation/context-argument-is-merged")
def test_context_argument_is_laid_over_a_copy():
    message, more = Message("a.b", {}, {"kept": 1, "changed": 1}), {"changed": 2, "added": 3}

    derived = [call(message.reply, "c.d", {}, more), call(message.response, {}, more)]

    assert [each.context for each in derived] == [{"kept": 1, **more}] * 2
    assert message.context == {"kept": 1, "changed": 1}


@clause("BUS-MESSAGE/derivation/context-argument-is-merged")
def test_session_in_the_context_argument_is_the_one_sent():
    for session_id in ("default", "hall"):
        message = Message("a.b", {}, {"session": {"session_id": session_id}})
        more = {"session": {"session_id": session_id, "site_id": "given"}}

        derived = [call(message.reply, "c.d", {}, more), call(message.response, {}, more)]

        assert [each.context for each in derived] == [more] * 2


@clause("BUS-MESSAGE/publish/keeps-direction")
def test_publish_keeps_the_direction_and_drops_the_target():
    published = call(addressed(target="t").publish, "c.d", {"y": 2}, {"added": 3, "k": 4})

    assert published == Message("c.d", {"y": 2}, addressed(added=3, k=4).context)


@clause("BUS-MESSAGE/publish/shares-data")
def test_publish_does_not_copy_the_payload():
    data = {"items": [1]}

    assert call(addressed().publish, "c.d", data).data["items"] is data["items"]


@clause("BUS-MESSAGE/equality/by-value")
def test_equality_follows_all_three_parts():
    others = [
        Message("a.b", {"x": 1}, {"k": 1}),
        Message("c.d", {"x": 1}, {"k": 1}),
        Message("a.b", {"x": 2}, {"k": 1}),
        Message("a.b", {"x": 1}, {"k": 2}),
        "a.b",
    ]

    equal = seen([Message("a.b", {"x": 1}, {"k": 1}) == other for other in others])

    assert equal == [True, False, False, False, False]


def dig_from(depth, **options):
    """Dig from `depth` frames below the caller."""
    return dig_for_message(**options) if depth == 1 else dig_from(depth - 1, **options)


@clause("BUS-MESSAGE/dig/finds-nearest-argument")
def test_dig_finds_the_argument_of_the_nearest_caller():
    def outer(message):
        return inner("other argument", Message("inner"))

    def inner(first, any_name):
        return dig_from(2)

    assert call(outer, Message("outer")) == Message("inner")


@clause("BUS-MESSAGE/dig/none-without-a-message")
def test_dig_finds_nothing_where_nothing_is():
    assert call(dig_from, 2) is None


@clause("BUS-MESSAGE/dig/depth-is-limited")
def test_dig_stops_at_its_limit():
    def finds(message, depth, **options):
        return dig_from(depth, **options) is message

    assert call(finds, example(), 9)
    assert not call(finds, example(), 10)
    assert call(finds, example(), 10, max_records=11)


@clause("BUS-MESSAGE/gui/flat-serialisation")
def test_gui_message_is_flat():
    text = call(GUIMessage("gui.show", page="clock", position=0).serialize)

    assert json.loads(text) == {"type": "gui.show", "page": "clock", "position": 0}
    read = call(GUIMessage.deserialize, text)
    assert (read.msg_type, read.data) == ("gui.show", {"page": "clock", "position": 0})


def validate_speech(data):
    from ovos_pydantic_models import SpeakMessage

    envelope = Message("speak", data).as_dict
    envelope["message_type"] = envelope.pop("type")
    return SpeakMessage.model_validate(envelope).data.utterance


@clause("BUS-MESSAGE/models/valid-message-passes")
@pytest.mark.needs("ovos-pydantic-models")
def test_valid_message_passes_its_model():
    assert call(validate_speech, {"utterance": "good night", "lang": "en-GB"}) == "good night"


@clause("BUS-MESSAGE/models/malformed-message-fails")
@pytest.mark.needs("ovos-pydantic-models")
@pytest.mark.parametrize("data", [{"lang": "en-GB"}, {"utterance": [1]}], ids=["missing", "wrong"])
def test_malformed_message_fails_its_model(data):
    assert type(refused(validate_speech, data)).__name__ == "ValidationError"
