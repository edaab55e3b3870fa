import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.stage import Claim
from thalovant_conformance.drivers.components import shipped_transformers
from thalovant_conformance.drivers.components.templates import SKILL_ID, filling, registering


@pytest.mark.clause("INTENT-2/4.3/blacklist-suppresses-intent")
@pytest.mark.engines("template")
def test_blacklisted_phrase_rules_out_even_a_sample(engine):
    samples = ["show me the good news", "show me the bad news"]
    intent = engine.register(samples=samples, blacklist=["bad news"])

    engine.matches(intent, "show me the good news")
    engine.misses(intent, "show me the bad news")


def need_suppression(engine, intent, barred, **options):
    """The limits of a blacklist can be judged only where it has an effect."""
    if engine.say(barred, **options).all(intent.topic):
        probes.guard("blacklist", f"{engine.plugin_id} lets a blacklisted sample through")


@pytest.mark.clause("INTENT-2/4.3/blacklist-needs-whole-adjacent-words")
@pytest.mark.engines("template")
def test_parts_of_words_and_scattered_words_do_not_count(engine):
    samples = ["show me the catalog", "show me the bad old news", "show me the news bad"]
    intent = engine.register(samples=[*samples, "show me the cat"], blacklist=["cat", "bad news"])
    need_suppression(engine, intent, "show me the cat")

    for said in samples:
        engine.matches(intent, said)


@pytest.mark.clause("INTENT-2/4.3/blacklist-needs-whole-adjacent-words")
@pytest.mark.engines("template")
def test_word_does_not_end_at_a_vowel_sign(engine):
    engine.core.configure({"secondary_langs": ["hi-IN"]})
    # "Show me art" and "show me tomorrow": the one word is the other with a vowel sign added.
    art, tomorrow = "मुझे कला दिखाओ", "मुझे कल दिखाओ"
    control = "मुझे पानी दिखाओ"
    intent = engine.register(samples=[art, tomorrow, control], blacklist=["कल"], lang="hi-IN")
    need_suppression(engine, intent, tomorrow, lang="hi-IN")

    engine.matches(intent, control, lang="hi-IN")
    engine.matches(intent, art, lang="hi-IN")


@pytest.mark.clause("INTENT-2/4.3/blacklist-scoped-to-its-intent")
@pytest.mark.engines("template")
@pytest.mark.engine_variants
def test_blacklist_leaves_other_intents_alone(engine):
    other = engine.teach("read out the news", "go_on")
    namesake = engine.teach("print all local news", skill_id=f"{engine.skill_id}.other")
    samples = ["feed my zebra", "feed my zebra news"]
    need_suppression(engine, engine.register(samples=samples, blacklist=["news"]), samples[1])

    engine.matches(other, "read out the news")
    engine.matches(namesake, "print all local news")


@pytest.mark.clause("INTENT-2/4.3/blacklist-scoped-to-its-intent")
@pytest.mark.engines("template")
def test_exclusion_leaves_another_skills_slot_alone(engine):
    samples = ["tell me how old {who} is"]
    other = engine.register(samples=samples, skill_id=f"{engine.skill_id}.other")
    filling(engine, other, "tell me how old ana is", "who")

    engine.register(samples=["feed a zebra for {who} now"], slot_blacklist={"who": ["he"]})

    assert engine.matches(other, "tell me how old he is").data["who"]


@pytest.mark.clause("INTENT-2/4.3/blacklist-scoped-to-its-intent")
@pytest.mark.engines("template")
def test_exclusion_leaves_the_slot_of_another_languages_intent_alone(engine):
    # The language is part of an intent's identity (INTENT-4 section 3.2).
    engine.core.configure({"secondary_langs": ["es-ES"]})
    said = "tell me how old ella is"
    engine.entity("who", ["ana", "ella"])
    intent = engine.register(samples=["tell me how old {who} is"], slot_blacklist={"who": ["he"]})
    filling(engine, intent, said, "who")

    engine.register(
        samples=["que edad tiene {who}"], slot_blacklist={"who": ["ella"]}, lang="es-ES"
    )

    dispatches = engine.say(said).all(intent.topic)
    if not dispatches:
        probes.guard("two-languages", f"{engine.plugin_id} keeps an intent in one language only")
    assert dispatches[0].data.get("who")


