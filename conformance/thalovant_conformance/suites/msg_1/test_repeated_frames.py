"""Frames that resemble each other, to a subscriber whose client weeds out translated twins."""

import pytest

from thalovant_conformance.drivers.base.wire import HEARD

pytestmark = [
    pytest.mark.clause("MSG-1/3.3/no-destination-means-broadcast"),
    pytest.mark.one_session("no session is involved"),
]

#: A spec's topic, and the older spelling that the client pairs it with.
PAIRS = {
    "ovos.utterance.speak": "speak",
    "ovos.stop": "mycroft.stop",
    "a.test:stop": "a.test.stop",
    "a.test:go": "a.test:go.intent",
}


def frame(topic, data=None, **context):
    return {"type": topic, "data": data or {}, "context": context}


def test_frame_that_is_sent_three_times_is_heard_each_time(wire):
    wire.listen(*PAIRS)

    trace = wire.exchange(*(frame(topic) for topic in PAIRS for _ in range(3)))

    assert {topic: len(trace.all(HEARD, topic=topic)) for topic in PAIRS} == dict.fromkeys(PAIRS, 3)


def test_like_frames_on_unrelated_topics_reach_one_subscriber_to_them_all(wire):
    topics = [*PAIRS, "ovos.mic.listen", "b.test:stop", "b.test:go"]
    wire.listen(*topics)

    trace = wire.exchange(*map(frame, topics))

    assert sorted({note.data["topic"] for note in trace.all(HEARD)}) == sorted(topics)


@pytest.mark.parametrize("part", ["data", "context"])
def test_frames_on_both_spellings_that_differ_are_each_heard(wire, part):
    topics = [topic for pair in PAIRS.items() for topic in pair]
    wire.listen(*topics)

    trace = wire.exchange(*({**frame(topic), part: {"x_sent": topic}} for topic in topics))

    heard = [{**note.data["data"], **note.context}.get("x_sent") for note in trace.all(HEARD)]
    assert [topic for topic in topics if topic not in heard] == []
