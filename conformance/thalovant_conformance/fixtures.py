"""The fixtures that the suites share."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import pytest

if TYPE_CHECKING:
    from .drivers.bench import Bench
    from .drivers.core import Core

B = TypeVar("B", bound="Bench")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "unspoilable(reason): why no sabotage can turn it red")


@contextmanager
def driving(driver_class: type[B], request: pytest.FixtureRequest) -> Iterator[B]:
    """One test's driver. Its message table goes into the report, and it is always stopped."""
    folder = Path(tempfile.mkdtemp(prefix="test-"))
    driver = driver_class(request.node.nodeid, folder)
    try:
        with driver.cleanup:
            yield driver
            request.node.user_properties.append(("trace", driver.table()))
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def bench(request: pytest.FixtureRequest) -> Iterator[Bench]:
    """A recorded bus with nothing on it."""
    from .drivers.bench import Bench

    with driving(Bench, request) as driver:
        yield driver


@pytest.fixture
def core(request: pytest.FixtureRequest) -> Iterator[Core]:
    """A real ovos-core on a recorded bus."""
    from .drivers.core import Core
    from .probes import need

    need("ovos-core")
    with driving(Core, request) as driver:
        yield driver
