"""Sections 7 and 8.3: entities. They are only hints, so the engine's store is read."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.dialects.registrations import ENTITY

pytestmark = pytest.mark.one_session("A payload is read alike in every session.")

DEREGISTER = "ovos.entity.deregister"


@pytest.fixture
def consumer(engine):
    if not engine.listens_to(ENTITY):
        probes.guard("entities", f"{engine.name} takes no {ENTITY}")
    return engine


@pytest.mark.engines("template")
@pytest.mark.clause("INTENT-4/7/entity-never-a-precondition")
def test_a_slot_fills_without_an_entity(engine):
    intent = engine.register(samples=["please book a trip to {city}"])

    assert engine.matches(intent, "please book a trip to oslo").data["city"] == "oslo"


@pytest.mark.clause("INTENT-4/7.2/reject-empty-entity")
def test_an_entity_without_values_is_refused(consumer):
    consumer.entity("city", ["oslo"])

    for name in ("city", "town"):
        consumer.send(ENTITY, {"skill_id": consumer.skill_id, "entity_name": name, "lang": "en-US"})
        consumer.entity(name, [])
        consumer.entity(name, ["", "(oops"])

    assert consumer.entity_values() == {"oslo"}


@pytest.mark.clause("INTENT-4/7.2/bad-entry-skipped")
def test_a_bad_entry_is_dropped_alone(consumer):
    consumer.entity("city", ["(oops", "oslo"])

    assert consumer.entity_values() == {"oslo"}


@pytest.mark.clause("INTENT-4/7.2/warn-on-rejection")
def test_a_refusal_is_logged_with_its_identity(consumer):
    consumer.entity("city", []).logged(consumer.skill_id, "city", "en-US", ENTITY)


@pytest.mark.clause("INTENT-4/7.2/warn-on-skipped-entry")
def test_a_dropped_entry_is_logged(consumer):
    trace = consumer.entity("city", ["(oops", "oslo"])

    trace.logged(consumer.skill_id, "city", "en-US", ENTITY, "(oops")


@pytest.mark.clause("INTENT-4/8.1/entity-replacement")
def test_an_entity_replaces_its_namesake(consumer):
    consumer.entity("city", ["oslo"])
    consumer.entity("city", ["lima"])

    assert consumer.entity_values() == {"lima"}


def deregister_city(engine, **lang):
    engine.entity("city", ["vienna"])
    engine.entity("city", ["wien"], lang="de-DE")
    engine.entity("drink", ["tea"])
    assert engine.entity_values() == {"vienna", "tea"}
    engine.send(DEREGISTER, {"skill_id": engine.skill_id, "entity_name": "city", **lang})
    return engine.entity_values(), engine.entity_values("de-DE")


@pytest.mark.clause("INTENT-4/8.3/entity-removed")
def test_an_entity_is_removed_in_the_named_language(bilingual, consumer):
    assert deregister_city(consumer, lang="en-US") == ({"tea"}, {"wien"})


@pytest.mark.clause("INTENT-4/8.3/entity-no-lang-removes-all")
@pytest.mark.engine_variants
def test_without_a_language_it_is_removed_in_all(bilingual, consumer):
    assert deregister_city(consumer) == ({"tea"}, set())


@pytest.mark.clause("INTENT-4/8.3/entity-no-lang-removes-all")
def test_an_entity_named_after_a_digest_is_removed(consumer):
    name = f"list_{'0123456789abcdef' * 2}"
    consumer.entity(name, ["oslo"])
    assert consumer.entity_values() == {"oslo"}

    consumer.send(DEREGISTER, {"skill_id": consumer.skill_id, "entity_name": name})

    assert consumer.entity_values() == set()


@pytest.mark.clause("INTENT-4/8.4/plugin-removes-whole-skill")
def test_a_skills_entities_go_with_it(consumer):
    consumer.entity("city", ["oslo"])
    theirs = {"skill_id": "other.test", "entity_name": "drink", "lang": "en-US", "samples": ["tea"]}
    consumer.send(ENTITY, theirs, sender="other.test")
    assert consumer.entity_values() == {"oslo", "tea"}

    consumer.send("ovos.skill.deregister", {"skill_id": consumer.skill_id})

    assert consumer.entity_values() == {"tea"}


@pytest.mark.clause("INTENT-4/3.2/plugin-acts-on-payload-target")
def test_another_skills_entity_of_the_same_name_is_spared(consumer):
    consumer.entity("city", ["oslo"])
    assert consumer.entity_values() == {"oslo"}

    consumer.send(DEREGISTER, {"skill_id": "other.test", "entity_name": "city"})

    assert consumer.entity_values() == {"oslo"}


@pytest.mark.clause("INTENT-4/3.2/plugin-lang-ignores-case")
def test_an_entity_fares_the_same_however_its_language_is_cased(engine):
    def held_after_each_message(name, value, registered, removed):
        engine.entity(name, [value], lang=registered)
        held = value in engine.entity_values()
        identity = {"skill_id": engine.skill_id, "entity_name": name, "lang": removed}
        engine.send("ovos.entity.deregister", identity)
        return [held, value in engine.entity_values()]

    # Whether it keeps and removes entities at all is for other clauses.
    usual = held_after_each_message("town", "bern", "en-US", "en-US")
    if not usual[0]:
        probes.guard("entities", f"{engine.plugin_id} keeps no entity")

    assert held_after_each_message("city", "oslo", "EN-us", "en-us") == usual
