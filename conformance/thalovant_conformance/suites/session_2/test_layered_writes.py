"""A handler's writes on top of a match's, and the default store under a time-to-live."""

import pytest
from ovos_bus_client.session import SessionManager

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.intent_context import entries, entry, write
from thalovant_conformance.drivers.components.sessions import active_ids
from thalovant_conformance.drivers.dialects import default_session
from thalovant_conformance.drivers.dialects.polls import holders, listing, window

clause = pytest.mark.clause
is_collected = clause("SESSION-2/2.6/handler-writes-collected-at-completion")
pytestmark = pytest.mark.needs(
    "session:intent_context", "session:response_mode", "module:ovos_core.intent_services.dispatcher"
)


@is_collected
def test_writes_land_on_the_session_that_the_match_gave(core):
    given = {key: entry("match") for key in ("kept", "changed", "removed", "removed_too")}
    changes = {"changed": entry("handler"), "added": entry(), "removed": None, "removed_too": None}
    skill = core.skill()
    edits = {"intent_context": given}
    core.stage(skill.handles("go", lambda dispatch: write(dispatch, changes), session_edits=edits))

    left = entries(core.say("hello").end)

    assert left == {"kept": entry("match"), "changed": entry("handler"), "added": entry()}


@is_collected
def test_wait_that_a_handler_prolongs_has_its_new_end(core):
    def prolong(dispatch):
        SessionManager.get(dispatch).response_mode = dict(longer)

    skill = core.skill()
    core.use_pipeline(core.stage(skill.handles("go", prolong)))
    core.start()
    longer = window(skill, 600)

    end = core.say("hello", **listing(skill), awaiting=skill).end

    assert end.session.get("response_mode") == longer


@clause("SESSION-2/6.2/end-marker-carries-final-session")
def test_write_to_the_context_leaves_the_wait_and_the_handlers(core):
    skill, waiting, older = core.skill(), core.skill(), core.skill()
    claim = skill.handles("go", lambda dispatch: write(dispatch, {"topic": entry("tea")}))
    core.use_pipeline(core.stage(claim))

    end = core.say("hello", **listing(waiting, older), awaiting=waiting).end

    assert (holders(end), active_ids(end.session)) == (
        [waiting.id],
        [skill.id, waiting.id, older.id],
    )


@clause("SESSION-2/5.1/default-store-persists")
@pytest.mark.one_session("the clause is about `default`")
@pytest.mark.in_process("it skips the time between the turns")
def test_store_outlasts_its_time_to_live_while_it_is_used(core):
    if not default_session.is_merged_on_arrival():
        probes.guard(
            "feature:default-merge", "this ovos-core merges no default session: upgrade it"
        )
    core.configure({"session": {"ttl": 600}})
    stage = core.stage()
    core.use_pipeline(stage)
    core.say("hello", session_id="default", intent_context={"topic": entry("tea")})

    for _ in range(3):
        core.elapse(400)
        call = core.say("hello", session_id="default").one(stage.asked)

        assert entries(call) == {"topic": entry("tea")}


@clause("SESSION-2/6.2/no-session-handshake")
@pytest.mark.in_process("it skips the time between the turns")
def test_utterance_is_served_after_the_time_to_live_has_passed(core):
    core.configure({"session": {"ttl": 600}})
    claim = core.skill().handles("go")
    core.use_pipeline(core.stage(claim))
    core.say("hello")
    core.elapse(1200)

    core.say("hello").one(claim.topic)
