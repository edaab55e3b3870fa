"""Entries that are not alone in their map, and removals that no orchestrator helps along."""

import time
from dataclasses import replace

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.skill import ScriptedSkill
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.engines import dispatch_topic
from thalovant_conformance.drivers.components.intent_context import (
    FUTURE,
    PAST,
    entries,
    entry,
    need_context_support,
)
from thalovant_conformance.drivers.dialects.outcomes import speeches
from thalovant_conformance.drivers.dialects.polls import first
from thalovant_conformance.drivers.dialects.registrations import vocabulary

clause = pytest.mark.clause
pytestmark = pytest.mark.needs("session:intent_context")


@clause("CONTEXT-1/4/decrement-after-match")
def test_entry_that_a_match_adds_spares_no_other_its_turn(core, handled_by):
    counted = {"plain": entry(), "older": entry(turns_remaining=3)}
    handled_by(session_edits={"intent_context": {"new": entry(turns_remaining=3), **counted}})

    found = entries(core.say("go", intent_context=counted).end)

    assert found.get("older") == entry(turns_remaining=2)


@clause("CONTEXT-1/4.1/engine-write-not-decremented")
def test_entry_that_a_match_files_under_a_second_key_keeps_its_count(core):
    skill = core.skill()
    claim, private = skill.handles("go"), f"{skill.id}:person"

    def promote(utterances, lang, message):
        match = replace(claim, session_edits={}).as_match(utterances, message)
        held = match.updated_session.intent_context
        held[private] = held["person"]
        return match

    core.stage(promote)

    trace = core.say("go", intent_context={"person": entry("Bob", turns_remaining=1)})

    assert entries(trace.end).get(private) == entry("Bob", turns_remaining=1)


@clause("CONTEXT-1/5.3/merge-null-removes-key")
@pytest.mark.one_session("only `default` is stored and merged")
def test_null_for_a_key_that_is_not_stored_removes_nothing(core):
    changes = {"never_set": None, "kept": entry("x")}

    trace = core.say("hello", session={"session_id": "default", "intent_context": changes})

    assert entries(trace.end) == {"kept": entry("x")}


@clause("CONTEXT-1/5.3/merge-null-removes-key")
@pytest.mark.one_session("only `default` is stored and merged")
def test_null_removes_a_flag_that_is_the_last_entry(core):
    def after(**changes):
        session = {"session_id": "default", "intent_context": changes}
        return entries(core.say("hello", session=session).end)

    assert after(flag=entry()) == {"flag": entry()}
    assert after(flag=None) == {}


@clause("CONTEXT-1/2/liveness-rule")
@pytest.mark.needs("module:ovos_spec_tools.context")
def test_expiry_is_judged_by_the_present_when_no_time_is_given():
    from ovos_spec_tools.context import is_live

    assert [call(is_live, entry("x", expires_at=at)) for at in (PAST, FUTURE)] == [False, True]


@clause("CONTEXT-1/2/liveness-rule")
def test_frame_view_of_a_session_has_the_live_entries_alone():
    from ovos_bus_client.session import Session

    context = {
        "live": entry("live", turns_remaining=1),
        "spent": entry("spent", turns_remaining=0),
        "expired": entry("expired", expires_at=PAST),
    }
    session = Session.deserialize({"session_id": "hall", "intent_context": context})
    view = getattr(session, "context", None)

    shown = sorted(entity["key"] for entity in call(view.get_context)) if view else []

    if not shown:
        probes.guard("feature:context-view", "Session.context is no view of intent_context")
    assert shown == ["live"]


def misshapen(found):
    return [
        key
        for key, item in found.items()
        if not {"value"} <= set(item) <= {"value", "expires_at", "turns_remaining"}
    ]


@clause("CONTEXT-1/2/entry-shape")
@pytest.mark.one_session("either kind is read by the same code")
def test_entry_made_from_an_older_clients_frame_has_its_shape(core):
    entity = {"key": "Bob", "data": [["Bob", "person"]], "confidence": 1.0, "origin": ""}
    frames = [[{"entities": [entity], "metadata": {}}, time.time()]]
    session = {"session_id": core.session_id, "context": {"timeout": 3600, "frame_stack": frames}}

    assert misshapen(entries(core.say("hello", session=session).end)) == []


@clause("CONTEXT-1/2/entry-shape")
@pytest.mark.engines("keyword")
@pytest.mark.one_session("on `default` the engine writes to the store")
def test_capture_that_an_engine_promotes_has_its_shape(core, engine):
    core.configure({"context": {"greedy": True}})
    intent = engine.register(required=[vocabulary("animal", "zebra")])

    # The second capture overwrites the first.
    for _ in range(2):
        assert misshapen(entries(engine.matches(intent, "zebra", session_id="default"))) == []


@clause("CONTEXT-1/5.3/forward-carries-write-as-of-derivation")
@pytest.mark.one_session("with no core, nothing stores what arrives on `default`")
def test_speech_after_a_removal_lacks_that_entry_alone(bench):
    def handler(dispatch):
        skill.shell.remove_context("never_set")
        skill.shell.remove_context("milk")
        skill.shell.remove_cross_skill_context("room")
        skill.shell.speak("done")

    skill = ScriptedSkill(bench)
    claim = skill.handles("go", handler)
    context = {key: entry("x") for key in ("milk", "room", f"{skill.id}:milk", f"{skill.id}:room")}

    trace = bench.emit(claim.topic, session={"session_id": "hall", "intent_context": context})

    assert set(entries(first(speeches(trace), "speech"))) == {"milk", f"{skill.id}:room"}


@clause("CONTEXT-1/7/context-value-fills-slot")
@pytest.mark.engines("template")
@pytest.mark.one_session("each question has its own entries, which `default` would merge")
def test_each_open_slot_takes_its_own_live_value(engine):
    need_context_support(engine.plugin)
    said = "book my usual trip"
    intent = engine.register(samples=[said, "book a trip from {start} to {goal} for {who}"])
    own = engine.skill_id
    context = {
        f"{own}:start": entry("Oslo"),
        f"{own}:goal": entry("Nowhere", expires_at=PAST),
        "goal": entry("Lima"),
        "who": entry("Bob"),
    }

    match = engine.ask(said, intent_context=context)

    assert dispatch_topic(match) == intent.topic
    filled = [match.match_data.get(slot) for slot in ("start", "goal", "who")]
    assert filled == ["Oslo", "Lima", "Bob"]
