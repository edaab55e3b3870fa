"""What a real skill writes and removes in a converse turn in which it says nothing."""

import time

import pytest

from thalovant_conformance.drivers.components import polled_skills
from thalovant_conformance.drivers.components.intent_context import (
    FUTURE,
    entries,
    entry,
    need_parameter,
)
from thalovant_conformance.drivers.dialects.polls import listing

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.needs("session:intent_context"),
    pytest.mark.in_process("its skill's writes must reach the core before its handler ends"),
]

propagates = clause("CONTEXT-1/5.3/silent-handler-write-propagates")

OWNER = "tea-room_2.test"
NEIGHBOURS = {"milk": entry("cow"), "other.test:milk": entry(), f"{OWNER}:milkshake": entry("oat")}


def entries_after(core, work, held):
    from ovos_workshop.skills import OVOSSkill

    # Older skills form other keys, which the clauses on keys judge.
    need_parameter(OVOSSkill.set_context, "expires_at")
    skill = polled_skills.conversing(core, work=work, skill_id=OWNER)
    trace = core.say("tell me more", intent_context=held, **listing(skill))
    trace.one(polled_skills.HANDLED)
    return entries(trace.end)


@propagates
def test_entries_of_each_form_are_removed_and_their_neighbours_stay(core):
    forms = {"milk": entry(), "size": entry("large"), "cup": entry(expires_at=FUTURE)}

    def forget(skill):
        for name in forms:
            skill.remove_context(name)

    own = {f"{OWNER}:{name}": form for name, form in forms.items()}

    assert entries_after(core, forget, NEIGHBOURS | own) == NEIGHBOURS


@propagates
def test_new_and_changed_values_arrive_and_their_neighbours_stay(core):
    def order(skill):
        skill.set_context("milk", "soy")
        skill.set_context("size", "large")

    found = entries_after(core, order, NEIGHBOURS | {f"{OWNER}:milk": entry("oat")})

    values = [found.get(f"{OWNER}:{name}", {}).get("value") for name in ("milk", "size")]
    assert values == ["soy", "large"]
    assert {key: found.get(key) for key in NEIGHBOURS} == NEIGHBOURS


@propagates
def test_last_of_several_changes_to_one_entry_counts(core):
    def waver(skill):
        skill.set_context("milk")
        skill.remove_context("milk")
        skill.remove_context("size")
        skill.set_context("size", "small")

    found = entries_after(core, waver, {f"{OWNER}:size": entry("large")})

    own = {key: item["value"] for key, item in found.items() if ":" in key}
    assert own == {f"{OWNER}:size": "small"}


@clause("CONTEXT-1/5.3/write-time-default-from-writer-config")
@pytest.mark.parametrize("minutes", [0, 0.01, 7])
def test_entry_has_the_configured_lifetime(core, minutes):
    core.configure({"context": {"timeout": minutes}})
    written_at = []

    def order(skill):
        written_at.append(time.time())
        skill.set_context("milk", "soy")

    found = entries_after(core, order, {})

    ends = pytest.approx(written_at[0] + minutes * 60, rel=0, abs=0.1) if minutes else None
    assert [item.get("expires_at") for key, item in found.items() if ":" in key] == [ends]
