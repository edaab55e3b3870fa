"""Topics that have two spellings, through a real client, which translates between them."""

import pytest
from ovos_bus_client.message import Message

from thalovant_conformance.drivers.base.wire import HEARD
from thalovant_conformance.drivers.calls import call

pytestmark = [
    pytest.mark.clause("MSG-1/3.3/no-destination-means-broadcast"),
    pytest.mark.one_session("no session is involved"),
]

INTENT = {"skill_id": "a.test", "intent_name": "go"}
PAYLOADS = {
    "ovos.utterance.speak": {"utterance": "hello"},
    "speak": {"utterance": "goodbye"},
    "ovos.stop": {},
    "a.test:stop": {},
    "a.test:converse": {},
    "a.test:go": {},
    "a.test:come.intent": {},
    "ovos.intent.deregister": INTENT,
    "ovos.intent.enable": INTENT,
    "ovos.intent.disable": INTENT,
    "ovos.skill.deregister": {"skill_id": "a.test"},
    "detach_intent": {"intent_name": "a.test:come"},
    "mycroft.skill.enable_intent": {"intent_name": "come"},
    "mycroft.skill.disable_intent": {"intent_name": "come"},
}


def test_each_reaches_its_subscriber_as_it_was_sent(wire):
    sender = wire.client()
    for topic in PAYLOADS:
        wire.listen(topic)

    def send_all():
        for topic, data in PAYLOADS.items():
            call(sender.emit, Message(topic, dict(data), {"skill_id": "a.test", "x_sent": topic}))

    heard = [(note.data["topic"], note.data["data"]) for note in wire.do(send_all).all(HEARD)]

    assert [topic for topic, data in PAYLOADS.items() if (topic, data) not in heard] == []
