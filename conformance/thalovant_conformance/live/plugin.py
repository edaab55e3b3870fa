"""In the test process of `run --bus`: aims the suites' own tests at the running stack."""

from __future__ import annotations

import gc
import json
import os
import sys
from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from .. import fixtures, patches, probes
from ..drivers.base import sabotage
from ..drivers.components import engines
from ..drivers.components.scheduler import Scheduler
from ..drivers.core import Core
from ..judging.verdict import WAY_IN, Result, status_of_test
from ..running.plugin import Reporter, clauses_of
from . import SETTING, evidence, parts, reach, screen
from .address import Address
from .bench import Attachment, LiveBench
from .components import LiveEngine, LiveScheduler
from .core import LiveCore
from .journal import Journal
from .link import GoneError, Link
from .stack import Stack
from .survey import Survey
from .timeline import SILENCE, Pace

_DRIVERS: dict[type, type[LiveBench]] = {Core: LiveCore, Scheduler: LiveScheduler}
#: A surprising outcome, or a test whose trace ended too soon, is tried again at this pace.
_SLOWER = Pace(quiet=0.1)
#: For so many tests a silence is sat through. A stack that is often silent would take hours.
_MOST_SILENCES = 5


class _NoCore:
    """The verdicts are about the core behind the bus, whichever is installed here."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "ovos_core":
            reach.beyond("it reads ovos-core's own code")


def pytest_configure(config: pytest.Config) -> None:
    sys.meta_path.insert(0, _NoCore())
    config.pluginmanager.register(LiveRun(config, json.loads(os.environ[SETTING])))


class LiveRun:
    def __init__(self, config: pytest.Config, setting: dict[str, Any]) -> None:
        self._setting = setting
        self._survey = Survey(**setting["survey"])
        self._stack: Stack | None = None
        self._drivers: list[LiveBench] = []
        self._pace = Pace()
        self._silences = 0
        self._judges_plugins = False
        self._reports: list[pytest.TestReport] = []
        self._gone: GoneError | None = None
        config.stash[fixtures.STAND_IN] = self._stand_in

    @pytest.fixture
    def engine(self, request: pytest.FixtureRequest, core: LiveCore) -> engines.Engine:
        row, method = engines.table()[request.param], fixtures.method_of(request.node)
        if not parts.may_have_engine(self._survey, row):
            probes.guard(row.plugin_id, f"no stage {row.plugin_id} answered on this bus")
        parts.require_plugin(self._survey, row.plugin_id)
        if method not in (None, *row.methods):
            probes.guard(f"method:{method}", f"{row.plugin_id} takes no {method} registrations")
        return LiveEngine(core, row, row.methods, method or row.methods[0])

    def pytest_collection_finish(self) -> None:
        probes.remote = partial(parts.missing, self._survey)
        # Each full collection would walk the thousands of collected tests again.
        gc.freeze()

    def pytest_unconfigure(self) -> None:
        if self._stack:
            self._stack.link.close()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        """A socket has races that a bench has not, so a surprise counts only if it repeats."""
        reporter = _reporter(item)
        result = reporter.result
        tries, pace = [self._try(item, result, Pace())], _SLOWER
        is_new_silence = tries[0].message.endswith(SILENCE) and not _is_listed(result, reporter)
        if is_new_silence and self._silences < _MOST_SILENCES:
            self._silences += 1
            pace = replace(pace, is_patient=True)
            tries = [self._try(item, result, pace)]
        elif not self._gone and self._missed_a_message():
            tries = [self._try(item, result, pace)]
        if not self._gone and _is_surprising(tries[0], reporter):
            tries.append(self._try(item, result, pace))
            if not self._gone and not _agree(*tries):
                tries.append(self._try(item, result, pace))
        vars(result).update(vars(tries[-1]))
        reporter.result = result
        if self._gone:
            result.outcome, result.message, result.detail = "error", str(self._gone), ""
            result.unreached, item.session.shouldstop = "", result.message
        elif len(tries) > 1 and not _agree(*tries[-2:]):
            outcomes = ", ".join(one.outcome for one in tries)
            result.outcome, result.unreached, result.way = "skipped", WAY_IN, ""
            result.message = f"its outcome on this bus does not repeat: {outcomes}"
        patches.tear_down(item, nextitem)
        for report in self._reports:
            item.ihook.pytest_runtest_logreport(report=report)
        return True

    def _try(self, item: pytest.Item, blank: Result, pace: Pace) -> Result:
        result = _reporter(item).result = replace(blank)
        self._pace = pace
        self._drivers.clear()
        reach.unmet.clear()
        sabotage.candidates.clear()
        item.user_properties.clear()
        self._reports = patches.run_unlogged(item)
        return result

    def _missed_a_message(self) -> bool:
        buses = (driver.opened for driver in self._drivers)
        return any(bus and bus.has_straggler for bus in buses)

    @pytest.hookimpl(tryfirst=True, specname="pytest_runtest_setup")
    def pytest_screen(self, item: pytest.Item) -> None:
        clauses = [_reporter(item).catalogue.clauses[name] for name in clauses_of(item)]
        self._judges_plugins = any(clause.role == "pipeline-plugin" for clause in clauses)
        for obstacle in screen.obstacles(item, clauses):
            reach.beyond(obstacle)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self) -> Generator[None, None, None]:
        try:
            yield
        except GoneError as error:
            self._gone = error
            raise
        finally:
            if reach.unmet and not self._gone:
                reach.skip()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        failure: BaseException | None = None
        try:
            yield
        except (Exception, pytest.fail.Exception) as error:
            failure = error
        try:
            if isinstance(failure, GoneError):
                raise failure
            for driver in self._drivers:
                driver.linger()
            if not reach.unmet:
                self._attached().catch_up()
        except GoneError as error:
            self._gone = error
            raise
        if failure is None or isinstance(failure, AssertionError | pytest.fail.Exception):
            bench = self._drivers[0]
            relied_on, clauses = list(sabotage.candidates), clauses_of(item)
            for doubt in evidence.doubts(bench, relied_on, clauses, has_passed=failure is None):
                reach.note(doubt)
        if reach.unmet:
            reach.skip()
        if failure:
            raise failure

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self) -> Generator[None, None, None]:
        # The journal removes the skills. If they did too, every engine would train twice.
        for bus in filter(None, (driver.opened for driver in self._drivers)):
            bus.close()
        try:
            yield
        except GoneError as error:
            self._gone = self._gone or error
            raise

    def _attached(self) -> Stack:
        if self._stack is None:
            journal = Journal(Path(self._setting["journal"]))
            link = Link(Address(**self._setting["address"]), journal)
            self._stack = Stack(link, self._survey.roll_call)
            # What a test process before this one had no time to remove.
            self._stack.tidy()
        return self._stack

    def _stand_in(self, driver_class: type) -> Callable[[str, Path], Any]:
        if driver_class not in _DRIVERS:
            reach.beyond("it starts or calls what it judges")

        def make(name: str, folder: Path) -> LiveBench:
            stack = self._attached()
            # Unpadded, each step leaves the core more time for the one before.
            stack.link.pads = self._survey.pads and not self._pace.quiet
            attachment = Attachment(stack, self._survey, self._pace, self._judges_plugins)
            self._drivers.append(_DRIVERS[driver_class](attachment, name, folder))
            return self._drivers[-1]

        return make


def _reporter(item: pytest.Item) -> Reporter:
    plugins = item.config.pluginmanager.get_plugins()
    return next(plugin for plugin in plugins if isinstance(plugin, Reporter))


def _is_surprising(result: Result, reporter: Reporter) -> bool:
    """A failure that the ledger does not excuse, or a pass of a test that it lists."""
    if result.outcome == "passed":
        return _is_listed(result, reporter)
    statuses = {status_of_test(clause, result, reporter.gaps) for clause in result.clauses}
    return "fail" in statuses


def _is_listed(result: Result, reporter: Reporter) -> bool:
    ways = (gap.ways.get(clause, ()) for gap in reporter.gaps for clause in result.clauses)
    return any(result.id in tests for tests in ways)


def _agree(one: Result, other: Result) -> bool:
    return (one.outcome, one.way) == (other.outcome, other.way)
