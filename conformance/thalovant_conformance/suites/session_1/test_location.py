from datetime import datetime, timezone

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import Session, SessionManager

from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.sessions import (
    HELLO,
    IN_TOKYO,
    LISBON,
    effective,
    greeter,
    session_of,
)

clause = pytest.mark.clause


@clause("SESSION-1/3.5/location-without-known-keys-is-omitted")
@pytest.mark.needs("session:timezone")
@pytest.mark.one_session("it reads carriers of its own")
def test_location_with_no_known_key_counts_as_missing(bench):
    bench.configure(IN_TOKYO)
    bench.start()

    def zone(**fields):
        return call(lambda: session_of({"session_id": "s", **fields}).timezone)

    assert zone(location={}) == zone(location={"city": "x"}) == zone()
    assert zone(location={"city": "x", "tz": "Europe/Lisbon"}) == "Europe/Lisbon"


@clause("SESSION-1/3.5/bad-location-key-dropped-alone")
@pytest.mark.one_session("it reads carriers of its own")
def test_bad_location_keys_go_and_good_ones_stay(bench):
    bench.start()

    def read(**location):
        kept = effective({"session_id": "s", "location": location}).get("location", {})
        return {key: kept[key] for key in location if kept.get(key) == location[key]}

    assert read(lat=91, lon="x", tz="Europe/Lisbon") == {"tz": "Europe/Lisbon"}
    assert read(lat=-90, lon=180, tz=5) == {"lat": -90, "lon": 180}
    assert read(lat=90, lon=-180.5) == {"lat": 90}
    assert read(lat=True, lon=0) == {"lon": 0}


@clause("SESSION-1/3.5/no-derived-location-expected")
@pytest.mark.parametrize("reading", ["location_pretty", "location_timezone"])
def test_skill_copes_with_a_location_that_is_only_a_position(core, reading):
    def look(message):
        try:
            getattr(skill.shell, reading)
        except (KeyError, TypeError, AttributeError) as error:
            core.note("@raised", {"error": repr(error)})

    skill = greeter(core, look)

    trace = core.say(HELLO, location=LISBON)

    trace.one(skill.ran)
    trace.none("@raised")


def hour_in_utc_of_an_alarm_at_seven(core, **session):
    def set_alarm(message):
        skill.shell.schedule_event(lambda message: None, datetime(2099, 1, 15, 7), name="alarm")

    core.configure(IN_TOKYO)
    skill = greeter(core, set_alarm)
    core.say(HELLO, **session)
    # With no scheduler to answer, the skill first waits to learn which dialect to use.
    core.elapse(5)
    trace = core.everything()
    if requests := trace.all("ovos.scheduler.schedule"):
        return datetime.fromisoformat(requests[0].data["at"]).astimezone(timezone.utc).hour
    request = trace.one(off_spec("mycroft.scheduler.schedule_event"))
    return datetime.fromtimestamp(request.data["time"], timezone.utc).hour


@clause("SESSION-1/3.5/tz-governs-wall-clock")
def test_alarm_is_set_in_the_zone_of_the_session(core):
    assert hour_in_utc_of_an_alarm_at_seven(core, location={"tz": "Pacific/Marquesas"}) == 16


@clause("SESSION-1/3.5/no-tz-uses-deployment-zone")
def test_alarm_is_otherwise_set_in_the_configured_zone(core):
    assert hour_in_utc_of_an_alarm_at_seven(core, location={"lat": 38.5, "lon": -9.25}) == 22


@clause(
    "SESSION-1/3.5/location-without-known-keys-is-omitted",
    "SESSION-1/3.5/no-tz-uses-deployment-zone",
)
@pytest.mark.needs("session:timezone")
@pytest.mark.one_session("it reads carriers of its own")
@pytest.mark.parametrize("read", [SessionManager.get, Session.from_message], ids=["get", "from"])
def test_location_in_the_older_nested_shape_counts_as_missing(bench, read):
    bench.configure(IN_TOKYO)
    bench.start()
    session = {"session_id": "s", "location": {"timezone": {"code": "Europe/Lisbon"}}}

    assert call(lambda: read(Message("a.b", {}, {"session": session})).timezone) == "Asia/Tokyo"
