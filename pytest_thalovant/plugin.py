"""The plugin's hooks. They load in every run, so this imports nothing of OVOS."""

from __future__ import annotations

import sys
from collections.abc import Generator
from contextlib import nullcontext
from typing import Any

import pytest

from pytest_thalovant import _audit, _device, _explore, _markers, _real_time, _report  # noqa: F401
from pytest_thalovant._debugging import pytest_enter_pdb, pytest_exception_interact  # noqa: F401
from pytest_thalovant._engine_cache import clear_if_asked
from pytest_thalovant._fixtures import (  # noqa: F401
    _ovos_cleanup,
    _ovos_watch,
    capture_turn,
    isolated_xdg,
    managed_minicroft,
    ovos_options,
    skill_harness,
    transformers,
    voice,
)
from pytest_thalovant._notices import Notices
from pytest_thalovant._seeding import seeded
from pytest_thalovant._skill_imports import SkillImports
from pytest_thalovant._watching import WATCH

pytest_plugins = ["pytest_thalovant._quiet", "pytest_thalovant._topic_hints"]
_GAP = pytest.StashKey["str | None"]()
_HEADER_PACKAGES = ("ovos-core", "ovos-workshop", "ovos-bus-client", "ovoscope")


def pytest_addoption(parser: pytest.Parser) -> None:
    if early := sys.modules.get("pytest_thalovant._early"):
        early.withdraw()
    parser.addini("ovos_skills", "skill ids or checkout paths that `voice` loads", type="args")
    parser.addini("ovos_langs", "languages that `voice` loads, the main one first", type="args")
    parser.addini("ovos_pipeline", "engines or stage ids that `voice` matches with", type="args")
    parser.addini("ovos_settings", "skill settings for `voice`, as JSON")
    parser.addini("ovos_config", "OVOS configuration for `voice`, as JSON")
    parser.addini("ovos_timeout", "seconds that a turn of `voice` may take (default: 30)")
    parser.addini("ovos_host_zone", "the process's time zone under `voice`, if not OVOS's")
    parser.addini("ovos_load_timeout", "seconds that the skills may take to load (default: 30)")
    parser.addini("ovos_network", "false puts `voice` offline", type="bool", default=True)
    _audit.add_options(parser)
    _explore.add_options(parser)
    _report.add_options(parser)
    _device.add_options(parser)


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    SkillImports.install_if_needed(early_config)


def pytest_configure(config: pytest.Config) -> None:
    for description in _markers.DESCRIPTIONS:
        config.addinivalue_line("markers", description)
    config.pluginmanager.register(Notices(), "ovos-notices")
    clear_if_asked(config)
    _audit.configure(config)
    _explore.configure(config)
    _report.configure(config)
    _device.configure(config)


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


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> Generator[None, object, object]:
    __tracebackhide__ = True
    # This late because pytest-randomly reseeds when a test's call begins.
    with seeded(pyfuncitem.nodeid) if WATCH in pyfuncitem.stash else nullcontext():
        return (yield)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, Any]:
    report = yield
    if call.when == "call" and (reason := item.stash.get(_GAP, None)):
        _markers.judge_gap(report, call, reason)
    if report.failed and call.when == "call" and WATCH in item.stash:
        _add_transcript(report, item)
    if call.when == "teardown" and WATCH in item.stash:
        # pytest keeps its items to the end of the run.
        del item.stash[WATCH]
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_teardown() -> Generator[None, None, None]:
    try:
        return (yield)
    finally:
        if rig := sys.modules.get("pytest_thalovant.rig"):
            rig.restore_time()


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main() -> Generator[None, Any, Any]:
    status = yield
    watch = sys.modules.get("pytest_thalovant._watching.watch")
    if watch:
        watch.end_spared_processes()
        if threads := watch.threads_that_block_exit():
            sys.modules["pytest_thalovant.rig"].upstream.exit_without(threads, int(status))
    return status


def _add_transcript(report: Any, item: pytest.Item) -> None:
    verbose = item.config.get_verbosity() >= 2
    transcripts = item.stash[WATCH].transcripts
    text = "\n".join(line for one in transcripts for line in one.lines(with_messages=verbose))
    if text and hasattr(report.longrepr, "addsection"):
        report.longrepr.addsection("transcript", text)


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
