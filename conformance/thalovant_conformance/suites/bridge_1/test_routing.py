"""Who a participant is on the bus, and what reaches it."""

import json

import pytest
from ovos_bus_client.message import Message

from thalovant_conformance.drivers.base.trace import END_MARKER
from thalovant_conformance.drivers.calls import seen
from thalovant_conformance.drivers.components.hub import NOTE
from thalovant_conformance.drivers.components.sessions import HELLO, greeter

pytestmark = pytest.mark.one_session("a participant brings its own session")
clause = pytest.mark.clause

CUSTOM = {"skill_id": "s.test", "pipeline_id": "p", "utterance_id": "u1", "x": {"deep": [1, None]}}


def without(context, *keys):
    return {key: context[key] for key in context if key not in keys}


@clause("BRIDGE-1/3.1/stamp-unique-source")
def test_every_message_of_a_participant_has_its_one_source(bridge):
    a, b = bridge.join("a"), bridge.join("b")

    sources = {
        a.note(source="sat", session={"session_id": name}).context["source"]
        for name in (a.session_id, "second", "third")
    }

    assert len(sources) == 1
    assert all(sources)
    assert b.note(source="other").context["source"] not in sources


@clause("BRIDGE-1/3.1/generate-missing-source")
def test_nameless_participants_get_a_source_each(bridge):
    a, b = bridge.join_without_session("a"), bridge.join_without_session("b")

    sources = [one.note().context["source"] for one in (a, b)]

    assert all(sources)
    assert sources[0] != sources[1]


@clause("BRIDGE-1/3.1/active-sources-distinct")
@pytest.mark.parametrize("second", ["b", "a"], ids=["two-accounts", "one-account"])
def test_participants_that_claim_one_id_are_told_apart(bridge, second):
    both = [bridge.join(name, session_id="sat") for name in ("a", second)]

    one, other = (p.note(source="sat", session={"session_id": "sat"}) for p in both)

    assert one.context["source"] != other.context["source"]


@clause("BRIDGE-1/3.2/relay-by-destination")
def test_reply_reaches_the_one_who_asked(bridge):
    a, b = bridge.join("a"), bridge.join("b")
    b.note(session={"session_id": "default"})
    asked = a.note(session={"session_id": "default"})

    bridge.tell(a, destination=asked.context["source"], session=asked.session)

    a.received().one(NOTE)
    b.received().none(NOTE)


@clause("BRIDGE-1/3.2/relay-by-destination")
@pytest.mark.parametrize("sender", ["component", "participant"])
def test_message_is_relayed_whoever_its_source_is(bridge, sender):
    a, b = bridge.join("a"), bridge.join("b")

    bridge.tell(a, source=b.source if sender == "participant" else "a.skill")

    a.received().one(NOTE)


@clause("BRIDGE-1/3.2/any-matched-signal-is-relayed")
@clause("BRIDGE-1/3.2/session-routing-plus-destination")
def test_destination_alone_is_enough(bridge):
    a = bridge.join()
    a.note(session={"session_id": a.session_id, "site_id": "home"})

    bridge.tell(a, session={"session_id": "unrelated", "site_id": "work"})

    a.received().one(NOTE)


@clause("AUDIO-1/4.3/bridge-relays-speech")
def test_synthesised_speech_reaches_the_client_it_names(bridge):
    a, b = bridge.join("a"), bridge.join("b")
    session = a.note(session={"session_id": a.session_id}).session

    bridge.tell(a, "ovos.audio.speech", {"audio": "UklGRg=="}, session=session)

    a.received().one("ovos.audio.speech", audio="UklGRg==")
    b.received().none("ovos.audio.speech")


@clause("BRIDGE-1/3.2/expired-participant-discarded")
@clause("BRIDGE-1/5/no-indefinite-buffering")
def test_nothing_is_kept_for_a_participant_that_is_gone(bridge):
    a, b = bridge.join("a"), bridge.join("b")
    a.disconnect()
    bridge.tell(a, data={"sent": "while away"})

    a.connect()
    bridge.tell(a, data={"sent": "once back"})

    a.received().one(NOTE, sent="once back")
    a.received().none(NOTE, sent="while away")
    b.received().none(NOTE)


@clause("BRIDGE-1/3.2/context-relayed-unchanged")
@pytest.mark.parametrize("direction", ["inbound", "outbound"])
def test_context_crosses_as_it_is(bridge, direction):
    a = bridge.join()
    sent = {**CUSTOM, "destination": "audio" if direction == "inbound" else a.source}

    if direction == "inbound":
        crossed = a.note(**sent, session={"session_id": a.session_id})
    else:
        bridge.tell(a, **sent)
        crossed = a.received().one(NOTE)

    assert without(crossed.context, "source", "session") == sent


@clause("BRIDGE-1/3.2/restricted-topic-set-keeps-lifecycle")
def test_remote_round_crosses_a_bridge_that_lists_its_topics(bridge):
    bridge.start_core()
    greeter(bridge)
    a = bridge.join()
    said = {"utterances": [HELLO], "lang": "en-US"}
    session = {"session_id": a.session_id, "lang": "en-US"}

    trace = a.send(Message("ovos.utterance.handle", said, {"session": session}), until=END_MARKER)

    trace.some("ovos.utterance.handle", utterances=[HELLO])
    a.received().some("ovos.utterance.speak", utterance="hi")
    a.received().some(END_MARKER)


@clause("BRIDGE-1/5/inbound-order-kept")
def test_messages_reach_the_bus_in_order(bridge):
    a = bridge.join()

    trace = a.send(*(Message(NOTE, {"n": n}) for n in range(40)))

    assert [message.data["n"] for message in trace.all(NOTE)] == list(range(40))


@clause("BRIDGE-1/5/outbound-order-kept")
def test_messages_reach_a_participant_in_order(bridge):
    a = bridge.join()

    bridge.exchange(*(bridge.message(NOTE, {"n": n}, destination=a.source) for n in range(40)))

    assert [message.data["n"] for message in a.received().all(NOTE)] == list(range(40))


@clause("BRIDGE-1/6/emissions-conform-to-msg-1")
@pytest.mark.parametrize(
    "flaw",
    [{"extra": 1}, {"type": "no such topic"}, {"data": [1]}, {"context": "text"}],
    ids=["extra-key", "bad-topic", "data-array", "context-text"],
)
def test_only_sound_envelopes_reach_the_bus(bridge, flaw):
    listener = bridge.peer()
    a = bridge.join()
    sound = {"type": NOTE, "data": {"sound": True}, "context": {}}

    a.send(sound, {**sound, "data": {}, **flaw}).one(NOTE, sound=True)
    a.disconnect()

    listener.catch_up()
    for envelope in seen([json.loads(text) for text in listener.texts]):
        assert set(envelope) <= {"type", "data", "context"}, envelope
        assert envelope["type"].split() == [envelope["type"]], envelope
        assert isinstance(envelope.get("data", {}), dict), envelope
        assert isinstance(envelope.get("context", {}), dict), envelope
