"""Gates and slot filling. Each engine is asked directly, since ovos-core checks gates again."""

import time

import pytest

from thalovant_conformance.drivers.components.engines import dispatch_topic
from thalovant_conformance.drivers.components.intent_context import (
    PAST,
    entries,
    entry,
    has_context_support,
    need_context_support,
)
from thalovant_conformance.drivers.dialects.registrations import KEYWORD, vocabulary

from ... import probes

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.needs("session:intent_context"),
    pytest.mark.one_session("each question has its own entries, which `default` would merge"),
]
context_aware = pytest.mark.usefixtures("context_support")

MATCH, NO_MATCH = True, False
PHRASE, GERMAN = "feed my zebra", "wasche unser fahrrad"
OPEN_QUESTION = "tell me the height"
DEAD = (entry("Bob", expires_at=PAST), entry("Bob", turns_remaining=0))


@pytest.fixture
def context_support(engine):
    need_context_support(engine.plugin)


def shared(key):
    return {"key": key, "scope": "shared"}


def flags(*keys):
    return {key: entry() for key in keys}


def answer(engine, said, context, **options):
    """In a session of its own unless told, so that no cache can stand in for the verdict."""
    options.setdefault("session_id", engine.core.fresh("room"))
    if context is not None:
        options["intent_context"] = context
    return engine.ask(said, **options)


def verdicts(engine, intent, *contexts, said=PHRASE, **options):
    """Whether the engine reports `intent`, for each context."""
    answers = [answer(engine, said, context, **options) for context in contexts]
    return [dispatch_topic(match) == intent.topic for match in answers]


def expect(engine, intent, *cases, said=PHRASE, **options):
    """Each case is a context, and whether the engine is to report `intent` in it."""
    found = verdicts(engine, intent, *(context for context, _ in cases), said=said, **options)
    wrong = [
        f"{'a match' if wanted else 'no match'} with the entries {sorted(context or ())}"
        for (context, wanted), seen in zip(cases, found, strict=True)
        if seen != wanted
    ]
    if wrong:
        pytest.fail(f"expected {', and '.join(wrong)}; the engine said otherwise of {said!r}")


def teach_height(engine, **gates):
    """An intent with a `person` slot, which `OPEN_QUESTION` leaves open."""
    if engine.method == KEYWORD:
        words = [vocabulary("height_words", OPEN_QUESTION)]
        people = [vocabulary("person", "alice")]
        return engine.register(required=words, optional=people, one_of=[], excluded=[], **gates)
    engine.entity("person", ["alice"])
    return engine.register(samples=[OPEN_QUESTION, f"{OPEN_QUESTION} of {{person}}"], **gates)


def slots(engine, intent, context, said=OPEN_QUESTION):
    match = answer(engine, said, context)
    assert dispatch_topic(match) == intent.topic, f"expected {said!r} to match"
    return match.match_data


def person(*question):
    """The slot's value, under whichever name and nesting the engine gives it."""
    found = slots(*question)
    named = {**found, **found.get("keywords", {})}
    values = [value for key, value in named.items() if key.endswith("person") and value]
    return next((v[0] if isinstance(v, list) else v for v in values), None)


def need_match(engine, gated, context):
    """An engine that drops the intent with or without its gate fails another clause."""
    if answer(engine, OPEN_QUESTION, context) is None:
        engine.remove(gated)
        teach_height(engine, name="ungated")
        assert answer(engine, OPEN_QUESTION, context) is None, "it matches only without its gate"
        probes.guard("context-values", f"{engine.plugin_id} matches nothing beside a live value")


@clause("CONTEXT-1/1.1/contexts-not-conflated")
def test_message_context_and_slots_are_not_entries(core):
    skill = core.skill()
    watcher = core.stage()
    core.stage(skill.handles("go", slots={"person": "Ann"}))

    trace = core.say("go", intent_context={"room": entry("hall")}, context={"colour": "red"})

    assert entries(trace.one(watcher.asked)) == entries(trace.end) == {"room": entry("hall")}
    assert "room" not in trace.end.context


