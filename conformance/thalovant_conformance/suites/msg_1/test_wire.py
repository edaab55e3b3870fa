import pytest

from thalovant_conformance.drivers.base.sockets import DISCONNECTED
from thalovant_conformance.drivers.base.wire import HEARD
from thalovant_conformance.drivers.components.sessions import HELLO, greeter, on_the_bus

clause = pytest.mark.clause

VALID = {"type": "test.topic", "data": {"n": "valid"}, "context": {}}
MALFORMED = {
    "data-array": {"type": "test.topic", "data": [], "context": {"source": "sender-7"}},
    "data-text": {"type": "test.topic", "data": "x", "context": {"source": "sender-7"}},
    "context-text": {"type": "test.topic", "data": {}, "context": "x"},
}
GARBAGE = {"text": "not json", "array": "[]", "truncated": '{"type": "test.topic", "da'}
BAD = MALFORMED | GARBAGE
# Python refuses so many digits with another error than it has for bad JSON.
BAD_FOR_A_CLIENT = BAD | {"long-number": "9" * 5000}


@clause("MSG-1/6.1/malformed-is-dropped")
@pytest.mark.parametrize("frame", MALFORMED.values(), ids=MALFORMED)
@pytest.mark.one_session("no session is involved")
def test_malformed_frame_reaches_no_subscriber(wire, frame):
    wire.listen("test.topic")

    trace = wire.exchange(VALID, frame)

    assert trace.one(HEARD).data["data"] == VALID["data"]


@clause("MSG-1/6.1/malformed-does-not-break-transport")
@pytest.mark.parametrize("frame", BAD_FOR_A_CLIENT.values(), ids=BAD_FOR_A_CLIENT)
@pytest.mark.one_session("no session is involved")
def test_client_goes_on_receiving_after_a_malformed_frame(wire, frame):
    wire.listen("test.topic")
    wire.peer().send(frame)

    wire.exchange(VALID)

    trace = wire.everything()
    trace.none(DISCONNECTED)
    trace.one(HEARD, data=VALID["data"])


@clause("MSG-1/6.1/malformed-does-not-break-transport")
@pytest.mark.parametrize("frame", BAD.values(), ids=[f"relay-{name}" for name in BAD])
@pytest.mark.one_session("no session is involved")
def test_relay_keeps_the_connection_that_brought_a_malformed_frame(wire, frame):
    sender = wire.peer()

    sender.send(frame, VALID)

    trace = sender.received()
    trace.none(DISCONNECTED)
    trace.one("test.topic", n="valid")


@clause("MSG-1/6.1/no-error-reply-to-malformed")
@pytest.mark.parametrize("frame", MALFORMED.values(), ids=MALFORMED)
@pytest.mark.one_session("no session is involved")
def test_nothing_answers_a_malformed_frame(wire, frame):
    wire.listen("test.topic")

    trace = wire.exchange(VALID, frame)

    trace.one(HEARD, data=VALID["data"])
    on_the_bus(trace).none("*")


@clause("MSG-1/6.1/malformed-is-logged")
@pytest.mark.one_session("no session is involved")
def test_log_of_a_malformed_frame_helps_to_find_its_sender(wire):
    wire.listen("test.topic")

    trace = wire.exchange(MALFORMED["data-text"])

    lines = [line.data["text"] for line in trace.some("@log")]
    assert any("test.topic" in line or "sender-7" in line for line in lines), lines


@clause("MSG-1/6/key-order-insignificant")
@pytest.mark.needs("ovos-core")
def test_utterance_with_its_keys_reversed_is_matched(wire):
    wire.start_core()
    skill = greeter(wire)
    frame = {
        "context": {"session": {"lang": "en-US", "session_id": wire.session_id}, "source": "a"},
        "data": {"lang": "en-US", "utterances": [HELLO]},
        "type": "recognizer_loop:utterance",
    }

    trace = wire.exchange(frame)

    assert trace.one(skill.ran).session["session_id"] == wire.session_id


@clause("MSG-1/2/unknown-top-level-keys-ignored")
@pytest.mark.one_session("no session is involved")
def test_frame_with_an_unknown_key_is_delivered(wire):
    wire.listen("test.topic")

    wire.exchange({**VALID, "extra": 1}).one(HEARD, data=VALID["data"])


@clause("MSG-1/3.3/no-destination-means-broadcast")
@pytest.mark.one_session("no session is involved")
def test_frame_addressed_to_nobody_reaches_every_subscriber(wire):
    for name in ("one", "other"):
        wire.client().on("test.topic", lambda _, name=name: wire.note("@got", {"by": name}))

    trace = wire.exchange({**VALID, "context": {"source": "sender-7"}})

    assert sorted(note.data["by"] for note in trace.all("@got")) == ["one", "other"]


@clause("MSG-1/6.1/malformed-is-dropped")
@pytest.mark.one_session("The frame has no session.")
def test_null_for_data_is_not_patched_up(wire):
    wire.listen("test.topic")

    trace = wire.exchange(VALID, {**VALID, "data": None})

    assert [note.data["data"] for note in trace.all(HEARD)] == [VALID["data"]]


@clause("MSG-1/6.1/no-error-reply-to-malformed")
@pytest.mark.needs("module:ovos_core.intent_services.manifest")
@pytest.mark.one_session("no session is involved")
def test_request_with_null_for_its_context_gets_no_error(wire):
    wire.start_core()
    # Unlike describe, the listing has no error answer in its spec.
    request, answer = {"type": "ovos.intent.list"}, "ovos.intent.list.response"
    wire.exchange({**request, "data": {}}).one(answer)

    trace = wire.exchange({**request, "data": {"lang": 5}, "context": None})

    assert [sent.data for sent in trace.all(answer) if not sent.data["ok"]] == []
