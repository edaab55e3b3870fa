"""Handlers' writes beside the round's own pruning, and the removal of a field."""

import pytest
from ovos_bus_client.session import SessionManager

from thalovant_conformance.drivers.components.intent_context import PAST, entries, entry, write
from thalovant_conformance.drivers.dialects.polls import holders, listing

pytestmark = pytest.mark.clause("SESSION-2/2.6/handler-writes-collected-at-completion")


@pytest.mark.needs("session:intent_context")
def test_write_is_collected_in_a_round_that_pruned_entries(core):
    written = {"renewed": entry("tea")}
    core.stage(core.skill().handles("go", lambda dispatch: write(dispatch, written)))
    dead = dict.fromkeys(("renewed", "gone"), entry("old", expires_at=PAST))

    assert entries(core.say("hello", intent_context=dead).end).get("renewed") == entry("tea")


@pytest.mark.needs("session:response_mode")
def test_wait_that_a_handler_closes_is_gone_from_the_end_marker(core):
    def close_wait(dispatch):
        SessionManager.get(dispatch).response_mode = None

    skill = core.skill()
    core.use_pipeline(core.stage(skill.handles("go", close_wait)))

    trace = core.say("hello", **listing(skill), awaiting=skill)

    assert (holders(trace.one(skill.ran)), holders(trace.end)) == ([skill.id], [])


@pytest.mark.needs("session:intent_context")
def test_entry_that_a_handler_writes_again_as_it_arrived_is_whole_again(core):
    sent = {"topic": entry("tea", turns_remaining=2)}
    renewed = {"topic": entry("tea", turns_remaining=2)}
    core.stage(core.skill().handles("go", lambda dispatch: write(dispatch, renewed)))

    assert entries(core.say("hello", intent_context=sent).end) == sent
