"""What ovos-workshop does for a fallback skill."""

import time

import pytest

from thalovant_conformance.drivers.components import polled_skills
from thalovant_conformance.drivers.components.polled_skills import HANDLED
from thalovant_conformance.drivers.dialects.outcomes import speeches
from thalovant_conformance.drivers.dialects.polls import fallback_pongs, first, heard

clause = pytest.mark.clause


def ping(bench, topic=None, **context):
    topic = topic or heard(bench, "ovos.skills.fallback.ping", "ovos.fallback.ping")
    data = {"utterances": ["one", "two"], "lang": "en-US"}
    routing = {"source": "core", "destination": "client"}
    return bench.emit(topic, data, **routing, utterance_id="round-1", **context)


def pong_of(bench):
    return first(fallback_pongs(ping(bench)), "a pong")


@clause("FALLBACK-1/3.1/skill-registers")
def test_skill_registers_when_loaded(bench):
    skill = polled_skills.falling_back(bench, priority=60)

    data = bench.everything().some("ovos.fallback.register")[-1].data

    assert (data["skill_id"], data["priority"]) == (skill.skill_id, 60)
    assert isinstance(data["priority"], int)


@clause("FALLBACK-1/3.2/deregister-payload")
def test_skill_names_itself_when_it_withdraws(bench):
    skill = polled_skills.falling_back(bench)

    bench.do(skill.remove_fallback).some("ovos.fallback.deregister", skill_id=skill.skill_id)


@clause("FALLBACK-1/3.2/deregister-payload")
@pytest.mark.one_session("no session is involved")
def test_skill_names_itself_when_it_is_unloaded(bench):
    skill = polled_skills.falling_back(bench)

    bench.do(skill.default_shutdown).some("ovos.fallback.deregister", skill_id=skill.skill_id)


@clause("FALLBACK-1/6.1/skill-answers-ping")
def test_skill_answers_the_ping(bench):
    polled_skills.falling_back(bench)

    ping(bench, "ovos.fallback.ping").one("ovos.fallback.pong", can_handle=True)


@clause("FALLBACK-1/6.1/skill-answers-ping")
@pytest.mark.one_session("It is about the skill's id.")
@pytest.mark.any_spelling("It is about the answer, on whichever topic.")
def test_skill_whose_id_begins_a_field_of_the_ping_answers_it(bench):
    polled_skills.falling_back(bench, skill_id="utter")

    assert pong_of(bench).data["can_handle"] is True


@clause("FALLBACK-1/6.1/pong-is-a-reply")
def test_pong_has_the_session_of_the_ping(bench):
    polled_skills.falling_back(bench)

    trace = ping(bench, session={"session_id": bench.session_id, "site_id": "porch"})

    assert first(fallback_pongs(trace), "a pong").session.get("site_id") == "porch"


@clause("FALLBACK-1/6.1/pong-is-a-reply")
def test_pong_is_a_reply(bench):
    polled_skills.falling_back(bench)

    pong = pong_of(bench)

    assert (pong.context["source"], pong.context["destination"]) == ("client", "core")
    assert pong.context["utterance_id"] == "round-1"
    assert pong.session["session_id"] == bench.session_id


@clause("FALLBACK-1/6.1/pong-payload")
def test_pong_has_the_id_and_a_boolean(bench):
    skill = polled_skills.falling_back(bench)

    data = pong_of(bench).data

    assert data["skill_id"] == skill.skill_id
    assert data["can_handle"] is True


@clause("FALLBACK-1/6.1/pong-echoes-utterance")
def test_pong_echoes_the_first_candidate(bench):
    polled_skills.falling_back(bench)

    assert pong_of(bench).data["utterance"] == "one"


@clause("FALLBACK-1/6.1/skill-declines-explicitly")
def test_unwilling_skill_says_so(bench):
    polled_skills.falling_back(bench, lambda *_: False)

    assert pong_of(bench).data["can_handle"] is False


@clause("FALLBACK-1/7/skill-subscribes-to-dispatch")
def test_fallback_dispatch_runs_the_handler(bench):
    skill = polled_skills.falling_back(bench)
    payload = {"lang": "en-US", "utterance": "flibber", "slots": {}}

    bench.emit(f"{skill.skill_id}:fallback", payload).one(HANDLED)


@clause("FALLBACK-1/7/handler-finishes-within-lifecycle")
@pytest.mark.needs("module:ovos_core.intent_services.dispatcher")
def test_slow_handler_works_between_start_and_complete(core):
    polled_skills.falling_back(core, work=lambda skill: time.sleep(0.3) or skill.speak("at last"))

    trace = core.say("flibber")

    speech = first(speeches(trace), "speech")
    trace.in_order("ovos.intent.handler.start", speech, "ovos.intent.handler.complete", trace.end)


@clause("FALLBACK-1/7/handler-finishes-within-lifecycle")
@pytest.mark.needs("module:ovos_core.intent_services.dispatcher")
@pytest.mark.one_session("It is about the skill's class.")
def test_handler_of_a_translating_skill_works_between_start_and_complete(core):
    from ovos_workshop.decorators import fallback_handler
    from ovos_workshop.skills.auto_translatable import UniversalFallback

    class Translating(UniversalFallback):
        def can_answer(self, message):
            return True

        @fallback_handler(priority=60)
        def handle(self, message):
            core.note(HANDLED)
            return True

    # The turn is in the skill's own language, so nothing needs translating.
    core.load(Translating, files={}, internal_language="en-US")

    trace = core.say("flibber")

    trace.in_order("ovos.intent.handler.start", HANDLED, "ovos.intent.handler.complete")
