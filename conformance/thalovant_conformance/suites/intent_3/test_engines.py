"""Sections 2, 3, 6 and 7: what binds an engine of either method."""

from collections.abc import Mapping

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.engines import dispatch_topic
from thalovant_conformance.drivers.dialects.registrations import (
    KEYWORD,
    LEGACY,
    SPEC,
    TEMPLATE,
    of_phrase,
)

pytestmark = pytest.mark.one_session("The turns of INTENT-4's engine tests are the device's.")

ZEBRA = "feed my zebra"
HATCH = "open that hatch"


def teach_by_the_other_method(engine, phrase, name="go", **options):
    other = KEYWORD if engine.method == TEMPLATE else TEMPLATE
    return engine.register(name, method=other, **of_phrase(other, phrase, name), **options)


@pytest.mark.clause("INTENT-3/2/no-conversion-between-methods")
@pytest.mark.engine_variants
def test_the_other_methods_definitions_are_left_alone(engine):
    if len(engine.methods) > 1:
        probes.guard("one-method", f"{engine.name} takes both methods")
    own = engine.teach(HATCH, "own")
    for dialect in (SPEC, LEGACY):
        foreign = teach_by_the_other_method(engine, ZEBRA, dialect=dialect)

    engine.matches(own, HATCH)
    engine.misses(foreign, ZEBRA)


@pytest.mark.clause("INTENT-3/3/names-are-scoped-by-skill")
@pytest.mark.engine_variants
def test_two_skills_may_share_an_intent_name(engine):
    mine = engine.teach(ZEBRA)
    theirs = engine.register(skill_id="other.test", **of_phrase(engine.method, HATCH, "theirs"))

    engine.matches(mine, ZEBRA)
    engine.matches(theirs, HATCH)
    engine.remove(mine)
    engine.matches(theirs, HATCH)


@pytest.mark.clause("INTENT-3/3/names-are-scoped-by-skill")
def test_a_name_that_ends_like_a_file_is_another_intent(engine):
    if not engine.hears(SPEC):
        probes.guard("intent-name", "on the older topic, that ending is not part of the name")
    plain = engine.teach(ZEBRA)
    assert dispatch_topic(engine.ask(ZEBRA)) == plain.topic

    dotted = engine.register("go.intent", **of_phrase(engine.method, HATCH, "dotted"))

    # Asked directly, since the bus also delivers such a dispatch under the shorter name.
    found = [dispatch_topic(engine.ask(said)) for said in (ZEBRA, HATCH)]
    are_apart = found == [plain.topic, dotted.topic]
    assert are_apart


@pytest.mark.clause("INTENT-3/6.1/engine-never-calls-handler")
@pytest.mark.engine_variants
def test_matching_dispatches_nothing(core, engine):
    intent = engine.teach(ZEBRA)

    assert dispatch_topic(engine.ask(ZEBRA)) == intent.topic
    core.everything().none(intent.topic)


@pytest.mark.clause("INTENT-3/6.1/reregistration-replaces")
def test_the_earlier_definition_is_wholly_superseded(engine):
    intent = engine.teach(HATCH)
    engine.matches(intent, HATCH)

    engine.register(**of_phrase(engine.method, ZEBRA, "newer"))

    engine.matches(intent, ZEBRA)
    engine.doubts(intent, HATCH)


@pytest.mark.clause("INTENT-3/6.1/other-method-untouched")
@pytest.mark.engine_variants
def test_replacing_the_other_methods_definition_changes_nothing(engine):
    intent = engine.teach(ZEBRA)

    teach_by_the_other_method(engine, HATCH)
    teach_by_the_other_method(engine, "wash our bicycle")

    engine.matches(intent, ZEBRA)


@pytest.mark.clause("INTENT-3/6.1/deregistration-withdraws-definition")
def test_a_deregistered_intent_is_gone(engine):
    intent = engine.teach(ZEBRA)
    engine.matches(intent, ZEBRA)

    engine.remove(intent)

    engine.misses(intent, ZEBRA)


@pytest.mark.clause("INTENT-3/6.1/deregistration-withdraws-definition")
def test_an_intent_deregistered_while_disabled_cannot_be_enabled(engine):
    intent = engine.teach(ZEBRA)
    engine.matches(intent, ZEBRA)
    engine.send("ovos.intent.disable", intent.identity())

    engine.remove(intent)
    engine.send("ovos.intent.enable", intent.identity())

    engine.misses(intent, ZEBRA)


@pytest.mark.clause("INTENT-3/6.2/accepts-at-least-one-method")
@pytest.mark.engine_variants(judges_matching=True)
def test_one_of_the_methods_is_accepted(engine):
    intent = engine.teach(ZEBRA)
    teach_by_the_other_method(engine, ZEBRA)

    engine.matches(intent, ZEBRA)


@pytest.mark.clause("INTENT-3/6.2/at-most-one-match")
@pytest.mark.engine_variants
def test_a_tie_gives_one_result(engine):
    twins = [engine.teach(ZEBRA, name) for name in ("first", "second")]
    control = engine.teach(HATCH, "control")
    assert dispatch_topic(engine.ask(HATCH)) == control.topic

    match = engine.ask(ZEBRA)

    assert match is None or dispatch_topic(match) in [twin.topic for twin in twins]


@pytest.mark.clause("INTENT-3/7/uniform-result")
def test_a_result_is_a_qualified_name_and_a_map(engine):
    intent = engine.teach(ZEBRA)

    match = engine.ask(ZEBRA)

    assert dispatch_topic(match) == intent.topic
    assert isinstance(match.match_data, Mapping)
