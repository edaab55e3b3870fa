"""What a real skill's handler is told of the place where its session is."""

import inspect

import pytest
from ovos_bus_client.session import Session

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.sessions import HELLO, IN_TOKYO, LISBON, greeter

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.needs("session:timezone"),
    pytest.mark.in_process("its skill reads the deployment's configuration"),
]


def place_seen(core, location):
    # The tests of alarms judge a library that knows only the older, nested location.
    if not any("location" in inspect.signature(cls.__init__).parameters for cls in Session.__mro__):
        probes.guard("parameter:location", "a session is built with no location")

    def look(message):
        # The skill may be given the session's three keys, or the configuration's nested form.
        place = skill.shell.location
        position = place.get("coordinate", {})
        flat = {"lat": position.get("latitude"), "lon": position.get("longitude"), **place}
        zone = {"code": skill.shell.location_timezone}
        core.note("@place", {"zone": zone["code"], "timezone": zone, **flat})

    core.configure(IN_TOKYO)
    skill = greeter(core, look)
    return core.say(HELLO, location=location).one("@place").data


@clause("SESSION-1/3.5/tz-governs-wall-clock")
def test_skill_is_given_the_zone_of_the_session(core):
    place = place_seen(core, {"tz": "Pacific/Marquesas"})

    zone, offset = place["timezone"], -9.5 * 3_600_000
    assert (place["zone"], zone["code"]) == ("Pacific/Marquesas", "Pacific/Marquesas")
    # Offsets need not be given. This zone has no summer time.
    assert (zone.get("offset", offset), zone.get("dstOffset", 0)) == (offset, 0)


@clause("SESSION-1/3.5/no-tz-uses-deployment-zone")
def test_skill_is_otherwise_given_the_configured_zone(core):
    place = place_seen(core, {"lat": 38.5, "lon": -9.25})

    assert (place["zone"], place["timezone"]["code"]) == ("Asia/Tokyo", "Asia/Tokyo")


@clause("SESSION-1/2/present-field-is-honoured")
@pytest.mark.parametrize("sent", [LISBON, {"lat": 0, "lon": 0}], ids=["lisbon", "zeros"])
def test_skill_is_given_the_position_of_the_session(core, sent):
    place = place_seen(core, sent)

    assert (place["lat"], place["lon"]) == (sent["lat"], sent["lon"])
