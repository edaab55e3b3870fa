"""The session that a round ends with while many others are open."""

import time

import pytest

from thalovant_conformance.drivers.actors.stage import Claim
from thalovant_conformance.drivers.dialects.polls import listing, owners

pytestmark = [
    pytest.mark.clause("SESSION-2/6.2/end-marker-carries-final-session"),
    pytest.mark.needs("session:converse_handlers", "module:ovos_core.intent_services.dispatcher"),
    pytest.mark.one_session("It needs many named sessions."),
    pytest.mark.in_process("it skips the time for which the handlers wait"),
]

LEAVER = "leaver.test"
# As many as ovos-core remembers the sessions of.
ROUNDS = 32


def test_skill_that_left_the_oldest_open_round_is_not_on_its_end_marker(core):
    from ovos_workshop.skills.converse import ConversationalSkill

    class Leaver(ConversationalSkill):
        def initialize(self):
            self.add_event(f"{LEAVER}:go", self.go, "mycroft.skill.handler", is_intent=True)

        def go(self, message):
            if message.data["utterance"] == "leave":
                time.sleep(5)
                self.deactivate()
            else:
                time.sleep(8)

        def can_converse(self, message):
            return False

        def converse(self, message):
            return False

    core.use_pipeline(core.stage(Claim(LEAVER, "go")))
    core.load(Leaver, skill_id=LEAVER, files={})
    core.begin_saying("leave", session_id="oldest", **listing(LEAVER, "other.test"))
    for n in range(1, ROUNDS):
        core.begin_saying("stay", session_id=f"room-{n}")
    core.elapse(10)

    assert owners(core.everything().of_session("oldest").end) == ["other.test"]
