"""A real skill that deactivates itself in its handler, and the session that its round ends with."""

import time

import pytest

from thalovant_conformance.drivers.actors.stage import Claim
from thalovant_conformance.drivers.components.intent_context import entries, entry, write
from thalovant_conformance.drivers.dialects.polls import listing, owners

pytestmark = [
    pytest.mark.clause("SESSION-2/6.2/end-marker-carries-final-session"),
    pytest.mark.needs("session:converse_handlers"),
    pytest.mark.in_process("its skill's request must reach the core before its handler ends"),
]

LEAVER = "leaver.test"


def load_leaver(core, handler):
    from ovos_workshop.skills.converse import ConversationalSkill

    class Leaver(ConversationalSkill):
        def initialize(self):
            self.add_event(f"{LEAVER}:go", self.go, "mycroft.skill.handler", is_intent=True)

        def go(self, message):
            handler(self, message)

        def can_converse(self, message):
            return False

        def converse(self, message):
            return False

    core.load(Leaver, skill_id=LEAVER, files={})


def leave(skill, dispatch):
    skill.deactivate()


def active(message):
    return [handler["skill_id"] for handler in message.session.get("active_handlers") or []]


@pytest.mark.parametrize("edits", [None, {"time_format": "full"}], ids=["inbound", "updated"])
def test_skill_that_left_is_on_neither_list_of_the_end_marker(core, edits):
    core.use_pipeline(core.stage(Claim(LEAVER, "go", session_edits=edits)))
    load_leaver(core, leave)

    end = core.say("hello", **listing("other.test")).end

    assert (active(end), owners(end)) == (["other.test"], ["other.test"])


def test_skill_that_left_is_listed_after_a_turn_in_which_it_stays(core):
    def handler(skill, dispatch):
        if dispatch.data["utterance"] == "leave":
            skill.deactivate()

    core.use_pipeline(core.stage(Claim(LEAVER, "go")))
    load_leaver(core, handler)
    core.say("leave")

    end = core.say_next("stay").end

    assert active(end) == [LEAVER]


@pytest.mark.needs("session:intent_context")
def test_write_of_a_skill_that_then_left_is_on_the_end_marker(core):
    def handler(skill, dispatch):
        write(dispatch, {"drink": entry("tea")})
        skill.deactivate()

    core.use_pipeline(core.stage(Claim(LEAVER, "go")))
    load_leaver(core, handler)

    assert entries(core.say("hello").end) == {"drink": entry("tea")}


@pytest.mark.one_session("It needs two named sessions.")
def test_leaving_one_session_leaves_the_skill_listed_in_another(core):
    def handler(skill, dispatch):
        if dispatch.data["utterance"] == "leave":
            skill.deactivate()
        else:
            time.sleep(3)

    core.use_pipeline(core.stage(Claim(LEAVER, "go")))
    load_leaver(core, handler)
    staying = core.begin_saying("stay")
    staying.wait_for(f"{LEAVER}:go")

    core.begin_saying("leave", session_id="elsewhere").wait_for("ovos.utterance.handled")

    end = staying.finish().of_session(core.session_id).end
    assert active(end) == [LEAVER]
