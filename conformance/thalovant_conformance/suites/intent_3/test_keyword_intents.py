"""Section 4, on each keyword engine, in the newest dialect that it takes."""

import json

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.defining_skill import DefiningSkill
from thalovant_conformance.drivers.dialects.registrations import KEYWORD, TOPICS, Intent, vocabulary

pytestmark = [
    pytest.mark.engines("keyword"),
    pytest.mark.one_session("The turns of INTENT-4's engine tests are the device's."),
]

DIM, LAMP = vocabulary("dim"), vocabulary("lamp")
PACE = vocabulary("pace", "slowly")


@pytest.mark.clause("INTENT-3/4.1/vocabulary-is-expanded-union")
def test_any_expanded_phrasing_will_do(core, engine):
    lines = ["(desk|floor) [reading ]lamp", "torch"]
    if engine.listens_to(TOPICS[KEYWORD]):
        intent = engine.register(required=[vocabulary("light", *lines)])
    else:
        # The older topic carries phrases, not templates: there the skill does the expanding.
        skill = DefiningSkill(core, {"light.voc": "\n".join(lines)})
        skill.keyword("go", "light")
        intent = Intent(skill.id, "go")

    for said in ("torch", "desk lamp", "floor reading lamp"):
        engine.matches(intent, said)


@pytest.mark.clause("INTENT-3/4.1/vocabulary-is-expanded-union")
def test_an_excluded_vocabulary_is_expanded_too(engine):
    if not engine.listens_to(TOPICS[KEYWORD]):
        probes.guard("keyword-templates", "the older topic carries phrases, not templates")
    intent = engine.register(required=[DIM, LAMP], excluded=[vocabulary("denial", "(never|not)")])

    engine.matches(intent, "now dim lamp")
    engine.misses(intent, "never dim lamp")


@pytest.mark.clause("INTENT-3/4.1/vocabulary-is-expanded-union")
def test_an_optional_inside_an_optional_is_expanded(engine):
    if not engine.listens_to(TOPICS[KEYWORD]):
        probes.guard("keyword-templates", "the older topic carries phrases, not templates")
    lines = ["torch ((very|) small|)", "lamp [[very] small]"]
    intent = engine.register(required=[vocabulary("light", *lines)])

    for said in ("torch", "lamp"):
        engine.matches(intent, said)


@pytest.mark.clause("INTENT-3/4.1/phrasing-needs-whole-adjacent-words")
def test_a_phrasing_is_whole_words_side_by_side(engine):
    intent = engine.register(required=[vocabulary("light", "desk lamp")])

    engine.matches(intent, "desk lamp")
    for said in ("desk red lamp", "lamp desk", "desk lampshade"):
        engine.misses(intent, said)


@pytest.mark.clause("INTENT-3/4.1/vocabulary-order-free")
@pytest.mark.engine_variants
def test_vocabularies_come_in_any_order(engine):
    intent = engine.register(required=[DIM, LAMP])

    engine.matches(intent, "dim my lamp")
    engine.matches(intent, "lamp now dim")


@pytest.mark.clause("INTENT-3/4.2/required-must-occur")
def test_a_missing_required_vocabulary_rules_it_out(engine):
    intent = engine.register(required=[DIM, LAMP], optional=[PACE])

    engine.matches(intent, "dim lamp")
    engine.misses(intent, "dim slowly")
    engine.misses(intent, "lamp slowly")


@pytest.mark.clause("INTENT-3/4.2/required-must-occur")
def test_a_similar_word_does_not_stand_in(engine):
    intent = engine.register(required=[vocabulary("read"), vocabulary("news")])

    engine.matches(intent, "read news")
    engine.misses(intent, "read new")


@pytest.mark.clause("INTENT-3/4.2/required-must-occur")
def test_another_skills_vocabulary_of_the_same_name_does_not_stand_in(core, engine):
    mine = DefiningSkill(core, {"verb.voc": "dim", "thing.voc": "lamp"})
    theirs = DefiningSkill(core, {"verb.voc": "feed", "thing.voc": "zebra"})
    for skill in (mine, theirs):
        skill.keyword("go", "verb", "thing")

    engine.matches(Intent(mine.id, "go"), "dim lamp")
    engine.misses(Intent(mine.id, "go"), "dim zebra")


