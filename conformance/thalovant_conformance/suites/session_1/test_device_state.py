"""Whether a device speaks or records, which the library notes for the sessions that it holds."""

import pytest
from ovos_bus_client.session import Session, SessionManager

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import seen
from thalovant_conformance.drivers.components.sessions import mark
from thalovant_conformance.drivers.dialects.polls import heard

pytestmark = [
    pytest.mark.clause("SESSION-1/3.1/state-keyed-on-session-id"),
    pytest.mark.in_process("it reads what the library holds"),
    pytest.mark.one_session("It names the sessions that it is about."),
]

EVENTS = {
    ("is_speaking", True): ("recognizer_loop:audio_output_start", "ovos.audio.output.started"),
    ("is_speaking", False): ("recognizer_loop:audio_output_end", "ovos.audio.output.ended"),
    ("is_recording", True): ("recognizer_loop:record_begin", "ovos.listener.record.started"),
    ("is_recording", False): ("recognizer_loop:record_end", "ovos.listener.record.ended"),
}
each_flag = pytest.mark.parametrize("flag", ["is_speaking", "is_recording"])


@pytest.fixture
def held(core):
    """Looks up a session in a process whose own connection is `hall`."""
    if not hasattr(SessionManager, "held_session"):
        probes.guard("method:held_session", "the library does not say which sessions it holds")
    core.start()
    core.bus.session = Session("hall")
    return SessionManager.held_session


def announce(core, session_id, flag, value):
    core.emit(heard(core, *EVENTS[flag, value]), session={"session_id": session_id})


@each_flag
@pytest.mark.parametrize("own", ["default", "hall"])
def test_state_follows_the_events_of_its_own_session_alone(core, held, own, flag):
    others = [name for name in ("default", "hall", "porch") if name != own]

    for value in (True, False):
        announce(core, own, flag, value)
        assert seen(getattr(held(own), flag)) is value

        for other in others:
            announce(core, other, flag, not value)
            assert seen(getattr(held(own), flag)) is value, other


@each_flag
def test_question_about_one_session_is_not_answered_for_another(core, held, flag):
    ask = getattr(SessionManager, flag)

    for busy, idle in (("hall", "default"), ("default", "hall")):
        announce(core, busy, flag, True)
        announce(core, idle, flag, False)

        assert seen([ask(held(busy)), ask(held(idle))]) == [True, False]


@pytest.mark.needs("session:intent_context")
def test_entries_of_an_older_sync_reach_no_other_session(core, held):
    names = ("default", "hall", "porch")
    for name in names:
        session = {"session_id": name, "intent_context": mark(name)}
        core.emit("ovos.session.sync", {"session": session}, session=session)

        for own in ("default", "hall"):
            assert seen(sorted(held(own).intent_context or {})) in ([], [own]), name
