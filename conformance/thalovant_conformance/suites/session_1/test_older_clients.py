"""Sessions in the shapes from before the spec, which to the spec are unfamiliar keys."""

import time

import pytest

from thalovant_conformance.drivers.components.sessions import hear


def older_fields():
    now = time.time()
    entity = {"key": "Bob", "data": [["Bob", "person"]], "confidence": 1.0, "origin": ""}
    frame = {"entities": [entity, {**entity, "origin": "a.test:person"}], "metadata": {}}
    return {
        "context": {"timeout": 120, "frame_stack": [[frame, now], [frame, now - 600]]},
        "active_skills": [["a.test", now]],
        "utterance_states": {"a.test": "intent"},
        "location": {
            "city": {"name": "Lisbon"},
            "coordinate": {"latitude": 38.7, "longitude": -9.1},
            "timezone": {"code": "Europe/Lisbon"},
        },
    }


@pytest.mark.clause("SESSION-1/2.4/unknown-field-does-not-reject")
def test_utterance_of_an_older_client_is_dispatched(core):
    core.configure({"session": {"ttl": 3600}})
    skill = core.skill()
    core.stage(skill.handles("greet"))

    hear(core, {"session_id": core.session_id, **older_fields()}).one(skill.ran)


@pytest.mark.clause("SESSION-1/3.2.7/unusable-rung-skipped")
@pytest.mark.one_session("The signals travel beside the session.")
def test_older_listeners_language_that_is_not_enabled_is_passed_over(core):
    core.configure({"secondary_langs": ["pt-PT"]})
    stage = core.stage()
    signals = {"stt_lang": "ja-JP", "detected_lang": "pt-PT"}

    trace = core.say("hello", data={"lang": "pt-PT"}, context=signals)

    assert trace.one(stage.asked).data["lang"].lower() == "pt-pt"
