"""`explain`: one clause, its tests, and what is known of it on each stack."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..judging import catalogue
from ..judging.ledger import Ledgers
from ..refusal import Refused, unknown
from ..running.runner import Job, run_suites
from ..running.suite_files import files_naming
from .model import Report


def explain(name: str, root: Path, reports: Sequence[Report]) -> Iterator[str]:
    clauses = catalogue.load(root / "clauses")
    # The slug alone will do, if only one clause has it.
    found = [c for c in clauses.clauses if f"/{c}".lower().endswith(f"/{name}".lower())]
    if len(found) > 1:
        raise Refused(f"{name!r} could be {' or '.join(found)}")
    if not found:
        raise Refused(unknown("clause", name, clauses.clauses))
    clause = clauses.clauses[found[0]]
    spec = clauses.specs[clause.spec]
    kind = {"proposal": " (a proposal)", "behaviour": " (no spec mandates it)"}.get(spec.kind, "")
    yield clause.id
    yield f"{spec.title}{kind}. {clause.level}; binds: {clause.role}; observed: {clause.observe}."
    yield from ("", _wrapped(clause.says))
    if clause.check:
        yield _wrapped(f"Check: {clause.check}")
    if clause.exemption:
        yield from ("", _wrapped("{} on every stack: {}".format(*clause.exemption)))
        return

    files = files_naming(clause.id, root)
    results = run_suites(Job(targets=files, clauses=(), root=root)).results if files else {}
    tests = [test for test, result in results.items() if clause.id in result.clauses]
    yield from ("", "Tests", *(f"  {test}" for test in tests))
    if tests:
        yield f"  run them: thalovant-conformance run --clause {clause.id}"
    else:
        yield _wrapped(f"None yet. {clause.untested}", "  ")

    yield from ("", "Stacks")
    for report in reports:
        if entry := report.clauses.get(clause.id):
            yield _wrapped(f"{report.label}, as run: {entry.status}. {entry.reason}", "  ")
    ledgers = Ledgers(root / "gaps", clauses.clauses)
    for stack in ledgers.paths:
        gaps = [gap for gap in ledgers.known(stack).gaps if clause.id in gap.clauses]
        for gap in gaps:
            cases = f" for {', '.join(gap.cases)}" if gap.cases else ""
            yield _wrapped(f"{stack}: xfail{cases} ({gap.component}). {gap.reason}", "  ")
        if not gaps:
            yield f"  {stack}: {'no known gap' if tests else 'untested'}"


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, 100, initial_indent=indent, subsequent_indent=indent * 2, break_on_hyphens=False
    )
