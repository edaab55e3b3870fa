"""What the page says of each run: its verdict, its specs' standing, and each clause's cell."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any

from ..judging import verdict
from ..judging.catalogue import Catalogue
from ..judging.labels import IMPACTS
from ..judging.verdict import EXEMPT, RED, Gap
from . import gate
from .model import CHIEF_PACKAGES, Entry, Figures, Report

_WEAKEST = 3


@dataclass(frozen=True)
class Standing:
    """One spec on one stack."""

    spec: str
    figures: Figures

    @property
    def held(self) -> int:
        return self.figures.statuses["green"]

    @property
    def judged(self) -> int:
        return self.figures.decided + self.figures.red

    @property
    def percent(self) -> int:
        """Of the judged clauses, so that what is absent does not count as failing."""
        return 100 * self.held // self.judged

    @property
    def is_absent(self) -> bool:
        skipped = self.figures.statuses["skip-guarded"]
        return skipped > self.judged + self.figures.statuses["not-run"]

    @property
    def rank(self) -> float:
        """The weakest first; then the specs of which too little was judged to say."""
        return self.held / self.judged + 2 * self.is_absent if self.judged else 4


class Column:
    """One run."""

    def __init__(self, report: Report) -> None:
        self.report, self.label, self.figures = report, report.label, report.figures()
        self.standings = {spec: Standing(spec, report.figures([spec])) for spec in report.specs}
        self.red = sum(entry.status in RED for entry in report.clauses.values())
        self.left_out = sum(entry.status == "not-run" for entry in report.clauses.values())

    @property
    def verdict(self) -> str:
        # The gate passes a closed gap, and fails a test that stops running.
        if not gate.Verdict(self.report).passes if self.report.gate else self.report.is_red:
            return "FAIL"
        is_whole = not self.left_out and not self.report.engine and self.figures.decided + self.red
        return "PASS" if is_whole else "PARTIAL"

    @property
    def weakest(self) -> list[Standing]:
        failing = (one for one in self._specs() if one.rank < 1)
        return sorted(failing, key=lambda one: (one.rank, -one.judged))[:_WEAKEST]

    @property
    def absent(self) -> list[Standing]:
        return [one for one in self._specs() if one.is_absent]

    def _specs(self) -> list[Standing]:
        return [self.standings[spec] for spec in self.report.spec_ids()]

    @property
    def date(self) -> str:
        try:
            started = datetime.fromisoformat(self.report.started.replace("Z", "+00:00"))
        except ValueError:
            return self.report.started
        return f"{started.astimezone(timezone.utc):%Y-%m-%d %H:%M} UTC"

    def part_that_ran(self, entry: Entry) -> str:
        """Of a green clause that had tests skipped, any of which might have failed."""
        passed = sum(result.outcome == "passed" for result in self.report.results_of(entry.id))
        is_partial = entry.status == "green" and passed < len(entry.tests)
        return f"{passed} of {len(entry.tests)} ran" if is_partial else ""

    def for_script(self) -> dict[str, Any]:
        """What the page's script filters by, and shows when a cell is opened."""
        report, numbers = self.report, dict[str, int]()
        gaps: dict[Gap, int] = {}
        clauses = {}
        for entry in report.clauses.values():
            tests = [[numbers.setdefault(r.id, len(numbers)), s] for s, r in report.tests_of(entry)]
            blamed = [gaps.setdefault(gap, len(gaps)) for gap in self._gaps_at_work(entry)]
            is_runnable = tests and entry.status not in EXEMPT
            clauses[entry.id] = {
                "status": entry.status,
                "reason": entry.reason,
                "gaps": blamed,
                "command": self._command(entry, bool(blamed)) if is_runnable else "",
                "tests": tests,
            }
        results = (report.tests[name] for name in numbers)
        return {
            "label": self.label,
            "needs": self._needs(),
            "clauses": clauses,
            "gaps": [_gap_for_script(gap) for gap in gaps],
            "tests": [[r.id, r.message, r.detail, r.trace] for r in results],
        }

    def _gaps_at_work(self, entry: Entry) -> list[Gap]:
        """Not the entries whose cases were skipped: they are to blame for nothing in this run."""
        results = self.report.results_of(entry.id)
        return [
            gap
            for gap in self.report.gaps_of(entry.id)
            if any(r.outcome == "failed" and gap.excuses(entry.id, r) for r in results)
            or (entry.status == "gap-closed" and verdict.closed(gap, results))
        ]

    def _command(self, entry: Entry, has_gap: bool) -> str:
        words = ["--clause", entry.id, *["--show-gaps"] * has_gap]
        for ledger in self.report.ledgers:
            known = re.fullmatch(r"gaps/(.+)\.toml", ledger)
            words += ["--stack", known[1]] if known else ["--gaps", ledger]
        return self.report.command(*words)

    def _needs(self) -> str:
        if self.report.bus:
            return f"It needs the stack {self.report.name}, running at {self.report.bus}."
        packages = self.report.packages
        chief = ", ".join(f"{n} {packages[n]}" for n in CHIEF_PACKAGES if n in packages)
        return f"It needs the stack {self.report.name}" + (f", with {chief}." if chief else ".")


def _gap_for_script(gap: Gap) -> dict[str, Any]:
    labels = gap.labels
    return {
        "component": gap.component,
        "reason": gap.reason,
        "impact": labels.impact,
        "harm": ": ".join(filter(None, [IMPACTS.get(labels.impact), labels.effect])),
        "where": labels.where,
        "byModel": labels.model_labelled,
    }


def specs_of(reports: Sequence[Report], catalogue: Catalogue) -> Mapping[str, Mapping[str, str]]:
    """Of every run, since runs by different releases may not know the same ones."""
    specs: dict[str, Mapping[str, str]] = {}
    for report in reports:
        for spec, head in report.specs.items():
            known = catalogue.specs.get(spec)
            url = known.url(head["commit"]) if known else ""
            later = known.later if known else ""
            label = report.spec_label(spec)
            specs.setdefault(spec, {**head, "label": label, "url": url, "later": later})
    return specs


def clauses_of(reports: Sequence[Report], specs: Sequence[str]) -> list[Entry]:
    clauses: dict[str, Entry] = {}
    for report in reports:
        clauses |= {name: entry for name, entry in report.clauses.items() if name not in clauses}
    return sorted(clauses.values(), key=lambda entry: specs.index(entry.spec))
