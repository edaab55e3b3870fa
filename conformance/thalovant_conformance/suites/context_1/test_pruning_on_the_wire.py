"""Pruning on a real bus, where what the orchestrator sends comes back to it later."""

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import SessionManager

from pytest_thalovant.rig import PIPELINE_GROUP
from thalovant_conformance.drivers.actors.stage import ScriptedStage
from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.components.intent_context import entry

pytestmark = pytest.mark.needs("ovos-core", "session:intent_context")


@pytest.mark.clause("CONTEXT-1/4/prune-before-matching")
@pytest.mark.one_session("only `default` is stored")
@pytest.mark.parametrize("lang", ["en-US", "pt-PT"], ids=["same_language", "other_language"])
def test_dead_entry_is_still_gone_when_the_first_matcher_is_asked(wire, lang):
    def look(utterances, lang, message):
        wire.note("@matcher.saw", {"keys": sorted(SessionManager.get(message).intent_context)})

    def outlast_the_lag(utterances, declared_types, session):
        catch_up()
        return {}

    wire.configure({"lang": "en-US", "secondary_langs": ["pt-PT"]})
    ScriptedTransformer(wire, "typed_slots", outlast_the_lag)
    stage = ScriptedStage(wire, look)
    wire.offer(PIPELINE_GROUP, stage.id, stage.plugin_class())
    service = wire.start_core([stage.id])
    context = {"spent": entry("Bob", turns_remaining=0), "live": entry("Ann")}
    utterance = Message(
        "ovos.utterance.handle",
        {"utterances": ["hello"], "lang": lang},
        {"session": {"session_id": "default", "intent_context": context}},
    )

    # Called from here, since a subscriber could not wait for its own client to catch up.
    with wire.lagging(service.bus) as catch_up:
        service.handle_utterance(utterance)

    assert wire.everything().one("@matcher.saw").data["keys"] == ["live"]
