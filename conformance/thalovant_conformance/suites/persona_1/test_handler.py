"""Dispatch, replies, history and stop."""

import time

import pytest
from ovos_bus_client.message import dig_for_message
from ovos_bus_client.session import SessionManager

from thalovant_conformance.drivers.actors.solver import ASKED, reply_of
from thalovant_conformance.drivers.components.personas import (
    ASK,
    CATCH_ALL,
    CHAT,
    CHECK,
    LIST,
    MAIN,
    PLUGIN,
    RELEASE,
    SUMMON,
    dispatch,
    repliers,
    returned,
    spoken,
)
from thalovant_conformance.drivers.dialects import outcomes, stopping

clause = pytest.mark.clause
needs = pytest.mark.needs
per_session = pytest.mark.usefixtures("session_personas")

LONG_REPLY = 10
EVERY_KIND = (SUMMON.format("alice"), CHAT, ASK.format("bob"), LIST, CHECK, RELEASE)


def ramble(name):
    for number in range(LONG_REPLY):
        yield f"Sentence {number}."
        time.sleep(1)


def begin_rambling(personas, **fields):
    """Leave a long reply under way, and give what has happened so far."""
    personas.solver.generate = ramble
    pending = personas.core.begin_saying(CHAT, **fields)
    pending.wait_for(ASKED)
    return pending.so_far


def conversation(core, **options):
    """A turn for a chat and for each command, with the session carried along."""
    session = core.session()
    for said in EVERY_KIND:
        trace = core.say(said, session=session, **options)
        session = returned(trace).raw_context["session"]
        yield trace


@clause("PERSONA-1/8.1/handler-speaks-reply")
def test_handler_listens_under_the_pipeline_id(personas, core):
    fields = personas.active("alice")
    name = personas.claimed(CHAT, **fields).intent_name

    payload = {"lang": "en-US", "utterance": CHAT, "slots": {}}
    trace = core.emit(f"{PLUGIN}:{name}", payload, session=core.session(**fields))

    trace.one("ovos.utterance.speak", utterance=reply_of("alice"))


@clause("PERSONA-1/8.1/reply-from-standard-payload")
def test_handler_speaks_on_a_standard_dispatch(personas, core):
    fields = personas.active("alice")
    topic = dispatch(core.say(CHAT, **fields)).topic

    payload = {"lang": "en-US", "utterance": "why so gloomy", "slots": {}}
    trace = core.emit(topic, payload, session=core.session(**fields))

    assert trace.one(ASKED).data["history"][-1] == "why so gloomy"
    trace.one("ovos.utterance.speak", utterance=reply_of("alice"))


@clause("PERSONA-1/8.1/speaks-are-emitted-in-order")
@pytest.mark.one_session("order does not depend on the session")
def test_parts_are_spoken_in_order(personas):
    parts = ["Second to none.", "And another thing.", "Last but not least."]
    personas.solver.generate = lambda name: parts

    assert " ".join(spoken(personas.chat())) == " ".join(parts)


@clause("PERSONA-1/8.2/emissions-carry-mutated-session")
@per_session
def test_speech_carries_a_change_made_in_the_handler(personas):
    def hand_over(name):
        SessionManager.get(dig_for_message(30)).persona_id = "bob"
        return ["Over to bob."]

    personas.solver.generate = hand_over

    speeches = outcomes.speeches(personas.chat("alice"))

    assert [speech.session["persona_id"] for speech in speeches] == ["bob"]


@clause("PERSONA-1/8.3/persona-is-converse-eligible")
@needs("session:converse_handlers")
@per_session
def test_persona_may_converse_until_a_global_stop(personas, core):
    first = personas.chat()
    handler = dispatch(first).context["skill_id"]
    second = core.say(CHAT, session=dict(returned(first).session))
    stopped = core.say("stop everything", session=dict(returned(second).session))

    assert handler in returned(first).handlers("converse_handlers")
    assert handler in returned(second).handlers("converse_handlers")
    assert handler not in stopped.end.handlers("converse_handlers")


@clause("PERSONA-1/8.3/subscribe-to-converse")
def test_follow_up_turn_is_answered(personas, core):
    fields = personas.active("alice")
    handler = dispatch(core.say(CHAT, **fields)).context["skill_id"]

    payload = {"lang": "en-US", "utterance": CHAT, "utterances": [CHAT], "slots": {}}
    trace = core.emit(f"{handler}:converse", payload, session=core.session(**fields))

    assert repliers(trace) == ["alice"]


