"""A plugin that hands on its session object with no map of entries at all."""

import pytest

from thalovant_conformance.drivers.components.intent_context import entries, entry, write

pytestmark = pytest.mark.needs("session:intent_context")


def unsetting(core, claim):
    def answer(said, _, message):
        match = claim.as_match(said, message)
        match.updated_session.intent_context = None
        return match

    core.use_pipeline(core.stage(answer))


@pytest.mark.clause("CONTEXT-1/2/missing-map-is-empty")
def test_match_whose_session_has_no_map_is_dispatched_without_entries(core):
    claim = core.skill().handles("go", session_edits={})
    unsetting(core, claim)

    assert entries(core.say("hello").one(claim.topic)) == {}


@pytest.mark.clause("CONTEXT-1/5.3/silent-handler-write-propagates")
def test_handler_writes_the_first_entry_after_such_a_match(core):
    written = {"drink": entry("tea")}
    unsetting(core, core.skill().handles("go", lambda got: write(got, written), session_edits={}))

    assert entries(core.say("hello").end) == written
