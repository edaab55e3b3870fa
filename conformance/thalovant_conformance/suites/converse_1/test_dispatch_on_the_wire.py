"""Dispatches on a real bus, which can be slow and which carries any session."""

import copy
from dataclasses import replace

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import SessionManager

from pytest_thalovant.rig import PIPELINE_GROUP
from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.stage import Claim, ScriptedStage
from thalovant_conformance.drivers.dialects import default_session
from thalovant_conformance.drivers.dialects.polls import owners

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.needs("ovos-core", "session:converse_handlers"),
    pytest.mark.one_session("only `default` is stored"),
]


def offered(wire, answer=None):
    stage = ScriptedStage(wire, answer)
    wire.offer(PIPELINE_GROUP, stage.id, stage.plugin_class())
    return stage


def utterance(lang="en-US", **fields):
    session = {"session_id": "default", "lang": "en-US", **fields}
    data = {"utterances": ["hello"], "lang": lang}
    return Message("ovos.utterance.handle", data, {"session": session})


@clause("CONVERSE-1/3.1/stamp-visible-on-dispatch")
@pytest.mark.needs("module:ovos_core.intent_services.dispatcher")
@pytest.mark.parametrize("late", [False, True], ids=["prompt_bus", "slow_bus"])
def test_stamp_is_on_the_end_of_a_turn_that_follows_another(wire, late):
    def take_turn(answer):
        stage.answer = answer
        service.handle_utterance(utterance())
        for client in (service.bus, wire.bus):
            client.catch_up()

    claim, dispatches = Claim("shop.test", "order"), []
    stage = offered(wire)
    service = wire.start_core([stage.id])
    # As for a skill that runs in the core's process and does not share its connection.
    skill = wire.client()
    skill.on(claim.topic, dispatches.append)

    if not late:
        take_turn(None)
    with wire.stalling_after(skill, claim.topic) as read_on:
        if late:
            take_turn(None)
        take_turn(claim)
        read_on()
        wire.bus.emit(dispatches[0].forward("mycroft.skill.handler.complete"))
        for client in (wire.bus, service.bus):
            client.catch_up()

    assert owners(wire.everything().one("ovos.intent.handler.complete")) == [claim.skill_id]


@pytest.mark.parametrize(
    "name",
    [
        pytest.param("converse", marks=clause("CONVERSE-1/4.3/converse-is-ordinary-dispatch")),
        pytest.param("response", marks=clause("CONVERSE-1/5.2/response-is-ordinary-dispatch")),
    ],
)
@pytest.mark.parametrize("lang", ["en-US", "pt-PT"], ids=["same_language", "other_language"])
@pytest.mark.needs("session:secondary_langs")
def test_match_with_a_copy_of_the_session_is_dispatched(wire, name, lang):
    def answer(utterances, lang, message):
        session = copy.deepcopy(SessionManager.get(message))
        session.response_mode = None
        return replace(claim.as_match(utterances, message), updated_session=session)

    if not default_session.is_merged_on_arrival():
        probes.guard("default-store", "a plugin reads `default` anew from each message here")
    claim = Claim("shop.test", name)
    wire.configure({"lang": "en-US", "secondary_langs": ["pt-PT"]})
    wire.start_core([offered(wire, answer).id])

    wire.exchange(utterance(lang, secondary_langs=["pt-PT"])).one(claim.topic)
