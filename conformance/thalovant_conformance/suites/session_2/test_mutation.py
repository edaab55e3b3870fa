"""Where a session changes during a round."""

import time
from dataclasses import replace

import pytest
from ovos_bus_client.session import SessionManager

from thalovant_conformance.drivers.actors.transformer import (
    ScriptedTransformer,
    build_anew,
    cancelling,
)
from thalovant_conformance.drivers.components.sessions import (
    HELLO,
    active_ids,
    greeter,
    hear,
    last_session,
    mark,
    marks,
    on_the_bus,
    registered,
    write_mark,
)
from thalovant_conformance.drivers.dialects.outcomes import speeches

clause = pytest.mark.clause
needs_context = pytest.mark.needs("session:intent_context")


def marking_transformer(core):
    def transform(context):
        session = context.get("session") or {"session_id": "default"}
        entries = {**(session.get("intent_context") or {}), **mark("transformer")}
        return {**context, "session": {**session, "intent_context": entries}}

    return ScriptedTransformer(core, "metadata", transform)


def marking_stage(core, claim):
    def match(utterances, lang, message):
        entries = {**(message.context["session"].get("intent_context") or {}), **mark("match")}
        return replace(claim, session_edits={"intent_context": entries})

    return core.stage(match)


@clause("SESSION-2/2.6/mutation-only-at-boundaries")
@needs_context
def test_plugin_that_declines_changes_nothing(core):
    skill = core.skill()
    decliner = core.stage(lambda utterances, lang, message: write_mark(message, "decliner"))
    core.stage(skill.handles("go"))

    trace = core.say(HELLO, intent_context=mark("sent"))

    trace.one(decliner.asked)
    assert list(marks(trace.one(skill.ran))) == ["sent"]


@clause("CONTEXT-1/4/matchers-share-one-snapshot")
@needs_context
def test_next_plugin_is_not_handed_a_decliners_entry(core):
    def add_entry(utterances, lang, message):
        message.context["session"]["intent_context"].update(mark("decliner"))

    core.stage(add_entry)
    second = core.stage()

    trace = core.say(HELLO, intent_context=mark("sent"))

    assert list(marks(trace.one(second.asked))) == ["sent"]


@clause("SESSION-2/2.6/updated-session-applied-on-match")
@pytest.mark.parametrize("edits", [{"time_format": "half"}, None], ids=["updated", "none"])
def test_dispatch_has_the_session_that_the_match_gave(core, edits):
    skill = core.skill()
    core.stage(skill.handles("go", session_edits=edits))

    session = core.say(HELLO, time_format="full", site_id="hall").one(skill.ran).session

    assert (session["time_format"], session["site_id"]) == ("half" if edits else "full", "hall")


@clause("SESSION-2/2.6/updated-session-applied-on-match")
def test_session_that_the_match_gave_is_in_force_before_the_intent_chain(core):
    skill = core.skill()
    core.stage(skill.handles("go", session_edits={"time_format": "half"}))
    transformer = ScriptedTransformer(core, "intent", build_anew)

    trace = core.say(HELLO, time_format="full")

    trace.one(transformer.asked)
    assert trace.one(skill.ran).session["time_format"] == "half"


@clause("SESSION-2/2.6/handler-emissions-carry-mutation")
@needs_context
def test_speech_after_a_write_carries_it(core):
    def write_and_speak(message):
        write_mark(message, "handler")
        skill.shell.speak("done")

    skill = greeter(core, write_and_speak)

    assert ["handler" in marks(speech) for speech in speeches(core.say(HELLO))] == [True]


@clause("SESSION-2/2.6/handler-emissions-carry-mutation")
@needs_context
def test_each_derivation_after_a_write_carries_it(core):
    def write_and_derive(message):
        write_mark(message, "handler")
        for derived in (message.forward("test.on"), message.reply("test.back"), message.response()):
            core.note("@derived", {}, derived.context)

    greeter(core, write_and_derive)

    assert ["handler" in marks(note) for note in core.say(HELLO).all("@derived")] == [True] * 3