@clause("CONTEXT-1/2/missing-map-is-empty")
def test_missing_map_is_read_as_empty(engine):
    needing = engine.teach(PHRASE, requires_context=["a"])
    shunning = engine.teach("paint that wall", "paint", excludes_context=["a"])

    expect(engine, shunning, (None, MATCH), ({}, MATCH), said="paint that wall")
    missing, empty = verdicts(engine, needing, None, {})
    assert missing == empty, "the engine tells a missing map from an empty one"


@clause("CONTEXT-1/2/missing-map-is-empty")
@pytest.mark.engines("keyword")
@context_aware
def test_map_taken_out_of_the_stacks_own_session_is_empty(engine):
    needing = engine.teach(PHRASE, requires_context=[shared("a")])
    expect(engine, needing, ({"a": entry("x")}, MATCH))
    engine.say("hello", intent_context={"a": entry("x")})
    session = engine.core.last_session()

    del session["intent_context"]

    expect(engine, needing, (None, NO_MATCH), session=session)


@clause("CONTEXT-1/2/engines-ignore-dead-entries")
@pytest.mark.engines("keyword")
@pytest.mark.engine_variants
def test_dead_private_entry_stands_in_for_no_required_word(engine):
    intent = engine.register(required=[vocabulary("height"), vocabulary("person", "alice")])
    engine.matches(intent, "height alice")

    dead = [{f"{engine.skill_id}:person": item} for item in DEAD]

    assert verdicts(engine, intent, *dead, said="height") == [NO_MATCH, NO_MATCH]


@clause("CONTEXT-1/2/engines-ignore-dead-entries")
@context_aware
def test_trial_match_that_is_repeated_after_the_expiry_finds_the_gate_shut(core, engine):
    intent = engine.teach(PHRASE, requires_context=[shared("a")])
    engine.say("hello")
    context = {"a": entry(expires_at=time.time() + 60)}

    def is_matched():
        session = {"session_id": "hall", "pipeline": engine.stages, "intent_context": context}
        question = {"utterance": PHRASE, "lang": "en-US"}
        trace = core.emit("intent.service.intent.get", question, session=session)
        found = trace.one("intent.service.intent.reply").data["intent"] or {}
        return found.get("intent_name") == intent.topic

    while_live = is_matched()
    core.elapse(61)

    assert [while_live, is_matched()] == [MATCH, NO_MATCH]


@clause("CONTEXT-1/2/engines-ignore-dead-entries")
@pytest.mark.engine_variants
def test_dead_entry_counts_as_no_entry(engine):
    needing = engine.teach(PHRASE, "feed", requires_context=[shared("person")])
    height = teach_height(engine, excludes_context=[shared("person")])
    dead = [{"person": item} for item in DEAD]

    assert [person(engine, height, context) for context in dead] == [None, None]
    found = verdicts(engine, needing, {}, *dead)
    assert len(set(found)) == 1, "the engine tells a dead entry from no entry"


@clause("CONTEXT-1/3.1/private-gate-reads-owner-key")
@context_aware
def test_private_gate_reads_the_owners_key_alone(engine):
    intent = engine.teach(PHRASE, requires_context=[{"key": "k", "scope": "private"}])

    own, others = flags(f"{engine.skill_id}:k"), flags("k", "other.test:k")

    expect(engine, intent, (own, MATCH), (others, NO_MATCH))


@clause("CONTEXT-1/3.1/shared-gate-reads-bare-key")
@context_aware
def test_shared_gate_reads_the_bare_key_alone(engine):
    intent = engine.teach(PHRASE, requires_context=[shared("k")])

    private = flags(f"{engine.skill_id}:k", "other.test:k")

    expect(engine, intent, (flags("k"), MATCH), (private, NO_MATCH))


@clause("CONTEXT-1/6/bare-declaration-is-private")
@context_aware
def test_plain_string_means_private_scope(engine):
    intent = engine.teach(PHRASE, requires_context=["a"], excludes_context=["b"])
    a, b = f"{engine.skill_id}:a", f"{engine.skill_id}:b"

    expect(engine, intent, (flags(a, "b"), MATCH), (flags("a"), NO_MATCH), (flags(a, b), NO_MATCH))


