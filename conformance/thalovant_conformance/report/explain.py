"""`explain`: one clause, its tests, and what is known of it on each stack."""

from __future__ import annotations

import textwrap
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from ..judging import catalogue
from ..judging.ledger import Ledgers
from ..refusal import Refused, unknown
from ..running.runner import Job, run_suites
from ..running.suite_files import files_naming
from .model import Report


def clause_named(name: str, clauses: Collection[str]) -> str:
    """The slug alone will do, if only one clause has it."""
    found = [c for c in clauses if f"/{c}".lower().endswith(f"/{name}".lower())]
    if len(found) > 1:
        raise Refused(f"{name!r} could be {' or '.join(found)}")
    if not found:
        raise Refused(unknown("clause", name, clauses))
    return found[0]


def explain(name: str, root: Path, reports: Sequence[Report]) -> Iterator[str]:
    clauses = catalogue.load(root / "clauses")
    clause = clauses.clauses[clause_named(name, clauses.clauses)]
    spec = clauses.specs[clause.spec]
    kind = {"proposal": " (a proposal)", "behaviour": " (no spec mandates it)"}.get(spec.kind, "")
    yield clause.id
    yield f"{spec.title}{kind}. {clause.level}; binds: {clause.role}; observed: {clause.observe}."
    if url := spec.url():
        yield url
    if spec.later:
        yield wrapped(f"A later revision is followed for {spec.later}.")
    yield from ("", wrapped(clause.says))
    if clause.check:
        yield wrapped(f"Check: {clause.check}")
    if clause.exemption:
        yield from ("", wrapped("{} on every stack: {}".format(*clause.exemption)))
        return

    files = files_naming(clause.id, root)
    results = run_suites(Job(targets=files, clauses=(), root=root)).results if files else {}
    tests = [test for test, result in results.items() if clause.id in result.clauses]
    yield from ("", "Tests", *(f"  {test}" for test in tests))
    if tests:
        yield f"  run them: thalovant-conformance run --clause {clause.id}"
    else:
        yield wrapped(f"None yet. {clause.untested}", "  ")

    yield from ("", "Stacks")
    for report in reports:
        if entry := report.clauses.get(clause.id):
            yield wrapped(f"{report.label}, as run: {entry.status}. {entry.reason}", "  ")
    ledgers = Ledgers(root / "gaps", clauses.clauses)
    for stack in ledgers.paths:
        ledger = ledgers.known(stack)
        gaps = [gap for gap in ledger.gaps if clause.id in gap.clauses]
        for gap in gaps:
            cases = f" for {', '.join(gap.cases)}" if gap.cases else ""
            yield wrapped(f"{stack}: xfail{cases} ({gap.component}). {gap.reason}", "  ")
        if not gaps:
            yield f"  {stack}: {_without_a_gap(tests, ledger.skips)}"


def _without_a_gap(tests: Sequence[str], skips: Collection[str] | None) -> str:
    """A ledger lists no gap for a clause that passes, but neither for one that is skipped."""
    if not tests:
        return "untested"
    if skips is None:
        return "not known: it passes or is skipped, and the ledger does not record which"
    ran = sum(test not in skips for test in tests)
    if not ran:
        return "skipped"
    return "no known gap" + f"; {ran} of its {len(tests)} tests run there" * (ran < len(tests))


def wrapped(text: str, indent: str = "", hanging: str | None = None) -> str:
    return textwrap.fill(
        text,
        100,
        initial_indent=indent,
        subsequent_indent=indent * 2 if hanging is None else hanging,
        break_on_hyphens=False,
    )
