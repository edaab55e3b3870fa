"""What an author sees when a turn goes wrong, and in the debugger."""

import subprocess
import sys
import threading

import pytest
from ovos_workshop import decorators
from ovos_workshop.skills import OVOSSkill

pytestmark = pytest.mark.ovos_requires("ovos-core>=2")


def oracle(answer):
    class Oracle(OVOSSkill):
        @decorators.common_query()
        def ask(self, phrase, lang):
            return answer

    return Oracle


def test_each_answer_says_why_it_lost(boot):
    offers = {"sure": ("Paris", 0.9), "fair": ("Lyon", 0.6), "shy": ("Nice", 0.3), "mute": None}
    skills = {name: oracle(offer) for name, offer in offers.items()}
    with boot(skills=skills, pipeline=["padacioso"]) as voice:
        turn = voice.say("what is the capital of france")
    assert turn.spoken == ["Paris"]
    assert [(one.skill_id, one.text, one.confidence, one.why_lost) for one in turn.answers] == [
        ("sure", "Paris", 0.9, None),
        ("fair", "Lyon", 0.6, "sure was preferred"),
        ("shy", "Nice", 0.3, "ovos-workshop drops a confidence below 0.5"),
        ("mute", None, 0, "it had no answer"),
    ]


def test_a_miss_says_who_was_asked_and_declined(pytester, run):
    pytester.makepyfile(
        """
        import pytest
        from ovos_workshop.decorators import common_query, fallback_handler
        from ovos_workshop.skills.fallback import FallbackSkill

        class Shy(FallbackSkill):
            def can_answer(self, message):
                return True

            @fallback_handler(priority=50)
            def decline(self, message):
                self.bus.wait_for_response(message.forward("kettle.status"))
                return False

            @common_query()
            def ask(self, phrase, lang):
                return "Nice", 0.3

        @pytest.mark.ovos(skills=[Shy], pipeline=["padacioso"])
        def test_it(voice):
            assert voice.say("what is the capital of france").spoken
        """
    )
    run().stdout.fnmatch_lines_random(
        [
            "*common query asked shy.test: it offered 'Nice' at 0.3, but ovos-workshop drops*",
            "*fallback asked shy.test: it declined",
            "*asked kettle.status, and nobody answered*",
        ]
    )


STOPS = """
import pytest
from ovos_workshop.decorators import intent_handler
from ovos_workshop.skills import OVOSSkill

class Skill(OVOSSkill):
    @intent_handler("do.intent")
    def do(self, message):
        secret = 6 * 7
        {line}
        self.speak("after")

@pytest.mark.ovos(skills=[Skill], pipeline=["padacioso"])
def test_it(voice):
    assert voice.say("do the thing", timeout={timeout}).spoken == ["after"]
"""


def test_pdb_opens_in_the_handler(pytester, run):
    pytester.makepyfile(STOPS.format(line="raise KeyError", timeout=30))
    command = [sys.executable, "-m", "pytest", "--pdb", "-q"]
    result = pytester.run(*command, stdin=b"p ('the secret is', secret)\ncontinue\n", timeout=240)
    result.stdout.fnmatch_lines(["*'the secret is', 42*"])


def test_a_breakpoint_suspends_the_time_limit(pytester, run):
    pytester.makepyfile(STOPS.format(line="breakpoint()", timeout=2))
    command = [sys.executable, "-u", "-m", "pytest", "-q"]
    with pytester.popen(command, stdin=subprocess.PIPE, stderr=subprocess.STDOUT) as child:
        next(line for line in child.stdout if line.startswith(b"-> "))
        # A person who looks around for longer than the turn may take.
        threading.Event().wait(4.5)
        output, _ = child.communicate(b"continue\n", timeout=120)
    assert b"1 passed" in output
