"""The clauses that bind a pipeline plugin, on each intent engine."""

import re

import pytest

from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.matching import Match, leaves_session_alone, offer
from thalovant_conformance.drivers.dialects.registrations import KEYWORD, vocabulary

clause = pytest.mark.clause
needs = pytest.mark.needs

PHRASE, GIBBERISH = "feed the zebra", "xylophone wombat"
RESERVED = ["converse", "response", "stop", "fallback", "common_query"]

knows_registrations = needs("module:ovos_core.intent_services.manifest")


def claim_of(engine, said=PHRASE, **options):
    raw = engine.ask(said, **options)
    assert hasattr(raw, "skill_id"), f"expected a match for {said!r}, saw {raw!r}"
    return Match.of(raw)


def owner(raw):
    return getattr(raw, "match_type", raw)


@clause("PIPELINE-1/4/plugin-exposes-match")
@pytest.mark.one_session("the session plays no part in it")
def test_match_gives_a_match_or_none(engine):
    engine.teach(PHRASE)
    claim_of(engine)

    def match(said):
        message = engine.core.utterance(said)
        return engine.core.result_of(lambda: engine.plugin.match([said], "en-US", message))

    assert hasattr(call(match, PHRASE), "skill_id")
    answer = call(match, GIBBERISH)
    assert answer is None or hasattr(answer, "skill_id")


@clause("PIPELINE-1/4/plugin-accepts-candidate-list")
@pytest.mark.one_session("the session plays no part in it")
@pytest.mark.engine_variants
def test_candidates_come_in_any_number_and_order(engine):
    engine.teach(PHRASE)
    candidates = [PHRASE, "feet the zebra", GIBBERISH]

    claim_of(engine, candidates[:1])
    engine.ask(candidates)
    engine.ask(candidates[::-1])


@clause("PIPELINE-1/4/plugin-does-not-rederive-lang")
def test_given_language_outranks_the_sessions(engine):
    intent = engine.teach(PHRASE)
    german = dict.fromkeys(("lang", "stt_lang", "request_lang", "detected_lang"), "de-DE")

    assert owner(engine.ask(PHRASE, data={"lang": "en-US"}, **german)) == intent.topic


@clause("PIPELINE-1/4.1/match-has-required-fields")
@pytest.mark.one_session("the session plays no part in it")
def test_match_has_the_required_fields(engine):
    engine.teach(PHRASE)

    match = claim_of(engine)

    for name in (match.skill_id, match.intent_name):
        assert re.fullmatch("[^:]+", name or "")
    assert match.utterance
    assert isinstance(match.lang, str), "the match has no lang"
    assert all(isinstance(part, str) for slot in match.slots.items() for part in slot)


@clause("PIPELINE-1/4.1/match-declares-lang")
@pytest.mark.one_session("the session plays no part in it")
def test_match_declares_its_language(engine):
    engine.teach(PHRASE)

    assert claim_of(engine).lang in ("en", "en-US")


@clause("PIPELINE-1/4.1/match-utterance-is-a-candidate")
@pytest.mark.one_session("the session plays no part in it")
def test_matchs_utterance_is_a_candidate(engine):
    engine.teach(PHRASE)

    assert claim_of(engine).utterance == PHRASE
    candidates = ["Feed the  Zebra", GIBBERISH]
    for order in (candidates, candidates[::-1]):
        match = engine.ask(order)
        assert match is None or match.utterance in candidates


@clause("PIPELINE-1/4.1/uncertain-plugin-declines")
@pytest.mark.one_session("the session plays no part in it")
@pytest.mark.engine_variants
def test_most_confident_tier_declines_gibberish(core, engine):
    engine.teach(PHRASE)
    claim_of(engine)

    assert offer(core, engine.stages[0], GIBBERISH) is None


@clause("PIPELINE-1/4.2/no-in-place-mutation")
def test_engine_leaves_the_session_alone(core, engine):
    engine.teach(PHRASE)
    claim_of(engine)

    for stage in engine.stages:
        for said in (PHRASE, GIBBERISH):
            assert leaves_session_alone(core, stage, said) is True