@clause("SESSION-2/2.6/handler-writes-collected-at-completion")
@needs_context
def test_write_of_a_silent_handler_reaches_the_end_marker(core):
    greeter(core, lambda message: write_mark(message, "handler"))

    assert "handler" in last_session(core.say(HELLO))["intent_context"]


@clause("SESSION-2/2.6/handler-writes-collected-at-completion")
@needs_context
def test_overwrite_and_removal_reach_the_end_marker(core):
    written = {**mark("kept"), "changed": {"value": "anew"}}

    def rewrite(message):
        SessionManager.get(message).intent_context = dict(written)

    greeter(core, rewrite)

    trace = core.say(HELLO, intent_context=mark("kept") | mark("changed") | mark("removed"))

    assert marks(trace.end) == written


@clause("SESSION-2/2.6/handler-writes-collected-at-completion")
@pytest.mark.needs("session:response_mode")
def test_wait_that_a_handler_opens_reaches_the_end_marker(core):
    def open_wait(message):
        window = {"skill_id": skill.id, "expires_at": time.time() + 60}
        SessionManager.get(message).response_mode = window

    skill = greeter(core, open_wait)

    assert core.say(HELLO).end.session["response_mode"]["skill_id"] == skill.id


@clause("SESSION-2/2.6/no-needless-handler-mutation")
def test_handler_that_only_speaks_changes_no_field(core):
    skill = greeter(core)

    trace = core.say(HELLO)

    dispatched = registered(trace.one(skill.ran).session)
    assert [registered(speech.session) for speech in speeches(trace)] == [dispatched]


@clause("SESSION-2/2.6/async-events-do-not-alter-current-round")
def test_stray_event_does_not_reach_into_the_round(core):
    session_id = core.session_id
    stray = {"session_id": session_id, "site_id": "elsewhere"}
    greeter(core, lambda message: core.send(core.message("test.stray", session=stray)))

    session = last_session(hear(core, {"session_id": session_id}))

    assert session["session_id"] == session_id
    assert session.get("site_id") != "elsewhere"


@clause("SESSION-2/3.2/assistant-messages-carry-session")
def test_messages_from_the_match_on_have_the_current_session(core):
    skill = core.skill()
    speak = lambda message: skill.shell.speak("hi")  # noqa: E731
    stage = core.stage(skill.handles("go", speak, session_edits={"time_format": "half"}))

    trace = core.say(HELLO, time_format="full")

    on_the_bus(trace).every("*", lambda m: m.session["session_id"] == core.session_id)
    since = trace.after(trace.one(f"{skill.id}:go"))
    trace.one(stage.asked)
    on_the_bus(since).every("*", lambda m: m.session["time_format"] == "half")


@clause("SESSION-2/3.2/assistant-messages-carry-session", "MSG-1/4.1/set-session-within-a-session")
def test_every_message_of_every_round_is_in_its_session(core, tour):
    strays = {
        message.topic
        for trace in tour().rounds.values()
        for message in trace.some("*")
        if (message.context.get("session") or {}).get("session_id", "default") != core.session_id
    }

    assert sorted(strays) == []


@clause("SESSION-2/6.2/end-marker-carries-final-session")
@needs_context
@pytest.mark.parametrize("outcome", ["matched", "failed", "unmatched"])
def test_one_end_marker_has_what_the_round_wrote(core, outcome):
    marking_transformer(core)
    written = {"transformer"}
    if outcome != "unmatched":
        failure = RuntimeError("as scripted") if outcome == "failed" else None
        marking_stage(core, core.skill().handles("go", failure))
        written.add("match")

    assert set(marks(core.say(HELLO).end)) == written


@clause("SESSION-2/6.2/end-marker-carries-final-session")
def test_end_marker_of_a_cancelled_round_has_its_session(core):
    ScriptedTransformer(core, "utterance", adds=cancelling())

    assert core.say(HELLO, site_id="hall").end.session.get("site_id") == "hall"


@clause("SESSION-2/5.1/round-mutations-reach-store")
@needs_context
@pytest.mark.one_session("the clause is about the default session")
def test_next_default_round_sees_what_this_one_wrote(core):
    transformer = marking_transformer(core)
    skill = core.skill()
    stage = marking_stage(core, skill.handles("go", lambda m: write_mark(m, "handler")))
    hear(core).one(skill.ran)
    transformer.answer, stage.answer = None, skill.handles("look")

    assert set(marks(hear(core).one(skill.ran))) == {"transformer", "match", "handler"}


