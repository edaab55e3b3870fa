"""What a run says once, at its end, whichever test or worker met it."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

#: Met since the last report. They travel on reports, because those reach xdist's controller.
pending: list[str] = []


class Notices:
    def __init__(self) -> None:
        self._seen: set[str] = set()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, Any]:
        report = yield
        if pending:
            report.ovos_notices = pending.copy()
            pending.clear()
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._seen.update(getattr(report, "ovos_notices", ()))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for notice in sorted(self._seen):
            terminalreporter.line(f"ovos: {notice}", yellow=True)
