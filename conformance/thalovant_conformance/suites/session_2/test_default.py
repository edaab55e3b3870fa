"""The default session belongs to the orchestrator."""

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer, cancelling
from thalovant_conformance.drivers.base.trace import END_MARKER
from thalovant_conformance.drivers.components.lone_core import lone_core
from thalovant_conformance.drivers.components.sessions import (
    ABSENT,
    GIBBERISH,
    active_ids,
    ask_which_intent,
    greeter,
    hear,
    last_session,
)

pytestmark = pytest.mark.one_session("the clauses are about the default session")
clause = pytest.mark.clause

OTHER = "open the garage door"


@clause("SESSION-2/5.1/default-store-persists")
def test_next_utterance_finds_the_skill_still_active(core):
    earlier, skill = greeter(core, said=OTHER), greeter(core)
    hear(core, ABSENT, OTHER)

    assert earlier.id in active_ids(hear(core).one(skill.ran).session)


@clause("SESSION-2/5.1/inbound-present-field-replaces")
@pytest.mark.parametrize("form", [{"session_id": "default"}, {}], ids=["explicit", "no-id"])
def test_sent_field_replaces_the_stored_one(core, form):
    skill = greeter(core)
    hear(core, {"session_id": "default", "blacklisted_skills": ["a.test"]}, GIBBERISH)
    hear(core, {**form, "blacklisted_skills": ["b.test"]}, GIBBERISH)

    assert hear(core).one(skill.ran).session["blacklisted_skills"] == ["b.test"]


@clause("SESSION-2/5.1/inbound-present-field-replaces")
def test_sent_language_replaces_the_stored_one(core):
    core.configure({"lang": "en-US", "secondary_langs": ["pt-PT"]})
    hear(core, {"session_id": "default", "lang": "pt-PT"}, GIBBERISH)

    assert last_session(hear(core, ABSENT, GIBBERISH))["lang"] == "pt-PT"


@clause("SESSION-2/5.1/inbound-present-field-replaces")
def test_cancelled_utterance_is_merged_too(core):
    canceller = ScriptedTransformer(core, "utterance", adds=cancelling())
    hear(core, {"session_id": "default", "site_id": "hall"}).one("ovos.utterance.cancelled")
    canceller.adds = {}

    assert last_session(hear(core, ABSENT, GIBBERISH)).get("site_id") == "hall"


@clause("SESSION-2/5.1/inbound-omitted-field-kept")
def test_left_out_field_keeps_its_stored_value(core):
    skill = greeter(core)
    hear(core, {"session_id": "default", "site_id": "hall", "blacklisted_skills": ["a.test"]})

    session = hear(core, {"session_id": "default", "lang": "en-US"}).one(skill.ran).session

    assert (session["site_id"], session["blacklisted_skills"]) == ("hall", ["a.test"])


@clause("SESSION-2/5.1/store-keeps-unknown-fields")
def test_made_up_field_outlives_the_message_that_brought_it(core):
    skill = greeter(core)
    hear(core, {"session_id": "default", "made_up": "kept"}, GIBBERISH)

    assert hear(core).one(skill.ran).session["made_up"] == "kept"


@clause("SESSION-2/5.1/store-keeps-unknown-fields")
def test_made_up_field_is_on_the_answer_to_a_later_query(core):
    hear(core, {"session_id": "default", "made_up": "kept"}, GIBBERISH)

    answer = ask_which_intent(core, session={"session_id": "default"})

    assert answer.session.get("made_up") == "kept"


@clause("SESSION-2/5.1/outbound-derives-from-store")
def test_bare_default_session_comes_back_as_the_stored_one(core):
    earlier, skill = greeter(core, said=OTHER), greeter(core)
    hear(core, ABSENT, OTHER)

    trace = hear(core, {"session_id": "default"})

    assert earlier.id in active_ids(trace.one(skill.ran).session)
    assert earlier.id in active_ids(last_session(trace))


@clause("SESSION-2/5.2/restart-resets-default-session")
@pytest.mark.needs("ovos-core")
def test_restarted_process_has_forgotten_the_store(wire):
    def round_with(data, **context):
        data = {"utterances": [GIBBERISH], **data}
        frame = {"type": "recognizer_loop:utterance", "data": data, "context": context}
        return last_session(wire.exchange(frame, until=END_MARKER))

    config = {"lang": "en-US", "secondary_langs": ["pt-PT"]}
    with lone_core(wire.relay, wire.folder, config):
        seed = {"session_id": "default", "lang": "pt-PT", "site_id": "hall"}
        seeded = round_with({"lang": "pt-PT"}, session=seed)
    with lone_core(wire.relay, wire.folder, config):
        restarted = round_with({})

    assert seeded["lang"] == "pt-PT"
    assert restarted["session_id"] == "default"
    assert restarted.get("lang", "en-US") == "en-US"
    # Some cores reset the language on any round without a session, restarted or not.
    assert restarted.get("site_id") != "hall"


@clause("SESSION-2/5.1/inbound-omitted-field-kept")
def test_utterance_without_a_session_keeps_the_stored_language(core):
    core.configure({"lang": "en-US", "secondary_langs": ["pt-PT"]})
    hear(core, {"session_id": "default", "lang": "pt-PT"}, lang="pt-PT")

    assert last_session(hear(core, ABSENT))["lang"] == "pt-PT"


@clause("SESSION-2/5.1/outbound-derives-from-store")
@pytest.mark.parametrize("form", [{"session_id": "default"}, {}], ids=["explicit", "empty"])
def test_cancelled_round_ends_with_the_stored_session(core, form):
    canceller = ScriptedTransformer(core, "utterance")
    earlier = greeter(core)
    hear(core).one(earlier.ran)
    canceller.adds = cancelling()

    trace = hear(core, form, lang="en-US")

    trace.one("ovos.utterance.cancelled")
    assert active_ids(last_session(trace)) == [earlier.id]