@clause("PERSONA-1/6/history-survives-dismiss")
def test_history_is_there_after_a_new_summon(personas, core):
    personas.chat()
    core.say(RELEASE, **personas.active("alice"))
    core.say(SUMMON.format("alice"))

    trace = personas.chat(said="what now")

    assert CHAT in trace.one(ASKED).data["history"]


@clause("PERSONA-1/6/dismiss-ends-generation")
@per_session
def test_release_ends_a_reply(personas, core):
    begin_rambling(personas, persona_id="alice")
    assert spoken(core.elapse(1.5))

    core.begin_saying(RELEASE, persona_id="alice")
    core.elapse(2)

    assert spoken(core.elapse(LONG_REPLY)) == []


@clause("PERSONA-1/8.6/stop-ends-generation")
@pytest.mark.parametrize("kind", ["targeted", "global"])
def test_stop_ends_the_reply_in_its_session_only(personas, core, kind):
    fields = personas.active("alice")
    handler = dispatch(begin_rambling(personas, **fields)).context["skill_id"]
    begin_rambling(personas, session_id="elsewhere", **fields)
    assert spoken(core.elapse(1.5).of_session(core.session_id))

    targeted = kind == "targeted"
    topic = stopping.stop_topic(core, handler) if targeted else stopping.broadcast_topic(core)
    core.begin_emit(topic, session=core.session())
    core.elapse(1)
    rest = core.elapse(LONG_REPLY)

    assert spoken(rest.of_session(core.session_id)) == []
    assert f"Sentence {LONG_REPLY - 1}." in spoken(rest.of_session("elsewhere"))


@clause("PERSONA-1/8.6/stop-ends-generation")
def test_saying_stop_ends_the_reply(personas, core):
    session = dispatch(begin_rambling(personas, **personas.active("alice"))).raw_context["session"]
    assert spoken(core.elapse(1.5))

    core.begin_saying("stop", session=session)
    core.elapse(2)

    assert spoken(core.elapse(LONG_REPLY)) == []


@clause("PERSONA-1/9/first-plugin-wins-collision")
@pytest.mark.parametrize("first", ["persona", "rival"])
@pytest.mark.one_session("order does not depend on the session")
def test_earlier_host_of_an_id_gets_the_utterance(personas, core, first):
    skill = core.skill()
    rival = core.stage(skill.handles("chat"))
    core.use_pipeline(*((MAIN, rival) if first == "persona" else (rival, MAIN)))

    trace = personas.chat()

    assert (repliers(trace), len(trace.all(skill.ran))) == (
        (["alice"], 0) if first == "persona" else ([], 1)
    )


@clause("PERSONA-1/9/first-plugin-wins-collision")
@pytest.mark.one_session("order does not depend on the session")
def test_earlier_host_gets_an_utterance_that_overlaps_the_last(personas, core):
    claim = core.skill().handles("chat")

    def claim_after_a_moment(*_):
        time.sleep(0.1)
        return claim

    earlier = core.stage(claim_after_a_moment)
    core.use_pipeline(earlier, MAIN)
    fields = personas.active("alice")
    core.begin_saying(CHAT, **fields).wait_for(earlier.asked)

    trace = core.say(CHAT, **fields)

    assert repliers(trace) == []
    trace.some(claim.topic)


@clause("PERSONA-1/10/single-pipeline-id-for-both-entries")
def test_both_entries_act_under_one_id(personas, core):
    personas.then(CATCH_ALL)

    caught = dispatch(core.say(CHAT, session_id="elsewhere"))
    main = dispatch(personas.chat())

    assert caught.topic.partition(":")[0] == main.topic.partition(":")[0]
    assert caught.context["skill_id"] == main.context["skill_id"]
    assert caught.context.get("pipeline_id") == main.context.get("pipeline_id")
    assert caught.handlers("converse_handlers") == main.handlers("converse_handlers")


@clause("PERSONA-1/10/single-pipeline-id-for-both-entries")
@needs("session:active_handlers")
def test_both_entries_become_active_under_one_id(personas, core):
    personas.then(CATCH_ALL)

    caught = dispatch(core.say(CHAT, session_id="elsewhere"))
    main = dispatch(personas.chat())

    assert caught.handlers() == main.handlers() != []


