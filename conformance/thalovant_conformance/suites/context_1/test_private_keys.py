import pytest

from thalovant_conformance.drivers.components.asking import SESSIONS
from thalovant_conformance.drivers.components.intent_context import entries


@pytest.mark.clause("CONTEXT-1/3/private-entry-never-written-bare")
@pytest.mark.needs("session:intent_context")
@pytest.mark.parametrize("session", SESSIONS)
def test_private_entry_has_no_shared_twin(core, session):
    skill = core.skill()
    core.stage(skill.handles("go", lambda _: skill.shell.set_context("milk", "oat")))

    keys = list(entries(core.say("go", session_id=session).end))

    assert keys
    assert [key for key in keys if ":" not in key] == []
