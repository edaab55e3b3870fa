"""What a bridge relies on from the deployment behind it. None of it needs a bridge."""

import pytest
from ovos_bus_client.message import Message

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.base.trace import END_MARKER
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.manifest import Manifest
from thalovant_conformance.drivers.components.sessions import (
    GIBBERISH,
    HELLO,
    greeter,
    mark,
    on_the_bus,
)
from thalovant_conformance.drivers.dialects.outcomes import speeches
from thalovant_conformance.drivers.dialects.registrations import Intent

clause = pytest.mark.clause
needs = pytest.mark.needs


def sites(core, trace):
    """The site in each message of the round, None where there is none."""
    return {m.session.get("site_id") for m in on_the_bus(trace).of_session(core.session_id)}


@clause("BRIDGE-1/4.2.3/responses-addressed-to-source")
def test_round_is_addressed_to_where_the_utterance_came_from(core):
    skill = greeter(core)

    trace = core.say(HELLO, context={"source": "sat-7"})

    assert speeches(trace)
    for message in (*trace.some(skill.ran), *speeches(trace), *trace.some(END_MARKER)):
        assert message.context["destination"] == "sat-7", message


@clause("BRIDGE-1/4.2.3/responses-addressed-to-source")
def test_satellites_that_share_a_session_each_get_their_own_round(core):
    greeter(core)

    for satellite in ("sat-7", "sat-8"):
        trace = core.say(HELLO, context={"source": satellite})

        assert speeches(trace)
        outputs = (*speeches(trace), *trace.some(END_MARKER))
        assert {message.context.get("destination") for message in outputs} == {satellite}


@clause("BRIDGE-1/4.2.3/responses-addressed-to-source")
def test_unmatched_round_ends_at_the_satellite_too(core):
    trace = core.say(GIBBERISH, context={"source": "sat-7"})

    trace.every(END_MARKER, lambda end: end.context["destination"] == "sat-7")


@clause("BRIDGE-1/4.2.3/responses-addressed-to-source")
def test_outputs_of_every_path_are_addressed_to_the_satellite(tour):
    outputs = {END_MARKER, "ovos.utterance.speak", "speak"}

    tour(context={"source": "sat-7"}).never(
        "an output for another",
        lambda m: m.topic in outputs and m.context.get("destination") != "sat-7",
    )


@clause("BRIDGE-1/4.2.3/responses-addressed-to-source")
@pytest.mark.parametrize("said", ["stop", "stop everything"], ids=["targeted", "global"])
def test_what_a_skill_says_on_stopping_is_addressed_to_the_satellite(core, said):
    from ovos_workshop.skills import OVOSSkill

    class Timer(OVOSSkill):
        def can_stop(self, message):
            return True

        def stop(self):
            self.speak("stopped")
            return True

    trace = core.say(said, active=[core.load(Timer, files={})], context={"source": "sat-7"})

    assert {speech.context.get("destination") for speech in speeches(trace)} == {"sat-7"}


@clause("BRIDGE-1/3.3/site-id-not-overwritten")
@pytest.mark.parametrize("said", [HELLO, GIBBERISH], ids=["matched", "unmatched"])
def test_site_outlasts_a_round_in_a_deployment_with_its_own(core, said):
    core.configure({"site_id": "hub-room"})
    greeter(core)

    assert sites(core, core.say(said, site_id="garage")) == {"garage"}


@clause("BRIDGE-1/3.3/site-id-not-overwritten")
def test_site_outlasts_every_path(core, tour):
    core.configure({"site_id": "hub-room"})

    for leg, trace in tour(session={"site_id": "garage"}).rounds.items():
        assert sites(core, trace) == {"garage"}, leg


@clause("BRIDGE-1/3.3/site-id-not-overwritten")
def test_derivations_keep_the_site(bench):
    bench.configure({"site_id": "hub-room"})
    bench.start()
    session = {"session_id": bench.session_id, "site_id": "garage"}
    asked = Message("test.ask", {}, {"session": session})

    for derived in (
        call(asked.forward, "test.on"),
        call(asked.reply, "test.back"),
        call(asked.response),
    ):
        assert derived.context["session"].get("site_id") == "garage"


@clause("BRIDGE-1/3.3/site-id-opaque")
@pytest.mark.parametrize("site", ["home/kitchen", "Home", "unknown", " süd 2 "])
def test_no_site_is_special(core, site):
    core.configure({"site_id": "home"})
    skill = greeter(core)

    trace = core.say(HELLO, site_id=site)

    assert trace.one(skill.ran).session["site_id"] == site


