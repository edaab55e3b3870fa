"""Section 5: what a keyword engine makes of a registration."""

import json

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.dialects.registrations import KEYWORD, TOPICS, vocabulary

pytestmark = [
    pytest.mark.engines("keyword"),
    pytest.mark.one_session("A payload is read alike in every session."),
]

DIM, LAMP, ZEBRA = vocabulary("dim"), vocabulary("lamp"), vocabulary("zebra")


@pytest.mark.clause("INTENT-4/5.1/capture-keyed-by-descriptor-name")
def test_the_phrase_is_captured_under_the_descriptors_name(engine):
    intent = engine.register(required=[vocabulary("verb", "brighten", "dim")])

    assert engine.matches(intent, "dim").data["verb"] == "dim"


@pytest.mark.clause("INTENT-4/5.2/required-enforced")
def test_every_required_vocabulary_must_occur(engine):
    intent = engine.register(required=[DIM, LAMP], optional=[], one_of=[], excluded=[])

    engine.matches(intent, "dim lamp")
    engine.misses(intent, "dim")
    engine.misses(intent, "lamp")


@pytest.mark.clause("INTENT-4/5.2/required-enforced")
def test_another_intents_vocabulary_of_the_same_name_does_not_stand_in(engine):
    intent = engine.register(required=[DIM, vocabulary("thing", "lamp")])
    others = [vocabulary("feed"), vocabulary("thing", "zebra")]
    engine.register(skill_id="other.test", required=others)

    engine.matches(intent, "dim lamp")
    engine.misses(intent, "dim zebra")


@pytest.mark.clause("INTENT-4/5.2/required-enforced")
def test_the_scattered_words_of_a_required_phrase_do_not_stand_in(engine):
    intent = engine.register(required=[DIM, vocabulary("thing", "street lamp")])

    engine.matches(intent, "dim street lamp")
    engine.misses(intent, "lamp dim street")


@pytest.mark.clause("INTENT-4/5.2/optional-captured")
def test_an_optional_vocabulary_is_captured_but_not_needed(engine):
    intent = engine.register(required=[LAMP], optional=[vocabulary("pace", "slowly")])

    def has_pace(said):
        # Where and under what prefix it is reported is another clause's business.
        return 'pace":' in json.dumps(engine.matches(intent, said).data)

    assert not has_pace("lamp")
    assert has_pace("lamp slowly")


@pytest.mark.clause("INTENT-4/5.2/optional-captured")
def test_an_optional_vocabulary_may_be_a_template(engine):
    intent = engine.register(required=[LAMP], optional=[vocabulary("pace", "(slowly|gently)")])

    is_captured = 'pace":' in json.dumps(engine.matches(intent, "lamp gently").data)

    assert is_captured


@pytest.mark.clause("INTENT-4/5.2/optional-captured")
def test_an_optional_phrase_is_captured_where_it_overlaps_a_required_one(engine):
    intent = engine.register(required=[LAMP], optional=[vocabulary("kind", "street lamp")])

    is_captured = 'kind":' in json.dumps(engine.matches(intent, "street lamp").data)

    assert is_captured


@pytest.mark.clause("INTENT-4/5.2/one-of-enforced")
def test_each_group_needs_a_member(engine):
    groups = [[vocabulary("hot"), vocabulary("cold")], [vocabulary("tea"), vocabulary("milk")]]
    intent = engine.register(required=[vocabulary("pour")], one_of=groups)

    engine.matches(intent, "pour cold tea")
    engine.misses(intent, "pour hot cold")


@pytest.mark.clause("INTENT-4/5.2/excluded-enforced")
def test_an_excluded_vocabulary_prevents_the_match(engine):
    excluded = [vocabulary("never"), vocabulary("doubt", "perhaps", "maybe")]
    intent = engine.register(required=[DIM, LAMP], excluded=excluded)

    engine.matches(intent, "now dim lamp")
    engine.misses(intent, "never dim lamp")
    engine.misses(intent, "maybe dim lamp")


@pytest.mark.clause("INTENT-4/5.2/excluded-enforced")
def test_an_excluded_phrase_counts_where_it_overlaps_a_required_one(engine):
    intent = engine.register(required=[DIM, LAMP], excluded=[vocabulary("other", "street lamp")])

    engine.matches(intent, "dim lamp")
    engine.misses(intent, "dim street lamp")


@pytest.mark.clause("INTENT-4/5.2/absent-lists-are-empty")
@pytest.mark.engine_variants
def test_roles_may_be_left_out(engine):
    only_required = engine.register("first", required=[ZEBRA])
    only_one_of = engine.register("second", one_of=[[DIM]])
    spelled_out = engine.register("third", one_of=[[LAMP]], required=[], optional=[], excluded=[])

    engine.matches(only_required, "zebra")
    # Whether an intent with no required vocabulary ever wins is up to the engine.
    if engine.say("lamp").all(spelled_out.topic):
        engine.matches(only_one_of, "dim")


