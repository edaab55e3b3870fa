"""The store on a real bus, where what the orchestrator sends comes back to its process later."""

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import SessionManager

from pytest_thalovant.rig import PIPELINE_GROUP
from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.stage import Claim, ScriptedStage
from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.components.intent_context import entry
from thalovant_conformance.drivers.dialects import default_session

pytestmark = [
    pytest.mark.needs("ovos-core"),
    pytest.mark.one_session("only `default` is stored"),
]
each_pace = pytest.mark.parametrize("late", [False, True], ids=["prompt_bus", "slow_bus"])


def offered(wire, answer=None):
    stage = ScriptedStage(wire, answer)
    wire.offer(PIPELINE_GROUP, stage.id, stage.plugin_class())
    return stage


def utterance(**fields):
    data = {"utterances": ["hello"], "lang": "en-US"}
    return Message("ovos.utterance.handle", data, {"session": {"session_id": "default", **fields}})


@pytest.mark.clause("SESSION-2/5.1/default-store-persists")
@pytest.mark.needs("session:intent_context")
@each_pace
def test_state_that_a_round_ended_with_is_there_for_the_next(wire, late):
    if not default_session.is_merged_on_arrival():
        probes.guard("default-store", "each message that a client reads replaces the store here")
    claim, dispatches = Claim("shop.test", "order"), []
    stage = offered(wire, claim)
    service = wire.start_core([stage.id])
    wire.bus.on(claim.topic, dispatches.append)
    # As for a skill that runs in the core's process and does not share its connection.
    bystander = wire.client()

    with wire.lagging(bystander) as catch_up:
        service.handle_utterance(utterance())
        if not late:
            catch_up()
        for client in (service.bus, wire.bus):
            client.catch_up()
        (dispatch,) = dispatches
        SessionManager.get(dispatch).intent_context = {"person": entry("Ann")}
        wire.bus.emit(dispatch.forward("mycroft.skill.handler.complete"))
        for client in (wire.bus, service.bus):
            client.catch_up()
    assert "person" in wire.everything().end.session["intent_context"]

    stage.answer = None
    session = wire.do(lambda: service.handle_utterance(utterance())).one(stage.asked).session

    assert "person" in (session.get("intent_context") or {})


@pytest.mark.clause("SESSION-2/2.6/mutation-only-at-boundaries")
@pytest.mark.needs("session:fallback_handlers")
@each_pace
def test_broadcast_of_the_last_turn_leaves_the_session_of_this_one_alone(wire, late):
    def say_preferring(*skills):
        service.handle_utterance(utterance(fallback_handlers=list(skills)))

    def outlast_the_lag(utterances, declared_types, session):
        if second_turn:
            catch_up()
        return {}

    def read_preference(utterances, lang, message):
        wire.note("@preference", {"skills": SessionManager.get(message).fallback_handlers})

    stage = offered(wire, read_preference)
    ScriptedTransformer(wire, "typed_slots", outlast_the_lag)
    service = wire.start_core([stage.id])

    # Called from here, since a subscriber could not wait for its own client to catch up.
    with wire.lagging(service.bus) as catch_up:
        second_turn = False
        say_preferring("a.test", "b.test")
        if not late:
            catch_up()
        second_turn = True
        say_preferring("b.test", "a.test")

    assert wire.everything().some("@preference")[-1].data["skills"] == ["b.test", "a.test"]
