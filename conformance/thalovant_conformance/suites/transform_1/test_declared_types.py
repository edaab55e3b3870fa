"""The types that a typed-slots producer is told of, when many intents declare some."""

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.dialects.registrations import TEMPLATE, TOPICS, Intent


@pytest.mark.clause("TRANSFORM-1/3.7/given-declared-types-and-session")
@pytest.mark.one_session("Only a named session has intents of its own.")
def test_producer_is_told_of_each_declaration_in_either_form(core):
    producer = ScriptedTransformer(core, "typed_slots")
    mapped = {"slot_types": {"shade": "color", "day": "date"}}
    for name, scope, samples, more in (
        ("plain", "default", ["feed {animal}"], {}),
        ("paint", "default", ["paint it {shade} on {day}"], mapped),
        ("count", "default", ["count", "count to {number:n}"], {}),
        ("wait", core.session_id, ["wait for {duration:span}"], {}),
    ):
        payload = Intent("a.test", name).identity(lang="en-US", samples=samples, **more)
        core.emit(TOPICS[TEMPLATE], payload, skill_id="a.test", session={"session_id": scope})

    told = core.say("x").one(producer.asked).data["types"]

    assert told == ["color", "date", "duration", "number"]
