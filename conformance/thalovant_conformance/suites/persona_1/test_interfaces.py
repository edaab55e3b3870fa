"""The optional topics: query, list, register and deregister."""

import pytest

from thalovant_conformance.drivers.actors.solver import ASKED, reply_of
from thalovant_conformance.drivers.components.personas import (
    CHAT,
    HOSTED,
    PLUGIN,
    SUMMON,
    dispatch,
    repliers,
)

clause = pytest.mark.clause
no_session = pytest.mark.one_session("no session is involved")

ANSWER = "ovos.persona.answer"
TO_ALICE = {"persona_id": "alice", "utterance": "how deep is the sea"}
TO_GHOST = {**TO_ALICE, "persona_id": "ghost"}


def manage(personas, verb, name):
    personas.need_topic(f"ovos.persona.{verb}")
    return personas.core.emit(f"ovos.persona.{verb}", {"persona_id": name})


@clause("PERSONA-1/8.5/every-query-is-answered")
@pytest.mark.parametrize(
    ("data", "outcome"),
    [
        pytest.param(TO_ALICE, ["Deep."], id="success"),
        pytest.param(TO_GHOST, ["Deep."], id="unknown-persona"),
        pytest.param(TO_ALICE, RuntimeError("out of tokens"), id="failure"),
        pytest.param(TO_ALICE, [], id="refusal"),
        pytest.param({}, ["Deep."], id="no-fields"),
        pytest.param({**TO_ALICE, "persona_id": 7}, ["Deep."], id="wrong-type"),
    ],
)
@pytest.mark.one_session("the outcome of a query does not depend on its session")
def test_every_query_gets_an_answer(personas, data, outcome):
    personas.solver.generate = lambda name: outcome

    personas.query(data).one(ANSWER)


@clause("PERSONA-1/8.5/answer-is-reply-derived")
def test_answer_goes_back_to_the_caller(personas, core):
    answer = personas.query(TO_ALICE).one(ANSWER)

    assert answer.context["destination"] == "caller"
    assert answer.session["session_id"] == core.session_id


@clause("PERSONA-1/8.5/success-answer-shape")
def test_answer_comes_from_the_persona_asked(personas):
    trace = personas.query(TO_ALICE, persona_id="bob")

    assert "error" not in trace.one(ANSWER, **TO_ALICE, response=reply_of("alice")).data


@clause("PERSONA-1/8.5/success-answer-shape")
@pytest.mark.one_session("it is about the id, whichever session asks")
def test_no_persona_with_a_similar_id_answers_instead(personas):
    answer = personas.query({**TO_ALICE, "persona_id": "malice"}).one(ANSWER)

    assert answer.data.get("response") != reply_of("alice")


@clause("PERSONA-1/8.5/failure-answer-shape")
def test_failure_has_an_error_and_no_response(personas):
    answer = personas.query(TO_GHOST).one(ANSWER, **TO_GHOST)

    assert isinstance(answer.data["error"], str)
    assert "response" not in answer.data


@clause("PERSONA-1/8.5/history-session-from-context")
def test_query_sees_no_other_sessions_history(personas):
    personas.need_topic("ovos.persona.query")
    assert repliers(personas.chat(said="my secret is rhubarb", session_id="elsewhere"))
    personas.chat()

    history = personas.query(TO_ALICE).one(ASKED).data["history"]

    assert "my secret is rhubarb" not in history


@clause("PERSONA-1/8.5/query-bypasses-lifecycle")
@no_session
def test_query_starts_no_lifecycle(personas):
    trace = personas.query(TO_ALICE)

    trace.one(ANSWER)
    trace.none("ovos.intent.*", "ovos.utterance.handled", "*:*")


@clause("PERSONA-1/8.5/pipeline-flow-still-supported")
def test_chat_works_beside_queries(personas):
    personas.query(TO_ALICE).one(ANSWER)

    trace = personas.chat()

    assert repliers(trace.after(dispatch(trace))) == ["alice"]


@clause("PERSONA-1/8.5/query-leaves-persona-state")
@pytest.mark.parametrize("current", [None, "bob"], ids=["none", "bob"])
def test_query_summons_nobody(personas, core, current):
    fields = {"persona_id": current} if current else {}
    core.admit(core.utterance(CHAT, **fields))

    answer = personas.query(TO_ALICE, **fields).one(ANSWER)

    assert (answer.session.get("persona_id") or None) == current
    assert repliers(core.say(CHAT, **fields)) == ([current] if current else [])


@clause("PERSONA-1/8.7/answer-list-requests")
@no_session
def test_list_request_is_answered(personas, core):
    core.emit("ovos.persona.list").one("ovos.persona.list.response")


@clause("PERSONA-1/8.7/list-response-shape")
@no_session
def test_list_names_the_plugin_and_its_personas(personas):
    assert personas.listed() == sorted(HOSTED)
    assert personas.listing()["pipeline_id"] == PLUGIN


@clause("PERSONA-1/9/list-exposes-fallback-id")
@no_session
def test_list_names_the_catch_all_entry(personas):
    personas.claimed(CHAT, personas.listing()["fallback_pipeline_id"])


@clause("PERSONA-1/12/list-includes-tags")
@no_session
def test_list_has_tags(personas):
    listed = [persona["tags"] for persona in personas.listing()["personas"]]

    assert [isinstance(tags, list) for tags in listed] == [True, True]
    assert all(isinstance(tag, str) for tags in listed for tag in tags)


@clause("PERSONA-1/9/register-adds-persona")
@no_session
def test_register_brings_back_a_configured_persona(personas):
    manage(personas, "deregister", "alice")

    manage(personas, "register", "alice").none("ovos.persona.*")

    assert personas.listed() == ["alice", "bob"]
    assert repliers(personas.chat("alice")) == ["alice"]


@clause("PERSONA-1/9/register-is-idempotent")
@no_session
def test_registering_twice_changes_nothing(personas):
    manage(personas, "register", "alice").none("@log", level="ERROR")

    assert personas.listed() == ["alice", "bob"]
    assert repliers(personas.chat("alice")) == ["alice"]


@clause("PERSONA-1/9/deregister-removes-persona")
@no_session
def test_unused_persona_is_removed(personas):
    manage(personas, "deregister", "alice").none("ovos.persona.*")

    assert personas.listed() == ["bob"]
    assert personas.offer(CHAT, persona_id="alice") is None


@clause("PERSONA-1/9/deregister-spares-running-sessions")
def test_retired_persona_finishes_its_conversations(personas):
    personas.chat("alice")

    manage(personas, "deregister", "alice")

    assert repliers(personas.chat("alice")) == ["alice"]


@clause("PERSONA-1/9/deregister-blocks-new-summons")
def test_retired_persona_takes_no_new_session(personas, core):
    personas.chat("alice")

    manage(personas, "deregister", "alice")

    assert personas.listed() == ["bob"]
    assert not core.say(SUMMON.format("alice"), session_id="second").end.session.get("persona_id")
    assert personas.offer(CHAT, session_id="third", persona_id="alice") is None
