"""The lists that a stop ends with on a real bus, where earlier turns can be heard late."""

import pytest
from ovos_bus_client.message import Message

from pytest_thalovant.rig import PIPELINE_GROUP
from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.stage import Claim, ScriptedStage
from thalovant_conformance.drivers.dialects import default_session
from thalovant_conformance.drivers.dialects.polls import owners

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.needs(
        "module:ovos_core.intent_services.dispatcher",
        "session:active_handlers",
        "session:converse_handlers",
    ),
    pytest.mark.one_session("only `default` is stored"),
    pytest.mark.parametrize("late", [False, True], ids=["prompt_bus", "slow_bus"]),
]

TARGET, OTHER = "radio.test", "clock.test"


def stop_the_target(utterances, lang, message):
    listed = message.context["session"].get("active_handlers", [])
    rest = [entry for entry in listed if entry["skill_id"] != TARGET]
    # An empty list would be refilled from the older field.
    return Claim(TARGET, "stop", session_edits={"active_handlers": rest, "active_skills": []})


def end_of_stop(wire, late, earlier, heard_up_to):
    """The `earlier` skills take a turn each, then comes a stop. If `late`, another connection has
    read only as far as `heard_up_to` when the stop handler returns."""

    def take_turn(answer):
        stage.answer = answer
        data, session = {"utterances": ["hello"], "lang": "en-US"}, {"session_id": "default"}
        service.handle_utterance(Message("ovos.utterance.handle", data, {"session": session}))
        for client in (service.bus, wire.bus):
            client.catch_up()

    def take_earlier_turns():
        for skill_id in earlier:
            take_turn(Claim(skill_id, "go"))
            if not late:
                wire.settle()

    if not default_session.is_merged_on_arrival():
        probes.guard("default-store", "each utterance replaces the stored `default` here")
    stage, dispatches = ScriptedStage(wire, None), []
    wire.offer(PIPELINE_GROUP, stage.id, stage.plugin_class())
    service = wire.start_core([stage.id])
    wire.bus.on(f"{TARGET}:stop", dispatches.append)
    # As for a skill that runs in the core's process and does not share its connection.
    skill = wire.client()

    if not late:
        take_earlier_turns()
    with wire.stalling_after(skill, heard_up_to if late else f"{TARGET}:stop") as read_on:
        if late:
            take_earlier_turns()
        take_turn(stop_the_target)
        read_on()
        wire.bus.emit(dispatches[0].forward("mycroft.skill.handler.complete"))
        for client in (wire.bus, service.bus):
            client.catch_up()
    return wire.everything().end


@clause("STOP-1/6.2/stop-dispatch-not-restamped")
def test_stop_that_follows_closely_ends_with_its_target_inactive(wire, late):
    assert TARGET not in end_of_stop(wire, late, [TARGET], f"{TARGET}:stop").handlers()


@clause("CONVERSE-1/2.1/lists-independent")
def test_stop_that_follows_closely_ends_with_its_target_still_an_owner(wire, late):
    assert TARGET in owners(end_of_stop(wire, late, [OTHER, TARGET], f"{TARGET}:go"))
