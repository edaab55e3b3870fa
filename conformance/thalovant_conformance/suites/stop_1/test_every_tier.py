"""The cascade and its session edits on each tier, and on a bus that mirrors no topic."""

import itertools

import pytest

from thalovant_conformance.drivers.actors.busy_skill import STOPPING, busy_skill
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.components.matching import claimed
from thalovant_conformance.drivers.core import STOP
from thalovant_conformance.drivers.dialects.polls import listing
from thalovant_conformance.drivers.dialects.stopping import EVERYONE, stop_of, stopped
from thalovant_conformance.drivers.dialects.versions import PLUGGABLE_CORE

clause = pytest.mark.clause
needs = pytest.mark.needs
pytestmark = pytest.mark.one_session("The tiers differ only in what they take for a stop.")

TIERS = [f"{STOP}-{tier}" for tier in ("high", "medium", "low")]
by_behaviour = pytest.mark.any_spelling("With no mirror, the skill hears whichever topic it can.")


@clause("STOP-1/4.1/newest-positive-responder-stopped")
@needs("session:active_handlers")
def test_each_tier_stops_the_newest_willing_handler_wherever_it_is_listed(core):
    refusing, newer, older = (core.skill(can_stop=answer) for answer in (False, True, True))
    orders = itertools.permutations([(refusing, 1), (newer, 2), (older, 3)])

    for tier, active in zip(itertools.cycle(TIERS), orders):
        assert stopped(core.say("stop", active=active, pipeline=[tier])) == [newer.id], tier


@clause("STOP-1/4.1/positive-responder-outranks-newer-others")
def test_answers_of_others_do_not_close_the_poll_on_a_slow_consent(core):
    refusing, slow = core.skill(can_stop=False), core.skill(can_stop=None)
    for data in ({"skill_id": refusing.id}, {"skill_id": "outsider.test"}, {}):
        refusing.answers_stop_poll({**data, "can_handle": False}, after=0.1)
    slow.answers_stop_poll({"skill_id": slow.id, "can_handle": True}, after=0.3)

    assert stopped(core.say("stop", active=[refusing, slow]))[:1] == [slow.id]


@clause("STOP-1/4.1/nothing-active-is-global-stop")
@pytest.mark.parametrize("settings", [{}, {"min_conf": 1.0}], ids=["shipped", "strictest"])
def test_each_tier_takes_a_plain_stop_for_a_global_one(core, settings):
    core.configure({"skills": {"stop": settings}, "intents": {STOP: settings}})

    for tier in TIERS:
        assert stopped(core.say("stop", pipeline=[tier])) == [EVERYONE], tier


@clause("STOP-1/3.1/stop-match-names-target")
@needs(PLUGGABLE_CORE)
def test_each_tier_names_its_target_in_the_language_that_it_is_given(core):
    core.configure({"secondary_langs": ["es-ES"]})
    skill = core.skill(can_stop=True)

    for tier in TIERS:
        match = claimed(core, tier, "para", tag="es-ES", lang="es-ES", active=[skill])
        assert match.skill_id == skill.id, tier


@clause("PIPELINE-1/4.1/match-utterance-is-a-candidate")
@needs(PLUGGABLE_CORE)
def test_each_tier_reports_the_candidate_that_says_stop(core):
    skill = core.skill(can_stop=True)

    for tier, active in itertools.product(TIERS, ([], [skill])):
        assert claimed(core, tier, ["stop", "buy milk"], active=active).utterance == "stop", tier


@clause("STOP-1/6.2/targeted-stop-removes-only-target")
@needs("session:active_handlers")
def test_each_tier_takes_its_target_from_the_middle_of_the_list(core):
    head, target, tail = (core.skill(can_stop=answer) for answer in (False, True, True))

    for tier in TIERS:
        trace = core.say("stop", active=[head, target, tail], pipeline=[tier])
        assert stop_of(trace, target.id).handlers() == [head.id, tail.id], tier