@clause("SESSION-2/5.1/round-mutations-reach-store")
@needs_context
@pytest.mark.one_session("the clause is about the default session")
@pytest.mark.parametrize("keys", [["a", "b", "c"], ["a"]], ids=["adds", "deletes"])
def test_entries_are_stored_as_a_transformer_left_them(core, keys):
    def rewrite(context):
        context["session"]["intent_context"] = {key: mark(key)[key] for key in keys}
        return context

    transformer, stage = ScriptedTransformer(core, "metadata"), core.stage()
    session = {"session_id": "default", "intent_context": mark("a") | mark("b")}
    hear(core, session)
    transformer.answer = rewrite
    hear(core, session).one(transformer.asked)
    transformer.answer = None

    assert sorted(marks(hear(core).one(stage.asked))) == keys


@clause("SESSION-2/5.1/updated-session-replaces-wholesale")
@pytest.mark.needs("session:persona_id")
def test_field_that_the_updated_session_lacks_is_gone(core):
    session_id = core.session_id
    skill = core.skill()
    stage = core.stage(skill.handles("seed", session_edits={"persona_id": "butler"}))
    hear(core, {"session_id": session_id})
    stage.answer = skill.handles("go", session_edits={"persona_id": None})

    trace = hear(core, {"session_id": session_id, "persona_id": "butler"})
    stage.answer = skill.handles("look")
    later = hear(core, {"session_id": session_id})

    assert trace.one(stage.asked).session["persona_id"] == "butler"
    assert not trace.one(skill.ran).session.get("persona_id")
    assert not later.one(skill.ran).session.get("persona_id")


@clause("SESSION-2/2.6/handler-emissions-carry-mutation")
@needs_context
def test_forward_after_an_edit_of_the_carrier_itself_carries_it(core):
    def edit_and_forward(message):
        message.context["session"]["intent_context"] = mark("handler")
        core.note("@derived", {}, message.forward("test.on").context)

    greeter(core, edit_and_forward)

    assert list(marks(core.say(HELLO).one("@derived"))) == ["handler"]


@clause("SESSION-2/2.6/async-events-do-not-alter-current-round")
@pytest.mark.one_session("on the default session the round and the store are one")
def test_bystanders_event_takes_no_skill_out_of_the_round(core):
    skill = core.skill()
    core.stage(skill.handles("go", lambda message: time.sleep(2)))
    turn = core.begin_saying(HELLO)
    turn.wait_for(skill.ran)

    event = {"skill_id": skill.id}
    core.send(core.message("intent.service.skills.deactivate", event, skill_id="bystander.test"))

    assert active_ids(last_session(turn.finish())) == [skill.id]


@clause("SESSION-2/5.1/updated-session-replaces-wholesale")
@needs_context
def test_records_that_the_updated_session_lacks_are_gone(core):
    skill = core.skill()
    # `context` is the older spelling of the entries.
    lacking = {"intent_context": None, "context": {}, "location": {}, "output_lang": None}
    core.stage(skill.handles("go", session_edits=lacking))
    sent = {"intent_context": mark("sent"), "location": {"lat": 1.5}, "output_lang": "de-DE"}

    trace = core.say(HELLO, **sent)

    for session in (trace.one(skill.ran).session, last_session(trace)):
        assert [name for name in sent if session.get(name) == sent[name]] == []


@clause("SESSION-2/5.1/updated-session-replaces-wholesale")
@pytest.mark.needs("session:persona_id")
def test_lacking_field_stays_gone_when_the_intent_chain_builds_a_new_match(core):
    skill = core.skill()
    core.stage(skill.handles("go", session_edits={"persona_id": None}))
    transformer = ScriptedTransformer(core, "intent", build_anew)

    trace = core.say(HELLO, persona_id="butler")

    trace.one(transformer.asked)
    persona = trace.one(skill.ran).session.get("persona_id")
    assert not persona
