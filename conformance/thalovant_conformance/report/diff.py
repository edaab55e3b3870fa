"""What an upgrade breaks and fixes. It compares behaviour, whatever the ledgers excuse."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ..judging.verdict import DECIDED
from . import job_summary
from .model import Entry, Report

REGRESSION, FIX, SKIPPED, JUDGED = "Regressions", "Fixes", "Newly skipped", "Newly judged"
NEW_WAY, RETESTED = "Failing in a new way", "Tested differently"
_ALWAYS_COUNTED = (REGRESSION, FIX, SKIPPED, JUDGED)
_KINDS = (*_ALWAYS_COUNTED, NEW_WAY, RETESTED)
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

    @property
    def step(self) -> str:
        return f"{self.old} -> {self.new}" + f" in {self.test}" * bool(self.test)

    @property
    def headline(self) -> str:
        return self.reason.partition("\n")[0][:300]


@dataclass(frozen=True)
class Comparison:
    old: Report
    new: Report
    #: Whether it also fails for all that the new run leaves unjudged, or fails in a new way.
    is_gate: bool = False

    @cached_property
    def changes(self) -> list[Change]:
        return [change for entry in self._shared for change in self._changes(entry)]

    @cached_property
    def objections(self) -> list[str]:
        failing = (REGRESSION, SKIPPED, NEW_WAY, RETESTED) if self.is_gate else (REGRESSION,)
        found = [f"{kind.lower()}: {count}" for kind in failing if (count := self._count(kind))]
        if set(self.new.problems) - set(() if self.is_gate else self.old.problems):
            found.append("the new run had problems")
        if self.is_gate and self._left_out:
            found.append(f"clauses with tests that only the old run ran: {self._left_out}")
        if self.is_gate and any(result.outcome == "error" for result in self.new.ran):
            found.append("the new run has errors")
        if self.is_gate and not any(self._is_judged_by_both(entry) for entry in self._shared):
            found.append("no test was judged by both runs")
        return found

    def text(self) -> str:
        lines = [f"{self.old.label} -> {self.new.label}"]
        lines += [f"  {name} {before} -> {after}" for name, before, after in self._upgrades()]
        for kind in _KINDS:
            group = [change for change in self.changes if change.kind == kind]
            lines += ["", kind] * bool(group)
            for change in group:
                lines.append(f"  {change.clause}: {change.step}")
                lines += [f"      {change.headline}"] * bool(change.reason)
        return "\n".join([*lines, "", *self._notes(), *[self._ending()] * self.is_gate])

    def markdown(self) -> str:
        title = f"OVOS conformance: {self.old.label} to {self.new.label}"
        blocks = [f"## {job_summary.text(title)}", f"**{self._ending()}**"]
        blocks += map(job_summary.text, self._notes())
        for kind in _KINDS:
            rows = [
                (c.clause, self.new.clauses[c.clause].says, c.step, c.headline)
                for c in self.changes
                if c.kind == kind
            ]
            blocks += job_summary.section(kind, ("Clause", "Says", "Change", "Why"), rows)
        blocks += job_summary.section("Packages", ("Name", "Old", "New"), list(self._upgrades()))
        return "\n\n".join(blocks) + "\n"

    @cached_property
    def _shared(self) -> list[Entry]:
        return [entry for name, entry in self.new.clauses.items() if name in self.old.clauses]

    @cached_property
    def _has_other_suites(self) -> bool:
        old, new = ((run.suites, run.catalogue, run.clauses.keys()) for run in (self.old, self.new))
        return old != new

    @cached_property
    def _left_out(self) -> int:
        """How many clauses have a test that the old run ran, and the new one could have."""
        tests = self.new.tests
        return len(
            {
                clause
                for result in self.old.ran
                if (now := tests.get(result.id) or tests.get(result.id.partition("::")[0]))
                and now.outcome == "not-run"
                for clause in result.clauses
            }
        )

    def _is_judged_by_both(self, entry: Entry) -> bool:
        runs = (self.old, self.new)
        outcomes = ({r.outcome for r in run.results_of(entry.id)} for run in runs)
        return all(each & {"passed", "failed"} for each in outcomes)

    def _count(self, kind: str) -> int:
        return len({change.clause for change in self.changes if change.kind == kind})

    def _ending(self) -> str:
        if self.objections:
            return f"FAIL ({'; '.join(self.objections)})."
        return "PASS (no regression among the tests that both runs ran)."

    def _notes(self) -> Iterator[str]:
        old, new = self.old, self.new
        if self._has_other_suites:
            shared = len(self._shared)
            yield (
                f"The runs were made with different suites ({_maker(old)}; {_maker(new)}), so a "
                f"change may be a test's. Clauses compared: {shared}. Only in the old run: "
                f"{len(old.clauses) - shared}. Only in the new: {len(new.clauses) - shared}."
            )
        kinds = [kind for kind in _KINDS if kind in _ALWAYS_COUNTED or self._count(kind)]
        counts = [f"{kind}: {self._count(kind)}." for kind in kinds]
        lopsided = sum(
            (old.clauses[entry.id].status == "not-run") != (entry.status == "not-run")
            for entry in self._shared
        )
        yield " ".join([*counts, *[f"Run on one side only: {lopsided}."] * bool(lopsided)])
        yield from (f"problem in the new run: {problem}" for problem in new.problems)

    def _upgrades(self) -> Iterator[tuple[str, str, str]]:
        for name in sorted(self.old.packages.keys() | self.new.packages.keys()):
            before, after = (run.packages.get(name, "absent") for run in (self.old, self.new))
            if before != after and _is_component(name, self.old, self.new):
                yield name, before, after

    def _changes(self, entry: Entry) -> Iterator[Change]:
        old, new = self.old, self.new
        before = old.clauses[entry.id]
        by_test = list(self._changes_by_test(before, entry))
        whole = _kind(_outcome(old, before), _outcome(new, entry))
        if whole:
            reason = before.reason if whole == FIX else entry.reason
            kind = RETESTED if self._is_the_suites_doing(whole, before, entry) else whole
            yield Change(kind, entry.id, before.status, entry.status, reason)
        # A gap in one engine must not hide that another engine broke.
        yield from (change for change in by_test if change.kind != whole)

    def _changes_by_test(self, before: Entry, entry: Entry) -> Iterator[Change]:
        for name in entry.tests:
            if name in before.tests:
                was, now = self.old.tests[name], self.new.tests[name]
                kind = _kind(was.outcome, now.outcome)
                if kind and self._is_the_suites_doing(kind, before, entry):
                    continue
                if kind:
                    yield Change(kind, entry.id, was.outcome, now.outcome, now.headline, name)
                elif was.way and now.way and was.way != now.way and not self._has_other_suites:
                    yield Change(NEW_WAY, entry.id, was.outcome, now.outcome, now.way, name)

    def _is_the_suites_doing(self, kind: str, before: Entry, entry: Entry) -> bool:
        """Only new tests fail; or the same versions did what their ledger expects, both times."""
        if not self._has_other_suites or kind == JUDGED:
            return False
        results = self.new.results_of(entry.id)
        failing = {_function(r.id) for r in results if r.outcome == "failed"}
        are_new = failing and failing.isdisjoint(map(_function, before.tests))
        if kind == REGRESSION and are_new and before.tests and entry.status != "error":
            return True
        skipped = {r.id for r in results if r.outcome == "skipped"}
        return (
            self._is_same_stack
            and {before.status, entry.status} <= {*DECIDED, "skip-guarded"}
            and (self.new.skips is None or skipped <= self.new.skips)
        )

    @cached_property
    def _is_same_stack(self) -> bool:
        return self.old.label == self.new.label and not any(self._upgrades())


def _function(test: str) -> str:
    return test.partition("[")[0]


def _maker(report: Report) -> str:
    return f"{report.harness} {report.suites[:7]}".strip() or "version not recorded"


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
