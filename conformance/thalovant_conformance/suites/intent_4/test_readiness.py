"""A skill that outlives the core, and hears that it is up again."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import seen
from thalovant_conformance.drivers.components.launcher import READY, launch
from thalovant_conformance.drivers.dialects.registrations import ENTITY, LEGACY_TOPICS, TOPICS

clause = pytest.mark.clause

FILES = {
    "feed.intent": "feed the {animal}",
    "count.intent": "count the animals",
    "animal.entity": "zebra",
    "zebra.voc": "zebra",
}


def registered(trace):
    """Each registration's identity and session, in the newest dialect that the skill speaks."""
    found = [message for topic in (*TOPICS.values(), ENTITY) for message in trace.all(topic)]
    found = found or [message for topic in LEGACY_TOPICS.values() for message in trace.all(topic)]
    names = ("name", "intent_name", "entity_name", "lang")
    return {
        (message.topic, *map(message.raw_data.get, names)): session_id(message) for message in found
    }


def session_id(message):
    return (message.context.get("session") or {}).get("session_id", "default")


@pytest.fixture
def at_first(bench):
    from ovos_workshop.decorators import intent_handler
    from ovos_workshop.intents import IntentBuilder
    from ovos_workshop.skills import OVOSSkill

    class Keeper(OVOSSkill):
        def initialize(self):
            self.register_intent_file("feed.intent", self.count)
            self.register_entity_file("animal.entity")
            self.register_intent(IntentBuilder("zebra").require("zebra"), self.count)

        @intent_handler("count.intent")
        def count(self, message):
            pass

    launch(bench, Keeper, {f"en-US/{name}": text for name, text in FILES.items()})
    return registered(bench.everything())


@clause("INTENT-4/10/reemit-on-ready")
def test_everything_is_registered_again(bench, at_first):
    again = registered(bench.emit(READY))

    assert again
    assert seen(set(again)) == set(at_first)


@clause("INTENT-4/10/reemission-keeps-session")
def test_session_of_the_announcement_is_not_taken_over(bench, at_first):
    if not (again := registered(bench.emit(READY))):
        probes.guard("re-emission", "this skill does not send its registrations again")

    assert set(again.values()) == set(at_first.values())
