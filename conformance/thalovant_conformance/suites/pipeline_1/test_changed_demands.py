"""Matches of an intent that is registered both ways, or registered anew."""

import itertools

import pytest

from thalovant_conformance.drivers.components.intent_context import entry
from thalovant_conformance.drivers.dialects.registrations import TEMPLATE, TOPICS, Intent, of_phrase

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The manifest is read alike for each id.")


@pytest.fixture
def feed(core):
    claim = core.skill().handles("feed")
    core.use_pipeline(core.stage(claim))
    return Intent(claim.skill_id, claim.intent)


def send(core, topic, payload):
    core.emit(topic, payload, skill_id=payload["skill_id"], session={"session_id": "default"})


def register(core, intent, method=TEMPLATE, **fields):
    definition = {**of_phrase(method, "feed it"), **fields}
    send(core, TOPICS[method], intent.identity(lang="en-US", **definition))


def demand_an_animal(core, intent):
    register(core, intent, samples=["feed {animal}"], required_slots=["animal"])


@clause("PIPELINE-1/6.2/first-surviving-match-wins")
def test_demand_of_a_replaced_or_removed_registration_binds_no_match(core, feed):
    demand_an_animal(core, feed)
    register(core, feed)
    core.say("feed it").one(feed.topic)

    demand_an_animal(core, feed)
    send(core, "ovos.intent.deregister", feed.identity())
    register(core, feed, "keyword")
    core.say("feed it").one(feed.topic)


@clause("PIPELINE-1/6.2/missing-required-slot-is-a-decline")
@pytest.mark.needs("module:ovos_core.intent_services.manifest")
def test_demand_that_a_replacement_adds_binds_the_next_match(core, feed):
    register(core, feed)
    core.say("feed it").one(feed.topic)

    demand_an_animal(core, feed)

    core.say("feed it").none(feed.topic)


@clause("PIPELINE-1/6.2/first-surviving-match-wins")
@pytest.mark.needs("session:intent_context")
def test_match_that_nothing_excludes_is_dispatched_by_either_method_or_both(core, feed):
    gates = {"excludes_context": ["fed", "ill"]}
    context = {f"{feed.skill_id}:hungry": entry("very")}

    for methods in itertools.permutations(TOPICS):
        send(core, "ovos.intent.deregister", feed.identity())
        for method in methods:
            register(core, feed, method, **gates)
            core.say("feed it", intent_context=context).one(feed.topic)