@clause(
    "CONTEXT-1/3.1/private-gate-reads-owner-key",
    "CONTEXT-1/3.1/shared-gate-reads-bare-key",
    "CONTEXT-1/6/bare-declaration-is-private",
)
def test_scopes_are_not_those_of_a_namesake_in_another_language(core, engine):
    core.configure({"secondary_langs": ["de-DE"]})
    need_context_support(engine.plugin)
    engine.skill_id = "zoo.test"
    gates = [{"key": "a", "scope": "private"}, "b", shared("c")]
    own, swapped = flags("zoo.test:a", "zoo.test:b", "c"), flags("a", "b", "zoo.test:c")
    intent = engine.teach(PHRASE, requires_context=gates)

    engine.teach(GERMAN, lang="de-DE", requires_context=[shared("a"), shared("b"), "c"])

    if verdicts(engine, intent, own | swapped) != [MATCH]:
        probes.guard("two-languages", f"{engine.plugin_id} keeps an intent in one language only")
    expect(engine, intent, (own, MATCH), (swapped, NO_MATCH))


@clause("CONTEXT-1/6/all-required-entries-live")
@context_aware
def test_every_required_entry_must_be_there(engine):
    intent = engine.teach(PHRASE, requires_context=[shared("a"), shared("b")])

    lacking = [(context, NO_MATCH) for context in (flags("a"), flags("b"), {})]

    expect(engine, intent, (flags("a", "b"), MATCH), *lacking)


@clause("CONTEXT-1/6.1/any-excluded-entry-blocks")
@context_aware
def test_any_excluded_entry_blocks(engine):
    intent = engine.teach(PHRASE, excludes_context=["a", shared("b")])

    private = flags(f"{engine.skill_id}:a")

    expect(engine, intent, ({}, MATCH), (private, NO_MATCH), (flags("b"), NO_MATCH))


@clause("CONTEXT-1/6.1/both-gates-apply-together")
@context_aware
def test_both_gates_apply(engine):
    intent = engine.teach(PHRASE, requires_context=[shared("a")], excludes_context=[shared("b")])

    barred = [(context, NO_MATCH) for context in (flags("a", "b"), flags("b"), {})]

    expect(engine, intent, (flags("a"), MATCH), *barred)


@clause(
    "CONTEXT-1/6/all-required-entries-live",
    "CONTEXT-1/6.1/any-excluded-entry-blocks",
    "CONTEXT-1/6.1/both-gates-apply-together",
)
def test_gates_outlast_an_ungated_namesake_in_another_language(core, engine):
    core.configure({"secondary_langs": ["de-DE"]})
    need_context_support(engine.plugin)
    intent = engine.teach(PHRASE, requires_context=[shared("a")], excludes_context=[shared("b")])

    engine.teach(GERMAN, lang="de-DE")

    if verdicts(engine, intent, flags("a")) != [MATCH]:
        probes.guard("two-languages", f"{engine.plugin_id} keeps an intent in one language only")
    expect(engine, intent, ({}, NO_MATCH), (flags("a", "b"), NO_MATCH))


@clause("CONTEXT-1/6/gates-use-pruned-snapshot")
@context_aware
def test_verdict_follows_each_calls_session(engine):
    intent = engine.teach(PHRASE, requires_context=[shared("a")], excludes_context=[shared("b")])

    cases = (flags("a"), MATCH), ({}, NO_MATCH), (flags("a", "b"), NO_MATCH), (flags("a"), MATCH)

    expect(engine, intent, *cases, session_id="hall")


@clause("CONTEXT-1/6/gates-use-pruned-snapshot")
@context_aware
def test_verdict_ignores_a_round_that_began_later(core, engine):
    core.session_id = "default"
    intent = engine.teach(PHRASE, excludes_context=[shared("b")])
    expect(engine, intent, (flags("a"), MATCH), session_id="default")

    def overlap():
        core.say("hello", intent_context=flags("b"))

    expect(engine, intent, (flags("a"), MATCH), session_id="default", meanwhile=overlap)


