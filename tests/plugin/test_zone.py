"""The process's zone is the device's."""

import os
import time
import zoneinfo
from datetime import datetime, timedelta

import pytest
from dateutil import tz
from ovos_utils.time import now_local

from pytest_thalovant import SetupError
from pytest_thalovant.rig import process_zone

TOKYO = {"location": {"timezone": {"code": "Asia/Tokyo"}}}
pytestmark = pytest.mark.ovos(skills=[], pipeline=["converse"])


def hours(moment):
    return moment.utcoffset() / timedelta(hours=1)


def test_naive_time_is_in_the_packaged_zone(voice):
    voice.clock.set(datetime(2030, 1, 1, 8, 0))
    assert f"{datetime.now():%H:%M}" == time.strftime("%H:%M") == "08:00"
    assert hours(datetime.now().astimezone()) == -6


@pytest.mark.ovos(config=TOKYO)
def test_every_way_to_ask_agrees(voice):
    moments = [datetime.now().astimezone(), datetime.now(tz.tzlocal()), now_local()]
    assert [hours(moment) for moment in moments] == [9, 9, 9]


@pytest.mark.ovos(config=TOKYO, host_zone="Asia/Kolkata")
def test_host_zone_parts_them(voice):
    assert (hours(datetime.now().astimezone()), hours(now_local())) == (5.5, 9)


def test_the_zone_is_put_back_with_what_libraries_remember():
    tzlocal = pytest.importorskip("tzlocal")

    def seen():
        return os.environ.get("TZ"), time.tzname, tzlocal.get_localzone_name()

    with process_zone({}, "Asia/Kolkata"):
        before = seen()
        with process_zone(TOKYO):
            assert seen() == ("Asia/Tokyo", ("JST", "JST"), "Asia/Tokyo")
        assert seen() == before


@pytest.mark.ovos_requires("tzdata")
def test_a_machine_with_no_zone_files(monkeypatch, tmp_path):
    monkeypatch.setenv("TZDIR", str(tmp_path))
    monkeypatch.setattr(zoneinfo, "TZPATH", ())
    with process_zone(TOKYO):
        assert hours(datetime.now().astimezone()) == 9
        monkeypatch.delenv("TZDIR")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"host_zone": "Europe/Londn"}, "host_zone is 'Europe/Londn'.*mean 'Europe/London'"),
        ({"host_zone": ""}, "not a time zone"),
        ({"host_zone": "Europe"}, "not a time zone"),
        ({"host_zone": 2}, "not a time zone"),
        ({"config": {"location": {"timezone": {"code": "Mars"}}}}, "timezone.code.*'Mars'"),
        ({"config": {"location": {"timezone": "UTC"}}}, "location.timezone.code"),
    ],
)
def test_a_wrong_name(boot, arguments, message):
    with pytest.raises(SetupError, match=message), boot(skills=[], **arguments):
        pass
