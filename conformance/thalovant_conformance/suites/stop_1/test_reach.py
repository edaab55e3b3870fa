"""How often and how far a stop reaches, and whose consent it goes by."""

import itertools

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.busy_skill import STOPPING, busy_skill
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.components.matching import claimed, offer
from thalovant_conformance.drivers.components.sessions import on_the_bus
from thalovant_conformance.drivers.core import STOP
from thalovant_conformance.drivers.dialects.polls import heard
from thalovant_conformance.drivers.dialects.stopping import pings, stopped
from thalovant_conformance.drivers.dialects.versions import PLUGGABLE_CORE

clause = pytest.mark.clause
needs = pytest.mark.needs
pytestmark = pytest.mark.one_session("Each test names the sessions that it compares.")

TIERS = [f"{STOP}-{tier}" for tier in ("high", "medium", "low")]
by_behaviour = pytest.mark.any_spelling("Which topic carries the stop is judged on its own.")


@clause("PIPELINE-1/11/lifecycle-runs-once")
@by_behaviour
@pytest.mark.parametrize("mirror", [True, False], ids=["mirrored", "plain"])
def test_each_tier_runs_the_targets_routine_once(core, mirror):
    core.configure(mirror=mirror)

    for tier in TIERS:
        core.say("stop", active=[busy_skill(core)], pipeline=[tier]).one(STOPPING)


@clause("STOP-1/4.3/other-sessions-untouched")
@by_behaviour
@pytest.mark.parametrize("said", ["stop", "stop everything"], ids=["targeted", "global"])
def test_stops_of_two_sessions_each_reach_their_own_with_no_mirror(core, said):
    core.configure(mirror=False)
    rooms = ["hall", "porch"]
    skill = busy_skill(core, sessions=[*rooms, "default"])

    for room in rooms:
        notes = core.say(said, active=[skill], session_id=room).all(STOPPING)
        assert {note.data["session_id"] for note in notes} == {room}


@clause("STOP-1/3.1/unsupported-language-declines")
@needs(PLUGGABLE_CORE)
def test_language_without_vocabulary_is_declined_whatever_is_said_or_active(core):
    skill = core.skill(can_stop=True)

    for tier, said in itertools.product(TIERS, ("stop", "stop everything")):
        assert offer(core, tier, said, tag="tlh", lang="tlh", active=[skill]) is None, (tier, said)
    claimed(core, TIERS[0], "stop everything", active=[skill])


@clause("STOP-1/4.1/positive-responder-outranks-newer-others")
@needs("session:active_handlers")
@pytest.mark.in_process("it times a pong to fall into another poll")
def test_consent_in_another_session_does_not_decide_a_trial_match(core):
    busy_elsewhere, willing = core.skill(can_stop=None), core.skill(can_stop=None)
    willing.answers_stop_poll({"skill_id": willing.id, "can_handle": True}, after=0.3)
    request, own = "intent.service.intent.get", {"skill_id": busy_elsewhere.id}

    def consent(ping):
        if ping.context["session"]["session_id"] == "elsewhere":
            pong = ping.reply("ovos.stop.pong", {**own, "can_handle": True}, own)
            core.later(0.2, lambda: core.send(pong))

    core.on("ovos.stop.ping", consent)
    if not heard(core, request, ""):
        probes.guard(f"topic:{request}", "this core offers no trial match")
    core.begin_saying("stop", active=[busy_elsewhere], session_id="elsewhere")

    session = core.session(active=[busy_elsewhere, willing])
    trace = core.emit(request, {"utterance": "stop", "lang": "en-US"}, session=session)

    if not pings(trace):
        probes.guard(f"topic:{request}", "this core's trial match holds no poll")
    match = trace.one(off_spec("intent.service.intent.reply")).data["intent"] or {}
    if match.get("intent_name") == "stop:skill":
        probes.guard(f"topic:{request}", "this core's trial match does not name a stop's target")
    assert match.get("skill_id") == willing.id


@clause("SESSION-2/3.2/assistant-messages-carry-session")
@needs("session:response_mode")
@by_behaviour
def test_all_of_a_stop_in_mid_question_has_the_rounds_session(core):
    skill = busy_skill(core)

    trace = core.say("stop", active=[skill], awaiting=skill, is_speaking=True)

    assert stopped(trace) == [skill.skill_id]
    sessions = {m.topic: m.raw_context.get("session") or {} for m in on_the_bus(trace).all("*")}
    assert [topic for topic, s in sessions.items() if s.get("session_id") != core.session_id] == []
