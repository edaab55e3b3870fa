"""The envelope of all that the listener sends, and the addresses that it answers to."""

import re

import pytest

from thalovant_conformance.drivers.components.listener import (
    STAND_UP_WORD,
    TRANSCRIBED,
    WAKE_WORD,
    Listener,
)
from thalovant_conformance.drivers.components.sessions import on_the_bus
from thalovant_conformance.drivers.dialects.spellings import heard_as, subscriptions

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("the listener chooses the session")

SOUND = "snd/start_listening.wav"


def busy_day(bench):
    """What is sent for each kind of hot word, a request, a failure, a recording and a sleep."""
    bench.configure({"listener": {"fake_barge_in": True, "save_path": str(bench.folder)}})
    bench.configure({"sounds": {"end_listening": SOUND}})
    listener = Listener(bench)
    listener.add_wake_word(WAKE_WORD, sound=SOUND, stt_lang="pt-PT")
    listener.add_wake_word("plain", listen=False, sound=SOUND)
    listener.add_wake_word("event", listen=False, bus_event="test.lights")
    listener.add_wake_word("sentence", listen=False, utterance="lights on")
    listener.add_wake_word("enough", listen=False, stopword=True)

    listener.hear(WAKE_WORD).some(TRANSCRIBED)
    listener.hear("plain", "event", "sentence")
    listener.transcripts = []
    listener.ask("ovos.mic.listen")
    listener.hear()
    for end in (lambda: listener.hear("enough"), lambda: listener.ask("mycroft.stop")):
        bench.emit("recognizer_loop:state.set", {"state": "recording"})
        end()
    listener.ask("ovos.listener.sleep")
    listener.hear(WAKE_WORD, STAND_UP_WORD)
    return on_the_bus(bench.everything())


def is_served(bench, listener, destination):
    bench.start()
    bench.emit(heard_as("ovos.mic.listen", subscriptions(bench)), destination=destination)
    return bool(listener.hear().all(TRANSCRIBED))


@clause("MSG-1/3.3/destination-is-one-string")
def test_each_destination_that_the_listener_sets_is_a_string(bench):
    sent = busy_day(bench)

    assert {m.topic for m in sent if not isinstance(m.context.get("destination", ""), str)} == set()


@clause("MSG-1/3.3/no-empty-identifier-emitted")
def test_listener_sends_no_empty_identifier(bench):
    busy_day(bench).every(
        "*", lambda m: "" not in (m.context.get("source"), m.context.get("destination"))
    )


@clause("MSG-1/2.1/topic-character-set")
def test_each_topic_of_the_listener_is_made_of_the_allowed_characters(bench):
    busy_day(bench).every("*", lambda m: re.fullmatch(r"[A-Za-z0-9.:_-]+", m.topic))


@clause("MSG-1/3.3/empty-identifier-read-as-absent")
def test_listener_takes_a_request_with_an_empty_destination(bench):
    assert is_served(bench, Listener(bench), "")


@clause("MSG-1/3.4/routing-values-opaque")
@pytest.mark.parametrize("own", ["audio", ["kitchen", "audio"]], ids=["one-name", "two-names"])
def test_listener_takes_no_part_of_its_name_for_the_whole(bench, own):
    bench.configure({"Audio": {"native_sources": own}})
    listener = Listener(bench)
    assert is_served(bench, listener, "audio")

    stranger = is_served(bench, listener, "garden")

    assert [is_served(bench, listener, part) for part in ("aud", "a")] == [stranger] * 2
