"""The choice among typed-slot producers, and what stands when the chosen one fails."""

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.dialects.registrations import TEMPLATE, TOPICS, Intent

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The producer is chosen alike for each id.")

NUMBERS = {"number": [{"span": [0, 4], "surface": "five", "value": 5}]}


def producers(core, *priorities):
    return [ScriptedTransformer(core, "typed_slots", priority=n) for n in priorities]


def called(core, among):
    trace = core.say("five")
    return [producer for producer in among for _ in trace.all(producer.asked)]


@clause("TRANSFORM-1/3.7/one-producer-runs")
@pytest.mark.parametrize("priorities", [(10, 10), (20, 10, 10)], ids=["two", "three"])
def test_one_of_two_equals_runs_on_each_turn(core, priorities):
    among = producers(core, *priorities)

    first = called(core, among)

    assert first in ([among[-1]], [among[-2]])
    assert called(core, among) == first


@clause("TRANSFORM-1/3.7/one-producer-runs")
def test_first_loaded_producer_of_the_deployers_list_runs(core):
    among = producers(core, 10, 30, 30)
    core.configure({"typed_slots_transformers": {"order": ["absent", among[2].id, among[1].id]}})

    assert called(core, among) == [among[2]]


@clause("TRANSFORM-1/3.7/one-producer-runs")
def test_second_producer_does_not_stand_in_for_one_that_failed(core):
    among = producers(core, 10, 20)

    for answer in (RuntimeError("as scripted"), lambda *_: None, None):
        among[0].answer = answer

        assert called(core, among) == [among[0]]


@pytest.mark.parametrize(
    "answer",
    [
        pytest.param(
            RuntimeError("as scripted"),
            id="raises",
            marks=clause("TRANSFORM-1/7/exception-passes-input-on"),
        ),
        pytest.param(
            lambda *_: ["number"],
            id="no-map",
            marks=clause("TRANSFORM-1/7/bad-shape-passes-input-on"),
        ),
    ],
)
def test_map_that_came_with_the_utterance_outlasts_a_failed_producer(utterances, answer):
    ScriptedTransformer(utterances.core, "typed_slots", answer)

    trace = utterances.core.say("five", data={"typed_slots": NUMBERS})

    trace.one(utterances.claim.topic, typed_slots=NUMBERS)


@clause("TRANSFORM-1/3.7/given-declared-types-and-session")
def test_producer_is_told_of_types_that_were_declared_since_the_last_turn(core):
    (producer,) = producers(core, 10)

    for count, kind in enumerate(("color", "date", "number"), 1):
        payload = Intent("a.test", kind).identity(lang="en-US", samples=[f"pick {{{kind}:it}}"])
        core.emit(TOPICS[TEMPLATE], payload, skill_id="a.test")

        told = core.say("five").one(producer.asked).data["types"]
        assert told == ["color", "date", "number"][:count]


@clause("TRANSFORM-1/3.7/runs-between-chains-and-matching")
def test_producer_gets_every_candidate(core):
    (producer,) = producers(core, 10)

    core.say(["five", "hive", "dive"]).one(producer.asked, utterances=["five", "hive", "dive"])
