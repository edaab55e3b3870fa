"""An id whose series has run out can be used again."""

import pytest

from thalovant_conformance.drivers.components.scheduler import at, dues

clause = pytest.mark.clause


@clause("SCHEDULER-1/3.4.1/period-occurrences")
def test_series_under_the_id_of_a_spent_one_has_its_occurrences(scheduler):
    scheduler.schedule({"every": {"seconds": 10, "start": at(10)}, "count": 2})
    assert dues(scheduler.elapse(30)) == [10, 20]

    scheduler.schedule({"every": {"seconds": 7, "start": at(40)}, "count": 2})

    assert dues(scheduler.elapse(20)) == [40, 47]
