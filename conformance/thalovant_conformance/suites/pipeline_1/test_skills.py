"""What a real ovos-workshop skill and the command-line client do (sections 7.2, 7.3 and 9)."""

import time

import pytest

from thalovant_conformance.drivers.actors.busy_skill import STOPPING, busy_skill
from thalovant_conformance.drivers.base import skills
from thalovant_conformance.drivers.components import clients, polled_skills
from thalovant_conformance.drivers.components.common_query import load_skill
from thalovant_conformance.drivers.components.listener import WAKE_WORD, Listener
from thalovant_conformance.drivers.components.polled_skills import HANDLED
from thalovant_conformance.drivers.components.templates import intent_names
from thalovant_conformance.drivers.dialects.outcomes import speeches
from thalovant_conformance.drivers.dialects.polls import fallback_pongs, first, heard

clause = pytest.mark.clause

DISPATCH = {"lang": "en-US", "utterance": "hello", "slots": {}}


def skill_with(bench, *names, **options):
    from ovos_workshop.skills import OVOSSkill

    files = {f"en-US/{name}.intent": f"do number {n}" for n, name in enumerate(names)}
    return skills.load(bench, OVOSSkill, files=files, **options)


def register(bench, skill, name, handler=None):
    def handle(message):
        bench.note("@ran", {"intent": name})
        if handler:
            handler(message)

    bench.do(lambda: skill.register_intent_file(f"{name}.intent", handle))


def topic_of(bench, skill, name):
    """Older skills keep the file's suffix in the topic."""
    topic = f"{skill.skill_id}:{name}"
    return topic if bench.bus.ee.listeners(topic) else f"{topic}.intent"


@pytest.fixture
def skill(bench):
    return skill_with(bench, "first", "second")


@clause("PIPELINE-1/7.2/handler-subscribes-to-own-topic")
def test_handler_runs_for_its_own_topic(bench, skill):
    register(bench, skill, "first")
    register(bench, skill, "second")

    trace = bench.emit(f"{skill.skill_id}:first", DISPATCH)

    assert trace.one("@ran").data["intent"] == "first"


@clause("PIPELINE-1/7.2/handler-subscribes-to-own-topic")
@pytest.mark.one_session("It is about the skill's id.")
def test_handler_of_a_skill_called_play_runs_for_its_own_topic(bench):
    # Some of upstream's own topics begin with `play:` too.
    register(bench, skill_with(bench, "first", skill_id="play"), "first")

    bench.emit("play:first", DISPATCH).one("@ran")


@clause("PIPELINE-1/7.2/handler-subscribes-to-own-topic")
@pytest.mark.one_session("It is about the skill's id.")
def test_poll_alone_does_not_run_the_handler_of_a_skill_called_ping(bench):
    polled_skills.falling_back(bench, lambda *_: False, skill_id="ping")

    topic = heard(bench, "ovos.skills.fallback.ping", "ovos.fallback.ping")
    data = {"utterances": ["one", "two"], "lang": "en-US"}
    trace = bench.emit(topic, data, source="core", destination="client", utterance_id="round-1")

    first(fallback_pongs(trace), "a pong")
    trace.none(HANDLED)


@clause("PIPELINE-1/7.2/foreign-dispatch-not-run")
def test_dispatch_for_another_skill_is_not_run(bench, skill):
    register(bench, skill, "first")
    own = topic_of(bench, skill, "first")
    bench.emit(own, DISPATCH).one("@ran")

    foreign = own.replace(skill.skill_id, "other.test")

    bench.emit(foreign, DISPATCH, skill_id="other.test").none("@ran")


@clause("PIPELINE-1/9.2/matched-does-not-run-handlers")
def test_announcement_runs_no_handler(bench, skill):
    register(bench, skill, "first")
    matched = {**DISPATCH, "skill_id": skill.skill_id, "intent_name": "first", "pipeline_id": "p"}

    bench.emit("ovos.intent.matched", matched).none("@ran")

    bench.emit(topic_of(bench, skill, "first"), DISPATCH).one("@ran")


@clause("PIPELINE-1/7.3/reserved-names-not-registered")
@pytest.mark.one_session("the session plays no part in it")
def test_skills_with_reserved_roles_register_no_reserved_name(bench, skill):
    for load in (polled_skills.conversing, polled_skills.falling_back, busy_skill, load_skill):
        load(bench)

    register(bench, skill, "first")

    assert intent_names(bench.everything()) == {"first"}


@clause("PIPELINE-1/9.6/speak-payload")
def test_speech_payload(bench, skill):
    register(bench, skill, "first", lambda message: skill.speak("hi", expect_response=True))

    data = bench.emit(topic_of(bench, skill, "first"), DISPATCH).one("ovos.utterance.speak").data

    assert data["utterance"] == "hi"
    assert data.get("lang", "en-US") == "en-US"
    assert isinstance(data.get("listen", False), bool)


