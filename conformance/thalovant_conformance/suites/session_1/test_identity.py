import pytest

from thalovant_conformance.drivers.components import shipped_transformers
from thalovant_conformance.drivers.components.sessions import (
    ABSENT,
    active_ids,
    entry,
    greeter,
    hear,
    on_the_bus,
)
from thalovant_conformance.drivers.dialects.outcomes import speeches

pytestmark = pytest.mark.one_session("each test is about particular ids")
clause = pytest.mark.clause

DEFAULT = {"session_id": "default"}
OTHER = "open the garage door"


@clause("SESSION-1/2.1/absence-is-not-untrusted")
@pytest.mark.parametrize("session", [ABSENT, {}], ids=["absent", "empty"])
def test_utterance_without_a_session_is_dispatched_and_answered(core, session):
    skill = greeter(core)

    trace = hear(core, session)

    trace.one(skill.ran)
    assert len(speeches(trace)) == 1


@clause("SESSION-1/2.5/null-session-is-absence")
def test_null_session_runs_on_the_default_one(core):
    skill = greeter(core)

    trace = hear(core, None)

    assert trace.one(skill.ran).session["session_id"] == "default"
    trace.none("ovos.session.rejected")


@clause("SESSION-1/2.5/null-session-is-absence")
def test_null_session_is_the_default_one_to_the_translator_too(core):
    shipped_transformers.enable(core, "utterance-translation")
    skill = greeter(core)

    runs = [hear(core, form, lang="en-US").one(skill.ran) for form in (ABSENT, None)]

    on_default = [run.session["session_id"] == "default" for run in runs]
    assert on_default == [True, True]


@clause("SESSION-1/3.1/default-forms-treated-alike")
def test_three_forms_of_the_default_session_see_the_same_state(core):
    earlier, skill = greeter(core, said=OTHER), greeter(core)
    outcomes = []
    for form in (ABSENT, {}, DEFAULT):
        hear(core, ABSENT, OTHER).one(earlier.ran)
        session = hear(core, form).one(skill.ran).session
        outcomes.append((session["session_id"], earlier.id in active_ids(session)))

    assert outcomes == [outcomes[0]] * 3


@clause("SESSION-1/4.1/no-carrier-takes-default-store")
def test_utterance_without_a_session_runs_on_the_stored_one(core):
    earlier, skill = greeter(core, said=OTHER), greeter(core)
    hear(core, DEFAULT, OTHER)

    session = hear(core).one(skill.ran).session

    assert session["session_id"] == "default"
    assert earlier.id in active_ids(session)


@clause("SESSION-1/3.1/state-keyed-on-session-id")
@pytest.mark.parametrize("first_id", ["kitchen", "default"])
def test_state_does_not_cross_between_ids_from_one_source(core, first_id):
    earlier, skill = greeter(core, said=OTHER), greeter(core)
    first = hear(core, {"session_id": first_id}, OTHER).one(earlier.ran).session

    second = hear(core, {"session_id": "garden"}).one(skill.ran).session

    assert earlier.id in active_ids(first)
    assert earlier.id not in active_ids(second)


@clause("SESSION-1/3.1/state-keyed-on-session-id")
def test_state_is_shared_between_sources_on_one_id(core):
    earlier, skill = greeter(core, said=OTHER), greeter(core)
    hear(core, ABSENT, OTHER)
    message = entry(core)
    message.context["source"] = "another-client"

    assert earlier.id in active_ids(core.say(message).one(skill.ran).session)


@clause("SESSION-1/3.1/session-id-opaque")
@pytest.mark.parametrize("session_id", ["Default", "default:1", " default", "a/b.c"])
def test_lookalike_id_is_a_session_of_its_own(core, session_id):
    earlier, skill = greeter(core, said=OTHER), greeter(core)
    hear(core, ABSENT, OTHER).one(earlier.ran)

    session = hear(core, {"session_id": session_id}).one(skill.ran).session

    assert session["session_id"] == session_id
    assert earlier.id not in active_ids(session)


@clause("SESSION-1/6/session-id-non-empty")
def test_empty_id_is_not_sent_on(core):
    skill = greeter(core)

    hear(core, {"session_id": "s"}).one(skill.ran)

    hear(core, {"session_id": ""})

    for message in on_the_bus(core.everything()).some("*"):
        session_id = (message.context.get("session") or {}).get("session_id", "left out")
        assert isinstance(session_id, str), message
        assert session_id, message


@clause("SESSION-1/6/session-id-non-empty")
def test_id_that_is_no_string_is_not_sent_on(core):
    skill = greeter(core)
    hear(core, {"session_id": "s"}).one(skill.ran)

    hear(core, {"session_id": 5})

    sent = on_the_bus(core.everything()).some("*")
    ids = [(message.context.get("session") or {}).get("session_id", "") for message in sent]
    assert sorted({type(session_id).__name__ for session_id in ids}) == ["str"]


@clause("SESSION-1/3.1/default-forms-treated-alike")
def test_three_forms_of_the_default_session_are_matched_in_one_language(core):
    core.configure({"lang": "en-US", "secondary_langs": ["pt-PT"]})
    stage = core.stage()
    tags = []

    for form in (ABSENT, {}, DEFAULT):
        hear(core, {**DEFAULT, "lang": "pt-PT"}, lang="pt-PT")
        tags.append(hear(core, form).one(stage.asked).data["lang"])

    assert tags == [tags[0]] * 3


@clause("SESSION-1/4.1/no-carrier-takes-default-store")
def test_utterance_without_a_session_runs_in_the_stored_language(core):
    core.configure({"lang": "en-US", "secondary_langs": ["pt-PT"]})
    stage = core.stage()
    hear(core, {**DEFAULT, "lang": "pt-PT"}, lang="pt-PT")

    assert hear(core).one(stage.asked).session["lang"].lower() == "pt-pt"
