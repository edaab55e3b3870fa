"""Named sessions belong to their clients."""

import json
import time

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.base.trace import END_MARKER
from thalovant_conformance.drivers.components.sessions import (
    GIBBERISH,
    HELLO,
    LISBON,
    active_ids,
    greeter,
    hear,
    last_session,
    mark,
    marks,
    on_the_bus,
)
from thalovant_conformance.drivers.core import Core
from thalovant_conformance.fixtures import driving

clause = pytest.mark.clause
needs = pytest.mark.needs

OTHER = "open the garage door"


@clause("SESSION-2/6.2/no-session-handshake")
def test_first_message_of_a_new_session_is_served(core):
    skill = greeter(core)

    assert core.say(HELLO).one(skill.ran).session["session_id"] == core.session_id


@clause("SESSION-2/2.2/no-state-for-named-sessions")
@pytest.mark.one_session("the clause is about named sessions")
def test_bare_id_brings_back_nothing_of_the_last_round(core):
    earlier, skill = greeter(core, said=OTHER), greeter(core)
    state = {"blacklisted_skills": [skill.id], "intent_context": mark("topic"), "site_id": "hall"}
    core.say(OTHER, **state).one(earlier.ran)

    dispatch = hear(core, {"session_id": core.session_id}).one(skill.ran)

    assert earlier.id not in active_ids(dispatch.session)
    assert "topic" not in marks(dispatch)
    assert dispatch.session.get("site_id") != "hall"


@clause("SESSION-2/2.2/utterance-cache-not-durable")
@pytest.mark.one_session("the clause is about named sessions")
def test_query_after_the_round_learns_nothing_of_it(core):
    skill = greeter(core)
    ended_with = last_session(core.say(HELLO))

    def reported_active(session):
        trace = core.emit("intent.service.active_skills.get", session=session)
        return json.dumps(trace.one(off_spec("intent.service.active_skills.reply")).data["skills"])

    assert skill.id not in reported_active({"session_id": core.session_id})
    assert skill.id in reported_active(ended_with)


def stopped(trace, skill):
    return trace.all(f"{skill.id}:stop") or trace.all(off_spec(f"{skill.id}.stop"))


@clause("SESSION-2/4.1/resume-by-resending-session", "SESSION-2/2.4/project-state-into-session")
@needs("ovos-core")
def test_conversation_goes_on_with_a_new_orchestrator(request):
    with driving(Core, request) as first:
        greeter(first)
        session = last_session(first.say(HELLO))

    with driving(Core, request) as second:
        same_skill = greeter(second)
        assert stopped(second.say("stop", session=session), same_skill)


@clause("SESSION-2/6.3/read-state-from-session")
def test_skill_that_the_client_took_off_the_list_is_not_stopped(core):
    recent, listed = greeter(core), core.skill(can_stop=True)
    core.say(HELLO).one(recent.ran)

    trace = core.say("stop", active=[(listed, 30)])

    assert stopped(trace, listed)
    assert not stopped(trace, recent)


@clause("SESSION-2/4.2/resumption-is-field-by-field")
@pytest.mark.one_session("the clause is about named sessions")
def test_resumed_fields_apply_and_left_out_ones_fall_back(core):
    once_denied, now_denied = greeter(core), greeter(core, said=OTHER)
    core.say(GIBBERISH, blacklisted_intents=[f"{once_denied.id}:greet"], site_id="hall")
    resumed = {"blacklisted_skills": [now_denied.id]}

    assert core.say(HELLO, **resumed).one(once_denied.ran).session.get("site_id") != "hall"
    core.say(OTHER, **resumed).none(now_denied.ran)


UNOWNED = {
    "preferences": {"lang": "en-US", "site_id": "hall"},
    "denylists": {"blacklisted_skills": ["a.test"], "blacklisted_intents": ["b.test:go"]},
    "location": {"location": LISBON},
}


@clause(
    "SESSION-2/6.2/orchestrator-propagates-session", "SESSION-1/4/owner-mutates-only-at-boundaries"
)
@pytest.mark.parametrize("fields", UNOWNED.values(), ids=UNOWNED)
def test_fields_that_no_stage_owns_are_the_same_on_every_message(core, fields):
    greeter(core)

    for said in (HELLO, GIBBERISH):
        trace = on_the_bus(core.say(said, **fields)).of_session(core.session_id)
        for message in trace.some("*"):
            assert {name: message.session[name] for name in fields} == fields, message


@clause(
    "SESSION-2/6.2/orchestrator-propagates-session", "SESSION-1/4/owner-mutates-only-at-boundaries"
)
def test_fields_that_no_stage_owns_are_the_same_on_every_path(core, tour):
    fields = {**UNOWNED["preferences"], **UNOWNED["denylists"]}

    changed = {
        message.topic
        for trace in tour(session=fields).rounds.values()
        for message in trace.of_session(core.session_id).some("*")
        if any(message.session.get(name) != value for name, value in fields.items())
    }

    assert sorted(changed) == []


@clause("SESSION-2/2.2/utterance-cache-not-durable")
@pytest.mark.one_session("the clause is about named sessions")
def test_context_of_a_finished_round_does_not_bring_its_session_back(core):
    skill = greeter(core)
    context = core.say(HELLO).one(skill.ran).raw_context
    bare = {**context, "skill_id": "b.test", "session": {"session_id": core.session_id}}

    trace = core.emit("intent.service.skills.activate", {"skill_id": "b.test"}, **bare)

    activated = trace.one(off_spec("intent.service.skills.activated"))
    assert active_ids(activated.session) == ["b.test"]


@clause("SESSION-2/4.1/resume-by-resending-session")
@needs("session:secondary_langs")
@pytest.mark.one_session("the clause is about named sessions")
def test_session_of_a_turn_in_a_secondary_language_can_be_resumed(core):
    languages = {"lang": "en-US", "secondary_langs": ["pt-PT"]}
    core.configure(languages)
    stage = core.stage()
    first = hear(core, {"session_id": "s", **languages}, lang="pt-PT")
    if not first.all(END_MARKER):
        probes.guard("turn:secondary-language", "a turn in a secondary language does not end")

    hear(core, dict(last_session(first)), lang="en-US").one(stage.asked)


@clause("SESSION-2/2.2/no-state-for-named-sessions")
@needs("module:ovos_core.intent_services.manifest")
@pytest.mark.one_session("the clause is about named sessions")
def test_id_of_a_round_with_a_stuck_plugin_is_served_like_a_new_one(core):
    stage = core.stage(lambda *_: time.sleep(20))
    core.begin_saying(HELLO, session_id="seen").wait_for(END_MARKER)
    stage.answer = None

    for session_id in ("new", "seen"):
        core.begin_saying(OTHER, session_id=session_id).wait_for(END_MARKER)

    asked = core.everything().some(stage.asked)
    assert [message.session["session_id"] for message in asked] == ["seen", "new", "seen"]


@clause("SESSION-2/2.2/utterance-cache-not-durable")
@pytest.mark.one_session("the clause is about named sessions")
def test_timed_out_match_of_a_finished_round_has_no_say_in_the_next(core):
    stage = core.stage(lambda utterances, lang, message: time.sleep(30))
    core.begin_saying(HELLO).wait_for(END_MARKER)
    stage.answer = None

    # The stage is not out of service: another session reaches it.
    core.say(HELLO, session_id="garden").one(stage.asked)
    core.say(HELLO).one(stage.asked)
