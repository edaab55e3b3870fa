"""`update-gaps`: bring a ledger up to a run, keeping its reasons and comments."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import tomlkit

from ..judging import verdict
from ..judging.ledger import SCHEMA, Ledgers
from ..judging.verdict import Gap, Result
from ..text_files import read_text
from .model import Report

# Tests use fresh ids, which would make every assertion line different.
_FRESH_ID = re.compile(r"(?<![0-9a-f])(?=[0-9a-f-]*\d)[0-9a-f][0-9a-f-]{5,}|(?<=[a-z_.-])\d+")


@dataclass
class Update:
    text: str = ""
    closed: list[str] = field(default_factory=list)
    added: int = 0


def update(report: Report, path: Path, ledgers: Ledgers) -> Update:
    """The new text of the ledger at `path`, which need not exist yet."""
    base = ledgers.used_by(report.ledgers)
    if path.exists():
        ledger = ledgers.read(path, allow_blanks=True)
        text, inherited, own = read_text(path), ledger.inherited, ledger.own
    else:
        text, own = _new_ledger(report, base), ()
        inherited = ledgers.known(base).gaps if base else ()
    document, change = tomlkit.parse(text), Update()
    new: list[tuple[Gap, str]] = []

    for index, gap in reversed(list(enumerate(own))):
        narrowed = _narrowed(gap, report, change)
        entry = document["gap"][index]
        for clause in narrowed:
            entry["clauses"].remove(clause)
        if not entry["clauses"]:
            del document["gap"][index]
        new += _remainders(gap, narrowed)

    # `drop` takes a clause out of every inherited entry, so what is still open is restated.
    inherits = [(gap, _narrowed(gap, report, change)) for gap in inherited]
    dropped = sorted({clause for _, narrowed in inherits for clause in narrowed})
    if dropped:
        head: Any = document["stack"]
        head["drop"] = _array([*head.get("drop", []), *dropped])
    for gap, narrowed in inherits:
        untouched = [c for c in gap.clauses if c in dropped and c not in narrowed]
        new += _remainders(gap, narrowed)
        new += [(replace(gap, clauses=tuple(untouched)), "")] * bool(untouched)

    failures = _new_gaps(report, [*report.gaps, *inherited, *own])
    change.added = len(failures)
    entries = [_entry(gap, seen) for gap, seen in new + failures]
    change.text = tomlkit.dumps(document)
    if entries or change.closed:
        change.text = "\n".join([change.text.rstrip("\n") + "\n", *entries])
    return change


def _narrowed(gap: Gap, report: Report, change: Update) -> dict[str, tuple[str, ...]]:
    """The clauses of `gap` that closed, each with the cases that are still open."""
    narrowed = {}
    for clause in gap.clauses:
        results = report.results_of(clause) if clause in report.clauses else []
        closed = verdict.closed(gap, results, bool(report.engine))
        if closed:
            narrowed[clause] = tuple(case for case in gap.cases if case not in closed)
            change.closed.append(clause + f" [{', '.join(closed)}]" * bool(gap.cases))
    return narrowed


def _remainders(gap: Gap, narrowed: dict[str, tuple[str, ...]]) -> list[tuple[Gap, str]]:
    by_cases: dict[tuple[str, ...], list[str]] = {}
    for clause, cases in narrowed.items():
        if cases:
            by_cases.setdefault(cases, []).append(clause)
    return [(replace(gap, clauses=tuple(c), cases=cases), "") for cases, c in by_cases.items()]


def _new_gaps(report: Report, known: Sequence[Gap]) -> list[tuple[Gap, str]]:
    """Blank entries for the unlisted failures, one for each first line of an assertion."""
    groups: dict[tuple[str, tuple[str, ...]], tuple[str, list[str]]] = {}
    for entry in report.clauses.values():
        results = report.results_of(entry.id)
        by_line: dict[str, list[Result]] = {}
        for result in results:
            if verdict.status_of_test(entry.id, result, known) == "fail":
                by_line.setdefault(_FRESH_ID.sub("#", result.headline), []).append(result)
        for line, failed in by_line.items():
            others = [r for r in results if r not in failed and not r.is_file]
            cases = _cases(failed, others) if others or report.engine else ()
            groups.setdefault((line, cases), (failed[0].headline, []))[1].append(entry.id)
    return [(Gap("", "", tuple(ids), cases), seen) for (_, cases), (seen, ids) in groups.items()]


def _cases(failed: Sequence[Result], others: Sequence[Result]) -> tuple[str, ...]:
    """The shortest names that pick out the failed tests and leave the others strict."""
    if not all(result.case for result in failed):
        return ()
    cases = set()
    for result in failed:
        own = (p for p in result.parts if p and not any(other.is_case(p) for other in others))
        cases.add(next(own, result.case) if others else result.case)
    return tuple(sorted(cases))


def _new_ledger(report: Report, base: str | None) -> str:
    head: dict[str, Any] = {"extends": base} if base else {"present": ["ovos-core"]}
    if not base:
        head["versions"] = {n: v for n, v in report.packages.items() if n.startswith("ovos-")}
    return tomlkit.dumps({"schema": SCHEMA, "stack": head})


def _entry(gap: Gap, seen: str) -> str:
    fields: dict[str, Any] = {"component": gap.component, "reason": gap.reason}
    fields["clauses"] = _array(gap.clauses)
    if gap.cases:
        fields["cases"] = list(gap.cases)
    printable = "".join(letter if letter.isprintable() else " " for letter in seen[:200])
    return "[[gap]]\n" + f"# Seen: {printable}\n" * bool(seen) + tomlkit.dumps(fields)


def _array(values: Iterable[str]) -> Any:
    array = tomlkit.array()
    array.extend(values)
    return array.multiline(True)
