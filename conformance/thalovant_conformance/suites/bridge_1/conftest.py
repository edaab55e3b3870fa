import tempfile
from pathlib import Path

import pytest

from thalovant_conformance.drivers.components.bridge import Bridge
from thalovant_conformance.drivers.components.hub import hivemind
from thalovant_conformance.fixtures import driving
from thalovant_conformance.probes import need


@pytest.fixture(scope="session")
def hub():
    """One real hub for the whole run. Tests share its accounts, and no connection."""
    need("hivemind-core", "hivemind-ovos-agent-plugin", "ovos-messagebus")
    with tempfile.TemporaryDirectory(prefix="hub-") as folder, hivemind(Path(folder)) as running:
        yield running


@pytest.fixture
def bridge(request, hub):
    with driving(Bridge, request) as driver:
        driver.hub, driver.relay = hub, hub.relay
        yield driver
