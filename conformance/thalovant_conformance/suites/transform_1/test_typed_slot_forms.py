"""Maps with many types and entries, in the rarer forms that their values may take."""

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.suites.transform_1.test_typed_slot_maps import VALUES, entry, turn

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The map travels in the payload.")

ZONES = ("America/Argentina/La_Rioja", "America/Port-au-Prince", "Etc/GMT+1", "EST5EDT")
RARE = {
    "number": [0, 10**20, 1e-9],
    "duration": [86400 * 400],
    "date": ["2031-01-15t12:00:00z", "2031-12-31T23:59:59.123456-08:00"],
    "color": [{"hex": "#abcdef", "name": "pale blue"}],
    "language": [{"code": code, "name": None} for code in ("yue", "zh-hant-tw", "es-419", "x-own")],
    "location": [{"name": "São Tomé", "kind": None}],
    "timezone": [{"tz": zone} for zone in ZONES],
}


@clause("TRANSFORM-1/3.7/map-replaces-and-reaches-dispatch")
def test_rare_values_of_all_types_reach_the_dispatch_together(core):
    produced = {kind: [entry(v, start) for start, v in enumerate(RARE[kind])] for kind in RARE}
    ScriptedTransformer(core, "typed_slots", adds=produced)

    assert turn(core)().data.get("typed_slots") == produced


@clause("TRANSFORM-1/3.7/map-replaces-and-reaches-dispatch")
def test_zones_that_share_only_a_span_or_a_surface_reach_the_dispatch(core):
    places = [([0, 3], "utc"), ([7, 10], "utc"), ([0, 3], "gmt")]
    zones = [{"span": span, "surface": text, "value": {"tz": "UTC"}} for span, text in places]
    ScriptedTransformer(core, "typed_slots", adds={"timezone": zones})
    claim = core.skill().handles("convert")
    core.stage(claim)

    trace = core.say("utc to utc", data={"utterances": ["utc to utc", "gmt to utc"]})

    assert trace.one(claim.topic).data.get("typed_slots") == {"timezone": zones}


@clause("TRANSFORM-1/7/bad-shape-passes-input-on")
def test_entry_of_the_wrong_shape_is_not_passed_on_behind_sound_ones(core):
    producer = ScriptedTransformer(core, "typed_slots")
    dispatch = turn(core)
    cases = [(kind, entry(value)) for kind in VALUES for value in (None, True)]
    cases += [("number", entry("5")), ("number", ["span", "surface", "value"])]
    cases += [("number", {**entry(5), "span": span}) for span in ([9, 11, 13], [9.5, 13], "91")]
    cases += [(k, entry(list(v[0]))) for k, v in VALUES.items() if isinstance(v[0], dict)]

    for kind, wrong in cases:
        produced = {each: [entry(values[0], 0)] for each, values in VALUES.items()}
        produced[kind].append(wrong)
        producer.answer = lambda *_, produced=produced: produced

        assert not (dispatch().data.get("typed_slots") or {}).get(kind, [])[1:], (kind, wrong)
