import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components import engines
from thalovant_conformance.drivers.components.templates import filling
from thalovant_conformance.drivers.dialects.registrations import LEGACY

pytestmark = [
    pytest.mark.engines("template"),
    pytest.mark.one_session("The turns of INTENT-4's engine tests are the device's."),
]


def slots(engine, intent, said, **options):
    return engine.matches(intent, said, **options).data


@pytest.mark.clause("INTENT-1/5.1/match-time-fill")
def test_slot_holds_the_words_said(engine):
    intent = engine.register(samples=["go and find {thing} right now"])

    assert slots(engine, intent, "go and find red socks right now")["thing"] == "red socks"


@pytest.mark.clause("INTENT-1/5.1/absent-optional-slot-has-no-value")
def test_optional_slot_left_out_has_no_value(engine):
    intent = engine.register(samples=["please do ring the bell [for {who}]"])
    engine.entity("who", ["ana"])
    filling(engine, intent, "please do ring the bell for ana", "who")

    assert slots(engine, intent, "please do ring the bell").get("who") is None


@pytest.mark.clause("INTENT-1/5.1/absent-optional-slot-has-no-value")
def test_optional_slot_left_out_takes_no_literal_word(engine):
    intent = engine.register(samples=["tell ana to ring the bell [for {who}]"])
    engine.entity("who", ["ana", "bob"])
    filling(engine, intent, "tell ana to ring the bell for bob", "who")

    assert slots(engine, intent, "tell ana to ring the bell").get("who") is None


@pytest.mark.clause("INTENT-1/5.3/slot-value-stays-surface-text")
def test_typed_slot_is_not_converted(engine):
    intent = engine.register(samples=["count up to {number:n}"])
    engine.entity("n", ["twelve", "five"])
    entry = {"span": [12, 18], "surface": "twelve", "value": 12}
    hint = {"typed_slots": {"number": [entry]}}

    data = filling(engine, intent, "count up to twelve", "n", data=hint)

    assert data["n"] == "twelve"


@pytest.mark.clause("INTENT-1/5.4/value-set-is-not-allow-list")
def test_value_outside_the_entity_still_matches(engine):
    intent = engine.register(samples=["i want to eat some {food} right now"])
    engine.entity("food", ["rice", "bread"])

    engine.matches(intent, "i want to eat some kimchi right now")


@pytest.mark.clause("INTENT-1/5.4/slot-without-value-set-fills")
def test_slot_fills_without_an_entity(engine):
    intent = engine.register(samples=["i want to eat some {food} right now"])

    assert slots(engine, intent, "i want to eat some rice right now")["food"]


@pytest.mark.clause("INTENT-1/7/engine-works-without-typed-map")
def test_typed_slot_fills_without_a_map(engine):
    intent = engine.register(samples=["please wait {d} and ring"], slot_types={"d": "duration"})
    said = "please wait ten minutes and ring"
    entry = {"span": [12, 23], "surface": "ten minutes", "value": 600}
    hinted = filling(engine, intent, said, "d", data={"typed_slots": {"duration": [entry]}})

    assert slots(engine, intent, said)["d"] == hinted["d"]


@pytest.mark.clause(
    "INTENT-1/5.5/only-matched-template-slots",
    "INTENT-2/4.1/engine-extracts-matched-template-slots",
)
def test_only_the_matching_lines_slots_are_filled(engine):
    intent = engine.register(samples=["take me to visit {city}", "get on the phone with {person}"])
    engine.entity("city", ["oslo", "lima"])
    engine.entity("person", ["oslo", "ana"])

    data = filling(engine, intent, "take me to visit oslo", "city")

    assert data.get("person") is None


@pytest.mark.clause("INTENT-1/5.6/entry-applies-only-where-span-fits")
@pytest.mark.engine_variants
def test_entry_that_fits_no_candidate_changes_nothing(engine):
    intent = engine.register(samples=["count up to {n}"], slot_types={"n": "number"})
    said = "count up to twenty one"
    fitting = {"span": [12, 22], "surface": "twenty one", "value": 21}
    filling(engine, intent, said, "n", data={"typed_slots": {"number": [fitting]}})
    stale = {"span": [0, 6], "surface": "twenty", "value": 20}

    plain = engine.say(said).all(intent.topic)
    hinted = engine.say(said, data={"typed_slots": {"number": [stale]}}).all(intent.topic)

    assert [m.data.get("n") for m in hinted] == [m.data.get("n") for m in plain]


