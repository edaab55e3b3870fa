"""The fixtures that the suites share."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import pytest

from .drivers.base.processes import Relay, messagebus
from .drivers.components import engines
from .probes import need

if TYPE_CHECKING:
    from .drivers.base.bench import Bench
    from .drivers.base.driver import Driver
    from .drivers.base.wire import Wire
    from .drivers.core import Core

D = TypeVar("D", bound="Driver")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "unspoilable(reason): why no sabotage can turn it red")
    config.addinivalue_line("markers", "engines(method): only the keyword or the template engines")


@contextmanager
def driving(driver_class: type[D], request: pytest.FixtureRequest) -> Iterator[D]:
    """One test's driver. Its message table goes into the report, and it is always stopped."""
    with tempfile.TemporaryDirectory(prefix="test-", ignore_cleanup_errors=True) as folder:
        driver = driver_class(request.node.nodeid, Path(folder))
        with driver.cleanup:
            yield driver
            request.node.user_properties.append(("trace", driver.table()))


@pytest.fixture
def bench(request: pytest.FixtureRequest) -> Iterator[Bench]:
    """A recorded bus with nothing on it."""
    from .drivers.base.bench import Bench

    with driving(Bench, request) as driver:
        yield driver


@pytest.fixture
def core(request: pytest.FixtureRequest) -> Iterator[Core]:
    """A real ovos-core on a recorded bus."""
    from .drivers.core import Core

    need("ovos-core")
    with driving(Core, request) as driver:
        yield driver


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "engine" in metafunc.fixturenames:
        metafunc.parametrize("engine", engines.cases(_method(metafunc.definition)), indirect=True)


@pytest.fixture
def engine(request: pytest.FixtureRequest, core: Core) -> engines.Engine:
    """Each intent engine in turn, as the whole pipeline of `core`."""
    return engines.on(core, request.param, _method(request.node))


def _method(test: pytest.Item) -> str | None:
    marker = test.get_closest_marker("engines")
    if marker and marker.args not in (("keyword",), ("template",)):
        raise ValueError('the `engines` marker takes "keyword" or "template"')
    return marker.args[0] if marker else None


@pytest.fixture(scope="session")
def relay() -> Iterator[Relay]:
    """A real ovos-messagebus on a free loopback port. It keeps no state, so tests share it."""
    need("ovos-messagebus")
    with tempfile.TemporaryDirectory(prefix="bus-") as folder, messagebus(Path(folder)) as running:
        yield running


@pytest.fixture
def wire(request: pytest.FixtureRequest, relay: Relay) -> Iterator[Wire]:
    """Sockets, real clients and components on that bus."""
    from .drivers.base.wire import Wire

    with driving(Wire, request) as driver:
        driver.relay = relay
        yield driver
