"""Values of the right type that a field does not allow, which a round may not send on."""

import time

import pytest

from thalovant_conformance.drivers.base.trace import END_MARKER
from thalovant_conformance.drivers.components.sessions import (
    GIBBERISH,
    LISBON,
    effective,
    hear,
    session_of,
    unless_refused,
)

clause = pytest.mark.clause
pytestmark = pytest.mark.needs("session:converse_handlers", "session:location")

LANGUAGES = ("output_lang", "stt_lang", "request_lang", "detected_lang")


def sent_on(core, **fields):
    """The session that the round ends with. That it may not be refused is another clause."""
    ends = hear(core, {"session_id": core.session_id, **fields}, GIBBERISH).all(END_MARKER)
    return ends[-1].session if ends else {}


@clause("SESSION-1/2.1/defer-only-by-omission")
def test_empty_text_is_not_sent_on_in_any_field(core):
    core.use_pipeline(core.stage())

    assert sent_on(core)
    for name in ("site_id", "persona_id", "lang", *LANGUAGES):
        assert sent_on(core, **{name: ""}).get(name) != "", name


@clause("SESSION-1/3/fields-use-registered-types")
def test_what_cannot_be_a_language_tag_is_not_sent_on(core):
    core.use_pipeline(core.stage())

    assert sent_on(core)
    assert "pt PT" not in sent_on(core, **dict.fromkeys(LANGUAGES, "pt PT")).values()
    for tag in ("pt PT", ""):
        assert tag not in sent_on(core, secondary_langs=["de-DE", tag]).get("secondary_langs", [])


@clause("SESSION-1/3.2.2/secondary-langs-no-duplicates")
@pytest.mark.one_session("it reads carriers of its own")
def test_tag_that_arrives_twice_far_apart_is_read_once_at_most(bench):
    bench.start()

    def read(*tags):
        carrier = {"session_id": "room", "secondary_langs": list(tags)}
        session = unless_refused(lambda: session_of(carrier).serialize()) or {}
        return session.get("secondary_langs", [])

    assert read("de-DE", "fr-FR", "es-ES") == ["de-DE", "fr-FR", "es-ES"]
    assert read("de-DE", "fr-FR", "es-ES", "de-DE").count("de-DE") <= 1


@clause("SESSION-1/3.5/bad-location-key-dropped-alone")
@pytest.mark.one_session("it reads carriers of its own")
def test_zone_of_any_wrong_type_goes_and_the_position_stays(bench):
    bench.start()

    for zone in (7, True, ["Europe/Lisbon"], {"code": "Europe/Lisbon"}):
        read = effective({"session_id": "room", "location": {**LISBON, "tz": zone}})["location"]

        assert (read.get("lat"), read.get("lon")) == (LISBON["lat"], LISBON["lon"]), zone
        assert read.get("tz") != zone


@clause("CONVERSE-1/2.1/one-entry-per-owner")
def test_owner_that_arrives_twice_is_sent_on_once_and_costs_no_other_its_place(core):
    skill = core.skill()
    core.use_pipeline(core.stage(skill.handles("go")))
    names = ["a.test", "b.test", "a.test", "c.test"]
    owners = [{"skill_id": name, "activated_at": time.time() - n} for n, name in enumerate(names)]

    listed = sent_on(core, converse_handlers=owners).get("converse_handlers", [])

    found = [owner["skill_id"] for owner in listed]
    assert [found.count(name) for name in names] == [1] * len(names)


@clause("SESSION-1/6/no-single-field-rejects")
def test_handler_that_is_no_object_costs_no_utterance(core):
    claim = core.skill().handles("go")
    core.use_pipeline(core.stage(claim))
    odd = [7, "a.test", [], ["b.test"], ["c.test", time.time()]]

    for name in ("active_handlers", "converse_handlers"):
        assert hear(core, {"session_id": core.session_id, name: odd}).all(claim.topic), name