@pytest.mark.clause("INTENT-1/5.6/entry-applies-only-where-span-fits")
@pytest.mark.engine_variants
def test_entry_of_one_candidate_is_not_applied_to_another(engine):
    intent = engine.register(samples=["please wait {d} and ring"], slot_types={"d": "duration"})
    said = ["please wait ten minutes and ring", "old ten zebras"]
    fitting = {"span": [12, 23], "surface": "ten minutes", "value": 600}
    filling(engine, intent, said, "d", data={"typed_slots": {"duration": [fitting]}})
    foreign = {"span": [4, 7], "surface": "ten", "value": 10}

    hinted = engine.matches(intent, said, data={"typed_slots": {"duration": [foreign]}})

    assert hinted.data.get("d") != "ten"


@pytest.mark.clause("INTENT-1/6.2/engine-takes-file-or-inline")
def test_inline_templates_train(engine):
    engine.matches(engine.teach("feed the zebra"), "feed the zebra")


def register_file(engine, content):
    if not engine.hears(LEGACY):
        probes.guard("file-registration", "no registration that this engine takes can name a file")
    file = engine.core.folder / "go.intent"
    file.write_text(content)
    return engine.register(dialect=LEGACY, file_name=str(file))


@pytest.mark.clause("INTENT-1/6.2/engine-takes-file-or-inline")
def test_templates_in_a_file_train(engine):
    engine.matches(register_file(engine, "feed the zebra\n"), "feed the zebra")


@pytest.mark.clause("INTENT-1/6.2/engine-takes-file-or-inline")
def test_comment_in_a_file_is_no_template(engine):
    if engines.table()[engine.name].is_classifier:
        probes.guard("exact-engine", f"{engine.name} may guess its intent for any sentence")
    intent = register_file(engine, "#open that heavy cargo hatch\nfeed the zebra\n")

    engine.matches(intent, "feed the zebra")
    engine.doubts(intent, "open that heavy cargo hatch")


@pytest.mark.clause("INTENT-1/6.2/engine-verifies-templates")
def test_malformed_template_is_refused_or_reported(engine, caplog):
    control = engine.teach("feed the zebra", "control")
    intent = engine.register(samples=["open the (garage door"])
    engine.matches(control, "feed the zebra")

    spellings = ("open the garage door", "open the (garage door")
    trained = any(engine.say(said).all(intent.topic) for said in spellings)

    logged = engine.core.everything().all("@log")
    reported = "garage" in caplog.text + "".join(line.data["text"] for line in logged)
    assert reported or not trained, "expected it to be refused or reported, saw it match"


@pytest.mark.clause("INTENT-1/6.2/engine-accepts-differing-slot-sets")
@pytest.mark.engine_variants
def test_intent_whose_lines_differ_in_slots_trains(engine):
    intent = engine.register(samples=["take me home now", "drive the car over to {place}"])

    engine.matches(intent, "take me home now")
    engine.matches(intent, "drive the car over to oslo")


@pytest.mark.clause("INTENT-1/6.2/engine-trains-on-expansion")
def test_engine_trains_on_the_samples(engine):
    intent = engine.register(samples=["(open|shut) [my] garage door"])

    for said in ("open garage door", "shut my garage door"):
        engine.matches(intent, said)


@pytest.mark.clause(
    "INTENT-1/6.2/engine-trains-on-expansion", "INTENT-3/5.1/templates-follow-training-contract"
)
def test_template_matches_as_surely_as_its_samples_written_out(engine):
    # Lower down, an engine that learnt the template as one long sentence would guess right.
    surely = {"pipeline": engine.stages[:1]}
    samples = ["open the garage door", "start my electric kettle", "play some quiet jazz"]
    plain = engine.register("plain", samples=samples)
    if not engine.say(samples[1], **surely).all(plain.topic):
        probes.guard("top-confidence", f"{engine.plugin_id} is not sure of its own sample")
    engine.remove(plain)

    template = engine.register("template", samples=[f"({'|'.join(samples)})"])

    engine.matches(template, samples[1], **surely)


@pytest.mark.clause("INTENT-1/6.2/engine-degrades-typed-slots")
def test_typed_slot_behaves_as_the_untyped_one(engine):
    untyped = engine.register("plain", samples=["jump over the {n} fences"])
    typed = engine.register("typed", samples=["count up to {number:n}"])
    engine.entity("n", ["five", "twelve"])

    expected = filling(engine, untyped, "jump over the five fences", "n")["n"]
    data = slots(engine, typed, "count up to five")

    assert (data.get("n"), data.get("number:n")) == (expected, None)


@pytest.mark.clause("INTENT-1/6.2/engine-degrades-typed-slots")
def test_slot_of_a_hyphenated_type_behaves_as_the_untyped_one(engine):
    untyped = engine.register("plain", samples=["jump over the {n} fences"])
    typed = engine.register("typed", samples=["count up to {whole-number:n}"])
    engine.entity("n", ["five", "twelve"])
    expected = filling(engine, untyped, "jump over the five fences", "n")["n"]

    found = [m.data.get("n") for m in engine.say("count up to five").all(typed.topic)]

    is_filled_alike = found == [expected]
    assert is_filled_alike