@pytest.mark.clause("INTENT-3/4.2/required-must-occur")
def test_vocabulary_of_a_skill_with_a_like_id_does_not_stand_in(core, engine):
    mine = DefiningSkill(core, {"verb.voc": "dim", "thing.voc": "lamp"}, "zoo.keeper")
    theirs = DefiningSkill(core, {"other.voc": "feed", "thing.voc": "zebra"}, "zoo-keeper")
    mine.keyword("light", "verb", "thing")
    theirs.keyword("feed", "other", "thing")

    engine.matches(Intent(mine.id, "light"), "dim lamp")
    engine.misses(Intent(mine.id, "light"), "dim zebra")


@pytest.mark.clause("INTENT-3/4.2/each-one-of-group-must-occur")
def test_a_group_with_no_member_rules_it_out(engine):
    groups = [[vocabulary("hot"), vocabulary("cold")], [vocabulary("tea"), vocabulary("milk")]]
    intent = engine.register(required=[vocabulary("pour")], one_of=groups)

    engine.matches(intent, "pour hot milk")
    engine.misses(intent, "pour tea")


@pytest.mark.clause("INTENT-3/4.2/excluded-blocks-match")
def test_an_excluded_vocabulary_rules_it_out(engine):
    intent = engine.register(required=[DIM, LAMP], excluded=[vocabulary("never")])

    engine.matches(intent, "now dim lamp")
    engine.misses(intent, "never dim lamp")
    engine.misses(intent, "dim lamp never")


@pytest.mark.clause("INTENT-3/4.2/excluded-blocks-match")
def test_an_excluded_phrase_rules_it_out_where_it_overlaps_a_required_one(engine):
    intent = engine.register(required=[DIM, LAMP], excluded=[vocabulary("other", "street lamp")])

    engine.matches(intent, "dim lamp")
    engine.misses(intent, "dim street lamp")


@pytest.mark.clause("INTENT-3/4.2/optional-absence-harmless")
@pytest.mark.engine_variants
def test_an_optional_vocabulary_may_be_absent(engine):
    engine.matches(engine.register(required=[LAMP], optional=[PACE]), "lamp")


@pytest.mark.clause("INTENT-3/4.2/optional-absence-harmless")
@pytest.mark.engine_variants
def test_many_optional_vocabularies_may_be_absent(engine):
    extras = [vocabulary(word) for word in ("red", "blue", "pink", "soft", "warm", "cold", "now")]

    engine.matches(engine.register(required=[LAMP], optional=extras), "lamp")


def with_every_role(engine):
    return engine.register(
        required=[vocabulary("verb", "dim")],
        optional=[PACE],
        one_of=[[vocabulary("light", "desk lamp"), vocabulary("blower", "fan")]],
        excluded=[vocabulary("denial", "never")],
    )


@pytest.mark.clause("INTENT-3/4.3/occurring-vocabularies-become-slots")
def test_what_occurred_is_captured_by_name(engine):
    slots = engine.matches(with_every_role(engine), "dim desk lamp slowly").data

    assert (slots["verb"], slots["light"], slots["pace"]) == ("dim", "desk lamp", "slowly")


@pytest.mark.clause("INTENT-3/7/uniform-result")
def test_the_slot_map_is_keyed_as_a_template_intents_is(engine):
    engine.register(required=[vocabulary("light", "lamp")])

    assert engine.ask("lamp").match_data.get("light") == "lamp"


@pytest.mark.clause("INTENT-3/4.3/absent-and-excluded-give-no-slot")
def test_what_did_not_occur_is_no_slot(engine):
    text = json.dumps(engine.matches(with_every_role(engine), "dim desk lamp").data)

    # Where and under what prefix a slot is reported is another clause's business.
    names = ("verb", "pace", "blower", "denial")
    assert [name for name in names if f'{name}":' in text] == ["verb"]


@pytest.mark.clause("INTENT-3/4.3/absent-and-excluded-give-no-slot")
def test_a_similar_word_gives_no_slot(engine):
    intent = engine.register(required=[vocabulary("read")], optional=[vocabulary("topic", "news")])

    def has_slot(said):
        return 'topic":' in json.dumps(engine.matches(intent, said).data)

    assert [has_slot("read news"), has_slot("read new")] == [True, False]


@pytest.mark.clause("INTENT-3/4.4/keyword-intent-ignores-entities")
def test_an_entity_does_not_widen_a_vocabulary(engine):
    engine.entity("drink", ["milk"])
    intent = engine.register(required=[vocabulary("drink", "tea")])

    engine.matches(intent, "tea")
    engine.misses(intent, "milk")