@clause("CONTEXT-1/6/no-declaration-no-precondition")
def test_missing_or_empty_lists_impose_nothing(engine):
    missing = engine.teach(PHRASE)
    empty = engine.teach("paint that wall", "paint", requires_context=[], excludes_context=[])

    expect(engine, missing, ({}, MATCH), (flags("a"), MATCH))
    expect(engine, empty, ({}, MATCH), (flags("a"), MATCH), said="paint that wall")


@clause("CONTEXT-1/6/no-declaration-no-precondition")
@context_aware
def test_replacement_without_gates_has_none(engine):
    engine.teach(PHRASE, requires_context=[shared("a")], excludes_context=[shared("b")])

    intent = engine.teach(PHRASE, requires_context=[])

    expect(engine, intent, ({}, MATCH), (flags("a", "b"), MATCH))


@clause("CONTEXT-1/6/gate-fields-do-not-break-registration")
@pytest.mark.engine_variants
def test_gated_intent_is_registered(engine):
    intent = engine.teach(PHRASE, requires_context=[shared("a")], excludes_context=["b"])
    ignored = [] if has_context_support(engine.plugin) else [{}, flags("a", f"{engine.skill_id}:b")]

    expect(engine, intent, *((context, MATCH) for context in (flags("a"), *ignored)))


@clause("CONTEXT-1/4.2/inbound-context-used-as-given")
def test_entry_on_a_never_seen_session_gets_a_gated_intent_dispatched(engine):
    intent = engine.teach(PHRASE, requires_context=[shared("a")])

    engine.matches(intent, PHRASE, intent_context=flags("a"))


@clause("CONTEXT-1/7/context-value-fills-slot")
@context_aware
def test_live_value_fills_the_slot_of_its_name(engine):
    intent = teach_height(engine)

    for key in ("person", f"{engine.skill_id}:person"):
        assert slots(engine, intent, {key: entry("Bob")}).get("person") == "Bob"


@clause("CONTEXT-1/7/fill-independent-of-gates")
@context_aware
@pytest.mark.engine_variants
def test_slot_is_filled_whatever_the_gates_say(engine):
    intent = teach_height(engine, requires_context=[shared("unrelated")])
    need_match(engine, intent, {"person": entry("Bob"), **flags("unrelated")})

    assert person(engine, intent, {"person": entry("Bob"), **flags("unrelated")}) == "Bob"


@clause("CONTEXT-1/7/fill-independent-of-gates")
@context_aware
@pytest.mark.engine_variants
def test_gate_on_the_slots_own_key_does_not_choose_its_value(engine):
    intent = teach_height(engine, requires_context=[shared("person")])
    context = {"person": entry("Bob"), f"{engine.skill_id}:person": entry("Ann")}
    need_match(engine, intent, context)

    assert person(engine, intent, context) == "Ann"


@clause("CONTEXT-1/7/candidate-offered-before-matching")
@pytest.mark.engines("keyword")
def test_live_value_stands_in_for_a_required_keyword(engine):
    words = [vocabulary("height_words", OPEN_QUESTION), vocabulary("person", "alice")]
    intent = engine.register(required=words, optional=[], one_of=[], excluded=[])

    expect(engine, intent, ({"person": entry("Bob")}, MATCH), ({}, NO_MATCH), said=OPEN_QUESTION)


@clause("CONTEXT-1/7/candidate-offered-before-matching")
@pytest.mark.engines("keyword")
def test_value_stands_in_though_another_language_lacks_the_keyword(core, engine):
    core.configure({"secondary_langs": ["de-DE"]})
    need_context_support(engine.plugin)
    words = [vocabulary("height_words", OPEN_QUESTION), vocabulary("person", "alice")]
    intent = engine.register(required=words)

    engine.teach(GERMAN, lang="de-DE")

    if verdicts(engine, intent, {}, said=f"{OPEN_QUESTION} alice") != [MATCH]:
        probes.guard("two-languages", f"{engine.plugin_id} keeps an intent in one language only")
    expect(engine, intent, ({"person": entry("Bob")}, MATCH), said=OPEN_QUESTION)


