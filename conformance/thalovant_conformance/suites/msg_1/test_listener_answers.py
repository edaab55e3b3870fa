"""What the listener derives from questions and recordings that come over the bus."""

import base64
import re

import pytest

from thalovant_conformance.drivers.components.audio import wav
from thalovant_conformance.drivers.components.listener import Listener
from thalovant_conformance.drivers.components.sessions import on_the_bus
from thalovant_conformance.drivers.dialects.spellings import subscriptions

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("the listener keeps no session")

# No spec has these topics, but the answers are messages like any other.
QUESTIONS = [
    "mycroft.mic.get_status",
    "recognizer_loop:state.get",
    "recognizer_loop:state.set",
    "recognizer_loop:b64_transcribe",
    "recognizer_loop:b64_audio",
    "ovos.languages.stt",
]


def answers(bench):
    listener = Listener(bench)
    bench.start()
    data = {"audio": base64.b64encode(wav("hello")).decode()}
    context = {"source": "asker", "session": {"session_id": bench.session_id}}
    sent = []
    for listener.transcripts in ([("hello", 1.0)], []):
        for topic in filter(subscriptions(bench).get, QUESTIONS):
            sent += on_the_bus(bench.emit(topic, data, **context))
    assert sent
    return sent


@clause("MSG-1/2.1/topic-character-set")
def test_each_answer_of_the_listener_has_a_topic_of_the_allowed_characters(bench):
    topics = [message.topic for message in answers(bench)]

    assert [topic for topic in topics if not re.fullmatch(r"[A-Za-z0-9.:_-]+", topic)] == []


@clause("MSG-1/4.1/session-unmodified-outside-boundaries")
def test_each_answer_of_the_listener_is_in_the_session_that_it_was_handed(bench):
    assert {message.session["session_id"] for message in answers(bench)} == {bench.session_id}


@clause("MSG-1/5.3/no-response-of-a-dispatch-topic")
def test_listener_answers_no_colon_topic_with_the_shorthand(bench):
    shorthands = {f"{topic}.response" for topic in QUESTIONS if ":" in topic}

    assert sorted(shorthands & {message.topic for message in answers(bench)}) == []