@clause("PIPELINE-1/4.2/updated-session-keeps-session-id")
@needs("session:active_handlers")
def test_each_tier_edits_the_session_that_it_was_given(core):
    skill = core.skill(can_stop=True)

    for tier, active in itertools.product(TIERS, ([], [skill])):
        session = claimed(core, tier, "stop", active=active).updated_session or {}
        assert session.get("session_id") == core.session_id, tier


@clause("STOP-1/5.2/global-match-carries-clean-session")
@needs("session:converse_handlers")
def test_each_tier_clears_the_owners_on_a_global_stop(core):
    for tier in TIERS:
        session = claimed(core, tier, "stop", conversing=["a.test", "b.test"]).updated_session
        assert session is not None
        assert not session.get("converse_handlers"), tier


@clause("STOP-1/4.3/handler-ceases-activity")
@by_behaviour
def test_targeted_stop_reaches_the_skill_with_no_mirror(core):
    core.configure(mirror=False)

    core.say("stop", active=[busy_skill(core)]).some(STOPPING, session_id=core.session_id)


@clause("STOP-1/5.3/skills-obey-broadcast")
@by_behaviour
def test_global_stop_reaches_the_skill_with_no_mirror(core):
    core.configure(mirror=False)
    busy_skill(core)

    core.say("stop everything").some(STOPPING, session_id=core.session_id)


@clause("STOP-1/4.1/one-target-per-utterance")
@pytest.mark.parametrize("mirror", [True, False], ids=["mirrored", "plain"])
def test_stop_routine_of_the_older_skill_is_not_run(core, mirror):
    core.configure(mirror=mirror)
    older, newer = busy_skill(core), core.skill(can_stop=True)

    trace = core.say("stop", active=[newer, older])

    assert stopped(trace) == [newer.id]
    trace.none(STOPPING)


@clause("PIPELINE-1/9.2/matched-does-not-run-handlers")
@pytest.mark.parametrize("mirror", [True, False], ids=["mirrored", "plain"])
def test_another_plugins_match_called_global_stop_stops_nobody(core, mirror):
    core.configure(mirror=mirror)
    claim = core.skill().handles("global_stop")
    core.stage(claim)

    trace = core.say("hello", active=[busy_skill(core)])

    trace.one(claim.topic)
    trace.none(STOPPING)


@clause("STOP-1/4.3/handler-ceases-activity")
@by_behaviour
@pytest.mark.in_process("it skips the time for which a question waits")
def test_saying_stop_ends_a_question(core):
    skill = busy_skill(core)
    skill.add_event("test.ask", lambda message: core.note("@answer", {"is": skill.get_response()}))
    core.begin_emit("test.ask", session=core.session())
    core.elapse(1)

    core.begin_saying("stop", **listing(skill), awaiting=skill)
    core.elapse(3)

    assert [answer.data["is"] for answer in core.everything().all("@answer")] == [None]


@clause("STOP-1/6.1/target-response-mode-cleared")
@needs("session:response_mode")
def test_each_tier_ends_the_targets_question_in_its_match(core):
    skill = core.skill(can_stop=True)

    for tier in TIERS:
        session = claimed(core, tier, "stop", active=[skill], awaiting=skill).updated_session
        assert session is not None
        assert "response_mode" not in session, tier


@clause("STOP-1/4.1/one-target-per-utterance")
def test_plugin_sends_no_broadcast_to_stop_a_skill_called_mycroft(core):
    # Its id followed by `.stop` spells the older name of the broadcast.
    target = core.skill(can_stop=True, skill_id="mycroft")

    trace = core.say("stop", active=[target, busy_skill(core)])

    # What the bus's mirror adds is not the plugin's doing.
    assert len([stop for stop in trace.all(off_spec("mycroft.stop")) if not stop.mirrored]) == 0
    trace.one(f"{target.id}:stop")


@clause("PIPELINE-1/7.2/foreign-dispatch-not-run")
def test_stop_dispatch_for_a_skill_called_mycroft_stops_no_other(core):
    other = busy_skill(core)

    core.emit("mycroft:stop", session=core.session()).none(STOPPING)

    core.say("stop", active=[other]).some(STOPPING)
