"""Every registered field with every wrong type, and the edges of a location."""

import pytest

from thalovant_conformance.drivers.components.sessions import (
    FIELD_TYPES,
    LISBON,
    effective,
    hear,
    last_session,
)

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("Each test names the session that it is about.")

SAMPLES = {bool: True, int: 5, str: "text", list: ["text"], dict: {"a": {"value": "b"}}}
SOUND = {
    **{name: ["one", "two"] for name, kind in FIELD_TYPES.items() if kind is list},
    **dict.fromkeys(("lang", "output_lang", "stt_lang", "request_lang", "detected_lang"), "pt-PT"),
    "session_id": "room",
    "site_id": "hall",
    "persona_id": "butler",
    "secondary_langs": ["de-DE", "fr-FR"],
    "intent_context": {"topic": {"value": "tea", "turns_remaining": 2}},
    "response_mode": {"skill_id": "a.test", "expires_at": 4e9},
    "active_handlers": [{"skill_id": "a.test", "activated_at": 2.0}],
    "converse_handlers": [{"skill_id": "b.test", "activated_at": 1.0}],
}
NEEDS = pytest.mark.needs("session:converse_handlers", "session:location")


@clause("SESSION-1/2/present-field-is-honoured")
@NEEDS
def test_each_field_is_read_as_it_was_sent(bench):
    bench.start()

    read = effective(SOUND)

    assert {name: read.get(name) for name in SOUND} == SOUND


@clause("SESSION-1/2/wrong-typed-field-read-as-omitted")
@NEEDS
def test_each_wrong_type_of_each_plain_field_costs_that_field_alone(bench):
    bench.start()
    for name in sorted(set(SOUND) - {"session_id", "active_handlers", "converse_handlers"}):
        without = effective({key: value for key, value in SOUND.items() if key != name})
        for kind, value in SAMPLES.items():
            if kind is not FIELD_TYPES[name]:
                assert effective({**SOUND, name: value}) == without, (name, value)


def location_read(sent):
    read = effective({"session_id": "room", "location": sent}).get("location", {})
    return {key: read[key] for key in LISBON if key in read}


@clause("SESSION-1/3.5/bad-location-key-dropped-alone")
@NEEDS
def test_location_key_counts_up_to_its_bound_and_no_further(bench):
    bench.start()
    for key, bound in {"lat": 90, "lon": 180}.items():
        rest = {name: value for name, value in LISBON.items() if name != key}
        for value in (bound, -bound, 0):
            assert location_read({**rest, key: value}) == {**rest, key: value}
        for value in (bound + 0.5, -bound - 0.5, True, "12", [12]):
            assert location_read({**rest, key: value}) == rest, value


@clause("SESSION-1/3.2.2/secondary-langs-exclude-lang")
@pytest.mark.needs("session:secondary_langs")
@pytest.mark.parametrize("others", [[], ["fr-FR"]], ids=["alone", "with-another"])
def test_stored_secondary_language_that_becomes_the_first_is_listed_once(core, others):
    core.configure({"secondary_langs": ["de-DE", "fr-FR"]})
    hear(core, {"session_id": "default", "lang": "en-US", "secondary_langs": ["de-DE", *others]})

    session = last_session(hear(core, {"session_id": "default", "lang": "de-DE"}, lang="de-DE"))

    assert (session["lang"], session.get("secondary_langs", [])) == ("de-DE", others)


@clause("SESSION-1/6/no-single-field-rejects")
@NEEDS
def test_odd_content_of_a_well_typed_field_costs_no_utterance(core):
    odd = [
        {"intent_context": {"a:b:c": {"value": "x"}, "": {"value": "x"}}},
        {"intent_context": {"a": 5, "b": {}, "c": {"value": 5}}},
        {"location": {"tz": "No/Where"}},
        {"response_mode": {"expires_at": 1}},
        {"secondary_langs": ["de-DE", 5]},
        {"blacklisted_skills": [""]},
        {"active_handlers": [{}, {"skill_id": "a.test"}]},
    ]
    claim = core.skill().handles("greet")
    core.stage(claim)

    for fields in odd:
        assert hear(core, {"session_id": core.session_id, **fields}).all(claim.topic), fields


@clause("SESSION-1/2.1/omitted-override-takes-deployment-default")
@pytest.mark.needs("session:blacklisted_pipelines")
def test_each_omitted_denylist_is_the_configured_one(bench):
    of_intents = {"blacklisted_intents": ["a.test:x"], "blacklisted_pipelines": ["slow"]}
    of_skills = {"blacklisted_skills": ["b.test"]}
    bench.configure({"intents": of_intents, "skills": of_skills})
    bench.start()

    read = effective({"session_id": "room"})

    assert {name: read.get(name) for name in of_intents | of_skills} == of_intents | of_skills
