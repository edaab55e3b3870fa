"""Which converse turns and questions a targeted stop ends, and which it leaves running."""

import time

import pytest

from thalovant_conformance.drivers.actors.busy_skill import busy_skill
from thalovant_conformance.drivers.components import polled_skills
from thalovant_conformance.drivers.core import CONVERSE, STOP
from thalovant_conformance.drivers.dialects.polls import listing
from thalovant_conformance.drivers.dialects.stopping import stopped

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("Work is ended alike for each id."),
    pytest.mark.in_process("it skips the time for which the handlers wait"),
    pytest.mark.any_spelling("Which topic carries the stop is judged on its own."),
    pytest.mark.needs("module:ovos_workshop.skills.converse"),
]


def counting(core, stop_takes=0):
    """A real skill that counts inside `converse`, and leaves it to ovos-workshop to end that."""

    def count(skill):
        for _ in range(12):
            core.note("@counted", {"skill_id": skill.skill_id})
            time.sleep(1)

    skill = polled_skills.conversing(core, lambda said, lang: said[0] == "count", count)
    skill.can_stop = lambda message: True
    skill.stop_session = lambda session: time.sleep(stop_takes) or True
    return skill


def begin_counting(core, skill, **options):
    core.begin_saying("count", **listing(skill), pipeline=[CONVERSE], **options)
    core.elapse(1.3).some("@counted", skill_id=skill.skill_id)


def still_counting(core):
    core.elapse(4)
    return {note.data["skill_id"] for note in core.elapse(15).all("@counted")}


@clause("STOP-1/4.3/handler-ceases-activity")
@pytest.mark.parametrize("tier", ["high", "low"])
def test_each_of_two_stops_ends_a_converse_turn(core, tier):
    core.use_pipeline(f"{STOP}-{tier}", CONVERSE)
    skill = counting(core)

    for _ in range(2):
        begin_counting(core, skill)
        core.begin_saying("stop", **listing(skill))

        assert still_counting(core) == set()


@clause("STOP-1/4.3/handler-ceases-activity")
def test_slow_stop_ends_a_converse_turn_though_another_round_ends_meanwhile(core):
    skill = counting(core, stop_takes=2)
    begin_counting(core, skill)

    core.begin_saying("stop", **listing(skill))
    core.elapse(1)
    core.begin_saying("flibber", session_id="elsewhere")

    assert still_counting(core) == set()


@clause("STOP-1/4.3/handler-ceases-activity")
def test_stop_ends_a_converse_turn_after_another_skill_was_stopped(core):
    skill, other = counting(core), busy_skill(core)
    core.say("stop", active=[other])
    begin_counting(core, skill)

    core.begin_saying("stop", **listing(skill))

    assert still_counting(core) == set()


@clause("STOP-1/4.1/one-target-per-utterance")
def test_converse_turn_of_an_older_skill_goes_on(core):
    older, newer = counting(core), busy_skill(core)
    begin_counting(core, older)

    core.begin_saying("stop", **listing(newer, older))

    assert still_counting(core) == {older.skill_id}
    assert stopped(core.everything()) == [newer.skill_id]


@clause("STOP-1/4.3/other-sessions-untouched")
def test_converse_turn_of_another_session_goes_on(core):
    skill = counting(core)
    begin_counting(core, skill, session_id="elsewhere")

    core.begin_saying("stop", **listing(skill))

    assert still_counting(core) == {skill.skill_id}
    assert stopped(core.everything()) == [skill.skill_id]


@clause("STOP-1/4.1/one-target-per-utterance")
def test_question_of_another_skill_is_not_given_up(core):
    asker, target = core.skill(can_stop=False), busy_skill(core)

    def ask(message):
        core.note("@answer", {"is": asker.shell.get_response()})

    asker.shell.add_event("test.ask", ask)
    core.begin_emit("test.ask", session=core.session())
    core.elapse(1)

    core.begin_saying("stop", **listing(target, asker), awaiting=target)
    core.elapse(2)
    core.begin_saying("blue", **listing(asker), awaiting=asker)
    core.elapse(2)

    assert [answer.data["is"] for answer in core.everything().all("@answer")] == ["blue"]
