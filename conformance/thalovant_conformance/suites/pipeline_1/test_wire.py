"""What the in-process bus cannot show (section 6.5)."""

import threading
from contextlib import contextmanager

import pytest

from pytest_thalovant.rig import PIPELINE_GROUP
from thalovant_conformance.drivers.actors.stage import Claim, ScriptedStage

clause = pytest.mark.clause

ENTRY = {"utterances": ["hello"], "lang": "en-US"}
# Python's default thread pool has no more workers than this, on any machine.
CROWD = 32
# Real seconds for one message to reach a subscriber.
PROMPTLY = 1.5


def start_with(wire, answer):
    stage = ScriptedStage(wire, answer)
    wire.offer(PIPELINE_GROUP, stage.id, stage.plugin_class())
    return wire.start_core([stage.id]).bus


def entry_topic(client):
    current = "ovos.utterance.handle"
    return current if client.emitter.listeners(current) else "recognizer_loop:utterance"


@clause("PIPELINE-1/6.5/bus-served-during-match")
def test_plugin_hears_a_reply_while_it_matches(wire):
    claim = Claim("a.test", "first")

    def poll(utterances, lang, message):
        return claim if client.wait_for_response(message.forward("test.ping"), timeout=8) else None

    client = start_with(wire, poll)
    wire.on("test.ping", lambda ping: wire.send(ping.response()))
    wire.start()

    wire.emit(entry_topic(client), ENTRY, until=claim.topic).some(claim.topic)


def utterance_in_room(wire, client, number):
    return wire.message(entry_topic(client), ENTRY, session={"session_id": f"room{number}"})


@contextmanager
def holding_threads(wire, client, released):
    with wire.upstreams_threads(client):
        try:
            yield
        finally:
            released.set()


@clause("PIPELINE-1/6.5/bus-served-during-match")
@pytest.mark.one_session("It needs many named sessions.")
def test_reply_is_heard_while_many_sessions_are_being_matched(wire):
    heard, released = threading.Event(), threading.Event()
    wire.configure({"intents": {"match_timeout": 600}})
    client = start_with(wire, lambda *_: released.wait() and None)
    client.on("test.pong", lambda _: heard.set())
    crowd = [utterance_in_room(wire, client, number) for number in range(CROWD)]

    with holding_threads(wire, client, released):
        wire.send(*crowd, wire.message("test.pong"))
        is_heard = heard.wait(PROMPTLY)

    assert is_heard


@clause("PIPELINE-1/6.5/accepts-utterances-while-handler-runs")
@pytest.mark.one_session("It needs many named sessions.")
def test_utterance_is_taken_while_many_handlers_run(wire):
    claim, running, released = Claim("a.test", "first"), threading.Semaphore(0), threading.Event()
    client = start_with(wire, claim)
    # As shipped, skills subscribe on the core's own client.
    client.on(claim.topic, lambda _: (running.release(), released.wait()))

    def is_taken(number):
        wire.send(utterance_in_room(wire, client, number))
        return running.acquire(timeout=PROMPTLY)

    with holding_threads(wire, client, released):
        all_taken = all(is_taken(number) for number in range(CROWD + 1))

    assert all_taken


@clause("INTENT-4/8.2/manifest-removes-both-methods")
@pytest.mark.needs("module:ovos_core.intent_services.manifest")
@pytest.mark.one_session("The bus client translates alike for each id.")
def test_deregistration_gets_through_the_bus_clients_translation(wire):
    start_with(wire, None)
    wire.start()
    intent = {"skill_id": "a.test", "intent_name": "go", "lang": "en-US"}
    sender = {"skill_id": "a.test", "session": {"session_id": "default"}}

    def listed():
        answer = "ovos.intent.list.response"
        return wire.emit("ovos.intent.list", until=answer).one(answer).data["intents"]

    wire.emit("ovos.intent.register.template", {**intent, "samples": ["go"]}, **sender)
    assert len(listed()) == 1

    wire.emit("ovos.intent.deregister", intent, **sender)

    assert listed() == []
