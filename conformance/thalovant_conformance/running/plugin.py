"""The pytest side of a run: markers, selection, and one streamed outcome per test.

The runner loads it into each worker and describes the work in a job file.
"""

from __future__ import annotations

import gc
import inspect
import itertools
import json
import os
import random
import re
import subprocess
import traceback
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from time import perf_counter  # the one clock that no suite makes virtual
from typing import Any

import pytest

from .. import patches, probes
from ..judging import catalogue
from ..judging.schema import is_probe
from ..judging.verdict import OUTCOMES, UNREACHED, Gap, Result, status_of_test
from ..refusal import unknown
from ..text_files import read_text
from . import shards, ways
from .runner import claim_name

_TEXT_LIMIT = 8000


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--conformance-job", help="set by `thalovant-conformance run`")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "clause(*ids): the clauses that this test decides")
    config.addinivalue_line("markers", "needs(*probes): skip-guarded unless these are installed")
    path = config.getoption("--conformance-job")
    if not path:
        raise pytest.UsageError("run the suites with `thalovant-conformance run`")
    reporter, patched = Reporter(json.loads(read_text(Path(path)))), ExitStack()
    config.pluginmanager.register(reporter)
    config.add_cleanup(patched.close)
    patched.enter_context(patches.reporting_group_leaders(reporter.note_leader))


def clauses_of(item: pytest.Item) -> list[str]:
    """The ids that a test's `clause` markers name."""
    return list(dict.fromkeys(map(str, _arguments(item, "clause"))))


