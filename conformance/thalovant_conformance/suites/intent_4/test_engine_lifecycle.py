"""Sections 2, 3.2, 8 and 11 in an engine: replacing, removing, disabling and scoping."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.dialects.registrations import (
    KEYWORD,
    TEMPLATE,
    TOPICS,
    Intent,
    vocabulary,
)

pytestmark = pytest.mark.one_session("Each message names the session that it is about.")

DEREGISTER, DEREGISTER_SKILL = "ovos.intent.deregister", "ovos.skill.deregister"
ENABLE, DISABLE = "ovos.intent.enable", "ovos.intent.disable"
ZEBRA = "feed my zebra"
HATCH = "open that hatch"
GERMAN = "wasche unser fahrrad"


def working(engine, phrase=ZEBRA, name="go", **options):
    """An intent that has been seen to match."""
    intent = engine.teach(phrase, name, **options)
    engine.matches(intent, phrase)
    return intent


def disabled(engine):
    """For a clause that takes disabling for granted. Others blame an engine that cannot."""
    intent = working(engine)
    engine.send(DISABLE, intent.identity())
    if engine.say(ZEBRA).all(intent.topic):
        probes.guard("disabling", f"{engine.plugin_id} goes on matching a disabled intent")
    return intent


def in_two_languages(engine):
    engine.teach(GERMAN, lang="de-DE")
    intent = working(engine)
    if not engine.say(GERMAN, lang="de-DE").all(intent.topic):
        probes.guard("two-languages", f"{engine.plugin_id} keeps an intent in one language only")
    return intent


@pytest.mark.clause("INTENT-4/2/no-acknowledgement")
@pytest.mark.engine_variants
def test_no_registration_is_answered(core, engine):
    engine.teach(ZEBRA)
    engine.entity("city", ["oslo"])
    engine.entity("town", [])
    for topic in TOPICS.values():
        engine.send(topic, Intent(engine.skill_id, "malformed").identity(lang="en-US"))

    core.everything().none(*map(off_spec, ["*.response", "*error*", "ovos.*.register*"]))
    # To leave a registration unheard is no answer either, so the control is in its own dialect.
    engine.dialect = None
    engine.matches(engine.teach(HATCH, "control"), HATCH)


@pytest.mark.clause("INTENT-4/3.2/plugin-lang-ignores-case")
@pytest.mark.engine_variants
def test_language_tags_compare_without_case(engine):
    intent = working(engine, lang="en-us")

    engine.send(DEREGISTER, intent.identity(lang="EN-US"))

    engine.misses(intent, ZEBRA)


@pytest.mark.clause("INTENT-4/3.2/plugin-lang-ignores-case")
@pytest.mark.engine_variants
def test_an_intent_matches_however_its_language_was_cased(engine):
    engine.matches(engine.teach(ZEBRA, lang="EN-us"), ZEBRA, lang="eN-uS")


@pytest.mark.clause("INTENT-4/3.2/plugin-lang-ignores-case")
def test_a_toggle_does_the_same_however_its_language_is_cased(engine):
    intent = working(engine)

    def matches_after(topic, lang):
        engine.send(topic, intent.identity(lang=lang))
        return bool(engine.say(ZEBRA).all(intent.topic))

    # Whether a toggle works at all is for other clauses.
    usual = [matches_after(DISABLE, "en-US"), matches_after(ENABLE, "en-US")]
    assert [matches_after(DISABLE, "EN-us"), matches_after(ENABLE, "en-us")] == usual


@pytest.mark.clause("INTENT-4/3.2/plugin-acts-on-payload-target")
def test_another_skill_may_register_and_deregister(engine):
    first = engine.teach(HATCH, "first", sender="admin.test")
    second = working(engine, ZEBRA, "second", sender="admin.test")

    engine.send(DEREGISTER, second.identity(), sender="admin.test")
    engine.misses(second, ZEBRA)
    engine.matches(first, HATCH)
    engine.send(DEREGISTER_SKILL, {"skill_id": first.skill_id}, sender="admin.test")
    engine.misses(first, HATCH)


@pytest.mark.clause("INTENT-4/3.2/plugin-honours-cross-skill-control")
def test_another_skill_may_disable_and_enable(engine):
    intent = working(engine)

    engine.send(DISABLE, intent.identity(), sender="admin.test")
    engine.misses(intent, ZEBRA)
    engine.send(ENABLE, intent.identity(), sender="admin.test")
    engine.matches(intent, ZEBRA)


@pytest.mark.clause("INTENT-4/3.2/plugin-honours-cross-skill-control")
def test_a_sender_that_is_no_skill_may_disable_and_enable(core, engine):
    intent = working(engine)

    core.emit(DISABLE, intent.identity(), session={"session_id": "default"})
    engine.misses(intent, ZEBRA)
    core.emit(ENABLE, intent.identity(), session={"session_id": "default"})
    engine.matches(intent, ZEBRA)


@pytest.mark.clause("INTENT-4/3.2/plugin-honours-cross-skill-control")
def test_another_skill_may_disable_in_a_session_that_it_declares(engine):
    working(engine, HATCH, "control")
    intent = engine.teach(ZEBRA, session_id="attic")
    if not engine.say(ZEBRA, session_id="attic").all(intent.topic):
        probes.guard("session-intents", f"{engine.plugin_id} matches the default pool only")

    engine.send(DISABLE, intent.identity(), sender="admin.test", session_id="attic")

    engine.misses(intent, ZEBRA, session_id="attic")


@pytest.mark.clause("INTENT-4/3.2/suppression-is-per-method")
@pytest.mark.engine_variants
def test_the_other_methods_suppression_does_not_apply(engine):
    intent = engine.teach(ZEBRA)

    if engine.method == TEMPLATE:
        other = {"required": [vocabulary("hatch")], "excluded": [vocabulary("zebra")]}
        engine.register(method=KEYWORD, **other)
    else:
        engine.register(method=TEMPLATE, samples=[HATCH], blacklist=["zebra"])

    engine.matches(intent, ZEBRA)


@pytest.mark.clause("INTENT-4/8.1/plugin-replaces-same-key")
def test_registering_again_replaces(engine):
    intent = engine.teach(HATCH)

    engine.teach(ZEBRA)

    engine.matches(intent, ZEBRA)
    engine.doubts(intent, HATCH)


@pytest.mark.clause("INTENT-4/8.1/plugin-replacement-is-narrow")
def test_replacement_spares_other_languages(bilingual, engine):
    intent = engine.teach(GERMAN, lang="de-DE")
    engine.teach(HATCH)

    engine.teach(ZEBRA)

    engine.matches(intent, GERMAN, lang="de-DE")


@pytest.mark.clause("INTENT-4/8.1/plugin-replacement-is-narrow")
def test_a_sessions_registration_spares_the_default_one(engine):
    intent = engine.teach(ZEBRA)

    engine.teach(HATCH, session_id="attic")

    # Only at top confidence is a match more than a guess among the intents held.
    engine.matches(intent, ZEBRA, pipeline=engine.stages[:1])


@pytest.mark.clause("INTENT-4/8.1/plugin-keeps-disabled-on-replace")
def test_registering_again_does_not_enable(engine):
    intent = disabled(engine)

    engine.teach(ZEBRA)

    engine.misses(intent, ZEBRA)


@pytest.mark.clause("INTENT-4/8.1/plugin-deregister-resets-state")
def test_deregistering_forgets_that_it_was_disabled(engine):
    intent = disabled(engine)

    engine.send(DEREGISTER, intent.identity())

    engine.matches(engine.teach(ZEBRA), ZEBRA)


@pytest.mark.clause("INTENT-4/8.2/plugin-removes-intent")
def test_deregistering_removes_that_intent_in_that_language(bilingual, engine):
    other = engine.teach(HATCH, "other")
    intent = in_two_languages(engine)

    engine.send(DEREGISTER, intent.identity(lang="en-US"))

    engine.misses(intent, ZEBRA)
    engine.matches(other, HATCH)
    engine.matches(intent, GERMAN, lang="de-DE")


@pytest.mark.clause("INTENT-4/8.2/plugin-no-lang-removes-all")
def test_without_a_language_it_is_removed_in_all(bilingual, engine):
    intent = in_two_languages(engine)

    engine.send(DEREGISTER, intent.identity())

    engine.misses(intent, ZEBRA)
    engine.misses(intent, GERMAN, lang="de-DE")


@pytest.mark.clause("INTENT-4/8.2/plugin-no-lang-removes-all")
def test_what_was_removed_while_disabled_cannot_be_enabled(engine):
    intent = disabled(engine)

    for topic in (DEREGISTER, ENABLE):
        engine.send(topic, intent.identity())

    engine.misses(intent, ZEBRA)


@pytest.mark.clause("INTENT-4/8.4/plugin-removes-whole-skill")
def test_a_skill_goes_without_taking_its_namesake_along(engine):
    kept = engine.teach(HATCH, "other", skill_id=f"{engine.skill_id}.extra")
    gone = working(engine)

    engine.send(DEREGISTER_SKILL, {"skill_id": gone.skill_id})

    engine.misses(gone, ZEBRA)
    engine.matches(kept, HATCH)


@pytest.mark.clause("INTENT-4/8.4/unknown-deregistration-is-no-op")
def test_deregistering_the_unknown_changes_nothing(engine):
    kept, gone = engine.teach(ZEBRA), engine.teach(HATCH, "gone")

    for intent in (gone, gone, Intent(engine.skill_id, "unheard")):
        engine.send(DEREGISTER, intent.identity())
    engine.send("ovos.entity.deregister", {"skill_id": engine.skill_id, "entity_name": "city"})
    engine.send(DEREGISTER_SKILL, {"skill_id": "nobody.test"}, sender="nobody.test")

    engine.matches(kept, ZEBRA)


@pytest.mark.clause("INTENT-4/8.4/unknown-deregistration-is-no-op")
def test_an_unknown_name_that_begins_a_known_one_changes_nothing(engine):
    kept = engine.teach(ZEBRA, "gone")

    engine.send(DEREGISTER, Intent(kept.skill_id, "go").identity())
    unknown = kept.skill_id.removesuffix(".test")
    engine.send(DEREGISTER_SKILL, {"skill_id": unknown}, sender=unknown)

    engine.matches(kept, ZEBRA)


@pytest.mark.clause("INTENT-4/8.4/unknown-deregistration-is-no-op")
def test_deregistering_a_language_that_it_lacks_changes_nothing(bilingual, engine):
    kept = engine.teach(ZEBRA)

    engine.send(DEREGISTER, kept.identity(lang="de-DE"))

    engine.matches(kept, ZEBRA)


@pytest.mark.clause("INTENT-4/8.5/plugin-skips-disabled-intent")
def test_a_disabled_intent_does_not_match(engine):
    other = engine.teach(HATCH, "other")
    intent = working(engine)

    engine.send(DISABLE, intent.identity(lang="en-US"))

    engine.misses(intent, ZEBRA)
    engine.matches(other, HATCH)


@pytest.mark.clause("INTENT-4/8.5/plugin-skips-disabled-intent")
def test_a_disabled_default_intent_is_out_for_every_session(engine):
    intent = engine.teach(ZEBRA)
    engine.matches(intent, ZEBRA, session_id="attic")

    engine.send(DISABLE, intent.identity())

    engine.misses(intent, ZEBRA)
    engine.misses(intent, ZEBRA, session_id="attic")


@pytest.mark.clause("INTENT-4/8.5/plugin-rearms-on-enable")
def test_enabling_brings_back_the_same_definition(engine):
    intent = disabled(engine)

    engine.send(ENABLE, intent.identity())

    engine.matches(intent, ZEBRA)


@pytest.mark.clause("INTENT-4/8.5/plugin-rearms-on-enable")
@pytest.mark.engines("keyword")
def test_enabling_holds_for_a_client_that_sends_its_last_session_back(engine):
    intent = disabled(engine)

    engine.send(ENABLE, intent.identity())

    engine.matches(intent, ZEBRA, session=engine.core.last_session())


@pytest.mark.engines("template")
@pytest.mark.clause("INTENT-4/8.5/plugin-rearms-on-enable")
def test_enabling_brings_back_the_blacklist_too(engine):
    barred = f"{ZEBRA} poison"
    intent = engine.register(samples=[ZEBRA, barred], blacklist=["poison"])
    if not engine.say(ZEBRA).all(intent.topic) or engine.say(barred).all(intent.topic):
        probes.guard("blacklist", f"{engine.plugin_id} does not apply this blacklist")

    for topic in (DISABLE, ENABLE):
        engine.send(topic, intent.identity())

    engine.matches(intent, ZEBRA)
    engine.misses(intent, barred)


@pytest.mark.clause("INTENT-4/8.5/plugin-toggle-lang-scope")
def test_toggles_cover_the_named_language_or_all(bilingual, engine):
    intent = in_two_languages(engine)

    engine.send(DISABLE, intent.identity(lang="en-US"))
    engine.misses(intent, ZEBRA)
    engine.matches(intent, GERMAN, lang="de-DE")
    engine.send(DISABLE, intent.identity())
    engine.misses(intent, GERMAN, lang="de-DE")
    engine.send(ENABLE, intent.identity())
    engine.matches(intent, ZEBRA)
    engine.matches(intent, GERMAN, lang="de-DE")


@pytest.mark.clause("INTENT-4/8.5/repeat-toggle-is-no-op")
def test_toggles_are_not_counted(engine):
    intent = engine.teach(ZEBRA)

    for topic in (DISABLE, DISABLE, ENABLE):
        engine.send(topic, intent.identity())
    engine.matches(intent, ZEBRA)
    for topic in (ENABLE, ENABLE, DISABLE):
        engine.send(topic, intent.identity())
    engine.misses(intent, ZEBRA)


@pytest.mark.clause("INTENT-4/8.5/repeat-toggle-is-no-op")
@pytest.mark.engines("keyword")
def test_enabling_an_enabled_intent_does_not_lift_a_blacklisting(engine):
    intent = working(engine)
    engine.say(ZEBRA, blacklisted_intents=[intent.topic])
    if engine.say(ZEBRA).all(intent.topic):
        probes.guard("stored-blacklist", "the default session does not keep its blacklist")

    engine.send(ENABLE, intent.identity())

    engine.misses(intent, ZEBRA)


@pytest.mark.clause("INTENT-4/8.5/unknown-toggle-is-no-op")
def test_a_disable_ahead_of_the_registration_is_forgotten(engine):
    engine.send(DISABLE, Intent(engine.skill_id, "go").identity())

    engine.matches(engine.teach(ZEBRA, "go"), ZEBRA)


@pytest.mark.clause("INTENT-4/11.2/every-session-inherits-default")
def test_default_intents_match_in_any_session(engine):
    intent = engine.teach(ZEBRA)
    engine.teach(HATCH, "other", session_id="attic")

    engine.matches(intent, ZEBRA, session_id="attic")
    engine.matches(intent, ZEBRA, session_id="cellar")


@pytest.mark.clause("INTENT-4/11.2/session-intents-stay-in-session")
def test_a_sessions_intent_matches_nowhere_else(engine):
    private = engine.teach(HATCH, "private", session_id="attic")
    working(engine)

    engine.misses(private, HATCH, session_id="cellar")
    engine.misses(private, HATCH)


@pytest.mark.clause("INTENT-4/11.3/plugin-deregister-is-session-scoped")
def test_a_session_cannot_remove_a_default_intent(engine):
    intent = engine.teach(ZEBRA)

    engine.send(DEREGISTER, intent.identity(), session_id="attic")
    engine.send(DEREGISTER_SKILL, {"skill_id": intent.skill_id}, session_id="attic")

    engine.matches(intent, ZEBRA)


@pytest.mark.clause("INTENT-4/11.3/plugin-toggle-is-session-scoped")
def test_a_session_cannot_disable_it_for_others(engine):
    intent = engine.teach(ZEBRA)

    engine.send(DISABLE, intent.identity(), session_id="attic")

    engine.matches(intent, ZEBRA)
    engine.matches(intent, ZEBRA, session_id="cellar")
