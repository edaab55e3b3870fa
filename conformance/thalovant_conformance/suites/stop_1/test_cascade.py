import pytest

clause = pytest.mark.clause


@clause("STOP-1/4.1/positive-responder-outranks-newer-others")
@pytest.mark.parametrize("newer_answer", [False, None], ids=["refuses", "silent"])
def test_willing_handler_wins_over_a_newer_one(core, newer_answer):
    older = core.skill(can_stop=True)
    newer = core.skill(can_stop=newer_answer)

    trace = core.say("stop", active=[newer, older])

    trace.one(f"{older.id}:stop")
    trace.none(f"{newer.id}:stop", "ovos.stop")


@clause("STOP-1/4.1/newest-positive-responder-stopped")
def test_newest_willing_handler_wins_though_it_answers_last(core):
    older = core.skill(can_stop=True)
    newer = core.skill(can_stop=None)
    newer.answers_stop_poll({"skill_id": newer.id, "can_handle": True}, after=0.1)

    trace = core.say("stop", active=[(older, 20), (newer, 10)])

    trace.one(f"{newer.id}:stop")
    trace.none(f"{older.id}:stop")


@clause("STOP-1/4.1/default-timeout-half-second")
def test_silent_handler_is_given_half_a_second(core):
    trace = core.say("stop", active=[core.skill(can_stop=None)])

    waited = trace.one("ovos.intent.matched").at - trace.one("ovos.stop.ping").at

    assert waited == pytest.approx(0.5, abs=0.1)
