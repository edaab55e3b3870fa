"""A handler in another process, whose writes the core learns of only as the handler ends."""

import copy

import pytest
from ovos_bus_client.message import Message

from thalovant_conformance.drivers.actors.stage import Claim
from thalovant_conformance.drivers.components.intent_context import PAST, entries, entry
from thalovant_conformance.drivers.dialects.polls import holders, listing, window

clause = pytest.mark.clause
pytestmark = pytest.mark.needs(
    "session:intent_context", "session:response_mode", "module:ovos_core.intent_services.dispatcher"
)

collected = clause("SESSION-2/2.6/handler-writes-collected-at-completion")
omits_a_field = pytest.mark.one_session("On `default`, a field that is left out may be kept.")
CLAIM = Claim("far.test", "go")


def handle_elsewhere(core, edit, outcome="complete"):
    """`edit` changes the handler's own copy of the session, which goes back on its last word."""

    def handle(dispatch):
        context = copy.deepcopy(dispatch.context)
        # Older copies of the same state would contradict the edit.
        for field in ("active_skills", "utterance_states", "context"):
            context["session"].pop(field, None)
        edit(context["session"])
        data = {"exception": "as scripted"} if outcome == "error" else {}
        core.send(Message(f"mycroft.skill.handler.{outcome}", data, context))

    core.use_pipeline(core.stage(CLAIM))
    core.on(CLAIM.topic, handle)


def active(message):
    return [handler["skill_id"] for handler in message.session.get("active_handlers") or []]


def rewrite_context(session):
    found = session["intent_context"]
    del found["far.test:gone"], found["far.test:gone_too"]
    found.update(REWRITTEN)


SENT = {f"far.test:{key}": entry("old") for key in ("kept", "changed", "gone", "gone_too")}
REWRITTEN = {
    "far.test:kept": entry("old"),
    "far.test:changed": entry("new"),
    "far.test:added": entry("one"),
    "far.test:added_too": entry(),
}


@collected
def test_additions_changes_and_removals_are_collected_together(core):
    handle_elsewhere(core, rewrite_context)

    assert entries(core.say("hello", intent_context=SENT).end) == REWRITTEN


@clause("PIPELINE-1/8/terminal-carries-synced-session")
@pytest.mark.parametrize("outcome", ["complete", "error"])
def test_terminal_event_has_all_that_was_collected(core, outcome):
    handle_elsewhere(core, rewrite_context, outcome)

    trace = core.say("hello", intent_context=SENT)

    assert entries(trace.one(f"ovos.intent.handler.{outcome}")) == REWRITTEN


@collected
@omits_a_field
def test_removal_of_the_whole_context_is_collected(core):
    handle_elsewhere(core, lambda session: session.pop("intent_context"))

    trace = core.say("hello", intent_context=SENT)

    assert (entries(trace.one(CLAIM.topic)), entries(trace.end)) == (SENT, {})


@collected
def test_first_entry_of_a_session_is_collected(core):
    handle_elsewhere(
        core, lambda session: session.update(intent_context={"far.test:drink": entry("tea")})
    )

    assert entries(core.say("hello").end) == {"far.test:drink": entry("tea")}


@collected
def test_key_that_the_round_pruned_can_be_written_afresh(core):
    handle_elsewhere(
        core, lambda session: session.update(intent_context={"far.test:drink": entry("tea")})
    )
    dead = dict.fromkeys(("far.test:snack", "far.test:drink"), entry("tea", expires_at=PAST))

    assert entries(core.say("hello", intent_context=dead).end) == {"far.test:drink": entry("tea")}


@collected
def test_wait_that_is_opened_elsewhere_is_collected(core):
    handle_elsewhere(core, lambda session: session.update(response_mode=window(CLAIM.skill_id, 60)))

    assert holders(core.say("hello").end) == [CLAIM.skill_id]


@collected
@omits_a_field
def test_wait_that_is_closed_elsewhere_is_collected(core):
    handle_elsewhere(core, lambda session: session.pop("response_mode"))

    trace = core.say("hello", **listing(CLAIM.skill_id), awaiting=CLAIM.skill_id)

    assert (holders(trace.one(CLAIM.topic)), holders(trace.end)) == ([CLAIM.skill_id], [])


@collected
@pytest.mark.parametrize("others", [[], ["one.test", "other.test"]], ids=["alone", "beside-others"])
@omits_a_field
def test_handler_that_unlists_itself_elsewhere_is_the_only_one_gone(core, others):
    def unlist(session):
        rest = [one for one in session.pop("active_handlers") if one["skill_id"] != CLAIM.skill_id]
        if rest:
            session["active_handlers"] = rest

    handle_elsewhere(core, unlist)

    assert active(core.say("hello", active=others).end) == others
