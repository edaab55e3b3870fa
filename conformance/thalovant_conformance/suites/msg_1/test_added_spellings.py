"""What a bus that translates topics adds to a message, and what it takes for a repeat."""

import pytest
from ovos_bus_client.message import Message

from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.sessions import unless_refused
from thalovant_conformance.suites.msg_1.test_repeated_frames import PAIRS

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("no session is involved")

RESERVED = [f"a.test:{n}" for n in ("converse", "response", "stop", "fallback", "common_query")]
#: Topics of older components, which have a colon and dispatch nothing.
OLDER = [
    "recognizer_loop:wakeword",
    "question:query",
    "padatious:register_intent",
    "play:query",
    "speak:audio",
    "mycroft:ready",
    "ovos:ready",
    "gui:ready",
    "stop:global",
    "converse:skill",
    "play:status:query",
]


@clause("MSG-1/2.1.1/colon-only-in-specified-dispatch-shapes")
def test_client_makes_up_no_colon_topic_beside_one_that_names_no_intent(wire):
    sender = wire.client()

    def send_all():
        for topic in RESERVED:
            call(sender.emit, Message(topic))
        for topic in OLDER:
            unless_refused(lambda topic=topic: sender.emit(Message(topic)))

    carried = {message.topic for message in wire.do(send_all).all(off_spec("*:*"))}

    assert carried - set(OLDER) == set(RESERVED)


@clause("MSG-1/3.3/no-destination-means-broadcast")
@pytest.mark.in_process("a bus that adds no older spelling of a topic")
def test_like_message_that_comes_later_on_the_other_spelling_is_heard(bench):
    bench.configure(mirror=False)
    topics = [topic for pair in PAIRS.items() for topic in (*pair, pair[0])]

    def heard(message):
        bench.note("@heard", {"topic": message.msg_type})

    for topic in dict.fromkeys(topics):
        bench.bus.on(topic, heard)

    for topic in topics:
        bench.emit(topic).one("@heard", topic=topic)
        bench.elapse(1.5)
