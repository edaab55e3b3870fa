"""Events about a device's microphone and speaker, which the library follows for each session."""

import pytest

from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.components.sessions import hear, mark, marks, registered

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.needs("session:intent_context"),
    pytest.mark.one_session("Each test names the sessions that it is about."),
    pytest.mark.in_process("the default session's store"),
]

EVENTS = [
    f"recognizer_loop:{event}"
    for event in ("record_begin", "record_end", "audio_output_start", "audio_output_end")
]
STATE = {"site_id": "hall", "persona_id": "butler", "intent_context": mark("topic")}


def state_of(message):
    return {name: message.session.get(name) for name in STATE}


@pytest.mark.parametrize(
    "session_id",
    [
        pytest.param("default", marks=clause("SESSION-2/5.1/inbound-omitted-field-kept")),
        pytest.param("porch", marks=clause("SESSION-2/5.1/default-store-persists")),
    ],
)
def test_store_outlasts_each_event(core, session_id):
    core.use_pipeline(core.stage())
    hear(core, {"session_id": "default", **STATE})

    for topic in (*EVENTS, "ovos.session.sync"):
        core.emit(topic, session={"session_id": session_id})

        assert state_of(hear(core).end) == STATE, topic


@clause("SESSION-2/2.2/no-state-for-named-sessions")
def test_event_of_a_named_session_leaves_nothing_for_a_later_round(core):
    core.use_pipeline(core.stage())
    later = [{"session_id": "porch"}, {"session_id": "default"}]
    before = [registered(hear(core, session).end.session) for session in later]

    for topic in (*EVENTS, "ovos.session.sync"):
        core.emit(topic, session={"session_id": "porch", **STATE})

    assert [registered(hear(core, session).end.session) for session in later] == before


@clause("SESSION-2/2.2/no-state-for-named-sessions")
def test_named_session_in_an_older_sync_leaves_nothing_for_a_later_round(core):
    core.use_pipeline(core.stage())
    named = {"session_id": "porch", **STATE}

    core.emit("ovos.session.sync", {"session": named}, session=named)

    for session_id in ("porch", "default"):
        assert marks(hear(core, {"session_id": session_id}).end) == {}


@clause("SESSION-2/5.1/outbound-derives-from-store")
def test_whatever_tells_of_the_default_session_has_the_stored_state(core):
    core.configure({"secondary_langs": ["pt-PT"]})
    core.use_pipeline(core.stage())
    hear(core, {"session_id": "default", **STATE})

    trace = hear(core, lang="pt-PT")

    echoes = trace.all(off_spec("ovos.session.update_default"))
    for session in (trace.end.session, *(echo.data["session_data"] for echo in echoes)):
        assert {name: session.get(name) for name in STATE} == STATE
