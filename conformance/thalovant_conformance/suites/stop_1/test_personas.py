"""ovos-persona as a handler that answers the stop poll."""

import json

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.personas import Personas, dispatch
from thalovant_conformance.drivers.dialects.stopping import ping_topic, pongs


@pytest.mark.clause("STOP-1/4.2/idle-handler-never-claims")
@pytest.mark.one_session("The plugin keeps its flag alike for each id.")
@pytest.mark.any_spelling("the topics of the poll are judged on their own")
def test_persona_whose_memory_failed_does_not_claim(core):
    class UnreachableMemory:
        def __init__(self, config=None):
            pass

        def build_conversation_context(self, utterance, session_id):
            core.note("@recalling")
            raise ConnectionError("the database is down")

    personas = Personas(core)
    core.offer("opm.agents.memory", "unreachable-memory", UnreachableMemory)
    alice = core.folder / "personas" / "alice.json"
    alice.write_text(
        json.dumps(json.loads(alice.read_text()) | {"memory_module": "unreachable-memory"})
    )
    turn = personas.chat("alice")
    if not turn.all("@recalling"):
        probes.guard("feature:persona-memory", "this ovos-persona takes no memory plugin")

    trace = core.emit(ping_topic(core, dispatch(turn).context["skill_id"]))

    assert not any(pong.data["can_handle"] for pong in pongs(trace))