@clause("PERSONA-1/11/dispatches-fire-the-trio")
def test_reply_is_framed_by_start_and_complete(personas):
    trace = personas.chat()

    start = trace.one("ovos.intent.handler.start")
    trace.in_order(start, ASKED, trace.one("ovos.intent.handler.complete"))


@clause("PERSONA-1/11/dispatches-fire-the-trio")
def test_every_command_is_framed_by_start_and_complete(personas, core):
    for trace in conversation(core):
        start, complete = (trace.one(f"ovos.intent.handler.{e}") for e in ("start", "complete"))
        trace.in_order(start, dispatch(trace), complete)


@clause("PERSONA-1/11/dispatch-topic-form")
def test_dispatch_topic_starts_with_its_target(personas):
    sent = dispatch(personas.chat())

    assert sent.topic.partition(":")[0] == sent.context["skill_id"]


@clause("PERSONA-1/11/answer-intents-list")
def test_plugin_lists_its_intents(personas, core):
    name = personas.claimed(CHAT, CATCH_ALL).intent_name
    topic = f"ovos.pipeline.{PLUGIN}.intents.list"

    answer = core.emit(topic).one(f"{topic}.response")

    assert name in [intent["intent_name"] for intent in answer.data["intents"]]


@clause("PERSONA-1/12/speak-derives-from-dispatch")
def test_speech_keeps_the_dispatchs_context(personas, core):
    personas.solver.generate = lambda name: ["One.", "Two."]

    for trace in conversation(core, context={"x_marker": "kept"}):
        assert outcomes.speeches(trace)
        for speech in outcomes.speeches(trace):
            assert speech.context["x_marker"] == "kept"
            assert speech.session["session_id"] == core.session_id
            assert speech.context["destination"] == "client"


@clause("PERSONA-1/12/speak-derives-from-dispatch")
def test_speech_after_a_failure_keeps_the_dispatchs_context(personas, core):
    def break_off(name):
        yield "One."
        raise RuntimeError("the model is gone")

    # A handler may say nothing of a failure, so one reply begins before it fails.
    speeches = []
    for generate in (break_off, lambda name: []):
        personas.solver.generate = generate
        speeches += outcomes.speeches(personas.chat(context={"x_marker": "kept"}))

    assert speeches
    for speech in speeches:
        assert speech.context["x_marker"] == "kept"
        assert speech.session["session_id"] == core.session_id
        assert speech.context["destination"] == "client"


@clause("PERSONA-1/8.6/stop-ends-generation")
def test_next_question_does_not_revive_the_stopped_reply(personas, core):
    fields = personas.active("alice")
    begin_rambling(personas, **fields)
    assert spoken(core.elapse(1.2))
    core.begin_emit(stopping.broadcast_topic(core), session=core.session())
    core.elapse(0.1)

    personas.solver.generate = lambda name: time.sleep(LONG_REPLY) or ["Something else."]
    core.begin_saying(CHAT, **fields).wait_for(ASKED)

    assert spoken(core.elapse(3)) == []


@clause("PERSONA-1/8.1/reply-from-standard-payload")
@pytest.mark.one_session("the payload does not depend on the session")
def test_one_off_question_is_read_from_the_slots(personas, core):
    said = ASK.format("alice")
    topic = dispatch(core.say(said)).topic

    payload = {"lang": "en-US", "utterance": said, "slots": personas.claimed(said).slots}

    assert repliers(core.emit(topic, payload, session=core.session())) == ["alice"]


@clause("PERSONA-1/8.2/emissions-carry-mutated-session")
@per_session
def test_speech_lacks_an_id_that_the_handler_cleared(personas):
    def leave(name):
        SessionManager.get(dig_for_message(30)).persona_id = None
        return ["I am off."]

    personas.solver.generate = leave

    speeches = outcomes.speeches(personas.chat("alice"))

    assert [speech.session.get("persona_id") or None for speech in speeches] == [None]


@clause("PERSONA-1/8.2/emissions-carry-mutated-session")
@per_session
def test_later_speech_carries_a_pipeline_set_in_mid_reply(personas):
    def reroute(name):
        yield "Before."
        SessionManager.get(dig_for_message(30)).pipeline = [MAIN]
        yield "After."

    personas.solver.generate = reroute

    speeches = outcomes.speeches(personas.chat("alice"))

    assert [speech.session.get("pipeline") for speech in speeches[-1:]] == [[MAIN]]
