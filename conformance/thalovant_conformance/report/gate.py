"""The gate's verdict on a run, for the terminal and for a job summary."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from thalovant_skillkit._tools.output import count

from .. import probes
from ..judging import gate
from ..judging.gate import BREAKS, Finding
from ..judging.ledger import some_of
from ..judging.verdict import Result, new_way
from ..running.ways import steady
from . import job_summary
from .model import Report

_HEADINGS = {
    gate.ERROR: "Errors",
    gate.FAILS: "Broken",
    gate.NEW_WAY: "Known gaps that fail in a new way",
    gate.STOPS_RUNNING: "No longer judged, though their packages are installed",
    gate.NEWLY_JUDGED: "Judged for the first time, and failing (not a break)",
}
_CLAUSES_PER_CAUSE = 5


class Verdict:
    def __init__(self, report: Report) -> None:
        self.report = report
        self._findings = list(gate.findings(report.ran, report.gaps, report.skips))

    @cached_property
    def broken(self) -> set[str]:
        return {finding.clause for finding in self._findings if finding.kind in BREAKS}

    @cached_property
    def fixed(self) -> dict[str, str]:
        """By clause, what was fixed, if not the whole of it."""
        clauses = self.report.clauses
        closed = {name for name, entry in clauses.items() if entry.status == "gap-closed"}
        # What is not installed may be what fails it.
        closed -= {finding.clause for finding in self._of(gate.WANTING)}
        found = {}
        for clause in sorted((closed | {f.clause for f in self._of(gate.FIXED)}) - self.broken):
            results = self.report.results_of(clause)
            is_whole = not any(r.outcome in ("failed", "not-run") or r.absent for r in results)
            passing = [f.result for f in self._of(gate.FIXED) if f.clause == clause]
            part = some_of([r.case or r.id for r in passing], separator=", ") or "some cases"
            found[clause] = "" if is_whole else part
        return found

    @cached_property
    def objections(self) -> list[str]:
        """Why it fails, beside broken clauses."""
        report = self.report
        found = ["the run is incomplete"] * (not report.complete)
        found += ["the run had problems"] * bool(report.problems)
        is_part = report.shards and report.shards.missing
        if not is_part and not found and all(result.outcome == "skipped" for result in report.ran):
            found.append("nothing was judged")
        return found

    @property
    def passes(self) -> bool:
        return not self.broken and not self.objections

    def text(self, brief: bool = False) -> str:
        lines = []
        for kind, heading in _HEADINGS.items():
            causes = self._causes(kind)
            lines += ["", heading] * bool(causes)
            for result, clauses in causes:
                lines += self._block(kind, result, clauses, brief)
        lines += ["", "Fixed"] * bool(self.fixed)
        lines += [f"  {c}{f' (for {part})' if part else ''}" for c, part in self.fixed.items()]
        return "\n".join([*lines, "", *self._notes(), self._ending()])

    def markdown(self) -> str:
        blocks = [f"## OVOS conformance: {job_summary.text(self.report.label)}"]
        blocks += [f"**{job_summary.text(self._ending())}**", *map(job_summary.text, self._notes())]
        for kind, heading in _HEADINGS.items():
            rows = [
                (some_of(clauses, _CLAUSES_PER_CAUSE, ", "), self._says(clauses), seen, again)
                for result, clauses in self._causes(kind)
                for seen in [" ".join(self._seen(kind, result, clauses[0]))]
                for again in [self.report.command(result.id)]
            ]
            blocks += job_summary.section(heading, ("Clause", "Says", "Seen", "Again"), rows)
        fixes = [(c, self._says([c]), part or "all cases") for c, part in self.fixed.items()]
        blocks += job_summary.section("Fixed", ("Clause", "Says", "For"), fixes)
        return "\n\n".join(blocks) + "\n"

    def _of(self, kind: str) -> list[Finding]:
        return [finding for finding in self._findings if finding.kind == kind]

    def _causes(self, kind: str) -> list[tuple[Result, list[str]]]:
        """Each clause once, under its first test. One failed boot is the error of many."""
        first: dict[str, Result] = {}
        for finding in self._of(kind):
            first.setdefault(finding.clause, finding.result)
        causes: dict[str, tuple[Result, list[str]]] = {}
        for clause, result in sorted(first.items()):
            cause = result.id
            if result.outcome != "failed":
                cause = steady(result.headline.removeprefix("in set-up: "))
            causes.setdefault(cause, (result, []))[1].append(clause)
        return list(causes.values())

    def _block(self, kind: str, result: Result, clauses: list[str], brief: bool) -> list[str]:
        case = f" [{result.case}]" if result.case else ""
        head = f"  {some_of(clauses, _CLAUSES_PER_CAUSE, ', ')}{case}"
        seen = self._seen(kind, result, clauses[0])
        if brief:
            return [f"{head}: {'; '.join(seen)}"]
        body = [self._says(clauses), *seen, f"again: {self.report.command(result.id)}"]
        return [head, *(f"      {line}" for line in body if line)]

    def _says(self, clauses: list[str]) -> str:
        entry = self.report.clauses[clauses[0]]
        return f"{entry.level}: {entry.says}" if len(clauses) == 1 else ""

    def _seen(self, kind: str, result: Result, clause: str) -> list[str]:
        if kind == gate.NEW_WAY:
            return new_way(clause, result, self.report.gaps).splitlines()[1:]
        return [result.gist[:500]]

    def _notes(self) -> Iterator[str]:
        report = self.report
        yield from (f"problem: {problem}" for problem in report.problems)
        lacking = Counter({f.result.id: f.result.absent for f in self._of(gate.WANTING)}.values())
        if model := lacking.pop(probes.M2V_MODEL, 0):
            yield f"Not judged: {count(model, 'test')} of m2v, until you run `fetch-model`."
        if lacking:
            names = some_of([name for name, _ in lacking.most_common()], 6, ", ")
            yield f"Not judged: {count(lacking.total(), 'test')}. Not installed: {names}."
        if untold := {finding.result.id for finding in self._of(gate.UNTOLD)}:
            yield (
                f"Unchecked: {count(len(untold), 'test')} skipped, and the ledger does not "
                "record which always did. `update-gaps` on a whole run records them."
            )
        if blind := {c for gap in report.open_gaps for c in gap.clauses if c not in gap.ways}:
            yield (
                f"Unchecked: the ledger excuses {count(len(blind), 'clause')} in any way of "
                "failing. `update-gaps` records the ways."
            )
        judged = sum(result.outcome != "skipped" for result in report.ran)
        ledgers = ", ".join(report.ledgers) or "no ledger"
        rest = " Others did not run." * (len(report.ran) < len(report.tests))
        yield f"Judged {count(judged, 'test')} against {ledgers} in {report.seconds} s.{rest}"

    def _ending(self) -> str:
        shards = self.report.shards
        subject = "this stack"
        if shards and shards.missing:
            subject = f"in shard {shards.held[0]}/{shards.count}, this stack"
        fixes = f" and fixes {count(len(self.fixed), 'clause')}" * bool(self.fixed)
        if self.passes:
            return f"PASS: {subject} breaks nothing{fixes}.{' Thank you!' * bool(fixes)}"
        breaks = [f"{subject} breaks {count(len(self.broken), 'clause')}{fixes}"]
        return f"FAIL: {'; '.join([*breaks * bool(self.broken), *self.objections])}."
