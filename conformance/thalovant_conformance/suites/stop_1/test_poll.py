"""The ping, and which pongs count."""

import pytest

from thalovant_conformance.drivers.core import STOP
from thalovant_conformance.drivers.dialects.polls import timing_settings
from thalovant_conformance.drivers.dialects.stopping import pings, stop_of, stopped

clause = pytest.mark.clause


def pong(skill, can_handle):
    return {"skill_id": skill.id, "can_handle": can_handle}


def wait_for_pongs(trace, skill):
    assert pings(trace)
    return stop_of(trace, skill.id).at - pings(trace)[0].at


@pytest.fixture
def older(core):
    """Willing, and slower than `newer`, so that no poll ends before `newer` has had its say."""
    skill = core.skill(can_stop=None)
    skill.answers_stop_poll(pong(skill, True), after=0.2)
    return skill


@pytest.fixture
def newer(core):
    return core.skill(can_stop=None)


@clause("STOP-1/4.1/ping-emitted")
def test_one_broadcast_polls_every_handler(core, newer, older):
    trace = core.say("stop", active=[newer, older])

    trace.in_order(trace.one("ovos.stop.ping"), stop_of(trace, older.id))


@clause("STOP-1/4.1/ping-emitted")
@pytest.mark.one_session("The candidates are filtered alike for each id.")
def test_list_of_denied_handlers_is_still_polled(core, older):
    core.say("stop", active=[older], blacklisted_skills=[older]).one("ovos.stop.ping")


@clause("STOP-1/4.2/ping-is-a-reply")
def test_ping_is_a_reply_to_the_utterance(core, older):
    trace = core.say("stop", active=[older], context={"trace": "kept"})

    assert pings(trace)
    for ping in pings(trace):
        assert ping.session["session_id"] == core.session_id
        assert ping.context["trace"] == "kept"
        assert (ping.context["source"], ping.context["destination"]) == ("core", "client")


@clause("STOP-1/4.2/ping-is-a-reply")
@pytest.mark.one_session("Topics are named alike for each id.")
def test_ping_is_a_reply_though_a_handler_is_called_ovos(core):
    # Its id followed by `.stop.ping` spells the broadcast.
    trace = core.say("stop", active=[core.skill(can_stop=None, skill_id="ovos")])

    routes = {(ping.context["source"], ping.context["destination"]) for ping in pings(trace)}
    assert routes == {("core", "client")}


@clause("STOP-1/6.3/intent-denylist-does-not-stop-ping")
def test_denied_stop_intent_is_still_polled(core, older):
    trace = core.say("stop", active=[older], blacklisted_intents=[f"{older.id}:stop"])

    assert {ping.session["session_id"] for ping in pings(trace)} == {core.session_id}


@clause("STOP-1/4.1/default-timeout-half-second")
def test_silent_handler_is_given_half_a_second(core, newer):
    trace = core.say("stop", active=[newer])

    assert wait_for_pongs(trace, newer) == pytest.approx(0.5, abs=0.1)


@clause("STOP-1/4.1/timeout-at-most-one-second")
def test_silent_handlers_share_one_wait(core):
    skills = [core.skill(can_stop=None) for _ in range(3)]

    assert wait_for_pongs(core.say("stop", active=skills), skills[0]) <= 1


@clause("STOP-1/4.1/pongs-collected-within-timeout")
def test_deployer_can_lengthen_the_wait(core, newer):
    longer = dict.fromkeys(timing_settings("stop_service"), 0.9)
    core.configure({"skills": {"stop": longer}, "intents": {"ovos-stop-pipeline-plugin": longer}})
    slow = core.skill(can_stop=None)
    slow.answers_stop_poll(pong(slow, True), after=0.7)

    assert stopped(core.say("stop", active=[newer, slow])) == [slow.id]


@clause("STOP-1/4.2/silence-counts-as-false")
def test_handler_that_is_not_there_has_refused(core, older):
    assert stopped(core.say("stop", active=["gone.test", older])) == [older.id]


