"""The ways in which an instant may be written."""

from datetime import timedelta

import pytest

from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.intent_context import need_parameter
from thalovant_conformance.drivers.components.scheduler import (
    LIBRARY,
    START,
    client_library,
    dues,
)

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("An instant is read without the session.")


@clause("SCHEDULER-1/3.2/offset-fixes-the-moment")
def test_z_is_the_offset_of_greenwich_in_every_field(scheduler):
    every = {"seconds": 60, "start": "2031-01-15T12:01:00Z"}
    scheduler.schedule({"every": every, "until": "2031-01-15T12:02:30Z"})
    scheduler.schedule({"id": "y", "at": "2031-01-15T12:00:30Z"})
    scheduler.restart()

    assert dues(scheduler.elapse(300)) == [30, 60, 120]


@clause("SCHEDULER-1/3.1/at-fires-once")
def test_instant_may_have_a_fraction_of_any_usual_length(scheduler):
    for name in ("10.5+00:00", "20.250Z", "30.750000-00:00"):
        scheduler.schedule({"id": name, "at": f"2031-01-15T12:00:{name}"})

    assert dues(scheduler.elapse(40)) == [10.5, 20.25, 30.75]


@clause("SCHEDULER-1/8/library-accepts-aware-datetimes")
@pytest.mark.needs(LIBRARY)
def test_aware_datetime_keeps_its_moment_beside_a_zone_for_naive_ones(scheduler):
    library = client_library(scheduler)
    need_parameter(library.schedule, "zone")

    call(library.schedule, "tick", at=START + timedelta(seconds=30), zone="Asia/Tokyo")

    assert dues(scheduler.elapse(40)) == [30]
