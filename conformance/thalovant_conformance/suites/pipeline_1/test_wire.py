"""What the in-process bus cannot show (section 6.5)."""

import pytest

from pytest_thalovant.rig import PIPELINE_GROUP
from thalovant_conformance.drivers.actors.stage import Claim, ScriptedStage

clause = pytest.mark.clause

ENTRY = {"utterances": ["hello"], "lang": "en-US"}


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
