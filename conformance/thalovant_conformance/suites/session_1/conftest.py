import logging

import pytest

from pytest_thalovant.rig.upstream import logging_to
from thalovant_conformance.drivers.calls import seen


@pytest.fixture
def library_log(request, caplog):
    """Starts the test's driver. Gives (level, text) for OVOS's log lines and Python's alike."""
    driver = request.getfixturevalue("core" if "core" in request.fixturenames else "bench")
    driver.start()
    caplog.set_level(logging.DEBUG)
    with logging_to(logging.getLogger("stack")):
        yield lambda: seen([(line.levelname, line.getMessage()) for line in caplog.records])
