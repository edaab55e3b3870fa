"""A map of each registered type on its way to the handler, and producers that go wrong."""

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The map travels in the payload.")

SAID = "count to five"
VALUES = {
    "number": [5, -0.5],
    "duration": [0, 1.5],
    "date": ["2031-01-15T12:00:00Z", "2031-01-15T12:00:00.5+05:45"],
    "color": [{"hex": "#00ff9a", "name": None}, {"hex": "#ff0000", "name": "red"}],
    "language": [{"code": "pt-br", "name": None}, {"code": "de", "name": "Deutsch"}],
    "location": [{"name": "x", "kind": kind} for kind in (None, "city", "country", "region")],
    "timezone": [{"tz": "Europe/Lisbon"}, {"tz": "UTC"}],
}


def entry(value, start=9):
    return {"span": [start, len(SAID)], "surface": SAID[start:], "value": value}


def turn(core):
    skill = core.skill()
    claim = skill.handles("count")
    core.stage(claim)
    return lambda: core.say(SAID).one(claim.topic)


@clause("TRANSFORM-1/3.7/map-replaces-and-reaches-dispatch")
@pytest.mark.parametrize("kind", VALUES)
def test_each_valid_value_reaches_the_dispatch(core, kind):
    produced = {kind: [entry(value, start) for start, value in enumerate(VALUES[kind])]}
    ScriptedTransformer(core, "typed_slots", adds=produced)

    assert turn(core)().data["typed_slots"] == produced


@clause("TRANSFORM-1/3.7/map-replaces-and-reaches-dispatch")
def test_two_readings_of_the_same_words_reach_the_dispatch(core):
    produced = {"date": [entry(value) for value in VALUES["date"]]}
    ScriptedTransformer(core, "typed_slots", adds=produced)

    assert turn(core)().data["typed_slots"] == produced


@clause("TRANSFORM-1/3.7/map-replaces-and-reaches-dispatch")
def test_map_with_a_grandfathered_language_tag_reaches_the_dispatch(core):
    produced = {"language": [entry({"code": "i-mingo", "name": None})]}
    ScriptedTransformer(core, "typed_slots", adds=produced)

    assert turn(core)().data.get("typed_slots") == produced


@clause("TRANSFORM-1/7/exception-passes-input-on")
def test_utterance_goes_on_after_a_producer_raises(core):
    producer = ScriptedTransformer(core, "typed_slots", RuntimeError("as scripted"))

    assert turn(core)().data["utterance"] == SAID
    core.everything().one(producer.asked)


def spoiled(value):
    """A value with each of its parts mistyped in turn, and with a part missing."""
    parts = value if isinstance(value, dict) else {}
    return [[], *({**value, key: [5]} for key in parts), *([{}] if parts else [])]


@clause("TRANSFORM-1/7/bad-shape-passes-input-on")
def test_map_of_the_wrong_shape_is_dropped_and_the_utterance_goes_on(core):
    producer = ScriptedTransformer(core, "typed_slots")
    dispatch = turn(core)
    entries = [5, entry(True), {"span": [9, 13], "value": 5}, {**entry(5), "surface": 5}]
    entries += [{**entry(5), "span": span} for span in (9, [9], [9, "13"], [True, 13])]
    maps = [["number"], *({"number": [each]} for each in entries)]
    maps += [{k: [entry(bad)]} for k, values in VALUES.items() for bad in spoiled(values[-1])]

    for produced in maps:
        producer.answer = lambda *_, produced=produced: produced

        assert not dispatch().data.get("typed_slots"), produced


@clause("TRANSFORM-1/7/bad-shape-passes-input-on")
def test_utterance_goes_on_after_a_well_typed_map_with_wrong_content(core):
    producer = ScriptedTransformer(core, "typed_slots")
    dispatch = turn(core)
    maps = [
        {"number": [{**entry(5), "span": [13, 9]}]},
        {"date": [entry("soon")]},
        {"color": [entry({"hex": "red", "name": None})]},
        {"language": [entry({"code": "not a tag", "name": None})]},
        {"timezone": [entry({"tz": "no zone"})]},
        {"timezone": [entry(value) for value in VALUES["timezone"]]},
    ]

    for produced in maps:
        producer.answer = lambda *_, produced=produced: produced

        assert dispatch().data["utterance"] == SAID, produced
