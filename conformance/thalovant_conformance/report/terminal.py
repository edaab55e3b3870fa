"""What `run` prints: progress, each red clause, and the table by spec."""

from __future__ import annotations

import re
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from ..judging.verdict import RED, Gap, Result, new_way, status_of_test
from ..running.runner import Run
from .model import Entry, Figures, Report

COLUMNS = (
    *("MUST", "green", "xfail", "red", "skip", "untested", "not-run"),
    *("decided", "unplayed", "exempt", "SHOULD"),
)
_MARKS = {"error": "E", "fail": "F", "xfail": "x", "green": ".", "skip-guarded": "s"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(text: str) -> None:
    """Print text that may come from a stack under test, which must not steer the terminal."""
    print(_CONTROL.sub(lambda match: repr(match[0])[1:-1], text), flush=True)


class Progress:
    """One mark per test on standard error, as pytest does."""

    def __init__(self, gaps: Sequence[Gap]) -> None:
        self._gaps, self._count = gaps, 0
        self._run: Run | None = None
        self._width = max(20, min(shutil.get_terminal_size().columns, 100) - 14)

    def __call__(self, result: Result, run: Run) -> None:
        statuses = {status_of_test(clause, result, self._gaps) for clause in result.clauses}
        mark = next((mark for status, mark in _MARKS.items() if status in statuses), "?")
        self._count, self._run = self._count + 1 if run is self._run else 1, run
        if self._count % self._width == 0 or self._count == len(run.selected):
            mark += f" {self._count}/{len(run.selected)}\n"
        print(mark, end="", file=sys.stderr, flush=True)


def cells(figures: Figures) -> list[str]:
    """One row of the table by spec, in the order of `COLUMNS`."""
    count = figures.statuses
    row = [
        *(figures.countable, count["green"], count["xfail"], figures.red, count["skip-guarded"]),
        *(count["untested"], count["not-run"], figures.coverage, figures.unplayed, figures.exempt),
        f"{figures.should_decided}/{figures.should_countable}",
    ]
    return [str(cell) for cell in row]


def table(report: Report, only_run: bool = False) -> str:
    """The table by spec; with `only_run`, without the specs of which no test ran."""
    ran = {clause for result in report.ran for clause in result.clauses}
    touched = {report.clauses[clause].spec for clause in ran}
    rows: list[list[str]] = []
    for behaviour, heading in ((False, "spec"), (True, "behaviour")):
        specs = [s for s in report.spec_ids(behaviour) if not only_run or s in touched]
        if specs:
            rows += [[]] * bool(rows) + [[heading, *COLUMNS]]
            rows += [[report.spec_label(s), *cells(report.figures([s]))] for s in specs]
        if len(specs) > 1:
            rows.append(["total", *cells(report.figures(specs))])
    return aligned(rows)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Columns, all but the first flush right. An empty row is a blank line."""
    widths = [max(map(len, column)) for column in zip(*filter(None, rows), strict=True)]
    return "\n".join(
        "  ".join(
            cell.rjust(width) if index else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=False))
        )
        for row in rows
    )


def failures(report: Report, brief: bool = False, show_gaps: bool = False) -> Iterator[str]:
    """Each red test under every clause that it is red for, then each closed gap."""
    shown = (*RED, "xfail") if show_gaps else RED
    blamed: dict[str, list[tuple[str, Entry]]] = {}
    red = [entry for entry in report.clauses.values() if entry.status in shown]
    for entry in red:
        for status, result in report.tests_of(entry):
            if status in shown:
                blamed.setdefault(result.id, []).append((status, entry))
    explained: dict[tuple[str, str], str] = {}
    for name, entries in blamed.items():
        result = report.tests[name]
        case = f" [{result.case}]" if result.case else ""
        if brief:
            seen = result.gist if report.engine else result.headline
            for status, entry in entries:
                change = new_way(entry.id, result, report.gaps).replace("\n", "; ")
                yield f"{status} {entry.id}{case}: {change or seen[:300]}"
            continue
        lines = [""]
        for status, entry in entries:
            lines += [f"{status.upper()} {entry.id}{case}", f"  {entry.level}: {entry.says}"]
            lines += [f"  {line}" for line in new_way(entry.id, result, report.gaps).splitlines()]
        # One failed boot is the error of many tests: tell it once.
        first = explained.setdefault((result.message, result.detail), name)
        if first != name and result.outcome == "error":
            body = [result.headline, f"(as for {first})"]
        else:
            body = [result.message, result.detail]
            if result.trace.strip() not in result.message:
                body += ["trace:", result.trace]
        lines += [textwrap.indent(text.rstrip(), "    ") for text in body if text]
        yield "\n".join([*lines, f"  again: {report.command(name)}"])
    for entry in red:
        if entry.status == "gap-closed":
            yield f"{'gap-closed' if brief else chr(10) + 'GAP-CLOSED'} {entry.id}: {entry.reason}"


def summary(report: Report, advice: str = "") -> str:
    """The counts, and a last line that starts with PASS or FAIL and ends with `advice`."""
    statuses = Counter(entry.status for entry in report.clauses.values())
    lines = [f"problem: {problem}" for problem in report.problems]
    partly = sum(e.status == "not-run" and bool(e.reason) for e in report.clauses.values())
    if partly:
        lines.append(f"Clauses left not-run because only some of their tests ran: {partly}.")
    if statuses["gap-closed"]:
        lines.append(
            "`--gate` passes a closed gap. To take it out of a copy of the ledger, add "
            "`--json run.json`, then run `update-gaps run.json --gaps FILE`."
        )
    outcomes = Counter(_outcome(report, result) for result in report.ran)
    tests = ", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items()))
    lines.append(
        f"Tests: {tests or 'none ran'}, in {report.seconds} s. "
        f"Clauses that hold: {statuses['green']}. Known gaps: {statuses['xfail']}."
    )
    red = ", ".join(f"{statuses[status]} {status}" for status in RED if statuses[status])
    faults = ["INCOMPLETE run"] * (not report.complete)
    faults += [f"RED: {red or 'see the problems above'}"] * report.is_red
    ending = f"FAIL ({'; '.join(faults)})." if faults else "PASS (nothing unexpected)."
    return "\n".join([*lines, f"{ending} {advice}".strip()])


def _outcome(report: Report, result: Result) -> str:
    if result.outcome != "failed":
        return result.outcome
    is_known = all(status_of_test(c, result, report.gaps) == "xfail" for c in result.clauses)
    return "met a known gap" if is_known else "failed"
