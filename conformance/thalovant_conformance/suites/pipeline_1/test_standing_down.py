"""A skill that stood down is pushed again, and its standing down binds nobody else."""

import time

import pytest

from thalovant_conformance.drivers.base.topics import off_spec

pytestmark = [
    pytest.mark.clause("PIPELINE-1/7.1/active-handler-pushed"),
    pytest.mark.needs("session:active_handlers"),
]


def stand_down(core, skill_id, session_id):
    """What ovos-workshop's `deactivate` sends."""
    own = {"skill_id": skill_id}
    topic = off_spec("intent.service.skills.deactivate")
    return core.message(topic, own, session={"session_id": session_id}, **own)


def test_skill_that_stood_down_between_turns_is_pushed_again(core, claim):
    core.use_pipeline(core.stage(claim))

    for _ in range(2):
        core.emit(stand_down(core, claim.skill_id, core.session_id))

        assert core.say("hello").one(claim.topic).handlers() == [claim.skill_id]


@pytest.mark.in_process("it skips the time for which the plugin waits")
@pytest.mark.parametrize("who", ["another-skill", "another-session"])
def test_push_is_made_though_another_stands_down_during_the_match(core, claim, who):
    core.use_pipeline(core.stage(lambda *_: time.sleep(2) or claim))
    others = {
        "another-skill": ("other.test", core.session_id),
        "another-session": (claim.skill_id, "elsewhere"),
    }
    turn = core.begin_saying("hello")
    core.elapse(1)

    core.begin_emit(stand_down(core, *others[who]))

    assert turn.finish().one(claim.topic).handlers() == [claim.skill_id]


def test_names_that_only_resemble_reserved_ones_are_pushed(core):
    names = ("stop_music", "global_stop", "converse.more", "my_response", "common")
    claims = [core.skill().handles(name) for name in names]
    stage = core.stage()
    core.use_pipeline(stage)

    for claim in claims:
        stage.answer = claim

        assert core.say("hello").one(claim.topic).handlers()[:1] == [claim.skill_id]
