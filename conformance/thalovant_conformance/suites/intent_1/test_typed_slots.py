import math
import re
from datetime import datetime, timedelta
from zoneinfo import available_timezones

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components import shipped_transformers

no_turn = pytest.mark.one_session("The producer is called outside any turn.")

FIVE = {"span": [9, 13], "surface": "five", "value": 5}
PHRASES = {
    "number": "buy twelve eggs",
    "duration": "wait two minutes",
    "date": "come tomorrow",
    "color": "make it red",
    "language": "say it in german",
}
each_type = pytest.mark.parametrize("kind", PHRASES)


@pytest.fixture
def typed(bench):
    """The map that the installed producer computes for one type."""
    bench.configure({"location": {"timezone": {"code": "Asia/Kolkata"}}})
    producer = shipped_transformers.load(bench, "typed-slots")

    def compute(kind, *said, **session):
        if kind not in producer.plugin.supported_types:
            probes.guard(f"type:{kind}", f"the typed-slots transformer does not compute {kind}")
        return call(producer.compute, list(said), {kind}, **session)

    return compute


def values(typed_slots, kind):
    assert typed_slots.get(kind), f"expected a {kind}, saw {typed_slots}"
    return [entry["value"] for entry in typed_slots[kind]]


@pytest.mark.clause("INTENT-1/5.6/number-value")
@no_turn
def test_number_is_a_json_number(typed):
    found = values(typed("number", "buy twelve eggs"), "number")

    assert 12 in found
    assert all(type(value) in (int, float) and math.isfinite(value) for value in found)


@pytest.mark.clause("INTENT-1/5.6/duration-value")
@no_turn
def test_duration_is_in_seconds(typed):
    assert values(typed("duration", "wait two minutes"), "duration") == [120]


@pytest.mark.clause("INTENT-1/5.6/date-value")
@no_turn
def test_date_is_in_the_sessions_zone_or_else_the_deployments(typed):
    for session, hours in (({"location": {"tz": "Asia/Tokyo"}}, 9), ({}, 5.5)):
        value = values(typed("date", "tomorrow at noon", **session), "date")[0]

        assert re.fullmatch(r"\d{4}-\d\d-\d\dT12:00:00(\.\d+)?[+-]\d\d:\d\d", value)
        assert datetime.fromisoformat(value).utcoffset() == timedelta(hours=hours)


@pytest.mark.clause("INTENT-1/5.6/date-value")
@no_turn
@pytest.mark.parametrize(
    ("lang", "said"), [("de-DE", "morgen"), ("ja-JP", "明日")], ids=["de", "ja"]
)
def test_date_is_in_the_sessions_zone_in_any_language(typed, lang, said):
    entries = typed("date", said, lang=lang, location={"tz": "Asia/Tokyo"}).get("date")
    if not entries:
        probes.guard(f"dates:{lang}", f"the typed-slots transformer reads no date in {lang}")

    offsets = {entry["value"][-6:] for entry in entries}

    assert offsets == {"+09:00"}


@pytest.mark.clause("INTENT-1/5.6/color-value")
@no_turn
def test_color_has_hex_and_name(typed):
    for value in values(typed("color", "make it red"), "color"):
        assert set(value) == {"hex", "name"}
        assert re.fullmatch("#[0-9a-f]{6}", value["hex"])
        assert isinstance(value["name"], str | None)


@pytest.mark.clause("INTENT-1/5.6/language-value-has-autonym")
@no_turn
def test_language_has_a_code_and_its_own_name(typed):
    for value in values(typed("language", "say it in german"), "language"):
        assert set(value) == {"code", "name"}
        assert re.fullmatch("de(-[a-z0-9]+)*", value["code"])
        assert value["name"] is None or value["name"].lower() == "deutsch"


@pytest.mark.clause("INTENT-1/5.6/language-value-has-autonym")
@no_turn
@pytest.mark.parametrize(
    ("said", "code", "name"),
    [("brazilian portuguese", "pt-br", "português"), ("luxembourgish", "lb", "lëtzebuergesch")],
    ids=["regional", "luxembourgish"],
)
def test_own_name_is_that_of_the_primary_language(typed, said, code, name):
    (value,) = values(typed("language", f"say it in {said}"), "language")

    assert value["code"] == code
    assert value["name"] is None or value["name"].lower() == name


@pytest.mark.clause("INTENT-1/5.6/location-value")
@no_turn
def test_location_has_name_and_kind(typed):
    for value in values(typed("location", "fly to paris"), "location"):
        assert set(value) == {"name", "kind"}
        assert "paris" in value["name"].lower()
        assert isinstance(value["kind"], str | None)


@pytest.mark.clause("INTENT-1/5.6/timezone-value")
@no_turn
def test_timezone_names_one_zone(typed):
    (value,) = values(typed("timezone", "noon central european time"), "timezone")

    assert set(value) == {"tz"}
    assert value["tz"] in available_timezones()


@pytest.mark.clause("INTENT-1/5.6/entry-has-exactly-three-keys")
@no_turn
@each_type
def test_entry_is_span_surface_and_value(typed, kind):
    entries = typed(kind, PHRASES[kind]).get(kind)

    assert isinstance(entries, list)
    assert entries
    for entry in entries:
        assert set(entry) == {"span", "surface", "value"}
        assert [type(end) for end in entry["span"]] == [int, int]
        assert isinstance(entry["surface"], str)


