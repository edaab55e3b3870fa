"""The configured lifetime of an entry, from less than a second to more than the shipped one."""

import time

import pytest

from thalovant_conformance.drivers.components.intent_context import entries, need_parameter

pytestmark = [
    pytest.mark.clause("CONTEXT-1/5.3/write-time-default-from-writer-config"),
    pytest.mark.needs("session:intent_context"),
    pytest.mark.one_session("The lifetime is worked out alike for each id."),
    pytest.mark.in_process("it needs a wall clock that stands still"),
]


@pytest.mark.parametrize("minutes", [0.01, 1, 7])
def test_each_key_of_a_write_ends_after_the_configured_time(core, handled_by, minutes):
    from ovos_workshop.skills import OVOSSkill

    def remember(skill, dispatch):
        core.note("@written", {"at": time.time()})
        skill.set_context("drink", "tea")

    need_parameter(OVOSSkill.set_context, "expires_at")
    core.configure({"context": {"timeout": minutes}})
    handled_by(remember)

    trace = core.say("hello")

    began = trace.one("@written").data["at"]
    ends = [item.get("expires_at") for item in entries(trace.end).values()]
    assert {end and round(end - began, 1) for end in ends} == {round(minutes * 60, 1)}
