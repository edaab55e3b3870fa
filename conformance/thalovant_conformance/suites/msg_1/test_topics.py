from fnmatch import fnmatchcase

import pytest

from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.components.media import Player, played
from thalovant_conformance.drivers.components.sessions import HELLO, greeter, on_the_bus
from thalovant_conformance.drivers.dialects.versions import PLUGGABLE_CORE

clause = pytest.mark.clause
needs = pytest.mark.needs


def forbid(trace, *patterns):
    __tracebackhide__ = True
    trace.none(*map(off_spec, patterns))


@clause("MSG-1/2.1/topic-character-set")
def test_stack_keeps_to_the_topic_alphabet(tour):
    forbid(tour().traffic, "*[!A-Za-z0-9.:_-]*")


@clause("MSG-1/2.1/no-empty-segment")
def test_stack_leaves_no_segment_empty(tour):
    forbid(tour().traffic, "[.:]*", "*[.:]", "*[.:][.:]*", "*..*")


@clause("MSG-1/2.1/no-empty-segment")
@pytest.mark.one_session("the player serves the device")
def test_player_leaves_no_segment_empty_once_its_track_has_ended(bench):
    player = Player(bench)
    assert played(player.play("a")) == ["a"]
    player.finish_track()

    forbid(on_the_bus(player.request("stop")), "*..*")


@clause("MSG-1/2.1/lowercase-new-topics")
def test_ovos_topics_are_lower_case(tour):
    forbid(tour().traffic, "ovos.*[A-Z]*")


@clause("MSG-1/2.1.1/dispatch-topic-has-one-colon")
def test_dispatch_splits_into_skill_and_intent(core):
    skill = greeter(core)

    trace = core.say(HELLO)

    for dispatch in trace.some(f"{skill.id}:greet*"):
        assert dispatch.topic.count(":") == 1


@clause("MSG-1/2.1.1/colon-only-in-specified-dispatch-shapes")
def test_only_dispatches_have_a_colon(tour):
    owners = ("*.test:*", "*-pipeline-plugin:*")

    tour().never(
        "a colon outside a dispatch",
        lambda m: ":" in m.topic and not any(fnmatchcase(m.topic, owner) for owner in owners),
    )


@clause("MSG-1/2.1.1/dotted-topics-are-static")
def test_no_dotted_topic_names_a_skill(tour):
    walk = tour()

    walk.never("a skill's id", lambda m: walk.skill.id in m.topic and ":" not in m.topic)


@clause("MSG-1/2.1.1/separator-hygiene", "MSG-1/2.1.1/dispatch-topic-has-one-colon")
@pytest.mark.one_session("the session plays no part in it")
def test_colon_in_an_intent_name_never_reaches_a_topic(core):
    skill = core.skill()
    core.stage(skill.handles("lights:on"))

    trace = core.say("lights on")

    trace.some("@*.asked")
    forbid(on_the_bus(trace), "*:*:*")


@clause("MSG-1/5.3/no-response-of-a-response")
def test_no_response_is_answered_with_the_shorthand(tour):
    forbid(tour().traffic, "*.response.response")


@clause("MSG-1/5.3/no-response-of-a-response")
@pytest.mark.one_session("the session plays no part in it")
def test_skill_method_named_response_is_not_answered_with_the_shorthand(core):
    from ovos_workshop.decorators import skill_api_method
    from ovos_workshop.skills import OVOSSkill

    class Survey(OVOSSkill):
        @skill_api_method
        def response(self):
            core.note("@skill.called")

    core.load(Survey, skill_id="survey.test", files={})
    offered = core.emit("survey.test.public_api").one(off_spec("*.public_api.response")).data

    trace = core.emit(offered["response"]["type"], {"args": [], "kwargs": {}})

    trace.one("@skill.called")
    forbid(trace, "*.response.response")


@clause("MSG-1/5.3/no-response-of-a-dispatch-topic")
def test_no_dispatch_is_answered_with_the_shorthand(tour):
    # The shorthand is known by the topic that results, whichever call built it.
    tour().never("the shorthand of a colon topic", lambda m: fnmatchcase(m.topic, "*:*.response"))


@clause("MSG-1/7/answers-use-response-suffix")
@pytest.mark.parametrize(
    "request_topic",
    [
        pytest.param("mycroft.intents.is_alive", id="status", marks=needs(PLUGGABLE_CORE)),
        pytest.param("intent.service.intent.get", id="intent"),
    ],
)
@pytest.mark.one_session("the session plays no part in it")
def test_request_is_answered_on_its_response_topic(core, request_topic):
    trace = core.emit(request_topic, {"utterance": HELLO, "lang": "en-US"})

    trace.one(off_spec(f"{request_topic}.response"))
