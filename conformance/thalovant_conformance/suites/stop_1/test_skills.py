"""What a real ovos-workshop skill does about pings and stops."""

import time

import pytest

from thalovant_conformance.drivers.actors.busy_skill import STOPPING, busy_skill
from thalovant_conformance.drivers.base import skills
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.components.templates import intent_names
from thalovant_conformance.drivers.dialects.stopping import (
    broadcast_topic,
    ping_topic,
    pongs,
    stop_topic,
)

clause = pytest.mark.clause


def plain_skill(bench, **options):
    from ovos_workshop.skills import OVOSSkill

    return skills.load(bench, OVOSSkill, **{"files": {}, **options})


def ping(bench, skill, **context):
    return bench.emit(ping_topic(bench, skill.skill_id), **context)


def ended(trace):
    return [note.data["session_id"] for note in trace.all(STOPPING)]


@clause("STOP-1/9/skill-answers-ping")
def test_busy_skill_answers_the_broadcast(bench):
    skill = busy_skill(bench)

    bench.emit("ovos.stop.ping").one("ovos.stop.pong", skill_id=skill.skill_id, can_handle=True)


@clause("STOP-1/4.2/pong-is-a-reply")
def test_pong_is_a_reply(bench):
    trace = ping(bench, busy_skill(bench), source="core", destination="client", utterance_id="u1")

    pong = trace.one("ovos.stop.pong")
    assert (pong.context["source"], pong.context["destination"]) == ("client", "core")
    assert pong.context["utterance_id"] == "u1"
    assert pong.session["session_id"] == bench.session_id


@clause("STOP-1/4.2/pong-payload")
@pytest.mark.parametrize("load", [busy_skill, plain_skill], ids=["busy", "plain"])
def test_pong_payload(bench, load):
    skill = load(bench)

    answers = pongs(ping(bench, skill))

    assert [pong.data["skill_id"] for pong in answers] == [skill.skill_id]
    assert isinstance(answers[0].data["can_handle"], bool)


@clause("STOP-1/4.2/idle-handler-never-claims")
def test_idle_skills_do_not_claim(bench):
    plain, elsewhere = plain_skill(bench), busy_skill(bench, sessions=["elsewhere"])

    def claims(skill, **context):
        return [pong for pong in pongs(ping(bench, skill, **context)) if pong.data["can_handle"]]

    assert not claims(plain)
    assert not claims(elsewhere)
    assert claims(elsewhere, session={"session_id": "elsewhere"})


@clause("STOP-1/9/skill-subscribes-to-both-topics")
@pytest.mark.parametrize("topic", ["{}:stop", "ovos.stop"], ids=["targeted", "broadcast"])
def test_skill_hears_both_topics(bench, topic):
    skill = busy_skill(bench)

    bench.emit(topic.format(skill.skill_id)).some(STOPPING)


@clause("STOP-1/4.3/handler-ceases-activity")
def test_targeted_stop_ends_the_activity(bench):
    skill = busy_skill(bench)

    assert ended(bench.emit(stop_topic(bench, skill.skill_id))) == [bench.session_id]


@clause("STOP-1/4.3/handler-ceases-activity")
def test_saying_stop_ends_the_activity_of_a_real_skill(core):
    busy, idle = busy_skill(core), core.skill(can_stop=False)

    trace = core.say("stop", active=[idle, busy])

    assert set(ended(trace)) == {core.session_id}


@clause("STOP-1/5.3/skills-obey-broadcast")
def test_broadcast_ends_the_activity_of_its_session(bench):
    busy_skill(bench, sessions=[bench.session_id, "elsewhere"])

    assert ended(bench.emit("ovos.stop")) == [bench.session_id]


@clause("STOP-1/4.3/other-sessions-untouched")
@pytest.mark.parametrize("targeted", [True, False], ids=["targeted", "broadcast"])
def test_question_in_another_session_survives(core, targeted):
    skill = busy_skill(core, sessions=[core.session_id, "elsewhere"])
    skill.add_event("test.ask", lambda message: core.note("@answer", {"is": skill.get_response()}))
    asking = core.begin_emit("test.ask", session=core.session(session_id="elsewhere"))
    asking.wait_for(off_spec("skill.converse.get_response.enable"))

    stop = core.begin_emit(stop_topic(core, skill.skill_id) if targeted else broadcast_topic(core))
    core.elapse(1)
    assert ended(stop.so_far) == [core.session_id]
    core.say("blue", session_id="elsewhere", active=[skill], conversing=[skill], awaiting=skill)

    assert asking.finish().one("@answer").data["is"] == "blue"


@clause("STOP-1/4.4/unstoppable-handler-removes-itself")
@pytest.mark.needs("session:active_handlers")
def test_unstoppable_skill_leaves_the_list(core):
    skill = plain_skill(core)

    trace = ping(core, skill, session=core.session(active=[skill]))

    assert any(skill.skill_id not in m.handlers() for m in trace if "session" in m.context)


