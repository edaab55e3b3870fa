"""Entries whose keys look alike, and what a write to one of them does to the rest."""

import time

import pytest
from ovos_bus_client.session import Session

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.intent_context import (
    FUTURE,
    entries,
    entry,
    need_parameter,
)
from thalovant_conformance.drivers.components.sessions import unless_refused

clause = pytest.mark.clause
pytestmark = pytest.mark.needs("session:intent_context")

OWNER = "tea-room_2.test"


def entries_after_an_order(core, promotion, context):
    """A round on `default` in which Adapt captures two keywords of a real skill."""
    from ovos_workshop.intents import IntentBuilder
    from ovos_workshop.skills import OVOSSkill

    core.configure({"context": promotion})
    core.use_pipeline("ovos-adapt-pipeline-plugin-low")
    files = {"en-US/Drink.voc": "coffee", "en-US/Size.voc": "large"}
    skill = core.load(OVOSSkill, skill_id=OWNER, files=files)
    order = IntentBuilder("order").require("Drink").require("Size")
    core.do(lambda: skill.register_intent(order, lambda message: core.note("@ordered")))

    trace = core.say("large coffee", session_id="default", intent_context=context)

    trace.one("@ordered")
    return entries(trace.end)


@clause("CONTEXT-1/3/private-entry-never-written-bare")
@pytest.mark.needs("ovos-adapt-parser")
@pytest.mark.one_session("on `default` the engine writes to the store")
@pytest.mark.parametrize(
    "promotion",
    [{"greedy": True}, {"keywords": ["tea_room_2_testDrink", "tea_room_2_testSize"]}],
    ids=["greedy", "listed"],
)
def test_capture_that_renews_a_private_entry_is_not_stored_bare(core, promotion):
    context = {
        "other.test:Drink": entry("milk"),
        f"{OWNER}:Drink": entry("tea"),
        f"{OWNER}:Size": entry("small", expires_at=FUTURE),
    }

    found = entries_after_an_order(core, promotion, context)

    assert [key for key in found if ":" not in key and "room" in key] == []


@clause("CONTEXT-1/5.1/private-entry-under-matched-skill")
@pytest.mark.needs("ovos-adapt-parser")
@pytest.mark.one_session("on `default` the engine writes to the store")
def test_capture_spares_a_like_named_skill_when_both_have_the_entry(core):
    theirs = "tea_room_2.test:Drink"
    context = {theirs: entry("milk"), f"{OWNER}:Drink": entry("tea")}

    assert entries_after_an_order(core, {"greedy": True}, context).get(theirs) == entry("milk")


@clause("CONTEXT-1/3/private-entry-never-written-bare")
@pytest.mark.one_session("it builds a session of its own")
def test_private_write_that_names_no_owner_is_not_stored_bare(bench):
    if not hasattr(Session, "set_intent_context"):
        probes.guard("method:set_intent_context", "a session has no set_intent_context")
    bench.start()
    session = Session("room")

    session.set_intent_context("milk", "oat", scope="private", owner_id="a.test")
    unless_refused(lambda: session.set_intent_context("size", "large", scope="private"))

    keys = list(call(session.serialize).get("intent_context", {}))
    assert keys
    assert [key for key in keys if ":" not in str(key)] == []


def neighbours(skill):
    """Namesakes of the skill's `milk`, and another entry of its own."""
    return {
        "milk": entry("cow"),
        "other.test:milk": entry("oat", expires_at=FUTURE),
        f"{skill.id}:milkshake": entry("oat"),
        f"{skill.id}:flag": entry(),
    }


def among(found, wanted):
    return {key: found.get(key) for key in wanted}


@clause("CONTEXT-1/5.3/handler-writes-its-session-copy")
def test_each_write_and_removal_reaches_its_own_entry_alone(core, handled_by):
    def handler(shell, dispatch):
        if (word := dispatch.data["utterance"]) == "forget":
            shell.remove_context("milk")
        else:
            shell.set_context("milk", word)

    skill = handled_by(handler)
    rest = neighbours(skill)

    turns = [core.say("oat", intent_context=rest)]
    turns += [core.say_next(word) for word in ("oat", "soy", "forget", "forget")]

    found = [entries(turn.end) for turn in turns]
    values = [each.get(f"{skill.id}:milk", {}).get("value") for each in found]
    assert values == ["oat", "oat", "soy", None, None]
    assert [among(each, rest) for each in found] == [rest] * len(turns)


@clause("CONTEXT-1/5.3/handler-writes-its-session-copy")
def test_removed_value_survives_under_no_other_key(core, handled_by):
    def handler(shell, dispatch):
        if (word := dispatch.data["utterance"]) == "forget":
            shell.remove_context("milk")
        elif word != "nothing":
            shell.set_context("milk", word)

    handled_by(handler)
    assert entries(core.say("oat").end)
    for word in ("soy", "forget"):
        core.say_next(word)

    assert entries(core.say_next("nothing").end) == {}


@clause("CONTEXT-1/5.3/write-time-default-from-writer-config")
@pytest.mark.parametrize("minutes", [0.5, 7])
def test_renewed_entries_get_the_configured_lifetime_afresh(core, handled_by, minutes):
    from ovos_workshop.skills import OVOSSkill

    def handler(shell, dispatch):
        shell.set_context("milk", dispatch.data["utterance"])
        shell.set_cross_skill_context("person", "Bob")

    need_parameter(OVOSSkill.set_context, "expires_at")
    core.configure({"context": {"timeout": minutes}})
    skill = handled_by(handler)
    core.say("oat")
    core.elapse(20)

    found = entries(core.say_next("soy").end)

    ends = [found.get(key, {}).get("expires_at") for key in (f"{skill.id}:milk", "person")]
    assert ends == pytest.approx([time.time() + minutes * 60] * 2, abs=5)


@clause("CONTEXT-1/8/inbound-context-read-only")
@pytest.mark.parametrize(
    "settings",
    [{}, {"timeout": 0}, {"timeout": 1, "greedy": True, "max_frames": 1}],
    ids=["shipped", "no-timeout", "one-frame"],
)
def test_entries_of_every_form_come_through_two_rounds_as_they_were(core, settings):
    core.configure({"context": settings})
    core.use_pipeline(core.stage())
    context = {
        "a.test:milk": entry("oat", expires_at=FUTURE),
        "a_testmilk": entry("oat", expires_at=FUTURE - 1),
        "a-test:milk": entry("soy"),
        "a.test:a_testsize": entry("large", expires_at=FUTURE),
        "a_testsize": entry("small"),
        "a.test:flag": entry(),
        "empty": entry(""),
        "timed_flag": entry(expires_at=int(FUTURE)),
    }

    turns = [core.say("hello", intent_context=context), core.say_next("hello")]

    assert [entries(turn.end) for turn in turns] == [context, context]
