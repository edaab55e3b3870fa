import pytest

from thalovant_conformance.drivers.components.scheduler import SERVICE, Scheduler, ThreadedScheduler
from thalovant_conformance.fixtures import driving
from thalovant_conformance.probes import need


@pytest.fixture
def any_scheduler(request):
    """The installed service, even one from before the spec."""
    need("ovos-bus-client")
    with driving(Scheduler, request) as driver:
        yield driver


@pytest.fixture
def scheduler(any_scheduler):
    need(SERVICE)
    return any_scheduler


@pytest.fixture
def threaded(bench):
    need(SERVICE)
    return ThreadedScheduler(bench)
