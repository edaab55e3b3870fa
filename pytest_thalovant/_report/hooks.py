"""Gathers the page's entries from the tests' reports, and writes it when the run ends."""

from __future__ import annotations

import os
import re
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from pytest_thalovant._report import page
from pytest_thalovant._report.entries import ENTRIES, Entry, entry
from pytest_thalovant._watching import WATCH
from thalovant_skillkit._tools import atomic

_TRANSCRIPT = re.compile(r"^-+ transcript -+$.*?(?=^-+ \w+ -+$|\Z)", re.MULTILINE | re.DOTALL)
_COMPLETE = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)


class Carrier:
    """Where the tests run: puts plain data on their reports."""

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        # The outermost wrapper sees the final outcome, but by then a teardown's watch is gone.
        watch = item.stash.get(WATCH, None)
        report = yield
        if ENTRIES in item.stash:
            report.ovos_entries = item.stash[ENTRIES]
            del item.stash[ENTRIES]
        if report.failed and watch:
            from pytest_thalovant._report.conversation import conversation_under

            report.ovos_conversation = conversation_under(watch)
        return report


class Writer:
    """In the main process."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._path = _checked_path(config)
        self._outcomes: dict[str, str] = {}
        self._failures: dict[str, Entry] = {}
        self._last_word = ""

    @property
    def outcomes(self) -> list[str]:
        return list(self._outcomes.values())

    @property
    def cards(self) -> list[Entry]:
        # Workers finish in any order.
        failures = [card for _, card in sorted(self._failures.items())]
        return [*failures, *self._config.stash.get(ENTRIES, [])]

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and report.nodeid not in self._failures:
            self._outcomes[report.nodeid] = "failed"
            self._add_failure(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        attached = getattr(report, "ovos_entries", [])
        self._config.stash.setdefault(ENTRIES, []).extend(attached)
        counts = not report.passed or report.when == "call"
        if counts and self._outcomes.get(report.nodeid) != "failed":
            expected = report.skipped and hasattr(report, "wasxfail")
            self._outcomes[report.nodeid] = "xfailed" if expected else report.outcome
        # An explored language's faults are published later, grouped by cause.
        explored = hasattr(report, "ovos_explored")
        if report.failed and not explored and not any(card["kind"] == "fault" for card in attached):
            self._add_failure(report)

    def _add_failure(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        text = _TRANSCRIPT.sub("", report.longreprtext).strip()
        crash = getattr(getattr(report.longrepr, "reprcrash", None), "message", None)
        raised = re.findall(r"^E +(\S.*)", text, re.MULTILINE)
        cause = (crash or next(iter(raised), text)).partition("\n")[0]
        if report.when in ("setup", "teardown"):
            cause = f"At {report.when}: {cause}"
        if earlier := self._failures.get(report.nodeid):
            cause, text = earlier["cause"], f"{earlier['text']}\n\n{cause}\n\n{text}"
        conversation = getattr(report, "ovos_conversation", None)
        self._failures[report.nodeid] = entry(
            "failure",
            report.nodeid,
            text,
            cause=cause.replace("pytest_thalovant.", "", 1),
            conversation=earlier["conversation"] if earlier else conversation,
        )

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        run = page.Run(
            name=self._config.rootpath.name,
            outcomes=self.outcomes,
            complete=exitstatus in _COMPLETE and not (session.shouldfail or session.shouldstop),
            failed=session.exitstatus == pytest.ExitCode.TESTS_FAILED,
        )
        text = page.render(run, self.cards)
        try:
            atomic.write_text(self._path, text)
            self._last_word = f"OVOS report: {self._path}"
        except atomic.WriteError as error:
            self._last_word = f"ERROR: --ovos-report: {error}"
            session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.line(self._last_word)


def _checked_path(config: pytest.Config) -> Path:
    given = config.option.ovos_report
    path = config.invocation_params.dir / os.path.expanduser(given)
    # `--ovos-report tests/test_skill.py` must not cost anyone a test file.
    if path.suffix.lower() not in (".html", ".htm"):
        raise pytest.UsageError(
            f"--ovos-report needs a file whose name ends in .html, not {given!r}: "
            "write --ovos-report=report.html"
        )
    try:
        atomic.check_writable(path)
    except atomic.WriteError as error:
        raise pytest.UsageError(f"--ovos-report: {error}") from None
    return path
