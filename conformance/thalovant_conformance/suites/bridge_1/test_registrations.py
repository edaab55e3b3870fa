"""Skills that run on a satellite."""

import pytest
from ovos_bus_client.message import Message

from thalovant_conformance.drivers.dialects.registrations import TEMPLATE, TOPICS, Intent, of_phrase
from thalovant_conformance.probes import guard

pytestmark = pytest.mark.one_session("a participant brings its own session")
clause = pytest.mark.clause

REGISTER = TOPICS[TEMPLATE]
DEREGISTER = "ovos.skill.deregister"
PHRASE = "feed my zebra"
ZOO, FARM = Intent("zoo.test", "feed"), Intent("farm.test", "feed")


def payload(intent):
    return intent.identity(lang="en-US", **of_phrase(TEMPLATE, PHRASE))


def register(satellite, intent):
    """The registration, as it is on the bus."""
    context = {"skill_id": intent.skill_id, "session": {"session_id": satellite.session_id}}
    return satellite.send(Message(REGISTER, payload(intent), context)).one(REGISTER)


@pytest.fixture
def leaver(bridge):
    return bridge.join("leaver")


def leave_for_good(bridge, satellite):
    """A translating bridge must let a satellite come back, until its account is gone."""
    return bridge.do(lambda: (bridge.hub.revoke(satellite.account), satellite.disconnect()))


@clause("BRIDGE-1/4.3/registrations-relayed-unchanged")
def test_registration_reaches_the_hub_as_sent(bridge):
    a = bridge.join()
    hub_side = a.note(session={"session_id": a.session_id}).session["session_id"]

    registration = register(a, ZOO)

    assert registration.data == payload(ZOO)
    assert registration.session["session_id"] == hub_side


@clause("BRIDGE-1/4.3/registrations-survive-mapped-reconnect")
def test_returning_satellite_need_not_register_again(bridge):
    bridge.start_core()
    a = bridge.join()
    register(a, ZOO)
    a.disconnect()
    a.connect()

    said = {"utterances": [PHRASE], "lang": "en-US"}
    session = {"session_id": a.session_id, "lang": "en-US"}
    trace = a.send(Message("ovos.utterance.handle", said, {"session": session}), until=ZOO.topic)

    trace.some(ZOO.topic)


@clause("BRIDGE-1/4.3/deregister-skills-on-disconnect")
@clause("BRIDGE-1/3.2/cleanup-before-dropping-mapping")
@clause("INTENT-4/8.4/bridge-deregisters-on-disconnect")
def test_skills_of_a_departed_satellite_are_deregistered(bridge, leaver):
    register(leaver, ZOO)
    hub_side = register(leaver, FARM).session["session_id"]

    trace = leave_for_good(bridge, leaver)

    for intent in (ZOO, FARM):
        removal = trace.one(DEREGISTER, skill_id=intent.skill_id)
        assert list(removal.data) == ["skill_id"]
        assert removal.session["session_id"] == hub_side


@clause("BRIDGE-1/4.3/deregister-uses-hub-side-id")
def test_deregistration_names_the_session_that_the_hub_knows(bridge, leaver):
    hub_side = register(leaver, ZOO).session["session_id"]

    trace = leave_for_good(bridge, leaver)

    if not trace.all(DEREGISTER):
        guard(DEREGISTER, "this bridge sends no deregistration: install one that does")
    trace.every(DEREGISTER, lambda removal: removal.session["session_id"] == hub_side)
