"""The ledger that a run is held to, and what the nearest stack's would have made of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name

from .. import probes
from ..judging.ledger import Choice, Ledgers, some_of
from ..judging.verdict import status_of_test
from ..refusal import Refused
from ..report.model import Report


def for_plain_run(ledgers: Ledgers, files: Sequence[Path], name: str | None) -> Choice:
    return ledgers.choose(probes.installed(), files, name)


def for_gate(ledgers: Ledgers, files: Sequence[Path], name: str | None) -> Choice:
    """The nearest stack's ledger, unless one is named. Only a named stack must be whole."""
    packages = probes.installed()
    if name is not None:
        return ledgers.choose(packages, files, name)
    choice = ledgers.choose(packages, files) if files else _of_nearest(ledgers)
    needed = set(choice.stack.present)
    requires = tuple(
        probe
        for probe in (*choice.stack.present, *choice.stack.requires)
        if ":" in probe or probe in needed or canonicalize_name(probe) in packages
    )
    return replace(choice, stack=replace(choice.stack, requires=requires))


def _of_nearest(ledgers: Ledgers) -> Choice:
    packages = probes.installed()
    found = ledgers.nearest(packages)
    if found is None:
        raise Refused("--gate: no known stack is like this one; give a ledger with --gaps FILE")
    name, stack = found
    for package in sorted(set(stack.present) - set(packages)):
        raise Refused(f"--gate: no known stack is like this one, as {package} is not installed")
    choice = ledgers.choose(packages, name=name)
    if not (differences := stack.differences(packages)):
        return choice
    hint = f"The gate uses the nearest known stack, {name}. Here {some_of(differences)}."
    return replace(choice, stack=replace(stack, name=f"near {name}"), hint=hint)


def advice(report: Report, ledgers: Ledgers) -> str:
    """For a plain run with no ledger: how many of its failures the nearest stack has too."""
    failing = [entry.id for entry in report.clauses.values() if entry.status == "fail"]
    if report.ledgers or report.engine or report.bus or not failing:
        return ""
    if (found := ledgers.nearest(report.packages)) is None:
        return ""
    gaps = ledgers.known(found[0]).gaps
    known = sum(
        all(status_of_test(clause, result, gaps) != "fail" for result in report.results_of(clause))
        for clause in failing
    )
    return (
        f"The nearest stack, {found[0]}, knows {known} of the {len(failing)} failures: "
        "`run --gate` shows only what this stack changes."
    )
