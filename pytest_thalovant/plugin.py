"""The pytest11 entry point. It loads in every run, so it imports nothing of OVOS."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

from pytest_thalovant import _markers
from pytest_thalovant._fixtures import (  # noqa: F401
    WATCH,
    _ovos_cleanup,
    _ovos_watch,
    capture_turn,
    isolated_xdg,
    managed_minicroft,
    skill_harness,
)

_GAP = pytest.StashKey["str | None"]()
_HEADER_PACKAGES = ("ovos-core", "ovos-workshop", "ovos-bus-client", "ovoscope")


def pytest_configure(config: pytest.Config) -> None:
    for description in _markers.DESCRIPTIONS:
        config.addinivalue_line("markers", description)


def pytest_report_header() -> list[str]:
    versions = ((name, _markers.installed_version(name)) for name in _HEADER_PACKAGES)
    found = [f"{name} {version}" for name, version in versions if version]
    return [f"ovos: {', '.join(found)}"] if found else []


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    __tracebackhide__ = True
    _markers.skip_unless_met(item)
    item.stash[_GAP] = _markers.gap_of(item)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    __tracebackhide__ = True
    try:
        return (yield)
    finally:
        # A skill's crash comes before the assertion that it made fail.
        if watch := item.stash.get(WATCH, None):
            watch.check()


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, Any]:
    report = yield
    if call.when == "call" and (reason := item.stash.get(_GAP, None)):
        _markers.judge_gap(report, call, reason)
    if call.when == "teardown" and WATCH in item.stash:
        # pytest keeps its items to the end of the run.
        del item.stash[WATCH]
    return report


def pytest_terminal_summary(terminalreporter: Any) -> None:
    gaps: dict[str, list[str]] = {}
    for report in terminalreporter.stats.get("xfailed", ()):
        if reason := getattr(report, "ovos_gap", None):
            gaps.setdefault(reason, []).append(report.nodeid)
    if gaps:
        terminalreporter.section("known OVOS gaps")
    for reason, tests in sorted(gaps.items()):
        terminalreporter.line(f"{reason} ({len(tests)} test{'s' * (len(tests) > 1)})")
        for test in sorted(tests) if terminalreporter.verbosity > 0 else ():
            terminalreporter.line(f"    {test}")
