"""Several gates, slots and entries at once, where each in turn is the one that decides."""

import time

import pytest

from thalovant_conformance.drivers.components.engines import dispatch_topic
from thalovant_conformance.drivers.components.intent_context import (
    FUTURE,
    PAST,
    entries,
    entry,
    need_context_support,
)
from thalovant_conformance.drivers.dialects.outcomes import slots
from thalovant_conformance.drivers.dialects.registrations import TEMPLATE, TOPICS, Intent

clause = pytest.mark.clause
needs_manifest = pytest.mark.needs("module:ovos_core.intent_services.dispatcher")
pytestmark = [
    pytest.mark.needs("session:intent_context"),
    pytest.mark.one_session("each question has its own entries, which `default` would merge"),
]

PHRASE = "feed my zebra"
GATES = ["a", {"key": "b", "scope": "shared"}, {"key": "c", "scope": "private"}]
LIVE = [entry(), entry("", turns_remaining=1), entry("x", expires_at=FUTURE, turns_remaining=None)]
DEAD = [entry("x", expires_at=PAST, turns_remaining=5), entry(expires_at=FUTURE, turns_remaining=0)]


def gate_keys(owner):
    return [f"{owner}:a", "b", f"{owner}:c"]


def is_reported(engine, intent, context):
    match = engine.ask(PHRASE, intent_context=context, session_id=engine.core.fresh("room"))
    return dispatch_topic(match) == intent.topic


def claim_of_a_registered_intent(core, found, **fields):
    claim = core.skill().handles("feed", slots=found)
    core.use_pipeline(core.stage(claim))
    samples = ["feed {animal} with {food} at {place}"]
    payload = Intent(claim.skill_id, claim.intent).identity(lang="en-US", samples=samples, **fields)
    core.emit(TOPICS[TEMPLATE], payload, skill_id=claim.skill_id, session={"session_id": "default"})
    return claim


@clause("CONTEXT-1/6/all-required-entries-live")
def test_one_dead_entry_in_any_place_shuts_the_gate(engine):
    need_context_support(engine.plugin)
    intent = engine.teach(PHRASE, requires_context=GATES)
    live = dict(zip(gate_keys(engine.skill_id), LIVE, strict=True))

    assert is_reported(engine, intent, live)
    for key in live:
        for dead in DEAD:
            assert not is_reported(engine, intent, {**live, key: dead}), (key, dead)


@clause("CONTEXT-1/6.1/any-excluded-entry-blocks")
def test_one_live_entry_in_any_place_among_dead_ones_blocks(engine):
    need_context_support(engine.plugin)
    intent = engine.teach(PHRASE, excludes_context=GATES)
    dead = dict.fromkeys(gate_keys(engine.skill_id), DEAD[0])

    assert is_reported(engine, intent, {})
    for key, live in zip(dead, LIVE, strict=True):
        assert not is_reported(engine, intent, {**dead, key: live}), key


@clause("CONTEXT-1/7/context-value-fills-slot")
@pytest.mark.engines("template")
def test_shared_value_fills_the_slot_whose_private_entry_is_spent(engine):
    need_context_support(engine.plugin)
    intent = engine.register(samples=[PHRASE, "give {food} to the zebra at {place}"])
    context = {
        f"{engine.skill_id}:place": entry("barn", turns_remaining=0),
        "place": entry("field", expires_at=FUTURE),
    }

    match = engine.ask(PHRASE, intent_context=context)

    assert (dispatch_topic(match), match.match_data.get("place")) == (intent.topic, "field")


@clause("CONTEXT-1/4/prune-before-matching")
def test_each_dead_entry_is_pruned_up_to_the_present_instant(core):
    stage = core.stage()
    core.start()
    now = time.time()
    live = {"soon": entry(expires_at=now + 30), "last": entry(turns_remaining=1)}
    dead = {"now": entry(expires_at=now), "overdrawn": entry(turns_remaining=-1)}
    mixed = {"a": DEAD[0], **live, "b.test:b": DEAD[1], "plain": entry(), **dead}

    offered = entries(core.say("hello", intent_context=mixed).one(stage.asked))

    assert sorted(offered) == ["last", "plain", "soon"]


@clause("CONTEXT-1/4/decrement-after-match")
def test_counters_behind_entries_without_one_each_lose_a_turn(core, handled_by):
    handled_by()
    counts = {"a": None, "b": 5, "c.test:c": None, "d.test:d": 2}
    sent = {key: entry("x", expires_at=FUTURE, turns_remaining=n) for key, n in counts.items()}

    found = entries(core.say("go", intent_context=sent).end)

    assert [found.get(key, {}).get("turns_remaining") for key in ("b", "d.test:d")] == [4, 1]


@clause("CONTEXT-1/4.2/inbound-context-used-as-given")
@needs_manifest
def test_entries_of_any_live_kind_get_a_gated_match_dispatched(core):
    claim = claim_of_a_registered_intent(core, {}, requires_context=GATES, slots=["a", "b", "c"])

    for live in LIVE:
        context = dict.fromkeys(gate_keys(claim.skill_id), live)

        assert core.say(PHRASE, intent_context=context).all(claim.topic), live


@clause("PIPELINE-1/4.3/slots-forwarded-uninterpreted")
@needs_manifest
def test_entries_that_only_open_gates_are_not_added_to_the_slots(core):
    found = {"animal": "zebra", "food": "hay"}
    gates = ["hungry", "animal", "place", {"key": "food", "scope": "shared"}]
    claim = claim_of_a_registered_intent(
        core, found, requires_context=gates, slots=["animal", "food", "place"]
    )
    own = {"hungry": entry("very"), "animal": entry("horse"), "place": entry()}
    context = {f"{claim.skill_id}:{key}": value for key, value in own.items()}

    trace = core.say(PHRASE, intent_context={**context, "food": entry("oats")})

    given = slots(trace.one(claim.topic))
    assert {name: given[name] for name in (*own, *found) if name in given} == found