class Reporter:
    def __init__(self, job: dict[str, Any]) -> None:
        self.job = job
        self.targets = set(job["targets"])
        self.catalogue = catalogue.load(*map(Path, job["clauses"]))
        self.gaps = [Gap(**gap) for gap in job["gaps"]]
        self.events = os.open(job["events"], os.O_WRONLY | os.O_APPEND)
        self.collected: list[Result] = []
        self.refusals: list[str] = []
        self.result = Result("", [])
        self.comparison: ways.Comparison | None = None
        self.deadline = 0.0
        self.is_tainted = self.has_debugged = False
        self.selection = ""
        self.leaders: list[subprocess.Popen[Any]] = []

    def emit(self, event: str, **fields: Any) -> None:
        line = json.dumps({"event": event, **fields}, default=repr, skipkeys=True)
        os.write(self.events, line.encode() + b"\n")

    def note_leader(self, process: subprocess.Popen[Any]) -> None:
        """A server started in a group of its own would outlive a crashed worker."""
        self.leaders.append(process)
        self._emit_groups()

    def _emit_groups(self) -> None:
        self.leaders = [process for process in self.leaders if process.returncode is None]
        self.emit("groups", ids=[process.pid for process in self.leaders])

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.passed:
            return
        text = report.longreprtext
        lines = [line[1:].strip() for line in text.splitlines() if line.startswith("E ")]
        cause = lines[-1] if lines else text.strip().rpartition("\n")[2]
        if report.skipped:
            cause = "a suite may not skip a whole module; use the `needs` marker"
        self.emit("broken", id=report.nodeid, message=cause, detail=_bounded(text))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Iterator[None]:
        # Before `-k` and the like: a verdict depends on the tests that did not run too.
        for item in items:
            self.collected.append(_blank_result(item))
            where = f"{item.path}:{(item.location[1] or 0) + 1}"
            self.refusals += [f"{where}: {fault}" for fault in self._faults(item)]
        yield
        items[:] = [] if self.refusals else [item for item in items if self._is_selected(item)]
        self.selection = shards.digest(item.nodeid for item in items)
        if self.job["shard"]:
            mine = shards.files_of((item.nodeid for item in items), *self.job["shard"])
            items[:] = [item for item in items if item.nodeid.partition("::")[0] in mine]
        if self.job["shuffle"] is not None:
            items[:] = _shuffled(items, random.Random(self.job["shuffle"]))

    def _faults(self, item: pytest.Item) -> Iterator[str]:
        names = clauses_of(item)
        if not names:
            yield f"{item.name} names no clause; add @pytest.mark.clause(...)"
        for name in names:
            if name not in self.catalogue.clauses:
                yield unknown("clause", name, self.catalogue.clauses)
            elif exemption := self.catalogue.clauses[name].exemption:
                yield f"{name} is {exemption[0]}, so no test may name it"
        for probe in _arguments(item, "needs"):
            if not is_probe(probe):
                yield f"needs({probe!r}) is not a probe's name"
        if inspect.iscoroutinefunction(getattr(item, "function", None)):
            yield "a suite's tests are plain functions, not coroutines"

    def _is_selected(self, item: pytest.Item) -> bool:
        job, name = self.job, item.nodeid
        if job["selected"] is not None and set(clauses_of(item)).isdisjoint(job["selected"]):
            return False
        if job["engine"] and "engine" not in getattr(item, "fixturenames", ()):
            return False
        enclosing = (name[: match.start()] for match in re.finditer(r"^|[/:\[]|$", name))
        return not self.targets.isdisjoint(enclosing)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.emit(
            "collected",
            tests=[asdict(result) for result in self.collected],
            selected=[] if session.config.option.collectonly else [i.nodeid for i in session.items],
            selection=self.selection,
            refusals=list(dict.fromkeys(self.refusals)),
        )
        if session.config.option.collectonly:
            return True
        if session.items:
            self.emit("unmet", reasons=list(_unmet(self.job["requires"])))
        done = set(self.job["done"])
        mine = (item for item in session.items if item.nodeid not in done and self._claim(item))
        for item, following in itertools.pairwise(itertools.chain(mine, [None])):
            assert item is not None
            self._run(item, following)
            if session.shouldfail or session.shouldstop:
                self.emit("stopped")
                break
            if self.is_tainted:
                break
        return True

    def _claim(self, item: pytest.Item) -> bool:
        """Workers share out whole files, first come first served, so that boots are shared."""
        claim = Path(self.job["claims"], claim_name(item.nodeid))
        try:
            claim.symlink_to(self.job["worker"])
        except FileExistsError:
            return bool(os.readlink(claim) == self.job["worker"])
        return True

    def _run(self, item: pytest.Item, following: pytest.Item | None) -> None:
        result = self.result = _blank_result(item)
        # Not time.monotonic, which the drivers move.
        limit, started = _time_limit(item), perf_counter()
        self.deadline = started + limit if limit else float("inf")
        self.emit("started", id=item.nodeid, limit=limit)
        # linha-fina shuffles what it trains on.
        random.seed(0)
        # An earlier test's skill shuts down in its finalizer, on any thread and under any lock.
        gc.disable()
        try:
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        except pytest.exit.Exception:
            if not self.has_debugged:
                raise
            item.session.shouldstop = "the debugger was quit"
            if result.outcome == "not-run":
                return
        finally:
            gc.enable()
        result.seconds = round(perf_counter() - started, 3)
        result.properties = {k: v for k, v in item.user_properties if k != "trace"}
        if result.outcome in ("passed", "failed"):
            result.absent = result.properties.get("absent", "")
        if result.outcome != "passed":
            traces = (str(value) for key, value in item.user_properties if key == "trace")
            result.trace = _bounded("\n".join(dict.fromkeys(traces)))
        self.emit("finished", result=asdict(result))
        if self.leaders:
            self._emit_groups()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if item.get_closest_marker("xfail"):
            raise RuntimeError("a suite may not use xfail; record the gap in the ledger")
        probes.need(*_arguments(item, "needs"))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self) -> None:
        self.comparison = None
        self.emit("called")

    def pytest_enter_pdb(self) -> None:
        self.has_debugged, self.deadline = True, float("inf")
        self.emit("debugging")

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
        """The values themselves: pytest's account of them is cut short, and varies with `-v`."""
        self.comparison = op, left, right

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        result = self.result
        outcome, message = self._classify(call)
        if OUTCOMES.index(outcome) > OUTCOMES.index(result.outcome):
            result.outcome, result.message = outcome, _bounded(message)
            if call.excinfo and outcome == "failed":
                error, suites = call.excinfo.value, Path(self.job["suites"])
                result.detail = _assertion_site(error, suites)
                result.way = ways.of(error, suites, self.comparison)
            elif call.excinfo and outcome == "skipped":
                result.absent = getattr(call.excinfo.value, "absent", "")
            elif outcome == "error":
                output = "\n".join(text for _, text in report.sections)[-2000:]
                result.detail = f"{_bounded(report.longreprtext)}\n{output}".strip()
        # Let pytest's own count agree with ours, so that `-x` stops at a red test only.
        if outcome == "error":
            report.outcome = "failed"
            report.longrepr = message
        elif (
            outcome == "failed"
            and not item.config.getoption("usepdb")
            and all(status_of_test(c, result, self.gaps) == "xfail" for c in result.clauses)
        ):
            report.outcome, report.wasxfail = "skipped", "known gap"
        return report

    def _classify(self, call: pytest.CallInfo[None]) -> tuple[str, str]:
        error = call.excinfo.value if call.excinfo else None
        stage = {"setup": "in set-up: ", "teardown": "in teardown: "}.get(call.when, "")
        # The clock catches a timeout that a component swallowed, or turned into a failure.
        if perf_counter() >= self.deadline or _is_timeout(error):
            self.deadline = float("inf")
            # What hung may be shared with the next tests. A fixture that hung stays failed.
            self.is_tainted = self.is_tainted or call.when != "setup" or error is None
            return "error", f"{stage}timed out"
        if error is None:
            return "passed" if call.when == "call" else "not-run", ""
        if isinstance(error, pytest.skip.Exception | pytest.xfail.Exception):
            probe = getattr(error, "probe", None)
            if probe is None or call.when == "teardown":
                return "error", f"a suite may skip only through a probe, and never xfail: {error}"
            if probe in self.job["requires"]:
                return "error", f"this stack must have it, but {error}"
            self.result.unreached = probe if probe in UNREACHED else ""
            return "skipped", str(error)
        if call.when == "call" and isinstance(error, AssertionError | pytest.fail.Exception):
            return "failed", str(error) or type(error).__name__
        return "error", f"{stage}{type(error).__name__}: {error}"


