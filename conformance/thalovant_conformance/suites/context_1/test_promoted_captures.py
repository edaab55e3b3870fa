"""A private entry after Adapt, as configured, has promoted a capture of the same name."""

import time

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.intent_context import entries

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.needs("session:intent_context", "ovos-adapt-parser"),
    pytest.mark.one_session("on `default` the engine writes to the store"),
    pytest.mark.in_process("its skill shares the core's store of sessions"),
]

OWNER = "lights.test"
KEY = f"{OWNER}:Room"


def register_the_older_way(core, verb):
    """Only then does Adapt also read the bare key that a skill's write leaves beside its own."""
    words = {verb: verb, **dict.fromkeys(("kitchen", "bedroom", "porch"), "Room")}
    for word, name in words.items():
        keyword = {"entity_value": word, "entity_type": f"lights_test{name}", "lang": "en-US"}
        core.emit("register_vocab", keyword, skill_id=OWNER)
    intent = {
        "name": f"{OWNER}:{verb}",
        "requires": [[f"lights_test{verb}"] * 2],
        "at_least_one": [],
        "optional": [["lights_testRoom"] * 2],
    }
    core.emit("register_intent", intent, skill_id=OWNER)


def private_entry_after(core, settings, *utterances):
    """A real skill stores the kitchen, and then hears these."""
    from ovos_workshop.intents import IntentBuilder
    from ovos_workshop.skills import OVOSSkill

    def report(message):
        slots = {**message.data, **message.data.get("slots", {})}
        core.note("@heard", {"rooms": [slots[name] for name in slots if name.endswith("Room")]})

    core.session_id = "default"
    core.configure({"context": settings})
    core.use_pipeline("ovos-adapt-pipeline-plugin-low")
    skill = core.load(OVOSSkill, skill_id=OWNER, files={"en-US/enter.voc": "enter"})
    enter = IntentBuilder("enter").require("enter")
    core.do(lambda: skill.register_intent(enter, lambda _: skill.set_context("Room", "kitchen")))
    for verb in ("light", "dim"):
        register_the_older_way(core, verb)
        skill.add_event(f"{OWNER}:{verb}", report, "mycroft.skill.handler", is_intent=True)
    if KEY not in entries(core.say("enter").end):
        probes.guard("feature:context-keys", "a skill's entry is not stored under the spec's key")
    for utterance in utterances:
        core.elapse(10)
        trace = core.say_next(utterance)
        trace.one("@heard")
    return entries(trace.end).get(KEY, {})


@clause("CONTEXT-1/7/private-entry-beats-shared")
@pytest.mark.parametrize("rooms", [["bedroom"], ["kitchen", "porch"]], ids="-".join)
def test_earlier_value_does_not_fill_the_slot_over_the_private_entry(core, rooms):
    said = [f"light {room}" for room in rooms]
    # Only the room is promoted, so that no stored verb decides the next match.
    private = private_entry_after(core, {"keywords": ["lights_testRoom"]}, *said)

    filled = core.say_next("dim").one("@heard").data["rooms"]

    # That the private entry does fill the slot is another clause.
    assert [room for room in filled if room != private["value"]] == []


@clause("CONTEXT-1/5.3/write-time-default-from-writer-config")
@pytest.mark.parametrize("minutes", [0.5, 7])
def test_lifetime_of_a_promoted_capture_is_the_configured_one(core, minutes):
    private = private_entry_after(core, {"greedy": True, "timeout": minutes}, "light bedroom")

    # An engine need not promote. Then the entry is the one written ten seconds ago.
    left = minutes * 60 - (0 if private.get("value") == "bedroom" else 10)
    assert private.get("expires_at") == pytest.approx(time.time() + left, abs=4)


@clause("CONTEXT-1/2/entry-without-decay-persists")
def test_entry_outlasts_a_capture_and_an_hour_when_no_lifetime_is_configured(core):
    private_entry_after(core, {"greedy": True, "timeout": 0}, "light bedroom")
    core.elapse(3600)

    assert KEY in entries(core.say_next("nothing known").end)
