"""Each engine, addressed as skills did before INTENT-4."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.dialects.registrations import LEGACY, SPEC, TOPICS, of_phrase

one_session = pytest.mark.one_session("The older topics know no session; two tests show it.")

ZEBRA = "feed my zebra"
HATCH = "open that hatch"


@pytest.fixture(autouse=True)
def _in_the_legacy_dialect(engine):
    engine.dialect = LEGACY


@pytest.mark.clause("LEGACY-INTENTS/register/becomes-matchable")
@pytest.mark.engine_variants(judges_matching=True)
def test_each_phrase_reaches_its_own_intent(engine):
    feed, unlock = engine.teach(ZEBRA, "feed"), engine.teach(HATCH, "unlock")

    engine.matches(feed, ZEBRA)
    engine.matches(unlock, HATCH)


@pytest.mark.engines("template")
@pytest.mark.clause("LEGACY-INTENTS/register/templates-from-a-file")
@one_session
@pytest.mark.engine_variants
def test_templates_are_read_from_the_named_file(core, engine):
    path = core.folder / "feed.intent"
    path.write_text(f"{ZEBRA}\n")

    engine.matches(engine.register(file_name=str(path)), ZEBRA)


@pytest.mark.clause("LEGACY-INTENTS/register/both-dialects-dispatch-once")
@one_session
@pytest.mark.engine_variants
def test_an_intent_in_both_dialects_is_one_intent(engine):
    if not engine.listens_to(TOPICS[engine.method]):
        probes.guard("both-dialects", f"{engine.plugin_id} hears only the older topics")
    intent = engine.teach(ZEBRA)
    engine.teach(ZEBRA, dialect=SPEC)

    engine.say(ZEBRA).one(intent.topic)
    engine.remove(intent)
    engine.misses(intent, ZEBRA)


@pytest.mark.clause("LEGACY-INTENTS/detach/intent-removed")
@pytest.mark.engine_variants
def test_detach_intent_removes_that_intent_alone(engine):
    gone, kept = engine.teach(ZEBRA, "feed"), engine.teach(HATCH, "feed_later")
    engine.matches(gone, ZEBRA)

    engine.remove(gone)

    engine.misses(gone, ZEBRA)
    engine.matches(kept, HATCH)


@pytest.mark.clause("LEGACY-INTENTS/detach/intent-removed")
@one_session
@pytest.mark.engine_variants
def test_detach_intent_spares_another_skills_intent_of_that_name(engine):
    gone = engine.teach(ZEBRA)
    kept = engine.register(skill_id="other.test", **of_phrase(engine.method, HATCH, "theirs"))

    engine.remove(gone)

    engine.matches(kept, HATCH)


@pytest.mark.clause("LEGACY-INTENTS/detach/skill-removed")
@one_session
@pytest.mark.engine_variants
def test_detach_skill_removes_that_skill_alone(engine):
    gone, kept = engine.teach(ZEBRA, "feed"), engine.teach(HATCH, "unlock", skill_id="other.test")
    engine.matches(gone, ZEBRA)

    engine.send("detach_skill", {"skill_id": gone.skill_id})

    engine.misses(gone, ZEBRA)
    engine.matches(kept, HATCH)
