import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.components.asking import SESSIONS
from thalovant_conformance.drivers.components.startup import HELD
from thalovant_conformance.drivers.dialects.versions import PLUGGABLE_CORE

clause = pytest.mark.clause

NOT_READY = "ovos.ready.not_ready"
SPEAK = "ovos.utterance.speak"
SOUNDS = ("ovos.audio.play_sound", "ovos.audio.queue", off_spec("mycroft.audio.play_sound"))

each_session = pytest.mark.parametrize("session", SESSIONS)
each_delay = pytest.mark.parametrize("slow", ["pipeline", "skill"])


@pytest.fixture
def claim(starting):
    return starting.skill().handles("greet")


def hold(core, slow):
    core.slow_pipeline() if slow == "pipeline" else core.slow_skill()
    core.boot()
    await_held(core, 1)


def await_held(core, count):
    if not core.timeline.run_until(
        lambda: sum(r.frame.topic == HELD for r in core.records) >= count, 200
    ):
        raise RuntimeError("the slow load never began")


def declines(trace, *topics):
    found = [message for topic in topics for message in trace.all(topic)]
    return [message for message in found if message.context.get("error") == NOT_READY]


@each_session
@pytest.mark.parametrize(
    "slow",
    [
        pytest.param("pipeline", marks=clause("READY-1/2/waits-for-pipelines")),
        pytest.param("skill", marks=clause("READY-1/2.1/waits-for-first-skill-load")),
    ],
)
def test_early_utterance_reaches_no_pipeline(starting, claim, slow, session):
    stage = starting.stage(claim)
    hold(starting, slow)

    starting.say("hello", session_id=session).none(stage.asked)

    starting.release()
    starting.everything().none(stage.asked)
    starting.say("hello", session_id=session).some(stage.asked)


@clause("READY-1/2/matches-once-ready")
@each_session
@each_delay
def test_matching_works_after_the_start(starting, claim, slow, session):
    starting.stage(claim)
    hold(starting, slow)
    starting.say("hello", session_id=session)

    starting.release()

    starting.say("hello", session_id=session).one(claim.topic)


@clause("READY-1/2/matches-once-ready")
@each_session
def test_pipeline_that_loaded_late_gets_the_next_turn(starting, claim, session):
    starting.slow_pipeline(claim)
    starting.boot()
    await_held(starting, 1)
    starting.say("hello", session_id=session)

    starting.release()

    starting.say("hello", session_id=session).one(claim.topic)


@clause("READY-1/2/failed-pipeline-does-not-block")
@each_session
def test_broken_pipeline_is_left_out(starting, claim, session):
    broken = starting.slow_pipeline(fails=RuntimeError)
    starting.stage(claim)
    starting.boot()

    starting.release()

    starting.everything().logged(broken, level="ERROR")
    starting.say("hello", session_id=session).one(claim.topic)


@clause("READY-1/2/failed-pipeline-does-not-block")
def test_pipeline_that_gives_up_with_sys_exit_is_left_out(starting, claim):
    starting.slow_pipeline(fails=SystemExit)
    starting.stage(claim)
    starting.boot()

    starting.release()

    starting.say("hello").one(claim.topic)


@clause("READY-1/2.1/late-start-learns-of-load")
@each_session
def test_orchestrator_that_missed_the_load_gets_ready(starting, claim, session):
    starting.stage(claim)
    hold(starting, "skill")
    starting.release()

    starting.restart_intent_service()

    starting.say("hello", session_id=session).one(claim.topic)


@clause("READY-1/2.1/later-loads-keep-readiness")
@each_session
@pytest.mark.parametrize("later", ["installed", "reloaded"])
def test_later_load_does_not_close_the_gate(starting, claim, later, session):
    starting.stage(claim)
    first = starting.slow_skill()
    starting.boot()
    starting.release()

    if later == "installed":
        starting.slow_skill()
    else:
        starting.emit("skillmanager.deactivate", {"skill": first})
        starting.begin_emit("skillmanager.activate", {"skill": first})
    await_held(starting, 2)

    starting.say("hello", session_id=session).one(claim.topic)


@clause("READY-1/2.1/no-loader-no-wait")
@each_session
def test_orchestrator_alone_is_ready(starting, claim, session):
    starting.stage(claim)

    starting.boot(loader=False)
    starting.release()

    starting.say("hello", session_id=session).one(claim.topic)


@clause("READY-1/3/declines-audibly")
@each_session
@each_delay
def test_early_utterance_is_declined(starting, slow, session):
    starting.stage()
    hold(starting, slow)

    trace = starting.say("hello", session_id=session)

    assert declines(trace.of_session(session), SPEAK, *SOUNDS), f"nothing carried {NOT_READY}"


@clause("READY-1/3/decline-language")
@each_session
@pytest.mark.parametrize(
    ("fields", "spoken_in"),
    [({"lang": "de-DE"}, "de"), ({"output_lang": "de-DE"}, "de"), ({"lang": "tlh"}, None)],
    ids=["utterance", "output", "untranslated"],
)
@pytest.mark.needs(PLUGGABLE_CORE)
def test_decline_is_in_the_users_language(starting, fields, spoken_in, session):
    starting.configure({"secondary_langs": ["de-DE", "tlh"]})
    hold(starting, "skill")
    english = starting.say("hello", session_id=session)
    if not declines(english, SPEAK, *SOUNDS):
        probes.guard("decline", "this orchestrator declines no utterance while it starts")

    trace = starting.say("hello", session_id=session, **fields)

    assert declines(trace, SPEAK, *SOUNDS)
    for speech in trace.all(SPEAK):
        assert speech.data["lang"].split("-")[0] == spoken_in
        english.none(SPEAK, utterance=speech.data["utterance"])


@clause("READY-1/3/early-utterance-ends")
@each_session
@each_delay
def test_early_utterance_has_its_end_marker(starting, slow, session):
    starting.stage()
    hold(starting, slow)

    assert starting.say("hello", session_id=session).end.session["session_id"] == session


@clause("READY-1/3/early-utterance-ends")
def test_utterance_that_comes_while_a_transformer_loads_has_its_end_marker(starting):
    starting.stage()
    starting.slow_transformer()
    starting.boot()
    await_held(starting, 1)

    starting.say("hello")
    starting.release()

    starting.everything().one("ovos.utterance.handled")


@clause("READY-1/3/no-loop-events")
@each_session
@each_delay
@pytest.mark.parametrize("claimed", [True, False], ids=["claimed", "unclaimed"])
def test_early_utterance_has_no_outcome(starting, claim, slow, claimed, session):
    stage = starting.stage(claim if claimed else None)
    hold(starting, slow)

    trace = starting.say("hello", session_id=session)

    trace.none("ovos.intent.matched", "ovos.intent.unmatched", "ovos.intent.handler.*")
    trace.none(claim.topic, off_spec("complete_intent_failure"))
    starting.release()
    starting.say("hello", session_id=session).some(stage.asked)
