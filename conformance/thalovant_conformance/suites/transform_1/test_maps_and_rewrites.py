"""A typed-slot map that came with the utterance, or from a producer, as the text is rewritten."""

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer, base_class

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The map travels in the payload.")

SAID = ["five", "fife"]
NUMBERS = {"number": [{"span": [0, 4], "surface": "five", "value": 5}]}


@pytest.fixture
def claim(core):
    """Only a stack that has typed slots is judged."""
    base_class("typed_slots")
    claim = core.skill().handles("count")
    core.use_pipeline(core.stage(claim))
    return claim


def in_place(said, context):
    said[0] = "take five"
    return said, context


@clause("INTENT-1/5.6/rewrite-discards-map")
def test_each_way_of_rewriting_discards_the_map(core, claim):
    rewriter = ScriptedTransformer(core, "utterance")
    rewrites = {
        "in place": in_place,
        "the second candidate": lambda _, context: (["five", "a fife"], context),
        "all into one": lambda _, context: (["nine"], context),
    }

    for name, rewrite in rewrites.items():
        rewriter.answer = rewrite
        dispatch = core.say(SAID, data={"typed_slots": NUMBERS}).one(claim.topic)

        assert not dispatch.data.get("typed_slots"), name


@clause("TRANSFORM-1/3.7/map-replaces-and-reaches-dispatch")
def test_map_made_after_a_rewrite_reaches_the_dispatch(core, claim):
    ScriptedTransformer(core, "utterance", lambda _, context: (["five"], context))
    ScriptedTransformer(core, "typed_slots", adds=NUMBERS)
    stale = {"number": [{"span": [0, 4], "surface": "nine", "value": 9}]}

    core.say("nine", data={"typed_slots": stale}).one(claim.topic, typed_slots=NUMBERS)


@clause("TRANSFORM-1/3.7/map-replaces-and-reaches-dispatch")
def test_each_turn_has_the_map_that_was_made_for_it(core, claim):
    producer = ScriptedTransformer(core, "typed_slots")
    spans = {"duration": [{"span": [0, 4], "surface": "five", "value": 300}]}

    for produced in (NUMBERS, {}, spans):
        producer.adds = produced

        assert (core.say("five").one(claim.topic).data.get("typed_slots") or {}) == produced


@clause("TRANSFORM-1/3.7/given-declared-types-and-session")
def test_producer_gets_the_session_as_the_metadata_chain_left_it(core, claim):
    def move(context):
        return {**context, "session": {**context["session"], "time_format": "full"}}

    ScriptedTransformer(core, "metadata", move)
    producer = ScriptedTransformer(core, "typed_slots")

    session = core.say("five", time_format="half").one(producer.asked).session

    assert (session["session_id"], session["time_format"]) == (core.session_id, "full")