@clause("PIPELINE-1/9.6/speak-derived-from-dispatch")
def test_overlapping_runs_each_speak_to_their_own_session(bench, skill):
    def answer(message):
        time.sleep(1)
        skill.speak(message.context["trace"])

    register(bench, skill, "first", answer)
    topic = topic_of(bench, skill, "first")

    first = bench.begin_emit(topic, DISPATCH, trace=bench.session_id)
    bench.emit(topic, DISPATCH, session={"session_id": "hall"}, trace="hall")

    spoken = {speech.data["utterance"]: speech for speech in speeches(first.finish())}
    assert sorted(spoken) == sorted([bench.session_id, "hall"])
    for room, speech in spoken.items():
        assert speech.session["session_id"] == speech.context["trace"] == room
        assert speech.context["skill_id"] == skill.skill_id


@clause("PIPELINE-1/9.1.1/utterance-id-kept-after-entry")
def test_skill_keeps_the_id(bench, skill):
    register(bench, skill, "first", lambda message: skill.speak("hi"))

    trace = bench.emit(topic_of(bench, skill, "first"), DISPATCH, utterance_id="mine")

    assert speeches(trace)
    assert {m.context["utterance_id"] for m in trace if not m.topic.startswith("@")} == {"mine"}


@clause("PIPELINE-1/9.1/producer-uses-entry-topic")
@pytest.mark.one_session("the client chooses the session")
def test_client_uses_the_entry_topic(bench):
    entry = clients.say_to(bench, "hello").one("ovos.utterance.handle", utterances=["hello"])

    # A real client mirrors a legacy topic on receipt, so that copy never crosses the wire.
    assert not entry.mirrored


@clause("PIPELINE-1/9.1/producer-uses-entry-topic")
@pytest.mark.one_session("the listener chooses the session")
def test_listener_uses_the_entry_topic(bench):
    said = Listener(bench).hear(WAKE_WORD).one("ovos.utterance.handle").data["utterances"]

    assert isinstance(said, list)
    assert {type(candidate) for candidate in said} == {str}


@clause("PIPELINE-1/9.1/producer-does-not-invent-lang")
@pytest.mark.one_session("the client chooses the session")
def test_client_states_no_language_that_it_was_not_given(bench):
    trace = clients.say_to(bench, "hello")

    entries = trace.all("ovos.utterance.handle") or trace.some("recognizer_loop:utterance")

    assert "lang" not in entries[0].data


def register_deep_speaker(bench, skill, name):
    def descend(calls):
        return descend(calls - 1) if calls else skill.speak("hi")

    register(bench, skill, name, lambda message: descend(12))


@clause("PIPELINE-1/9.6/speak-derived-from-dispatch")
@pytest.mark.one_session("Speech that is derived from nothing is on `default` too.")
def test_speech_from_deep_inside_a_handler_is_derived_from_its_dispatch(bench, skill):
    register_deep_speaker(bench, skill, "first")

    trace = bench.emit(topic_of(bench, skill, "first"), DISPATCH, trace="kept")

    assert [speech.context.get("trace") for speech in speeches(trace)] == ["kept"]


@clause("PIPELINE-1/9.1.1/utterance-id-on-whole-lifecycle")
@pytest.mark.one_session("The id is beside the session.")
def test_speech_from_deep_inside_a_handler_bears_the_utterance_id(bench, skill):
    register_deep_speaker(bench, skill, "first")

    trace = bench.emit(topic_of(bench, skill, "first"), DISPATCH, utterance_id="kept")

    assert [speech.context.get("utterance_id") for speech in speeches(trace)] == ["kept"]


@clause("PIPELINE-1/9.2/matched-does-not-run-handlers")
@pytest.mark.needs("module:ovos_core.intent_services.dispatcher")
@pytest.mark.one_session("the session plays no part in it")
def test_announcement_of_a_stop_stops_nothing(core):
    skill = busy_skill(core)
    turn = core.say("stop", active=[skill])
    turn.some(STOPPING)
    announced = turn.one("ovos.intent.matched")

    core.emit(announced.topic, announced.raw_data).none(STOPPING)


@clause("PIPELINE-1/9.2/matched-does-not-run-handlers")
@pytest.mark.needs("module:ovos_core.intent_services.dispatcher")
@pytest.mark.one_session("the session plays no part in it")
def test_announcement_of_a_stop_starts_no_handler_of_the_stop_plugin(core):
    announced = core.say("stop").one("ovos.intent.matched")

    trace = core.emit(announced.topic, announced.raw_data)

    trace.none("ovos.intent.handler.start", "mycroft.skill.handler.start")


@clause("PIPELINE-1/8.1/start-before-handler", "STOP-1/4.3/stop-is-ordinary-dispatch")
@pytest.mark.needs("module:ovos_core.intent_services.dispatcher")
@pytest.mark.one_session("the session plays no part in it")
@pytest.mark.any_spelling("which topic carries the stop is judged on its own")
def test_start_comes_before_a_stop_routine(core):
    trace = core.say("stop", active=[busy_skill(core)])

    trace.before(trace.some(STOPPING)[0]).one("ovos.intent.handler.start")
