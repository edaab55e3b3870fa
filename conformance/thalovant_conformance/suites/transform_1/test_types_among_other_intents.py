"""The declared types, beside keyword intents and after a removal."""

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.dialects.registrations import (
    KEYWORD,
    TEMPLATE,
    TOPICS,
    Intent,
    of_phrase,
)


@pytest.mark.clause("TRANSFORM-1/3.7/given-declared-types-and-session")
@pytest.mark.one_session("The manifest is read alike for each id.")
def test_producer_is_told_of_the_types_that_remain_behind_a_keyword_intent(core):
    producer = ScriptedTransformer(core, "typed_slots")
    for topic, name, fields in (
        (TOPICS[KEYWORD], "feed", of_phrase(KEYWORD, "feed")),
        (TOPICS[TEMPLATE], "paint", {"samples": ["paint it {color:shade}"]}),
        (TOPICS[TEMPLATE], "count", {"samples": ["count to {number:n} for {duration:span}"]}),
        ("ovos.intent.deregister", "paint", {}),
    ):
        payload = Intent("a.test", name).identity(lang="en-US", **fields)
        core.emit(topic, payload, skill_id="a.test", session={"session_id": "default"})

    assert core.say("x").one(producer.asked).data["types"] == ["duration", "number"]