@pytest.mark.clause("INTENT-2/4.3/excluded-value-not-bound")
@pytest.mark.engines("template")
def test_excluded_value_leaves_the_slot_empty(engine):
    intent = engine.register(samples=["tell me how old {who} is"], slot_blacklist={"who": ["he"]})
    engine.entity("who", ["ana", "he"])
    filling(engine, intent, "tell me how old ana is", "who")

    dispatches = engine.say("tell me how old he is").all(intent.topic)

    assert [dispatch.data["who"] for dispatch in dispatches if dispatch.data.get("who")] == []


@pytest.mark.clause("INTENT-2/4.3/excluded-value-not-bound")
@pytest.mark.engines("template")
def test_exclusion_takes_whole_words(engine):
    intent = engine.register(samples=["tell me how old {who} is"], slot_blacklist={"who": ["he"]})
    engine.entity("who", ["ana", "helen"])
    filling(engine, intent, "tell me how old ana is", "who")

    assert engine.matches(intent, "tell me how old helen is").data["who"]


@pytest.mark.clause("INTENT-2/4.3/exclusion-binds-every-slot-writer")
@pytest.mark.parametrize("name", shipped_transformers.cases("intent"))
def test_transformer_does_not_fill_a_slot_with_an_excluded_value(core, name):
    shipped_transformers.enable(core, name)
    claim = Claim(SKILL_ID, "age")
    core.use_pipeline(core.stage(claim))
    files = {"age.intent": "how old is {who}", "who.entity": "helen\nthat person"}
    files["who.blacklist"] = "that person"
    registering(core, {f"en-US/{file}": text for file, text in files.items()})

    def filled(said):
        return core.say(said).one(claim.topic).data.get("who")

    if not filled("how old is helen"):
        probes.guard("slot-filling", f"the {name} transformer does not write this slot")
    assert filled("how old is that person") is None


@pytest.mark.clause("INTENT-2/4.3/exclusion-binds-every-slot-writer")
@pytest.mark.parametrize("name", shipped_transformers.cases("intent"))
def test_transformer_takes_the_exclusion_of_the_language_that_matched(core, name):
    shipped_transformers.enable(core, name)
    core.configure({"secondary_langs": ["en-GB"], "intents": {"multilingual_matching": True}})
    claim = Claim(SKILL_ID, "age")
    core.use_pipeline(core.stage(lambda _, lang, message: claim if lang == "en-GB" else None))
    files = {f"{lang}/age.intent": "how old is {who}" for lang in ("en-US", "en-GB")}
    registering(core, {**files, "en-GB/who.blacklist": "that bloke"})

    def filled(said):
        return [m.data["who"] for m in core.say(said).all(claim.topic) if m.data.get("who")]

    if not filled("how old is helen"):
        probes.guard("slot-filling", f"the {name} transformer does not write this slot")
    assert filled("how old is that bloke") == []


@pytest.mark.clause("INTENT-2/4.3/exclusion-binds-every-slot-writer")
@pytest.mark.engines("template")
def test_context_does_not_fill_a_slot_with_an_excluded_value(engine):
    # A sentence for each turn, since some engines cache the slots by sentence.
    samples = ["tell me how old {who} is", "tell me the age", "give me the age"]
    intent = engine.register(samples=samples, slot_blacklist={"who": ["he"]})

    def holding(value):
        return {f"{engine.skill_id}:who": {"value": value}, "who": {"value": value}}

    control = engine.say(samples[1], intent_context=holding("ana")).all(intent.topic)
    if [dispatch.data.get("who") for dispatch in control] != ["ana"]:
        probes.guard("context-fill", f"{engine.plugin_id} fills no slot from context")

    dispatches = engine.say(samples[2], intent_context=holding("he")).all(intent.topic)

    assert [dispatch.data["who"] for dispatch in dispatches if dispatch.data.get("who")] == []


@pytest.mark.clause("INTENT-2/4.5/no-keyword-suppresses-intent")
@pytest.mark.engines("template")
def test_intent_needs_one_of_its_keywords(engine):
    samples = ["show me the news", "show me the newsletter"]
    intent = engine.register(samples=samples, required_keywords=["news"])

    engine.matches(intent, "show me the news")
    engine.misses(intent, "show me the newsletter")
