"""An engine as a producer of `blacklisted_intents`: some keep a disabled intent there."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import seen


@pytest.mark.clause("PIPELINE-1/5.4/entries-fully-qualified")
@pytest.mark.one_session("only `default` is stored, so only there can an entry be read back")
@pytest.mark.engine_variants
def test_entry_for_a_disabled_intent_names_its_skill(engine):
    intent = engine.teach("feed the zebra", "feeding")
    engine.send("ovos.intent.disable", intent.identity(lang="en-US"))

    trace = engine.say("xylophone wombat", session_id="default")

    sessions = [message.context.get("session") or {} for message in trace]
    written = {entry for one in sessions for entry in one.get("blacklisted_intents") or ()}
    if not (written := {entry for entry in written if intent.name in entry}):
        probes.guard("denial-entries", f"{engine.name} writes no entry for a disabled intent")
    assert seen(written) == {intent.topic}
