"""Zones with summer time, and zones that do not exist, as a real skill's handler is told them."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.sessions import HELLO, IN_TOKYO, LISBON, greeter

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.needs("session:timezone", "session:location"),
    pytest.mark.one_session("either kind is read by the same code"),
    pytest.mark.in_process("its skill reads the deployment's configuration"),
]

HOUR = 3_600_000
#: Standard offsets. On any date, one of these has summer time.
ZONES = {"Europe/Paris": HOUR, "Australia/Sydney": 10 * HOUR, "America/St_Johns": -3.5 * HOUR}


@pytest.fixture
def place_seen(core):
    core.configure(IN_TOKYO)
    skill = greeter(core, lambda message: core.note("@place", skill.shell.location))
    return lambda location: core.say(HELLO, location=location).one("@place").data


@clause("SESSION-1/3.5/tz-governs-wall-clock")
def test_offsets_that_a_skill_is_given_are_those_of_the_sessions_zone(place_seen):
    for code, standard in ZONES.items():
        was_summer = datetime.now(ZoneInfo(code)).dst()
        zone = place_seen({"tz": code}).get("timezone", {})
        is_summer = was_summer and datetime.now(ZoneInfo(code)).dst()
        if "offset" not in zone:
            probes.guard("feature:zone-offsets", "a skill is given no offsets, which is optional")

        assert zone["offset"] == standard, code
        assert zone.get("dstOffset", HOUR) in ([HOUR] if is_summer else [0, HOUR]), code


@clause("SESSION-1/2/present-field-is-honoured")
def test_skill_is_given_the_position_beside_a_zone_that_does_not_exist(place_seen):
    place = place_seen({**LISBON, "tz": "Nowhere/X"})

    position = place.get("coordinate", {})
    found = (
        place.get("lat", position.get("latitude")),
        place.get("lon", position.get("longitude")),
    )
    assert found == (LISBON["lat"], LISBON["lon"])
