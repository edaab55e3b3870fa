"""The fixtures that the suites share."""

from __future__ import annotations

import functools
import sys
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pytest

from .drivers.base import stand_ins
from .drivers.base.processes import Relay, messagebus
from .drivers.components import engines
from .probes import holds, need
from .running.plugin import clauses_of

if TYPE_CHECKING:
    from .drivers.base.bench import Bench
    from .drivers.base.driver import Driver
    from .drivers.base.wire import Wire
    from .drivers.components.tour import Tour
    from .drivers.core import Core

D = TypeVar("D", bound="Driver")

_ON_NAMED, _ON_DEFAULT = "on_named", "on_default"
#: The fixtures that give a driver. A test with none of them has no session.
_DRIVER_FIXTURES = {"bench", "core", "wire", "bridge", "scheduler"}
_DRIVERS = pytest.StashKey[list["Driver"]]()
#: Set by a live run: gives what to make in place of a driver's class.
STAND_IN = pytest.StashKey[Callable[[type], Callable[[str, Path], Any]]]()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "unspoilable(reason): why no sabotage can turn it red")
    config.addinivalue_line("markers", "engines(method): only the keyword or the template engines")
    config.addinivalue_line(
        "markers", "engine_variants(judges_matching): the engines' variants too"
    )
    config.addinivalue_line("markers", "one_session(reason): why it is not run on both kinds")
    config.addinivalue_line("markers", "in_process(reason): what of it a bus alone cannot give")
    config.addinivalue_line("markers", "any_spelling(reason): why a legacy topic may stand in")


@contextmanager
def driving(driver_class: type[D], request: pytest.FixtureRequest) -> Iterator[D]:
    """One test's driver. Its message table goes into the report, and it is always stopped."""
    with tempfile.TemporaryDirectory(prefix="test-", ignore_cleanup_errors=True) as folder:
        make = request.config.stash.get(STAND_IN, lambda same: same)(driver_class)
        driver = make(request.node.nodeid, Path(folder))
        if request.getfixturevalue("session_kind") == _ON_DEFAULT:
            driver.session_id = "default"
        if _is_held_to_spec_topics(request.node):
            stand_ins.withhold(driver, clauses_of(request.node))
            request.node.stash.setdefault(_DRIVERS, []).append(driver)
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


@pytest.fixture
def tour(core: Core, request: pytest.FixtureRequest) -> Callable[..., Tour]:
    """Walks every path of `core`, and gives the traffic."""
    from .drivers.components.common_query import PLUGIN
    from .drivers.components.tour import Tour

    if not holds(PLUGIN):
        request.node.user_properties.append(("absent", PLUGIN))
    return functools.partial(Tour, core)


@pytest.fixture(autouse=True)
def session_kind(request: pytest.FixtureRequest) -> str:
    """Whether the drivers' `session_id` is a name of the test's own, or `default`."""
    return getattr(request, "param", _ON_NAMED)


@pytest.hookimpl(wrapper=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> Generator[None, object, object]:
    if "engine" in metafunc.fixturenames:
        variants = metafunc.definition.get_closest_marker("engine_variants") is not None
        cases = engines.cases(method_of(metafunc.definition), variants)
        metafunc.parametrize("engine", cases, indirect=True)
    result = yield
    test, fixtures = metafunc.definition, set(metafunc.fixturenames)
    is_wanted = "tour" in fixtures or _suite_sets(test, "BOTH_SESSIONS")
    if not _opts_out(test, "one_session") and is_wanted and fixtures & _DRIVER_FIXTURES:
        metafunc.parametrize("session_kind", [_ON_NAMED, _ON_DEFAULT], indirect=True)
    return result


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    try:
        yield
    finally:
        drivers = item.stash.setdefault(_DRIVERS, [])
        del item.stash[_DRIVERS]
    records = (record for driver in drivers for record in driver.recorder.records)
    if traffic := {frame.topic for r in records for frame in (r.frame, *r.mirrors)}:
        stand_ins.check(clauses_of(item), traffic)


def _is_held_to_spec_topics(test: pytest.Item) -> bool:
    return not _opts_out(test, "any_spelling") and _suite_sets(test, "SPEC_TOPICS")


def _suite_sets(test: pytest.Item, switch: str) -> bool:
    """Whether the `__init__.py` of the test's suite turns this on."""
    package = getattr(getattr(test, "module", None), "__package__", "")
    return bool(getattr(sys.modules.get(package), switch, False))


def _opts_out(test: pytest.Item, name: str) -> bool:
    marker = test.get_closest_marker(name)
    if marker and not (len(marker.args) == 1 and str(marker.args[0]).strip()):
        raise ValueError(f"the `{name}` marker takes its reason")
    return marker is not None


@pytest.fixture
def engine(request: pytest.FixtureRequest, core: Core) -> engines.Engine:
    """Each intent engine in turn, as the whole pipeline of `core`."""
    marker = request.node.get_closest_marker("engine_variants")
    if marker and not marker.kwargs.get("judges_matching"):
        engines.need_working_variant(request.param)
    return engines.on(core, request.param, method_of(request.node))


def method_of(test: pytest.Item) -> str | None:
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
