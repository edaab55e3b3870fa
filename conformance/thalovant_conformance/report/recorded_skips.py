"""The part of `update-gaps` that records which tests skip, so that the gate sees a new one."""

from __future__ import annotations

import tomlkit

from .. import probes
from .model import Report

Skips = frozenset[str] | None


def brought_up(report: Report, recorded: Skips, inherited: Skips) -> Skips:
    """`recorded` after the run. It takes a whole run to start the record."""
    if report.engine or report.bus:
        return recorded
    if recorded is None and any(r.outcome == "not-run" for r in report.tests.values()):
        return None
    uncollected = tuple(f"{name}::" for name, result in report.tests.items() if result.is_file)
    skips = {test for test in recorded or () if test.startswith(uncollected)}
    for name, result in report.tests.items():
        # What this machine lacks, the stack may have.
        is_machines = result.absent in probes.OF_THE_MACHINE
        is_local = is_machines or (result.absent and inherited is not None)
        if result.outcome in ("not-run", "error") or (is_local and result.outcome == "skipped"):
            skips |= {name} & (recorded or inherited or set())
        elif result.outcome == "skipped":
            skips.add(name)
    return frozenset(skips)


def as_toml(skips: Skips, inherited: Skips) -> str:
    """Sorted, and a line for each test, so that changes to different specs merge."""
    if skips is None or skips == inherited:
        return ""
    base = inherited or frozenset()
    lists = {"tests": skips - base, "drop": base - skips}
    lines = ["", "[skips]"]
    for key, tests in lists.items():
        if tests:
            quoted = (tomlkit.string(test).as_string() for test in sorted(tests))
            lines += [f"{key} = [", *(f"    {test}," for test in quoted), "]"]
    return "\n".join(lines) + "\n"