@clause("CONTEXT-1/7/private-entry-beats-shared")
@context_aware
def test_owners_private_value_outranks_the_shared_one(engine):
    intent = teach_height(engine)
    others = {"other.test:person": entry("Cy"), "person": entry("Bob")}

    assert person(engine, intent, {**others, f"{engine.skill_id}:person": entry("Ann")}) == "Ann"
    assert person(engine, intent, others) == "Bob"


@clause("CONTEXT-1/7/private-entry-beats-shared")
@context_aware
def test_owners_empty_value_outranks_the_shared_one_too(engine):
    intent = teach_height(engine)
    context = {"person": entry("Bob"), f"{engine.skill_id}:person": entry("")}

    assert person(engine, intent, context) is None


@clause("CONTEXT-1/7/flag-never-fills-slot")
@pytest.mark.engines("keyword")
def test_flag_stands_in_for_no_required_word(engine):
    intent = engine.register(required=[vocabulary("height"), vocabulary("person", "alice")])
    engine.matches(intent, "height alice")

    expect(engine, intent, (flags("person", f"{engine.skill_id}:person"), NO_MATCH), said="height")


@clause("CONTEXT-1/7/flag-never-fills-slot")
@pytest.mark.engine_variants
def test_flag_fills_no_slot(engine):
    intent = teach_height(engine)

    assert person(engine, intent, flags("person", f"{engine.skill_id}:person")) is None


@clause("CONTEXT-1/7/utterance-value-wins")
def test_value_that_the_user_said_wins(engine):
    intent, said = teach_height(engine), f"{OPEN_QUESTION} of alice"

    unaided = person(engine, intent, {}, said)
    if unaided is None:
        probes.guard("slot-filling", f"{engine.plugin_id} takes no value from the utterance")

    assert person(engine, intent, {"person": entry("Bob")}, said) == unaided


@clause("CONTEXT-1/7/utterance-value-wins")
@pytest.mark.engines("template")
@context_aware
def test_typed_value_that_the_user_said_wins(engine):
    said = "please boil five eggs"
    intent = engine.register(samples=["please boil {number:count} eggs"])
    typed = {"typed_slots": {"number": [{"span": [12, 16], "surface": "five", "value": 5}]}}

    def count(context):
        match = answer(engine, said, context, data=typed)
        return match.match_data.get("count") if dispatch_topic(match) == intent.topic else None

    if (unaided := count({})) is None:
        probes.guard("slot-filling", f"{engine.plugin_id} takes no value from the utterance")

    assert count({"count": entry("two")}) == unaided


@clause("CONTEXT-1/5.1/private-entry-under-matched-skill")
def test_match_writes_under_no_other_prefix(engine):
    sent = engine.matches(teach_height(engine), f"{OPEN_QUESTION} of alice")

    assert {key.partition(":")[0] for key in entries(sent) if ":" in key} <= {engine.skill_id}


@clause("CONTEXT-1/5.1/private-entry-under-matched-skill")
@pytest.mark.engines("keyword")
def test_promoted_capture_is_not_filed_under_a_skill_with_a_like_id(core, engine):
    core.configure({"context": {"greedy": True}})
    engine.skill_id = "ruler.test"
    intent, theirs = teach_height(engine), "ruler-test:person"
    session = {"session_id": "default", "intent_context": {theirs: entry("Cy")}}

    sent = engine.matches(intent, f"{OPEN_QUESTION} of alice", session=session)

    assert entries(sent)[theirs]["value"] == "Cy"


@clause("CONTEXT-1/5.1/plugin-leaves-shared-to-handler")
@pytest.mark.engines("keyword")
def test_capture_promoted_on_the_default_session_is_not_shared(core, engine):
    core.configure({"context": {"greedy": True}})
    engine.skill_id = "ruler.test"
    intent = teach_height(engine)

    sent = engine.matches(intent, f"{OPEN_QUESTION} of alice", session_id="default")

    assert sorted(key for key in entries(sent) if ":" not in key) == []


@clause("CONTEXT-1/5.1/plugin-leaves-shared-to-handler")
def test_match_writes_no_shared_entry(engine):
    sent = engine.matches(teach_height(engine), f"{OPEN_QUESTION} of alice")

    assert [key for key in entries(sent) if ":" not in key] == []