@clause("PIPELINE-1/4.3/slot-keys-are-registered-names")
@pytest.mark.one_session("the session plays no part in it")
def test_slots_have_only_registered_names(engine):
    if engine.method == KEYWORD:
        words = {"required": [vocabulary("verb", PHRASE)], "optional": [vocabulary("food", "hay")]}
        engine.register(**words, one_of=[], excluded=[])
    else:
        engine.register(samples=[PHRASE, PHRASE + " some {food}"], blacklist=[])

    bare, filled = claim_of(engine), engine.ask(f"{PHRASE} some hay")

    # Whether an engine can fill a slot is INTENT-3's business.
    keys = {*bare.slots, *(Match.of(filled).slots if filled else ())}
    assert sorted(keys - {"verb", "food"}) == []


@clause("PIPELINE-1/5.3/plugin-avoids-denied-skill")
def test_engine_avoids_a_denied_skill(engine):
    intent = engine.teach(PHRASE)

    assert owner(engine.ask(PHRASE)) == intent.topic
    assert owner(engine.ask(PHRASE, blacklisted_skills=[intent.skill_id])) != intent.topic


@clause("PIPELINE-1/5.4/plugin-avoids-denied-intent")
def test_engine_avoids_a_denied_intent(engine):
    intent = engine.teach(PHRASE)

    assert owner(engine.ask(PHRASE)) == intent.topic
    assert owner(engine.ask(PHRASE, blacklisted_intents=[intent.topic])) != intent.topic


@clause("PIPELINE-1/5.4/bare-entry-not-broadened")
@pytest.mark.one_session("an engine compares the entries of either kind's list alike")
@pytest.mark.engine_variants
def test_engine_takes_no_bare_name_for_a_denial(engine):
    intent = engine.teach(PHRASE)

    assert owner(engine.ask(PHRASE, blacklisted_intents=[intent.name])) == intent.topic


@clause("PIPELINE-1/4.4/plugin-tolerates-discarded-match")
@pytest.mark.one_session("the session plays no part in it")
def test_discarded_match_does_no_harm(engine):
    intent = engine.teach(PHRASE)

    claim_of(engine)

    engine.matches(intent, PHRASE)


@clause("PIPELINE-1/6.2/engine-enforces-required-slots")
@knows_registrations
@pytest.mark.engines("template")
@pytest.mark.one_session("the session plays no part in it")
def test_engine_withholds_a_match_that_lacks_a_required_slot(engine):
    samples = ["play some loud music", "play some loud music by {artist}"]
    intent = engine.register(samples=samples, blacklist=[])
    assert owner(engine.ask(samples[0])) == intent.topic, "unmatched even with no required slot"
    engine.remove(intent)

    engine.register(samples=samples, blacklist=[], required_slots=["artist"])

    assert owner(engine.ask(samples[0])) != intent.topic


@clause("PIPELINE-1/7.3/plugin-ignores-reserved-registration")
@pytest.mark.one_session("the session plays no part in it")
def test_engine_does_not_index_reserved_names(engine):
    phrases = ["paint a fence", "open the cellar", "water my roses", "count sheep", "bake bread"]
    control = engine.teach(PHRASE)
    taught = {engine.teach(p, name).topic: p for name, p in zip(RESERVED, phrases, strict=True)}

    assert owner(engine.ask(PHRASE)) == control.topic
    assert [topic for topic, phrase in taught.items() if owner(engine.ask(phrase)) == topic] == []


@clause("PIPELINE-1/10/plugin-answers-intent-query")
@pytest.mark.one_session("the session plays no part in it")
def test_engine_reports_what_it_holds(core, engine):
    def held():
        query = f"ovos.pipeline.{engine.plugin_id}.intents.list"
        intents = core.emit(query).one(f"{query}.response").data["intents"]
        return [item["intent_name"] for item in intents if item["skill_id"] == engine.skill_id]

    intent = engine.teach(PHRASE)
    assert held() == [intent.name]
    engine.remove(intent)
    assert held() == []
