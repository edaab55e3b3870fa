"""A skill in a process of its own, which has only the ping to tell it who is listed."""

import pytest

from thalovant_conformance.drivers.components import polled_skills
from thalovant_conformance.drivers.dialects.polls import listing


@pytest.mark.clause("CONVERSE-1/4.2/pong-payload")
@pytest.mark.needs("session:converse_handlers")
def test_skill_that_this_ping_is_the_first_to_list_answers_it(core):
    skill = polled_skills.conversing(core)
    data = {"utterances": ["yes"], "lang": "en-US"}

    trace = core.emit("ovos.converse.ping", data, session=core.session(**listing(skill)))

    trace.one("ovos.converse.pong", skill_id=skill.skill_id, result=True)
