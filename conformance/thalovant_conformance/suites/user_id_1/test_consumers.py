"""The orchestrator, its engines and a real skill, with and without an identity.

The clauses on a bridge are tested with BRIDGE-1, which has the hub.
"""

import time

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import Session

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.base.trace import END_MARKER
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.recognition import ID_FIELDS, identity_in
from thalovant_conformance.drivers.components.sessions import GIBBERISH, HELLO, greeter, on_the_bus
from thalovant_conformance.drivers.dialects.outcomes import speeches, traffic

clause = pytest.mark.clause

ALICE = {**{field: f"{field}-1" for field in ID_FIELDS}, "auth_level": 5, "authenticated_at": 1.5}
ERRORS = ("ovos.intent.handler.error", "mycroft.skill.handler.error")


def load_greeter(core):
    from ovos_workshop.decorators import intent_handler
    from ovos_workshop.skills import OVOSSkill

    class Greeter(OVOSSkill):
        @intent_handler("greet.intent")
        def greet(self, message):
            self.speak("hi")

    return core.load(Greeter, files={"en-US/greet.intent": HELLO})


def said(trace):
    return [speech.data["utterance"] for speech in speeches(trace)]


@clause("USER-ID-1/7.1/missing-user-is-guest")
def test_guest_is_served(core):
    load_greeter(core)

    assert said(core.say(HELLO)) == ["hi"]


@clause("USER-ID-1/7.1/no-failure-without-identity")
@pytest.mark.parametrize(
    "fields", [{}, {"user_id": "u"}, {"speaker_id": "s"}], ids=["none", "user-only", "signal-only"]
)
def test_round_with_fields_missing_ends_well(core, fields):
    load_greeter(core)

    trace = core.say(HELLO, **fields)

    assert said(trace) == ["hi"]
    trace.none(*ERRORS)
    trace.some(END_MARKER)


@clause("USER-ID-1/7.1/no-failure-without-identity")
def test_no_path_fails_for_a_guest(tour):
    rounds = tour().rounds
    rounds.pop("handler error")

    for trace in rounds.values():
        trace.none(*ERRORS)


@clause("USER-ID-1/7.1/no-failure-without-identity")
@pytest.mark.engine_variants
def test_engine_matches_for_a_guest(engine):
    engine.matches(engine.teach("feed my zebra"), "feed my zebra")


@clause("USER-ID-1/3/missing-level-is-zero")
@pytest.mark.needs("session:auth_level")
@pytest.mark.one_session("it needs two sessions")
def test_round_without_a_level_is_a_round_at_level_zero(core):
    load_greeter(core)

    absent, zero = (
        core.say(HELLO, session_id=core.fresh("room"), user_id="u", **level)
        for level in ({}, {"auth_level": 0})
    )

    assert said(absent) == said(zero) == ["hi"]
    assert sorted(traffic(absent)) == sorted(traffic(zero))
    assert speeches(absent)[0].session.get("auth_level", 0) == 0


@clause("USER-ID-1/2/session-carries-identity-fields")
@pytest.mark.one_session("nothing is sent")
def test_session_keeps_the_identity_fields(bench):
    bench.start()

    written = call(lambda: Session.deserialize({"session_id": "sat", **ALICE}).serialize())

    assert identity_in(written) == ALICE


@clause("USER-ID-1/2/authenticated-at-int-or-float")
@pytest.mark.needs("session:authenticated_at")
@pytest.mark.parametrize("number", [int, float])
def test_identified_round_is_served_with_either_kind_of_timestamp(core, number):
    load_greeter(core)

    trace = core.say(HELLO, **{**ALICE, "authenticated_at": number(time.time())})

    assert said(trace) == ["hi"]
    trace.none(*ERRORS)


@clause("USER-ID-1/2.2/only-recognizer-writes-identity")
@pytest.mark.parametrize("text", [HELLO, GIBBERISH], ids=["matched", "unmatched"])
def test_nobody_makes_up_an_identity(core, text):
    greeter(core)

    trace = on_the_bus(core.say(text)).of_session(core.session_id)

    trace.every("*", lambda message: identity_in(message.session) in ({}, {"auth_level": 0}))


@clause("USER-ID-1/2.2/only-recognizer-writes-identity")
def test_what_a_recognizer_wrote_lasts_the_round(core):
    def recognise(context):
        return {**context, "session": {**context["session"], **ALICE}}

    ScriptedTransformer(core, "metadata", recognise)
    skill = greeter(core)

    trace = core.say(HELLO)

    for message in (trace.one(skill.ran), *speeches(trace), *trace.all(END_MARKER)):
        assert identity_in(message.session) == ALICE, message


@clause("USER-ID-1/2.2/only-recognizer-writes-identity")
@pytest.mark.one_session("nothing is sent")
def test_derivations_leave_the_identity_alone(bench):
    bench.start()
    asked = Message("test.ask", {}, {"session": {"session_id": "sat", **ALICE}})

    derived = call(asked.forward, "test.on"), call(asked.reply, "test.back"), call(asked.response)

    assert [identity_in(message.context["session"]) for message in derived] == [ALICE] * 3


@clause("USER-ID-1/8/ids-opaque")
@pytest.mark.needs("session:user_id")
@pytest.mark.parametrize("user_id", ["Alice", "admin:alice", " a/b "])
def test_form_of_an_id_means_nothing(core, user_id):
    def recognise(context):
        return {**context, "session": {**context["session"], "user_id": user_id, "auth_level": 1}}

    ScriptedTransformer(core, "metadata", recognise)
    skill = greeter(core)

    session = core.say(HELLO).one(skill.ran).session

    assert (session["user_id"], session["auth_level"]) == (user_id, 1)