@pytest.mark.clause("INTENT-1/5.6/span-slices-to-surface")
@no_turn
@each_type
def test_span_counts_code_points(typed, kind):
    # The dotted capital grows by a code point when it is put in lower case.
    said = [f"İ café 🥚  {PHRASES[kind].title()} please", PHRASES[kind]]

    entries = typed(kind, *said).get(kind)

    assert entries
    for entry in entries:
        assert entry["surface"] in [text[slice(*entry["span"])] for text in said]


@pytest.mark.clause("INTENT-1/5.6/producer-omits-empty-types")
@no_turn
@each_type
def test_type_with_no_value_is_left_out(typed, kind):
    assert kind in typed(kind, PHRASES[kind])
    assert typed(kind, "hello there").get(kind) != []


def watching_stage(core):
    """A pipeline plugin that declines, and the topic on which it notes the map that it saw."""
    topic = f"@{core.fresh('map')}"
    core.stage(lambda _, __, message: core.note(topic, message.data.get("typed_slots") or {}))
    return topic


@pytest.mark.clause("INTENT-1/5.6/rewrite-discards-map")
@pytest.mark.needs("entry-point:opm.transformer.typed_slots")
def test_rewriting_the_text_discards_the_map(core):
    rewriter = ScriptedTransformer(core, "utterance")
    saw = watching_stage(core)
    data = {"typed_slots": {"number": [FIVE]}}
    assert "number" in core.say("count to five", data=data).one(saw).data

    rewriter.answer = lambda utterances, context: ([f"now {utterances[0]}"], context)

    assert "number" not in core.say("count to five", data=data).one(saw).data


@pytest.mark.clause("INTENT-1/5.6/rewrite-discards-map")
@pytest.mark.needs("entry-point:opm.transformer.typed_slots")
def test_rewriting_in_place_discards_the_map(core):
    def rewrite(utterances, context):
        utterances[0] = f"now {utterances[0]}"
        return utterances, context

    ScriptedTransformer(core, "utterance", rewrite)
    saw = watching_stage(core)

    trace = core.say("count to five", data={"typed_slots": {"number": [FIVE]}})

    assert "number" not in trace.one(saw).data


@pytest.mark.clause("INTENT-1/5.6/rewrite-discards-map")
@pytest.mark.needs("entry-point:opm.transformer.typed_slots")
def test_rewrite_that_the_next_transformer_undoes_leaves_no_stale_map(core):
    said = "count to five"

    def rewrite(utterances, context):
        utterances[0] = f"now {said}"
        return utterances, context

    def note(utterances, _, message):
        core.note("@offered", {"text": utterances[0], **message.data})

    ScriptedTransformer(core, "utterance", rewrite, priority=1)
    ScriptedTransformer(core, "utterance", lambda _, context: ([said], context), priority=2)
    core.stage(note)

    offered = core.say(said, data={"typed_slots": {"number": [FIVE]}}).one("@offered").data

    is_stale = offered["text"] != said and bool(offered.get("typed_slots"))
    assert not is_stale


@pytest.mark.clause("INTENT-1/5.6/orchestrator-drops-empty-types")
def test_empty_type_is_dropped(core):
    ScriptedTransformer(core, "typed_slots", adds={"color": [], "number": [FIVE]})
    saw = watching_stage(core)

    assert core.say("count to five").one(saw).data == {"number": [FIVE]}


@pytest.mark.clause("INTENT-1/5.6/orchestrator-drops-unregistered-types")
def test_unknown_type_is_dropped(core):
    ScriptedTransformer(core, "typed_slots", adds={"fruit": [FIVE], "number": [FIVE]})
    saw = watching_stage(core)

    assert core.say("count to five").one(saw).data == {"number": [FIVE]}


@pytest.mark.clause(
    "INTENT-1/5.6/orchestrator-drops-empty-types",
    "INTENT-1/5.6/orchestrator-drops-unregistered-types",
)
@pytest.mark.needs("entry-point:opm.transformer.typed_slots")
def test_map_that_came_with_the_utterance_is_sifted_too(core):
    saw = watching_stage(core)
    data = {"typed_slots": {"color": [], "fruit": [FIVE], "number": [FIVE]}}

    assert core.say("count to five", data=data).one(saw).data == {"number": [FIVE]}


@pytest.mark.clause("INTENT-1/5.6/values-ready-before-matching")
def test_every_engine_gets_the_same_map(core):
    producer = ScriptedTransformer(core, "typed_slots", adds={"number": [FIVE]})
    first, second = watching_stage(core), watching_stage(core)

    trace = core.say("count to five")

    trace.in_order(trace.one(producer.asked), first, second)
    assert trace.one(first).data == trace.one(second).data == {"number": [FIVE]}


@pytest.mark.clause("INTENT-1/5.6/values-ready-before-matching")
@pytest.mark.one_session("The map is no part of the session.")
def test_engine_that_uses_up_an_entry_leaves_it_for_the_next(core):
    def use_up(_, __, message):
        message.data["typed_slots"]["number"].pop()

    ScriptedTransformer(core, "typed_slots", adds={"number": [dict(FIVE)]})
    core.stage(use_up)
    saw = watching_stage(core)

    assert core.say("count to five").one(saw).data == {"number": [FIVE]}


@pytest.mark.clause("INTENT-1/5.6/values-ready-before-matching")
@pytest.mark.one_session("The map is no part of the session.")
def test_engines_are_reached_with_a_number_too_large_for_a_float(core):
    digits = "9" * 400
    huge = {"span": [17, 417], "surface": digits, "value": int(digits)}
    ScriptedTransformer(core, "typed_slots", adds={"number": [FIVE, huge]})
    stage = core.stage()

    core.say(f"count to five or {digits}").one(stage.asked)