def _arguments(item: pytest.Item, marker: str) -> list[Any]:
    return [argument for mark in item.iter_markers(marker) for argument in mark.args]


def _blank_result(item: pytest.Item) -> Result:
    parts, engine = [], None
    if callspec := getattr(item, "callspec", None):
        engine = callspec.params.get("engine")
        # A parameter such as "linha-fina" is one part, dash and all.
        whole = {value for value in callspec.params.values() if isinstance(value, str) and value}
        choices = [re.escape(value) for value in sorted(whole, key=len, reverse=True)]
        parts = re.findall(f"(?:^|(?<=-))({'|'.join([*choices, '[^-]*'])})(?=-|$)", callspec.id)
    return Result(
        item.nodeid, clauses_of(item), parts=parts, engine=engine if isinstance(engine, str) else ""
    )


def _time_limit(item: pytest.Item) -> float:
    if mark := item.get_closest_marker("timeout"):
        return float(mark.args[0] if mark.args else mark.kwargs.get("timeout") or 0)
    return float(item.config.getoption("timeout") or 0)


def _is_timeout(error: BaseException | None) -> bool:
    return isinstance(error, pytest.fail.Exception) and "from pytest-timeout" in str(error)


def _unmet(requires: Sequence[str]) -> Iterator[str]:
    for name in requires:
        try:
            if reason := probes.missing(name):
                yield reason
        except Exception as error:
            yield f"{name} cannot be probed: {error!r}"


def _assertion_site(error: BaseException, suites: Path) -> str:
    return "\n".join(
        f"{Path(frame.filename).relative_to(suites)}:{frame.lineno}: {frame.line}"
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).is_relative_to(suites)
    )


def _bounded(text: str) -> str:
    if len(text) <= _TEXT_LIMIT:
        return text
    half = _TEXT_LIMIT // 2
    return f"{text[:half]}\n[{len(text) - _TEXT_LIMIT} characters left out]\n{text[-half:]}"


def _shuffled(items: Sequence[pytest.Item], rng: random.Random) -> list[pytest.Item]:
    """Shuffle folders, files in a folder and tests in a file, so that no boot is repeated."""

    def shuffle(group: Sequence[pytest.Item], keys: Sequence[Any]) -> list[pytest.Item]:
        if not keys:
            return rng.sample(list(group), len(group))
        buckets: dict[Any, list[pytest.Item]] = {}
        for item in group:
            buckets.setdefault(keys[0](item), []).append(item)
        order = rng.sample(list(buckets.values()), len(buckets))
        return [item for bucket in order for item in shuffle(bucket, keys[1:])]

    return shuffle(items, [lambda i: i.path.parent, lambda i: i.path, _shared_parameters])


def _shared_parameters(item: pytest.Item) -> tuple[int, ...]:
    """Which instance of each parametrized fixture that outlives a test the item uses."""
    indices = item.callspec.indices if hasattr(item, "callspec") else {}
    fixtures = patches.fixture_definitions(item) if indices else {}
    return tuple(
        index
        for name, index in indices.items()
        if fixtures.get(name) and fixtures[name][-1].scope != "function"
    )
