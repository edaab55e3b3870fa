"""Every field through the default session's store: replaced, kept and handed out again."""

import time

import pytest
from ovos_bus_client.message import Message

from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.base.trace import END_MARKER
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.intent_context import entries, entry
from thalovant_conformance.drivers.components.sessions import (
    ABSENT,
    FIELD_TYPES,
    GIBBERISH,
    hear,
    last_session,
)
from thalovant_conformance.drivers.dialects import default_session

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("the clauses are about the default session"),
    pytest.mark.needs("session:converse_handlers", "session:location"),
]

DEFAULT = {"session_id": "default"}
#: Requests that open no round, with their answers.
QUERIES = {
    "ovos.intent.list": "ovos.intent.list.response",
    "ovos.intent.describe": "ovos.intent.describe.response",
    "intent.service.intent.get": off_spec("intent.service.intent.reply"),
}


@pytest.fixture(autouse=True)
def nothing_matches(core):
    core.use_pipeline(core.stage())


def state(word, tag, number):
    """A value for each field that an unmatched round has no cause to change."""
    now = int(time.time()) - number
    lists = [name for name, kind in FIELD_TYPES.items() if kind is list and name != "pipeline"]
    return {
        **{name: [f"{word}-{name}", word] for name in lists},
        "site_id": f"{word}-site",
        "persona_id": f"{word}-persona",
        "output_lang": tag,
        "secondary_langs": [tag],
        "location": {"lat": number + 0.5, "lon": -number - 0.5, "tz": f"Etc/GMT+{number}"},
        "active_handlers": [{"skill_id": f"{word}.active", "activated_at": now}],
        "converse_handlers": [{"skill_id": f"{word}.owner", "activated_at": now}],
        "response_mode": {"skill_id": f"{word}.owner", "expires_at": now + 600},
    }


def differing(session, wanted):
    """A location may have other keys beside those that were sent."""
    location = session.get("location") or {}
    found = {**session, "location": {key: location.get(key) for key in ("lat", "lon", "tz")}}
    return [name for name in wanted if found.get(name) != wanted[name]]


def after(core, session=ABSENT):
    return last_session(hear(core, session, GIBBERISH))


def seeded(core):
    stored = state("old", "de-DE", 1)
    after(core, {**DEFAULT, **stored})
    return stored


def lost_unlike_omitted(core, names, value):
    """The stored fields that sending this value for them disturbs, though omission does not."""
    stored = seeded(core)
    lost_anyway = differing(after(core, DEFAULT), stored)
    stored = seeded(core)
    lost = differing(after(core, {**DEFAULT, **dict.fromkeys(names, value)}), stored)
    return [name for name in lost if name not in lost_anyway]


def answers(core, session):
    data = {"skill_id": "a.test", "utterance": GIBBERISH, "lang": "en-US"}
    return {
        request: core.emit(Message(request, data, {"session": dict(session)})).one(answer).session
        for request, answer in QUERIES.items()
    }


@clause("SESSION-2/5.1/inbound-present-field-replaces")
@pytest.mark.parametrize("form", [DEFAULT, {}], ids=["explicit", "no-id"])
def test_each_sent_field_replaces_the_stored_one(core, form):
    seeded(core)
    sent = state("new", "fr-FR", 2)

    after(core, {**form, **sent})

    assert differing(after(core), sent) == []


@clause("SESSION-2/5.1/inbound-omitted-field-kept")
def test_each_left_out_field_keeps_its_stored_value(core):
    stored = seeded(core)

    for form in (DEFAULT, {}, ABSENT, {"lang": "en-US"}):
        assert differing(after(core, form), stored) == [], form


@clause("SESSION-2/5.1/inbound-omitted-field-kept")
def test_entries_stay_when_other_fields_are_sent(core):
    held = {"a": entry("x"), "b.test:c": entry()}
    after(core, {**DEFAULT, "intent_context": held})

    assert entries(hear(core, {**DEFAULT, "site_id": "hall"}, GIBBERISH).end) == held


@clause("SESSION-1/3.4/empty-list-means-default")
def test_each_empty_override_does_to_the_stored_one_what_a_missing_one_does(core):
    names = [name for name in FIELD_TYPES if "blacklisted" in name or "transformers" in name]

    assert lost_unlike_omitted(core, names, []) == []


@clause("SESSION-1/3.4/empty-list-means-default")
def test_empty_pipeline_and_preferences_do_to_the_stored_ones_what_missing_ones_do(core):
    held = {"pipeline": ["absent"], "fallback_handlers": ["a.test"], "secondary_langs": ["de-DE"]}

    def stored_after(**fields):
        hear(core, {**DEFAULT, **held}, GIBBERISH)
        session = last_session(hear(core, {**DEFAULT, **fields}, GIBBERISH))
        return {name: session.get(name) or [] for name in held}

    assert stored_after(**{name: [] for name in held}) == stored_after()