@clause("STOP-1/2/stop-not-registered")
@pytest.mark.one_session("no session is involved")
def test_stoppable_skill_registers_no_intent_named_stop(bench):
    skill = busy_skill(bench, files={"en-US/go.intent": "go on"})

    bench.do(lambda: skill.register_intent_file("go.intent", lambda message: None))

    assert intent_names(bench.everything()) == {"go"}


@clause("STOP-1/4.3/other-sessions-untouched")
def test_stopping_one_question_leaves_that_of_another_session(core):
    skill = busy_skill(core, sessions=[core.session_id, "elsewhere"])

    def ask(message):
        core.note("@answer", {"is": skill.get_response()}, message.context)

    skill.add_event("test.ask", ask)
    for room in ("elsewhere", core.session_id):
        asking = core.begin_emit("test.ask", session=core.session(session_id=room))
        asking.wait_for(off_spec("skill.converse.get_response.enable"))
    core.elapse(1)
    state = {"active": [skill], "conversing": [skill], "awaiting": skill}

    core.begin_saying("stop", **state)
    core.elapse(2)
    core.begin_saying("blue", session_id="elsewhere", **state)
    core.elapse(2)

    answers = core.everything().of_session("elsewhere").all("@answer")
    assert [answer.data["is"] for answer in answers] == ["blue"]


@clause("STOP-1/5.3/skills-obey-broadcast")
@pytest.mark.one_session("It needs two named sessions.")
def test_broadcast_ends_a_question_though_another_session_stopped_first(core):
    skill = plain_skill(core)
    skill.add_event("test.ask", lambda message: core.note("@answer", {"is": skill.get_response()}))
    asking = core.begin_emit("test.ask", session=core.session())
    asking.wait_for(off_spec("skill.converse.get_response.enable"))
    core.elapse(1)

    for room in ("elsewhere", core.session_id):
        core.begin_emit("ovos.stop", session=core.session(session_id=room))
        core.elapse(2)
    core.begin_saying("blue", active=[skill], conversing=[skill], awaiting=skill)
    core.elapse(2)

    assert [answer.data["is"] for answer in core.everything().all("@answer")] == [None]


@clause("STOP-1/4.2/pong-is-a-reply")
@pytest.mark.any_spelling("the topic of the pong is judged on its own")
def test_pong_carries_the_session_of_the_ping(bench):
    session = {"session_id": bench.session_id, "site_id": "kitchen"}

    trace = ping(bench, busy_skill(bench), session=session)

    assert [pong.session.get("site_id") for pong in pongs(trace)] == ["kitchen"]


@clause("STOP-1/4.3/handler-ceases-activity")
@pytest.mark.one_session("The handler subscribes alike for each id.")
@pytest.mark.parametrize("earlier", [[], ["elsewhere"]], ids=["alone", "after-another-session"])
def test_stop_ends_a_killable_handler(bench, earlier):
    from ovos_workshop.decorators.killable import killable_intent
    from ovos_workshop.skills import OVOSSkill

    class Counter(OVOSSkill):
        def can_stop(self, message):
            return True

        @killable_intent()
        def count(self, message):
            for _ in range(10):
                bench.note("@counted")
                time.sleep(1)

    skill = skills.load(bench, Counter, files={})
    skill.add_event("test.count", skill.count)
    bench.begin_emit("test.count").wait_for("@counted")
    bench.elapse(0.5)

    for room in (*earlier, bench.session_id):
        bench.begin_emit(stop_topic(bench, skill.skill_id), session={"session_id": room})
        bench.elapse(3)

    bench.elapse(10).none("@counted")


@clause("STOP-1/9/skill-subscribes-to-both-topics")
@pytest.mark.one_session("The skill subscribes alike for each id.")
def test_skill_hears_the_broadcast_after_another_skill_listened_for_it_once(bench):
    busy_skill(bench)
    plain_skill(bench).add_event(broadcast_topic(bench), lambda message: None, once=True)
    bench.emit("ovos.stop", session={"session_id": "elsewhere"})

    assert ended(bench.emit("ovos.stop")) == [bench.session_id]


@clause("STOP-1/9/skill-answers-ping")
@pytest.mark.one_session("The skill subscribes alike for each id.")
def test_skill_answers_the_ping_after_another_skill_listened_for_it_once(bench):
    skill = busy_skill(bench)
    plain_skill(bench).add_event("ovos.stop.ping", lambda message: None, once=True)
    bench.emit("ovos.stop.ping", session={"session_id": "elsewhere"})

    bench.emit("ovos.stop.ping").one("ovos.stop.pong", skill_id=skill.skill_id, can_handle=True)
