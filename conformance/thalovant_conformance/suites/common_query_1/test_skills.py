"""A real ovos-workshop skill's side of the protocol."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.contestant import (
    OLD_RESPONSE,
    PING,
    PONG,
    REQUEST,
    RESPONSE,
)
from thalovant_conformance.drivers.base.outside_calls import REACHED_OUT, note_outside_calls
from thalovant_conformance.drivers.components.common_query import (
    BAFFLING,
    LOOKED_UP,
    QUESTION,
    load_skill,
    request,
    response,
)
from thalovant_conformance.drivers.dialects import outcomes

clause = pytest.mark.clause

ROUTING = {"source": "plugin", "destination": "skills", "utterance_id": "u1"}


def ping(bench, **more):
    return bench.emit(PING, {"utterance": QUESTION, **more}, **ROUTING)


def assert_is_reply(message, bench):
    __tracebackhide__ = True
    assert (message.context["destination"], message.context["utterance_id"]) == ("plugin", "u1")
    assert message.session["session_id"] == bench.session_id


@clause("COMMON-QUERY-1/6.2/pong-payload")
def test_pong_claims_the_question(skill, bench):
    pong = ping(bench).one(PONG, utterance=QUESTION, skill_id=skill.skill_id, can_answer=True)

    assert isinstance(pong.data.get("latency_ms", 0), int | float)


@clause("COMMON-QUERY-1/6.2/pong-payload")
@pytest.mark.one_session("It is about the skill's id.")
def test_skill_whose_id_begins_a_field_name_echoes_the_question(bench):
    load_skill(bench, skill_id="utter")

    ping(bench).one(PONG, utterance=QUESTION)


@clause("COMMON-QUERY-1/6.2/pong-is-reply-derived")
def test_pong_is_a_reply(skill, bench):
    assert_is_reply(ping(bench).one(PONG), bench)


@clause("COMMON-QUERY-1/6.2/pong-is-reply-derived")
def test_pong_comes_from_where_the_ping_went(skill, bench):
    assert ping(bench).one(PONG).context["source"] == "skills"


@clause("COMMON-QUERY-1/6.2/pong-is-reply-derived")
def test_pong_has_the_session_of_the_ping(skill, bench):
    session = {"session_id": bench.session_id, "site_id": "porch"}

    trace = bench.emit(PING, {"utterance": QUESTION}, session=session, **ROUTING)

    assert trace.one(PONG).session.get("site_id") == "porch"


@clause("COMMON-QUERY-1/6.2/pong-decision-is-local")
def test_ping_does_not_start_the_search(skill, bench):
    trace = ping(bench)

    trace.one(PONG)
    trace.none(LOOKED_UP)


@clause("COMMON-QUERY-1/6.2/pong-decision-is-local")
@pytest.mark.one_session("It is about what the skill's process does.")
@pytest.mark.in_process("it watches the skill's own calls")
def test_pong_needs_no_network_database_or_program(skill, bench):
    note_outside_calls(bench)

    trace = ping(bench)

    trace.before(trace.one(PONG)).none(REACHED_OUT)


@clause("COMMON-QUERY-1/6.2/pong-within-bound")
def test_pong_waits_for_nothing(skill, bench):
    began = bench.timeline.now

    assert ping(bench).one(PONG).at - began <= 0.1


@clause("COMMON-QUERY-1/14/pong-includes-latency")
def test_pong_has_a_latency(skill, bench):
    assert isinstance(ping(bench).one(PONG).data["latency_ms"], int | float)


@clause("COMMON-QUERY-1/14/unknown-ping-fields-are-ignored")
def test_extra_field_in_a_ping_changes_nothing(skill, bench):
    assert ping(bench, x_mood="curious").one(PONG).data == ping(bench).one(PONG).data


@clause("COMMON-QUERY-1/7.1/skill-emits-no-lifecycle-signals")
def test_request_is_served_without_lifecycle_signals(skill, bench):
    trace = request(bench, skill.skill_id)

    response(trace)
    trace.none("ovos.intent.handler.*", "mycroft.skill.handler.*")


@clause("COMMON-QUERY-1/7.1/skill-emits-no-lifecycle-signals")
@pytest.mark.one_session("It is about the skill's error.")
def test_failed_search_brings_no_lifecycle_signal(skill, bench):
    trace = request(bench, skill.skill_id, BAFFLING)

    trace.one(LOOKED_UP)
    trace.none("ovos.intent.handler.*", "mycroft.skill.handler.*")


@clause("COMMON-QUERY-1/7.1/response-payload")
def test_response_echoes_the_request(skill, bench):
    request(bench, skill.skill_id).one(RESPONSE, utterance=QUESTION, skill_id=skill.skill_id)


@clause("COMMON-QUERY-1/7.1/response-is-reply-derived")
def test_response_is_a_reply(skill, bench):
    assert_is_reply(response(request(bench, skill.skill_id, **ROUTING)), bench)


@clause("COMMON-QUERY-1/7.1/response-is-reply-derived")
def test_response_has_the_session_of_the_request(skill, bench):
    session = {"session_id": bench.session_id, "site_id": "porch"}

    trace = request(bench, skill.skill_id, session=session, **ROUTING)

    assert response(trace).session.get("site_id") == "porch"


@clause("COMMON-QUERY-1/7.1/answer-field-when-known")
@pytest.mark.parametrize("conf", [0.8, 0.4], ids=["sure", "unsure"])
def test_response_holds_the_answer(bench, conf):
    skill = load_skill(bench, conf=conf)

    assert response(request(bench, skill.skill_id)).data["answer"] == "Paris"


@clause("COMMON-QUERY-1/7.1/conf-accompanies-answer")
def test_answer_comes_with_its_confidence(skill, bench):
    assert response(request(bench, skill.skill_id)).data["conf"] == 0.8


@clause("COMMON-QUERY-1/7.1/decline-still-responds")
@pytest.mark.parametrize(
    "question", ["who wrote don quixote", BAFFLING], ids=["unknown", "raising"]
)
def test_skill_without_an_answer_says_so(skill, bench, question):
    decline = response(request(bench, skill.skill_id, question))

    assert decline.data["skill_id"] == skill.skill_id
    assert "answer" not in decline.data


@clause("COMMON-QUERY-1/7.1/decline-still-responds")
@pytest.mark.one_session("It is about the skill's id.")
def test_skill_whose_id_begins_a_field_name_declines(bench):
    # The old request has the question in `phrase`.
    skill = load_skill(bench, skill_id="phrase")

    decline = response(request(bench, skill.skill_id, "who wrote don quixote"))

    assert "answer" not in decline.data


@clause("COMMON-QUERY-1/11/request-for-another-skill-is-ignored")
def test_request_for_another_skill_is_ignored(skill, bench):
    if not bench.bus.ee.listeners(REQUEST):
        probes.guard(REQUEST, "this skill takes only the old broadcast, which names no skill")

    request(bench, "other.test").none(LOOKED_UP, RESPONSE, OLD_RESPONSE)

    response(request(bench, skill.skill_id))


@clause("COMMON-QUERY-1/11/skill-does-not-speak")
def test_skill_is_silent_while_it_serves(skill, bench):
    ping(bench)
    response(request(bench, skill.skill_id))

    assert outcomes.speeches(bench.everything()) == []


@clause("COMMON-QUERY-1/11/skill-does-not-speak")
@pytest.mark.one_session("It is about the skill's error.")
def test_skill_does_not_speak_of_a_failed_search(skill, bench):
    trace = request(bench, skill.skill_id, BAFFLING)

    trace.one(LOOKED_UP)
    assert outcomes.speeches(trace) == []
