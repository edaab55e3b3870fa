"""What an upgrade breaks and fixes. It compares behaviour, whatever the ledgers excuse."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from .model import Entry, Report

REGRESSION, FIX, SKIPPED, JUDGED = "Regressions", "Fixes", "Newly skipped", "Newly judged"
_OUTCOMES = {
    "green": "passed",
    "gap-closed": "passed",
    "xfail": "failed",
    "fail": "failed",
    "error": "error",
    "skip-guarded": "skipped",
}


@dataclass(frozen=True)
class Change:
    kind: str
    clause: str
    old: str
    new: str
    reason: str
    #: The test that changed, where the clause's status does not show it.
    test: str = ""


def changes(old: Report, new: Report) -> list[Change]:
    return [change for entry in new.clauses.values() for change in _changes(old, new, entry)]


def render(old: Report, new: Report, found: list[Change]) -> str:
    lines = [f"{old.label} -> {new.label}"]
    for name in sorted(old.packages.keys() | new.packages.keys()):
        before, after = (report.packages.get(name, "absent") for report in (old, new))
        if before != after and _is_component(name, old, new):
            lines.append(f"  {name} {before} -> {after}")
    counts = []
    for kind in (REGRESSION, FIX, SKIPPED, JUDGED):
        group = [change for change in found if change.kind == kind]
        counts.append(f"{kind}: {len({change.clause for change in group})}.")
        lines += ["", kind] * bool(group)
        for change in group:
            test = f" in {change.test}" if change.test else ""
            lines.append(f"  {change.clause}: {change.old} -> {change.new}{test}")
            lines += [f"      {change.reason.splitlines()[0][:300]}"] if change.reason else []
    lopsided = sum(
        (old.clauses[name].status == "not-run") != (entry.status == "not-run")
        for name, entry in new.clauses.items()
    )
    if lopsided:
        counts.append(f"Run on one side only: {lopsided}.")
    counts += [f"\nproblem in the new run: {problem}" for problem in new.problems]
    return "\n".join([*lines, "", " ".join(counts)])


def _changes(old: Report, new: Report, entry: Entry) -> Iterator[Change]:
    before = old.clauses[entry.id]
    whole = _kind(_outcome(old, before), _outcome(new, entry))
    if whole:
        reason = before.reason if whole == FIX else entry.reason
        yield Change(whole, entry.id, before.status, entry.status, reason)
    # A gap in one engine must not hide that another engine broke.
    for name in entry.tests:
        if name in before.tests:
            was, now = old.tests[name], new.tests[name]
            kind = _kind(was.outcome, now.outcome)
            if kind and kind != whole:
                yield Change(kind, entry.id, was.outcome, now.outcome, now.headline, name)


def _outcome(report: Report, entry: Entry) -> str:
    # One case of a gap may close while others still fail.
    outcomes = {result.outcome for result in report.results_of(entry.id)}
    if entry.status == "gap-closed" and "failed" in outcomes:
        return "failed"
    return _OUTCOMES.get(entry.status, entry.status)


def _kind(old: str, new: str) -> str | None:
    if old == new or not {old, new} <= {*_OUTCOMES.values(), "untested"} or new == "untested":
        return None
    if new == "error" or (old, new) == ("passed", "failed"):
        return REGRESSION
    if new == "skipped":
        return None if old == "untested" else SKIPPED
    return FIX if old in ("failed", "error") and new == "passed" else JUDGED


def _is_component(name: str, *reports: Report) -> bool:
    blamed = {gap.component for report in reports for gap in report.gaps}
    engines = ("linha-fina", "nebulento", "padacioso", "palavreado")
    return name.startswith(("ovos", "hivemind")) or name in engines or name in blamed
