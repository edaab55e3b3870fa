"""Typed-slot entries at the edges of what their shape allows, and just beyond."""

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.suites.transform_1.test_typed_slot_maps import SAID, VALUES, entry, turn

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The map travels in the payload.")

SOUND = {kind: [entry(values[-1])] for kind, values in VALUES.items()}


@clause("TRANSFORM-1/3.7/map-replaces-and-reaches-dispatch")
def test_spans_of_any_length_and_order_reach_the_dispatch(core):
    spans = [[12, 13], [0, 13], [0, 1], [5, 5], [1, 2]]
    entries = [{"span": [a, b], "surface": SAID[a:b], "value": 5} for a, b in spans]
    ScriptedTransformer(core, "typed_slots", adds={"number": entries})

    assert turn(core)().data.get("typed_slots") == {"number": entries}


@clause("TRANSFORM-1/7/bad-shape-passes-input-on")
def test_value_with_any_one_part_missing_or_mistyped_is_not_passed_on(core):
    producer = ScriptedTransformer(core, "typed_slots")
    dispatch = turn(core)

    for kind in ("color", "language", "location", "timezone"):
        value = VALUES[kind][-1]
        for part in value:
            rest = {key: held for key, held in value.items() if key != part}
            for wrong in (rest, {**rest, part: 0}, {**rest, part: 5}):
                producer.adds = {kind: [entry(wrong)]}

                assert not dispatch().data.get("typed_slots"), (kind, wrong)


@clause("TRANSFORM-1/7/bad-shape-passes-input-on")
def test_entry_with_any_one_part_missing_or_null_is_not_passed_on(core):
    producer = ScriptedTransformer(core, "typed_slots")
    dispatch = turn(core)

    for part in entry(5):
        rest = {key: held for key, held in entry(5).items() if key != part}
        for wrong in (rest, {**rest, part: None}):
            producer.adds = {"number": [wrong]}

            assert not dispatch().data.get("typed_slots"), wrong


@clause("INTENT-1/5.6/orchestrator-drops-empty-types")
def test_each_type_is_dropped_alone_when_it_is_empty(core):
    producer = ScriptedTransformer(core, "typed_slots")
    dispatch = turn(core)

    for empty in SOUND:
        producer.adds = {**SOUND, empty: []}

        assert set(dispatch().data.get("typed_slots") or {}) == set(SOUND) - {empty}


@clause("INTENT-1/5.6/orchestrator-drops-unregistered-types")
def test_keys_that_only_resemble_a_type_are_dropped(core):
    alike = {key: [entry(5)] for key in ("numbers", "Number", "num", "time", "")}
    ScriptedTransformer(core, "typed_slots", adds={**alike, **SOUND})

    assert set(turn(core)().data.get("typed_slots") or {}) == set(SOUND)