@pytest.mark.clause("INTENT-4/8.1/plugin-replaces-same-key")
def test_a_role_left_out_of_a_replacement_is_empty(engine):
    engine.register(required=[DIM, LAMP], excluded=[vocabulary("now")])

    engine.matches(engine.register(required=[DIM, LAMP]), "now dim lamp")


def refuses(engine, name="go", **definition):
    intent = engine.register(name, **definition)
    control = engine.register("control", required=[LAMP])

    engine.matches(control, "lamp")
    engine.misses(intent, "zebra")


@pytest.mark.clause("INTENT-4/5.3/reject-reserved-name")
def test_a_reserved_name_is_refused(engine):
    refuses(engine, "stop", required=[ZEBRA])


@pytest.mark.clause("INTENT-4/5.3/reject-no-required-or-one-of")
def test_an_intent_that_needs_nothing_is_refused(engine):
    refuses(engine, optional=[ZEBRA])


@pytest.mark.clause("INTENT-4/5.3/reject-no-required-or-one-of")
def test_an_intent_that_needs_nothing_displaces_nothing(engine):
    intent = engine.register(required=[LAMP])

    engine.register(required=[], one_of=[], optional=[ZEBRA])

    engine.matches(intent, "lamp")
    engine.misses(intent, "zebra")


@pytest.mark.clause("INTENT-4/5.3/reject-no-required-or-one-of")
def test_an_intent_that_needs_only_an_empty_group_is_refused(engine):
    refuses(engine, one_of=[[]], optional=[ZEBRA])


@pytest.mark.clause("INTENT-4/5.3/reject-name-in-two-roles")
def test_one_name_in_two_roles_is_refused(engine):
    refuses(engine, required=[vocabulary("beast", "zebra")], optional=[vocabulary("beast", "lion")])


@pytest.mark.clause("INTENT-4/5.3/reject-name-in-two-roles")
def test_one_name_both_required_and_excluded_is_refused(engine):
    refuses(engine, required=[vocabulary("beast", "zebra")], excluded=[vocabulary("beast", "lion")])


@pytest.mark.parametrize("samples", [{}, {"samples": []}], ids=["absent", "empty"])
@pytest.mark.clause("INTENT-4/5.3/reject-descriptor-without-samples")
def test_a_descriptor_without_samples_is_refused(engine, samples):
    refuses(engine, required=[ZEBRA], optional=[{"name": "pace", **samples}])


@pytest.mark.clause("INTENT-4/5.3/reject-zero-yield-descriptor")
def test_a_descriptor_that_yields_nothing_is_refused(engine):
    refuses(engine, required=[ZEBRA], optional=[vocabulary("pace", "", "(oops")])


@pytest.mark.clause("INTENT-4/5.3/merge-same-name-in-one-role")
def test_namesakes_in_one_role_are_one_vocabulary(engine):
    intent = engine.register(required=[vocabulary("beast", "zebra"), vocabulary("beast", "lion")])

    engine.matches(intent, "zebra")
    engine.matches(intent, "lion")


@pytest.mark.clause("INTENT-4/5.3/unknown-fields-ignored")
@pytest.mark.engine_variants
def test_unknown_fields_do_no_harm(engine):
    unknown = {"x_extra": {"a": 1}, "blacklist": ["zebra"], "excludes": ["zebra"], "enabled": False}

    engine.matches(engine.register(required=[ZEBRA], **unknown), "zebra")


@pytest.mark.clause("INTENT-4/5.3/bad-sample-skipped")
def test_a_bad_sample_is_dropped_alone(engine):
    intent = engine.register(required=[vocabulary("beast", "(oops", "", "zebra")])

    engine.matches(intent, "zebra")
    engine.misses(intent, "oops")
    engine.misses(intent, "(oops")


@pytest.mark.clause("INTENT-4/5.3/warn-on-rejection")
def test_a_refusal_is_logged_with_its_identity(core, engine):
    intent = engine.register("feed", optional=[ZEBRA])

    core.everything().logged(intent.skill_id, "feed", "en-US", TOPICS[KEYWORD])


@pytest.mark.clause("INTENT-4/5.3/warn-on-rejection")
def test_a_refusal_over_a_descriptor_is_logged_too(core, engine):
    intent = engine.register("feed", required=[ZEBRA, {"name": "pace", "samples": []}])

    if engine.say("zebra").all(intent.topic):
        probes.guard("refusal", f"{engine.plugin_id} takes a descriptor without samples")
    core.everything().logged(intent.skill_id, "feed", "en-US", TOPICS[KEYWORD])


@pytest.mark.clause("INTENT-4/5.3/warn-on-skipped-sample")
def test_each_dropped_sample_is_logged(core, engine):
    intent = engine.register("feed", required=[vocabulary("beast", "(oops", "zebra", "[again")])

    for sample in ("(oops", "[again"):
        core.everything().logged(intent.skill_id, "feed", "en-US", TOPICS[KEYWORD], sample)
