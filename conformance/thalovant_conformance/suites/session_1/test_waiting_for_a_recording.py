"""A component that waits for the end of a recording, while several devices are recording."""

import pytest
from ovos_bus_client.session import Session, SessionManager

from thalovant_conformance import probes
from thalovant_conformance.drivers.dialects.polls import heard

pytestmark = [
    pytest.mark.in_process("it calls the library"),
    pytest.mark.one_session("It names the sessions that it is about."),
]


@pytest.mark.clause("SESSION-1/3.1/state-keyed-on-session-id")
def test_end_of_a_recording_resumes_the_wait_of_its_own_session(core):
    if not hasattr(SessionManager, "wait_while_recording"):
        probes.guard("method:wait_while_recording", "the library has no wait for a recording")

    def wait(session_id):
        SessionManager.wait_while_recording(60, Session(session_id, is_recording=True))
        core.note("@resumed", {"in": session_id})

    def resumed_after_the_end_in(session_id):
        topic = heard(core, "recognizer_loop:record_end", "ovos.listener.record.ended")
        core.begin_emit(topic, session={"session_id": session_id})
        core.elapse(1)
        return [note.data["in"] for note in core.everything().all("@resumed")]

    for session_id in ("hall", "porch"):
        core.begin(lambda session_id=session_id: wait(session_id))
        core.elapse(1)

    resumed = [resumed_after_the_end_in(each) for each in ("attic", "porch", "hall")]

    assert resumed == [[], ["porch"], ["porch", "hall"]]
