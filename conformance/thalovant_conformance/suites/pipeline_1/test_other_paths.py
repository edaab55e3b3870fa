"""The handler rules on the turns that are no plain intent: converse, fallback, stop, a question."""

import time

import pytest
from ovos_bus_client.message import dig_for_message

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.busy_skill import busy_skill
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.components import polled_skills
from thalovant_conformance.drivers.components.intent_context import entries, entry, write
from thalovant_conformance.drivers.dialects.outcomes import speeches
from thalovant_conformance.drivers.dialects.polls import listing

clause = pytest.mark.clause
needs = pytest.mark.needs

START, COMPLETE, ERROR = (f"ovos.intent.handler.{e}" for e in ("start", "complete", "error"))
# Longer than the shipped limit on a handler.
LONG_AFTER = 600

each_path = pytest.mark.parametrize("path", ["converse", "fallback"])
any_session = pytest.mark.one_session("Handlers are tracked alike for each id.")
reports_handlers = needs("module:ovos_core.intent_services.dispatcher")


def turn_on(core, path, work):
    """A turn in which a real skill takes the utterance on `path`, and does `work`."""
    if path == "converse":
        options = listing(polled_skills.conversing(core, work=work))
    else:
        polled_skills.falling_back(core, work=work)
        options = {}
    trace = core.say("flibber", **options)
    trace.one(polled_skills.HANDLED)
    return trace


@clause("PIPELINE-1/8.1/error-on-exception", "PIPELINE-1/6.4/raised-sequence")
@each_path
@any_session
def test_polled_handler_that_raises_ends_in_an_error(core, path):
    def fail(skill):
        raise RuntimeError("boom")

    trace = turn_on(core, path, fail)

    assert [event.topic for event in trace.all(COMPLETE) + trace.all(ERROR)] == [ERROR]


@clause("PIPELINE-1/7.3/reserved-dispatch-is-ordinary")
@any_session
@reports_handlers
@pytest.mark.any_spelling("which topic carries the stop is judged on its own")
def test_stop_routine_that_raises_ends_like_any_handler_that_does(core):
    def fail(_):
        core.note("@failing")
        raise RuntimeError("boom")

    def ending(trace):
        trace.one("@failing")
        return [event.topic for event in trace.all(COMPLETE) + trace.all(ERROR)]

    skill = busy_skill(core, files={"en-US/go.intent": "count sheep"})
    skill.stop_session = fail
    core.do(lambda: skill.register_intent_file("go.intent", fail))
    usual = ending(core.say("count sheep"))

    trace = core.say("stop", active=[skill])

    if trace.one(START).data["intent_name"] != "stop":
        probes.guard("feature:stop-dispatch", "this ovos-core's stop match has no reserved name")
    assert ending(trace) == usual


@clause(
    "PIPELINE-1/8/terminal-carries-synced-session",
    "SESSION-2/2.6/handler-writes-collected-at-completion",
    "CONTEXT-1/5.3/silent-handler-write-propagates",
)
@needs("session:intent_context")
@each_path
@pytest.mark.in_process("on `default`, its skill writes to the store that it shares with the core")
def test_write_of_a_polled_handler_is_collected(core, path):
    written = {"drink": entry("tea")}

    trace = turn_on(core, path, lambda skill: write(dig_for_message(), written))

    assert [entries(trace.one(COMPLETE)), entries(trace.end)] == [written, written]


def dialogue(core, *answers):
    """All traffic of a handler that asks once for each answer, and then returns."""
    skill = core.skill()

    def ask(message):
        for _ in answers:
            core.note("@answer", {"is": skill.shell.get_response()})
        time.sleep(5)

    claim = skill.handles("first", ask)
    core.stage(lambda utterances, lang, message: claim if utterances == ["ask me"] else None)
    outer = core.begin_saying("ask me", context={"turn": "outer"})
    for answer in answers:
        core.elapse(1)
        asked = outer.so_far.some(off_spec("skill.converse.get_response.enable"))[-1]
        core.begin_saying(
            answer, session=asked.raw_context.get("session"), context={"turn": answer}
        )
    assert [note.data["is"] for note in outer.finish().all("@answer")] == list(answers)
    core.elapse(LONG_AFTER)
    return core.everything()


def turns(trace, *topics):
    return sorted(event.context["turn"] for topic in topics for event in trace.all(topic))


@clause("PIPELINE-1/6.5/blocking-handler-is-no-timeout")
@any_session
def test_handler_that_asks_and_then_returns_is_not_timed_out(core):
    assert [error.context["turn"] for error in dialogue(core, "inner").all(ERROR)] == []


@clause("PIPELINE-1/6.4/completed-sequence")
@reports_handlers
@any_session
def test_handler_that_asks_and_then_returns_is_complete(core):
    assert "outer" in turns(dialogue(core, "blue"), COMPLETE)


@clause("PIPELINE-1/6.5/nested-utterance-has-own-lifecycle")
@reports_handlers
@any_session
def test_each_of_two_answers_is_complete(core):
    completed = turns(dialogue(core, "blue", "green"), COMPLETE)

    assert [turn for turn in completed if turn != "outer"] == ["blue", "green"]


@clause("PIPELINE-1/8.1/one-start-one-terminal")
@reports_handlers
@any_session
def test_question_and_answer_both_end_where_handlers_have_no_limit(core):
    core.configure({"intents": {"handler_timeout": 0}})

    trace = dialogue(core, "blue")

    assert turns(trace, COMPLETE, ERROR) == turns(trace, START) == ["blue", "outer"]


@clause("PIPELINE-1/9.6/speak-payload")
@needs("module:ovos_workshop.skills.converse")
@pytest.mark.one_session("The language is in the payload.")
@pytest.mark.any_spelling("the topic of speech is judged on a plain intent")
def test_slot_called_lang_is_not_the_language_of_a_follow_ups_speech(core):
    skill = polled_skills.conversing(core, files={"en-US/again.intent": "now in {lang}"})
    core.do(lambda: skill.register_converse_intent("again.intent", lambda _: skill.speak("hi")))

    spoken = speeches(core.say("now in plain english", **listing(skill)))

    assert [speech.data["utterance"] for speech in spoken] == ["hi"]
    assert spoken[0].data.get("lang", "en-US") == "en-US"