@clause("SESSION-1/2/null-field-read-as-omitted")
def test_each_null_does_to_the_stored_value_what_a_missing_field_does(core):
    names = [name for name in FIELD_TYPES if name != "session_id"]

    assert lost_unlike_omitted(core, names, None) == []


@clause("SESSION-1/2/wrong-typed-field-read-as-omitted")
@pytest.mark.in_process("the in-process bus is stricter than intake, so the store is given it")
def test_each_wrong_type_leaves_the_stored_value_and_the_next_field_is_merged(core):
    stored = seeded(core)
    names = [name for name in ("intent_context", *stored) if name != "site_id"]

    for wrong, site in ((7, "hall"), (True, "porch")):
        carrier = {**DEFAULT, **dict.fromkeys(names, wrong), "site_id": site}
        call(default_session.store, Message("a.b", {}, {"session": carrier}))

        assert differing(after(core), {**stored, "site_id": site}) == [], wrong


@clause("SESSION-2/5.1/outbound-derives-from-store")
def test_each_answer_to_a_bare_default_session_has_the_stored_one(core):
    stored = seeded(core)

    for request, session in answers(core, DEFAULT).items():
        assert differing(session, {**DEFAULT, **stored}) == [], request


@clause("SESSION-2/5.1/outbound-derives-from-store")
def test_answer_has_the_store_as_the_latest_round_left_it(core):
    seeded(core)
    answers(core, DEFAULT)
    after(core, {**DEFAULT, "site_id": "porch"})

    for request, session in answers(core, {"lang": "en-US"}).items():
        assert session.get("site_id") == "porch", request


@clause("SESSION-2/5.1/store-keeps-unknown-fields")
def test_made_up_fields_are_replaced_and_kept_one_by_one(core):
    after(core, {"x_kept": {"a": [1]}, "x_replaced": 1, "x_false": False, **DEFAULT})
    after(core, {"x_replaced": 2, "x_added": "new", **DEFAULT})
    wanted = {"x_kept": {"a": [1]}, "x_replaced": 2, "x_false": False, "x_added": "new"}

    for request, session in answers(core, DEFAULT).items():
        assert differing(session, wanted) == [], request


@clause("SESSION-2/5.1/updated-session-replaces-wholesale")
def test_field_that_a_match_removed_is_on_no_later_answer(core):
    skill = core.skill()
    stage = core.stage()
    core.use_pipeline(stage)
    seeded(core)
    stage.answer = skill.handles("go", session_edits={"persona_id": None, "output_lang": None})
    hear(core, DEFAULT).one(skill.ran)

    for request, session in answers(core, DEFAULT).items():
        assert [name for name in ("persona_id", "output_lang") if session.get(name)] == [], request


@clause("SESSION-2/5.1/default-store-persists")
def test_store_outlasts_the_round_of_a_named_session(core):
    stored = seeded(core)

    after(core, {"session_id": "hall", **state("new", "fr-FR", 2)})

    assert differing(after(core), {**DEFAULT, **stored}) == []


@clause("SESSION-1/4.1/named-session-fields-not-synthesized")
def test_answer_in_a_named_session_has_nothing_from_the_store(core):
    stored = {**state("old", "de-DE", 1), "x_future": [1]}
    after(core, {**DEFAULT, **stored})

    for request, session in answers(core, {"session_id": "hall"}).items():
        assert differing(session, stored) == list(stored), request


@clause("SESSION-1/3.2.2/secondary-langs-exclude-lang")
def test_stored_language_that_is_sent_as_a_secondary_one_is_not_listed_twice(core):
    core.configure({"lang": "en-US", "secondary_langs": ["de-DE", "fr-FR"]})
    after(core, {**DEFAULT, "lang": "en-US"})

    for tags in (["de-DE", "en-US", "fr-FR"], ["en-US"]):
        for end in hear(core, {**DEFAULT, "secondary_langs": tags}, GIBBERISH).all(END_MARKER):
            assert end.session["lang"] not in end.session.get("secondary_langs", []), tags


@clause("CONTEXT-1/5.3/merge-null-removes-key")
def test_each_null_among_other_changes_removes_its_key(core):
    after(core, {**DEFAULT, "intent_context": {key: entry("old") for key in "abcd"}})
    changes = {"a": None, "b": entry("new"), "never_set": None, "c": None}

    found = entries(hear(core, {**DEFAULT, "intent_context": changes}).end)

    assert [key for key in changes if key in found] == ["b"]


@clause("CONTEXT-1/5.3/merge-entry-sets-key")
def test_each_entry_among_other_changes_replaces_its_key_whole(core):
    old = {key: entry("old", turns_remaining=9) for key in "abc"}
    after(core, {**DEFAULT, "intent_context": old})
    new = {"b": entry("new"), "c": entry(), "d": entry("added")}

    found = entries(hear(core, {**DEFAULT, "intent_context": {"a": None, **new}}).end)

    assert {key: found.get(key) for key in new} == new
