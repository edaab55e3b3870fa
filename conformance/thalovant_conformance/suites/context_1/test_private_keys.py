import pytest

from thalovant_conformance.drivers.components.intent_context import entries


@pytest.mark.clause("CONTEXT-1/3/private-entry-never-written-bare")
@pytest.mark.needs("session:intent_context")
def test_private_entry_has_no_shared_twin(core):
    skill = core.skill()
    core.stage(skill.handles("go", lambda _: skill.shell.set_context("milk", "oat")))

    keys = list(entries(core.say("go").end))

    assert keys
    assert [key for key in keys if ":" not in key] == []
