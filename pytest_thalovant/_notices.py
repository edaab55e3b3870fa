"""What a run says once, at its end, whichever test or worker met it; and what cannot wait."""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator
from contextlib import nullcontext
from typing import Any

import pytest

#: Met since the last report. They travel on reports, because those reach xdist's controller.
pending: list[str] = []
#: Each is told what `say_now` says.
followers: list[Callable[[str], object]] = []
_runs: list[pytest.Config] = []


def say_now(text: str) -> None:
    """Past pytest's capture. An xdist worker shares its standard error with the controller."""
    for follow in followers:
        follow(text)
    if _runs:
        capture = _runs[-1].pluginmanager.getplugin("capturemanager")
        with capture.global_and_fixture_disabled() if capture else nullcontext():
            print(f"ovos: {text}", file=sys.stderr, flush=True)


class Notices:
    def __init__(self) -> None:
        self._seen: set[str] = set()

    def pytest_configure(self, config: pytest.Config) -> None:
        _runs.append(config)
        config.add_cleanup(_runs.pop)  # type: ignore[arg-type]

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
