"""The markers that tie a test to versions: `ovos_requires` and `ovos_gap`."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pytest

from pytest_thalovant._errors import SetupError

DESCRIPTIONS = (
    "ovos(skills=, langs=, settings=, config=, pipeline=, host_zone=, ...): what `voice` boots",
    "ovos_requires(*requirements): skip unless these versions are installed",
    "ovos_gap(reason, when=None): a tracked gap; the test's assertions must fail on that stack",
    "ovos_allow_errors: a skill's exceptions go to turn.errors and do not fail the test",
)


@dataclass(frozen=True)
class _GapArguments:
    reason: str
    when: str | Sequence[str] | None = None


def installed_version(distribution: str) -> str | None:
    import importlib.metadata

    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return None


def skip_unless_met(item: pytest.Item) -> None:
    __tracebackhide__ = True
    for marker in item.iter_markers("ovos_requires"):
        if marker.kwargs or not marker.args:
            raise SetupError('ovos_requires takes requirements: ovos_requires("ovos-core>=3")')
        for requirement in marker.args:
            if reason := _why_unmet(requirement, marker.name):
                raise pytest.skip.Exception(reason, _use_item_location=True)


def gap_of(item: pytest.Item) -> str | None:
    """The reason of the nearest `ovos_gap` that holds on the installed stack."""
    __tracebackhide__ = True
    for marker in item.iter_markers("ovos_gap"):
        try:
            inspect.signature(_GapArguments).bind(*marker.args, **marker.kwargs)
        except TypeError as error:
            raise SetupError(f'ovos_gap(reason, when="ovos-workshop<9"): {error}') from None
        gap = _GapArguments(*marker.args, **marker.kwargs)
        if not isinstance(gap.reason, str) or not gap.reason.strip():
            raise SetupError("ovos_gap needs a reason: say what is wrong, and where")
        stacks = [gap.when] if isinstance(gap.when, str) else gap.when
        unmet = [_why_unmet(stack, marker.name) for stack in stacks or ()]
        if stacks is None or not all(unmet):
            return gap.reason
    return None


def judge_gap(report: Any, call: pytest.CallInfo[None], reason: str) -> None:
    """Excuse a failed assertion in the test's body, and nothing else; fail a pass."""
    if hasattr(report, "wasxfail"):
        return
    if report.passed:
        report.outcome = "failed"
        report.longrepr = f"[XPASS(strict)] this gap is closed, so remove its ovos_gap: {reason}"
    elif call.excinfo and call.excinfo.errisinstance(AssertionError):
        report.outcome = "skipped"
        report.wasxfail = report.ovos_gap = reason


def _why_unmet(text: object, marker: str) -> str | None:
    __tracebackhide__ = True
    from packaging.requirements import InvalidRequirement, Requirement

    try:
        requirement = Requirement(text if isinstance(text, str) else "")
    except InvalidRequirement:
        raise SetupError(f'{marker}: {text!r} is not a requirement like "ovos-core>=3"') from None
    version = installed_version(requirement.name)
    if version is None:
        return f"needs {requirement}, which is not installed"
    if not requirement.specifier.contains(version, prereleases=True):
        return f"needs {requirement}, but {version} is installed"
    return None
