"""The session that a round ends with after many others have ended, or have got stuck."""

import time

import pytest

from thalovant_conformance.drivers.actors.stage import Claim
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.dialects.polls import listing, owners

pytestmark = [
    pytest.mark.clause("SESSION-2/6.2/end-marker-carries-final-session"),
    pytest.mark.needs("session:converse_handlers", "module:ovos_core.intent_services.dispatcher"),
    pytest.mark.one_session("It needs many named sessions."),
    pytest.mark.in_process("it skips the time for which the handler waits"),
]

# More than ovos-core remembers the sessions of.
ROUNDS = 34


@pytest.fixture
def begin_leaving(core):
    """Begins the turn of a skill that stands down late. Other turns are as their text says."""

    def leave(dispatch):
        # Long, since a wait also ends in real time, and the other rounds must come first.
        time.sleep(100)
        topic = off_spec("intent.service.skills.deactivate")
        core.send(dispatch.forward(topic, {"skill_id": leaver.id}))

    leaver = core.skill()
    answers = {
        "leave": leaver.handles("leave", leave),
        "matched": core.skill().handles("go"),
        "unmatched": None,
        "stuck": Claim("absent.test", "go"),
    }
    core.use_pipeline(core.stage(lambda said, *_: answers[said[0]]))

    def begin():
        turn = core.begin_saying("leave", **listing(leaver, "other.test"))
        turn.wait_for(leaver.ran)
        return turn

    return begin


@pytest.mark.parametrize("outcome", ["matched", "unmatched"])
def test_skill_that_left_is_unlisted_though_many_rounds_ended_meanwhile(
    core, begin_leaving, outcome
):
    turn = begin_leaving()

    for n in range(ROUNDS):
        core.begin_saying(outcome, session_id=f"room-{n}").wait_for("ovos.utterance.handled")

    assert owners(turn.finish().of_session(core.session_id).end) == ["other.test"]


def test_skill_that_left_is_unlisted_though_many_older_rounds_are_stuck(core, begin_leaving):
    for n in range(ROUNDS):
        core.begin_saying("stuck", session_id=f"room-{n}").wait_for("absent.test:go")

    turn = begin_leaving()

    assert owners(turn.finish().of_session(core.session_id).end) == ["other.test"]
