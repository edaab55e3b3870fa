import pytest

from thalovant_conformance.fixtures import driving
from thalovant_conformance.probes import need


@pytest.fixture
def starting(request):
    """An ovos-core that has yet to boot."""
    from thalovant_conformance.drivers.components.startup import StartingCore

    need("ovos-core")
    with driving(StartingCore, request) as driver:
        yield driver
