"""The error event of a handler in another process, and of a converse turn that never ends."""

import time

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.stage import Claim
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.components import polled_skills
from thalovant_conformance.drivers.dialects.polls import listing

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("Handlers are tracked alike for each id."),
    pytest.mark.needs("module:ovos_core.intent_services.dispatcher"),
]
skips_time = pytest.mark.in_process("it skips the time for which the handler waits")

ERROR = "ovos.intent.handler.error"
FAILED = off_spec("mycroft.skill.handler.error")


def described(core, report):
    """The error's text, for a handler that reports its failure with this data."""
    claim = Claim("remote.test", "go")
    core.stage(claim)
    core.on(claim.topic, lambda dispatch: core.send(dispatch.forward(FAILED, report)))
    core.start()
    if not core.hears(FAILED):
        probes.guard(f"topic:{FAILED}", "this orchestrator learns of a failure in another way")
    return core.say("hello").one(ERROR).data["exception"]


@clause("PIPELINE-1/8.2/error-has-exception")
def test_failure_that_is_reported_with_no_text_is_still_described(core):
    text = described(core, {})

    assert any(map(str.isalpha, text))
    assert text != "None"


@clause("PIPELINE-1/8.2/error-has-exception")
def test_failure_that_is_reported_as_an_object_is_described_in_a_string(core):
    text = described(core, {"exception": {"reason": "boom"}})

    assert isinstance(text, str)
    assert "boom" in text


@pytest.fixture
def overrun(core):
    """All traffic of a converse turn that outlasts a limit longer than the plugin's own."""
    core.configure({"intents": {"handler_timeout": 320}})
    skill = polled_skills.conversing(core, work=lambda skill: time.sleep(330))
    core.begin_saying("hello", **listing(skill))
    core.elapse(340)
    return core.everything()


@clause("PIPELINE-1/8.3/handler-timeout-emits-error")
@skips_time
def test_overrun_of_a_converse_turn_is_called_a_timeout(overrun):
    assert "time" in overrun.one(ERROR).data["exception"].lower()


@clause("PIPELINE-1/8.3/handler-timeout-then-handled")
@skips_time
def test_overrun_of_a_converse_turn_ends_it(overrun):
    overrun.in_order(ERROR, overrun.end)