@clause("STOP-1/4.2/non-boolean-can-handle-is-not-true")
@pytest.mark.parametrize(
    "answer",
    [{"can_handle": 1}, {"can_handle": "true"}, {"can_handle": [1]}, {}],
    ids=["number", "string", "array", "absent"],
)
def test_only_true_is_true(core, newer, older, answer):
    newer.answers_stop_poll({"skill_id": newer.id, **answer})

    assert stopped(core.say("stop", active=[newer, older])) == [older.id]


@clause("STOP-1/4.2/pong-identity-checked")
@pytest.mark.parametrize("fault", ["anonymous", "impostor"])
def test_pong_must_name_its_sender(core, newer, older, fault):
    if fault == "anonymous":
        newer.answers_stop_poll({"can_handle": True})
    else:
        newer.answers_stop_poll(pong(newer, True), sender="impostor.test")

    assert stopped(core.say("stop", active=[newer, older])) == [older.id]


@clause("STOP-1/4.2/first-valid-pong-wins")
@pytest.mark.parametrize("first", [False, True], ids=["refusal-first", "consent-first"])
def test_second_thoughts_do_not_count(core, newer, older, first):
    newer.answers_stop_poll(pong(newer, first))
    newer.answers_stop_poll(pong(newer, not first), after=0.1)

    trace = core.say("stop", active=[newer, older])

    assert stopped(trace)[:1] == [newer.id if first else older.id]


@clause("STOP-1/4.2/late-pongs-ignored")
@pytest.mark.parametrize("lateness", [0.1, 1], ids=["just", "long"])
def test_late_pong_changes_nothing(core, newer, older, lateness):
    window = wait_for_pongs(core.say("stop", active=[newer]), newer)
    newer.answers_stop_poll(pong(newer, True), after=window + lateness)

    trace = core.say("stop", active=[newer, older])

    assert stopped(trace) + stopped(core.elapse(2)) == [older.id]


@clause("STOP-1/4.1/inactive-responders-ignored")
@pytest.mark.one_session("Pongs are counted alike for each id.")
def test_outsider_cannot_answer_for_a_silent_handler(core, newer, older):
    core.skill(can_stop=None).answers_stop_poll(pong(newer, True))

    assert stopped(core.say("stop", active=[newer, older]))[:1] == [older.id]


@clause("STOP-1/4.1/newest-positive-responder-stopped", "STOP-1/3.1/stop-match-names-target")
@pytest.mark.one_session("Pongs are counted alike for each id.")
def test_willing_handler_wins_over_a_newer_one_that_refused_first(core, newer, older):
    newer.answers_stop_poll(pong(newer, False))
    newer.answers_stop_poll(pong(newer, True), after=0.1)

    assert stopped(core.say("stop", active=[newer, older]))[:1] == [older.id]


@clause("STOP-1/4.1/silent-handlers-fall-back-to-recency")
@pytest.mark.one_session("Pongs are counted alike for each id.")
def test_newest_is_stopped_when_the_only_consent_follows_a_refusal(core, newer):
    wavering = core.skill(can_stop=False)
    wavering.answers_stop_poll(pong(wavering, True), after=0.1)

    assert stopped(core.say("stop", active=[newer, wavering]))[:1] == [newer.id]


@clause("STOP-1/4.2/late-pongs-ignored", "STOP-1/4.2/silence-counts-as-false")
@pytest.mark.one_session("On default, the dropped stop edits the stored session: another clause.")
def test_late_pong_does_not_count_for_the_next_tier(core, newer):
    slow = core.skill(can_stop=None)
    window = wait_for_pongs(core.say("stop", active=[newer]), newer)
    # The first tier's choice is denied, so that the second polls too.
    fields = {
        "active": [newer, slow],
        "blacklisted_intents": [f"{newer.id}:stop"],
        "pipeline": [f"{STOP}-high", f"{STOP}-medium"],
    }
    with_no_pong = stopped(core.say("stop", **fields))
    slow.answers_stop_poll(pong(slow, True), after=window * 1.4)

    assert stopped(core.say("stop", **fields)) == with_no_pong