@clause("BRIDGE-1/3.3/no-stand-in-site-id")
def test_round_with_no_site_gains_none(core):
    greeter(core)

    assert sites(core, core.say(HELLO)) == {None}


@clause("BRIDGE-1/3.3/no-stand-in-site-id")
def test_no_path_makes_up_a_site(tour):
    named = {(m.context.get("session") or {}).get("site_id") for m in tour().traffic}

    assert named - {None} == set()


@clause("BRIDGE-1/3.3/no-stand-in-site-id")
@pytest.mark.one_session("it needs two named sessions")
def test_round_with_no_site_does_not_gain_that_of_the_round_before(core):
    greeter(core)
    core.say(HELLO, session_id=core.fresh("room"), site_id="garage")

    assert sites(core, core.say(HELLO)) == {None}


@clause("BRIDGE-1/3.4/orchestrator-takes-bridged-session-as-given")
@pytest.mark.parametrize(
    ("field", "value"),
    [
        pytest.param("blacklisted_intents", ["other.test:go"], id="denylist"),
        pytest.param("x_tenant", "zoo", id="unregistered"),
        pytest.param(
            "intent_context", mark("tea"), id="context", marks=needs("session:intent_context")
        ),
    ],
)
def test_every_stage_sees_what_the_bridge_put_in_the_session(core, field, value):
    transformer = ScriptedTransformer(core, "utterance")
    skill = core.skill()
    stage = core.stage(skill.handles("go"))

    trace = core.say(HELLO, session=core.session() | {field: value})

    for witness in (transformer.asked, stage.asked, skill.ran):
        trace.every(witness, lambda saw: saw.session[field] == value)


@clause("BRIDGE-1/3.4/orchestrator-takes-bridged-session-as-given")
@pytest.mark.one_session("the default session keeps a denial")
def test_denial_from_the_bridge_holds_for_that_round_alone(core):
    skill = greeter(core)

    core.say(HELLO).one(skill.ran)
    core.say(HELLO, blacklisted_skills=[skill]).none(skill.ran)
    core.say(HELLO).one(skill.ran)


@clause("BRIDGE-1/4.3/deregister-scoped-by-context")
@needs("module:ovos_core.intent_services.manifest")
@pytest.mark.one_session("the clause is about named sessions")
def test_payload_cannot_aim_a_deregistration_at_another_session(core):
    manifest, intent = Manifest(core), Intent("zoo.test", "feed")
    for session_id in ("sat-a", "sat-b"):
        manifest.register(intent, under=session_id)

    manifest.send("ovos.skill.deregister", {"skill_id": "zoo.test", "session_id": "sat-b"}, "sat-a")

    assert manifest.listed(session_id="sat-a") == []
    assert [entry["skill_id"] for entry in manifest.listed(session_id="sat-b")] == ["zoo.test"]


@clause("BRIDGE-1/4.3/deregister-scoped-by-context")
@needs("module:ovos_core.intent_services.manifest")
@pytest.mark.one_session("the clause is about named sessions")
def test_payload_cannot_aim_the_removal_of_one_intent_at_another_session(core):
    manifest, intent = Manifest(core), Intent("zoo.test", "feed")
    for session_id in ("sat-a", "sat-b"):
        manifest.register(intent, under=session_id)
    aimed = {"skill_id": "zoo.test", "intent_name": "feed", "session_id": "sat-b"}

    manifest.send("ovos.intent.deregister", aimed, "sat-a")

    assert manifest.listed(session_id="sat-a") == []
    assert [entry["skill_id"] for entry in manifest.listed(session_id="sat-b")] == ["zoo.test"]


@clause("BRIDGE-1/4.3/deregister-scoped-by-context")
@needs("module:ovos_core.intent_services.manifest")
@pytest.mark.one_session("it sends no session")
def test_payload_does_not_stand_in_for_a_missing_session(core):
    manifest, intent = Manifest(core), Intent("zoo.test", "feed")
    for session_id in ("default", "sat-b"):
        manifest.register(intent, under=session_id)

    core.emit(Message("ovos.skill.deregister", {"skill_id": "zoo.test", "session_id": "sat-b"}))

    assert [entry["session_id"] for entry in manifest.listed()] == ["sat-b"]
