"""Matches that the orchestrator checks against what was registered, and has to let through."""

import pytest

from thalovant_conformance.drivers.components.intent_context import PAST, entry
from thalovant_conformance.drivers.core import PADACIOSO
from thalovant_conformance.drivers.dialects.registrations import TEMPLATE, TOPICS, Intent, of_phrase

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The manifest is read alike for each id.")

SAID = "feed my zebra"


def register(core, intent, lang="en-US", under="default", **fields):
    payload = intent.identity(lang=lang, **of_phrase(TEMPLATE, SAID), **fields)
    core.emit(TOPICS[TEMPLATE], payload, skill_id=intent.skill_id, session={"session_id": under})


@pytest.fixture
def feed(core):
    claim = core.skill().handles("feed")
    core.use_pipeline(core.stage(claim))
    return Intent(claim.skill_id, claim.intent)


@clause("PIPELINE-1/6.2/first-surviving-match-wins")
@pytest.mark.needs("session:intent_context")
def test_match_whose_gates_are_open_is_dispatched(core, feed):
    requires = ["hungry", {"key": "zoo", "scope": "shared"}, {"key": "awake", "scope": "private"}]
    excludes = ["fed", "ill", {"key": "closed", "scope": "shared"}]
    register(core, feed, requires_context=requires, excludes_context=excludes)
    own = {
        "hungry": entry(),
        "awake": entry("yes"),
        "fed": entry(expires_at=PAST),
        "closed": entry(),
    }
    context = {f"{feed.skill_id}:{key}": value for key, value in own.items()}

    trace = core.say(SAID, intent_context={**context, "zoo": entry(), "ill": entry()})

    trace.one(feed.topic)


@clause("PIPELINE-1/6.2/first-surviving-match-wins")
def test_demands_of_other_registrations_do_not_bind_a_match(core, feed):
    demands = {"required_slots": ["animal"], "requires_context": ["hungry"]}
    register(core, Intent("other.test", feed.name), **demands)
    register(core, Intent(feed.skill_id, "other"), **demands)
    register(core, feed, lang="de-DE", **demands)
    register(core, feed, under="elsewhere", **demands)
    register(core, feed)

    core.say(SAID).one(feed.topic)


@clause("PIPELINE-1/6.2/missing-required-slot-is-a-decline")
@pytest.mark.needs("module:ovos_core.intent_services.manifest")
def test_required_slot_is_found_behind_other_registrations(core, feed):
    register(core, Intent("other.test", feed.name))
    register(core, feed, lang="de-DE")
    register(core, feed, under=core.session_id, required_slots=["animal"])

    core.say(SAID, session_id="elsewhere").one(feed.topic)
    core.say(SAID).none(feed.topic)


@clause("PIPELINE-1/6.2/missing-required-slot-is-a-decline")
@pytest.mark.needs("module:ovos_core.intent_services.manifest", "padacioso")
def test_required_slot_binds_a_match_in_a_near_language(core):
    core.use_pipeline(f"{PADACIOSO}-high")
    claim = core.skill().handles("feed")
    samples = [SAID, f"{SAID} with {{food}}"]
    payload = Intent(claim.skill_id, claim.intent).identity(
        lang="en-US", samples=samples, required_slots=["food"]
    )
    core.emit(TOPICS[TEMPLATE], payload, skill_id=claim.skill_id, session={"session_id": "default"})

    def is_dispatched(said, lang):
        return bool(core.say(said, lang=lang).all(claim.topic))

    assert is_dispatched(f"{SAID} with hay", "en-US")
    assert [lang for lang in ("en-US", "en-GB") if is_dispatched(SAID, lang)] == []


@clause("PIPELINE-1/4.1/utterance-forwarded-verbatim")
@pytest.mark.needs("session:intent_context")
def test_slot_that_context_fills_does_not_replace_the_utterance(core, feed):
    wanted = {"requires_context": ["utterance"], "slots": ["utterance"]}
    register(core, feed, **wanted)

    trace = core.say(SAID, intent_context={f"{feed.skill_id}:utterance": entry("an old one")})

    assert trace.one(feed.topic).data["utterance"] == SAID


@clause("PIPELINE-1/9.5/exactly-one-end-marker")
@pytest.mark.needs("module:ovos_core.intent_services.dispatcher")
def test_turn_ends_though_the_gates_of_its_match_are_malformed(core, feed):
    for gate in ("requires_context", "excludes_context"):
        register(core, feed, **{gate: [{"scope": "shared"}, 7]})

        core.say(SAID).one("ovos.utterance.handled")
