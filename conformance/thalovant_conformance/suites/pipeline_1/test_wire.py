"""What the in-process bus cannot show (sections 6.5 and 9.5)."""

import pytest

from pytest_thalovant.rig.plugins import PIPELINE_GROUP
from thalovant_conformance.actors.stage import Claim, ScriptedStage

clause = pytest.mark.clause

END = "ovos.utterance.handled"
ENTRY = {"utterances": ["hello"], "lang": "en-US"}


def start_with(wire, answer):
    stage = ScriptedStage(wire, answer)
    wire.offer(PIPELINE_GROUP, stage.id, stage.plugin_class())
    return stage, wire.start_core([stage.id]).bus


def entry_topic(client):
    current = "ovos.utterance.handle"
    return current if client.emitter.listeners(current) else "recognizer_loop:utterance"


@clause("PIPELINE-1/6.5/bus-served-during-match")
def test_plugin_hears_a_reply_while_it_matches(wire):
    claim = Claim("a.test", "first")

    def poll(utterances, lang, message):
        return claim if client.wait_for_response(message.forward("test.ping"), timeout=8) else None

    _, client = start_with(wire, poll)
    wire.on("test.ping", lambda ping: wire.send(ping.response()))
    wire.start()

    wire.emit(entry_topic(client), ENTRY, until=claim.topic).some(claim.topic)


@clause("PIPELINE-1/9.5/dropped-entry-still-gets-marker")
def test_entry_with_a_malformed_session_gets_its_marker(wire):
    stage, client = start_with(wire, None)
    context = {"session": "kitchen", "trace": "kept"}
    wire.emit(entry_topic(client), ENTRY, until=END).one(stage.asked)

    trace = wire.exchange({"type": entry_topic(client), "data": ENTRY, "context": context})

    assert trace.end.context["trace"] == "kept"
    trace.none(stage.asked, "ovos.intent.handler.*")
